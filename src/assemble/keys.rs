//! Makes every key of a manifest text, as kubectl does. kustomize fails on any other key.

use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::{self, Dialect, Node, Value};

pub(crate) fn make_text(manifest: &mut Node, problems: &mut Vec<Diagnostic>) {
    // An edit copies what other environments share, so look first.
    if manifest.first_key_that_is_not_text().is_some() {
        convert(manifest, problems);
    }
}

fn convert(node: &mut Node, problems: &mut Vec<Diagnostic>) {
    node.for_each_child(|child| convert(child, problems));
    let Some(map) = node.as_map_mut() else { return };
    let mut has_changed = false;
    for entry in map.entries_mut().iter_mut().filter(|entry| entry.key.as_str().is_none()) {
        let Some(text) = kubectl_text(&entry.key) else {
            let message = format!("{} cannot be a key in Kubernetes", entry.key.type_with_article());
            problems.push(Diagnostic::error(Code::InvalidKey, entry.key.origin, message).with_hint(QUOTE_IT));
            continue;
        };
        if entry.key.scalar_text().is_some_and(|typed| typed != text) {
            let message =
                format!("this key is read as {}, so it is not written as it was typed", entry.key.type_with_article());
            problems.push(Diagnostic::warning(Code::ChangedKey, entry.key.origin, message).with_hint(QUOTE_IT));
        }
        entry.key = entry.key.with_value(text);
        has_changed = true;
    }
    if !has_changed {
        return;
    }
    for (position, entry) in map.entries().iter().enumerate() {
        if let Some(first) = map.position_of(&entry.key).filter(|first| *first != position) {
            let problem =
                Diagnostic::error(Code::DuplicateKey, entry.key.origin, "two keys of this map are one as text")
                    .with_note(map.entries()[first].key.origin, "the other one");
            problems.push(problem.with_hint("remove one of the two"));
        }
    }
}

const QUOTE_IT: &str = "put the key in quotes";

fn kubectl_text(key: &Node) -> Option<String> {
    match key.value {
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Int(number) => Some(number.to_string()),
        Value::UInt(number) => Some(number.to_string()),
        // kubectl prints the shortest digits of a 32-bit float, in Go's notation, which is ytt's too.
        Value::Float(number) => {
            let shortened: f64 = (number as f32).to_string().parse().ok()?;
            Some(yaml::to_string(&shortened.into(), Dialect::Ytt).trim_end().to_owned())
        }
        Value::Null | Value::Str(_) | Value::List(_) | Value::Map(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_become_the_text_that_kubectl_gives_them() {
        let text =
            b"{0x10: a, 1.10: b, yes: c, 010: d, 1e3: e, 3.14159265358979: f, 1000000.0: g, 0.00001: h, .inf: i}";
        let mut map = yaml::parse_file("a.yaml", text).unwrap().remove(0);
        make_text(&mut map, &mut Vec::new());
        let keys: Vec<_> = map.as_map().unwrap().keys().collect();
        assert_eq!(keys, ["16", "1.1", "true", "8", "1000", "3.1415927", "1e+06", "1e-05", ".inf"]);
    }
}
