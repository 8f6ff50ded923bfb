//! Reads the fields of a generator's spec.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Node;

pub(in crate::generate) fn spec_of(manifest: &Node) -> &Node {
    manifest.get("spec").unwrap_or(manifest)
}

pub(in crate::generate) fn flag(node: &Node, path: &[&str]) -> bool {
    node.at(path).and_then(Node::as_bool) == Some(true)
}

/// That of the field, or of the map if it lacks the field.
pub(in crate::generate) fn origin_of(map: &Node, key: &str) -> Origin {
    map.get(key).map_or(map.origin, |field| field.origin)
}

pub(in crate::generate) fn missing_field(map: &Node, key: &str) -> Diagnostic {
    Diagnostic::error(Code::MissingField, map.origin, format!("missing field `{key}`"))
        .with_hint(format!("add `{key}:`"))
}
