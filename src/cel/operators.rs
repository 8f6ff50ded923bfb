//! Equality, order and arithmetic.

use std::cmp::Ordering;

use jiff::{SignedDuration, Timestamp};

use super::outcome::{Budget, Junction, Outcome, Stop};
use super::value::{Key, List, ListType, Map, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

pub(super) fn known(value: &Value) -> Outcome<&Value> {
    if matches!(value, Value::Unknown) { Err(Stop::Unknown) } else { Ok(value) }
}

pub(super) fn truth(outcome: Outcome) -> Outcome<bool> {
    if let Value::Bool(flag) = outcome? { Ok(flag) } else { Err(Stop::MISMATCH) }
}

pub(super) fn find<'m>(map: &'m Map, key: &Key) -> Outcome<Option<&'m Value>> {
    match map.get(key) {
        None if map.may_have(key) => Err(Stop::Unknown),
        found => Ok(found),
    }
}

pub(super) fn apply(operator: Operator, left: &Value, right: &Value, budget: &mut Budget) -> Outcome {
    let mut ordered = |test: fn(Ordering) -> bool| {
        budget.spend_on(left)?;
        compare(left, right).map(test)
    };
    Ok(Value::Bool(match operator {
        Operator::Less => ordered(Ordering::is_lt)?,
        Operator::LessOrEqual => ordered(Ordering::is_le)?,
        Operator::Greater => ordered(Ordering::is_gt)?,
        Operator::GreaterOrEqual => ordered(Ordering::is_ge)?,
        Operator::Equal => equal(left, right, budget)?,
        Operator::NotEqual => !equal(left, right, budget)?,
        Operator::In => match right {
            Value::List(list) => contains(list, left, budget)?,
            Value::Map(map) => {
                budget.spend_on(left)?;
                left.as_key().map_or(Ok(None), |key| find(map, &key))?.is_some()
            }
            _ => return Err(Stop::MISMATCH),
        },
        _ => return arithmetic(operator, left, right, budget),
    }))
}

pub(super) fn contains(list: &List, wanted: &Value, budget: &mut Budget) -> Outcome<bool> {
    let outcomes = list.items.iter().map(|item| equal(wanted, item, budget));
    Junction::of(true, outcomes.chain(list.is_partial.then_some(Err(Stop::Unknown))))
}

pub(crate) fn equal(left: &Value, right: &Value, budget: &mut Budget) -> Outcome<bool> {
    budget.spend(1)?;
    Ok(match (known(left)?, known(right)?) {
        (Value::Str(one), Value::Str(other)) => {
            budget.spend_bytes(one.len().min(other.len())).map(|()| one == other)?
        }
        (Value::List(one), Value::List(other)) => equal_lists(one, other, budget)?,
        (Value::Map(one), Value::Map(other)) => equal_maps(one, other, budget)?,
        (Value::Optional(Some(one)), Value::Optional(Some(other))) => equal(one, other, budget)?,
        (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Type(one), Value::Type(other)) => one == other,
        (Value::Quantity(one), Value::Quantity(other)) => one.nanos == other.nanos,
        (Value::Ip(one), Value::Ip(other)) => one == other,
        (Value::Cidr(one), Value::Cidr(other)) => one == other,
        (Value::Url(one), Value::Url(other)) => budget.spend_on(left).map(|()| one == other)?,
        (Value::Semver(one), Value::Semver(other)) => budget.spend_on(left).map(|()| one.compare(other).is_eq())?,
        (Value::Format(one), Value::Format(other)) => one == other,
        (Value::Bytes(one), Value::Bytes(other)) => budget.spend_on(left).map(|()| one == other)?,
        _ => compare(left, right).is_ok_and(Ordering::is_eq),
    })
}

/// The type of the left list decides whether order matters.
fn equal_lists(left: &List, right: &List, budget: &mut Budget) -> Outcome<bool> {
    if left.is_partial || right.is_partial {
        return Err(Stop::Unknown);
    }
    if left.items.len() != right.items.len() {
        return Ok(false);
    }
    match left.list_type {
        ListType::Atomic => {
            Junction::of(false, left.items.iter().zip(&right.items).map(|(one, other)| equal(one, other, budget)))
        }
        ListType::Set | ListType::Map(_) => {
            Junction::of(false, right.items.iter().map(|item| contains(left, item, budget)))
        }
    }
}

fn equal_maps(left: &Map, right: &Map, budget: &mut Budget) -> Outcome<bool> {
    let mut all = Junction::new(false);
    for (is_left, one, other) in [(true, left, right), (false, right, left)] {
        for (key, value) in one.entries() {
            budget.spend(1).and_then(|()| budget.spend_on(key))?;
            let is_equal = match key.as_key().map_or(Ok(None), |key| find(other, &key)) {
                Ok(Some(theirs)) if is_left => equal(value, theirs, budget),
                found => found.map(|found| found.is_some()),
            };
            if all.is_decided_by(is_equal)? {
                return Ok(false);
            }
        }
    }
    if left.has_all_keys() && right.has_all_keys() { all.undecided() } else { Err(Stop::Unknown) }
}

