//! Real chance and the real clock, as helm has them.

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::diagnostic::Diagnostic;
use crate::gotemplate::{Call, Host, random_seed};

pub(in crate::cli) struct Machine(ChaCha20Rng);

impl Machine {
    pub fn new() -> Result<Self, Diagnostic> {
        let seed = random_seed()?;
        Ok(Self(ChaCha20Rng::from_seed(seed)))
    }
}

impl Host for Machine {
    fn below(&mut self, _: Call, bound: u64) -> u64 {
        // With twice the bits of the bound, the remainder favours no number measurably.
        ((u128::from(self.0.next_u64()) << 64 | u128::from(self.0.next_u64())) % u128::from(bound)) as u64
    }

    fn now(&mut self, _: Call) -> Timestamp {
        Timestamp::now()
    }

    fn time_zone(&self) -> TimeZone {
        TimeZone::try_system().unwrap_or(TimeZone::UTC)
    }
}
