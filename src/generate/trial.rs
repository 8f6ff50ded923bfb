//! Answers for chance and the clock that depend only on the number of a trial. Output that is the same in all trials
//! does not depend on them.

use jiff::Timestamp;

use crate::gotemplate::{Call, Host};

pub(super) const TRIALS: u64 = 4;

pub(super) struct Trial {
    number: u64,
    draws: u64,
}

impl Trial {
    pub fn new(number: u64) -> Self {
        Self { number, draws: 0 }
    }
}

impl Host for Trial {
    fn below(&mut self, call: Call, bound: u64) -> u64 {
        self.draws += 1;
        // A number is often compared with a threshold, so both ends are tried.
        match (call.function, self.number) {
            ("randInt", 0) => 0,
            ("randInt", 1) => bound - 1,
            _ => ((self.draws + (self.number << 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20) % bound,
        }
    }

    fn is_real(&self) -> bool {
        false
    }

    fn now(&mut self, _: Call) -> Timestamp {
        [Timestamp::constant(1_000_000_000, 1), Timestamp::constant(4_067_696_917, 888_888_888)]
            [self.number as usize % 2]
    }
}
