//! `parbake update`.

use std::collections::BTreeSet;
use std::path::Path;

use clap::Args;

use super::Exit;
use super::report::{self, Conclusion, count};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity, suggest};
use crate::fetch::{LOCK_FILE, Pins, Update};
use crate::output::{self, Lock};
use crate::printable;
use crate::project::FILE_NAMES;
use crate::render::{Options, Rendering};
use crate::source::Directory;

/// Move the pins in parbake.lock to what their ranges, tags and branches are now
#[derive(Args)]
#[command(after_help = "Example:\n  parbake update queue && parbake diff")]
pub(super) struct Arguments {
    /// Only this chart or repository, by name or address
    #[arg(value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    pub flags: RenderFlags,
}

pub(super) fn run(mut arguments: Arguments, terminal: &Terminal) -> Exit {
    // If NAME is left out, clap puts the directory into that argument. A bundle is often named like its chart.
    let is_directory = |word: &mut String| {
        let holds = |name| Path::new(word).join(name).is_file();
        word.starts_with(['.', '/'])
            || word.ends_with('/') && Path::new(word).is_dir()
            || FILE_NAMES.into_iter().chain([LOCK_FILE]).any(holds)
    };
    let has_no_directory = arguments.flags.project.directory() == Path::new(".");
    if let Some(directory) = arguments.name.take_if(|word| has_no_directory && is_directory(word)) {
        arguments.flags.project.directory = Some(directory.into());
    }
    report::conclude(&arguments.flags, terminal, |directory| update(&arguments, directory, terminal))
}

fn update(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let _lock = Lock::for_writing(directory.root());
    let (flags, update) = (&arguments.flags, arguments.name.clone().map_or(Update::All, Update::Named));
    let (workspace, stored) = (Workspace::open(directory, flags, None)?, Pins::read(directory)?);
    // The render only serves to find what is fetched. The rules that guard the output are for the next one.
    let options =
        Options { update: update.clone(), allow_empty: true, is_as_deployed: true, is_last: true, ..flags.options() };
    let rendering = workspace.render(Some(&workspace.tree().baseline()?), &options, terminal);
    let (worst, Rendering { pins, mut diagnostics, .. }) = (rendering.worst_severity(), rendering);
    diagnostics.retain(|problem| problem.severity() > Severity::Warning);
    if worst == Some(Severity::Error) {
        return Ok(Conclusion::new(Rendering::failed(diagnostics), format!("{LOCK_FILE} is unchanged")));
    }
    if let Some(name) = arguments.name.as_ref().filter(|_| !pins.iter().any(|(subject, _)| update.covers(subject))) {
        return Err([diagnostics, vec![unknown(name, &pins)]].concat());
    }
    let wanted =
        pins.over(&stored, arguments.name.is_none() && options.selection.is_whole_project() && worst.is_none());
    let lines = changes(&stored, &wanted, &mut diagnostics);
    if lines.is_empty() {
        return Ok(Conclusion::new(Rendering::failed(diagnostics), "no pin has moved"));
    }
    output::replace_file(directory.root(), LOCK_FILE, &wanted.to_text())?;
    terminal.print(&lines.iter().map(|line| format!("{}\n", printable::line(line))).collect::<String>())?;
    let effect = format!("{} changed in {LOCK_FILE}: run `{}`", count(lines.len(), "pin"), flags.render_command());
    Ok(Conclusion::new(Rendering::failed(diagnostics), effect))
}

fn unknown(name: &str, pins: &Pins) -> Diagnostic {
    let known: BTreeSet<_> = pins.iter().map(|(subject, _)| subject.short_name()).collect();
    // An address may hold a password.
    let shown = name.rsplit('@').next().unwrap_or(name);
    Diagnostic::error(Code::UnknownName, Origin::NONE, format!("nothing that this project fetches is named `{shown}`"))
        .with_hint(suggest(name, known.iter().copied()))
}

/// One line for each pin that differs. A version with new content also gets a warning.
fn changes(stored: &Pins, wanted: &Pins, warnings: &mut Vec<Diagnostic>) -> Vec<String> {
    let mut lines = Vec::new();
    for (subject, new) in wanted.iter() {
        match stored.get(subject).map(|old| &old.value) {
            None => lines.push(format!("pinned   {subject}: {new}")),
            Some(old) if old != new => {
                lines.push(format!("moved    {subject}: {old} -> {new}"));
                if subject.is_republished(old, new) {
                    let message = format!("{subject} has the same version as before, but other content");
                    let warning = Diagnostic::warning(Code::ChartChanged, Origin::of_file(LOCK_FILE), message);
                    warnings.push(warning.with_hint("someone republished it; read `parbake diff` before you commit"));
                }
            }
            Some(_) => {}
        }
    }
    let dropped = stored.iter().filter(|(subject, _)| wanted.get(subject).is_none());
    lines.extend(dropped.map(|(subject, old)| format!("dropped  {subject}: {old}")));
    lines
}
