//! Kubernetes objects: their identity and kinds, paths into them, selectors, and the index that answers those.

mod adoption;
mod audit;
pub(crate) mod cidr;
pub(crate) mod cluster_secret;
pub(crate) mod copies;
pub(crate) mod document;
mod embedded;
pub(crate) mod forms;
pub(crate) mod handover;
pub(crate) mod hooks;
mod identity;
mod index;
mod kinds;
mod known_secrets;
pub(crate) mod names;
mod naming;
mod path;
pub(crate) mod quantity;
mod read;
mod reference;
pub(crate) mod runtime_resource;
pub(crate) mod secret;
mod selector;
pub(crate) mod steering;
mod token;
mod tree;
mod valid_names;

use std::sync::Arc;

use smol_str::SmolStr;

pub(crate) use adoption::{Adoption, mark_open_variables};
pub(crate) use audit::{Action as AuditAction, AuditEntry};
pub(crate) use document::read_spec;
pub(crate) use embedded::{Placement, data_values_named, parse_embedded};
pub(crate) use identity::{Identity, group_of};
pub(crate) use index::Index;
pub(crate) use kinds::{BuiltIn, ClusterFacts, Kind, Kinds, minor_of};
pub(crate) use known_secrets::KnownSecrets;
pub(crate) use naming::settle_names;
pub(crate) use path::{FieldPath, Segment, pointer_steps};
pub(crate) use read::{is_sops_document, read_resources};
pub(crate) use reference::{Reference, Slot, find_references};
pub(crate) use selector::{Encoding, Selector, SelectorFields};
pub(crate) use token::{FieldSources, Provenance, Token, TokenSource, mark_tokens, unescape_generated, visit_texts};
pub(crate) use tree::{merge, set_origin, without_nulls};
pub(crate) use valid_names::{dns_label, short_digest, valid_name};

use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use crate::yaml::{Exposure, Node};

/// A document that is known to be a Kubernetes object.
#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub identity: Identity,
    pub api_version: SmolStr,
    /// The manifest, with a name and without what only a server sets.
    pub node: Node,
    /// The `status` that it was authored with.
    pub status: Option<Node>,
    /// The SOPS file that it came from, which may only be written as it is.
    pub sops_file: Option<Arc<str>>,
    pub made_by: Option<Arc<Provenance>>,
    /// Whether it was authored without a name.
    pub has_made_up_name: bool,
    pub adoption: Adoption,
    /// Only noted for an adopted object, whose tool would not make that change.
    pub is_changed_by_component: bool,
    /// In a traced render, the object as kustomize read it and after each step that changed it.
    pub revisions: Option<Arc<[Revision]>>,
    pub template_run: Option<Arc<TemplateRun>>,
}

/// What a bundle's ytt program was made of when it gave a resource.
#[derive(Debug)]
pub(crate) struct TemplateRun {
    pub sources: Arc<[(FileName, Arc<[u8]>)]>,
    /// The final data values, each with the place that set it.
    pub values: Node,
}

#[derive(Clone, Debug)]
pub(crate) struct Revision {
    /// Such as `patches` or `namePrefix`.
    pub step: &'static str,
    pub origin: Origin,
    pub manifest: Node,
}

impl Resource {
    /// The manifest as it is, unchecked. [`read_resources`] is for what was authored.
    pub fn new(node: Node) -> Self {
        let api_version = node.str_at(&["apiVersion"]).unwrap_or_default().into();
        Self {
            identity: identity_of(&node),
            api_version,
            node,
            status: None,
            sops_file: None,
            made_by: None,
            revisions: None,
            template_run: None,
            has_made_up_name: false,
            adoption: Default::default(),
            is_changed_by_component: false,
        }
    }

    pub fn origin(&self) -> Origin {
        self.node.origin
    }

    /// The labels that have a value yet, as text.
    pub fn labels(&self) -> impl Iterator<Item = (&str, SmolStr)> {
        let labels = self.node.at(&["metadata", "labels"]).and_then(Node::as_map);
        labels.into_iter().flat_map(|labels| labels.iter()).filter_map(|(key, value)| Some((key, value.scalar_text()?)))
    }

