//! Finds the fields that depend on chance or the clock, and refuses them or keeps their earlier values.
//!
//! The engine reports each such call that ran. The chart is then run with other answers: what differs is unstable.

use jiff::Timestamp;

use super::answers::{Asked, CLOCK_TRIALS, Trial};
use super::release::Release;
use super::runner::{Runner, Site};
use crate::defer::wrapper_identity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed};
use crate::gotemplate::{Effect, EffectKind};
use crate::helm::spec::Unstable;
use crate::helm::{Difference, Rendered, differences};
use crate::resource::{FieldPath, Identity, Resource};
use crate::yaml::Node;

const TEXT_FUNCTIONS: [&str; 5] = ["randAlphaNum", "randAlpha", "randNumeric", "randAscii", "uuidv4"];

pub(super) fn find(runner: &Runner, rendered: &Rendered, asked: &Asked) -> Checked<Vec<Difference>> {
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
fn varying<'r>(rendered: &'r Rendered, asked: &Asked) -> impl Iterator<Item = &'r Effect> {
    let is_varying = |it: &&Effect| it.kind != EffectKind::Lookup && !asked.generated.contains_key(&it.call.index);
    rendered.effects.iter().filter(is_varying)
}

/// A certificate's dates are as random as the rest of it.
fn is_time(effect: &Effect) -> bool {
    effect.kind == EffectKind::Clock && !effect.call.function.starts_with("gen")
}

/// The fields of an ordinary run that change with the answers to all calls, or `only` to these.
fn affected(runner: &Runner, ordinary: &Rendered, asked: &Asked, only: Option<&[usize]>) -> Vec<Difference> {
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

/// Refuses unstable fields, or gives each the value that it has in the baseline, or else a really random one.
pub(super) fn settle(
    runner: &Runner,
    rendered: &mut Rendered,
    unstable: &[Difference],
) -> Result<Option<Diagnostic>, Diagnostic> {
    let release = runner.release;
    if unstable.is_empty() {
        return Ok(None);
    }
    if runner.variant.spec.unstable != Some(Unstable::Keep) {
        return Err(refusal(runner, unstable, None));
    }
    let refuse = |cause, remedy| Err(refusal(runner, unstable, Some((cause, remedy))));
    let in_secret = |found: &Difference| found.object.is_secret() && !found.field.starts_with(&["metadata"]);
    if unstable.iter().any(|found| found.field.0.is_empty()) {
        return refuse(
            "`unstable: keep` cannot follow an object whose name changes",
            "fix that name through the chart's values",
        );
    }
    if !release.previous().has_baseline() {
        let cause = "`unstable: keep` needs an earlier output to keep them from, and this run has none";
        return refuse(cause, "render to a directory or branch");
    }
    if !release.settings.inline_secrets && unstable.iter().any(in_secret) {
        return refuse("keeping them would put Secret data into Git", "accept that, with `--secrets inline`");
    }
    let mut real: Option<Vec<Resource>> = None;
    for found in unstable {
        let Some(object) = rendered.objects.iter_mut().find(|object| object.identity == found.object) else { continue };
        let stored = stored_copy(release, &object.identity).filter(|_| !release.is_recreated());
        let value = match stored.as_ref().and_then(|stored| counterpart(&object.node, stored, &found.field)) {
            Some(kept) => Some(kept),
            // The helm binary's is real already.
            None if runner.invocation().engine.is_binary => continue,
            None => {
                let real: &[Resource] = match &mut real {
                    Some(real) => real,
                    None => real.insert(really_random(runner)?),
                };
                real.iter().find(|real| real.identity == found.object).and_then(|real| found.field.get(&real.node))
            }
        };
        match (value, found.field.get_mut(&mut object.node)) {
            (Some(value), Some(field)) => *field = field.with_value(value.value.clone()),
            _ => {
                return refuse(
                    "`unstable: keep` cannot follow a field that comes and goes",
                    "fix it through the chart's values",
                );
            }
        }
    }
    Ok(kept_time(runner, rendered))
}

fn really_random(runner: &Runner) -> Result<Vec<Resource>, Diagnostic> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| {
        Diagnostic::error(Code::NoRandomness, Origin::NONE, format!("the system gives no random numbers: {error}"))
            .with_hint("allow the getrandom system call")
    })?;
    let now =
        Timestamp::UNIX_EPOCH.saturating_add(runner.release.tools.helm.host.clock.since_epoch()).unwrap_or_default();
    Ok(runner.attempt(Trial::Real(seed, now)).map(|(rendered, _)| rendered.objects).unwrap_or_default())
}

