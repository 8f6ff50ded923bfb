//! Everything that talks to a Kubernetes API server. It is the only async code.

mod client;
pub(crate) mod controller;
mod discovery;
pub(crate) mod snapshot;
