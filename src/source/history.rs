//! What Git knows about a path.

use std::path::Path;

use git2::{Commit, Oid, Repository};

use super::path;

/// A repository, and the way from its top down to a directory of its work tree.
pub(super) fn discover(directory: &Path) -> Result<(Repository, String), String> {
    let repository = Repository::discover(directory).map_err(|error| match error.code() {
        git2::ErrorCode::NotFound => "the project is not in a Git repository".to_owned(),
        _ => error.message().to_owned(),
    })?;
    let top = repository.workdir().and_then(|top| top.canonicalize().ok());
    let prefix = top.and_then(|top| Some(directory.strip_prefix(top).ok()?.to_str()?.to_owned()));
    Ok((repository, prefix.ok_or("the project is not in the repository's work tree")?))
}

/// The commit that `git log -1 -- <inside>` names, starting at `start` or else at HEAD.
pub(super) fn last_commit(
    repository: &Repository,
    start: Option<Oid>,
    prefix: &str,
    inside: &str,
) -> Result<String, String> {
    if repository.is_shallow() {
        return Err("this is a shallow clone, so the commit could be a wrong one".to_owned());
    }
    let full = path::join(prefix, inside);
    let content = |commit: &Commit| match full.is_empty() {
        true => Some((commit.tree_id(), 0)),
        false => commit.tree().ok()?.get_path(Path::new(&full)).ok().map(|entry| (entry.id(), entry.filemode())),
    };
    let found = match start {
        Some(start) => repository.find_commit(start),
        None => repository.head().and_then(|head| head.peel_to_commit()),
    };
    let mut commit = found.map_err(|_| "the repository has no commit yet")?;
    let wanted = content(&commit).ok_or_else(|| format!("`{inside}` is not committed"))?;
    // Like Git, follow the first parent that already had this content.
    loop {
        let parents = commit.parent_ids().map(|parent| repository.find_commit(parent)).collect::<Result<Vec<_>, _>>();
        match parents
            .map_err(|error| error.message().to_owned())?
            .into_iter()
            .find(|parent| content(parent) == Some(wanted))
        {
            Some(parent) => commit = parent,
            None => return Ok(commit.id().to_string()),
        }
    }
}
