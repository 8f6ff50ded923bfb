//! `parbake preview`.

mod extend;
mod list;
mod remove;
mod render;
mod up;

use std::path::Path;
use std::time::SystemTime;

use clap::{Args, Subcommand};
use jiff::Timestamp;

use super::Exit;
use super::report::{self, Conclusion};
use super::terminal::Terminal;
use super::workspace::RenderFlags;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, suggest};
use crate::output::{Preview, PreviewBranch, StoredPreviews};
use crate::resource::dns_label;
use crate::source::{Directory, Git};

/// Keep short-lived copies of an environment, each in its own directory on one branch
#[derive(Args)]
#[command(after_help = "Example:\n  parbake preview up pr-42 --env staging --param tag=4f2a9c1 --ttl 72h --push")]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Up(up::Arguments),
    Extend(extend::Arguments),
    List(list::Arguments),
    Down(remove::Down),
    Prune(remove::Prune),
}

impl Arguments {
    /// Only the commands that render have them.
    pub fn render_flags(&self) -> Option<&RenderFlags> {
        match &self.command {
            Command::Up(arguments) => Some(&arguments.flags),
            Command::Extend(arguments) => Some(&arguments.flags),
            Command::List(_) | Command::Down(_) | Command::Prune(_) => None,
        }
    }
}

#[derive(Args)]
struct BranchFlags {
    /// The branch that holds the previews
    #[arg(long, value_name = "NAME", default_value = "preview-environments")]
    branch: String,
    /// The remote that has the branch
    #[arg(long, value_name = "NAME", default_value = "origin")]
    remote: String,
}

#[derive(Args)]
struct WriteFlags {
    #[command(flatten)]
    place: BranchFlags,
    /// Build on the remote's branch and push, without force; a lost race is retried
    #[arg(long)]
    push: bool,
}

impl WriteFlags {
    fn open<'a>(&'a self, git: &'a Git) -> Result<PreviewBranch<'a>, Diagnostic> {
        PreviewBranch::new(git, &self.place.branch, &self.place.remote, self.push)
    }

    /// For the summary.
    fn place(&self) -> String {
        format!("{} `{}`", if self.push { "the remote's" } else { "the local" }, self.place.branch)
    }

    fn unknown(&self, name: &Name, stored: &StoredPreviews) -> Diagnostic {
        let (message, names) = (format!("there is no preview `{}` on {}", name.label, self.place()), stored.names());
        let hint = match (names.is_empty(), self.push) {
            (false, _) => suggest(&name.label, names),
            (true, true) => "it has none; check `--branch`".to_owned(),
            (true, false) => "it has none; `--push` works on the remote's branch".to_owned(),
        };
        Diagnostic::error(Code::UnknownName, Origin::NONE, message).with_hint(hint)
    }
}

/// A preview's name as it was typed, and as its directory and `params.preview` have it.
#[derive(Clone)]
struct Name {
    given: String,
    label: String,
}

impl Name {
    fn parse(given: &str) -> Result<Self, &'static str> {
        let label = Some(dns_label(given)).filter(|label| !label.is_empty());
        Ok(Self { given: given.to_owned(), label: label.ok_or("it needs a letter from a to z, or a digit")? })
    }

    /// Its preview, if there is one. The label itself always names it.
    fn find(&self, stored: &StoredPreviews) -> Result<Option<Preview>, Diagnostic> {
        match stored.get(&self.label)? {
            Some(other) if self.given != other.given_name && self.given != self.label => {
                let Self { given, label } = self;
                let message =
                    format!("`{given}` and the preview `{}` are both `{label}` as a DNS label", other.given_name);
                Err(Diagnostic::error(Code::InvalidPreview, Origin::NONE, message)
                    .with_hint(format!("choose another name; if you mean that preview, call it `{label}`")))
            }
            found => Ok(found),
        }
    }
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    match &arguments.command {
        Command::Up(arguments) => {
            report::conclude(&arguments.flags, terminal, |directory| up::run(arguments, directory, terminal))
        }
        Command::Extend(arguments) => {
            report::conclude(&arguments.flags, terminal, |directory| extend::run(arguments, directory, terminal))
        }
        Command::List(arguments) => conclude(&arguments.directory, terminal, |git| list::run(arguments, git, terminal)),
        Command::Down(arguments) => conclude(&arguments.directory, terminal, |git| arguments.run(git, terminal)),
        Command::Prune(arguments) => conclude(&arguments.directory, terminal, |git| arguments.run(git, terminal)),
    }
}

/// For a command that needs the repository, and no project.
fn conclude(directory: &Path, terminal: &Terminal, command: impl FnOnce(&Git) -> Checked<Conclusion>) -> Exit {
    let git = Directory::open(directory).and_then(|directory| Git::open(directory.root()));
    let result = git.map_err(Vec::from).and_then(|git| command(&git));
    report::show(&result.unwrap_or_else(Conclusion::of_diagnostics), None, terminal)
}

/// To the second.
fn now() -> Timestamp {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    Timestamp::from_second(seconds as i64).unwrap_or_default()
}

/// A line for each preview that `commit` changed.
fn print_changed(names: &[String], commit: Option<&String>, terminal: &Terminal) -> Result<(), Diagnostic> {
    let lines = commit.into_iter().flat_map(|commit| names.iter().map(move |name| format!("{name} {commit}\n")));
    terminal.print(&crate::printable::lines(&lines.collect::<String>()))
}
