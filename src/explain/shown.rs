//! Values as they may be printed.

use crate::evaluate::Traces;
use crate::resource::{FieldPath, KnownSecrets, Segment, secret};
use crate::yaml::{self, Exposure, Node};

const LONGEST_INLINE: usize = 80;

#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    /// Whether the user asked to see secrets. What is runtime-only stays unseen even then.
    pub reveals: bool,
    pub known: &'a KnownSecrets,
}

pub(super) fn secrets_in(traces: &Traces) -> KnownSecrets {
    KnownSecrets::of(traces.objects.iter().flat_map(|trace| [&trace.resolved].into_iter().chain(&trace.rendered)))
}

impl Shown<'_> {
    /// `path` is where it stands, so that a part is hidden just as it is in the whole.
    pub fn node(self, node: &Node, path: &FieldPath) -> Node {
        let mut copy = node.clone();
        self.hide(&mut copy, path.0.iter().filter_map(Segment::key).fold(false, is_secret_by_name));
        copy
    }

    fn hide(self, node: &mut Node, is_named_secret: bool) {
        let names_password = |text: &str| {
            text.lines().any(|line| line.split_once(": ").is_some_and(|(key, _)| secret::is_password_name(key)))
        };
        let is_secret =
            self.known.covers(node) || node.as_str().is_some_and(|text| is_named_secret || names_password(text));
        if node.exposure == Exposure::RuntimeOnly {
            *node = "(runtime-only)".into();
        } else if is_secret && !self.reveals {
            *node = "(hidden)".into();
        } else if let Some(map) = node.as_map_mut() {
            for entry in map.entries_mut() {
                let key = entry.key.as_str().unwrap_or_default();
                self.hide(&mut entry.value, is_secret_by_name(is_named_secret, key));
            }
        } else {
            node.for_each_child(|item| self.hide(item, is_named_secret));
        }
    }

    /// On one line, cut short.
    pub fn inline(self, node: &Node, path: &FieldPath) -> String {
        let mut text = yaml::to_json(&self.node(node, path)).to_string();
        if let Some((end, _)) = text.char_indices().nth(LONGEST_INLINE) {
            text.replace_range(end.., "...");
        }
        text
    }
}

/// Whether the strings under `key` are hidden, given whether those of the map that has it are.
fn is_secret_by_name(is_parent_secret: bool, key: &str) -> bool {
    secret::is_password_name(key) || (is_parent_secret && key != "selector")
}
