//! What `deploy` needs of assembly: files for its own objects, and whether an adopted unit can stand in for its sources.

use super::draft::{Draft, Findings};
use super::{keys, kustomize, metadata};
use crate::catalog::{Catalog, UnitIndex};
use crate::diagnostic::Diagnostic;
use crate::resource::{Adoption, Resource, identity_of};
use crate::units::{File, file_name};
use crate::yaml::Node;

pub(crate) fn file_of(manifest: &Node, problems: &mut Vec<Diagnostic>) -> Option<File> {
    let mut findings = Findings::default();
    let draft = Draft::new(manifest, identity_of(manifest), Adoption::Exact, &mut findings);
    problems.append(&mut findings.problems);
    draft.map(|draft| File { name: file_name::preferred(&draft.identity), text: draft.text, record: draft.record })
}

/// Both tools build a unit with kustomize. This says why that would not give just the unit's objects.
pub(crate) fn why_not_buildable(catalog: &Catalog, unit: UnitIndex) -> Option<String> {
    let objects = catalog.units()[unit].objects.iter().map(|id| catalog.resource(*id));
    let clashes = kustomize::check_namespaces(objects.clone().map(|object| (&object.identity, object.origin())));
    let in_object = |object: &Resource| Some(format!("{} {}", object.identity, obstacle(object)?));
    objects.clone().find_map(in_object).or_else(|| Some(clashes.first()?.message().to_owned()))
}

fn obstacle(object: &Resource) -> Option<&'static str> {
    let mut manifest = object.node.clone();
    keys::make_text(&mut manifest, &mut Vec::new());
    let mut repaired = manifest.clone();
    metadata::repair(&mut repaired, &object.identity);
    let is_failure = |conflict: &Diagnostic| conflict.is_error();
    Some(match () {
        () if object.has_made_up_name => "has no name of its own, and kustomize needs one",
        () if metadata::is_local_config(&manifest) => "is annotated as local config, which kustomize drops",
        () if repaired != manifest => "has metadata that kustomize would change",
        () if kustomize::check(&manifest, &object.identity).iter().any(is_failure) => {
            "has a field that kustomize fails on"
        }
        () => return None,
    })
}
