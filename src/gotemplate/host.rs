//! All that a run learns from outside. The same answers give the same output.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Location;
use super::value::{Map, Str, Value};
use crate::diagnostic::{Code, Diagnostic, Origin};

/// One call of a function that asks the [`Host`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    /// Its position among the run's [`Effect`]s.
    pub index: usize,
    pub function: &'static str,
}

pub(crate) trait Host {
    /// A random number below `bound`, which is not 0. One call may draw many.
    fn below(&mut self, call: Call, bound: u64) -> u64;

    /// Text to use in place of `length` random characters, or of a UUID.
    fn token(&mut self, _call: Call, _length: usize) -> Option<String> {
        None
    }

    /// False if nothing random that the run makes will be used. Keys and password hashes are then of cheap kinds.
    fn is_real(&self) -> bool {
        true
    }

    fn now(&mut self, call: Call) -> Timestamp;

    /// The zone that Go calls `Local`.
    fn time_zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    /// The outside data that `keys` name. An empty map is none.
    fn lookup(&mut self, _call: Call, _keys: &[&str]) -> Result<Map, String> {
        Ok(Map::new())
    }

    /// The value of a key that a template reads and `map` lacks, for a host that made that map up.
    fn make_up(&mut self, _map: &Map, _key: &Str) -> Option<Value> {
        None
    }

    /// The template asked whether the outside has `name`, and was told no.
    fn note_absent(&mut self, _name: &str) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectKind {
    Chance,
    Clock,
    Lookup,
}

/// A call that asked the [`Host`].
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    pub call: Call,
    /// The call, then each call that led there.
    pub chain: Vec<Location>,
    /// In a traced run: the paths of the empty values that led to it, the likeliest to avoid it first.
    pub avoided_by: Vec<Arc<str>>,
}

/// For a host that gives real chance.
pub(crate) fn random_seed() -> Result<[u8; 32], Diagnostic> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| {
        Diagnostic::error(Code::NoRandomness, Origin::NONE, format!("the system gives no random numbers: {error}"))
            .with_hint("allow the getrandom system call")
    })?;
    Ok(seed)
}
