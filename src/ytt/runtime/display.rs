//! Prints values as ytt's `str` and `repr` do.

use std::fmt::Write;

use starlark::values::dict::DictRef;
use starlark::values::float::StarlarkFloat;
use starlark::values::list::ListRef;
use starlark::values::tuple::TupleRef;
use starlark::values::{Value, ValueLike};
use unicode_general_category::get_general_category;

use crate::go::float;
use crate::yaml::binary;
use crate::ytt::syntax;

/// A list that holds another twice, over and over, is small in memory but endless as text.
const LONGEST: usize = 256 << 20;
const DEEPEST: usize = 1000;

pub(in crate::ytt) fn repr(value: Value<'_>) -> String {
    let mut text = String::new();
    write_repr(&mut text, value, &mut Vec::new());
    text
}

/// Appends a string as it is, and anything else as [`repr`] prints it.
pub(super) fn write_str(text: &mut String, value: Value<'_>) {
    match value.unpack_str() {
        Some(string) => text.push_str(string),
        None => write_repr(text, value, &mut Vec::new()),
    }
}

/// `within` holds the collections that are being written.
fn write_repr<'v>(text: &mut String, value: Value<'v>, within: &mut Vec<Value<'v>>) {
    if let Some(number) = value.unpack_i32() {
        text.push_str(itoa::Buffer::new().format(number));
    } else if let Some(string) = value.unpack_str() {
        write_quoted(text, string);
    } else if let Some(number) = value.downcast_ref::<StarlarkFloat>() {
        text.push_str(&six_digits(number.0));
    } else if let Some(list) = ListRef::from_value(value) {
        write_items(text, value, ("[", "]"), list.iter().map(|item| (None, item)), within);
    } else if let Some(tuple) = TupleRef::from_value(value) {
        let closing = if tuple.len() == 1 { ",)" } else { ")" };
        write_items(text, value, ("(", closing), tuple.iter().map(|item| (None, item)), within);
    } else if let Some(dict) = DictRef::from_value(value) {
        write_items(text, value, ("{", "}"), dict.iter().map(|(key, item)| (Some(key), item)), within);
    } else if let Some(name) = value.parameters_spec().and(value.function_name()) {
        text.extend(["<function ", &syntax::unescape(name.rsplit('.').next().unwrap_or(name)), ">"]);
    } else {
        value.collect_repr(text);
    }
}

fn write_items<'v>(
    text: &mut String,
    collection: Value<'v>,
    (opening, closing): (&str, &str),
    items: impl Iterator<Item = (Option<Value<'v>>, Value<'v>)>,
    within: &mut Vec<Value<'v>>,
) {
    text.push_str(opening);
    if text.len() > LONGEST || within.len() > DEEPEST || within.iter().any(|outer| outer.ptr_eq(collection)) {
        text.push_str("...");
    } else {
        within.push(collection);
        for (index, (key, item)) in items.enumerate() {
            text.push_str(if index > 0 { ", " } else { "" });
            if let Some(key) = key {
                write_repr(text, key, within);
                text.push_str(": ");
            }
            write_repr(text, item, within);
        }
        within.pop();
    }
    text.push_str(closing);
}

fn write_quoted(text: &mut String, string: &str) {
    text.push('"');
    for c in string.chars() {
        let code = binary::stray_byte(c).map_or(u32::from(c), u32::from);
        // Writing to a string cannot fail.
        let _ = match c {
            '"' | '\\' => write!(text, "\\{c}"),
            '\x07'..='\r' => write!(text, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            ' '..='~' => text.write_char(c),
            _ if c.is_ascii() || code != u32::from(c) => write!(text, "\\x{code:02x}"),
            _ if is_printable(c) => text.write_char(c),
            ..='\u{ffff}' => write!(text, "\\u{code:04x}"),
            _ => write!(text, "\\U{code:08x}"),
        };
    }
    text.push('"');
}

fn is_printable(c: char) -> bool {
    !get_general_category(c).abbreviation().starts_with(['C', 'Z'])
}

fn six_digits(number: f64) -> String {
    float::general(format!("{number:.5e}").parse().unwrap_or(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_six_digits() {
        let spelt = [2.0, 1.0 / 3.0, 999_999.5, 123_456.7, 0.000_012_5, -0.0].map(six_digits);
        assert_eq!(spelt, ["2", "0.333333", "1e+06", "123457", "1.25e-05", "-0"]);
    }
}
