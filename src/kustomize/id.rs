//! How kustomize tells objects apart.

use std::fmt;

use smol_str::SmolStr;

use super::config::Fields;
use super::scalars::text_or_empty;
use crate::yaml::Node;

/// Stands for the namespace of a cluster-scoped object. Selectors can match this text.
pub(super) const NO_NAMESPACE: &str = "_non_namespaceable_";

/// Group, version and kind. As a pattern, an empty part matches any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Gvk {
    pub group: SmolStr,
    pub version: SmolStr,
    pub kind: SmolStr,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Id {
    pub gvk: Gvk,
    pub name: SmolStr,
    /// As written.
    pub namespace: SmolStr,
    pub is_cluster_scoped: bool,
}

/// The parts of an identity that a step can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Alias<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// Never empty: `default` or [`NO_NAMESPACE`] stand in.
    pub namespace: &'a str,
}

const FIRST_KINDS: &str = "Namespace ResourceQuota StorageClass CustomResourceDefinition ServiceAccount \
    PodSecurityPolicy Role ClusterRole RoleBinding ClusterRoleBinding ConfigMap Secret Endpoints Service LimitRange \
    PriorityClass PersistentVolume PersistentVolumeClaim Deployment StatefulSet CronJob PodDisruptionBudget";
const LAST_KINDS: &str = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";

/// The kinds that go before all others, and those that go after.
pub(super) struct KindOrder<'a> {
    pub first: Vec<&'a str>,
    pub last: Vec<&'a str>,
}

impl Default for KindOrder<'_> {
    fn default() -> Self {
        Self { first: FIRST_KINDS.split(' ').collect(), last: LAST_KINDS.split(' ').collect() }
    }
}

impl KindOrder<'_> {
    pub fn key(&self, gvk: &Gvk) -> (isize, String) {
        let position = |kinds: &[&str]| kinds.iter().rposition(|kind| *kind == gvk.kind).map(|at| at as isize);
        let early = || position(&self.first).map(|at| at - self.first.len() as isize);
        let rank = position(&self.last).map(|at| at + 1).or_else(early).unwrap_or(0);
        let parts = [or(&gvk.group, "~G"), or(&gvk.version, "~V"), or(&gvk.kind, "~K")];
        // The core group sorts last, but Namespaces proper precede the custom kinds of that name.
        (
            rank,
            if rank != 0 && gvk.group.is_empty() && gvk.kind == "Namespace" { String::new() } else { parts.join("_") },
        )
    }
}

pub(super) fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}

impl Gvk {
    pub fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    pub fn of(manifest: &Node) -> Self {
        Self::new(&text_or_empty(manifest.get("apiVersion")), &text_or_empty(manifest.get("kind")))
    }

    pub fn read(fields: &mut Fields) -> Self {
        Self {
            group: fields.text("group").value,
            version: fields.text("version").value,
            kind: fields.text("kind").value,
        }
    }

    pub fn selects(&self, other: &Self) -> bool {
        self.selects_as(other, &other.kind)
    }

    /// Whether it selects `other` with another kind.
    pub fn selects_as(&self, other: &Self, kind: &str) -> bool {
        (self.kind.is_empty() || self.kind == kind)
            && (self.group.is_empty() || self.group == other.group)
            && (self.version.is_empty() || self.version == other.version)
    }
}

impl Id {
    pub fn of(manifest: &Node, is_cluster_scoped: impl Fn(&Gvk) -> bool) -> Self {
        let (gvk, metadata) = (Gvk::of(manifest), manifest.get("metadata"));
        let field = |name| text_or_empty(metadata.and_then(|metadata| metadata.get(name)));
        Self { is_cluster_scoped: is_cluster_scoped(&gvk), gvk, name: field("name"), namespace: field("namespace") }
    }

    pub fn alias(&self) -> Alias<'_> {
        let namespace = if self.is_cluster_scoped { NO_NAMESPACE } else { or(&self.namespace, "default") };
        Alias { kind: &self.gvk.kind, name: &self.name, namespace }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} `{}{separator}{}`", self.gvk.kind, self.namespace, self.name)
    }
}
