//! Turns documents into resources: flattens lists, checks identity, and names what has no name.

use smol_str::SmolStr;

use super::names::{Label, NAME_LABEL, OVERLAY_LABEL, REGION_LABEL, VCF_GROUP};
use super::{Resource, identity_of, valid_name};
use crate::diagnostic::{Diagnostic, closest};
use crate::yaml::Node;

/// Set by the API server. A manifest that keeps them cannot be applied to another cluster, or twice.
const SERVER_FIELDS: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

/// `bundle` goes into the name of a resource that offers nothing better. Outside a bundle its place in the file does,
/// so that two such resources are not taken for one.
pub(crate) fn read_resources(
    documents: Vec<Node>,
    bundle: Option<&str>,
    problems: &mut Vec<Diagnostic>,
) -> Vec<Resource> {
    let mut resources = Vec::with_capacity(documents.len());
    for document in documents.into_iter().filter(|document| !document.is_null()) {
        if let Some(items) = list_items(&document) {
            resources.extend(read_resources(items, bundle, problems));
            continue;
        }
        match check_identity(&document) {
            Ok(()) => resources.push(into_resource(document, bundle, problems)),
            Err(problem) => problems.push(problem),
        }
    }
    resources
}

pub(crate) fn is_sops_document(document: &Node) -> bool {
    document.at(&["sops", "mac"]).is_some()
}

fn list_items(document: &Node) -> Option<Vec<Node>> {
    let is_object = |item: &Node| item.get("apiVersion").is_some() || item.get("kind").is_some();
    if let Some(items) = document.as_list() {
        return items.iter().any(is_object).then(|| items.to_vec());
    }
    let item_kind = document.get("kind")?.as_str()?.strip_suffix("List")?;
    let items = match document.get("items") {
        Some(items) if items.is_null() => &[],
        Some(items) => items.as_list()?,
        None => return None,
    };
    // A custom kind may end in `List` and have `items` of its own; unlike a list, it has a name.
    if !item_kind.is_empty() && document.at(&["metadata", "name"]).is_some() && !items.iter().any(is_object) {
        return None;
    }
    let mut items = items.to_vec();
    // The API server leaves the type out of the items of a typed list.
    for item in items.iter_mut().filter(|item| !item_kind.is_empty() && item.as_map().is_some() && !is_object(item)) {
        item.set_at(&["apiVersion"], document.get("apiVersion")?.clone());
        item.set_at(&["kind"], Node::new(item_kind, item.origin));
    }
    Some(items)
}

fn check_identity(document: &Node) -> Result<(), Diagnostic> {
    let missing = match (document.get("apiVersion"), document.get("kind")) {
        (Some(_), Some(_)) => return check_identity_fields(document),
        (None, Some(_)) => "apiVersion",
        (Some(_), None) => "kind",
        (None, None)
            if document.as_map().is_some_and(|map| map.keys().any(|key| key.eq_ignore_ascii_case("apiVersion"))) =>
        {
            "apiVersion"
        }
        (None, None) => {
            let message = "this document has neither `apiVersion` nor `kind`, so it is skipped";
            return Err(Diagnostic::warning("not-a-resource", document.origin, message)
                .with_hint("if it holds values, name its file under `values` in parbake.yaml"));
        }
    };
    let keys = document.as_map().into_iter().flat_map(|map| map.keys());
    let hint = match closest(missing, keys) {
        Some(near) => format!("is `{near}` meant to be `{missing}`?"),
        None => format!("add `{missing}`; a resource needs both `apiVersion` and `kind`"),
    };
    Err(Diagnostic::error("invalid-resource", document.origin, format!("this document has no `{missing}`"))
        .with_hint(hint))
}

fn check_identity_fields(document: &Node) -> Result<(), Diagnostic> {
    let invalid = |node: &Node, message: String| Diagnostic::error("invalid-resource", node.origin, message);
    for (field, node) in ["apiVersion", "kind"].into_iter().filter_map(|field| Some((field, document.get(field)?))) {
        if node.as_str().is_none_or(str::is_empty) {
            return Err(invalid(node, format!("`{field}` must be text"))
                .with_hint("write it like `apiVersion: v1` and `kind: Service`"));
        }
    }
    if document.str_at(&["apiVersion"]).is_some_and(|version| version.starts_with("kustomize.config.k8s.io/")) {
        return Err(super::kustomize_unsupported(document.origin));
    }
    if let Some(metadata) = document.get("metadata").filter(|node| !node.is_null() && node.as_map().is_none()) {
        return Err(
            invalid(metadata, "`metadata` must be a map".into()).with_hint("put `name:` on an indented line below it")
        );
    }
    for (field, node) in
        ["name", "namespace"].into_iter().filter_map(|field| Some((field, document.at(&["metadata", field])?)))
    {
        if !node.is_null() && node.scalar_text().is_none() {
            let problem = invalid(node, format!("`metadata.{field}` must be text, not a {}", node.type_name()));
            return Err(problem.with_hint("a selector cannot set a resource's identity; use a template's data values"));
        }
    }
    Ok(())
}

fn into_resource(mut node: Node, bundle: Option<&str>, warnings: &mut Vec<Diagnostic>) -> Resource {
    let status = node.get("status").cloned();
    if status.is_some() {
        node.make_map().remove("status");
    }
    // A fact is never applied, and a selector may want its `uid`.
    if bundle.is_some()
        && ["uid", "resourceVersion", "managedFields"].iter().any(|field| node.at(&["metadata", field]).is_some())
    {
        let metadata = node.make_map().slot("metadata").make_map();
        SERVER_FIELDS.iter().for_each(|field| drop(metadata.remove(field)));
    }
    let api_version = node.str_at(&["apiVersion"]).unwrap_or_default().into();
    let mut resource =
        Resource { identity: identity_of(&node), api_version, node, status, sealed: None, made_by: None };
    if resource.identity.name.is_empty() {
        let stem = authored_stem(&resource);
        let is_suspect = bundle.is_some() && lost_its_name(&resource, stem.is_some());
        resource.identity.name = made_up_name(&resource, stem, bundle).into();
        warnings.extend(is_suspect.then(|| {
            let origin = resource.node.at(&["metadata", "name"]).map_or(resource.origin(), |name| name.origin);
            let message =
                format!("this {} has no name, so it is called `{}`", resource.identity.kind, resource.identity.name);
            Diagnostic::warning("made-up-name", origin, message)
                .with_hint("give it a `metadata.name`; an object under another name is deleted")
        }));
        put_name(&mut resource);
    }
    resource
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
    let generated =
        || resource.node.str_at(&["metadata", "generateName"]).map(|stem| stem.trim_end_matches(['-', '.']));
    label_among(resource, NAME_LABEL)
        .or_else(|| label_among(resource, OVERLAY_LABEL).filter(|_| resource.is_overlay()))
        .or_else(|| resource.label("name"))
        .or_else(|| generated().filter(|stem| !stem.is_empty()).map(Into::into))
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
