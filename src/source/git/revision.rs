//! Lists the index and commits, with their submodules, as [`GitTree`]s.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::tree::{Blob, Blobs, Mount};
use super::{Git, GitTree, git_failure, listed_files, run, run_for_text};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::source::{object_id, path, unavailable};

impl Git {
    /// The project as the next commit would have it. `index_file` is what Git's `GIT_INDEX_FILE` names.
    pub fn staged(&self, index_file: Option<&Path>) -> Result<GitTree, Diagnostic> {
        let list = |arguments: &[&str]| {
            let mut command =
                self.command(&[&["--literal-pathspecs"], arguments, &["-z", "--", self.pathspec()]].concat());
            command.envs(index_file.map(|file| ("GIT_INDEX_FILE", self.top.join(file))));
            run_for_text(&mut command, b"").map_err(|error| git_failure("read the index", &error))
        };
        let listing = list(&["ls-files", "--stage"])?;
        let (mount, mut blobs, mut has_empty_file) = (self.mount("", true), Blobs::new(), false);
        for (words, file) in listed_files(&listing) {
            let [mode, id, "0"] = words[..] else {
                let problem = Diagnostic::error(Code::GitFailed, Origin::NONE, "the index has unresolved conflicts");
                return Err(problem
                    .with_hint("resolve those in the sources, run `parbake render` for the output, and stage both"));
            };
            has_empty_file |= object_id::is_empty_blob(id);
            add(&mut blobs, &mount, mode, id, file);
        }
        // A file that was only announced with `git add -N` is listed as empty, but would not be committed.
        if has_empty_file {
            let announced = list(&["diff-files", "--name-only", "--diff-filter=A", "--ita-invisible-in-index"])?;
            for file in announced.split('\0').filter_map(|file| path::below(&self.prefix, file)) {
                blobs.remove(file);
            }
        }
        Ok(self.project_tree(blobs, "HEAD"))
    }

    /// The id of the commit that the user named.
    pub fn resolve(&self, name: &str) -> Result<String, Diagnostic> {
        self.find_commit(name).ok_or_else(|| {
            let hint = match self.is_shallow() {
                true => {
                    format!("this is a shallow clone: run `{}`, or use `fetch-depth: 0` in a workflow", fetch_for(name))
                }
                false => "name a commit, tag or branch such as `origin/main`; it may need `git fetch` first".to_owned(),
            };
            Diagnostic::error(Code::UnknownRevision, Origin::NONE, format!("there is no revision `{name}`"))
                .with_hint(hint)
        })
    }

    /// The project as of a commit.
    pub fn revision(&self, commit: &str) -> Result<GitTree, Diagnostic> {
        let mut blobs = Blobs::new();
        add_commit(&mut blobs, &self.mount("", true), commit).map_err(|error| git_failure("read a commit", &error))?;
        Ok(self.project_tree(blobs, commit))
    }

