//! Reconciles one object: reads it, does its work, and writes its status.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::sync::OwnedSemaphorePermit;

use super::api::{is_suspended, metadata};
use super::context::Context;
use super::key::{Key, OwnKind};
use super::lock::locked;
use super::memory::Memory;
use super::outcome::{Outcome, State};
use super::queue::WorkItem;
use super::shared::Controller;
use super::status::{self, Written};
use super::{overlay, runtime_resource};

/// Returns the time until the object is due again, or `None` if it is gone.
pub(super) async fn reconcile(
    controller: &Controller,
    item: &WorkItem,
    slot: OwnedSemaphorePermit,
) -> Option<Duration> {
    let key = &item.key;
    controller.watches.begin(key);
    let mut memory = locked(&controller.memories).remove(key).unwrap_or_default();
    // Read afresh: a cached copy of an object that is being deleted could take back a target that was just orphaned.
    let pause = match controller.api.get(&key.address()).await {
        Ok(Some(object)) if metadata(&object, "deletionTimestamp").is_empty() => {
            reconcile_existing(Context::new(controller, item, &object, &mut memory, slot)).await
        }
        Ok(_) => {
            controller.watches.follow(key, &controller.api, HashMap::new());
            controller.metrics.forget(key);
            return None;
        }
        Err(error) => {
            tracing::debug!("cannot read {key}: {error}");
            controller.watches.abandon(key);
            State::Interrupted.pause(memory.repeats_of(State::Interrupted))
        }
    };
    locked(&controller.memories).insert(key.clone(), memory);
    Some(pause)
}

async fn reconcile_existing(mut context: Context<'_>) -> Duration {
    let (controller, key, object) = (context.controller, context.key, context.object);
    let result = match key.kind {
        _ if is_suspended(object) => Err(Outcome::new(State::Suspended, "Suspended by spec.suspend")),
        OwnKind::Overlay => overlay::reconcile(&mut context).await,
        OwnKind::RuntimeResource => runtime_resource::reconcile(&mut context).await,
    };
    let (outcome, written) = match result {
        Ok((message, written)) => (Outcome::new(State::Done, message), Some(written)),
        Err(outcome) => (outcome, None),
    };
    controller.metrics.count_reconciliation(key.kind, outcome.state);
    let pause = conclude(controller, key, object, context.memory, &outcome, written.as_ref()).await;
    context.finish(outcome.state);
    pause
}

async fn conclude(
    controller: &Controller,
    key: &Key,
    object: &Json,
    memory: &mut Memory,
    outcome: &Outcome,
    written: Option<&Written>,
) -> Duration {
    let repeats = memory.repeats_of(outcome.state);
    if repeats < outcome.state.silent_retries() {
        tracing::debug!("{key} will be tried again: {}", outcome.in_full());
        return outcome.state.pause(repeats);
    }
    match status::report(&controller.api, key, object, outcome, written).await {
        Ok(status) => {
            controller.metrics.note_status(key, outcome.state.status(), status["since"].as_str());
            outcome.state.pause(repeats)
        }
        Err(error) => {
            match error.code {
                Some(404 | 409) | None => tracing::debug!("cannot write the status of {key}: {error}"),
                Some(_) => tracing::warn!("cannot write the status of {key}: {error}"),
            }
            State::Interrupted.pause(repeats)
        }
    }
}
