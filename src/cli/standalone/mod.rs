//! What `parbake ytt`, `helm` and `kustomize` share. They need no project, and have the flags and exit codes of the
//! tools that they stand in for.

mod disk;
mod machine;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;

pub(super) use self::disk::{Disk, read_argument};
pub(super) use self::machine::Machine;
use super::limits::LimitFlags;
use super::process::huge_pages;
use super::terminal::{LogFormat, Terminal};
use super::threads::on_threads;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::source::Source;

/// Reads the tool's flags. The error is the exit code after its help or a mistake has been printed.
pub(super) fn start<Flags: Parser>(tool: &str, args: Vec<OsString>) -> Result<Flags, ExitCode> {
    // Scripts run many of these at once, so keep each one's memory small.
    huge_pages::withhold_until(32 << 20);
    Flags::try_parse_from(std::iter::once(tool.into()).chain(args)).map_err(|error| {
        let _ = error.print();
        if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    })
}

/// Runs `work`, which returns its warnings, on one thread, and reports what came of it.
pub(super) fn run(limits: &LimitFlags, work: impl FnOnce() -> Checked<Vec<Diagnostic>> + Send) -> ExitCode {
    let finished = on_threads(NonZeroUsize::new(1), limits.limits(), || finish(limits.enforce(work), Some(&Disk)));
    finished.unwrap_or_else(|problem| finish(Err(problem.into()), Some(&Disk)))
}

/// Shows the errors, or the warnings. Excerpts come from `source`.
pub(super) fn finish(outcome: Checked<Vec<Diagnostic>>, source: Option<&dyn Source>) -> ExitCode {
    let (Ok(diagnostics) | Err(diagnostics)) = &outcome;
    Terminal::new(LogFormat::Text).show(diagnostics, source);
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub(super) fn print(text: &[u8]) -> Checked<()> {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unwritable("the output", &error).into()),
        _ => Ok(()),
    }
}

pub(super) fn unwritable(what: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::UnwritableFile, Origin::NONE, format!("cannot write {what}: {error}"))
        .with_hint("check its permissions, and the free space")
}
