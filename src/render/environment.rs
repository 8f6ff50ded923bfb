//! Renders one environment: load → [evaluate → generate]* → evaluate → defer → validate → assemble.

use rayon::prelude::*;

use super::job::Shared;
use super::load_scope::LoadScope;
use super::namespaces;
use super::output::{self, EnvironmentResult};
use super::rounds::Rounds;
use super::selection::Choice;
use crate::catalog::{Catalog, NewUnit};
use crate::evaluate::{Plan, Purpose};
use crate::generate::Generators;
use crate::kustomize::Engine;
use crate::load::unused::Usage;
use crate::load::{Components, Contents};
use crate::units::Previous;

pub(super) fn render(
    shared: &Shared,
    choice: &Choice,
    generators: Generators,
    engine: &Engine,
    facts: Contents,
) -> EnvironmentResult {
    let _span = tracing::debug_span!("environment", name = choice.environment.name).entered();
    let (previous, mut catalog) = rayon::join(
        || Previous::new(shared.job.baseline, &choice.environment.name),
        || Catalog::new(facts.resources, facts.problems),
    );
    let mut scope = LoadScope::new(choice);
    let mut rounds = Rounds::new(shared, choice, &previous, generators);
    let mut usage = Usage::default();
    add_roots(generators, &mut catalog);

    // The loop ends: the scope widens at most three times, and every other turn expands a generator or adds the output
    // of some, which can nest only so deep.
    let plan = loop {
        load_bundles(shared, choice, &scope.take_bundles_to_load(), generators, engine, &mut catalog, &mut usage);
        if scope.widen_for_generators(&catalog) {
            continue;
        }
        let (ready, waiting) = rounds.due(&catalog, &scope);
        if scope.widen_for_waiting(&catalog, &waiting) {
            continue;
        }
        if !ready.is_empty() {
            rounds.expand(&catalog, ready);
        } else if !rounds.has_output() && rounds.awaits_crds() {
            if scope.widen_for_crds(previous.has_baseline()) {
                continue;
            }
            rounds.share_crds(&catalog, &waiting);
        } else if !rounds.has_output() && !waiting.is_empty() {
            rounds.expand_unresolved(&catalog, waiting);
        }
        if scope.widen_for_output(&catalog, rounds.output())
            || rounds.add_output_to(&mut catalog, engine, &mut usage)
            || rounds.awaits_crds()
        {
            continue;
        }
        let plan = Plan::new(&rounds.context(&catalog), Purpose::Output, scope.objects_to_report(&catalog));
        if !scope.widen_for_plan(&rounds.context(&catalog), &plan) {
            break plan;
        }
    };

    rounds.check_matches(&mut catalog);
    rounds.check_late_inputs(&mut catalog);
    let result = output::finish(shared, choice, &scope, &rounds, &catalog, plan, usage);
    if shared.may_leak {
        std::mem::forget(catalog);
    }
    result
}

/// Each gets a unit with no name, which is not written.
fn add_roots(generators: Generators, catalog: &mut Catalog) {
    for root in generators.0.iter().filter_map(|generator| generator.root()) {
        let unit = catalog.add_unit(NewUnit { rank: usize::MAX, ..NewUnit::default() });
        catalog.add_objects(vec![(unit, None, vec![root])], |_| true);
    }
}

/// Adds the project's bundles at these positions as units.
fn load_bundles(
    shared: &Shared,
    choice: &Choice,
    positions: &[usize],
    generators: Generators,
    engine: &Engine,
    catalog: &mut Catalog,
    usage: &mut Usage,
) {
    if positions.is_empty() {
        return;
    }
    let (environment, mut additions) = (choice.environment, Vec::new());
    let mut all = shared.bundles.contents(environment, positions, engine);
    namespaces::set(shared, environment, engine, catalog, positions, &mut all);
    all.par_iter_mut().zip(positions).for_each(|(contents, rank)| {
        Components::of(engine, environment, shared.job.project.bundles.get(*rank)).apply_to_bundle(contents);
    });
    for (&rank, contents) in positions.iter().zip(all) {
        let bundle = &shared.job.project.bundles[rank];
        let unit = catalog.add_unit(NewUnit {
            name: bundle.name.clone(),
            directory: bundle.path.clone(),
            rank,
            is_chosen: choice.has(rank),
            problems: contents.problems,
            ..NewUnit::default()
        });
        usage.merge(contents.usage);
        additions.push((unit, None, contents.resources));
    }
    catalog.add_objects(additions, |resource| generators.of(resource).is_some());
}
