//! The names that every template starts with.

use std::sync::LazyLock;

use num_bigint::BigInt;
use starlark::collections::SmallMap;
use starlark::environment::{Globals, GlobalsBuilder, LibraryExtension};
use starlark::values::dict::{Dict, DictRef};
use starlark::values::range::Range;
use starlark::values::{FrozenValue, Value};

use super::display::write_str;
use super::methods::{METHODS, dispatch};
use super::native::{Body, Builtin};
use super::operators::{OPERATORS, footprint, to_float, truncate};
use super::{Call, Evaluator, Fragment, Session, Struct, repr, type_name};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::syntax::GENERATED;

/// Taken from the `starlark` crate as they are.
const BORROWED: &[&str] =
    &["None", "True", "False", "bool", "chr", "dir", "getattr", "hasattr", "hash", "len", "ord", "range"];

/// Taken from the `starlark` crate, but they walk a whole range in one step, so its size is checked first.
const GUARDED: &[&str] =
    &["all", "any", "enumerate", "list", "max", "min", "reversed", "set", "sorted", "tuple", "zip"];

const OWN: &[(&str, Body)] = &[
    ("dict", |call, eval| {
        let ([], [source]) = call.between()?;
        Ok(eval.heap().alloc(entries(call, source, eval)?))
    }),
    ("fail", |call, _| {
        Err(Fault::hinted(format!("fail: {}", joined(call)?), "the template stops itself here; see its message"))
    }),
    ("float", float),
    ("int", int),
    ("print", |call, eval| Session::of(eval)?.print(joined(call)?).map(|()| Value::new_none())),
    ("repr", |call, eval| call.exactly().map(|[value]| eval.heap().alloc(repr(value)))),
    ("str", |call, eval| {
        call.exactly().map(|[value]| if value.unpack_str().is_some() { value } else { eval.heap().alloc(repr(value)) })
    }),
    ("type", |call, eval| call.exactly().map(|[value]| eval.heap().alloc(type_name(value)))),
];

pub(super) fn is_global(name: &str) -> bool {
    BORROWED.contains(&name) || GUARDED.contains(&name) || OWN.iter().any(|(own, _)| *own == name)
}

pub(super) fn globals() -> &'static Globals {
    static STANDARD: LazyLock<Globals> = LazyLock::new(|| Globals::extended_by(&[LibraryExtension::SetType]));
    static GLOBALS: LazyLock<Globals> = LazyLock::new(|| build(&STANDARD));
    &GLOBALS
}

fn build(standard: &'static Globals) -> Globals {
    let mut globals = GlobalsBuilder::new();
    let none = FrozenValue::new_none();
    let mut builtins: Vec<(String, Builtin)> = Vec::new();
    for (name, value) in standard.iter() {
        if BORROWED.contains(&name) {
            globals.set(name, value);
        } else if GUARDED.contains(&name) {
            builtins.push((name.to_owned(), Builtin { name, body: guarded, state: value }));
        }
    }
    builtins.extend(OWN.iter().map(|&(name, body)| (name.to_owned(), Builtin { name, body, state: none })));
    builtins.extend(
        OPERATORS.iter().map(|&(key, name, body)| (format!("{GENERATED}{key}"), Builtin { name, body, state: none })),
    );
    for (&(name, ..), index) in METHODS.iter().zip(0_i32..) {
        builtins
            .push((format!("{GENERATED}method_{name}"), Builtin { name, body: dispatch, state: globals.alloc(index) }));
    }
    for (name, builtin) in builtins {
        let value = globals.frozen_heap().alloc_simple(builtin);
        globals.set(&name, value);
    }
    globals.set(&format!("{GENERATED}forever"), Range::new(0, i32::MAX, const { std::num::NonZero::new(1).unwrap() }));
    globals.build()
}

fn guarded<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    for argument in call.positional.iter().filter(|argument| argument.get_type() == "range") {
        Session::reserve(footprint(*argument), eval)?;
    }
    let (mut positional, mut named) = (call.positional.as_slice(), call.named.clone());
    if let ("sorted", [items, options @ ..]) = (call.name, positional) {
        named.extend(["key", "reverse"].into_iter().zip(options.iter().copied()));
        positional = std::slice::from_ref(items);
    }
    Ok(eval.eval_function(call.state, positional, &named)?)
}

