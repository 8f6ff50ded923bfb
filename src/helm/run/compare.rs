//! Compares two renders of one chart, which shows what is random and what came from a secret.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::diagnostic::Origin;
use crate::resource::{FieldPath, Identity, Resource, Segment, secret};
use crate::yaml::{Exposure, Node, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub object: Identity,
    /// Empty when the second render lacks the object.
    pub field: FieldPath,
    pub origin: Origin,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The name may contain the secret value, so it is not shown.
        match self.field.0.is_empty() {
            true => write!(f, "the name or presence of a {} from {}", self.object.kind, self.origin),
            false => write!(f, "`{}` of {}", self.field, self.object),
        }
    }
}

pub(crate) fn differences(first: &[Resource], second: &[Resource]) -> Vec<Difference> {
    let mut others: FxHashMap<_, _> = second.iter().map(|object| (&object.identity, object)).collect();
    let whole =
        |object: &Resource, field| Difference { object: object.identity.clone(), field, origin: object.origin() };
    let mut found = Vec::new();
    for object in first {
        let mut fields = Vec::new();
        match others.get(&object.identity) {
            Some(other) => compare(&object.node, &other.node, &mut Vec::new(), &mut fields),
            None => fields.push(FieldPath::default()),
        }
        found.extend(fields.into_iter().map(|field| whole(object, field)));
    }
    if second.len() > first.len() {
        first.iter().for_each(|object| _ = others.remove(&object.identity));
        found.extend(
            second
                .iter()
                .filter(|object| others.contains_key(&object.identity))
                .map(|object| whole(object, FieldPath::default())),
        );
    }
    found
}

/// Goes down as long as the shapes agree.
fn compare(first: &Node, second: &Node, path: &mut Vec<Segment>, found: &mut Vec<FieldPath>) {
    if first == second {
        return;
    }
    let others: Option<Vec<&Node>> = match (&first.value, &second.value) {
        (Value::List(a), Value::List(b)) if a.len() == b.len() => Some(b.iter().collect()),
        (Value::Map(a), Value::Map(b)) if a.len() == b.len() => {
            a.entries().iter().map(|entry| Some(&b.entries()[b.position_of(&entry.key)?].value)).collect()
        }
        _ => None,
    };
    let Some(others) = others else { return found.push(FieldPath(path.clone())) };
    for ((segment, child), other) in Segment::children(first).zip(others) {
        path.push(segment);
        compare(child, other, path, found);
        path.pop();
    }
}

/// Marks what a chart made from secret values: all that differs from `masked`, its render without them.
/// Where there is no such render to compare with, all of an object but its identity counts.
pub(super) fn mark_secrets(objects: &mut [Resource], masked: Option<&[Resource]>, exposure: Exposure) {
    let found = differences(objects, masked.unwrap_or_default());
    for object in objects {
        for difference in found.iter().filter(|difference| difference.object == object.identity) {
            let hide = |field: &mut Node| secret::restrict(field, exposure);
            if !difference.field.0.is_empty() {
                difference.field.get_mut(&mut object.node).map(hide);
                continue;
            }
            for entry in object.node.make_map().entries_mut() {
                match entry.key.as_str() {
                    Some("apiVersion" | "kind") => {}
                    Some("metadata") => {
                        ["labels", "annotations"].iter().for_each(|field| _ = entry.value.get_mut(field).map(hide))
                    }
                    Some(key) if masked.is_some_and(|all| all.iter().all(|it| it.node.get(key).is_none())) => {
                        [&mut entry.key, &mut entry.value].into_iter().for_each(hide)
                    }
                    _ => hide(&mut entry.value),
                }
            }
        }
    }
}
