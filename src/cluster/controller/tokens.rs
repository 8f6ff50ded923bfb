//! Gives each token of a chart's output its value, generated or selected, and puts that in its place.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::api::Address;
use super::context::{Account, Context};
use super::outcome::{Outcome, State, Step};
use super::owned;
use super::select::Selection;
use super::watches::Topic;
use crate::resource::runtime_resource::{Format, GeneratedValue, TokenSpec};
use crate::resource::{Encoding, Identity, Selector, Slot, identity_of, secret, visit_texts};
use crate::yaml::{Exposure, Node};

/// The Secret of generated values belongs to all objects of a release, and outlives them.
const GENERATED: &str = "generated-values";
const LONGEST_GENERATED: usize = 65_536;

pub(super) struct Replacement<'a> {
    token: &'a str,
    /// What messages call it.
    name: String,
    value: String,
}

pub(super) async fn values<'t>(
    context: &mut Context<'_>,
    account: &Account,
    selection: &mut Selection<'_>,
    tokens: &'t BTreeMap<String, TokenSpec>,
) -> Step<Vec<Replacement<'t>>> {
    let mut replacements = Vec::new();
    for (token, spec) in tokens {
        let (name, value) = match (&spec.generate, &spec.selector) {
            _ if token.is_empty() => return Err(Outcome::invalid("a token cannot be empty")),
            (Some(wanted), None) => (wanted.key.clone(), generated(context, account, wanted).await?),
            (None, Some(selector)) => {
                let selector = Selector::parse(selector).map_err(|problems| Outcome::of_problems(&problems))?;
                let name = selector.to_string();
                let value = Encoding::Text.apply(selection.read(context, &name, &selector, Slot::Plain).await?)?;
                (name, value.as_str().unwrap_or_default().to_owned())
            }
            _ => return Err(Outcome::invalid(format!("the token {token} needs one of `generate` and `selector`"))),
        };
        replacements.push(Replacement { token, name, value });
    }
    Ok(replacements)
}

/// Every write has a precondition, so of several that race, one wins and the others then read its value.
async fn generated(context: &mut Context<'_>, account: &Account, wanted: &GeneratedValue) -> Step<String> {
    let address = Address::secret(wanted.namespace.as_deref().unwrap_or(&context.key.namespace), &wanted.secret_name);
    let stored = |secret: &Json| owned::secret_text(secret, &wanted.key).filter(|value| !value.is_empty());
    let secret = match account.get(&address).await? {
        Some(live) if stored(&live).is_some() => live,
        Some(live) if owned::is_written_for(&live, GENERATED) => {
            let patch = json!({"data": {&wanted.key: secret::encode(&random_text(wanted.length, wanted.format)?)}});
            let amended = account.api.amend(&address, &live, patch).await;
            amended.map_err(|error| account.failure(&error, "patch", &address))?
        }
        Some(_) => return Err(owned::conflict(&address, &format!("give it the key `{}`", wanted.key))),
        None => {
            let mut manifest =
                owned::secret_manifest(&address, [(&*wanted.key, &*random_text(wanted.length, wanted.format)?)]);
            owned::mark(&mut manifest, GENERATED);
            owned::apply(account, &address, manifest, None).await?
        }
    };
    context.observe(Topic::Objects(address.query()), [&secret], true);
    stored(&secret).ok_or_else(|| Outcome::new(State::Blocked, format!("{address} did not keep `{}`", wanted.key)))
}

fn random_text(length: usize, format: Option<Format>) -> Step<String> {
    match format {
        None => random_characters(length, u8::is_ascii_alphanumeric),
        Some(Format::Letters) => random_characters(length, u8::is_ascii_alphabetic),
        Some(Format::Digits) => random_characters(length, u8::is_ascii_digit),
        Some(Format::Uuid) => {
            let hex = random_characters(30, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))?;
            let variant = random_characters(1, |byte| b"89ab".contains(byte))?;
            Ok(format!("{}-{}-4{}-{variant}{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..]))
        }
    }
}

fn random_characters(length: usize, is_wanted: fn(&u8) -> bool) -> Step<String> {
    if !(1..=LONGEST_GENERATED).contains(&length) {
        return Err(Outcome::invalid(format!("a generated value's length must be from 1 to {LONGEST_GENERATED}")));
    }
    let mut text = String::new();
    while text.len() < length {
        let mut bytes = [0; 256];
        getrandom::fill(&mut bytes)
            .map_err(|error| Outcome::new(State::Interrupted, format!("The system has no random bytes: {error}")))?;
        // Dropping the other bytes, rather than mapping them, keeps all characters equally likely.
        text.extend(bytes.into_iter().filter(is_wanted).map(char::from));
    }
    text.truncate(length);
    Ok(text)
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
    while let Some((start, Replacement { token, name, value })) = first_in(rest) {
        if *token != text && !value.chars().all(|c| c.is_ascii_alphanumeric() || "._:-".contains(c)) {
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
        });
        let replaced = |text| replaced_in(text, &replacements);
        assert_eq!(replaced("é PbkA:PbkA/"), Ok(Some("é PbkB:PbkB/".to_owned())));
        assert_eq!(replaced("PbkB"), Ok(Some("a\"b".to_owned())));
        assert_eq!(replaced("x=PbkB"), Err("pbkb"));
        assert_eq!(replaced("plain"), Ok(None));
    }

    #[test]
    fn generated_values_are_alphanumeric_and_differ() {
        let [one, other] = [300; 2].map(|length| random_text(length, None).unwrap());
        assert!(one != other && one.len() == 300 && one.chars().all(|c| c.is_ascii_alphanumeric()));
        assert!(random_text(0, None).is_err() && random_text(usize::MAX, None).is_err());
    }

    #[test]
    fn a_format_narrows_the_characters() {
        let uuid = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";
        for (format, pattern) in
            [(Format::Letters, "[A-Za-z]{40}"), (Format::Digits, "[0-9]{40}"), (Format::Uuid, uuid)]
        {
            let text = random_text(40, Some(format)).unwrap();
            assert!(regex::Regex::new(&format!("^{pattern}$")).unwrap().is_match(&text), "{text}");
        }
    }
}
