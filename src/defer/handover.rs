//! Switching an object between plain and Deferred without Argo CD or Flux deleting it on the way.

use crate::diagnostic::Diagnostic;
use crate::resource::names::HANDOVER;
use crate::resource::{Resource, annotation};
use crate::yaml::Node;

pub(super) const ARGO_SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub(super) const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

pub(crate) fn is_offered(manifest: &Node) -> bool {
    annotation(manifest, HANDOVER).is_some_and(|value| value == "true")
}

/// Keeps both tools from pruning a plain object that is about to leave their manifests.
pub(crate) fn protect_if_offered(manifest: &mut Node) {
    if !is_offered(manifest) {
        return;
    }
    let authored = annotation(manifest, ARGO_SYNC_OPTIONS).unwrap_or_default();
    let others =
        authored.split(',').map(str::trim).filter(|option| !option.is_empty() && !option.starts_with("Prune="));
    let options = others.chain(["Prune=false"]).collect::<Vec<_>>().join(",");
    manifest.set_at(&["metadata", "annotations", ARGO_SYNC_OPTIONS], options.into());
    manifest.set_at(&["metadata", "annotations", FLUX_PRUNE], "disabled".into());
}

pub(crate) fn refusal(resource: &Resource, becomes_deferred: bool) -> Diagnostic {
    let (was, becomes) = if becomes_deferred { ("plain", "Deferred") } else { ("Deferred", "plain") };
    let message = format!(
        "{} is {was} in the output and would become {becomes}, which deletes it from the cluster",
        resource.identity
    );
    Diagnostic::error("handover-needed", resource.origin(), message).with_hint(format!(
        "first annotate it `{HANDOVER}: \"true\"` while it is still {was}, render and deploy; then make this change"
    ))
}
