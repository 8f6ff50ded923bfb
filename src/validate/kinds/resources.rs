//! Requests and limits, and the kinds that bound them.

use super::field::Field;
use crate::resource::forms::Form;

/// The objects that a quota counts without the prefix `count/`.
const COUNTED: &str = "configmaps persistentvolumeclaims pods replicationcontrollers resourcequotas secrets services \
    services.loadbalancers services.nodeports";

/// A resource that Kubernetes itself does not define, such as a GPU.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

/// Checks an amount, and gives it in thousandths.
pub(super) fn amount(field: Field) -> Option<i128> {
    let millis = field.quantity()?.millis();
    if millis < 0 {
        field.invalid("at least 0", "change the value where it is set");
    }
    Some(millis)
}

pub(super) fn container_name(name: &str, field: Field) {
    if matches!(name, "cpu" | "memory" | "ephemeral-storage") {
        return;
    }
    if name.contains('/') || is_huge_pages(name) {
        field.key_form(name, Form::QualifiedName);
    } else {
        let hint = "use `cpu`, `memory`, `ephemeral-storage`, or a name like `example.com/gpu`";
        field.fail("is not a resource that a container can have", hint);
    }
}

fn container_amount(name: &str, field: Field) -> Option<i128> {
    let millis = amount(field);
    container_name(name, field);
    if is_extended(name) && millis.is_some_and(|millis| millis % 1000 != 0) {
        field.invalid("a whole number", "an extended resource cannot be shared");
    }
    millis
}

pub(super) fn requirements(resources: Field, pod: Field) {
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    limits.entries().for_each(|(name, limit)| _ = container_amount(name, limit));
    for (name, request) in requests.entries() {
        let (wanted, limit) = (container_amount(name, request), limits.entry(name));
        // The server reads a null amount as zero.
        let most = |limit: Field| if limit.known()?.is_null() { Some(0) } else { Some(limit.quantity()?.millis()) };
        let is_exact = is_extended(name) || is_huge_pages(name);
        match (wanted, limit.and_then(most)) {
            (Some(wanted), Some(most)) if is_exact && wanted != most => {
                request.fail("must equal its limit", "this resource cannot be overcommitted; remove the request");
            }
            (Some(wanted), Some(most)) if wanted > most => {
                request.fail("is more than its limit", "lower the request, or raise the limit");
            }
            _ if is_exact && limit.is_none() && !limits.is_unknown() => {
                request.fail("has no limit", "this resource cannot be overcommitted; put it under `limits`");
            }
            _ => {}
        }
    }
    let all = requests.entries().chain(limits.entries());
    if let Some((_, pages)) = all.clone().find(|(name, _)| is_huge_pages(name))
        && !requests.is_unknown()
        && !limits.is_unknown()
        && !all.clone().any(|(name, _)| matches!(name, "cpu" | "memory"))
    {
        pages.fail("needs `cpu` or `memory` beside it", "add a request or a limit for one of them");
    }
    for name in resources.get("claims").items().map(|claim| claim.get("name")) {
        if pod.release() >= 34 && name.text().is_some_and(|text| pod.get("resourceClaims").lacks_item(text)) {
            name.invalid("the name of one of the Pod's `resourceClaims`", "add the claim, or correct the name");
        }
    }
}

pub(super) fn limit_range(root: Field) {
    let limits = root.get("spec").get("limits");
    limits.distinct("type");
    for limit in limits.items() {
        let kind = limit.get("type").form(Form::QualifiedName);
        if kind.text().is_some_and(|text| !text.contains('/')) {
            kind.one_of(&["Container", "Pod", "PersistentVolumeClaim"]);
        }
        if kind.is("Pod") {
            let defaults = [limit.get("default"), limit.get("defaultRequest")].into_iter();
            defaults.filter(|map| !map.is_empty()).for_each(|map| map.forbid("with `type: Pod`"));
        }
        // Each of these bounds those before it.
        let bounds = ["min", "defaultRequest", "default", "max"];
        for (position, lower) in bounds.into_iter().enumerate() {
            for (name, own) in limit.get(lower).fields() {
                if matches!(kind.text(), Some("Container" | "Pod")) {
                    container_name(name, own);
                }
                let millis = |field: Field| Some(field.quantity()?.millis());
                let is_below = |upper: &&&'static str| {
                    limit.get(upper).entry(name).and_then(millis).is_some_and(|most| millis(own) > Some(most))
                };
                if let Some(upper) = bounds[position + 1..].iter().find(is_below) {
                    own.fail(&format!("is more than its `{upper}`"), "change one of the two");
                }
            }
        }
    }
}

pub(super) fn quota(root: Field) {
    for (name, most) in root.get("spec").get("hard").entries() {
        most.key_form(name, Form::QualifiedName);
        let compute = name.strip_prefix("requests.").or_else(|| name.strip_prefix("limits.")).unwrap_or(name);
        let is_compute =
            matches!(compute, "cpu" | "memory" | "storage" | "ephemeral-storage") || is_huge_pages(compute);
        let is_counted = COUNTED.split(' ').any(|counted| counted == name);
        if !is_compute && !is_counted && !name.contains('/') {
            most.fail("is not a resource that a quota can bound", "count other objects with `count/<plural>.<group>`");
        }
        let is_count = is_counted || name.starts_with("count/");
        if amount(most).is_some_and(|millis| is_count && millis % 1000 != 0) {
            most.invalid("a whole number", "change the value where it is set");
        }
    }
    root.get("spec").get("scopes").items().for_each(|scope| _ = scope.require());
}
