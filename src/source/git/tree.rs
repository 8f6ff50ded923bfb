//! A Git index or revision as a [`Source`], read straight from the object database.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Git, run};
use crate::source::memory::{has_visible_file, kind_among, list_among};
use crate::source::unavailable::{self, Unavailable};
use crate::source::{Entry, EntryKind, OuterIgnore, Source, directory, object_id, path, read_within_limit};

const MAX_LINK_HOPS: usize = 40;

/// A repository whose files lie under `directory` of a tree: the project's own, a submodule, or a branch.
pub(super) struct Mount {
    pub git: Git,
    pub directory: String,
    pub applies_filters: bool,
}

impl Mount {
    pub fn path_in_repository(&self, file: &str) -> String {
        path::join(&self.git.prefix, path::below(&self.directory, file).unwrap_or(file))
    }

    /// A filtered file, such as one in LFS, is read as a checkout would have it.
    fn read(&self, file: &str, id: &str) -> io::Result<Vec<u8>> {
        let full = self.path_in_repository(file);
        if let Some(content) = self.in_work_tree(&full, id) {
            return Ok(content);
        }
        if !(self.applies_filters && self.git.attributes(&full)?.is_filtered) {
            return self.git.object(id);
        }
        let content = run(&mut self.git.command(&["cat-file", "--filters", &format!("--path={full}"), id]), b"")?;
        read_within_limit(&content[..], content.len() as u64)
    }

    /// Most files are in the work tree just as Git has them, and hashing one takes less time than asking Git for it.
    fn in_work_tree(&self, full: &str, id: &str) -> Option<Vec<u8>> {
        let place = self.git.top.join(full);
        let size = place.symlink_metadata().ok().filter(|found| self.applies_filters && found.is_file())?.len();
        let content = read_within_limit(std::fs::File::open(place).ok()?, size).ok()?;
        let is_whole = unavailable::refuse_placeholder(full, &content).is_ok();
        (is_whole && object_id::names(id, &content)).then_some(content)
    }
}

pub(super) enum Blob {
    File(Arc<Mount>, String),
    Link(Arc<Mount>, String),
    /// A submodule whose files cannot be listed.
    Submodule(Unavailable),
    /// A chart's dependency that is not committed.
    OnDisk(PathBuf),
}

/// By path from the project's directory.
pub(super) type Blobs = BTreeMap<String, Blob>;

#[derive(Clone)]
pub(crate) struct GitTree {
    git: Git,
    blobs: Arc<Blobs>,
    root: String,
    follows_links: bool,
    /// Where its history starts.
    commit: String,
}

impl GitTree {
    pub(super) fn new(git: Git, blobs: Blobs, commit: &str) -> Self {
        Self { git, blobs: Arc::new(blobs), root: String::new(), follows_links: true, commit: commit.to_owned() }
    }

    /// One of its directories as an output tree, in which no symlink is followed.
    pub fn output(&self, directory: &str) -> Self {
        Self { root: path::join(&self.root, directory), follows_links: false, ..self.clone() }
    }

    /// The key in `blobs` that `relative` leads to.
    fn resolve(&self, relative: &str) -> io::Result<String> {
        self.follow(&path::join(&self.root, relative), &mut 0)
    }

    fn follow(&self, full: &str, hops: &mut usize) -> io::Result<String> {
        let mut real = String::new();
        for name in full.split('/') {
            let parent = real;
            real = path::join(&parent, name);
            match self.blobs.get(&real) {
                Some(Blob::Submodule(cause)) => return Err((*cause).into()),
                Some(Blob::Link(..)) if !self.follows_links => {
                    return Err(io::Error::other("it is a symlink, or lies behind one"));
                }
                Some(Blob::Link(mount, id)) => real = self.follow_link(&parent, &mount.git.object(id)?, hops)?,
                _ => {}
            }
        }
        Ok(real)
    }

    fn follow_link(&self, parent: &str, target: &[u8], hops: &mut usize) -> io::Result<String> {
        let nowhere = || io::Error::other("it is a symlink that leads nowhere");
        *hops += 1;
        if *hops > MAX_LINK_HOPS {
            return Err(nowhere());
        }
        let target = path::link_target(parent, &String::from_utf8_lossy(target))
            .ok_or_else(|| io::Error::other("it is a symlink that leads out of the project"))?;
        let real = self.follow(&target, hops)?;
        if path::below(&real, parent).is_some() {
            return Err(io::Error::other("it is a symlink to a directory that contains it"));
        }
        if kind_among(&self.blobs, &real).is_some() { Ok(real) } else { Err(nowhere()) }
    }

    /// A link that cannot be followed is listed as the work tree lists it, and refused only if it is used.
    fn kind_of_link(&self, link: &str) -> EntryKind {
        let on_disk = self.git.top.join(&self.git.prefix).join(&self.root).join(link);
        match self.kind(link) {
            Ok(Some(kind)) => kind,
            Err(error) if Unavailable::of(&error).is_some() => EntryKind::guessed(link),
            _ if on_disk.is_dir() => EntryKind::Directory,
            _ if on_disk.is_symlink() => EntryKind::File,
            _ => EntryKind::guessed(link),
        }
    }
}

impl Source for GitTree {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        Ok(kind_among(&self.blobs, &self.resolve(path)?))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        let resolved = self.resolve(directory)?;
        let mut entries = list_among(&self.blobs, &resolved);
        for entry in &mut entries {
            match self.blobs.get(&path::join(&resolved, &entry.name)) {
                Some(Blob::Submodule(_)) => entry.kind = EntryKind::Directory,
                Some(Blob::Link(..)) => entry.kind = self.kind_of_link(&path::join(directory, &entry.name)),
                _ => {}
            }
        }
        Ok(entries)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let resolved = self.resolve(file)?;
        let content = match self.blobs.get(&resolved) {
            Some(Blob::File(mount, id)) => mount.read(&resolved, id)?,
            Some(Blob::OnDisk(path)) => read_within_limit(std::fs::File::open(path)?, path.metadata()?.len())?,
            _ if kind_among(&self.blobs, &resolved).is_some() => {
                return Err(io::Error::other("it is not a regular file"));
            }
            _ => return Err(io::ErrorKind::NotFound.into()),
        };
        unavailable::refuse_placeholder(file, &content)?;
        Ok(content)
    }

    fn surely_holds(&self, file: &str, text: &str) -> bool {
        let blob = self.resolve(file).ok().and_then(|resolved| self.blobs.get(&resolved));
        matches!(blob, Some(Blob::File(_, id)) if object_id::names(id, text.as_bytes()))
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        Ok(path::below(&self.root, &self.resolve(path)?).unwrap_or(path).to_owned())
    }

    fn is_tracked(&self, path: &str) -> io::Result<bool> {
        let (parent, name) = path::split(path);
        let Ok(parent) = self.resolve(parent) else { return Ok(false) };
        Ok(has_visible_file(&self.blobs, &path::join(&parent, name)))
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        self.git.last_commit(&self.commit, path)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        directory::outer_ignores(&self.git.top.join(&self.git.prefix).join(&self.root))
    }
}
