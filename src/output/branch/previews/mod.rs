//! The branch that holds previews, each in a directory of its own. No file is shared between them.

mod record;
mod stored;

use std::time::Duration;

pub(super) use record::RECORD_FILE;
pub(crate) use record::{Preview, Ttl};
pub(crate) use stored::{Edit, StoredPreviews};

use super::order::Order;
use super::remote::{Refs, Remote};
use super::source_commit::RawCommit;
use super::{Branch, Record, SourceCommit, check_usable, objects};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::source::Git;
use crate::source::git::git_failure;

/// An attempt is lost only to another run's success, so this many can push at once.
const MAX_ATTEMPTS: u64 = 256;
/// A push also fails while another holds the lock on a branch that has not moved yet.
const MAX_REFUSALS: u64 = 3;
/// Marks the commits that parbake makes on the branch.
const TRAILER: &str = "Previews";

pub(crate) struct PreviewBranch<'a> {
    remote: Remote<'a>,
    branch: Branch,
    pushes: bool,
}

enum Published {
    Done,
    Moved,
    Refused(Diagnostic),
}

impl<'a> PreviewBranch<'a> {
    pub fn new(git: &'a Git, name: &str, remote: &'a str, pushes: bool) -> Result<Self, Diagnostic> {
        let branch = Branch { name: name.to_owned(), directory: String::new() };
        check_usable(git, &branch, "").map_err(|problem| problem.with_hint("try `--branch preview-environments`"))?;
        Ok(Self { remote: Remote { git, name: remote }, branch, pushes })
    }

