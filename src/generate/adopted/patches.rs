//! What the tools write into a kustomization, and which of it never matched.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::catalog::Catalog;
use crate::diagnostic::{Diagnostic, Origin};
use crate::kustomize::Attempt;
use crate::yaml::Node;

/// Adds an item to a list of a kustomization file.
pub(in crate::generate) fn append(file: &mut Node, key: &str, item: Node) {
    let list = file.make_map().slot(key);
    match list.as_list_mut() {
        Some(items) => items.push(item),
        None => *list = Node::new(vec![item.clone()], item.origin),
    }
}

/// Whether each patch and image matched in any unit. A parent often hands one to all of its children.
#[derive(Default)]
pub(in crate::generate) struct Attempts(Mutex<FxHashMap<(Origin, String), bool>>);

impl Attempts {
    pub fn note(&self, attempts: &[Attempt]) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for attempt in attempts {
            *known.entry((attempt.origin, attempt.subject.clone())).or_default() |= attempt.has_matched;
        }
    }

    pub fn warnings(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        // A unit that failed may be the one in which a patch matches.
        if catalog.units().iter().any(|unit| unit.is_unfinished()) {
            return Vec::new();
        }
        let attempts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unmatched: Vec<_> =
            attempts.iter().filter(|(_, has_matched)| !**has_matched).map(|(key, _)| key).collect();
        unmatched.sort_by_key(|(origin, subject)| (origin.file_name(), origin.line, origin.column, subject));
        let warn = |(origin, subject): &(Origin, String)| {
            Attempt { origin: *origin, subject: subject.clone(), has_matched: false }.warning()
        };
        unmatched.into_iter().map(warn).collect()
    }
}
