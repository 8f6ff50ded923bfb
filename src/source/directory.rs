//! A directory on disk as a [`Source`], from which no symlink leads out.
//!
//! In a Git checkout, what is tracked but left out of it is listed like any file, and fails when it is read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, RwLock};

use rustc_hash::FxHashMap;
use rustix::fs::{Mode, OFlags};
use smallvec::SmallVec;

use super::checkout::Checkout;
use super::{Entry, EntryKind, Git, OuterIgnore, Source, path, unavailable};
use crate::diagnostic::{Code, Diagnostic, Origin};

pub(crate) struct Directory {
    root: PathBuf,
    /// Files are opened from it, which spares the system the way to the root. The output's may appear late.
    opened_root: OnceLock<OwnedFd>,
    follows_links: bool,
    /// Where each directory seen so far really is, so that each file costs one check and not one per component.
    real_directories: RwLock<FxHashMap<String, String>>,
    /// The directory that the checkout is read for, and the way from there to `root`.
    checkout_root: PathBuf,
    checkout_prefix: String,
    checkout: Arc<OnceLock<Checkout>>,
    required: Vec<String>,
}

impl Directory {
    /// Follows symlinks that stay inside `root`.
    pub fn open(root: &Path) -> Result<Self, Diagnostic> {
        let root = fs::read_dir(root).and_then(|_| root.canonicalize()).map_err(|error| {
            Diagnostic::error(Code::NoProject, Origin::NONE, format!("cannot open `{}`: {error}", root.display()))
                .with_hint("give the directory that holds parbake.yaml, or the manifests")
        })?;
        Ok(Self { follows_links: true, ..Self::without_links(&root) })
    }

