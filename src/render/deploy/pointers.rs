//! Finds the Applications and Kustomizations that a user wrote for the output, and that point at no unit.

use memchr::memmem;

use crate::diagnostic::{Code, Diagnostic, closest, suggest};
use crate::project::{DEFAULT_BRANCH, DEPLOY_UNIT, Environment, Project};
use crate::resource::identity_of;
use crate::resource::names::{ARGO_GROUP, FLUX_KUSTOMIZE_GROUP};
use crate::source::{EntryKind, Source, Walk, path};
use crate::yaml::{self, Node};

/// A warning for each of the `manifests` that does. A GitRepository among them tells a Kustomization's branch.
pub(super) fn dangling<'n>(project: &Project, manifests: impl Iterator<Item = &'n Node> + Clone) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for manifest in manifests.clone() {
        let (identity, Some(spec)) = (identity_of(manifest), manifest.get("spec")) else { continue };
        let mut pointers = Vec::new();
        if identity.is(ARGO_GROUP, "Application") {
            let sources =
                spec.get("source").into_iter().chain(spec.get("sources").into_iter().flat_map(Node::children));
            pointers.extend(sources.map(|source| (source.str_at(&["targetRevision"]), source.get("path"))));
        } else if identity.is(FLUX_KUSTOMIZE_GROUP, "Kustomization") {
            let is_its_source = |other: &&Node| {
                other.str_at(&["kind"]) == Some("GitRepository")
                    && other.at(&["metadata", "name"]) == spec.at(&["sourceRef", "name"])
            };
            let branch =
                manifests.clone().find(is_its_source).and_then(|source| source.str_at(&["spec", "ref", "branch"]));
            pointers.push((branch, spec.get("path")));
        }
        for (branch, place) in pointers.into_iter().filter_map(|(branch, place)| Some((branch, place?))) {
            let Some((unit, hint)) = missing_unit(project, branch, place.as_str().unwrap_or_default()) else {
                continue;
            };
            let message = format!("{identity} points at the unit `{unit}`, which the project does not render");
            warnings.push(Diagnostic::warning(Code::MissingUnit, place.origin, message).with_hint(hint));
        }
    }
    warnings
}

/// The unit that a path of a branch means, with a hint, if it is laid out as the output is and there is no such unit.
fn missing_unit(project: &Project, branch: Option<&str>, written: &str) -> Option<(String, String)> {
    let place = path::normalize(written.trim_start_matches('/')).filter(|place| !place.contains('$'))?;
    let on_branch = branch.and_then(|branch| branch.strip_prefix(DEFAULT_BRANCH.trim_end_matches("{env}")));
    let (name, bundle) = match on_branch {
        Some(environment) => (environment, &*place),
        None => {
            let (above, bundle) = path::split(&place);
            let (output, environment) = path::split(above);
            (output == project.output || output.ends_with(&format!("/{}", project.output)))
                .then_some((environment, bundle))?
        }
    };
    let environments = project.environments.iter().map(|environment| environment.name.as_str());
    let hint = match project.environments.iter().find(|environment| environment.name == name) {
        // An unknown name may be that of another project's environment.
        None => format!("did you mean the environment `{}`?", closest(name, environments)?),
        Some(environment) if bundle.is_empty() || bundle.contains('/') || has_unit(project, environment, bundle) => {
            return None;
        }
        Some(environment) => suggest(bundle, environment.bundles.iter().map(|at| project.bundles[*at].name.as_str())),
    };
    Some((format!("{name}/{bundle}"), hint))
}

/// The units of an adopted repository are not known before it is rendered, so any name passes there.
fn has_unit(project: &Project, environment: &Environment, name: &str) -> bool {
    environment.adopts()
        || (name == DEPLOY_UNIT && environment.deploy.is_some())
        || environment.bundles.iter().any(|position| project.bundles[*position].name == name)
}

/// The same for those outside any bundle. It reads the whole project, so it is for a render that removes a unit.
pub(in crate::render) fn dangling_in_files(project: &Project, source: &dyn Source) -> Vec<Diagnostic> {
    let source = source.unchecked().unwrap_or(source);
    let is_skipped = |place: &str, kind| {
        project.has_job(source, place, kind) || (kind == EntryKind::File && !path::is_yaml_or_json(place))
    };
    let mut manifests = Vec::new();
    for file in Walk::new(source).files(&is_skipped).unwrap_or_default() {
        let content = source.read(&file).unwrap_or_default();
        if [ARGO_GROUP, "toolkit.fluxcd.io"].iter().any(|group| memmem::find(&content, group.as_bytes()).is_some()) {
            manifests.extend(yaml::parse_file(&*file, &content).into_iter().flatten());
        }
    }
    dangling(project, manifests.iter())
}
