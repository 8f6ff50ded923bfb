//! The assert module, whose checks are also the named rules of a validation.

use std::cmp::Ordering;

use starlark::values::dict::DictRef;
use starlark::values::tuple::AllocTuple;
use starlark::values::{Heap, Value};

use super::encodings::encode_yaml;
use crate::diagnostic::listed;
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::runtime::{
    Call, Class, Evaluator, Member, Native, Session, function, repr, to_data, truncate, type_name,
};

pub(super) static ASSERT: Class = Class::module(
    "assert",
    &[
        function("assert.fail", |call, _| {
            // The prefix is what `try_to` reports in ytt.
            Err(Fault::hinted(
                format!("assert.fail: fail: {}", call.single_text()?),
                "the template stops itself here; see its message",
            ))
        }),
        function("assert.equals", |call, eval| {
            let [expected, found] = call.exactly()?;
            let (expected, found) = (encode_yaml(expected, eval)?, encode_yaml(found, eval)?);
            let differ = || call.failure(format!("expected\n{expected}but found\n{}", found.trim_end()));
            if expected == found { Ok(Value::new_none()) } else { Err(differ()) }
        }),
        function("assert.try_to", try_to),
        function("assert.min", |call, eval| assertion(Check::Min, call.exactly::<1>()?[0], eval)),
        function("assert.max", |call, eval| assertion(Check::Max, call.exactly::<1>()?[0], eval)),
        function("assert.min_len", |call, eval| assertion(Check::MinLength, call.exactly::<1>()?[0], eval)),
        function("assert.max_len", |call, eval| assertion(Check::MaxLength, call.exactly::<1>()?[0], eval)),
        function("assert.one_not_null", |call, eval| {
            let ([], [keys]) = call.between()?;
            assertion(Check::OneNotNull, keys.unwrap_or(Value::new_bool(true)), eval)
        }),
        function("assert.one_of", |call, eval| match call.positional[..] {
            [] => Err(call.wrong_count("1 or more")),
            [choices] => assertion(Check::OneOf, choices, eval),
            _ => assertion(Check::OneOf, eval.heap().alloc(AllocTuple(call.positional.iter().copied())), eval),
        }),
        function("assert.not_null", |call, eval| match call.between()? {
            ([], [Some(_)]) => not_null(call, eval),
            _ => {
                Ok(ASSERTION.instance(Native::alloc(eval.heap(), call.name, Value::new_none(), not_null), eval.heap()))
            }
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
    pub fn with<'v>(self, bound: Value<'v>, heap: Heap<'v>) -> Outcome<Value<'v>> {
        let unfit = |wanted| {
            Fault::hinted(
                format!("this rule cannot take a value of type {}", type_name(bound)),
                format!("give it {wanted}"),
            )
        };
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
            Self::OneNotNull => return Err(unfit("True or a list of keys")),
            Self::OneOf if is_sequence => Native::alloc(heap, "assert.one_of", bound, one_of),
            Self::OneOf => return Err(unfit("a list of values")),
        })
    }
}

fn assertion<'v>(check: Check, bound: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    Ok(ASSERTION.instance(check.with(bound, eval.heap())?, eval.heap()))
}

fn require<'v>(holds: bool, problem: impl FnOnce() -> String) -> Outcome<Value<'v>> {
    if holds { Ok(Value::new_bool(true)) } else { Err(problem().into()) }
}

fn not_null<'v>(call: &Call<'v>, _: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    require(!call.exactly::<1>()?[0].is_none(), || "it is null".to_owned())
}

fn value_within<'v>(call: &Call<'v>, beyond: Ordering, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (value, bound) = (to_data(call.exactly::<1>()?[0], eval)?, to_data(call.state, eval)?);
    require(value.compare(bound)? != beyond, || {
        format!("it is {} than {}", if beyond.is_lt() { "less" } else { "more" }, repr(bound))
    })
}

fn length_within<'v>(call: &Call<'v>, beyond: Ordering, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let length = call.exactly::<1>()?[0].length()?;
    require(eval.heap().alloc(length).compare(call.state)? != beyond, || format!("its length is {length}"))
}

fn one_of<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let value = to_data(call.exactly::<1>()?[0], eval)?;
    require(to_data(call.state, eval)?.is_in(value)?, || "it is none of those allowed".to_owned())
}

fn one_not_null<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let value = to_data(call.exactly::<1>()?[0], eval)?;
    let map = DictRef::from_value(value).ok_or_else(|| call.wrong_type("a map", value))?;
    let mut set = Vec::new();
    for key in if call.state.unpack_bool().is_some() { value } else { call.state }.iterate(eval.heap())? {
        if map.get(key)?.is_some_and(|item| !item.is_none()) {
            set.push(repr(key));
        }
    }
    require(set.len() == 1, || format!("those that are not null: {}", listed(&set)))
}

fn try_to<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (attempt, heap) = (call.callable(call.exactly::<1>()?[0])?, eval.heap());
    match eval.eval_function(attempt, &[], &[]).map_err(Fault::from) {
        Ok(value) => Ok(heap.alloc((value, Value::new_none()))),
        Err(fault) if Session::of(eval)?.must_stop(&fault, eval) => Err(fault),
        Err(fault) => Ok(heap.alloc((Value::new_none(), fault.message()))),
    }
}
