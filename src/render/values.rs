//! The files of plain data values that an environment gives a bundle.

use crate::diagnostic::{Checked, Diagnostic, FileName, Origin};
use crate::project::{Environment, PathTemplate, Project};
use crate::resource::{Resource, is_sops_document};
use crate::source::{Source, path};
use crate::yaml::{self, Node, ParseOptions};

/// The layers of values, lowest first. `is_used` says whether the bundle has a template to read them.
pub(super) fn for_bundle(
    source: &dyn Source,
    environment: &Environment,
    bundle: &str,
    is_used: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Checked<Vec<Node>> {
    let (mut layers, mut problems) = (Vec::new(), Vec::new());
    for template in &environment.values {
        let path = template.for_bundle(bundle);
        let unused = |file: &str, cause: String, hint| {
            Diagnostic::warning("unused-values", Origin::of_file(file), format!("these values are not used: {cause}"))
                .with_hint(hint)
        };
        match read_named(source, template, bundle) {
            Ok(documents) if documents.is_empty() => {
                let twin = other_extension(&path).filter(|twin| {
                    matches!(source.kind(twin), Ok(Some(_)))
                        && environment.values.iter().all(|other| other.for_bundle(bundle) != *twin)
                });
                warnings.extend(
                    twin.map(|twin| unused(&twin, format!("the project asks for `{path}`"), "rename the file")),
                );
            }
            Ok(_) if !is_used && path != template.path => warnings.push(unused(
                &path,
                format!("the bundle `{bundle}` has no ytt template"),
                "a HelmRender takes values through `valuesFiles`",
            )),
            Ok(documents) => layers.extend(documents),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() { Ok(layers) } else { Err(problems) }
}

fn other_extension(path: &str) -> Option<String> {
    path.strip_suffix(".yaml")
        .map(|stem| format!("{stem}.yml"))
        .or_else(|| path.strip_suffix(".yml").map(|stem| format!("{stem}.yaml")))
}

/// Reads the file that a path of the project file names, which may be allowed to be absent.
pub(super) fn read_named(source: &dyn Source, template: &PathTemplate, bundle: &str) -> Result<Vec<Node>, Diagnostic> {
    let path = template.for_bundle(bundle);
    match source.probe(&path)? {
        Some(_) => read(source, &path),
        None => template.absent(&path).map_or(Ok(Vec::new()), Err),
    }
}

pub(super) fn read(source: &dyn Source, path: &str) -> Result<Vec<Node>, Diagnostic> {
    let (name, content) = (FileName::new(path), source.load(path)?);
    let stream = yaml::parse(
        name,
        &yaml::decode_text(name, &content)?,
        ParseOptions { comments: true, authored: true, ..ParseOptions::default() },
    )?;
    let invalid =
        |origin, message: &str, hint: &str| Err(Diagnostic::error("invalid-values", origin, message).with_hint(hint));
    // These only ask for what a plain values file does anyway.
    let is_harmless = |text: &str| text.trim_end() == "@data/values" || text.contains("missing_ok=True");
    if let Some(code) =
        stream.comments.iter().find(|comment| comment.text.starts_with('@') && !is_harmless(&comment.text))
    {
        return invalid(
            code.origin,
            "a values file is plain data, so this `#@` would be ignored",
            "move templated values into the bundle",
        );
    }
    let documents: Vec<_> =
        stream.documents.into_iter().map(|document| document.root).filter(|root| !root.is_null()).collect();
    for document in &documents {
        if document.as_map().is_none() {
            return invalid(document.origin, "values must be a map", "write them as `name: value`");
        }
        if is_sops_document(document) {
            return invalid(
                document.origin,
                "parbake does not decrypt values",
                "keep a SOPS-encrypted Secret in the bundle, and select from that",
            );
        }
    }
    Ok(documents)
}

/// The `valuesFiles` of a bundle's releases, in any environment. They may lie in the bundle.
pub(super) fn named_by_releases(project: &Project, resources: &[Resource], bundle: &str) -> Vec<String> {
    let releases = resources.iter().filter(|resource| resource.is_release());
    let named = releases.flat_map(|release| {
        release
            .node
            .at(&["spec", "valuesFiles"])
            .into_iter()
            .flat_map(Node::children)
            .filter_map(Node::as_str)
            .map(move |path| (release, path))
    });
    let filled = named.flat_map(|(release, path)| {
        let paths = project.environments.iter().filter_map(move |environment| {
            path::normalize(&path.replace("{env}", &environment.name).replace("{bundle}", bundle))
        });
        paths.filter(move |path| Some(path.as_str()) != release.origin().file_name())
    });
    filled.collect()
}
