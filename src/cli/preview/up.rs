//! `parbake preview up`.

use std::collections::BTreeMap;

use clap::Args;

use super::render::{NAME_PARAM, Renderer, TTL_PARAM};
use super::{Name, WriteFlags, now};
use crate::cli::commit::require_committed;
use crate::cli::report::Conclusion;
use crate::cli::terminal::Terminal;
use crate::cli::usage;
use crate::cli::workspace::RenderFlags;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed, suggest};
use crate::output::{Preview, SourceCommit, Ttl};
use crate::project::Project;
use crate::resource::secret;
use crate::source::{Comparing, Directory, Git};
use crate::yaml::{self, Exposure, Node};

/// Create a preview from the commit that is checked out, or bring one up to it
#[derive(Args)]
#[command(after_help = "Example:\n  parbake preview up pr-42 --env staging --param tag=4f2a9c1 --ttl 72h --push")]
#[command(mut_arg("bundles", |flag| flag.hide(true)), mut_arg("shard", |flag| flag.hide(true)))]
#[command(mut_arg("environments", |flag| flag.help("The environment to copy; it is remembered")))]
#[command(mut_arg("params", |flag| flag.help("Set a parameter, which is remembered; may be repeated")))]
pub(super) struct Arguments {
    /// Any text; the directory and `params.preview` have it as a DNS label
    #[arg(value_parser = Name::parse)]
    name: Name,
    /// Its time to live, counted from its creation [default: as before, or 24h]
    #[arg(long, value_name = "TIME")]
    ttl: Option<Ttl>,
    /// Forget a remembered parameter; may be repeated
    #[arg(long, value_name = "NAME")]
    unset: Vec<String>,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    pub flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let Arguments { name, write, flags, .. } = arguments;
    let given = flags.overrides().params;
    let refusals: Vec<_> = given.iter().filter_map(|(name, value)| refuse_param(name, value)).collect();
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let (git, renderer) = (Git::open(directory.root())?, Renderer::new(name, flags, terminal)?);
    let (commit, branch) = (SourceCommit::at_head(&git)?, write.open(&git)?);
    let committed = git.revision(&commit.id)?;
    let sources = Comparing::new(directory, &committed);
    let project = Project::load(&sources, &flags.overrides())?;
    renderer.publish("Render", &branch, write, |stored| {
        let before = name.find(stored)?;
        before.iter().try_for_each(|before| branch.check_order(&name.label, before, &commit))?;
        let preview = Preview {
            given_name: before.as_ref().map_or(&name.given, |before| &before.given_name).clone(),
            environment: environment(flags, before.as_ref(), &project)?,
            created: before.as_ref().map_or_else(now, |before| before.created),
            ttl: arguments.ttl.as_ref().or(before.as_ref().map(|before| &before.ttl)).cloned().unwrap_or_default(),
            rendered_ttl: None,
            params: params(before.map(|before| before.params).unwrap_or_default(), &arguments.unset, &given)?,
            source: commit.id.clone(),
            project: commit.project.clone(),
            inline_secrets: flags.options().inline_secrets,
        };
        let mut plan = renderer.render(preview, &sources, stored)?;
        require_committed(&mut plan.rendering, &sources, &project);
        if plan.rendering.worst_severity().is_none() {
            plan.rendering.diagnostics.extend(plan.rendering.pins.missing_from(directory)?);
        }
        Ok(plan)
    })
}

/// Never quotes the value.
fn refuse_param(name: &str, text: &str) -> Option<Diagnostic> {
    if name == NAME_PARAM || name == TTL_PARAM {
        let hint = format!("`{NAME_PARAM}` comes from the preview's name, and `{TTL_PARAM}` from `--ttl`");
        return Some(usage(format!("the parameter `{name}` cannot be set for a preview"), hint));
    }
    // A param that the project declares as a map or list is read as YAML.
    let mut readings =
        Node::list(yaml::parse_file("", text.as_bytes()).unwrap_or_default().into_iter().chain([text.into()]));
    secret::mark_credentials(&mut readings);
    let cause = match readings.deepest_exposure() {
        _ if secret::is_password_name(name) => "is named like a secret",
        Exposure::Open => return None,
        _ => "holds a password",
    };
    let message = format!("the parameter `{name}` {cause}, and a preview's parameters are kept in Git");
    Some(Diagnostic::error(Code::SecretParam, Origin::NONE, message).with_hint(
        "have the cluster make it, with `{generate: {}}`, or select it from a Secret; if it is no secret, rename it",
    ))
}

fn environment(flags: &RenderFlags, before: Option<&Preview>, project: &Project) -> Result<String, Diagnostic> {
    let known =
        || format!("the project has {}", listed(project.environments.iter().map(|environment| &environment.name)));
    match (&flags.options().selection.environments[..], before, &project.environments[..]) {
        ([chosen], ..) => Ok(chosen.clone()),
        ([], Some(before), _) => Ok(before.environment.clone()),
        ([], None, [only]) => Ok(only.name.clone()),
        _ => Err(usage("a preview is a copy of one environment; name it with `--env`", known())),
    }
}

fn params(
    mut remembered: BTreeMap<String, String>,
    unset: &[String],
    given: &[(String, String)],
) -> Result<BTreeMap<String, String>, Diagnostic> {
    if let Some(name) = unset.iter().find(|name| !remembered.contains_key(*name)) {
        // What follows `=` may be a password.
        let name = name.split('=').next().unwrap_or_default();
        let problem =
            Diagnostic::error(Code::UnknownName, Origin::NONE, format!("the preview has no parameter `{name}`"));
        return Err(problem.with_hint(suggest(name, remembered.keys().map(String::as_str))));
    }
    remembered.retain(|name, _| !unset.contains(name));
    remembered.extend(given.iter().cloned());
    Ok(remembered)
}
