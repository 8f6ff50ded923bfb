//! The entries of `runtime` that are not literals. Selectors that can be resolved are, before they get here.

use serde::Deserialize;

use crate::diagnostic::{Checked, Code, Diagnostic, closest};
use crate::resource::{FieldPath, TokenSource};
use crate::yaml::{self, Located, Node, Text};

const SOURCES: [&str; 3] = ["param", "git", "generate"];
const GENERATED_LENGTHS: std::ops::RangeInclusive<usize> = 1..=4096;

#[derive(Clone)]
pub(crate) enum RuntimeSource {
    Param(String),
    /// The last commit that touched this path of the project.
    Git(String),
    Generate {
        length: usize,
    },
    /// A policy's selector that only the cluster can resolve.
    Selected(TokenSource),
}

/// An entry of a policy's `runtime`.
#[derive(Clone)]
pub(in crate::helm) struct Imposed {
    pub path: Located<FieldPath>,
    pub authored: Node,
    /// `None` for a literal.
    pub source: Option<Located<RuntimeSource>>,
}

#[derive(Deserialize)]
struct Git {
    path: Option<String>,
}

#[derive(Deserialize)]
struct Generate {
    length: Option<usize>,
}

impl RuntimeSource {
    /// `None` for a literal.
    pub(in crate::helm) fn of(entry: &Node) -> Checked<Option<Located<Self>>> {
        let invalid = |message: String, hint: String| {
            Err(Diagnostic::error(Code::InvalidRuntime, entry.origin, message).with_hint(hint).into())
        };
        let Some((key, argument)) = entry.as_map().filter(|map| map.len() == 1).and_then(|map| map.iter().next())
        else {
            let named = SOURCES.into_iter().find(|source| entry.get(source).is_some());
            return named.map_or(Ok(None), |source| {
                invalid(
                    format!("`{source}` must be the only key of its entry"),
                    format!("indent its options under `{source}`"),
                )
            });
        };
        let source = match key {
            "param" => Self::Param(yaml::from_node::<Text>(argument)?.0),
            "git" => Self::Git(yaml::from_node::<Git>(argument)?.path.unwrap_or_default()),
            "generate" => match yaml::from_node::<Generate>(argument)?.length.unwrap_or(32) {
                length if GENERATED_LENGTHS.contains(&length) => Self::Generate { length },
                _ => {
                    return invalid(
                        "this `length` is out of range".into(),
                        format!("choose 1 to {}", GENERATED_LENGTHS.end()),
                    );
                }
            },
            other => {
                // A selector that is still here is one that lacks a field.
                let Some(meant) = closest(other, SOURCES.into_iter().chain(["selector"])) else { return Ok(None) };
                let hint =
                    format!("did you mean a complete `{meant}`? A literal map with this key belongs under `overrides`");
                return invalid(format!("`{other}` is not a runtime source"), hint);
            }
        };
        Ok(Some(Located { value: source, origin: entry.origin }))
    }
}
