//! Runs a command on threads that hold its limits.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use super::process::guard;
use crate::diagnostic::Diagnostic;
use crate::limits::Limits;
use crate::threads::Threads;

pub(super) fn on_threads(
    jobs: Option<NonZeroUsize>,
    limits: Limits,
    work: impl FnOnce() -> ExitCode + Send,
) -> Result<ExitCode, Diagnostic> {
    let threads = Threads::new(jobs.map(NonZeroUsize::get), limits)?;
    Ok(guard::contain(&threads.watch, || threads.run(work)))
}
