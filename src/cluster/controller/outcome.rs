//! How a reconciliation ends. No text in here may hold a value that was read from the cluster.

use std::fmt::Display;
use std::time::Duration;

use crate::cluster::error::{ApiError, Cause};
use crate::diagnostic::Diagnostic;

const RETRY: Duration = Duration::from_secs(10);
const RECHECK: Duration = Duration::from_secs(600);
const FIRST_RETRY: Duration = Duration::from_millis(250);

/// A step of a reconciliation, which may end it early.
pub(super) type Step<T> = Result<T, Outcome>;

#[derive(Clone, Debug)]
pub(super) struct Outcome {
    pub state: State,
    pub message: String,
    /// The cause, for a message whose wording the specification fixes. It goes to the conditions and the Event.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Done,
    Suspended,
    /// A selected value or an Overlay is not there yet.
    Waiting,
    /// Something that usually arrives with the object is missing: its ServiceAccount, or its Overlay's first status.
    Settling,
    /// The ServiceAccount may not do something. Its Role may just not have been applied yet.
    Denied,
    /// The API server could not be reached, or an object changed between our read and our write.
    Interrupted,
    /// Another object in the cluster must change first.
    Blocked,
    /// The Secret of its generated values is gone, and a person must choose between the old values and new ones.
    SecretLost,
    /// The object itself must change.
    Invalid,
}

impl State {
    pub fn status(self) -> &'static str {
        match self {
            Self::Done => "Healthy",
            Self::Suspended => "Maintenance",
            Self::Waiting | Self::Settling | Self::Interrupted => "Busy",
            Self::Denied | Self::Blocked | Self::SecretLost | Self::Invalid => "Unhealthy",
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Done => "Reconciled",
            Self::Suspended => "Suspended",
            Self::Waiting | Self::Settling => "Waiting",
            Self::Denied => "AccessDenied",
            Self::Interrupted => "Interrupted",
            Self::Blocked => "Blocked",
            Self::SecretLost => "SecretLost",
            Self::Invalid => "Invalid",
        }
    }

    /// How many times in a row this state is retried before the status shows it, so that brief faults raise no alert.
    pub fn silent_retries(self) -> u32 {
        match self {
            Self::Settling | Self::Denied => 3,
            Self::Interrupted => 6,
            Self::Done | Self::Suspended | Self::Waiting | Self::Blocked | Self::SecretLost | Self::Invalid => 0,
        }
    }

    /// The time until the next attempt. `repeats` is how many attempts in a row ended in this state before.
    pub fn pause(self, repeats: u32) -> Duration {
        let doubled = |first: Duration| first * (1 << repeats.min(12));
        match self {
            Self::Done | Self::Suspended => RECHECK,
            Self::Waiting | Self::Blocked | Self::SecretLost => RETRY,
            Self::Settling | Self::Denied | Self::Interrupted => doubled(FIRST_RETRY).min(RETRY),
            // A template may have run out of time only because the node was busy.
            Self::Invalid => doubled(RETRY).min(RECHECK),
        }
    }
}

impl Outcome {
    pub fn new(state: State, message: impl Into<String>) -> Self {
        Self { state, message: message.into(), detail: String::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(State::Invalid, message)
    }

    pub fn of_problems(problems: &[Diagnostic]) -> Self {
        Self::invalid(describe(problems))
    }

    /// `missing` holds the name of each value, and why it is not there.
    pub fn waiting_for_values(mut missing: Vec<(String, String)>) -> Self {
        missing.sort();
        missing.dedup();
        let names: Vec<_> = missing.iter().map(|(name, _)| name.as_str()).collect();
        let reasons: Vec<_> = missing.iter().map(|(name, reason)| format!("{name}: {reason}")).collect();
        let message = format!("Waiting for values: [{}]", names.join(", "));
        Self { detail: reasons.join("; "), ..Self::new(State::Waiting, message) }
    }

    /// `action` is what was tried, like `get Secret a/b`.
    pub fn of_request(error: &ApiError, who: impl Display, action: impl Display) -> Self {
        let state = match error.code {
            Some(403) => State::Denied,
            Some(400 | 405 | 413 | 415 | 422) => State::Invalid,
            None if error.cause == Cause::InvalidName => State::Invalid,
            _ => State::Interrupted,
        };
        Self::new(state, format!("{who} cannot {action}: {error}"))
    }

    pub fn in_full(&self) -> String {
        if self.detail.is_empty() { self.message.clone() } else { format!("{}. {}", self.message, self.detail) }
    }
}

impl From<Diagnostic> for Outcome {
    fn from(problem: Diagnostic) -> Self {
        Self::of_problems(&[problem])
    }
}

/// One line. An object from the cluster has no file, so the only place to name is a line of its template.
pub(super) fn describe(problems: &[Diagnostic]) -> String {
    let sentence = |problem: &Diagnostic| {
        let notes = problem.0.notes.iter().map(|note| note.text.as_str());
        let parts: Vec<_> = [problem.message()].into_iter().chain(notes).chain(problem.hint()).collect();
        parts.join("; ").replace('\n', " ")
    };
    problems.iter().map(sentence).collect::<Vec<_>>().join(". ")
}
