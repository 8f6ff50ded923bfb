//! Kubernetes' quantities.

use std::sync::Arc;

use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;
use crate::resource::quantity::{NANOS, Quantity};

pub(super) const SIGNATURES: &str = "quantity:1 isQuantity:1 sign:1 .isInteger:1 .asInteger:1 .asApproximateFloat:1 \
    .add:2 .sub:2 .isLessThan:2 .isGreaterThan:2 .compareTo:2";

pub(super) fn call(name: &str, args: &[Value], _: &mut Budget) -> Outcome {
    use Value::Quantity as Amount;
    let wrapped = |quantity: Quantity| if quantity.is_huge() { Value::Unknown } else { Amount(Arc::new(quantity)) };
    Ok(match (name, args) {
        ("isQuantity", [Value::Str(text)]) => Quantity::parse(text).is_some().into(),
        ("quantity", [Value::Str(text)]) => {
            wrapped(Quantity::parse(text).ok_or(Stop::error("a string is not a quantity"))?)
        }
        ("sign", [Amount(own)]) => Value::Int(own.nanos.signum() as i64),
        ("isInteger", [Amount(own)]) => integer(own)?.is_some().into(),
        ("asInteger", [Amount(own)]) => Value::Int(integer(own)?.ok_or(Stop::error("a quantity is not an integer"))?),
        ("asApproximateFloat", [Amount(own)]) => Value::Double(own.nanos as f64 / NANOS as f64),
        ("add" | "sub", [Amount(own), other]) => {
            let (nanos, is_plain) = match other {
                Amount(other) => (other.nanos, other.is_plain),
                Value::Int(number) => (i128::from(*number) * NANOS, true),
                _ => return Err(Stop::MISMATCH),
            };
            let nanos = own.nanos.saturating_add(if name == "add" { nanos } else { -nanos });
            wrapped(Quantity { nanos, is_plain: own.is_plain && is_plain, ..**own })
        }
        ("isLessThan", [Amount(own), Amount(other)]) => (own.nanos < other.nanos).into(),
        ("isGreaterThan", [Amount(own), Amount(other)]) => (own.nanos > other.nanos).into(),
        ("compareTo", [Amount(own), Amount(other)]) => Value::Int(own.nanos.cmp(&other.nanos) as i64),
        _ => return Err(Stop::MISMATCH),
    })
}

/// Whether the server takes a whole quantity like `1000m` for an integer depends on how it stores it.
fn integer(quantity: &Quantity) -> Outcome<Option<i64>> {
    match i64::try_from(quantity.nanos / NANOS).ok().filter(|_| quantity.nanos % NANOS == 0) {
        Some(_) if !quantity.is_plain => Err(Stop::Unknown),
        whole => Ok(whole),
    }
}
