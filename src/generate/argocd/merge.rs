//! How Argo CD lays one part of a spec over another.

use crate::yaml::{self, Node};

/// Whether Go would read it as a zero value.
pub(super) fn is_empty(node: &Node) -> bool {
    match &node.value {
        yaml::Value::Map(_) => node.children().all(is_empty),
        yaml::Value::List(items) => items.is_empty(),
        _ => node.is_null() || node.as_str() == Some("") || node.as_bool() == Some(false),
    }
}

/// A JSON merge patch, with the directive `$patch` of a strategic one.
pub(super) fn merge_patch(target: &mut Node, patch: &Node) {
    let Some(entries) = patch.as_map() else { return target.clone_from(patch) };
    if target.as_map().is_none() || patch.get("$patch").is_some() {
        *target = patch.with_value(yaml::Map::default());
    }
    for entry in entries.entries().iter().filter(|entry| entry.key.as_str() != Some("$patch")) {
        let (key, map) = (entry.key.scalar_text().unwrap_or_default(), target.make_map());
        if entry.value.is_null() {
            map.remove(&key);
            continue;
        }
        if map.get(&key).is_none() {
            map.push(entry.key.with_value(key.clone()), Node::default());
        }
        merge_patch(map.slot(&key), &entry.value);
    }
}