    pub fn label(&self, key: &str) -> Option<SmolStr> {
        self.node.at(&["metadata", "labels", key])?.scalar_text()
    }

    pub fn is_overlay(&self) -> bool {
        self.identity.is(names::OWN_GROUP, "Overlay") || self.identity.is(names::VCF_GROUP, "Overlay")
    }

    pub fn is_release(&self) -> bool {
        self.identity.is(names::OWN_GROUP, "HelmRender")
    }

    pub fn is_policy(&self) -> bool {
        self.identity.is(names::OWN_GROUP, "OverridePolicy")
    }

    /// The tokens in its strings, if a chart made it.
    pub fn tokens(&self) -> &[Token] {
        self.made_by.as_ref().map_or(&[], |made_by| &made_by.tokens)
    }

    /// Marks the values of a Secret, and the credentials among the values of a HelmRender or OverridePolicy.
    pub fn mark_secrets(&mut self) {
        secret::mark_values(&mut self.node, &self.identity, |_| Exposure::Secret);
        if let (true, Some(spec)) = (self.is_release() || self.is_policy(), self.node.get_mut("spec")) {
            spec.get_mut("values").into_iter().for_each(secret::mark_credentials);
            for layer in ["overrides", "runtime"] {
                spec.get_mut(layer).into_iter().for_each(secret::mark_dotted_credentials);
            }
        }
    }

    /// Adds to those that it has. The first of a further build is the last of the one before.
    pub fn keep_revisions(&mut self, mut revisions: Vec<Revision>) {
        for revision in &mut revisions {
            secret::mark_values(&mut revision.manifest, &self.identity, |_| Exposure::Secret);
        }
        self.revisions = match self.revisions.take() {
            Some(earlier) => Some(earlier.iter().cloned().chain(revisions.into_iter().skip(1)).collect()),
            None => (!revisions.is_empty()).then(|| revisions.into()),
        };
    }

    /// Sets the namespace, right after the name.
    pub fn place_in(&mut self, namespace: Node) {
        self.identity.namespace = namespace.scalar_text();
        let metadata = self.node.make_map().slot("metadata").make_map();
        metadata.remove("namespace");
        let after_name = metadata.position("name").map_or(0, |position| position + 1);
        metadata.set("namespace", namespace);
        metadata.entries_mut()[after_name..].rotate_right(1);
    }

    /// Whether it is addressed to the controller, whose selectors are resolved in the cluster.
    pub fn is_for_controller(&self) -> bool {
        self.identity.is(names::OWN_GROUP, "RuntimeResource")
            || (self.identity.is(names::OWN_GROUP, "Overlay")
                && self.node.at(&["spec", "serviceAccountName"]).is_some())
    }
}

/// The text of an annotation of a manifest.
pub(crate) fn annotation(manifest: &Node, key: &str) -> Option<SmolStr> {
    manifest.at(&["metadata", "annotations", key])?.scalar_text()
}

/// The identity that a manifest states.
pub(crate) fn identity_of(manifest: &Node) -> Identity {
    let text = |keys: &[&str]| manifest.at(keys).and_then(Node::scalar_text);
    Identity {
        group: group_of(&text(&["apiVersion"]).unwrap_or_default()).into(),
        kind: text(&["kind"]).unwrap_or_default(),
        namespace: text(&["metadata", "namespace"]).filter(|namespace| !namespace.is_empty()),
        name: text(&["metadata", "name"]).unwrap_or_default(),
    }
}

/// For a kustomization that is not built, because of its file's name or else its place.
pub(crate) fn kustomize_unsupported(origin: Origin) -> Diagnostic {
    let name = origin.file_name().and_then(|file| file.rsplit('/').next());
    if let Some(name) = name.filter(|name| !names::KUSTOMIZATION_FILES.contains(name)) {
        let message = format!("kustomize does not take a file named `{name}` for a kustomization");
        return Diagnostic::error(Code::KustomizeUnsupported, origin, message)
            .with_hint("name it `kustomization.yaml`, in lower case, and keep it at the top of a bundle");
    }
    Diagnostic::error(Code::KustomizeUnsupported, origin, "this kustomization is not at the top of a bundle").with_hint(
        "list its directory under `bundles`, or under `resources` in a kustomization.yaml at the bundle's top",
    )
}
