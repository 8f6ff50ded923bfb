//! A project's files, with facts in memory in place of the snapshot directories.

use std::collections::BTreeMap;
use std::io;

use crate::project::{Project, SNAPSHOTS};
use crate::source::{Entry, EntryKind, Memory, OuterIgnore, Source, path};

/// It differs from the stored file's name, so that no message quotes that file's lines for these facts.
pub(super) fn file_of(environment: &str) -> String {
    format!("{SNAPSHOTS}/{environment}/(live).yaml")
}

pub(super) struct Layer<'a> {
    below: &'a dyn Source,
    directories: Vec<String>,
    facts: Memory,
}

impl<'a> Layer<'a> {
    /// An environment that has no text among `texts` has no snapshot.
    pub fn new(below: &'a dyn Source, project: &Project, texts: &BTreeMap<String, String>) -> Self {
        let mut facts = Memory::default();
        for (environment, text) in texts {
            facts.0.insert(file_of(environment), text.clone());
            // The project's own ignore rules must not hide the facts.
            facts.0.insert(format!("{SNAPSHOTS}/{environment}/.gitignore"), "!*\n".to_owned());
        }
        let directories = project.environments.iter().map(|environment| path::join(SNAPSHOTS, &environment.name));
        Self { below, directories: directories.collect(), facts }
    }

    fn holder_of(&self, place: &str) -> &dyn Source {
        let is_inside = |directory: &String| path::below(directory, place).is_some();
        if self.directories.iter().any(is_inside) { &self.facts } else { self.below }
    }
}

impl Source for Layer<'_> {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        self.holder_of(path).kind(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        self.holder_of(directory).list(directory)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        self.holder_of(file).read(file)
    }

    fn is_tracked(&self, path: &str) -> io::Result<bool> {
        self.holder_of(path).is_tracked(path)
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        self.below.last_commit(path)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        self.below.outer_ignores()
    }
}
