//! What the API knows about a kind: its group, its plural, and whether it lives in a namespace.

use smol_str::SmolStr;

use super::Resource;
use super::names::CRD_GROUP;
use crate::yaml::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    /// With the preferred version.
    pub api_version: SmolStr,
    pub kind: SmolStr,
    pub plural: SmolStr,
    pub namespaced: bool,
}

impl Kind {
    pub fn group(&self) -> &str {
        super::group_of(&self.api_version)
    }

    /// The conventional answer for a custom kind whose CRD is not at hand.
    pub fn assumed(api_version: &str, kind: &str) -> Self {
        let lower = kind.to_lowercase();
        let plural = match lower.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u'])) {
            Some(stem) => format!("{stem}ies"),
            None if lower == "endpoints" => lower,
            None if ["s", "x", "z", "ch", "sh"].iter().any(|ending| lower.ends_with(ending)) => format!("{lower}es"),
            None => format!("{lower}s"),
        };
        Self { api_version: api_version.into(), kind: kind.into(), plural: plural.into(), namespaced: true }
    }

    fn defined_by(crd: &Resource) -> Option<Self> {
        let spec = crd.node.get("spec").filter(|_| crd.identity.is(CRD_GROUP, "CustomResourceDefinition"))?;
        let versions = spec.get("versions")?.as_list()?;
        let stored = versions.iter().find(|version| version.get("storage").and_then(Node::as_bool) == Some(true));
        Some(Self {
            api_version: format!("{}/{}", spec.str_at(&["group"])?, stored.or(versions.first())?.str_at(&["name"])?)
                .into(),
            kind: spec.str_at(&["names", "kind"])?.into(),
            plural: spec.str_at(&["names", "plural"])?.into(),
            namespaced: spec.str_at(&["scope"]) != Some("Cluster"),
        })
    }
}

/// The built-in kinds, and those of an environment's CRDs.
pub(crate) struct Kinds(Vec<Kind>);

/// Each line is an API version, its namespaced kinds, a bar, and its cluster-scoped kinds.
const BUILT_IN: &str = "\
v1 ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount | Namespace Node PersistentVolume
apps/v1 ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet |
batch/v1 CronJob Job |
autoscaling/v2 HorizontalPodAutoscaler |
policy/v1 PodDisruptionBudget |
networking.k8s.io/v1 Ingress NetworkPolicy | IPAddress IngressClass ServiceCIDR
discovery.k8s.io/v1 EndpointSlice |
coordination.k8s.io/v1 Lease |
rbac.authorization.k8s.io/v1 Role RoleBinding | ClusterRole ClusterRoleBinding
storage.k8s.io/v1 CSIStorageCapacity | CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass
scheduling.k8s.io/v1 | PriorityClass
node.k8s.io/v1 | RuntimeClass
certificates.k8s.io/v1 | CertificateSigningRequest
flowcontrol.apiserver.k8s.io/v1 | FlowSchema PriorityLevelConfiguration
resource.k8s.io/v1 ResourceClaim ResourceClaimTemplate | DeviceClass ResourceSlice
apiextensions.k8s.io/v1 | CustomResourceDefinition
apiregistration.k8s.io/v1 | APIService
admissionregistration.k8s.io/v1 | MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

impl Kinds {
    pub fn new<'r>(resources: impl Iterator<Item = &'r Resource>) -> Self {
        let mut kinds = Vec::new();
        for (api_version, names) in BUILT_IN.lines().filter_map(|line| line.split_once(' ')) {
            for (namespaced, names) in [true, false].into_iter().zip(names.split('|')) {
                kinds.extend(
                    names.split_whitespace().map(|name| Kind { namespaced, ..Kind::assumed(api_version, name) }),
                );
            }
        }
        kinds.extend(resources.filter_map(Kind::defined_by));
        Self(kinds)
    }

    pub fn get(&self, group: &str, kind: &str) -> Option<&Kind> {
        self.0.iter().find(|known| known.kind == kind && known.group() == group)
    }

    /// What Helm's `.Capabilities.APIVersions` holds: each `group/version` and `group/version/Kind`, sorted.
    pub fn api_versions(&self, _kube_version: Option<&str>) -> Vec<String> {
        let both = self
            .0
            .iter()
            .flat_map(|known| [known.api_version.to_string(), format!("{}/{}", known.api_version, known.kind)]);
        both.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// The kind that a bare name means: the built-in one if there is one.
    pub fn named(&self, kind: &str) -> Option<&Kind> {
        self.0.iter().find(|known| known.kind == kind)
    }
}
