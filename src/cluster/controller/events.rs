//! Records Events on Overlays and RuntimeResources. No message may hold a value that was read from the cluster.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::api::{Address, Api, metadata};
use super::key::Key;
use crate::resource::Kind;
use crate::resource::names::OWN_API_VERSION;

/// An Event's limit, which is also plenty for a status.
const LONGEST_MESSAGE: usize = 1000;

pub(super) fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_MESSAGE)]
}

/// The time, as Events and conditions state it.
pub(super) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

/// A failure is only logged: the work that the Event is about has been done.
pub(super) async fn record(api: &Api, key: &Key, object: &Json, event_type: &str, reason: &str, message: &str) {
    let now = now();
    let event = json!({
        "metadata": {"generateName": format!("{}-", key.kind.name().to_lowercase())},
        "involvedObject": {
            "apiVersion": OWN_API_VERSION,
            "kind": key.kind.name(),
            "namespace": key.namespace.as_str(),
            "name": key.name.as_str(),
            "uid": metadata(object, "uid"),
        },
        "type": event_type,
        "reason": reason,
        "message": shortened(message),
        "source": {"component": "parbake"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    });
    if let Err(error) = api.create(&Address::new(Kind::assumed("v1", "Event"), &key.namespace, ""), &event).await {
        tracing::info!("cannot record an Event for {key}: {error}");
    }
}
