//! The repository that a project is in, and its index and revisions as file trees.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use git2::{Index, IndexEntryExtendedFlag, Oid, Repository};

use super::git_tree::{Blob, GitTree};
use super::{history, path};
use crate::diagnostic::{Diagnostic, Origin};

#[derive(Clone)]
pub(crate) struct Git {
    repository: Arc<Mutex<Repository>>,
    /// The top of the work tree.
    pub top: PathBuf,
    /// The way from there to the project.
    pub prefix: String,
}

pub(crate) fn git_failure(doing: &str, error: &git2::Error) -> Diagnostic {
    Diagnostic::error("git-failed", Origin::NONE, format!("cannot {doing}: {}", error.message()))
        .with_hint("check that `git status` works here; a partial clone, a split or sparse index, reftable and SHA-256 are not supported")
}

impl Git {
    /// `project` is a canonical path.
    pub fn open(project: &Path) -> Result<Self, Diagnostic> {
        let (repository, prefix) = history::discover(project).map_err(|cause| {
            Diagnostic::error("no-repository", Origin::NONE, format!("this needs Git, but {cause}"))
                .with_hint("run it in a checkout, or use `git init`")
        })?;
        let top = project.ancestors().nth(Path::new(&prefix).iter().count()).unwrap_or(project).to_owned();
        Ok(Self { repository: Arc::new(Mutex::new(repository)), top, prefix })
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The project as the next commit would have it. `index_file` is what Git's `GIT_INDEX_FILE` names.
    pub fn staged(&self, index_file: Option<&Path>) -> Result<GitTree, Diagnostic> {
        let index = index_file.map_or_else(|| self.repository().index(), |file| Index::open(&self.top.join(file)));
        let index = index.map_err(|error| git_failure("read the index", &error))?;
        if index.has_conflicts() {
            let problem = Diagnostic::error("git-failed", Origin::NONE, "the index has unresolved conflicts");
            return Err(
                problem.with_hint("resolve those in the sources, run `parbake render` for the output, and stage both")
            );
        }
        Ok(self.project_tree(blobs_of(&index, "").collect(), None))
    }

    /// The project as of a revision.
    pub fn revision(&self, name: &str) -> Result<GitTree, Diagnostic> {
        let found = self.repository().revparse_single(name).and_then(|object| Ok(object.peel_to_commit()?.id()));
        let commit = found.map_err(|_| {
            let hint = match self.repository().is_shallow() {
                true => {
                    format!("this is a shallow clone: run `{}`, or use `fetch-depth: 0` in a workflow", fetch_for(name))
                }
                false => "name a commit, tag or branch such as `origin/main`; it may need `git fetch` first".to_owned(),
            };
            Diagnostic::error("unknown-revision", Origin::NONE, format!("there is no revision `{name}`"))
                .with_hint(hint)
        })?;
        Ok(self.project_tree(blobs_of(&self.index_of(Some(commit))?, "").collect(), Some(commit)))
    }

    /// An output tree in which each commit's files lie under the directory given with it.
    pub fn mounted<'d>(&self, commits: impl Iterator<Item = (&'d str, Option<Oid>)>) -> Result<GitTree, Diagnostic> {
        let mut blobs = BTreeMap::new();
        for (directory, commit) in commits {
            blobs.extend(blobs_of(&self.index_of(commit)?, directory));
        }
        Ok(GitTree::new(self.clone(), blobs, "", None).output(""))
    }

    /// An index in memory that holds a commit's files, or none.
    pub fn index_of(&self, commit: Option<Oid>) -> Result<Index, Diagnostic> {
        let read = || {
            let (repository, mut index) = (self.repository(), Index::new()?);
            commit.map_or(Ok(()), |commit| index.read_tree(&repository.find_commit(commit)?.tree()?))?;
            Ok(index)
        };
        read().map_err(|error| git_failure("read a commit", &error))
    }

    fn project_tree(&self, mut blobs: BTreeMap<String, Blob>, commit: Option<Oid>) -> GitTree {
        let locks = blobs.iter().filter_map(|(file, blob)| Some((file.strip_suffix("Chart.lock")?, blob)));
        let dependencies: Vec<_> = locks.flat_map(|(chart, lock)| self.built_dependencies(chart, lock)).collect();
        dependencies.into_iter().for_each(|(file, blob)| _ = blobs.entry(file).or_insert(blob));
        GitTree::new(self.clone(), blobs, &self.prefix, commit)
    }

    /// What `helm dependency build` left in the work tree is usually git-ignored. It counts if it is for the same lock.
    fn built_dependencies(&self, chart: &str, lock: &Blob) -> Vec<(String, Blob)> {
        let repository = self.repository();
        let on_disk =
            std::fs::read_to_string(self.top.join(chart).join("Chart.lock")).unwrap_or_default().replace("\r\n", "\n");
        if !matches!(lock, Blob::File(id) if repository.find_blob(*id).is_ok_and(|blob| blob.content() == on_disk.as_bytes()))
        {
            return Vec::new();
        }
        let entries = std::fs::read_dir(self.top.join(chart).join("charts")).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let named = files.map(|entry| {
            (format!("{chart}charts/{}", entry.file_name().to_string_lossy()), Blob::OnDisk(entry.path()))
        });
        named.filter(|(file, _)| file.ends_with(".tgz") && repository.is_path_ignored(file).unwrap_or(false)).collect()
    }
}

/// A file that was only announced with `git add -N` would not be committed.
fn blobs_of(index: &Index, directory: &str) -> impl Iterator<Item = (String, Blob)> {
    let added = index
        .iter()
        .filter(|entry| !IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_intent_to_add());
    added.map(move |entry| {
        (path::join(directory, &String::from_utf8_lossy(&entry.path)), Blob::new(entry.id, entry.mode))
    })
}

/// The command that gives a shallow clone this revision.
fn fetch_for(revision: &str) -> String {
    match revision.strip_prefix("origin/") {
        _ if revision.contains(['~', '^']) => "git fetch --unshallow".to_owned(),
        Some(branch) => format!("git fetch --depth=1 origin {branch}:refs/remotes/{revision}"),
        None => format!("git fetch --depth=1 origin {revision}"),
    }
}
