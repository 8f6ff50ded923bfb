//! Finds misspelt fields among those that decide what is rendered. A repository often lacks the CRDs that would.

use crate::diagnostic::{Code, Diagnostic, closest};
use crate::resource::Resource;
use crate::yaml::Node;

/// The fields of each map that matters, by its path from the spec. A list stands for its items.
const KUSTOMIZATION: &[(&[&str], &str)] = &[
    (
        &[],
        "path sourceRef targetNamespace namePrefix nameSuffix patches images components ignoreMissingComponents \
           commonMetadata postBuild decryption dependsOn",
    ),
    (&["postBuild"], "substitute substituteFrom substituteStrategy"),
    (&["postBuild", "substituteFrom"], "kind name optional"),
    (&["sourceRef"], "kind name namespace"),
];
const RELEASE: &[(&[&str], &str)] = &[
    (&[], "chart chartRef releaseName targetNamespace values valuesFrom postRenderers commonMetadata dependsOn"),
    (&["chart", "spec"], "chart version sourceRef valuesFile valuesFiles ignoreMissingValuesFiles"),
    (&["valuesFrom"], "kind name valuesKey targetPath optional literal"),
    (&["postRenderers"], "kustomize"),
    (&["postRenderers", "kustomize"], "patches images"),
];

fn maps_at<'n>(node: &'n Node, path: &[&str]) -> Vec<&'n Node> {
    match path.split_first() {
        _ if node.as_list().is_some() => node.children().flat_map(|item| maps_at(item, path)).collect(),
        Some((key, rest)) => node.get(key).map(|below| maps_at(below, rest)).unwrap_or_default(),
        None => vec![node],
    }
}

/// Only a near miss counts, since a later Flux may have more fields.
pub(super) fn misspelt(generator: &Resource) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (path, known) in if generator.identity.kind == "HelmRelease" { RELEASE } else { KUSTOMIZATION } {
        let maps = generator.node.get("spec").into_iter().flat_map(|spec| maps_at(spec, path)).filter_map(Node::as_map);
        for key in maps.flat_map(|map| map.entries()).map(|entry| &entry.key) {
            let Some(name) = key.as_str().filter(|name| known.split(' ').all(|field| field != *name)) else { continue };
            let is_slip =
                |near: &&str| strsim::osa_distance(&near.to_lowercase(), &name.to_lowercase()) <= 1 + name.len() / 10;
            if let Some(near) = closest(name, known.split(' ')).filter(is_slip) {
                let message = format!("{} has no field `{name}`, so it has no effect", generator.identity);
                let warning = Diagnostic::warning(Code::UnknownField, key.origin, message);
                warnings.push(warning.with_hint(format!("did you mean `{near}`?")));
            }
        }
    }
    warnings
}
