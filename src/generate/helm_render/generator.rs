//! Expands a HelmRender.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::answers::Asked;
use super::release::Release;
use super::runner::Runner;
use super::variant::{Builder, Variant};
use super::{checks, generated, lookups, tokens, trials, unstable};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Checked, Diagnostic};
use crate::generate::charts::ChartContext;
use crate::generate::crds::{ANY_API, Crds};
use crate::generate::generator::{Destination, Expansion, Generator, Record, Request};
use crate::helm::engine::Capabilities;
use crate::helm::spec::Unstable;
use crate::helm::{self, Output};
use crate::resource::names::OVERLAY_APPLIED;
use crate::resource::{Provenance, Resource, annotation, mark_tokens};
use crate::yaml::{self, Exposure, Node};

/// By this much the tokens of the second render are longer. The step also shifts their base64.
const LONGER: usize = 7;

/// The generator for the releases of one environment.
pub(crate) struct HelmRender<'a>(pub &'a ChartContext<'a>);

impl HelmRender<'_> {
    fn release<'r>(&'r self, request: &'r Request<'r>) -> Release<'r> {
        let ChartContext { tools, settings, environment, .. } = self.0;
        Release { request, resource: request.resource(), charts: self.0, tools, settings, environment }
    }
}

impl Generator for HelmRender<'_> {
    fn expands(&self, resource: &Resource) -> bool {
        resource.is_release()
    }

    fn expand(&self, request: &Request) -> Expansion {
        let release = self.release(request);
        self.0.with_capabilities(request, || self.preview(request), |capabilities| expand_with(&release, capabilities))
    }

    fn prefetch(&self, _: &Catalog, manifests: &[&Node]) {
        // A value that must stay hidden is only a stand-in here.
        let is_local = |spec: &Node| spec.at(&["chart", "repository"]).is_none();
        let specs = manifests.iter().filter_map(|manifest| manifest.get("spec"));
        let specs = specs.filter(|spec| !(is_local(spec) && spec.str_at(&["output"]) == Some("values")));
        let charts = specs.filter_map(|spec| spec.get("chart"));
        let charts = charts.filter(|chart| chart.deepest_exposure() == Exposure::Open);
        self.0.tools.charts.prefetch(charts.filter_map(|chart| yaml::from_node(chart).ok()), self.0.settings.sources);
    }

    /// One run of the chart, with none of the checks.
    fn preview(&self, request: &Request) -> Vec<Resource> {
        let (release, fixed) = (self.release(request), self.0.fixed_capabilities(request.evaluation.context.catalog));
        let render = |variant| runner(&release, &variant, fixed).render(&mut Asked::default());
        Builder::new(&release, 0).build().and_then(render).map(|rendered| rendered.objects).unwrap_or_default()
    }

    fn finds_in(&self, crds: &Crds, catalog: &Catalog, id: ObjectId, missed: &BTreeSet<String>) -> bool {
        self.0.finds_in(crds, catalog, id, missed)
    }
}

fn expand_with(release: &Release, capabilities: &Capabilities) -> Expansion {
    let (mut builder, mut record, mut warnings) = (Builder::new(release, 0), Record::default(), Vec::new());
    let objects = builder
        .build()
        .and_then(|variant| produce(&runner(release, &variant, capabilities), &mut record, &mut warnings));
    warnings.append(&mut builder.warnings);
    record.audit = builder.audit;
    if let Some(chart) = builder.chart {
        (record.chart, record.subcharts) = (Some(chart.name.clone()), chart.subchart_names());
    }
    log_audit(release, &record);
    let objects = objects.map_err(|problems| problems.into_iter().map(|problem| located(release, problem)).collect());
    warnings.iter_mut().for_each(|warning| warning.default_to(release.resource.origin()));
    Expansion { objects, destination: Destination::InPlace, warnings, record }
}

fn runner<'r>(release: &'r Release<'r>, variant: &'r Variant<'r>, capabilities: &'r Capabilities) -> Runner<'r> {
    let plain = Runner { release, variant, capabilities, generated: Default::default() };
    match variant.runs_chart() && variant.spec.unstable == Some(Unstable::Generate) {
        true => Runner { generated: generated::tokens(&plain), ..plain },
        false => plain,
    }
}

