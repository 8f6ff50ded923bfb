//! Ends a render that is past its time, or keeps running into limits.
//!
//! A template that passes its limit fails only its own unit. But it may run to its limit for every target and environment.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::diagnostic::{Code, Diagnostic, Origin};

/// How long work that ends at a limit may take in all, once that has happened twice.
const ALLOWED: Duration = Duration::from_secs(5);

pub(crate) struct OverrunBudget {
    started: Instant,
    run_time: Duration,
    overruns: AtomicU64,
    wasted_millis: AtomicU64,
}

impl OverrunBudget {
    /// `run_time` is what the whole render may take from now.
    pub fn new(run_time: Duration) -> Self {
        Self { started: Instant::now(), run_time, overruns: AtomicU64::new(0), wasted_millis: AtomicU64::new(0) }
    }

    /// Runs `work`, unless the budget is used up. `problems` finds those of its result.
    pub fn attempt<T>(&self, work: impl FnOnce() -> T, problems: fn(&T) -> &[Diagnostic]) -> Result<T, Diagnostic> {
        if let Some(problem) = self.exhaustion() {
            return Err(problem);
        }
        let started = Instant::now();
        let result = work();
        if problems(&result).iter().any(|problem| matches!(problem.0.code, Code::TemplateLimit | Code::HelmTimeout)) {
            self.overruns.fetch_add(1, Relaxed);
            self.wasted_millis.fetch_add(started.elapsed().as_millis() as u64, Relaxed);
        }
        Ok(result)
    }

    /// The error, once the budget is used up.
    pub fn exhaustion(&self) -> Option<Diagnostic> {
        let given_up = |cause: &str, hint: &str| {
            Some(
                Diagnostic::error(Code::Limit, Origin::NONE, format!("the render was given up, since {cause}"))
                    .with_hint(hint),
            )
        };
        if self.overruns.load(Relaxed) > 1 && Duration::from_millis(self.wasted_millis.load(Relaxed)) > ALLOWED {
            let hint = "correct the errors that name a limit; there may be others that this run did not get to";
            return given_up("it kept running into limits", hint);
        }
        if self.started.elapsed() > self.run_time {
            let cause = format!("it passed the time limit of {} s", self.run_time.as_secs());
            return given_up(&cause, "if it is meant to take longer, raise `--timeout`");
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_work_starts_after_the_time_of_the_run() {
        assert_eq!(OverrunBudget::new(Duration::MAX).attempt(|| 1, |_| &[]), Ok(1));
        let late = OverrunBudget { started: Instant::now() - ALLOWED, ..OverrunBudget::new(ALLOWED / 2) };
        assert!(late.attempt(|| 1, |_| &[]).unwrap_err().message().contains("time limit of 2 s"));
    }
}
