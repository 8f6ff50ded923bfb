//! The objects of an adopted unit.

use crate::diagnostic::{Checked, Diagnostic};
use crate::resource::{Adoption, Resource, is_sops_document, read_resources, secret};
use crate::yaml::{self, Dialect, Exposure, Node};

/// How SOPS starts an encrypted value.
const CIPHERTEXT: &str = "ENC[AES256_GCM,";

/// Marks what is secret in them. An encrypted object is written as it is now, and nothing later changes it.
pub(in crate::generate) fn read(manifests: Vec<Node>, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Resource>> {
    let mut problems = Vec::new();
    let mut objects = read_resources(manifests, Some("object"), &mut problems);
    if problems.iter().any(Diagnostic::is_error) {
        return Err(problems);
    }
    warnings.append(&mut problems);
    objects.iter_mut().for_each(adopt);
    Ok(objects)
}

pub(super) fn adopt(object: &mut Resource) {
    object.adoption = Adoption::Exact;
    object.mark_secrets();
    if is_sops_document(&object.node) {
        object.sops_file = Some(yaml::to_string(&object.node, Dialect::Manifest).into());
        secret::mark_values(&mut object.node, &object.identity, |_| Exposure::RuntimeOnly);
        secret::mark_ciphertexts(&mut object.node);
    } else if let Some(values) = object.node.get_mut("spec").filter(|_| object.identity.kind == "HelmRelease") {
        values.get_mut("values").into_iter().for_each(secret::mark_credentials);
    }
}

pub(in crate::generate) fn holds_ciphertext(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.contains(CIPHERTEXT)) || node.children().any(holds_ciphertext)
}

/// Whether a generator's input or a patch that made it is encrypted. The tool decrypts those before it builds.
pub(in crate::generate) fn needs_decrypted_input(object: &Resource) -> bool {
    if let Some(metadata) = object.node.get("sops").filter(|_| is_sops_document(&object.node)) {
        return metadata.origin.file != object.origin().file;
    }
    let mut encoded =
        object.node.get("data").filter(|_| object.identity.is_secret()).into_iter().flat_map(Node::children);
    let is_encrypted = |bytes: Vec<u8>| memchr::memmem::find(&bytes, CIPHERTEXT.as_bytes()).is_some();
    encoded.any(|value| value.as_str().and_then(secret::decode).is_some_and(is_encrypted))
}

/// Marks the objects in which a variable is left. Says whether there are any.
pub(in crate::generate) fn note_open_variables(objects: &mut [Resource]) -> bool {
    fn has_variable(node: &Node) -> bool {
        let keys = node.as_map().into_iter().flat_map(|map| map.entries()).map(|entry| &entry.key);
        node.as_str().is_some_and(|text| text.contains("${")) || keys.chain(node.children()).any(has_variable)
    }
    let open = objects.iter_mut().filter(|object| has_variable(&object.node));
    open.map(|object| object.adoption = object.adoption.max(Adoption::Open)).count() > 0
}

/// The `commonMetadata` of `spec`, on the object's own metadata only.
pub(in crate::generate) fn add_common_metadata(manifest: &mut Node, spec: &Node) {
    for section in ["labels", "annotations"] {
        for (key, value) in
            spec.at(&["commonMetadata", section]).and_then(Node::as_map).into_iter().flat_map(|map| map.iter())
        {
            manifest.set_at(&["metadata", section, key], value.clone());
        }
    }
}
