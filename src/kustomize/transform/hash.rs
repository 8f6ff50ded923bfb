//! The suffix that gives a generated ConfigMap or Secret a new name whenever its content changes.

use sha2::{Digest, Sha256};

use crate::kustomize::go_json;
use crate::kustomize::object::Object;
use crate::kustomize::objects::Objects;
use crate::kustomize::problem::Outcome;
use crate::kustomize::scalars::{self, text};
use crate::yaml::Node;

/// Kustomize's own mark, which some write by hand.
const NEEDS_HASH: &str = "internal.config.kubernetes.io/needsHashSuffix";

pub(in crate::kustomize) fn add_hashes(objects: &mut Objects) -> Outcome<()> {
    let is_marked = |object: &Object| object.annotation(NEEDS_HASH).and_then(Node::as_str) == Some("enabled");
    for position in objects.positions() {
        let object = &objects[position];
        if matches!(&*object.id.gvk.kind, "ConfigMap" | "Secret") && (object.history.wants_hash || is_marked(object)) {
            objects.edit(position, |object, _| {
                let name = format!("{}-{}", object.id.name, suffix(&object.manifest, &object.id.gvk.kind)?);
                object.remember_id();
                let slot = object.manifest.make_map().slot("metadata").make_map().slot("name");
                *slot = slot.with_value(name);
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn suffix(manifest: &Node, kind: &str) -> Outcome<String> {
    let field = |name| match manifest.get(name) {
        Some(found) if found.is_collection() => found.clone(),
        other => other.map(text).unwrap_or_default().into(),
    };
    let optional = if kind == "Secret" { "stringData" } else { "binaryData" };
    // Kustomize looks for the name in the wrong place, so it is always empty.
    let fields = [("kind", kind.into()), ("name", "".into()), ("data", field("data"))].into_iter();
    let fields = fields.chain((kind == "Secret").then(|| ("type", field("type"))));
    let mut hashed =
        Node::map(fields.chain(Some((optional, field(optional))).filter(|(_, found)| found.as_map().is_some())));
    scalars::settle(&mut hashed)?;
    // Without vowels and the digits that look like them, it spells no word.
    let letter = |digit| "0123456789abcdef".find(digit).and_then(|at| "gh2k456789mbcdtf".chars().nth(at));
    Ok(hex::encode(&Sha256::digest(go_json::compact(&hashed))[..5]).chars().filter_map(letter).collect())
}
