//! Renders one environment: loads it, finishes its charts, then evaluates and assembles all else.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::baseline::Previous;
use super::bundle::Contents;
use super::catalog::Catalog;
use super::evaluate::{Evaluation, Outcome, State};
use super::plan::{self, Step};
use super::selection::Choice;
use super::validation::Validation;
use super::verdict::{Member, Verdict};
use super::{Shared, Traces, Unit, UnitId, charts, facts};
use crate::diagnostic::Diagnostic;
use crate::resource::Resource;

pub(super) struct EnvironmentResult {
    pub name: String,
    pub units: Vec<Unit>,
    pub diagnostics: Vec<Diagnostic>,
    pub traces: Option<Traces>,
}

/// How much of an environment a run looks at, beyond the bundles that it was asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Chosen,
    AllBundles,
    /// Their charts too.
    AllCharts,
}

impl Reach {
    pub fn bundles<'c>(self, choice: &'c Choice) -> &'c [usize] {
        if self == Self::Chosen { &choice.bundles } else { &choice.environment.bundles }
    }
}

struct Run<'a> {
    shared: &'a Shared<'a>,
    choice: &'a Choice<'a>,
    members: Vec<Member<'a>>,
    facts: Vec<Diagnostic>,
    previous: Previous<'a>,
    catalog: Catalog,
    /// By object number.
    steps: Vec<Option<Step>>,
    outcomes: Vec<OnceLock<Outcome>>,
}

/// `None` if the result could depend on something out of `reach`.
pub(super) fn render(shared: &Shared, choice: &Choice, reach: Reach) -> Option<EnvironmentResult> {
    let _span = tracing::debug_span!("environment", name = choice.environment.name).entered();
    let mut run = Run::load(shared, choice, reach.bundles(choice))?;
    let lacks_bundles = run.members.len() < choice.environment.bundles.len();
    let all_releases = run.numbers(Resource::is_release);
    let releases: Vec<_> =
        all_releases.iter().copied().filter(|number| reach == Reach::AllCharts || run.is_chosen(*number)).collect();
    // Any bundle may hold a policy.
    if lacks_bundles && !releases.is_empty() {
        return None;
    }
    run.finish_charts(&releases);

    let is_too_narrow = |run: &Run| run.catalog.looked_wide() && (lacks_bundles || releases.len() < all_releases.len());
    let chosen = (0..run.catalog.objects.len()).filter(|number| run.is_chosen(*number)).collect();
    run.plan(chosen);
    if is_too_narrow(&run) {
        return None;
    }
    run.evaluation().run();
    let result = run.conclude();
    (!is_too_narrow(&run)).then_some(result).inspect(|result| result.units.iter().for_each(log_statuses))
}

impl<'a> Run<'a> {
    fn load(shared: &'a Shared<'a>, choice: &'a Choice<'a>, visible: &[usize]) -> Option<Self> {
        let (job, environment) = (shared.job, choice.environment);
        let contents_of =
            |position: &usize| shared.bundles[*position].as_ref().map(|bundle| bundle.contents(job, environment));
        let (contents, facts): (Option<Vec<Contents>>, _) =
            rayon::join(|| visible.par_iter().map(contents_of).collect(), || facts::load(job, environment));
        let member = |(position, contents): (&usize, Contents)| {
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
        };
        let (members, resources) = std::iter::zip(visible, contents?).map(member).unzip();
        let (previous, catalog) =
            (Previous::new(job.baseline, &environment.name), Catalog::new(resources, facts.resources));
        Some(Self {
            shared,
            choice,
            members,
            facts: facts.problems,
            previous,
            catalog,
            steps: Vec::new(),
            outcomes: Vec::new(),
        })
    }

    fn is_chosen(&self, number: usize) -> bool {
        self.catalog.objects[number].bundle.is_some_and(|bundle| self.members[bundle].is_chosen)
    }

    /// The objects of the bundles that pass `is_wanted`.
    fn numbers(&self, is_wanted: fn(&Resource) -> bool) -> Vec<usize> {
        self.catalog
            .bundles
            .iter()
            .flatten()
            .copied()
            .filter(|number| is_wanted(self.catalog.resource(*number)))
            .collect()
    }

