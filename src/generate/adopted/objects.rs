//! The objects of an adopted unit.

use crate::diagnostic::{Checked, Diagnostic};
use crate::kustomize::Built;
use crate::resource::names::ARGO_GROUP;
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

/// The same for the result of a build, whose steps are kept for `explain`.
pub(in crate::generate) fn read_built(built: Vec<Built>, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Resource>> {
    let (manifests, revisions): (_, Vec<_>) = built.into_iter().map(|built| (built.manifest, built.revisions)).unzip();
    let mut objects = read(manifests, warnings)?;
    if objects.len() == revisions.len() {
        objects.iter_mut().zip(revisions).for_each(|(object, revisions)| object.keep_revisions(revisions));
    }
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
    } else if let Some(spec) = object.node.get_mut("spec").filter(|_| object.identity.kind == "Kustomization") {
        let variables = spec.get_mut("postBuild").and_then(|it| it.get_mut("substitute"));
        variables.into_iter().for_each(secret::mark_credentials);
    } else if object.identity.group == ARGO_GROUP && object.identity.kind.starts_with("Application") {
        object.node.get_mut("spec").into_iter().for_each(mark_in_application);
    }
}

/// Values may be anywhere in a spec, and some are YAML in a string.
fn mark_in_application(spec: &mut Node) {
    fn mark_texts(node: &mut Node) {
        for key in ["values", "elementsYaml", "templatePatch"] {
            if node.str_at(&[key]).is_some_and(has_credential) {
                node.get_mut(key).into_iter().for_each(|text| secret::restrict(text, Exposure::Credential));
            }
        }
        node.for_each_child(mark_texts);
    }
    /// By line, since a template in the text may keep it from parsing.
    fn has_credential(text: &str) -> bool {
        let mut documents = yaml::parse_file("", text.as_bytes()).unwrap_or_else(|_| {
            let pairs = text.lines().filter_map(|line| line.split_once(':'));
            pairs.map(|(key, value)| Node::map([(key, value.trim().into())])).collect()
        });
        documents.iter_mut().for_each(secret::mark_credentials);
        documents.iter().any(|document| document.deepest_exposure() != Exposure::Open)
    }
    secret::mark_credentials(spec);
    mark_texts(spec);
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
