//! `parbake check`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::report::{self, Conclusion, count};
use super::terminal::Terminal;
use super::workspace::{RenderFlags, Workspace};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::fetch::LOCK_FILE;
use crate::output::{self, Action, Changes, Lock, STAGED_FILE, Tree};
use crate::printable;
use crate::project::Project;
use crate::render::Options;
use crate::source::{Directory, Git, GitTree, Source};

/// Tell whether the output is up to date, and write nothing
#[derive(Args)]
#[command(after_help = "Example:\n  parbake check --staged")]
pub(super) struct Arguments {
    /// Read both the sources and the output from the Git index
    #[arg(long)]
    staged: bool,
    /// Only render and validate, for a repository that commits no output
    #[arg(long, conflicts_with = "out")]
    validate_only: bool,
    /// Compare with this directory instead of the project's `output`
    #[arg(long, value_name = "DIR", conflicts_with = "staged")]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub flags: RenderFlags,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    let flags = &arguments.flags;
    report::conclude(flags, terminal, |directory| {
        match (arguments.validate_only, arguments.staged) {
            (true, true) => {
                let staged = staged(directory)?;
                let conclusion = validate(flags, &staged, terminal).unwrap_or_else(Conclusion::of_diagnostics);
                return Ok(Conclusion { source: Some(Box::new(staged)), ..conclusion });
            }
            (true, false) => return validate(flags, directory, terminal),
            (false, true) => return check_staged(flags, directory, terminal),
            (false, false) => {}
        }
        let _lock = Lock::for_reading(directory.root());
        let workspace = Workspace::open(directory, flags, arguments.out.as_deref())?;
        let conclusion = compare(
            flags,
            &workspace.project,
            directory,
            workspace.tree(),
            &format!("run `{}`", flags.render_command()),
            terminal,
        )?;
        Ok(with_ignored_files(conclusion, directory, workspace.output.root(), workspace.tree().name))
    })
}

fn validate(flags: &RenderFlags, source: &dyn Source, terminal: &Terminal) -> Checked<Conclusion> {
    let (project, options) = (Project::load(source, &flags.overrides())?, Options { is_last: true, ..flags.options() });
    Ok(Conclusion::new(flags.render(&project, source, None, &options, &flags.project.fetcher(), terminal), ""))
}

fn staged(directory: &Directory) -> Result<GitTree, Diagnostic> {
    let index_file = std::env::var_os("GIT_INDEX_FILE").map(PathBuf::from);
    Git::open(directory.root())?.staged(index_file.as_deref())
}

fn with_ignored_files(mut conclusion: Conclusion, project: &Directory, output: &Path, name: &str) -> Conclusion {
    let warnings = output::ignored_warnings(project.root(), output, name, &conclusion.rendering);
    conclusion.rendering.warn(warnings);
    conclusion
}

pub(super) fn check_staged(flags: &RenderFlags, directory: &Directory, terminal: &Terminal) -> Checked<Conclusion> {
    let staged = staged(directory)?;
    let conclusion = Project::load(&staged, &flags.overrides()).and_then(|project| {
        let lock = matches!(directory.kind(LOCK_FILE), Ok(Some(_))).then_some(LOCK_FILE);
        let remedy = format!(
            "run `{}`, then `git add --all {}`",
            flags.render_command(),
            [&*project.output]
                .into_iter()
                .chain(lock)
                .map(|path| flags.beside_project(path).display().to_string())
                .collect::<Vec<_>>()
                .join(" ")
        );
        let conclusion = compare(
            flags,
            &project,
            &staged,
            Tree { source: &staged.output(&project.output), name: &project.output },
            &remedy,
            terminal,
        )?;
        Ok(with_ignored_files(conclusion, directory, &directory.root().join(&project.output), &project.output))
    });
    Ok(Conclusion { source: Some(Box::new(staged)), ..conclusion.unwrap_or_else(Conclusion::of_diagnostics) })
}

fn compare(
    flags: &RenderFlags,
    project: &Project,
    source: &dyn Source,
    tree: Tree,
    remedy: &str,
    terminal: &Terminal,
) -> Checked<Conclusion> {
    let (baseline, options) = (tree.baseline()?, Options { is_last: true, ..flags.options() });
    let mut rendering = flags.render(project, source, Some(&baseline), &options, &flags.project.fetcher(), terminal);
    if rendering.worst_severity().is_some() {
        return Ok(Conclusion::new(rendering, "not compared"));
    }
    let describe = |(path, action): (String, Action)| {
        let state = match action {
            Action::Create => "missing",
            Action::Update => "stale",
            Action::Delete => "obsolete",
        };
        format!("{state:<10}{}\n", printable::line(&tree.shown(&path)))
    };
    let mut changes = Changes::between(tree, &baseline, &rendering)?;
    let outdated = changes.take_secrecy_updates(tree);
    let mut lines: Vec<_> = changes.iter().map(|(path, change)| describe((path, change.action))).collect();
    rendering.diagnostics.extend(outdated_indexes(tree, &outdated, remedy));
    lines.extend(tree.leftovers(&baseline, &rendering).into_iter().map(|path| describe((path, Action::Delete))));
    if matches!(source.kind(STAGED_FILE), Ok(Some(_))) {
        lines.push(format!("obsolete  {STAGED_FILE}\n"));
    }
    lines.extend(rendering.lock_update(source, &options.selection)?.map(|_| format!("stale     {LOCK_FILE}\n")));
    rendering.diagnostics.extend(rendering.pins.missing_from(source)?);
    terminal.print(&lines.concat())?;
    if lines.is_empty() {
        return Ok(Conclusion::new(rendering, format!("{} is up to date", tree.name)));
    }
    Ok(Conclusion {
        differs: true,
        ..Conclusion::new(rendering, format!("{} out of date: {remedy}", count(lines.len(), "file")))
    })
}

/// Only a warning, so that upgrading parbake does not fail the check of manifests that are right.
fn outdated_indexes(tree: Tree, paths: &[String], remedy: &str) -> Option<Diagnostic> {
    let first = Origin::of_file(&tree.shown(paths.first()?));
    let message =
        format!("the record of which values are secret is out of date in {}", count(paths.len(), "index file"));
    Some(Diagnostic::warning(Code::OutdatedIndex, first, message).with_hint(remedy))
}
