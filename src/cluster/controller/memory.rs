//! What is remembered about an object from one reconciliation to the next.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;
use sha2::{Digest as _, Sha256};
use tokio::time::Instant;

use super::outcome::State;
use super::sandbox::Input;

/// A target that is fought over gets one Event in this time, after a burst.
const EVENT_GAP: Duration = Duration::from_secs(60);
const EVENT_BURST: u32 = 25;

/// A hash of values that may be secret, so it never leaves the process.
pub(super) type Digest = [u8; 32];

pub(super) fn digest(value: &Json) -> Digest {
    Sha256::digest(value.to_string()).into()
}

/// What is kept between an object's reconciliations. Without it the target comes out the same, but a repair cannot be
/// told from a rotation.
#[derive(Default)]
pub(super) struct Memory {
    streak: Option<(State, u32)>,
    /// What an Overlay's template needs, and the digest of the Overlay that was asked.
    pub inputs: Option<(Digest, Arc<[Input]>)>,
    pub applied: Option<Applied>,
    /// Each Event moves it on by [`EVENT_GAP`], and it may lead real time by [`EVENT_BURST`] Events.
    event_clock: Option<Instant>,
}

/// The last write of a target.
#[derive(Clone, Copy)]
pub(super) struct Applied {
    /// The digest of everything that the target was made from.
    pub inputs: Digest,
    /// The digest of the object that the server returned.
    pub result: Digest,
    /// That of the RuntimeResource.
    pub generation: Option<u64>,
}

impl Memory {
    pub fn admits_event(&mut self, now: Instant) -> bool {
        let next = self.event_clock.map_or(now, |clock| clock.max(now)) + EVENT_GAP;
        let is_admitted = next <= now + EVENT_GAP * EVENT_BURST;
        if is_admitted {
            self.event_clock = Some(next);
        }
        is_admitted
    }

    /// Notes how a reconciliation ended, and returns how many reconciliations just before it ended the same way.
    pub fn repeats_of(&mut self, state: State) -> u32 {
        let repeats = self.streak.filter(|(last, _)| *last == state).map_or(0, |(_, count)| count.saturating_add(1));
        self.streak = Some((state, repeats));
        repeats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_thinned_out_after_a_burst() {
        let (mut memory, now) = (Memory::default(), Instant::now());
        let mut admitted = |time| (0..100).filter(|_| memory.admits_event(time)).count();
        assert_eq!([admitted(now), admitted(now + EVENT_GAP)], [EVENT_BURST as usize, 1]);
    }
}
