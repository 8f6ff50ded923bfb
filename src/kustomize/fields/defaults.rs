//! The fields that kustomize knows without being told.

use std::sync::{Arc, LazyLock};

use super::spec::FieldSpec;
use super::tables::{Table, Tables};
use crate::diagnostic::Origin;
use crate::kustomize::id::Gvk;

pub(in crate::kustomize) static DEFAULTS: LazyLock<Tables> = LazyLock::new(|| {
    let mut tables = Tables { references: references(), ..Tables::default() };
    let name = || specs("*", "", "metadata/name");
    for (table, specs) in [
        (Table::Prefix, name()),
        (Table::Suffix, name()),
        (Table::Namespace, namespaces()),
        (Table::CommonLabels, [selectors(), template_labels()].concat()),
        (Table::TemplateLabels, template_labels()),
        (Table::Annotations, annotations()),
        (Table::Vars, vars()),
        (Table::Images, images()),
        (Table::Replicas, specs("Deployment StatefulSet ReplicaSet ReplicationController", "spec/", "replicas+")),
    ] {
        tables.specs[table as usize] = Arc::new(specs);
    }
    tables
});

const POD: &str = "spec/template/spec/";
const CRON_POD: &str = "spec/jobTemplate/spec/template/spec/";
const RBAC: &str = "rbac.authorization.k8s.io";

/// `Kind`, `version/Kind` or `group/version/Kind`, where any part may be empty. `*` is every kind.
fn gvk(pattern: &str) -> Gvk {
    let (api_version, kind) = pattern.rsplit_once('/').unwrap_or(("", pattern));
    Gvk::new(api_version, kind.trim_matches('*'))
}

/// Each of `paths` below `prefix`, for each of `kinds`. A path that ends in `+` is created.
fn specs(kinds: &str, prefix: &str, paths: &str) -> Vec<FieldSpec> {
    let spec = |path: &str| {
        let full = [prefix, path.trim_end_matches('+')].concat();
        FieldSpec::new(Gvk::default(), &full, path.ends_with('+'), Origin::NONE)
    };
    let paths: Vec<_> = paths.split_whitespace().map(spec).collect();
    kinds.split_whitespace().flat_map(|kind| paths.iter().map(move |spec| spec.for_kind(gvk(kind)))).collect()
}

/// `paths` in the pod of each of `kinds`.
fn in_pods(kinds: &str, paths: &str) -> Vec<FieldSpec> {
    let prefix = |kind: &str| match kind {
        "Pod" | "v1/Pod" => "spec/",
        "PodTemplate" => "template/spec/",
        "CronJob" => CRON_POD,
        _ => POD,
    };
    let kinds: Vec<_> = kinds.split_whitespace().collect();
    let alike = kinds.chunk_by(|a, b| prefix(a) == prefix(b));
    alike.flat_map(|kinds| specs(&kinds.join(" "), prefix(kinds[0]), paths)).collect()
}

/// `paths` in both lists of containers.
fn in_containers(paths: &str) -> String {
    paths.split(' ').map(|path| format!("containers/{path} initContainers/{path} ")).collect()
}

fn namespaces() -> Vec<FieldSpec> {
    [
        specs("Namespace", "", "metadata/name+"),
        specs(
            "apiextensions.k8s.io//CustomResourceDefinition",
            "spec/conversion/webhook/",
            "clientConfig/service/namespace",
        ),
        specs("apiregistration.k8s.io//APIService", "", "spec/service/namespace+"),
    ]
    .concat()
}

fn selectors() -> Vec<FieldSpec> {
    let mut scheduling = "topologySpreadConstraints/labelSelector/matchLabels".to_owned();
    for affinity in ["podAffinity", "podAntiAffinity"] {
        for term in [
            "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
            "requiredDuringSchedulingIgnoredDuringExecution",
        ] {
            scheduling += &format!(" affinity/{affinity}/{term}/labelSelector/matchLabels");
        }
    }
    let peers = "podSelector/matchLabels ingress/from/podSelector/matchLabels egress/to/podSelector/matchLabels";
    [
        specs("v1/Service v1/ReplicationController", "", "spec/selector+"),
        specs("Deployment ReplicaSet DaemonSet apps//StatefulSet", "", "spec/selector/matchLabels+"),
        specs("batch//Job policy//PodDisruptionBudget", "", "spec/selector/matchLabels"),
        specs("batch//CronJob", "", "spec/jobTemplate/spec/selector/matchLabels"),
        specs("apps//Deployment apps//StatefulSet", POD, &scheduling),
        specs("networking.k8s.io//NetworkPolicy", "spec/", peers),
    ]
    .concat()
}

fn in_metadata(section: &str, stateful_set: &str) -> Vec<FieldSpec> {
    let (workloads, path) =
        ("v1/ReplicationController Deployment ReplicaSet DaemonSet batch//Job", format!("metadata/{section}+"));
    [
        specs(&format!("{workloads} {stateful_set}"), "spec/template/", &path),
        specs("batch//CronJob", "spec/jobTemplate/", &format!("{path} spec/template/{path}")),
        specs("*", "", &path),
    ]
    .concat()
}

fn template_labels() -> Vec<FieldSpec> {
    let claims = specs("apps//StatefulSet", "spec/volumeClaimTemplates[]/", "metadata/labels+");
    [claims, in_metadata("labels", "apps//StatefulSet")].concat()
}

fn annotations() -> Vec<FieldSpec> {
    in_metadata("annotations", "StatefulSet")
}

