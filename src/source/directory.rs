//! A directory on disk as a [`Source`], from which no symlink leads out.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use rustc_hash::FxHashSet;

use super::{Entry, EntryKind, OuterIgnore, Source, history, path};
use crate::diagnostic::{Diagnostic, Origin};

pub(crate) struct Directory {
    root: PathBuf,
    follows_links: bool,
    /// Directories known to lie inside the root, so that each file costs one check and not one per component.
    checked: RwLock<FxHashSet<String>>,
}

impl Directory {
    /// Follows symlinks that stay inside `root`.
    pub fn open(root: &Path) -> Result<Self, Diagnostic> {
        let root = fs::read_dir(root).and_then(|_| root.canonicalize()).map_err(|error| {
            Diagnostic::error("no-project", Origin::NONE, format!("cannot open `{}`: {error}", root.display()))
                .with_hint("give the directory that holds parbake.yaml, or the manifests")
        })?;
        Ok(Self { root, follows_links: true, checked: RwLock::default() })
    }

    /// Refuses every symlink below `root`, which need not exist.
    pub fn without_links(root: &Path) -> Self {
        Self { root: root.to_owned(), follows_links: false, checked: RwLock::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes sure that every step to the directory of `relative` stays inside.
    fn check_way_to(&self, relative: &str) -> io::Result<()> {
        let parent = path::split(relative).0;
        if !self.checked.read().is_ok_and(|checked| checked.contains(parent)) {
            self.inspect(parent)?;
            if let Ok(mut checked) = self.checked.write() {
                checked.insert(parent.to_owned());
            }
        }
        Ok(())
    }

    /// The metadata of what `relative` leads to, if that is inside.
    fn inspect(&self, relative: &str) -> io::Result<Metadata> {
        if relative.is_empty() {
            return fs::metadata(&self.root);
        }
        self.check_way_to(relative)?;
        let full = self.root.join(relative);
        let metadata = fs::symlink_metadata(&full)?;
        if metadata.is_symlink() { self.follow(&full, path::split(relative).0) } else { Ok(metadata) }
    }

    fn follow(&self, link: &Path, parent: &str) -> io::Result<Metadata> {
        if !self.follows_links {
            return Err(io::Error::other("it is a symlink, or lies behind one"));
        }
        let target = link.canonicalize().map_err(|_| io::Error::other("it is a symlink that leads nowhere"))?;
        // `.git` holds credentials in CI, so it counts as outside.
        if !target.strip_prefix(&self.root).is_ok_and(|inside| inside.iter().all(|name| name != ".git")) {
            return Err(io::Error::other("it is a symlink that leads out of the project"));
        }
        if self.root.join(parent).canonicalize()?.starts_with(&target) {
            return Err(io::Error::other("it is a symlink to a directory that contains it"));
        }
        fs::metadata(target)
    }
}

/// Git leaves an empty directory for one that a clone did not fetch, which would pass for deleted manifests.
fn is_submodule(directory: &Path) -> bool {
    directory.ancestors().skip(1).any(|top| {
        let listed = fs::read_to_string(top.join(".gitmodules")).unwrap_or_default();
        let mut settings = listed.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, value)| key.trim() == "path" && top.join(value.trim().trim_matches('"')) == directory)
    })
}

fn kind_of(is_directory: bool) -> EntryKind {
    if is_directory { EntryKind::Directory } else { EntryKind::File }
}

impl Source for Directory {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        match self.inspect(path) {
            Ok(metadata) => Ok(Some(kind_of(metadata.is_dir()))),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        self.inspect(directory)?;
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.root.join(directory))? {
            let entry = entry?;
            let file_type = entry.file_type()?;
            let is_directory = file_type.is_dir() || (file_type.is_symlink() && entry.path().is_dir());
            // A name that is not UTF-8 then fails when it is read, instead of being passed over.
            entries.push(Entry { name: entry.file_name().to_string_lossy().into_owned(), kind: kind_of(is_directory) });
        }
        if entries.is_empty() && is_submodule(&self.root.join(directory)) {
            return Err(io::Error::other(
                "it is a submodule that is not checked out; run `git submodule update --init`",
            ));
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        self.check_way_to(file)?;
        // Without O_NONBLOCK, opening a pipe would wait for a writer.
        let open = |flags| File::options().read(true).custom_flags(libc::O_NONBLOCK | flags).open(self.root.join(file));
        let opened = match open(libc::O_NOFOLLOW) {
            Err(error) if error.raw_os_error() == Some(libc::ELOOP) => self.inspect(file).and_then(|_| open(0))?,
            other => other?,
        };
        let metadata = opened.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        super::read_within_limit(opened, metadata.len())
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        let (repository, prefix) = history::discover(&self.root)?;
        history::last_commit(&repository, None, &prefix, path)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        let Some(levels) = self.root.ancestors().position(|directory| directory.join(".git").exists()) else {
            return Vec::new();
        };
        let ignore_in = |directory: &Path| {
            let text = fs::read_to_string(directory.join(".gitignore")).ok()?;
            Some(OuterIgnore { root: self.root.strip_prefix(directory).ok()?.to_str()?.to_owned(), text })
        };
        let mut found: Vec<_> = self.root.ancestors().skip(1).take(levels).filter_map(ignore_in).collect();
        found.reverse();
        found
    }
}
