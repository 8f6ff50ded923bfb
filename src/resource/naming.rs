//! Names the resources that have no `metadata.name`.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::names::{Label, NAME_LABEL, OVERLAY_LABEL, REGION_LABEL, VCF_GROUP};
use super::{Resource, copies, valid_name};
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Node;

/// Gives the resource's identity a name. In a bundle, one with a `generateName` waits for [`settle_names`]
/// to have it written into its manifest.
pub(super) fn give_name(resource: &mut Resource, bundle: Option<&str>, warnings: &mut Vec<Diagnostic>) {
    let stem = authored_stem(resource);
    resource.has_made_up_name = true;
    let is_suspect = bundle.is_some() && lost_its_name(resource, stem.is_some());
    resource.identity.name = made_up_name(resource, stem, bundle).into();
    warnings.extend(is_suspect.then(|| {
        let origin = resource.node.at(&["metadata", "name"]).map_or(resource.origin(), |name| name.origin);
        let message =
            format!("this {} has no name, so it is called `{}`", resource.identity.kind, resource.identity.name);
        Diagnostic::warning(Code::MadeUpName, origin, message)
            .with_hint("give it a `metadata.name`; an object under another name is deleted")
    }));
    if bundle.is_none() || generated_stem(resource).is_none() {
        put_name(resource);
    }
}

/// Finishes the names of a bundle's or a chart's resources: where two would clash, the `generateName` stem comes first.
pub(crate) fn settle_names(resources: &mut [Resource], problems: &mut Vec<Diagnostic>) {
    if resources.iter().all(|resource| unsettled_stem(resource).is_none()) {
        return;
    }
    let (mut claims, mut named) = (FxHashMap::<_, FxHashSet<_>>::default(), FxHashMap::default());
    for resource in resources.iter() {
        let stem = unsettled_stem(resource);
        named.extend(stem.is_none().then(|| (resource.identity.clone(), resource.origin())));
        claims.entry(resource.identity.clone()).or_default().insert(stem);
    }
    for resource in resources {
        let Some(stem) = unsettled_stem(resource) else { continue };
        if claims.get(&resource.identity).is_some_and(|stems| stems.len() > 1) {
            resource.identity.name = made_up_name(resource, Some(stem), None).into();
        }
        // Its author meant an object of its own, so it must not pass for the other's hook of the same name.
        let other = named.get(&resource.identity);
        problems.extend(other.map(|other| copies::conflict(&resource.identity, resource.origin(), *other)));
        put_name(resource);
    }
}

fn unsettled_stem(resource: &Resource) -> Option<SmolStr> {
    let name = || resource.node.at(&["metadata", "name"]).and_then(Node::scalar_text);
    generated_stem(resource).filter(|_| name().is_none_or(|name| name.is_empty()))
}

fn generated_stem(resource: &Resource) -> Option<SmolStr> {
    let stem = resource.node.str_at(&["metadata", "generateName"])?.trim_end_matches(['-', '.']);
    (!stem.is_empty()).then(|| stem.into())
}

/// Only VCF's kinds are meant to go without any name. An empty one is a value that failed to arrive.
fn lost_its_name(resource: &Resource, has_stem: bool) -> bool {
    let is_left_empty =
        resource.node.at(&["metadata", "name"]).is_some() && resource.node.at(&["metadata", "generateName"]).is_none();
    is_left_empty || (!has_stem && resource.identity.group != VCF_GROUP)
}

fn label_among(resource: &Resource, keys: Label) -> Option<SmolStr> {
    keys.iter().find_map(|key| resource.label(key)).filter(|value| !value.is_empty())
}

fn authored_stem(resource: &Resource) -> Option<SmolStr> {
    label_among(resource, NAME_LABEL)
        .or_else(|| label_among(resource, OVERLAY_LABEL).filter(|_| resource.is_overlay()))
        .or_else(|| resource.label("name"))
        .or_else(|| generated_stem(resource))
}

fn made_up_name(resource: &Resource, stem: Option<SmolStr>, bundle: Option<&str>) -> String {
    let stem = stem.unwrap_or_else(|| {
        let place = bundle.map_or_else(|| resource.origin().to_string(), str::to_owned);
        format!("{place}-{}", resource.identity.kind.to_lowercase()).into()
    });
    valid_name(&match label_among(resource, REGION_LABEL) {
        Some(region) => format!("{stem}-{region}"),
        None => stem.into(),
    })
}

/// Writes the name where a reader expects it: first in `metadata`, which follows `kind`.
fn put_name(resource: &mut Resource) {
    let name = Node::new(resource.identity.name.clone(), resource.origin());
    let top = resource.node.make_map();
    if top.get("metadata").is_none() {
        let after_kind = top.position("kind").map_or(0, |position| position + 1);
        top.slot("metadata");
        top.entries_mut()[after_kind..].rotate_right(1);
    }
    let metadata = top.slot("metadata").make_map();
    metadata.remove("generateName");
    metadata.remove("name");
    metadata.set("name", name);
    metadata.entries_mut().rotate_right(1);
}
