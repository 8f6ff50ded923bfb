//! What a scalar means: the YAML 1.1 rules of Kubernetes, Helm and ytt.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};
use smol_str::{SmolStr, ToSmolStr};

use super::binary;
use super::node::{Node, Value};
use super::notation::{Notation, SourceText, Style};
use crate::diagnostic::Origin;

impl Node {
    /// A scalar that remembers the text that it was resolved from.
    pub(super) fn spelled(value: Value, text: &str, origin: Origin) -> Self {
        let mut node = Self::new(value, origin);
        if node.as_str().is_none() && node.scalar_text().is_some_and(|usual| usual != text) {
            node.notation = SourceText::intern(text).map_or(Notation::Styled(Style::Usual), Notation::Source).into();
        }
        match (&node.value, text) {
            (Value::Null, "") => node.styled(Style::Omitted),
            (Value::Null, "~") => node.styled(Style::Tilde),
            _ => node,
        }
    }

    /// What text without quotes stands for.
    pub fn plain(text: &str, origin: Origin) -> Self {
        resolve(text).map_or_else(|| Self::new(text, origin), |value| Self::spelled(value, text, origin))
    }

    /// The text of a string, number or boolean, as it was typed: `1.10` stays `1.10`.
    pub fn scalar_text(&self) -> Option<SmolStr> {
        if let Some(spelling) = self.spelling() {
            return Some(SmolStr::new_static(spelling));
        }
        match &self.value {
            Value::Str(text) => Some(text.clone()),
            Value::Bool(flag) => Some(flag.to_smolstr()),
            Value::Int(number) => Some(number.to_smolstr()),
            Value::UInt(number) => Some(number.to_smolstr()),
            Value::Float(number) => Some(number.to_smolstr()),
            Value::Null | Value::List(_) | Value::Map(_) => None,
        }
    }

    /// The authored text, unless `value` has since been given another meaning.
    fn spelling(&self) -> Option<&'static str> {
        let Notation::Source(spelling) = self.notation.get() else { return None };
        spelling.text().filter(|text| match (resolve(text), &self.value) {
            (Some(Value::Float(typed)), Value::Float(held)) => typed.to_bits() == held.to_bits(),
            (typed, held) => typed.as_ref() == Some(held),
        })
    }
}

/// The value of unquoted text, or `None` if it is a string. Timestamps are strings.
pub(super) fn resolve(text: &str) -> Option<Value> {
    match text.as_bytes().first() {
        None => Some(Value::Null),
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => number(text),
        Some(_) if text.len() <= "false".len() => word(text),
        Some(_) => None,
    }
}

/// Whether Go's YAML readers take unquoted text for a string.
pub(crate) fn reads_as_string(text: &str) -> bool {
    resolve(text).is_none() && !is_timestamp(text)
}

fn word(text: &str) -> Option<Value> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(Value::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(Value::Bool(false))
        }
        "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        _ => None,
    }
}

fn number(text: &str) -> Option<Value> {
    match (text, unsigned(text)) {
        (".nan" | ".NaN" | ".NAN", _) => return Some(Value::Float(f64::NAN)),
        (_, ".inf" | ".Inf" | ".INF") => {
            return Some(Value::Float(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }));
        }
        _ => {}
    }
    let digits = without_underscores(text)?;
    integer(&digits).or_else(|| float(&digits))
}

/// Underscores may go anywhere in a number, but only between digits in one that starts with a point.
fn without_underscores(text: &str) -> Option<Cow<'_, str>> {
    if !text.bytes().any(|byte| byte == b'_') {
        return Some(text.into());
    }
    let digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let allowed = !text.starts_with('.') || text.match_indices('_').all(|(at, _)| digit_at(at - 1) && digit_at(at + 1));
    allowed.then(|| text.replace('_', "").into())
}

pub(super) fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn integer(text: &str) -> Option<Value> {
    let body = unsigned(text);
    let (radix, digits) = match body.as_bytes() {
        // Only binary numbers may have their sign after the prefix.
        [b'0', b'b', b'+' | b'-', ..] if body == text => {
            return i64::from_str_radix(&body[2..], 2).ok().map(Value::Int);
        }
        [b'0', b'x' | b'X', ..] => (16, &body[2..]),
        [b'0', b'o' | b'O', ..] => (8, &body[2..]),
        [b'0', b'b' | b'B', ..] => (2, &body[2..]),
        [b'0', ..] => (8, body),
        _ => (10, body),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let signed = if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
    match i64::try_from(signed) {
        Ok(number) => Some(Value::Int(number)),
        Err(_) => (body == text).then_some(Value::UInt(magnitude)),
    }
}

/// Text that is out of range stays a string, as do Rust's own words for infinity.
fn float(text: &str) -> Option<Value> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
}

