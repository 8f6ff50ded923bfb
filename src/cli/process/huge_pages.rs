//! Turns Linux's transparent huge pages off until its heap is large.
//!
//! They make a large render a sixth faster, but a small one spends longer clearing them than rendering.

use std::sync::atomic::{AtomicIsize, AtomicU8, Ordering::Relaxed};

const UNTOUCHED: u8 = 0;
const WITHHELD: u8 = 1;
const SETTLED: u8 = 2;

static WORTH_IT_FROM: AtomicIsize = AtomicIsize::new(4 << 20);
static STATE: AtomicU8 = AtomicU8::new(UNTOUCHED);

/// Allocates nothing.
pub fn adapt_to(heap_bytes: isize) {
    let next = match STATE.load(Relaxed) {
        UNTOUCHED if withhold() => WITHHELD,
        UNTOUCHED => SETTLED,
        WITHHELD if heap_bytes >= WORTH_IT_FROM.load(Relaxed) => {
            #[cfg(target_os = "linux")]
            let _ = rustix::thread::disable_transparent_huge_pages(false);
            SETTLED
        }
        _ => return,
    };
    STATE.store(next, Relaxed);
}

/// For a command to which memory matters more than a few milliseconds.
pub fn withhold_until(heap_bytes: isize) {
    WORTH_IT_FROM.store(heap_bytes, Relaxed);
}

/// Whether that changed anything: what the parent process chose must stay.
fn withhold() -> bool {
    #[cfg(target_os = "linux")]
    if rustix::thread::transparent_huge_pages_are_disabled() == Ok(false) {
        return rustix::thread::disable_transparent_huge_pages(true).is_ok();
    }
    false
}
