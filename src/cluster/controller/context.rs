//! What one reconciliation works with: the object's ServiceAccount, and a record of all that it looked at.

use std::collections::HashMap;
use std::fmt::Display;

use serde_json::Value as Json;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

use super::api::{Address, Api, version_of};
use super::events;
use super::informer::announce_overlay;
use super::key::Key;
use super::memory::Memory;
use super::outcome::{Outcome, State, Step};
use super::queue::WorkItem;
use super::sandbox::Job;
use super::shared::Controller;
use super::watches::{Change, Interest, Topic};
use crate::cluster::error::ApiError;
use crate::resource::Kind;
use crate::resource::names::{IMPERSONATION, OVERLAY_LABEL};

pub(super) struct Context<'a> {
    pub controller: &'a Controller,
    pub key: &'a Key,
    pub object: &'a Json,
    pub memory: &'a mut Memory,
    pub source_changed: Option<Instant>,
    /// Set if an Overlay's Secret was rewritten. Its targets are woken only after the Overlay's status is written.
    pub secret_change: Option<Change>,
    interests: HashMap<Topic, Interest>,
    account: Option<Api>,
    slot: Option<OwnedSemaphorePermit>,
}

/// The object's ServiceAccount, whose opt-in annotation has been checked.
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

impl<'a> Context<'a> {
    pub fn new(
        controller: &'a Controller,
        item: &'a WorkItem,
        object: &'a Json,
        memory: &'a mut Memory,
        slot: OwnedSemaphorePermit,
    ) -> Self {
        Self {
            controller,
            key: &item.key,
            object,
            memory,
            source_changed: item.source_changed,
            secret_change: None,
            interests: HashMap::new(),
            account: None,
            slot: Some(slot),
        }
    }

    /// The opt-in is checked every time, so that removing it stops the very next read or write.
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

    /// Records that `topic` held these versions of these objects. Any other version will wake the reconciled object.
    pub fn observe<'o>(&mut self, topic: Topic, objects: impl IntoIterator<Item = &'o Json>, is_source: bool) {
        let interest = self.interests.entry(topic).or_default();
        interest.versions.extend(objects.into_iter().map(version_of));
        interest.is_source |= is_source;
    }

    pub fn observe_written(&mut self, address: &Address, object: Option<&Json>) {
        self.observe(Topic::Objects(address.query()), object, false);
    }

    /// Logs something that the controller has done, and records it as an Event.
    pub async fn record(&mut self, reason: &str, message: &str) {
        tracing::info!("{}: {message}", self.key);
        if self.memory.admits_event(Instant::now()) {
            events::record(&self.controller.api, self.key, self.object, "Normal", reason, message).await;
        }
    }

    /// Frees its slot while the template runs, so that a slow template holds up no other object.
    pub async fn in_sandbox<J: Job>(&mut self, overlay: &Key, job: J) -> Step<J::Output> {
        self.slot = None;
        let result = self.controller.sandbox.run(overlay, job).await;
        self.slot = self.controller.slots.clone().acquire_owned().await.ok();
        result
    }

    pub fn finish(self, state: State) {
        if let Some(change) = &self.secret_change {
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
