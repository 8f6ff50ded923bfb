//! Runs an Overlay's template on one target.

use super::{Link, Overlay};
use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::secret::{self, STAND_INS, TemplateInputs};
use crate::resource::{Encoding, Placement, Resource, find_references, identity_of, merge};
use crate::yaml::Node;
use crate::ytt::Limits;

pub(super) const FAILED: &str = "Failed to apply overlay";

/// The result and the warnings of one run of the template.
#[derive(Default)]
struct Run {
    result: Node,
    warnings: Vec<Diagnostic>,
    printed: Vec<String>,
}

/// What the template is applied to.
#[derive(Clone, Copy)]
struct Base<'a> {
    node: &'a Node,
    /// Whether `node` is a list of documents, and not the one document.
    is_stream: bool,
}

impl Overlay {
    /// `target` has its selectors resolved, and `values` holds one value for each of [`Self::inputs`].
    pub fn apply(
        &self,
        target: &Node,
        link: &Link,
        values: &[Node],
        limits: &Limits,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Node> {
        let spec = target.get("spec").filter(|_| !self.covers_whole(target));
        let base = Base { node: spec.unwrap_or(target), is_stream: false };
        let mut manifest =
            self.transform(base, values, limits, warnings).map_err(|problems| self.failure(problems, target))?;
        if spec.is_some() {
            let spec = std::mem::replace(&mut manifest, target.clone());
            manifest.set_at(&["spec"], spec);
        }
        self.check_result(&manifest, target).map_err(|problem| self.failure(problem.into(), target))?;
        self.placement.place_tree(&mut manifest);
        manifest.origin = target.origin;
        manifest.make_map().remove("status");
        link.mark_applied(&mut manifest);
        Ok(manifest)
    }

    /// Transforms the objects of a `release` together, so that the template's matchers choose among them.
    pub fn apply_to_all(
        &self,
        objects: Vec<Node>,
        release: &Resource,
        values: &[Node],
        limits: &Limits,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Vec<Node>> {
        let base = Base { node: &objects.into(), is_stream: true };
        let mut stream =
            self.transform(base, values, limits, warnings).map_err(|problems| self.failure(problems, &release.node))?;
        self.placement.place_tree(&mut stream);
        Ok(stream.children().cloned().collect())
    }

    fn transform(&self, base: Base, values: &[Node], limits: &Limits, warnings: &mut Vec<Diagnostic>) -> Checked<Node> {
        let template = self.placement.place(Origin::new(Placement::unplaced(), 1, 1));
        activity::in_template(template, limits.time, || self.transform_hiding_secrets(base, values, limits, warnings))
    }

    fn transform_hiding_secrets(
        &self,
        base: Base,
        values: &[Node],
        limits: &Limits,
        warnings: &mut Vec<Diagnostic>,
    ) -> Checked<Node> {
        let secrets = TemplateInputs::with_secrets(values.iter().chain([base.node]));
        let mut run = self.run(base, values, limits).map_err(|problems| match secrets {
            None => problems,
            Some(_) => secret::without_secrets(problems, |stand_in| {
                self.run_masked(base, values, limits, stand_in).err().unwrap_or_default()
            }),
        })?;
        match &secrets {
            Some(secrets) => {
                secrets.mark(&mut run.result, &self.template.text);
                if let Some(masked) =
                    STAND_INS.into_iter().find_map(|text| self.run_masked(base, values, limits, text).ok())
                {
                    secret::reopen_unchanged(&mut run.result, &masked.result);
                }
            }
            None => run.printed.iter().for_each(|line| tracing::info!("print: {line}")),
        }
        warnings.extend(run.warnings.into_iter().map(|warning| self.placement.place_problem(warning)));
        Ok(run.result)
    }

    fn run(&self, base: Base, values: &[Node], limits: &Limits) -> Checked<Run> {
        let (data, selected) = values.split_at(self.data_count.min(values.len()));
        let data = Node::map(self.inputs.iter().map(|input| input.name.as_str()).zip(data.iter().cloned()));
        let mut run = Run::default();
        let mut fills = Vec::new();
        for (patch, selected) in self.template.patches.iter().zip(selected) {
            let output = patch.snippet.evaluate(&data, limits)?;
            let mut patched = selected.clone();
            output.documents.iter().for_each(|document| merge(&mut patched, document));
            let encoding = patch.selector.encoding.filter(|encoding| *encoding != Encoding::Yaml);
            fills.push(encoding.map_or(Ok(patched.clone()), |encoding| encoding.apply(patched))?);
            run.warnings.extend(output.warnings);
            run.printed.extend(output.printed);
        }
        let snippet = &self.template.snippet;
        let mut output = match base.is_stream {
            true => snippet.overlay_all(base.node.children().cloned().collect(), &data, &fills, limits)?,
            false => snippet.overlay(base.node.clone(), &data, &fills, limits)?,
        };
        run.warnings.extend(output.warnings);
        run.printed.extend(output.printed);
        run.result = if base.is_stream { output.documents.into() } else { output.documents.pop().unwrap_or_default() };
        Ok(run)
    }

    /// Runs the template with stand-ins in place of the secret values.
    fn run_masked(&self, base: Base, values: &[Node], limits: &Limits, stand_in: &str) -> Checked<Run> {
        let (mut node, mut values) = (base.node.clone(), values.to_vec());
        values.iter_mut().chain([&mut node]).for_each(|input| secret::mask(input, stand_in));
        self.run(Base { node: &node, ..base }, &values, limits)
    }

    fn failure(&self, problems: Vec<Diagnostic>, target: &Node) -> Vec<Diagnostic> {
        let note = format!("while transforming {}", identity_of(target));
        let explain = |problem| self.placement.place_problem(self.with_selector_advice(problem));
        problems.into_iter().map(|problem| explain(problem).prefixed(FAILED).with_note(target.origin, &note)).collect()
    }

    fn with_selector_advice(&self, problem: Diagnostic) -> Diagnostic {
        let names_selector = self.template.text.matches("selector").count() > self.template.patches.len();
        if !problem.is(Code::OverlayMismatch) || !names_selector {
            return problem;
        }
        problem.with_note(
            Origin::NONE,
            "overlays see the resolved spec, in which each selector is already replaced by its value",
        )
    }

    fn check_result(&self, manifest: &Node, target: &Node) -> Result<(), Diagnostic> {
        let invalid = |origin, message: String| Diagnostic::error(Code::InvalidOverlay, origin, message);
        for field in [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]] {
            if manifest.at(field) != target.at(field) {
                let origin = manifest.at(field).map_or(Origin::NONE, |changed| changed.origin);
                let problem = invalid(origin, format!("the template changes `{}`", field.join(".")));
                return Err(
                    problem.with_hint("an Overlay cannot change its target's identity; set it in the target itself")
                );
            }
        }
        if !self.template.text.contains("selector") {
            return Ok(());
        }
        let references = find_references(manifest, &identity_of(manifest), &mut Vec::new());
        match references.iter().find(|reference| reference.selector.origin.file == Some(Placement::unplaced())) {
            Some(added) => {
                Err(invalid(added.selector.origin, format!("the template puts a selector at `{}`", added.field))
                    .with_hint(
                        "selectors are resolved before overlays; move it to `spec.data`, or give it a `patch: |`",
                    ))
            }
            None => Ok(()),
        }
    }
}
