//! Arithmetic on floats, done in decimal so that 0.1 and 0.2 make 0.3.

use num_bigint::{BigInt, Sign};

use super::numbers::to_float;
use crate::gotemplate::Param::Any;
use crate::gotemplate::value::Value;
use crate::gotemplate::{Function, Result, Run, fmt, function};

const QUOTIENT_PLACES: i64 = 16;

pub(super) static FUNCTIONS: &[Function] = &[
    function("addf", &[], |run, a| fold(run, a, Decimal::add)).variadic(Any),
    function("add1f", &[Any], |run, a| fold(run, &[a[0].clone(), Value::int(1)], Decimal::add)),
    function("subf", &[Any], |run, a| fold(run, a, |a, b| a.add(Decimal { digits: -b.digits, ..b }))).variadic(Any),
    function("mulf", &[Any], |run, a| fold(run, a, Decimal::multiply)).variadic(Any),
    function("divf", &[Any], |run, a| fold(run, a, Decimal::divide)).variadic(Any),
];

struct Decimal {
    digits: BigInt,
    exponent: i64,
}

fn fold(run: &mut Run, a: &[Value], combine: fn(Decimal, Decimal) -> Result<Decimal>) -> Result<Value> {
    run.budget.step(a.len().saturating_mul(a.len()))?;
    let mut operands = a.iter().map(|value| Decimal::new(to_float(value)));
    let first = operands.next().unwrap_or_else(|| Decimal::new(0.0))?;
    let Decimal { digits, exponent } = operands.try_fold(first, |result, next| combine(result, next?))?;
    Ok(format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN).into())
}

impl Decimal {
    fn new(number: f64) -> Result<Self> {
        let (text, exponent) = fmt::shortest_digits(number);
        let digits: BigInt = text.parse().map_err(|_| format!("cannot create a decimal from {number}"))?;
        Ok(Self {
            digits: if number < 0.0 { -digits } else { digits },
            exponent: i64::from(exponent) + 1 - text.len() as i64,
        })
    }

    /// The digits under an exponent that is no greater.
    fn scaled(&self, exponent: i64) -> BigInt {
        &self.digits * BigInt::from(10).pow((self.exponent - exponent) as u32)
    }

    fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Self { digits: self.scaled(exponent) + other.scaled(exponent), exponent })
    }

    fn multiply(self, other: Self) -> Result<Self> {
        Ok(Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Rounds half away from zero.
    fn divide(mut self, other: Self) -> Result<Self> {
        if other.digits.sign() == Sign::NoSign {
            return Err("decimal division by 0".into());
        }
        self.exponent += QUOTIENT_PLACES;
        let exponent = self.exponent.min(other.exponent);
        let ((sign, dividend), (other_sign, divisor)) =
            (self.scaled(exponent).into_parts(), other.scaled(exponent).into_parts());
        let digits = BigInt::from_biguint(sign * other_sign, (dividend * 2u8 + &divisor) / (divisor * 2u8));
        Ok(Self { digits, exponent: -QUOTIENT_PLACES })
    }
}
