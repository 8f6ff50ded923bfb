//! Hides secrets in what a bundle's program says. It runs before any resource is known, so this goes by text.

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::resource::secret;
use crate::yaml::{self, Duplicates, Node, ParseOptions};

/// Shorter values would blot out parts of ordinary words.
const SHORTEST: usize = 4;

/// The data of Secrets, and the values under keys that are named like a password, longest first.
pub(super) struct Redaction(Vec<String>);

impl Redaction {
    pub fn new(files: &[Arc<[u8]>], values: &[Node]) -> Self {
        let options = ParseOptions { duplicates: Duplicates::Keep, ..ParseOptions::default() };
        let streams =
            files.iter().filter_map(|file| yaml::parse("".into(), &String::from_utf8_lossy(file), options).ok());
        let documents: Vec<_> = streams.flat_map(|stream| stream.documents).map(|document| document.root).collect();
        let mut texts = Vec::new();
        documents.iter().chain(values).for_each(|document| collect(document, false, &mut texts));
        texts.retain(|text| text.len() >= SHORTEST);
        texts.sort_unstable_by_key(|text| std::cmp::Reverse(text.len()));
        Self(texts)
    }

    pub fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "(hidden)"))
    }

    pub fn apply(&self, problem: &mut Diagnostic) {
        let details = &mut *problem.0;
        for text in
            details.notes.iter_mut().map(|note| &mut note.text).chain(&mut details.hint).chain([&mut details.message])
        {
            *text = self.text(text);
        }
    }
}

fn collect(node: &Node, is_secret: bool, texts: &mut Vec<String>) {
    if let Some(text) = node.as_str().filter(|_| is_secret) {
        texts.extend(secret::decode(text).and_then(|bytes| String::from_utf8(bytes).ok()));
        texts.extend(text.lines().map(|line| line.trim().to_owned()).chain([secret::encode(text)]));
    }
    let holds_data = node.str_at(&["kind"]) == Some("Secret");
    for (key, value) in node.as_map().into_iter().flat_map(|map| map.iter()) {
        collect(
            value,
            is_secret || secret::is_password_name(key) || (holds_data && matches!(key, "data" | "stringData")),
            texts,
        );
    }
    node.as_list().unwrap_or_default().iter().for_each(|item| collect(item, is_secret, texts));
}
