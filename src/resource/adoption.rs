//! How well parbake knows an object that Flux or Argo CD would apply.

use crate::yaml::{Exposure, Node};

/// From the best known to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Adoption {
    /// It is a bundle's or a fact.
    #[default]
    No,
    Exact,
    /// A `${NAME}` in it may stand for a value that only the cluster has.
    Open,
    /// Its chart was rendered without some of its values.
    Incomplete,
}

/// Marks as runtime-only each string with a variable in it, and each map with one in a key.
pub(crate) fn mark_open_variables(node: &mut Node) {
    let is_open = |text: &str| text.contains("${");
    if node.as_str().is_some_and(is_open) || node.as_map().is_some_and(|map| map.keys().any(is_open)) {
        node.exposure = Exposure::RuntimeOnly;
    } else {
        node.for_each_child(mark_open_variables);
    }
}
