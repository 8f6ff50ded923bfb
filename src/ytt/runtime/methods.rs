//! The methods of strings, lists and dicts whose behaviour in the `starlark` crate is not ytt's.
//!
//! Generated code calls these with the receiver first. A receiver of another type gets its own method.

use starlark::values::Value;
use starlark::values::list::AllocList;
use starlark::values::tuple::TupleRef;

use super::globals::entries;
use super::native::Body;
use super::operators::{FRESH_ITEM, footprint};
use super::{Call, Evaluator, Session, formatting};
use crate::yaml::binary;
use crate::ytt::fault::Outcome;

/// The name, the receiver's type, and a body that finds the receiver in [`Call::state`].
pub(super) const METHODS: &[(&str, &str, Body)] = &[
    ("format", "string", |call, eval| Ok(eval.heap().alloc(formatting::format(call.text(call.state)?, call, eval)?))),
    ("join", "string", join),
    ("replace", "string", replace),
    ("strip", "string", strip),
    ("lstrip", "string", strip),
    ("rstrip", "string", strip),
    ("split", "string", split),
    ("rsplit", "string", split),
    ("splitlines", "string", split_lines),
    ("startswith", "string", has_affix),
    ("endswith", "string", has_affix),
    ("elems", "string", |call, eval| characters(call, "elems", eval)),
    ("codepoints", "string", |call, eval| characters(call, "elems", eval)),
    ("codepoint_ords", "string", |call, eval| characters(call, "codepoints", eval)),
    ("elem_ords", "string", |call, eval| {
        let bytes = binary::to_bytes(call.text(call.state)?);
        Ok(eval.heap().alloc(AllocList(bytes.iter().map(|byte| i32::from(*byte)))))
    }),
    ("pop", "list", pop),
    ("extend", "list", |call, eval| {
        let [items] = call.exactly()?;
        Session::reserve(footprint(call.state).saturating_add(footprint(items)), eval)?;
        delegate(call, call.name, &[items], eval)
    }),
    ("update", "dict", |call, eval| {
        let ([], [source]) = call.between()?;
        let additions = eval.heap().alloc(entries(call, source, eval)?);
        delegate(call, call.name, &[additions], eval)
    }),
];

pub(super) fn is_rerouted(name: &str) -> bool {
    METHODS.iter().any(|(method, ..)| *method == name)
}

/// Runs the method whose index in [`METHODS`] is the call's state.
pub(super) fn dispatch<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let method = call.state.unpack_i32().and_then(|index| METHODS.get(usize::try_from(index).ok()?));
    let (Some((name, receiver_type, body)), Some((receiver, arguments))) = (method, call.positional.split_first())
    else {
        return Err(call.wrong_count("more"));
    };
    if receiver.get_type() == *receiver_type {
        return body(&Call { name, state: *receiver, positional: arguments.into(), named: call.named.clone() }, eval);
    }
    call.forward(receiver.get_attr_error(name, eval.heap())?, arguments, eval)
}

fn delegate<'v>(
    call: &Call<'v>,
    method: &str,
    arguments: &[Value<'v>],
    eval: &mut Evaluator<'v, '_, '_>,
) -> Outcome<Value<'v>> {
    Ok(eval.eval_function(call.state.get_attr_error(method, eval.heap())?, arguments, &[])?)
}

/// A list, since the `starlark` crate cannot unpack its own iterators into variables.
fn characters<'v>(call: &Call<'v>, method: &str, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    Session::reserve(footprint(call.state).saturating_mul(size_of::<Value>()), eval)?;
    let items: Vec<_> = delegate(call, method, &call.positional, eval)?.iterate(eval.heap())?.collect();
    Ok(eval.heap().alloc(AllocList(items)))
}

/// A count of replacements or splits, where a negative one means all.
fn at_most<'v>(call: &Call<'v>, count: Option<Value<'v>>) -> Outcome<Option<usize>> {
    call.keywords([])?;
    Ok(count.map(|count| call.integer(count)).transpose()?.and_then(|count| usize::try_from(count).ok()))
}

