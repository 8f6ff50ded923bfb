//! Where a Pod may run: affinity, tolerations, spread, and the classes that it names.

use super::field::{Field, distinct};
use super::labels;
use crate::resource::forms::Form;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) fn affinity(affinity: Field) {
    for (kind, rules) in affinity.fields() {
        let preferred = rules.get(PREFERRED).items();
        preferred.clone().for_each(|term| term.get("weight").nonzero().range(1..=100));
        if kind == "nodeAffinity" {
            node_selector(rules.get(REQUIRED));
            preferred.for_each(|term| node_term(term.get("preference"), false));
        } else {
            rules.get(REQUIRED).items().chain(preferred.map(|term| term.get("podAffinityTerm"))).for_each(pod_term);
        }
    }
}

pub(super) fn node_selector(selector: Field) {
    selector.get("nodeSelectorTerms").items().for_each(|term| node_term(term, true));
}

fn node_term(term: Field, is_required: bool) {
    for requirement in term.get("matchExpressions").items() {
        labels::key_and_values(requirement);
        if is_required && term.release() >= 33 {
            requirement.get("values").items().for_each(|value| _ = value.form(Form::LabelValue));
        }
    }
    for requirement in term.get("matchFields").items() {
        requirement.get("key").one_of(&["metadata.name"]);
        requirement.get("operator").one_of(&["In", "NotIn"]);
        let values = requirement.get("values");
        values.items().for_each(|name| _ = name.require().form(Form::Subdomain));
        if values.count() != 1 {
            values.fail("must have one item", "write one term for each node");
        }
    }
}

fn pod_term(term: Field) {
    term.get("topologyKey").form(Form::QualifiedName);
    term.get("namespaces").items().for_each(|name| _ = name.require().form(Form::DnsLabel));
    labels::selector(term.get("namespaceSelector"));
    pod_selector(term, 31);
}

/// Before the release `since`, the server drops the lists of keys.
fn pod_selector(owner: Field, since: u32) {
    let selector = owner.get("labelSelector");
    labels::selector(selector);
    for keys in [owner.get("matchLabelKeys"), owner.get("mismatchLabelKeys")] {
        if owner.release() >= since {
            keys.items().for_each(|key| _ = key.require().form(Form::QualifiedName));
            if selector.is_unset() {
                keys.forbid("without `labelSelector`");
            }
        }
    }
}

pub(super) fn toleration(toleration: Field) {
    let (operator, value) = (toleration.get("operator"), toleration.get("value"));
    let key = toleration.get("key").form(Form::QualifiedName);
    match operator.text_or("Equal") {
        Some("Equal") if key.is_unset() => {
            operator.invalid("`Exists` when there is no `key`", "add a `key`, or use `Exists`")
        }
        Some("Equal") => _ = value.form(Form::LabelValue),
        Some("Exists") => value.forbid("with `operator: Exists`"),
        _ => {}
    }
    if toleration.get("effect").text_or("").is_some_and(|effect| effect != "NoExecute") {
        toleration.get("tolerationSeconds").forbid("without `effect: NoExecute`");
    }
}

pub(super) fn spread(constraints: Field) {
    for constraint in constraints.items() {
        constraint.get("maxSkew").nonzero().at_least(1);
        constraint.get("nodeAffinityPolicy").not_empty();
        constraint.get("nodeTaintsPolicy").not_empty();
        constraint.get("minDomains").at_least(1);
        if constraint.get("whenUnsatisfiable").is("ScheduleAnyway") {
            constraint.get("minDomains").forbid("with `whenUnsatisfiable: ScheduleAnyway`");
        }
        pod_selector(constraint, 27);
    }
    distinct(constraints.items().filter_map(|constraint| {
        let key = constraint.get("topologyKey");
        Some(((key.text()?, constraint.get("whenUnsatisfiable").text()?), key))
    }));
}

pub(super) fn priority_class(root: Field) {
    let name = root.get("metadata").get("name");
    match name.text() {
        Some("system-cluster-critical" | "system-node-critical") | None => {}
        Some(text) if text.starts_with("system-") => name.fail("must not start with `system-`", "choose another name"),
        Some(_) => root.get("value").range(i32::MIN.into()..=1_000_000_000),
    }
    root.get("preemptionPolicy").not_empty();
}

pub(super) fn runtime_class(root: Field) {
    root.get("handler").form(Form::DnsLabel);
    labels::labels(root.get("scheduling").get("nodeSelector"));
    root.get("scheduling").get("tolerations").items().for_each(toleration);
}
