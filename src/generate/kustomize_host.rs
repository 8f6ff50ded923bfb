//! Gives the built-in kustomize its remote bases and files, and renders its `helmCharts`.

use std::rc::Rc;
use std::sync::Arc;

use super::trial::{TRIALS, Trial};
use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::fetch::{ChartReference, Revision, Sources, Tree};
use crate::gotemplate::value::Map;
use crate::gotemplate::{self, Effect, EffectKind};
use crate::helm::engine::{self, Capabilities, Dialect, Document, Event, Request};
use crate::helm::{Chart, Charts};
use crate::kustomize::{Address, ChartPlace, Host, PublishedChart, Release, Repository};
use crate::limits::Limits;
use crate::resource::{secret, set_origin};
use crate::source::Source;
use crate::yaml::{self, Exposure, Node};

pub(crate) struct KustomizeHost<'a> {
    /// The source that is being built.
    pub files: &'a dyn Source,
    pub sources: &'a Sources<'a>,
    pub charts: &'a Charts,
    /// Is asked only when there is a chart, and may refuse it.
    pub dialect: &'a (dyn Fn(Origin) -> Result<Dialect, Diagnostic> + Sync),
    /// For a chart that has none of its own. Empty for helm's default.
    pub kube_version: &'a str,
    pub api_versions: &'a [String],
    pub limits: &'a Limits,
    /// Decides what chance and the clock give, as [`reproducibly`] does.
    pub run: &'a (dyn Fn(&ChartCall) -> Checked<Vec<Node>> + Sync),
}

/// One entry of `helmCharts`, ready to run.
pub(crate) struct ChartCall<'a> {
    /// Layers, lowest first.
    pub values: &'a [Node],
    release: &'a Release<'a>,
    chart: &'a engine::Chart,
    capabilities: Capabilities,
    limits: &'a Limits,
    origin: Origin,
}

impl Repository for Tree<'_> {
    fn source(&self) -> &dyn Source {
        self.source()
    }

    fn path(&self, written: &str, origin: Origin) -> Result<String, Diagnostic> {
        self.path(written, origin)
    }

    fn place(&self, path: &str) -> String {
        self.place(path)
    }
}

impl<'a> KustomizeHost<'a> {
    fn tree(&self, address: &Address, origin: Origin) -> Checked<Tree<'a>> {
        self.sources.tree(&Sources::address(&address.repository, origin)?, &Revision::named(&address.revision), origin)
    }

    fn published(&self, chart: &PublishedChart, origin: Origin) -> Checked<Arc<Chart>> {
        (self.dialect)(origin)?;
        let version = if chart.version.is_empty() && chart.allows_prereleases { ">0.0.0-0" } else { chart.version };
        let [repository, name, version] = [chart.repository, chart.name, version].map(str::to_owned);
        self.charts.published(&ChartReference { repository, name, version }, self.sources, origin)
    }
}

impl Host for KustomizeHost<'_> {
    fn repository(&self, address: &Address, origin: Origin) -> Checked<Rc<dyn Repository + '_>> {
        Ok(Rc::new(self.tree(address, origin)?))
    }

    fn download(&self, url: &str, origin: Origin) -> Checked<Vec<u8>> {
        self.sources.file(url, origin)
    }

    fn published_values(&self, chart: &PublishedChart, origin: Origin) -> Checked<(FileName, Vec<u8>)> {
        let chart = self.published(chart, origin)?;
        let values = chart.package.file("values.yaml").map(|(name, content)| (FileName::new(&name), content.to_vec()));
        Ok(values.unwrap_or_else(|| (FileName::new("values.yaml"), Vec::new())))
    }

    fn render(&self, release: &Release, origin: Origin) -> Checked<Vec<Node>> {
        let dialect = (self.dialect)(origin)?;
        let chart = match &release.chart {
            ChartPlace::Published(chart) => self.published(chart, origin)?,
            ChartPlace::Directory(repository, path) => {
                let tree = repository.map_or(Ok(Tree::of_project(self.files)), |address| self.tree(address, origin))?;
                self.charts.in_tree(&tree, path, self.sources, origin)?
            }
        };
        let mut capabilities = Capabilities::assumed(dialect);
        match release.api_versions.is_empty() {
            true => capabilities.api_versions.extend_from_slice(self.api_versions),
            false => capabilities.api_versions.extend(release.api_versions.iter().map(|api| (*api).to_owned())),
        }
        if let Some(version) = [release.kube_version, self.kube_version].into_iter().find(|given| !given.is_empty()) {
            version.clone_into(&mut capabilities.kube_version);
        }
        let (values, chart, limits) = (release.values, chart.parsed(dialect)?, self.limits);
        let in_entry = |problem: Diagnostic| problem.with_note(origin, "the chart is listed here");
        (self.run)(&ChartCall { values, release, chart, capabilities, limits, origin })
            .map_err(|problems| problems.into_iter().map(in_entry).collect())
    }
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
