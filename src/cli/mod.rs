//! The command line: the only place that prints or exits.

mod argocd;
mod check;
mod commit;
mod completions;
mod controller;
mod diff;
mod enclosing;
pub(crate) mod excerpt;
mod explain;
mod graph;
mod helm;
mod init;
mod kustomize;
mod limits;
mod params;
mod preview;
mod process;
mod progress;
mod render;
mod report;
mod snapshot;
mod standalone;
mod terminal;
mod threads;
mod update;
mod watch;
mod workspace;
mod ytt;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

pub use self::process::allocator::GuardedAllocator;
use self::process::guard;
use self::terminal::{LogFormat, Terminal};
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::limits::Limits;

/// Renders a repository of bundles into plain Kubernetes manifests for Argo CD or Flux.
#[derive(Parser)]
#[command(name = "parbake", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log each unit; twice, each resource and skipped file
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "General")]
    verbose: u8,
    /// The form of everything on stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", help_heading = "General")]
    log_format: LogFormat,
    /// The number of threads [default: one per core]
    #[arg(short, long, global = true, value_name = "N", help_heading = "General")]
    jobs: Option<NonZeroUsize>,
}

const EXIT_CODES: &str = "Exit codes: 0 done, 1 differences, 2 invalid input or failure, 3 only waiting for values.";

#[derive(Subcommand)]
enum Command {
    Render(render::Arguments),
    Check(check::Arguments),
    Diff(diff::Arguments),
    Commit(commit::Arguments),
    Preview(preview::Arguments),
    Update(update::Arguments),
    Explain(explain::Arguments),
    Graph(graph::Arguments),
    Init(init::Arguments),
    Completions(completions::Arguments),
    Snapshot(snapshot::Arguments),
    Argocd(argocd::Arguments),
    #[command(after_help = "Example:\n  parbake controller manifests | kubectl apply --server-side -f -")]
    Controller(controller::Arguments),
    /// Run ytt templates, with ytt's flags and exit codes
    Ytt,
    /// Render a chart with `helm template`'s flags and exit codes
    Helm,
    /// Build a kustomization with `kustomize build`'s flags and exit codes
    Kustomize,
}

impl Command {
    /// Only the commands that render have them.
    fn limits(&self) -> Option<Limits> {
        let flags = match self {
            Self::Render(arguments) => &arguments.flags.project,
            Self::Check(arguments) => &arguments.flags.project,
            Self::Diff(arguments) => &arguments.flags.project,
            Self::Commit(arguments) => &arguments.flags.project,
            Self::Preview(arguments) => &arguments.render_flags()?.project,
            Self::Update(arguments) => &arguments.flags.project,
            Self::Explain(arguments) => &arguments.flags.project,
            Self::Graph(arguments) => &arguments.flags.project,
            Self::Argocd(arguments) => &arguments.flags().project,
            Self::Snapshot(arguments) => &arguments.flags,
            Self::Init(_) | Self::Completions(_) | Self::Controller(_) | Self::Ytt | Self::Helm | Self::Kustomize => {
                return None;
            }
        };
        Some(flags.limits.limits())
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Differences = 1,
    Failed = 2,
    Waiting = 3,
}

impl Exit {
    fn after(worst_severity: Option<Severity>) -> Self {
        match worst_severity {
            Some(Severity::Error) => Self::Failed,
            Some(Severity::Waiting) => Self::Waiting,
            Some(Severity::Warning) | None => Self::Done,
        }
    }
}

/// Runs the `parbake` program on this process's arguments.
pub fn run_command_line() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if let Some(words) = ytt_arguments(&words) {
        guard::arm(1);
        return ytt::run(words.to_vec());
    }
    if let [_, command, rest @ ..] = words.as_slice()
        && (command == "helm" || command == "kustomize")
    {
        guard::arm(1);
        return if command == "helm" { helm::run(rest.to_vec()) } else { kustomize::run(rest.to_vec()) };
    }
    if params::has_param_without_flag(&words) {
        Arguments::command().error(ErrorKind::UnknownArgument, "each NAME=VALUE needs a '--param' of its own").exit();
    }
    let arguments = Arguments::parse_from(words);
    guard::arm(Exit::Failed as u8);
    let terminal = Terminal::new(arguments.log_format);
    terminal.start_logging(arguments.verbose);
    let limits = arguments.command.limits();
    let finished = threads::on_threads(arguments.jobs, limits.unwrap_or_default(), || {
        if limits.is_some() && rayon::current_num_threads() > 1 {
            rayon::spawn(crate::ytt::warm_up);
        }
        let exit = match arguments.command {
            Command::Render(arguments) => render::run(&arguments, &terminal),
            Command::Check(arguments) => check::run(&arguments, &terminal),
            Command::Diff(arguments) => diff::run(&arguments, &terminal),
            Command::Commit(arguments) => commit::run(&arguments, &terminal),
            Command::Preview(arguments) => preview::run(&arguments, &terminal),
            Command::Update(arguments) => update::run(arguments, &terminal),
            Command::Snapshot(arguments) => snapshot::run(&arguments, &terminal),
            Command::Argocd(arguments) => argocd::run(arguments, &terminal),
            Command::Controller(arguments) => controller::run(arguments, &terminal),
            Command::Explain(arguments) => explain::run(arguments, &terminal),
            Command::Graph(arguments) => graph::run(&arguments, &terminal),
            Command::Init(arguments) => init::run(&arguments, &terminal),
            Command::Completions(arguments) => completions::run(&arguments, &terminal),
            Command::Ytt => return ytt::run(Vec::new()),
            Command::Helm => return helm::run(Vec::new()),
            Command::Kustomize => return kustomize::run(Vec::new()),
        };
        ExitCode::from(exit as u8)
    });
    finished.unwrap_or_else(|problem| {
        terminal.show(&[problem], None);
        ExitCode::from(Exit::Failed as u8)
    })
}

/// ytt has flags and exit codes of its own, so its arguments never meet our parser.
fn ytt_arguments(words: &[OsString]) -> Option<&[OsString]> {
    match words {
        [program, rest @ ..] if Path::new(program).file_stem() == Some("ytt".as_ref()) => Some(rest),
        [_, command, rest @ ..] if command == "ytt" => Some(rest),
        _ => None,
    }
}

fn usage(message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Usage, Origin::NONE, message).with_hint(hint)
}
