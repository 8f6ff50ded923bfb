//! Keys of a values file that no template reads.

use super::Usage;
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::load::vocabulary::Vocabulary;
use crate::resource::{FieldPath, Segment};
use crate::yaml::Node;

/// A warning for each outermost key of `values` that the bundle's code cannot have read.
/// `declared` are the bundle's own data values.
pub(in crate::load) fn unused_keys(values: &Node, declared: &Node, code: &Vocabulary) -> Vec<Diagnostic> {
    let mut search = Search { code, path: Vec::new(), warnings: Vec::new() };
    search.visit(values, Some(declared), code.may_use_whole("values"));
    search.warnings
}

struct Search<'a> {
    code: &'a Vocabulary,
    path: Vec<Segment>,
    warnings: Vec<Diagnostic>,
}

impl Search<'_> {
    /// In a map that may be used whole, only a near miss of a declared key counts as unused.
    fn visit(&mut self, values: &Node, declared: Option<&Node>, is_used_whole: bool) {
        let siblings = declared.and_then(Node::as_map);
        for entry in values.as_map().into_iter().flat_map(|map| map.entries()) {
            let Some(key) = entry.key.as_str() else { continue };
            let own = siblings.and_then(|siblings| siblings.get(key));
            let is_mentioned = self.code.mentions(key);
            let near = siblings
                .filter(|_| own.is_none() && !is_mentioned)
                .and_then(|siblings| closest(key, siblings.keys()))
                .filter(|near| without_digits(near) != without_digits(key));
            self.path.push(Segment::Key(key.into()));
            if is_mentioned || (is_used_whole && near.is_none()) {
                self.visit(&entry.value, own, is_used_whole || self.code.may_use_whole(key));
            } else {
                let message = format!("no template reads the value `{}`", FieldPath(self.path.clone()));
                let hint = match near.or_else(|| self.nearest_word(key)) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "read it from `data.values` in a template, or remove it".to_owned(),
                };
                self.warnings.push(Diagnostic::warning(Code::UnusedKey, entry.key.origin, message).with_hint(hint));
            }
            self.path.pop();
        }
    }

    fn nearest_word(&self, key: &str) -> Option<&str> {
        let mut words: Vec<_> = self.code.words().filter(|word| word.len().abs_diff(key.len()) <= 2).collect();
        words.sort_unstable();
        closest(key, words)
    }
}

/// `node2` beside `node1` is one more of a series, and no slip.
fn without_digits(key: &str) -> String {
    key.replace(|c: char| c.is_ascii_digit(), "")
}

/// The keys of files that several bundles are given, and that none of them read.
pub(super) fn unused_by_all(usage: &Usage) -> impl Iterator<Item = Diagnostic> {
    usage.shared_values.values().flatten().cloned()
}
