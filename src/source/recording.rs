//! A [`Source`] that remembers which files were read.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Mutex, PoisonError};

use super::{Entry, EntryKind, OuterIgnore, Source};

pub(crate) struct Recording<'a> {
    inner: &'a dyn Source,
    files: Mutex<BTreeSet<String>>,
}

impl<'a> Recording<'a> {
    pub fn new(inner: &'a dyn Source) -> Self {
        Self { inner, files: Mutex::default() }
    }

    pub fn files(&self) -> BTreeSet<String> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Source for Recording<'_> {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        self.inner.kind(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        self.inner.list(directory)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        self.inner
            .read(file)
            .inspect(|_| _ = self.files.lock().unwrap_or_else(PoisonError::into_inner).insert(file.to_owned()))
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        self.inner.last_commit(path)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        self.inner.outer_ignores()
    }
}