fn joined(call: &Call) -> Outcome<String> {
    let [separator] = call.keywords(["sep"])?;
    let separator = separator.map_or(Ok(" "), |separator| call.text(separator))?;
    let mut text = String::new();
    for (index, value) in call.positional.iter().enumerate() {
        text.push_str(if index > 0 { separator } else { "" });
        write_str(&mut text, *value);
    }
    Ok(text)
}

pub(super) fn is_mapping(value: Value<'_>) -> bool {
    DictRef::from_value(value).is_some()
        || Struct::of(value).is_some()
        || Fragment::of(value).is_some_and(|fragment| fragment.tree().node.as_list().is_none())
}

/// A dict of the entries of a mapping or a sequence of pairs, and then of the call's named arguments.
pub(super) fn entries<'v>(
    call: &Call<'v>,
    source: Option<Value<'v>>,
    eval: &Evaluator<'v, '_, '_>,
) -> Outcome<Dict<'v>> {
    let heap = eval.heap();
    let mut entries = SmallMap::new();
    if let Some(source) = source {
        let is_mapping = is_mapping(source);
        for item in source.iterate(heap)? {
            let pair =
                if is_mapping { vec![item, source.at(item, heap)?] } else { item.iterate(heap)?.take(3).collect() };
            let [key, value] = pair[..] else { return Err(call.failure("each item must be a key and a value")) };
            entries.insert_hashed(key.get_hashed()?, value);
        }
    }
    for (name, value) in &call.named {
        entries.insert_hashed(heap.alloc(*name).get_hashed()?, *value);
    }
    Ok(Dict::new(entries))
}

fn float<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let ([], [Some(value)]) = call.between()? else { return Ok(eval.heap().alloc(0.0)) };
    let number = match (value.unpack_str(), value.unpack_bool()) {
        (Some(text), _) => {
            let in_range = |number: &f64| number.is_finite() || !text.contains(|c: char| c.is_ascii_digit());
            text.parse()
                .ok()
                .filter(in_range)
                .ok_or_else(|| call.failure(format!("{} is not a number", repr(value))))?
        }
        (_, Some(flag)) => f64::from(flag),
        _ => to_float(value).ok_or_else(|| call.wrong_type("a number or string", value))?,
    };
    Ok(eval.heap().alloc(number))
}

fn int<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (([], [value, base]), [named_value, named_base]) = (call.between()?, call.keywords(["x", "base"])?);
    let value = value.or(named_value).ok_or_else(|| call.wrong_count("1 or 2"))?;
    let base = base.or(named_base).map(|base| call.integer(base)).transpose()?;
    let number = match (value.unpack_str(), value.unpack_bool()) {
        (Some(text), _) => {
            let base = base.unwrap_or(10);
            parse_integer(text, base)
                .ok_or_else(|| call.failure(format!("{} is not an integer in base {base}", repr(value))))?
        }
        _ if base.is_some() => return Err(call.wrong_type("a string, since a base is given", value)),
        (_, Some(flag)) => BigInt::from(flag),
        _ => truncate(value).ok_or_else(|| call.wrong_type("a finite number or a string", value))?,
    };
    Ok(eval.heap().alloc(number))
}

/// Base 0 means whichever the prefix says.
fn parse_integer(text: &str, base: i64) -> Option<BigInt> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (prefixed, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => (Some(16), &unsigned[2..]),
        [b'0', b'o' | b'O', _, ..] => (Some(8), &unsigned[2..]),
        [b'0', b'b' | b'B', _, ..] => (Some(2), &unsigned[2..]),
        _ => (None, unsigned),
    };
    let radix = match (prefixed, u32::try_from(base).ok()?) {
        (None, 0) if digits.starts_with('0') && digits.contains(|c| c != '0') => return None,
        (prefixed, 0) => prefixed.unwrap_or(10),
        (prefixed, radix @ 2..=36) if prefixed.is_none_or(|prefixed| prefixed == radix) => radix,
        _ => return None,
    };
    let number = BigInt::parse_bytes(digits.as_bytes(), radix).filter(|_| digits.chars().all(|c| c.is_digit(radix)))?;
    Some(if text.starts_with('-') { -number } else { number })
}
