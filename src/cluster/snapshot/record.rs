//! Decides what a snapshot says of each object, and writes its text.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use super::cut::{PathTail, cut, outline};
use super::needs::{Fields, Query};
use crate::resolve::underlay;
use crate::resource::cluster_secret::{PUBLIC_KEYS, is_cluster_secret, public_annotations};
use crate::resource::names::{LAST_APPLIED, MANAGED, OVERLAY_LABEL, OWN_API_VERSION};
use crate::resource::{FieldPath, Identity, Kind, identity_of};
use crate::yaml::{self, Dialect, Node};

/// What becomes of the values of the cluster's Secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SecretValues {
    Blank,
    Selected,
}

/// The first line of a snapshot, by which it is known as parbake's.
pub(super) const HEADER: &str = "# Written by `parbake snapshot`. Do not edit.";

/// The server's bookkeeping. It changes while the object does not, so it is kept only for a path that names it.
const BOOKKEEPING: [&[&str]; 7] = [
    &["metadata", "uid"],
    &["metadata", "resourceVersion"],
    &["metadata", "generation"],
    &["metadata", "creationTimestamp"],
    &["metadata", "managedFields"],
    &["metadata", "selfLink"],
    &["metadata", "annotations", LAST_APPLIED],
];

/// Drops what no later step may see of an object that just arrived.
pub(super) fn withhold_secrets(object: &mut Node, secrets: SecretValues) {
    if !identity_of(object).is_secret() {
        return;
    }
    let whole = (is_cluster_secret(object) && !is_managed(object)).then(|| object.clone());
    if secrets == SecretValues::Blank || is_managed(object) {
        object.get_mut("data").map(blank_values);
    }
    object.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations")).map(blank_values);
    let Some(whole) = whole else { return };
    for (key, value) in PUBLIC_KEYS.iter().filter_map(|key| Some((key, whole.at(&["data", key])?))) {
        object.set_at(&["data", key], value.clone());
    }
    if whole.at(&["metadata", "annotations"]).is_some() {
        object.set_at(&["metadata", "annotations"], public_annotations(&whole));
    }
}

fn blank_values(map: &mut Node) {
    map.for_each_child(|value| *value = "".into());
}

pub(super) fn is_managed(object: &Node) -> bool {
    object.str_at(&["metadata", "labels", MANAGED]) == Some("true")
}

/// The objects of a snapshot, each with all that any query wants of it.
#[derive(Default)]
pub(super) struct Objects<'a>(BTreeMap<Identity, Object<'a>>);

struct Object<'a> {
    node: &'a Node,
    fields: Fields,
    labels: BTreeSet<&'a str>,
}

impl<'a> Objects<'a> {
    pub fn add(&mut self, node: &'a Node, query: &'a Query, fields: &Fields) {
        let mut identity = identity_of(node);
        // The server ignores a namespace on a cluster-scoped object, but the render pairs by identity.
        if query.is_project_object {
            identity.namespace.clone_from(&query.namespace);
        }
        let object = self.0.entry(identity).or_insert_with(|| Object {
            node,
            fields: Fields::default(),
            labels: BTreeSet::new(),
        });
        object.fields.merge(fields);
        object.labels.extend(query.labels.iter().map(|(key, _)| key.as_str()));
    }

    /// The objects in the order of their identities, then `facts`.
    pub fn to_text(&self, facts: &Node) -> String {
        let mut text = format!("{HEADER}\n");
        for document in self.0.iter().map(|(identity, object)| object.recorded(identity)).chain([facts.clone()]) {
            text.push_str("---\n");
            yaml::emit(&mut text, &document, Dialect::Manifest);
        }
        text
    }
}

