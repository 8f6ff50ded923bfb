//! Lists. No function changes its argument.

use std::borrow::Cow;

use super::numbers::to_integer;
use super::strings::to_strings;
use crate::gotemplate::Param::{Any, Int};
use crate::gotemplate::value::{Kind, List, Type, Value, types};
use crate::gotemplate::{Budget, Function, Result, Run, fmt, function};

static CHUNKS: Type = Type::new("[][]interface {}", Kind::Slice);

pub(super) static FUNCTIONS: &[Function] = &[
    function("list tuple", &[], |_, a| Ok(a.to_vec().into())).variadic(Any),
    function("append push mustAppend mustPush", &[Any, Any], |_, a| Ok([&items(&a[0])?, &a[1..]].concat().into())),
    function("prepend mustPrepend", &[Any, Any], |_, a| Ok([&a[1..], &items(&a[0])?].concat().into())),
    function("first mustFirst", &[Any], |_, a| Ok(items(&a[0])?.first().cloned().unwrap_or(Value::Nil))),
    function("last mustLast", &[Any], |_, a| Ok(items(&a[0])?.last().cloned().unwrap_or(Value::Nil))),
    function("rest mustRest", &[Any], |_, a| Ok(or_nil(items(&a[0])?.split_first().map(|(_, rest)| rest.to_vec())))),
    function("initial mustInitial", &[Any], |_, a| {
        Ok(or_nil(items(&a[0])?.split_last().map(|(_, rest)| rest.to_vec())))
    }),
    function("reverse mustReverse", &[Any], |_, a| Ok(types::SLICE.list(items(&a[0])?.iter().rev().cloned()))),
    function("compact mustCompact", &[Any], |_, a| {
        Ok(types::SLICE.list(items(&a[0])?.iter().filter(|item| item.is_true()).cloned()))
    }),
    function("uniq mustUniq", &[Any], |run, a| filtered(&a[0], |kept, item| holds(kept, item, &run.budget))),
    function("without mustWithout", &[Any], |run, a| filtered(&a[0], |_, item| holds(&a[1..], item, &run.budget)))
        .variadic(Any),
    function("has mustHas", &[Any, Any], |run, a| {
        Ok((!a[1].is_nil() && holds(&items(&a[1])?, &a[0], &run.budget)?).into())
    }),
    function("slice mustSlice", &[Any], slice).variadic(Any),
    function("concat", &[], concatenate).variadic(Any),
    function("chunk mustChunk", &[Int, Any], chunk),
    function("sortAlpha", &[Any], sort),
];

fn items(list: &Value) -> Result<Cow<'_, [Value]>> {
    list.items().ok_or_else(|| format!("expected a list; got {}", list.type_name()).into())
}

fn or_nil(items: Option<Vec<Value>>) -> Value {
    items.map_or_else(|| List::new(&types::NIL_SLICE, Vec::new()).into(), Value::from)
}

fn holds(items: &[Value], wanted: &Value, budget: &Budget) -> Result<bool> {
    items
        .iter()
        .map(|item| item.deep_equals(wanted, budget, 0))
        .find(|equal| !matches!(equal, Ok(false)))
        .unwrap_or(Ok(false))
}

/// `is_dropped` gets the items kept so far, and the next.
fn filtered(list: &Value, is_dropped: impl Fn(&[Value], &Value) -> Result<bool>) -> Result<Value> {
    let mut kept = Vec::new();
    for item in items(list)?.iter() {
        if !is_dropped(&kept, item)? {
            kept.push(item.clone());
        }
    }
    Ok(kept.into())
}

fn slice(_: &mut Run, a: &[Value]) -> Result<Value> {
    let items = items(&a[0])?;
    let (start, end) = (a.get(1).map_or(0, to_integer), a.get(2).map_or(items.len() as i64, to_integer));
    match (&a[0], items.get(start as usize..end as usize)) {
        _ if items.is_empty() => Ok(Value::Nil),
        (_, None) => Err("slice index out of bounds".into()),
        (Value::Bytes(bytes), _) => Ok(Value::Bytes(bytes[start as usize..end as usize].into())),
        (list, Some(part)) => Ok(List::new(list.of(), part.to_vec()).into()),
    }
}

fn concatenate(run: &mut Run, a: &[Value]) -> Result<Value> {
    let mut all = Vec::new();
    for list in a {
        all.extend_from_slice(&items(list)?);
        run.budget.afford(all.len(), size_of::<Value>())?;
    }
    Ok(or_nil(Some(all).filter(|all| !all.is_empty())))
}

fn chunk(run: &mut Run, a: &[Value]) -> Result<Value> {
    let items = items(&a[1])?;
    run.budget.allocate(size_of_val(&*items))?;
    match a[0].integer() {
        size @ 1.. => Ok(CHUNKS.list(items.chunks(size as usize).map(<[Value]>::to_vec))),
        size if size < 0 && (2..=size.unsigned_abs().saturating_add(1)).contains(&(items.len() as u64)) => {
            Ok(List::new(&CHUNKS, Vec::new()).into())
        }
        _ => Err("the size must be above 0".into()),
    }
}

fn sort(run: &mut Run, a: &[Value]) -> Result<Value> {
    if a[0].of().kind != Kind::Slice {
        return Ok(types::STRINGS.list([fmt::to_text(&a[0], &run.budget)?]));
    }
    let texts = to_strings(run, a)?;
    let mut sorted = items(&texts)?.into_owned();
    run.budget.step(sorted.len())?;
    sorted.sort_by(|a, b| a.str().cmp(b.str()));
    Ok(List::new(texts.of(), sorted).into())
}
