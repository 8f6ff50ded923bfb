//! The files of plain data values that an environment gives a bundle.

use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::project::{Environment, PathTemplate};
use crate::resource::{is_sops_document, secret};
use crate::source::{Source, warn_if_empty};
use crate::yaml::{self, Node, ParseOptions};

pub(super) struct ValuesFile {
    pub path: String,
    /// Whether it is for this bundle alone.
    pub is_own: bool,
    /// With credentials marked.
    pub documents: Vec<Node>,
}

/// The files that exist, lowest first.
pub(super) fn for_bundle(
    source: &dyn Source,
    environment: &Environment,
    bundle: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Checked<Vec<ValuesFile>> {
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for template in &environment.values {
        let path = template.for_bundle(bundle);
        match read_named(source, template, bundle, warnings) {
            Ok(documents) if documents.is_empty() => {}
            Ok(documents) => files.push(ValuesFile { is_own: path != template.path, path, documents }),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() { Ok(files) } else { Err(problems) }
}

/// Reads the file that a path of the project file names, which may be allowed to be absent.
pub(super) fn read_named(
    source: &dyn Source,
    template: &PathTemplate,
    bundle: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Node>, Diagnostic> {
    let path = template.for_bundle(bundle);
    match source.probe(&path)? {
        Some(_) => read(source, &path, warnings),
        None => template.absent(&path).map_or(Ok(Vec::new()), Err),
    }
}

pub(super) fn read(source: &dyn Source, path: &str, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Node>, Diagnostic> {
    let (name, content) = (FileName::new(path), source.load(path)?);
    warnings.extend(warn_if_empty(path, &content));
    let options = ParseOptions { comments: true, authored: true, ..ParseOptions::default() };
    let stream = yaml::parse(name, &yaml::decode_text(name, &content)?, options)?;
    let invalid = |origin: Origin, message: &str, hint: &str| {
        Err(Diagnostic::error(Code::InvalidValues, origin, message).with_hint(hint))
    };
    if let Some(code) =
        stream.comments.iter().find(|comment| comment.text.starts_with('@') && !is_harmless(&comment.text))
    {
        return invalid(
            code.origin,
            "a values file is plain data, so this `#@` would be ignored",
            "move templated values into the bundle",
        );
    }
    let mut documents = stream.into_roots();
    documents.retain(|document| !document.is_null());
    for document in &mut documents {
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
        secret::mark_credentials(document);
    }
    Ok(documents)
}

/// Whether the annotation only asks for what a plain values file does anyway.
fn is_harmless(comment: &str) -> bool {
    let words: Vec<_> = comment.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
    matches!(words[..], ["@data/values"] | ["@overlay/match" | "@overlay/match-child-defaults", "missing_ok=True"])
}
