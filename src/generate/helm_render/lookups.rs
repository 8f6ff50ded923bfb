//! What becomes of a chart's `lookup` calls, once it has run.

use super::answers::{Asked, Trial};
use super::runner::{Runner, Site};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::gotemplate::EffectKind;
use crate::helm::{Rendered, differences};
use crate::resource::{Resource, visit_texts};
use crate::yaml::Exposure;

const HINT: &str = "`lookup: true` lets it read the environment's facts; or give what it looks for as a value";

/// A warning for the first call that found nothing, and would have changed the output by finding something.
pub(super) fn unanswered(runner: &Runner, rendered: &Rendered) -> Option<Diagnostic> {
    let sites = Site::all(rendered.effects.iter().filter(|effect| effect.kind == EffectKind::Lookup));
    if runner.variant.spec.lookup || sites.is_empty() {
        return None;
    }
    let built_in = runner.invocation().engine.is_binary.then(|| runner.attempt(Trial::Ordinary)).flatten();
    let ordinary = built_in.as_ref().map_or(rendered, |(built_in, _)| built_in);
    let site = sites.iter().find(|site| {
        let found = runner.attempt(Trial::Found(&site.calls));
        found.is_none_or(|(found, _)| !differences(&ordinary.objects, &found.objects).is_empty())
    })?;
    let message = format!("the chart `{}` calls `lookup`, which finds nothing here", runner.variant.chart.name);
    let warning = Diagnostic::warning(Code::ChartLookup, site.origin(), message).with_hint(HINT);
    Some(
        site.origins()
            .skip(1)
            .last()
            .into_iter()
            .fold(warning, |warning, top| warning.with_note(top, "reached from here")),
    )
}

/// A chart often fails because an object was not found.
pub(super) fn explain_failure(runner: &Runner, asked: &Asked, problems: &mut [Diagnostic]) {
    if let Some(first) = problems.first_mut().filter(|_| !asked.lookups.is_empty() && !runner.variant.spec.lookup) {
        *first = first.clone().with_note(Origin::NONE, format!("before that, `lookup` found nothing; {HINT}"));
    }
}

/// Puts in the values of looked-up Secrets that `--secrets inline` allows. The chart saw only their tokens.
pub(super) fn inline_values(asked: &Asked, objects: &mut [Resource]) {
    for (token, value) in asked.looked_up.iter().filter_map(|(token, value)| Some((&token.text, value.as_ref()?))) {
        for object in objects.iter_mut() {
            visit_texts(&mut object.node, &object.identity, &mut |text, exposure| {
                text.contains(token).then(|| {
                    *exposure = Exposure::Secret;
                    text.replace(token, value)
                })
            });
        }
    }
}