impl Object<'_> {
    fn recorded(&self, identity: &Identity) -> Node {
        let mut recorded = self.heading(identity);
        let mut parts = if is_managed(self.node) { self.managed_parts() } else { vec![self.selected(identity)] };
        let is_wanted_whole = self.fields.selected.iter().any(|path| path.0.is_empty());
        if (identity.is_secret() && !self.fields.selected.is_empty()) || (is_managed(self.node) && is_wanted_whole) {
            let mut keys = self.node.get("data").cloned();
            keys.as_mut().map(blank_values);
            parts.push(keys.map(|keys| Node::map([("data", keys)])));
        }
        parts.iter().flatten().for_each(|part| underlay(&mut recorded, part));
        recorded
    }

    /// Its identity, the labels that found it, and those that tell a render how to treat it.
    fn heading(&self, identity: &Identity) -> Node {
        let mut keys = self.labels.clone();
        keys.insert(MANAGED);
        keys.extend(OVERLAY_LABEL.iter().filter(|_| identity.is_secret()));
        let labels: Vec<_> = keys
            .into_iter()
            .filter_map(|key| Some((key, self.node.at(&["metadata", "labels", key])?.clone())))
            .collect();
        let metadata = [
            ("name", Some(identity.name.clone().into())),
            ("namespace", identity.namespace.clone().map(Node::from)),
            ("labels", (!labels.is_empty()).then(|| Node::map(labels))),
        ];
        Node::map([
            ("apiVersion", self.node.get("apiVersion").cloned().unwrap_or_default()),
            ("kind", identity.kind.clone().into()),
            ("metadata", Node::map(metadata.into_iter().filter_map(|(key, value)| Some((key, value?))))),
        ])
    }

    fn selected(&self, identity: &Identity) -> Option<Node> {
        // A Secret's text is encoded or blank, so a path cannot go on into it here.
        let length = |path: &FieldPath| match path.key_at(0) {
            Some("data") if identity.is_secret() => 2,
            Some("metadata") if identity.is_secret() && path.key_at(1) == Some("annotations") => 3,
            _ => usize::MAX,
        };
        let paths = self.fields.selected.iter().chain(&self.fields.anchors);
        let paths: Vec<PathTail> = paths.map(|path| &path.0[..path.0.len().min(length(path))]).collect();
        cut(&without_bookkeeping(self.node, &self.fields.selected), &paths)
    }

    /// The controller may have put a secret in any field but `status`.
    fn managed_parts(&self) -> Vec<Option<Node>> {
        let (status, others): (Vec<_>, Vec<_>) =
            self.fields.selected.iter().partition(|path| path.starts_with(&["status"]));
        let [status, others] =
            [status, others].map(|paths| paths.iter().map(|path| path.0.as_slice()).collect::<Vec<_>>());
        vec![Some(outline(&others)), cut(self.node, &status)]
    }
}

/// What one of `selected` names stays.
pub(super) fn without_bookkeeping(object: &Node, selected: &[FieldPath]) -> Node {
    let mut node = object.clone();
    for keys in BOOKKEEPING.iter().filter(|keys| !selected.iter().any(|path| path.starts_with(keys))) {
        let Some((last, parents)) = keys.split_last() else { continue };
        let parent = parents.iter().try_fold(&mut node, |node, key| node.get_mut(key));
        parent.and_then(Node::as_map_mut).map(|map| map.remove(last));
    }
    node
}

/// The ClusterFacts object, whose `apiVersion` is the version of the whole format.
pub(super) fn cluster_facts(
    version: &str,
    kinds: &[Kind],
    schemas: &BTreeMap<SmolStr, Node>,
    admission: Vec<Node>,
) -> Node {
    let served = |kind: &Kind| {
        Node::map([
            ("apiVersion", kind.api_version.clone().into()),
            ("kind", kind.kind.clone().into()),
            ("plural", kind.plural.clone().into()),
            ("namespaced", kind.namespaced.into()),
        ])
    };
    let mut spec = Node::map([
        ("kubeVersion", version.into()),
        ("kinds", Node::list(kinds.iter().map(served))),
        ("schemas", Node::map(schemas.iter().map(|(name, schema)| (name.as_str(), schema.clone())))),
    ]);
    if !admission.is_empty() {
        spec.set_at(&["admission"], admission.into());
    }
    Node::map([
        ("apiVersion", OWN_API_VERSION.into()),
        ("kind", "ClusterFacts".into()),
        ("metadata", Node::map([("name", "cluster".into())])),
        ("spec", spec),
    ])
}
