//! Output on Git branches. Only objects and those branches are written, never the work tree or the index.

mod remote;
mod state;

use git2::{IndexEntry, IndexTime, Oid, Reference, Signature};

pub(crate) use remote::Remote;
pub(crate) use state::{SourceCommit, refuse_dirty};

use super::{Action, Changes};
use crate::diagnostic::{Diagnostic, Origin};
use crate::source::{Git, GitTree, git_failure, path};

pub(crate) struct Branch {
    pub name: String,
    /// The part of the output that it holds: one environment's directory, or all of it.
    directory: String,
    /// The local branch as it was when last looked at.
    local: Option<Oid>,
    /// The remote's.
    published: Option<Oid>,
    /// The commit to build on, and after [`Branches::commit`] the new one.
    pub tip: Option<Oid>,
}

pub(crate) struct Branches<'a> {
    git: &'a Git,
    remote: &'a Remote<'a>,
    pub list: Vec<Branch>,
}

impl<'a> Branches<'a> {
    /// With `{env}` in the pattern, one branch for each of the `environments`.
    pub fn new(git: &'a Git, remote: &'a Remote<'a>, pattern: &str, environments: &[&str]) -> Result<Self, Diagnostic> {
        let directories = if pattern.contains("{env}") { environments } else { &[""] };
        let branch = |directory: &&str| {
            let name = pattern.replace("{env}", directory);
            if name == "HEAD"
                || name.starts_with('-')
                || name.contains('{')
                || !Reference::is_valid_name(&format!("refs/heads/{name}"))
            {
                let problem =
                    Diagnostic::error("invalid-branch", Origin::NONE, format!("`{name}` is not a valid branch name"));
                return Err(problem.with_hint("try `--branch 'rendered/{env}'`; `{env}` is the only placeholder"));
            }
            state::refuse_checked_out(git, &name)?;
            Ok(Branch { name, directory: (*directory).to_owned(), local: None, published: None, tip: None })
        };
        Ok(Self { git, remote, list: directories.iter().map(branch).collect::<Result<_, _>>()? })
    }

    /// Finds the commits to build on, after fetching them if asked, and returns their files as one output tree.
    pub fn refresh(&mut self, fetches: bool) -> Result<GitTree, Diagnostic> {
        let fetched =
            fetches.then(|| self.remote.fetch(self.list.iter().map(|branch| branch.name.as_str()))).transpose()?;
        let repository = self.git.repository();
        for branch in &mut self.list {
            branch.local = repository.refname_to_id(&format!("refs/heads/{}", branch.name)).ok();
            branch.published = match &fetched {
                Some(fetched) => fetched.get(&branch.name).copied(),
                None => repository.refname_to_id(&self.remote.tracking_ref(&branch.name)).ok(),
            };
            let descends = |commit, ancestor| repository.graph_descendant_of(commit, ancestor).unwrap_or(false);
            branch.tip = match (branch.local, branch.published) {
                (Some(local), Some(published))
                    if descends(published, local) || (fetches && !descends(local, published)) =>
                {
                    Some(published)
                }
                (local, published) => local.or(published),
            };
        }
        drop(repository);
        self.git.mounted(self.list.iter().map(|branch| (branch.directory.as_str(), branch.tip)))
    }

    /// Makes a commit for each branch that `changes` touch, moving no branch yet. Returns their positions.
    pub fn commit(&mut self, changes: &Changes, source: &SourceCommit) -> Result<Vec<usize>, Diagnostic> {
        let mut changed = Vec::new();
        for (position, branch) in self.list.iter_mut().enumerate() {
            let own: Vec<_> = changes
                .iter()
                .filter_map(|(file, change)| Some((path::below(&branch.directory, &file)?.to_owned(), change)))
                .collect();
            if own.is_empty() {
                continue;
            }
            source.may_follow(self.git, &branch.name, branch.tip)?;
            let (mut index, (author, committer)) = (self.git.index_of(branch.tip)?, identity(self.git)?);
            let repository = self.git.repository();
            let mut build = || {
                for (file, change) in &own {
                    match change.action {
                        Action::Delete => index.remove(file.as_ref(), 0)?,
                        Action::Create | Action::Update => {
                            index.add(&index_entry(file, repository.blob(change.text.as_bytes())?))?
                        }
                    }
                }
                let tree = repository.find_tree(index.write_tree_to(&repository)?)?;
                let parent = branch.tip.map(|tip| repository.find_commit(tip)).transpose()?;
                repository.commit(None, &author, &committer, &source.message(), &tree, &Vec::from_iter(&parent))
            };
            branch.tip = Some(build().map_err(|error| git_failure("write the commit", &error))?);
            changed.push(position);
        }
        Ok(changed)
    }

