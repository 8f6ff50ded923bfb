//! What `diff --base` compares with: the render of a source revision, or a rendered branch as it is.

use std::sync::Arc;

use crate::cli::terminal::Terminal;
use crate::cli::workspace::{RenderFlags, Workspace};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity, listed};
use crate::output::{Record, Tree};
use crate::project::{FILE_NAMES, INDEX_FILE, Overrides, Project};
use crate::render::{Options, Rendering};
use crate::source::{Git, Source, path};
use crate::units::Baseline;

pub(super) struct Base<'a> {
    revision: &'a str,
    commit: String,
    git: Git,
    workspace: &'a Workspace<'a>,
    flags: &'a RenderFlags,
    terminal: &'a Terminal,
}

/// What a commit holds at its root.
enum Layout {
    Sources,
    WholeOutput,
    OneEnvironment,
}

impl<'a> Base<'a> {
    pub fn find(
        revision: &'a str,
        workspace: &'a Workspace<'a>,
        flags: &'a RenderFlags,
        terminal: &'a Terminal,
    ) -> Checked<Self> {
        let git = Git::open(workspace.directory.root())?;
        Ok(Self { revision, commit: git.resolve(revision)?, git, workspace, flags, terminal })
    }

    /// Renders the work tree with this as its baseline, and hands both to `compare`.
    pub fn with_rendering<T>(&self, compare: impl FnOnce(&Baseline, Rendering) -> Checked<T>) -> Checked<T> {
        let mut options = self.flags.options();
        let directory = match self.layout(&self.commit)? {
            Layout::Sources => {
                options.kept_charts = Some(Arc::default());
                let (files, units) = self.render_revision(&options)?.into_stored();
                let baseline = Baseline::new(&files, units);
                return compare(&baseline, self.render_head(&baseline, &options));
            }
            Layout::WholeOutput => String::new(),
            Layout::OneEnvironment => {
                let environment = self.environment(&options.selection.environments)?;
                options.selection.environments = vec![environment.clone()];
                environment
            }
        };
        let stored = self.git.mounted([(&*directory, &*self.commit)].into_iter())?;
        let tree = Tree { source: &stored, name: self.revision };
        let baseline = tree.baseline()?;
        let rendering = self.render_head(&baseline, &options);
        tree.check_readable(&baseline, &rendering)?;
        compare(&baseline, rendering)
    }

    fn layout(&self, commit: &str) -> Result<Layout, Diagnostic> {
        let files = self.git.file_names(commit)?;
        let has_project_file = FILE_NAMES.iter().any(|name| files.contains(&path::join(&self.git.prefix, name)));
        let indexes = files.iter().filter(|file| path::split(file).1 == INDEX_FILE);
        Ok(match indexes.map(|file| file.matches('/').count()).min() {
            _ if has_project_file => Layout::Sources,
            Some(1) => Layout::OneEnvironment,
            Some(2) => Layout::WholeOutput,
            _ => Layout::Sources,
        })
    }

    /// The environment that a rendered branch holds. Without a trailer, `--env` or the branch's name tells.
    fn environment(&self, chosen: &[String]) -> Result<String, Diagnostic> {
        let declared = self.workspace.project.environments.iter().map(|environment| environment.name.clone());
        let mut candidates: Vec<_> = if chosen.is_empty() { declared.collect() } else { chosen.to_vec() };
        let problem = |message: String| Diagnostic::error(Code::BaseFailed, Origin::NONE, message);
        if let Some(recorded) = Record::last(&self.git, &self.commit)?.and_then(|record| record.environment) {
            if candidates.contains(&recorded) {
                return Ok(recorded);
            }
            let message =
                format!("`{}` holds the environment `{recorded}`, not {}", self.revision, listed(&candidates));
            return Err(problem(message).with_hint("name the branch of the environment that you want to compare"));
        }
        if candidates.len() > 1 {
            candidates.retain(|name| self.revision.split(['/', '~', '^']).any(|part| part == name));
        }
        match &candidates[..] {
            [only] => Ok(only.clone()),
            _ => {
                Err(problem(format!("`{}` holds the output of one environment, but does not say which", self.revision))
                    .with_hint("name it with `--env`"))
            }
        }
    }

