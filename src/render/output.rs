//! The last pass over an environment: evaluates its objects, and makes units of them.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::checkers::Checkers;
use super::deferral::Deferrer;
use super::deploy::Deployment;
use super::job::Shared;
use super::load_scope::LoadScope;
use super::product::product;
use super::restarts::Restarts;
use super::rounds::Rounds;
use super::selection::Choice;
use super::{adopted, warnings};
use crate::assemble::{self, Assembled, Dependencies, ReleaseRecord, Rules};
use crate::catalog::{self, ByUnit, Catalog, ObjectId, UnitIndex};
use crate::diagnostic::{Diagnostic, Origin};
use crate::evaluate::{self, Evaluation, Generation, Plan, State, Traces};
use crate::generate::unseen_crds;
use crate::load::unused::Usage;
use crate::resource::Adoption;
use crate::units::{Unit, UnitId};

pub(super) struct EnvironmentResult {
    pub name: String,
    pub units: Vec<Unit>,
    pub diagnostics: Vec<Diagnostic>,
    pub traces: Option<Traces>,
    pub usage: Usage,
    /// The names of all units that generators add, chosen or not. `None` if there may be more.
    pub generated_units: Option<FxHashSet<String>>,
    /// Whether an error points at a generator's template as a whole. A traced render finds the line.
    pub lacks_lines: bool,
}

pub(super) fn finish(
    shared: &Shared,
    choice: &Choice,
    scope: &LoadScope,
    rounds: &Rounds,
    catalog: &Catalog,
    plan: Plan,
    usage: Usage,
) -> EnvironmentResult {
    let (job, environment, context) = (shared.job, choice.environment, rounds.context(catalog));
    let rules = Rules {
        catalog,
        previous: context.previous,
        source: job.source,
        allow_empty: job.options.allow_empty,
        // Without a baseline the output is a stream. What is deployed already must render, to be compared with its repair.
        kustomize_builds: job.baseline.is_some() && !job.options.is_as_deployed,
    };
    let (checkers, restarts) = rayon::join(|| Checkers::new(shared, environment, catalog), || Restarts::new(&context));
    let keeps_traces = job.options.keeps_traces;
    let (evaluation, mut products) =
        evaluate::run_and_receive(context, plan, keeps_traces, |evaluation, id, outcome| {
            let deferrer = Deferrer {
                evaluation,
                restarts: &restarts,
                defer_to: environment.defer_to,
                is_as_deployed: job.options.is_as_deployed,
            };
            let audit = rounds.records.get(&id).map(|record| record.audit.clone()).unwrap_or_default();
            catalog.is_chosen(id).then(|| {
                let checker = checkers.of(catalog.cluster_of(id));
                let is_changed = adopted::is_changed(catalog.resource(id), outcome);
                // Boxed, since it passes through several lists on the way to its unit.
                (Box::new(product(&deferrer, checker, rules.kustomize_builds, id, outcome, audit)), is_changed)
            })
        });
    let changed: Vec<_> =
        products.iter_enumerated().filter(|(_, it)| matches!(it, Some((_, true)))).map(|(id, _)| id).collect();

    let chosen = catalog.units().iter_enumerated().filter(|(_, unit)| unit.about.is_chosen);
    let take_products = |(index, unit): (UnitIndex, &catalog::Unit)| {
        // In the order of their generators, whichever round each was expanded in.
        let mut ids = unit.objects.clone();
        ids.sort_by_key(|id| catalog.object(*id).made_by);
        (index, ids.into_iter().filter_map(|id| products[id].take()).map(|(product, _)| product).collect())
    };
    let parts: Vec<(_, Vec<_>)> = chosen.map(take_products).collect();
    let record_of = |id: ObjectId| {
        let record = rounds.records.get(&id)?;
        Some(ReleaseRecord { fingerprint: record.fingerprint.as_ref(), is_overlaid: record.is_overlaid })
    };
    let assemble = |(index, products): (UnitIndex, Vec<Box<_>>)| {
        let products = products.into_iter().map(|product| *product).collect();
        let id = UnitId { environment: environment.name.clone(), bundle: catalog.units()[index].about.name.clone() };
        assemble::unit(&rules, index, id, products, &record_of)
    };
    let mut units: Vec<Assembled> = parts.into_par_iter().with_max_len(1).map(assemble).collect();

    let mut diagnostics =
        [catalog.fact_problems().to_vec(), checkers.finish(), loading_problems(scope, catalog)].concat();
    diagnostics.extend(evaluate::problems(&evaluation));
    diagnostics.extend(rounds.unused_policies(catalog));
    diagnostics.extend(unseen_crds(catalog, rounds.records.iter().map(|(id, record)| (*id, &record.missed_apis))));
    diagnostics.extend(restarts.into_problems(&evaluation, choice.is_whole()));
    if choice.is_whole() && !context.has_gaps {
        diagnostics.extend(evaluate::unused_overlays(&evaluation));
    }
    diagnostics.extend(rounds.generators.0.iter().flat_map(|generator| generator.check(catalog)));
    let dependencies = dependencies(&evaluation, rounds);
    diagnostics.extend(assemble::settle_health(&rules, &mut units, &dependencies, job.options.keep_going));
    let deployment = Deployment { job, environment, rounds, context, checkers: &checkers };
    let deploy_unit = deployment.run(&mut units, &changed, &mut diagnostics);
    let mut units: Vec<_> = units.into_iter().map(|assembled| assembled.unit).chain(deploy_unit).collect();
    warnings::settle_in_environment(job, environment, catalog, &mut diagnostics, &mut units);

    let traces =
        keeps_traces.then(|| evaluate::traces(&evaluation, &environment.name, |id| generation(rounds, catalog, id)));
    let generated_units = generated_units(scope, rounds, catalog);
    let generated = || catalog.objects().iter().filter(|it| it.made_by.is_some());
    let is_template = |whole: Origin| generated().any(|it| it.resource.origin().file == whole.file);
    // A failed download names what it is for, and a second render would only try it again.
    let vague = diagnostics.iter().filter(|it| it.is_error() && it.origin().line == 0 && !it.is_of_a_download());
    let lacks_lines = vague.take(100).any(|problem| is_template(problem.origin()));
    if shared.may_leak {
        std::mem::forget(evaluation);
    }
    units.iter().for_each(log_statuses);
    EnvironmentResult {
        name: environment.name.clone(),
        units,
        diagnostics,
        traces,
        usage,
        generated_units,
        lacks_lines,
    }
}

