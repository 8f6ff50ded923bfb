//! Judges the units of an environment in the light of each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::{Evaluation, State};
use super::selection::Choice;
use super::unit::Assembled;
use super::{Health, Unit};
use crate::diagnostic::{Diagnostic, Origin, Severity, listed};
use crate::overlay;
use crate::project::BundleDirectory;
use crate::resource::copies;

/// A bundle in the catalog.
pub(super) struct Member<'a> {
    pub directory: &'a BundleDirectory,
    pub is_chosen: bool,
    pub is_broken: bool,
    /// From loading it.
    pub problems: Vec<Diagnostic>,
}

pub(super) struct Verdict<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub members: &'a [Member<'a>],
    pub facts_are_broken: bool,
}

impl Verdict<'_> {
    /// Settles the health of each unit, given with its position among the members, and returns all diagnostics.
    pub fn judge(&self, choice: &Choice, units: &mut [(usize, Assembled)]) -> Vec<Diagnostic> {
        let mut diagnostics = [
            self.loading_problems(),
            self.evaluation_problems(),
            self.unused_overlays(choice),
            shared_identities(units),
        ]
        .concat();
        units.iter_mut().for_each(|(position, assembled)| self.check_emptiness(*position, assembled));
        diagnostics.extend(self.hold_back(units));
        units.iter_mut().for_each(|(_, assembled)| self.withhold_if_nothing_to_deploy(&mut assembled.unit));
        diagnostics.extend(units.iter_mut().flat_map(|(_, assembled)| std::mem::take(&mut assembled.problems)));
        diagnostics
    }

    /// Of a bundle that was not chosen, only errors matter, and only if a search could have reached it.
    fn loading_problems(&self) -> Vec<Diagnostic> {
        let searched_outward =
            self.evaluation.steps.iter().flatten().flat_map(|step| step.searches()).any(|found| found.outward);
        let relevant =
            |member: &Member, problem: &Diagnostic| member.is_chosen || (searched_outward && problem.is_error());
        self.members
            .iter()
            .flat_map(|member| member.problems.iter().filter(move |problem| relevant(member, problem)))
            .cloned()
            .collect()
    }

    /// A Busy Overlay is only a warning while no target waits for it.
    fn evaluation_problems(&self) -> Vec<Diagnostic> {
        let evaluation = self.evaluation;
        let evaluated = || {
            evaluation
                .steps
                .iter()
                .enumerate()
                .filter_map(|(number, step)| Some((number, step.as_ref()?, evaluation.outcome(number)?)))
        };
        let waiters = evaluated().filter(|(_, _, outcome)| {
            outcome.diagnostics.iter().any(|problem| problem.code() == "waiting-for-overlay")
        });
        let awaited: FxHashSet<usize> = waiters.filter_map(|(_, step, _)| step.link()?.1.only()).collect();
        let mut problems = Vec::new();
        for (number, step, outcome) in evaluated() {
            let is_optional = step.overlay().is_some() && !awaited.contains(&number);
            problems.extend(outcome.diagnostics.iter().map(|problem| match problem.severity() {
                Severity::Waiting if is_optional => problem.clone().with_severity(Severity::Warning),
                _ => problem.clone(),
            }));
        }
        problems
    }

    /// Only a run over all of the environment's bundles can tell.
    fn unused_overlays(&self, choice: &Choice) -> Vec<Diagnostic> {
        let evaluation = self.evaluation;
        if evaluation.has_gaps || choice.bundles.len() < choice.environment.bundles.len() {
            return Vec::new();
        }
        let links = evaluation.steps.iter().flatten().filter_map(|step| step.link());
        let taken: FxHashSet<usize> = links.flat_map(|(_, found)| found.matches.iter().copied()).collect();
        let is_copy_of_taken = |number: usize| {
            let overlay = evaluation.catalog.resource(number);
            let label = overlay::label_of(overlay).ok().flatten();
            let namesakes = label.map(|label| evaluation.catalog.overlays_labelled(&label)).unwrap_or_default();
            namesakes
                .iter()
                .any(|other| taken.contains(other) && evaluation.catalog.resource(*other).node == overlay.node)
        };
        let unused = (0..evaluation.steps.len()).filter(|number| {
            evaluation.overlay(*number).is_some() && !taken.contains(number) && !is_copy_of_taken(*number)
        });
        let warn = |number| {
            let overlay = evaluation.catalog.resource(number);
            Diagnostic::warning(
                "unused-overlay",
                overlay.origin(),
                format!("no resource takes {}, so it has no effect", overlay.identity),
            )
            .with_hint("give its target the same `overlay` label, or remove it")
        };
        unused.map(warn).collect()
    }

    /// A bundle of only Overlays is no accident, and neither is a unit that was emptied on purpose before.
    fn check_emptiness(&self, position: usize, assembled: &mut Assembled) {
        let (job, member, unit) = (self.evaluation.job, &self.members[position], &mut assembled.unit);
        if !unit.files.is_empty() || unit.health == Health::Failed || member.is_broken || job.options.allow_empty {
            return;
        }
        let loses_resources = match job.baseline.and_then(|baseline| baseline.units().get(&unit.id)) {
            Some(records) => !records.is_empty(),
            None => unit.statuses.is_empty(),
        };
        if loses_resources && unit.health == Health::Healthy {
            let place = if member.directory.path.is_empty() { "." } else { &member.directory.path };
            let problem = Diagnostic::error(
                "empty-output",
                Origin::of_file(place),
                format!("{} would have no resources", unit.id),
            );
            assembled.problems.push(
                problem.with_hint("Argo CD and Flux delete what is not there; if that is meant, pass `--allow-empty`"),
            );
        }
        if loses_resources {
            unit.health = Health::Failed;
        }
    }

    /// A bundle of only Overlays and policies gets no directory, unless the baseline has one.
    fn withhold_if_nothing_to_deploy(&self, unit: &mut Unit) {
        let is_stored = self.evaluation.job.baseline.is_some_and(|baseline| baseline.units().contains_key(&unit.id));
        let only_serves_others =
            unit.statuses.iter().all(|status| matches!(&*status.identity.kind, "Overlay" | "OverridePolicy"));
        if unit.files.is_empty() && !unit.statuses.is_empty() && only_serves_others && !is_stored {
            // The one health under which a unit is reported and not written.
            unit.health = Health::Failed;
        }
    }

    /// For `--keep-going`, fails each unit that cannot safely be written without those that failed.
    fn hold_back(&self, units: &mut [(usize, Assembled)]) -> Option<Diagnostic> {
        let (evaluation, catalog) = (self.evaluation, self.evaluation.catalog);
        let has_failure = |position: usize| {
            let mut states = catalog.bundles[position].iter().filter_map(|number| evaluation.outcome(*number));
            self.members[position].is_broken || states.any(|outcome| matches!(outcome.state, State::Failed))
        };
        let mut failed: Vec<bool> = (0..self.members.len()).map(has_failure).collect();
        units.iter().for_each(|(position, assembled)| {
            failed[*position] |= assembled.unit.health == Health::Failed && !assembled.problems.is_empty()
        });
        let has_trouble = self.facts_are_broken
            || failed.contains(&true)
            || units.iter().any(|(_, assembled)| assembled.unit.health == Health::Busy);
        if !has_trouble || !evaluation.job.options.keep_going {
            return None;
        }
        let mut readers = vec![FxHashSet::default(); self.members.len()];
        for (position, numbers) in catalog.bundles.iter().enumerate() {
            for found in numbers.iter().flat_map(|number| &evaluation.steps[*number]).flat_map(|step| step.searches()) {
                failed[position] |= self.facts_are_broken || (found.outward && evaluation.has_gaps);
                found
                    .matches
                    .iter()
                    .filter_map(|number| catalog.objects[*number].bundle)
                    .for_each(|read| _ = readers[read].insert(position));
            }
        }
        let mut spreading: Vec<usize> = (0..failed.len()).filter(|position| failed[*position]).collect();
        loop {
            while let Some(position) = spreading.pop() {
                spreading
                    .extend(readers[position].iter().filter(|reader| !std::mem::replace(&mut failed[**reader], true)));
            }
            units
                .iter_mut()
                .filter(|(position, _)| failed[*position])
                .for_each(|(_, assembled)| assembled.unit.health = Health::Failed);
            let losers = units.iter().filter(|(position, assembled)| {
                !failed[*position] && self.loses_moved_object(&assembled.unit, &failed)
            });
            spreading.extend(losers.map(|(position, _)| *position));
            if spreading.is_empty() {
                break;
            }
            spreading.iter().for_each(|position| failed[*position] = true);
        }

        let has_own_error = |position: usize, assembled: &Assembled| {
            let outcomes = catalog.bundles[position].iter().filter_map(|number| evaluation.outcome(*number));
            let mut problems = outcomes.flat_map(|outcome| &outcome.diagnostics).chain(&assembled.problems);
            self.members[position].is_broken || problems.any(Diagnostic::is_error)
        };
        let held: Vec<_> = units
            .iter()
            .filter(|(position, assembled)| failed[*position] && !has_own_error(*position, assembled))
            .collect();
        (!held.is_empty()).then(|| {
            let names = listed(held.iter().map(|(_, assembled)| &assembled.unit.id));
            Diagnostic::warning(
                "held-back",
                Origin::NONE,
                format!(
                    "left as they were, since they could have read what failed, or would lose an object to it: {names}"
                ),
            )
            .with_hint("they are written once the errors are fixed")
        })
    }
}

fn shared_identities(units: &[(usize, Assembled)]) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    let mut warnings = Vec::new();
    for (_, assembled) in units {
        let id = &assembled.unit.id;
        for (identity, origin) in &assembled.written {
            let (first_id, first_origin) = *seen.entry(copies::in_cluster(identity)).or_insert((id, *origin));
            if first_id != id {
                let message = format!("{identity} is rendered by both `{}` and `{}`", first_id.bundle, id.bundle);
                let warning = Diagnostic::warning("duplicate-resource", *origin, message)
                    .with_note(first_origin, "the other one");
                warnings.push(warning.with_hint("two applications would fight over it; keep it in one bundle"));
            }
        }
    }
    warnings
}
