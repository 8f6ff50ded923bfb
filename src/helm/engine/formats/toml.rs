//! `toToml` and `fromToml`.

use std::io::Write;

use toml::value::{Datetime, Offset};

use crate::go::float;
use crate::gotemplate::sprig::Time;
use crate::gotemplate::value::{Entry, Kind, Map, Str, Type, Value, types};
use crate::gotemplate::{Budget, Error, ErrorKind, Result};
use crate::helm::engine::Dialect;

static TABLES: Type = Type::new("[]map[string]interface {}", Kind::Slice);

/// The zone that marks each kind of time without an offset, and how such a time is written.
const LOCAL: [(&str, &str); 3] = [
    ("datetime-local", "2006-01-02T15:04:05.999999999"),
    ("date-local", "2006-01-02"),
    ("time-local", "15:04:05.999999999"),
];

pub(in crate::helm::engine) fn read(text: &Str) -> Result<Value> {
    let text = text.lossy();
    let table: toml::Table = text.parse().map_err(|error| describe(&error))?;
    Ok(convert(&table.into(), text.contains("[[")))
}

/// The parser has a fixed limit on nesting, and only the wording tells that from a fault in the text.
fn describe(error: &toml::de::Error) -> Error {
    if error.message().contains("recursion") {
        let message = "the TOML that is read here is nested deeper than the limit of 80 levels";
        return Error::new(ErrorKind::ReaderLimit { hint: "flatten that text" }, message);
    }
    format!("toml: {}", error.message()).into()
}

fn convert(value: &toml::Value, has_table_lists: bool) -> Value {
    match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => Value::int64(*number),
        toml::Value::Float(number) => Value::Float(*number),
        toml::Value::Boolean(truth) => Value::Bool(*truth),
        toml::Value::Datetime(time) => to_time(time).map_or(Value::Nil, Value::from),
        toml::Value::Array(items) => {
            let are_tables = has_table_lists && !items.is_empty() && items.iter().all(toml::Value::is_table);
            if are_tables { &TABLES } else { &types::SLICE }
                .list(items.iter().map(|item| convert(item, has_table_lists)))
        }
        toml::Value::Table(table) => {
            Map::from_fields(table.iter().map(|(key, value)| (key.as_str(), convert(value, has_table_lists)))).into()
        }
    }
}

fn to_time(Datetime { date, time, offset }: &Datetime) -> Option<Time> {
    let day = date.map_or(Ok(jiff::civil::Date::ZERO), |date| {
        jiff::civil::Date::new(date.year as i16, date.month as i8, date.day as i8)
    });
    let clock = time.map_or(Ok(jiff::civil::Time::MIN), |time| {
        jiff::civil::Time::new(
            time.hour as i8,
            time.minute as i8,
            time.second.unwrap_or(0) as i8,
            time.nanosecond.unwrap_or(0) as i32,
        )
    });
    let (minutes, zone) = match offset {
        Some(Offset::Z) => (0, "UTC"),
        Some(Offset::Custom { minutes }) => (*minutes, ""),
        None => (0, LOCAL[usize::from(time.is_none()) + 2 * usize::from(date.is_none())].0),
    };
    Time::at_offset(day.ok()?.to_datetime(clock.ok()?), i32::from(minutes) * 60, zone)
}

pub(in crate::helm::engine) fn write(value: &Value, dialect: Dialect, budget: &Budget) -> Result<Vec<u8>> {
    let mut writer = Writer { out: Vec::new(), path: Vec::new(), dialect, budget };
    match shape(value)? {
        Shape::Table => writer.table(value)?,
        Shape::Tables => return Err("toml: top-level values must be Go maps or structs".into()),
        Shape::Inline if value.of().is_nil => writer.push("[]"),
        Shape::Inline => writer.inline(value, 0)?,
    }
    Ok(writer.out)
}

#[derive(PartialEq)]
enum Shape {
    Inline,
    Table,
    Tables,
}

fn is_absent(value: &Value) -> bool {
    value.is_nil() || value.of().is_nil
}

fn is_table(value: &Value) -> bool {
    matches!(value, Value::Map(_)) || matches!(value, Value::Object(object) if object.marshalled().is_none())
}

fn shape(value: &Value) -> Result<Shape> {
    match value {
        Value::List(items) if items.iter().any(is_absent) => Err("toml: cannot encode array with nil element".into()),
        Value::List(items) if !items.is_empty() && items.iter().all(is_table) => Ok(Shape::Tables),
        _ => Ok(if is_table(value) { Shape::Table } else { Shape::Inline }),
    }
}

