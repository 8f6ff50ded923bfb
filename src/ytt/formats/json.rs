//! JSON as `@ytt:json` and `-o json` write and read it.

use serde_json::Value as Json;

use super::{push_quoted, sorted_fields, sorted_map};
use crate::go::float;
use crate::yaml::{Node, Value};

/// Keys are sorted. An `indent` of 0 gives one line. There is no final line break.
pub(crate) fn encode(node: &Node, indent: usize, escape_html: bool) -> Result<String, String> {
    let escaped: &[char] =
        if escape_html { &['\u{2028}', '\u{2029}', '<', '>', '&'] } else { &['\u{2028}', '\u{2029}'] };
    let mut writer = Writer { out: String::new(), indent, escaped };
    writer.node(node, 0)?;
    Ok(writer.out)
}

/// Keys are sorted, and every number is a float.
pub(crate) fn decode(text: &str) -> Result<Node, String> {
    decoded(&serde_json::from_str(text).map_err(|error| syntax_error(text, &error))?)
}

/// `assert.try_to` can put this in a template's output, so the common cases are worded as in ytt.
fn syntax_error(text: &str, error: &serde_json::Error) -> String {
    let line = text.split('\n').nth(error.line().saturating_sub(1));
    let found = line.and_then(|line| line.get(error.column().saturating_sub(1)..)?.chars().next());
    let contexts = [
        ("expected value", "looking for beginning of value"),
        ("key must be a string", "looking for beginning of object key string"),
        ("expected `:`", "after object key"),
        ("expected `,` or `}`", "after object key:value pair"),
        ("expected `,` or `]`", "after array element"),
        ("trailing characters", "after top-level value"),
    ];
    let cause = error.to_string();
    match (found, contexts.iter().find(|(start, _)| cause.starts_with(start))) {
        _ if error.is_eof() => "unexpected end of JSON input".to_owned(),
        (Some(found), Some((_, context))) => format!("invalid character {found:?} {context}"),
        _ => format!("invalid JSON: {cause}"),
    }
}

fn decoded(json: &Json) -> Result<Node, String> {
    Ok(match json {
        Json::Null => Node::default(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_f64().ok_or("invalid JSON: a number is out of range")?.into(),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(decoded).collect::<Result<Vec<_>, _>>()?.into(),
        Json::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| decoded(value).map(|value| (name.as_str(), value)));
            sorted_map(fields.collect::<Result<_, _>>()?)
        }
    })
}

struct Writer {
    out: String,
    indent: usize,
    escaped: &'static [char],
}

impl Writer {
    fn node(&mut self, node: &Node, depth: usize) -> Result<(), String> {
        match &node.value {
            Value::Null => self.out.push_str("null"),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Int(number) => self.out.push_str(itoa::Buffer::new().format(*number)),
            Value::UInt(number) => self.out.push_str(itoa::Buffer::new().format(*number)),
            Value::Float(number) => {
                self.out.push_str(&float::json(*number).map_err(|_| "JSON cannot hold an infinity or NaN")?)
            }
            Value::Str(text) => push_quoted(&mut self.out, text, self.escaped),
            Value::List(items) => self.members(['[', ']'], items.iter().map(|item| (None, item)), depth)?,
            Value::Map(map) => {
                let fields = sorted_fields(map, "JSON")?;
                self.members(['{', '}'], fields.into_iter().map(|(name, value)| (Some(name), value)), depth)?;
            }
        }
        Ok(())
    }

    fn members<'a>(
        &mut self,
        [open, close]: [char; 2],
        members: impl ExactSizeIterator<Item = (Option<&'a str>, &'a Node)>,
        depth: usize,
    ) -> Result<(), String> {
        let count = members.len();
        self.out.push(open);
        for (position, (name, value)) in members.enumerate() {
            self.break_line(depth + 1);
            if let Some(name) = name {
                push_quoted(&mut self.out, name, self.escaped);
                self.out.push_str(if self.indent == 0 { ":" } else { ": " });
            }
            self.node(value, depth + 1)?;
            if position + 1 < count { self.out.push(',') } else { self.break_line(depth) }
        }
        self.out.push(close);
        Ok(())
    }

    fn break_line(&mut self, depth: usize) {
        if self.indent > 0 {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', self.indent * depth));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tree;
    use super::*;

    #[test]
    fn encodes_sorted_on_one_line_or_indented() {
        let node = tree("{b: [1, 2.0, 1e21, 1.5e-7, ~], a: \"<\\t\\e>\", c: {}}");
        assert_eq!(
            encode(&node, 0, true).unwrap(),
            r#"{"a":"\u003c\t\u001b\u003e","b":[1,2,1e+21,1.5e-7,null],"c":{}}"#
        );
        let indented = encode(&tree("{b: [], a: ['&', true]}"), 1, false).unwrap();
        assert_eq!(indented, "{\n \"a\": [\n  \"&\",\n  true\n ],\n \"b\": []\n}");
    }

    #[test]
    fn refuses_what_json_cannot_hold() {
        assert!(encode(&tree("{1: a}"), 0, true).unwrap_err().contains("integer"));
        assert!(encode(&tree(".inf"), 0, true).unwrap_err().contains("infinity"));
    }

    #[test]
    fn decodes_numbers_as_floats_and_sorts_keys() {
        let node = decode(r#"{"b": 1, "a": [null]}"#).unwrap();
        assert_eq!(node, tree("{a: [~], b: 1.0}"));
        assert!(node.as_map().unwrap().keys().eq(["a", "b"]));
        assert_eq!(decode("hunter2").unwrap_err(), "invalid character 'h' looking for beginning of value");
    }
}
