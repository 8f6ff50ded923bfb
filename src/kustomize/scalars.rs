//! Scalars as kustomize has them: YAML 1.2 text whose quotes and type outlive an edit.

use std::sync::Arc;

use smol_str::SmolStr;

use super::problem::{Outcome, failed};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::yaml::has_indicator;
use crate::yaml::{Node, Style, Value, reads_as_string};

/// The text of a scalar as it was written. A collection has none.
pub(super) fn text(node: &Node) -> SmolStr {
    match (&node.value, node.style()) {
        (Value::Str(text), _) => text.clone(),
        (Value::Null, Style::Omitted) => SmolStr::default(),
        (Value::Null, Style::Tilde) => SmolStr::new_static("~"),
        (Value::Null, _) => SmolStr::new_static("null"),
        _ => node.scalar_text().unwrap_or_default(),
    }
}

/// Like [`text`], but null and absence are empty.
pub(super) fn text_or_empty(node: Option<&Node>) -> SmolStr {
    node.and_then(Node::scalar_text).unwrap_or_default()
}

/// One of parbake's selectors, which stands for a value of any type. Where kustomize would fail on it, or make empty
/// text of it, it is left for later.
pub(super) fn is_selector(node: &Node) -> bool {
    node.as_map().is_some_and(|map| map.len() == 1) && node.at(&["selector", "kind"]).is_some()
}

/// Null, `{}` or `[]`.
pub(super) fn is_blank(node: &Node) -> bool {
    node.is_null() || (node.is_collection() && node.children().next().is_none())
}

pub(super) fn is_quoted(node: &Node) -> bool {
    match node.style() {
        Style::Quoted | Style::Folded => true,
        Style::Usual | Style::Shared(_) => node.as_str().is_some_and(|text| !reads_as_string(text)),
        _ => false,
    }
}

pub(super) fn is_date(text: &str) -> bool {
    text.as_bytes().get(4) == Some(&b'-')
        && !reads_as_string(text)
        && Node::plain(text, Origin::NONE).as_str().is_some()
}

/// Such as `yes`, which only YAML 1.1 takes for a boolean.
fn is_old_boolean(node: &Node) -> bool {
    node.as_bool().is_some() && text(node).len() < "true".len()
}

/// Text that is to take the type that it looks like.
pub(super) fn untyped(text: impl Into<SmolStr>, origin: Origin) -> Node {
    let text = text.into();
    let style = if reads_as_string(&text) { Style::Usual } else { Style::Untyped };
    Node::new(text, origin).styled(style)
}

/// What `new` becomes in the place of `old`. Quotes stay with the field, so they turn a number into a string.
pub(super) fn in_style_of(old: &Node, new: Node) -> Node {
    match new.as_str() {
        _ if new.is_collection() || new.is_null() => new,
        _ if old.style() == Style::Folded => new.with_value(text(&new)).styled(Style::Folded),
        _ if is_quoted(old) => new.with_value(text(&new)).styled(Style::Quoted),
        Some(_) if matches!(new.style(), Style::Untyped | Style::Mistyped) => new,
        Some(text) if reads_as_string(text) => new.styled(Style::Usual),
        Some(_) => new.styled(Style::Plain),
        None => new,
    }
}

/// `new` in a field that keeps the type of `old`.
pub(super) fn in_type_of(old: &Node, new: &str, origin: Origin) -> Node {
    let read = Node::plain(new, origin);
    let fits = match (&old.value, &read.value) {
        (Value::Str(_), _) => {
            let style = if old.style() == Style::Mistyped { Style::Untyped } else { old.style() };
            let node = Node::new(new, origin);
            return if style == Style::Usual { in_style_of(old, node) } else { node.styled(style) };
        }
        (Value::Null, Value::Null) => true,
        (Value::Bool(_), Value::Bool(_)) => !is_old_boolean(&read),
        (Value::Int(_) | Value::UInt(_) | Value::Float(_), Value::Int(_) | Value::UInt(_)) => true,
        (Value::Float(_), Value::Float(_)) => true,
        _ => false,
    };
    if fits { read } else { Node::new(new, origin).styled(Style::Mistyped) }
}

/// Puts `new` into `slot`. If other fields share the old value, the new one is returned for [`spread`].
pub(super) fn overwrite(slot: &mut Node, new: Node) -> Option<Node> {
    let shared = matches!(slot.style(), Style::Shared(_)) && !new.is_collection() && !new.is_null();
    *slot = if shared { new.styled(slot.style()) } else { new };
    shared.then(|| slot.clone())
}

/// Kustomize puts one value into all the fields that get a common label, so a later change to one is a change to all.
pub(super) fn spread(root: &mut Node, value: &Node) {
    let _ = rewrite(root, &|node| node.style() == value.style(), &mut |node| {
        *node = value.clone();
        Ok(())
    });
}

pub(super) fn any(node: &Node, wanted: &impl Fn(&Node) -> bool) -> bool {
    match &node.value {
        Value::List(items) => items.iter().any(|item| any(item, wanted)),
        Value::Map(map) => map.entries().iter().any(|entry| any(&entry.value, wanted)),
        _ => wanted(node),
    }
}

/// Changes the scalar values that are `wanted`, and copies no shared collection that has none.
pub(super) fn rewrite(
    node: &mut Node,
    wanted: &impl Fn(&Node) -> bool,
    change: &mut impl FnMut(&mut Node) -> Outcome<()>,
) -> Outcome<()> {
    let is_shared = match &node.value {
        Value::List(items) => Arc::strong_count(items) > 1,
        Value::Map(map) => Arc::strong_count(map) > 1,
        _ => return if wanted(node) { change(node) } else { Ok(()) },
    };
    if is_shared && !any(node, wanted) {
        return Ok(());
    }
    match &mut node.value {
        Value::List(items) => Arc::make_mut(items).iter_mut().try_for_each(|item| rewrite(item, wanted, change)),
        Value::Map(map) => Arc::make_mut(map).values_mut().try_for_each(|value| rewrite(value, wanted, change)),
        _ => Ok(()),
    }
}

