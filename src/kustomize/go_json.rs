//! JSON as Go writes it: keys sorted, and the characters of HTML escaped.

use crate::yaml::{self, Node};

fn sorted(node: &Node) -> serde_json::Value {
    let mut json = yaml::to_json(node);
    json.sort_all_objects();
    json
}

fn escaped(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => out += &format!("\\u{:04x}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out
}

pub(super) fn compact(node: &Node) -> String {
    escaped(&sorted(node).to_string())
}

pub(super) fn indented(node: &Node) -> String {
    escaped(&format!("{:#}", sorted(node)))
}
