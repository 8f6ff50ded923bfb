//! What must hold in a repository before a render is committed.

use git2::{Commit, Oid, Repository, Status, StatusOptions};

use crate::diagnostic::{Diagnostic, Origin, listed};
use crate::project::FILE_NAMES;
use crate::source::{Git, Recording, git_failure, path};

/// How far below a branch's tip to look for the last render, past other people's commits.
const MAX_FOREIGN_COMMITS: usize = 200;

/// What a render was made from, as the trailers of its commit record it.
pub(crate) struct SourceCommit {
    id: Oid,
    /// When it was committed, in seconds since 1970.
    time: i64,
    /// The project's directory in the repository.
    project: String,
    subject: String,
}

impl SourceCommit {
    pub fn at_head(git: &Git) -> Result<Self, Diagnostic> {
        let repository = git.repository();
        let commit = repository.head().and_then(|head| head.peel_to_commit()).map_err(|_| {
            Diagnostic::error("dirty-source", Origin::NONE, "the repository has no commit to render")
                .with_hint("commit the sources first")
        })?;
        let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned();
        Ok(Self { id: commit.id(), time: commit.time().seconds(), project: path::join(".", &git.prefix), subject })
    }

    pub(super) fn message(&self) -> String {
        let Self { id, time, project, subject } = self;
        format!(
            "Render {:.7}: {subject}\n\nSource-Project: {project}\nSource-Time: {time}\nSource-Commit: {id}\n",
            id.to_string()
        )
    }

    fn recorded_in(commit: &Commit) -> Option<Self> {
        let message = String::from_utf8_lossy(commit.message_bytes());
        let trailer = |name: &str| message.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let (id, time) = (trailer("Source-Commit")?.parse().ok()?, trailer("Source-Time")?.parse().ok()?);
        Some(Self { id, time, project: trailer("Source-Project")?.to_owned(), subject: String::new() })
    }

    /// Refuses to replace the render of another project, or, in a late or repeated run, of a newer commit.
    pub(super) fn may_follow(&self, git: &Git, branch: &str, tip: Option<Oid>) -> Result<(), Diagnostic> {
        let repository = git.repository();
        let history =
            std::iter::successors(tip.and_then(|tip| repository.find_commit(tip).ok()), |commit| commit.parent(0).ok());
        let Some(last) = history.take(MAX_FOREIGN_COMMITS).find_map(|commit| Self::recorded_in(&commit)) else {
            return Ok(());
        };
        // If its directory is gone, the project has only moved.
        let still_exists = |project: &str| FILE_NAMES.iter().any(|name| git.top.join(project).join(name).exists());
        if last.project != self.project && still_exists(&last.project) {
            let message =
                format!("`{branch}` holds the output of the project in `{}`, which this would delete", last.project);
            return Err(Diagnostic::error("invalid-branch", Origin::NONE, message)
                .with_hint("give each project a `--branch` of its own"));
        }
        // A shallow clone cannot tell ancestry, so there the time decides.
        let is_newer = repository.graph_descendant_of(last.id, self.id).unwrap_or(false)
            || (repository.is_shallow() && last.time > self.time);
        if is_newer {
            let message = format!("`{branch}` holds a render of {}, which is newer than this checkout", last.id);
            return Err(Diagnostic::error("stale-source", Origin::NONE, message)
                .with_hint("run it on the newest commit; to go back, revert in the sources"));
        }
        Ok(())
    }
}

/// The recorded commit must be what was rendered. An untracked or ignored file matters only if the render read it.
pub(crate) fn refuse_dirty(git: &Git, sources: &Recording, output: &str) -> Result<(), Diagnostic> {
    let repository = git.repository();
    let mut options = StatusOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true);
    let statuses =
        repository.statuses(Some(&mut options)).map_err(|error| git_failure("read the work tree's status", &error))?;
    let read = sources.files();
    let dirty = statuses.iter().filter_map(|entry| {
        let file = path::below(&git.prefix, &String::from_utf8_lossy(entry.path_bytes()))?.to_owned();
        let matters =
            if entry.status() == Status::WT_NEW { read.contains(&file) } else { path::below(output, &file).is_none() };
        matters.then_some(file)
    });
    let tracked = repository.index().map_err(|error| git_failure("read the index", &error))?;
    // A chart's built dependencies are pinned by its Chart.lock, and an ignore file often ignores itself.
    let is_local = |file: &&String| {
        let full = path::join(&git.prefix, file);
        let is_exempt = full.ends_with(".tgz") || path::split(&full).1.starts_with('.');
        !is_exempt && tracked.get_path(full.as_ref(), 0).is_none() && repository.is_path_ignored(&full).unwrap_or(false)
    };
    let dirty: Vec<_> = dirty.chain(read.iter().filter(is_local).cloned()).collect();
    dirty.first().map_or(Ok(()), |first| {
        let message = format!("the source is dirty, with uncommitted changes to {}", listed(&dirty));
        Err(Diagnostic::error("dirty-source", Origin::of_file(first), message)
            .with_hint("commit or stash them: the render names the commit that it came from"))
    })
}

/// Moving a branch under a work tree would leave that tree looking changed.
pub(super) fn refuse_checked_out(git: &Git, branch: &str) -> Result<(), Diagnostic> {
    let repository = git.repository();
    let main = Repository::open(repository.commondir()).ok().filter(|main| !main.is_bare());
    let linked = std::fs::read_dir(repository.commondir().join("worktrees")).into_iter().flatten().flatten();
    let wanted = format!("refs/heads/{branch}");
    let is_on_branch = |checkout: &Repository| {
        checkout.find_reference("HEAD").is_ok_and(|head| head.symbolic_target_bytes() == Some(wanted.as_bytes()))
    };
    let Some(checkout) =
        main.into_iter().chain(linked.filter_map(|entry| Repository::open(entry.path()).ok())).find(is_on_branch)
    else {
        return Ok(());
    };
    let message =
        format!("the branch `{branch}` is checked out in {}", checkout.workdir().unwrap_or(checkout.path()).display());
    Err(Diagnostic::error("invalid-branch", Origin::NONE, message)
        .with_hint("choose another branch, or switch that work tree to one; `parbake render` writes to the work tree"))
}
