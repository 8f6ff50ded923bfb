//! Runs one variant of a release: its chart, or the object that holds its values, and then any Overlay on that.

use std::collections::BTreeMap;

use super::answers::{Answers, Asked, Trial};
use super::release::Release;
use super::variant::Variant;
use crate::diagnostic::{Checked, Diagnostic, Origin};
use crate::gotemplate::{Effect, Location};
use crate::helm::engine::Capabilities;
use crate::helm::{self, Invocation, Rendered};
use crate::resource::{Token, read_resources};
use crate::yaml::Node;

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
            engine: release.charts.engine().0,
            chart: &variant.chart,
            release: &release.resource.identity,
            capabilities,
            hooks: variant.spec.hooks.unwrap_or_default(),
            includes_crds: true,
            integers: &variant.values.integers,
            is_private: variant.is_private,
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
        let again = |invocation: Invocation, values: &Node| self.run(invocation, values, Trial::Ordinary).0;
        self.overlaid(invocation.hide_secrets(values, result, &again)?)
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
        self.effect.chain.iter().filter_map(Location::origin)
    }

    pub fn origin(&self) -> Origin {
        self.origins().next().unwrap_or_default()
    }
}
