//! Checks that a chart only passes tokens on, since the controller can do no more than replace them.

use super::answers::Asked;
use super::runner::Runner;
use super::variant::Variant;
use crate::diagnostic::{Checked, Code, Diagnostic, listed};
use crate::helm::{Difference, differences};
use crate::resource::{Identity, Resource, Token, mark_tokens, visit_texts};

/// Those in the values, and those that the chart was given as it ran.
pub(super) fn all(variant: &Variant, asked: &Asked) -> Vec<Token> {
    let looked_up = asked.looked_up.iter().map(|(token, _)| token);
    variant.tokens.iter().chain(asked.generated.values()).chain(looked_up).cloned().collect()
}

/// Swapping each of `tokens` for the longer one must give what `longer` renders.
/// `random` are the fields that differ between any two runs of the helm binary.
pub(super) fn check(
    runner: &Runner,
    objects: &[Resource],
    tokens: &[Token],
    longer: &Runner,
    random: &[Difference],
) -> Checked<()> {
    let mut asked = Asked::default();
    let (other, long_tokens) = (longer.render(&mut asked)?.objects, all(longer.variant, &asked));
    let (mut swapped, mut appeared) = (objects.to_vec(), Vec::new());
    for object in &mut swapped {
        appeared.extend(mark_tokens(&mut object.node, &object.identity, tokens).into_iter().map(|token| token.text));
        visit_texts(&mut object.node, &object.identity, &mut |text, _| {
            let pairs = tokens.iter().zip(&long_tokens);
            Some(pairs.fold(text.to_owned(), |text, (short, long)| text.replace(&short.text, &long.text)))
        });
    }
    let is_random = |found: &Difference| random.iter().any(|it| it.object == found.object && it.field == found.field);
    let mut changed = differences(&swapped, &other);
    changed.retain(|found| !is_checksum(found) && !is_random(found));
    if let Some(first) = changed.first() {
        let message = format!("a runtime-only value is transformed on its way to {}", listed(&changed));
        let hint = "the chart sees only a stand-in, which it may copy or put into Secret data; \
                    create the Secret yourself and give the chart its name";
        let problem = Diagnostic::error(Code::TokenTransformed, runner.release.resource.origin(), message);
        return Err(problem.with_note(first.origin, "made here").with_hint(hint).into());
    }
    let given = mark_tokens(&mut runner.variant.values.enabled(), &Identity::default(), &runner.variant.tokens);
    let unused = |token: &Token| {
        let message = "this runtime-only value appears nowhere in the chart's output";
        Diagnostic::error(Code::TokenUnused, token.origin, message)
            .with_hint("check its key against the chart's values; a chart cannot branch on such a value")
    };
    let problems: Vec<_> = given.iter().filter(|token| !appeared.contains(&token.text)).map(unused).collect();
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

/// Charts hash their configuration into such annotations, to restart pods when it changes.
fn is_checksum(found: &Difference) -> bool {
    matches!(&found.field.0[..], [.., parent, last]
        if parent.key() == Some("annotations") && last.key().is_some_and(|key| key.starts_with("checksum/")))
}
