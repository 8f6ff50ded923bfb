//! Go's `fmt`: `%v` and the other verbs, with the markers that it prints for a wrong one.

mod directive;
mod number;
mod printer;
mod quote;

pub(super) use directive::printf;
pub(crate) use number::shortest_digits;
use printer::Printer;
pub(crate) use quote::quote;

use super::value::{Str, Value};
use super::{Budget, Result};

/// What an action prints for nil.
pub(crate) const NO_VALUE: &str = "<no value>";

/// The flags, width and precision of one directive.
#[derive(Clone, Copy, Default, PartialEq)]
struct Flags {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`
    field_names: bool,
    /// `%#v`
    go_syntax: bool,
    width: usize,
    precision: Option<usize>,
}

/// Appends `%v`.
pub(super) fn write(out: &mut Vec<u8>, value: &Value, budget: &Budget) -> Result<()> {
    Printer { out, budget, flags: Flags::default() }.value(value, 'v', 0)
}

#[inline]
pub(super) fn print_in_action(out: &mut Vec<u8>, value: &Value, budget: &Budget) -> Result<()> {
    match value {
        Value::Str(text) => out.extend_from_slice(text),
        Value::Missing | Value::Nil => out.extend_from_slice(NO_VALUE.as_bytes()),
        Value::Object(object) if let Some(text) = object.text_in_action() => out.extend_from_slice(text.as_bytes()),
        _ => write(out, value, budget)?,
    }
    Ok(())
}

/// `%v`, except that bytes are taken for text.
pub(crate) fn to_text(value: &Value, budget: &Budget) -> Result<Str> {
    match value {
        Value::Str(text) | Value::Bytes(text) => Ok(text.clone()),
        _ => print(std::slice::from_ref(value), budget).map(Str::from),
    }
}

/// Go's `Sprint`, which puts a space between two values unless one is a string.
pub(super) fn print(values: &[Value], budget: &Budget) -> Result<Vec<u8>> {
    let (mut out, mut follows_string) = (Vec::new(), true);
    for value in values {
        let is_string = matches!(value, Value::Str(_));
        if !is_string && !follows_string {
            out.push(b' ');
        }
        write(&mut out, value, budget)?;
        follows_string = is_string;
    }
    Ok(out)
}

/// Each value, with a space between any two.
pub(super) fn spaced<'a>(values: impl IntoIterator<Item = &'a Value>, budget: &Budget) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for value in values {
        write(&mut out, value, budget)?;
        out.push(b' ');
    }
    out.pop();
    Ok(out)
}
