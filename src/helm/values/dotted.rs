//! Dotted paths into values, and the maps that have them as keys.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::{FieldPath, Segment};
use crate::yaml::{Located, Map, Node};

/// Each step is a level of nesting in the values.
const MAX_STEPS: usize = 64;

pub(in crate::helm) fn dotted_path(text: &str, origin: Origin) -> Result<Located<FieldPath>, Diagnostic> {
    let is_plain = |segment: &Segment| matches!(segment, Segment::Key(_) | Segment::Index(0..));
    let parsed = FieldPath::parse(text).and_then(|path| match path.key_at(0) {
        _ if path.0.len() > MAX_STEPS => Err("it has too many steps"),
        Some(_) if path.0.iter().all(is_plain) => Ok(path),
        _ => Err("it must start with a key, and hold only keys and indexes from 0"),
    });
    parsed.map(|value| Located { value, origin }).map_err(|cause| {
        Diagnostic::error(Code::InvalidPath, origin, format!("`{text}` is not a valid path: {cause}"))
            .with_hint(r"a path looks like `a.b`, `a\.b` or `a[0].b`")
    })
}

pub(in crate::helm) fn map_or_null<'n>(
    node: Option<&'n Node>,
    field: &str,
    problems: &mut Vec<Diagnostic>,
) -> Option<&'n Node> {
    let node = node.filter(|node| !node.is_null())?;
    if node.as_map().is_none() {
        let problem = Diagnostic::error(
            Code::InvalidValues,
            node.origin,
            format!("`{field}` must be a map, not {}", node.type_with_article()),
        );
        problems.push(problem.with_hint("write its entries as `key: value`"));
    }
    node.as_map().map(|_| node)
}

/// The entries of a map whose keys are dotted paths.
pub(in crate::helm) fn dotted_entries(
    node: Option<&Node>,
    field: &str,
    problems: &mut Vec<Diagnostic>,
) -> Vec<(Located<FieldPath>, Node)> {
    let entries = map_or_null(node, field, problems).and_then(Node::as_map).map(Map::entries).unwrap_or_default();
    let parsed = entries.iter().map(|entry| {
        let path = dotted_path(&entry.key.scalar_text().unwrap_or_default(), entry.key.origin.or(entry.value.origin))?;
        Ok((path, entry.value.clone()))
    });
    parsed.filter_map(|entry| entry.map_err(|problem| problems.push(problem)).ok()).collect()
}
