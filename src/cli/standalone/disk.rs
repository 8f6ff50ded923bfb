//! The real disk, with none of a project's bounds.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;

use crate::diagnostic::Diagnostic;
use crate::source::{Entry, EntryKind, Source, read_within_limit, unreadable};

/// Paths as the user gives them. It follows every symlink.
pub(in crate::cli) struct Disk;

fn kind_of(is_directory: bool) -> EntryKind {
    if is_directory { EntryKind::Directory } else { EntryKind::File }
}

impl Source for Disk {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        match fs::metadata(path) {
            Ok(metadata) => Ok(Some(kind_of(metadata.is_dir()))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            let is_directory =
                entry.file_type().map(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()))?;
            entries.push(Entry { name: entry.file_name().to_string_lossy().into_owned(), kind: kind_of(is_directory) });
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        // Without O_NONBLOCK, opening a pipe would wait for a writer.
        let opened = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(file)?;
        match opened.metadata()? {
            metadata if metadata.is_file() => read_within_limit(opened, metadata.len()),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }
}

/// Reads a file that a flag names. It may be a pipe.
pub(in crate::cli) fn read_argument(file: &str) -> Result<Vec<u8>, Diagnostic> {
    let content = if file.trim() == "-" {
        read_within_limit(io::stdin(), 0)
    } else {
        File::open(file).and_then(|open| read_within_limit(open, 0))
    };
    content.map_err(|error| unreadable(file, &error))
}
