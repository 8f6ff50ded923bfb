//! Whether a source commit may replace the one last rendered. Only ancestry decides, since commit times can lie.

use super::remote::Remote;
use super::source_commit::RawCommit;
use super::{Record, SourceCommit};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::project::FILE_NAMES;
use crate::source::{Git, path};

/// How far to deepen a shallow clone at first. Most runs find the last render's source within it.
const NEAR: &str = "--deepen=64";
/// Git's number for all of the history. Unlike `--unshallow`, it works after another run has fetched that.
const ALL: &str = "--depth=2147483647";

pub(super) struct Order<'a> {
    pub git: &'a Git,
    pub remote: Remote<'a>,
    pub source: &'a SourceCommit,
    pub accepts_rewrite: bool,
    pub pushes: bool,
}

impl Order<'_> {
    /// Refuses to replace the render of another project, or of a commit that the source does not contain.
    pub fn check(&self, branch: &str, last: &Record) -> Result<(), Diagnostic> {
        self.check_project(branch, last)?;
        if self.contains(last) || (!self.accepts_rewrite && self.contains_after_deepening(last, NEAR)) {
            return Ok(());
        }
        if self.git.find_commit(&last.source).is_none() {
            self.remote.fetch_source(&last.source);
        }
        if self.git.is_ancestor(&self.source.id, &last.source) {
            // A late or repeated run differs from a force-push backwards in that no branch points at its commit.
            if self.accepts_rewrite && (!self.pushes || self.remote.has_source_branch_at(&self.source.id)) {
                return Ok(());
            }
            let message = format!("`{branch}` holds a render of {}, which is newer than this checkout", last.source);
            return Err(Diagnostic::error(Code::StaleSource, Origin::NONE, message).with_hint(
                "run it on the newest commit; to go back, revert in the sources, or force-push them and pass `--accept-rewrite`",
            ));
        }
        if self.accepts_rewrite || self.contains_after_deepening(last, ALL) {
            return Ok(());
        }
        let (cause, remedy) = match self.git.is_shallow() && !self.cut_off_parents().is_empty() {
            true => ("this shallow clone cannot tell whether that is newer", "run `git fetch --unshallow`"),
            false => ("that is not in this checkout's history, so it may be newer", "pull, and run it again"),
        };
        let message = format!("`{branch}` holds a render of {}, and {cause}", last.source);
        Err(Diagnostic::error(Code::StaleSource, Origin::NONE, message).with_hint(format!(
            "{remedy}; after a force-push, a rebase or a change of branch, pass `--accept-rewrite`"
        )))
    }

    /// A pull request's test merge is made anew for each push, so a merge counts once all that it merged is there.
    pub fn contains(&self, last: &Record) -> bool {
        let is_reachable = |commit: &String| self.git.is_ancestor(commit, &self.source.id);
        if is_reachable(&last.source) {
            return true;
        }
        let cut_off = self.cut_off_parents();
        let is_later_merge = !last.merged.is_empty()
            && !last.merged.contains(&self.source.id)
            && last.merged.iter().all(|id| cut_off.contains(id) || is_reachable(id));
        cut_off.contains(&last.source) || is_later_merge
    }

    fn contains_after_deepening(&self, last: &Record, depth: &str) -> bool {
        if self.cut_off_parents().is_empty() {
            return false;
        }
        self.remote.deepen(&roots(self.git, &self.source.id), depth);
        self.contains(last)
    }

    /// The ancestors of the source at which a shallow clone ends.
    fn cut_off_parents(&self) -> Vec<String> {
        let roots = roots(self.git, &self.source.id);
        let commits = roots.iter().filter_map(|root| RawCommit::read(self.git, root).ok());
        commits.flat_map(|commit| commit.fields("parent").map(str::to_owned).collect::<Vec<_>>()).collect()
    }

    fn check_project(&self, branch: &str, last: &Record) -> Result<(), Diagnostic> {
        // If its project file is gone, the project has only moved.
        let has_file = |name: &&str| {
            let file = path::normalize(&path::join(&last.project, name)).unwrap_or_default();
            self.git.text(&["rev-parse", "--verify", &format!("{}:{file}", self.source.id)]).is_ok()
        };
        if last.project == self.source.project || !FILE_NAMES.iter().any(has_file) {
            return Ok(());
        }
        let message =
            format!("`{branch}` holds the output of the project in `{}`, which this would delete", last.project);
        Err(Diagnostic::error(Code::InvalidBranch, Origin::NONE, message)
            .with_hint("give each project a `--branch` of its own"))
    }

    /// The last render at or below `tip`, which a shallow clone may have to fetch.
    pub fn last_render(&self, tip: &str) -> Result<Option<Record>, Diagnostic> {
        match Record::last(self.git, tip)? {
            None if self.git.is_shallow() => {
                self.remote.deepen(&roots(self.git, tip), ALL);
                Record::last(self.git, tip)
            }
            found => Ok(found),
        }
    }
}

/// The commits at which this clone's history of `commit` ends.
fn roots(git: &Git, commit: &str) -> Vec<String> {
    git.text(&["rev-list", "--max-parents=0", commit, "--"]).unwrap_or_default().lines().map(str::to_owned).collect()
}