fn images() -> Vec<FieldSpec> {
    let paths = "containers[]/image+ initContainers[]/image+ volumes[]/image/reference+";
    [specs("*", "spec/", paths), specs("*", POD, paths)].concat()
}

fn vars() -> Vec<FieldSpec> {
    let in_containers = in_containers("args command env/value volumeMounts/mountPath");
    [
        in_pods("DaemonSet Deployment Job ReplicaSet StatefulSet Pod CronJob", &in_containers),
        in_pods("DaemonSet Deployment Job ReplicaSet Pod", "volumes/nfs/server"),
        specs("CronJob", "", "spec/jobTemplate/spec/template/volumes/nfs/server"),
        specs("StatefulSet", "", "spec/volumeClaimTemplates/spec/nfs/server"),
        specs("PersistentVolume", "", "spec/nfs/server"),
        specs("Deployment", "", "spec/template/metadata/annotations"),
        specs("Ingress", "spec/", "rules/host tls/hosts tls/secretName"),
        specs("Service", "spec/ports/", "port targetPort"),
        specs("*", "metadata/", "labels annotations"),
    ]
    .concat()
}

fn references() -> Vec<(Gvk, Arc<Vec<FieldSpec>>)> {
    const READERS: &str = "Deployment ReplicaSet DaemonSet StatefulSet Job CronJob v1/Pod PodTemplate";
    const RUNNERS: &str = "StatefulSet Deployment ReplicationController Job DaemonSet CronJob Pod";
    const NGINX: &str = "metadata/annotations/nginx.ingress.kubernetes.io\\/";
    const ADMISSION: &str = "admissionregistration.k8s.io";
    let scaled = || vec![specs("HorizontalPodAutoscaler", "", "spec/scaleTargetRef/name")];
    let rules = |kinds| specs(kinds, "", "rules/resourceNames");
    let bindings = |path| specs(&format!("{RBAC}//RoleBinding {RBAC}//ClusterRoleBinding"), "", path);
    let config_map = in_containers("env/valueFrom/configMapKeyRef/name envFrom/configMapRef/name")
        + "volumes/configMap/name volumes/projected/sources/configMap/name";
    let secret = in_containers("env/valueFrom/secretKeyRef/name envFrom/secretRef/name")
        + "volumes/secret/secretName volumes/projected/sources/secret/name imagePullSecrets/name";
    let backends = "rules/http/paths/backend/serviceName backend/serviceName \
        rules/http/paths/backend/service/name defaultBackend/service/name";
    let webhooks = format!("{ADMISSION}//ValidatingWebhookConfiguration {ADMISSION}//MutatingWebhookConfiguration");
    let table = [
        ("Deployment", scaled()),
        ("ReplicationController", scaled()),
        ("ReplicaSet", scaled()),
        ("StatefulSet", scaled()),
        (
            "v1/ConfigMap",
            vec![
                in_pods(READERS, &config_map),
                specs("Node", "", "spec/configSource/configMap"),
                rules("Role ClusterRole"),
                specs("Ingress", NGINX, "fastcgi-params-configmap"),
            ],
        ),
        (
            "v1/Secret",
            vec![
                in_pods(READERS, &secret),
                specs("Ingress", "", "spec/tls/secretName metadata/annotations/ingress.kubernetes.io\\/auth-secret"),
                specs("Ingress", NGINX, "auth-secret auth-tls-secret"),
                specs("ServiceAccount", "", "imagePullSecrets/name"),
                specs("StorageClass", "parameters/", "secretName adminSecretName userSecretName secretRef"),
                rules("Role ClusterRole"),
                specs("serving.knative.dev/v1/Service", POD, "containers/env/valueFrom/secretKeyRef/name"),
                specs("PersistentVolume", "", "spec/azureFile/secretName"),
            ],
        ),
        (
            "v1/Service",
            vec![
                specs("apps//StatefulSet", "", "spec/serviceName"),
                specs("Ingress", "spec/", backends),
                specs("apiregistration.k8s.io//APIService", "", "spec/service/name"),
                specs(&webhooks, "", "webhooks/clientConfig/service"),
            ],
        ),
        (&format!("{RBAC}//Role"), vec![specs(&format!("{RBAC}//RoleBinding"), "", "roleRef/name")]),
        (&format!("{RBAC}//ClusterRole"), vec![bindings("roleRef/name")]),
        ("v1/ServiceAccount", vec![bindings("subjects"), in_pods(RUNNERS, "serviceAccountName")]),
        ("v1/PersistentVolumeClaim", vec![in_pods(RUNNERS, "volumes/persistentVolumeClaim/claimName")]),
        ("v1/PersistentVolume", vec![specs("PersistentVolumeClaim", "", "spec/volumeName"), rules("ClusterRole")]),
        (
            "storage.k8s.io/v1/StorageClass",
            vec![
                specs("PersistentVolume PersistentVolumeClaim", "", "spec/storageClassName"),
                specs("StatefulSet", "", "spec/volumeClaimTemplates/spec/storageClassName"),
            ],
        ),
        ("scheduling.k8s.io/v1/PriorityClass", vec![in_pods(RUNNERS, "priorityClassName")]),
        (
            &format!("{ADMISSION}//ValidatingAdmissionPolicy"),
            vec![specs(&format!("{ADMISSION}//ValidatingAdmissionPolicyBinding"), "", "spec/policyName")],
        ),
    ];
    table.into_iter().map(|(kind, specs)| (gvk(kind), Arc::new(specs.into_iter().flatten().collect()))).collect()
}
