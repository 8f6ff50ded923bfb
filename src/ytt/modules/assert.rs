//! The assert module, whose checks are also the named rules of a validation.
//!
//! `assert.try_to` turns a failure into a string that a template can print. So the failures here are output, and
//! are worded as in ytt.

use std::cmp::Ordering;

use starlark::values::dict::DictRef;
use starlark::values::list::AllocList;
use starlark::values::tuple::AllocTuple;
use starlark::values::{Heap, Value};

use super::encodings::encode_yaml;
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::runtime::{
    Call, Class, Evaluator, Member, Native, function, repr, to_data, truncate, try_call, type_name,
};

pub(super) static ASSERT: Class = Class::module(
    "assert",
    &[
        function("assert.fail", |call, _| {
            let message = format!("assert.fail: fail: {}", call.text(only(call, call.name)?)?);
            Err(Fault::hinted(message, "the template stops itself here; see its message"))
        }),
        function("assert.equals", equals),
        function("assert.try_to", try_to),
        function("assert.min", |call, eval| assertion(call, Check::Min, only(call, call.name)?, eval)),
        function("assert.max", |call, eval| assertion(call, Check::Max, only(call, call.name)?, eval)),
        function("assert.min_len", |call, eval| assertion(call, Check::MinLength, only(call, call.name)?, eval)),
        function("assert.max_len", |call, eval| assertion(call, Check::MaxLength, only(call, call.name)?, eval)),
        function("assert.one_not_null", |call, eval| {
            let keys = if call.positional.is_empty() { Value::new_bool(true) } else { only(call, call.name)? };
            assertion(call, Check::OneNotNull, keys, eval)
        }),
        function("assert.one_of", |call, eval| match call.positional[..] {
            [] => Err(miscounted(call, call.name, "at least 1")),
            [choices] => assertion(call, Check::OneOf, choices, eval),
            _ => assertion(call, Check::OneOf, eval.heap().alloc(AllocTuple(call.positional.iter().copied())), eval),
        }),
        function("assert.not_null", |call, eval| match call.positional.len() {
            0 => {
                Ok(ASSERTION.instance(Native::alloc(eval.heap(), call.name, Value::new_none(), not_null), eval.heap()))
            }
            1 => not_null(call, eval).map_err(|fault| call.failure(fault.message())),
            _ => Err(miscounted(call, call.name, "at most 1")),
        }),
    ],
);

/// Its state is the function that checks.
static ASSERTION: Class = Class {
    name: "assert.assertion",
    type_name: "@ytt:assert.assertion",
    members: &[("assert.assertion.check", Member::Field(|check, _| Some(check)))],
};

#[derive(Clone, Copy)]
pub(in crate::ytt) enum Check {
    Min,
    Max,
    MinLength,
    MaxLength,
    OneNotNull,
    OneOf,
}

impl Check {
    /// A function of one value, which returns True or fails.
    pub fn with<'v>(self, bound: Value<'v>, heap: Heap<'v>) -> Result<Value<'v>, String> {
        let unfit = |wanted| format!("expected {wanted}, but was a '{}'", type_name(bound));
        let is_sequence = bound.unpack_str().is_none() && bound.length().is_ok();
        let length = || truncate(bound).map(|length| heap.alloc(length)).ok_or_else(|| unfit("a number"));
        Ok(match self {
            Self::Min => {
                Native::alloc(heap, "assert.min", bound, |call, eval| value_within(call, Ordering::Less, eval))
            }
            Self::Max => {
                Native::alloc(heap, "assert.max", bound, |call, eval| value_within(call, Ordering::Greater, eval))
            }
            Self::MinLength => {
                Native::alloc(heap, "assert.min_len", length()?, |call, eval| length_within(call, Ordering::Less, eval))
            }
            Self::MaxLength => Native::alloc(heap, "assert.max_len", length()?, |call, eval| {
                length_within(call, Ordering::Greater, eval)
            }),
            Self::OneNotNull if is_sequence || bound.unpack_bool() == Some(true) => {
                Native::alloc(heap, "assert.one_not_null", bound, one_not_null)
            }
            Self::OneNotNull => return Err(unfit("a sequence of keys")),
            Self::OneOf if is_sequence => Native::alloc(heap, "assert.one_of", bound, one_of),
            Self::OneOf => return Err(unfit("a sequence")),
        })
    }
}

fn assertion<'v>(call: &Call<'v>, check: Check, bound: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let check = check.with(bound, eval.heap()).map_err(|problem| call.failure(problem))?;
    Ok(ASSERTION.instance(check, eval.heap()))
}

