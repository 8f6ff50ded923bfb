//! A policy's `runtime`: the values that it imposes on a release.

use super::RuntimeValues;
use super::runtime::{Imposed, RuntimeSource};
use super::stack::{Stack, Writer};
use crate::helm::Policy;
use crate::resource::{AuditAction, FieldPath, Segment};
use crate::yaml::{Located, Node};

const LAYER: &str = "imposed";

fn entries(policies: &[Policy]) -> impl DoubleEndedIterator<Item = (&Policy, &Imposed)> {
    policies.iter().flat_map(|policy| policy.imposed.iter().map(move |entry| (policy, entry)))
}

/// The literals and params. A release that writes the same breaks no lock.
pub(super) fn known_values(policies: &[Policy], params: &Node) -> Vec<(FieldPath, Node)> {
    let known = entries(policies).filter_map(|(_, entry)| {
        let value = match entry.source.as_deref() {
            None => &entry.authored,
            Some(RuntimeSource::Param(name)) => params.get(name)?,
            Some(_) => return None,
        };
        Some((entry.path.value.clone(), value.clone()))
    });
    known.collect()
}

/// The entry that decides the value at `path`.
pub(super) fn covering<'p>(policies: &'p [Policy], path: &[Segment]) -> Option<&'p Imposed> {
    entries(policies).rev().map(|(_, entry)| entry).find(|entry| path.starts_with(&entry.path.0))
}

/// Sets the keys named `enabled`, or else all others. Returns what it set.
pub(super) fn add(
    stack: &mut Stack,
    policies: &[Policy],
    switches: bool,
    runtime: &mut RuntimeValues,
) -> Vec<(Located<FieldPath>, Node)> {
    let (is_switch, mut given) = (|entry: &Imposed| entry.path.last_key() == Some("enabled"), Vec::new());
    for (policy, entry) in entries(policies).filter(|(_, entry)| is_switch(entry) == switches) {
        let (writer, Imposed { path, authored, source }) = (Writer { layer: LAYER, policy: Some(policy) }, entry);
        let last = entries(policies).rev().find(|(_, last)| last.path.value == path.value);
        // Two generated values under one key could not be told apart.
        if source.is_some() && last.is_some_and(|(_, last)| !std::ptr::eq(last, entry)) {
            continue;
        }
        // Switches come before the release's `runtime`, when what is turned off is not settled yet.
        if !switches && stack.is_disabled_by_chart(policy, path) {
            stack.record(&path.0, AuditAction::Skipped, writer, path.origin);
            continue;
        }
        match source.clone().map_or_else(|| Ok(authored.clone()), |source| runtime(path, source)) {
            Ok(value) => {
                stack.report_discarded(&path.0, &value, writer, path.origin);
                stack.assign_over_globals(path, &value, writer);
                given.push((path.clone(), value));
            }
            Err(problem) => {
                stack.problems.push(problem);
                given.push((path.clone(), authored.clone()));
            }
        }
    }
    given
}
