//! A Git index or revision as a [`Source`], read straight from the object database.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use git2::Oid;

use super::memory::{kind_among, list_among};
use super::{Entry, EntryKind, Git, OuterIgnore, Source, history, path};

const MAX_LINK_HOPS: usize = 40;

#[derive(Clone)]
pub(super) enum Blob {
    File(Oid),
    Link(Oid),
    Submodule,
    /// A chart's dependency that is not committed.
    OnDisk(PathBuf),
}

impl Blob {
    pub fn new(id: Oid, mode: u32) -> Self {
        match mode {
            0o120_000 => Self::Link(id),
            0o160_000 => Self::Submodule,
            _ => Self::File(id),
        }
    }
}

#[derive(Clone)]
pub(crate) struct GitTree {
    git: Git,
    /// By path from the top of the repository.
    blobs: Arc<BTreeMap<String, Blob>>,
    root: String,
    follows_links: bool,
    /// Where its history starts, if not at HEAD.
    commit: Option<Oid>,
}

impl GitTree {
    pub(super) fn new(git: Git, blobs: BTreeMap<String, Blob>, root: &str, commit: Option<Oid>) -> Self {
        Self { git, blobs: Arc::new(blobs), root: root.to_owned(), follows_links: true, commit }
    }

    /// One of its directories as an output tree, in which no symlink is followed.
    pub fn output(&self, directory: &str) -> Self {
        Self { root: path::join(&self.root, directory), follows_links: false, ..self.clone() }
    }

    /// The path from the top of the repository that `relative` leads to.
    fn resolve(&self, relative: &str) -> io::Result<String> {
        let mut inside = relative.to_owned();
        for _ in 0..MAX_LINK_HOPS {
            let ends = inside.match_indices('/').map(|(end, _)| end).chain([inside.len()]);
            let mut stops =
                ends.filter_map(|end| Some((end, self.blobs.get(&path::join(&self.root, &inside[..end]))?)));
            let (end, link) = match stops.next() {
                Some((_, Blob::Submodule)) => {
                    return Err(io::Error::other("it is in a submodule, which is read only from the work tree"));
                }
                Some((_, Blob::Link(_))) if !self.follows_links => {
                    return Err(io::Error::other("it is a symlink, or lies behind one"));
                }
                Some((end, Blob::Link(link))) => (end, *link),
                _ => return Ok(path::join(&self.root, &inside)),
            };
            let (parent, target) =
                (path::split(&inside[..end]).0, String::from_utf8_lossy(&self.content(link)?).into_owned());
            let target = Some(target)
                .filter(|target| !target.starts_with('/'))
                .and_then(|target| path::normalize(&path::join(parent, &target)));
            let target = target.ok_or_else(|| io::Error::other("it is a symlink that leads out of the project"))?;
            if path::below(&target, parent).is_some() {
                return Err(io::Error::other("it is a symlink to a directory that contains it"));
            }
            inside = path::join(&target, inside[end..].trim_start_matches('/'));
        }
        Err(io::Error::other("it is a symlink that leads nowhere"))
    }

    fn content(&self, id: Oid) -> io::Result<Vec<u8>> {
        let repository = self.git.repository();
        let failed = |error: git2::Error| io::Error::other(error.message().to_owned());
        let (size, _) = repository.odb().and_then(|objects| objects.read_header(id)).map_err(failed)?;
        if size as u64 > crate::limits::file_bytes() {
            return Err(super::too_large());
        }
        repository.find_blob(id).map(|blob| blob.content().to_vec()).map_err(failed)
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
                Some(Blob::Submodule) => entry.kind = EntryKind::Directory,
                // One that cannot be followed may hide manifests, so it is entered and then refused.
                Some(Blob::Link(_)) => {
                    entry.kind = self
                        .kind(&path::join(directory, &entry.name))
                        .map_or(EntryKind::Directory, |kind| kind.unwrap_or(EntryKind::File))
                }
                _ => {}
            }
        }
        Ok(entries)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let resolved = self.resolve(file)?;
        match self.blobs.get(&resolved) {
            Some(Blob::File(id)) => self.content(*id),
            Some(Blob::OnDisk(path)) => std::fs::read(path),
            _ if kind_among(&self.blobs, &resolved).is_some() => Err(io::Error::other("it is not a regular file")),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        history::last_commit(&self.git.repository(), self.commit, &self.root, path)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        let starts = [0]
            .into_iter()
            .chain(self.root.match_indices('/').map(|(slash, _)| slash + 1))
            .filter(|_| !self.root.is_empty());
        let ignore_at = |start: usize| match self.blobs.get(&format!("{}.gitignore", &self.root[..start]))? {
            Blob::File(id) => Some(OuterIgnore {
                root: self.root[start..].to_owned(),
                text: String::from_utf8(self.content(*id).ok()?).ok()?,
            }),
            _ => None,
        };
        starts.filter_map(ignore_at).collect()
    }
}