fn miscounted(call: &Call, name: &str, wanted: &str) -> Fault {
    format!("{name}: got {} arguments, want {wanted}", call.positional.len()).into()
}

fn only<'v>(call: &Call<'v>, name: &str) -> Outcome<Value<'v>> {
    call.exactly().map(|[value]| value).map_err(|_| miscounted(call, name, "1"))
}

/// The value that a check is given.
fn checked<'v>(call: &Call<'v>, parameter: &str) -> Outcome<Value<'v>> {
    match call.positional[..] {
        [value] => Ok(value),
        [] => Err(format!("function lambda missing 1 argument ({parameter})").into()),
        _ => Err(format!("function lambda accepts 1 positional argument ({} given)", call.positional.len()).into()),
    }
}

fn require<'v>(holds: bool, problem: impl FnOnce() -> String) -> Outcome<Value<'v>> {
    if holds { Ok(Value::new_bool(true)) } else { Err(format!("fail: {}", problem()).into()) }
}

fn not_null<'v>(call: &Call<'v>, _: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    require(!checked(call, "value")?.is_none(), || "value is null".to_owned())
}

fn value_within<'v>(call: &Call<'v>, beyond: Ordering, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (value, bound) = (to_data(checked(call, "val")?, eval)?, to_data(call.state, eval)?);
    let shown = || bound.unpack_str().map_or_else(|| repr(bound), str::to_owned);
    require(value.compare(bound)? != beyond, || format!("value {} {}", if beyond.is_lt() { '<' } else { '>' }, shown()))
}

fn length_within<'v>(call: &Call<'v>, beyond: Ordering, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let length = checked(call, "sequence")?.length()?;
    require(eval.heap().alloc(length).compare(call.state)? != beyond, || format!("length = {length}"))
}

fn one_of<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let value = to_data(checked(call, "val")?, eval)?;
    require(to_data(call.state, eval)?.is_in(value)?, || "not one of allowed values".to_owned())
}

fn one_not_null<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let value = to_data(only(call, "check")?, eval)?;
    let Some(map) = DictRef::from_value(value) else {
        return Err(format!("check: value must be a map or dict, but was '{}'", type_name(value)).into());
    };
    let mut set = Vec::new();
    for key in if call.state.unpack_bool().is_some() { value } else { call.state }.iterate(eval.heap())? {
        set.extend(map.get(key)?.filter(|item| !item.is_none()).map(|_| key));
    }
    let problem = match set.len() {
        1 => return Ok(Value::new_bool(true)),
        0 if map.is_empty() => "value is empty".to_owned(),
        0 => "all values are null".to_owned(),
        _ => format!("{} are not null", repr(eval.heap().alloc(AllocList(set)))),
    };
    Err(format!("check: {problem}").into())
}

fn equals<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let [expected, found] = call.exactly().map_err(|_| miscounted(call, call.name, "2"))?;
    let (expected_text, found_text) = (encode_yaml(expected, eval)?, encode_yaml(found, eval)?);
    if expected_text == found_text {
        return Ok(Value::new_none());
    }
    let (expected, found) = (type_name(expected), type_name(found));
    Err(call.failure(format!(
        "Not equal:\n(expected type: {expected})\n{expected_text}\n\n(was type: {found})\n{found_text}"
    )))
}

fn try_to<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (attempt, heap) = (call.callable(only(call, call.name)?)?, eval.heap());
    match try_call(attempt, &[], eval)? {
        Ok(value) => Ok(heap.alloc((value, Value::new_none()))),
        Err(fault) => Ok(heap.alloc((Value::new_none(), as_ytt_says(fault.message())))),
    }
}

/// Rewords the evaluator's messages for the failures that templates probe for.
fn as_ytt_says(message: String) -> String {
    match message.split('`').collect::<Vec<_>>()[..] {
        ["Object of type ", kind, " has no attribute ", name, ""] => format!("{kind} has no .{name} field or method"),
        ["Object of type ", kind, " has no attribute ", name, _, near, _] => {
            format!("{kind} has no .{name} field or method (did you mean .{near}?)")
        }
        ["Key ", key, " was not found"] => format!("key {key} not in dict"),
        ["Operation ", operator, " not supported for types ", left, " and ", right, ""] if operator != "compare" => {
            format!("unknown binary op: {left} {operator} {right}")
        }
        _ => message,
    }
}
