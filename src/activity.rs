//! Which file each thread is reading or evaluating, and until when it may.
//!
//! One native operation of a template can outlast the engine's own checks. The watchdog that then ends
//! the process reads here which file to name, and which child processes to kill.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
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

/// What each thread of one render is doing, for another thread to see.
#[derive(Clone)]
pub(crate) struct Watch(Arc<[Arc<Slot>]>);

/// Each has cache lines of its own, since its thread writes to it often.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    activity: Mutex<Option<Activity>>,
    /// The id of the process that the thread waits for, or 0. Reading it takes no lock.
    child: AtomicU32,
}

thread_local! {
    static SLOT: OnceCell<Arc<Slot>> = const { OnceCell::new() };
    /// The allocator can read this without allocating.
    static CURRENT: Cell<Option<Activity>> = const { Cell::new(None) };
    static LATEST_FILE: Cell<Option<(FileName, &'static str)>> = const { Cell::new(None) };
}

/// A thread enters one file several times in a row, and looking its name up takes a lock.
fn name_of(file: FileName) -> &'static str {
    let name = LATEST_FILE.get().filter(|(latest, _)| *latest == file).map_or_else(|| file.as_str(), |(_, name)| name);
    LATEST_FILE.set(Some((file, name)));
    name
}

impl Watch {
    pub fn new(threads: usize) -> Self {
        Self((0..threads).map(|_| Arc::default()).collect())
    }

    pub fn attach_this_thread(&self, index: usize) {
        SLOT.with(|slot| _ = slot.set(self.0[index].clone()));
    }

    /// The first that `is_wanted` accepts, on any thread.
    pub fn find(&self, is_wanted: impl Fn(&Activity) -> bool) -> Option<Activity> {
        self.0.iter().filter_map(|slot| *slot.activity.lock().unwrap_or_else(PoisonError::into_inner)).find(is_wanted)
    }

    pub fn children(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|slot| slot.child.load(Relaxed)).filter(|id| *id != 0)
    }
}

fn in_slot(change: impl FnOnce(&Arc<Slot>)) {
    SLOT.with(|slot| slot.get().map(change));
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
    let place = origin.file.map(|file| Place { file: name_of(file), line: origin.line });
    let set = |activity| {
        CURRENT.set(activity);
        in_slot(|slot| *slot.activity.lock().unwrap_or_else(PoisonError::into_inner) = activity);
    };
    let outer = CURRENT.get();
    set(Some(match outer {
        Some(outer) if outer.is_template => {
            Activity { place: outer.place.filter(|place| place.line > 0).or(place), ..outer }
        }
        _ => Activity { place, started: Instant::now(), allowed, is_template },
    }));
    let result = work();
    set(outer);
    result
}

pub(crate) fn of_this_thread() -> Option<Place> {
    CURRENT.get()?.place
}

/// Runs `wait`, during which the process `id` must not outlive this one.
pub(crate) fn with_child<T>(id: u32, wait: impl FnOnce() -> T) -> T {
    in_slot(|slot| slot.child.store(id, Relaxed));
    let result = wait();
    in_slot(|slot| slot.child.store(0, Relaxed));
    result
}
