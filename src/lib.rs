//! Renders a repository of bundles into plain Kubernetes manifests.

mod cli;
mod diagnostic;
mod yaml;
mod ytt;

pub use cli::run_command_line;
pub use diagnostic::{Diagnostic, Severity};
