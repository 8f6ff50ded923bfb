//! A tar archive in memory as a [`Source`]. Nothing in it is ever written to disk by name.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::ops::Range;

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use super::memory::{has_visible_file, kind_among, list_among};
use super::{Entry, EntryKind, Source, path, read_within_limit, unavailable};

const MOST_ENTRIES: usize = 500_000;
const MOST_LINK_HOPS: usize = 40;

pub(crate) struct Archive {
    tar: Vec<u8>,
    /// A directory is only here if it is empty.
    items: BTreeMap<String, Item>,
}

enum Item {
    File(Range<usize>),
    Link(String),
    Directory,
    Submodule,
}

/// Fails with `FileTooLarge` past `limit` bytes.
pub(crate) fn gunzip(compressed: &[u8], limit: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    MultiGzDecoder::new(compressed).take(limit + 1).read_to_end(&mut content)?;
    if content.len() as u64 > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(content) }
}

fn refused(name: &str, cause: &str) -> io::Error {
    io::Error::other(format!("its entry `{}` {cause}", name.escape_debug()))
}

fn inside(name: &str) -> io::Result<String> {
    let steps: Vec<_> = name.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
    if name.starts_with(['/', '\\']) || steps.contains(&"..") {
        return Err(refused(name, "leaves its folder"));
    }
    Ok(steps.join("/"))
}

impl Archive {
    /// Fails with `QuotaExceeded` past the limit on entries.
    pub fn new(tar: Vec<u8>) -> io::Result<Self> {
        Self::with_limit(tar, MOST_ENTRIES)
    }

    fn with_limit(tar: Vec<u8>, most_entries: usize) -> io::Result<Self> {
        let (mut items, mut directories) = (BTreeMap::new(), Vec::new());
        for (count, entry) in tar::Archive::new(Cursor::new(&tar)).entries_with_seek()?.enumerate() {
            if count == most_entries {
                let message = format!("it is over the limit of {most_entries} entries");
                return Err(io::Error::new(io::ErrorKind::QuotaExceeded, message));
            }
            let entry = entry?;
            let written = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let target = || String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
            let item = match entry.header().entry_type() {
                EntryType::XGlobalHeader => continue,
                kind if kind.is_dir() || written.ends_with('/') => Item::Directory,
                EntryType::Regular | EntryType::Continuous => {
                    let start = entry.raw_file_position();
                    let end = start.checked_add(entry.size()).filter(|end| *end <= tar.len() as u64);
                    Item::File(start as usize..end.ok_or_else(|| refused(&written, "is cut off"))? as usize)
                }
                EntryType::Symlink => Item::Link(target()),
                EntryType::Link => match items.get(&inside(&target())?) {
                    Some(Item::File(range)) => Item::File(range.clone()),
                    _ => return Err(refused(&written, "links to no file")),
                },
                _ => return Err(refused(&written, "is not a file, a directory or a link")),
            };
            match (inside(&written)?, item) {
                (name, Item::Directory) => directories.push(name),
                (name, _) if name.is_empty() => return Err(refused(&written, "has no name")),
                (name, item) => _ = items.insert(name, item),
            }
        }
        // Innermost first, so that a directory which holds an empty one does not count as empty.
        directories.sort_unstable();
        for directory in directories.into_iter().rev().filter(|name| !name.is_empty()) {
            if kind_among(&items, &directory).is_none() {
                items.insert(directory, Item::Directory);
            }
        }
        Ok(Self { tar, items })
    }

    /// What `git archive` wrote. Git has no empty directories, so each one there stands for a submodule.
    pub fn of_commit(tar: Vec<u8>) -> io::Result<Self> {
        let mut archive = Self::new(tar)?;
        archive
            .items
            .values_mut()
            .filter(|item| matches!(item, Item::Directory))
            .for_each(|item| *item = Item::Submodule);
        Ok(archive)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.tar
    }

    /// The path without symlinks.
    fn resolve(&self, wanted: &str) -> io::Result<String> {
        let (mut current, mut is_link) = (wanted.to_owned(), false);
        for _ in 0..MOST_LINK_HOPS {
            let mut ends = current.match_indices('/').map(|(end, _)| end).chain([current.len()]);
            let Some((end, item)) = ends.find_map(|end| Some((end, self.items.get(&current[..end])?))) else {
                // A link whose target is missing must not pass for a file that was removed.
                if is_link && kind_among(&self.items, &current).is_none() {
                    break;
                }
                return Ok(current);
            };
            let (parent, target) = match item {
                Item::Link(target) => (path::split(&current[..end]).0, target),
                Item::Submodule => return Err(unavailable::REMOTE_SUBMODULE.into()),
                Item::File(_) | Item::Directory => return Ok(current),
            };
            let target = path::link_target(parent, target).filter(|target| path::below(target, parent).is_none());
            let target =
                target.ok_or_else(|| io::Error::other("it is a symlink that leads out, or to its own directory"))?;
            is_link |= end == current.len();
            current = path::join(&target, current[end..].trim_start_matches('/'));
        }
        Err(io::Error::other("it is a symlink that leads nowhere"))
    }
}

