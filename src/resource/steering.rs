//! The annotations and labels that tell Argo CD, Flux and Helm how to handle an object.

use super::annotation;
use crate::yaml::Node;

pub(crate) const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
pub(crate) const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
pub(crate) const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub(crate) const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
pub(crate) const FLUX_SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

const ANNOTATIONS: [&str; 7] = [
    SYNC_WAVE,
    SYNC_OPTIONS,
    "argocd.argoproj.io/compare-options",
    "argocd.argoproj.io/ignore-healthcheck",
    "argocd.argoproj.io/ignore-resource-updates",
    // Argo CD takes it for the wave of any object that states none.
    "helm.sh/hook-weight",
    RESOURCE_POLICY,
];
/// Flux reads these as annotations and as labels.
const FLUX_KEYS: [&str; 5] = [
    FLUX_PRUNE,
    FLUX_SUBSTITUTE,
    "kustomize.toolkit.fluxcd.io/ssa",
    "kustomize.toolkit.fluxcd.io/force",
    "kustomize.toolkit.fluxcd.io/reconcile",
];
const SECTIONS: [&str; 2] = ["annotations", "labels"];

/// Gives `object` those of the `keys` that `source` has in a section, and it lacks.
fn copy(source: &Node, object: &mut Node, sections: &[&str], keys: &[&str]) {
    for path in sections.iter().flat_map(|section| keys.iter().map(move |key| ["metadata", section, key])) {
        if let (Some(value), None) = (source.at(&path).and_then(Node::scalar_text), object.at(&path)) {
            object.set_at(&path, value.into());
        }
    }
}

/// Has the tools handle `object`, which they see in place of `target`, as they would have handled that.
pub(crate) fn inherit(target: &Node, object: &mut Node) {
    copy(target, object, &["annotations"], &ANNOTATIONS);
    copy(target, object, &SECTIONS, &FLUX_KEYS);
}

/// Keeps Flux from substituting variables in `object` if it would not have in `source`.
pub(crate) fn inherit_substitution(source: &Node, object: &mut Node) {
    copy(source, object, &SECTIONS, &[FLUX_SUBSTITUTE]);
}

/// Protects an object that serves several others as well as `source`, one of those, is protected.
pub(crate) fn inherit_protection(source: &Node, object: &mut Node) {
    copy(source, object, &["annotations"], &[RESOURCE_POLICY]);
    copy(source, object, &SECTIONS, &[FLUX_PRUNE, FLUX_SUBSTITUTE]);
    for name in ["Prune", "Delete"] {
        if let Some(value) = sync_option(source, name).filter(|value| value == "false" || value == "confirm")
            && sync_option(object, name).is_none_or(|own| own != "false")
        {
            set_sync_option(object, name, &value);
        }
    }
}

pub(crate) fn sync_wave(manifest: &Node) -> i64 {
    annotation(manifest, SYNC_WAVE).and_then(|wave| wave.parse().ok()).unwrap_or(0)
}

fn sync_option(manifest: &Node, name: &str) -> Option<String> {
    let options = annotation(manifest, SYNC_OPTIONS)?;
    options.split(',').find_map(|option| Some(option.trim().strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

fn set_sync_option(manifest: &mut Node, name: &str, value: &str) {
    let (authored, wanted) = (annotation(manifest, SYNC_OPTIONS).unwrap_or_default(), format!("{name}={value}"));
    let is_other = |option: &&str| !option.is_empty() && option.split('=').next() != Some(name);
    let options: Vec<_> = authored.split(',').map(str::trim).filter(is_other).chain([wanted.as_str()]).collect();
    manifest.set_at(&["metadata", "annotations", SYNC_OPTIONS], options.join(",").into());
}

/// Keeps both tools from pruning the object, whatever it said before.
pub(crate) fn forbid_pruning(manifest: &mut Node) {
    set_sync_option(manifest, "Prune", "false");
    manifest.set_at(&["metadata", "annotations", FLUX_PRUNE], "disabled".into());
}

pub(crate) fn is_kept_by_helm(manifest: &Node) -> bool {
    annotation(manifest, RESOURCE_POLICY).is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
}

/// Says Helm's `keep` in the words of each tool that the object does not address itself. Returns whether it had to.
///
/// Argo CD honours `keep` only when an Application is deleted, and Flux not at all.
pub(crate) fn translate_keep(manifest: &mut Node) -> bool {
    if !is_kept_by_helm(manifest) {
        return false;
    }
    let lacks_argo = sync_option(manifest, "Prune").is_none();
    let lacks_flux = SECTIONS.iter().all(|section| manifest.at(&["metadata", section, FLUX_PRUNE]).is_none());
    if lacks_argo {
        set_sync_option(manifest, "Prune", "false");
    }
    if lacks_flux {
        manifest.set_at(&["metadata", "annotations", FLUX_PRUNE], "disabled".into());
    }
    lacks_argo || lacks_flux
}
