//! Whether a policy or a binding applies to a request.

use super::request::Request;
use crate::validate::kinds::selects;
use crate::yaml::{Exposure, Node};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Applies {
    No,
    /// It depends on a value that only the cluster knows.
    Perhaps,
    /// It depends on the labels of a Namespace that is not in sight.
    IfNamespaceMatches,
    Yes,
}

/// `resources` is a policy's `matchConstraints`, or a binding's `matchResources`.
pub(super) fn applies(resources: &Node, request: &Request, operation: &str) -> Applies {
    let rules = |name| resources.get(name).into_iter().flat_map(Node::children);
    // A rule for another version applies to a converted object, which we do not have.
    let is_included = rules("resourceRules").next().is_none()
        || rules("resourceRules")
            .any(|rule| covers(rule, request, operation) && lists(rule, "apiVersions", request.version));
    let is_exact = resources.str_at(&["matchPolicy"]) == Some("Exact");
    let is_excluded = rules("excludeResourceRules")
        .any(|rule| covers(rule, request, operation) && (!is_exact || lists(rule, "apiVersions", request.version)));
    if !is_included || is_excluded {
        return Applies::No;
    }
    let of = |answer| match answer {
        Some(true) => Applies::Yes,
        Some(false) => Applies::No,
        None => Applies::Perhaps,
    };
    let selector = |name| resources.get(name).filter(|selector| selector.children().next().is_some());
    let by_object = selector("objectSelector").map_or(Applies::Yes, |selector| of(selects(selector, &request.labels)));
    let by_namespace = match (selector("namespaceSelector"), &request.namespace_labels) {
        (None, _) | (_, None) => Applies::Yes,
        (Some(selector), Some(labels)) if request.is_namespace_known => of(selects(selector, labels)),
        (Some(selector), Some(labels)) => match of(selects(selector, &with_unknown_keys(labels, selector))) {
            Applies::Perhaps if request.namespace.is_some() => Applies::IfNamespaceMatches,
            answer => answer,
        },
    };
    by_object.min(by_namespace)
}

fn lists(rule: &Node, field: &str, wanted: &str) -> bool {
    let mut items = rule.get(field).into_iter().flat_map(Node::children).filter_map(Node::as_str);
    items.any(|item| item == "*" || item.strip_suffix("/*").unwrap_or(item) == wanted || item == "*/*")
}

/// All but the version.
fn covers(rule: &Node, request: &Request, operation: &str) -> bool {
    let is_in_scope = match rule.str_at(&["scope"]) {
        Some("Cluster") => !request.is_namespaced,
        Some("Namespaced") => request.is_namespaced,
        _ => true,
    };
    let mut names = rule.get("resourceNames").into_iter().flat_map(Node::children).peekable();
    lists(rule, "resources", &request.plural)
        && lists(rule, "apiGroups", &request.identity.group)
        && lists(rule, "operations", operation)
        && is_in_scope
        && (names.peek().is_none() || names.any(|name| name.as_str() == Some(&request.identity.name)))
}

/// `labels`, and an unknown value for each other key that `selector` asks about.
fn with_unknown_keys(labels: &Node, selector: &Node) -> Node {
    let plain = selector.get("matchLabels").and_then(Node::as_map).into_iter().flat_map(|map| map.keys());
    let expressions = selector.get("matchExpressions").into_iter().flat_map(Node::children);
    let mut all = labels.clone();
    for key in plain.chain(expressions.filter_map(|one| one.str_at(&["key"]))).filter(|key| labels.get(key).is_none()) {
        all.make_map().slot(key).exposure = Exposure::RuntimeOnly;
    }
    all
}
