//! Fetches and pushes with the user's `git`, so that their credentials and settings work.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::source::Git;
use crate::source::git::run_for_text;

/// Only objects are wanted: with no refs to update, shards in one clone cannot get in each other's way.
const FETCH: [&str; 6] =
    ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="];

/// Commit ids by full ref name.
pub(super) type Refs = BTreeMap<String, String>;

pub(super) struct Remote<'a> {
    pub git: &'a Git,
    pub name: &'a str,
}

/// Those of the `wanted` refs that lines of `<id> <tab> <name>` list.
pub(super) fn parse_refs(listing: &str, wanted: &[String]) -> Refs {
    let listed = listing.lines().filter_map(|line| line.split_once('\t'));
    let listed = listed.map(|(id, name)| (name.to_owned(), id.to_owned()));
    listed.filter(|(name, _)| wanted.contains(name)).collect()
}

impl Remote<'_> {
    pub(super) fn tracking_ref(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    /// Those of the refs that the remote has.
    pub(super) fn list(&self, wanted: &[String]) -> Result<Refs, Diagnostic> {
        Ok(parse_refs(&self.run(&["ls-remote"], wanted)?, wanted))
    }

    /// [`Remote::list`], with their commits fetched.
    pub(super) fn fetch(&self, wanted: &[String]) -> Result<Refs, Diagnostic> {
        let tips = self.list(wanted)?;
        // Another run may be halfway through fetching a commit, so its mere presence proves nothing.
        let is_complete = |id: &str| {
            let mut check = self.git.offline_command(&["rev-list", "--quiet", "--objects", id, "--not", "--all"]);
            run_for_text(&mut check, b"").is_ok()
        };
        let lacking: Vec<_> = tips.iter().filter(|(_, id)| !is_complete(id)).map(|(name, _)| name.clone()).collect();
        if !lacking.is_empty() {
            self.run(&FETCH, &lacking)?;
        }
        Ok(tips)
    }

    /// Never forces. All refs move, or none.
    pub(super) fn push(&self, updates: &Refs) -> Result<(), Diagnostic> {
        let refspecs: Vec<_> = updates.iter().map(|(name, commit)| format!("{commit}:{name}")).collect();
        match refspecs.len() {
            0 => Ok(()),
            1 => self.run(&["push", "--quiet"], &refspecs).map(drop),
            _ => self.run(&["push", "--quiet", "--atomic"], &refspecs).map(drop),
        }
    }

    /// Tries to fetch a source commit, which is gone if its history was rewritten.
    pub(super) fn fetch_source(&self, commit: &str) {
        self.source_remotes().any(|remote| remote.run(&FETCH, &[commit.to_owned()]).is_ok());
    }

    /// Tries to fetch the history below the commits at which a shallow clone ends, as far as the flag `depth` says.
    pub(super) fn deepen(&self, roots: &[String], depth: &str) {
        const ATTEMPTS: u64 = 3;
        let command = [&FETCH[..], &[depth]].concat();
        // Shards in one clone compete for the lock on its list of shallow commits.
        for attempt in 0..ATTEMPTS {
            std::thread::sleep(Duration::from_millis(200 * attempt));
            if self.source_remotes().any(|remote| remote.run(&command, roots).is_ok()) {
                return;
            }
        }
    }

    pub(super) fn has_source_branch_at(&self, commit: &str) -> bool {
        let mut listings = self.source_remotes().filter_map(|remote| remote.run(&["ls-remote"], &[]).ok());
        listings.any(|listing| {
            let mut refs = listing.lines().filter_map(|line| line.split_once('\t'));
            refs.any(|(id, name)| id == commit && !name.starts_with("refs/tags/"))
        })
    }

    /// The output may go to another repository than the one that the sources came from.
    fn source_remotes(&self) -> impl Iterator<Item = Remote<'_>> {
        let names = ["origin"].into_iter().chain(Some(self.name).filter(|name| *name != "origin"));
        names.map(|name| Remote { git: self.git, name })
    }

    fn run(&self, command: &[&str], references: &[String]) -> Result<String, Diagnostic> {
        run_for_text(self.git.command(command).args(["--", self.name]).args(references), b"").map_err(|error| {
            Diagnostic::error(Code::GitFailed, Origin::NONE, format!("`git {}` failed: {error}", command[0])).with_hint(
                format!(
                    "check that `git push {}` works here; a workflow needs `permissions: {{contents: write}}`",
                    self.name
                ),
            )
        })
    }
}
