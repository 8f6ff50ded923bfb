//! YAML as Helm reads it, which is by way of JSON: every key is text and every number a float.

use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use crate::go::float;
use crate::gotemplate::value::{Map, Str, Value, types};
use crate::yaml::{self, Node, binary};

pub(in crate::helm::engine) fn documents(file: &str, content: &[u8]) -> Result<Vec<Node>, Diagnostic> {
    documents_of(FileName::new(file), content)
}

pub(in crate::helm::engine) fn documents_of(file: FileName, content: &[u8]) -> Result<Vec<Node>, Diagnostic> {
    yaml::parse_last_wins(file, &yaml::decode_text(file, content)?)
}

/// Null if there is none. Go stops reading after it, so a fault further on is no error.
pub(in crate::helm::engine) fn first_document(file: &str, content: &[u8]) -> Result<Node, Diagnostic> {
    let is_marker = |at: &usize| {
        matches!(
            content[at + 1..],
            [b'-', b'-', b'-', b' ' | b'\t' | b'\r' | b'\n', ..] | [b'.', b'.', b'.', b' ' | b'\r' | b'\n', ..]
        )
    };
    match documents(file, content) {
        Ok(all) => Ok(all.into_iter().next().unwrap_or_default()),
        Err(problem) => {
            let mut ends = memchr::memchr_iter(b'\n', content).filter(is_marker).take(2);
            ends.find_map(|end| documents(file, &content[..=end]).ok()?.into_iter().next())
                .or_else(|| complete_before(file, content, problem.0.origin))
                .ok_or(problem)
        }
    }
}

/// The collection that has ended before `fault`, by its closing bracket or by a line with less indentation.
fn complete_before(file: &str, content: &[u8], fault: Origin) -> Option<Node> {
    let text = str::from_utf8(content).ok()?;
    let offset = |at: Origin| {
        let line: usize = text.split_inclusive('\n').take(at.line.checked_sub(1)? as usize).map(str::len).sum();
        Some(line + text[line..].char_indices().nth(at.column.checked_sub(1)? as usize)?.0)
    };
    let root = documents(file, &content[..offset(fault)?]).ok()?.into_iter().next()?;
    let is_outdented = root.is_collection() && fault.column < root.origin.column;
    (is_outdented || text[offset(root.origin)?..].starts_with(['[', '{'])).then_some(root)
}

/// The value that Go would put in the struct field `name`, unless it is null.
pub(in crate::helm::engine) fn field<'a>(map: &'a Node, name: &str) -> Option<&'a Node> {
    let matching = map.as_map()?.iter().filter(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null());
    matching.max_by_key(|(key, _)| *key).map(|(_, value)| value)
}

/// What a scalar becomes as a key, or where Go wants a string. A float keeps only the digits of a `float32`.
pub(in crate::helm::engine) fn scalar_text(node: &Node) -> Option<String> {
    Some(match &node.value {
        yaml::Value::Null => String::new(),
        yaml::Value::Bool(truth) => truth.to_string(),
        yaml::Value::Int(number) => number.to_string(),
        yaml::Value::UInt(number) => number.to_string(),
        yaml::Value::Float(number) => match *number as f32 {
            short if short.is_nan() => ".nan".to_owned(),
            short if short.is_infinite() => if short > 0.0 { ".inf" } else { "-.inf" }.to_owned(),
            short => float::general(short.to_string().parse().ok()?),
        },
        yaml::Value::Str(text) => text.to_string(),
        yaml::Value::List(_) | yaml::Value::Map(_) => return None,
    })
}

/// Refuses what JSON cannot hold.
pub(in crate::helm::engine) fn check(node: &Node) -> Result<(), Diagnostic> {
    let refuse = |at: &Node, message| {
        Err(Diagnostic::error(Code::InvalidValues, at.origin, message).with_hint("put it in quotes"))
    };
    match &node.value {
        yaml::Value::Float(number) if !number.is_finite() => {
            refuse(node, "helm reads no number that is infinite or not a number")
        }
        yaml::Value::List(items) => items.iter().try_for_each(check),
        yaml::Value::Map(map) => map.entries().iter().try_for_each(|entry| match entry.key.value {
            yaml::Value::Null | yaml::Value::UInt(_) | yaml::Value::List(_) | yaml::Value::Map(_) => {
                refuse(&entry.key, "helm reads no key that is null, a list, a map or so large a number")
            }
            _ => check(&entry.value),
        }),
        _ => Ok(()),
    }
}

pub(in crate::helm::engine) fn to_value(node: &Node) -> Result<Value, Diagnostic> {
    to_value_with(node, &|_| false)
}

/// A whole number for which `is_integer` holds becomes an `int64`, as with `--set`.
pub(in crate::helm::engine) fn to_value_with(
    node: &Node,
    is_integer: &dyn Fn(&Node) -> bool,
) -> Result<Value, Diagnostic> {
    check(node).map(|()| convert(node, is_integer))
}

fn string(text: &str) -> Str {
    match binary::to_bytes(text) {
        std::borrow::Cow::Borrowed(bytes) => bytes.into(),
        std::borrow::Cow::Owned(bytes) => crate::gotemplate::runes::each(&bytes).collect::<String>().into(),
    }
}

fn convert(node: &Node, is_integer: &dyn Fn(&Node) -> bool) -> Value {
    let convert = |child| convert(child, is_integer);
    match &node.value {
        yaml::Value::Null => Value::Nil,
        yaml::Value::Bool(truth) => Value::Bool(*truth),
        yaml::Value::Int(number) if is_integer(node) => Value::int64(*number),
        yaml::Value::Int(number) => Value::Float(*number as f64),
        yaml::Value::UInt(number) => Value::Float(*number as f64),
        yaml::Value::Float(number) => Value::Float(*number),
        yaml::Value::Str(text) => string(text).into(),
        yaml::Value::List(items) => types::SLICE.list(items.iter().map(convert)),
        yaml::Value::Map(map) => {
            let key = |key: &Node| key.as_str().map_or_else(|| scalar_text(key).unwrap_or_default().into(), string);
            Map::from_entries(
                &types::MAP,
                map.entries().iter().map(|entry| (key(&entry.key), convert(&entry.value))).collect(),
            )
            .into()
        }
    }
}
