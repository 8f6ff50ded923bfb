//! The files of a source as Flux's controllers get them: without those that `.sourceignore` or its defaults name.

use std::io;
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::fetch::Tree;
use crate::generate::adopted::Mount;
use crate::kustomize;
use crate::memo::Memo;
use crate::source::{Entry, EntryKind, Source, path};
use crate::yaml;

const IGNORE_FILE: &str = ".sourceignore";
const ALWAYS_IGNORED: [&str; 4] = [".git", ".gitignore", ".gitmodules", ".gitattributes"];
/// These count only while the source has no pattern of its own.
const IGNORED_ENDINGS: [&str; 8] = [".jpg", ".jpeg", ".gif", ".png", ".wmv", ".flv", ".tar.gz", ".zip"];
const IGNORED_NAMES: [&str; 12] = [
    ".github",
    ".circleci",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".flux.yaml",
];

/// As a [`Source`], its paths are those that origins use.
pub(super) struct Artifact<'a> {
    mount: Mount<'a>,
    pub bases: kustomize::Cache,
    /// From the source's `spec.ignore`.
    extra: Patterns,
    /// By directory.
    files: Memo<String, Result<Arc<Patterns>, String>>,
    has_patterns: OnceLock<bool>,
}

/// One matcher for each line. Unlike in Git, a later line can take a file back out of an ignored directory.
struct Patterns(Vec<Gitignore>);

impl Patterns {
    fn new(text: &str) -> Self {
        // To Flux, a byte order mark is part of the first line.
        let lines = text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        Self(lines.filter_map(|line| GitignoreBuilder::new(".").add_line(None, line).ok()?.build().ok()).collect())
    }

    /// `None` if they say nothing about it.
    fn ignores(&self, relative: &str, kind: EntryKind) -> Option<bool> {
        let matches =
            self.0.iter().rev().map(|line| line.matched_path_or_any_parents(relative, kind == EntryKind::Directory));
        matches.into_iter().find(|matched| !matched.is_none()).map(|matched| matched.is_ignore())
    }
}

impl<'a> Artifact<'a> {
    pub fn new(tree: Tree<'a>, ignore: &str) -> Self {
        let (bases, files, has_patterns) = Default::default();
        Self { mount: Mount::new(tree), bases, extra: Patterns::new(ignore), files, has_patterns }
    }

    pub fn tree(&self) -> &Tree<'a> {
        &self.mount.tree
    }

    /// For a path that is written from the top of the repository.
    pub fn path(&self, written: &str, origin: Origin) -> Result<String, Diagnostic> {
        self.mount.path(written, origin)
    }

    /// Whether the file or directory is there, and Flux leaves it out.
    pub fn hides(&self, place: &str) -> bool {
        matches!(self.mount.kind(place), Ok(Some(_))) && matches!(self.kind(place), Ok(None))
    }

    /// A warning if Flux loses patterns of this directory's ignore file to its encoding.
    pub fn misread_patterns(&self, directory: &str) -> Option<Diagnostic> {
        let file = path::join(directory, IGNORE_FILE);
        let content = self.tree().pin.is_none().then(|| self.mount.read(&file).ok())??;
        let message = match content.strip_prefix("\u{feff}".as_bytes()) {
            _ if yaml::is_utf16(&content) => "this file is UTF-16, so Flux matches nothing with its patterns",
            None | Some([] | [b'#' | b'\r' | b'\n', ..]) => return None,
            Some(_) => "Flux takes the byte order mark for a part of the first pattern, which so matches nothing",
        };
        let warning = Diagnostic::warning(Code::InvalidEncoding, Origin::new(file.as_str().into(), 1, 0), message);
        Some(warning.with_hint("save the file as UTF-8 without a byte order mark"))
    }

    fn patterns_in(&self, directory: &str) -> io::Result<Arc<Patterns>> {
        let read = || match self.tree().source().read(&path::join(directory, IGNORE_FILE)) {
            Ok(content) => Ok(Arc::new(Patterns::new(&String::from_utf8_lossy(&content)))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Arc::new(Patterns(Vec::new()))),
            Err(error) => Err(format!("its {IGNORE_FILE} cannot be read: {error}")),
        };
        self.files.get(directory.to_owned(), read).map_err(io::Error::other)
    }

    fn is_ignored(&self, inside: &str, kind: EntryKind) -> io::Result<bool> {
        let Some(whole) = self.tree().path_from_top(inside) else { return Ok(true) };
        if whole.is_empty() || inside.is_empty() {
            return Ok(false);
        }
        let (mut decision, mut directory) = (self.extra.ignores(&whole, kind), inside);
        while decision.is_none() && !directory.is_empty() {
            directory = path::split(directory).0;
            if self.tree().path_from_top(directory).is_some() {
                decision = self.patterns_in(directory)?.ignores(path::below(directory, inside).unwrap_or(inside), kind);
            }
        }
        let is_default =
            |name: &str| IGNORED_NAMES.contains(&name) || IGNORED_ENDINGS.iter().any(|end| name.ends_with(end));
        Ok(decision.unwrap_or_else(|| {
            whole.split('/').any(|name| ALWAYS_IGNORED.contains(&name))
                || (whole.split('/').any(is_default) && !*self.has_patterns.get_or_init(|| self.finds_patterns("")))
        }))
    }

    fn finds_patterns(&self, directory: &str) -> bool {
        let source = self.tree().source();
        let below = source.unchecked().unwrap_or(source).entries(directory).unwrap_or_default().into_iter();
        let mut below = below.filter(|entry| entry.kind == EntryKind::Directory && entry.name != ".git");
        !self.extra.0.is_empty()
            || self.patterns_in(directory).is_ok_and(|patterns| !patterns.0.is_empty())
            || below.any(|entry| self.finds_patterns(&path::join(directory, &entry.name)))
    }

    /// An ignored directory is there only for the files that a later pattern takes back.
    fn is_kept(&self, inside: &str, kind: EntryKind) -> io::Result<bool> {
        if !self.is_ignored(inside, kind)? {
            return Ok(true);
        }
        let may_hold_more = kind == EntryKind::Directory && path::split(inside).1 != ".git" && inside.len() < 1024;
        Ok(may_hold_more && !self.list(&self.tree().place(inside))?.is_empty())
    }
}

impl Source for Artifact<'_> {
    fn kind(&self, place: &str) -> io::Result<Option<EntryKind>> {
        let Ok(inside) = self.mount.inside(place) else { return Ok(None) };
        let Some(kind) = self.tree().source().kind(inside)? else { return Ok(None) };
        Ok(self.is_kept(inside, kind)?.then_some(kind))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        let (inside, mut kept) = (self.mount.inside(directory)?, Vec::new());
        for entry in self.tree().source().list(inside)? {
            if self.is_kept(&path::join(inside, &entry.name), entry.kind)? {
                kept.push(entry);
            }
        }
        Ok(kept)
    }

    fn real_path(&self, place: &str) -> io::Result<String> {
        self.mount.real_path(place)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let inside = self.mount.inside(file)?;
        let content = self.tree().source().read(inside)?;
        match self.is_ignored(inside, EntryKind::File)? {
            true => Err(io::Error::new(io::ErrorKind::NotFound, "Flux leaves it out of the source; see .sourceignore")),
            false => Ok(content),
        }
    }
}
