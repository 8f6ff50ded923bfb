//! Tells what one file of a bundle is: plain manifests, a template, a library or data.

use std::borrow::Cow;
use std::sync::Arc;

use memchr::memmem;

use crate::diagnostic::{Diagnostic, FileName};
use crate::resource::is_sops_document;
use crate::source::path;
use crate::yaml::{self, Duplicates, Node, ParseOptions};
use crate::ytt::{FileKind, InputFile};

pub(super) struct BundleFile {
    /// From the project root.
    pub path: String,
    pub content: Vec<u8>,
}

/// Whether ytt would only load the file, and never print it.
pub(super) fn is_library_file(relative: &str) -> bool {
    relative.split('/').any(|name| name == "_ytt_lib")
        || relative.ends_with(".lib.yml")
        || relative.ends_with(".lib.yaml")
}

fn is_json(file: &BundleFile) -> bool {
    path::has_extension(&file.path, &["json"])
}

/// Spots most templates without parsing them.
pub(super) fn starts_a_line_with_code(file: &BundleFile) -> bool {
    !is_json(file) && (file.content.starts_with(b"#@") || memmem::find(&file.content, b"\n#@").is_some())
}

/// The documents of a file, or `None` if it is a template.
pub(super) fn parse_if_plain(file: &BundleFile) -> Option<Result<Vec<Node>, Diagnostic>> {
    let name = FileName::new(&file.path);
    let text = match yaml::decode_text(name, &file.content) {
        Ok(text) => text,
        Err(problem) => return Some(Err(problem)),
    };
    let comments = !is_json(file) && text.contains("#@");
    let parse =
        |duplicates| yaml::parse(name, &text, ParseOptions { duplicates, comments, authored: true, strict: false });
    let has_code = |stream: &yaml::Stream| stream.comments.iter().any(|comment| comment.text.starts_with('@'));
    match parse(Duplicates::Reject) {
        Ok(stream) if has_code(&stream) => None,
        Ok(stream) => Some(Ok(stream.into_roots())),
        Err(_) if comments && parse(Duplicates::Keep).is_ok_and(|stream| has_code(&stream)) => None,
        Err(problem) => Some(Err(problem)),
    }
}

/// The documents and text of a SOPS file. UTF-16 becomes UTF-8, which leaves the values, and so the MAC, as they are.
pub(super) fn parse_if_sops(file: &BundleFile) -> Option<(Vec<Node>, Cow<'_, str>)> {
    let text = if yaml::is_utf16(&file.content) {
        yaml::decode_text(FileName::new(&file.path), &file.content).ok()?
    } else {
        memmem::find(&file.content, b"sops")?;
        Cow::Borrowed(str::from_utf8(&file.content).ok()?)
    };
    let documents = yaml::parse_file(&file.path, text.as_bytes()).ok()?;
    documents.iter().any(is_sops_document).then_some((documents, text))
}

pub(super) fn input_file(file: BundleFile, top: &str) -> InputFile {
    // To ytt, JSON is only data; here a JSON manifest counts too.
    let is_manifest = is_json(&file) && holds_json_manifest(&file);
    let relative = path::below(top, &file.path).unwrap_or(&file.path).to_owned();
    let name = FileName::new(&file.path);
    let needs_decoding = yaml::is_utf16(&file.content) && path::is_yaml_or_json(&file.path);
    let decoded = needs_decoding.then(|| yaml::decode_text(name, &file.content).ok()).flatten();
    let content = Arc::from(decoded.as_deref().map_or(file.content.as_slice(), str::as_bytes));
    let mut input = InputFile::new(relative, name, content);
    if is_manifest && !is_library_file(&input.path) {
        input.kind = FileKind::YamlPlain;
    } else if matches!(input.kind, FileKind::Data) && path::has_extension(&input.path, &["yaml", "yml"]) {
        input.kind = FileKind::YamlTemplate;
    }
    input
}

/// A file that names an `apiVersion` but does not parse counts too, so that its error is reported.
fn holds_json_manifest(file: &BundleFile) -> bool {
    let is_manifest = |node: &Node| {
        node.as_map().is_some_and(|map| {
            map.keys().any(|key| key.eq_ignore_ascii_case("apiVersion"))
                || (map.get("kind").is_some() && map.get("metadata").is_some())
        })
    };
    let text = yaml::decode_text(FileName::new(&file.path), &file.content).unwrap_or_default();
    let holds_one = |documents: Vec<Node>| {
        documents.iter().any(|document| {
            is_manifest(document) || document.as_list().is_some_and(|items| items.iter().any(is_manifest))
        })
    };
    ["\"apiVersion\"", "\"kind\""].iter().any(|key| text.contains(key))
        && yaml::parse_file(&file.path, &file.content).map_or(text.contains("\"apiVersion\""), holds_one)
}
