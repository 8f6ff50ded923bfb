//! Writes results to stdout, and diagnostics, logs and the summary to stderr.

use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::excerpt::Excerpts;
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::printable;
use crate::source::Source;

/// The target of events that are shown at every verbosity.
const ALWAYS: &str = "parbake::result";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum LogFormat {
    /// For people, with source excerpts
    Text,
    /// One JSON object per line
    Json,
}

pub(super) struct Terminal {
    format: LogFormat,
    is_interactive: bool,
}

impl Terminal {
    pub fn new(format: LogFormat) -> Self {
        Self { format, is_interactive: format == LogFormat::Text && io::stderr().is_terminal() }
    }

    pub fn is_interactive(&self) -> bool {
        self.is_interactive
    }

    pub fn colours_results(&self) -> bool {
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }

    pub fn start_logging(&self, verbosity: u8) {
        let level = [Level::WARN, Level::INFO].get(usize::from(verbosity)).copied().unwrap_or(Level::DEBUG);
        // Other crates' events could quote values, so only our own are let through.
        let logs = tracing_subscriber::registry()
            .with(Targets::new().with_target("parbake", level).with_target(ALWAYS, Level::INFO));
        let format = self.format;
        let lines = tracing_subscriber::fmt::layer().with_writer(move || LogWriter(format)).with_target(false);
        match self.format {
            LogFormat::Text => logs.with(lines.without_time()).init(),
            LogFormat::Json => logs.with(lines.json().flatten_event(true).with_span_list(false)).init(),
        }
    }

    /// Writes a result. A closed pipe, as with `head`, is no failure.
    pub fn print(&self, text: &str) -> Result<(), Diagnostic> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let problem =
                    Diagnostic::error(Code::UnusableOutput, Origin::NONE, format!("cannot write to stdout: {error}"));
                Err(problem.with_hint("what was printed is incomplete; do not apply it"))
            }
            _ => Ok(()),
        }
    }

    /// Excerpts come from `source`.
    pub fn show(&self, diagnostics: &[Diagnostic], source: Option<&dyn Source>) {
        if self.format == LogFormat::Json {
            return diagnostics.iter().for_each(log);
        }
        let mut excerpts = Excerpts::new(source);
        let text: String = diagnostics.iter().map(|problem| excerpts.render(&escaped(problem)) + "\n\n").collect();
        // A failure to write to stderr cannot be reported.
        let _ = anstream::stderr().write_all(printable::without_commands(&text).as_bytes());
    }

    pub fn summarize(&self, summary: &str) {
        match self.format {
            _ if summary.is_empty() => {}
            LogFormat::Text => drop(writeln!(io::stderr(), "parbake: {}", printable::line(summary))),
            LogFormat::Json => tracing::info!(target: ALWAYS, "{summary}"),
        }
    }
}

/// Writes events to stderr as printable lines. The logger hands over one whole event at a time.
struct LogWriter(LogFormat);

impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let line = match self.0 {
            LogFormat::Text => printable::line(text.trim_end_matches('\n')) + "\n",
            LogFormat::Json => printable::json(&text),
        };
        io::stderr().write_all(line.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

/// A copy whose texts and file name are printable.
fn escaped(problem: &Diagnostic) -> Diagnostic {
    let mut copy = problem.clone();
    let details = &mut *copy.0;
    let escape_file = |origin: &mut Origin| origin.file = origin.file_name().map(|name| printable::line(name).into());
    escape_file(&mut details.origin);
    details.message = printable::lines(&details.message);
    details.hint = details.hint.as_deref().map(printable::lines);
    for note in &mut details.notes {
        escape_file(&mut note.origin);
        note.text = printable::lines(&note.text);
    }
    copy
}

fn log(problem: &Diagnostic) {
    let (code, file, line, hint) = (problem.code(), problem.file(), problem.line(), problem.hint());
    let notes = Some(problem.0.notes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
        .filter(|notes| !notes.is_empty());
    match problem.severity() {
        Severity::Warning => tracing::warn!(target: ALWAYS, code, file, line, notes, hint, "{}", problem.message()),
        Severity::Waiting | Severity::Error => {
            tracing::error!(target: ALWAYS, code, file, line, notes, hint, "{}", problem.message())
        }
    }
}
