//! The fields that decide what is rendered.

use crate::generate::adopted::KnownFields;

pub(super) const KUSTOMIZATION: KnownFields = &[
    (
        &[],
        "path sourceRef targetNamespace namePrefix nameSuffix patches images components ignoreMissingComponents \
           commonMetadata postBuild decryption dependsOn",
    ),
    (&["postBuild"], "substitute substituteFrom substituteStrategy"),
    (&["postBuild", "substituteFrom"], "kind name optional"),
    (&["sourceRef"], "kind name namespace"),
];
pub(super) const RELEASE: KnownFields = &[
    (&[], "chart chartRef releaseName targetNamespace values valuesFrom postRenderers commonMetadata dependsOn"),
    (&["chart", "spec"], "chart version sourceRef valuesFile valuesFiles ignoreMissingValuesFiles"),
    (&["valuesFrom"], "kind name valuesKey targetPath optional literal"),
    (&["postRenderers"], "kustomize"),
    (&["postRenderers", "kustomize"], "patches images"),
];
