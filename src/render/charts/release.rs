//! One HelmRender, from its evaluated spec to its objects.

use std::sync::{Arc, OnceLock};

use super::variant::{Builder, Variant};
use super::{Obstacle, ReleaseNotes, Tools, cluster_of};
use crate::diagnostic::{Checked, Diagnostic, listed};
use crate::helm::spec::OutputKind;
use crate::helm::{self, Cluster, Invocation, Policy, Rendered};
use crate::render::evaluate::{Evaluation, Outcome, Pending, State};
use crate::resource::names::{OVERLAY_APPLIED, OWN_GROUP, VCF_GROUP};
use crate::resource::{Provenance, Resource, annotation, mark_tokens, read_resources, secret, without_nulls};
use crate::validate::ValuesSchema;
use crate::yaml::{Exposure, Node};

pub(super) struct Release<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub tools: &'a Tools,
    pub number: usize,
    pub bundle: &'a str,
    pub resource: &'a Resource,
    /// All of the environment's, in name order.
    pub policies: &'a [&'a Policy],
    pub cluster: &'a OnceLock<Cluster>,
}

pub(super) struct Finished {
    pub outcome: Outcome,
    pub objects: Vec<Resource>,
    /// The chart's name, if it got that far.
    pub chart: Option<String>,
}

impl Finished {
    pub fn early(outcome: Outcome) -> Self {
        Self { outcome, objects: Vec::new(), chart: None }
    }
}

