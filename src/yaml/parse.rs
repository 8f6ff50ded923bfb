//! Reads YAML or JSON text into documents.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::reader::Reader;
use super::tokens::Tokens;
use super::{Comment, Duplicates, Node, decode_text, quick};
use crate::activity;
use crate::diagnostic::{Diagnostic, FileName, Origin};

/// Each repair reads the text again. Past this many, or this much reading, the next place is an error.
const MAX_REPAIRS: usize = 500;
const MAX_REREAD_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ParseOptions {
    pub duplicates: Duplicates,
    /// Whether to collect comments.
    pub comments: bool,
    /// Whether to refuse the unquoted scalars that `ytt --strict` refuses.
    pub strict: bool,
    /// Whether to refuse a key or dash that a no-break space has turned into text. It is valid, but never meant.
    pub authored: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stream {
    /// Empty documents are kept, with a null root. Text with neither content nor `---` has none.
    pub documents: Vec<Document>,
    /// In the order of the file.
    pub comments: Vec<Comment>,
    /// Along with comments: each flow list item whose `[` or `,` is on an earlier line, with that line.
    pub separator_lines: FxHashMap<Origin, u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub root: Node,
    /// Its `---`, else its first content.
    pub origin: Origin,
    /// Whether it has a `---`.
    pub explicit: bool,
}

pub(crate) fn parse(file: FileName, text: &str, options: ParseOptions) -> Result<Stream, Diagnostic> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let read = || quick::parse(file, text, options).map_or_else(|| parse_in_full(file, text, options), Ok);
    // Text inside a resource has no file name of its own.
    if activity::of_this_thread().is_some() { read() } else { activity::in_file(file, read) }
}

/// Whether the quick reader takes the text. Panics if it then differs from the full one in anything.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn assert_readers_agree(text: &str, options: ParseOptions) -> bool {
    let Some(quick) = quick::parse("a.yaml".into(), text, options) else { return false };
    let full = parse_in_full("a.yaml".into(), text, options);
    assert_eq!(format!("{:?}", Ok::<_, Diagnostic>(quick)), format!("{full:?}"), "{text:?}");
    true
}

fn parse_in_full(file: FileName, text: &str, options: ParseOptions) -> Result<Stream, Diagnostic> {
    let mut text = Cow::from(text);
    let mut repairs = 0;
    loop {
        let mut reader = Reader::new(Tokens::new(file, &text, options.comments), options);
        let documents = reader.documents();
        let separator_lines = std::mem::take(&mut reader.separator_lines);
        let mut tokens = reader.into_tokens();
        let repair = match (documents, tokens.repair.take()) {
            (Ok(documents), _) => return Ok(Stream { documents, comments: tokens.into_comments(), separator_lines }),
            (Err(_), Some(repair)) if repairs < MAX_REPAIRS && repairs * text.len() < MAX_REREAD_BYTES => repair,
            (Err(fault), _) => return Err(fault),
        };
        drop(tokens);
        repair.apply(text.to_mut());
        repairs += 1;
    }
}

/// The roots of the documents of a file that are not empty.
pub(crate) fn parse_file(name: impl Into<FileName>, bytes: &[u8]) -> Result<Vec<Node>, Diagnostic> {
    let file = name.into();
    let stream = parse(file, &decode_text(file, bytes)?, ParseOptions::default())?;
    Ok(stream.documents.into_iter().map(|document| document.root).filter(|root| !root.is_null()).collect())
}
