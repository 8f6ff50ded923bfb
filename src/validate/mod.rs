//! Checks finished manifests and values against JSON Schemas, offline.

mod keywords;
mod place;
mod values;

pub(crate) use values::ValuesSchema;

/// Compiled schemas, shared by all environments of a run.
#[derive(Default)]
pub(crate) struct Schemas;
