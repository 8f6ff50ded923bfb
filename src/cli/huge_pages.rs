//! Keeps Linux's huge pages from the process until its heap is large.
//!
//! They make a large render a sixth faster, but a small one spends longer clearing them than rendering.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const WORTH_IT_FROM: isize = 16 << 20;

const UNTOUCHED: u8 = 0;
const WITHHELD: u8 = 1;
const SETTLED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(UNTOUCHED);

/// Allocates nothing.
pub(super) fn adapt_to(heap_bytes: isize) {
    let next = match STATE.load(Relaxed) {
        UNTOUCHED if withhold() => WITHHELD,
        UNTOUCHED => SETTLED,
        WITHHELD if heap_bytes >= WORTH_IT_FROM => {
            #[cfg(target_os = "linux")]
            let _ = rustix::thread::disable_transparent_huge_pages(false);
            SETTLED
        }
        _ => return,
    };
    STATE.store(next, Relaxed);
}

/// For a process whose memory is mostly untouched buffers, all of which huge pages would make resident.
#[cfg(feature = "cluster")]
pub(super) fn withhold_for_good() {
    STATE.store(SETTLED, Relaxed);
}

/// Whether that changed anything: what the parent process chose must stay.
fn withhold() -> bool {
    #[cfg(target_os = "linux")]
    if rustix::thread::transparent_huge_pages_are_disabled() == Ok(false) {
        return rustix::thread::disable_transparent_huge_pages(true).is_ok();
    }
    false
}
