//! Ends the process, with a message and an exit code, when input makes it outgrow its memory or time.
//!
//! Ending at any point is safe: the output is only ever changed by renames.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use mimalloc::MiMalloc;

use crate::activity;
use crate::diagnostic::Origin;

pub(super) const DEFAULT_MEMORY_MIB: usize = 2048;
/// Only blocks of this size are counted, which keeps the common path free. Limits on steps and nodes bound the rest.
const LARGE: usize = 64 << 10;
/// The engine's own check gives a better message, so it gets this long to come first.
const GRACE: Duration = Duration::from_secs(1);

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static USED: AtomicUsize = AtomicUsize::new(0);
static EXIT_CODE: AtomicI32 = AtomicI32::new(2);

pub(super) fn limit_memory(mib: usize) {
    LIMIT.store(mib.saturating_mul(1 << 20), Relaxed);
}

pub(super) fn arm(exit_code: i32) {
    limit_memory(DEFAULT_MEMORY_MIB);
    EXIT_CODE.store(exit_code, Relaxed);
    // SAFETY: the handler neither allocates nor returns into broken state: it exits, or lets the abort go on.
    unsafe { libc::signal(libc::SIGABRT, on_abort as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    // Without this thread, the engine's own limits still hold.
    let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(|| {
        loop {
            std::thread::sleep(GRACE / 2);
            if let Some(late) = activity::overdue(GRACE) {
                stop(
                    late.origin,
                    format_args!("the time limit of {} s", late.allowed.as_secs()),
                    Some("--template-timeout"),
                );
            }
        }
    });
}

/// Rust aborts when a stack overflows, as it does while Starlark hashes a tuple nested a million deep.
extern "C" fn on_abort(_signal: libc::c_int) {
    let origin = activity::of_this_thread();
    if origin.file.is_some() {
        stop(origin, format_args!("the limit of the stack"), None);
    }
}

/// Allocates nothing.
fn stop(origin: Origin, limit: std::fmt::Arguments, flag: Option<&str>) -> ! {
    let mut stderr = std::io::stderr().lock();
    let _ = writeln!(stderr, "error[limit]: stopped at {limit}");
    if origin.file.is_some() {
        let _ = writeln!(stderr, " --> {origin}");
    }
    let _ = writeln!(stderr, "  = hint: look for a value that grows or nests without bound");
    if let Some(flag) = flag {
        let _ = writeln!(stderr, "  = hint: if it is meant, raise `{flag}`");
    }
    // SAFETY: it only ends the process. An orderly exit would unmap the stack that a signal handler runs on.
    unsafe { libc::_exit(EXIT_CODE.load(Relaxed)) }
}

/// The program's allocator: mimalloc, since a render makes and drops many small nodes on many threads, under a limit.
#[doc(hidden)]
pub struct GuardedAllocator;

impl GuardedAllocator {
    #[inline]
    fn granted(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if size >= LARGE && USED.fetch_add(size, Relaxed).saturating_add(size) > LIMIT.load(Relaxed) {
            Self::refuse(true);
        }
        let block = allocate();
        if block.is_null() {
            Self::refuse(false);
        }
        block
    }

    #[inline]
    fn returned(size: usize) {
        if size >= LARGE {
            USED.fetch_sub(size, Relaxed);
        }
    }

    #[cold]
    fn refuse(is_our_limit: bool) -> ! {
        let origin = activity::of_this_thread();
        match is_our_limit {
            true => stop(
                origin,
                format_args!("the memory limit of {} MiB", LIMIT.load(Relaxed) >> 20),
                Some("--max-memory"),
            ),
            false => stop(origin, format_args!("the system's memory limit"), None),
        }
    }
}

// SAFETY: each method hands its arguments to mimalloc unchanged, and returns its result or ends the process.
unsafe impl GlobalAlloc for GuardedAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Self::granted(layout.size(), || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        Self::granted(layout.size(), || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        Self::returned(layout.size());
        Self::granted(size, || unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        Self::returned(layout.size());
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
