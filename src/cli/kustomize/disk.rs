//! The whole file system as a [`Source`].

use std::{fs, io};

use crate::cli::standalone::Disk;
use crate::source::{Entry, EntryKind, Source};

pub(super) struct FileSystem;

/// Where a path of the user's really is, as a path of [`FileSystem`].
pub(super) fn resolve(path: &str) -> io::Result<String> {
    let real = fs::canonicalize(path)?.into_os_string().into_string();
    real.map(|real| real[1..].to_owned()).map_err(|_| io::Error::other("its path is not UTF-8"))
}

impl Source for FileSystem {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        Disk.kind(&format!("/{path}"))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        Disk.list(&format!("/{directory}"))
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        Disk.read(&format!("/{file}"))
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        resolve(&format!("/{path}"))
    }
}
