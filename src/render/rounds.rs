//! The rounds in which generators are evaluated and expanded, and what they leave settled.
//!
//! A round's plan is thrown away: what a generator read is evaluated again for the output, where it sees more.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Shared;
use super::load_scope::LoadScope;
use super::new_units::UnitNames;
use super::selection::Choice;
use crate::catalog::{Catalog, ObjectId, View};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{self, Context, Evaluation, Outcome, Plan, Purpose, Settled, Source, State, Step};
use crate::generate::{self, Crds, Destination, Expanded, Generators, Policies, Record, Waits};
use crate::kustomize::Engine;
use crate::load::unused::Usage;
use crate::load::{Components, Contents};
use crate::resolve;
use crate::resource::Selector;
use crate::units::Previous;

/// An entry of [`Settled`].
type Settlement = (ObjectId, (Arc<Step>, Arc<Outcome>));

pub(super) struct Rounds<'a> {
    shared: &'a Shared<'a>,
    choice: &'a Choice<'a>,
    previous: &'a Previous<'a>,
    pub generators: Generators<'a>,
    settled: Settled,
    /// Read before the first generator is expanded.
    policies: Option<Policies>,
    /// What this round has expanded, and is not in the catalog yet.
    output: Vec<Expanded>,
    /// Generators that asked for an API in vain. They are settled once the CRDs of all others are known.
    held: Vec<Expanded>,
    held_settlements: FxHashMap<ObjectId, Vec<Settlement>>,
    crds: Option<Crds>,
    pub records: FxHashMap<ObjectId, Record>,
    has_failure: bool,
    /// Each selector that was answered from generated objects: who asked, and what it found.
    generated_matches: Vec<(ObjectId, Selector, ObjectId)>,
}