    /// Pushes every branch that is ahead of the remote's. `false` if someone else pushed first.
    pub fn push(&self) -> Result<bool, Diagnostic> {
        let ahead = self.list.iter().filter(|branch| branch.tip != branch.published);
        let updates: Vec<_> = ahead.filter_map(|branch| Some((branch.name.as_str(), branch.tip?))).collect();
        let Err(refusal) = self.remote.push(&updates) else { return Ok(true) };
        let now = self.remote.fetch(self.list.iter().map(|branch| branch.name.as_str()))?;
        if self.list.iter().any(|branch| now.get(&branch.name).copied() != branch.published) {
            Ok(false)
        } else {
            Err(refusal)
        }
    }

    /// Moves each local branch forward to its tip. `false` if another run moved one first.
    pub fn advance(&self, warnings: &mut Vec<Diagnostic>) -> Result<bool, Diagnostic> {
        let repository = self.git.repository();
        for (branch, tip) in self
            .list
            .iter()
            .filter(|branch| branch.tip != branch.local)
            .filter_map(|branch| Some((branch, branch.tip?)))
        {
            let (name, reason) = (format!("refs/heads/{}", branch.name), "parbake commit");
            let moved = match branch.local {
                None => repository.reference(&name, tip, false, reason),
                Some(local) if repository.graph_descendant_of(tip, local).unwrap_or(false) => {
                    repository.reference_matching(&name, tip, true, local, reason)
                }
                Some(_) => {
                    let message = format!(
                        "the local `{}` has commits that the remote lacks, so it is left as it is",
                        branch.name
                    );
                    warnings.push(
                        Diagnostic::warning("diverged-branch", Origin::NONE, message)
                            .with_hint("delete it if they are only earlier renders"),
                    );
                    continue;
                }
            };
            match moved {
                Ok(_) => {}
                Err(error)
                    if error.code() == git2::ErrorCode::Locked
                        || repository.refname_to_id(&name).ok() != branch.local =>
                {
                    return Ok(false);
                }
                Err(error) => return Err(git_failure(&format!("update the branch `{}`", branch.name), &error)),
            }
        }
        Ok(true)
    }
}

fn identity(git: &Git) -> Result<(Signature<'static>, Signature<'static>), Diagnostic> {
    let config = git.repository().config();
    let setting = |role: &str, field: &str| {
        let configured = || config.as_ref().ok()?.get_string(&format!("user.{}", field.to_lowercase())).ok();
        std::env::var(format!("GIT_{role}_{field}")).ok().or_else(configured)
    };
    let signature = |role| Signature::now(&setting(role, "NAME")?, &setting(role, "EMAIL")?).ok();
    let (author, committer) = (signature("AUTHOR"), signature("COMMITTER"));
    author.clone().or(committer.clone()).zip(committer.or(author)).ok_or_else(|| {
        Diagnostic::error("no-identity", Origin::NONE, "Git has no identity to commit as")
            .with_hint("set one with `git config user.name ...` and `git config user.email ...`")
    })
}

fn index_entry(file: &str, id: Oid) -> IndexEntry {
    let never = IndexTime::new(0, 0);
    IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: 0o100_644,
        uid: 0,
        gid: 0,
        file_size: 0,
        id,
        flags: 0,
        flags_extended: 0,
        path: file.into(),
    }
}
