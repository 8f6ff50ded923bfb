//! Label selectors, finalizers and owners.

use super::field::{Field, Report, Server};
use crate::resource::forms::Form;
use crate::yaml::Node;

pub(super) fn ownership(metadata: Field) {
    let finalizers = metadata.get("finalizers");
    finalizers.items().for_each(|finalizer| _ = finalizer.require().form(Form::QualifiedName));
    finalizers.distinct_when_applied("value", Field::text);
    // The server drops an owner that is listed twice.
    let mut controllers = metadata.get("ownerReferences").items().filter(|owner| owner.get("controller").is_true());
    let first = controllers.next().and_then(|owner| owner.get("uid").text());
    for second in
        controllers.filter(|owner| owner.get("uid").text().zip(first).is_some_and(|(own, first)| own != first))
    {
        second.get("controller").fail("is true for an earlier owner too", "only one owner can be the controller");
    }
}

/// A map of labels outside `metadata`.
pub(super) fn labels(map: Field) {
    for (key, value) in map.entries() {
        value.form(Form::LabelValue).key_form(key, Form::QualifiedName);
    }
}

pub(super) fn selector(selector: Field) {
    labels(selector.get("matchLabels"));
    for requirement in selector.get("matchExpressions").items() {
        requirement.get("operator").one_of(&["In", "NotIn", "Exists", "DoesNotExist"]);
        requirement.get("values").items().for_each(|value| _ = value.form(Form::LabelValue));
        key_and_values(requirement);
    }
}

/// What the requirements of label selectors and of node selectors share.
pub(super) fn key_and_values(requirement: Field) {
    let values = requirement.get("values");
    requirement.get("key").form(Form::QualifiedName);
    match requirement.get("operator").text() {
        Some("In" | "NotIn") => _ = values.require_when("with `In` and `NotIn`"),
        Some("Exists" | "DoesNotExist") => values.forbid("with `Exists` and `DoesNotExist`"),
        Some("Gt" | "Lt") if values.count() != 1 => values.fail("must have one item", "`Gt` and `Lt` take one number"),
        _ => {}
    }
}

/// A workload must select the Pods that it makes.
pub(super) fn selects_template(spec: Field) {
    let (own, labels) = (spec.get("selector"), spec.get("template").get("metadata").get("labels"));
    selector(own);
    if own.is_set() && matches(own, labels) == Some(false) {
        let hint = "give the template each label that the selector asks for";
        own.fail("does not match the labels of the Pod template", hint);
    }
}

/// `None` if it depends on a value that is not known.
pub(crate) fn selects(selector: &Node, labels: &Node) -> Option<bool> {
    let server = Server { release: 0, applies_server_side: false };
    let pair = Node::map([("selector", selector.clone()), ("labels", labels.clone())]);
    let report = Report::new(&pair, server);
    matches(report.root().get("selector"), report.root().get("labels"))
}

fn matches(selector: Field, labels: Field) -> Option<bool> {
    // The outer `None` is an unknown label, and the inner an absent one.
    let label = |key: &str| match labels.entry(key) {
        Some(label) => Some(Some(label.known()?.as_str().unwrap_or_default())),
        // A key that is not text is written as text later.
        None => (!labels.is_unknown() && labels.entries().count() == size(labels)).then_some(None),
    };
    let text = |value: Field| value.known().map(|node| node.as_str().unwrap_or_default().to_owned());
    let (plain, expressions) = (selector.get("matchLabels"), selector.get("matchExpressions"));
    let pairs =
        plain.entries().map(|(key, value)| Some(label(key)? == Some(value.known()?.as_str().unwrap_or_default())));
    let requirements = expressions.items().map(|requirement| {
        let (own, values) = (label(requirement.get("key").text()?)?, requirement.get("values"));
        let is_listed = || {
            let values: Vec<_> = values.items().map(text).collect::<Option<_>>().filter(|_| !values.is_unknown())?;
            Some(own.is_some_and(|own| values.iter().any(|value| value == own)))
        };
        match requirement.get("operator").text()? {
            "In" => is_listed(),
            "NotIn" => is_listed().map(|is_listed| !is_listed),
            "Exists" => Some(own.is_some()),
            "DoesNotExist" => Some(own.is_none()),
            _ => None,
        }
    });
    let mut is_certain = !plain.is_unknown() && !expressions.is_unknown();
    for holds in pairs.chain(requirements) {
        if holds == Some(false) {
            return holds;
        }
        is_certain &= holds.is_some();
    }
    is_certain.then_some(true)
}

fn size(map: Field) -> usize {
    map.known().map_or(0, |node| node.children().count())
}
