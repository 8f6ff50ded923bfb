//! A position in a tree, found without changing the tree. Editing through it copies only the way there.

use smallvec::SmallVec;

use crate::yaml::{Exposure, Node, Value};

/// At each level, the position among the items or entries.
pub(super) type Place = SmallVec<[u32; 12]>;

fn child(node: &Node, position: u32) -> &Node {
    match &node.value {
        Value::List(items) => &items[position as usize],
        Value::Map(map) => &map.entries()[position as usize].value,
        _ => node,
    }
}

pub(super) fn at<'a>(root: &'a Node, place: &[u32]) -> &'a Node {
    place.iter().fold(root, |node, position| child(node, *position))
}

pub(super) fn at_mut<'a>(root: &'a mut Node, place: &[u32]) -> &'a mut Node {
    place.iter().fold(root, |node, position| match node.value {
        Value::List(ref mut items) => &mut std::sync::Arc::make_mut(items)[*position as usize],
        Value::Map(ref mut map) => std::sync::Arc::make_mut(map).value_mut(*position as usize),
        _ => node,
    })
}

/// The node at `place`, restricted like all that it lies in.
pub(super) fn extract(root: &Node, place: &[u32]) -> Node {
    let mut exposure = Exposure::Open;
    let found = place.iter().fold(root, |node, position| {
        exposure = exposure.max(node.exposure);
        child(node, *position)
    });
    let mut found = found.clone();
    found.exposure = found.exposure.max(exposure);
    found
}

pub(super) fn below(place: &[u32], position: usize) -> Place {
    place.iter().copied().chain([position as u32]).collect()
}
