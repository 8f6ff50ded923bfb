//! The configuration of admission: webhooks, policies and their bindings.

use super::field::{Field, distinct};
use super::labels;
use crate::resource::forms::Form;

pub(super) fn configuration(root: Field) {
    let webhooks = root.get("webhooks");
    webhooks.distinct("name");
    for webhook in webhooks.items() {
        let name = webhook.get("name").form(Form::Subdomain);
        if name.text().is_some_and(|text| text.split('.').count() < 3) {
            name.invalid("a DNS name of at least three parts", "write it like `checks.shop.example`");
        }
        webhook.get("sideEffects").one_of(&["None", "NoneOnDryRun"]);
        webhook.get("timeoutSeconds").range(1..=30);
        webhook.get("failurePolicy").not_empty();
        let versions = webhook.get("admissionReviewVersions");
        distinct(
            versions.items().filter_map(|version| Some((version.require().form(Form::Hostname).text()?, version))),
        );
        let is_foreign = |version: Field| version.text_or("").is_some_and(|text| !matches!(text, "v1" | "v1beta1"));
        if versions.is_set() && versions.items().all(is_foreign) {
            versions.fail("has no version that the server knows", "add `v1`");
        }
        let client = webhook.get("clientConfig");
        client.exactly_one(&["service", "url"]);
        client.get("service").get("port").port();
        for (field, start) in [(client.get("url"), "https://"), (client.get("service").get("path"), "/")] {
            if field.text().is_some_and(|text| !text.to_ascii_lowercase().starts_with(start)) {
                field.fail(&format!("must start with `{start}`"), "change the value where it is set");
            }
        }
        matching(webhook, "rules");
    }
}

/// Which requests something applies to.
fn matching(owner: Field, rules: &'static str) {
    labels::selector(owner.get("namespaceSelector"));
    labels::selector(owner.get("objectSelector"));
    owner.get("matchPolicy").not_empty();
    for rule in owner.get(rules).items().chain(owner.get("excludeResourceRules").items()) {
        rule.get("scope").not_empty().one_of(&["Cluster", "Namespaced", "*"]);
        rule.get("operations")
            .items()
            .for_each(|one| one.require().one_of(&["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]));
        for name in ["operations", "apiGroups", "apiVersions", "resources"] {
            let list = rule.get(name).require();
            list.items().filter(|_| name != "apiGroups").for_each(|item| _ = item.require());
            if name != "resources" && list.count() > 1 && list.items().any(|item| item.is("*")) {
                list.fail("has `*` and other items", "keep only `*`");
            }
        }
    }
}

pub(super) fn policy(root: Field) {
    let spec = root.get("spec");
    let constraints = spec.get("matchConstraints");
    constraints.get("resourceRules").require();
    matching(constraints, "resourceRules");
    spec.get("failurePolicy").not_empty();
    if spec.get("auditAnnotations").is_unset() {
        spec.get("validations").require();
    }
    if spec.get("paramKind").is_set() {
        spec.get("paramKind").get("apiVersion").require();
        spec.get("paramKind").get("kind").require();
    }
    for named in spec.get("variables").items().chain(spec.get("matchConditions").items()) {
        named.get("name").require();
        named.get("expression").require();
    }
    spec.get("matchConditions").distinct("name");
}

pub(super) fn binding(root: Field) {
    let spec = root.get("spec");
    spec.get("policyName").require().form(Form::Subdomain);
    matching(spec.get("matchResources"), "resourceRules");
    let actions = spec.get("validationActions").require();
    actions.items().for_each(|action| action.require().one_of(&["Deny", "Warn", "Audit"]));
    distinct(actions.items().filter_map(|action| Some((action.text()?, action))));
    if ["Deny", "Warn"].iter().all(|wanted| actions.items().any(|action| action.is(wanted))) {
        actions.fail("has both `Deny` and `Warn`", "keep one of the two");
    }
    let params = spec.get("paramRef");
    if params.is_set() {
        match (params.get("name"), params.get("selector")) {
            (name, selector) if selector.is_set() => name.forbid("beside `selector`"),
            (name, selector) if selector.is_unset() => _ = name.require_when("when there is no `selector`"),
            _ => {}
        }
        params.get("parameterNotFoundAction").require().one_of(&["Allow", "Deny"]);
    }
}
