//! A release's values, with tokens of one length in place of whatever is runtime-only.

use std::sync::Arc;

use super::release::Release;
use crate::catalog::ObjectId;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::evaluate::{Lookup, Pending, Work};
use crate::generate::policies::selected;
use crate::helm::spec::{HelmRenderSpec, OutputKind, Unstable};
use crate::helm::{self, Chart, Composed, Layers, Policy, RuntimeSource, ValuesFile};
use crate::overlay::{InputSource, Overlay, Scope};
use crate::project::{PathTemplate, inside_project};
use crate::resolve;
use crate::resource::{
    AuditEntry, FieldPath, Selector, Token, TokenSource, is_sops_document, read_spec, secret, unescape_generated,
};
use crate::source::warn_if_empty;
use crate::yaml::{Located, Node};

pub(super) struct Variant<'a> {
    pub spec: HelmRenderSpec,
    pub chart: Arc<Chart>,
    /// Those that bind the chart or a subchart.
    pub policies: Vec<Policy>,
    pub values: Composed,
    /// As [`Invocation::is_private`](helm::Invocation::is_private).
    pub is_private: bool,
    /// In the same order for any length.
    pub tokens: Vec<Token>,
    /// How much longer than usual its tokens are.
    pub extra: usize,
    /// An Overlay of `scope: resource`, and its inputs.
    pub output_overlay: Option<(&'a Overlay, Vec<Node>)>,
}

impl Variant<'_> {
    pub fn runs_chart(&self) -> bool {
        self.spec.output.unwrap_or_default() == OutputKind::Manifests
    }

    /// Whether its objects follow from the chart and its values alone: no fact, baseline, token or Overlay has a part.
    pub fn is_self_contained(&self) -> bool {
        self.runs_chart()
            && !self.spec.lookup
            && matches!(self.spec.unstable, None | Some(Unstable::Fail))
            && self.tokens.is_empty()
            && self.output_overlay.is_none()
    }

    pub fn recreate(&self) -> &str {
        self.spec.recreate.as_ref().map_or("", |text| &text.0)
    }
}

