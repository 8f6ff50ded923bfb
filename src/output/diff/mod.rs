//! Compares a render with a baseline, resource by resource.
//!
//! Secrets are taken out as the differences are found, so no format can show one.

mod fields;
mod json;
mod markdown;
mod risks;
mod text;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::fields::{FieldChange, Hider};
use super::removals::Removals;
use crate::render::{Baseline, File, FileRecord, Rendering, UnitId, parse_stored};
use crate::resource::{FieldPath, Identity, KnownSecrets, identity_of, secret};
use crate::yaml::{Exposure, Node};

/// A change that this many resources share is shown once.
const REPEATED: usize = 3;

pub(crate) struct Diff {
    /// By unit, then identity.
    resources: Vec<ResourceDiff>,
}

struct ResourceDiff {
    unit: UnitId,
    identity: Identity,
    kind: Kind,
    /// For an added resource, one change at the root.
    fields: Vec<FieldChange>,
    /// What a reviewer must not miss.
    warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Added,
    Changed,
    Removed,
}

/// The objects of the files that differ.
type Side = BTreeMap<(UnitId, Identity), Node>;

impl Diff {
    pub fn between(baseline: &Baseline, rendering: &Rendering) -> Self {
        let units = rendering.units.iter().map(|unit| (&unit.id, &unit.files[..]));
        let units: Vec<_> = units.chain(rendering.stale.iter().map(|id| (id, &[][..]))).collect();
        let (mut old, mut new, mut unchanged) = (Side::new(), Side::new(), Side::new());
        for [before, after, secrets] in
            units.par_iter().map(|(id, files)| sides(baseline, id, files)).collect::<Vec<_>>()
        {
            old.extend(before);
            new.extend(after);
            unchanged.extend(secrets);
        }
        let hider = Hider(KnownSecrets::of(old.values().chain(new.values()).chain(unchanged.values())));
        let mut keys: Vec<_> = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))).collect();
        keys.sort_unstable();
        let removals = Removals::new(rendering);
        let compare = |key @ (unit, identity): &(UnitId, Identity)| {
            let (kind, fields, warnings) = match (old.get(key), new.get(key)) {
                (Some(before), Some(after)) => {
                    let fields = Some(hider.changes(before, after)).filter(|fields| !fields.is_empty())?;
                    let warnings = risks::of_change(identity, before, &fields);
                    (Kind::Changed, fields, warnings)
                }
                (None, after) => (Kind::Added, vec![hider.addition(after?)], Vec::new()),
                (Some(before), None) => (Kind::Removed, Vec::new(), Vec::from_iter(removals.effect(unit, before))),
            };
            Some(ResourceDiff { unit: unit.clone(), identity: identity.clone(), kind, fields, warnings })
        };
        Self { resources: keys.into_par_iter().filter_map(compare).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &ResourceDiff> {
        self.resources.iter().filter(move |resource| resource.kind == kind)
    }

    /// Such as `2 added, 1 changed, 0 removed`.
    pub fn summary(&self) -> String {
        let [added, changed, removed] =
            [Kind::Added, Kind::Changed, Kind::Removed].map(|kind| self.of_kind(kind).count());
        format!("{added} added, {changed} changed, {removed} removed")
    }

    /// The added and changed resources as blocks of lines, with the changes that many share first and only once.
    fn blocks(&self) -> Vec<Vec<String>> {
        let described: Vec<Vec<Vec<String>>> = self
            .resources
            .par_iter()
            .map(|resource| resource.fields.iter().map(FieldChange::lines).collect())
            .collect();
        let mut sharers = BTreeMap::<&[String], Vec<&ResourceDiff>>::new();
        for (resource, changes) in
            self.resources.iter().zip(&described).filter(|(resource, _)| resource.kind == Kind::Changed)
        {
            changes.iter().for_each(|lines| sharers.entry(lines).or_default().push(resource));
        }
        sharers.retain(|_, resources| resources.len() >= REPEATED);
        let shared = sharers.iter().map(|(lines, resources)| {
            let title = format!(
                "! {} resources: {}",
                resources.len(),
                crate::diagnostic::listed(resources.iter().map(|resource| resource.title()))
            );
            [&[title], *lines].concat()
        });
        let own = self.resources.iter().zip(&described).filter_map(|(resource, changes)| {
            let mut lines =
                changes.iter().filter(|lines| !sharers.contains_key(lines.as_slice())).flatten().cloned().peekable();
            lines.peek()?;
            let mark = if resource.kind == Kind::Added { '+' } else { '!' };
            Some([format!("{mark} {}", resource.title())].into_iter().chain(lines).collect())
        });
        shared.chain(own).collect()
    }

    /// Deletions come first, and of those the ones that take other objects with them.
    fn warnings(&self) -> impl Iterator<Item = String> {
        let mut removed: Vec<_> = self.of_kind(Kind::Removed).collect();
        removed.sort_by_key(|resource| resource.identity.kind.starts_with("PersistentVolume"));
        removed.into_iter().chain(self.of_kind(Kind::Changed)).flat_map(|resource| {
            resource.warnings.iter().map(|warning| printable(&format!("{} {warning}", resource.title())))
        })
    }
}

