//! The last commit that touched a path.

use std::path::Path;

use git2::{Commit, ErrorCode, Repository};

use super::{Git, run_for_text};
use crate::source::path;

const SHALLOW: &str = "this is a shallow clone, so the commit could be a wrong one";

impl Git {
    /// The commit that `git log -1 <start> -- <inside>` names.
    pub(in crate::source) fn last_commit(&self, start: &str, inside: &str) -> Result<String, String> {
        let full = path::join(&self.prefix, inside);
        // A render must work without `git`, which is asked only about a repository that libgit2 cannot read.
        let found = match Repository::open(&self.top) {
            Ok(repository) if repository.is_shallow() => return Err(SHALLOW.to_owned()),
            Ok(repository) => walk(&repository, start, &full).or_else(|_| self.ask_git(start, &full))?,
            Err(_) => self.ask_git(start, &full)?,
        };
        found.ok_or_else(|| format!("`{inside}` is not committed"))
    }

    fn ask_git(&self, start: &str, full: &str) -> Result<Option<String>, String> {
        let ask = |arguments: &[&str]| {
            run_for_text(&mut self.offline_command(arguments), b"").map_err(|error| error.to_string())
        };
        if ask(&["rev-parse", "--is-shallow-repository"])? == "true" {
            return Err(SHALLOW.to_owned());
        }
        let start = self.find_commit(start).ok_or("the repository has no commit yet")?;
        let pathspec = if full.is_empty() { "." } else { full };
        if ask(&["--literal-pathspecs", "ls-tree", &start, "--", pathspec])?.is_empty() {
            return Ok(None);
        }
        ask(&["--literal-pathspecs", "rev-list", "-1", &start, "--", pathspec]).map(Some)
    }
}

fn walk(repository: &Repository, start: &str, full: &str) -> Result<Option<String>, git2::Error> {
    let content = |commit: &Commit| match full.is_empty() {
        true => Ok(Some((commit.tree_id(), 0))),
        false => match commit.tree()?.get_path(Path::new(full)) {
            Ok(entry) => Ok(Some((entry.id(), entry.filemode()))),
            // A tree that a partial clone lacks is an error of another class.
            Err(error) if error.code() == ErrorCode::NotFound && error.class() == git2::ErrorClass::Tree => Ok(None),
            Err(error) => Err(error),
        },
    };
    let mut commit = repository.revparse_single(start)?.peel_to_commit()?;
    let Some(wanted) = content(&commit)? else { return Ok(None) };
    // Like Git, follow the first parent that already had this content.
    'history: loop {
        for position in 0..commit.parent_count() {
            let parent = commit.parent(position)?;
            if content(&parent)? == Some(wanted) {
                commit = parent;
                continue 'history;
            }
        }
        return Ok(Some(commit.id().to_string()));
    }
}
