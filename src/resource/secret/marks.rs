//! Sets and finds the marks on secret values, and knows how a Secret stores its own.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};

use crate::resource::{FieldPath, Identity};
use crate::yaml::{Exposure, Node};

pub(crate) fn encode(text: &str) -> String {
    STANDARD.encode(text)
}

/// Accepts line breaks, as the API server does.
pub(crate) fn decode(encoded: &str) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(encoded.trim().replace(['\r', '\n'], "")).ok()
}

/// Like [`decode`], for a value that must be UTF-8.
pub(crate) fn decode_text(encoded: &str) -> Option<String> {
    String::from_utf8(decode(encoded)?).ok()
}

/// Restricts a value and all of its parts, so that the mark survives when they are taken apart.
pub(crate) fn restrict(node: &mut Node, exposure: Exposure) {
    if exposure != Exposure::Open {
        node.exposure = node.exposure.max(exposure);
        node.for_each_child(|child| restrict(child, exposure));
    }
}

/// That of the most restricted key of a map.
pub(crate) fn key_exposure(node: &Node) -> Exposure {
    node.as_map().into_iter().flat_map(|map| map.entries()).map(|entry| entry.key.exposure).max().unwrap_or_default()
}

/// That of a node or of its keys, which are shown with it. Its values do not count.
pub(crate) fn exposure_with_keys(node: &Node) -> Exposure {
    node.exposure.max(key_exposure(node))
}

/// Whether no value or key, at any depth, is restricted.
pub(crate) fn is_all_open(node: &Node) -> bool {
    exposure_with_keys(node) == Exposure::Open && node.children().all(is_all_open)
}

/// Restricts each value of a Secret as `exposure_of` says. The names of its keys stay open.
///
/// A typing slip must not show a value, so a misspelt kind counts, and so does any field that a Secret does not have.
pub(crate) fn mark_values(manifest: &mut Node, identity: &Identity, exposure_of: impl Fn(&Node) -> Exposure) {
    let is_secret_kind = ["secret", "secrets"].iter().any(|kind| identity.kind.eq_ignore_ascii_case(kind));
    if !is_secret_kind || identity.group.contains('.') {
        return;
    }
    let mark = |value: &mut Node| restrict(value, exposure_of(value));
    let sections = ["data", "stringData"].map(|section| manifest.get(section).cloned().unwrap_or_default());
    for entry in manifest.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
        match entry.key.as_str() {
            Some("apiVersion" | "kind" | "type" | "immutable" | "sops" | "status") => {}
            Some("metadata") => mark_in_metadata(&mut entry.value, &sections, &mark),
            _ if entry.value.is_null() => {}
            _ => mark_section(&mut entry.value, &mark),
        }
    }
}

fn mark_section(section: &mut Node, mark: &impl Fn(&mut Node)) {
    let Some(entries) = section.as_map() else { return mark(section) };
    // `{password:abc}` is one key, and `{password: a,bc}` has a key `bc`.
    let has_value_in_a_key = entries.entries().iter().any(|entry| {
        let is_key_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        entry.value.is_null() || entry.key.as_str().is_some_and(|key| !key.chars().all(is_key_part))
    });
    if has_value_in_a_key || key_exposure(section) != Exposure::Open {
        section.exposure = section.exposure.max(Exposure::Secret);
    }
    section.for_each_child(mark);
}

/// Marks data that is indented too far, and the annotations in which tools keep a copy of the object.
fn mark_in_metadata(metadata: &mut Node, sections: &[Node], mark: &impl Fn(&mut Node)) {
    for section in ["data", "stringData"] {
        if let Some(misplaced) = metadata.get_mut(section) {
            mark_section(misplaced, mark);
        }
    }
    let annotations = metadata.get_mut("annotations").and_then(Node::as_map_mut);
    for entry in annotations.into_iter().flat_map(|map| map.entries_mut()) {
        if is_copy(entry.key.as_str().unwrap_or_default(), entry.value.as_str().unwrap_or_default(), sections) {
            mark(&mut entry.value);
        }
    }
}

/// A copy may be compressed or out of date, so its key and form count as well as its content.
fn is_copy(key: &str, text: &str, sections: &[Node]) -> bool {
    /// A shorter value could be part of any annotation.
    const SHORTEST: usize = 8;
    let name = key.rsplit('/').next().unwrap_or(key);
    let is_named_so = name.starts_with("last-applied") || name.starts_with("original") || name == "applied";
    let has_data = text.contains("\"data\"") || text.contains("\"stringData\"");
    let mut values = sections.iter().flat_map(Node::children).filter_map(Node::as_str);
    is_named_so
        || has_data
        || values.any(|value| value.len() >= SHORTEST && text.len() > value.len() && text.contains(value))
}

/// Makes every SOPS ciphertext runtime-only.
pub(crate) fn mark_ciphertexts(node: &mut Node) {
    if node.as_str().is_some_and(|text| text.starts_with("ENC[")) {
        node.exposure = Exposure::RuntimeOnly;
    }
    node.for_each_child(mark_ciphertexts);
}

/// The outermost fields of a manifest that must not be shown.
pub(crate) fn restricted_fields(manifest: &Node) -> Vec<FieldPath> {
    fn collect(root: &Node, node: &Node, positions: &mut Vec<usize>, found: &mut Vec<FieldPath>) {
        if node.exposure != Exposure::Open {
            return found.push(FieldPath::of_positions(root, positions));
        }
        for (position, child) in node.children().enumerate() {
            positions.push(position);
            collect(root, child, positions, found);
            positions.pop();
        }
    }
    let mut found = Vec::new();
    collect(manifest, manifest, &mut Vec::new(), &mut found);
    found
}
