//! Follows all Overlays and RuntimeResources, and wakes those whose spec, labels or annotations change.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{ApiResource, GroupVersionKind, Object, ObjectMeta};
use kube::runtime::watcher::{self, Event};
use smol_str::SmolStr;

use super::key::{Key, OwnKind};
use super::shared::Controller;
use super::usage;
use super::watches::{Change, Topic};
use crate::cluster::error::ApiError;
use crate::resource::names::OVERLAY_LABEL;

const RETRY: Duration = Duration::from_secs(1);

type Listed = Object<usage::Spec, usage::Status>;

/// The metadata that is kept of an object between events. Its spec is read afresh for each reconciliation.
struct Known {
    /// A hash that changes with anything but the status.
    fingerprint: u64,
    overlay_label: Option<SmolStr>,
    /// Whether the list that is under way has shown it.
    is_listed: bool,
}

struct Informer<'a> {
    controller: &'a Controller,
    kind: OwnKind,
    known: HashMap<Key, Known>,
    hasher: RandomState,
}

/// Never returns.
pub(super) async fn follow(controller: &Controller, client: kube::Client, kind: OwnKind) {
    let served = kind.served();
    let version = served.api_version.rsplit('/').next().unwrap_or_default();
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(served.group(), version, kind.name()));
    let all = kube::Api::<Listed>::all_with(client, &resource);
    let mut events = std::pin::pin!(watcher::watcher(all, watcher::Config::default().page_size(200)));
    let mut informer = Informer { controller, kind, known: HashMap::new(), hasher: RandomState::new() };
    let mut failures = 0_u32;
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => {
                failures = if matches!(event, Event::Init) { failures } else { 0 };
                informer.note(event);
            }
            Err(error) => {
                if failures % 60 == 1 {
                    tracing::warn!("cannot watch {}: {}", served.plural, cause(error));
                }
                failures += 1;
                tokio::time::sleep(RETRY).await;
            }
        }
    }
}

fn cause(error: watcher::Error) -> String {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    let (InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error)) = error else {
        return "the watch was interrupted".to_owned();
    };
    match ApiError::from(error) {
        error if matches!(error.code, Some(403 | 404)) => format!("{error}; apply `parbake controller manifests`"),
        error => error.to_string(),
    }
}

impl Informer<'_> {
    fn note(&mut self, event: Event<Listed>) {
        match event {
            Event::Init => self.known.values_mut().for_each(|known| known.is_listed = false),
            Event::Apply(object) | Event::InitApply(object) => {
                let key = self.key_of(&object.metadata);
                let used = object.spec.secrets_used(&key, object.status.unwrap_or_default(), false);
                self.controller.usage.note(&key, used);
                self.changed(key, &object.metadata);
            }
            Event::Delete(object) => self.deleted(&self.key_of(&object.metadata)),
            Event::InitDone => {
                let gone = self.known.iter().filter(|(_, known)| !known.is_listed).map(|(key, _)| key.clone());
                for key in gone.collect::<Vec<_>>() {
                    self.deleted(&key);
                }
                if self.kind == OwnKind::RuntimeResource {
                    self.controller.usage.mark_complete();
                }
                self.controller.metrics.mark_listed(self.kind);
            }
        }
    }

    fn key_of(&self, object: &ObjectMeta) -> Key {
        Key::new(self.kind, object.namespace.as_deref().unwrap_or_default(), object.name.as_deref().unwrap_or_default())
    }

    fn changed(&mut self, key: Key, object: &ObjectMeta) {
        let fingerprint = self.hasher.hash_one((&object.uid, object.generation, &object.labels, &object.annotations));
        let overlay_label = OVERLAY_LABEL.iter().find_map(|label| object.labels.as_ref()?.get(*label)).map(Into::into);
        let known = Known { fingerprint, overlay_label, is_listed: true };
        self.announce(&key, &known, object.resource_version.as_deref());
        let before = self.known.insert(key.clone(), known);
        if before.as_ref().is_none_or(|before| before.fingerprint != fingerprint) {
            self.controller.queue.wake(&key, None);
            if let Some(before) = &before {
                self.announce(&key, before, object.resource_version.as_deref());
            }
        }
    }

    fn deleted(&mut self, key: &Key) {
        self.controller.usage.note(key, BTreeSet::new());
        if let Some(known) = self.known.remove(key) {
            self.announce(key, &known, None);
        }
        self.controller.queue.wake(key, None);
    }

    fn announce(&self, key: &Key, known: &Known, version: Option<&str>) {
        if self.kind == OwnKind::Overlay {
            let change = Change { version: version.map(Into::into), began: None };
            announce_overlay(self.controller, key, known.overlay_label.as_deref(), &change);
        }
    }
}

/// Tells the targets of an Overlay that it, or its Secret, has changed.
pub(super) fn announce_overlay(controller: &Controller, overlay: &Key, label: Option<&str>, change: &Change) {
    let by_label = label.map(|label| Topic::OverlayLabelled(overlay.namespace.clone(), label.into()));
    for topic in by_label.into_iter().chain([Topic::OverlayNamed(overlay.namespace.clone(), overlay.name.clone())]) {
        controller.watches.announce(&topic, change.clone());
    }
}
