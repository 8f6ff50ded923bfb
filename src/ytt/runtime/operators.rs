//! The builtins that generated code calls in the place of operators.

use num_bigint::BigInt;
use starlark::collections::SmallMap;
use starlark::values::dict::{Dict, DictRef};
use starlark::values::float::StarlarkFloat;
use starlark::values::{Heap, UnpackValue, Value, ValueLike};

use super::globals::{entries, is_mapping};
use super::native::Body;
use super::{Call, Evaluator, Session, Struct, formatting};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::syntax::{authored_name, generated_name};

const LONGEST_SHIFT: i64 = 511;
/// About how many bytes it takes to make a small value and list it.
pub(super) const FRESH_ITEM: usize = 64;

/// Each one's name in generated code, less the prefix, and in messages.
pub(super) const OPERATORS: &[(&str, &str, Body)] = &[
    ("add", "+", |call, eval| {
        let [left, right] = call.exactly()?;
        Session::reserve(footprint(left).saturating_add(footprint(right)), eval)?;
        Ok(left.add(right, eval.heap())?)
    }),
    ("addend", "+=", |call, eval| {
        let [left, right] = call.exactly()?;
        Session::reserve(footprint(left).saturating_add(footprint(right)), eval)?;
        Ok(right)
    }),
    ("loop", "for", |call, eval| {
        Session::of(eval)?.latest_loop.replace(eval.call_stack_top_location());
        call.exactly().map(|[items]| items)
    }),
    ("within", "in", |call, _| {
        let [item, collection] = call.exactly()?;
        let cannot_be_a_key = collection.get_type() == "dict" && item.get_hashed().is_err();
        Ok(Value::new_bool(!cannot_be_a_key && collection.is_in(item)?))
    }),
    ("multiply", "*", multiply),
    ("percent", "%", percent),
    ("shift", "<<", shift),
    ("attribute", ".", |call, eval| {
        let [object, name] = call.exactly()?;
        let name = call.text(name)?;
        object.get_attr_error(name, eval.heap()).map_err(Fault::from).map_err(|fault| {
            match Struct::of(object).and_then(|fields| fields.quoting_hint(name)) {
                Some(hint) => Fault::hinted(fault.message(), hint),
                None => fault,
            }
        })
    }),
    ("keywords", "**", |call, eval| {
        let [mapping] = call.exactly()?;
        if !is_mapping(mapping) {
            return Err(call.wrong_type("a dict, struct or map", mapping));
        }
        renamed(eval.heap().alloc(entries(call, Some(mapping), eval)?), generated_name, eval.heap())
    }),
    ("authored", "**", |call, eval| renamed(call.exactly::<1>()?[0], authored_name, eval.heap())),
];

/// A dict of named arguments, with the keys that `rename` changes.
fn renamed<'v>(arguments: Value<'v>, rename: fn(&str) -> Option<String>, heap: Heap<'v>) -> Outcome<Value<'v>> {
    let new_name = |key: Value| rename(key.unpack_str()?);
    let Some(dict) = DictRef::from_value(arguments).filter(|dict| dict.keys().any(|key| new_name(key).is_some()))
    else {
        return Ok(arguments);
    };
    let mut entries = SmallMap::with_capacity(dict.len());
    for (key, value) in dict.iter() {
        entries.insert_hashed(new_name(key).map_or(key, |name| heap.alloc(name)).get_hashed()?, value);
    }
    Ok(heap.alloc(Dict::new(entries)))
}

/// About how many bytes a copy of the value takes, not counting what it refers to.
pub(super) fn footprint(value: Value<'_>) -> usize {
    let items =
        |each: usize| value.length().map_or(usize::MAX, |length| (length.unsigned_abs() as usize).saturating_mul(each));
    match (value.unpack_str(), value.get_type()) {
        (Some(text), _) => text.len(),
        (None, "list" | "tuple") => items(size_of::<Value>()),
        (None, "range") => items(FRESH_ITEM),
        _ => 0,
    }
}

pub(in crate::ytt) fn to_float(value: Value<'_>) -> Option<f64> {
    StarlarkFloat::unpack_value(value)
        .ok()
        .flatten()
        .map(|number| number.0)
        .or_else(|| integer(value)?.to_string().parse().ok())
}

fn integer(value: Value<'_>) -> Option<BigInt> {
    BigInt::unpack_value(value).ok().flatten()
}

/// An integer, or the whole part of a finite float.
pub(in crate::ytt) fn truncate(value: Value<'_>) -> Option<BigInt> {
    match value.downcast_ref::<StarlarkFloat>() {
        Some(number) => format!("{:.0}", number.0.trunc()).parse().ok(),
        None => integer(value),
    }
}

fn multiply<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let [left, right] = call.exactly()?;
    for (repeated, count) in [(left, right), (right, left)] {
        let count = count.unpack_i32().and_then(|count| usize::try_from(count).ok()).unwrap_or(0);
        let is_sequence = matches!(repeated.get_type(), "string" | "list" | "tuple");
        // The `starlark` crate would loop that many times, even over an empty list.
        if count > 1 && is_sequence && repeated.length().is_ok_and(|length| length == 0) {
            return Ok(repeated.mul(eval.heap().alloc(1), eval.heap())?);
        }
        Session::reserve(footprint(repeated).saturating_mul(count), eval)?;
    }
    // Squaring doubles an integer's size, and the time that the next squaring takes far more.
    let is_huge =
        |value: Value| value.unpack_i32().is_none() && integer(value).is_some_and(|number| number.bits() > 1 << 20);
    if is_huge(left) || is_huge(right) {
        return Err(call.failure("an integer has grown to more than a million bits"));
    }
    Ok(left.mul(right, eval.heap())?)
}

fn percent<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let [left, right] = call.exactly()?;
    if let Some(pattern) = left.unpack_str() {
        return Ok(eval.heap().alloc(formatting::percent(pattern, right, eval)?));
    }
    // With a float, the remainder takes the sign of the dividend.
    if [left, right].iter().any(|operand| operand.get_type() == "float")
        && let (Some(dividend), Some(divisor)) = (to_float(left), to_float(right).filter(|divisor| *divisor != 0.0))
    {
        return Ok(eval.heap().alloc(dividend % divisor));
    }
    Ok(left.percent(right, eval.heap())?)
}

fn shift<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let [left, right] = call.exactly()?;
    let number = integer(left).ok_or_else(|| call.wrong_type("an integer", left))?;
    match call.integer(right)? {
        count @ 0..=LONGEST_SHIFT => Ok(eval.heap().alloc(number << count)),
        _ => Err(call.failure(format!("the count must be from 0 to {LONGEST_SHIFT}"))),
    }
}
