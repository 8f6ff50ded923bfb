//! Functions of lists, and of lists taken as sets.

use std::cmp::Ordering;

use crate::cel::operators::{self, Operator, compare, contains, equal, known};
use crate::cel::outcome::{Budget, Junction, Outcome, Stop};
use crate::cel::value::{List, Value};

pub(super) const SIGNATURES: &str = ".isSorted:1 .sum:1 .min:1 .max:1 .indexOf:2 .lastIndexOf:2 .first:1 .last:1 \
    .slice:3 .flatten:12 .distinct:1 .reverse:1 .sort:1 lists.range:1 optional.unwrap:1 .unwrapOpt:1 \
    sets.contains:2 sets.equivalent:2 sets.intersects:2";

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Outcome {
    if let ("lists.range", [Value::Int(count)]) = (name, args) {
        budget.spend(usize::try_from(*count).unwrap_or(0))?;
        return Ok(Value::list(0..*count));
    }
    let [Value::List(list), rest @ ..] = args else { return Err(Stop::MISMATCH) };
    let items = &list.items[..];
    if matches!(name, "isSorted" | "min" | "max" | "sort") {
        items.iter().try_for_each(|item| budget.spend_on(item))?;
    }
    Ok(match (name, rest) {
        ("isSorted", []) => {
            Junction::of(false, items.windows(2).map(|pair| Ok(order(&pair[0], &pair[1])?.is_le())))?.into()
        }
        ("sum", []) => sum(items, budget)?,
        ("min", []) => extreme(items, Ordering::Less)?,
        ("max", []) => extreme(items, Ordering::Greater)?,
        ("indexOf", [wanted]) => position(items.iter().enumerate(), wanted, budget)?,
        ("lastIndexOf", [wanted]) => position(items.iter().enumerate().rev(), wanted, budget)?,
        ("first", []) => items.first().cloned().into(),
        ("last", []) => items.last().cloned().into(),
        ("reverse", []) => Value::list(items.iter().rev().cloned()),
        ("slice", [Value::Int(start), Value::Int(end)]) => {
            let range = usize::try_from(*start).ok().zip(usize::try_from(*end).ok());
            let part = range.and_then(|(start, end)| items.get(start..end));
            Value::list(part.ok_or(Stop::error("a slice is outside its list"))?.iter().cloned())
        }
        ("flatten", []) => Value::list(flattened(items, 1, budget)?),
        ("flatten", [Value::Int(depth)]) if *depth >= 0 => Value::list(flattened(items, *depth, budget)?),
        ("distinct", []) => {
            let mut kept = List::default();
            for item in items {
                if !contains(&kept, item, budget)? {
                    kept.items.push(item.clone());
                }
            }
            Value::list(kept.items)
        }
        ("sort", []) => {
            let mut items = items.to_vec();
            operators::sort(&mut items, |item| item)?;
            Value::list(items)
        }
        ("optional.unwrap" | "unwrapOpt", []) => {
            let inner = |item: &Value| if let Value::Optional(inner) = item { Some(inner.clone()) } else { None };
            let all: Vec<_> = items.iter().map(inner).collect::<Option<_>>().ok_or(Stop::MISMATCH)?;
            Value::list(all.iter().flatten().map(|inner| Value::clone(inner)))
        }
        ("sets.contains", [Value::List(other)]) => includes(list, other, budget)?.into(),
        ("sets.equivalent", [Value::List(other)]) => {
            (includes(list, other, budget)? && includes(other, list, budget)?).into()
        }
        ("sets.intersects", [Value::List(other)]) => {
            Junction::of(true, items.iter().map(|item| contains(other, item, budget)))?.into()
        }
        _ => return Err(Stop::MISMATCH),
    })
}

fn includes(whole: &List, part: &List, budget: &mut Budget) -> Outcome<bool> {
    Junction::of(false, part.items.iter().map(|item| contains(whole, item, budget)))
}

fn sum(items: &[Value], budget: &mut Budget) -> Outcome {
    match items {
        [] => Ok(Value::Int(0)),
        [first @ (Value::Int(_) | Value::UInt(_) | Value::Double(_) | Value::Duration(_)), rest @ ..] => {
            rest.iter().try_fold(first.clone(), |sum, item| operators::arithmetic(Operator::Add, &sum, item, budget))
        }
        _ => Err(Stop::MISMATCH),
    }
}

/// To `isSorted`, `min` and `max`, NaN is neither before nor after a number.
fn order(one: &Value, other: &Value) -> Outcome<Ordering> {
    match (one, other) {
        (Value::Double(one), Value::Double(other)) => Ok(one.partial_cmp(other).unwrap_or(Ordering::Equal)),
        _ => compare(one, other),
    }
}

fn extreme(items: &[Value], side: Ordering) -> Outcome {
    let first = items.first().ok_or(Stop::error("an empty list has no least or greatest item"))?;
    items.iter().try_fold(first, |best, item| Ok(if order(item, best)? == side { item } else { best })).cloned()
}

fn position<'v>(items: impl Iterator<Item = (usize, &'v Value)>, wanted: &Value, budget: &mut Budget) -> Outcome {
    for (position, item) in items {
        if equal(item, wanted, budget)? {
            return Ok(position.into());
        }
    }
    Ok(Value::Int(-1))
}

fn flattened(items: &[Value], depth: i64, budget: &mut Budget) -> Outcome<Vec<Value>> {
    budget.spend(items.len())?;
    let mut flat = Vec::new();
    for item in items {
        match known(item)? {
            Value::List(inner) if depth > 0 && inner.is_partial => return Err(Stop::Unknown),
            Value::List(inner) if depth > 0 => flat.extend(flattened(&inner.items, depth - 1, budget)?),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}
