//! Layers one tree of values over another.

use crate::yaml::Node;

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
