//! Refuses the fields that depend on chance or the clock, or keeps their earlier values.

use jiff::Timestamp;

use super::answers::Trial;
use super::refusal::refusal;
use super::release::Release;
use super::runner::{Runner, Site};
use super::trials::{affected, is_time};
use crate::defer::wrapper_identity;
use crate::diagnostic::{Code, Diagnostic};
use crate::gotemplate::random_seed;
use crate::helm::spec::Unstable;
use crate::helm::{Difference, Rendered};
use crate::resource::{FieldPath, Identity, Resource};
use crate::yaml::Node;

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
        let stored =
            stored_copy(release, &object.identity).filter(|_| !release.is_recreated(runner.variant.recreate()));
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
    let seed = random_seed()?;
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
