//! `parbake snapshot`.

use clap::Args;

use super::Exit;
use super::terminal::Terminal;
use super::workspace::ProjectFlags;
use crate::diagnostic::{Checked, Diagnostic};
use crate::source::{Directory, Source};

/// Record from the cluster just what selectors and validation need
#[derive(Args)]
#[command(after_help = "Example:\n  parbake snapshot --env production")]
pub(super) struct Arguments {
    /// Write nothing, and exit 1 if a snapshot is stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    pub flags: ProjectFlags,
}

struct Outcome {
    exit: Exit,
    diagnostics: Vec<Diagnostic>,
    summary: String,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    let directory = Directory::open(arguments.flags.directory());
    let outcome =
        arguments.flags.limits.enforce(|| record(arguments, directory.as_ref().map_err(Clone::clone)?, terminal));
    let mut outcome = outcome.unwrap_or_else(|diagnostics| {
        let summary = if arguments.check { "not compared" } else { "no snapshot written" };
        Outcome { exit: Exit::Failed, diagnostics, summary: summary.to_owned() }
    });
    outcome.diagnostics.extend(arguments.flags.directory_warning());
    terminal.show(&outcome.diagnostics, directory.as_ref().ok().map(|directory| directory as &dyn Source));
    terminal.summarize(&outcome.summary);
    outcome.exit
}

#[cfg(not(feature = "cluster"))]
fn record(_: &Arguments, _: &Directory, _: &Terminal) -> Checked<Outcome> {
    Err(super::workspace::lacks_cluster_feature("parbake snapshot").into())
}

#[cfg(feature = "cluster")]
use with_cluster::record;

#[cfg(feature = "cluster")]
mod with_cluster {
    use super::{Arguments, Checked, Diagnostic, Directory, Exit, Outcome, Terminal};
    use crate::cli::progress;
    use crate::cli::report::count;
    use crate::cluster::snapshot::{self, Snapshots, Stored};
    use crate::diagnostic::Severity;
    use crate::output::{self, Lock, Tree};
    use crate::printable;
    use crate::progress::Progress;
    use crate::project::{Project, Strictness};
    use crate::render::{Job, Options};

    pub(super) fn record(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Outcome> {
        let root = directory.root();
        let _lock = if arguments.check { Lock::for_reading(root) } else { Lock::for_writing(root) };
        let Snapshots { texts, rendering, mut warnings } = take(arguments, directory, terminal)?;
        // A bundle that failed may hold selectors, and the new snapshot would lack their facts.
        if rendering.worst_severity() == Some(Severity::Error) {
            return Err(rendering.diagnostics.into_iter().filter(Diagnostic::is_error).collect());
        }
        let waiting = rendering.diagnostics.into_iter().filter(|problem| problem.severity() == Severity::Waiting);
        warnings.extend(waiting.map(|problem| problem.with_severity(Severity::Warning)));

        let stored = texts.keys().map(|name| Stored::read(root, name)).collect::<Result<Vec<_>, _>>()?;
        let stale: Vec<_> = stored.iter().zip(texts.values()).filter(|(stored, text)| !stored.holds(text)).collect();
        let mut outcome = match arguments.check {
            _ if stale.is_empty() => {
                let summary = format!("{} up to date", count(stored.len(), "snapshot"));
                Outcome { exit: Exit::Done, diagnostics: Vec::new(), summary }
            }
            true => list(&stale, terminal)?,
            false => write(&stale, directory),
        };
        warnings.extend(stored.iter().flat_map(|stored| stored.warnings(directory)));
        outcome.diagnostics.splice(..0, warnings);
        Ok(outcome)
    }

    /// The render only serves to find selectors, so no rule that guards the output may stop it.
    fn take(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Snapshots> {
        let mut project = Project::load(directory, &arguments.flags.overrides())?;
        project.environments.iter_mut().for_each(|environment| environment.validate = Strictness::Off);
        let output = Directory::without_links(&directory.root().join(&project.output));
        let baseline = Tree { source: &output, name: &project.output }.baseline()?;
        let options =
            Options { inline_secrets: true, allow_empty: true, is_as_deployed: true, ..arguments.flags.options() };
        let (progress, fetcher) = (Progress::default(), arguments.flags.fetcher());
        let job = Job {
            project: &project,
            source: directory,
            baseline: Some(&baseline),
            options: &options,
            host: &arguments.flags.host(),
            fetcher: &fetcher,
            progress: &progress,
        };
        progress::shown_during(&progress, fetcher.progress(), terminal, || snapshot::take(job))
    }

    fn list(stale: &[(&Stored, &String)], terminal: &Terminal) -> Checked<Outcome> {
        let line = |stored: &Stored| {
            let state = if stored.exists() { "stale" } else { "missing" };
            format!("{state:<10}{}\n", printable::line(&stored.file()))
        };
        terminal.print(&stale.iter().map(|(stored, _)| line(stored)).collect::<String>())?;
        let summary = format!("{} out of date: run `parbake snapshot`", count(stale.len(), "snapshot"));
        Ok(Outcome { exit: Exit::Differences, diagnostics: Vec::new(), summary })
    }

    fn write(stale: &[(&Stored, &String)], directory: &Directory) -> Outcome {
        let replace = |(stored, text): &(&Stored, &String)| {
            // If this fails, so does the next step, with the cause.
            let _ = std::fs::create_dir_all(directory.root().join(&stored.directory));
            output::replace_file(directory.root(), &stored.file(), text).err()
        };
        let diagnostics: Vec<_> = stale.iter().filter_map(replace).collect();
        let summary = format!("{} written", count(stale.len() - diagnostics.len(), "snapshot"));
        Outcome { exit: if diagnostics.is_empty() { Exit::Done } else { Exit::Failed }, diagnostics, summary }
    }
}
