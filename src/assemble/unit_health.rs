//! Settles which units may be written, in the light of the baseline and of each other.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::hold_back::{Dependencies, hold_back};
use super::unit::{Assembled, Rules};
use crate::catalog::ByUnit;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::copies;
use crate::units::{Health, Unit};

/// Returns the diagnostics of all units. Only a render that will `keep_going` writes some units without the others.
pub(crate) fn settle_health(
    rules: &Rules,
    units: &mut [Assembled],
    dependencies: &ByUnit<Dependencies>,
    keep_going: bool,
) -> Vec<Diagnostic> {
    let mut diagnostics = shared_identities(rules, units);
    for assembled in units.iter_mut() {
        if rules.catalog.units()[assembled.index].is_broken() {
            assembled.unit.health = Health::Failed;
        }
        check_emptiness(rules, assembled);
    }
    if keep_going {
        diagnostics.extend(hold_back(rules, units, dependencies));
    }
    for assembled in units {
        if has_nothing_to_deploy(rules, &assembled.unit) {
            assembled.unit.health = Health::NothingToDeploy;
        }
        diagnostics.append(&mut assembled.problems);
    }
    diagnostics
}

/// An empty unit is accepted if the baseline's is empty already, or if it is new and a generator's or holds only Overlays.
fn check_emptiness(rules: &Rules, assembled: &mut Assembled) {
    let unit = &mut assembled.unit;
    if !unit.files.is_empty() || unit.health == Health::Failed || rules.allow_empty {
        return;
    }
    let about = &rules.catalog.units()[assembled.index].about;
    let loses_resources = match rules.previous.records_of(&unit.id) {
        Some(records) => !records.is_empty(),
        None => unit.statuses.is_empty() && about.made_by.is_none(),
    };
    if loses_resources && unit.health == Health::Healthy {
        let directory = Origin::of_file(if about.directory.is_empty() { "." } else { &about.directory });
        let origin = about.made_by.map_or(directory, |generator| rules.catalog.resource(generator).origin());
        let problem = Diagnostic::error(Code::EmptyOutput, origin, format!("{} would have no resources", unit.id));
        assembled.problems.push(
            problem.with_hint("Argo CD and Flux delete what is not there; if that is meant, pass `--allow-empty`"),
        );
    }
    if loses_resources {
        unit.health = Health::Failed;
    }
}

/// A bundle of only Overlays and policies gets no directory, unless the baseline has one.
fn has_nothing_to_deploy(rules: &Rules, unit: &Unit) -> bool {
    let only_serves_others =
        unit.statuses.iter().all(|status| matches!(&*status.identity.kind, "Overlay" | "OverridePolicy"));
    unit.files.is_empty()
        && !unit.statuses.is_empty()
        && only_serves_others
        && rules.previous.records_of(&unit.id).is_none()
}

fn shared_identities(rules: &Rules, units: &[Assembled]) -> Vec<Diagnostic> {
    // Nearly always there is none, which hashes show sooner.
    let written = units.par_iter().flat_map_iter(|assembled| &assembled.written);
    let hashes: Vec<_> = written.map(|(identity, _)| FxBuildHasher.hash_one(copies::in_cluster(identity))).collect();
    if FxHashSet::from_iter(hashes.iter().copied()).len() == hashes.len() {
        return Vec::new();
    }
    let mut seen = FxHashMap::default();
    let mut warnings = Vec::new();
    for assembled in units {
        let (id, cluster) = (&assembled.unit.id, &rules.catalog.units()[assembled.index].about.cluster);
        for (identity, origin) in &assembled.written {
            let (first_id, first_origin) =
                *seen.entry((cluster, copies::in_cluster(identity))).or_insert((id, *origin));
            if first_id != id {
                let message = format!("{identity} is rendered by both `{}` and `{}`", first_id.bundle, id.bundle);
                let warning = Diagnostic::warning(Code::DuplicateResource, *origin, message)
                    .with_note(first_origin, "the other one");
                warnings.push(warning.with_hint("two applications would fight over it; keep it in one bundle"));
            }
        }
    }
    warnings
}
