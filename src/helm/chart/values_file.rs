//! Reads a values file, or a chart's metadata, as a tree with origins.

use crate::diagnostic::{Diagnostic, FileName};
use crate::resource::merge;
use crate::yaml::{self, Duplicates, Entry, Map, Node, ParseOptions, Value};

/// As helm reads it: a repeated key is no error, and later documents merge into the first.
/// An `authored` file is the user's own, and so can be corrected.
pub(crate) fn parse(name: &str, content: &[u8], authored: bool) -> Result<Node, Diagnostic> {
    let name = FileName::new(name);
    let stream = yaml::parse(
        name,
        &yaml::decode_text(name, content)?,
        ParseOptions { duplicates: Duplicates::LastWins, authored, ..ParseOptions::default() },
    )?;
    let mut merged = Node::default();
    stream
        .documents
        .iter()
        .filter(|document| !document.root.is_null())
        .for_each(|document| merge(&mut merged, &with_text_keys(&document.root)));
    Ok(merged)
}

/// Helm's keys are all text: `80` and `"80"` are one key, and so are `on` and `true`.
pub(crate) fn with_text_keys(values: &Node) -> Node {
    // Most need no copy.
    if values.first_key_that_is_not_text().is_some() { converted(values) } else { values.clone() }
}

fn converted(values: &Node) -> Node {
    match &values.value {
        Value::List(items) => values.with_value(items.iter().map(converted).collect::<Vec<_>>()),
        Value::Map(map) => {
            let mut copy = Map::default();
            for Entry { key, value } in map.entries() {
                let text = Node::from(key.value.clone()).scalar_text().unwrap_or_default();
                copy.insert(key.with_value(text), converted(value));
            }
            values.with_value(copy)
        }
        _ => values.clone(),
    }
}
