//! `parbake preview down` and `prune`.

use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;

use super::{Name, WriteFlags, now, print_changed};
use crate::cli::report::{Conclusion, count};
use crate::cli::terminal::Terminal;
use crate::diagnostic::{Checked, Code, Diagnostic, listed};
use crate::output::{Edit, StoredPreviews};
use crate::render::Rendering;
use crate::source::Git;

/// Remove a preview
#[derive(Args)]
#[command(after_help = "Example:\n  parbake preview down pr-42 --push")]
pub(super) struct Down {
    /// The preview
    #[arg(value_parser = Name::parse)]
    name: Name,
    /// Succeed also if there is no such preview
    #[arg(long)]
    if_exists: bool,
    #[command(flatten)]
    write: WriteFlags,
    /// The project directory
    #[arg(default_value = ".", value_name = "DIR")]
    pub directory: PathBuf,
}

/// Remove the previews that have expired
#[derive(Args)]
#[command(after_help = "Example:\n  parbake preview prune --push")]
pub(super) struct Prune {
    /// Take this for the present, such as 2026-03-01T12:00:00Z
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
    #[command(flatten)]
    write: WriteFlags,
    /// The project directory
    #[arg(default_value = ".", value_name = "DIR")]
    pub directory: PathBuf,
}

impl Down {
    pub fn run(&self, git: &Git, terminal: &Terminal) -> Checked<Conclusion> {
        let (name, mut may_be_gone) = (&self.name, self.if_exists);
        remove(&self.write, git, terminal, "Remove", |stored, edit, problems| {
            match name.find(stored) {
                Ok(None) if may_be_gone => return Ok(()),
                Ok(None) => return Err(self.write.unknown(name, stored).into()),
                Ok(Some(_)) => {}
                // A damaged record must not keep a preview for ever.
                Err(problem) if problem.is(Code::InvalidPreview) && name.given == name.label => {}
                Err(problem) => return Err(problem.into()),
            }
            // The run that wins the race may remove it too.
            may_be_gone = true;
            problems.extend(stored.remove(edit, &name.label)?);
            Ok(())
        })
    }
}

impl Prune {
    pub fn run(&self, git: &Git, terminal: &Terminal) -> Checked<Conclusion> {
        let now = self.now.unwrap_or_else(now);
        remove(&self.write, git, terminal, "Prune", |stored, edit, problems| {
            // One that cannot be read stays, and does not keep the others.
            for name in stored.names() {
                match stored.get(name) {
                    Ok(Some(preview)) if preview.expires() <= now => {
                        problems.extend(stored.remove(edit, name).map_or_else(|found| found, Vec::from_iter));
                    }
                    Ok(_) => {}
                    Err(problem) => problems.push(problem),
                }
            }
            Ok(())
        })
    }
}

/// `choose` runs for each attempt, so a preview that was extended meanwhile is seen as it is now.
fn remove(
    write: &WriteFlags,
    git: &Git,
    terminal: &Terminal,
    verb: &str,
    mut choose: impl FnMut(&StoredPreviews, &mut Edit, &mut Vec<Diagnostic>) -> Checked<()>,
) -> Checked<Conclusion> {
    let (mut warnings, mut problems, mut names) = (Vec::new(), Vec::new(), Vec::new());
    let commit = write.open(git)?.change(&mut warnings, |stored| {
        let mut edit = Edit::default();
        problems.clear();
        choose(stored, &mut edit, &mut problems)?;
        edit.subject =
            format!("{verb} preview{} {}", if edit.names.len() == 1 { "" } else { "s" }, listed(&edit.names));
        names.clone_from(&edit.names);
        Ok(edit)
    })?;
    print_changed(&names, commit.as_ref(), terminal)?;
    problems.append(&mut warnings);
    let effect = format!("{} removed from {}", count(names.len(), "preview"), write.place());
    Ok(Conclusion::new(Rendering::failed(problems), effect))
}
