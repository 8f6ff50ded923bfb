//! Files in memory as a [`Source`], and the listing that any flat map of paths needs.

use std::collections::BTreeMap;
use std::io;

use super::{Entry, EntryKind, Source};

/// File contents by path.
#[derive(Default)]
pub(crate) struct Memory(pub BTreeMap<String, String>);

impl Source for Memory {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        Ok(kind_among(&self.0, path))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        Ok(list_among(&self.0, directory))
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        self.0.get(file).map(|text| text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// What follows `directory` in each path below it.
fn paths_below<'f, T>(files: &'f BTreeMap<String, T>, directory: &str) -> impl Iterator<Item = &'f str> {
    let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
    files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix)).filter(|rest| !rest.is_empty())
}

pub(super) fn kind_among<T>(files: &BTreeMap<String, T>, path: &str) -> Option<EntryKind> {
    match files.contains_key(path) {
        true => Some(EntryKind::File),
        false => paths_below(files, path).next().map(|_| EntryKind::Directory),
    }
}

/// Whether `path` is a file, or a directory with a file that a walk would not skip as hidden.
pub(super) fn has_visible_file<T>(files: &BTreeMap<String, T>, path: &str) -> bool {
    files.contains_key(path) || paths_below(files, path).any(|rest| !rest.starts_with('.') && !rest.contains("/."))
}

pub(super) fn list_among<T>(files: &BTreeMap<String, T>, directory: &str) -> Vec<Entry> {
    let first_step =
        |rest| str::split_once(rest, '/').map_or((rest, EntryKind::File), |(name, _)| (name, EntryKind::Directory));
    let names: BTreeMap<&str, EntryKind> = paths_below(files, directory).map(first_step).collect();
    names.into_iter().map(|(name, kind)| Entry { name: name.to_owned(), kind }).collect()
}
