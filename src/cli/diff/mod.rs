//! `parbake diff`.

mod base;

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use self::base::Base;
use super::Exit;
use super::report::{self, Conclusion, write_file};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace};
use crate::diagnostic::Checked;
use crate::output::{Diff, Lock};
use crate::render::Rendering;
use crate::units::Baseline;

/// Show how a fresh render differs from the output, or from a render of another revision
#[derive(Args)]
#[command(after_help = "Example:\n  parbake diff --base origin/main --format markdown")]
pub(super) struct Arguments {
    /// Compare with a render of this Git revision, or with a branch that `commit` wrote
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
    pub flags: RenderFlags,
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
        let Some(revision) = &arguments.base else {
            let baseline = workspace.tree().baseline()?;
            let rendering = workspace.render(Some(&baseline), &arguments.flags.options(), terminal);
            workspace.tree().check_readable(&baseline, &rendering)?;
            return compare(arguments, &workspace, &baseline, rendering, terminal);
        };
        let base = Base::find(revision, &workspace, &arguments.flags, terminal)?;
        base.with_rendering(|baseline, rendering| compare(arguments, &workspace, baseline, rendering, terminal))
    })
}

fn compare(
    arguments: &Arguments,
    workspace: &Workspace,
    baseline: &Baseline,
    mut rendering: Rendering,
    terminal: &Terminal,
) -> Checked<Conclusion> {
    if rendering.worst_severity().is_some() {
        return Ok(Conclusion::new(rendering, "not compared"));
    }
    rendering.diagnostics.extend(rendering.pins.missing_from(workspace.directory)?);
    let diff = Diff::between(baseline, &rendering);
    terminal.print(&match arguments.format {
        Format::Text => diff.to_text(terminal.colours_results()),
        Format::Markdown => diff.to_markdown(),
        Format::Json => diff.to_json(),
    })?;
    if let Some(file) = &arguments.markdown {
        write_file(file, &diff.to_markdown())?;
    }
    Ok(Conclusion { differs: !diff.is_empty(), ..Conclusion::new(rendering, diff.summary()) })
}