impl<'a> Rounds<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        choice: &'a Choice<'a>,
        previous: &'a Previous<'a>,
        generators: Generators<'a>,
    ) -> Self {
        let (settled, policies, output, held, held_settlements, crds, records, generated_matches) = Default::default();
        Self {
            shared,
            choice,
            previous,
            generators,
            settled,
            policies,
            output,
            held,
            held_settlements,
            crds,
            records,
            has_failure: false,
            generated_matches,
        }
    }

    pub fn context<'c>(&'c self, catalog: &'c Catalog) -> Context<'c> {
        Context {
            catalog,
            settled: &self.settled,
            previous: self.previous,
            unresolved: self.choice.environment.unresolved,
            has_gaps: catalog.has_gaps() || self.has_failure,
            templates: &self.shared.templates,
            limits: self.shared.template_limits,
            budget: self.shared.budget,
            progress: self.shared.job.progress,
        }
    }

    /// The generators in scope that are not settled: those that can be expanded now, and those that lack something
    /// which another may yet make. Policies come first, and wait for no generator, since all are bound by them.
    pub fn due(&mut self, catalog: &Catalog, scope: &LoadScope) -> (Vec<ObjectId>, Vec<ObjectId>) {
        let ids = || catalog.objects().indices();
        let is_in_scope = |id: &ObjectId| scope.expands_all() || catalog.is_chosen(*id);
        let is_policy = |id: &ObjectId| {
            let object = catalog.object(*id);
            object.resource.is_policy() && object.unit.is_some() && object.made_by.is_none()
        };
        let is_open = |id: &ObjectId| {
            catalog.object(*id).is_generator
                && !self.settled.contains_key(id)
                && !self.held_settlements.contains_key(id)
        };
        let open: Vec<_> = ids().filter(is_open).filter(is_in_scope).collect();
        if self.policies.is_none() && (!open.is_empty() || ids().filter(is_policy).any(|id| is_in_scope(&id))) {
            self.read_policies(catalog, ids().filter(is_policy).collect());
        }
        if open.is_empty() {
            return (Vec::new(), Vec::new());
        }
        let context = self.context(catalog);
        let waiting = Plan::new(&context, Purpose::Generators, open.clone()).waiting(&context);
        let awaits =
            |id: &ObjectId| self.generators.of(catalog.resource(*id)).is_some_and(|it| it.awaits(catalog, *id));
        let (mut ready, mut rest): (Vec<_>, Vec<_>) = open.iter().partition(|id| !waiting.contains(id) && !awaits(id));
        if ready.is_empty() && !self.has_output() {
            for generator in self.generators.0 {
                let own = rest.iter().filter(|id| !waiting.contains(id) && generator.expands(catalog.resource(**id)));
                ready.extend(generator.go_first(catalog, &own.copied().collect::<Vec<_>>()));
            }
            let first: FxHashSet<_> = ready.iter().collect();
            rest.retain(|id| !first.contains(id));
        }
        (ready, rest)
    }

    fn evaluate<'c>(&'c self, catalog: &'c Catalog, ids: &[ObjectId]) -> Evaluation<'c> {
        let context = self.context(catalog);
        evaluate::run(context, Plan::new(&context, Purpose::Generators, ids.to_vec()))
    }

    fn read_policies(&mut self, catalog: &Catalog, ids: Vec<ObjectId>) {
        let evaluation = self.evaluate(catalog, &ids);
        let (policies, outcomes) = Policies::read(&evaluation, &ids);
        let settled: Vec<_> =
            outcomes.into_iter().flat_map(|(id, outcome)| to_settle(&evaluation, id, Arc::new(outcome))).collect();
        self.settle(settled);
        self.policies = Some(policies);
    }

    pub fn expand(&mut self, catalog: &Catalog, ids: Vec<ObjectId>) {
        self.expand_and_explain(catalog, ids, &Waits::default());
    }

    /// For generators that still wait when no other can be expanded: they are unresolved like any object, or in a loop.
    pub fn expand_unresolved(&mut self, catalog: &Catalog, ids: Vec<ObjectId>) {
        let waits =
            self.policies.as_ref().map(|policies| Waits::among(&ids, self.generators, self.context(catalog), policies));
        self.expand_and_explain(catalog, ids, &waits.unwrap_or_default());
    }

    fn expand_and_explain(&mut self, catalog: &Catalog, ids: Vec<ObjectId>, waits: &Waits) {
        let (evaluation, none) = (self.evaluate(catalog, &ids), Policies::default());
        generate::prefetch(self.generators, &evaluation, &ids);
        let expand = |id: &ObjectId| {
            generate::expand(
                self.generators,
                &evaluation,
                self.policies.as_ref().unwrap_or(&none),
                self.crds.as_ref(),
                *id,
            )
        };
        let mut round: Vec<_> = ids.par_iter().with_max_len(1).map(expand).collect();
        waits.explain(catalog, &mut round);

        let settle = |expanded: &mut Expanded| {
            let outcome = std::mem::replace(&mut expanded.outcome, Outcome::new(State::Busy, "", Vec::new()));
            let evaluated =
                evaluation.outcome(expanded.id).filter(|_| !matches!(expanded.destination, Destination::InPlace));
            to_settle(&evaluation, expanded.id, evaluated.cloned().unwrap_or_else(|| Arc::new(outcome)))
        };
        let settlements: Vec<_> = round.iter_mut().map(settle).collect();
        let steps = evaluation.plan.steps().filter(|(id, _)| !self.settled.contains_key(id));
        let matches: Vec<_> = steps.flat_map(|(id, step)| generated_matches(id, step)).collect();
        self.generated_matches.extend(matches);
        for (expanded, settlements) in round.into_iter().zip(settlements) {
            if self.crds.is_none() && expanded.record.as_ref().is_some_and(|record| !record.missed_apis.is_empty()) {
                self.held_settlements.insert(expanded.id, settlements);
                self.held.push(expanded);
            } else {
                self.settle(settlements);
                self.output.push(expanded);
            }
        }
    }

    pub fn awaits_crds(&self) -> bool {
        !self.held.is_empty()
    }

    /// Gathers the CRDs of all generators, and expands again each held one that now finds what it asked for.
    pub fn share_crds(&mut self, catalog: &Catalog, waiting: &[ObjectId]) {
        let (mut held, none) = (std::mem::take(&mut self.held), Policies::default());
        held.sort_by_key(|expanded| expanded.id);
        let policies = self.policies.as_ref().unwrap_or(&none);
        let (_, previews) = generate::previews(waiting, self.generators, self.context(catalog), policies);
        let pending = held.iter().chain(&previews).map(|each| (each.id, each.cluster(catalog), &each.objects[..]));
        let (crds, mut outdated) = (Crds::gather(catalog, pending, self.previous), Vec::new());
        for expanded in held {
            let (id, settlements) = (expanded.id, self.held_settlements.remove(&expanded.id).unwrap_or_default());
            let asker = self.generators.of(catalog.resource(id)).zip(expanded.record.as_ref());
            if asker.is_some_and(|(generator, record)| generator.finds_in(&crds, catalog, id, &record.missed_apis)) {
                outdated.push(id);
                // Freeing a large chart's objects here would leave the other threads idle.
                rayon::spawn(move || drop(expanded.objects));
            } else {
                self.settle(settlements);
                self.output.push(expanded);
            }
        }
        self.crds = Some(crds);
        self.expand(catalog, outdated);
    }

    fn settle(&mut self, settled: Vec<Settlement>) {
        self.has_failure |= settled
            .iter()
            .any(|(_, (step, outcome))| step.overlay().is_none() && matches!(outcome.state, State::Failed));
        self.settled.extend(settled);
    }

    pub fn output(&self) -> &[Expanded] {
        &self.output
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_empty()
    }

    /// Ends the round. Says whether there was one.
    pub fn add_output_to(&mut self, catalog: &mut Catalog, engine: &Engine, usage: &mut Usage) -> bool {
        let mut round = std::mem::take(&mut self.output);
        if round.is_empty() {
            return false;
        }
        generate::set_namespaces(catalog, &mut round, &self.held);
        let with_components = |expanded: &mut Expanded| {
            let mut contents = Contents { resources: std::mem::take(&mut expanded.objects), ..Contents::default() };
            if let Some(unit) = catalog.unit_of(expanded.id).filter(|_| !contents.resources.is_empty()) {
                let bundle = self.shared.job.project.bundles.get(unit.about.rank);
                Components::of(engine, self.choice.environment, bundle).apply_to_output(&mut contents);
            }
            contents
        };
        let all: Vec<_> = round.par_iter_mut().map(with_components).collect();
        let (mut additions, mut names) = (Vec::new(), UnitNames::new(catalog));
        for (Expanded { id, destination, problems, record, .. }, contents) in round.into_iter().zip(all) {
            usage.merge(contents.usage);
            self.records.extend(record.map(|record| (id, record)));
            if let Some(unit) = names.unit_for(catalog, self.choice, id, destination) {
                problems.into_iter().chain(contents.problems).for_each(|problem| catalog.add_problem(unit, problem));
                usage.add_releases(&contents.resources, &catalog.units()[unit].about.name);
                additions.push((unit, Some(id), contents.resources));
            }
        }
        catalog.add_objects(additions, |resource| self.generators.of(resource).is_some());
        true
    }

    /// A selector must not depend on the round in which it was answered. If a later one made another match for it,
    /// that is an error in the asker's unit.
    pub fn check_matches(&self, catalog: &mut Catalog) {
        for (asker, selector, used) in &self.generated_matches {
            let mut matches = catalog.find(selector, *asker, View::Generated).matches;
            let is_same_object = |id: &ObjectId| catalog.resource(*id).node == catalog.resource(*used).node;
            if let (Some(unit), false) = (catalog.object(*asker).unit, matches.iter().all(is_same_object)) {
                matches.extend(Some(*used).filter(|used| !matches.contains(used)));
                let resources: Vec<_> = matches.iter().map(|id| catalog.resource(*id)).collect();
                catalog.add_problem(unit, resolve::several_matches(selector, &resources));
            }
        }
    }

    /// A generator that went without an object must say so if a later round made it.
    pub fn check_late_inputs(&self, catalog: &mut Catalog) {
        let generated =
            catalog.units().iter_enumerated().filter_map(|(index, unit)| Some((index, unit.about.made_by?)));
        let mut warnings = Vec::new();
        for (index, generator) in generated {
            for (identity, origin) in self.records.get(&generator).into_iter().flat_map(|record| &record.absent) {
                let namesakes = catalog.named(&identity.kind, &identity.name, identity.namespace.as_deref());
                let is_late = |id: &&ObjectId| {
                    catalog.object(**id).unit.is_some() && catalog.resource(**id).identity == *identity
                };
                // A chart's Secret is not read in any case.
                let is_readable = |id: &&ObjectId| !identity.is_secret() || catalog.resource(**id).made_by.is_none();
                let Some(late) = namesakes.iter().filter(is_late).find(is_readable) else { continue };
                let message = format!("this was rendered without {identity}, which could only be made later");
                let warning = Diagnostic::warning(Code::LateInput, *origin, message)
                    .with_note(catalog.resource(*late).origin(), "it is made here")
                    .with_hint("move it to a Kustomization that does not wait for this one");
                warnings.push((index, warning));
            }
        }
        warnings.into_iter().for_each(|(unit, warning)| catalog.add_problem(unit, warning));
    }

    /// Only known once every generator has got as far as its chart.
    pub fn unused_policies(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        let generators = catalog.objects().indices().filter(|id| catalog.object(*id).is_generator);
        let has_chart = |id: &ObjectId| self.records.get(id).is_some_and(|record| record.chart.is_some());
        let is_release = |id: &ObjectId| catalog.resource(*id).identity.kind.starts_with("Helm") || has_chart(id);
        let charts = generators.filter(is_release).map(|id| self.records.get(&id)?.chart.as_deref());
        let subcharts = self.records.values().flat_map(|record| &record.subcharts).map(|name| Some(name.as_str()));
        let charts: Option<BTreeSet<_>> = charts.chain(subcharts).collect();
        match (&self.policies, charts) {
            (Some(policies), Some(charts)) if !charts.is_empty() => policies.unused(&charts),
            _ => Vec::new(),
        }
    }
}

/// An object with its final outcome, and its Overlay: that must keep the values with which it was applied.
fn to_settle(evaluation: &Evaluation, id: ObjectId, outcome: Arc<Outcome>) -> Vec<Settlement> {
    let Some(step) = evaluation.plan.step(id) else { return Vec::new() };
    let overlay = step.link().and_then(|(_, found)| found.only());
    let overlay =
        overlay.and_then(|id| Some((id, (evaluation.plan.step(id)?.clone(), evaluation.outcome(id)?.clone()))));
    overlay.into_iter().chain([(id, (step.clone(), outcome))]).collect()
}

fn generated_matches(asker: ObjectId, step: &Step) -> Vec<(ObjectId, Selector, ObjectId)> {
    let generated = step.selectors().into_iter().filter(|(_, _, lookup)| lookup.source == Source::Generated);
    generated.filter_map(|(selector, _, lookup)| Some((asker, selector.clone(), lookup.found.only()?))).collect()
}
