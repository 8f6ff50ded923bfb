//! `parbake controller`: the in-cluster mode, and what installs it.

use std::net::{IpAddr, SocketAddr};

use clap::{Args, Subcommand, value_parser};

use super::Exit;
use super::terminal::Terminal;
use crate::diagnostic::Diagnostic;

/// Finish deferred resources in a cluster
#[derive(Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Reconcile Overlays and RuntimeResources until stopped
    Run {
        /// The kubeconfig context [default: the current one, or else the pod's own account]
        #[arg(long, value_name = "NAME")]
        context: Option<String>,
        /// Serve /healthz, /readyz and /metrics here [default: nowhere]
        #[arg(long, value_name = "IP:PORT", value_parser = listen_address)]
        listen: Option<SocketAddr>,
        /// Work only while holding a Lease, so that other replicas can stand by
        #[arg(long)]
        leader_elect: bool,
        /// The Lease's namespace [default: that of the pod or the context]
        #[arg(long, value_name = "NAME", requires = "leader_elect")]
        lease_namespace: Option<String>,
        /// The memory that one run of a template may use
        #[arg(long, value_name = "MIB", default_value_t = 192, value_parser = value_parser!(u32).range(64..))]
        template_memory: u32,
        /// The time that one run of a template may take
        #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
        template_timeout: u32,
    },
    /// Print the CRDs, RBAC and Deployment that install the controller
    Manifests {
        /// The controller's namespace [default: parbake-system]
        #[arg(long, value_name = "NAME")]
        namespace: Option<String>,
        /// An image with parbake on its PATH [default: parbake, tagged with this version]
        #[arg(long, value_name = "REFERENCE")]
        image: Option<String>,
    },
    /// The controller's child process
    #[command(hide = true)]
    RunTemplate,
}

/// Brackets are allowed around IPv4 too, so that one manifest suits pods of either family.
fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let parsed = text.rsplit_once(':').and_then(|(host, port)| {
        Some(SocketAddr::new(host.trim_matches(['[', ']']).parse::<IpAddr>().ok()?, port.parse().ok()?))
    });
    parsed.ok_or("write it like 127.0.0.1:8080 or [::1]:8080")
}

pub(super) fn run(arguments: Arguments, terminal: &Terminal) -> Exit {
    match execute(arguments.command, terminal) {
        Ok(()) => Exit::Done,
        Err(problem) => {
            terminal.show(&[problem], None);
            Exit::Failed
        }
    }
}

#[cfg(feature = "cluster")]
fn execute(command: Command, terminal: &Terminal) -> Result<(), Diagnostic> {
    use crate::cluster::controller::{self, Options, TemplateLimits};

    match command {
        Command::Run { context, listen, leader_elect, lease_namespace, template_memory, template_timeout } => {
            // A connection's buffers are mostly untouched, and huge pages would make all of them resident.
            super::process::huge_pages::withhold_until(isize::MAX);
            let template_limits = TemplateLimits { mebibytes: template_memory, seconds: template_timeout };
            controller::run(&Options { context, listen, leader_elect, lease_namespace, template_limits })
        }
        Command::Manifests { namespace, image } => {
            terminal.print(&controller::manifests(namespace.as_deref(), image.as_deref())?)
        }
        Command::RunTemplate => controller::serve_templates(std::io::stdin().lock(), |line| terminal.print(line)),
    }
}

#[cfg(not(feature = "cluster"))]
fn execute(_: Command, _: &Terminal) -> Result<(), Diagnostic> {
    let message = "this parbake was built without the `cluster` feature, which the controller needs";
    Err(Diagnostic::error(crate::diagnostic::Code::FeatureMissing, crate::diagnostic::Origin::NONE, message)
        .with_hint("build it again with `--features cluster`"))
}
