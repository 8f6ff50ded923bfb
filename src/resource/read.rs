//! Turns documents into resources: flattens lists, checks identity, and names what has no name.

use super::{Resource, naming};
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::yaml::Node;

/// Set by the API server. A manifest that keeps them cannot be applied to another cluster, or twice.
const SERVER_FIELDS: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];

/// `bundle` goes into the name of a resource that offers nothing better. Outside a bundle its place in the file does,
/// so that two such resources are not taken for one. A bundle's resources then need [`settle_names`](naming::settle_names).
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
            return Err(Diagnostic::warning(Code::NotAResource, document.origin, message)
                .with_hint("if it holds values, name its file under `values` in parbake.yaml"));
        }
    };
    let keys = document.as_map().into_iter().flat_map(|map| map.keys());
    let hint = match closest(missing, keys) {
        Some(near) => format!("is `{near}` meant to be `{missing}`?"),
        None => format!("add `{missing}`; a resource needs both `apiVersion` and `kind`"),
    };
    Err(Diagnostic::error(Code::InvalidResource, document.origin, format!("this document has no `{missing}`"))
        .with_hint(hint))
}

fn check_identity_fields(document: &Node) -> Result<(), Diagnostic> {
    let invalid = |node: &Node, message: String| Diagnostic::error(Code::InvalidResource, node.origin, message);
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
    let mut resource = Resource { status, ..Resource::new(node) };
    if resource.identity.name.is_empty() {
        naming::give_name(&mut resource, bundle, warnings);
    }
    resource
}
