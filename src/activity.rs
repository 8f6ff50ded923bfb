//! Which file each thread is evaluating, and until when it may.
//!
//! One native operation of a template can outlast the engine's own checks. Whoever then ends the
//! process finds here what to name.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use ustr::Ustr;

use crate::diagnostic::Origin;

#[derive(Clone, Copy)]
pub(crate) struct Activity {
    pub origin: Origin,
    pub started: Instant,
    pub allowed: Duration,
}

type Slot = Mutex<Option<Activity>>;

static SLOTS: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

thread_local! {
    static SLOT: Arc<Slot> = {
        let slot = Arc::default();
        SLOTS.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&slot));
        slot
    };
    /// A copy that the allocator can read without allocating.
    static FILE: Cell<Origin> = const { Cell::new(Origin::NONE) };
}

/// Runs `work` as this thread's activity. Inside another, it keeps that one's deadline, and its place if that has a line.
pub(crate) fn during<T>(origin: Origin, allowed: Duration, work: impl FnOnce() -> T) -> T {
    let swap = |next: &dyn Fn(Option<Activity>) -> Option<Activity>| {
        SLOT.with(|slot| {
            let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
            let previous = *slot;
            *slot = next(previous);
            FILE.set(slot.map_or(Origin::NONE, |activity| activity.origin));
            previous
        })
    };
    let outer = swap(&|outer| match outer {
        Some(outer) if outer.origin.line > 0 => Some(outer),
        Some(outer) => Some(Activity { origin, ..outer }),
        None => Some(Activity { origin, started: Instant::now(), allowed }),
    });
    let result = work();
    swap(&|_| outer);
    result
}

/// Says which file the current activity has come to.
pub(crate) fn in_file<T>(file: Ustr, work: impl FnOnce() -> T) -> T {
    during(Origin::new(file, 0, 0), Duration::MAX, work)
}

pub(crate) fn of_this_thread() -> Origin {
    FILE.get()
}

/// One that has run `grace` longer than it may.
pub(crate) fn overdue(grace: Duration) -> Option<Activity> {
    let slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut running =
        slots.iter().filter_map(Weak::upgrade).filter_map(|slot| *slot.lock().unwrap_or_else(PoisonError::into_inner));
    running.find(|activity| activity.started.elapsed() > activity.allowed.saturating_add(grace))
}
