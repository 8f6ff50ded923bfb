//! Locks a mutex even if a panic has poisoned it.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The controller's shared state is consistent between any two statements, so it stays usable after a panic.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
