//! Decides which object is reconciled next. No object is reconciled twice at once.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::key::Key;
use super::lock::locked;

/// An object that keeps waking itself, or fights another controller, is reconciled only this often after a burst.
const SUSTAINED_GAP: Duration = Duration::from_millis(500);
const BURST: u32 = 20;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    entries: HashMap<Key, Entry>,
    /// The entries that have a `due` time and are not running.
    waiting: BTreeSet<(Instant, Key)>,
}

#[derive(Default)]
struct Entry {
    due: Option<Instant>,
    source_changed: Option<Instant>,
    is_running: bool,
    /// The rate limit's clock. Each run moves it on by [`SUSTAINED_GAP`], and it may lead real time by [`BURST`] runs.
    rate_clock: Option<Instant>,
}

pub(super) struct WorkItem {
    pub key: Key,
    /// When the earliest change to a source was seen, of those that this reconciliation is for.
    pub source_changed: Option<Instant>,
}

impl Queue {
    pub fn wake(&self, key: &Key, source_changed: Option<Instant>) {
        locked(&self.state).schedule(key, Instant::now(), source_changed);
        self.changed.notify_one();
    }

    /// Only one task may wait here.
    pub async fn next(&self) -> WorkItem {
        loop {
            let due = match locked(&self.state).take(Instant::now()) {
                Ok(item) => return item,
                Err(due) => due,
            };
            match due {
                Some(due) => drop(tokio::time::timeout_at(due, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }

    /// Ends a reconciliation. Without `again` the object is forgotten, unless it was woken meanwhile.
    pub fn finish(&self, key: &Key, again: Option<Duration>) {
        locked(&self.state).finish(key, again.map(|delay| Instant::now() + delay));
        self.changed.notify_one();
    }
}

impl State {
    fn schedule(&mut self, key: &Key, wanted: Instant, source_changed: Option<Instant>) {
        let entry = self.entries.entry(key.clone()).or_default();
        entry.source_changed = entry.source_changed.into_iter().chain(source_changed).min();
        let allowed = entry.rate_clock.and_then(|clock| clock.checked_sub(SUSTAINED_GAP * BURST));
        let mut due = allowed.map_or(wanted, |allowed| allowed.max(wanted));
        if let Some(earlier) = entry.due {
            self.waiting.remove(&(earlier, key.clone()));
            due = due.min(earlier);
        }
        entry.due = Some(due);
        if !entry.is_running {
            self.waiting.insert((due, key.clone()));
        }
    }

    /// The reconciliation that is due, or else when the next one will be.
    fn take(&mut self, now: Instant) -> Result<WorkItem, Option<Instant>> {
        let (due, key) = self.waiting.first().cloned().ok_or(None)?;
        if due > now {
            return Err(Some(due));
        }
        self.waiting.pop_first();
        let entry = self.entries.entry(key.clone()).or_default();
        (entry.due, entry.is_running) = (None, true);
        entry.rate_clock = Some(entry.rate_clock.map_or(now, |clock| clock.max(now)) + SUSTAINED_GAP);
        Ok(WorkItem { key, source_changed: entry.source_changed.take() })
    }

    fn finish(&mut self, key: &Key, again: Option<Instant>) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        entry.is_running = false;
        match entry.due.into_iter().chain(again).min() {
            Some(due) => self.schedule(key, due, None),
            None => drop(self.entries.remove(key)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::key::OwnKind;
    use super::*;

    #[test]
    fn a_wake_during_a_turn_gives_one_more_turn_after_it() {
        let (mut state, now, key) = (State::default(), Instant::now(), Key::new(OwnKind::Overlay, "a", "b"));
        state.schedule(&key, now, None);
        assert!(state.take(now).is_ok());
        state.schedule(&key, now, Some(now));
        state.schedule(&key, now, None);
        assert!(matches!(state.take(now), Err(None)));
        state.finish(&key, Some(now + Duration::from_secs(600)));
        assert_eq!(state.take(now).ok().unwrap().source_changed, Some(now));
        state.finish(&key, None);
        assert!(state.entries.is_empty() && state.waiting.is_empty());
    }

    #[test]
    fn an_object_that_never_settles_is_slowed_down() {
        let (mut state, now, key) = (State::default(), Instant::now(), Key::new(OwnKind::Overlay, "a", "b"));
        state.schedule(&key, now, None);
        let tasks = (0..100).take_while(|_| state.take(now).map(|_| state.finish(&key, Some(now))).is_ok());
        assert_eq!(tasks.count(), BURST as usize + 1);
        assert!(state.take(now + SUSTAINED_GAP).is_ok());
    }
}
