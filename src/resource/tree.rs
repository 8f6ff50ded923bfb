//! Operations on a whole tree of values.

use crate::diagnostic::Origin;
use crate::yaml::{Entry, Map, Node, Value};

/// Maps merge; anything else in `layer`, null included, replaces what is there.
pub(crate) fn merge(base: &mut Node, layer: &Node) {
    let (Some(_), Some(additions)) = (base.as_map(), layer.as_map()) else {
        *base = layer.clone();
        return;
    };
    let map = base.make_map();
    for entry in additions.entries() {
        match map.position_of(&entry.key) {
            Some(position) => merge(map.value_mut(position), &entry.value),
            None => map.push(entry.key.clone(), entry.value.clone()),
        }
    }
}

/// To a chart, a null is a key that is not there.
pub(crate) fn without_nulls(values: &Node) -> Node {
    let Some(map) = values.as_map() else { return values.clone() };
    let kept = map.entries().iter().filter(|entry| !entry.value.is_null());
    let kept = kept.map(|entry| Entry { key: entry.key.clone(), value: without_nulls(&entry.value) });
    values.with_value(Map::from(kept.collect::<Vec<_>>()))
}

pub(crate) fn set_origin(node: &mut Node, origin: Origin) {
    node.origin = origin;
    node.as_map_mut().into_iter().flat_map(|map| map.entries_mut()).for_each(|entry| entry.key.origin = origin);
    node.for_each_child(|child| set_origin(child, origin));
}

impl Node {
    /// Visits each of [`Node::children`], for an edit.
    pub(crate) fn for_each_child(&mut self, visit: impl FnMut(&mut Node)) {
        if let Some(items) = self.as_list_mut() {
            items.iter_mut().for_each(visit);
        } else if let Some(map) = self.as_map_mut() {
            map.values_mut().for_each(visit);
        }
    }

    /// At any depth.
    pub(crate) fn first_key_that_is_not_text(&self) -> Option<&Node> {
        match &self.value {
            Value::List(items) => items.iter().find_map(Node::first_key_that_is_not_text),
            Value::Map(map) => map.entries().iter().find_map(|Entry { key, value }| match &value.value {
                _ if key.as_str().is_none() => Some(key),
                Value::List(_) | Value::Map(_) => value.first_key_that_is_not_text(),
                _ => None,
            }),
            _ => None,
        }
    }

    /// The item or value at this position among [`Node::children`].
    pub(crate) fn child_mut(&mut self, position: usize) -> Option<&mut Node> {
        match self.as_map().map(Map::len) {
            Some(length) if position < length => Some(self.as_map_mut()?.value_mut(position)),
            _ => self.as_list_mut()?.get_mut(position),
        }
    }
}
