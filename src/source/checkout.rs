//! What Git's index says about a directory: which files are tracked, and which of them may not be on disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use git2::{Index, IndexEntryExtendedFlag, IndexEntryFlag, Repository};

use super::git::{Git, listed_files, run_for_text};
use super::memory::{has_visible_file, kind_among, list_among};
use super::unavailable::{self, Unavailable};
use super::{Entry, EntryKind, line_endings, object_id, path};

const LINK_MODE: u32 = 0o120_000;
const SUBMODULE_MODE: u32 = 0o160_000;

/// Paths are relative to the directory that it was read for, and hold no symlink.
#[derive(Default)]
pub(super) struct Checkout {
    tracked: BTreeMap<String, Tracked>,
    /// Paths whose absence from the disk is no deletion.
    omitted: BTreeMap<String, Omitted>,
    /// Each repository by its directory, a submodule after the one that holds it.
    repositories: Vec<(String, Git)>,
    /// The directories of those whose index cannot be read.
    unknown: Vec<String>,
}

struct Tracked {
    id: String,
    mode: u32,
    omission: Option<Unavailable>,
}

struct Omitted {
    kind: EntryKind,
    cause: Unavailable,
    /// Whatever the disk has there is not its content.
    is_whole_directory: bool,
}

impl Checkout {
    pub fn read(root: &Path) -> Self {
        let mut checkout = Self::default();
        if let Some(git) = Git::around(root) {
            checkout.add_repository("", git);
        }
        for directory in empty_submodules(root) {
            checkout.omit_directory(&directory, unavailable::UNFETCHED_SUBMODULE);
        }
        checkout
    }

    fn add_repository(&mut self, directory: &str, git: Git) {
        let git_directory = git_directory(&git.top);
        let index = git_directory.join("index");
        self.repositories.push((directory.to_owned(), git.clone()));
        if !index.exists() {
            return;
        }
        // A render must work without `git`, which is asked only about an index that libgit2 cannot read.
        let Some(files) = read_index(&index, &git.prefix).or_else(|| list_index(&git)) else {
            if git_directory.join("info/sparse-checkout").exists() {
                self.omit_directory(directory, unavailable::UNREADABLE_INDEX);
            }
            self.unknown.push(directory.to_owned());
            return;
        };
        for (inside, file) in &files {
            let place = || path::join(directory, inside);
            if file.mode == SUBMODULE_MODE {
                let top = git.top.join(&git.prefix).join(inside);
                // Git writes the index last, so one that is only half checked out has none.
                if inside.is_empty() || top.is_symlink() || !self::git_directory(&top).join("index").exists() {
                    self.omit_directory(&place(), file.omission.unwrap_or(unavailable::UNFETCHED_SUBMODULE));
                } else if is_behind(&top, &file.id) == Some(true) {
                    self.omit_directory(&place(), unavailable::OUTDATED_SUBMODULE);
                } else {
                    self.add_repository(&place(), Git::at(&top, ""));
                }
            } else if let Some(cause) = file.omission {
                let kind = if file.mode == LINK_MODE { EntryKind::guessed(inside) } else { EntryKind::File };
                self.omitted.insert(place(), Omitted { kind, cause, is_whole_directory: false });
            }
        }
        let mut files: BTreeMap<_, _> =
            files.into_iter().map(|(inside, file)| (path::join(directory, &inside), file)).collect();
        self.tracked.append(&mut files);
    }

    fn omit_directory(&mut self, directory: &str, cause: Unavailable) {
        let omitted = Omitted { kind: EntryKind::Directory, cause, is_whole_directory: true };
        self.omitted.entry(directory.to_owned()).or_insert(omitted);
    }

    /// Whether Git tracks this file, or a file in this directory that is not hidden.
    pub fn is_tracked(&self, place: &str) -> Result<bool, Unavailable> {
        match self.unknown.iter().any(|directory| path::below(directory, place).is_some()) {
            true if path::is_yaml_or_json(place) => Err(unavailable::UNREADABLE_INDEX),
            _ => Ok(has_visible_file(&self.tracked, place)),
        }
    }

    /// Refuses to look inside a directory that only stands in for its content.
    pub fn check_directory(&self, directory: &str) -> Result<(), Unavailable> {
        match self.omitted.get(directory) {
            Some(omitted) if omitted.is_whole_directory => Err(omitted.cause),
            _ => Ok(()),
        }
    }

    /// What Git has at a place where the disk has nothing, unless the user deleted it.
    pub fn omitted_kind(&self, place: &str) -> Option<EntryKind> {
        self.omitted.get(place).map(|omitted| omitted.kind).or_else(|| kind_among(&self.omitted, place))
    }

    /// Why a symlink is not on disk. Where it leads cannot be known.
    pub fn omitted_link(&self, place: &str) -> Option<Unavailable> {
        self.tracked.get(place).filter(|file| file.mode == LINK_MODE)?.omission
    }

    pub fn omitted_entries(&self, directory: &str) -> Vec<Entry> {
        let mut entries = list_among(&self.omitted, directory);
        for entry in &mut entries {
            entry.kind = self.omitted_kind(&path::join(directory, &entry.name)).unwrap_or(entry.kind);
        }
        entries
    }