pub(super) fn compare(left: &Value, right: &Value) -> Outcome<Ordering> {
    let real = |value: &Value| match *value {
        Value::Int(number) => Ok(number as f64),
        Value::UInt(number) => Ok(number as f64),
        Value::Double(number) => Ok(number),
        _ => Err(Stop::MISMATCH),
    };
    Ok(match (left, right) {
        (Value::Int(_) | Value::UInt(_), Value::Int(_) | Value::UInt(_)) => left.as_key().cmp(&right.as_key()),
        (Value::Str(one), Value::Str(other)) => one.cmp(other),
        (Value::Bool(one), Value::Bool(other)) => one.cmp(other),
        (Value::Bytes(one), Value::Bytes(other)) => one.cmp(other),
        (Value::Duration(one), Value::Duration(other)) => one.cmp(other),
        (Value::Timestamp(one), Value::Timestamp(other)) => one.cmp(other),
        _ => real(left)?.partial_cmp(&real(right)?).ok_or(Stop::error("NaN has no order"))?,
    })
}

/// The keys must be of one type that has an order.
pub(super) fn sort<T>(items: &mut [T], key: impl Fn(&T) -> &Value) -> Outcome<()> {
    for item in &*items {
        if key(item).type_name() != key(&items[0]).type_name() {
            return Err(Stop::MISMATCH);
        }
        compare(key(item), key(item))?;
    }
    items.sort_by(|one, other| compare(key(one), key(other)).unwrap_or(Ordering::Equal));
    Ok(())
}

pub(super) fn negate(operand: &Value) -> Outcome {
    match *operand {
        Value::Int(number) => number.checked_neg().map(Value::Int).ok_or(Stop::OVERFLOW),
        Value::Duration(nanos) => nanos.checked_neg().map(Value::Duration).ok_or(Stop::OVERFLOW),
        Value::Double(number) => Ok(Value::Double(-number)),
        _ => Err(Stop::MISMATCH),
    }
}

pub(super) fn arithmetic(operator: Operator, left: &Value, right: &Value, budget: &mut Budget) -> Outcome {
    use Operator::{Add, Divide, Multiply, Subtract};
    budget.spend_on(left).and_then(|()| budget.spend_on(right))?;
    let shifted = |time: &Timestamp, nanos: i128| {
        // Our range of times is a little smaller than the server's.
        time.checked_add(SignedDuration::from_nanos_i128(nanos)).map(Value::Timestamp).map_err(|_| Stop::Unknown)
    };
    match (left, operator, right) {
        (Value::Int(one), _, Value::Int(other)) => whole(operator, *one, *other).map(Value::Int),
        (Value::UInt(one), _, Value::UInt(other)) => whole(operator, *one, *other).map(Value::UInt),
        (Value::Double(one), Add, Value::Double(other)) => Ok(Value::Double(one + other)),
        (Value::Double(one), Subtract, Value::Double(other)) => Ok(Value::Double(one - other)),
        (Value::Double(one), Multiply, Value::Double(other)) => Ok(Value::Double(one * other)),
        (Value::Double(one), Divide, Value::Double(other)) => Ok(Value::Double(one / other)),
        (Value::Str(one), Add, Value::Str(other)) => Ok([one.as_str(), other].concat().into()),
        (Value::Bytes(one), Add, Value::Bytes(other)) => Ok(Value::Bytes([&**one, other].concat().into())),
        (Value::List(one), Add, Value::List(other)) => joined(one, other, budget),
        (Value::Duration(one), Add | Subtract, Value::Duration(other)) => {
            whole(operator, *one, *other).map(Value::Duration)
        }
        (Value::Timestamp(time), Add, Value::Duration(nanos))
        | (Value::Duration(nanos), Add, Value::Timestamp(time)) => shifted(time, i128::from(*nanos)),
        (Value::Timestamp(time), Subtract, Value::Duration(nanos)) => shifted(time, -i128::from(*nanos)),
        (Value::Timestamp(one), Subtract, Value::Timestamp(other)) => {
            (one.as_nanosecond() - other.as_nanosecond()).try_into().map(Value::Duration).map_err(|_| Stop::OVERFLOW)
        }
        _ => Err(Stop::MISMATCH),
    }
}

fn whole<T: Into<i128> + TryFrom<i128>>(operator: Operator, left: T, right: T) -> Outcome<T> {
    let (left, right): (i128, i128) = (left.into(), right.into());
    let result = match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_sub(right),
        Operator::Multiply => left.checked_mul(right),
        _ if right == 0 => return Err(Stop::error("it divides by zero")),
        Operator::Divide => left.checked_div(right),
        // The server fails on a remainder whose quotient is out of range.
        _ => left.checked_rem(right).filter(|_| T::try_from(left / right).is_ok()),
    };
    result.and_then(|result| result.try_into().ok()).ok_or(Stop::OVERFLOW)
}

/// A set gains only new items, and in a map list an item replaces the one with its keys.
fn joined(left: &List, right: &List, budget: &mut Budget) -> Outcome {
    let mut items = left.items.clone();
    if left.is_partial {
        return Err(Stop::Unknown);
    }
    for item in &right.items {
        let mut is_same = |own: &Value| match &left.list_type {
            ListType::Map(keys) => {
                let key_of = |item: &Value, key| Ok(known(item)?.field(key).cloned().unwrap_or(Value::Null));
                Junction::of(false, keys.iter().map(|key| equal(&key_of(own, key)?, &key_of(item, key)?, budget)))
            }
            _ => equal(own, item, budget),
        };
        let earlier = if matches!(left.list_type, ListType::Atomic) { &[][..] } else { &items };
        let mut same = earlier.iter().enumerate().map(|(position, own)| Ok(is_same(own)?.then_some(position)));
        match same.find_map(Result::transpose).transpose()? {
            Some(position) => items[position] = item.clone(),
            None => items.push(item.clone()),
        }
    }
    let mut list = List::new(items);
    (list.list_type, list.is_partial) = (left.list_type.clone(), right.is_partial);
    Ok(list.into())
}
