//! When Kubernetes began and ceased to serve an API version, which no single release can tell.

/// Each line is an API version, the minor releases that serve it, and its kinds. A missing end is open.
const TABLE: &str = "\
admissionregistration.k8s.io/v1 16.. MutatingWebhookConfiguration ValidatingWebhookConfiguration
admissionregistration.k8s.io/v1 30.. ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
admissionregistration.k8s.io/v1beta1 ..22 MutatingWebhookConfiguration ValidatingWebhookConfiguration
apiextensions.k8s.io/v1 16.. CustomResourceDefinition
apiextensions.k8s.io/v1beta1 ..22 CustomResourceDefinition
apiregistration.k8s.io/v1beta1 ..22 APIService
apps/v1beta1 ..16 ControllerRevision Deployment StatefulSet
apps/v1beta2 ..16 ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet
authentication.k8s.io/v1 28.. SelfSubjectReview
authentication.k8s.io/v1beta1 ..22 TokenReview
authorization.k8s.io/v1beta1 ..22 LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview
autoscaling/v2 23.. HorizontalPodAutoscaler
autoscaling/v2beta1 ..25 HorizontalPodAutoscaler
autoscaling/v2beta2 12..26 HorizontalPodAutoscaler
batch/v1 21.. CronJob
batch/v1beta1 ..25 CronJob
certificates.k8s.io/v1 19.. CertificateSigningRequest
certificates.k8s.io/v1beta1 ..22 CertificateSigningRequest
coordination.k8s.io/v1 14.. Lease
coordination.k8s.io/v1beta1 12..22 Lease
discovery.k8s.io/v1 21.. EndpointSlice
discovery.k8s.io/v1beta1 17..25 EndpointSlice
events.k8s.io/v1 19.. Event
events.k8s.io/v1beta1 ..25 Event
extensions/v1beta1 ..16 DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet
extensions/v1beta1 ..22 Ingress
flowcontrol.apiserver.k8s.io/v1 29.. FlowSchema PriorityLevelConfiguration
flowcontrol.apiserver.k8s.io/v1beta1 20..26 FlowSchema PriorityLevelConfiguration
flowcontrol.apiserver.k8s.io/v1beta2 23..29 FlowSchema PriorityLevelConfiguration
flowcontrol.apiserver.k8s.io/v1beta3 26..32 FlowSchema PriorityLevelConfiguration
networking.k8s.io/v1 19.. Ingress IngressClass
networking.k8s.io/v1 33.. IPAddress ServiceCIDR
networking.k8s.io/v1beta1 14..22 Ingress
networking.k8s.io/v1beta1 18..22 IngressClass
node.k8s.io/v1 20.. RuntimeClass
node.k8s.io/v1beta1 14..25 RuntimeClass
policy/v1 21.. PodDisruptionBudget
policy/v1beta1 ..25 PodDisruptionBudget PodSecurityPolicy
rbac.authorization.k8s.io/v1beta1 ..22 ClusterRole ClusterRoleBinding Role RoleBinding
resource.k8s.io/v1 34.. DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice
scheduling.k8s.io/v1 14.. PriorityClass
scheduling.k8s.io/v1beta1 ..22 PriorityClass
storage.k8s.io/v1 17.. CSINode
storage.k8s.io/v1 18.. CSIDriver
storage.k8s.io/v1 24.. CSIStorageCapacity
storage.k8s.io/v1 34.. VolumeAttributesClass
storage.k8s.io/v1beta1 ..22 StorageClass VolumeAttachment
storage.k8s.io/v1beta1 14..22 CSIDriver CSINode
storage.k8s.io/v1beta1 21..27 CSIStorageCapacity";

/// Each API version and kind, with the first minor release that serves it and the first that does not.
pub(super) fn entries() -> impl Iterator<Item = (&'static str, &'static str, std::ops::Range<u32>)> {
    let lines = TABLE.lines().filter_map(|line| {
        let mut words = line.split(' ');
        let (api_version, (first, end)) = (words.next()?, words.next()?.split_once("..")?);
        let releases = first.parse().unwrap_or(0)..end.parse().unwrap_or(u32::MAX);
        Some(words.map(move |kind| (api_version, kind, releases.clone())))
    });
    lines.flatten()
}
