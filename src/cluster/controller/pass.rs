//! What one reconciliation works with: the object's ServiceAccount, and a record of all that it looked at.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use serde_json::Value as Json;
use sha2::{Digest as _, Sha256};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::Controller;
use super::api::{Address, Api, version_of};
use super::arrivals::announce_overlay;
use super::key::Key;
use super::outcome::{Outcome, State, Step};
use super::queue::Turn;
use super::sandbox::{Input, Job};
use super::watches::{Change, Interest, Topic};
use crate::cluster::client::ApiError;
use crate::resource::Kind;
use crate::resource::names::{IMPERSONATION, OVERLAY_LABEL};

/// Of values that may be secret, so it never leaves the process.
pub(super) type Digest = [u8; 32];

pub(super) fn digest(value: &Json) -> Digest {
    Sha256::digest(value.to_string()).into()
}

/// What is kept between an object's turns. It only saves work: without it, they come to the same result.
#[derive(Default)]
pub(super) struct Memory {
    streak: Option<(State, u32)>,
    /// What an Overlay's template needs, and the digest of the Overlay that was asked.
    pub inputs: Option<(Digest, Arc<[Input]>)>,
    pub applied: Option<Applied>,
}

/// The last write of a target.
#[derive(Clone, Copy)]
pub(super) struct Applied {
    /// Of all that it was made from.
    pub ingredients: Digest,
    /// Of what the server made of it.
    pub result: Digest,
}

impl Memory {
    /// Notes how a turn ended, and returns how many turns just before it ended the same way.
    pub fn repeats_of(&mut self, state: State) -> u32 {
        let repeats = self.streak.filter(|(last, _)| *last == state).map_or(0, |(_, count)| count.saturating_add(1));
        self.streak = Some((state, repeats));
        repeats
    }
}

pub(super) struct Pass<'a> {
    pub controller: &'a Controller,
    pub key: &'a Key,
    pub object: &'a Json,
    pub memory: &'a mut Memory,
    pub source_changed: Option<Instant>,
    /// The new version of an Overlay's Secret, which its targets are told of once its status is written.
    pub news: Option<Change>,
    interests: HashMap<Topic, Interest>,
    account: Option<Api>,
    slot: Option<OwnedSemaphorePermit>,
}

/// The object's ServiceAccount, which has agreed to be used.
pub(super) struct Account {
    pub api: Api,
    name: String,
}

impl Account {
    pub fn failure(&self, error: &ApiError, verb: &str, what: impl Display) -> Outcome {
        Outcome::of_request(error, format_args!("ServiceAccount {}", self.name), format_args!("{verb} {what}"))
    }

    pub async fn get(&self, address: &Address) -> Step<Option<Json>> {
        self.api.get(address).await.map_err(|error| self.failure(&error, "get", address))
    }
}

/// For a request that the controller makes as itself.
pub(super) fn own_failure(error: &ApiError, action: impl Display) -> Outcome {
    Outcome::of_request(error, "The controller", action)
}

impl<'a> Pass<'a> {
    pub fn new(
        controller: &'a Controller,
        turn: &'a Turn,
        object: &'a Json,
        memory: &'a mut Memory,
        slot: OwnedSemaphorePermit,
    ) -> Self {
        Self {
            controller,
            key: &turn.key,
            object,
            memory,
            source_changed: turn.source_changed,
            news: None,
            interests: HashMap::new(),
            account: None,
            slot: Some(slot),
        }
    }

    /// Consent is checked on every turn, so that withdrawing it stops the very next read or write.
    pub async fn assume_account(&mut self) -> Step<Account> {
        let name = self.object["spec"]["serviceAccountName"].as_str().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| Outcome::invalid("spec.serviceAccountName is missing"))?;
        let address = Address::new(Kind::assumed("v1", "ServiceAccount"), &self.key.namespace, name);
        let found = self.controller.api.get(&address).await;
        let found = found.map_err(|error| own_failure(&error, format_args!("get {address}")))?;
        let found = found.ok_or_else(|| Outcome::new(State::Settling, format!("Waiting for {address}")))?;
        if found["metadata"]["annotations"][IMPERSONATION] != "true" {
            let message = format!("{address} has not opted in: annotate it {IMPERSONATION}=true");
            return Err(Outcome::new(State::Blocked, message));
        }
        let api = self.controller.api.as_account(&self.key.namespace, name);
        self.account = Some(api.clone());
        Ok(Account { api, name: name.to_owned() })
    }

    /// Asks for another turn when `topic` becomes anything but these objects, or those noted before.
    pub fn saw<'o>(&mut self, topic: Topic, objects: impl IntoIterator<Item = &'o Json>, is_source: bool) {
        let interest = self.interests.entry(topic).or_default();
        interest.versions.extend(objects.into_iter().map(version_of));
        interest.is_source |= is_source;
    }

    pub fn saw_own(&mut self, address: &Address, object: Option<&Json>) {
        self.saw(Topic::Objects(address.query()), object, false);
    }

    /// Gives up its place among the running turns meanwhile, so that a slow template holds up no other object.
    pub async fn in_sandbox<J: Job>(&mut self, overlay: &Key, job: J) -> Step<J::Output> {
        self.slot = None;
        let result = self.controller.sandbox.run(overlay, job).await;
        self.slot = self.controller.slots.clone().acquire_owned().await.ok();
        result
    }

    pub fn finish(self, state: State) {
        if let Some(change) = &self.news {
            let label = OVERLAY_LABEL.iter().find_map(|label| self.object["metadata"]["labels"][label].as_str());
            announce_overlay(self.controller, self.key, label, change);
        }
        let watches = &self.controller.watches;
        match self.account {
            _ if state == State::Interrupted => watches.abandon(self.key),
            Some(account) => watches.follow(self.key, &account, self.interests),
            None => watches.follow(self.key, &self.controller.api, HashMap::new()),
        }
    }
}
