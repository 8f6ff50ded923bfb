//! Ends a render that keeps running into limits.
//!
//! One runaway template fails only its own unit. But it may run to its limit for every target and environment.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::diagnostic::{Diagnostic, Origin};

/// How long work that ends at a limit may take in all, once it has happened twice.
const ENDURED: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Patience {
    overruns: AtomicU64,
    wasted_millis: AtomicU64,
}

impl Patience {
    /// Runs `work`, unless patience is lost. `problems` finds those of its result.
    pub fn attempt<T>(&self, work: impl FnOnce() -> T, problems: fn(&T) -> &[Diagnostic]) -> Result<T, Diagnostic> {
        self.loss().map_or(Ok(()), Err)?;
        let started = Instant::now();
        let result = work();
        if problems(&result).iter().any(|problem| matches!(problem.code(), "template-limit" | "helm-timeout")) {
            self.overruns.fetch_add(1, Relaxed);
            self.wasted_millis.fetch_add(started.elapsed().as_millis() as u64, Relaxed);
        }
        Ok(result)
    }

    pub fn loss(&self) -> Option<Diagnostic> {
        let is_lost =
            self.overruns.load(Relaxed) > 1 && Duration::from_millis(self.wasted_millis.load(Relaxed)) > ENDURED;
        is_lost.then(|| {
            Diagnostic::error("limit", Origin::NONE, "the render was given up, since it kept running into limits")
                .with_hint("correct the errors that name a limit; there may be others that this run did not get to")
        })
    }
}
