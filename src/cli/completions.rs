//! `parbake completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Exit;
use super::terminal::Terminal;

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  source <(parbake completions bash)")]
pub(super) struct Arguments {
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "parbake", &mut script);
    match terminal.print(&String::from_utf8_lossy(&script)) {
        Ok(()) => Exit::Done,
        Err(problem) => {
            terminal.show(&[problem], None);
            Exit::Failed
        }
    }
}