    /// The newest that is known: the remote's if `fetches`, unless the local branch is ahead of it.
    pub fn read(&self, fetches: bool, warnings: &mut Vec<Diagnostic>) -> Checked<StoredPreviews<'a>> {
        let (local, known) = (self.local(), self.tracking());
        let theirs = match (fetches && self.has_remote()).then(|| self.fetch()) {
            None => known,
            Some(Ok(fetched)) => fetched,
            Some(Err(problem)) if local.is_none() && known.is_none() => return Err(problem.into()),
            Some(Err(problem)) => {
                let message = format!("the remote `{}` is out of reach, so this may be out of date", self.remote.name);
                let warning = Diagnostic::warning(Code::GitFailed, Origin::NONE, message);
                warnings.push(warning.with_note(Origin::NONE, problem.message()));
                known
            }
        };
        self.open(self.newer(local, theirs, warnings))
    }

    /// Commits what `plan` makes of the branch, and plans again if another run was first. Gives the commit, if any.
    pub fn change(
        &self,
        warnings: &mut Vec<Diagnostic>,
        mut plan: impl FnMut(&StoredPreviews) -> Checked<Edit>,
    ) -> Checked<Option<String>> {
        let git = self.remote.git;
        let work_trees = git.text(&["worktree", "list", "--porcelain"]);
        check_usable(git, &self.branch, &work_trees.map_err(|error| git_failure("list the work trees", &error))?)?;
        let mut refusals = 0;
        for attempt in 1..=MAX_ATTEMPTS {
            let (local, mut notes) = (self.local(), Vec::new());
            let base = if self.pushes { self.fetch()? } else { self.newer(local.clone(), self.tracking(), &mut notes) };
            let edit = plan(&self.open(base.clone())?)?;
            let files: Vec<_> = edit.files.iter().map(|(file, change)| (file.clone(), change)).collect();
            let message = format!("{}\n\n{TRAILER}: {}\n", edit.subject, edit.names.join(" "));
            let write = || objects::write_render(git, base.as_deref(), &files, &message);
            let commit = (!files.is_empty()).then(write).transpose()?;
            let published = match &commit {
                None => Published::Done,
                Some(commit) if self.pushes => self.push(base.as_deref(), commit)?,
                Some(commit) => self.move_local(local.as_deref(), commit),
            };
            match published {
                Published::Done => {
                    if let Some(tip) = commit.as_ref().or(base.as_ref()).filter(|_| self.pushes) {
                        notes.extend(self.follow(local, tip));
                    }
                    warnings.append(&mut notes);
                    return Ok(commit);
                }
                Published::Moved => refusals = 0,
                Published::Refused(problem) if refusals + 1 == MAX_REFUSALS => return Err(problem.into()),
                Published::Refused(_) => refusals += 1,
            }
            tracing::info!(attempt, "the branch did not take the commit; building on its tip again");
            let spread = 50 * attempt.min(20);
            std::thread::sleep(Duration::from_millis(200 * refusals + getrandom::u64().unwrap_or(attempt) % spread));
        }
        let message = format!("the branch moved under each of {MAX_ATTEMPTS} attempts");
        let problem = Diagnostic::error(Code::GitFailed, Origin::NONE, message);
        Err(problem.with_hint("run it again, with fewer writers at once").into())
    }

    /// Refuses another project's preview, and a late run of an older commit. A pull request may be force-pushed.
    pub fn check_order(&self, name: &str, stored: &Preview, source: &SourceCommit) -> Result<(), Diagnostic> {
        let Remote { git, name: remote } = self.remote;
        let order =
            Order { git, remote: Remote { git, name: remote }, source, accepts_rewrite: true, pushes: self.pushes };
        let last = Record {
            render: String::new(),
            source: stored.source.clone(),
            merged: Vec::new(),
            project: stored.project.clone(),
            environment: None,
        };
        order.check(name, &last).map_err(|problem| match problem.is(Code::StaleSource) {
            true => problem.with_hint("run it on the newest commit; to go back, push this one to a branch first"),
            false => problem.with_hint("give it another name, or each project a `--branch` of its own"),
        })
    }

    /// Whether this clone has the commit that a preview was rendered from, or can fetch it.
    pub fn obtain_source(&self, preview: &Preview, fetches: bool) -> bool {
        let is_there = || self.remote.git.find_commit(&preview.source).is_some();
        if fetches && !is_there() {
            self.remote.fetch_source(&preview.source);
        }
        is_there()
    }

    fn open(&self, tip: Option<String>) -> Checked<StoredPreviews<'a>> {
        Ok(StoredPreviews::open(self.remote.git, &self.branch.name, tip)?)
    }

    fn local(&self) -> Option<String> {
        self.remote.git.find_commit(&self.branch.head_ref())
    }

    fn tracking(&self) -> Option<String> {
        self.remote.git.find_commit(&self.remote.tracking_ref(&self.branch.name))
    }

    /// A clone may have no `origin`. Any other name was asked for, and may be an address.
    fn has_remote(&self) -> bool {
        self.remote.name != "origin" || self.remote.git.text(&["remote", "get-url", "origin"]).is_ok()
    }

    fn fetch(&self) -> Result<Option<String>, Diagnostic> {
        Ok(self.remote.fetch(&[self.branch.head_ref()])?.into_values().next())
    }

    fn newer(&self, local: Option<String>, theirs: Option<String>, warnings: &mut Vec<Diagnostic>) -> Option<String> {
        let (Some(own), Some(other)) = (&local, &theirs) else { return local.or(theirs) };
        if self.remote.git.is_ancestor(own, other) {
            return theirs;
        }
        if !self.remote.git.is_ancestor(other, own) {
            let message = format!("the local `{}` is used, and it has diverged from the remote's", self.branch.name);
            warnings.push(self.diverged(message));
        }
        local
    }

    fn diverged(&self, message: String) -> Diagnostic {
        Diagnostic::warning(Code::DivergedBranch, Origin::NONE, message)
            .with_hint(format!("if its own commits are not needed, run `git branch -D {}`", self.branch.name))
    }

    fn push(&self, base: Option<&str>, commit: &str) -> Result<Published, Diagnostic> {
        let name = self.branch.head_ref();
        let Err(refusal) = self.remote.push(&Refs::from([(name, commit.to_owned())])) else {
            return Ok(Published::Done);
        };
        Ok(match self.fetch()? {
            // The push went through, and only its answer was lost.
            Some(tip) if self.remote.git.is_ancestor(commit, &tip) => Published::Done,
            tip if tip.as_deref() == base => Published::Refused(refusal),
            _ => Published::Moved,
        })
    }

    fn move_local(&self, from: Option<&str>, to: &str) -> Published {
        let (name, from) = (self.branch.head_ref(), from.unwrap_or_default());
        let arguments = ["-c", "core.filesRefLockTimeout=5000", "update-ref", "-m", "parbake preview", &name, to, from];
        match self.remote.git.text(&arguments) {
            Ok(_) => Published::Done,
            Err(_) if self.local().unwrap_or_default() != from => Published::Moved,
            Err(error) => Published::Refused(git_failure("update the local branch", &error)),
        }
    }

    /// Moves the local branch, which was at `local`, to the remote's `tip`. Warns of what was never pushed.
    fn follow(&self, local: Option<String>, tip: &str) -> Option<Diagnostic> {
        let (git, name) = (self.remote.git, &self.branch.name);
        let Some(own) = local.as_deref().filter(|own| !git.is_ancestor(own, tip)) else {
            // Other runs in this clone may have moved it meanwhile, but only forwards.
            let mut from = local;
            while matches!(self.move_local(from.as_deref(), tip), Published::Moved) {
                from = Some(self.local().filter(|moved| git.is_ancestor(moved, tip))?);
            }
            return None;
        };
        let lost = git.text(&["rev-list", own, "--not", tip, "--"]).ok()?;
        if !lost.lines().all(|id| RawCommit::read(git, id).is_ok_and(|commit| commit.trailer(TRAILER).is_some())) {
            return Some(
                self.diverged(format!("the local `{name}` has commits that the remote lacks, so it is left as it is")),
            );
        }
        matches!(self.move_local(Some(own), tip), Published::Done).then(|| {
            let message = format!("the local `{name}` had previews that the remote lacks, and now follows the remote");
            Diagnostic::warning(Code::DivergedBranch, Origin::NONE, message)
                .with_hint(format!("it was at {own:.12}; repeat with `--push` what should be deployed"))
        })
    }
}