    /// Refuses every symlink below `root`, which need not exist.
    pub fn without_links(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            opened_root: OnceLock::new(),
            follows_links: false,
            real_directories: RwLock::default(),
            checkout_root: root.to_owned(),
            checkout_prefix: String::new(),
            checkout: Arc::default(),
            required: Vec::new(),
        }
    }

    /// [`Directory::without_links`], which shares this one's reading of the Git index where it can.
    pub fn output(&self, root: &Path) -> Self {
        let own = Self::without_links(root);
        let top = |directory: &Path| Git::around(directory).map(|git| git.top);
        match root.strip_prefix(&self.checkout_root).ok().and_then(Path::to_str) {
            Some(prefix) if top(root) == top(&self.checkout_root) => Self {
                checkout_root: self.checkout_root.clone(),
                checkout_prefix: prefix.trim_end_matches('/').to_owned(),
                checkout: self.checkout.clone(),
                ..own
            },
            _ => own,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Listing the root then fails if the checkout leaves out anything at or below one of `places`.
    pub fn requiring(self, places: Vec<String>) -> Self {
        Self { required: places, ..self }
    }

    fn check_required(&self) -> io::Result<()> {
        let checkout = self.checkout();
        let is_lacking =
            |file: &str| checkout.check_directory(file).is_err() || !self.checkout_root.join(file).exists();
        for place in &self.required {
            if let Some((file, cause)) =
                checkout.omitted_below(&self.in_checkout(place)).find(|(file, _)| is_lacking(file))
            {
                return Err(io::Error::other(format!("`{file}` is missing: {cause}; {}", cause.hint)));
            }
        }
        Ok(())
    }

    fn checkout(&self) -> &Checkout {
        self.checkout.get_or_init(|| Checkout::read(&self.checkout_root))
    }

    fn in_checkout(&self, real: &str) -> String {
        path::join(&self.checkout_prefix, real)
    }

    /// The path of a directory without symlinks, if every step to it stays inside and its content is at hand.
    fn real_directory(&self, directory: &str) -> io::Result<String> {
        if let Some(real) = self.real_directories.read().ok().and_then(|known| known.get(directory).cloned()) {
            return Ok(real);
        }
        let (real, _) = self.locate(directory)?;
        self.checkout().check_directory(&self.in_checkout(&real))?;
        if let Ok(mut known) = self.real_directories.write() {
            known.insert(directory.to_owned(), real.clone());
        }
        Ok(real)
    }

    /// `relative` with the symlinks of its directories resolved.
    fn in_real_directory(&self, relative: &str) -> io::Result<String> {
        let (parent, name) = path::split(relative);
        Ok(path::join(&self.real_directory(parent)?, name))
    }

    /// Where `relative` leads, if that is inside, and what is there.
    fn locate(&self, relative: &str) -> io::Result<(String, EntryKind)> {
        let (real, found) = match relative {
            "" => (String::new(), fs::metadata(&self.root)),
            _ => {
                let real = self.in_real_directory(relative)?;
                let found = fs::symlink_metadata(self.root.join(&real));
                (real, found)
            }
        };
        let kind = match found {
            Ok(metadata) if metadata.is_symlink() => return self.follow(&real),
            Ok(metadata) if metadata.is_dir() => EntryKind::Directory,
            Ok(_) if self.link_as_text(&real).is_some() => return Err(unavailable::LINK_AS_TEXT.into()),
            Ok(_) => EntryKind::File,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let place = self.in_checkout(&real);
                match self.checkout().omitted_link(&place) {
                    Some(cause) => return Err(cause.into()),
                    None => self.checkout().omitted_kind(&place).ok_or(error)?,
                }
            }
            Err(error) => return Err(error),
        };
        Ok((real, kind))
    }

    fn follow(&self, link: &str) -> io::Result<(String, EntryKind)> {
        if !self.follows_links {
            return Err(io::Error::other("it is a symlink, or lies behind one"));
        }
        let target = self.root.join(link).canonicalize().map_err(|_| match self.omitted_target(link) {
            Some(cause) => cause.into(),
            None => io::Error::other("it is a symlink that leads nowhere"),
        })?;
        // `.git` holds credentials in CI, so it counts as outside.
        let inside = target.strip_prefix(&self.root).ok().filter(|inside| inside.iter().all(|name| name != ".git"));
        let real = inside.ok_or_else(|| io::Error::other("it is a symlink that leads out of the project"))?;
        let real = real.to_string_lossy();
        if path::below(&real, path::split(link).0).is_some() {
            return Err(io::Error::other("it is a symlink to a directory that contains it"));
        }
        // It holds no symlink, but may lie in a submodule that is not checked out.
        self.locate(&real)
    }

    fn link_as_text(&self, real: &str) -> Option<String> {
        self.checkout().link_as_text(&self.in_checkout(real), || self.root.join(real))
    }

    /// Why a symlink leads nowhere, if the checkout leaves out its target.
    fn omitted_target(&self, link: &str) -> Option<unavailable::Unavailable> {
        let target = fs::read_link(self.root.join(link)).ok()?;
        self.checkout().omission(&self.in_checkout(&path::link_target(path::split(link).0, target.to_str()?)?))
    }

    /// A symlink that may stand for a directory is listed as one, so that a walk enters it and is refused.
    fn listed_kind(&self, directory: &str, name: &str, file_type: fs::FileType) -> EntryKind {
        if file_type.is_dir() {
            return EntryKind::Directory;
        }
        let real = path::join(directory, name);
        let target = match self.link_as_text(&real) {
            _ if file_type.is_symlink() => self.root.join(&real),
            Some(target) => self.root.join(directory).join(target),
            None => return EntryKind::File,
        };
        match fs::metadata(target) {
            Ok(metadata) if metadata.is_dir() => EntryKind::Directory,
            Ok(_) if file_type.is_symlink() => EntryKind::File,
            Err(_) if file_type.is_symlink() && self.omitted_target(&real).is_none() => EntryKind::File,
            _ => EntryKind::guessed(name),
        }
    }

    fn open_file(&self, real: &str) -> io::Result<File> {
        // Without O_NONBLOCK, opening a pipe would wait for a writer.
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOFOLLOW;
        let open = || -> io::Result<File> {
            let root = match self.opened_root.get() {
                Some(root) => root,
                None => File::open(&self.root).map(|root| self.opened_root.get_or_init(|| root.into()))?,
            };
            let inside = if real.is_empty() { "." } else { real };
            Ok(rustix::fs::openat(root, inside, flags, Mode::empty())?.into())
        };
        open().map_err(|error| {
            let is_absent = error.kind() == io::ErrorKind::NotFound;
            is_absent.then(|| self.checkout().omission(&self.in_checkout(real))).flatten().map_or(error, Into::into)
        })
    }
}

