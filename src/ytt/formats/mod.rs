//! The text formats behind ytt's standard modules, with ytt's results and no Starlark.
//!
//! An error is a sentence for the caller to locate. It quotes at most one character of the data, which may be secret.

pub(crate) mod ip;
pub(crate) mod json;
pub(crate) mod query;
pub(crate) mod toml;
pub(crate) mod version;

use crate::yaml::{Entry, Map, Node, binary};

/// The entries of a map in the order of their keys, which must be strings.
fn sorted_fields<'a>(map: &'a Map, format: &str) -> Result<Vec<(&'a str, &'a Node)>, String> {
    let field = |Entry { key, value }: &'a Entry| match key.as_str() {
        Some(name) => Ok((name, value)),
        None => Err(format!("{format} keys must be strings, but one is of type {}", key.type_name())),
    };
    let mut fields = map.entries().iter().map(field).collect::<Result<Vec<_>, _>>()?;
    fields.sort_by_key(|(name, _)| *name);
    Ok(fields)
}

/// A map in the order of its keys, which is how ytt returns what it decodes.
fn sorted_map(mut fields: Vec<(&str, Node)>) -> Node {
    fields.sort_by_key(|(name, _)| *name);
    Node::map(fields)
}

/// Writes a double-quoted string with the escapes that JSON and TOML share, and `\u` for each character of `also`.
fn push_quoted(out: &mut String, text: &str, also: &[char]) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\x08' => out.push_str("\\b"),
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\x0C' => out.push_str("\\f"),
            '\r' => out.push_str("\\r"),
            _ if binary::stray_byte(character).is_some() => out.push_str("\\ufffd"),
            _ if character < ' ' || also.contains(&character) => {
                out.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

#[cfg(test)]
fn tree(yaml: &str) -> Node {
    crate::yaml::parse_file("test.yaml", yaml.as_bytes()).unwrap().remove(0)
}
