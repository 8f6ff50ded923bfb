//! Everything that talks to a Kubernetes API server. It is the only async code.

mod client;
pub(crate) mod controller;
pub(crate) mod snapshot;