impl Source for Directory {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        match self.locate(path) {
            Ok((_, kind)) => Ok(Some(kind)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        if directory.is_empty() {
            self.check_required()?;
        }
        let real = self.real_directory(directory)?;
        let omitted = self.checkout().omitted_entries(&self.in_checkout(&real));
        let on_disk = match fs::read_dir(self.root.join(&real)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !omitted.is_empty() => return Ok(omitted),
            other => other?,
        };
        let mut entries = Vec::new();
        for entry in on_disk {
            let entry = entry?;
            // A name that is not UTF-8 then fails when it is read, instead of being passed over.
            let name = entry.file_name().to_string_lossy().into_owned();
            entries.push(Entry { kind: self.listed_kind(&real, &name, entry.file_type()?), name });
        }
        entries.extend(omitted);
        // The sort is stable, so what is on disk stays.
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(entries)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let mut real = self.in_real_directory(file)?;
        let opened = match self.open_file(&real) {
            Err(error) if error.raw_os_error() == Some(libc::ELOOP) => {
                (real, _) = self.follow(&real)?;
                self.open_file(&real)?
            }
            other => other?,
        };
        let metadata = opened.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (checkout, place) = (self.checkout(), self.in_checkout(&real));
        if checkout.link_as_text(&place, || self.root.join(&real)).is_some() {
            return Err(unavailable::LINK_AS_TEXT.into());
        }
        let content = super::read_within_limit(opened, metadata.len())?;
        unavailable::refuse_placeholder(file, &content)?;
        Ok(checkout.as_stored(&place, content))
    }

    /// A file with just these bytes needs none of the checks of `read`, unless Git would change its line endings.
    fn surely_holds(&self, file: &str, text: &str) -> bool {
        let opened = || self.in_real_directory(file).and_then(|real| self.open_file(&real));
        !text.is_empty()
            && memchr::memchr(b'\r', text.as_bytes()).is_none()
            && opened().is_ok_and(|opened| has_content(opened, text.as_bytes()))
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        self.locate(path).map(|(real, _)| real)
    }

    fn is_tracked(&self, path: &str) -> io::Result<bool> {
        let Ok(real) = self.in_real_directory(path) else { return Ok(false) };
        Ok(self.checkout().is_tracked(&self.in_checkout(&real))?)
    }

    fn last_commit(&self, path: &str) -> Result<String, String> {
        Git::around(&self.root).ok_or("the project is not in a Git repository")?.last_commit("HEAD", path)
    }

    fn outer_ignores(&self) -> Vec<OuterIgnore> {
        outer_ignores(&self.root)
    }
}

/// Reads piece by piece, since fresh memory for all of a large file takes longer to get than to compare.
fn has_content(mut file: File, mut expected: &[u8]) -> bool {
    const PIECE_BYTES: usize = 64 << 10;
    // A read that leaves the spare byte unfilled has met the end.
    let mut buffer = SmallVec::<[u8; 2048]>::from_elem(0, PIECE_BYTES.min(expected.len() + 1));
    loop {
        let Ok(length) = file.read(&mut buffer) else { return false };
        match expected.strip_prefix(&buffer[..length]) {
            Some(rest) if length == buffer.len() => expected = rest,
            rest => return rest.is_some_and(<[u8]>::is_empty),
        }
    }
}

pub(super) fn outer_ignores(root: &Path) -> Vec<OuterIgnore> {
    let Some(levels) = root.ancestors().position(|directory| directory.join(".git").exists()) else {
        return Vec::new();
    };
    let ignore_in = |directory: &Path| {
        let text = fs::read_to_string(directory.join(".gitignore")).ok()?;
        Some(OuterIgnore { root: root.strip_prefix(directory).ok()?.to_str()?.to_owned(), text })
    };
    let mut found: Vec<_> = root.ancestors().skip(1).take(levels).filter_map(ignore_in).collect();
    found.reverse();
    found
}
