//! Which rules a kind has.

use super::field::{Field, Report, Server};
use super::{access, autoscaling, data, definitions, jobs, labels, network, pods, resources, services, storage};
use super::{scheduling, webhooks, workloads};
use crate::diagnostic::Diagnostic;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub(in crate::validate) struct KindRules(fn(Field));

impl KindRules {
    /// Any other kind has only the rules for metadata.
    pub fn of(api_version: &str, kind: &str) -> Self {
        Self(match (api_version, kind) {
            ("v1", "Pod") => pods::pod,
            ("v1", "PodTemplate") => pods::pod_template,
            ("apps/v1", "Deployment") => workloads::deployment,
            ("apps/v1", "StatefulSet") => workloads::stateful_set,
            ("apps/v1", "DaemonSet") => workloads::daemon_set,
            ("apps/v1", "ReplicaSet") => workloads::replica_set,
            ("batch/v1", "Job") => jobs::job,
            ("batch/v1", "CronJob") => jobs::cron_job,
            ("v1", "Service") => services::service,
            ("v1", "Endpoints") => services::endpoints,
            ("discovery.k8s.io/v1", "EndpointSlice") => services::endpoint_slice,
            ("networking.k8s.io/v1", "Ingress") => network::ingress,
            ("networking.k8s.io/v1", "IngressClass") => network::ingress_class,
            ("networking.k8s.io/v1", "NetworkPolicy") => network::network_policy,
            ("v1", "ConfigMap") => data::config_map,
            ("v1", "Secret") => data::secret,
            ("v1", "PersistentVolumeClaim") => storage::claim,
            ("v1", "PersistentVolume") => storage::persistent_volume,
            ("storage.k8s.io/v1", "StorageClass") => storage::storage_class,
            ("v1", "LimitRange") => resources::limit_range,
            ("v1", "ResourceQuota") => resources::quota,
            ("rbac.authorization.k8s.io/v1", "Role") => access::role,
            ("rbac.authorization.k8s.io/v1", "ClusterRole") => access::cluster_role,
            ("rbac.authorization.k8s.io/v1", "RoleBinding") => access::role_binding,
            ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding") => access::cluster_role_binding,
            ("autoscaling/v1" | "autoscaling/v2", "HorizontalPodAutoscaler") => autoscaling::autoscaler,
            ("policy/v1", "PodDisruptionBudget") => autoscaling::disruption_budget,
            ("scheduling.k8s.io/v1", "PriorityClass") => scheduling::priority_class,
            ("node.k8s.io/v1", "RuntimeClass") => scheduling::runtime_class,
            ("apiextensions.k8s.io/v1", "CustomResourceDefinition") => definitions::crd,
            ("apiregistration.k8s.io/v1", "APIService") => definitions::api_service,
            ("admissionregistration.k8s.io/v1", _) => match kind {
                "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration" => webhooks::configuration,
                "ValidatingAdmissionPolicy" => webhooks::policy,
                "ValidatingAdmissionPolicyBinding" => webhooks::binding,
                _ => |_| {},
            },
            _ => |_| {},
        })
    }

    pub fn check(self, manifest: &Node, server: Server) -> Vec<Diagnostic> {
        let report = Report::new(manifest, server);
        labels::ownership(report.root().get("metadata"));
        (self.0)(report.root());
        report.into_problems()
    }
}
