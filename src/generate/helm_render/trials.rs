//! Finds the fields that depend on chance or the clock.
//!
//! The engine reports each such call that ran. The chart is then run with other answers: what differs is unstable.

use super::answers::{Asked, CLOCK_TRIALS, Trial};
use super::runner::Runner;
use crate::diagnostic::Checked;
use crate::gotemplate::{Effect, EffectKind};
use crate::helm::{Difference, Rendered, differences};

pub(super) fn unstable_fields(runner: &Runner, rendered: &Rendered, asked: &Asked) -> Checked<Vec<Difference>> {
    if varying(rendered, asked).next().is_none() && !rendered.is_unexplained {
        return Ok(Vec::new());
    }
    if !runner.invocation().engine.is_binary {
        return Ok(affected(runner, rendered, asked, None));
    }
    let built_in = runner.attempt(Trial::Ordinary);
    let mut found = built_in.map(|(rendered, asked)| affected(runner, &rendered, &asked, None)).unwrap_or_default();
    if rendered.is_unexplained {
        add_new(&mut found, differences(&rendered.objects, &runner.render(&mut Asked::default())?.objects));
    }
    Ok(found)
}

/// The calls for chance and the clock that no token answered.
pub(super) fn varying<'r>(rendered: &'r Rendered, asked: &Asked) -> impl Iterator<Item = &'r Effect> {
    let is_varying = |it: &&Effect| it.kind != EffectKind::Lookup && !asked.generated.contains_key(&it.call.index);
    rendered.effects.iter().filter(is_varying)
}

/// A certificate's dates are as random as the rest of it.
pub(super) fn is_time(effect: &Effect) -> bool {
    effect.kind == EffectKind::Clock && !effect.call.function.starts_with("gen")
}

/// The fields of an ordinary run that change with the answers to all calls, or `only` to these.
pub(super) fn affected(runner: &Runner, ordinary: &Rendered, asked: &Asked, only: Option<&[usize]>) -> Vec<Difference> {
    let calls = varying(ordinary, asked).filter(|effect| only.is_none_or(|only| only.contains(&effect.call.index)));
    let trials = calls.map(|effect| match effect.kind {
        EffectKind::Chance => asked.trials_for(effect.call.index),
        _ if is_time(effect) => CLOCK_TRIALS,
        _ => 1,
    });
    let mut found = Vec::new();
    for number in 1..=trials.max().unwrap_or(0) {
        // If the chart fails for some answers, none of its objects can be relied on.
        let other = runner.attempt(Trial::Varied { number, only }).map(|(other, _)| other.objects);
        add_new(&mut found, differences(&ordinary.objects, &other.unwrap_or_default()));
    }
    found
}

fn add_new(known: &mut Vec<Difference>, more: Vec<Difference>) {
    for found in more {
        if !known.iter().any(|known| known.object == found.object && found.field.0.starts_with(&known.field.0)) {
            known.push(found);
        }
    }
}
