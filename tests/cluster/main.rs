//! Runs the built program beside a real Kubernetes API server, or a mock of one.

mod admission;
mod apiserver;
#[cfg(feature = "cluster")]
mod compatibility;
#[cfg(feature = "cluster")]
mod connection;
#[cfg(feature = "cluster")]
mod controller;
#[cfg(feature = "cluster")]
mod controller_access;
#[cfg(feature = "cluster")]
mod controller_lifecycle;
#[cfg(feature = "cluster")]
mod controller_operation;
#[cfg(feature = "cluster")]
mod controller_rotation;
#[cfg(feature = "cluster")]
mod controller_support;
mod expressions;
mod judge;
mod mutations;
#[cfg(feature = "cluster")]
mod snapshot;
#[allow(dead_code, reason = "each test program uses a part of it")]
#[path = "../parbake/support.rs"]
mod support;
mod validation;
