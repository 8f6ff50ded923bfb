//! Values that a tool gives as text: YAML, or helm's `--set` syntax.

use crate::diagnostic::{Code, Diagnostic};
use crate::helm;
use crate::helm::engine::assignment::{Syntax, assigned};
use crate::resource::{FieldPath, Placement, Segment, merge, secret, set_origin};
use crate::yaml::{Map, Node, Value};

/// What `--set text`, or `--set-string text`, makes of no values. All of it gets the origin and exposure of `source`.
pub(in crate::generate) fn assignment(text: &str, is_text: bool, source: &Node) -> Option<Node> {
    fn restrict_values(node: &mut Node, source: &Node) {
        match node.is_collection() {
            true => node.for_each_child(|child| restrict_values(child, source)),
            false => secret::restrict(node, source.exposure),
        }
    }
    let mut values = assigned(text, if is_text { Syntax::Text } else { Syntax::Typed })?;
    set_origin(&mut values, source.origin);
    restrict_values(&mut values, source);
    secret::mark_credentials(&mut values);
    Some(values)
}

/// For an assignment with an index, which edits one item and keeps the rest of the `current` list.
pub(in crate::generate) fn with_other_items(set: &Node, current: &Node) -> Node {
    let mut result = set.clone();
    if let Some(map) = result.as_map_mut() {
        for entry in map.entries_mut() {
            let below = entry.key.as_str().and_then(|key| current.get(key));
            below.into_iter().for_each(|below| entry.value = with_other_items(&entry.value, below));
        }
    } else if let (Some(items), Some(known)) = (result.as_list_mut(), current.as_list()) {
        items.resize_with(items.len().max(known.len()), Node::default);
        for (item, known) in items.iter_mut().zip(known) {
            let mut edited = known.clone();
            if !item.is_null() {
                merge(&mut edited, &with_other_items(item, known));
            }
            *item = edited;
        }
    }
    result
}

/// Adds the path of each whole number in `values`.
pub(in crate::generate) fn note_integers(values: &Node, integers: &mut Vec<FieldPath>) {
    let mut pending = vec![(Vec::new(), values)];
    while let Some((path, node)) = pending.pop() {
        pending.extend(Segment::children(node).map(|(segment, child)| ([&path[..], &[segment]].concat(), child)));
        integers.extend(matches!(node.value, Value::Int(_)).then_some(FieldPath(path)));
    }
}

/// The values in a string of YAML, as restricted as the string is.
pub(in crate::generate) fn values_in(text: &Node) -> Result<Node, Diagnostic> {
    let (placement, content) = (Placement::of(text), text.scalar_text().unwrap_or_default());
    let mut values = helm::parse_values(Placement::unplaced().as_str(), content.as_bytes(), false)
        .map_err(|it| placement.place_problem(it))?;
    if values.is_null() {
        return Ok(Map::default().into());
    }
    if values.as_map().is_none() {
        let problem = Diagnostic::error(Code::InvalidValues, text.origin, "values must be a map");
        return Err(problem.with_hint("write `key: value`; for a single value, `valuesFrom` has `targetPath`"));
    }
    placement.place_tree(&mut values);
    secret::mark_credentials(&mut values);
    secret::restrict(&mut values, text.exposure);
    Ok(values)
}
