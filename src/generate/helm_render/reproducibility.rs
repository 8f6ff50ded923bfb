//! Whether a release's objects can go into Git: tokens intact, and nothing random.

use super::release::Release;
use super::variant::Variant;
use crate::defer::wrapper_identity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed};
use crate::helm::spec::Unstable;
use crate::helm::{Difference, Rendered, differences};
use crate::resource::{FieldPath, Identity, Resource, mark_tokens, visit_texts};
use crate::yaml::Node;

/// If the chart only passes tokens on, swapping each for the longer one gives the `other` render.
pub(super) fn check_tokens(
    release: &Release,
    variant: &Variant,
    rendered: &Rendered,
    longer: &Variant,
    other: &[Resource],
) -> Checked<()> {
    let mut swapped = rendered.objects.clone();
    let mut appeared = Vec::new();
    for object in &mut swapped {
        appeared.extend(
            mark_tokens(&mut object.node, &object.identity, &variant.tokens).into_iter().map(|token| token.text),
        );
        let pairs = || variant.tokens.iter().zip(&longer.tokens);
        visit_texts(&mut object.node, &object.identity, &mut |text, _| {
            Some(pairs().fold(text.to_owned(), |text, (short, long)| text.replace(&short.text, &long.text)))
        });
    }
    let is_random = |found: &Difference| {
        rendered.unstable.iter().any(|random| random.object == found.object && random.field == found.field)
    };
    let mut changed = differences(&swapped, other);
    changed.retain(|found| !is_checksum(found) && !is_random(found));
    let mut problems = Vec::new();
    if let Some(first) = changed.first() {
        let message = format!("a runtime-only value is transformed on its way to {}", listed(&changed));
        let problem = Diagnostic::error(Code::TokenTransformed, release.resource.origin(), message)
            .with_note(first.origin, "made here");
        problems.push(problem.with_hint("the chart sees only a stand-in, which it may copy or put into Secret data; create the Secret yourself and give the chart its name"));
    }
    let mut given = variant.values.enabled();
    let lost = mark_tokens(&mut given, &Identity::default(), &variant.tokens)
        .into_iter()
        .filter(|token| !appeared.contains(&token.text));
    problems.extend(lost.filter(|_| changed.is_empty()).map(|token| {
        Diagnostic::error(
            Code::TokenUnused,
            token.origin,
            "this runtime-only value appears nowhere in the chart's output",
        )
        .with_hint("check its key against the chart's values; a chart cannot branch on such a value")
    }));
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// Refuses random fields, or gives them their values in the baseline.
pub(super) fn settle_unstable(release: &Release, variant: &Variant, rendered: &mut Rendered) -> Result<(), Diagnostic> {
    let Some(first) = rendered.unstable.first() else { return Ok(()) };
    let refuse = |cause: &str, hint: &str| {
        let message = format!(
            "the chart `{}` renders differently each time, in {}",
            variant.chart.name,
            listed(&rendered.unstable)
        );
        let problem = Diagnostic::error(Code::UnstableChart, release.resource.origin(), message)
            .with_note(first.origin, "made here");
        Err(if cause.is_empty() { problem } else { problem.with_note(Origin::NONE, cause) }.with_hint(hint))
    };
    let generate = "give the chart that value under `runtime`, such as `auth.password: {generate: {length: 32}}`";
    if variant.spec.unstable != Some(Unstable::Keep) {
        return refuse("", &format!("{generate}\nor keep the first render's values, with `unstable: keep`"));
    }
    if rendered.unstable.iter().any(|found| found.field.0.is_empty()) {
        return refuse(
            "`unstable: keep` cannot follow an object whose name changes",
            "fix that name through the chart's values",
        );
    }
    if !release.previous().has_baseline() {
        return refuse(
            "`unstable: keep` needs an earlier output to keep them from, and this run has none",
            &format!("render to a directory or branch; or {generate}"),
        );
    }
    if !release.settings.inline_secrets
        && rendered.unstable.iter().any(|found| found.object.is_secret() && !found.field.starts_with(&["metadata"]))
    {
        return refuse(
            "keeping them would put Secret data into Git",
            &format!("{generate}\nor accept that, with `--secrets inline`"),
        );
    }
    for object in rendered.objects.iter_mut().filter(|_| !release.is_recreated()) {
        let mut fields = rendered.unstable.iter().filter(|found| found.object == object.identity).peekable();
        let Some(stored) = fields.peek().and_then(|_| stored_copy(release, &object.identity)) else { continue };
        for found in fields {
            let kept = counterpart(&object.node, &stored, &found.field);
            if let (Some(kept), Some(fresh)) = (kept, found.field.get_mut(&mut object.node)) {
                *fresh = fresh.with_value(kept.value.clone());
            }
        }
    }
    Ok(())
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

/// Charts hash their configuration into such annotations, to restart pods when it changes.
fn is_checksum(found: &Difference) -> bool {
    matches!(&found.field.0[..], [.., parent, last] if parent.key() == Some("annotations") && last.key().is_some_and(|key| key.starts_with("checksum/")))
}