    fn plan(&mut self, wanted: Vec<usize>) {
        self.steps.resize_with(self.catalog.objects.len(), || None);
        self.outcomes.resize_with(self.catalog.objects.len(), OnceLock::new);
        plan::plan(&self.catalog, &self.shared.templates, &mut self.steps, wanted);
    }

    fn bundle_names(&self) -> Vec<&str> {
        self.members.iter().map(|member| member.directory.name.as_str()).collect()
    }

    fn facts_are_broken(&self) -> bool {
        self.facts.iter().any(Diagnostic::is_error)
    }

    fn evaluation(&self) -> Evaluation<'_> {
        Evaluation {
            job: self.shared.job,
            environment: self.choice.environment,
            catalog: &self.catalog,
            steps: &self.steps,
            previous: &self.previous,
            has_gaps: self.facts_are_broken() || self.members.iter().any(|member| member.is_broken),
            outcomes: &self.outcomes,
        }
    }

    /// Settles `releases`, the policies and their Overlays for good, and adds the charts' objects to the catalog.
    fn finish_charts(&mut self, releases: &[usize]) {
        let mut policies = self.numbers(Resource::is_policy);
        policies.retain(|number| !releases.is_empty() || self.is_chosen(*number));
        if releases.is_empty() && policies.is_empty() {
            return;
        }
        self.plan([releases, &policies].concat());
        let evaluation = self.evaluation();
        evaluation.run();
        let (outcomes, outputs) =
            charts::finish(&evaluation, &self.shared.tools, releases, &policies, &self.bundle_names());

        let mut is_settled = vec![false; self.steps.len()];
        for (number, outcome) in outcomes {
            let overlay = self.steps[number].as_ref().and_then(Step::link).and_then(|(_, found)| found.only());
            overlay.into_iter().chain([number]).for_each(|settled| is_settled[settled] = true);
            if let (State::Failed, Some(bundle)) = (&outcome.state, self.catalog.objects[number].bundle) {
                self.members[bundle].is_broken = true;
            }
            self.outcomes[number] = outcome.into();
        }
        // What they read is evaluated again, now that it can see chart output.
        for number in (0..is_settled.len()).filter(|number| !is_settled[*number]) {
            (self.steps[number], self.outcomes[number]) = (None, OnceLock::new());
        }
        for number in releases {
            self.steps[*number].iter_mut().for_each(|step| charts::note_policies(step, &policies));
        }
        if !releases.is_empty() {
            self.catalog.add_chart_output(outputs);
        }
    }

    fn conclude(&self) -> EnvironmentResult {
        let (evaluation, environment) = (self.evaluation(), self.choice.environment);
        let validation = Validation::new(self.shared.job, &self.shared.schemas, environment, &self.catalog);
        let assemble = |(position, member): (usize, &Member)| {
            let id = UnitId { environment: environment.name.clone(), bundle: member.directory.name.clone() };
            (position, evaluation.assemble(position, id, &validation))
        };
        let mut units: Vec<_> =
            self.members.par_iter().enumerate().filter(|(_, member)| member.is_chosen).map(assemble).collect();
        let verdict =
            Verdict { evaluation: &evaluation, members: &self.members, facts_are_broken: self.facts_are_broken() };
        let diagnostics = [self.facts.clone(), validation.finish(), verdict.judge(self.choice, &mut units)].concat();
        let traces = self.shared.job.options.keeps_traces.then(|| evaluation.traces(&self.bundle_names()));
        EnvironmentResult {
            traces,
            name: environment.name.clone(),
            units: units.into_iter().map(|(_, assembled)| assembled.unit).collect(),
            diagnostics,
        }
    }
}

fn log_statuses(unit: &Unit) {
    tracing::info!(unit = %unit.id, health = ?unit.health, files = unit.files.len(), "rendered");
    for resource in &unit.statuses {
        tracing::debug!(unit = %unit.id, resource = %resource.identity, status = ?resource.status, "{}", resource.message);
    }
}
