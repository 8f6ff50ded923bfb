//! Switching an object between plain and Deferred without Argo CD or Flux deleting it on the way.

use crate::diagnostic::{Code, Diagnostic};
use crate::resource::names::HANDOVER;
use crate::resource::{Resource, annotation, steering};
use crate::yaml::Node;

pub(crate) fn is_offered(manifest: &Node) -> bool {
    annotation(manifest, HANDOVER).is_some_and(|value| value == "true")
}

/// Keeps both tools from pruning a plain object that is about to leave their manifests.
pub(crate) fn protect_if_offered(manifest: &mut Node) {
    if is_offered(manifest) {
        steering::forbid_pruning(manifest);
    }
}

pub(crate) fn refusal(resource: &Resource, becomes_deferred: bool) -> Diagnostic {
    let (was, becomes) = if becomes_deferred { ("plain", "Deferred") } else { ("Deferred", "plain") };
    let message = format!(
        "{} is {was} in the output and would become {becomes}, which deletes it from the cluster",
        resource.identity
    );
    Diagnostic::error(Code::HandoverNeeded, resource.origin(), message).with_hint(format!(
        "first annotate it `{HANDOVER}: \"true\"` while it is still {was}, render and deploy; then make this change"
    ))
}
