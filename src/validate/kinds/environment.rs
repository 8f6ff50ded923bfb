//! A container's environment variables, and the fields of its Pod that they and volumes can read.

use super::field::Field;
use crate::resource::forms::Form;

const FOR_VARIABLES: [&str; 10] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
    "spec.host",
];
const FOR_VOLUMES: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];

pub(super) fn variables(variables: Field) {
    for variable in variables.items() {
        variable.get("name").form(Form::EnvName);
        let from = variable.get("valueFrom");
        if from.is_set() && variable.get("value").is_set() {
            from.forbid("beside `value`");
        }
        from.exactly_one(&["secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]);
        for (name, reference) in from.fields() {
            match name {
                "fieldRef" => pod_field(reference, false),
                "resourceFieldRef" => resource_field(reference),
                "configMapKeyRef" | "secretKeyRef" => {
                    reference.get("name").require().form(Form::Subdomain);
                    reference.get("key").form(Form::DataKey);
                }
                _ => {}
            }
        }
    }
    variables.distinct_when_applied("`name`", |variable| variable.get("name").text());
}

pub(super) fn source(source: Field) {
    source.get("prefix").form(Form::EnvName);
    source.exactly_one(&["configMapRef", "secretRef"]);
    for reference in [source.get("configMapRef"), source.get("secretRef")].into_iter().filter(|one| one.is_set()) {
        reference.get("name").require().form(Form::SubdomainPrefix);
    }
}

pub(super) fn pod_field(reference: Field, is_for_volume: bool) {
    reference.get("apiVersion").one_of(&["v1"]);
    let path = reference.get("fieldPath");
    match path.text().and_then(|text| text.strip_suffix("']")?.split_once("['")) {
        Some(("metadata.labels", key)) if Form::QualifiedName.admits(key) => {}
        Some(("metadata.annotations", key)) if Form::QualifiedName.admits(&key.to_lowercase()) => {}
        Some(_) => path.invalid("a label or an annotation", "write it like `metadata.labels['app']`"),
        None => path.one_of(if is_for_volume { &FOR_VOLUMES } else { &FOR_VARIABLES }),
    }
}

pub(super) fn resource_field(reference: Field) {
    let (resource, divisor) = (reference.get("resource"), reference.get("divisor"));
    let Some(text) = resource.text() else { return };
    let divisors = match text.strip_prefix("limits.").or_else(|| text.strip_prefix("requests.")) {
        Some("cpu") => "1m 1",
        Some(name) if matches!(name, "memory" | "ephemeral-storage") || name.starts_with("hugepages-") => {
            "1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei"
        }
        _ => return resource.invalid("a request or a limit", "write it like `limits.cpu` or `requests.memory`"),
    };
    let written = divisor.quantity().and_then(|quantity| quantity.canonical());
    if written.is_some_and(|written| written != "0" && !divisors.split(' ').any(|one| one == written)) {
        divisor.invalid("one whole unit", &format!("use one of: {divisors}"));
    }
}
