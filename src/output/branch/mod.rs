//! Output on Git branches. Only objects and refs are written, never the work tree or the index.
//!
//! A render that changes nothing makes no commit, yet must keep a late run of an older source out. So each branch has
//! a *marker*: a ref under `refs/parbake/` that names the newest source commit rendered to it, and moves with it.

mod objects;
mod order;
mod previews;
mod remote;
mod source_commit;

pub(crate) use previews::{Edit, Preview, PreviewBranch, StoredPreviews, Ttl};
pub(crate) use source_commit::{Record, SourceCommit};

use self::order::Order;
use self::remote::{Refs, Remote, parse_refs};
use super::Changes;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::source::git::{git_failure, run};
use crate::source::{Git, GitTree, Source, path};

struct Branch {
    name: String,
    /// The part of the output that it holds: one environment's directory, or all of it.
    directory: String,
}

impl Branch {
    fn head_ref(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    /// It outlives its branch, so it has no slash that could clash with a later branch's.
    fn marker_ref(&self) -> String {
        format!("refs/parbake/{}", self.name.replace('%', "%25").replace('/', "%2F"))
    }
}

/// How `commit` was asked to treat the branches.
pub(crate) struct BranchOptions<'a> {
    /// With `{env}`, one branch for each environment.
    pub pattern: &'a str,
    pub remote: &'a str,
    pub pushes: bool,
    pub accepts_rewrite: bool,
}

pub(crate) struct Branches<'a> {
    order: Order<'a>,
    list: Vec<Branch>,
    /// This clone's refs, as they were when last looked at.
    local: Refs,
    /// The refs to build on: the remote's when pushing.
    base: Refs,
    /// What they become.
    next: Refs,
}

impl<'a> Branches<'a> {
    pub fn new(
        git: &'a Git,
        source: &'a SourceCommit,
        options: &BranchOptions<'a>,
        environments: &[&str],
    ) -> Result<Self, Diagnostic> {
        let directories = if options.pattern.contains("{env}") { environments } else { &[""] };
        let branch = |directory: &&str| Branch {
            name: options.pattern.replace("{env}", directory),
            directory: (*directory).to_owned(),
        };
        let list: Vec<_> = directories.iter().map(branch).collect();
        let work_trees = git.text(&["worktree", "list", "--porcelain"]);
        let work_trees = work_trees.map_err(|error| git_failure("list the work trees", &error))?;
        list.iter().try_for_each(|branch| check_usable(git, branch, &work_trees))?;
        let BranchOptions { pushes, accepts_rewrite, .. } = *options;
        let order = Order { git, remote: Remote { git, name: options.remote }, source, accepts_rewrite, pushes };
        Ok(Self { order, list, local: Refs::new(), base: Refs::new(), next: Refs::new() })
    }

    /// Finds the commits to build on, and returns their files as one output tree.
    pub fn refresh(&mut self) -> Result<GitTree, Diagnostic> {
        let Order { git, remote, pushes, .. } = &self.order;
        self.local = self.read_local(&self.ref_names())?;
        self.base = if *pushes { remote.fetch(&self.ref_names())? } else { self.local.clone() };
        if !pushes {
            let names: Vec<_> = self.list.iter().map(|branch| remote.tracking_ref(&branch.name)).collect();
            let tracking = self.read_local(&names)?;
            for (branch, name) in self.list.iter().zip(&names) {
                if let Some(fetched) = tracking.get(name)
                    && self.local.get(&branch.head_ref()).is_none_or(|local| git.is_ancestor(local, fetched))
                {
                    self.base.insert(branch.head_ref(), fetched.clone());
                }
            }
        }
        self.next = self.base.clone();
        let tips =
            self.list.iter().filter_map(|branch| Some((&*branch.directory, &**self.base.get(&branch.head_ref())?)));
        let stored = git.mounted(tips)?;
        self.list.iter().try_for_each(|branch| check_no_previews(&stored, branch))?;
        Ok(stored)
    }

