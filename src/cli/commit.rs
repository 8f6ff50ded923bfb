//! `parbake commit`.

use std::collections::BTreeSet;
use std::time::Duration;

use clap::Args;

use super::Exit;
use super::report::{self, Conclusion, count};
use super::terminal::Terminal;
use super::workspace::RenderFlags;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed};
use crate::output::{BranchOptions, Branches, Changes, SourceCommit, Tree, removal_warnings};
use crate::project::{DEFAULT_BRANCH, Deploy, Project};
use crate::render::Rendering;
use crate::source::{Comparing, Directory, Git};

/// A push is retried only when another run's succeeded, so this is also how many shards can share a branch.
const MAX_ATTEMPTS: u32 = 64;

/// Commit the render to a branch, leaving the work tree and index alone
#[derive(Args)]
#[command(after_help = "Example:\n  parbake commit --branch 'rendered/{env}' --push")]
pub(super) struct Arguments {
    /// The branch; with `{env}`, one for each environment, whose root is that environment's directory
    /// [default: the project's `deploy.branch`, or else rendered/{env}]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Build on the remote's branch and push, without force; a lost race is retried
    #[arg(long)]
    push: bool,
    /// The remote to push to
    #[arg(long, value_name = "NAME", default_value = "origin")]
    remote: String,
    /// Replace the render of a commit that this checkout's history lacks, as after a force-push
    #[arg(long)]
    accept_rewrite: bool,
    #[command(flatten)]
    pub flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    report::conclude(&arguments.flags, terminal, |directory| commit(arguments, directory, terminal))
}

fn commit(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let (git, flags) = (Git::open(directory.root())?, &arguments.flags);
    let (source_commit, options) = (SourceCommit::at_head(&git)?, flags.options());
    let committed = git.revision(&source_commit.id)?;
    let sources = Comparing::new(directory, &committed);
    let project = Project::load(&sources, &flags.overrides())?;
    let chosen: Vec<_> = project.environments.iter().filter(|it| options.selection.has_environment(&it.name)).collect();
    let environments: Vec<_> = chosen.iter().map(|environment| environment.name.as_str()).collect();
    let deploys = || chosen.iter().filter_map(|environment| environment.deploy.as_ref());
    let of_project = deploys().find(|deploy| !deploy.is_on_source_branch).map(|deploy| &*deploy.branch_pattern);
    let pattern = arguments.branch.as_deref().or(of_project).unwrap_or(DEFAULT_BRANCH);
    let branch_options = BranchOptions {
        pattern,
        remote: &arguments.remote,
        pushes: arguments.push,
        accepts_rewrite: arguments.accept_rewrite,
    };
    let mut branches = Branches::new(&git, &source_commit, &branch_options, &environments)?;

    let fetcher = flags.project.fetcher();
    for attempt in 0..MAX_ATTEMPTS {
        // The branch's last commit is the baseline, so render again when it has moved.
        let stored = branches.refresh()?;
        let tree = Tree { source: &stored, name: "" };
        let baseline = tree.baseline()?;
        let mut rendering = flags.render(&project, &sources, Some(&baseline), &options, &fetcher, terminal);
        require_committed(&mut rendering, &sources, &project);
        if rendering.worst_severity().is_some() {
            return Ok(Conclusion::new(rendering, "nothing committed"));
        }
        rendering.diagnostics.extend(rendering.pins.missing_from(directory)?);
        let changed = branches.commit(&Changes::between(tree, &baseline, &rendering)?)?;
        if branches.publish(&mut rendering.diagnostics)? {
            rendering.warn(removal_warnings(&baseline, &rendering));
            rendering.warn(deploys().filter_map(|deploy| other_branch(deploy, pattern)).collect());
            terminal
                .print(&changed.iter().map(|(branch, commit)| format!("{branch} {commit}\n")).collect::<String>())?;
            let effect = if changed.is_empty() {
                "no change to commit".to_owned()
            } else {
                format!("{} made", count(changed.len(), "commit"))
            };
            return Ok(Conclusion::new(rendering, effect));
        }
        tracing::info!(attempt, "the branch moved; building on its new tip");
        std::thread::sleep(Duration::from_millis(u64::from(std::process::id() % 50 * attempt.min(20))));
    }
    let problem = Diagnostic::error(
        Code::GitFailed,
        Origin::NONE,
        format!("the branch moved under each of {MAX_ATTEMPTS} attempts"),
    );
    Err(problem.with_hint("run it again, with fewer writers at once").into())
}

/// Fails a render that read anything but the commit which it will name.
pub(super) fn require_committed(rendering: &mut Rendering, sources: &Comparing, project: &Project) {
    let findings = sources.findings();
    rendering.diagnostics.extend(uncommitted(&findings.differing, &project.output));
    // A render that failed has already said what it could not read.
    if rendering.worst_severity().is_none() {
        rendering.diagnostics.extend(findings.failures.into_iter().min_by_key(ToString::to_string));
    }
}

/// The output directory is no input.
fn uncommitted(differing: &BTreeSet<String>, output: &str) -> Option<Diagnostic> {
    let dirty: Vec<_> = differing.iter().filter(|file| *file != output).collect();
    let message = format!("the source is dirty, with uncommitted changes to {}", listed(&dirty));
    let problem = Diagnostic::error(Code::DirtySource, Origin::of_file(dirty.first()?), message);
    Some(problem.with_hint(
        "commit or stash them: the render names the commit that it came from. `git status` omits ignored and skip-worktree files",
    ))
}

fn other_branch(deploy: &Deploy, pattern: &str) -> Option<Diagnostic> {
    let branch = pattern.replace("{env}", deploy.environment());
    (branch != deploy.branch).then(|| {
        let message = format!(
            "this is committed to `{branch}`, but `deploy` points {} at `{}`",
            deploy.tool.name(),
            deploy.branch
        );
        Diagnostic::warning(Code::NotDeployed, deploy.origin, message).with_hint("to deploy it, make the two the same")
    })
}
