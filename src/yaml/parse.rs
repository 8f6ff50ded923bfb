//! Reads YAML or JSON text into documents.

use super::encoding::decode_text;
use super::keys::Duplicates;
use super::node::Node;
use super::stream::{ParseOptions, Stream};
use super::{quick, reader};
use crate::activity;
use crate::diagnostic::{Diagnostic, FileName};

pub(crate) fn parse(file: FileName, text: &str, options: ParseOptions) -> Result<Stream, Diagnostic> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let read = || quick::parse(file, text, options).map_or_else(|| reader::parse(file, text, options), Ok);
    // YAML that is embedded in a string is parsed without a file name.
    if activity::of_this_thread().is_some() { read() } else { activity::in_file(file, read) }
}

/// Whether the quick reader takes the text. Panics if it then differs from the full one in anything.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn assert_readers_agree(text: &str, options: ParseOptions) -> bool {
    let Some(quick) = quick::parse("a.yaml".into(), text, options) else { return false };
    let full = reader::parse("a.yaml".into(), text, options);
    assert_eq!(format!("{:?}", Ok::<_, Diagnostic>(quick)), format!("{full:?}"), "{text:?}");
    true
}

/// The roots of the documents of a file that are not empty.
pub(crate) fn parse_file(name: impl Into<FileName>, bytes: &[u8]) -> Result<Vec<Node>, Diagnostic> {
    let file = name.into();
    let stream = parse(file, &decode_text(file, bytes)?, ParseOptions::default())?;
    Ok(stream.documents.into_iter().map(|document| document.root).filter(|root| !root.is_null()).collect())
}

/// The roots of all documents, empty ones included, as Go's tools read them: of a repeated key the last value counts.
pub(crate) fn parse_last_wins(file: FileName, text: &str) -> Result<Vec<Node>, Diagnostic> {
    let options = ParseOptions { duplicates: Duplicates::LastWins, ..ParseOptions::default() };
    parse(file, text, options).map(Stream::into_roots)
}
