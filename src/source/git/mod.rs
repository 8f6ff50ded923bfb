//! A repository, read through the user's `git`, which knows every format and setting that it may have.

mod attributes;
mod batch;
mod history;
mod revision;
mod tree;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

pub(super) use attributes::Text;
pub(crate) use tree::GitTree;

use self::batch::Batch;
use crate::diagnostic::{Code, Diagnostic, Origin};

#[derive(Clone)]
pub(crate) struct Git {
    /// The top of the work tree.
    pub top: PathBuf,
    /// The way from there to the project.
    pub prefix: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    objects: Batch,
    attributes: Batch,
    autocrlf: OnceLock<bool>,
}

pub(crate) fn git_failure(doing: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::GitFailed, Origin::NONE, format!("cannot {doing}: {error}"))
        .with_hint("check that `git status` works here")
}

/// Runs a command to its end and returns what it printed. On failure, the error is its stderr.
pub(crate) fn run(command: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| io::Error::other(format!("`git` does not start: {error}")))?;
    let stdin = child.stdin.take().filter(|_| !input.is_empty());
    let output = std::thread::scope(|scope| {
        if let Some(mut stdin) = stdin {
            // A command that stops reading says why on stderr.
            std::thread::Builder::new().spawn_scoped(scope, move || _ = stdin.write_all(input))?;
        }
        child.wait_with_output()
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}

/// [`run`], for a command that prints text. The last line break is dropped.
pub(crate) fn run_for_text(command: &mut Command, input: &[u8]) -> io::Result<String> {
    run(command, input).map(|printed| String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned())
}

impl Git {
    /// The repository that `project`, a canonical path, is in.
    pub fn open(project: &Path) -> Result<Self, Diagnostic> {
        let missing = |cause: &str| {
            Diagnostic::error(Code::NoRepository, Origin::NONE, format!("this needs Git, but {cause}"))
                .with_hint("run it in a checkout, or use `git init`; `git` must be on PATH")
        };
        let git = Self::around(project).ok_or_else(|| missing("the project is not in a Git repository"))?;
        // Git passes over a broken `.git` for one further up.
        match git.text(&["rev-parse", "--show-cdup"]).map_err(|error| missing(&error.to_string()))?.as_str() {
            "" => Ok(git),
            _ => Err(missing(&format!("`{}` is no repository", git.top.join(".git").display()))),
        }
    }

    /// The nearest work tree that holds `directory`. Starts no process.
    pub(super) fn around(directory: &Path) -> Option<Self> {
        let top = directory.ancestors().find(|above| above.join(".git").exists())?;
        Some(Self::at(top, directory.strip_prefix(top).ok()?.to_str()?))
    }

    pub(super) fn at(top: &Path, prefix: &str) -> Self {
        Self { top: top.to_owned(), prefix: prefix.to_owned(), shared: Arc::default() }
    }

    /// `git` at the top of the work tree.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.top).args(["-c", "core.fsmonitor="]).args(arguments);
        // Git sets these for a hook, where they would make a submodule or another project pass for its repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            git.env_remove(variable);
        }
        git
    }

    /// A command that never fetches what a partial clone lacks, and so runs no program that the repository names.
    pub fn offline_command(&self, arguments: &[&str]) -> Command {
        let mut git = self.command(arguments);
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        git
    }

    pub fn text(&self, arguments: &[&str]) -> io::Result<String> {
        run_for_text(&mut self.command(arguments), b"")
    }

    /// The id of the commit that `name` stands for, if this clone has it.
    pub fn find_commit(&self, name: &str) -> Option<String> {
        let verify = |name: &str| {
            run_for_text(&mut self.offline_command(&["rev-parse", "--verify", "--end-of-options", name]), b"").ok()
        };
        // In two steps, since a suffix would become part of a name such as `:/message`.
        verify(&format!("{}^{{commit}}", verify(name)?))
    }

    pub fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// Whether the history in this clone leads from `commit` to `ancestor`. A commit is its own ancestor.
    pub fn is_ancestor(&self, ancestor: &str, commit: &str) -> bool {
        ancestor == commit
            || run(&mut self.offline_command(&["merge-base", "--is-ancestor", ancestor, commit]), b"").is_ok()
    }

    /// The content of a blob or commit.
    pub fn object(&self, id: &str) -> io::Result<Vec<u8>> {
        self.shared.objects.ask(|| self.command(&["cat-file", "--batch"]), &format!("{id}\n"), batch::read_object)?
    }

    /// The project's directory as a pathspec.
    pub(super) fn pathspec(&self) -> &str {
        if self.prefix.is_empty() { "." } else { &self.prefix }
    }
}

/// The lines of `ls-files -z` or `ls-tree -z`: three or four words, a tab, and a path.
pub(super) fn listed_files(listing: &str) -> impl Iterator<Item = (Vec<&str>, &str)> {
    listing.split('\0').filter_map(|line| line.split_once('\t')).map(|(words, file)| (words.split(' ').collect(), file))
}
