//! `parbake completions`.

use clap::{Args, Command, CommandFactory};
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
    // The drop-ins have parsers of their own, so ours does not know their subcommands.
    let mut command = super::Arguments::command()
        .mut_subcommand("helm", |helm| helm.subcommand(Command::new("template").about("Render a chart")))
        .mut_subcommand("kustomize", |kustomize| {
            kustomize.subcommand(Command::new("build").about("Build a kustomization"))
        });
    clap_complete::generate(arguments.shell, &mut command, "parbake", &mut script);
    match terminal.print(&String::from_utf8_lossy(&script)) {
        Ok(()) => Exit::Done,
        Err(problem) => {
            terminal.show(&[problem], None);
            Exit::Failed
        }
    }
}
