//! Tells whether a target asks Helm, Flux or Argo CD not to delete it. An owner reference would delete it all the same.

use crate::resource::annotation;
use crate::resource::steering::{FLUX_PRUNE, SYNC_OPTIONS, is_kept_by_helm};
use crate::yaml::Node;

pub(super) fn forbids_deletion(manifest: &Node) -> bool {
    let flux_disables = |section: &str| {
        let setting = manifest.str_at(&["metadata", section, FLUX_PRUNE]);
        setting.is_some_and(|setting| setting.eq_ignore_ascii_case("disabled"))
    };
    let sync_options = annotation(manifest, SYNC_OPTIONS).unwrap_or_default();
    is_kept_by_helm(manifest)
        || flux_disables("annotations")
        || flux_disables("labels")
        || sync_options.split(',').any(|option| matches!(option.trim(), "Prune=false" | "Delete=false"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_protection_counts_and_nothing_else() {
        for (section, key, value, expected) in [
            ("annotations", "helm.sh/resource-policy", "keep", true),
            ("annotations", "kustomize.toolkit.fluxcd.io/prune", "disabled", true),
            ("labels", "kustomize.toolkit.fluxcd.io/prune", "Disabled", true),
            ("annotations", "argocd.argoproj.io/sync-options", "Validate=false, Prune=false", true),
            ("annotations", "argocd.argoproj.io/sync-options", "Delete=false", true),
            ("annotations", "argocd.argoproj.io/sync-options", "Prune=confirm,PruneLast=false", false),
            ("annotations", "kustomize.toolkit.fluxcd.io/prune", "enabled", false),
            ("labels", "helm.sh/resource-policy", "keep", false),
        ] {
            let mut manifest = Node::default();
            manifest.set_at(&["metadata", section, key], value.into());
            assert_eq!(forbids_deletion(&manifest), expected, "{section}: {key}: {value}");
        }
    }
}