    /// An output tree in which each commit's files lie under the directory given with it.
    pub fn mounted<'d>(&self, commits: impl Iterator<Item = (&'d str, &'d str)>) -> Result<GitTree, Diagnostic> {
        let (whole, mut blobs) = (Self { prefix: String::new(), ..self.clone() }, Blobs::new());
        for (directory, commit) in commits {
            whole.fetch_files(commit)?;
            // The attributes of this work tree say nothing about the files of another branch.
            add_commit(&mut blobs, &whole.mount(directory, false), commit)
                .map_err(|error| git_failure("read a commit", &error))?;
        }
        Ok(GitTree::new(whole, blobs, "HEAD").output(""))
    }

    /// In a partial clone, fetches the project's files as of `commit` at once. Git would fetch them one by one.
    pub fn fetch_files(&self, commit: &str) -> Result<(), Diagnostic> {
        let promisors = self.text(&["config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$"]);
        let promisors = promisors.unwrap_or_default();
        let remote = promisors.lines().find_map(|line| line.strip_prefix("remote.")?.strip_suffix(".promisor true"));
        let Some(remote) = remote else { return Ok(()) };
        let fetch = || {
            // Listing also fetches the trees, if the clone has none.
            if self.list_commit(commit)?.is_empty() {
                return Ok(());
            }
            let objects =
                self.text(&["rev-list", "--objects", "--missing=print", &format!("{commit}:{}", self.prefix)])?;
            let missing: String =
                objects.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix('?')?))).collect();
            if !missing.is_empty() {
                let mut command =
                    self.command(&["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--stdin"]);
                command.args(["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none"]);
                run(command.args(["--", remote]), missing.as_bytes())?;
            }
            Ok(())
        };
        fetch().map_err(|error| {
            git_failure(&format!("fetch the files of {commit:.7}, which this partial clone lacks"), &error)
                .with_hint(format!("check that `git fetch {remote}` works here, or clone without `--filter`"))
        })
    }

    /// The path of every file in a commit, from the top of the repository.
    pub fn file_names(&self, commit: &str) -> Result<Vec<String>, Diagnostic> {
        let names = self.text(&["ls-tree", "-r", "-z", "--name-only", commit]);
        Ok(names
            .map_err(|error| git_failure("read a commit", &error))?
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    fn list_commit(&self, commit: &str) -> io::Result<String> {
        self.text(&["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", self.pathspec()])
    }

    fn mount(&self, directory: &str, applies_filters: bool) -> Arc<Mount> {
        Arc::new(Mount { git: self.clone(), directory: directory.to_owned(), applies_filters })
    }

    fn project_tree(&self, mut blobs: Blobs, commit: &str) -> GitTree {
        let locks = blobs.iter().filter(|(file, _)| path::split(file).1 == "Chart.lock");
        let built: Vec<_> = locks.flat_map(|(file, lock)| built_dependencies(file, lock, &blobs)).collect();
        blobs.extend(built);
        GitTree::new(self.clone(), blobs, commit)
    }
}

fn add_commit(blobs: &mut Blobs, mount: &Arc<Mount>, commit: &str) -> io::Result<()> {
    for (words, file) in listed_files(&mount.git.list_commit(commit)?) {
        if let [mode, _, id] = words[..] {
            add(blobs, mount, mode, id, file);
        }
    }
    Ok(())
}

/// `file` is a path from the top of the mount's repository.
fn add(blobs: &mut Blobs, mount: &Arc<Mount>, mode: &str, id: &str, file: &str) {
    let Some(inside) = path::below(&mount.git.prefix, file) else { return };
    let place = path::join(&mount.directory, inside);
    let blob = match mode {
        "120000" => Blob::Link(mount.clone(), id.to_owned()),
        "160000" => {
            let submodule = Git::at(&mount.git.top.join(file), "");
            if !submodule.top.join(".git").exists() {
                Blob::Submodule(unavailable::UNFETCHED_SUBMODULE)
            } else if add_commit(blobs, &submodule.mount(&place, mount.applies_filters), id).is_err() {
                Blob::Submodule(unavailable::MISSING_SUBMODULE_COMMIT)
            } else {
                return;
            }
        }
        _ => Blob::File(mount.clone(), id.to_owned()),
    };
    blobs.insert(place, blob);
}

/// What `helm dependency build` left in the work tree is usually git-ignored. It counts if the same lock pins it.
fn built_dependencies(lock_file: &str, lock: &Blob, blobs: &Blobs) -> Vec<(String, Blob)> {
    let Blob::File(mount, id) = lock else { return Vec::new() };
    let on_disk = |file: &str| mount.git.top.join(mount.path_in_repository(file));
    let text =
        |content: io::Result<Vec<u8>>| String::from_utf8_lossy(&content.unwrap_or_default()).replace("\r\n", "\n");
    let charts = path::join(path::split(lock_file).0, "charts");
    if !on_disk(&charts).is_dir() {
        return Vec::new();
    }
    let lock = text(mount.git.object(id));
    if lock != text(std::fs::read(on_disk(lock_file))) {
        return Vec::new();
    }
    let values = |key: &'static str| {
        let found = lock.lines().filter_map(move |line| line.trim_start_matches([' ', '-']).strip_prefix(key));
        found.map(|value| value.trim_matches([' ', '"', '\'']))
    };
    let is_ignored = |file: &str| mount.git.text(&["check-ignore", "--", &mount.path_in_repository(file)]).is_ok();
    let is_file = |file: &str| on_disk(file).symlink_metadata().is_ok_and(|found| found.is_file());
    let archives = values("name:").zip(values("version:")).map(|(name, version)| format!("{name}-{version}.tgz"));
    let pinned = archives.filter(|name| !name.contains('/')).map(|name| path::join(&charts, &name));
    let built = pinned.filter(|file| !blobs.contains_key(file) && is_file(file) && is_ignored(file));
    built.map(|file| (file.clone(), Blob::OnDisk(on_disk(&file)))).collect()
}

/// The command that gives a shallow clone this revision.
fn fetch_for(revision: &str) -> String {
    match revision.strip_prefix("origin/") {
        _ if revision.contains(['~', '^']) => "git fetch --unshallow".to_owned(),
        Some(branch) => format!("git fetch --depth=1 origin {branch}:refs/remotes/{revision}"),
        None => format!("git fetch --depth=1 origin {revision}"),
    }
}
