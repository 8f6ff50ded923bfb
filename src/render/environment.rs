//! Renders one environment: loads it, finishes its charts, then evaluates and assembles all else.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::baseline::Previous;
use super::bundle::{Bundle, Contents};
use super::catalog::Catalog;
use super::evaluate::{Evaluation, Extent, Outcome, State};
use super::plan::{self, Step};
use super::reach::{Reach, Span, has_custom_kind, may_pass_a_crd, release_may_define_kinds};
use super::selection::Choice;
use super::unused::Usage;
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
    pub usage: Usage,
}

struct Run<'a> {
    shared: &'a Shared<'a>,
    choice: &'a Choice<'a>,
    members: Vec<Member<'a>>,
    facts: Vec<Diagnostic>,
    usage: Usage,
    previous: Previous<'a>,
    catalog: Catalog,
    /// By object number.
    steps: Vec<Option<Step>>,
    outcomes: Vec<OnceLock<Outcome>>,
}

/// `Err` is the wider reach that the result turns out to need. `facts` may have been loaded already.
pub(super) fn render(
    shared: &Shared,
    choice: &Choice,
    reach: Reach,
    facts: Option<Contents>,
) -> Result<EnvironmentResult, Reach> {
    let _span = tracing::debug_span!("environment", name = choice.environment.name).entered();
    let mut run = Run::load(shared, choice, reach.bundles, facts);
    let all_releases = run.numbers(Resource::is_release);
    let releases = run.releases_within(reach.charts, &all_releases);
    let has_all_bundles = run.members.len() == choice.environment.bundles.len();
    let covered = Reach {
        bundles: if has_all_bundles { Span::All } else { reach.bundles },
        charts: if has_all_bundles && releases.len() == all_releases.len() { Span::All } else { reach.charts },
    };
    let require = |bundles, charts| covered.widened_to(Reach { bundles, charts }).map_or(Ok(()), Err);
    // Any bundle may hold a policy.
    require(if releases.is_empty() { Span::Chosen } else { Span::All }, Span::Chosen)?;
    if run.finish_charts(&releases) {
        require(Span::All, Span::All)?;
    }

    let chosen: Vec<_> = (0..run.catalog.objects.len()).filter(|number| run.is_chosen(*number)).collect();
    let needs_definitions =
        covered.charts == Span::Chosen && has_custom_kind(chosen.iter().map(|number| run.catalog.resource(*number)));
    run.plan(chosen);
    let needed = run.catalog.span_searched().max(if needs_definitions { Span::Definitions } else { Span::Chosen });
    require(needed, needed)?;
    run.evaluation().run(if shared.job.options.keeps_traces { Extent::All } else { Extent::Awaited });
    let result = run.conclude();
    require(run.catalog.span_searched(), run.catalog.span_searched())?;
    result.units.iter().for_each(log_statuses);
    if shared.leaks {
        std::mem::forget(run);
    }
    Ok(result)
}

impl<'a> Run<'a> {
    fn load(shared: &'a Shared<'a>, choice: &'a Choice<'a>, span: Span, facts: Option<Contents>) -> Self {
        let (job, environment) = (shared.job, choice.environment);
        let member = |(position, bundle): (usize, &Bundle)| {
            let contents = shared.patience.attempt(|| bundle.contents(job, environment), |contents| &contents.problems);
            let contents = contents.unwrap_or_else(|loss| Contents { problems: vec![loss], ..Contents::default() });
            let (is_chosen, is_broken) = (choice.has(position), contents.is_broken());
            let directory = &job.project.bundles[position];
            (
                Member { directory, is_chosen, is_broken, problems: contents.problems },
                (contents.resources, contents.usage),
            )
        };
        let ((members, (resources, usages)), facts): ((_, (_, Vec<_>)), _) = rayon::join(
            || shared.bundles.within(span, choice).into_par_iter().map(member).unzip(),
            || facts.unwrap_or_else(|| facts::load(job, environment)),
        );
        let mut usage = Usage::default();
        usages.into_iter().for_each(|other| usage.merge(other));
        let (previous, catalog) =
            rayon::join(|| Previous::new(job.baseline, &environment.name), || Catalog::new(resources, facts.resources));
        Self {
            shared,
            choice,
            members,
            facts: facts.problems,
            usage,
            previous,
            catalog,
            steps: Vec::new(),
            outcomes: Vec::new(),
        }
    }

    fn releases_within(&self, span: Span, all_releases: &[usize]) -> Vec<usize> {
        let has_policy_with_crd = span == Span::Definitions
            && self.numbers(Resource::is_policy).iter().any(|policy| may_pass_a_crd(self.catalog.resource(*policy)));
        let may_define_kinds = |number: usize| {
            let (object, shared) = (&self.catalog.objects[number], self.shared);
            let bundle = object.bundle.map_or("", |bundle| &self.members[bundle].directory.name);
            has_policy_with_crd || release_may_define_kinds(shared.job, &shared.tools, &object.resource, bundle)
        };
        let is_within = |number: &usize| {
            span == Span::All || self.is_chosen(*number) || (span == Span::Definitions && may_define_kinds(*number))
        };
        all_releases.par_iter().copied().filter(is_within).collect()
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
        plan::plan(&self.catalog, &self.shared.templates, self.shared.job.options.limits.time, &mut self.steps, wanted);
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
            patience: &self.shared.patience,
        }
    }

    /// Settles `releases`, the policies and their Overlays for good, and adds the charts' objects to the catalog.
    /// Returns whether a CRD that is out of reach could change those objects.
    fn finish_charts(&mut self, releases: &[usize]) -> bool {
        let mut policies = self.numbers(Resource::is_policy);
        policies.retain(|number| !releases.is_empty() || self.is_chosen(*number));
        if releases.is_empty() && policies.is_empty() {
            return false;
        }
        self.plan([releases, &policies].concat());
        let evaluation = self.evaluation();
        evaluation.run(Extent::All);
        let charts::Finished { outcomes, outputs, guessed_a_scope } =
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
        guessed_a_scope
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
            usage: self.usage.clone(),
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
