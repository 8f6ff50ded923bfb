//! Runs one variant of a release: its chart, or the object that holds its values, and then any Overlay on that.

use std::collections::BTreeMap;

use super::answers::{Answers, Asked, Trial};
use super::release::Release;
use super::variant::Variant;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::gotemplate::{Effect, Location};
use crate::helm::engine::Capabilities;
use crate::helm::{self, Invocation, Rendered};
use crate::resource::secret::{self, STAND_INS};
use crate::resource::{Token, read_resources};
use crate::yaml::{Exposure, Node};

pub(super) struct Runner<'a> {
    pub release: &'a Release<'a>,
    pub variant: &'a Variant<'a>,
    pub capabilities: &'a Capabilities,
    /// The tokens that take the place of random text, by call.
    pub generated: BTreeMap<usize, Token>,
}

impl<'a> Runner<'a> {
    pub fn invocation(&self) -> Invocation<'a> {
        let Self { release, variant, capabilities, .. } = *self;
        Invocation {
            helm: &release.tools.helm,
            engine: release.engine().0,
            chart: &variant.chart,
            release: &release.resource.identity,
            capabilities,
            hooks: variant.spec.hooks.unwrap_or_default(),
            integers: &variant.values.integers,
            traces: release.settings.traces,
            limits: release.settings.limits,
        }
    }

    /// The objects to write, with what came from a secret marked. `asked` is filled even on failure.
    pub fn render(&self, asked: &mut Asked) -> Checked<Rendered> {
        let Self { release, variant, .. } = *self;
        if !variant.runs_chart() {
            let objects = helm::values_object(release.resource, &variant.values.merged, &variant.tokens);
            return self.overlaid(Rendered { objects, ..Rendered::default() });
        }
        let (invocation, values) = (self.invocation(), &variant.values.supplied);
        let result;
        (result, *asked) = self.run(invocation, values, Trial::Ordinary);
        let mut rendered = result.map_err(|problems| self.fit_to_show(problems))?;
        let exposure = values.deepest_exposure().min(Exposure::Secret);
        if exposure != Exposure::Open {
            let untraced = Invocation { traces: false, ..invocation };
            let masked = STAND_INS.into_iter().find_map(|stand_in| self.run_masked(untraced, stand_in).ok());
            helm::mark_secrets(&mut rendered.objects, masked.as_ref().map(|masked| &masked.objects[..]), exposure);
        }
        self.overlaid(rendered)
    }

    /// A run of the built-in engine that only serves to be compared, so its messages are dropped.
    pub fn attempt(&self, trial: Trial) -> Option<(Rendered, Asked)> {
        self.attempt_with(&self.variant.values.supplied, trial)
    }

    pub fn attempt_with(&self, values: &Node, trial: Trial) -> Option<(Rendered, Asked)> {
        let mut invocation = Invocation { traces: matches!(trial, Trial::Traced), ..self.invocation() };
        invocation.engine.is_binary = false;
        let (result, asked) = self.run(invocation, values, trial);
        Some((self.overlaid(result.ok()?).ok()?, asked))
    }

    fn run(&self, invocation: Invocation, values: &Node, trial: Trial) -> (Checked<Rendered>, Asked) {
        let mut answers = Answers::new(self.release, self.variant, trial, &self.generated);
        (invocation.run(values, &mut answers), answers.asked)
    }

    fn run_masked(&self, invocation: Invocation, stand_in: &str) -> Checked<Rendered> {
        let mut masked = self.variant.values.supplied.clone();
        secret::mask(&mut masked, stand_in);
        self.run(invocation, &masked, Trial::Ordinary).0
    }

    /// A chart can put a secret into its error in any form, so the words are those of a run that had none.
    /// That run is traced, which gives a fault in the output its template line.
    fn fit_to_show(&self, problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let has_secrets = self.variant.values.supplied.deepest_exposure() != Exposure::Open;
        let lacks_line = !self.invocation().engine.is_binary && problems.iter().any(|it| it.origin().line == 0);
        if !(has_secrets || lacks_line) || problems.iter().any(|problem| problem.is(Code::HelmTimeout)) {
            return problems;
        }
        // If any stand-in gets through, the chart objects to the secret itself, and what it says of others misleads.
        let stand_ins = &STAND_INS[..if has_secrets { STAND_INS.len() } else { 1 }];
        let traced = Invocation { traces: true, ..self.invocation() };
        let failures: Option<Vec<_>> = stand_ins.iter().map(|text| self.run_masked(traced, text).err()).collect();
        match failures.and_then(|failures| failures.into_iter().next()) {
            Some(problems) => problems,
            None if !has_secrets => problems,
            None => {
                let (first, message) =
                    (problems.first(), "the chart fails on a secret value, so its message is hidden");
                let code = first.map_or(Code::HelmFailed, |problem| problem.0.code);
                Diagnostic::error(code, first.map_or(Origin::NONE, Diagnostic::origin), message)
                    .with_hint("check what the chart expects of passwords, and of the values that come from Secrets")
                    .into()
            }
        }
    }

    fn overlaid(&self, mut rendered: Rendered) -> Checked<Rendered> {
        let Some((overlay, inputs)) = &self.variant.output_overlay else { return Ok(rendered) };
        let release = self.release;
        rendered.objects.iter_mut().for_each(|object| object.mark_secrets());
        let manifests = rendered.objects.iter().map(|object| object.node.clone()).collect();
        let transformed =
            overlay.apply_to_all(manifests, release.resource, inputs, release.limits(), &mut rendered.warnings)?;
        rendered.objects = read_resources(transformed, Some(&release.resource.identity.name), &mut rendered.warnings);
        if rendered.warnings.iter().any(Diagnostic::is_error) { Err(rendered.warnings) } else { Ok(rendered) }
    }
}

/// The calls that one place in the templates made, reached in one way.
pub(super) struct Site<'e> {
    pub effect: &'e Effect,
    pub calls: Vec<usize>,
}

impl<'e> Site<'e> {
    pub fn all(effects: impl Iterator<Item = &'e Effect>) -> Vec<Self> {
        /// Each takes a run to try.
        const MOST: usize = 40;
        let mut sites: Vec<Self> = Vec::new();
        for effect in effects {
            match sites.iter().position(|site| site.made(effect)) {
                Some(known) => sites[known].calls.push(effect.call.index),
                None if sites.len() < MOST => sites.push(Self { effect, calls: vec![effect.call.index] }),
                None => {}
            }
        }
        sites
    }

    /// `effect` may be of another run.
    pub fn made(&self, effect: &Effect) -> bool {
        let place = |at: &Location| (at.file.clone(), at.line, at.column);
        self.effect.chain.iter().map(place).eq(effect.chain.iter().map(place))
    }

    /// The call, then each `include` that led there. Text that `tpl` runs has no place.
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.effect.chain.iter().filter_map(|at| Some(Origin::new(at.file.as_deref()?.into(), at.line, at.column)))
    }

    pub fn origin(&self) -> Origin {
        self.origins().next().unwrap_or_default()
    }
}
