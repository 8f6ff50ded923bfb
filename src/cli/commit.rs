//! `parbake commit`.

use std::time::Duration;

use clap::Args;

use super::Exit;
use super::report::{self, Conclusion, count};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, unpinned_charts};
use crate::diagnostic::{Checked, Diagnostic, Origin};
use crate::output::{Branches, Changes, Remote, SourceCommit, Tree, refuse_dirty};
use crate::project::Project;
use crate::source::{Directory, Git, Recording};

/// Each lost race is another run's success, so this is also how many shards can share a branch.
const MAX_ATTEMPTS: u32 = 64;

/// Commit the render to a branch, leaving the work tree and index alone
#[derive(Args)]
#[command(after_help = "Example:\n  parbake commit --branch 'rendered/{env}' --push")]
pub(super) struct Arguments {
    /// The branch; with `{env}`, one for each environment, whose root is that environment's directory
    #[arg(long, value_name = "NAME", default_value = "rendered/{env}")]
    branch: String,
    /// Build on the remote's branch and push, without force; a lost race is retried
    #[arg(long)]
    push: bool,
    /// The remote to push to
    #[arg(long, value_name = "NAME", default_value = "origin")]
    remote: String,
    #[command(flatten)]
    flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    report::conclude(&arguments.flags, terminal, |directory| commit(arguments, directory, terminal))
}

fn commit(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let (git, flags, sources) = (Git::open(directory.root())?, &arguments.flags, Recording::new(directory));
    let (source_commit, options) = (SourceCommit::at_head(&git)?, flags.options());
    let project = Project::load(&sources, &flags.overrides())?;
    let environments: Vec<_> = project
        .environments
        .iter()
        .map(|environment| environment.name.as_str())
        .filter(|name| options.selection.has_environment(name))
        .collect();
    let remote = Remote { git: &git, name: &arguments.remote };
    let mut branches = Branches::new(&git, &remote, &arguments.branch, &environments)?;

    for attempt in 0..MAX_ATTEMPTS {
        // The tip is the baseline, so a new tip needs a new render.
        let stored = branches.refresh(arguments.push)?;
        let tree = Tree { source: &stored, name: "" };
        let baseline = tree.baseline()?;
        let mut rendering = flags.render(&project, &sources, Some(&baseline), &options, terminal);
        rendering.diagnostics.extend(refuse_dirty(&git, &sources, &project.output).err());
        if rendering.trouble().is_some() {
            return Ok(Conclusion::new(rendering, "nothing committed"));
        }
        rendering.diagnostics.extend(unpinned_charts(&rendering, directory)?);
        let changed = branches.commit(&Changes::between(tree, &baseline, &rendering)?, &source_commit)?;
        // Once pushed, it no longer matters which run moves the local branch.
        let is_done = match arguments.push {
            true => branches.push()? && branches.advance(&mut rendering.diagnostics).map(|_| true)?,
            false => branches.advance(&mut rendering.diagnostics)?,
        };
        if is_done {
            let lines = changed
                .iter()
                .map(|position| &branches.list[*position])
                .filter_map(|branch| Some(format!("{} {}\n", branch.name, branch.tip?)));
            terminal.print(&lines.collect::<String>())?;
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
        "git-failed",
        Origin::NONE,
        format!("the branch moved under each of {MAX_ATTEMPTS} attempts"),
    );
    Err(problem.with_hint("run it again, with fewer writers at once").into())
}
