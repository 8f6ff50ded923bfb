//! A read-only file tree. Everything that a render reads comes through [`Source`].
//!
//! Paths are relative to the tree's root and use `/`; the root itself is `""`.

mod archive;
mod checkout;
mod comparing;
mod directory;
pub(crate) mod git;
mod line_endings;
mod memory;
mod object_id;
pub(crate) mod path;
mod unavailable;
mod walk;

use std::io::{self, Read};

pub(crate) use archive::{Archive, gunzip};
pub(crate) use comparing::Comparing;
pub(crate) use directory::Directory;
pub(crate) use git::{Git, GitTree};
pub(crate) use memory::Memory;
pub(crate) use walk::Walk;

use self::unavailable::Unavailable;
use crate::activity;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::limits::{self, FILE_SIZE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Directory,
}

impl EntryKind {
    /// For a symlink whose target is not at hand: unless it is named like a file, it may hide manifests.
    fn guessed(link: &str) -> Self {
        const FILES: [&str; 9] = ["yaml", "yml", "json", "md", "txt", "star", "tpl", "tgz", "sh"];
        if path::has_extension(link, &FILES) { Self::File } else { Self::Directory }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

/// A `.gitignore` above the root of a source.
pub(crate) struct OuterIgnore {
    /// The path from that file's directory down to the root.
    pub root: String,
    pub text: String,
}

pub(crate) trait Source: Sync {
    /// What is at `path`, if anything.
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>>;

    /// The entries of a directory, sorted by name.
    fn list(&self, directory: &str) -> io::Result<Vec<Entry>>;

    fn read(&self, file: &str) -> io::Result<Vec<u8>>;

    /// A quick test of whether [`Source::read`] would give this text. Only `true` is certain.
    fn surely_holds(&self, _file: &str, _text: &str) -> bool {
        false
    }

    /// Where an existing file or directory is, with its symlinks followed.
    fn real_path(&self, path: &str) -> io::Result<String> {
        Ok(path.to_owned())
    }

    /// Whether Git tracks this file, or a file in this directory that is not hidden. Ignore rules do not apply to it.
    fn is_tracked(&self, _path: &str) -> io::Result<bool> {
        Ok(false)
    }

    /// The last commit that touched `path`, or why that cannot be known.
    fn last_commit(&self, _path: &str) -> Result<String, String> {
        Err("these files have no history".to_owned())
    }

    /// The same files, for reads that only lead to warnings, if this source checks what is read of it.
    fn unchecked(&self) -> Option<&dyn Source> {
        None
    }

    /// The ignore files between the top of the Git repository and the root, outermost first.
    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        Vec::new()
    }
}

impl dyn Source + '_ {
    /// [`Source::read`], with a failure as a diagnostic.
    pub fn load(&self, file: &str) -> Result<Vec<u8>, Diagnostic> {
        activity::in_file(file.into(), || self.read(file)).map_err(|error| unreadable(file, &error))
    }

    pub fn load_if_present(&self, file: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        self.probe(file)?.map(|_| self.load(file)).transpose()
    }

    /// [`Source::list`], with a failure as a diagnostic.
    pub fn entries(&self, directory: &str) -> Result<Vec<Entry>, Diagnostic> {
        /// Ends a walk through symlinks that lead to each other.
        const MAX_DEPTH: usize = 40;
        let listed = match directory.matches('/').count() > MAX_DEPTH {
            true => Err(io::Error::other(format!("it is over the limit of {MAX_DEPTH} nested directories"))),
            false => self.list(directory),
        };
        listed.map_err(|error| unreadable(directory, &error))
    }

    /// [`Source::kind`], with a failure as a diagnostic.
    pub fn probe(&self, path: &str) -> Result<Option<EntryKind>, Diagnostic> {
        self.kind(path).map_err(|error| unreadable(path, &error))
    }
}

pub(crate) fn unreadable(path: &str, error: &io::Error) -> Diagnostic {
    let shown = if path.is_empty() { "." } else { path };
    let hint = match error.kind() {
        _ if let Some(unavailable) = Unavailable::of(error) => unavailable.hint,
        io::ErrorKind::NotFound => "check the path, and that a symlink's target exists",
        io::ErrorKind::PermissionDenied => "give the user who runs parbake read access",
        io::ErrorKind::FileTooLarge => &FILE_SIZE.hint("move it out of the project"),
        _ => "parbake reads only regular files inside the project; copy the content there, or remove the entry",
    };
    Diagnostic::error(Code::UnreadableFile, Origin::of_file(shown), format!("cannot read `{shown}`: {error}"))
        .with_hint(hint)
}

fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the file size limit of {} MiB", FILE_SIZE.get()))
}

/// All of `reader`, which says that it has `size` bytes, unless that is over the limit.
pub(crate) fn read_within_limit(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let limit = limits::file_bytes();
    if size > limit {
        return Err(too_large());
    }
    // A first read that fills all but the spare byte has met the end, which saves asking again.
    let (mut content, mut reader) = (vec![0; size as usize + 1], reader.take(limit + 1));
    let length = reader.read(&mut content)?;
    content.truncate(length);
    if length as u64 != size || size == 0 {
        reader.read_to_end(&mut content)?;
    }
    if content.len() as u64 > limit { Err(too_large()) } else { Ok(content) }
}

/// A command that fails after `>` leaves such a file, and what it held would be lost without a word.
pub(crate) fn warn_if_empty(file: &str, content: &[u8]) -> Option<Diagnostic> {
    content.trim_ascii().is_empty().then(|| {
        Diagnostic::warning(Code::EmptyFile, Origin::of_file(file), "this file is empty")
            .with_hint("restore its content; if it is meant to hold nothing, delete it or put a comment in it")
    })
}