    fn render(&self, baseline: &Baseline, options: &Options) -> Rendering {
        self.workspace.render(Some(baseline), options, self.terminal)
    }

    /// A change that needed `--recreate`, `--allow-empty` or a hand-over is not refused again once it is in the output.
    fn render_head(&self, baseline: &Baseline, options: &Options) -> Rendering {
        let rendering = self.render(baseline, options);
        if rendering.worst_severity() != Some(Severity::Error) {
            return rendering;
        }
        let accepts = |output: Tree| {
            output.baseline().is_ok_and(|own| {
                // Against output that lacks a unit, any change to that unit would pass.
                let mut replaced = rendering.units.iter().filter(|unit| baseline.units().contains_key(&unit.id));
                !own.units().is_empty()
                    && replaced.all(|unit| own.units().contains_key(&unit.id))
                    && self.render(&own, options).worst_severity().is_none()
            })
        };
        if accepts(self.workspace.tree())
            || self.committed_output().is_some_and(|source| accepts(Tree { source: &source, name: "" }))
        {
            return self.render(baseline, &Options { is_as_deployed: true, allow_empty: true, ..options.clone() });
        }
        rendering
    }

    /// The branches that `commit` wrote from HEAD, or from a commit between the base and HEAD, as one output tree.
    fn committed_output(&self) -> Option<impl Source> {
        let git = &self.git;
        let since_base = git.text(&["rev-list", "HEAD", "--not", &self.commit, "--"]).ok()?;
        let tips = git.text(&["for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes"]).ok()?;
        let records: Vec<_> = tips.lines().filter_map(|tip| Record::of(git, tip)).collect();
        let project = path::join(".", &git.prefix);
        // Oldest first, so that the newest render of a file is the one that stays.
        let of_source = |source: &str| {
            let made = records.iter().filter(|record| record.source == source && record.project == project);
            made.map(|record| (record.environment.as_deref().unwrap_or_default(), &*record.render)).collect::<Vec<_>>()
        };
        git.mounted(since_base.lines().rev().flat_map(of_source)).ok()
    }

    /// What the revision deploys. Resources that were Busy there count as its own output had them.
    fn render_revision(&self, options: &Options) -> Checked<Rendering> {
        let Self { revision, flags, .. } = *self;
        self.git.fetch_files(&self.commit)?;
        let base = self.git.revision(&self.commit)?;
        let has_project_file =
            |source: &dyn Source| FILE_NAMES.iter().any(|name| !matches!(source.kind(name), Ok(None)));
        if matches!(base.kind(""), Ok(None)) {
            return Ok(Rendering::default());
        }
        let failure = |problems: Vec<Diagnostic>| -> Vec<Diagnostic> {
            let hint = match problems.iter().any(Diagnostic::is_of_a_download) {
                true => "the base needs its own charts and repositories too; see why they could not be fetched",
                false => "choose an earlier `--base`, or leave it out to compare with the output",
            };
            let errors = problems
                .into_iter()
                .filter(Diagnostic::is_error)
                .map(|error| error.prefixed(&format!("in {revision}")).without_excerpt());
            let advice = Diagnostic::error(
                Code::BaseFailed,
                Origin::NONE,
                format!("the base revision `{revision}` does not render, so there is nothing to compare with"),
            );
            errors.chain([advice.with_hint(hint)]).collect()
        };
        let overrides = Overrides { allow_empty: true, ..flags.overrides() };
        let project = match has_project_file(self.workspace.directory) && !has_project_file(&base) {
            true => Project::load(self.workspace.directory, &overrides).map(|project| project.adopted_part_in(&base)),
            false => Project::load(&base, &overrides),
        };
        let project = project.map_err(failure)?;
        let Some(selection) = options.selection.within(&project) else { return Ok(Rendering::default()) };
        let output = base.output(&project.output);
        let stored = Tree { source: &output, name: &project.output }.baseline().map_err(failure)?;
        let options = Options { selection, allow_empty: true, is_as_deployed: true, ..options.clone() };
        let rendering = flags.render(&project, &base, Some(&stored), &options, &self.workspace.fetcher, self.terminal);
        if rendering.worst_severity() == Some(Severity::Error) {
            Err(failure(rendering.diagnostics))
        } else {
            Ok(rendering)
        }
    }
}
