//! The Secret by which Argo CD knows a cluster. What names the cluster is public, and the rest is not.

use super::{identity_of, secret};
use crate::yaml::{Exposure, Node};

pub(crate) const TYPE_LABEL: (&str, &str) = ("argocd.argoproj.io/secret-type", "cluster");
#[cfg(feature = "cluster")]
pub(crate) const PUBLIC_KEYS: [&str; 3] = ["name", "server", "project"];

pub(crate) fn is_cluster_secret(manifest: &Node) -> bool {
    manifest.str_at(&["metadata", "labels", TYPE_LABEL.0]) == Some(TYPE_LABEL.1) && identity_of(manifest).is_secret()
}

/// The text of a public key. `None` if it is absent, blank or encrypted.
pub(crate) fn public_value(manifest: &Node, key: &str) -> Option<Node> {
    let (text, origin) = match (manifest.at(&["stringData", key]), manifest.at(&["data", key])) {
        (Some(plain), _) => (plain.scalar_text()?.to_string(), plain.origin),
        (None, encoded) => (secret::decode_text(encoded?.as_str()?)?, encoded?.origin),
    };
    (!text.is_empty() && !text.starts_with("ENC[")).then(|| Node::new(text, origin))
}

/// Without those in which a tool keeps a copy of the Secret.
pub(crate) fn public_annotations(manifest: &Node) -> Node {
    // Only the credentials make a copy of an annotation that holds them.
    let config = |section| Node::map(manifest.at(&[section, "config"]).map(|config| ("config", config.clone())));
    let annotations =
        manifest.at(&["metadata", "annotations"]).and_then(Node::as_map).into_iter().flat_map(|map| map.iter());
    let annotations = annotations.filter_map(|(key, value)| Some((key, Node::new(value.scalar_text()?, value.origin))));
    let metadata = Node::map([("annotations", Node::map(annotations))]);
    let mut marked =
        Node::map([("metadata", metadata), ("data", config("data")), ("stringData", config("stringData"))]);
    secret::mark_values(&mut marked, &identity_of(manifest), |_| Exposure::Secret);
    let mut annotations = marked.at(&["metadata", "annotations"]).cloned().unwrap_or_default();
    annotations.make_map().entries_mut().retain(|entry| entry.value.exposure == Exposure::Open);
    annotations
}
