//! One turn of one object: reads it, does its work, reports, and says when its next turn is.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::sync::OwnedSemaphorePermit;

use super::api::metadata;
use super::key::{Key, OwnKind};
use super::outcome::{Outcome, State};
use super::pass::{Memory, Pass};
use super::queue::Turn;
use super::status::{self, Product};
use super::{Controller, locked, overlay, runtime_resource};

/// `None` if the object is gone.
pub(super) async fn reconcile(controller: &Controller, turn: &Turn, slot: OwnedSemaphorePermit) -> Option<Duration> {
    let key = &turn.key;
    controller.watches.begin(key);
    let mut memory = locked(&controller.memories).remove(key).unwrap_or_default();
    // Read afresh: a cached copy of an object that is being deleted could take back a target that was just orphaned.
    let pause = match controller.api.get(&key.address()).await {
        Ok(Some(object)) if metadata(&object, "deletionTimestamp").is_empty() => {
            take_turn(Pass::new(controller, turn, &object, &mut memory, slot)).await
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

async fn take_turn(mut pass: Pass<'_>) -> Duration {
    let (controller, key, object) = (pass.controller, pass.key, pass.object);
    let result = match key.kind {
        _ if is_suspended(object) => Err(Outcome::new(State::Suspended, "Suspended by spec.suspend")),
        OwnKind::Overlay => overlay::reconcile(&mut pass).await,
        OwnKind::RuntimeResource => runtime_resource::reconcile(&mut pass).await,
    };
    let (outcome, product) = match result {
        Ok((message, product)) => (Outcome::new(State::Done, message), Some(product)),
        Err(outcome) => (outcome, None),
    };
    controller.metrics.count_turn(key.kind, outcome.state);
    let pause = conclude(controller, key, object, pass.memory, &outcome, product.as_ref()).await;
    pass.finish(outcome.state);
    pause
}

async fn conclude(
    controller: &Controller,
    key: &Key,
    object: &Json,
    memory: &mut Memory,
    outcome: &Outcome,
    product: Option<&Product>,
) -> Duration {
    let repeats = memory.repeats_of(outcome.state);
    if repeats < outcome.state.patience() {
        tracing::debug!("{key} will be tried again: {}", outcome.in_full());
        return outcome.state.pause(repeats);
    }
    match status::report(&controller.api, key, object, outcome, product).await {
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

pub(super) fn is_suspended(object: &Json) -> bool {
    object["spec"]["suspend"] == true
}
