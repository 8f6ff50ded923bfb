//! Bounds the values of one object, since a small spec can name a large value many times.

use super::outcome::{Outcome, State, Step};

/// More than an API server stores in one object.
const MOST_MEBIBYTES: usize = 4;

/// The bytes that have been counted so far.
#[derive(Default)]
pub(super) struct TotalSize(usize);

impl TotalSize {
    /// Blocked and not Invalid, since a selected value may shrink.
    pub fn count(&mut self, bytes: usize) -> Step<()> {
        self.0 = self.0.saturating_add(bytes);
        if self.0 > MOST_MEBIBYTES << 20 {
            let message = format!("The values come to more than {MOST_MEBIBYTES} MiB, which no object can hold");
            return Err(Outcome::new(State::Blocked, message));
        }
        Ok(())
    }
}
