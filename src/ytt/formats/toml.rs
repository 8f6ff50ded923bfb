//! TOML as `@ytt:toml` writes and reads it.

use ::toml::{Table, Value as Toml};

use super::{push_quoted, sorted_fields, sorted_map};
use crate::yaml::{Map, Node, Value};

const DEFAULT_INDENT: usize = 2;

/// Keys are sorted, with tables last, and nulls are left out. An `indent` of 0 means the default.
pub(crate) fn encode(node: &Node, indent: usize) -> Result<String, String> {
    let map =
        node.as_map().ok_or_else(|| format!("a TOML document is a map, but this is of type {}", node.type_name()))?;
    let mut writer = Writer { out: String::new(), indent: if indent == 0 { DEFAULT_INDENT } else { indent } };
    writer.table(map, "", 0)?;
    Ok(writer.out)
}

/// Keys are sorted. A date or time becomes its text.
pub(crate) fn decode(text: &str) -> Result<Node, String> {
    let table: Table = text.parse().map_err(|error: ::toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("invalid TOML on line {} of the text", before.matches('\n').count() + 1)
    })?;
    Ok(decoded(&Toml::Table(table)))
}

fn decoded(toml: &Toml) -> Node {
    match toml {
        Toml::Boolean(flag) => (*flag).into(),
        Toml::Integer(number) => (*number).into(),
        Toml::Float(number) => (*number).into(),
        Toml::String(text) => text.as_str().into(),
        Toml::Datetime(moment) => moment.to_string().into(),
        Toml::Array(items) => Node::list(items.iter().map(decoded)),
        Toml::Table(table) => sorted_map(table.iter().map(|(name, value)| (name.as_str(), decoded(value))).collect()),
    }
}

/// Whether a value is written under headers: a map, or a list of nothing but maps.
fn has_headers(node: &Node) -> bool {
    match &node.value {
        Value::Map(_) => true,
        Value::List(items) => !items.is_empty() && items.iter().all(|item| item.as_map().is_some()),
        _ => false,
    }
}

fn fields(map: &Map) -> Result<Vec<(&str, &Node)>, String> {
    let mut fields = sorted_fields(map, "TOML")?;
    fields.retain(|(_, value)| !value.is_null());
    fields.sort_by_key(|(_, value)| has_headers(value));
    Ok(fields)
}

fn push_string(out: &mut String, text: &str) {
    push_quoted(out, text, &['\x7F']);
}

fn push_key(out: &mut String, name: &str) {
    let is_bare = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { out.push_str(name) } else { push_string(out, name) }
}

struct Writer {
    out: String,
    indent: usize,
}

impl Writer {
    /// Writes the content of a table. `prefix` is what the headers inside it start with.
    fn table(&mut self, map: &Map, prefix: &str, depth: usize) -> Result<(), String> {
        let margin = " ".repeat(self.indent * depth);
        for (name, value) in fields(map)? {
            if !has_headers(value) {
                self.out.push_str(&margin);
                self.pair(name, value)?;
                self.out.push('\n');
                continue;
            }
            let mut path = prefix.to_owned();
            push_key(&mut path, name);
            let (header, tables) = match value.as_list() {
                Some(items) => (format!("{margin}[[{path}]]\n"), items),
                None => (format!("{margin}[{path}]\n"), std::slice::from_ref(value)),
            };
            for table in tables.iter().filter_map(Node::as_map) {
                if !self.out.is_empty() && (depth == 0 || value.as_list().is_some()) {
                    self.out.push('\n');
                }
                self.out.push_str(&header);
                self.table(table, &format!("{path}."), depth + 1)?;
            }
        }
        Ok(())
    }

    fn pair(&mut self, name: &str, value: &Node) -> Result<(), String> {
        push_key(&mut self.out, name);
        self.out.push_str(" = ");
        self.inline(value)
    }

    fn inline(&mut self, node: &Node) -> Result<(), String> {
        match &node.value {
            Value::Null => return Err("a TOML array cannot hold null".to_owned()),
            Value::Bool(flag) => self.out.push_str(&flag.to_string()),
            Value::Int(number) => self.out.push_str(&number.to_string()),
            Value::UInt(number) => self.out.push_str(&number.to_string()),
            Value::Float(number) => self.out.push_str(&float(*number)),
            Value::Str(text) => push_string(&mut self.out, text),
            Value::List(items) => self.separated(['[', ']'], items.iter(), Self::inline)?,
            Value::Map(map) => {
                self.separated(['{', '}'], fields(map)?, |writer, (name, value)| writer.pair(name, value))?
            }
        }
        Ok(())
    }

    fn separated<T>(
        &mut self,
        [open, close]: [char; 2],
        members: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Result<(), String>,
    ) -> Result<(), String> {
        self.out.push(open);
        for (position, member) in members.into_iter().enumerate() {
            self.out.push_str(if position == 0 { "" } else { ", " });
            write(self, member)?;
        }
        self.out.push(close);
        Ok(())
    }
}

fn float(number: f64) -> String {
    match number {
        f64::INFINITY => "+inf".to_owned(),
        _ if number.is_nan() => "nan".to_owned(),
        _ if number.fract() == 0.0 => format!("{number}.0"),
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::tree;
    use super::*;

    #[test]
    fn encodes_values_before_tables() {
        let node = tree("{db: {pool: {max: 2.0}, 'a.b': x}, gone: ~, mix: [1, {k: v}], host: [{id: 1}, {id: 2}]}");
        let expected = "mix = [1, {k = \"v\"}]\n\n[db]\n  \"a.b\" = \"x\"\n  [db.pool]\n    max = 2.0\n\n[[host]]\n  id = 1\n\n[[host]]\n  id = 2\n";
        assert_eq!(encode(&node, 0).unwrap(), expected);
    }

    #[test]
    fn refuses_what_toml_cannot_hold() {
        assert!(encode(&tree("[1]"), 0).unwrap_err().contains("list"));
        assert!(encode(&tree("a: [~]"), 0).unwrap_err().contains("null"));
    }

    #[test]
    fn decodes_sorted_and_keeps_the_text_out_of_errors() {
        let node = decode("z = 1\n[a]\nwhen = 2031-04-05").unwrap();
        assert_eq!(node, tree("{a: {when: '2031-04-05'}, z: 1}"));
        assert!(node.as_map().unwrap().keys().eq(["a", "z"]));
        assert_eq!(decode("a = 1\nb = hunter2").unwrap_err(), "invalid TOML on line 2 of the text");
    }
}
