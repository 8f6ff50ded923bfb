//! Wakes an object when something that it read or wrote changes.
//!
//! Objects that follow the same thing share one watch, opened as the ServiceAccount of one of them. A watch only
//! wakes its followers: each then reads for itself, as its own account.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{AsyncBufRead, AsyncBufReadExt, StreamExt};
use serde_json::Value as Json;
use smallvec::SmallVec;
use smol_str::SmolStr;
use tokio::sync::Semaphore;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, timeout};

use super::api::{Api, Query, version_of};
use super::key::Key;
use super::lock::locked;
use super::queue::Queue;
use crate::cluster::client::REQUEST_TIME;

/// Limits the load on an API server that has restarted, when all watches reconnect.
const OPENING_AT_ONCE: usize = 8;
/// A new watch that says nothing for this long has found no object.
const FIRST_EVENT: Duration = Duration::from_secs(1);
const REMEMBERED_CHANGES: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Objects(Query),
    /// The Overlay with this namespace and name, or its Secret. The controller announces these itself.
    OverlayNamed(SmolStr, SmolStr),
    /// Likewise, any Overlay with this namespace and `overlay` label.
    OverlayLabelled(SmolStr, SmolStr),
}

/// What one reconciliation saw of a topic.
#[derive(Clone, Default)]
pub(super) struct Interest {
    pub versions: SmallVec<[SmolStr; 2]>,
    /// Whether the topic is a selector's source. The time from its change to the target's is a metric.
    pub is_source: bool,
}

#[derive(Clone)]
pub(super) struct Change {
    /// The object's new version; `None` if it is gone.
    pub version: Option<SmolStr>,
    /// When the source changed, if that is known.
    pub began: Option<Instant>,
}

pub(super) struct Watches {
    queue: Arc<Queue>,
    state: Mutex<State>,
    opening: Semaphore,
}

#[derive(Default)]
struct State {
    watches: HashMap<Topic, Watch>,
    topics_of: HashMap<Key, Vec<Topic>>,
    /// When each reconciliation that is under way started. It is told of changes when it ends.
    running: HashMap<Key, Instant>,
    /// Changes to topics that have no follower yet. They are kept in case a running reconciliation follows one.
    unfollowed: Vec<(Instant, Topic, Change)>,
}

#[derive(Default)]
struct Watch {
    followers: HashMap<Key, (Api, Interest)>,
    recent: Vec<(Instant, Change)>,
    task: Option<AbortHandle>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(task) = &self.task {
            task.abort();
        }
    }
}

impl Watches {
    pub fn new(queue: Arc<Queue>) -> Arc<Self> {
        Arc::new(Self { queue, state: Mutex::default(), opening: Semaphore::new(OPENING_AT_ONCE) })
    }

    pub fn count(&self) -> usize {
        locked(&self.state).watches.values().filter(|watch| watch.task.is_some()).count()
    }

    pub fn begin(&self, key: &Key) {
        locked(&self.state).running.insert(key.clone(), Instant::now());
    }

    /// Ends a reconciliation that will soon be tried again, and leaves what the object follows as it was.
    pub fn abandon(&self, key: &Key) {
        locked(&self.state).running.remove(key);
    }

    /// Ends a reconciliation. From now on the object follows just these topics.
    pub fn follow(self: &Arc<Self>, key: &Key, account: &Api, interests: HashMap<Topic, Interest>) {
        let state = &mut *locked(&self.state);
        let started = state.running.remove(key);
        for topic in state.topics_of.remove(key).into_iter().flatten().filter(|topic| !interests.contains_key(topic)) {
            let Some(watch) = state.watches.get_mut(&topic) else { continue };
            watch.followers.remove(key);
            if watch.followers.is_empty() {
                state.watches.remove(&topic);
            }
        }
        if !interests.is_empty() {
            state.topics_of.insert(key.clone(), interests.keys().cloned().collect());
        }
        for (topic, interest) in interests {
            let watch = state.watches.entry(topic.clone()).or_default();
            let unfollowed =
                state.unfollowed.iter().filter(|(_, other, _)| *other == topic).map(|(at, _, what)| (at, what));
            let changes = watch.recent.iter().map(|(at, change)| (at, change)).chain(unfollowed);
            for (_, change) in changes.filter(|(at, _)| Some(**at) >= started) {
                self.wake_if_new(key, &interest, change);
            }
            watch.followers.insert(key.clone(), (account.clone(), interest));
            if let (Topic::Objects(query), None) = (topic, &watch.task) {
                watch.task = Some(tokio::spawn(self.clone().keep_watching(query)).abort_handle());
            }
        }
        let oldest = state.running.values().min();
        state.unfollowed.retain(|(at, ..)| oldest.is_some_and(|oldest| at >= oldest));
    }

