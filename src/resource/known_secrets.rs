//! Finds copies of a Secret's values in other objects.
//!
//! Marks follow a secret forward from where it entered. But a value under a harmless name becomes a secret only by
//! landing in a Secret, and a template or chart may have put it elsewhere too.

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
        objects.for_each(|object| collect(object, "", &mut texts));
        Self(AhoCorasick::new(texts).ok())
    }

    /// Whether the node or one of its keys is marked, or it is a string with a secret in it.
    pub fn covers(&self, node: &Node) -> bool {
        let holds_one = |text| self.0.as_ref().is_none_or(|secrets| secrets.is_match(text));
        secret::exposure_with_keys(node) != Exposure::Open || node.as_str().is_some_and(holds_one)
    }
}

fn collect(node: &Node, key: &str, texts: &mut BTreeSet<String>) {
    if let Some(text) = node.as_str().filter(|_| node.exposure == Exposure::Secret) {
        let forms = secret::decode_text(text).into_iter().chain([text.to_owned()]);
        texts.extend(forms.filter(|form| form.len() >= SHORTEST && !is_a_name(form, key)));
    }
    node.as_map().into_iter().flat_map(|map| map.iter()).for_each(|(key, value)| collect(value, key, texts));
    node.as_list().unwrap_or_default().iter().for_each(|item| collect(item, key, texts));
}

/// Secrets also hold the names of hosts, users and databases, which a reviewer must see wherever else they stand.
fn is_a_name(text: &str, key: &str) -> bool {
    let is_a_word = text.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    let is_name_part = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.' | '_' | ':');
    let has_form_of_a_name = text.chars().all(is_name_part) && text.contains(['-', '.', '_']);
    let key_says_so = ["host", "name", "user", "database", "endpoint", "address", "server", "region", "bucket"]
        .iter()
        .any(|ending| key.to_ascii_lowercase().ends_with(ending));
    is_a_word
        || ((has_form_of_a_name || key_says_so)
            && !secret::is_password_name(key)
            && !secret::has_url_with_password(text))
}
