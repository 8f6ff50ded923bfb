//! The math module. It uses `libm` rather than the system's library, so that every machine gives the same digits.

use std::f64::consts::{E, PI};

use starlark::values::Value;

use crate::ytt::fault::Outcome;
use crate::ytt::runtime::{Call, Class, Evaluator, Member, function, to_float, truncate};

pub(super) static MATH: Class = Class::module(
    "math",
    &[
        ("math.e", Member::Field(|_, heap| Some(heap.alloc(E)))),
        ("math.pi", Member::Field(|_, heap| Some(heap.alloc(PI)))),
        function("math.ceil", |call, eval| whole(call, eval, f64::ceil)),
        function("math.floor", |call, eval| whole(call, eval, f64::floor)),
        function("math.round", |call, eval| unary(call, eval, f64::round)),
        function("math.fabs", |call, eval| unary(call, eval, f64::abs)),
        function("math.exp", |call, eval| unary(call, eval, libm::exp)),
        function("math.sqrt", |call, eval| unary(call, eval, f64::sqrt)),
        function("math.acos", |call, eval| unary(call, eval, libm::acos)),
        function("math.asin", |call, eval| unary(call, eval, libm::asin)),
        function("math.atan", |call, eval| unary(call, eval, libm::atan)),
        function("math.cos", |call, eval| unary(call, eval, libm::cos)),
        function("math.sin", |call, eval| unary(call, eval, libm::sin)),
        function("math.tan", |call, eval| unary(call, eval, libm::tan)),
        function("math.acosh", |call, eval| unary(call, eval, libm::acosh)),
        function("math.asinh", |call, eval| unary(call, eval, libm::asinh)),
        function("math.atanh", |call, eval| unary(call, eval, libm::atanh)),
        function("math.cosh", |call, eval| unary(call, eval, libm::cosh)),
        function("math.sinh", |call, eval| unary(call, eval, libm::sinh)),
        function("math.tanh", |call, eval| unary(call, eval, libm::tanh)),
        function("math.gamma", |call, eval| unary(call, eval, libm::tgamma)),
        function("math.degrees", |call, eval| unary(call, eval, |radians| 360.0 * radians / (2.0 * PI))),
        function("math.radians", |call, eval| unary(call, eval, |degrees| 2.0 * PI * degrees / 360.0)),
        function("math.copysign", |call, eval| binary(call, eval, f64::copysign)),
        function("math.mod", |call, eval| binary(call, eval, libm::fmod)),
        function("math.pow", |call, eval| binary(call, eval, libm::pow)),
        function("math.remainder", |call, eval| binary(call, eval, libm::remainder)),
        function("math.atan2", |call, eval| binary(call, eval, libm::atan2)),
        function("math.hypot", |call, eval| binary(call, eval, libm::hypot)),
        function("math.log", |call, eval| {
            let ([value], [base]) = call.between()?;
            let base = base.map_or(Ok(E), |base| number(call, base))?;
            Ok(eval.heap().alloc(libm::log(number(call, value)?) / libm::log(base)))
        }),
    ],
);

fn number<'v>(call: &Call<'v>, value: Value<'v>) -> Outcome<f64> {
    to_float(value).ok_or_else(|| call.wrong_type("a number", value))
}

fn unary<'v>(call: &Call<'v>, eval: &Evaluator<'v, '_, '_>, operation: fn(f64) -> f64) -> Outcome<Value<'v>> {
    let [value] = call.exactly()?;
    Ok(eval.heap().alloc(operation(number(call, value)?)))
}

fn binary<'v>(call: &Call<'v>, eval: &Evaluator<'v, '_, '_>, operation: fn(f64, f64) -> f64) -> Outcome<Value<'v>> {
    let [left, right] = call.exactly()?;
    Ok(eval.heap().alloc(operation(number(call, left)?, number(call, right)?)))
}

fn whole<'v>(call: &Call<'v>, eval: &Evaluator<'v, '_, '_>, round: fn(f64) -> f64) -> Outcome<Value<'v>> {
    let [value] = call.exactly()?;
    let rounded = if value.get_type() == "int" { value } else { unary(call, eval, round)? };
    Ok(eval.heap().alloc(truncate(rounded).ok_or_else(|| call.wrong_type("a finite number", value))?))
}
