//! Renders the chosen environments of a project.

use rayon::prelude::*;

use super::gather::gather;
use super::job::{Job, Shared};
use super::kustomizations::Kustomizations;
use super::rendering::Rendering;
use super::selection::Choice;
use super::{deploy, environment};
use crate::fetch::Sources;
use crate::generate::{
    ArgoCd, ChartContext, Flux, FluxSources, Generator, Generators, HelmRender, HelmSettings, HelmTools,
};
use crate::helm::{Charts, Helm};
use crate::load::{self, BundleCache};
use crate::overrun::OverrunBudget;
use crate::project::Tool;
use crate::ytt;

impl Job<'_> {
    /// Must be called on the render's [`Threads`](crate::threads::Threads), which hold the limits on input.
    pub fn run(self) -> Rendering {
        self.run_with(&[])
    }

    /// `more` are generators beside the built-in ones.
    pub(super) fn run_with(self, more: &[&dyn Generator]) -> Rendering {
        let options = self.options;
        let chosen = match options.selection.choose(self.project) {
            Ok(chosen) => chosen,
            Err(problems) => return Rendering::failed(problems),
        };
        let sources = match Sources::new(self.fetcher, self.project, self.source, &options.update) {
            Ok(sources) => sources,
            Err(problems) => return Rendering::failed(problems),
        };
        let mut deploys = chosen.iter().filter_map(|choice| choice.environment.deploy.as_ref());
        if let Some(problem) = deploys.find_map(|setting| deploy::check(setting, &sources)) {
            return Rendering::failed(problem.into());
        }
        let (budget, template_limits) =
            (OverrunBudget::new(options.limits.run_time), ytt::Limits::from(&options.limits));
        let inputs = load::Inputs {
            project: self.project,
            source: self.source,
            limits: &template_limits,
            inline_secrets: options.inline_secrets,
            release_namespace: options.release_namespace.as_deref(),
            budget: &budget,
            progress: self.progress,
        };
        let shared = Shared {
            job: self,
            bundles: BundleCache::new(inputs),
            templates: Default::default(),
            template_limits: &template_limits,
            schemas: Default::default(),
            budget: &budget,
            may_leak: options.is_last && chosen.len() <= rayon::current_num_threads(),
        };
        let helm = HelmTools::new(
            Helm::new(self.host.clone(), options.limits.helm_time),
            Charts::new(options.kept_charts.clone()),
        );
        let kustomizations = Kustomizations::new(self, &sources, &helm);
        let flux_sources = FluxSources::new(&sources, &helm);

        // Facts often come as one large file, which keeps one thread busy while the others read bundles.
        // Those of all environments at once would take much memory.
        let mut positions: Vec<_> = chosen.iter().flat_map(|choice| &choice.bundles).copied().collect();
        positions.sort_unstable();
        positions.dedup();
        let early_facts = |(position, choice): (usize, &Choice)| {
            (position < rayon::current_num_threads()).then(|| load::facts(inputs, choice.environment))
        };
        let (facts, ()): (Vec<_>, _) = rayon::join(
            || chosen.par_iter().enumerate().map(early_facts).collect(),
            || shared.bundles.read(&positions),
        );

        let render_once = |choice: &Choice, facts: Option<load::Contents>, traces| {
            let charts = ChartContext::new(&helm, self.helm_settings(&sources, traces), choice.environment);
            let adopted: Option<Box<dyn Generator>> = match &choice.environment.adopted {
                Some((Tool::Flux, root)) => Some(Box::new(Flux::new(&flux_sources, &charts, root))),
                Some((Tool::Argocd, root)) => Some(Box::new(ArgoCd::new(&charts, root, &self.project.output))),
                None => None,
            };
            let releases = HelmRender(&charts);
            let mut generators = [&[&releases as &dyn Generator], more].concat();
            generators.extend(adopted.as_deref());
            let facts = facts.unwrap_or_else(|| load::facts(inputs, choice.environment));
            kustomizations.with_engine(choice.environment, |engine| {
                environment::render(&shared, choice, Generators(&generators), engine, facts)
            })
        };
        // Following each line through a chart's templates is slow, so it is done only when an error needs it.
        let render = |(choice, facts): (&Choice, _)| match render_once(choice, facts, options.keeps_traces) {
            result if result.lacks_lines && !options.keeps_traces => render_once(choice, None, true),
            result => result,
        };
        let results = chosen.par_iter().zip(facts).map(render).collect();
        if options.is_last {
            std::mem::forget((shared, flux_sources));
        }
        gather(self, &sources, results, budget.exhaustion())
    }

    fn helm_settings<'s>(&'s self, sources: &'s Sources<'s>, traces: bool) -> HelmSettings<'s> {
        HelmSettings {
            source: self.source,
            sources,
            project: self.project.origin,
            limits: &self.options.limits,
            traces,
            recreate: &self.options.recreate,
            api_versions: &self.options.api_versions,
            is_as_deployed: self.options.is_as_deployed,
            inline_secrets: self.options.inline_secrets,
            output_is_in_work_tree: self.options.output_is_in_work_tree,
            keeps_values: self.options.keeps_traces,
        }
    }
}
