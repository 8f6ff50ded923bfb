//! The order and identity of items in a list that merges by key.
//!
//! Where every item has its keys and no two agree, the patch's items come first and the others follow. Otherwise
//! kustomize loses and moves items in ways that users' output depends on, and [`irregular`] does the same.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::kustomize::problem::{Outcome, failed};
use crate::kustomize::scalars::{is_blank, text, text_or_empty};
use crate::kustomize::schema::Keys;
use crate::yaml::Node;

/// An item's value for each key. One that it lacks is empty.
type Values = SmallVec<[SmolStr; 2]>;

/// Merges one item of the list with one of the patch. `None` deletes it.
pub(super) type MergeItem<'a> = dyn FnMut(Option<Node>, Option<&Node>) -> Outcome<Option<Node>> + 'a;

fn values_of(item: &Node, keys: &[&str]) -> Values {
    keys.iter().map(|key| text_or_empty(item.get(key))).collect()
}

/// The keys that some item has, or all if none has any.
pub(super) fn keys_in_use<'k>(keys: &[&'k str], lists: [&[Node]; 2]) -> Keys<'k> {
    let is_used = |key: &&str| lists.iter().copied().flatten().any(|item| !text_or_empty(item.get(key)).is_empty());
    let used: Keys = keys.iter().copied().filter(is_used).collect();
    if used.is_empty() { keys.into() } else { used }
}

pub(super) fn is_regular(items: &[Node], keys: &[&str]) -> bool {
    let mut seen = FxHashSet::with_capacity_and_hasher(if items.len() > 1 { items.len() } else { 0 }, FxBuildHasher);
    let mut values = items.iter().map(|item| values_of(item, keys));
    values.all(|values| values.iter().all(|value| !value.is_empty()) && (items.len() == 1 || seen.insert(values)))
}

pub(super) fn merge(
    items: Vec<Node>,
    patch: &[Node],
    all_keys: &[&str],
    merge_item: &mut MergeItem,
) -> Outcome<Vec<Node>> {
    let keys = &*keys_in_use(all_keys, [&items, patch]);
    if !is_regular(&items, keys) || !is_regular(patch, keys) {
        let used = |values: Values| {
            values.into_iter().zip(all_keys).filter(|(_, key)| keys.contains(key)).map(|(value, _)| value).collect()
        };
        let identities = identities(&items, patch, all_keys).into_iter().map(used).collect();
        return irregular(items, patch.to_vec(), keys, identities, merge_item);
    }
    let positions: FxHashMap<Values, usize> =
        patch.iter().enumerate().map(|(at, item)| (values_of(item, keys), at)).collect();
    let (mut patched, mut others) = (vec![None; patch.len()], Vec::with_capacity(items.len()));
    for item in items {
        let position = positions.get(&values_of(&item, keys)).copied();
        let merged = merge_item(Some(item), position.map(|at| &patch[at]))?;
        match position {
            Some(at) if keys.len() == 1 => patched[at] = Some(merged),
            // With several keys, an item that exists keeps its place.
            Some(at) => {
                patched[at] = Some(None);
                others.extend(merged);
            }
            None => others.extend(merged),
        }
    }
    let mut merged = Vec::with_capacity(patch.len() + others.len());
    for (done, given) in patched.into_iter().zip(patch) {
        merged.extend(done.map_or_else(|| merge_item(None, Some(given)), Ok)?);
    }
    merged.append(&mut others);
    Ok(merged)
}

/// The identities in the patch and then in the list. One that lacks a key takes it from one that agrees on the rest.
fn identities(items: &[Node], patch: &[Node], keys: &[&str]) -> Vec<Values> {
    let mut seen = FxHashSet::default();
    let mut all: Vec<Values> = patch
        .iter()
        .chain(items)
        .map(|item| values_of(item, keys))
        .filter(|values| seen.insert(values.clone()))
        .collect();
    for one in (0..all.len()).filter(|_| keys.len() > 1) {
        let own = all[one].clone();
        for other in 0..all.len() {
            let pairs = || own.iter().zip(&all[other]);
            if pairs().any(|(a, b)| a == b) && pairs().all(|(a, b)| a == b || a.is_empty() || b.is_empty()) {
                let joined: Values = pairs().map(|(a, b)| a.max(b).clone()).collect();
                (all[one], all[other]) = (joined.clone(), joined);
            }
        }
    }
    all
}

fn irregular(
    mut items: Vec<Node>,
    mut patch: Vec<Node>,
    keys: &[&str],
    identities: Vec<Values>,
    merge_item: &mut MergeItem,
) -> Outcome<Vec<Node>> {
    let mut merged = Vec::new();
    for values in identities {
        let is_keyless = values.iter().all(SmolStr::is_empty);
        let is_it = |item: &Node| {
            let mut compared = keys.iter().zip(&values).filter(|(_, value)| is_keyless || !value.is_empty());
            compared.all(|(key, value)| item.get(key).is_some_and(|own| text(own) == *value))
        };
        let (old, given) = (items.iter().position(is_it), patch.iter().position(is_it));
        let new = match (old, given) {
            (None, None) => None,
            _ => merge_item(old.map(|at| items[at].clone()), given.map(|at| &patch[at]))?,
        };
        // A directive is obeyed once, though an identity may come up twice.
        given.and_then(|at| patch[at].as_map_mut()?.remove("$patch"));
        match new {
            None => put(&mut items, keys, &values, None)?,
            Some(new) => {
                old.into_iter().for_each(|at| items[at] = new.clone());
                put(&mut merged, keys, &values, Some(new))?;
            }
        }
    }
    for item in items {
        check_map(&item, keys)?;
        let values: Values = keys.iter().filter_map(|key| item.get(key)).map(text).collect();
        if values.is_empty() {
            merged.clear();
        } else {
            merged.extend(std::iter::repeat_n(item.clone(), keys.len() - values.len()));
        }
        if keys.len() > 1 {
            put(&mut merged, keys, &values, None)?;
        }
        put(&mut merged, keys, &values, Some(item))?;
    }
    Ok(merged)
}

fn check_map(item: &Node, keys: &[&str]) -> Outcome<()> {
    if item.is_null() || item.as_map().is_some() {
        return Ok(());
    }
    let message =
        format!("the items of this list merge by `{}`, but this is of type {}", keys.join("` and `"), item.type_name());
    Err(failed(item.origin, message, "write each item as a map"))
}

/// Replaces or removes every item that has `values`, where an empty one stands for any. With no such item, appends.
fn put(items: &mut Vec<Node>, keys: &[&str], values: &[SmolStr], new: Option<Node>) -> Outcome<()> {
    let mut is_found = false;
    for item in std::mem::take(items).into_iter().filter(|item| !is_blank(item) || item.as_list().is_some()) {
        if values.first().is_some_and(SmolStr::is_empty) {
            check_map(&item, keys)?;
        }
        let agrees =
            |(key, value): (&&str, &SmolStr)| item.get(key).is_some_and(|own| value.is_empty() || text(own) == *value);
        if !values.is_empty() && keys.iter().zip(values).all(agrees) {
            is_found = true;
            items.extend(new.clone());
        } else {
            items.push(item);
        }
    }
    items.extend(new.filter(|new| !is_found && !new.is_null()));
    Ok(())
}
