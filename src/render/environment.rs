//! Renders one environment: loads, plans, evaluates and assembles it.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::baseline::Previous;
use super::bundle::Contents;
use super::catalog::Catalog;
use super::evaluate::Evaluation;
use super::selection::Choice;
use super::validation::Validation;
use super::verdict::{Member, Verdict, shared_identities};
use super::{Shared, Unit, UnitId, facts, plan};
use crate::diagnostic::Diagnostic;

pub(super) struct EnvironmentResult {
    pub name: String,
    pub units: Vec<Unit>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Renders the chosen bundles with only the `visible` ones in view. `None` if that view was too narrow.
pub(super) fn render(shared: &Shared, choice: &Choice, visible: &[usize]) -> Option<EnvironmentResult> {
    let (job, environment) = (shared.job, choice.environment);
    let _span = tracing::debug_span!("environment", name = environment.name).entered();
    let contents_of =
        |position: &usize| shared.bundles[*position].as_ref().map(|bundle| bundle.contents(job, environment));
    let (contents, facts): (Option<Vec<Contents>>, _) =
        rayon::join(|| visible.par_iter().map(contents_of).collect(), || facts::load(job, environment));
    let facts_are_broken = facts.is_broken();
    let (members, resources): (Vec<_>, Vec<_>) = std::iter::zip(visible, contents?)
        .map(|(position, contents)| {
            let (is_chosen, is_broken) = (choice.bundles.binary_search(position).is_ok(), contents.is_broken());
            (
                Member {
                    directory: &job.project.bundles[*position],
                    is_chosen,
                    is_broken,
                    problems: contents.problems,
                },
                contents.resources,
            )
        })
        .unzip();
    let catalog = Catalog::new(resources, facts.resources);
    let is_too_narrow = || visible.len() < environment.bundles.len() && catalog.looked_wide();

    let chosen: Vec<_> = (0..members.len()).filter(|position| members[*position].is_chosen).collect();
    let steps = plan::plan(
        &catalog,
        &shared.templates,
        chosen.iter().flat_map(|position| catalog.bundles[*position].clone()).collect(),
    );
    if is_too_narrow() {
        return None;
    }
    let evaluation = Evaluation {
        job,
        environment,
        catalog: &catalog,
        steps: &steps,
        previous: &Previous::new(job.baseline, &environment.name),
        has_gaps: facts_are_broken || members.iter().any(|member| member.is_broken),
        outcomes: steps.iter().map(|_| OnceLock::new()).collect(),
    };
    evaluation.run();
    let validation = Validation::new(job, &shared.schemas, environment, &catalog);
    let id_of = |position: usize| UnitId {
        environment: environment.name.clone(),
        bundle: members[position].directory.name.clone(),
    };
    let mut units: Vec<_> = chosen
        .par_iter()
        .map(|position| (*position, evaluation.assemble(*position, id_of(*position), &validation)))
        .collect();
    if is_too_narrow() {
        return None;
    }

    let verdict = Verdict { evaluation: &evaluation, members: &members, facts_are_broken };
    let mut diagnostics = facts.problems;
    diagnostics.extend(verdict.loading_problems());
    diagnostics.extend(verdict.evaluation_problems());
    diagnostics.extend(verdict.unused_overlays(choice));
    diagnostics.extend(validation.finish());
    diagnostics.extend(shared_identities(&units));
    units.iter_mut().for_each(|(position, assembled)| verdict.check_emptiness(*position, assembled));
    diagnostics.extend(verdict.hold_back(&mut units));
    diagnostics.extend(units.iter_mut().flat_map(|(_, assembled)| std::mem::take(&mut assembled.problems)));
    let units = units.into_iter().map(|(_, assembled)| assembled.unit).inspect(log_statuses).collect();
    Some(EnvironmentResult { name: environment.name.clone(), units, diagnostics })
}

fn log_statuses(unit: &Unit) {
    tracing::info!(unit = %unit.id, health = ?unit.health, files = unit.files.len(), "rendered");
    for resource in &unit.statuses {
        tracing::debug!(unit = %unit.id, resource = %resource.identity, status = ?resource.status, "{}", resource.message);
    }
}
