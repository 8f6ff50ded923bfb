//! Everything that talks to a Kubernetes API server. It is the only async code.

mod client;
mod connection;
pub(crate) mod controller;
mod discovery;
mod error;
mod kubeconfig;
mod multiplex;
mod proxy;
pub(crate) mod snapshot;
mod transport;
