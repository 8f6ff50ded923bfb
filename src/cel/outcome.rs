//! How an evaluation ends, and what it may cost.

use std::borrow::Cow;

use super::value::Value;

pub(crate) type Outcome<T = Value> = Result<T, Stop>;

/// Why there is no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The API server would fail too. The text may quote the expression, but never a value.
    Error(Cow<'static, str>),
    /// It depends on something that only the cluster knows.
    Unknown,
    /// The budget ran out.
    TooCostly,
}

impl Stop {
    pub(super) const MISMATCH: Self = Self::error("an operator or function does not take values of these types");
    pub(super) const OVERFLOW: Self = Self::error("a result is out of range");

    pub(super) const fn error(cause: &'static str) -> Self {
        Self::Error(Cow::Borrowed(cause))
    }
}

/// The steps that are left. A step is one operation, one item of a list, or eight bytes of text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(usize);

impl Budget {
    /// What the API server gives all the rules for one object. Its steps are a little larger than ours.
    pub const STEPS: usize = 10_000_000;

    pub const fn new(steps: usize) -> Self {
        Self(steps)
    }

    pub(super) fn spend(&mut self, steps: usize) -> Outcome<()> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::TooCostly)
    }

    pub(super) fn spend_bytes(&mut self, bytes: usize) -> Outcome<()> {
        self.spend(bytes / 8)
    }

    /// Pays for one pass over the top level of a value.
    pub(super) fn spend_on(&mut self, value: &Value) -> Outcome<()> {
        match value {
            Value::Str(text) => self.spend_bytes(text.len()),
            Value::Bytes(bytes) => self.spend_bytes(bytes.len()),
            Value::List(list) => self.spend(list.items.len()),
            Value::Url(url) => self.spend_bytes(url.host().len() + url.path_query_fragment().0.len()),
            Value::Semver(version) => self.spend_bytes(version.prerelease.len()),
            _ => Ok(()),
        }
    }
}

/// The conjunction or disjunction of several outcomes, in which a decisive one hides the failures of the others.
pub(super) struct Junction {
    decisive: bool,
    stop: Option<Stop>,
}

impl Junction {
    /// `decisive` is `false` for a conjunction.
    pub fn new(decisive: bool) -> Self {
        Self { decisive, stop: None }
    }

    /// Whether this outcome decides the whole.
    pub fn is_decided_by(&mut self, outcome: Outcome<bool>) -> Outcome<bool> {
        match outcome {
            Ok(flag) => return Ok(flag == self.decisive),
            Err(Stop::TooCostly) => return Err(Stop::TooCostly),
            // An unknown part may turn out to be decisive, and so hide an error.
            Err(Stop::Unknown) => self.stop = Some(Stop::Unknown),
            Err(error) => _ = self.stop.get_or_insert(error),
        }
        Ok(false)
    }

    /// The result when no outcome was decisive.
    pub fn undecided(self) -> Outcome<bool> {
        self.stop.map_or(Ok(!self.decisive), Err)
    }

    /// Stops at the first decisive outcome.
    pub fn of(decisive: bool, outcomes: impl IntoIterator<Item = Outcome<bool>>) -> Outcome<bool> {
        let mut junction = Self::new(decisive);
        for outcome in outcomes {
            if junction.is_decided_by(outcome)? {
                return Ok(decisive);
            }
        }
        junction.undecided()
    }
}
