//! Decides whether two manifests of one identity are one object, and which of them stands for it.

use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BuiltIn, Identity, Resource, hooks};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Node;

static CLUSTER_SCOPED: LazyLock<FxHashSet<(&str, &str)>> = LazyLock::new(|| {
    let kinds = BuiltIn::all().iter().map(|built_in| &built_in.kind).filter(|kind| !kind.namespaced);
    kinds.map(|kind| (kind.group(), kind.kind.as_str())).collect()
});

/// The identity as the API server has it: it ignores the namespace of a built-in kind that is cluster-scoped.
pub(crate) fn in_cluster(identity: &Identity) -> Identity {
    let is_namespaced = !CLUSTER_SCOPED.contains(&(identity.group.as_str(), identity.kind.as_str()));
    Identity { namespace: identity.namespace.clone().filter(|_| is_namespaced), ..identity.clone() }
}

/// Whether two manifests that are the same object [`in_cluster`] say the same.
pub(crate) fn are_equal(one: &Node, other: &Node) -> bool {
    let essence = |manifest: &Node| {
        let mut manifest = manifest.clone();
        let metadata = manifest.make_map().slot("metadata").make_map();
        metadata.remove("namespace");
        metadata.entries_mut().retain(|entry| !entry.value.is_null() && entry.value != Node::map([]));
        manifest
    };
    one == other || essence(one) == essence(other)
}

/// Whether two resources that are the same object [`in_cluster`] differ in nothing that a selector could read.
pub(crate) fn are_identical(one: &Resource, other: &Resource) -> bool {
    one.sops_file == other.sops_file && one.status == other.status && are_equal(&one.node, &other.node)
}

/// Makes `held` stand for `copy` too, which is the same object [`in_cluster`]. Gives `copy` back if they conflict.
pub(crate) fn absorb(held: &mut Resource, copy: Resource, warnings: &mut Vec<Diagnostic>) -> Option<Resource> {
    let (holds_hook, is_hook) = (hooks::is_hook(&held.node), hooks::is_hook(&copy.node));
    // A SOPS file is written whole or not at all.
    match (&held.sops_file, &copy.sops_file) {
        (Some(one), Some(other)) if one == other && !Arc::ptr_eq(one, other) => return None,
        (Some(_), None) if is_hook && !holds_hook => {}
        (None, None) => {}
        _ => return Some(copy),
    }
    if holds_hook != is_hook {
        let hook = if is_hook { copy } else { std::mem::replace(held, copy) };
        warnings.push(dropped_duplicate_hook(&hook, held.origin()));
        return None;
    }
    let (mut one, mut other) = (held.node.clone(), copy.node.clone());
    if is_hook && !are_equal(&one, &other) {
        let Some(joined) = hooks::with_events_of(&one, &other).zip(hooks::with_events_of(&other, &one)) else {
            return Some(copy);
        };
        (one, other) = joined;
    }
    if !are_equal(&one, &other) {
        return Some(copy);
    }
    // What is secret in either copy must stay hidden.
    if other.deepest_exposure() > one.deepest_exposure() {
        *held = Resource { node: other, ..copy };
    } else {
        held.node = one;
    }
    None
}

/// The resources with each object once, but for copies that conflict.
pub(crate) fn merge(mut resources: Vec<Resource>, warnings: &mut Vec<Diagnostic>) -> Vec<Resource> {
    drop_duplicate_hooks(&mut resources, warnings);
    let (mut merged, mut positions) = (Vec::with_capacity(resources.len()), FxHashMap::<_, usize>::default());
    for resource in resources {
        match positions.entry(in_cluster(&resource.identity)) {
            Entry::Occupied(first) => {
                let conflicting = absorb(&mut merged[*first.get()], resource, warnings);
                merged.extend(conflicting);
            }
            Entry::Vacant(slot) => {
                slot.insert(merged.len());
                merged.push(resource);
            }
        }
    }
    merged
}

/// Drops each hook that is also there as a lasting object. Done first, so that hooks which lose cannot conflict.
pub(crate) fn drop_duplicate_hooks(resources: &mut Vec<Resource>, warnings: &mut Vec<Diagnostic>) {
    let is_hook = |resource: &Resource| hooks::is_hook(&resource.node);
    if !resources.iter().any(is_hook) {
        return;
    }
    let lasting = resources.iter().filter(|resource| !is_hook(resource));
    let lasting: FxHashMap<_, _> =
        lasting.map(|resource| (in_cluster(&resource.identity), resource.origin())).collect();
    resources.retain(|resource| {
        let lasting_copy =
            lasting.get(&in_cluster(&resource.identity)).filter(|_| is_hook(resource) && resource.sops_file.is_none());
        warnings.extend(lasting_copy.map(|lasting_copy| dropped_duplicate_hook(resource, *lasting_copy)));
        lasting_copy.is_none()
    });
}

fn dropped_duplicate_hook(hook: &Resource, lasting: Origin) -> Diagnostic {
    let message = format!("{} is both a hook and a lasting object, so the hook is dropped", hook.identity);
    Diagnostic::warning(Code::DroppedHook, hook.origin(), message)
        .with_note(lasting, "the lasting one")
        .with_hint("a hook that needs it must run after the sync has made it; to keep both, rename the hook")
}

/// The error for two copies that are not one object.
pub(crate) fn conflict(identity: &Identity, origin: Origin, first: Origin) -> Diagnostic {
    Diagnostic::error(Code::DuplicateResource, origin, format!("{identity} is in this bundle twice"))
        .with_note(first, "the other one, which differs")
        .with_hint("make them equal, remove one, or give each a `metadata.name` of its own")
}
