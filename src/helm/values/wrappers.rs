//! Holds a policy's locks against the defaults of the charts that have its chart as a subchart.

use super::locks::{Violation, changed_under};
use super::stack::{Stack, Writer};
use crate::diagnostic::Origin;
use crate::helm::{Chart, Policy};
use crate::resource::{AuditAction, FieldPath, Segment, merge};
use crate::yaml::Node;

/// Reports each locked value that they change, and sets it back to the subchart's own default.
pub(super) fn undo_locked_defaults(stack: &mut Stack, chart: &Chart, policy: &Policy) {
    let placement = &policy.placement;
    if !policy.checks_wrappers {
        return;
    }
    let (own, wrapped) = (&placement.defaults, placement.view(chart.defaults()));
    let mut intended = own.clone();
    let scope = FieldPath(placement.scope.clone());
    policy.values.iter().filter_map(|values| scope.get(values)).for_each(|values| merge(&mut intended, values));
    for lock in policy.locks.iter().chain(&policy.imposed_locks) {
        for field in changed_under(lock, &scope.0, Some(own), Some(&wrapped)) {
            // A list is replaced as a whole.
            let keys = field.0[scope.0.len()..].iter().take_while(|segment| segment.key().is_some());
            let inside = FieldPath(keys.cloned().collect());
            let (before, after) = (inside.get(own), inside.get(&wrapped));
            let writer = Writer { layer: "policy", policy: Some(policy) };
            let mut above = (0..=inside.0.len()).rev().map(|depth| inside.prefix(depth));
            let origin = above.find_map(|at| Some(first_change(at.get(own), at.get(&wrapped)?))).unwrap_or_default();
            let path = [&scope.0[..], &inside.0].concat();
            if after != inside.get(&intended) && !after.is_some_and(|value| stack.is_imposed_as(&path, value)) {
                let violation = Violation { policy, lock: lock.origin, fields: vec![field] };
                stack.problems.push(violation.report(&path, origin, stack.refuses_blocked));
                stack.record(&path, AuditAction::Blocked, Writer { layer: "wrapper", ..writer }, origin);
            }
            // Helm copies a chart's `global` into the defaults of each chart below it.
            let place = |depth: usize| FieldPath([&scope.0[..depth], &inside.0].concat());
            let sets_global = |depth: &usize| {
                inside.key_at(0) == Some("global")
                    && place(*depth).get(chart.defaults()).is_some_and(|it| Some(it) != before)
            };
            for depth in (0..scope.0.len()).find(sets_global).unwrap_or(scope.0.len())..=scope.0.len() {
                stack.restore(&place(depth).0, &undoing(before, after));
            }
        }
    }
}

/// Where `after` first differs from `before`. A merged map has the origin of the lower layer.
fn first_change(before: Option<&Node>, after: &Node) -> Origin {
    let entries = after.as_map().zip(before.and_then(Node::as_map));
    let changed = entries.and_then(|(after, before)| {
        after.iter().map(|(key, value)| (before.get(key), value)).find(|(before, after)| *before != Some(*after))
    });
    changed.map_or(after.origin, |(before, after)| first_change(before, after))
}

/// The layer that turns `after` back into `before`. A null deletes a default.
fn undoing(before: Option<&Node>, after: Option<&Node>) -> Node {
    let Some((before, after)) = before.zip(after).filter(|(a, b)| a.as_map().is_some() && b.as_map().is_some()) else {
        return before.cloned().unwrap_or_default();
    };
    let mut layer = Node::map([]);
    for (segment, _) in Segment::children(before).chain(Segment::children(after)) {
        if let Some(key) = segment.key().filter(|key| before.get(key) != after.get(key)) {
            layer.make_map().set(key, undoing(before.get(key), after.get(key)));
        }
    }
    layer
}
