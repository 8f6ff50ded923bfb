//! The work tree as a [`Source`] that checks each of its answers against a commit.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Mutex, PoisonError};

use super::{Entry, EntryKind, OuterIgnore, Source, path, unreadable};
use crate::diagnostic::Diagnostic;

pub(crate) struct Comparing<'a> {
    work_tree: &'a dyn Source,
    commit: &'a dyn Source,
    findings: Mutex<Findings>,
}

#[derive(Clone, Default)]
pub(crate) struct Findings {
    /// The paths that were read, listed or looked for, and are different in the commit.
    pub differing: BTreeSet<String>,
    /// Those that one side could not answer for.
    pub failures: Vec<Diagnostic>,
}

impl<'a> Comparing<'a> {
    pub fn new(work_tree: &'a dyn Source, commit: &'a dyn Source) -> Self {
        Self { work_tree, commit, findings: Mutex::default() }
    }

    pub fn findings(&self) -> Findings {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn note_difference(&self, place: &str) {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner).differing.insert(place.to_owned());
    }

    /// Both answers, with `None` for a path that does not exist. If just one side fails, that is noted.
    fn answers<'r, T>(
        &self,
        place: &str,
        found: &'r io::Result<T>,
        committed: &'r io::Result<T>,
    ) -> Option<(Option<&'r T>, Option<&'r T>)> {
        let present = |answer: &'r io::Result<T>| match answer {
            Ok(value) => Ok(Some(value)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(error),
        };
        match (present(found), present(committed)) {
            (Ok(found), Ok(committed)) => Some((found, committed)),
            (Err(_), Err(_)) => None,
            (Err(error), Ok(_)) | (Ok(_), Err(error)) => {
                self.findings.lock().unwrap_or_else(PoisonError::into_inner).failures.push(unreadable(place, error));
                None
            }
        }
    }
}

impl Source for Comparing<'_> {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        let (found, committed) = (self.work_tree.kind(path), self.commit.kind(path));
        match self.answers(path, &found, &committed) {
            // Git keeps no empty directory, so the render does not see one either.
            Some((Some(Some(EntryKind::Directory)), Some(None)))
                if self.work_tree.list(path).is_ok_and(|entries| entries.is_empty()) =>
            {
                return Ok(None);
            }
            Some((found, committed)) if found != committed => self.note_difference(path),
            _ => {}
        }
        found
    }

    /// An entry that the commit lacks is a difference only once a file in it is read.
    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        let (found, committed) = (self.work_tree.list(directory), self.commit.list(directory));
        if let Some((found, Some(committed))) = self.answers(directory, &found, &committed) {
            let found = found.map_or(&[][..], Vec::as_slice);
            for entry in committed {
                let position = found.binary_search_by(|other| other.name.cmp(&entry.name));
                if !position.is_ok_and(|position| found[position].kind == entry.kind) {
                    self.note_difference(&path::join(directory, &entry.name));
                }
            }
        }
        found
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let found = self.work_tree.read(file);
        // Ignore rules hide only files that the commit lacks, and one that they fail to hide is compared itself.
        if path::split(file).1 != ".gitignore"
            && self.answers(file, &found, &self.commit.read(file)).is_some_and(|(found, committed)| found != committed)
        {
            self.note_difference(file);
        }
        found
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        self.work_tree.real_path(path)
    }

    fn is_tracked(&self, path: &str) -> io::Result<bool> {
        Ok(self.commit.is_tracked(path)? || self.work_tree.is_tracked(path)?)
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        self.commit.last_commit(path)
    }

    fn unchecked(&self) -> Option<&dyn Source> {
        Some(self.work_tree)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        self.work_tree.outer_ignores()
    }
}
