//! Files that a render would change although none of their resources changes.

use rustc_hash::FxHashSet;

use super::lines::visible;
use super::{Kind, ResourceDiff};
use crate::output::changes::{is_same_text, kustomization};
use crate::output::index::{self, KUSTOMIZATION};
use crate::project::INDEX_FILE;
use crate::render::Rendering;
use crate::resource::Identity;
use crate::units::{Baseline, Records, UnitId};

/// Only its name is ever shown: a comment or an edit in it may hold a secret.
pub(super) struct FileDiff {
    pub unit: UnitId,
    pub name: String,
    pub kind: Kind,
    /// The objects in either version.
    pub objects: Vec<Identity>,
}

impl FileDiff {
    pub fn line(&self) -> String {
        let (mark, verb) = match self.kind {
            Kind::Added => ('+', "is added"),
            Kind::Changed => ('!', "is rewritten"),
            Kind::Removed => ('-', "is deleted"),
        };
        format!(
            "{mark} {} {verb}; no field of a resource changes with it",
            visible(&format!("{}/{}", self.unit, self.name))
        )
    }
}

/// Those of the differing `manifests`, kustomizations and indexes that `resources` does not account for.
pub(super) fn unexplained(
    baseline: &Baseline,
    rendering: &Rendering,
    mut manifests: Vec<FileDiff>,
    resources: &[ResourceDiff],
) -> Vec<FileDiff> {
    let shown: FxHashSet<_> = resources.iter().map(|resource| (&resource.unit, &resource.identity)).collect();
    let changed_units: FxHashSet<UnitId> = resources
        .iter()
        .map(|resource| &resource.unit)
        .chain(manifests.iter().map(|file| &file.unit))
        .cloned()
        .collect();
    manifests.retain(|file| !file.objects.iter().any(|identity| shown.contains(&(&file.unit, identity))));
    let mut files = manifests;
    let mut note = |unit: &UnitId, name: &str, kind| {
        files.push(FileDiff { unit: unit.clone(), name: name.to_owned(), kind, objects: Vec::new() });
    };
    for unit in &rendering.units {
        let is_changed = changed_units.contains(&unit.id);
        let Some(old) = baseline.units().get(&unit.id) else {
            if !is_changed {
                note(&unit.id, KUSTOMIZATION, Kind::Added);
            }
            continue;
        };
        // A baseline that was rendered, and not read, holds only manifests.
        let Some(stored_index) = baseline.read(&unit.id, INDEX_FILE) else { continue };
        let new: Records = unit.files.iter().map(|file| (file.name.clone(), file.record.clone())).collect();
        match baseline.read(&unit.id, KUSTOMIZATION) {
            None => note(&unit.id, KUSTOMIZATION, Kind::Added),
            Some(stored) => {
                let lists = |records| is_same_text(stored.as_bytes(), &kustomization(records, unit.review.is_some()));
                if !(lists(&new) || (is_changed && lists(old))) {
                    note(&unit.id, KUSTOMIZATION, Kind::Changed);
                }
            }
        }
        if !is_changed && !is_same_text(stored_index.as_bytes(), &index::format(&new)) {
            note(&unit.id, INDEX_FILE, Kind::Changed);
        }
    }
    for unit in rendering.stale.iter().filter(|unit| !changed_units.contains(unit)) {
        note(unit, KUSTOMIZATION, Kind::Removed);
    }
    files.sort_by(|a, b| (&a.unit, &a.name).cmp(&(&b.unit, &b.name)));
    files
}
