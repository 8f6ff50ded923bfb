//! Strategic merge, as kustomize does it.
//!
//! The whole object is visited, also where the patch says nothing: a key with no value is dropped there, and items with
//! the same merge key collapse.

use rustc_hash::FxHashSet;

use super::items;
use crate::diagnostic::Diagnostic;
use crate::kustomize::problem::{Outcome, failed, ignored};
use crate::kustomize::scalars::{self, in_style_of, text};
use crate::kustomize::schema::{Schemas, Shape};
use crate::yaml::{Entry, Map, Node, Style, Value};

const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Merge,
    Replace,
    Delete,
}

/// The directive of a map, or of a list that has an item with nothing else. For a list, also that item's position.
pub(super) fn directive(patch: &Node) -> Outcome<(Directive, Option<usize>)> {
    let position = patch.as_list().and_then(|items| {
        items.iter().position(|item| item.get(DIRECTIVE).is_some()).filter(|at| items[*at].children().count() == 1)
    });
    let holder = position.and_then(|at| patch.children().nth(at)).unwrap_or(patch);
    let Some(written) = holder.get(DIRECTIVE) else { return Ok((Directive::Merge, None)) };
    match written.as_str() {
        Some("merge") => Ok((Directive::Merge, position)),
        Some("replace") => Ok((Directive::Replace, position)),
        Some("delete") => Ok((Directive::Delete, position)),
        _ => Err(failed(written.origin, "this is not a directive", "write `$patch: merge`, `replace` or `delete`")),
    }
}

/// `None` if the patch deletes the object.
pub(in crate::kustomize) fn merge(
    object: Node,
    patch: &Node,
    schemas: &Schemas,
    warnings: &mut Vec<Diagnostic>,
) -> Outcome<Option<Node>> {
    let mut merger = Merger { schemas, warnings, shared: Vec::new(), keeps_quotes: true };
    let mut merged = merger.in_place(Some(object), Some(patch), Shape::Unknown)?;
    for value in &merger.shared {
        merged.iter_mut().for_each(|root| scalars::spread(root, value));
    }
    Ok(merged)
}

/// For a chart's values. They are not written out in between, so a field's quotes do not change a new value's type.
pub(in crate::kustomize) fn merge_values(lower: Node, upper: &Node, warnings: &mut Vec<Diagnostic>) -> Outcome<Node> {
    let mut merger = Merger { schemas: &Schemas::default(), warnings, shared: Vec::new(), keeps_quotes: false };
    Ok(merger.merge(Some(lower), Some(upper), Shape::Unknown)?.unwrap_or_default())
}

struct Merger<'a> {
    keeps_quotes: bool,
    schemas: &'a Schemas,
    warnings: &'a mut Vec<Diagnostic>,
    /// The new values of fields that share theirs with others.
    shared: Vec<Node>,
}