impl Source for Archive {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        let resolved = self.resolve(path)?;
        let is_empty_directory = resolved.is_empty() || matches!(self.items.get(&resolved), Some(Item::Directory));
        Ok(if is_empty_directory { Some(EntryKind::Directory) } else { kind_among(&self.items, &resolved) })
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        if self.kind(directory)? != Some(EntryKind::Directory) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let resolved = self.resolve(directory)?;
        let mut entries = list_among(&self.items, &resolved);
        for entry in &mut entries {
            let whole = path::join(&resolved, &entry.name);
            entry.kind = match self.items.get(&whole) {
                Some(Item::Directory | Item::Submodule) => EntryKind::Directory,
                // A link that cannot be followed is refused only if it is used.
                Some(Item::Link(_)) => self.kind(&whole).ok().flatten().unwrap_or(EntryKind::guessed(&whole)),
                _ => entry.kind,
            };
        }
        Ok(entries)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let Some(Item::File(range)) = self.items.get(&self.resolve(file)?) else {
            return Err(self.kind(file)?.map_or(io::ErrorKind::NotFound, |_| io::ErrorKind::IsADirectory).into());
        };
        unavailable::refuse_placeholder(file, &self.tar[range.clone()])?;
        read_within_limit(&self.tar[range.clone()], range.len() as u64)
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        self.resolve(path)
    }

    fn is_tracked(&self, path: &str) -> io::Result<bool> {
        Ok(has_visible_file(&self.items, path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry has a name, a type, and its content or target. The names are not checked, as `tar` would.
    fn tar(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (name, kind, text) in entries {
            let (mut header, content) = (tar::Header::new_gnu(), if kind.is_file() { *text } else { "" });
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name_literal(if kind.is_file() { "" } else { text }).unwrap();
            header.set_entry_type(*kind);
            header.set_size(content.len() as u64);
            header.set_cksum();
            builder.append(&header, content.as_bytes()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn links_are_followed_inside_the_archive_only() {
        let archive = Archive::new(tar(&[
            ("./", EntryType::Directory, ""),
            ("./base/a.yaml", EntryType::Regular, "one"),
            ("base/same.yaml", EntryType::Link, "./base/a.yaml"),
            ("prod/base", EntryType::Symlink, "../base"),
            ("prod/out.yaml", EntryType::Symlink, "../../a.yaml"),
            ("prod/gone.yaml", EntryType::Symlink, "../base/b.yaml"),
            ("prod/loop", EntryType::Symlink, "loop"),
            ("prod/empty/", EntryType::Directory, ""),
        ]))
        .unwrap();
        assert_eq!(archive.read("prod/base/same.yaml").unwrap(), b"one");
        assert!(archive.read("prod/out.yaml").is_err() && archive.list("prod/loop").is_err());
        assert!(archive.kind("prod/gone.yaml").is_err() && archive.kind("prod/base/b.yaml").unwrap().is_none());
        let directories = archive.list("prod").unwrap().into_iter().filter(|entry| entry.kind == EntryKind::Directory);
        assert_eq!(directories.map(|entry| entry.name).collect::<Vec<_>>(), ["base", "empty", "loop"]);
        assert!(archive.list("prod/empty").unwrap().is_empty() && archive.list("absent").is_err());
    }

    #[test]
    fn entries_of_every_type_count_against_the_limit() {
        let three =
            tar(&[("a/", EntryType::Directory, ""), ("a/b", EntryType::Regular, "x"), ("c", EntryType::Symlink, "a")]);
        assert!(Archive::with_limit(three.clone(), 3).is_ok());
        let error = Archive::with_limit(three, 2).err().unwrap();
        assert_eq!(error.kind(), io::ErrorKind::QuotaExceeded);
        assert_eq!(error.to_string(), "it is over the limit of 2 entries");
    }

    #[test]
    fn an_entry_that_leaves_its_folder_or_is_cut_off_is_refused() {
        for name in ["../a", "/etc/a", "chart/../../a", "chart\\..\\a"] {
            let error = Archive::new(tar(&[(name, EntryType::Regular, "x")])).err().unwrap();
            assert!(error.to_string().contains("leaves its folder"), "{name}");
        }
        assert!(Archive::new(tar(&[("a", EntryType::Regular, "content")])[..515].to_vec()).is_err());
        assert!(Archive::new(tar(&[("a", EntryType::Fifo, "")])).is_err());
    }
}
