//! Fetches and pushes with the user's `git`, so that their credentials and settings work.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use git2::Oid;

use crate::diagnostic::{Diagnostic, Origin};
use crate::source::Git;

pub(crate) struct Remote<'a> {
    pub git: &'a Git,
    pub name: &'a str,
}

impl Remote<'_> {
    pub(super) fn tracking_ref(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    /// The tips of those of the branches that the remote has, with their commits fetched.
    pub(super) fn fetch<'b>(
        &self,
        branches: impl Iterator<Item = &'b str>,
    ) -> Result<BTreeMap<String, Oid>, Diagnostic> {
        let wanted: Vec<_> = branches.map(|branch| format!("refs/heads/{branch}")).collect();
        let listing = self.run(&["ls-remote"], &wanted)?;
        let listed = listing
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .filter(|(_, name)| wanted.iter().any(|other| other == name));
        let tips: BTreeMap<_, Oid> = listed
            .filter_map(|(id, name)| Some((name.strip_prefix("refs/heads/")?.to_owned(), id.parse().ok()?)))
            .collect();
        let lacking = tips.iter().filter(|(_, id)| self.git.repository().find_commit(**id).is_err());
        let lacking: Vec<_> = lacking.map(|(branch, _)| format!("refs/heads/{branch}")).collect();
        if !lacking.is_empty() {
            // Only objects are wanted: with no refs to update, shards in one clone cannot get in each other's way.
            self.run(
                &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="],
                &lacking,
            )?;
        }
        Ok(tips)
    }

    /// Never forces. All branches move, or none.
    pub(super) fn push(&self, updates: &[(&str, Oid)]) -> Result<(), Diagnostic> {
        let refspecs: Vec<_> = updates.iter().map(|(branch, commit)| format!("{commit}:refs/heads/{branch}")).collect();
        match refspecs.len() {
            0 => Ok(()),
            1 => self.run(&["push", "--quiet"], &refspecs).map(drop),
            _ => self.run(&["push", "--quiet", "--atomic"], &refspecs).map(drop),
        }
    }

    fn run(&self, command: &[&str], references: &[String]) -> Result<String, Diagnostic> {
        let failure = |cause: &str| {
            Diagnostic::error("git-failed", Origin::NONE, format!("`git {}` failed: {}", command[0], cause.trim()))
                .with_hint(format!(
                    "check that `git push {}` works here; a workflow needs `permissions: {{contents: write}}`",
                    self.name
                ))
        };
        let mut git = Command::new("git");
        git.current_dir(&self.git.top).args(command).args(["--", self.name]).args(references).stdin(Stdio::null());
        let output = git.output().map_err(|error| failure(&error.to_string()))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(failure(&String::from_utf8_lossy(&output.stderr))),
        }
    }
}
