//! Checks finished manifests and values against schemas, offline.
//!
//! A manifest goes the way it would in the API server. It is *decoded* along its schema, which finds
//! unknown fields and wrong types and settles nulls and defaults; then the `jsonschema` crate judges
//! each value that the schema puts further limits on. A schema is compiled one field at a time, when
//! a manifest first has that field.
//!
//! | Module | Job |
//! |---|---|
//! | `checker` | one environment's manifests |
//! | `finder`, `served` | which schema a kind has, or why the cluster lacks the kind |
//! | `library`, `built_in` | sets of schemas that refer to each other |
//! | `shape`, `decode` | one compiled level of a schema, and the walk along it |
//! | `formats`, `metadata` | Kubernetes' rules for text, names and labels |
//! | `keywords`, `rewrite`, `values` | plain JSON Schema |
//! | `place` | messages that never quote a secret |

mod built_in;
mod checker;
mod decode;
mod finder;
mod formats;
mod keywords;
mod library;
mod metadata;
mod place;
mod rewrite;
mod served;
mod shape;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use checker::{Checker, Setting};
pub(crate) use library::Schemas;
pub(crate) use values::ValuesSchema;
