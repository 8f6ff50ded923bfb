//! `parbake diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Exit;
use super::report::{self, Conclusion, write_file};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace, unpinned_charts};
use crate::diagnostic::{Checked, Diagnostic, Origin, Severity};
use crate::output::{Diff, Lock, Tree};
use crate::project::{FILE_NAMES, Overrides, Project};
use crate::render::{Baseline, Options, Rendering};
use crate::source::{Directory, Git, Source};

/// Show how a fresh render differs from the output, or from a render of another revision
#[derive(Args)]
#[command(after_help = "Example:\n  parbake diff --base origin/main --format markdown")]
pub(super) struct Arguments {
    /// Compare with a render of this Git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Compare with this directory instead of the project's `output`
    #[arg(long, value_name = "DIR", conflicts_with = "base")]
    out: Option<PathBuf>,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Also write the Markdown form to this file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    flags: RenderFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// Fits a GitHub comment
    Markdown,
    Json,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    report::conclude(&arguments.flags, terminal, |directory| {
        let _lock = Lock::for_reading(directory.root());
        let workspace = Workspace::open(directory, &arguments.flags, arguments.out.as_deref())?;
        match &arguments.base {
            None => compare(arguments, &workspace, &workspace.tree().baseline()?, terminal),
            Some(revision) => {
                let (files, units) = render_base(revision, &arguments.flags, directory, terminal)?.into_stored();
                compare(arguments, &workspace, &Baseline::new(&files, units), terminal)
            }
        }
    })
}

fn compare(
    arguments: &Arguments,
    workspace: &Workspace,
    baseline: &Baseline,
    terminal: &Terminal,
) -> Checked<Conclusion> {
    let mut rendering = workspace.render(Some(baseline), &arguments.flags.options(), terminal);
    if rendering.trouble().is_some() {
        return Ok(Conclusion::new(rendering, "not compared"));
    }
    rendering.diagnostics.extend(unpinned_charts(&rendering, workspace.directory)?);
    let diff = Diff::between(baseline, &rendering);
    terminal.print(&match arguments.format {
        Format::Text => diff.to_text(terminal.colours_results()),
        Format::Markdown => diff.to_markdown(),
        Format::Json => diff.to_json(),
    })?;
    arguments.markdown.as_ref().map_or(Ok(()), |file| write_file(file, &diff.to_markdown()))?;
    Ok(Conclusion { differs: !diff.is_empty(), ..Conclusion::new(rendering, diff.summary()) })
}

/// What the revision deploys. Resources that were Busy there count as its own output had them.
fn render_base(revision: &str, flags: &RenderFlags, head: &Directory, terminal: &Terminal) -> Checked<Rendering> {
    let base = Git::open(head.root())?.revision(revision)?;
    let has_project_file = |source: &dyn Source| FILE_NAMES.iter().any(|name| matches!(source.kind(name), Ok(Some(_))));
    if !matches!(base.kind(""), Ok(Some(_))) || (has_project_file(head) && !has_project_file(&base)) {
        return Ok(Rendering::default());
    }
    let failure = |problems: Vec<Diagnostic>| -> Vec<Diagnostic> {
        let errors = problems
            .into_iter()
            .filter(Diagnostic::is_error)
            .map(|error| error.prefixed(&format!("in {revision}")).without_excerpt());
        let advice = Diagnostic::error(
            "base-failed",
            Origin::NONE,
            format!("the base revision `{revision}` does not render, so there is nothing to compare with"),
        );
        errors
            .chain([advice.with_hint("choose an earlier `--base`, or leave it out to compare with the output")])
            .collect()
    };
    let project = Project::load(&base, &Overrides { allow_empty: true, ..flags.overrides() }).map_err(failure)?;
    let Some(selection) = flags.options().selection.within(&project) else { return Ok(Rendering::default()) };
    let output = base.output(&project.output);
    let stored = Tree { source: &output, name: &project.output }.baseline().map_err(failure)?;
    let options = Options { selection, allow_empty: true, is_as_deployed: true, ..flags.options() };
    let rendering = flags.render(&project, &base, Some(&stored), &options, terminal);
    if rendering.trouble() == Some(Severity::Error) { Err(failure(rendering.diagnostics)) } else { Ok(rendering) }
}
