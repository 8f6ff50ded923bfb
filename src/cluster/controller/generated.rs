//! Makes each generated value once, and keeps it in its release's Secret.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::api::{Address, Run};
use super::context::{Account, Context};
use super::outcome::{Outcome, State, Step};
use super::watches::Topic;
use super::{owned, usage};
use crate::resource::names::{MANAGED, WRITTEN_FOR};
use crate::resource::runtime_resource::{Format, GeneratedValue};
use crate::resource::secret;

/// The Secret of generated values belongs to all objects of a release, and outlives them.
const GENERATED: &str = "generated-values";
const LONGEST_GENERATED: usize = 65_536;

/// The generated values of one RuntimeResource.
pub(super) struct Generated<'a> {
    account: &'a Account,
    /// The Secrets that its target was last written with.
    used: BTreeSet<String>,
    /// The Secrets that it names now.
    pub named: BTreeSet<String>,
}

impl<'a> Generated<'a> {
    pub fn new(context: &Context, account: &'a Account, has_target: bool) -> Self {
        let spec = usage::Spec::deserialize(&context.object["spec"]).unwrap_or_default();
        let status = usage::Status::deserialize(&context.object["status"]).unwrap_or_default();
        Self { account, used: spec.secrets_used(context.key, status, has_target), named: spec.secrets(context.key) }
    }

    /// Every write has a precondition, so of several that race, one wins and the others then read its value.
    pub async fn value(&self, context: &mut Context<'_>, wanted: &GeneratedValue) -> Step<String> {
        let namespace = wanted.namespace.as_deref().unwrap_or(&context.key.namespace);
        let address = Address::secret(namespace, &wanted.secret_name);
        let stored = |secret: &Json| owned::secret_text(secret, &wanted.key).filter(|value| !value.is_empty());
        let live = self.read(context, &address).await?;
        if let Some(value) = live.as_ref().and_then(stored) {
            return Ok(value);
        }
        let written = self.add_value(&address, live.as_ref(), wanted).await?;
        context.observe(Topic::Objects(address.query()), [&written], true);
        context.record("Generated", &format!("{address} has a new value under `{}`", wanted.key)).await;
        stored(&written).ok_or_else(|| Outcome::new(State::Blocked, format!("{address} did not keep `{}`", wanted.key)))
    }

    /// `None` if the Secret may be created.
    async fn read(&self, context: &mut Context<'_>, address: &Address) -> Step<Option<Json>> {
        let mut live = self.account.get(address).await?;
        let is_used = live.is_none() && self.is_used(context, address)?;
        if is_used {
            // Its user may have made it only after the first read.
            live = self.account.get(address).await?;
        }
        context.observe(Topic::Objects(address.query()), &live, true);
        if is_used && live.is_none() { Err(lost(address)) } else { Ok(live) }
    }

    fn is_used(&self, context: &Context, address: &Address) -> Step<bool> {
        let id = usage::secret_id(&address.namespace, &address.name);
        let is_used = if self.used.contains(&id) { Some(true) } else { context.controller.usage.is_used(&id) };
        is_used.ok_or_else(|| Outcome::new(State::Interrupted, "Waiting for the list of RuntimeResources"))
    }

    async fn add_value(&self, address: &Address, live: Option<&Json>, wanted: &GeneratedValue) -> Step<Json> {
        let (key, value) = (&wanted.key, random_text(wanted.length, wanted.format)?);
        match live {
            Some(live) if owned::is_written_for(live, GENERATED) => {
                let patch = json!({"metadata": {"labels": {MANAGED: "true"}}, "data": {key: secret::encode(&value)}});
                let amended = self.account.api.amend(address, live, patch).await;
                amended.map_err(|error| self.account.failure(&error, "patch", address))
            }
            Some(_) => {
                let advice =
                    format!("give it the key `{key}`, or annotate it {WRITTEN_FOR}={GENERATED} for a new value");
                Err(owned::conflict(address, &advice))
            }
            None => {
                let mut manifest = owned::secret_manifest(address, [(key.as_str(), value.as_str())]);
                owned::mark(&mut manifest, GENERATED);
                owned::apply(self.account, address, manifest, None, Run::Real).await
            }
        }
    }
}

fn lost(address: &Address) -> Outcome {
    let secret = format!("{} --namespace {}", address.name, address.namespace);
    let message = format!(
        "{address} is lost, and its generated values are in use, so the target stays as it is. \
         To keep them, restore it from a backup, or create it with the values that the targets hold. \
         To start afresh with new values: kubectl create secret generic {secret} && \
         kubectl annotate secret {secret} {WRITTEN_FOR}={GENERATED}"
    );
    Outcome::new(State::SecretLost, message)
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

#[cfg(test)]
mod tests {
    use super::*;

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
