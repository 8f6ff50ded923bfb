//! Conversions to numbers, and arithmetic. Integers wrap, and what is no number counts as 0.

use crate::gotemplate::Param::{Any, Float, Int, Str};
use crate::gotemplate::syntax::literal;
use crate::gotemplate::value::{Kind, Type, Value};
use crate::gotemplate::{Budget, Function, Result, Run, fmt, function};

static INTS: Type = Type::new("[]int", Kind::Slice);

pub(super) static FUNCTIONS: &[Function] = &[
    function("int", &[Any], |_, a| Ok(Value::int(to_integer(&a[0])))),
    function("int64", &[Any], |_, a| Ok(Value::int64(to_integer(&a[0])))),
    function("float64", &[Any], |_, a| Ok(to_float(&a[0]).into())),
    function("atoi", &[Str], |_, a| Ok(Value::int(saturated(&a[0].str().lossy())))),
    function("toDecimal", &[Any], |run, a| {
        let text = fmt::print(a, &run.budget)?;
        Ok(Value::int64(i64::from_str_radix(&String::from_utf8_lossy(&text), 8).unwrap_or(0)))
    }),
    function("add1", &[Any], |_, a| Ok(Value::int64(to_integer(&a[0]).wrapping_add(1)))),
    function("add", &[], |_, a| Ok(fold(a, i64::wrapping_add))).variadic(Any),
    function("sub", &[Any, Any], |_, a| Ok(fold(a, i64::wrapping_sub))),
    function("mul", &[Any], |_, a| Ok(fold(a, i64::wrapping_mul))).variadic(Any),
    function("div", &[Any, Any], |_, a| divide(a, i64::wrapping_div)),
    function("mod", &[Any, Any], |_, a| divide(a, i64::wrapping_rem)),
    function("max biggest", &[Any], |_, a| Ok(fold(a, i64::max))).variadic(Any),
    function("min", &[Any], |_, a| Ok(fold(a, i64::min))).variadic(Any),
    function("maxf", &[Any], |_, a| Ok(greatest(a.iter().map(to_float)).into())).variadic(Any),
    function("minf", &[Any], |_, a| Ok((-greatest(a.iter().map(|value| -to_float(value)))).into())).variadic(Any),
    function("ceil", &[Any], |_, a| Ok(to_float(&a[0]).ceil().into())),
    function("floor", &[Any], |_, a| Ok(to_float(&a[0]).floor().into())),
    function("round", &[Any, Int], round).variadic(Float),
    function("until", &[Int], |run, a| {
        Ok(INTS.list(steps(0, a[0].integer(), a[0].integer().signum(), &run.budget)?.map(Value::int)))
    }),
    function("untilStep", &[Int, Int, Int], |run, a| {
        Ok(INTS.list(steps(a[0].integer(), a[1].integer(), a[2].integer(), &run.budget)?.map(Value::int)))
    }),
    function("seq", &[], sequence).variadic(Int),
];

/// A duration is the one integer that Sprig does not take for a number.
fn is_duration(of: &Type) -> bool {
    of.text.is_some() && of.kind == Kind::Int64
}

pub(super) fn to_integer(value: &Value) -> i64 {
    match value {
        Value::Int(number, of) if !is_duration(of) => *number,
        Value::Float(number) if number.abs() < -(i64::MIN as f64) => *number as i64,
        // What x86 makes of a float that is out of range.
        Value::Float(_) => i64::MIN,
        Value::Bool(truth) => (*truth).into(),
        Value::Str(text) => {
            let text = text.lossy();
            let whole = text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0')).unwrap_or(&text);
            literal::integer(whole).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Str(text) => literal::float(&text.lossy()).unwrap_or(0.0),
        Value::Int(_, of) if of.is_unsigned() => value.wide().unwrap_or(0) as f64,
        _ => to_integer(value) as f64,
    }
}

/// A decimal integer, or the nearest that fits.
pub(super) fn saturated(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn fold(a: &[Value], combine: fn(i64, i64) -> i64) -> Value {
    Value::int64(a.iter().map(to_integer).reduce(combine).unwrap_or(0))
}

fn divide(a: &[Value], combine: fn(i64, i64) -> i64) -> Result<Value> {
    if to_integer(&a[1]) == 0 { Err("integer divide by zero".into()) } else { Ok(fold(a, combine)) }
}

/// In Go only infinity beats NaN.
fn greatest(numbers: impl Iterator<Item = f64>) -> f64 {
    let rank = |number: &f64| (*number == f64::INFINITY, number.is_nan());
    numbers.max_by(|a, b| rank(a).cmp(&rank(b)).then(a.total_cmp(b))).unwrap_or(0.0)
}

fn round(_: &mut Run, a: &[Value]) -> Result<Value> {
    let power = 10f64.powi(a[1].integer().clamp(-400, 400) as i32);
    let scaled = power * to_float(&a[0]);
    Ok((if scaled.fract() >= a.get(2).map_or(0.5, to_float) { scaled.ceil() } else { scaled.floor() } / power).into())
}

fn steps(start: i64, stop: i64, step: i64, budget: &Budget) -> Result<impl Iterator<Item = i64>> {
    let goes_there = step != 0 && (stop < start) == (step < 0);
    let count = if goes_there { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    budget.afford(count as usize, size_of::<Value>())?;
    budget.step(count as usize / 4)?;
    Ok((0..count as i64).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn sequence(run: &mut Run, a: &[Value]) -> Result<Value> {
    let (start, step, end) = match a {
        [end] => (1, None, end.integer()),
        [start, end] => (start.integer(), None, end.integer()),
        [start, step, end] => (start.integer(), Some(step.integer()), end.integer()),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, end.wrapping_add(direction), step.unwrap_or(direction), &run.budget)?;
    Ok(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" ").into())
}
