//! Compares a render with a baseline, resource by resource.
//!
//! Secrets are taken out as the differences are found, so no format can show one.

mod blocks;
mod fields;
mod files;
mod fit;
mod json;
mod lines;
mod long_lines;
mod markdown;
mod text;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::fields::{FieldChange, Redactor};
use self::files::FileDiff;
use self::lines::visible;
use super::changes::is_same_text;
use super::removals::Removals;
use crate::render::Rendering;
use crate::resource::{FieldPath, Identity, KnownSecrets, identity_of, secret};
use crate::units::{Baseline, File, FileRecord, Status, UnitId, parse_stored};
use crate::yaml::{Exposure, Node};

pub(crate) struct Diff {
    /// By unit, then identity.
    resources: Vec<ResourceDiff>,
    /// Those that differ for no reason that `resources` shows.
    files: Vec<FileDiff>,
}

struct ResourceDiff {
    unit: UnitId,
    identity: Identity,
    kind: Kind,
    /// For an added resource, one change at the root.
    fields: Vec<FieldChange>,
    /// What a reviewer must not miss.
    warnings: Vec<String>,
    /// An object that changes its bundle is one removed and one added resource, which people see as one.
    moved: Option<Move>,
}

enum Move {
    To(UnitId),
    /// With the fields that change on the way.
    From(UnitId, Vec<FieldChange>),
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
        let mut manifests = Vec::new();
        for ([before, after, secrets], files) in
            units.par_iter().map(|(id, files)| sides(baseline, id, files)).collect::<Vec<_>>()
        {
            old.extend(before);
            new.extend(after);
            unchanged.extend(secrets);
            manifests.extend(files);
        }
        let redactor = Redactor(KnownSecrets::of(old.values().chain(new.values()).chain(unchanged.values())));
        let mut keys: Vec<_> = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))).collect();
        keys.sort_unstable();
        let removals = Removals::new(rendering);
        let (left, arrived) = (only_in(&old, &new), only_in(&new, &old));
        let forbidden = forbidden_changes(rendering);
        let compare = |key @ (unit, identity): &(UnitId, Identity)| {
            let place = (unit.environment.as_str(), identity);
            let ends = left.get(&place).copied().flatten().zip(arrived.get(&place).copied().flatten());
            let refused = || forbidden.get(&(unit, identity.clone())).map(|all| all.to_vec()).unwrap_or_default();
            let (kind, fields, mut warnings) = match (old.get(key), new.get(key)) {
                (Some(before), Some(after)) => {
                    let fields = Some(redactor.changes(before, after)).filter(|fields| !fields.is_empty())?;
                    (Kind::Changed, fields, refused())
                }
                (None, after) => (Kind::Added, vec![redactor.addition(after?)], Vec::new()),
                (Some(before), None) => (Kind::Removed, Vec::new(), Vec::from_iter(removals.effect(unit, before))),
            };
            let moved = match (ends, kind) {
                (Some((_, (to, _))), Kind::Removed) => Some(Move::To(to.clone())),
                (Some(((from, before), (_, after))), Kind::Added) => {
                    let fields = redactor.changes(before, after);
                    warnings = refused();
                    Some(Move::From(from.clone(), fields))
                }
                _ => None,
            };
            Some(ResourceDiff { unit: unit.clone(), identity: identity.clone(), kind, fields, warnings, moved })
        };
        let resources: Vec<_> = keys.into_par_iter().filter_map(compare).collect();
        Self { files: files::unexplained(baseline, rendering, manifests, &resources), resources }
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.files.is_empty()
    }

    /// Without those that move.
    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &ResourceDiff> {
        self.resources.iter().filter(move |resource| resource.kind == kind && resource.moved.is_none())
    }

    /// Such as `2 added, 1 changed, 0 removed`.
    pub fn summary(&self) -> String {
        let [added, changed, removed] =
            [Kind::Added, Kind::Changed, Kind::Removed].map(|kind| self.of_kind(kind).count());
        let files = match self.files.len() {
            0 => String::new(),
            1 => ", and 1 other file differs".to_owned(),
            count => format!(", and {count} other files differ"),
        };
        let moved = match self.resources.iter().filter(|it| matches!(it.moved, Some(Move::To(_)))).count() {
            0 => String::new(),
            count => format!(", {count} moved"),
        };
        format!("{added} added, {changed} changed, {removed} removed{moved}{files}")
    }

    /// Deletions come first, and of those the ones that take other objects with them.
    fn warnings(&self) -> impl Iterator<Item = String> {
        let (mut removed, others): (Vec<_>, Vec<_>) = self.resources.iter().partition(|it| it.kind == Kind::Removed);
        removed.sort_by_key(|resource| resource.identity.kind.starts_with("PersistentVolume"));
        removed.into_iter().chain(others).flat_map(|resource| {
            resource.warnings.iter().map(|warning| format!("{} {}", resource.title(), visible(warning)))
        })
    }
}

