//! Renders a repository of bundles into plain Kubernetes manifests for Argo CD or Flux.
//!
//! ```
//! let rendered = parbake::Render::new("examples/platform").environment("eu-north").bundle("storefront").run()?;
//! let deployment = rendered.manifests.iter().find(|manifest| manifest.path.contains("deployment_"));
//! assert!(deployment.is_some_and(|manifest| manifest.yaml.contains("198.51.100.24")));
//! # Ok::<(), parbake::Failure>(())
//! ```
#![warn(missing_docs)]

mod activity;
mod api;
mod assemble;
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod defer;
mod diagnostic;
mod explain;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod go;
mod gotemplate;
mod helm;
mod limits;
mod memo;
mod output;
mod overlay;
mod printable;
mod project;
mod render;
mod resolve;
mod resource;
mod source;
mod validate;
mod yaml;
mod ytt;

pub use api::{Failure, Manifest, Render, Rendered};
pub use cli::{GuardedAllocator, run_command_line};
pub use diagnostic::{Diagnostic, Severity};
