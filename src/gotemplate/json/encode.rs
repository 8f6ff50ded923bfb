//! Writes JSON.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::go::float;
use crate::gotemplate::value::{Entry, Value};
use crate::gotemplate::{Budget, Result, runes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Compact,
    Indented,
    /// Compact, with `<`, `>` and `&` as they are.
    Raw,
}

pub(crate) fn encode(value: &Value, style: Style, budget: &Budget) -> Result<Vec<u8>> {
    let mut encoder = Encoder { out: Vec::new(), style, budget };
    encoder.value(value, 0)?;
    Ok(encoder.out)
}

pub(crate) fn number(number: f64) -> Result<String> {
    float::json(number).map_err(|name| format!("json: unsupported value: {name}").into())
}

struct Encoder<'a> {
    out: Vec<u8>,
    style: Style,
    budget: &'a Budget,
}

impl Encoder<'_> {
    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.budget.visit(depth, self.out.len())?;
        match value {
            Value::Str(text) => self.string(text),
            Value::Missing | Value::Nil => self.push("null"),
            _ if value.of().is_nil => self.push("null"),
            Value::Bool(truth) => self.push(if *truth { "true" } else { "false" }),
            Value::Int(..) => self.push(itoa::Buffer::new().format(value.wide().unwrap_or(0))),
            Value::Float(float) => self.push(&number(*float)?),
            Value::Complex(..) => return Err("json: unsupported type: complex128".into()),
            Value::Bytes(bytes) => self.string(BASE64_STANDARD.encode(&**bytes).as_bytes()),
            Value::List(list) => self.members(*b"[]", list, depth, |encoder, item| encoder.value(item, depth + 1))?,
            Value::Map(map) => self.object(&map.entries(), depth)?,
            Value::Object(object) => match object.marshalled() {
                Some(text) => self.string(text.as_bytes()),
                None => self.object(&object.json_entries()?, depth)?,
            },
        }
        Ok(())
    }

    fn object(&mut self, entries: &[Entry], depth: usize) -> Result<()> {
        self.members(*b"{}", entries, depth, |encoder, (key, value)| {
            encoder.string(key);
            encoder.push(if encoder.style == Style::Indented { ": " } else { ":" });
            encoder.value(value, depth + 1)
        })
    }

    fn members<T>(
        &mut self,
        brackets: [u8; 2],
        members: &[T],
        depth: usize,
        write: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(brackets[0]);
        for (position, member) in members.iter().enumerate() {
            if position > 0 {
                self.push(",");
            }
            self.break_line(depth + 1);
            write(self, member)?;
        }
        if !members.is_empty() {
            self.break_line(depth);
        }
        self.out.push(brackets[1]);
        Ok(())
    }

    fn break_line(&mut self, depth: usize) {
        if self.style == Style::Indented {
            self.push("\n");
            self.out.extend(std::iter::repeat_n(b' ', 2 * depth));
        }
    }

    fn string(&mut self, text: &[u8]) {
        self.push("\"");
        for (rune, spelling) in runes::spelled(text) {
            let is_escaped = match (rune, spelling) {
                ('"' | '\\', _) => {
                    self.push("\\");
                    false
                }
                ('\x08'..='\n' | '\x0C' | '\r', _) => {
                    self.out.extend([b'\\', b"btn fr"[rune as usize - 8]]);
                    continue;
                }
                ('<' | '>' | '&', _) => self.style != Style::Raw,
                ('\0'..' ' | '\u{2028}' | '\u{2029}', _) | (char::REPLACEMENT_CHARACTER, [_]) => true,
                _ => false,
            };
            if is_escaped {
                let _ = write!(self.out, "\\u{:04x}", u32::from(rune));
            } else {
                self.out.extend_from_slice(spelling);
            }
        }
        self.push("\"");
    }
}