impl ResourceDiff {
    /// For people. `None` for the old end of a move.
    fn shown(&self) -> Option<(Kind, &[FieldChange])> {
        match &self.moved {
            None => Some((self.kind, &self.fields)),
            Some(Move::From(_, fields)) => Some((Kind::Changed, fields)),
            Some(Move::To(_)) => None,
        }
    }

    fn title(&self) -> String {
        visible(&format!("{}: {}", self.unit, self.identity))
    }
}

/// By environment and identity, the objects that `other` does not have in the same unit. `None` stands for several.
fn only_in<'s>(side: &'s Side, other: &Side) -> BTreeMap<(&'s str, &'s Identity), Option<(&'s UnitId, &'s Node)>> {
    let mut found = BTreeMap::new();
    // A null stands for a file that could not be read.
    for ((unit, identity), object) in side.iter().filter(|(key, object)| !other.contains_key(*key) && !object.is_null())
    {
        let place = (unit.environment.as_str(), identity);
        found.entry(place).and_modify(|one| *one = None).or_insert(Some((unit, object)));
    }
    found
}

/// By the identity of the file that shows them, which for a Deferred object is its wrapper's.
fn forbidden_changes(rendering: &Rendering) -> BTreeMap<(&UnitId, Identity), &[String]> {
    let mut all = BTreeMap::new();
    for unit in &rendering.units {
        for status in unit.statuses.iter().filter(|status| !status.forbidden_changes.is_empty()) {
            let made = unit.files.iter().filter(|file| file.record.owners.contains(&status.identity.key()));
            let made = made.filter(|_| status.status == Status::Deferred).flat_map(|file| parse_stored(&file.text));
            let wrappers = made.map(|object| identity_of(&object)).filter(|own| own.kind == "RuntimeResource");
            for identity in wrappers.chain([status.identity.clone()]) {
                all.insert((&unit.id, identity), &status.forbidden_changes[..]);
            }
        }
    }
    all
}

/// The objects of a unit's files that differ, old and new, and those of its other files that hold secrets;
/// and the files that differ.
fn sides(baseline: &Baseline, unit: &UnitId, files: &[File]) -> ([Side; 3], Vec<FileDiff>) {
    let stored = baseline.units().get(unit).into_iter().flatten();
    let mut stored: BTreeMap<_, _> =
        stored.filter_map(|(name, record)| Some((name, (baseline.read(unit, name)?, record)))).collect();
    let (mut old, mut new, mut unchanged) = (Side::new(), Side::new(), Side::new());
    let mut differing = Vec::new();
    let mut note = |name: &str, kind, objects: &[&[((UnitId, Identity), Node)]]| {
        let objects = objects.iter().copied().flatten().map(|((_, identity), _)| identity.clone()).collect();
        differing.push(FileDiff { unit: unit.clone(), name: name.to_owned(), kind, objects });
    };
    for file in files {
        match stored.remove(&file.name) {
            Some((text, _))
                if text == file.text && !file.name.starts_with("secret_") && file.record.secret.is_empty() => {}
            Some((text, _)) if text == file.text => unchanged.extend(objects(unit, &text, &file.record)),
            before => {
                let was: Vec<_> = before.iter().flat_map(|(text, record)| objects(unit, text, record)).collect();
                let now = objects(unit, &file.text, &file.record);
                match before {
                    None => note(&file.name, Kind::Added, &[&now]),
                    Some((text, _)) if is_same_text(text.as_bytes(), &file.text) => {}
                    Some(_) => note(&file.name, Kind::Changed, &[&was, &now]),
                }
                old.extend(was);
                new.extend(now);
            }
        }
    }
    for (name, (text, record)) in stored {
        let mut found = objects(unit, &text, record);
        // The file no longer parses, but its deletion must still be shown.
        let unreadable = Identity { kind: "file".into(), name: name.into(), ..Identity::default() };
        if found.is_empty() {
            found.push(((unit.clone(), unreadable), Node::default()));
        }
        note(name, Kind::Removed, &[&found]);
        old.extend(found);
    }
    ([old, new, unchanged], differing)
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
        // The file was edited by hand, so the recorded place of its secret no longer holds.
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
