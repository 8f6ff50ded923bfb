//! Recognises a secret by its text, where it has no mark: in a hand-edited file, or wherever a chart copied it.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;

use super::secret;
use crate::yaml::{Exposure, Node};

/// Shorter secrets would match ordinary values. They are still hidden where they are marked.
const SHORTEST: usize = 8;

pub(crate) struct KnownSecrets(Option<AhoCorasick>);

impl KnownSecrets {
    /// Learns the strings that are marked secret in `objects`, decoded too.
    pub fn of<'n>(objects: impl Iterator<Item = &'n Node>) -> Self {
        let mut texts = BTreeSet::new();
        objects.for_each(|object| collect(object, &mut texts));
        Self(AhoCorasick::new(texts.iter().filter(|text| text.len() >= SHORTEST && !is_a_word(text))).ok())
    }

    /// Whether the node is marked, or is a string with a secret in it.
    pub fn covers(&self, node: &Node) -> bool {
        let holds_one = |text| self.0.as_ref().is_none_or(|secrets| secrets.is_match(text));
        node.exposure != Exposure::Open || node.as_str().is_some_and(holds_one)
    }
}

fn collect(node: &Node, texts: &mut BTreeSet<String>) {
    if let Some(text) = node.as_str().filter(|_| node.exposure == Exposure::Secret) {
        texts.extend(secret::decode(text).and_then(|bytes| String::from_utf8(bytes).ok()));
        texts.insert(text.to_owned());
    }
    node.children().for_each(|child| collect(child, texts));
}

/// Secrets also hold user and database names, which appear all over a manifest.
fn is_a_word(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_lowercase() || c == '-')
}
