//! Renders a repository of bundles into plain Kubernetes manifests for Argo CD or Flux.
//!
//! ```
//! let rendered = parbake::Render::new("examples/platform").environment("eu-north").bundle("storefront").run()?;
//! let deployment = rendered.manifests.iter().find(|manifest| manifest.path.contains("deployment_"));
//! assert!(deployment.is_some_and(|manifest| manifest.yaml.contains("198.51.100.24")));
//! # Ok::<(), parbake::Failure>(())
//! ```
#![warn(missing_docs)]
#![deny(unsafe_code)]
// The library alone uses only a part of each step.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod activity;
mod api;
mod assemble;
mod catalog;
mod cel;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod defer;
mod diagnostic;
mod evaluate;
#[cfg(feature = "cli")]
mod explain;
mod fetch;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod go;
mod gotemplate;
mod helm;
mod host;
mod kustomize;
mod limits;
mod load;
mod memo;
#[cfg(feature = "cli")]
mod output;
mod overlay;
mod overrun;
mod printable;
mod progress;
mod project;
mod render;
mod resolve;
mod resource;
mod source;
mod system;
mod threads;
mod units;
mod validate;
mod yaml;
mod ytt;

pub use api::{Failure, Manifest, Render, Rendered};
#[cfg(feature = "cli")]
pub use cli::{GuardedAllocator, run_command_line};
pub use diagnostic::{Diagnostic, Severity};
pub use limits::Limits;
