//! Runs one entry of a kustomization's `helmCharts`.

use super::trial::{TRIALS, Trial};
use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::gotemplate::value::Map;
use crate::gotemplate::{self, Effect, EffectKind};
use crate::helm::engine::{self, Capabilities, Document, Event, Request};
use crate::kustomize::Release;
use crate::limits::Limits;
use crate::resource::{secret, set_origin};
use crate::yaml::{self, Exposure, Node};

/// One entry of `helmCharts`, ready to run.
pub(crate) struct ChartCall<'a> {
    /// Layers, lowest first.
    pub values: &'a [Node],
    pub(super) release: &'a Release<'a>,
    pub(super) chart: &'a engine::Chart,
    pub(super) capabilities: Capabilities,
    pub(super) limits: &'a Limits,
    pub(super) origin: Origin,
}

impl ChartCall<'_> {
    /// The documents, and the calls that asked `answers`.
    pub fn run(&self, layers: &[Node], answers: &mut dyn gotemplate::Host) -> Checked<(Vec<Node>, Vec<Effect>)> {
        let (release, values) = (self.release, Map::new());
        for layer in layers {
            engine::merge_values(&values, &engine::to_values(layer, &|_| false)?);
        }
        let namespace = if release.namespace.is_empty() { "default" } else { release.namespace };
        let request = Request {
            release: engine::Release { name: &self.name(answers)?, namespace, is_upgrade: false },
            values: &values,
            capabilities: &self.capabilities,
            checks_schemas: true,
            traces: false,
            limits: (*self.limits).into(),
        };
        let render = || engine::render(self.chart, &request, answers);
        let output = activity::in_template(self.origin, self.limits.template_time, render)?;
        let is_wanted = |document: &&Document| match &document.events[..] {
            [] => true,
            events => !(release.skips_hooks || (release.skips_tests && events.contains(&Event::Test))),
        };
        let mut documents = Vec::new();
        for file in output.crds.iter().filter(|_| release.includes_crds) {
            documents.extend(yaml::parse_file(&file.place, &[&file.text, &b"\n"[..]].concat())?);
        }
        for document in output.documents.iter().filter(is_wanted) {
            // The lines of the output are not those of the template.
            let template = Origin::new(document.place, 0, 0);
            let mut parsed =
                yaml::parse_file(document.place, &[&document.text, &b"\n"[..]].concat()).map_err(|mut problem| {
                    (problem.0.origin, problem.0.notes) = (template, Vec::new());
                    problem.prefixed("in this template's output")
                })?;
            parsed.iter_mut().for_each(|node| set_origin(node, template));
            documents.append(&mut parsed);
        }
        Ok((documents, output.effects))
    }

    fn name(&self, answers: &mut dyn gotemplate::Host) -> Result<String, Diagnostic> {
        let template = match (self.release.name, self.release.name_template) {
            ("", "") => return Ok("release-name".to_owned()),
            ("", template) => template,
            (name, _) => return Ok(name.to_owned()),
        };
        engine::name_from_template(template, answers, (*self.limits).into()).map_err(|error| {
            let message = format!("`nameTemplate` fails: {}", error.0.message);
            Diagnostic::error(Code::InvalidKustomization, self.origin, message).with_hint("give a `releaseName`")
        })
    }
}

/// For a render: refuses output that depends on chance or the clock, and marks what came from a credential.
pub(crate) fn reproducibly(call: &ChartCall) -> Checked<Vec<Node>> {
    run_fixed(call, false)
}

/// For review: chance and the clock give fixed stand-ins.
pub(super) fn with_stand_ins(call: &ChartCall) -> Checked<Vec<Node>> {
    run_fixed(call, true)
}

fn run_fixed(call: &ChartCall, may_vary: bool) -> Checked<Vec<Node>> {
    let mut values = call.values.to_vec();
    values.iter_mut().for_each(secret::mark_credentials);
    let run = |values: &[Node], trial| call.run(values, &mut Trial::new(trial));
    let run_masked = |stand_in| {
        let mut masked = values.clone();
        masked.iter_mut().for_each(|layer| secret::mask(layer, stand_in));
        run(&masked, 0)
    };
    let has_secrets = values.iter().any(|layer| layer.deepest_exposure() != Exposure::Open);
    let (mut documents, effects) = run(&values, 0).map_err(|problems| match has_secrets {
        true => secret::without_secrets(problems, |stand_in| run_masked(stand_in).err().unwrap_or_default()),
        false => problems,
    })?;
    let varying = effects.iter().find(|effect| effect.kind != EffectKind::Lookup);
    if !may_vary
        && (varying.is_some() || !call.release.name_template.is_empty())
        && (1..TRIALS).any(|trial| !run(&values, trial).is_ok_and(|(other, _)| other == documents))
    {
        let origin = varying.and_then(|effect| effect.chain.first()?.origin());
        let problem = Diagnostic::error(
            Code::UnstableChart,
            origin.unwrap_or(call.origin),
            "this chart's output depends on chance or the clock",
        );
        return Err(problem
            .with_hint("set the value that the chart makes up, or render it with a HelmRender, which has `unstable`")
            .into());
    }
    if has_secrets {
        let masked = secret::STAND_INS.into_iter().find_map(|stand_in| run_masked(stand_in).ok());
        let masked = masked.map(|(masked, _)| masked).filter(|masked| masked.len() == documents.len());
        for (position, document) in documents.iter_mut().enumerate() {
            // With nothing to compare it to, any part but its identity may hold the secret.
            let identity = || {
                Node::map(
                    ["apiVersion", "kind", "metadata"]
                        .into_iter()
                        .filter_map(|key| Some((key, document.get(key)?.clone()))),
                )
            };
            let counterpart = masked.as_ref().map_or_else(identity, |masked| masked[position].clone());
            secret::mark_differences(document, &counterpart, Exposure::Credential);
        }
    }
    Ok(documents)
}
