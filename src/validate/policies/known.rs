//! The objects of an environment that admission reads.

use std::collections::BTreeMap;

use crate::project::SNAPSHOTS;
use crate::resource::names::OVERLAY_LABEL;
use crate::resource::{Identity, Resource, find_references, identity_of, secret};
use crate::validate::finder::Finder;
use crate::yaml::{Exposure, Node};

pub(super) struct Known<'a> {
    /// Those of bundles and charts, then those of `resources`.
    declared: Vec<&'a Resource>,
    /// Those that the snapshot holds for admission.
    recorded: Vec<Node>,
}

impl<'a> Known<'a> {
    pub fn new(finder: &Finder<'a>) -> Self {
        let snapshot = format!("{SNAPSHOTS}/{}/", finder.sources.environment.name);
        // The other objects of a snapshot have only the fields that selectors read.
        let is_cut =
            |resource: &Resource| resource.origin().file_name().is_some_and(|file| file.starts_with(&snapshot));
        let mut declared = (finder.sources.everything)();
        declared.retain(|resource| !is_cut(resource));
        Self { declared, recorded: finder.facts.admission.children().cloned().collect() }
    }

    /// Each object of a kind, by identity. Of two with one identity, the project's counts.
    pub fn all(&self, group: &str, kind: &str) -> BTreeMap<Identity, Node> {
        let declared = self.declared.iter().filter(|resource| resource.identity.is(group, kind));
        let declared = declared.map(|resource| (resource.identity.clone(), as_far_as_known(resource)));
        let recorded = self.recorded(group, kind).map(|(identity, node)| (identity, node.clone()));
        let mut all = BTreeMap::new();
        for (identity, node) in declared.chain(recorded) {
            all.entry(identity).or_insert(node);
        }
        all
    }

    pub fn recorded(&self, group: &str, kind: &str) -> impl Iterator<Item = (Identity, &Node)> {
        let all = self.recorded.iter().map(|node| (identity_of(node), node));
        all.filter(move |(identity, _)| identity.is(group, kind))
    }
}

/// The object as it was authored, in which what a selector or an Overlay will set is unknown.
fn as_far_as_known(resource: &Resource) -> Node {
    let mut node = resource.node.clone();
    for reference in find_references(&resource.node, &resource.identity, &mut Vec::new()) {
        reference.field_in(&mut node).into_iter().for_each(|field| secret::restrict(field, Exposure::RuntimeOnly));
    }
    if OVERLAY_LABEL.iter().any(|key| resource.label(key).is_some()) {
        node.exposure = Exposure::RuntimeOnly;
    }
    node
}