/// Those that are written inline, then the others.
fn entries(table: &Value) -> Result<(Vec<Entry>, Vec<Entry>)> {
    let all = match table {
        Value::Object(object) => object
            .fields()?
            .iter()
            .filter(|field| field.is_exported())
            .map(|field| (field.name.into(), field.value.clone()))
            .collect(),
        _ => table.map().snapshot(),
    };
    all.iter().try_for_each(|(_, value)| shape(value).map(drop))?;
    Ok(all.into_iter().partition(|(_, value)| is_absent(value) || matches!(shape(value), Ok(Shape::Inline))))
}

struct Writer<'a> {
    out: Vec<u8>,
    /// The keys of the table being written.
    path: Vec<Str>,
    dialect: Dialect,
    budget: &'a Budget,
}

impl Writer<'_> {
    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn blank_line(&mut self) {
        self.push(if self.out.is_empty() { "" } else { "\n" });
    }

    fn table(&mut self, table: &Value) -> Result<()> {
        self.budget.visit(self.path.len(), self.out.len())?;
        let (inline, nested) = entries(table)?;
        for (key, value) in inline.iter().filter(|(_, value)| !is_absent(value)) {
            self.push(&"  ".repeat(self.path.len()));
            self.pair(key, value, self.path.len())?;
            self.push("\n");
        }
        for (key, value) in nested {
            self.path.push(key);
            let items = value.items();
            for table in items.as_deref().unwrap_or(std::slice::from_ref(&value)) {
                if items.is_some() || self.path.len() == 1 {
                    self.blank_line();
                }
                self.header(1 + usize::from(items.is_some()));
                self.table(table)?;
            }
            self.path.pop();
        }
        Ok(())
    }

    fn header(&mut self, brackets: usize) {
        self.push(&("  ".repeat(self.path.len() - 1) + &"[".repeat(brackets)));
        for key in self.path.clone() {
            self.key(&key);
            self.push(".");
        }
        self.out.pop();
        self.push(&("]".repeat(brackets) + "\n"));
    }

    fn key(&mut self, key: &[u8]) {
        let is_bare = !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
        if is_bare { self.out.extend_from_slice(key) } else { self.string(key) }
    }

    fn pair(&mut self, key: &[u8], value: &Value, depth: usize) -> Result<()> {
        self.key(key);
        self.push(" = ");
        self.inline(value, depth + 1)
    }

    fn string(&mut self, text: &[u8]) {
        self.push("\"");
        for &byte in text {
            match byte {
                b'"' | b'\\' => self.out.extend([b'\\', byte]),
                8..=10 | 12 | 13 => self.out.extend([b'\\', b"btn fr"[usize::from(byte) - 8]]),
                ..b' ' | 0x7F => drop(write!(self.out, "\\u{byte:04x}")),
                _ => self.out.push(byte),
            }
        }
        self.push("\"");
    }

    fn inline(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.budget.visit(depth, self.out.len())?;
        match value {
            Value::Str(text) => self.string(text),
            Value::Bool(truth) => self.push(&truth.to_string()),
            Value::Int(..) => self.push(&value.wide().unwrap_or(0).to_string()),
            Value::Float(number) if !number.is_finite() => self.push(&number.to_string().to_lowercase()),
            Value::Float(number) => {
                let text = if self.dialect == Dialect::Helm3 { number.to_string() } else { float::general(*number) };
                self.push(&text);
                self.push(if text.contains(['.', 'e']) { "" } else { ".0" });
            }
            Value::Object(object) if let Some(text) = object.marshalled() => match value.downcast::<Time>() {
                Ok(time) => self.push(
                    &LOCAL
                        .iter()
                        .find(|(zone, _)| *zone == time.zone_name())
                        .map_or(text, |(_, layout)| time.format(layout)),
                ),
                Err(_) => self.string(text.as_bytes()),
            },
            Value::Map(_) | Value::Object(_) => {
                let (inline, nested) = entries(value)?;
                self.push("{");
                // An absent last entry leaves the comma before it, as in Go.
                for (at, (key, value)) in
                    inline.iter().chain(&nested).enumerate().filter(|(_, entry)| !is_absent(&entry.1))
                {
                    self.pair(key, value, depth)?;
                    self.push(if at + 1 < inline.len() + nested.len() { ", " } else { "" });
                }
                self.push("}");
            }
            _ => {
                shape(value)?;
                self.push("[");
                for (at, item) in value
                    .items()
                    .ok_or_else(|| format!("unsupported type for key '': {}", value.type_name()))?
                    .iter()
                    .enumerate()
                {
                    self.push(if at > 0 { ", " } else { "" });
                    self.inline(item, depth + 1)?;
                }
                self.push("]");
            }
        }
        Ok(())
    }
}
