//! The fields that decide what is rendered.

use super::{is_set, items};
use crate::diagnostic::Diagnostic;
use crate::generate::adopted::{self, KnownFields, spec_of};
use crate::resource::Resource;

const APPLICATION: KnownFields =
    &[(&[], "source sources destination project"), (&["destination"], "name server namespace")];
const SOURCE: KnownFields = &[
    (&[], "repoURL path chart targetRevision ref name helm kustomize directory plugin"),
    (
        &["helm"],
        "valueFiles values valuesObject parameters fileParameters releaseName namespace ignoreMissingValueFiles skipCrds \
         skipTests skipSchemaValidation kubeVersion apiVersions",
    ),
    (&["helm", "parameters"], "name value forceString"),
    (
        &["kustomize"],
        "namePrefix nameSuffix namespace images replicas patches components ignoreMissingComponents commonLabels \
         commonAnnotations forceCommonLabels forceCommonAnnotations commonAnnotationsEnvsubst labelWithoutSelector \
         labelIncludeTemplates kubeVersion apiVersions",
    ),
    (&["directory"], "recurse include exclude jsonnet disableExtensionFilter"),
];
const SET: KnownFields = &[
    (&[], "generators template templatePatch goTemplate goTemplateOptions"),
    (&["generators"], "selector"),
    (&["generators", "list"], "elements elementsYaml template"),
    (&["generators", "git"], "repoURL revision directories files pathParamPrefix values template"),
    (&["generators", "git", "directories"], "path exclude"),
    (&["generators", "git", "files"], "path exclude"),
    (&["generators", "clusters"], "selector values flatList template"),
];

pub(super) fn misspelt(generator: &Resource) -> Vec<Diagnostic> {
    let (mut spec, mut warnings) = (spec_of(&generator.node), Vec::new());
    if is_set(&generator.identity) {
        warnings = adopted::misspelt(generator, spec, SET);
        spec = spec.get("template").map_or(spec, spec_of);
    }
    warnings.extend(adopted::misspelt(generator, spec, APPLICATION));
    let sources = spec.get("source").into_iter().chain(items(spec, "sources"));
    warnings.extend(sources.flat_map(|source| adopted::misspelt(generator, source, SOURCE)));
    warnings
}