    /// The paths at or below `place` that may be left out, each with the cause.
    pub fn omitted_below<'c>(&'c self, place: &'c str) -> impl Iterator<Item = (&'c str, Unavailable)> {
        let near = self.omitted.range(place.to_owned()..).take_while(move |(file, _)| file.starts_with(place));
        let below = near.filter(move |(file, _)| path::below(place, file).is_some());
        below.map(|(file, omitted)| (file.as_str(), omitted.cause))
    }

    /// Why the disk lacks `place`, if it is left out or lies in something that is.
    pub fn omission(&self, place: &str) -> Option<Unavailable> {
        let above = place.match_indices('/').find_map(|(end, _)| self.omitted.get(&place[..end]));
        above.map(|omitted| omitted.cause).or_else(|| self.omitted_below(place).next().map(|(_, cause)| cause))
    }

    /// The target of a symlink that Git wrote as the regular file `on_disk`, as it does under `core.symlinks=false`.
    pub fn link_as_text(&self, place: &str, on_disk: impl FnOnce() -> PathBuf) -> Option<String> {
        let link = self.tracked.get(place).filter(|file| file.mode == LINK_MODE)?;
        let file = Some(on_disk()).filter(|file| file.is_file())?;
        fs::read_to_string(file).ok().filter(|target| object_id::names(&link.id, target.as_bytes()))
    }

    /// The content of a file of the work tree, with the line endings that Git would store.
    pub fn as_stored(&self, place: &str, content: Vec<u8>) -> Vec<u8> {
        let mut repositories = self.repositories.iter().rev();
        match repositories.find_map(|(directory, git)| Some((git, path::below(directory, place)?))) {
            Some((git, inside)) if line_endings::has_crlf(&content) => {
                let staged = self.tracked.get(place).map(|file| file.id.as_str());
                line_endings::as_stored(git, &path::join(&git.prefix, inside), staged, content)
            }
            _ => content,
        }
    }
}

/// In a linked work tree or a submodule, `.git` is a file that names the directory.
fn git_directory(top: &Path) -> PathBuf {
    let own = top.join(".git");
    let pointer = if own.is_file() { fs::read_to_string(&own).unwrap_or_default() } else { String::new() };
    pointer.strip_prefix("gitdir:").map_or(own, |named| top.join(named.trim()))
}

/// Whether a submodule has yet to reach the commit recorded for it, as after a pull. One that is ahead is being edited.
fn is_behind(submodule: &Path, recorded: &str) -> Option<bool> {
    let repository = Repository::open(submodule).ok()?;
    let (head, recorded) = (repository.refname_to_id("HEAD").ok()?, recorded.parse().ok()?);
    Some(head != recorded && repository.graph_descendant_of(recorded, head).unwrap_or(true))
}

fn omission(skips_work_tree: bool, is_assumed_unchanged: bool) -> Option<Unavailable> {
    skips_work_tree.then_some(unavailable::SPARSE).or(is_assumed_unchanged.then_some(unavailable::ASSUMED_UNCHANGED))
}

fn read_index(file: &Path, prefix: &str) -> Option<Vec<(String, Tracked)>> {
    let index = Index::open(file).ok()?;
    let files = index.iter().filter_map(|entry| {
        let inside = path::below(prefix, &String::from_utf8_lossy(&entry.path))?.to_owned();
        let omission = omission(
            IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree(),
            IndexEntryFlag::from_bits_truncate(entry.flags).is_valid(),
        );
        Some((inside, Tracked { id: entry.id.to_string(), mode: entry.mode, omission }))
    });
    Some(files.collect())
}

fn list_index(git: &Git) -> Option<Vec<(String, Tracked)>> {
    let arguments = ["--literal-pathspecs", "ls-files", "--stage", "-v", "-z", "--", git.pathspec()];
    let listing = run_for_text(&mut git.offline_command(&arguments), b"").ok()?;
    let files = listed_files(&listing).filter_map(|(words, file)| {
        let [tag, mode, id, _] = words[..] else { return None };
        let omission = omission(matches!(tag, "S" | "s"), tag == "h");
        let tracked = Tracked { id: id.to_owned(), mode: u32::from_str_radix(mode, 8).ok()?, omission };
        Some((path::below(&git.prefix, file)?.to_owned(), tracked))
    });
    Some(files.collect())
}

/// An archive of a repository has no index, and an empty directory for each submodule.
fn empty_submodules(root: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for top in root.ancestors().filter(|top| top.join(".gitmodules").is_file()) {
        let listed = fs::read_to_string(top.join(".gitmodules")).unwrap_or_default();
        let settings = listed.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
        let directories = settings.map(|(_, value)| top.join(value.trim().trim_matches('"')));
        let empty = directories.filter(|directory| fs::read_dir(directory).is_ok_and(|mut all| all.next().is_none()));
        found.extend(empty.filter_map(|directory| Some(directory.strip_prefix(root).ok()?.to_str()?.to_owned())));
    }
    found
}
