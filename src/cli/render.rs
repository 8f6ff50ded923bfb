//! `parbake render`.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use rustc_hash::FxHashSet;

use super::Exit;
use super::report::{self, Conclusion, count};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::fetch::LOCK_FILE;
use crate::output::{self, Action, Changes, Lock, ProjectFile, STAGED_FILE};
use crate::render::{Options, Rendering};
use crate::source::Directory;

/// Render the project and write its manifests
#[derive(Args)]
#[command(after_help = "Example:\n  parbake render --env production")]
pub(super) struct Arguments {
    /// Write here instead of to the project's `output`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the manifests instead of writing them
    #[arg(long, conflicts_with = "out")]
    stdout: bool,
    /// Also print the units that are for review only, and must not be applied
    #[arg(long, requires = "stdout")]
    review: bool,
    /// Write the healthy units, even if others fail or wait
    #[arg(long)]
    keep_going: bool,
    /// Then exit 1 unless the Git index holds the output too, as `check --staged` would
    #[arg(long, conflicts_with_all = ["out", "stdout"])]
    check_staged: bool,
    /// Render again whenever a file of the project changes
    #[arg(long, conflicts_with_all = ["stdout", "check_staged"])]
    watch: bool,
    #[command(flatten)]
    pub flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    if !arguments.watch {
        return run_once(arguments, terminal);
    }
    super::watch::watch(arguments.flags.project.directory(), terminal, || {
        run_once(arguments, terminal);
        let directory = Directory::open(arguments.flags.project.directory()).ok();
        let output = directory.and_then(|directory| {
            Some(Workspace::open(&directory, &arguments.flags, arguments.out.as_deref()).ok()?.output.root().to_owned())
        });
        output
            .into_iter()
            .chain(arguments.flags.report.iter().filter_map(|report| report.canonicalize().ok()))
            .collect()
    })
}

fn run_once(arguments: &Arguments, terminal: &Terminal) -> Exit {
    report::conclude(&arguments.flags, terminal, |directory| {
        if arguments.stdout {
            let workspace = Workspace::open(directory, &arguments.flags, None)?;
            let mut rendering =
                workspace.render(None, &Options { is_last: true, ..arguments.flags.options() }, terminal);
            if !arguments.review && rendering.worst_severity().is_none() {
                let left_out = rendering.leave_out_review_units();
                rendering.warn(Vec::from_iter(left_out.map(|warning| warning.with_hint("`--review` prints them too"))));
            }
            return print(rendering, directory, terminal);
        }
        let written = write(arguments, directory, terminal)?;
        match arguments.check_staged && written.rendering.worst_severity().is_none() {
            true => {
                let mut checked = super::check::check_staged(&arguments.flags, directory, terminal)?;
                // The check repeats the warnings about the sources, but not those about what was written.
                let repeated: FxHashSet<_> = checked.rendering.diagnostics.iter().cloned().collect();
                let others = written.rendering.diagnostics.into_iter().filter(|warning| !repeated.contains(warning));
                checked.rendering.diagnostics.extend(others);
                Ok(checked)
            }
            false => Ok(written),
        }
    })
}

/// An incomplete stream could be piped into a pruning apply, so `--keep-going` does not apply here.
pub(super) fn print(mut rendering: Rendering, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    if rendering.worst_severity().is_some() {
        return Ok(Conclusion::new(rendering, "nothing printed"));
    }
    rendering.diagnostics.extend(rendering.pins.missing_from(directory)?);
    rendering.diagnostics.extend(terminal.print(&output::as_stream(&rendering)).err());
    Ok(Conclusion::new(rendering, ""))
}

fn write(arguments: &Arguments, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    // Held from before the sources are read, so that of two runs the later one's view wins.
    let _project_lock = Lock::for_writing(directory.root());
    let workspace = Workspace::open(directory, &arguments.flags, arguments.out.as_deref())?;
    let output_is_in_work_tree = workspace.output.root().starts_with(directory.root());
    let is_last = !arguments.watch && !arguments.check_staged;
    let options =
        Options { keep_going: arguments.keep_going, output_is_in_work_tree, is_last, ..arguments.flags.options() };
    let mut rendering = workspace.render(Some(&workspace.tree().baseline()?), &options, terminal);
    if rendering.worst_severity().is_some() && !(arguments.keep_going && rendering.usable_units().next().is_some()) {
        return Ok(Conclusion::new(rendering, "nothing written"));
    }
    let missing: Vec<_> = workspace.output.root().ancestors().take_while(|directory| !directory.exists()).collect();
    let effect = update_output(&workspace, &mut rendering, &options).unwrap_or_else(|problems| {
        rendering.diagnostics.extend(problems);
        missing.iter().for_each(|directory| _ = fs::remove_dir(directory));
        "the output is not up to date".to_owned()
    });
    Ok(Conclusion::new(rendering, effect))
}

fn update_output(workspace: &Workspace, rendering: &mut Rendering, options: &Options) -> Checked<String> {
    let (root, tree) = (workspace.output.root(), workspace.tree());
    fs::create_dir_all(root).map_err(|error| {
        Diagnostic::error(
            Code::UnusableOutput,
            Origin::of_file(tree.name),
            format!("cannot create `{}`: {error}", tree.name),
        )
        .with_hint("choose a directory that this user can write, with `--out`")
    })?;
    // Another project may write to the same place, so what is there is read again under its own lock.
    let _output_lock = (root != workspace.directory.root()).then(|| Lock::for_writing(root));
    let baseline = tree.baseline()?;
    let project = workspace.directory.root();
    let leftovers = tree.leftovers(&baseline, rendering);
    output::remove_leftovers(root, tree, &leftovers)?;
    let _ = fs::remove_file(project.join(STAGED_FILE));
    let changes = Changes::between(tree, &baseline, rendering)?;
    let mut warnings = output::removal_warnings(&baseline, rendering);
    let pins = rendering.lock_update(workspace.directory, &options.selection)?;
    let lock_file = pins.as_deref().map(|text| ProjectFile { directory: project, name: LOCK_FILE, text });
    output::write(root, tree, &changes, lock_file)?;
    warnings.extend(output::ignored_warnings(project, root, tree.name, rendering));
    let written = changes.count(Action::Create) + changes.count(Action::Update);
    let effect = match (written, changes.count(Action::Delete) + leftovers.len()) {
        (0, 0) => format!("no change in {}", tree.name),
        (written, 0) => format!("{} written to {}", count(written, "file"), tree.name),
        (written, deleted) => format!("{} written to {}, {deleted} deleted", count(written, "file"), tree.name),
    };
    rendering.warn(warnings);
    Ok(effect)
}
