//! The API groups, labels, annotations and file names that mean something to parbake.

pub(crate) const OWN_GROUP: &str = "parbake.dev";
pub(crate) const OWN_API_VERSION: &str = "parbake.dev/v1alpha1";
pub(crate) const VCF_GROUP: &str = "services.vcfa.broadcom.com";
pub(crate) const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
pub(crate) const ARGO_GROUP: &str = "argoproj.io";
pub(crate) const FLUX_HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
pub(crate) const FLUX_KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
pub(crate) const FLUX_SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub(crate) const CRD_GROUP: &str = "apiextensions.k8s.io";
pub(crate) const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";
pub(crate) const ADMISSION_POLICY: &str = "ValidatingAdmissionPolicy";
pub(crate) const ADMISSION_POLICY_BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// The name and namespace of what `flux bootstrap` makes.
pub(crate) const FLUX_SYSTEM: &str = "flux-system";
pub(crate) const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
pub(crate) const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A label under both of its prefixes: ours, then VCF's.
pub(crate) type Label = [&'static str; 2];

pub(crate) const OVERLAY_LABEL: Label = ["parbake.dev/overlay", "services.vcfa.broadcom.com/overlay"];
pub(crate) const OVERLAY_APPLY_LABEL: Label = ["parbake.dev/overlay-apply", "services.vcfa.broadcom.com/overlay-apply"];
pub(crate) const NAME_LABEL: Label = ["parbake.dev/name", "services.vcfa.broadcom.com/name"];
pub(crate) const REGION_LABEL: Label = ["parbake.dev/link-region", "services.vcfa.broadcom.com/link-region"];

pub(crate) const OVERLAY_APPLIED: &str = "parbake.dev/overlay-applied";
pub(crate) const SELECTORS: &str = "parbake.dev/selectors";
pub(crate) const HANDOVER: &str = "parbake.dev/handover";
/// Names the Secrets and ConfigMaps whose change rolls a workload.
pub(crate) const RESTART_ON: &str = "parbake.dev/restart-on";
/// A ServiceAccount's consent to being used by the controller.
pub(crate) const IMPERSONATION: &str = "parbake.dev/allow-impersonation";
/// The label, set to "true", of all that the controller writes.
pub(crate) const MANAGED: &str = "parbake.dev/managed";
/// Names the Overlay or RuntimeResource that the controller wrote an object for.
#[cfg(feature = "cluster")]
pub(crate) const WRITTEN_FOR: &str = "parbake.dev/written-for";
/// kubectl keeps a copy of the whole object here, a Secret's values included.
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(crate) const LABELS: &[&str] = &[OVERLAY_LABEL[0], OVERLAY_APPLY_LABEL[0], NAME_LABEL[0], REGION_LABEL[0], MANAGED];
pub(crate) const ANNOTATIONS: &[&str] =
    &[OVERLAY_APPLIED, SELECTORS, HANDOVER, RESTART_ON, IMPERSONATION, "parbake.dev/validate"];

/// Whether a label ties a target to its Overlay.
pub(crate) fn is_link(key: &str) -> bool {
    OVERLAY_LABEL.contains(&key) || OVERLAY_APPLY_LABEL.contains(&key)
}
