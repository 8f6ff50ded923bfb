//! Converts between the tree and `serde_json`'s, and describes a node in JSON Schema.
//!
//! It is done by hand because starlark turns on `arbitrary_precision`, under which a number that
//! goes through serde turns into a map.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;

use super::dialect::Dialect;
use super::emit::to_string;
use super::node::{Entry, Map, Node, Value};

/// A key that is not a string becomes the text that a manifest has for it. An infinity or NaN becomes null.
pub(crate) fn to_json(node: &Node) -> Json {
    match &node.value {
        Value::Null => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::UInt(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Str(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map.entries().iter().map(|entry| (key_text(&entry.key), to_json(&entry.value))).collect(),
    }
}

fn key_text(key: &Node) -> String {
    key.as_str().map_or_else(|| to_string(key, Dialect::Manifest).trim_end().to_owned(), str::to_owned)
}

pub(crate) fn from_json(json: &Json) -> Node {
    match json {
        Json::Null => Node::default(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            let whole = number.as_i64().map(Value::Int).or_else(|| number.as_u64().map(Value::UInt));
            whole.or_else(|| number.as_f64().map(Value::Float)).unwrap_or_else(|| number.to_string().into()).into()
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Node::list(items.iter().map(from_json)),
        Json::Object(fields) => {
            let entries = fields.iter().map(|(key, value)| Entry { key: key.as_str().into(), value: from_json(value) });
            Map::from(entries.collect::<Vec<_>>()).into()
        }
    }
}

impl JsonSchema for Node {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Node".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({})
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse::parse_file;

    #[test]
    fn numbers_and_order_survive_both_ways() {
        let text = r#"{"z":[1,2.0,-0.5,18446744073709551615],"a":{"on":null,"b":true}}"#;
        let node = &parse_file("a.json", text.as_bytes()).unwrap()[0];
        assert_eq!(to_json(node).to_string(), text);
        assert_eq!(from_json(&serde_json::from_str(text).unwrap()), *node);
    }

    #[test]
    fn other_keys_become_text() {
        let node = &parse_file("a.yaml", b"{0x50: a, yes: b, ~: c}").unwrap()[0];
        assert_eq!(to_json(node).to_string(), r#"{"80":"a","true":"b","null":"c"}"#);
    }
}
