//! All that a run learns from outside. The same answers give the same output.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Location;
use super::value::Map;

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

    /// Random text of `length` characters from `alphabet`. A host may put a token of its own in its place.
    fn text(&mut self, call: Call, alphabet: &[u8], length: usize) -> Vec<u8> {
        (0..length).map(|_| alphabet[self.below(call, alphabet.len() as u64) as usize % alphabet.len()]).collect()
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
    /// In a traced run: the path of an empty value that the template would have used instead.
    pub avoided_by: Option<String>,
}
