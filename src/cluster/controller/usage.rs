//! Knows which Secrets of generated values are in use, and so must not be made again if they are missing.
//!
//! Each RuntimeResource records its own in its status. All are gathered here, because a new object of a release would
//! otherwise make the Secret that the others have lost, and they would take its values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;

use super::key::Key;
use super::lock::locked;

/// The part of a spec that matters here. The rest is skipped, so that no manifest can make a list unreadable.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Spec {
    tokens: BTreeMap<String, Token>,
}

#[derive(Clone, Debug, Deserialize)]
struct Token {
    generate: Option<Generate>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Generate {
    secret_name: String,
    namespace: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    external_id: Option<String>,
    generated_secrets: Option<BTreeSet<String>>,
}

/// How a status names a Secret.
pub(super) fn secret_id(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}

impl Spec {
    /// The Secrets that the object names now.
    pub fn secrets(&self, key: &Key) -> BTreeSet<String> {
        let wanted = self.tokens.values().filter_map(|token| token.generate.as_ref());
        wanted.map(|it| secret_id(it.namespace.as_deref().unwrap_or(&key.namespace), &it.secret_name)).collect()
    }

    /// The Secrets that its target was written with.
    ///
    /// A status may lack that record, as after a restore from a backup. Then those that it names count.
    pub fn secrets_used(&self, key: &Key, status: Status, has_target: bool) -> BTreeSet<String> {
        match status.generated_secrets {
            Some(recorded) => recorded,
            None if has_target || status.external_id.is_some() => self.secrets(key),
            None => BTreeSet::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Usage {
    secrets_of: Mutex<BTreeMap<Key, BTreeSet<String>>>,
    is_complete: AtomicBool,
}

impl Usage {
    pub fn note(&self, key: &Key, secrets: BTreeSet<String>) {
        let mut secrets_of = locked(&self.secrets_of);
        if secrets.is_empty() {
            secrets_of.remove(key);
        } else {
            secrets_of.insert(key.clone(), secrets);
        }
    }

    pub fn mark_complete(&self) {
        self.is_complete.store(true, Ordering::Release);
    }

    /// `None` until all RuntimeResources have been listed.
    pub fn is_used(&self, secret: &str) -> Option<bool> {
        let is_complete = self.is_complete.load(Ordering::Acquire);
        is_complete.then(|| locked(&self.secrets_of).values().any(|secrets| secrets.contains(secret)))
    }
}