impl Release<'_> {
    pub fn finish(&self, obstacle: Option<&Obstacle>) -> Finished {
        let evaluated = self.evaluation.outcome(self.number);
        let mut diagnostics = evaluated.map(|outcome| outcome.diagnostics.clone()).unwrap_or_default();
        let message = evaluated.map(|outcome| outcome.message.as_str()).unwrap_or_default();
        let (manifest, pending) = match (evaluated.map(|outcome| &outcome.state), obstacle) {
            (Some(State::Busy), _) => return Finished::early(Outcome::new(State::Busy, message, diagnostics)),
            (Some(State::Ready(_) | State::Deferred(_)), Some(Obstacle::Failed(reason))) => {
                return Finished::early(Outcome::failed(diagnostics, reason));
            }
            (Some(State::Ready(_) | State::Deferred(_)), Some(Obstacle::Waiting(reason))) => {
                return Finished::early(Outcome::new(State::Busy, reason, diagnostics));
            }
            (Some(State::Ready(manifest)), None) => (manifest, None),
            (Some(State::Deferred(pending)), None) => (&pending.view, Some(&**pending)),
            _ => return Finished::early(Outcome::failed(diagnostics, message)),
        };
        let (mut builder, mut notes) = (Builder::new(self, 0), ReleaseNotes::default());
        let objects = builder
            .build(manifest, pending)
            .and_then(|variant| self.produce(&variant, manifest, pending, &mut notes, &mut diagnostics));
        diagnostics.append(&mut builder.warnings);
        notes.audit = builder.audit;
        self.log(&notes);
        let (mut outcome, objects) = match objects {
            Ok(objects) => {
                let message = if pending.is_none() {
                    message
                } else {
                    notes.overlay.as_ref().map_or("", |_| "Overlay applied successfully")
                };
                (Outcome::new(State::Consumed(manifest.clone()), message, diagnostics), objects)
            }
            Err(problems) => (
                Outcome::failed(
                    diagnostics.into_iter().chain(problems.into_iter().map(|problem| self.located(problem))).collect(),
                    "",
                ),
                Vec::new(),
            ),
        };
        outcome.release = Some(Box::new(notes));
        Finished { outcome, objects, chart: builder.chart_name }
    }

    /// A problem in a chart or policy may be one of many releases'.
    fn located(&self, mut problem: Diagnostic) -> Diagnostic {
        let here = self.resource.origin();
        problem.0.origin = problem.origin().or(here);
        if problem.origin().file == here.file {
            problem
        } else {
            problem.with_note(here, format!("in the release `{}`", self.resource.identity.name))
        }
    }

    fn log(&self, notes: &ReleaseNotes) {
        let (environment, release) = (self.evaluation.environment.name.as_str(), self.resource.identity.name.as_str());
        for entry in &notes.audit {
            let (action, policy) = (entry.action.as_str(), entry.policy.as_deref());
            tracing::info!(environment, release, key = entry.key, action, layer = entry.layer, policy, at = %entry.origin, "override");
        }
    }

    fn produce(
        &self,
        variant: &Variant,
        manifest: &Node,
        pending: Option<&Pending>,
        notes: &mut ReleaseNotes,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Vec<Resource>> {
        warnings.extend(variant.values.warnings.iter().cloned());
        let link = self.evaluation.steps[self.number].as_ref().and_then(|step| step.link());
        let is_overlaid =
            pending.is_some_and(|pending| pending.overlay.is_some()) || annotation(manifest, OVERLAY_APPLIED).is_some();
        notes.overlay = link.filter(|_| is_overlaid).map(|(link, _)| link.label.to_string());
        notes.pin.clone_from(&variant.chart.pin);
        if self.evaluation.job.options.keeps_traces {
            notes.values = variant.values.merged.clone();
            mark_tokens(&mut notes.values, &self.resource.identity, &variant.tokens);
        }
        notes.fingerprint = (!variant.policies.is_empty()).then(|| variant.values.fingerprint());

        let mut problems = self.check_extension(variant);
        problems.extend(self.evaluation.as_step(self.number, || self.check_schemas(variant)));
        problems.extend(self.check_output_overlay(variant));
        problems.extend(self.unused_metadata(variant, manifest));
        problems.extend(variant.chart.stale_dependencies().cloned());
        match (variant.chart.missing_dependencies(), variant.spec.output.unwrap_or_default()) {
            (Some(problem), OutputKind::Manifests) => problems.push(problem),
            (problem, _) => warnings.extend(problem.map(|problem| problem.with_severity(crate::Severity::Warning))),
        }
        if problems.iter().any(Diagnostic::is_error) {
            return Err(problems);
        }
        warnings.append(&mut problems);

        let mut rendered = self.objects(variant)?;
        warnings.append(&mut rendered.warnings);
        if !variant.tokens.is_empty() {
            // A second render whose tokens are longer, by a step that also shifts base64.
            let longer = Builder::new(self, 7).build(manifest, pending)?;
            self.check_tokens(variant, &rendered, &longer, &self.objects(&longer)?.objects)?;
        }
        self.settle_unstable(variant, &mut rendered)?;
        for object in &mut rendered.objects {
            secret::mark_values(&mut object.node, &object.identity, |_| Exposure::Secret);
            let tokens = if variant.tokens.is_empty() {
                Vec::new()
            } else {
                mark_tokens(&mut object.node.clone(), &object.identity, &variant.tokens)
            };
            object.made_by = Some(Arc::new(Provenance { release: self.resource.identity.clone(), tokens }));
        }
        Ok(rendered.objects)
    }

    fn objects(&self, variant: &Variant) -> Checked<Rendered> {
        let mut rendered = match variant.spec.output.unwrap_or_default() {
            OutputKind::Values => Rendered {
                objects: helm::values_object(self.resource, &variant.values.merged, &variant.tokens),
                ..Rendered::default()
            },
            OutputKind::Manifests => {
                let hooks = variant.spec.hooks.unwrap_or_default();
                let invocation = Invocation {
                    helm: &self.tools.helm,
                    chart: &variant.chart,
                    release: &self.resource.identity,
                    cluster: self.cluster.get_or_init(|| cluster_of(self.evaluation)),
                    hooks,
                };
                let mut rendered = invocation.render(&variant.values.supplied)?;
                let exposure = variant.values.supplied.deepest_exposure().min(Exposure::Secret);
                if exposure != Exposure::Open {
                    let masked = invocation.render_masked(&variant.values.supplied);
                    helm::mark_secrets(&mut rendered.objects, masked.as_deref(), exposure);
                }
                rendered
            }
        };
        if let Some((overlay, inputs)) = &variant.output_overlay {
            let manifests: Vec<_> = rendered
                .objects
                .iter_mut()
                .map(|object| {
                    secret::mark_values(&mut object.node, &object.identity, |_| Exposure::Secret);
                    object.node.clone()
                })
                .collect();
            let transformed = overlay.apply_to_all(
                manifests,
                self.resource,
                inputs,
                &self.evaluation.job.options.limits,
                &mut rendered.warnings,
            )?;
            rendered.objects = read_resources(transformed, Some(&self.resource.identity.name), &mut rendered.warnings);
            if rendered.warnings.iter().any(Diagnostic::is_error) {
                return Err(rendered.warnings);
            }
        }
        Ok(rendered)
    }

    pub fn is_recreated(&self) -> bool {
        self.evaluation.job.options.recreate.iter().any(|name| *name == self.resource.identity.name)
    }

    fn check_extension(&self, variant: &Variant) -> Vec<Diagnostic> {
        let stored: Vec<_> = self
            .evaluation
            .previous
            .made_for(&self.resource.identity)
            .iter()
            .filter_map(|file| file.record.values.as_ref())
            .collect();
        if stored.is_empty() || self.is_recreated() || self.evaluation.job.options.is_as_deployed {
            return Vec::new();
        }
        let entries: Vec<_> = stored.into_iter().flatten().map(String::as_str).collect();
        variant.values.check_extension(
            &entries,
            &variant.policies,
            &self.resource.identity.name,
            self.resource.origin(),
        )
    }

    fn check_schemas(&self, variant: &Variant) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        for (schema, mut values) in variant.chart.schema_checks(&variant.values.supplied) {
            mark_tokens(&mut values, &self.resource.identity, &variant.tokens);
            match self
                .tools
                .schemas
                .get(std::ptr::from_ref(schema).addr(), || ValuesSchema::compile(schema).map(Arc::new))
            {
                // Helm 3 keeps a null default and Helm 4 drops it; what either accepts is right.
                Ok(schema) if schema.check(&without_nulls(&values)).is_empty() => {}
                Ok(schema) => problems.extend(schema.check(&values).into_iter().map(Diagnostic::without_excerpt)),
                Err(broken) => problems.push(broken),
            }
        }
        problems
    }

    /// A HelmRender is not written, and a chart's objects do not inherit its labels and annotations.
    fn unused_metadata(&self, variant: &Variant, manifest: &Node) -> Option<Diagnostic> {
        let sections =
            ["labels", "annotations"].into_iter().filter_map(|name| manifest.at(&["metadata", name])?.as_map());
        let is_ours = |key: &str| key == "name" || [OWN_GROUP, VCF_GROUP].iter().any(|group| key.starts_with(group));
        let keys = sections.flat_map(|section| section.entries()).map(|entry| &entry.key);
        let unused: Vec<_> = keys.filter(|key| !key.as_str().is_some_and(is_ours)).collect();
        let first = unused.first().filter(|_| variant.spec.output.unwrap_or_default() == OutputKind::Manifests)?;
        let names = listed(unused.iter().map(|key| format!("`{}`", key.scalar_text().unwrap_or_default())));
        let message = format!("the labels and annotations of a HelmRender do not reach its chart's objects: {names}");
        let hint = "set them through the chart's values, or with an Overlay of `scope: resource`";
        Some(Diagnostic::warning("unused-key", first.origin.or(manifest.origin), message).with_hint(hint))
    }

    fn check_output_overlay(&self, variant: &Variant) -> Option<Diagnostic> {
        let policy = variant
            .policies
            .iter()
            .find(|policy| variant.output_overlay.is_some() && !policy.allows_output_overlays)?;
        let message = format!("the policy `{}` does not allow an Overlay on the chart's output", policy.name);
        let problem = Diagnostic::error("blocked-override", self.resource.origin(), message)
            .with_note(policy.origin, "the policy");
        Some(problem.with_hint(
            "change values instead, without `scope: resource`; or have the policy say `allowOutputOverlays: true`",
        ))
    }
}