/// A warning if the time is among what is kept.
fn kept_time(runner: &Runner, rendered: &Rendered) -> Option<Diagnostic> {
    rendered.effects.iter().find(|effect| is_time(effect))?;
    let (ordinary, asked) = runner.attempt(Trial::Ordinary)?;
    let sites = Site::all(ordinary.effects.iter().filter(|effect| is_time(effect)));
    let site = sites.iter().find(|site| !affected(runner, &ordinary, &asked, Some(&site.calls)).is_empty())?;
    let message =
        format!("the chart `{}` writes the time, which stays that of the first render", runner.variant.chart.name);
    let hint = "turn that part off by a value; `--recreate` takes the present time";
    Some(Diagnostic::warning(Code::ChartClock, site.origin(), message).with_hint(hint))
}

/// Names the fields, each call behind them, and the chart's own keys that would avoid it.
/// `obstacle` is why `unstable: keep` does not help, and what would.
fn refusal(runner: &Runner, unstable: &[Difference], obstacle: Option<(&str, &str)>) -> Diagnostic {
    const MOST_CAUSES: usize = 8;
    let Runner { release, variant, .. } = *runner;
    let message = format!("the chart `{}` renders differently each time, in {}", variant.chart.name, listed(unstable));
    let mut problem = Diagnostic::error(Code::UnstableChart, release.resource.origin(), message);
    let (traced, asked) = runner.attempt(Trial::Traced).unwrap_or_default();
    let mut sites = Site::all(varying(&traced, &asked)).into_iter();
    let matters = |site: &Site| !affected(runner, &traced, &asked, Some(&site.calls)).is_empty();
    let causes: Vec<_> = sites.by_ref().filter(matters).take(MOST_CAUSES).collect();
    let mut remedies = Vec::new();
    for site in &causes {
        let function = site.effect.call.function;
        problem = problem.with_note(site.origin(), format!("`{function}` is called here"));
        if let Some(top) = site.origins().skip(1).last() {
            problem = problem.with_note(top, "reached from here");
        }
        let remedy = site.effect.avoided_by.as_ref().map(|key| {
            let is_switch = FieldPath::parse(key)
                .is_ok_and(|key| key.get(&variant.values.merged).is_some_and(|it| it.as_bool().is_some()));
            match TEXT_FUNCTIONS.contains(&function) && !is_switch {
                true => {
                    format!("give the chart that value under `runtime`, as in `{key}: {{generate: {{length: 32}}}}`")
                }
                false => format!("set the value `{key}`"),
            }
        });
        remedies.extend(remedy.filter(|remedy| !remedies.contains(remedy)));
    }
    if let Some(first) = unstable.first().filter(|_| causes.is_empty()) {
        problem = problem.with_note(first.origin, "made here");
    }
    let is_text = |site: &Site| TEXT_FUNCTIONS.contains(&site.effect.call.function);
    let mut hints: Vec<_> = (!remedies.is_empty()).then(|| remedies.join("\nand ")).into_iter().collect();
    if variant.spec.unstable == Some(Unstable::Generate) {
        let cause =
            "`unstable: generate` takes only random text that the chart copies whole into a field, and not into a name";
        problem = problem.with_note(Origin::NONE, cause);
    } else if !causes.is_empty() && causes.iter().all(is_text) && !runner.invocation().engine.is_binary {
        hints.push("have the cluster make the random text once, with `unstable: generate`".to_owned());
    }
    if let Some((cause, _)) = obstacle {
        problem = problem.with_note(Origin::NONE, cause);
    }
    hints.push(
        obstacle.map_or("keep the first render's values, with `unstable: keep`", |(_, remedy)| remedy).to_owned(),
    );
    problem.with_hint(hints.join("\nor "))
}

/// The baseline's copy, plain or Deferred, under the namespace that the object will be given.
fn stored_copy(release: &Release, identity: &Identity) -> Option<Node> {
    let placed = Identity {
        namespace: identity.namespace.clone().or_else(|| release.resource.identity.namespace.clone()),
        ..identity.clone()
    };
    let first_copy = |identity: &Identity| release.previous().copies(identity).into_iter().next().map(|(_, copy)| copy);
    let deferred = || first_copy(&wrapper_identity(&placed))?.at(&["spec", "resource"]).cloned();
    first_copy(&placed).or_else(|| first_copy(identity)).or_else(deferred)
}

/// What `stored` has for a field of `fresh`. A named list item is found by its name, since it may have moved.
fn counterpart<'s>(mut fresh: &Node, mut stored: &'s Node, field: &FieldPath) -> Option<&'s Node> {
    for (depth, segment) in field.0.iter().enumerate() {
        fresh = segment.select(fresh).pop()?;
        let name = fresh.get("name").filter(|_| field.key_at(depth + 1).is_some_and(|next| next != "name"));
        stored = match (stored.as_list(), name) {
            (Some(items), Some(name)) => {
                let in_place = segment.select(stored).into_iter();
                in_place.chain(items).find(|item| item.get("name") == Some(name))?
            }
            _ => segment.select(stored).pop()?,
        };
    }
    Some(stored)
}
