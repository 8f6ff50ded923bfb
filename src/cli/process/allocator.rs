//! The program's allocator: mimalloc, since a render makes and drops many small nodes on many threads, under a limit.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ffi::c_long;
use std::sync::Once;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use mimalloc::MiMalloc;
use mimalloc::sys::{mi_option_arena_reserve, mi_option_set_default};

use super::guard::stop;
use super::huge_pages;
use crate::activity;

/// A thread adds to the shared count only in steps of this size, which keeps the common path free.
const STEP: isize = 128 << 10;

/// How much address space mimalloc takes at a time. Under `ulimit -v`, its own 1 GiB could leave none for stacks.
const RESERVED_KIB: c_long = 128 << 10;

static CONFIGURED: Once = Once::new();
static LIMIT: AtomicIsize = AtomicIsize::new(isize::MAX);
static USED: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    /// It starts full, so that the first block is reported before mimalloc touches any page.
    static UNREPORTED: Cell<isize> = const { Cell::new(STEP) };
}

pub fn limit_memory(mib: u32) {
    LIMIT.store(isize::try_from(u64::from(mib) << 20).unwrap_or(isize::MAX), Relaxed);
}

#[doc(hidden)]
pub struct GuardedAllocator;

/// No layout is larger than `isize::MAX`, so sizes convert without loss.
#[inline]
fn count(change: isize) {
    let unreported = UNREPORTED.get().saturating_add(change);
    match (-STEP..STEP).contains(&unreported) {
        true => UNREPORTED.set(unreported),
        false => report(unreported),
    }
}

#[cold]
fn report(change: isize) {
    UNREPORTED.set(0);
    // SAFETY: it only stores a number. As a default, it gives way to the variable that the controller sets.
    CONFIGURED.call_once(|| unsafe { mi_option_set_default(mi_option_arena_reserve, RESERVED_KIB) });
    let (used, limit) = (USED.fetch_add(change, Relaxed).saturating_add(change), LIMIT.load(Relaxed));
    if used > limit && change > 0 {
        stop(activity::of_this_thread(), format_args!("the memory limit of {} MiB", limit >> 20), Some("--max-memory"));
    }
    huge_pages::adapt_to(used);
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        stop(activity::of_this_thread(), format_args!("the system's memory limit"), None);
    }
    block
}

// SAFETY: each method hands its arguments to mimalloc unchanged, and returns its result or ends the process.
unsafe impl GlobalAlloc for GuardedAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        granted(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