fn join<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (separator, [items]) = (call.text(call.state)?, call.exactly()?);
    let pieces = items.iterate(eval.heap())?.map(|item| call.text(item)).collect::<Outcome<Vec<_>>>()?;
    Session::reserve(pieces.iter().map(|piece| piece.len() + separator.len()).sum(), eval)?;
    Ok(eval.heap().alloc(pieces.join(separator)))
}

fn replace<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let ([old, new], [count]) = call.between()?;
    let (text, old, new) = (call.text(call.state)?, call.text(old)?, call.text(new)?);
    let count = text.matches(old).take(at_most(call, count)?.unwrap_or(usize::MAX)).count();
    Session::reserve(count.saturating_mul(new.len()).saturating_add(text.len()), eval)?;
    Ok(eval.heap().alloc(text.replacen(old, new, count)))
}

fn strip<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (([], [set]), []) = (call.between()?, call.keywords([])?);
    let (text, set) = (call.text(call.state)?, set.map_or(Ok(""), |set| call.text(set))?);
    let unwanted = |c: char| if set.is_empty() { c.is_whitespace() } else { set.contains(c) };
    Ok(eval.heap().alloc(match call.name {
        "lstrip" => text.trim_start_matches(unwanted),
        "rstrip" => text.trim_end_matches(unwanted),
        _ => text.trim_matches(unwanted),
    }))
}

fn split<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let ([], [separator, count]) = call.between()?;
    let count = at_most(call, count)?;
    let Some(separator) = separator.filter(|separator| !separator.is_none()) else {
        return delegate(call, call.name, &call.positional, eval);
    };
    let (text, separator) = (call.text(call.state)?, call.text(separator)?);
    if separator.is_empty() {
        return Err(call.failure("the separator is empty"));
    }
    Session::reserve(text.matches(separator).count().saturating_mul(FRESH_ITEM), eval)?;
    // Even from the right, separators are found from the left. That matters where they overlap.
    let mut cuts: Vec<usize> = text.match_indices(separator).map(|(at, _)| at).collect();
    let kept = count.unwrap_or(usize::MAX).min(cuts.len());
    if call.name == "split" {
        cuts.truncate(kept)
    } else {
        drop(cuts.drain(..cuts.len() - kept))
    }
    let starts = std::iter::once(0).chain(cuts.iter().map(|cut| cut + separator.len()));
    let ends = cuts.iter().copied().chain([text.len()]);
    let pieces: Vec<&str> = starts.zip(ends).map(|(start, end)| &text[start..end]).collect();
    Ok(eval.heap().alloc(AllocList(pieces)))
}

/// Only `\n` ends a line.
fn split_lines<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let (([], [keep_ends]), []) = (call.between()?, call.keywords([])?);
    let (text, keep_ends) = (call.text(call.state)?, call.flag(keep_ends, false)?);
    Session::reserve(text.matches('\n').count().saturating_mul(FRESH_ITEM), eval)?;
    let lines = text.split_inclusive('\n').map(|line| if keep_ends { line } else { line.trim_end_matches('\n') });
    Ok(eval.heap().alloc(AllocList(lines)))
}

fn has_affix<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let ([affix], bounds) = call.between()?;
    let [start, end] = bounds.map(|bound| bound.filter(|bound| !bound.is_none()));
    let text =
        call.text(if start.or(end).is_some() { call.state.slice(start, end, None, eval.heap())? } else { call.state })?;
    for affix in TupleRef::from_value(affix).map_or(std::slice::from_ref(&affix), TupleRef::content) {
        let affix = call.text(*affix)?;
        if if call.name == "startswith" { text.starts_with(affix) } else { text.ends_with(affix) } {
            return Ok(Value::new_bool(true));
        }
    }
    Ok(Value::new_bool(false))
}

fn pop<'v>(call: &Call<'v>, eval: &mut Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    let ([], [index]) = call.between()?;
    let index = index.map_or(Ok(-1), |index| call.integer(index))?;
    let index = if index < 0 { index + i64::from(call.state.length()?) } else { index };
    delegate(call, call.name, &[eval.heap().alloc(index)], eval)
}
