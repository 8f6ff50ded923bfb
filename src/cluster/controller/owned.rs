//! Writes objects with the controller's label and annotation, and never overwrites one that it did not write.

use serde_json::{Value as Json, json};

use super::api::{Address, Run, metadata};
use super::context::{Account, Context};
use super::key::Key;
use super::outcome::{Outcome, State, Step};
use crate::resource::names::{MANAGED, OWN_API_VERSION, WRITTEN_FOR};
use crate::resource::secret;
use crate::yaml::{self, Node};

/// A `resourceVersion` that no object has. With it, an apply can create an object but never update one.
const NO_SUCH_VERSION: &str = "1";

/// The value of [`WRITTEN_FOR`]. It is a name and not a uid, so that it survives a restore from a backup.
pub(super) fn owner_name(owner: &Key) -> String {
    format!("{}/{}", owner.kind.name(), owner.name)
}

pub(super) fn is_written_for(object: &Json, owner_name: &str) -> bool {
    object["metadata"]["annotations"][WRITTEN_FOR] == owner_name
}

/// Whether the reconciled object wrote `live`, even if its marks have been removed since.
pub(super) fn is_ours(context: &Context, live: &Json) -> bool {
    let mut owners = live["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    is_written_for(live, &owner_name(context.key))
        || owners.any(|owner| owner["uid"] == metadata(context.object, "uid"))
        || context.object["status"]["externalId"] == metadata(live, "uid")
}

pub(super) fn conflict(address: &Address, advice: &str) -> Outcome {
    Outcome::new(State::Blocked, format!("{address} exists and was not written for this object; {advice}"))
}

pub(super) fn mark(manifest: &mut Node, owner_name: &str) {
    manifest.set_at(&["metadata", "labels", MANAGED], "true".into());
    manifest.set_at(&["metadata", "annotations", WRITTEN_FOR], owner_name.into());
}

/// Has the garbage collector delete the manifest's object with the reconciled object. That needs no rights of ours.
pub(super) fn add_owner(manifest: &mut Node, context: &Context) {
    let owner = Node::map([
        ("apiVersion", OWN_API_VERSION.into()),
        ("kind", context.key.kind.name().into()),
        ("name", context.key.name.clone().into()),
        ("uid", metadata(context.object, "uid").into()),
        ("controller", true.into()),
    ]);
    let authored = manifest.at(&["metadata", "ownerReferences"]).and_then(Node::as_list).unwrap_or_default().to_vec();
    manifest.set_at(&["metadata", "ownerReferences"], Node::list(authored.into_iter().chain([owner])));
}

/// Applies `manifest`, provided that the object is still the one that `live` shows, or still absent.
pub(super) async fn apply(
    account: &Account,
    address: &Address,
    mut manifest: Node,
    live: Option<&Json>,
    run: Run,
) -> Step<Json> {
    let fields = manifest.make_map().slot("metadata").make_map();
    for field in ["uid", "resourceVersion", "managedFields"] {
        fields.remove(field);
    }
    match live {
        Some(live) => fields.set("uid", metadata(live, "uid").into()),
        None => fields.set("resourceVersion", NO_SUCH_VERSION.into()),
    }
    let applied = account.api.apply(address, &yaml::to_json(&manifest), run).await;
    applied.map_err(|error| account.failure(&error, "apply", address))
}

pub(super) fn secret_manifest<'a>(address: &Address, entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Node {
    let names = json!({"name": address.name.as_str(), "namespace": address.namespace.as_str()});
    let mut manifest = yaml::from_json(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": names}));
    manifest.set_at(&["data"], Node::map(entries.into_iter().map(|(key, text)| (key, secret::encode(text).into()))));
    manifest
}

pub(super) fn secret_text(object: &Json, key: &str) -> Option<String> {
    secret::decode_text(object["data"][key].as_str()?)
}

/// Makes a Secret of the controller's own as `manifest` says. Returns it, and whether that took a write.
pub(super) async fn keep_secret(
    context: &Context<'_>,
    account: &Account,
    address: &Address,
    mut manifest: Node,
) -> Step<(Json, bool)> {
    mark(&mut manifest, &owner_name(context.key));
    add_owner(&mut manifest, context);
    let wanted = yaml::to_json(&manifest);
    match account.get(address).await? {
        Some(live) if !is_ours(context, &live) => Err(conflict(address, "rename one of them")),
        Some(live) if contains(&live, &wanted) => Ok((live, false)),
        live => Ok((apply(account, address, manifest, live.as_ref(), Run::Real).await?, true)),
    }
}

fn contains(live: &Json, wanted: &Json) -> bool {
    match (live, wanted) {
        (_, Json::Object(fields)) => fields.iter().all(|(key, field)| contains(&live[key], field)),
        (Json::Array(has), Json::Array(items)) => items.iter().all(|item| has.iter().any(|one| contains(one, item))),
        _ => live == wanted,
    }
}