/// Makes a [`Variant`].
pub(super) struct Builder<'a> {
    release: &'a Release<'a>,
    /// How much longer than usual its tokens are.
    extra: usize,
    tokens: Vec<Token>,
    output_overlay: Option<(&'a Overlay, Vec<Node>)>,
    pub chart: Option<Arc<Chart>>,
    pub audit: Vec<AuditEntry>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub fn new(release: &'a Release<'a>, extra: usize) -> Self {
        Self {
            release,
            extra,
            tokens: Vec::new(),
            output_overlay: None,
            chart: None,
            audit: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn build(&mut self) -> Checked<Variant<'a>> {
        let (release, request) = (self.release, self.release.request);
        if let Some(token) = release.resource.tokens().first() {
            let message = "a runtime-only value cannot pass through a HelmRender that a chart makes";
            let problem = Diagnostic::error(Code::CannotDefer, release.resource.origin(), message);
            return Err(problem
                .with_note(token.origin, "the value")
                .with_hint("have the chart write a selector in its place")
                .into());
        }
        let manifest =
            request.pending.map_or_else(|| Ok(request.manifest.clone()), |pending| self.complete(pending))?;
        let spec: HelmRenderSpec = read_spec(&manifest)?;
        let will_run = spec.output.unwrap_or_default() == OutputKind::Manifests;
        let chart = release.tools.charts.get(&spec.chart, will_run, release.settings.sources)?;
        self.chart = Some(chart.clone());
        let policies = Policy::bind_all(request.policies, &chart)?;
        let files = self.read_values_files(&spec)?;
        let mut audit = Vec::new();
        let runtime = &mut |path: &FieldPath, source| self.runtime_value(path, source);
        let layers = Layers {
            spec: &spec,
            files: &files,
            runtime,
            environment: release.environment,
            origin: release.resource.origin(),
        };
        let values = helm::compose(&chart, &policies, layers, &release.tools.expressions, release.limits(), &mut audit);
        self.audit = audit;
        let mut values = values?;
        unescape_generated(&mut values.supplied, &self.tokens);
        unescape_generated(&mut values.merged, &self.tokens);
        // A token under a password's key is no password.
        let is_private =
            !secret::is_all_open(&manifest) || (self.tokens.is_empty() && secret::has_credential(&values.supplied));
        Ok(Variant {
            is_private,
            values,
            spec,
            chart,
            policies,
            tokens: std::mem::take(&mut self.tokens),
            extra: self.extra,
            output_overlay: self.output_overlay.take(),
        })
    }

    /// Fills the remaining references with tokens, then applies the Overlay.
    fn complete(&mut self, pending: &Pending) -> Checked<Node> {
        let (evaluation, id) = (self.release.request.evaluation, self.release.request.id);
        let mut manifest = pending.manifest.clone();
        let Some(step) = evaluation.step(id) else { return Ok(manifest) };
        let Work::Manifest { references, link } = &step.work else { return Ok(manifest) };
        for (reference, lookup) in
            pending.references.iter().map(|position| (&references[*position], &step.lookups[*position]))
        {
            let is_a_value = matches!(reference.field.key_at(1), Some("runtime" | "overrides" | "values"))
                && reference.field.0.len() > 2;
            if !is_a_value || !reference.field.starts_with(&["spec"]) {
                return Err(not_one_string(&reference.selector, &format!("`{}`", reference.field)).into());
            }
            let token = self.selected_token(&reference.field.to_string(), id, &reference.selector, lookup);
            resolve::fill(&mut manifest, reference, token);
        }
        let (Some(overlay_id), Some((link, _))) = (pending.overlay, link) else { return Ok(manifest) };
        let Some((overlay, lookups, known)) = evaluation.overlay_with_values(overlay_id) else {
            return Ok(manifest);
        };
        let mut inputs = Vec::new();
        for (position, ((input, lookup), value)) in overlay.inputs().iter().zip(lookups).zip(known).enumerate() {
            inputs.push(match (value, &input.source) {
                (Some(value), _) | (None, InputSource::Literal(value)) => value.clone(),
                (None, InputSource::Selector(selector, _)) if position < overlay.data_count() => {
                    self.selected_token(&input.name, overlay_id, selector, lookup)
                }
                (None, InputSource::Selector(selector, _)) => {
                    return Err(not_one_string(selector, "what this patch changes").into());
                }
            });
        }
        if overlay.scope == Scope::Resource {
            self.output_overlay = Some((overlay, inputs));
            return Ok(manifest);
        }
        overlay.apply(&manifest, link, &inputs, self.release.limits(), &mut self.warnings)
    }

    fn selected_token(&mut self, name: &str, asker: ObjectId, selector: &Selector, lookup: &Lookup) -> Node {
        let catalog = self.release.request.evaluation.context.catalog;
        let seed = format!("{name} {selector} {}", selector.path.clone().unwrap_or_default());
        self.token(&seed, selected(catalog, asker, selector, lookup), selector.origin)
    }

    fn token(&mut self, seed: &str, source: TokenSource, origin: Origin) -> Node {
        let token = Token::new(&format!("{} {seed}", self.release.resource.identity.key()), source, origin, self.extra);
        let node = Node::new(token.text.as_str(), origin);
        self.tokens.push(token);
        node
    }

    fn read_values_files(&mut self, spec: &HelmRenderSpec) -> Checked<Vec<ValuesFile>> {
        let (release, source, mut files) = (self.release, self.release.settings.source, Vec::new());
        for authored in &spec.values_files {
            let template = PathTemplate::new(authored, &release.environment.name, &["env", "bundle"])?;
            let path = template.for_bundle(release.bundle());
            let Some(content) = source.load_if_present(&path)? else {
                match template.absent(&path) {
                    Some(problem) => return Err(problem.into()),
                    None => continue,
                }
            };
            self.warnings.extend(warn_if_empty(&path, &content));
            let mut values = helm::parse_values(&path, &content, true)?;
            if values.is_null() {
                continue;
            }
            if values.as_map().is_none() || is_sops_document(&values) {
                let problem = Diagnostic::error(
                    Code::InvalidValues,
                    values.origin,
                    "a values file must be a map, and not encrypted",
                );
                return Err(problem.with_hint("write `name: value`; select secret values from a Secret").into());
            }
            secret::mark_credentials(&mut values);
            let names = [release.bundle(), release.resource.identity.name.as_str()];
            let is_own = path.split(['/', '.']).any(|word| names.contains(&word));
            files.push(ValuesFile { values, is_own });
        }
        Ok(files)
    }

    fn runtime_value(
        &mut self,
        path: &FieldPath,
        Located { value: source, origin }: Located<RuntimeSource>,
    ) -> Result<Node, Diagnostic> {
        match source {
            RuntimeSource::Generate { length } => {
                let key = path.to_string();
                Ok(self.token(&key, TokenSource::generated(&key, length, None), origin))
            }
            RuntimeSource::Selected(source) => Ok(self.token(&format!("{path} imposed"), source, origin)),
            RuntimeSource::Git(inside) => self.last_commit(Located { value: inside, origin }),
            RuntimeSource::Param(name) => {
                let params = &self.release.environment.params;
                let value = params.get(&name).map(|declared| {
                    let mut value = declared.with_value(declared.value.clone());
                    value.origin = origin;
                    secret::mark_credential_at(path, &mut value);
                    value
                });
                value.ok_or_else(|| {
                    let known =
                        crate::diagnostic::closest(&name, params.as_map().into_iter().flat_map(|params| params.keys()));
                    let hint = known.map_or(
                        format!("set it under `params` in parbake.yaml, or with `--param {name}=...`"),
                        |near| format!("did you mean `{near}`?"),
                    );
                    Diagnostic::error(Code::MissingParam, origin, format!("there is no parameter `{name}`"))
                        .with_hint(hint)
                })
            }
        }
    }

    fn last_commit(&mut self, authored: Located<String>) -> Result<Node, Diagnostic> {
        let (settings, path) = (self.release.settings, inside_project(&authored)?);
        let commit = self.release.tools.commits.get(path.clone(), || settings.source.last_commit(&path)).map_err(|cause| {
            Diagnostic::error(Code::NoHistory, authored.origin, format!("cannot tell the last commit that touched `{}`: {cause}", authored.value))
                .with_hint("a `git` source needs the whole history (`git fetch --unshallow`, or `fetch-depth: 0` in a workflow); or pass the commit with `--param`")
        })?;
        if settings.output_is_in_work_tree {
            let warning = Diagnostic::warning(
                Code::GitSource,
                authored.origin,
                "a squash or rebase changes this commit, which makes output in the work tree stale",
            );
            self.warnings.push(warning.with_hint("keep the output on another branch, with `parbake commit`"));
        }
        Ok(Node::new(commit, authored.origin))
    }
}

fn not_one_string(selector: &Selector, what: &str) -> Diagnostic {
    Diagnostic::error(
        Code::CannotDefer,
        selector.origin,
        format!("{what} is runtime-only, but a chart needs it when it is rendered"),
    )
    .with_hint("only single strings under `runtime`, `overrides` or `values` can be left to the cluster")
}
