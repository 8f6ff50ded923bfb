//! Changes that the API server will refuse.

use super::fields::FieldChange;
use crate::resource::names::{CRD_GROUP, OWN_GROUP, RBAC_GROUP};
use crate::resource::{Identity, identity_of};
use crate::yaml::Node;

/// Group, kind, and the fields that cannot change once the object exists.
const IMMUTABLE: &[(&str, &str, &[&str])] = &[
    ("", "PersistentVolume", &["spec.csi", "spec.nfs", "spec.hostPath", "spec.local", "spec.volumeMode"]),
    (
        "",
        "PersistentVolumeClaim",
        &[
            "spec.accessModes",
            "spec.dataSource",
            "spec.dataSourceRef",
            "spec.selector",
            "spec.storageClassName",
            "spec.volumeMode",
            "spec.volumeName",
        ],
    ),
    ("", "Secret", &["type"]),
    ("", "Service", &["spec.clusterIP", "spec.clusterIPs", "spec.loadBalancerClass"]),
    ("apps", "DaemonSet", &["spec.selector"]),
    ("apps", "Deployment", &["spec.selector"]),
    ("apps", "ReplicaSet", &["spec.selector"]),
    (
        "apps",
        "StatefulSet",
        &["spec.podManagementPolicy", "spec.selector", "spec.serviceName", "spec.volumeClaimTemplates"],
    ),
    (
        "batch",
        "Job",
        &["spec.completionMode", "spec.completions", "spec.podFailurePolicy", "spec.selector", "spec.template"],
    ),
    ("networking.k8s.io", "IngressClass", &["spec.controller"]),
    ("scheduling.k8s.io", "PriorityClass", &["preemptionPolicy", "value"]),
    ("storage.k8s.io", "StorageClass", &["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"]),
    (CRD_GROUP, "CustomResourceDefinition", &["spec.names.kind", "spec.scope"]),
    (RBAC_GROUP, "ClusterRoleBinding", &["roleRef"]),
    (RBAC_GROUP, "RoleBinding", &["roleRef"]),
];

pub(super) fn of_change(identity: &Identity, before: &Node, changes: &[FieldChange]) -> Vec<String> {
    let wrapped = before.at(&["spec", "resource"]).filter(|_| identity.is(OWN_GROUP, "RuntimeResource"));
    let (before, prefix) = wrapped.map_or((before, ""), |wrapped| (wrapped, "spec.resource."));
    let identity = identity_of(before);
    let listed =
        IMMUTABLE.iter().filter(|(group, kind, _)| identity.is(group, kind)).flat_map(|(_, _, fields)| *fields);
    let is_frozen = identity.group.is_empty() && before.get("immutable").and_then(Node::as_bool) == Some(true);
    let frozen = ["data", "binaryData", "stringData", "immutable"].iter().filter(|_| is_frozen);
    let touches = |field: &&&str| {
        changes.iter().any(|change| {
            change
                .path
                .strip_prefix(&format!("{prefix}{field}"))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', ' ']))
        })
    };
    listed
        .chain(frozen)
        .filter(touches)
        .map(|field| format!("changes the immutable field {field}, so it must be recreated"))
        .collect()
}
