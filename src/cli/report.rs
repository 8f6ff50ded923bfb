//! Ends a command that rendered: diagnostics, the summary, `--report`, and the exit code.

use std::fs;
use std::io;
use std::path::Path;

use super::Exit;
use super::terminal::Terminal;
use super::workspace::RenderFlags;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity};
use crate::render::{Rendering, Report};
use crate::source::{Directory, Source};
use crate::units::Status;

pub(super) struct Conclusion {
    pub rendering: Rendering,
    /// What the command did with it, for the summary.
    pub effect: String,
    pub differs: bool,
    /// Where excerpts come from, if not from the project directory.
    pub source: Option<Box<dyn Source>>,
}

impl Conclusion {
    pub fn new(rendering: Rendering, effect: impl Into<String>) -> Self {
        Self { rendering, effect: effect.into(), differs: false, source: None }
    }

    pub fn of_diagnostics(problems: Vec<Diagnostic>) -> Self {
        Self::new(Rendering::failed(problems), "")
    }
}

/// Opens the project directory, runs `command` on it, and reports whatever came of that.
pub(super) fn conclude(
    flags: &RenderFlags,
    terminal: &Terminal,
    command: impl FnOnce(&Directory) -> Checked<Conclusion>,
) -> Exit {
    // Found out first, so that a run which fails for it has not written or pushed anything.
    if let Some(problem) = flags.report.as_deref().and_then(|file| check_writable(file).err()) {
        terminal.show(&[problem], None);
        return Exit::Failed;
    }
    let directory = Directory::open(flags.project.directory());
    let result = flags.project.limits.enforce(|| command(directory.as_ref().map_err(Clone::clone)?));
    let mut conclusion = result.unwrap_or_else(Conclusion::of_diagnostics);
    conclusion.rendering.diagnostics.extend(flags.project.directory_warning());
    if let Some(file) = &flags.report {
        let report = serde_json::to_string_pretty(&Report::of(&conclusion.rendering)).unwrap_or_default();
        let failure = write_file(file, &(report + "\n")).err();
        conclusion.rendering.diagnostics.extend(failure);
    }
    let exit = show(&conclusion, directory.as_ref().ok(), terminal);
    // The process need not wait for its memory to be freed.
    if rayon::current_num_threads() > 1 {
        let rendering = conclusion.rendering;
        rayon::spawn(move || drop(rendering));
    }
    exit
}

/// Prints the diagnostics and the summary.
pub(super) fn show(conclusion: &Conclusion, directory: Option<&Directory>, terminal: &Terminal) -> Exit {
    terminal.show(
        &conclusion.rendering.diagnostics,
        conclusion.source.as_deref().or(directory.map(|directory| directory as &dyn Source)),
    );
    terminal.summarize(&summary(conclusion));
    match Exit::after(conclusion.rendering.worst_severity()) {
        Exit::Done if conclusion.differs => Exit::Differences,
        exit => exit,
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn summary(conclusion: &Conclusion) -> String {
    let rendering = &conclusion.rendering;
    let statuses = || rendering.units.iter().flat_map(|unit| &unit.statuses);
    let mut parts = Vec::new();
    if !rendering.units.is_empty() {
        let exceptions = [Status::Deferred, Status::Busy, Status::Unhealthy].into_iter().filter_map(|status| {
            let number = statuses().filter(|resource| resource.status == status).count();
            (number > 0).then(|| format!(", {number} {status:?}"))
        });
        let total = format!("{} in {}", count(statuses().count(), "resource"), count(rendering.units.len(), "unit"));
        parts.push(total + &exceptions.collect::<String>());
        let [validated, skipped] =
            [true, false].map(|wanted| statuses().filter(|resource| resource.validated == Some(wanted)).count());
        parts.push(format!("{validated} validated, {skipped} skipped"));
    }
    for (severity, noun) in [(Severity::Error, "error"), (Severity::Warning, "warning")] {
        let number = rendering.diagnostics.iter().filter(|problem| problem.severity() == severity).count();
        parts.extend((number > 0).then(|| count(number, noun)));
    }
    parts.extend((!conclusion.effect.is_empty()).then(|| conclusion.effect.clone()));
    parts.join("; ")
}

/// Writes a file that the user asked for by a flag.
pub(super) fn write_file(file: &Path, text: &str) -> Result<(), Diagnostic> {
    create_parent(file).and_then(|()| fs::write(file, text)).map_err(|error| unwritable(file, &error))
}

fn check_writable(file: &Path) -> Result<(), Diagnostic> {
    let trial = if file.is_file() || file.is_dir() {
        fs::File::options().append(true).open(file).map(drop)
    } else if file.symlink_metadata().is_err() {
        create_parent(file).and_then(|()| fs::File::create(file)).map(|_| _ = fs::remove_file(file))
    } else {
        // Opening and closing a pipe would end its reader.
        Ok(())
    };
    trial.map_err(|error| unwritable(file, &error))
}

fn create_parent(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

fn unwritable(file: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::UnusableOutput, Origin::NONE, format!("cannot write `{}`: {error}", file.display()))
        .with_hint("name a path that this user can write")
}
