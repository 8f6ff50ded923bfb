//! Checks finished manifests as the API server would, and values against schemas, offline.
//!
//! A manifest goes the way it would in the API server. It is *decoded* along its schema, which finds
//! unknown fields and wrong types and settles nulls and defaults; then the `jsonschema` crate judges
//! each value that the schema puts further limits on. A schema is compiled one field at a time, when
//! a manifest first has that field. A manifest whose types are right then meets the rules about meaning.
//!
//! | Module | Job |
//! |---|---|
//! | `checker`, `sources`, `subject` | one environment's manifests |
//! | `finder`, `served` | which schema a kind has, or why the cluster lacks the kind |
//! | `library`, `built_in` | sets of schemas that refer to each other |
//! | `shape`, `rules`, `decode` | one compiled level of a schema, and the walk along it |
//! | `corrections` | where the API server departs from its published schemas |
//! | `formats`, `metadata` | Kubernetes' rules for text, names and labels |
//! | `keywords`, `rewrite`, `values` | plain JSON Schema |
//! | `kinds`, `immutable` | the rules that the server has in code, for an object and for a change to it |
//! | `crd_rule`, `crd_rules`, `policies`, `expression` | rules in CEL: those of CRDs, and admission policies |
//! | `stored` | an object with its defaults, as those rules see it |
//! | `place` | messages that never quote a secret |

mod built_in;
mod checker;
mod corrections;
mod crd_rule;
mod crd_rules;
mod decode;
mod expression;
mod finder;
mod formats;
mod immutable;
mod keywords;
mod kinds;
mod library;
mod metadata;
mod place;
mod policies;
mod rewrite;
mod rules;
mod served;
mod shape;
mod sources;
mod stored;
mod subject;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use checker::Checker;
pub(crate) use kinds::selects;
pub(crate) use library::Schemas;
pub(crate) use sources::SchemaSources;
pub(crate) use subject::{Before, Subject};
pub(crate) use values::ValuesSchema;
