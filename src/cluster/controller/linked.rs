//! Finds the Overlay of a RuntimeResource, and reads what that has resolved.

use serde_json::Value as Json;

use super::api::{Address, Query, is_suspended, metadata};
use super::context::{Account, Context, own_failure};
use super::key::{Key, OwnKind};
use super::outcome::{Outcome, State, Step};
use super::overlay::{SCOPE, SELECTED, TEMPLATE, VALUES};
use super::owned::{is_written_for, owner_name, secret_text};
use super::sandbox::Resolved;
use super::watches::Topic;
use crate::diagnostic::listed;
use crate::overlay::Link;
use crate::resource::names::OVERLAY_LABEL;

pub(super) enum OverlayState {
    Usable(Key, Resolved),
    /// It is missing or Busy, for this reason.
    Unready(String),
    /// It has changed, and has not been reconciled since.
    Outdated(Key),
    Broken(Outcome),
}

pub(super) async fn overlay_state(
    context: &mut Context<'_>,
    account: &Account,
    link: &Link,
    name: Option<&str>,
) -> Step<OverlayState> {
    let namespace = &context.key.namespace;
    let topic = match name {
        Some(name) => Topic::OverlayNamed(namespace.clone(), name.into()),
        None => Topic::OverlayLabelled(namespace.clone(), link.label.clone()),
    };
    let candidates = candidates(context, link, name).await?;
    context.observe(topic.clone(), &candidates, true);
    let overlay = match (&candidates[..], name) {
        ([only], _) => only,
        ([], Some(name)) => return Ok(OverlayState::Unready(format!("there is no Overlay {namespace}/{name}"))),
        ([], None) => return Ok(OverlayState::Unready(format!("no Overlay is labelled `{}`", link.label))),
        (several, _) => {
            let names = listed(several.iter().map(|overlay| metadata(overlay, "name")));
            return Ok(broken(State::Blocked, &format!("the Overlays {names} are all labelled `{}`", link.label)));
        }
    };
    let key = Key::new(OwnKind::Overlay, namespace, metadata(overlay, "name"));
    if let Some(overlay_state) = unless_healthy(&key, overlay) {
        return Ok(overlay_state);
    }
    let secret = account.get(&Address::secret(namespace, &key.name)).await?;
    context.observe(topic, &secret, true);
    let secret = secret.filter(|secret| is_written_for(secret, &owner_name(&key)));
    Ok(match secret.and_then(|secret| resolved(overlay, &secret)) {
        Some(resolved) => OverlayState::Usable(key, resolved),
        None if is_suspended(overlay) => OverlayState::Unready(format!("{key} is suspended, and has no Secret")),
        None => OverlayState::Outdated(key),
    })
}

/// Overlays hold no secrets and no Role covers them, so the controller reads them as itself.
async fn candidates(context: &Context<'_>, link: &Link, name: Option<&str>) -> Step<Vec<Json>> {
    let (api, namespace) = (&context.controller.api, &context.key.namespace);
    let failure = |error| own_failure(&error, "read Overlays");
    if let Some(name) = name {
        let found = api.get(&Key::new(OwnKind::Overlay, namespace, name).address()).await.map_err(failure)?;
        return Ok(Vec::from_iter(found));
    }
    let mut found: Vec<Json> = Vec::new();
    for label in OVERLAY_LABEL {
        let query = Query::labelled(&OwnKind::Overlay.served(), namespace, &[(label.into(), link.label.clone())]);
        let mut more = api.list_some(&query).await.map_err(failure)?;
        more.retain(|overlay| found.iter().all(|known| metadata(known, "uid") != metadata(overlay, "uid")));
        found.extend(more);
    }
    Ok(found)
}

/// A suspended Overlay still serves what it last resolved.
fn unless_healthy(key: &Key, overlay: &Json) -> Option<OverlayState> {
    let status = &overlay["status"];
    let message = status["message"].as_str().unwrap_or_default();
    match status["status"].as_str() {
        _ if is_suspended(overlay) => None,
        _ if status["observedGeneration"] != overlay["metadata"]["generation"] => {
            Some(OverlayState::Outdated(key.clone()))
        }
        Some("Healthy") => None,
        Some("Unhealthy") => {
            let is_stalled = status["conditions"].as_array().into_iter().flatten().any(|one| one["type"] == "Stalled");
            Some(broken(if is_stalled { State::Invalid } else { State::Blocked }, &format!("{key} is Unhealthy")))
        }
        _ => Some(OverlayState::Unready(format!("{key} is Busy ({message})"))),
    }
}

fn broken(state: State, cause: &str) -> OverlayState {
    OverlayState::Broken(Outcome::new(state, format!("Failed to apply overlay: {cause}")))
}

fn resolved(overlay: &Json, secret: &Json) -> Option<Resolved> {
    // A suspended Overlay's Secret may hold a selected value under what is now a literal's name.
    let entries = overlay["spec"]["data"].as_object().filter(|_| !is_suspended(overlay)).into_iter().flatten();
    Some(Resolved {
        template: secret_text(secret, TEMPLATE)?,
        scope: secret_text(secret, SCOPE)?,
        values: serde_json::from_str(&secret_text(secret, VALUES)?).ok()?,
        selected: serde_json::from_str(&secret_text(secret, SELECTED)?).ok()?,
        literals: entries.filter(|(_, entry)| entry["selector"].is_null()).map(|(name, _)| name.clone()).collect(),
    })
}
