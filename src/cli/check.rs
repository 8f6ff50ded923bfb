//! `parbake check`.

use std::path::PathBuf;

use clap::Args;

use super::Exit;
use super::report::{self, Conclusion, count};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace};
use crate::diagnostic::Checked;
use crate::helm::LOCK_FILE;
use crate::output::{Action, Changes, Lock};
use crate::source::Directory;

/// Tell whether the output is up to date, and write nothing
#[derive(Args)]
#[command(after_help = "Example:\n  parbake check || parbake render")]
pub(super) struct Arguments {
    /// Compare with this directory instead of the project's `output`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    report::conclude(&arguments.flags, terminal, |directory| check(arguments, directory, terminal))
}

fn check(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let _lock = Lock::for_reading(directory.root());
    let workspace = Workspace::open(directory, &arguments.flags, arguments.out.as_deref())?;
    let tree = workspace.tree();
    let baseline = tree.baseline()?;
    let rendering = workspace.render(Some(&baseline), &arguments.flags.options(), terminal);
    if rendering.trouble().is_some() {
        return Ok(Conclusion::new(rendering, "not compared"));
    }
    let changes = Changes::between(tree, &baseline, &rendering)?;
    let describe = |(path, action): (String, Action)| match action {
        Action::Create => format!("missing   {}\n", tree.shown(&path)),
        Action::Update => format!("stale     {}\n", tree.shown(&path)),
        Action::Delete => format!("obsolete  {}\n", tree.shown(&path)),
    };
    let mut lines: Vec<_> = changes.iter().map(|(path, change)| describe((path, change.action))).collect();
    lines.extend(
        rendering
            .lock_update(directory, &arguments.flags.options().selection)?
            .map(|_| format!("stale     {LOCK_FILE}\n")),
    );
    terminal.print(&lines.concat())?;
    if lines.is_empty() {
        return Ok(Conclusion::new(rendering, format!("{} is up to date", tree.name)));
    }
    let effect = format!("{} out of date: run `parbake render`", count(lines.len(), "file"));
    Ok(Conclusion { differs: true, ..Conclusion::new(rendering, effect) })
}
