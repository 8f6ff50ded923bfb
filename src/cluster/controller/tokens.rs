//! Gives each token of a chart's output its value, generated or selected, and puts that in its place.

use std::collections::BTreeMap;

use super::context::Context;
use super::generated::Generated;
use super::outcome::{Outcome, State, Step};
use super::select::Selection;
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
    let mut unsafe_value = None;
    visit_texts(manifest, identity, &mut |text, exposure| {
        let replaced = replaced_in(text, replacements).map_err(|name| unsafe_value = Some(name)).ok()??;
        *exposure = Exposure::Secret;
        Some(replaced)
    });
    if let Some(name) = unsafe_value {
        let message = format!("The value of {name} is only part of a string, so it must match [A-Za-z0-9._:-]+");
        return Err(Outcome::new(State::Blocked, message));
    }
    if identity_of(manifest) == *identity { Ok(()) } else { Err(Outcome::invalid("a token is in the target's name")) }
}

/// `None` if the text has no token. The error is the name of a value that would need escaping.
fn replaced_in<'r>(text: &str, replacements: &'r [Replacement]) -> Result<Option<String>, &'r str> {
    let (mut done, mut rest) = (None::<String>, text);
    let first_in = |rest: &str| {
        let found = replacements.iter().filter_map(|replacement| Some((rest.find(replacement.token)?, replacement)));
        found.min_by_key(|(start, replacement)| (*start, std::cmp::Reverse(replacement.token.len())))
    };
    while let Some((start, Replacement { token, name, value, is_escaped })) = first_in(rest) {
        if !is_escaped && *token != text && !value.chars().all(|c| c.is_ascii_alphanumeric() || "._:-".contains(c)) {
            return Err(name);
        }
        done.get_or_insert_default().extend([&rest[..start], value]);
        rest = &rest[start + token.len()..];
    }
    Ok(done.map(|done| done + rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_string_takes_any_value() {
        let replacements = [("PbkA", "PbkB"), ("PbkB", "a\"b")].map(|(token, value)| Replacement {
            token,
            name: token.to_lowercase(),
            value: value.to_owned(),
            is_escaped: false,
        });
        let replaced = |text| replaced_in(text, &replacements);
        assert_eq!(replaced("é PbkA:PbkA/"), Ok(Some("é PbkB:PbkB/".to_owned())));
        assert_eq!(replaced("PbkB"), Ok(Some("a\"b".to_owned())));
        assert_eq!(replaced("x=PbkB"), Err("pbkb"));
        assert_eq!(replaced("plain"), Ok(None));
    }

    #[test]
    fn an_escaped_value_fits_any_part_of_a_url() {
        assert_eq!(url_escaped("a/b@c +é~%:".to_owned(), 1).unwrap(), "a%2Fb%40c%20%2B%C3%A9~%25%3A");
        assert_eq!(url_escaped("a/b".to_owned(), 2).unwrap(), "a%252Fb");
        assert!(url_escaped("a/b".to_owned(), 0).is_err() && url_escaped("/".repeat(1 << 19), 255).is_err());
    }
}
