//! `parbake init`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::terminal::Terminal;
use super::{Exit, enclosing};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::project::{FILE_NAMES, Overrides, Project, discover};
use crate::source::Directory;

type Files<'a> = &'a [(&'static str, &'a str)];

const PROJECT: Files = &[
    ("parbake.yaml", include_str!("starter/project.yaml")),
    ("bundles/hello/app.yaml", include_str!("starter/app.yaml")),
    ("bundles/hello/overlay.yaml", include_str!("starter/overlay.yaml")),
    ("envs/dev/facts/database.yaml", include_str!("starter/database.yaml")),
];
const WORKFLOW: Files = &[(".github/workflows/parbake.yaml", include_str!("starter/workflow.yaml"))];
const PRE_COMMIT: Files = &[(".pre-commit-config.yaml", include_str!("starter/pre-commit.yaml"))];
// For a repository that commits no output.
const REVIEW_WORKFLOW: Files = &[(WORKFLOW[0].0, include_str!("starter/review-workflow.yaml"))];
const REVIEW_PRE_COMMIT: Files = &[(PRE_COMMIT[0].0, include_str!("starter/review-pre-commit.yaml"))];

/// Write parbake.yaml for a Flux or Argo CD repository, or else a small project; nothing is overwritten
#[derive(Args)]
#[command(after_help = "Example:\n  parbake init --workflow --pre-commit platform")]
pub(super) struct Arguments {
    /// Add a GitHub workflow that comments the diff
    #[arg(long)]
    workflow: bool,
    /// Add a pre-commit configuration
    #[arg(long)]
    pre_commit: bool,
    /// Where the project goes [default: .]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    let directory = arguments.directory.as_deref().unwrap_or(Path::new("."));
    let mut problems = Vec::from_iter(arguments.directory.is_none().then(enclosing::warning).flatten());
    let is_project = FILE_NAMES.iter().any(|name| directory.join(name).exists());
    let source = Directory::open(directory).ok();
    let adopting = match source.as_ref().filter(|_| !is_project).map(|source| discover::project_for(source)) {
        Some(Err(problem)) => {
            terminal.show(&[problem], None);
            return Exit::Failed;
        }
        found => found.and_then(Result::ok).flatten(),
    };
    let existing = source.filter(|_| is_project).and_then(|source| Project::load(&source, &Overrides::default()).ok());
    let is_for_review = adopting.is_some() || existing.is_some_and(|project| project.bundles.is_empty());
    problems.extend(adopting.iter().flat_map(|proposal| proposal.warnings.clone()));
    let adopting = adopting.as_ref().map(|proposal| [(FILE_NAMES[0], &*proposal.text)]);
    let (workflow, pre_commit) =
        if is_for_review { (REVIEW_WORKFLOW, REVIEW_PRE_COMMIT) } else { (WORKFLOW, PRE_COMMIT) };
    let project = adopting.as_ref().map_or(PROJECT, |files| files);
    let sets = [(project, !is_project), (workflow, arguments.workflow), (pre_commit, arguments.pre_commit)];
    let mut written = String::new();
    for (name, text) in sets.into_iter().filter(|(_, is_wanted)| *is_wanted).flat_map(|(files, _)| files) {
        let path = directory.join(name);
        match create(&path, &text.replace("@vVERSION", concat!("@v", env!("CARGO_PKG_VERSION")))) {
            Ok(()) => written += &format!("{}\n", path.display()),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.symlink_metadata().is_ok() => {
                let warning = Diagnostic::warning(
                    Code::AlreadyThere,
                    Origin::NONE,
                    format!("`{}` exists, and is left as it is", path.display()),
                );
                problems.push(warning.with_hint("`parbake init` in an empty directory shows what it would hold"));
            }
            Err(error) => problems.push(
                Diagnostic::error(
                    Code::UnusableOutput,
                    Origin::NONE,
                    format!("cannot write `{}`: {error}", path.display()),
                )
                .with_hint("name a directory that this user can write"),
            ),
        }
    }
    let is_below_top = |directory: PathBuf| {
        directory.ancestors().position(enclosing::is_top_of_work_tree).is_some_and(|levels| levels > 0)
    };
    if (arguments.workflow || arguments.pre_commit) && directory.canonicalize().is_ok_and(is_below_top) {
        let warning = Diagnostic::warning(
            Code::StrayFile,
            Origin::NONE,
            "GitHub and pre-commit look only at the top of the repository",
        );
        problems.push(warning.with_hint("move their files there, and name the project's directory in them"));
    }
    if written.is_empty() && problems.is_empty() {
        let problem = Diagnostic::error(Code::AlreadyThere, Origin::NONE, "this directory is a project already");
        problems.push(problem.with_hint("`--workflow` and `--pre-commit` add to it; `parbake render` renders it"));
    }
    problems.extend(terminal.print(&written).err());
    terminal.show(&problems, None);
    if problems.iter().any(Diagnostic::is_error) {
        return Exit::Failed;
    }
    let next = if is_for_review { "diff --base HEAD" } else { "render" };
    terminal.summarize(&format!("now run `parbake {next} {}`", directory.display()));
    Exit::Done
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    OpenOptions::new().write(true).create_new(true).open(path)?.write_all(text.as_bytes())
}
