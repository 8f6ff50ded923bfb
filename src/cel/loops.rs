//! The macros that range over a list or a map.

use super::operators::{self, truth};
use super::outcome::{Junction, Outcome, Stop};
use super::syntax::{Expr, Macro};
use super::value::{List, Map, Value};

/// Evaluates an expression with the macro's variables bound to these values.
type Step<'a> = dyn FnMut(&[&Value], &Expr) -> Outcome + 'a;

/// `steps` are the body, with perhaps a filter before it.
pub(super) fn run(kind: Macro, has_two_variables: bool, range: &Value, steps: &[Expr], eval: &mut Step) -> Outcome {
    let (count, is_partial) = match range {
        Value::List(list) => (list.items.len(), list.is_partial),
        Value::Map(map) => (map.entries().len(), !map.has_all_keys()),
        _ => return Err(Stop::MISMATCH),
    };
    let Some((body, filter)) = steps.split_last() else { return Err(Stop::MISMATCH) };
    // The index or key, and the value.
    let pair = |position: usize| match range {
        Value::Map(map) => (map.entries()[position].0.clone(), &map.entries()[position].1),
        _ => (position.into(), &range.items()[position]),
    };
    let only = |position| if matches!(range, Value::Map(_)) { pair(position).0 } else { pair(position).1.clone() };
    let mut eval = |position: usize, step: &Expr| match pair(position) {
        (key, value) if has_two_variables => eval(&[&key, value], step),
        _ => eval(&[&only(position)], step),
    };
    if let Macro::All | Macro::Exists = kind {
        let outcomes = (0..count).map(|position| truth(eval(position, body)));
        let unseen = is_partial.then_some(Err(Stop::Unknown));
        return Junction::of(kind == Macro::Exists, outcomes.chain(unseen)).map(Value::Bool);
    }

    let mut results = Vec::new();
    for position in 0..count {
        if filter.first().map_or(Ok(true), |filter| truth(eval(position, filter)))? {
            results.push((position, eval(position, body)?));
        }
    }
    let list = |items| {
        let mut list = List::new(items);
        list.is_partial = is_partial;
        Ok(list.into())
    };
    let chosen = |results: Vec<(usize, Value)>| {
        let kept = results.into_iter().map(|(position, flag)| Ok(truth(Ok(flag))?.then(|| only(position))));
        kept.filter_map(Result::transpose).collect::<Outcome<Vec<_>>>()
    };
    match kind {
        Macro::List => list(results.into_iter().map(|(_, value)| value).collect()),
        Macro::Filter => list(chosen(results)?),
        _ if is_partial => Err(Stop::Unknown),
        Macro::Map => {
            Ok(Map::new(results.into_iter().map(|(position, value)| (pair(position).0, value)).collect()).into())
        }
        Macro::MapEntry => merged(results.iter().map(|(_, entries)| entries)),
        Macro::SortBy => {
            operators::sort(&mut results, |(_, key)| key)?;
            list(results.into_iter().map(|(position, _)| only(position)).collect())
        }
        Macro::All | Macro::Exists | Macro::ExistsOne => Ok((chosen(results)?.len() == 1).into()),
    }
}

fn merged<'v>(maps: impl Iterator<Item = &'v Value>) -> Outcome {
    let mut entries = Vec::new();
    for map in maps {
        match map {
            Value::Map(map) if map.has_all_keys() => entries.extend_from_slice(map.entries()),
            Value::Map(_) => return Err(Stop::Unknown),
            _ => return Err(Stop::MISMATCH),
        }
    }
    let (count, map) = (entries.len(), Map::new(entries));
    if map.entries().len() == count { Ok(map.into()) } else { Err(Stop::error("a map would have one key twice")) }
}