/// Calls `visit` on every node of a tree that has just been read, keys included.
pub(super) fn for_each_node(node: &mut Node, visit: &mut impl FnMut(&mut Node)) {
    visit(node);
    match &mut node.value {
        Value::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| for_each_node(item, visit)),
        Value::Map(map) => {
            for entry in Arc::make_mut(map).entries_mut() {
                visit(&mut entry.key);
                for_each_node(&mut entry.value, visit);
            }
        }
        _ => {}
    }
}

/// Gives a tree from the YAML 1.1 reader the meaning that it has in kustomize's resources.
pub(super) fn reinterpret(root: &mut Node) {
    for_each_node(root, &mut |node| match &node.value {
        Value::Bool(_) if is_old_boolean(node) => *node = node.with_value(text(node)).styled(Style::Plain),
        Value::Str(text) if is_date(text) && node.style() == Style::Usual => {
            *node = node.clone().styled(Style::Untyped);
        }
        _ => {}
    });
}

/// Settles the type of each scalar, as kustomize does by writing an object and reading it again.
pub(super) fn settle(root: &mut Node) -> Outcome<()> {
    let is_unsettled = |node: &Node| {
        matches!(node.value, Value::Float(_))
            || matches!(node.style(), Style::Folded | Style::Untyped | Style::Mistyped | Style::Shared(_))
    };
    rewrite(root, &is_unsettled, &mut |node| settled(node).map(|value| *node = node.with_value(value)))
}

/// [`settle`], after which only the quotes that are needed remain.
pub(super) fn through_json(root: &mut Node) -> Outcome<()> {
    settle(root)?;
    let is_odd = |node: &Node| match node.as_str() {
        Some(text) => (node.style() == Style::Usual) == needs_quotes(text),
        None => node.is_null() || node.scalar_text() != Node::from(node.value.clone()).scalar_text(),
    };
    rewrite(root, &is_odd, &mut |node| {
        let style = if node.as_str().is_some_and(needs_quotes) { Style::Quoted } else { Style::Usual };
        *node = node.clone().styled(style);
        Ok(())
    })
}

pub(super) fn needs_quotes(text: &str) -> bool {
    has_indicator(text) || text.contains(char::is_control) || !reads_as_string(text)
}

fn settled(node: &Node) -> Outcome<Value> {
    Ok(match (&node.value, node.style()) {
        (Value::Float(number), _) if !number.is_finite() => {
            let problem = Diagnostic::error(Code::NotJson, node.origin, "JSON has no such number");
            return Err(problem.with_hint("put it in quotes"));
        }
        (Value::Float(number), _) if number.fract() == 0.0 => {
            let digits = number.to_string();
            digits.parse().map(Value::Int).or_else(|_| digits.parse().map(Value::UInt)).unwrap_or(Value::Float(*number))
        }
        (Value::Str(text), Style::Folded) => refolded(text).into(),
        (Value::Str(text), Style::Untyped) if is_date(text) => full_date(text).into(),
        (Value::Str(text), Style::Untyped) => match Node::plain(text, node.origin) {
            read if is_old_boolean(&read) => node.value.clone(),
            read => settled(&read)?,
        },
        (_, Style::Mistyped) => {
            let message = "a replacement puts text into a field that holds a number, a boolean or null";
            return Err(failed(node.origin, message, "give the field a string to be replaced, such as \"\""));
        }
        (value, _) => value.clone(),
    })
}

/// RFC 3339, as Go writes a time.
fn full_date(text: &str) -> String {
    let (date, clock) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:0:0"));
    let (time, zone) = clock.split_at(clock.find(['Z', '+', '-']).unwrap_or(clock.len()));
    let (time, fraction) = time.trim_start().split_once(['.', ',']).unwrap_or((time.trim_start(), ""));
    let padded = |parts: &str, separator: &str| {
        parts.split(separator).map(|part| format!("{part:0>2}")).collect::<Vec<_>>().join(separator)
    };
    let fraction = fraction[..fraction.len().min(9)].trim_end_matches('0');
    let zone = if matches!(zone, "" | "+00:00" | "-00:00") { "Z" } else { zone };
    format!("{}T{}{}{fraction}{zone}", padded(date, "-"), padded(time, ":"), if fraction.is_empty() { "" } else { "." })
}

/// Kustomize's YAML library does not write a `>` block so that it reads the same. A line gains a break before an
/// indented one; and if the first line is indented, the others are folded once more.
fn refolded(text: &str) -> String {
    let is_special = |c: char| (c.is_control() && !matches!(c, '\n' | '\t')) || c > '\u{FFFD}';
    if text.contains(" \n") || text.ends_with(' ') || text.contains(is_special) {
        return text.to_owned();
    }
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let mut rest = text.trim_start_matches('\n');
    let (mut out, starts_indented) = (text[..text.len() - rest.len()].to_owned(), is_indented(rest));
    while let Some(end) = rest.find('\n') {
        let (line, next) = (&rest[..end], rest[end..].trim_start_matches('\n'));
        let breaks = rest.len() - end - next.len();
        let folds = !next.is_empty() && !is_indented(next);
        let kept = match (is_indented(line), starts_indented) {
            (false, false) if !folds && (!next.is_empty() || breaks > 1) => breaks + 1,
            (false, true) if folds => breaks - 1,
            _ => breaks,
        };
        out.extend([line, if kept == 0 { " " } else { "" }, &"\n".repeat(kept)]);
        rest = next;
    }
    out + rest
}
