//! The kustomize build of one Kustomization: its file, found or generated, with its spec written into it.

use super::artifact::Artifact;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::generate::adopted::{append, flag, no_directory, wrong_case_warning};
use crate::helm::engine;
use crate::kustomize::{self, Engine, Options, Order, Output, Restriction};
use crate::project::{FILE_NAMES, INDEX_FILE, Tool, own_files_warning};
use crate::resource::names::KUSTOMIZATION_FILES;
use crate::source::{EntryKind, Source, Walk, path};
use crate::yaml::{self, Dialect, Node};

const EXTENSIONS: [&str; 2] = [".yaml", ".yml"];

pub(super) fn refuse_charts(origin: Origin) -> Result<engine::Dialect, Diagnostic> {
    let problem = Diagnostic::error(Code::InvalidKustomization, origin, "Flux does not build `helmCharts`");
    Err(problem.with_hint("install the chart with a HelmRelease"))
}

pub(super) fn engine<'a>(
    source: &'a dyn Source,
    host: &'a dyn kustomize::Host,
    cache: &'a kustomize::Cache,
) -> Engine<'a> {
    let options = Options { restriction: Restriction::None, order: Order::Input, ..Options::default() };
    Engine { source, host, cache, options }
}

/// `directory` is a path of the artifact, written at `origin`.
pub(super) fn build(
    artifact: &Artifact,
    host: &dyn kustomize::Host,
    directory: &str,
    origin: Origin,
    spec: &Node,
) -> Checked<Output> {
    let source: &dyn Source = artifact;
    if source.probe(directory)? != Some(EntryKind::Directory) {
        let problem = no_directory(source, directory, origin);
        let hint = "Flux leaves it out of the source; see .sourceignore, and the source's `spec.ignore`";
        return Err(if artifact.hides(directory) { problem.with_hint(hint) } else { problem }.into());
    }
    let (engine, mut warnings) = (engine(source, host, &artifact.bases), Vec::new());
    let upwards = std::iter::successors(Some(directory), |inner| (!inner.is_empty()).then(|| path::split(inner).0));
    warnings.extend(upwards.filter_map(|above| artifact.misread_patterns(above)));
    let mut file = match engine.read(directory)? {
        Some(mut file) => {
            // So Flux gets kustomize to accept a file that lists nothing.
            if file.get("resources").is_none_or(|resources| resources.children().next().is_none()) {
                file.set_at(&["buildMetadata"], Node::list([Node::from("originAnnotations")]));
            }
            file
        }
        None => {
            // Files that Git ignores never reach Flux, and are often decrypted secrets.
            let walk = artifact.tree().pin.is_none().then(|| Walk::new(artifact.tree().source()).enter(directory));
            let mut scan = Scan { artifact, top: directory, origin, resources: Vec::new(), warnings: &mut warnings };
            scan.visit(directory, walk)?;
            let field = if scan.resources.is_empty() {
                ("namespace", Node::from("_placeholder"))
            } else {
                ("resources", scan.resources.into())
            };
            Node::new(Node::map([field]).value, origin)
        }
    };
    for (own, theirs) in [
        ("targetNamespace", "namespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
        ("buildMetadata", "buildMetadata"),
    ] {
        if let Some(value) = spec.get(own).filter(|value| !value.is_null()) {
            file.set_at(&[theirs], value.clone());
        }
    }
    for component in spec.get("components").into_iter().flat_map(Node::children) {
        let written = component.as_str().unwrap_or_default();
        if written.starts_with('/') || kustomize::Address::parse(written).is_some() {
            let problem = Diagnostic::error(
                Code::InvalidValue,
                component.origin,
                "Flux takes only a local, relative path for a component",
            );
            return Err(problem.with_hint("write it from the Kustomization's `path`").into());
        }
        let is_there = |place: String| !matches!(source.kind(&place), Ok(None));
        let may_lack = flag(spec, &["ignoreMissingComponents"]);
        if !may_lack || path::normalize(&path::join(directory, written)).is_some_and(is_there) {
            append(&mut file, "components", component.clone());
        }
    }
    add_patches_and_images(&mut file, spec);
    let mut output = engine.build_from(directory, &file, Vec::new())?;
    output.warnings.append(&mut warnings);
    Ok(output)
}

/// `spec` is a Kustomization's, or a post-renderer.
pub(super) fn add_patches_and_images(file: &mut Node, spec: &Node) {
    let listed = |key| spec.get(key).into_iter().flat_map(Node::children);
    let as_text = |patch: &Node| {
        let mut text = Node::new(yaml::to_string(patch, Dialect::Manifest), patch.origin);
        text.exposure = patch.deepest_exposure();
        text
    };
    listed("patches").for_each(|patch| append(file, "patches", patch.clone()));
    listed("patchesStrategicMerge").for_each(|patch| append(file, "patchesStrategicMerge", as_text(patch)));
    for mut entry in listed("patchesJson6902").cloned() {
        entry.get_mut("patch").into_iter().for_each(|patch| *patch = as_text(patch));
        append(file, "patchesJson6902", entry);
    }
    for image in listed("images") {
        let mut known = file.get_mut("images").and_then(Node::as_list_mut).into_iter().flatten();
        let Some(known) = known.find(|known| known.get("name") == image.get("name")) else {
            append(file, "images", image.clone());
            continue;
        };
        // A tag and a digest change together.
        for keys in [&["newName"][..], &["newTag", "digest"]] {
            let given =
                |key: &str| image.get(key).filter(|value| value.scalar_text().is_some_and(|text| !text.is_empty()));
            for key in keys.iter().filter(|_| keys.iter().any(|key| given(key).is_some())) {
                known.make_map().remove(key);
                given(key).into_iter().for_each(|value| known.set_at(&[key], value.clone()));
            }
        }
    }
}

/// Finds what Flux lists for a directory without a kustomization file.
struct Scan<'a, 's> {
    artifact: &'a Artifact<'s>,
    top: &'a str,
    origin: Origin,
    resources: Vec<Node>,
    warnings: &'a mut Vec<Diagnostic>,
}

impl Scan<'_, '_> {
    fn visit(&mut self, directory: &str, walk: Option<Walk>) -> Result<(), Diagnostic> {
        let source: &dyn Source = self.artifact;
        for entry in source.entries(directory)? {
            let place = path::join(directory, &entry.name);
            if walk.as_ref().map(|walk| walk.is_ignored(&entry)).transpose()? == Some(true) {
                continue;
            }
            let inside = if entry.kind == EntryKind::Directory { source.entries(&place)? } else { Vec::new() };
            let holds =
                |names: &[&str]| inside.iter().any(|file| file.kind == EntryKind::File && names.contains(&&*file.name));
            if holds(&[INDEX_FILE]) || (walk.is_some() && FILE_NAMES.contains(&&*place)) {
                self.warnings.push(own_files_warning(Tool::Flux, self.origin));
            } else if entry.kind == EntryKind::Directory && !holds(&KUSTOMIZATION_FILES) {
                self.warnings.extend(self.artifact.misread_patterns(&place));
                self.visit(&place, walk.as_ref().map(|walk| walk.enter_listed(&entry.name)))?;
            } else if entry.kind == EntryKind::Directory || EXTENSIONS.iter().any(|ending| entry.name.ends_with(ending))
            {
                let relative = format!("./{}", path::below(self.top, &place).unwrap_or(&place));
                self.resources.push(Node::new(relative, self.origin));
            } else {
                self.warnings.extend(wrong_case_warning(Tool::Flux, &place, &EXTENSIONS));
            }
        }
        Ok(())
    }
}