    pub fn announce(&self, topic: &Topic, change: Change) {
        let state = &mut *locked(&self.state);
        let Some(watch) = state.watches.get_mut(topic) else {
            if !state.running.is_empty() {
                state.unfollowed.push((Instant::now(), topic.clone(), change));
            }
            return;
        };
        for (key, (_, interest)) in watch.followers.iter().filter(|(key, _)| !state.running.contains_key(key)) {
            self.wake_if_new(key, interest, &change);
        }
        if watch.recent.len() == REMEMBERED_CHANGES {
            watch.recent.remove(0);
        }
        watch.recent.push((Instant::now(), change));
    }

    fn wake_if_new(&self, key: &Key, interest: &Interest, change: &Change) {
        let is_known = match &change.version {
            Some(version) => interest.versions.contains(version),
            None => interest.versions.is_empty(),
        };
        if !is_known {
            self.queue.wake(key, change.began.filter(|_| interest.is_source));
        }
    }

    /// Each attempt takes another follower's account, since one may have lost its access.
    fn account_for(&self, topic: &Topic, attempt: usize) -> Option<Api> {
        let state = locked(&self.state);
        let followers = &state.watches.get(topic)?.followers;
        followers.values().nth(attempt.checked_rem(followers.len())?).map(|(account, _)| account.clone())
    }

    async fn keep_watching(self: Arc<Self>, query: Query) {
        let topic = Topic::Objects(query.clone());
        let mut failures = 0;
        while let Some(account) = self.account_for(&topic, failures) {
            let spread = RandomState::new().hash_one(failures) % 1000;
            let seconds = 300 + spread * 3 / 10;
            let permit = self.opening.acquire().await;
            // Boxed, so that each of thousands of tasks does not keep room for a request.
            let opened = Box::pin(account.watch(&query, seconds)).await;
            drop(permit);
            let pause = match opened {
                Ok(events) => {
                    failures = 0;
                    // The server ends the watch after `seconds`, but a broken connection would never say so.
                    let _ = timeout(Duration::from_secs(seconds) + REQUEST_TIME, self.relay(&topic, events)).await;
                    1
                }
                Err(error) => {
                    failures += 1;
                    if failures == 5 && error.code.is_some() {
                        tracing::warn!("cannot watch {query}, so its changes wait for the periodic check: {error}");
                    }
                    failures.min(if error.code == Some(403) { 30 } else { 5 })
                }
            };
            sleep(Duration::from_millis(pause as u64 * (250 + spread / 2))).await;
        }
    }

    async fn relay(&self, topic: &Topic, events: impl AsyncBufRead) {
        let mut lines = std::pin::pin!(events.lines());
        let mut next = match timeout(FIRST_EVENT, lines.next()).await {
            Ok(first) => first,
            Err(_) => {
                self.announce(topic, Change { version: None, began: None });
                lines.next().await
            }
        };
        while let Some(change) = next.and_then(|line| change_in(&line.ok()?)) {
            self.announce(topic, change);
            next = lines.next().await;
        }
    }
}

/// `None` ends the watch.
fn change_in(line: &str) -> Option<Change> {
    let event: Json = serde_json::from_str(line).ok()?;
    let version = match event["type"].as_str()? {
        "ADDED" | "MODIFIED" => Some(version_of(&event["object"])),
        "DELETED" => None,
        _ => return None,
    };
    Some(Change { version, began: Some(Instant::now()) })
}
