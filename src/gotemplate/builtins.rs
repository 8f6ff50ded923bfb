//! The functions that Go gives every template. Its `slice` is left out, since Sprig's replaces it.

use std::cmp::Ordering;
use std::io::Write;
use std::rc::Rc;

use super::Param::{Any, Str};
use super::function::Special;
use super::value::{Kind, Value};
use super::{Function, Result, Run, fmt, function, runes};
use crate::go::percent::{self, Part};

pub(super) static FUNCTIONS: &[Function] = &[
    function("and", &[Any], last).variadic(Any).special(Special::StopsAt(false)),
    function("or", &[Any], last).variadic(Any).special(Special::StopsAt(true)),
    function("not", &[Any], |_, a| Ok((!a[0].is_true()).into())),
    function("eq", &[Any], equals_any).variadic(Any),
    function("ne", &[Any, Any], |run, a| Ok((!equals(run, &a[0], &a[1])?).into())),
    function("lt", &[Any, Any], |_, a| Ok(order(&a[0], &a[1])?.is_some_and(Ordering::is_lt).into())),
    function("le", &[Any, Any], |_, a| Ok(order(&a[0], &a[1])?.is_some_and(Ordering::is_le).into())),
    function("gt", &[Any, Any], |_, a| Ok(order(&a[0], &a[1])?.is_none_or(Ordering::is_gt).into())),
    function("ge", &[Any, Any], |_, a| Ok(order(&a[0], &a[1])?.is_none_or(Ordering::is_ge).into())),
    function("len", &[Any], length),
    function("index", &[Any], index).variadic(Any),
    function("call", &[Any], |_, a| Err(format!("non-function of type {}", a[0].type_name()).into())).variadic(Any),
    function("print", &[], |run, a| fmt::print(a, &run.budget).map(Value::from)).variadic(Any),
    function("println", &[], |run, a| Ok([fmt::spaced(a, &run.budget)?, vec![b'\n']].concat().into())).variadic(Any),
    function("printf", &[Str], |run, a| fmt::printf(a[0].str(), &a[1..], &run.budget).map(Value::from)).variadic(Any),
    function("html", &[], |run, a| Ok(html(&to_escape(run, a)?).into())).variadic(Any),
    function("js", &[], |run, a| Ok(javascript(&to_escape(run, a)?).into())).variadic(Any),
    function("urlquery", &[], |run, a| Ok(percent::encode(to_escape(run, a)?, Part::QueryValue).into())).variadic(Any),
];

/// The evaluator has returned any earlier argument that settles it.
fn last(_: &mut Run, arguments: &[Value]) -> Result<Value> {
    Ok(arguments.last().cloned().unwrap_or(Value::Nil))
}

fn equals_any(run: &mut Run, arguments: &[Value]) -> Result<Value> {
    if arguments.len() < 2 {
        return Err("missing argument for comparison".into());
    }
    for other in &arguments[1..] {
        if equals(run, &arguments[0], other)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn incompatible(a: &Value, b: &Value) -> super::Error {
    format!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()).into()
}

fn equals(run: &Run, a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |value: &Value| value.is_nil() || value.of().is_nil;
    match (a, b) {
        (Value::Str(a), Value::Str(b)) => Ok(a == b),
        (Value::Int(..), Value::Int(..)) => Ok(a.wide() == b.wide()),
        _ if a.is_nil() || b.is_nil() => Ok(is_nil(a) == is_nil(b)),
        _ if a.of().kind != b.of().kind => Err(incompatible(a, b)),
        _ if is_nil(a) || is_nil(b) => Ok(is_nil(a) == is_nil(b)),
        (Value::List(_) | Value::Bytes(_) | Value::Map(_), _) => {
            Err(format!("non-comparable type {}", b.type_name()).into())
        }
        (Value::Object(a), Value::Object(b)) if a.of().kind == Kind::Ptr => Ok(Rc::ptr_eq(a, b)),
        _ => a.deep_equals(b, &run.budget, 0),
    }
}

/// None where one is not a number.
fn order(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    let is_ordered = |value: &Value| matches!(value, Value::Int(..) | Value::Float(_) | Value::Str(_));
    match (a, b) {
        (Value::Int(..), Value::Int(..)) => Ok(a.wide().partial_cmp(&b.wide())),
        (Value::Float(a), Value::Float(b)) => Ok(a.partial_cmp(b)),
        (Value::Str(a), Value::Str(b)) => Ok(a.partial_cmp(b)),
        _ if is_ordered(a) && is_ordered(b) => Err(incompatible(a, b)),
        _ => Err("invalid type for comparison".into()),
    }
}

fn length(_: &mut Run, arguments: &[Value]) -> Result<Value> {
    Ok(Value::int(match &arguments[0] {
        Value::Str(text) | Value::Bytes(text) => text.len(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.len(),
        Value::Nil => return Err("len of nil pointer".into()),
        other => return Err(format!("len of type {}", other.type_name()).into()),
    } as i64))
}

fn index(run: &mut Run, arguments: &[Value]) -> Result<Value> {
    if arguments[0].is_nil() {
        return Err("index of untyped nil".into());
    }
    let position = |key: &Value, length: usize| match key.wide() {
        Some(at) => {
            usize::try_from(at).ok().filter(|at| *at < length).ok_or_else(|| format!("index out of range: {at}"))
        }
        None => Err(format!("cannot index slice/array with type {}", key.type_name())),
    };
    let item = arguments[1..].iter().try_fold(arguments[0].clone(), |item, key| match (&item, key) {
        (Value::Map(map), Value::Str(key)) => Ok(run.read(map, key).unwrap_or_else(|| map.of().element.zero())),
        (Value::Map(_), _) => Err(format!("value has type {}; should be string", key.type_name())),
        (Value::List(list), _) => Ok(list[position(key, list.len())?].clone()),
        (Value::Str(text) | Value::Bytes(text), _) => Ok(Value::byte(text[position(key, text.len())?])),
        (Value::Nil, _) => Err("index of nil pointer".to_owned()),
        _ => Err(format!("can't index item of type {}", item.type_name())),
    });
    Ok(item?)
}

/// The arguments as an action would print them.
fn to_escape(run: &Run, arguments: &[Value]) -> Result<Vec<u8>> {
    let printable = |value: &Value| if value.is_nil() { fmt::NO_VALUE.into() } else { value.clone() };
    let text = fmt::print(&arguments.iter().map(printable).collect::<Vec<_>>(), &run.budget)?;
    run.budget.afford(text.len(), 6).map(|()| text)
}

fn html(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for byte in text {
        out.extend_from_slice(match byte {
            0 => "\u{FFFD}".as_bytes(),
            b'"' => b"&#34;",
            b'\'' => b"&#39;",
            b'&' => b"&amp;",
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            _ => std::slice::from_ref(byte),
        });
    }
    out
}

fn javascript(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for (rune, spelling) in runes::spelled(text) {
        match rune {
            '\\' | '\'' | '"' => out.extend([b'\\', rune as u8]),
            _ if "<>&=".contains(rune) || (rune != '\x7F' && !runes::is_printable(rune)) => {
                let _ = write!(out, "\\u{:04X}", u32::from(rune));
            }
            _ => out.extend_from_slice(spelling),
        }
    }
    out
}