    /// Makes a commit for each branch that `changes` touch, moving no ref yet. Returns each one's name and commit.
    pub fn commit(&mut self, changes: &Changes) -> Result<Vec<(String, String)>, Diagnostic> {
        let (Order { git, source, .. }, mut made) = (&self.order, Vec::new());
        for branch in &self.list {
            let own: Vec<_> = changes
                .iter()
                .filter_map(|(file, change)| Some((path::below(&branch.directory, &file)?.to_owned(), change)))
                .collect();
            let last = self.last_render(branch, &self.base)?;
            let order = last.as_ref().map(|last| self.order.check(&branch.name, last)).transpose();
            let render = match last {
                _ if !own.is_empty() => {
                    order?;
                    let tip = self.base.get(&branch.head_ref()).map(String::as_str);
                    let commit = objects::write_render(git, tip, &own, &source.render_message(&branch.directory))?;
                    self.next.insert(branch.head_ref(), commit.clone());
                    made.push((branch.name.clone(), commit.clone()));
                    commit
                }
                Some(last) if order.is_ok() && last.source != source.id => last.render,
                _ => continue,
            };
            let parent = self.base.get(&branch.marker_ref()).map(String::as_str);
            self.next.insert(branch.marker_ref(), objects::write_marker(git, parent, &source.marker_message(&render))?);
        }
        Ok(made)
    }

    /// Pushes if asked, and moves the local branches. `false` if another run moved a branch first.
    pub fn publish(&self, warnings: &mut Vec<Diagnostic>) -> Result<bool, Diagnostic> {
        if !self.order.pushes {
            return self.move_local(warnings);
        }
        if !self.push(warnings)? {
            return Ok(false);
        }
        // Once pushed, it no longer matters which run moves the local branch.
        self.move_local(warnings)?;
        Ok(true)
    }

    fn ref_names(&self) -> Vec<String> {
        self.list.iter().flat_map(|branch| [branch.head_ref(), branch.marker_ref()]).collect()
    }

    fn read_local(&self, names: &[String]) -> Result<Refs, Diagnostic> {
        let mut arguments = vec!["for-each-ref", "--format=%(objectname)%09%(refname)"];
        arguments.extend(names.iter().map(String::as_str));
        let listing = self.order.git.text(&arguments).map_err(|error| git_failure("list the branches", &error))?;
        Ok(parse_refs(&listing, names))
    }

    /// The newest source rendered to a branch. After a reset or deletion its marker is of another render, and void.
    fn last_render(&self, branch: &Branch, refs: &Refs) -> Result<Option<Record>, Diagnostic> {
        let Some(tip) = refs.get(&branch.head_ref()) else { return Ok(None) };
        let Some(last) = self.order.last_render(tip)? else { return Ok(None) };
        let marker = refs.get(&branch.marker_ref()).and_then(|marker| Record::of(self.order.git, marker));
        Ok(Some(marker.filter(|marker| marker.render == last.render).unwrap_or(last)))
    }

    fn push(&self, warnings: &mut Vec<Diagnostic>) -> Result<bool, Diagnostic> {
        let remote = &self.order.remote;
        let mut updates = self.next.clone();
        updates.retain(|name, commit| self.base.get(name) != Some(commit));
        let Err(marker_refusal) = remote.push(&updates) else { return Ok(true) };
        let now = remote.list(&self.ref_names())?;
        if now == self.next {
            // The push went through, and only its answer was lost.
            return Ok(true);
        }
        // Some servers take only branches and tags, and may have taken those already.
        updates.retain(|name, _| name.starts_with("refs/heads/"));
        let mut without_markers = self.base.clone();
        without_markers.extend(updates.clone());
        if now != without_markers {
            if now != self.base {
                return Ok(false);
            }
            if let Err(refusal) = remote.push(&updates) {
                return if remote.list(&self.ref_names())? == self.base { Err(refusal) } else { Ok(false) };
            }
        }
        let message = "the remote refused `refs/parbake/`, so it has no record of a render that changes nothing";
        warnings.push(
            Diagnostic::warning(Code::UnrecordedSource, Origin::NONE, message)
                .with_note(Origin::NONE, marker_refusal.message())
                .with_hint(
                    "allow pushes to `refs/parbake/*`, or make sure that runs start in the order of their commits",
                ),
        );
        Ok(true)
    }

