//! Helm's and Argo CD's hooks: objects that are made for one event, and do not last.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::annotation;
use crate::yaml::Node;

pub(crate) const HELM_HOOK: &str = "helm.sh/hook";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";

fn events(manifest: &Node, key: &str) -> BTreeSet<SmolStr> {
    let listed = annotation(manifest, key).unwrap_or_default();
    listed.split(',').map(str::trim).filter(|event| !event.is_empty()).map(SmolStr::from).collect()
}

pub(crate) fn is_hook(manifest: &Node) -> bool {
    [HELM_HOOK, ARGO_HOOK].iter().any(|key| !events(manifest, key).is_empty())
}

/// As Argo CD sees it, whose own annotation overrides Helm's.
pub(crate) fn runs_before_sync(manifest: &Node) -> bool {
    let own = events(manifest, ARGO_HOOK);
    if own.is_empty() {
        return events(manifest, HELM_HOOK).iter().any(|event| event == "pre-install" || event == "pre-upgrade");
    }
    own.contains("PreSync")
}

/// `hook`, made to run on the events of `other` too. `None` if the two are not hooks of the same tools.
pub(super) fn with_events_of(hook: &Node, other: &Node) -> Option<Node> {
    let mut joined = hook.clone();
    for key in [HELM_HOOK, ARGO_HOOK] {
        let (own, others) = (events(hook, key), events(other, key));
        if own.is_empty() != others.is_empty() {
            return None;
        }
        if !own.is_empty() {
            let all: Vec<_> = own.union(&others).map(SmolStr::as_str).collect();
            joined.set_at(&["metadata", "annotations", key], all.join(",").into());
        }
    }
    Some(joined)
}
