//! Expands a HelmRender.

use std::sync::{Arc, OnceLock};

use super::release::{HelmSettings, HelmTools, Release};
use super::variant::{Builder, Variant};
use super::{checks, objects, reproducibility};
use crate::diagnostic::{Checked, Diagnostic};
use crate::generate::generator::{Expansion, Generator, Record, Request};
use crate::helm::Cluster;
use crate::project::Environment;
use crate::resource::names::OVERLAY_APPLIED;
use crate::resource::{Provenance, Resource, annotation, mark_tokens};

/// By this much the tokens of the second render are longer. The step also shifts their base64.
const LONGER: usize = 7;

/// The generator for the releases of one environment.
pub(crate) struct HelmRender<'a> {
    tools: &'a HelmTools,
    settings: HelmSettings<'a>,
    environment: &'a Environment,
    cluster: OnceLock<Cluster>,
}

impl<'a> HelmRender<'a> {
    pub fn new(tools: &'a HelmTools, settings: HelmSettings<'a>, environment: &'a Environment) -> Self {
        Self { tools, settings, environment, cluster: OnceLock::new() }
    }

    fn release<'r>(&'r self, request: &'r Request<'r>) -> Release<'r> {
        let Self { tools, settings, environment, cluster } = self;
        Release { request, resource: request.resource(), tools, settings, environment, cluster }
    }
}

impl Generator for HelmRender<'_> {
    fn expands(&self, resource: &Resource) -> bool {
        resource.is_release()
    }

    fn expand(&self, request: &Request) -> Expansion {
        let release = self.release(request);
        let (mut builder, mut record, mut warnings) = (Builder::new(&release, 0), Record::default(), Vec::new());
        let objects = builder.build().and_then(|variant| produce(&release, &variant, &mut record, &mut warnings));
        warnings.append(&mut builder.warnings);
        (record.audit, record.chart) = (builder.audit, builder.chart_name);
        log_audit(&release, &record);
        let objects =
            objects.map_err(|problems| problems.into_iter().map(|problem| located(&release, problem)).collect());
        Expansion { objects, unit: None, warnings, record }
    }

    /// One run of the chart, with none of the checks.
    fn preview(&self, request: &Request) -> Vec<Resource> {
        let release = self.release(request);
        let rendered = Builder::new(&release, 0).build().and_then(|variant| objects::render(&release, &variant));
        rendered.map(|rendered| rendered.objects).unwrap_or_default()
    }
}

fn produce(
    release: &Release,
    variant: &Variant,
    record: &mut Record,
    warnings: &mut Vec<Diagnostic>,
) -> Checked<Vec<Resource>> {
    warnings.extend(variant.values.warnings.iter().cloned());
    fill_record(release, variant, record);
    let mut problems = checks::before_rendering(release, variant);
    if problems.iter().any(Diagnostic::is_error) {
        return Err(problems);
    }
    warnings.append(&mut problems);

    let mut rendered = objects::render(release, variant)?;
    warnings.append(&mut rendered.warnings);
    if !variant.tokens.is_empty() {
        let longer = Builder::new(release, LONGER).build()?;
        reproducibility::check_tokens(
            release,
            variant,
            &rendered,
            &longer,
            &objects::render(release, &longer)?.objects,
        )?;
    }
    reproducibility::settle_unstable(release, variant, &mut rendered)?;
    for object in &mut rendered.objects {
        object.mark_secrets();
        let tokens = match variant.tokens.is_empty() {
            true => Vec::new(),
            false => mark_tokens(&mut object.node.clone(), &object.identity, &variant.tokens),
        };
        object.made_by = Some(Arc::new(Provenance { release: release.resource.identity.clone(), tokens }));
    }
    Ok(rendered.objects)
}

fn fill_record(release: &Release, variant: &Variant, record: &mut Record) {
    let request = release.request;
    let is_linked = request.evaluation.step(request.id).is_some_and(|step| step.link().is_some());
    let has_overlay_pending = request.pending.is_some_and(|pending| pending.overlay.is_some());
    record.is_overlaid = is_linked && (has_overlay_pending || annotation(request.manifest, OVERLAY_APPLIED).is_some());
    record.pin.clone_from(&variant.chart.pin);
    record.fingerprint = (!variant.policies.is_empty()).then(|| variant.values.fingerprint());
    if release.settings.keeps_values {
        record.values = variant.values.merged.clone();
        mark_tokens(&mut record.values, &release.resource.identity, &variant.tokens);
    }
}

/// A problem in a chart or policy may be one of many releases'.
fn located(release: &Release, mut problem: Diagnostic) -> Diagnostic {
    let here = release.resource.origin();
    problem.0.origin = problem.origin().or(here);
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
