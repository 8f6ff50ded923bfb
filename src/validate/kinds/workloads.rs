//! Deployments, StatefulSets, DaemonSets and ReplicaSets.

use super::field::Field;
use super::{labels, pods, storage};
use crate::resource::forms::Form;

/// Checks what all of them have, and gives the Pod's spec.
fn shared(spec: Field) -> Field {
    let (selector, pod) = (spec.get("selector"), spec.get("template").get("spec"));
    spec.get("replicas").at_least(0);
    spec.get("minReadySeconds").at_least(0);
    if selector.is_set() && selector.get("matchLabels").is_empty() && selector.get("matchExpressions").is_empty() {
        selector.fail("selects every Pod", "put the labels of the template under `matchLabels`");
    }
    labels::selects_template(spec);
    pod.get("restartPolicy").one_of(&["Always"]);
    pod.get("activeDeadlineSeconds").forbid("in a workload that keeps its Pods running");
    pod
}

pub(super) fn replica_set(root: Field) {
    pods::spec(shared(root.get("spec").require()).require(), None);
}

pub(super) fn deployment(root: Field) {
    let spec = root.get("spec").require();
    if !spec.is_set() {
        return;
    }
    pods::spec(shared(spec).require(), None);
    spec.get("revisionHistoryLimit").at_least(0);
    let (deadline, ready) = (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds"));
    if deadline.int_or(600).zip(ready.int_or(0)).is_some_and(|(deadline, ready)| deadline <= ready) {
        deadline.fail("must be more than `minReadySeconds`", "raise it; it is 600 unless set");
    }
    let strategy = spec.get("strategy");
    let rolling = strategy.get("rollingUpdate");
    if strategy.get("type").is("Recreate") {
        return rolling.forbid("with `type: Recreate`");
    }
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    if (unavailable.count_or_percent(false), surge.count_or_percent(true)) == (Some(0), Some(0)) {
        unavailable.fail("and `maxSurge` are both 0", "raise one of them, or no Pod could be replaced");
    }
}

pub(super) fn daemon_set(root: Field) {
    let spec = root.get("spec").require();
    pods::spec(shared(spec).require(), None);
    spec.get("revisionHistoryLimit").at_least(0);
    let strategy = spec.get("updateStrategy");
    if strategy.get("type").text_or("RollingUpdate") != Some("RollingUpdate") {
        return;
    }
    let rolling = strategy.get("rollingUpdate");
    let number = |name, default| {
        let field = rolling.get(name);
        if field.known().is_none() { field.int_or(default) } else { field.count_or_percent(false) }
    };
    if let (Some(unavailable), Some(surge)) = (number("maxUnavailable", 1), number("maxSurge", 0))
        && (unavailable == 0) == (surge == 0)
    {
        let hint = "unless set, `maxUnavailable` is 1 and `maxSurge` is 0";
        rolling.fail("must have exactly one of `maxUnavailable` and `maxSurge` above 0", hint);
    }
}

pub(super) fn stateful_set(root: Field) {
    let spec = root.get("spec").require();
    let (pod, claims) = (shared(spec), spec.get("volumeClaimTemplates"));
    // An older server stores such a StatefulSet, and fails only to make its Pods.
    if root.release() >= 34 {
        pods::spec(pod.require(), Some(claims));
        spec.get("serviceName").form(Form::DnsLabel);
        for claim in claims.items() {
            claim.get("metadata").get("name").require().form(Form::DnsLabel);
            storage::claim_spec(claim.get("spec"));
        }
    }
    spec.get("ordinals").get("start").at_least(0);
    spec.get("persistentVolumeClaimRetentionPolicy").fields().for_each(|(_, when)| when.one_of(&["Retain", "Delete"]));
    let strategy = spec.get("updateStrategy");
    let rolling = strategy.get("rollingUpdate");
    rolling.get("partition").at_least(0);
    if strategy.get("type").is("OnDelete") {
        rolling.forbid("with `type: OnDelete`");
    }
}
