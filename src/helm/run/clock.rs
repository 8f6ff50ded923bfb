//! Helps to tell whether a chart wrote the time into its output.

use std::time::Duration;

use crate::host::Clock;

const DAY: u64 = 86_400;
const MEAN_YEAR: u64 = 31_556_952;

pub(super) fn day(clock: &dyn Clock) -> u64 {
    clock.since_epoch().as_secs() / DAY
}

/// Whether `output` has this year in it, or the first digits of the Unix time. Being wrong only costs time.
pub(super) fn may_show_in(clock: &dyn Clock, output: &[u8]) -> bool {
    let now = clock.since_epoch().as_secs();
    let around = [now.saturating_sub(2 * DAY), now + 2 * DAY];
    let traces = around.into_iter().flat_map(|time| [1970 + time / MEAN_YEAR, time / 1_000_000]);
    traces.map(|trace| trace.to_string()).any(|trace| memchr::memmem::find(output, trace.as_bytes()).is_some())
}

/// Two renders within one second would agree on a timestamp, and the next two might not.
pub(super) fn await_next_second(clock: &dyn Clock) {
    clock.sleep(Duration::from_secs(1) - Duration::from_nanos(clock.since_epoch().subsec_nanos().into()));
}
