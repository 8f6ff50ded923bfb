//! The facts that kustomize takes from the schema of Kubernetes 1.21: which lists merge, and which kinds have no namespace.
//!
//! A later kind or version, such as `autoscaling/v2`, is to kustomize like a custom resource.

use crate::kustomize::id::Gvk;

/// The fields of a type that hold a merging list, or lead to one.
pub(in crate::kustomize) type Type = &'static [Field];

pub(in crate::kustomize) struct Field {
    pub name: &'static str,
    /// For a list that merges: the keys that identify an item. Scalars have none.
    pub keys: Option<&'static [&'static str]>,
    /// The type of the field, or of its items.
    pub inner: Type,
}

const fn map(name: &'static str, inner: Type) -> Field {
    Field { name, keys: None, inner }
}

const fn list(name: &'static str, keys: &'static [&'static str], inner: Type) -> Field {
    Field { name, keys: Some(keys), inner }
}

const fn named(name: &'static str) -> Field {
    list(name, &["name"], &[])
}

const METADATA: Field = map("metadata", &[list("finalizers", &[], &[]), list("ownerReferences", &["uid"], &[])]);
const CONDITIONS: Field = list("conditions", &["type"], &[]);
const STATUS: Field = map("status", &[CONDITIONS]);
const MOUNTS: Field = list("volumeMounts", &["mountPath"], &[]);
const DEVICES: Field = list("volumeDevices", &["devicePath"], &[]);
const CONTAINER: Type = &[named("env"), MOUNTS, DEVICES, list("ports", &["containerPort", "protocol"], &[])];
const POD_SPEC: Field = map(
    "spec",
    &[
        list("containers", &["name"], CONTAINER),
        list("initContainers", &["name"], CONTAINER),
        list("ephemeralContainers", &["name"], &[named("env"), MOUNTS, DEVICES]),
        list("volumes", &["name"], &[map("ephemeral", &[map("volumeClaimTemplate", &[METADATA])])]),
        named("imagePullSecrets"),
        list("hostAliases", &["ip"], &[]),
        list("topologySpreadConstraints", &["topologyKey", "whenUnsatisfiable"], &[]),
    ],
);
const TEMPLATE: Field = map("template", &[METADATA, POD_SPEC]);
const WORKLOAD_SPEC: Field = map("spec", &[TEMPLATE]);
const NODE_STATUS: Field = map("status", &[CONDITIONS, list("addresses", &["type"], &[])]);
const WORKLOAD: Type = &[METADATA, WORKLOAD_SPEC, STATUS];
const CRON_JOB: Type = &[METADATA, map("spec", &[map("jobTemplate", &[METADATA, WORKLOAD_SPEC])])];
const POD: Type = &[METADATA, POD_SPEC, map("status", &[CONDITIONS, list("podIPs", &["ip"], &[])])];
const SERVICE: Type = &[METADATA, map("spec", &[list("ports", &["port", "protocol"], &[])]), STATUS];
const SERVICE_ACCOUNT: Type = &[METADATA, named("secrets")];
const NODE: Type = &[METADATA, map("spec", &[list("podCIDRs", &[], &[])]), NODE_STATUS];
const WEBHOOKS: Type = &[METADATA, named("webhooks")];
const CSI_NODE: Type = &[METADATA, map("spec", &[named("drivers")])];
const KUSTOMIZATION: Type = &[named("configMapGenerator"), named("secretGenerator")];

pub(super) fn type_of(gvk: &Gvk) -> Option<Type> {
    const V1: &[&str] = &["v1"];
    const BETA: &[&str] = &["v1beta1"];
    const BOTH: &[&str] = &["v1", "v1beta1"];
    const PLAIN: Type = &[METADATA];
    let (versions, found): (&[&str], Type) = match (&*gvk.group, &*gvk.kind) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
        | ("batch", "Job")
        | ("", "ReplicationController") => (V1, WORKLOAD),
        ("batch", "CronJob") => (BOTH, CRON_JOB),
        ("", "Pod") => (V1, POD),
        ("", "PodTemplate") => (V1, &[METADATA, TEMPLATE]),
        ("", "Service") => (V1, SERVICE),
        ("", "ServiceAccount") => (V1, SERVICE_ACCOUNT),
        ("", "Node") => (V1, NODE),
        ("", "ComponentStatus") => (V1, &[METADATA, CONDITIONS]),
        ("", "Namespace" | "PersistentVolumeClaim") => (V1, &[METADATA, STATUS]),
        ("policy", "PodDisruptionBudget") | ("apiregistration.k8s.io", "APIService") => (BOTH, &[METADATA, STATUS]),
        ("admissionregistration.k8s.io", "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
            (BOTH, WEBHOOKS)
        }
        ("storage.k8s.io", "CSINode") => (BOTH, CSI_NODE),
        ("kustomize.config.k8s.io", "Kustomization") => (BETA, KUSTOMIZATION),
        (
            "",
            "ConfigMap" | "Secret" | "PersistentVolume" | "LimitRange" | "ResourceQuota" | "Endpoints" | "Event"
            | "Binding",
        )
        | ("apps", "ControllerRevision")
        | ("networking.k8s.io", "NetworkPolicy") => (V1, PLAIN),
        ("autoscaling", "HorizontalPodAutoscaler") => (&["v1", "v2beta1", "v2beta2"], PLAIN),
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole" | "RoleBinding" | "ClusterRoleBinding")
        | ("networking.k8s.io", "Ingress" | "IngressClass")
        | ("storage.k8s.io", "CSIDriver" | "StorageClass" | "VolumeAttachment")
        | ("apiextensions.k8s.io", "CustomResourceDefinition")
        | ("scheduling.k8s.io", "PriorityClass")
        | ("node.k8s.io", "RuntimeClass")
        | ("certificates.k8s.io", "CertificateSigningRequest")
        | ("coordination.k8s.io", "Lease")
        | ("discovery.k8s.io", "EndpointSlice")
        | ("events.k8s.io", "Event") => (BOTH, PLAIN),
        ("flowcontrol.apiserver.k8s.io", "FlowSchema" | "PriorityLevelConfiguration")
        | ("policy", "PodSecurityPolicy")
        | ("storage.k8s.io", "CSIStorageCapacity")
        | ("extensions", "Ingress") => (BETA, PLAIN),
        _ => return None,
    };
    versions.contains(&&*gvk.version).then_some(found)
}

pub(super) fn is_cluster_scoped(gvk: &Gvk) -> bool {
    const KINDS: [&str; 21] = [
        "APIService",
        "CSIDriver",
        "CSINode",
        "CertificateSigningRequest",
        "ClusterRole",
        "ClusterRoleBinding",
        "ComponentStatus",
        "CustomResourceDefinition",
        "FlowSchema",
        "IngressClass",
        "MutatingWebhookConfiguration",
        "Namespace",
        "Node",
        "PersistentVolume",
        "PodSecurityPolicy",
        "PriorityClass",
        "PriorityLevelConfiguration",
        "RuntimeClass",
        "StorageClass",
        "ValidatingWebhookConfiguration",
        "VolumeAttachment",
    ];
    KINDS.contains(&&*gvk.kind) && type_of(gvk).is_some()
}
