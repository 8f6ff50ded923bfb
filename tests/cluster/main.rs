//! Runs the built program beside a real Kubernetes API server.

mod apiserver;
#[allow(dead_code, reason = "each test program uses a part of it")]
#[path = "../parbake/support.rs"]
mod support;
mod validation;
