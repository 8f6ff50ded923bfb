//! From a user's values to those that each chart's templates see.

mod coalesce;
mod schema;
mod subcharts;

pub(crate) use schema::Refusal;
pub(super) use schema::{Schema, check};
pub(super) use subcharts::{Instance, resolve};

use super::Dialect;
use super::formats::yaml_reader;
use crate::diagnostic::{Code, Diagnostic};
use crate::gotemplate::value::{Element, Map, Value};
use crate::yaml::Node;

/// Reads a values file. Helm 4 merges its documents, and Helm 3 reads only the first.
pub(crate) fn parse_values(file: &str, content: &[u8], dialect: Dialect) -> Result<Map, Diagnostic> {
    let documents = match dialect {
        Dialect::Helm3 => vec![yaml_reader::first_document(file, content)?],
        Dialect::Helm4 => yaml_reader::documents(file, content)?,
    };
    let mut maps = documents.iter().filter(|document| !document.is_null()).map(to_map);
    let first = maps.next().unwrap_or_else(|| Ok(Map::new()))?;
    maps.try_for_each(|later| later.map(|later| merge_values(&first, &later)))?;
    Ok(first)
}

/// A tree as a template's map. Its numbers are floats, as from a values file, but for those that `is_integer` accepts.
pub(crate) fn to_values(tree: &Node, is_integer: &dyn Fn(&Node) -> bool) -> Result<Map, Diagnostic> {
    yaml_reader::to_value_with(tree, is_integer).map(|value| value.map())
}

fn to_map(document: &Node) -> Result<Map, Diagnostic> {
    match yaml_reader::to_value(document)? {
        Value::Map(map) => Ok(map),
        _ => Err(Diagnostic::error(
            Code::InvalidValues,
            document.origin,
            format!("values are a map, but this is {}", document.type_name()),
        )
        .with_hint("write `key: value`, with a space after the colon")),
    }
}

/// Lays one of the user's layers over another. Maps merge, and all else replaces.
pub(crate) fn merge_values(lower: &Map, upper: &Map) {
    for (key, value) in upper.snapshot() {
        match (lower.get(&key), value) {
            (Some(Value::Map(lower)), Value::Map(upper)) => merge_values(&lower, &upper),
            (_, value) => lower.set(key, value),
        }
    }
}

/// The map at a dotted path.
pub(super) fn table_at(values: &Map, path: &str) -> Option<Map> {
    path.split('.').try_fold(values.clone(), |map, key| match map.get(&key.into()) {
        Some(Value::Map(inner)) if inner.of().element == Element::Any => Some(inner),
        _ => None,
    })
}

/// What is at a dotted path, unless it is a map.
pub(super) fn value_at(values: &Map, path: &str) -> Option<Value> {
    let value = match path.rsplit_once('.') {
        Some((table, key)) => table_at(values, table)?.get(&key.into()),
        None => values.get(&path.into()),
    };
    value.filter(|value| !matches!(value, Value::Map(_)))
}
