//! What must hold in a repository before a render is committed.

use git2::{Oid, Repository, Status, StatusOptions};

use crate::diagnostic::{Diagnostic, Origin, listed};
use crate::source::{Git, Recording, git_failure, path};

const TRAILER: &str = "Source-Commit: ";

/// The commit that a render was made from.
pub(crate) struct SourceCommit {
    id: String,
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
        Ok(Self { id: commit.id().to_string(), subject })
    }

    pub(super) fn message(&self) -> String {
        format!("Render {:.7}: {}\n\n{TRAILER}{}\n", self.id, self.subject, self.id)
    }

    /// A late or repeated run must not put an old render on top of a newer one.
    pub(super) fn refuse_rollback(&self, git: &Git, branch: &str, tip: Option<Oid>) -> Result<(), Diagnostic> {
        let repository = git.repository();
        let message = tip.and_then(|tip| {
            Some(String::from_utf8_lossy(repository.find_commit(tip).ok()?.message_bytes()).into_owned())
        });
        let recorded = message
            .and_then(|message| message.lines().find_map(|line| line.strip_prefix(TRAILER)?.parse::<Oid>().ok()));
        let is_newer = |recorded: &Oid| {
            self.id.parse().is_ok_and(|own| repository.graph_descendant_of(*recorded, own).unwrap_or(false))
        };
        recorded.filter(is_newer).map_or(Ok(()), |newer| {
            let message = format!("`{branch}` holds a render of {newer}, which is newer than this checkout");
            Err(Diagnostic::error("stale-source", Origin::NONE, message)
                .with_hint("run it on the newest commit; to go back, revert in the sources"))
        })
    }
}

/// The recorded commit must be what was rendered. An untracked file matters only if the render read it.
pub(crate) fn refuse_dirty(git: &Git, sources: &Recording, output: &str) -> Result<(), Diagnostic> {
    let repository = git.repository();
    let mut options = StatusOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true);
    let statuses =
        repository.statuses(Some(&mut options)).map_err(|error| git_failure("read the work tree's status", &error))?;
    let dirty = statuses.iter().filter_map(|entry| {
        let file = path::below(&git.prefix, &String::from_utf8_lossy(entry.path_bytes()))?.to_owned();
        let matters = if entry.status() == Status::WT_NEW {
            sources.was_read(&file)
        } else {
            path::below(output, &file).is_none()
        };
        matters.then_some(file)
    });
    let dirty: Vec<_> = dirty.collect();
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