fn generated_units(scope: &LoadScope, rounds: &Rounds, catalog: &Catalog) -> Option<FxHashSet<String>> {
    let adds_units = rounds.generators.0.iter().any(|generator| generator.adds_units());
    let are_all = scope.expands_all() && !catalog.units().iter().any(catalog::Unit::is_unfinished);
    let generated = catalog.units().iter().filter(|unit| unit.about.made_by.is_some());
    (are_all || !adds_units).then(|| generated.map(|unit| unit.about.name.clone()).collect())
}

fn generation(rounds: &Rounds, catalog: &Catalog, id: ObjectId) -> Generation {
    let (Some(record), resource) = (rounds.records.get(&id), catalog.resource(id)) else {
        return Generation::default();
    };
    // A root is in no unit that is written.
    let parent = catalog
        .object(id)
        .made_by
        .filter(|parent| catalog.unit_of(*parent).is_some_and(|it| !it.about.name.is_empty()));
    let follows = rounds.generators.of(resource).map(|generator| generator.follows(catalog, id)).unwrap_or_default();
    let links = [("parent", Vec::from_iter(parent)), ("input", record.inputs.clone()), ("dependsOn", follows)];
    let own_unit = catalog.units().iter().find(|unit| unit.about.made_by == Some(id));
    Generation {
        release: (resource.is_release() || record.chart.is_some())
            .then(|| (record.values.clone(), record.audit.clone())),
        lookups: record.lookups.clone(),
        links: links.into_iter().flat_map(|(role, ids)| ids.into_iter().map(move |id| (role, id))).collect(),
        variables: record.variables.clone(),
        problems: own_unit.map(|unit| unit.about.problems.clone()).unwrap_or_default(),
    }
}

/// Of a unit that was not chosen, only errors matter.
fn loading_problems(scope: &LoadScope, catalog: &Catalog) -> Vec<Diagnostic> {
    let units = catalog.units().iter().filter(|unit| scope.reports_loading_of(unit));
    let problems =
        units.flat_map(|unit| unit.about.problems.iter().filter(|problem| unit.about.is_chosen || problem.is_error()));
    problems.cloned().collect()
}

fn dependencies(evaluation: &Evaluation, rounds: &Rounds) -> ByUnit<Dependencies> {
    let (catalog, has_gaps) = (evaluation.context.catalog, evaluation.context.has_gaps);
    let mut all: ByUnit<_> = catalog.units().iter().map(|_| Dependencies::default()).collect();
    let policies = catalog.objects().iter().filter(|object| object.resource.is_policy());
    let with_policies: Vec<_> = policies.filter_map(|object| object.unit).collect();
    for (id, step, outcome) in evaluation.evaluated() {
        let Some(unit) = catalog.object(id).unit.map(|unit| &mut all[unit]) else { continue };
        unit.has_failed_object |= matches!(outcome.state, State::Failed);
        unit.has_own_error |= outcome.diagnostics.iter().any(Diagnostic::is_error);
        unit.busy.extend(matches!(outcome.state, State::Busy).then_some(id));
        for found in step.searches() {
            unit.may_miss_an_object |= catalog.has_broken_facts() || (found.outward && has_gaps);
            unit.reads.extend(found.matches.iter().filter_map(|read| catalog.object(*read).unit));
        }
        // A generator is bound by every policy, wherever one may be.
        if catalog.object(id).is_generator && catalog.resource(id).adoption == Adoption::No {
            unit.may_miss_an_object |= has_gaps;
            unit.reads.extend(&with_policies);
        }
    }
    let (previous, is_any_unfinished) =
        (evaluation.context.previous, catalog.units().iter().any(catalog::Unit::is_unfinished));
    for (index, unit) in catalog.units().iter_enumerated() {
        let Some(record) = unit.about.made_by.and_then(|generator| rounds.records.get(&generator)) else { continue };
        // What the baseline has may be in an unfinished unit now.
        let is_lost = |(identity, _): &(_, _)| !previous.copies(identity).is_empty();
        let may_lose_api = !record.missed_apis.is_empty() && previous.has_baseline() && unit.about.review.is_none();
        all[index].may_miss_an_object |= is_any_unfinished && (may_lose_api || record.absent.iter().any(is_lost));
        all[index].reads.extend(record.chart.iter().flat_map(|_| &with_policies));
    }
    all
}

fn log_statuses(unit: &Unit) {
    tracing::info!(unit = %unit.id, health = ?unit.health, files = unit.files.len(), "rendered");
    for resource in &unit.statuses {
        tracing::debug!(unit = %unit.id, resource = %resource.identity, status = ?resource.status, "{}", resource.message);
    }
}
