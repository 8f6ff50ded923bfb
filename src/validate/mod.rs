//! Checks finished manifests and values against JSON Schemas, offline.

/// Compiled schemas, shared by all environments of a run.
#[derive(Default)]
pub(crate) struct Schemas;
