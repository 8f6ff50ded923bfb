//! Values as they may be printed.

use crate::resource::secret;
use crate::yaml::{self, Exposure, Node};

const LONGEST_INLINE: usize = 80;

#[derive(Clone, Copy)]
pub(super) struct Shown {
    /// Whether the user asked to see secrets. What is runtime-only stays unseen even then.
    pub reveals: bool,
}

impl Shown {
    /// `key` is the name of the field that holds it.
    pub fn node(self, node: &Node, key: Option<&str>) -> Node {
        let mut copy = node.clone();
        self.hide(&mut copy, key.is_some_and(secret::is_password_name));
        copy
    }

    fn hide(self, node: &mut Node, is_named_secret: bool) {
        let is_secret = node.exposure == Exposure::Secret || (is_named_secret && node.as_str().is_some());
        if node.exposure == Exposure::RuntimeOnly {
            *node = "(runtime-only)".into();
        } else if is_secret && !self.reveals {
            *node = "(hidden)".into();
        } else if let Some(map) = node.as_map_mut() {
            map.entries_mut().iter_mut().for_each(|entry| {
                self.hide(&mut entry.value, entry.key.as_str().is_some_and(secret::is_password_name))
            });
        } else {
            secret::for_each_child(node, |item| self.hide(item, is_named_secret));
        }
    }

    /// On one line, cut short.
    pub fn inline(self, node: &Node, key: Option<&str>) -> String {
        let mut text = yaml::to_json(&self.node(node, key)).to_string();
        if let Some((end, _)) = text.char_indices().nth(LONGEST_INLINE) {
            text.replace_range(end.., "...");
        }
        text
    }
}