impl ResourceDiff {
    fn title(&self) -> String {
        printable(&format!("{}: {}", self.unit, self.identity))
    }
}

/// The objects of a unit's files that differ, old and new, and those of its other files that hold secrets.
fn sides(baseline: &Baseline, unit: &UnitId, files: &[File]) -> [Side; 3] {
    let stored = baseline.units().get(unit).into_iter().flatten();
    let mut stored: BTreeMap<_, _> =
        stored.filter_map(|(name, record)| Some((name, (baseline.read(unit, name)?, record)))).collect();
    let (mut old, mut new, mut unchanged) = (Side::new(), Side::new(), Side::new());
    for file in files {
        match stored.remove(&file.name) {
            Some((text, _))
                if text == file.text && !file.name.starts_with("secret_") && file.record.secret.is_empty() => {}
            Some((text, _)) if text == file.text => unchanged.extend(objects(unit, &text, &file.record)),
            before => {
                old.extend(before.into_iter().flat_map(|(text, record)| objects(unit, &text, record)));
                new.extend(objects(unit, &file.text, &file.record));
            }
        }
    }
    for (name, (text, record)) in stored {
        let found = objects(unit, &text, record);
        // What it held can no longer be read, but it is deleted all the same.
        let unreadable = Identity { kind: "file".into(), name: name.into(), ..Identity::default() };
        old.extend(found.is_empty().then(|| ((unit.clone(), unreadable), Node::default())));
        old.extend(found);
    }
    [old, new, unchanged]
}

/// The objects of one file, with what must not be shown marked.
fn objects(unit: &UnitId, text: &str, record: &FileRecord) -> Vec<((UnitId, Identity), Node)> {
    let hide = |node: &mut Node| secret::restrict(node, Exposure::Secret);
    let marked = |mut object: Node| {
        let identity = identity_of(&object);
        secret::mark_values(&mut object, &identity, |_| Exposure::Secret);
        if let Some(wrapped) = object.get_mut("spec").and_then(|spec| spec.get_mut("resource")) {
            secret::mark_values(wrapped, &identity_of(wrapped), |_| Exposure::Secret);
        }
        let fills_a_secret =
            identity.kind == "Overlay" && record.owners.iter().any(|owner| owner.starts_with("/Secret/"));
        let paths = record
            .secret
            .iter()
            .map(String::as_str)
            .chain(["spec.data", "spec.overlay"].into_iter().filter(|_| fills_a_secret));
        let lost = paths
            .filter(|path| FieldPath::parse(path).unwrap_or_default().get_mut(&mut object).map(hide).is_none())
            .count();
        // An edit has moved a secret to who knows where.
        if lost > 0 {
            let entries = object.make_map().entries_mut().iter_mut();
            entries
                .filter(|entry| !matches!(entry.key.as_str(), Some("apiVersion" | "kind" | "metadata")))
                .for_each(|entry| entry.value.exposure = Exposure::Secret);
        }
        ((unit.clone(), identity), object)
    };
    parse_stored(text).into_iter().filter(|object| object.as_map().is_some()).map(marked).collect()
}

/// One line that cannot move a terminal's cursor or start another line.
fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| if c.is_control() && c != '\t' { c.escape_default().collect() } else { vec![c] })
        .collect()
}
