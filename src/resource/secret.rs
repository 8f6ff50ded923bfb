//! Which values of a resource are secret, and how a Secret stores them.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};

use super::names::LAST_APPLIED;
use super::{FieldPath, Identity};
use crate::yaml::{Exposure, Node};

pub(crate) fn encode(text: &str) -> String {
    STANDARD.encode(text)
}

/// Accepts line breaks, as the API server does.
pub(crate) fn decode(encoded: &str) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(encoded.trim().replace(['\r', '\n'], "")).ok()
}

/// Restricts a value and all of its parts, so that the mark survives when they are taken apart.
pub(crate) fn restrict(node: &mut Node, exposure: Exposure) {
    if exposure != Exposure::Open {
        node.exposure = node.exposure.max(exposure);
        for_each_child(node, |child| restrict(child, exposure));
    }
}

pub(crate) fn for_each_child(node: &mut Node, visit: impl FnMut(&mut Node)) {
    if let Some(items) = node.as_list_mut() {
        items.iter_mut().for_each(visit);
    } else if let Some(map) = node.as_map_mut() {
        map.values_mut().for_each(visit);
    }
}

/// Restricts each value of a Secret as `exposure_of` says. The names of its keys stay open.
pub(crate) fn mark_values(manifest: &mut Node, identity: &Identity, exposure_of: impl Fn(&Node) -> Exposure) {
    if !identity.is_secret() {
        return;
    }
    let mark = |value: &mut Node| restrict(value, exposure_of(value));
    for section in ["data", "stringData"] {
        match manifest.get_mut(section) {
            Some(values) if values.as_map().is_some() => for_each_child(values, mark),
            Some(malformed) if !malformed.is_null() => mark(malformed),
            _ => {}
        }
    }
    let annotations = manifest.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    annotations.and_then(|annotations| annotations.get_mut(LAST_APPLIED)).map(mark);
}

/// Makes every SOPS ciphertext runtime-only.
pub(crate) fn mark_ciphertexts(node: &mut Node) {
    if node.as_str().is_some_and(|text| text.starts_with("ENC[")) {
        node.exposure = Exposure::RuntimeOnly;
    }
    for_each_child(node, mark_ciphertexts);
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

/// The same shape with a stand-in for each secret.
pub(crate) fn masked(node: &Node) -> Node {
    fn mask(node: &mut Node, inside_secret: bool) {
        let is_secret = inside_secret || node.exposure != Exposure::Open;
        if is_secret && node.scalar_text().is_some() {
            *node = if node.as_str().is_some() { node.with_value("(hidden)") } else { node.with_value(0) };
        }
        node.exposure = Exposure::Open;
        for_each_child(node, |child| mask(child, is_secret));
    }
    let mut copy = node.clone();
    mask(&mut copy, false);
    copy
}

/// Lifts the mark from each string that came out the same from [`masked`] inputs, and so owes nothing to a secret.
pub(crate) fn reopen_unchanged(node: &mut Node, from_masked: &Node) {
    if node.exposure == Exposure::Secret
        && from_masked.exposure == Exposure::Open
        && node.as_str().is_some()
        && node == from_masked
    {
        node.exposure = Exposure::Open;
    }
    let mut twins = from_masked.children();
    for_each_child(node, |child| twins.next().into_iter().for_each(|twin| reopen_unchanged(child, twin)));
}

/// Whether a key is named like one that holds a credential, and not like one that refers to it.
pub(crate) fn is_password_name(key: &str) -> bool {
    let letters: String = key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let endings = [
        "password",
        "passwd",
        "pass",
        "passphrase",
        "secret",
        "secretkey",
        "token",
        "credential",
        "apikey",
        "privatekey",
        "accesskey",
    ];
    endings.iter().any(|ending| letters.trim_end_matches('s').ends_with(ending.trim_end_matches('s')))
}