    /// Moves all local refs in one transaction. `false` if another run moved one first.
    fn move_local(&self, warnings: &mut Vec<Diagnostic>) -> Result<bool, Diagnostic> {
        let mut commands = String::new();
        for branch in &self.list {
            if !self.may_replace_local(branch)? {
                let message =
                    format!("the local `{}` has commits that the remote lacks, so it is left as it is", branch.name);
                warnings.push(
                    Diagnostic::warning(Code::DivergedBranch, Origin::NONE, message)
                        .with_hint(format!("if they are not needed, run `git branch -D {}`", branch.name)),
                );
                continue;
            }
            for name in [branch.head_ref(), branch.marker_ref()] {
                commands.extend(match (self.next.get(&name), self.local.get(&name)) {
                    (Some(next), Some(local)) if next != local => Some(format!("update {name} {next} {local}\n")),
                    (Some(next), None) => Some(format!("create {name} {next}\n")),
                    _ => None,
                });
            }
        }
        if commands.is_empty() {
            return Ok(true);
        }
        let arguments = ["-c", "core.filesRefLockTimeout=5000", "update-ref", "-m", "parbake commit", "--stdin"];
        match run(&mut self.order.git.command(&arguments), commands.as_bytes()) {
            Ok(_) => Ok(true),
            Err(_) if self.read_local(&self.ref_names())? != self.local => Ok(false),
            Err(error) => Err(git_failure("update the local branch", &error)),
        }
    }

    /// Whether all that the local branch would lose is renders of sources that this one contains.
    fn may_replace_local(&self, branch: &Branch) -> Result<bool, Diagnostic> {
        let (git, name) = (self.order.git, branch.head_ref());
        let (Some(next), Some(local)) = (self.next.get(&name), self.local.get(&name)) else { return Ok(true) };
        let lost = git.text(&["rev-list", local, "--not", next, "--"]);
        let lost = lost.map_err(|error| git_failure("read the branch's history", &error))?;
        let Some(records) = lost.lines().map(|id| Record::of(git, id)).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        Ok(records.first().is_none_or(|newest| {
            newest.project == self.order.source.project && (self.order.accepts_rewrite || self.order.contains(newest))
        }))
    }
}

/// A render would take each preview for an environment that is gone.
fn check_no_previews(stored: &GitTree, branch: &Branch) -> Result<(), Diagnostic> {
    let entries = stored.list(&branch.directory).unwrap_or_default();
    let record = |name: &str| path::join(&path::join(&branch.directory, name), previews::RECORD_FILE);
    if !entries.iter().any(|entry| matches!(stored.kind(&record(&entry.name)), Ok(Some(_)))) {
        return Ok(());
    }
    Err(Diagnostic::error(Code::InvalidBranch, Origin::NONE, format!("`{}` is a branch of previews", branch.name))
        .with_hint("choose another branch, or use `parbake preview up`"))
}

/// `work_trees` is what `git worktree list --porcelain` printed.
fn check_usable(git: &Git, branch: &Branch, work_trees: &str) -> Result<(), Diagnostic> {
    let (name, head_ref) = (&branch.name, branch.head_ref());
    if name == "HEAD"
        || name.starts_with('-')
        || name.contains('{')
        || git.text(&["check-ref-format", &head_ref]).is_err()
    {
        let problem =
            Diagnostic::error(Code::InvalidBranch, Origin::NONE, format!("`{name}` is not a valid branch name"));
        return Err(problem.with_hint("try `--branch 'rendered/{env}'`; `{env}` is the only placeholder"));
    }
    // Moving a branch under a work tree would leave that tree looking changed.
    let is_on_branch = |entry: &&str| entry.lines().any(|line| line.strip_prefix("branch ") == Some(&head_ref));
    let Some(entry) = work_trees.split("\n\n").find(is_on_branch) else { return Ok(()) };
    let place = entry.lines().find_map(|line| line.strip_prefix("worktree ")).unwrap_or_default();
    Err(Diagnostic::error(Code::InvalidBranch, Origin::NONE, format!("the branch `{name}` is checked out in {place}"))
        .with_hint("choose another branch, or switch that work tree to one; `parbake render` writes to the work tree"))
}
