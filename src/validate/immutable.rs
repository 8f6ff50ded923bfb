//! The changes that the API server forbids in its own kinds.

use super::place::Place;
use super::stored::View;
use crate::cel::{self, Budget, Value};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::resource::Identity;
use crate::resource::names::{CRD_GROUP, RBAC_GROUP};
use crate::resource::quantity::Quantity;
use crate::yaml::{Exposure, Node};

/// Group, kind, and the fields that cannot change once the object exists.
const IMMUTABLE: &[(&str, &str, &str)] = &[
    ("", "ConfigMap", ""),
    ("", "PersistentVolume", "spec.csi spec.nfs spec.hostPath spec.local spec.volumeMode spec.nodeAffinity"),
    (
        "",
        "PersistentVolumeClaim",
        "spec.accessModes spec.dataSource spec.dataSourceRef spec.selector spec.storageClassName spec.volumeMode \
         spec.volumeName",
    ),
    (
        "",
        "Pod",
        "spec.affinity spec.dnsPolicy spec.hostNetwork spec.restartPolicy spec.securityContext spec.serviceAccountName",
    ),
    ("", "ResourceQuota", "spec.scopes"),
    ("", "Secret", "type"),
    ("", "Service", "spec.clusterIP spec.loadBalancerClass"),
    ("apps", "DaemonSet", "spec.selector"),
    ("apps", "Deployment", "spec.selector"),
    ("apps", "ReplicaSet", "spec.selector"),
    ("apps", "StatefulSet", "spec.podManagementPolicy spec.selector spec.serviceName spec.volumeClaimTemplates"),
    (
        "batch",
        "Job",
        "spec.backoffLimitPerIndex spec.completionMode spec.completions spec.managedBy spec.podFailurePolicy \
         spec.selector spec.successPolicy spec.template",
    ),
    ("discovery.k8s.io", "EndpointSlice", "addressType"),
    ("networking.k8s.io", "IngressClass", "spec.controller"),
    ("node.k8s.io", "RuntimeClass", "handler"),
    ("scheduling.k8s.io", "PriorityClass", "preemptionPolicy value"),
    ("storage.k8s.io", "CSIDriver", "spec.attachRequired spec.volumeLifecycleModes"),
    ("storage.k8s.io", "StorageClass", "parameters provisioner reclaimPolicy volumeBindingMode"),
    (CRD_GROUP, "CustomResourceDefinition", "spec.names.kind spec.scope"),
    (RBAC_GROUP, "ClusterRoleBinding", "roleRef"),
    (RBAC_GROUP, "RoleBinding", "roleRef"),
];

/// `None` for a kind in which anything may change.
pub(super) fn fields_of(identity: &Identity) -> Option<&'static str> {
    IMMUTABLE.iter().find(|(group, kind, _)| identity.is(group, kind)).map(|(_, _, fields)| *fields)
}

/// Both objects are compared with their defaults, so that writing one out is no change.
pub(super) fn check(identity: &Identity, view: View, manifest: &Node, old: &Node) -> Vec<Diagnostic> {
    let Some(fields) = fields_of(identity) else { return Vec::new() };
    let is_frozen = identity.group.is_empty() && old.get("immutable").and_then(Node::as_bool) == Some(true);
    let frozen = ["data", "binaryData", "immutable"].into_iter().filter(|_| is_frozen);
    let (before, after) = (view.of(old), view.of(manifest));
    let is_changed = |field: &&str| {
        let path: Vec<_> = field.split('.').collect();
        let (was, is) = (at(&before, &path), at(&after, &path));
        let differ = |was, is| cel::equal(was, is, &mut Budget::new(Budget::STEPS)) == Ok(false);
        let headless = |value: &Value, node: &Node| {
            let is_known = node.get("spec").is_some_and(|spec| spec.deepest_exposure() != Exposure::RuntimeOnly);
            is_known.then(|| value.as_str() == Some("None"))
        };
        match *field {
            // The server keeps the default that it once chose.
            _ if *field != "data" && old.at(&path).is_none() && manifest.at(&path).is_none() => false,
            _ if may_change(identity, field, manifest, old) => false,
            // Whatever address the server assigned, it was not `None`.
            "spec.clusterIP" if headless(&was, old) == Some(false) && headless(&is, manifest) == Some(true) => true,
            // These have no defaults, so they are compared as written.
            "parameters" => {
                let written =
                    |node: &Node| node.get("parameters").filter(|map| map.children().next().is_some()).cloned();
                [old, manifest].iter().all(|node| node.deepest_exposure() != Exposure::RuntimeOnly)
                    && written(old) != written(manifest)
            }
            _ => differ(&was, &is),
        }
    };
    let warn = |field: &str, message: String| {
        let steps: Vec<_> = field.split('.').map(str::to_owned).collect();
        let origin = Place::root(manifest).follow(&steps, |place| place.best_origin());
        Diagnostic::new(Severity::Warning, Code::ForbiddenChange, origin, message).with_hint(
            "undo the change, give the object a new name, or delete it in the cluster so that it is made again",
        )
    };
    let changed = fields.split_whitespace().chain(frozen).filter(is_changed);
    let mut warnings: Vec<_> = changed
        .map(|field| warn(field, format!("changes the immutable field {field}, so it must be recreated")))
        .collect();
    let size = |claim| at(claim, &["spec", "resources", "requests", "storage"]).as_str().and_then(Quantity::parse);
    if identity.is("", "PersistentVolumeClaim")
        && size(&before).zip(size(&after)).is_some_and(|(was, is)| is.nanos < was.nanos)
    {
        let field = "spec.resources.requests.storage";
        warnings.push(warn(field, format!("lowers {field}, and a volume cannot shrink")));
    }
    warnings
}

/// Null for a field that is absent.
fn at(object: &Value, path: &[&str]) -> Value {
    let step = |value: Value, key: &&str| match &value {
        Value::Map(map) => {
            map.field(key).cloned().unwrap_or(if map.may_have_field(key) { Value::Unknown } else { Value::Null })
        }
        _ => value,
    };
    path.iter().fold(object.clone(), step)
}

/// The cases in which a listed field is not immutable after all.
fn may_change(identity: &Identity, field: &str, manifest: &Node, old: &Node) -> bool {
    let spec = |node: &Node, name| node.at(&["spec", name]).cloned().unwrap_or_default();
    let is_type = |wanted| [manifest, old].map(|node| spec(node, "type").as_str() == Some(wanted));
    match (identity.kind.as_str(), field) {
        ("Service", "spec.clusterIP") => is_type("ExternalName").contains(&true),
        ("Service", _) => is_type("LoadBalancer").contains(&false),
        ("Job", "spec.completions") => spec(old, "completionMode").as_str() == Some("Indexed"),
        // Until it first runs, where its Pods go may change.
        ("Job", "spec.template") => spec(old, "suspend").as_bool() == Some(true),
        _ => false,
    }
}
