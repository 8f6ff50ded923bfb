//! `.Capabilities`: the environment's cluster, as one release sees it.
//!
//! A chart first runs with only the APIs that no release can change. That run tells which CRDs it ships, and whether it
//! asks for more. Only then does it see the snapshot's APIs and the CRDs of other releases, and never its own: it might
//! leave them out once they exist, and they would be pruned.

use std::collections::BTreeSet;
use std::ops::Bound;

use crate::catalog::{Catalog, View};
use crate::generate::crds::{ANY_API, Crds};
use crate::helm::engine::Capabilities;
use crate::project::Environment;
use crate::resource::{BuiltIn, ClusterFacts, Kind, Kinds, group_of};

/// For an environment with no `kubeVersion`: helm's own default differs between its versions.
const DEFAULT_KUBE_VERSION: &str = "1.34.0";

pub(super) struct Cluster {
    /// Kubernetes' own APIs, and those of the CRDs in bundles.
    pub fixed: Capabilities,
    /// What else the facts or the caller say that the cluster serves.
    observed: BTreeSet<String>,
    /// Whether a snapshot says what the cluster has.
    pub is_recorded: bool,
}

impl Cluster {
    /// `more` are API versions from outside the project.
    pub fn new(catalog: &Catalog, environment: &Environment, more: &[String]) -> Self {
        let authored = || catalog.resources(View::Authored);
        let recorded = ClusterFacts::find(authored()).ok().and_then(|facts| facts.kube_version);
        let is_recorded = recorded.is_some();
        let recorded = recorded.as_ref().map(|version| version.0.trim_start_matches('v'));
        let kube_version = complete(environment.kube_version.as_deref().or(recorded).unwrap_or(DEFAULT_KUBE_VERSION));
        let served = |kinds: Kinds| kinds.api_versions(Some(&kube_version));
        let in_bundles = catalog.objects().iter().filter(|object| object.unit.is_some() && object.made_by.is_none());
        let mut fixed = BTreeSet::from_iter(served(Kinds::new(in_bundles.map(|object| &object.resource))));
        let groups: BTreeSet<_> = BuiltIn::all().iter().map(|known| known.kind.group()).collect();
        let mut observed = BTreeSet::new();
        for api in served(Kinds::new(authored())).into_iter().chain(more.iter().cloned()) {
            if groups.contains(group_of(&api)) || api.starts_with("v1/") {
                fixed.insert(api);
            } else if !fixed.contains(&api) {
                observed.insert(api);
            }
        }
        Self { fixed: Capabilities { kube_version, api_versions: fixed.into_iter().collect() }, observed, is_recorded }
    }

    /// All that is not fixed, before a release's own are taken out.
    pub fn further(&self, crds: &Crds, cluster: &str) -> Further {
        Further(self.observed.iter().cloned().chain(crds.in_cluster(cluster).flat_map(Kind::api_names)).collect())
    }
}

/// Three numbers, then any vendor's suffix.
fn complete(version: &str) -> String {
    let (numbers, suffix) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let numbers: Vec<_> = numbers.split('.').chain(["0"]).take(3).collect();
    numbers.join(".") + if suffix.len() > 1 { suffix } else { "" }
}

/// Each `group/version` and `group/version/Kind` beyond the fixed ones.
pub(super) struct Further(BTreeSet<String>);

impl Further {
    fn is_visible(&self, api: &str, own: &[Kind]) -> bool {
        let mut parts = api.split('/');
        let (group, kind) = (parts.next().unwrap_or_default(), parts.nth(1));
        let own_in_group = || own.iter().filter(|own| own.group() == group);
        let has_other_kind = || {
            let prefix = format!("{api}/");
            let after = self.0.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
            after.take_while(|kind| kind.starts_with(&prefix)).any(|kind| self.is_visible(kind, own))
        };
        self.0.contains(api)
            && match kind {
                Some(kind) => own_in_group().all(|own| own.kind != kind),
                None => own_in_group().next().is_none() || has_other_kind(),
            }
    }

    /// Whether a chart that ships `own` would now get another answer to what it `missed`.
    pub fn answers(&self, missed: &BTreeSet<String>, own: &[Kind]) -> bool {
        let asked = if missed.contains(ANY_API) { &self.0 } else { missed };
        asked.iter().any(|api| self.is_visible(api, own))
    }

    pub fn added_to(&self, fixed: &Capabilities, own: &[Kind]) -> Capabilities {
        let visible = self.0.iter().filter(|api| self.is_visible(api, own));
        let all: BTreeSet<_> = fixed.api_versions.iter().chain(visible).cloned().collect();
        Capabilities { kube_version: fixed.kube_version.clone(), api_versions: all.into_iter().collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_keeps_its_suffix() {
        let versions = ["1.34", "1.33.2-gke.100", "1.30+k3s1", "1.34+"];
        assert_eq!(versions.map(complete), ["1.34.0", "1.33.2-gke.100", "1.30.0+k3s1", "1.34.0"]);
    }

    #[test]
    fn a_release_sees_a_group_of_its_own_only_through_the_kinds_of_others() {
        let all = ["a.example/v1", "a.example/v1/Own", "a.example/v2", "a.example/v2/Own", "a.example/v2/Other"];
        let (further, own) = (Further(all.map(String::from).into()), [Kind::assumed("a.example/v1", "Own")]);
        assert_eq!(all.map(|api| further.is_visible(api, &own)), [false, false, true, false, true]);
    }
}
