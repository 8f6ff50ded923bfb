//! How far a render has come, for whoever shows a progress bar.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counts bundles read and objects evaluated. The total grows as more become known.
#[derive(Default)]
pub(crate) struct Progress {
    pub total: AtomicUsize,
    pub done: AtomicUsize,
}

impl Progress {
    pub fn expect(&self, more: usize) {
        self.total.fetch_add(more, Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }
}