impl<'a> Merger<'a> {
    fn shape_of(&self, node: &Node, known: Shape<'a>) -> Shape<'a> {
        if matches!(known, Shape::Unknown) { self.schemas.of(node) } else { known }
    }

    /// Whether a visit without a patch would leave it as it is.
    fn is_stable(&self, node: &Node, shape: Shape<'a>) -> bool {
        match &node.value {
            Value::Map(map) => {
                let shape = self.shape_of(node, shape);
                let field = |entry: &Entry| match entry.value.is_collection() {
                    true => shape.field(entry.key.as_str().unwrap_or_default()),
                    false => Shape::Unknown,
                };
                map.entries().iter().all(|entry| self.is_stable(&entry.value, field(entry)))
            }
            Value::List(list) => shape.merge_keys().is_none_or(|keys| {
                !keys.is_empty()
                    && items::is_regular(list, &items::keys_in_use(&keys, [list, &[]]))
                    && list.iter().all(|item| self.is_stable(item, shape.item()))
            }),
            _ => node.style() != Style::Omitted && !gains_quotes(node),
        }
    }

    /// For a whole object or an item of a list, neither of which `$patch: replace` replaces.
    fn in_place(&mut self, old: Option<Node>, patch: Option<&Node>, shape: Shape<'a>) -> Outcome<Option<Node>> {
        if let (Some(_), Some(patch)) = (&old, patch)
            && directive(patch)?.0 == Directive::Replace
        {
            let message = "kustomize does not replace a whole object or list item, and drops this part of the patch";
            self.warnings.push(ignored(
                patch.origin,
                message,
                "put `$patch: replace` on the fields inside, or use a JSON patch",
            ));
            return Ok(old);
        }
        self.merge(old, patch, shape)
    }

    fn merge(&mut self, old: Option<Node>, patch: Option<&Node>, shape: Shape<'a>) -> Outcome<Option<Node>> {
        let Some(patch) = patch else {
            return match old {
                Some(old) if !self.is_stable(&old, shape) => self.merge_children(old, None, shape),
                stable => Ok(stable),
            };
        };
        let mut old = match old {
            Some(old) if !old.is_null() || (self.keeps_quotes && patch.as_str().is_some()) => old,
            _ => return self.introduce(patch.clone(), shape, false),
        };
        match (&old.value, &patch.value) {
            (_, Value::Null) => Ok(None),
            (Value::List(_), Value::List(_)) if shape.merge_keys().is_none() => Ok(Some(patch.clone())),
            (Value::Map(_), Value::Map(_)) | (Value::List(_), Value::List(_)) => match directive(patch)? {
                (Directive::Delete, _) => Ok(None),
                (Directive::Replace, _) => self.introduce(patch.clone(), self.shape_of(&old, shape), true),
                (Directive::Merge, position) => {
                    self.merge_children(old, Some(&without_directive(patch.clone(), position)), shape)
                }
            },
            _ if scalars::is_selector(&old) || scalars::is_selector(patch) => Ok(Some(patch.clone())),
            _ if old.is_collection() || patch.is_collection() => {
                let message = format!(
                    "the patch has a value of type {} for a field of type {}",
                    patch.type_name(),
                    old.type_name()
                );
                let hint = "check the indentation and dashes; to change a field's type, use a JSON patch";
                Err(failed(patch.origin, message, hint).with_note(old.origin, "the field is here"))
            }
            _ => {
                let new = if self.keeps_quotes { in_style_of(&old, patch.clone()) } else { patch.clone() };
                self.shared.extend(scalars::overwrite(&mut old, new));
                Ok(Some(old))
            }
        }
    }

    /// A part of the patch that has nothing to merge with. Its nulls and directives still count.
    ///
    /// At the top of a new field, `obeys_all` is false: only a map's valid directive is read there.
    fn introduce(&mut self, new: Node, shape: Shape<'a>, obeys_all: bool) -> Outcome<Option<Node>> {
        let (shape, keys) = (self.shape_of(&new, shape), shape.merge_keys());
        if new.as_map().is_none() && (new.as_list().is_none() || keys.is_none()) {
            return Ok(Some(quoted_if_plain(new)).filter(|new| !new.is_null()));
        }
        let mut new = match directive(&new) {
            _ if !obeys_all && new.as_list().is_some() => new,
            Err(_) if !obeys_all => new,
            Err(problem) => return Err(problem),
            Ok((Directive::Delete, _)) => return Ok(None),
            Ok((_, position)) => without_directive(new, position),
        };
        if let Some(map) = new.as_map_mut() {
            for Entry { key, value } in std::mem::take(map.entries_mut()) {
                let field = shape.field(key.as_str().unwrap_or_default());
                self.introduce(value, field, true)?.into_iter().for_each(|value| map.push(key.clone(), value));
            }
        } else if let (Some(list), Some(keys)) = (new.as_list_mut(), keys) {
            self.check_keys(list, &keys);
            *list = self.merge_items(std::mem::take(list), &[], &keys, &mut |merger, item, _| {
                item.map_or(Ok(None), |item| merger.introduce(item, shape.item(), true))
            })?;
        }
        Ok(Some(new))
    }

    /// `patch` has the type of `old`, and no directive of its own.
    fn merge_children(&mut self, mut old: Node, patch: Option<&Node>, shape: Shape<'a>) -> Outcome<Option<Node>> {
        let shape = self.shape_of(&old, shape);
        let shape = patch.map_or(shape, |patch| self.shape_of(patch, shape));
        if let Some(map) = old.as_map_mut() {
            self.merge_fields(map, patch.and_then(Node::as_map), shape)?;
        } else if let (Some(list), Some(keys)) = (old.as_list_mut(), shape.merge_keys()) {
            let given = patch.and_then(Node::as_list).unwrap_or_default();
            self.check_keys(list, &keys);
            self.check_keys(given, &keys);
            *list = self.merge_items(std::mem::take(list), given, &keys, &mut |merger, item, given| {
                merger.in_place(item, given, shape.item())
            })?;
        }
        Ok((old.style() != Style::Omitted).then(|| quoted_if_plain(old)))
    }

    fn merge_fields(&mut self, map: &mut Map, patch: Option<&Map>, shape: Shape<'a>) -> Outcome<()> {
        let given = patch.map_or(&[][..], Map::entries);
        let (mut is_used, mut shared) = (vec![false; given.len()], Vec::new());
        let mut entries = Vec::with_capacity(map.len() + given.len());
        for Entry { key, value } in std::mem::take(map.entries_mut()) {
            let position = patch.and_then(|patch| {
                let by_text = || given.iter().position(|entry| text(&entry.key) == text(&key));
                let may_differ_in_type = key.as_str().is_none_or(|name| !crate::yaml::reads_as_string(name));
                if may_differ_in_type { by_text() } else { patch.position_of(&key) }
            });
            position.into_iter().for_each(|at| is_used[at] = true);
            let (before, field) = (self.shared.len(), shape.field(key.as_str().unwrap_or_default()));
            let merged = self.merge(Some(value), position.map(|at| &given[at].value), field)?;
            shared.extend(self.shared.drain(before..).map(|value| (text(&key), value)));
            entries.extend(merged.map(|value| Entry { key, value }));
        }
        // Of two changes to one shared value, that under the later key in the alphabet holds.
        shared.sort_by(|(a, _), (b, _)| a.cmp(b));
        self.shared.extend(shared.into_iter().map(|(_, value)| value));
        for (at, Entry { key, value }) in given.iter().enumerate() {
            if !is_used[at] && patch.and_then(|patch| patch.position_of(key)) == Some(at) {
                let new = self.merge(None, Some(value), shape.field(key.as_str().unwrap_or_default()))?;
                entries.extend(new.map(|value| Entry { key: key.clone(), value }));
            }
        }
        *map.entries_mut() = entries;
        Ok(())
    }

    fn merge_items(
        &mut self,
        list: Vec<Node>,
        given: &[Node],
        keys: &[&str],
        merge_item: &mut impl FnMut(&mut Self, Option<Node>, Option<&Node>) -> Outcome<Option<Node>>,
    ) -> Outcome<Vec<Node>> {
        if !keys.is_empty() {
            return items::merge(list, given, keys, &mut |item, given| merge_item(self, item, given));
        }
        if let Some(other) = given.iter().chain(&list).find(|item| item.is_collection()) {
            return Err(failed(other.origin, "this list merges as a set of scalars", "remove this item"));
        }
        let mut seen = FxHashSet::default();
        Ok(given.iter().cloned().chain(list).filter(|item| !item.is_null() && seen.insert(text(item))).collect())
    }

    fn check_keys(&mut self, list: &[Node], keys: &[&str]) {
        let is_keyless = |item: &&Node| keys.iter().all(|key| scalars::text_or_empty(item.get(key)).is_empty());
        if let (Some(item), Some(key)) = (list.iter().find(is_keyless), keys.first()) {
            let message =
                format!("this item has no `{key}`, so kustomize drops items of its list when it merges a patch");
            self.warnings
                .push(ignored(item.origin, message, format!("give it a `{key}`, or remove it")).without_excerpt());
        }
    }
}

fn without_directive(mut patch: Node, position: Option<usize>) -> Node {
    if let Some((position, items)) = position.and_then(|position| Some((position, patch.as_list_mut()?))) {
        let written = items[position].get(DIRECTIVE).cloned();
        items.retain(|item| item.get(DIRECTIVE) != written.as_ref() && !scalars::is_blank(item));
    } else if patch.get(DIRECTIVE).is_some() {
        patch.make_map().remove(DIRECTIVE);
    }
    patch
}

/// Whether it is text without quotes that looks like another type.
fn gains_quotes(node: &Node) -> bool {
    let is_ambiguous = |text: &str| !text.is_empty() && !scalars::is_date(text) && !crate::yaml::reads_as_string(text);
    node.style() == Style::Plain || (node.style() == Style::Untyped && node.as_str().is_some_and(is_ambiguous))
}

fn quoted_if_plain(node: Node) -> Node {
    if gains_quotes(&node) { node.styled(Style::Quoted) } else { node }
}
