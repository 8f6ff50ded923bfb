//! HorizontalPodAutoscalers and PodDisruptionBudgets.

use super::field::Field;
use super::{labels, resources};
use crate::resource::forms::Form;

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub(super) fn autoscaler(root: Field) {
    let spec = root.get("spec").require();
    let (least, most) = (spec.get("minReplicas"), spec.get("maxReplicas").nonzero());
    // A cluster can be set up to scale to zero, on a metric that is not the Pods' own.
    let is_outside =
        |metric: Field| !matches!(metric.get("type").text(), Some("Resource" | "ContainerResource" | "Pods"));
    let may_be_zero = spec.get("metrics").is_unknown() || spec.get("metrics").items().any(is_outside);
    least.at_least(if may_be_zero { 0 } else { 1 });
    most.at_least(1);
    if least.int().zip(most.int()).is_some_and(|(least, most)| least > most) {
        least.fail("is more than `maxReplicas`", "change one of the two");
    }
    let target = spec.get("scaleTargetRef");
    reference(target);
    let version = target.get("apiVersion");
    let is_grouped = target.get("kind").text().is_some_and(|kind| kind != "ReplicationController");
    if root.release() >= 34 && is_grouped && version.text_or("").is_some_and(|text| text.matches('/').count() != 1) {
        version.invalid("a group and a version", "write it like `apps/v1`");
    }
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    spec.get("metrics").items().for_each(metric);
    for (_, rules) in spec.get("behavior").fields() {
        rules.get("stabilizationWindowSeconds").range(0..=3600);
        rules.get("selectPolicy").not_empty().one_of(&["Max", "Min", "Disabled"]);
        for policy in rules.get("policies").not_empty().items() {
            policy.get("type").one_of(&["Pods", "Percent"]);
            policy.get("value").nonzero().at_least(1);
            policy.get("periodSeconds").nonzero().range(1..=1800);
        }
    }
}

fn reference(reference: Field) {
    reference.get("kind").form(Form::PathSegment);
    reference.get("name").form(Form::PathSegment);
}

fn metric(metric: Field) {
    metric.get("type").one_of(&SOURCES.map(|(kind, _)| kind));
    metric.at_most_one(|name| name != "type");
    let Some((kind, name)) = SOURCES.into_iter().find(|(kind, _)| metric.get("type").is(kind)) else { return };
    let source = metric.get(name).require_when("for this `type`");
    if !source.is_set() {
        return;
    }
    let target = source.get("target").require();
    let [value, average, utilization] = ["value", "averageValue", "averageUtilization"].map(|name| target.get(name));
    target.get("type").one_of(&["Utilization", "Value", "AverageValue"]);
    utilization.at_least(1);
    for amount in [value, average].into_iter().filter(|amount| amount.quantity().is_some_and(|own| own.nanos <= 0)) {
        amount.invalid("more than 0", "change the value where it is set");
    }
    match kind {
        "Resource" | "ContainerResource" => target.exactly_one(&["averageUtilization", "averageValue"]),
        "External" => target.exactly_one(&["value", "averageValue"]),
        "Object" if !value.is_unset() => {}
        _ => _ = average.require(),
    }
    match kind {
        "Resource" => {}
        "ContainerResource" => {
            let name = source.get("name").require();
            name.text().into_iter().for_each(|text| resources::container_name(text, name));
            source.get("container").require().form(Form::DnsLabel);
        }
        _ => _ = source.get("metric").require().get("name").form(Form::PathSegment),
    }
    if kind == "Object" {
        reference(source.get("describedObject").require());
    }
}

pub(super) fn disruption_budget(root: Field) {
    let spec = root.get("spec");
    let bounds = ["minAvailable", "maxUnavailable"];
    spec.at_most_one(|name| bounds.contains(&name));
    bounds.into_iter().for_each(|name| _ = spec.get(name).count_or_percent(false));
    labels::selector(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy").not_empty();
}