/// The value of text under one of YAML's own tags, such as `int` for `!!int`; `None` if it does not fit.
pub(super) fn resolve_tagged(tag: &str, text: &str) -> Option<Value> {
    match (tag, resolve(text)) {
        ("null", value @ Some(Value::Null))
        | ("bool", value @ Some(Value::Bool(_)))
        | ("int", value @ Some(Value::Int(_) | Value::UInt(_)))
        | ("float", value @ Some(Value::Float(_))) => value,
        ("float", Some(Value::Int(number))) => Some(Value::Float(number as f64)),
        ("null" | "bool" | "int" | "float", _) => None,
        ("timestamp", _) => is_timestamp(text).then(|| text.into()),
        ("binary", _) => {
            const BASE64: GeneralPurpose = general_purpose::STANDARD;
            let bytes = BASE64.decode(text.replace(['\r', '\n'], "")).ok()?;
            Some(binary::to_text(&bytes).as_ref().into())
        }
        _ => Some(text.into()),
    }
}

/// Why ytt's strict mode refuses unquoted text, if it does.
pub(super) fn strict_objection(text: &str) -> Option<&'static str> {
    let is_json_number = text.parse::<serde_json::Number>().is_ok();
    let is_whole = !text.contains(['.', 'e', 'E']);
    match resolve(text) {
        _ if matches!(text, "" | "true" | "false") => None,
        Some(Value::Int(_) | Value::UInt(_)) if is_json_number => None,
        Some(Value::Float(_)) if is_json_number && !is_whole => None,
        _ if text.contains(char::is_whitespace) => Some("holds white space"),
        _ if text.contains(':') => Some("holds a colon"),
        _ if text.contains("---") => Some("holds three dashes"),
        None if !is_json_number && !is_timestamp(text) => None,
        _ => Some("could be read as more than one type"),
    }
}

/// Whether ytt takes the text for a date, with or without a time.
pub(super) fn is_timestamp(text: &str) -> bool {
    let mut rest = Fields(text);
    if rest.date().is_none() {
        return false;
    }
    if let Some(clock) = rest.0.strip_prefix(['T', 't']) {
        rest.0 = clock;
        rest.time().and_then(|()| rest.zone()).is_some() && rest.0.is_empty()
    } else if rest.0.starts_with(' ') {
        rest.0 = rest.0.trim_start_matches(' ');
        rest.time().is_some() && rest.0.is_empty()
    } else {
        rest.0.is_empty()
    }
}

/// The part of a timestamp that is still to be read.
struct Fields<'a>(&'a str);

impl Fields<'_> {
    fn number(&mut self, prefix: &str, widths: (usize, usize), most: u32) -> Option<u32> {
        let rest = self.0.strip_prefix(prefix)?;
        let width = rest.bytes().take(widths.1).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = rest.split_at(width);
        self.0 = rest;
        digits.parse().ok().filter(|number| width >= widths.0 && *number <= most)
    }

    fn date(&mut self) -> Option<()> {
        let year = self.number("", (4, 4), 9999)?;
        let days = match self.number("-", (1, 2), 12)? {
            0 => return None,
            2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
            2 => 28,
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        (self.number("-", (1, 2), days)? > 0).then_some(())
    }

    fn time(&mut self) -> Option<()> {
        self.number("", (1, 2), 23)?;
        self.number(":", (1, 2), 59)?;
        self.number(":", (1, 2), 59)?;
        if let [b'.' | b',', b'0'..=b'9', ..] = self.0.as_bytes() {
            self.0 = self.0[1..].trim_start_matches(|digit: char| digit.is_ascii_digit());
        }
        Some(())
    }

    fn zone(&mut self) -> Option<()> {
        if let Some(rest) = self.0.strip_prefix('Z') {
            self.0 = rest;
            return Some(());
        }
        self.0 = self.0.strip_prefix(['+', '-'])?;
        self.number("", (2, 2), 24)?;
        self.number(":", (2, 2), 60).map(drop)
    }
}
