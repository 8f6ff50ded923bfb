//! Roles and their bindings.

use super::field::Field;
use super::labels;
use crate::resource::forms::Form;
use crate::resource::names::RBAC_GROUP;

pub(super) fn role(root: Field) {
    for rule in root.get("rules").items() {
        rule.get("nonResourceURLs").forbid("in a Role; use a ClusterRole");
        policy_rule(rule);
    }
}

pub(super) fn cluster_role(root: Field) {
    root.get("rules").items().for_each(policy_rule);
    let aggregation = root.get("aggregationRule");
    if aggregation.is_set() {
        aggregation.get("clusterRoleSelectors").require().items().for_each(labels::selector);
    }
}

fn policy_rule(rule: Field) {
    let urls = rule.get("nonResourceURLs");
    if urls.is_set() {
        for name in ["apiGroups", "resources", "resourceNames"] {
            rule.get(name).forbid("beside `nonResourceURLs`");
        }
    } else if urls.is_unset() {
        rule.get("apiGroups").require_when("for resources, with \"\" for the core group");
        rule.get("resources").require();
    }
}

pub(super) fn role_binding(root: Field) {
    binding(root, &["Role", "ClusterRole"]);
}

pub(super) fn cluster_role_binding(root: Field) {
    binding(root, &["ClusterRole"]);
    for subject in root.get("subjects").items().filter(|subject| subject.get("kind").is("ServiceAccount")) {
        subject.get("namespace").require_when("for a ServiceAccount in a ClusterRoleBinding");
    }
}

fn binding(root: Field, role_kinds: &[&str]) {
    let role = root.get("roleRef");
    role.get("apiGroup").one_of(&[RBAC_GROUP]);
    role.get("kind").one_of(role_kinds);
    role.get("name").form(Form::PathSegment);
    for subject in root.get("subjects").items() {
        let (kind, group) = (subject.get("kind"), subject.get("apiGroup"));
        kind.one_of(&["ServiceAccount", "User", "Group"]);
        if kind.is("ServiceAccount") {
            subject.get("name").form(Form::Subdomain);
            group.forbid("for a ServiceAccount");
        } else {
            group.one_of(&[RBAC_GROUP]);
        }
    }
}
