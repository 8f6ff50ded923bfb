//! Renders one preview against its directory on the branch, for `up` and `extend`.

use super::{Name, WriteFlags, now, print_changed};
use crate::cli::report::Conclusion;
use crate::cli::terminal::Terminal;
use crate::cli::usage;
use crate::cli::workspace::RenderFlags;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::fetch::Fetcher;
use crate::output::{Changes, Edit, Preview, PreviewBranch, StoredPreviews, Tree, removal_warnings};
use crate::project::{Overrides, Project};
use crate::render::{Options, Rendering, Selection};
use crate::source::Source;

pub(super) const NAME_PARAM: &str = "preview";
pub(super) const TTL_PARAM: &str = "ttl";

pub(super) struct Renderer<'a> {
    name: &'a Name,
    flags: &'a RenderFlags,
    terminal: &'a Terminal,
    fetcher: Fetcher,
}

/// A preview as it is to become.
pub(super) struct Plan {
    pub preview: Preview,
    pub rendering: Rendering,
    /// To its units. It is empty if the render failed.
    pub edit: Edit,
}

impl<'a> Renderer<'a> {
    pub fn new(name: &'a Name, flags: &'a RenderFlags, terminal: &'a Terminal) -> Result<Self, Diagnostic> {
        let selection = flags.options().selection;
        if !selection.bundles.is_empty() || selection.shard.is_some() {
            return Err(usage(
                "a preview is a whole environment, so `--bundle` and `--shard` do not apply",
                "declare an environment with just the `bundles` that a preview needs",
            ));
        }
        Ok(Self { name, flags, terminal, fetcher: flags.project.fetcher() })
    }

    pub fn render(&self, preview: Preview, source: &dyn Source, stored: &StoredPreviews) -> Checked<Plan> {
        let (label, flags) = (&self.name.label, self.flags);
        let ttl = preview.rendered_ttl.clone().unwrap_or_else(|| preview.ttl.to_string());
        let own = [(NAME_PARAM.to_owned(), label.clone()), (TTL_PARAM.to_owned(), ttl)];
        let params = preview.params.clone().into_iter().chain(own).collect();
        let mut project = Project::load(source, &Overrides { params, ..flags.overrides() })?;
        // Those objects deploy the environment's own output, which a preview must not take over.
        project.environments.iter_mut().for_each(|environment| environment.deploy = None);
        if project
            .environments
            .iter()
            .any(|environment| environment.name == preview.environment && environment.adopts())
        {
            let message = format!("`{}` adopts a repository, so it cannot be copied as a preview", preview.environment);
            return Err(usage(message, "declare an environment of bundles for previews").into());
        }
        let options = Options {
            selection: Selection { environments: vec![preview.environment.clone()], ..Selection::default() },
            inline_secrets: preview.inline_secrets,
            used_params: &[TTL_PARAM],
            ..flags.options()
        };
        let output = stored.output(label, &preview.environment)?;
        let tree = Tree { source: &output, name: "" };
        let (baseline, mut edit) = (tree.baseline()?, Edit::default());
        let mut rendering = flags.render(&project, source, Some(&baseline), &options, &self.fetcher, self.terminal);
        let is_empty = rendering.usable_units().all(|unit| unit.files.is_empty());
        if rendering.worst_severity().is_none() && is_empty && !options.allow_empty {
            let problem = Diagnostic::error(Code::EmptyOutput, project.origin, "the preview would have no resources");
            rendering.diagnostics.push(problem.with_hint("check `--env`; if that is meant, pass `--allow-empty`"));
        }
        if rendering.worst_severity().is_none() {
            edit.add_units(label, &Changes::between(tree, &baseline, &rendering)?);
            stored.write_kustomization(&mut edit, label, &rendering)?;
            rendering.warn(removal_warnings(&baseline, &rendering));
        }
        Ok(Plan { preview, rendering, edit })
    }

    /// Commits what `make` plans. After a lost race it is asked again only if this very preview has changed.
    pub fn publish(
        &self,
        verb: &str,
        branch: &PreviewBranch,
        write: &WriteFlags,
        make: impl Fn(&StoredPreviews) -> Checked<Plan>,
    ) -> Checked<Conclusion> {
        let (label, mut warnings) = (&self.name.label, Vec::new());
        let (mut last, mut shared): (Option<(Option<String>, Plan)>, _) = (None, None);
        let commit = branch.change(&mut warnings, |stored| {
            let directory = stored.tree_id(label)?;
            let plan = match last.take() {
                Some((planned_for, plan)) if planned_for == directory => plan,
                _ => make(stored)?,
            };
            let (_, plan) = last.insert((directory, plan));
            if plan.rendering.worst_severity().is_some() {
                return Ok(Edit::default());
            }
            shared = stored.shared_objects(label, &plan.rendering);
            let mut edit = plan.edit.clone();
            stored.write_record(&mut edit, label, &plan.preview)?;
            edit.subject =
                format!("{verb} preview {label} of {:.7}, until {}", plan.preview.source, plan.preview.expires());
            edit.names.push(label.clone());
            Ok(edit)
        })?;
        let Some((_, Plan { preview, mut rendering, .. })) = last else { return Err(warnings) };
        if rendering.worst_severity().is_some() {
            rendering.warn(warnings);
            return Ok(Conclusion::new(rendering, "nothing committed"));
        }
        warnings.extend(shared);
        let expires = preview.expires();
        if expires <= now() {
            let message = format!("the preview `{label}` expired at {expires}, so the next `prune` removes it");
            let hint = format!("its time to live counts from {}; give it a longer `--ttl`", preview.created);
            warnings.push(Diagnostic::warning(Code::ExpiredPreview, Origin::NONE, message).with_hint(hint));
        }
        rendering.warn(warnings);
        print_changed(std::slice::from_ref(label), commit.as_ref(), self.terminal)?;
        let state = if commit.is_some() { "is" } else { "is unchanged" };
        Ok(Conclusion::new(rendering, format!("`{label}` {state} on {} until {expires}", write.place())))
    }
}
