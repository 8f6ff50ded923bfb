//! Reads the table of what the server does to the fields of its own types.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::yaml::{self, Node};

/// The kinds for whose types the table is complete. In any other, an absent field is unknown.
const COVERED: &str = "v1/ConfigMap v1/Namespace v1/PersistentVolumeClaim v1/Pod v1/Secret v1/Service \
    v1/ServiceAccount apps/v1/DaemonSet apps/v1/Deployment apps/v1/ReplicaSet apps/v1/StatefulSet \
    autoscaling/v2/HorizontalPodAutoscaler batch/v1/CronJob batch/v1/Job networking.k8s.io/v1/Ingress \
    networking.k8s.io/v1/NetworkPolicy policy/v1/PodDisruptionBudget rbac.authorization.k8s.io/v1/ClusterRole \
    rbac.authorization.k8s.io/v1/ClusterRoleBinding rbac.authorization.k8s.io/v1/Role \
    rbac.authorization.k8s.io/v1/RoleBinding";

pub(super) struct Treatment {
    /// The kind that it holds in. Empty for all.
    pub within: &'static str,
    /// `*` for a type in which any field may be filled in.
    pub field: &'static str,
    pub when_absent: Absent,
    pub drops_zero: bool,
    pub keeps_empty: bool,
    pub may_grow: bool,
}

pub(super) enum Absent {
    Stays,
    Unknown,
    Becomes(Node),
}

static TABLE: LazyLock<FxHashMap<&str, Vec<Treatment>>> = LazyLock::new(|| {
    let mut table: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let lines = include_str!("defaults.txt").lines().filter(|line| !line.starts_with('#'));
    for (owner, fields) in lines.filter_map(|line| line.split_once(' ')) {
        let (within, owner) = owner.split_once(':').unwrap_or(("", owner));
        table.entry(owner).or_default().extend(fields.split(' ').map(|word| treatment(within, word)));
    }
    // One for a kind comes before one for all.
    table.values_mut().for_each(|all| all.sort_by_key(|one| one.within.is_empty()));
    table
});

fn treatment(within: &'static str, word: &'static str) -> Treatment {
    let (marked, default) = word.split_once('=').unwrap_or((word, ""));
    let may_grow = marked.ends_with('+');
    let when_absent = match serde_json::from_str(default) {
        Ok(value) => Absent::Becomes(yaml::from_json(&value)),
        Err(_) if default.is_empty() && !may_grow => Absent::Stays,
        Err(_) => Absent::Unknown,
    };
    let (drops_zero, keeps_empty) = (marked.ends_with('~'), marked.ends_with('!'));
    Treatment {
        within,
        field: marked.trim_end_matches(['~', '!', '+']),
        when_absent,
        drops_zero,
        keeps_empty,
        may_grow,
    }
}

/// The `core.v1.Container` of `io.k8s.api.core.v1.Container`.
pub(super) fn short_name(component: &str) -> &str {
    component.rmatch_indices('.').nth(2).map_or(component, |(dot, _)| &component[dot + 1..])
}

pub(super) fn of(short_name: &str) -> &'static [Treatment] {
    TABLE.get(short_name).map_or(&[], Vec::as_slice)
}

/// `kind` is written `<apiVersion>/<kind>`.
pub(super) fn covers(kind: &str) -> bool {
    COVERED.split(' ').any(|covered| covered == kind)
}
