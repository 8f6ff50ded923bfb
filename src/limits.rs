//! The bounds on what is read. They hold for the whole process, and only the command line moves them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) struct Limit {
    value: AtomicU32,
    pub default: u32,
    flag: &'static str,
}

/// MiB of one file, and of one chart archive unpacked. Helm's own limit is 100.
pub(crate) static FILE_SIZE: Limit = Limit::new(128, "--max-file-size");
/// Levels of one value. Every stage walks trees recursively.
pub(crate) static NESTING: Limit = Limit::new(200, "--max-nesting");
/// Values that the aliases of one file, or the selectors of one resource, stand for.
/// They are shared and not copied, so a few lines could describe more than any disk holds.
pub(crate) static EXPANSION: Limit = Limit::new(2_000_000, "--max-expansion");

impl Limit {
    const fn new(default: u32, flag: &'static str) -> Self {
        Self { value: AtomicU32::new(default), default, flag }
    }

    pub fn get(&self) -> usize {
        self.value.load(Relaxed) as usize
    }

    pub fn set(&self, value: u32) {
        self.value.store(value, Relaxed);
    }

    /// `remedy`, then the flag.
    pub fn hint(&self, remedy: &str) -> String {
        format!("{remedy}; if it is meant, raise `{}`", self.flag)
    }
}

pub(crate) fn file_bytes() -> u64 {
    (FILE_SIZE.get() as u64) << 20
}
