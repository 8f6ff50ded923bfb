//! Turns an outcome into the object's status and an Event.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::api::Api;
use super::events::{self, now, shortened};
use super::key::Key;
use super::outcome::{Outcome, State};
use crate::cluster::error::ApiError;

/// What a reconciliation wrote. It stays in the status until a later one writes again.
#[derive(Clone, Debug, Default)]
pub(super) struct Written {
    pub uid: String,
    pub has_overlay: bool,
    /// `None` for an Overlay. A RuntimeResource records an empty list too, which tells it from one with no record.
    pub generated_secrets: Option<BTreeSet<String>>,
    pub restarted_for: Option<String>,
}

/// Returns the status as it now is. Nothing is written if nothing has changed.
pub(super) async fn report(
    api: &Api,
    key: &Key,
    object: &Json,
    outcome: &Outcome,
    written: Option<&Written>,
) -> Result<Json, ApiError> {
    let (before, status) = (&object["status"], status_of(object, outcome, written, &now()));
    if status.as_object().into_iter().flatten().all(|(field, value)| before[field] == *value) {
        return Ok(status);
    }
    api.amend_status(&key.address(), object, status.clone()).await?;
    if ["status", "message"].iter().any(|field| before[field] != status[field]) {
        match outcome.state.status() {
            "Unhealthy" => tracing::warn!("{key} is Unhealthy: {}", outcome.in_full()),
            other => tracing::info!("{key} is {other}: {}", outcome.in_full()),
        }
        let event_type = if outcome.state.status() == "Unhealthy" { "Warning" } else { "Normal" };
        events::record(api, key, object, event_type, outcome.state.reason(), &outcome.in_full()).await;
    }
    Ok(status)
}

fn status_of(object: &Json, outcome: &Outcome, written: Option<&Written>, now: &str) -> Json {
    let before = &object["status"];
    let is_same = before["status"] == outcome.state.status();
    let mut status = json!({
        "status": outcome.state.status(),
        "message": shortened(&outcome.message),
        "since": before["since"].as_str().filter(|_| is_same).unwrap_or(now),
        "observedGeneration": object["metadata"]["generation"],
        "conditions": conditions(object, outcome, now),
    });
    if let Some(written) = written {
        status["externalId"] = written.uid.as_str().into();
        // In a merge patch, null removes the field.
        status["overlayApplied"] = written.has_overlay.then_some(true).into();
        status["generatedSecrets"] = json!(written.generated_secrets);
        status["restartedFor"] = json!(written.restarted_for);
    }
    status
}

/// Flux reads `Reconciling` as in progress, `Stalled` as failed, and otherwise `Ready`.
fn conditions(object: &Json, outcome: &Outcome, now: &str) -> Vec<Json> {
    let earlier = |kind: &str| object["status"]["conditions"].as_array()?.iter().find(|other| other["type"] == kind);
    let condition = |kind: &str, value: &str| {
        let unchanged = earlier(kind).filter(|earlier| earlier["status"] == value);
        json!({
            "type": kind,
            "status": value,
            "reason": outcome.state.reason(),
            "message": shortened(&outcome.in_full()),
            "observedGeneration": object["metadata"]["generation"],
            "lastTransitionTime": unchanged.and_then(|earlier| earlier["lastTransitionTime"].as_str()).unwrap_or(now),
        })
    };
    match outcome.state {
        State::Done => vec![condition("Ready", "True")],
        // Suspending a healthy object must not hold up the deployment that does it.
        State::Suspended => vec![earlier("Ready").cloned().unwrap_or_else(|| condition("Ready", "Unknown"))],
        State::Invalid => vec![condition("Ready", "False"), condition("Stalled", "True")],
        _ => vec![condition("Ready", "False"), condition("Reconciling", "True")],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(states: &[State]) -> Json {
        let mut object = json!({"metadata": {"generation": 3}});
        for (time, state) in states.iter().enumerate() {
            object["status"] = status_of(&object, &Outcome::new(*state, "text"), None, &time.to_string());
        }
        object["status"].take()
    }

    fn conditions_after(states: &[State]) -> Vec<String> {
        let brief = |condition: &Json| format!("{}={}", condition["type"], condition["status"]).replace('"', "");
        after(states)["conditions"].as_array().unwrap().iter().map(brief).collect()
    }

    #[test]
    fn only_what_no_retry_can_mend_is_stalled() {
        assert_eq!(conditions_after(&[State::Waiting, State::Done]), ["Ready=True"]);
        assert_eq!(conditions_after(&[State::Denied]), ["Ready=False", "Reconciling=True"]);
        assert_eq!(conditions_after(&[State::Invalid]), ["Ready=False", "Stalled=True"]);
        assert_eq!(conditions_after(&[State::Done, State::Suspended]), ["Ready=True"]);
    }

    #[test]
    fn times_move_only_with_a_transition() {
        let status = after(&[State::Done, State::Waiting, State::Settling]);
        assert_eq!([&status["since"], &status["conditions"][0]["lastTransitionTime"]], ["1", "1"]);
        assert_eq!(after(&[State::Done, State::Done]), after(&[State::Done]));
    }
}
