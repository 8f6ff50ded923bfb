//! Renders a repository of bundles into plain Kubernetes manifests.

mod diagnostic;
mod yaml;
mod ytt;

pub use diagnostic::{Diagnostic, Severity};