fn produce(runner: &Runner, record: &mut Record, warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Resource>> {
    let Runner { release, variant, .. } = *runner;
    warnings.extend(variant.values.warnings.iter().cloned());
    fill_record(release, variant, record);
    let mut problems = checks::before_rendering(release, variant);
    if problems.iter().any(Diagnostic::is_error) {
        problems.extend(checks::values(runner));
        return Err(problems);
    }
    warnings.append(&mut problems);

    let (mut output, mut asked) = (Output::default(), Asked::default());
    let settings = variant.is_self_contained().then_some("HelmRender");
    let make = |output: &mut Output| run_and_check(runner, &mut asked, output);
    let result = runner.invocation().reusing(&variant.values.supplied, settings, &mut output, make);
    warnings.append(&mut output.warnings);
    record.missed_apis = output.missed_apis;
    record.lookups.extend(asked.lookups.iter().filter(|_| variant.spec.lookup).cloned());
    result?;

    let tokens = tokens::all(variant, &asked);
    for object in &mut output.objects {
        object.mark_secrets();
        let tokens = if tokens.is_empty() {
            Vec::new()
        } else {
            mark_tokens(&mut object.node.clone(), &object.identity, &tokens)
        };
        let (release, sources) = (release.resource.identity.clone(), output.sources.remove(&object.identity));
        object.made_by = Some(Arc::new(Provenance { release, tokens, sources }));
    }
    Ok(output.objects)
}

/// Checks the values, runs the chart, and runs it again for as long as its output is in doubt.
fn run_and_check(runner: &Runner, asked: &mut Asked, output: &mut Output) -> Checked<()> {
    let Runner { release, variant, capabilities, .. } = *runner;
    let problems = checks::values(runner);
    if problems.iter().any(Diagnostic::is_error) {
        return Err(problems);
    }
    output.warnings = problems;

    let result = runner.render(asked);
    output.missed_apis.clone_from(&asked.missed_apis);
    let is_unexplained = result.as_ref().is_ok_and(|rendered| rendered.is_unexplained);
    if variant.runs_chart() && (is_unexplained || variant.chart.may_list_apis(&variant.values.supplied)) {
        output.missed_apis.insert(ANY_API.to_owned());
    }
    let mut rendered = result.map_err(|mut problems| {
        lookups::explain_failure(runner, asked, &mut problems);
        problems
    })?;
    output.warnings.append(&mut rendered.warnings);
    output.warnings.extend(lookups::unanswered(runner, &rendered));

    let (unstable, tokens) = (trials::unstable_fields(runner, &rendered, asked)?, tokens::all(variant, asked));
    if !tokens.is_empty() {
        let longer = Builder::new(release, LONGER).build()?;
        let random = if rendered.is_unexplained { &unstable[..] } else { &[] };
        tokens::check(runner, &rendered.objects, &tokens, &self::runner(release, &longer, capabilities), random)?;
    }
    output.warnings.extend(unstable::settle(runner, &mut rendered, &unstable)?);
    lookups::inline_values(asked, &mut rendered.objects);
    output.take(rendered);
    Ok(())
}

fn fill_record(release: &Release, variant: &Variant, record: &mut Record) {
    let request = release.request;
    let is_linked = request.evaluation.step(request.id).is_some_and(|step| step.link().is_some());
    let has_overlay_pending = request.pending.is_some_and(|pending| pending.overlay.is_some());
    record.is_overlaid = is_linked && (has_overlay_pending || annotation(request.manifest, OVERLAY_APPLIED).is_some());
    let mut fingerprint = (!variant.policies.is_empty()).then(|| variant.values.fingerprint());
    if let Some(entry) = helm::approval(variant.recreate()) {
        fingerprint.get_or_insert_with(|| variant.values.fingerprint()).push(entry);
    }
    record.fingerprint = fingerprint;
    if release.settings.keeps_values {
        record.values = variant.values.merged.clone();
        mark_tokens(&mut record.values, &release.resource.identity, &variant.tokens);
    }
}

/// A problem in a chart or policy may be one of many releases'.
fn located(release: &Release, mut problem: Diagnostic) -> Diagnostic {
    let here = release.resource.origin();
    problem.default_to(here);
    if problem.origin().file == here.file {
        problem
    } else {
        problem.with_note(here, format!("in the release `{}`", release.resource.identity.name))
    }
}

fn log_audit(release: &Release, record: &Record) {
    let (environment, release) = (release.environment.name.as_str(), release.resource.identity.name.as_str());
    for entry in &record.audit {
        let (action, policy) = (entry.action.as_str(), entry.policy.as_deref());
        tracing::info!(environment, release, key = entry.key, action, layer = entry.layer, policy, at = %entry.origin, "override");
    }
}
