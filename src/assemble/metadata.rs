//! Rewrites the metadata that kustomize would change or fail on, where it has only one meaning.

use crate::resource::names::{LOCAL_CONFIG, RBAC_GROUP};
use crate::resource::{Identity, annotation};
use crate::yaml::{Entry, Node};

/// Whether the object is only input for tools. kustomize drops it for any value but `false`.
pub(crate) fn is_local_config(manifest: &Node) -> bool {
    manifest.at(&["metadata", "annotations", LOCAL_CONFIG]).is_some()
        && annotation(manifest, LOCAL_CONFIG).is_none_or(|value| value != "false")
}

/// What an earlier build left behind. kustomize removes these, and acts on some first: one renames the object.
fn is_build_annotation(key: &str) -> bool {
    const KEYS: [&str; 5] = [
        "config.kubernetes.io/index",
        "config.kubernetes.io/origin",
        "config.kubernetes.io/path",
        "config.k8s.io/id",
        "alpha.config.kubernetes.io/transformations",
    ];
    key.starts_with("internal.config.kubernetes.io/") || KEYS.contains(&key)
}

pub(crate) fn repair(manifest: &mut Node, identity: &Identity) {
    let annotations = manifest.at(&["metadata", "annotations"]).and_then(Node::as_map);
    if annotations.is_some_and(|annotations| annotations.keys().any(is_build_annotation)) {
        let is_kept = |entry: &Entry| !entry.key.as_str().is_some_and(is_build_annotation);
        manifest.make_map().slot("metadata").make_map().slot("annotations").make_map().entries_mut().retain(is_kept);
    }
    for section in ["labels", "annotations"] {
        let entries = manifest.at(&["metadata", section]).and_then(Node::as_map).into_iter().flat_map(|map| map.iter());
        let texts: Vec<_> = entries.filter_map(|(key, value)| Some((key.to_owned(), as_text(value)?))).collect();
        texts.into_iter().for_each(|(key, text)| manifest.set_at(&["metadata", section, &key], text));
    }
    for field in ["name", "namespace"] {
        if let Some(text) = manifest.at(&["metadata", field]).filter(|value| !value.is_null()).and_then(as_text) {
            manifest.set_at(&["metadata", field], text);
        }
    }
    if identity.group == RBAC_GROUP {
        remove_null_namespaces(manifest);
    }
}

/// A scalar that is not text yet, as text. The API server takes null for empty, where kustomize writes "null".
fn as_text(value: &Node) -> Option<Node> {
    if value.is_null() {
        return Some(value.with_value(""));
    }
    value.as_str().is_none().then(|| value.scalar_text()).flatten().map(|text| value.with_value(text))
}

/// kustomize fails on a ServiceAccount subject whose namespace is null, which means the same as none.
fn remove_null_namespaces(binding: &mut Node) {
    for subject in binding.get_mut("subjects").and_then(Node::as_list_mut).into_iter().flatten() {
        if subject.str_at(&["kind"]) == Some("ServiceAccount") && subject.get("namespace").is_some_and(Node::is_null) {
            subject.make_map().remove("namespace");
        }
    }
}
