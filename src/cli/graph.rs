//! `parbake graph`.

use clap::{Args, ValueEnum};

use super::Exit;
use super::explain::{errors_of, traced};
use super::report::{self, Conclusion};
use super::terminal::Terminal;
use super::workspace::RenderFlags;
use crate::explain::Graph;

/// Draw who reads from whom, coloured by status
#[derive(Args)]
#[command(after_help = "Example:\n  parbake graph --env production --format dot | dot -Tsvg > graph.svg")]
pub(super) struct Arguments {
    #[arg(long, value_name = "FORMAT", default_value = "tree")]
    format: Format,
    #[command(flatten)]
    pub flags: RenderFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "text")]
    Tree,
    Mermaid,
    Dot,
}

pub(super) fn run(arguments: &Arguments, terminal: &Terminal) -> Exit {
    report::conclude(&arguments.flags, terminal, |directory| {
        let rendering = traced(&arguments.flags, directory, terminal)?;
        let graph = Graph::of(&rendering);
        terminal.print(&match arguments.format {
            Format::Tree => graph.to_tree(terminal.colours_results()),
            Format::Mermaid => graph.to_mermaid(),
            Format::Dot => graph.to_dot(),
        })?;
        // The graph shows Busy resources, but not those that failed to load, so print those errors.
        Ok(Conclusion::of_diagnostics(errors_of(&rendering)))
    })
}
