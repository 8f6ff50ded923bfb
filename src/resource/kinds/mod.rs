//! What the API knows about a kind: its group, its plural, and whether it lives in a namespace.

mod built_in;
mod cluster_facts;
mod history;

use std::collections::BTreeSet;

use smol_str::SmolStr;

pub(crate) use built_in::{BuiltIn, minor_of};
pub(crate) use cluster_facts::ClusterFacts;

use super::Resource;
use crate::yaml::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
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
            None if ["s", "x", "z", "ch", "sh"].iter().any(|ending| lower.ends_with(ending)) => format!("{lower}es"),
            None => format!("{lower}s"),
        };
        Self { api_version: api_version.into(), kind: kind.into(), plural: plural.into(), namespaced: true }
    }

    pub fn is(&self, api_version: &str, kind: &str) -> bool {
        self.kind == kind && self.api_version == api_version
    }

    /// As a chart asks for it: `group/version`, and `group/version/Kind`.
    pub fn api_names(&self) -> [String; 2] {
        [self.api_version.to_string(), format!("{}/{}", self.api_version, self.kind)]
    }

    /// Each version that a CRD serves, the stored one first.
    pub fn defined_by(crd: &Resource) -> Option<Vec<Self>> {
        let spec = crd.node.get("spec").filter(|_| crd.identity.is_crd())?;
        let flag = |version: &Node, name| version.get(name).and_then(Node::as_bool);
        let versions = spec.get("versions")?.children().filter(|version| flag(version, "served") != Some(false));
        let mut versions: Vec<_> = versions.collect();
        versions.sort_by_key(|version| flag(version, "storage") != Some(true));
        let kind_in = |version: &Node| {
            Some(Self {
                api_version: format!("{}/{}", spec.str_at(&["group"])?, version.str_at(&["name"])?).into(),
                kind: spec.str_at(&["names", "kind"])?.into(),
                plural: spec.str_at(&["names", "plural"])?.into(),
                namespaced: spec.str_at(&["scope"]) != Some("Cluster"),
            })
        };
        Some(versions.into_iter().filter_map(kind_in).collect())
    }
}

/// The built-in kinds, and those of an environment's CRDs and snapshot.
pub(crate) struct Kinds {
    /// Those of CRDs, then those that the snapshot lists.
    declared: Vec<Kind>,
    /// The snapshot's minor release.
    release: Option<u32>,
}

impl Kinds {
    pub fn new<'r>(resources: impl Iterator<Item = &'r Resource>) -> Self {
        let resources: Vec<_> = resources.collect();
        // Validation reports facts that cannot be read.
        let facts = ClusterFacts::find(resources.iter().copied()).unwrap_or_default();
        let served = facts.kinds.into_iter().map(|served| Kind {
            api_version: served.api_version.into(),
            kind: served.kind.into(),
            plural: served.plural.into(),
            namespaced: served.namespaced,
        });
        let declared = resources.into_iter().filter_map(Kind::defined_by).flatten().chain(served).collect();
        Self { declared, release: facts.kube_version.and_then(|version| minor_of(&version.0)) }
    }

    fn all(&self) -> impl Iterator<Item = &Kind> {
        BuiltIn::all().iter().map(|built_in| &built_in.kind).chain(&self.declared)
    }

    /// In its preferred version.
    pub fn get(&self, group: &str, kind: &str) -> Option<&Kind> {
        self.all().find(|known| known.kind == kind && known.group() == group)
    }

    /// What Helm's `.Capabilities.APIVersions` holds: each `group/version` and `group/version/Kind`, sorted.
    pub fn api_versions(&self, kube_version: Option<&str>) -> Vec<String> {
        let release = kube_version.and_then(minor_of).or(self.release).unwrap_or_else(BuiltIn::release);
        let is_gone =
            |kind: &Kind| BuiltIn::all().iter().any(|known| known.kind == *kind && !known.releases.contains(&release));
        let standard = BuiltIn::all().iter().filter(|known| !known.is_optional).map(|known| &known.kind);
        let both = standard.chain(&self.declared).filter(|known| !is_gone(known)).flat_map(Kind::api_names);
        both.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The kind that a bare name means: the built-in one if there is one.
    pub fn named(&self, kind: &str) -> Option<&Kind> {
        self.all().find(|known| known.kind == kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::read_resources;

    fn kinds(text: &str) -> Kinds {
        let documents = crate::yaml::parse_file("a.yaml", text.as_bytes()).unwrap();
        Kinds::new(read_resources(documents, None, &mut Vec::new()).iter())
    }

    fn serves(kinds: &Kinds, kube_version: Option<&str>, entry: &str) -> bool {
        kinds.api_versions(kube_version).iter().any(|served| served == entry)
    }

    #[test]
    fn built_in_kinds_follow_the_release() {
        let kinds = kinds("");
        assert_eq!(kinds.named("HorizontalPodAutoscaler").unwrap().api_version, "autoscaling/v2");
        assert_eq!(kinds.get("", "Endpoints").unwrap().plural, "endpoints");
        assert!(!kinds.get("policy", "PodSecurityPolicy").unwrap().namespaced);
        assert!(serves(&kinds, None, "autoscaling/v1/HorizontalPodAutoscaler"));
        assert!(serves(&kinds, Some("1.24.3"), "policy/v1beta1/PodSecurityPolicy"));
        assert!(!serves(&kinds, Some("1.25"), "policy/v1beta1"));
        assert!(!serves(&kinds, Some("1.20"), "batch/v1/CronJob"));
        assert!(!serves(&kinds, None, "resource.k8s.io/v1beta1"));
    }

    #[test]
    fn crds_and_the_snapshot_add_kinds() {
        let kinds = kinds(
            "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: zoo.example
  scope: Cluster
  names: {kind: Goose, plural: geese}
  versions: [{name: v0, served: false}, {name: v1, served: true}, {name: v2, served: true, storage: true}]
---
apiVersion: parbake.dev/v1alpha1
kind: ClusterFacts
spec: {kubeVersion: 1.24.1, kinds: [{apiVersion: zoo.example/v1, kind: Ox, plural: oxen, namespaced: true}]}",
        );
        assert_eq!(kinds.named("Goose").unwrap().api_version, "zoo.example/v2");
        assert_eq!(kinds.get("zoo.example", "Ox").unwrap().plural, "oxen");
        assert!(serves(&kinds, None, "zoo.example/v1/Goose") && !serves(&kinds, None, "zoo.example/v0"));
        assert!(serves(&kinds, None, "batch/v1beta1") && !serves(&kinds, Some("1.30"), "batch/v1beta1"));
    }
}
