//! The files of plain data values that an environment gives a bundle.

use ustr::Ustr;

use crate::diagnostic::{Checked, Diagnostic};
use crate::project::{Environment, PathTemplate};
use crate::resource::is_sops_document;
use crate::source::Source;
use crate::yaml::{self, Node, ParseOptions};

/// The layers of values, lowest first.
pub(super) fn for_bundle(source: &dyn Source, environment: &Environment, bundle: &str) -> Checked<Vec<Node>> {
    let (mut layers, mut problems) = (Vec::new(), Vec::new());
    for template in &environment.values {
        match read_named(source, template, bundle) {
            Ok(documents) => layers.extend(documents),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() { Ok(layers) } else { Err(problems) }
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
    let (name, content) = (Ustr::from(path), source.load(path)?);
    let stream = yaml::parse(
        name,
        &yaml::decode_text(name, &content)?,
        ParseOptions { comments: true, ..ParseOptions::default() },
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
