//! Which file each thread is reading or evaluating, and until when it may.
//!
//! One native operation of a template can outlast the engine's own checks. Whoever then ends the
//! process finds here what to name, and which child processes to end with it.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::diagnostic::{FileName, Origin};

/// An [`Origin`] that can be shown without the lock on the table of file names, which the same thread may hold.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub file: &'static str,
    pub line: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Activity {
    pub place: Option<Place>,
    pub started: Instant,
    pub allowed: Duration,
    is_template: bool,
}

type Slot = Mutex<Option<Activity>>;

static SLOTS: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

thread_local! {
    static SLOT: Arc<Slot> = {
        let slot = Arc::default();
        let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|slot| slot.strong_count() > 0);
        slots.push(Arc::downgrade(&slot));
        slot
    };
    /// A copy that the allocator can read without allocating.
    static PLACE: Cell<Option<Place>> = const { Cell::new(None) };
}

/// Runs a template. It may take `allowed` in all, with what it loads.
pub(crate) fn in_template<T>(origin: Origin, allowed: Duration, work: impl FnOnce() -> T) -> T {
    enter(origin, allowed, true, work)
}

/// Runs one step of a resource's render.
pub(crate) fn in_step<T>(origin: Origin, allowed: Duration, work: impl FnOnce() -> T) -> T {
    enter(origin, allowed, false, work)
}

/// Says which file `work` has come to.
pub(crate) fn in_file<T>(file: FileName, work: impl FnOnce() -> T) -> T {
    enter(Origin::new(file, 0, 0), Duration::MAX, false, work)
}

/// Inside a template, an activity keeps that one's deadline, and its place if that has a line.
fn enter<T>(origin: Origin, allowed: Duration, is_template: bool, work: impl FnOnce() -> T) -> T {
    let place = origin.file_name().map(|file| Place { file, line: origin.line });
    let swap = |next: &dyn Fn(Option<Activity>) -> Option<Activity>| {
        SLOT.with(|slot| {
            let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
            let previous = *slot;
            *slot = next(previous);
            PLACE.set(slot.and_then(|activity| activity.place));
            previous
        })
    };
    let outer = swap(&|outer| match outer {
        Some(outer) if outer.is_template => {
            Some(Activity { place: outer.place.filter(|place| place.line > 0).or(place), ..outer })
        }
        _ => Some(Activity { place, started: Instant::now(), allowed, is_template }),
    });
    let result = work();
    swap(&|_| outer);
    result
}

pub(crate) fn of_this_thread() -> Option<Place> {
    PLACE.get()
}

/// The first that `is_wanted` accepts, on any thread.
pub(crate) fn find(is_wanted: impl Fn(&Activity) -> bool) -> Option<Activity> {
    let slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    slots
        .iter()
        .filter_map(Weak::upgrade)
        .filter_map(|slot| *slot.lock().unwrap_or_else(PoisonError::into_inner))
        .find(is_wanted)
}

/// Process ids, where 0 is none. There is one for each thread at most, and reading them takes no lock.
static CHILDREN: [AtomicU32; 256] = [const { AtomicU32::new(0) }; 256];

/// Runs `wait`, during which the process `id` must not outlive this one.
pub(crate) fn with_child<T>(id: u32, wait: impl FnOnce() -> T) -> T {
    let slot = CHILDREN.iter().find(|slot| slot.compare_exchange(0, id, Relaxed, Relaxed).is_ok());
    let result = wait();
    slot.inspect(|slot| slot.store(0, Relaxed));
    result
}

pub(crate) fn children() -> impl Iterator<Item = u32> {
    CHILDREN.iter().map(|slot| slot.load(Relaxed)).filter(|id| *id != 0)
}
