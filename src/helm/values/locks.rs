//! Checks one write of a release against its policies' `nonOverridable` lists.

use super::pattern::{Overlap, Pattern};
use crate::diagnostic::{Code, Diagnostic, Origin, Severity, listed};
use crate::helm::spec::OnBlocked;
use crate::helm::{Chart, Policy};
use crate::resource::{FieldPath, Segment};
use crate::yaml::{Located, Node};

pub(super) struct Locks<'a> {
    pub chart: &'a Chart,
    pub policies: &'a [Policy],
    /// Whether the write comes from `runtime`.
    pub is_runtime: bool,
}

pub(super) struct Violation<'a> {
    pub policy: &'a Policy,
    pub lock: Origin,
    pub fields: Vec<FieldPath>,
}

impl<'a> Locks<'a> {
    /// Whether something at, above or below `path` may be locked.
    pub fn bear_on(&self, path: &[Segment]) -> bool {
        let places = [vec![path.to_vec()], self.chart.global_copies(path)].concat();
        self.in_force(path).any(|(_, lock)| places.iter().any(|place| lock.overlap(place) != Overlap::None))
    }

    /// Whether all of `path` is locked.
    pub fn cover(&self, path: &[Segment]) -> bool {
        let holds_required =
            |policy: &Policy| self.is_runtime && policy.required.iter().any(|key| key.0.starts_with(path));
        let mut imposed = self.policies.iter().flat_map(|policy| &policy.imposed_locks);
        imposed.any(|lock| lock.overlap(path) == Overlap::Within)
            || self
                .in_force(path)
                .any(|(policy, lock)| lock.overlap(path) == Overlap::Within && !holds_required(policy))
    }

    /// The locks that are broken if a write at `path` turns what `merged` has at `root` into `after`.
    pub fn violations(&self, path: &[Segment], merged: &Node, root: &FieldPath, after: &Node) -> Vec<Violation<'a>> {
        let (global_copies, written) =
            (self.chart.global_copies(path), FieldPath(path[root.0.len()..].to_vec()).get(after));
        let check = |(policy, lock): (&'a Policy, &'a Located<Pattern>)| {
            let mut fields = changed_under(lock, &root.0, root.get(merged), Some(after));
            // If the lock also covers the written path, the check above has found the change.
            if fields.is_empty() && lock.overlap(path) != Overlap::Within {
                for copy in &global_copies {
                    // Anything but a map takes the place of what the other chart has there.
                    let replaced = FieldPath(copy.clone()).get(merged);
                    let replaced = replaced.filter(|_| written.is_some_and(|value| value.as_map().is_none()));
                    fields.extend(changed_under(lock, copy, replaced, written));
                }
            }
            (!fields.is_empty()).then_some(Violation { policy, lock: lock.origin, fields })
        };
        self.in_force(path).filter_map(check).collect()
    }

    /// A policy that locks a key and also requires it lets `runtime` set it. Its locks further down still hold.
    fn in_force(&self, path: &[Segment]) -> impl Iterator<Item = (&'a Policy, &'a Located<Pattern>)> {
        let all = self.policies.iter().flat_map(|policy| policy.locks.iter().map(move |lock| (policy, lock)));
        let imposed =
            self.policies.iter().flat_map(|policy| policy.imposed_locks.iter().map(move |lock| (policy, lock)));
        let kept = all.filter(move |(policy, lock)| {
            let lifts = |key: &Located<FieldPath>| path.starts_with(&key.0) && lock.overlap(&key.0) == Overlap::Within;
            !(self.is_runtime && policy.required.iter().any(lifts))
        });
        kept.chain(imposed)
    }
}

impl Violation<'_> {
    /// Names the fields, and never a value.
    pub fn report(&self, path: &[Segment], origin: Origin, is_refused: bool) -> Diagnostic {
        let (severity, outcome) = match self.policy.on_blocked {
            OnBlocked::Warn if !is_refused => (Severity::Warning, "is ignored"),
            _ => (Severity::Error, "is refused"),
        };
        let (path, fields) = (FieldPath(path.to_vec()), listed(self.fields.iter().map(|field| format!("`{field}`"))));
        let message = format!("`{path}` {outcome}: the policy `{}` locks {fields}", self.policy.name);
        Diagnostic::new(severity, Code::BlockedOverride, origin, message)
            .with_note(self.lock, "the lock")
            .with_hint("remove it, or ask the policy's owner to change the value")
            .without_excerpt()
    }
}

/// The locked fields that differ between two values of `path`.
pub(super) fn changed_under(
    lock: &Pattern,
    path: &[Segment],
    before: Option<&Node>,
    after: Option<&Node>,
) -> Vec<FieldPath> {
    fn collect<'n>(lock: &Pattern, path: &mut Vec<Segment>, node: &'n Node, found: &mut Vec<(FieldPath, &'n Node)>) {
        match lock.overlap(path) {
            Overlap::None => {}
            Overlap::Within => found.push((FieldPath(path.clone()), node)),
            Overlap::Above => Segment::children(node).for_each(|(segment, child)| {
                path.push(segment);
                collect(lock, path, child, found);
                path.pop();
            }),
        }
    }
    let [before, after] = [before, after].map(|node| {
        let mut found = Vec::new();
        node.into_iter().for_each(|node| collect(lock, &mut path.to_vec(), node, &mut found));
        found
    });
    let lost = before.iter().filter(|field| !after.contains(field));
    let added = after.iter().filter(|(path, _)| before.iter().all(|(known, _)| known != path));
    lost.chain(added).map(|(path, _)| path.clone()).collect()
}
