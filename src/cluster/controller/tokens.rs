//! Gives each token of a chart's output its value, generated or selected, and puts that in its place.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::context::Context;
use super::generated::Generated;
use super::outcome::{Outcome, State, Step};
use super::select::Selection;
use super::size::TotalSize;
use crate::go::percent::{self, Part};
use crate::resource::runtime_resource::TokenSpec;
use crate::resource::{Encoding, Identity, Selector, Slot, identity_of, visit_texts};
use crate::yaml::{Exposure, Node};

/// No object can hold more.
const LONGEST_ESCAPED: usize = 2 << 20;

pub(super) struct Replacement<'a> {
    token: &'a str,
    /// What messages call it.
    name: String,
    value: String,
    is_escaped: bool,
}

pub(super) async fn values<'t>(
    context: &mut Context<'_>,
    generated: &Generated<'_>,
    selection: &mut Selection<'_>,
    tokens: &'t BTreeMap<String, TokenSpec>,
) -> Step<Vec<Replacement<'t>>> {
    let mut replacements = Vec::new();
    for (token, spec) in tokens {
        let (name, value) = match (&spec.generate, &spec.selector, &spec.url_escape) {
            _ if token.is_empty() => return Err(Outcome::invalid("a token cannot be empty")),
            (Some(wanted), None, None) => (wanted.key.clone(), generated.value(context, wanted).await?),
            (None, Some(selector), None) => selected(context, selection, selector).await?,
            (None, None, Some(escaped)) => {
                let (name, value) = selected(context, selection, &escaped.selector).await?;
                (name, url_escaped(value, escaped.times.unwrap_or(1))?)
            }
            _ => {
                let message = format!("the token {token} needs one of `generate`, `selector` and `urlEscape`");
                return Err(Outcome::invalid(message + "; if it has one in Git, apply `parbake controller manifests`"));
            }
        };
        selection.size.count(value.len())?;
        replacements.push(Replacement { token, name, value, is_escaped: spec.url_escape.is_some() });
    }
    Ok(replacements)
}

/// What messages call the value, and its text.
async fn selected(context: &mut Context<'_>, selection: &mut Selection<'_>, selector: &Node) -> Step<(String, String)> {
    let selector = Selector::parse(selector).map_err(|problems| Outcome::of_problems(&problems))?;
    let name = selector.to_string();
    let value = Encoding::Text.apply(selection.read(context, &name, &selector, Slot::Plain).await?)?;
    Ok((name, value.as_str().unwrap_or_default().to_owned()))
}

/// What a policy's `url_escape` gives in a render.
fn url_escaped(value: String, times: u8) -> Step<String> {
    if times == 0 {
        return Err(Outcome::invalid("`times` of `urlEscape` must be at least 1"));
    }
    (0..times).try_fold(value, |value, _| match percent::encode(value, Part::QueryValue).replace('+', "%20") {
        escaped if escaped.len() > LONGEST_ESCAPED => Err(Outcome::new(State::Blocked, "An escaped value is too long")),
        escaped => Ok(escaped),
    })
}

pub(super) fn replace(manifest: &mut Node, identity: &Identity, replacements: &[Replacement]) -> Step<()> {
    let (mut replacer, mut failure) = (Replacer::new(replacements)?, None);
    visit_texts(manifest, identity, &mut |text, exposure| {
        let replaced = replacer.replaced(text).map_err(|outcome| failure = Some(outcome)).ok()??;
        *exposure = Exposure::Secret;
        Some(replaced)
    });
    if let Some(failure) = failure {
        return Err(failure);
    }
    if identity_of(manifest) == *identity { Ok(()) } else { Err(Outcome::invalid("a token is in the target's name")) }
}

struct Replacer<'a> {
    replacements: &'a [Replacement<'a>],
    /// Their tokens, in the same order.
    tokens: AhoCorasick,
    inserted: TotalSize,
}

impl<'a> Replacer<'a> {
    fn new(replacements: &'a [Replacement<'a>]) -> Step<Self> {
        let tokens = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            // It serves one manifest, so it should be quick to build.
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(replacements.iter().map(|replacement| replacement.token))
            .map_err(|_| Outcome::invalid("the tokens are too long"))?;
        Ok(Self { replacements, tokens, inserted: TotalSize::default() })
    }

    /// `None` if the text has no token.
    fn replaced(&mut self, text: &str) -> Step<Option<String>> {
        let (mut done, mut end) = (None::<String>, 0);
        for found in self.tokens.find_iter(text) {
            let Replacement { token, name, value, is_escaped } = &self.replacements[found.pattern().as_usize()];
            self.inserted.count(value.len())?;
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "._:-".contains(c);
            if !is_escaped && *token != text && !value.chars().all(is_plain) {
                let message =
                    format!("The value of {name} is only part of a string, so it must match [A-Za-z0-9._:-]+");
                return Err(Outcome::new(State::Blocked, message));
            }
            done.get_or_insert_default().extend([&text[end..found.start()], value]);
            end = found.end();
        }
        Ok(done.map(|done| done + &text[end..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error is the message.
    fn replaced(text: &str, values: &[(&str, &str)]) -> Result<Option<String>, String> {
        let replacements = values.iter().map(|&(token, value)| Replacement {
            token,
            name: token.to_lowercase(),
            value: value.to_owned(),
            is_escaped: false,
        });
        let replacements: Vec<_> = replacements.collect();
        Replacer::new(&replacements).unwrap().replaced(text).map_err(|outcome| outcome.message)
    }

    #[test]
    fn only_a_whole_string_takes_any_value() {
        let values = [("PbkA", "PbkB"), ("PbkB", "a\"b")];
        assert_eq!(replaced("é PbkA:PbkA/", &values), Ok(Some("é PbkB:PbkB/".to_owned())));
        assert_eq!(replaced("PbkB", &values), Ok(Some("a\"b".to_owned())));
        assert!(replaced("x=PbkB", &values).unwrap_err().starts_with("The value of pbkb is only part"));
        assert_eq!(replaced("plain", &values), Ok(None));
        assert_eq!(replaced("plain", &[]), Ok(None));
    }

    #[test]
    fn the_longer_of_two_tokens_wins() {
        assert_eq!(replaced("PbkAB PbkA", &[("PbkA", "1"), ("PbkAB", "2")]), Ok(Some("2 1".to_owned())));
    }

    #[test]
    fn a_token_cannot_be_repeated_beyond_the_size_of_any_object() {
        let value = "a".repeat(1 << 16);
        assert!(replaced(&"Q".repeat(16), &[("Q", &value)]).is_ok());
        assert!(replaced(&"Q".repeat(500), &[("Q", &value)]).unwrap_err().contains("more than 4 MiB"));
    }

    #[test]
    fn an_escaped_value_fits_any_part_of_a_url() {
        assert_eq!(url_escaped("a/b@c +é~%:".to_owned(), 1).unwrap(), "a%2Fb%40c%20%2B%C3%A9~%25%3A");
        assert_eq!(url_escaped("a/b".to_owned(), 2).unwrap(), "a%252Fb");
        assert!(url_escaped("a/b".to_owned(), 0).is_err() && url_escaped("/".repeat(1 << 19), 255).is_err());
    }
}
