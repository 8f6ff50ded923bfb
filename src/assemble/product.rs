//! What one object comes to: a status, and the drafts of its files.

use std::sync::Arc;

use super::draft::{self, Draft, Findings};
use super::hook_order::{self, EarlyRead};
use super::metadata;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::resource::names::LOCAL_CONFIG;
use crate::resource::{Adoption, Resource, identity_of};
use crate::units::{FileRecord, ResourceStatus};
use crate::yaml::Node;

pub(crate) struct Product {
    pub(super) id: ObjectId,
    pub(super) status: ResourceStatus,
    pub(super) drafts: Vec<Draft>,
    /// Whether its one draft is the resource itself, and so can be compared with another copy's.
    pub(super) is_plain: bool,
    pub(super) early_reads: Vec<EarlyRead>,
    pub(super) problems: Vec<Diagnostic>,
}

impl Product {
    /// `plain` is its manifest, unless it is Deferred or came to none.
    pub fn new(
        catalog: &Catalog,
        id: ObjectId,
        status: ResourceStatus,
        plain: Option<&Node>,
        mut drafts: Vec<Draft>,
        problems: Vec<Diagnostic>,
    ) -> Self {
        let object = catalog.object(id);
        // Every generator above it in its unit owns its files, and so keeps them while it is Busy.
        let chains = object.makers.iter().flat_map(|maker| catalog.chain(*maker));
        for generator in chains.filter(|generator| catalog.object(*generator).unit == object.unit) {
            let key = catalog.resource(generator).identity.key();
            for record in
                drafts.iter_mut().map(|draft| &mut draft.record).filter(|record| !record.owners.contains(&key))
            {
                record.owners.push(key.clone());
            }
        }
        let early_reads = plain.map(|manifest| hook_order::early_reads(manifest, &status.identity)).unwrap_or_default();
        Self {
            id,
            status,
            drafts,
            is_plain: plain.is_some() && object.resource.sops_file.is_none(),
            early_reads,
            problems,
        }
    }
}

/// An object that is only input for tools is left out. For part of a SOPS file that is an error, as it is written whole.
pub(crate) fn is_written(resource: &Resource, manifest: &Node, findings: &mut Findings) -> bool {
    // An adopted unit has what its tool would apply, and that has been through kustomize if it ever will.
    if !metadata::is_local_config(manifest) || resource.adoption != Adoption::No {
        return true;
    }
    let severity = if resource.sops_file.is_some() { Severity::Error } else { Severity::Warning };
    let message = format!("{} is annotated `{}`, so it is left out, as by kustomize", resource.identity, LOCAL_CONFIG);
    let hint = "to deploy it, remove the annotation; if it is only for selectors, move it under `resources`";
    findings.problems.push(Diagnostic::new(severity, Code::LocalConfig, resource.origin(), message).with_hint(hint));
    false
}

/// A SOPS file is written once, whole, under the name of its first resource.
pub(crate) fn plain_drafts(catalog: &Catalog, id: ObjectId, manifest: &Node, findings: &mut Findings) -> Vec<Draft> {
    let resource = catalog.resource(id);
    let identity = resource.identity.clone();
    let Some(text) = &resource.sops_file else {
        return Draft::new(manifest, identity, resource.adoption, findings).into_iter().collect();
    };
    if resource.adoption == Adoption::No {
        draft::check_sops_file(resource, findings);
    }
    if continues_sops_file(catalog, id) {
        return Vec::new();
    }
    vec![Draft {
        identity,
        origin: resource.origin(),
        text: text.to_string(),
        record: FileRecord::default(),
        copy_of: None,
    }]
}

pub(super) fn continues_sops_file(catalog: &Catalog, id: ObjectId) -> bool {
    let file_of = |id: ObjectId| catalog.resource(id).sops_file.as_ref();
    file_of(id).is_some_and(|own| id.index() > 0 && file_of(id - 1).is_some_and(|before| Arc::ptr_eq(own, before)))
}

/// `objects` stand for the Deferred `target`, which takes `overlay`.
pub(crate) fn deferred_drafts(
    objects: &[Node],
    target: &Resource,
    overlay: Option<ObjectId>,
    findings: &mut Findings,
) -> Vec<Draft> {
    let draft = |object: &Node| {
        let mut draft = Draft::new(object, identity_of(object), Adoption::No, findings)?;
        if draft.identity != target.identity {
            draft.record.owners.push(target.identity.key());
            draft.copy_of = overlay.filter(|_| draft.identity.kind == "Overlay");
            draft.record.overlaid.extend(draft.copy_of.map(|_| target.identity.key()));
        }
        Some(draft)
    };
    objects.iter().filter_map(draft).collect()
}
