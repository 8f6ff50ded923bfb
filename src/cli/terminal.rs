//! Writes results to stdout, and diagnostics, logs and the summary to stderr.

use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::excerpt::Excerpts;
use crate::diagnostic::{Diagnostic, Origin, Severity};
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
        let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
        match self.format {
            LogFormat::Text => logs.with(lines.without_time()).init(),
            LogFormat::Json => logs.with(lines.json().flatten_event(true).with_span_list(false)).init(),
        }
    }

    /// Writes a result. A reader that has seen enough, like `head`, is no failure.
    pub fn print(&self, text: &str) -> Result<(), Diagnostic> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let problem =
                    Diagnostic::error("unusable-output", Origin::NONE, format!("cannot write to stdout: {error}"));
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
        let text: String = diagnostics.iter().map(|problem| excerpts.render(problem) + "\n\n").collect();
        // With stderr gone there is nowhere left to complain.
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    pub fn summarize(&self, summary: &str) {
        match self.format {
            _ if summary.is_empty() => {}
            LogFormat::Text => drop(writeln!(io::stderr(), "parbake: {summary}")),
            LogFormat::Json => tracing::info!(target: ALWAYS, "{summary}"),
        }
    }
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
