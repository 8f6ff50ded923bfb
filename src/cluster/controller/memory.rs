//! What is remembered about an object from one reconciliation to the next.

use std::sync::Arc;

use serde_json::Value as Json;
use sha2::{Digest as _, Sha256};

use super::outcome::State;
use super::sandbox::Input;

/// A hash of values that may be secret, so it never leaves the process.
pub(super) type Digest = [u8; 32];

pub(super) fn digest(value: &Json) -> Digest {
    Sha256::digest(value.to_string()).into()
}

/// What is kept between an object's reconciliations. It only saves work: without it, they come to the same result.
#[derive(Default)]
pub(super) struct Memory {
    streak: Option<(State, u32)>,
    /// What an Overlay's template needs, and the digest of the Overlay that was asked.
    pub inputs: Option<(Digest, Arc<[Input]>)>,
    pub applied: Option<Applied>,
}

/// The last write of a target.
#[derive(Clone, Copy)]
pub(super) struct Applied {
    /// The digest of everything that the target was made from.
    pub inputs: Digest,
    /// The digest of the object that the server returned.
    pub result: Digest,
}

impl Memory {
    /// Notes how a reconciliation ended, and returns how many reconciliations just before it ended the same way.
    pub fn repeats_of(&mut self, state: State) -> u32 {
        let repeats = self.streak.filter(|(last, _)| *last == state).map_or(0, |(_, count)| count.saturating_add(1));
        self.streak = Some((state, repeats));
        repeats
    }
}
