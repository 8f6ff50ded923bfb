//! The object that a RuntimeResource stands for: whose it is, whether it has drifted, and its hand-over.

use serde_json::{Value as Json, json};

use super::api::{Address, Run, metadata, version_of};
use super::context::{Account, Context, own_failure};
use super::memory::{Applied, Digest, digest};
use super::outcome::{Outcome, State, Step};
use super::protection::forbids_deletion;
use super::{owned, restart};
use crate::resource::handover;
use crate::resource::names::{HANDOVER, OVERLAY_APPLIED, RBAC_GROUP};
use crate::resource::{Resource, identity_of, secret};
use crate::yaml::Node;

pub(super) struct Target {
    address: Address,
    live: Option<Json>,
    /// Whether the manifest has the hand-over annotation, which lets Argo CD or Flux take the object over.
    is_handed_over: bool,
    is_protected: bool,
    /// Whether it was last written with an Overlay, and so must not go back to its base spec.
    pub had_overlay: bool,
    /// Whether it exists, and was written for this RuntimeResource.
    pub is_ours: bool,
}

/// Why a target is written.
#[derive(Clone, Copy)]
enum Cause {
    Creation,
    /// Nothing that it is made from has changed.
    Drift,
    /// The RuntimeResource is the same, but a value or the Overlay is not.
    NewValue,
    /// The RuntimeResource has changed, or this process has not written the target before.
    Other,
}

impl Target {
    /// Also removes our owner reference if that is due, so that a hand-over does not wait for unresolved values.
    pub async fn find(context: &mut Context<'_>, account: &Account, authored: &Resource) -> Step<Self> {
        let address = address_of(context, authored).await?;
        let live = account.get(&address).await?;
        context.observe_written(&address, live.as_ref());
        let annotation = |key: &str| live.as_ref().map_or(&Json::Null, |live| &live["metadata"]["annotations"][key]);
        let is_ours = live.as_ref().is_some_and(|live| owned::is_ours(context, live));
        if live.is_some() && !is_ours && *annotation(HANDOVER) != "true" {
            return Err(owned::conflict(&address, &format!("to hand it over, annotate it {HANDOVER}=true")));
        }
        let had_overlay = context.object["status"]["overlayApplied"] == true || !annotation(OVERLAY_APPLIED).is_null();
        let (is_handed_over, is_protected) = (handover::is_offered(&authored.node), forbids_deletion(&authored.node));
        let mut target = Self { address, live, is_handed_over, is_protected, had_overlay, is_ours };
        if !target.is_to_be_owned() {
            target.disown(context, account).await?;
        }
        Ok(target)
    }

    /// A PersistentVolumeClaim is never owned, since deleting it would lose its data.
    fn is_to_be_owned(&self) -> bool {
        !self.is_handed_over && !self.is_protected && !self.address.kind.is("v1", "PersistentVolumeClaim")
    }

    async fn disown(&mut self, context: &mut Context<'_>, account: &Account) -> Step<()> {
        let Some(live) = &self.live else { return Ok(()) };
        let owners = live["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        let (ours, others): (Vec<_>, Vec<_>) =
            owners.partition(|owner| owner["uid"] == metadata(context.object, "uid"));
        if !ours.is_empty() {
            let amended =
                account.api.amend(&self.address, live, json!({"metadata": {"ownerReferences": others}})).await;
            self.live = Some(amended.map_err(|error| account.failure(&error, "patch", &self.address))?);
            context.observe_written(&self.address, self.live.as_ref());
        }
        Ok(())
    }

    /// The target, if it needs no write.
    ///
    /// Drift is not repaired during a hand-over, when it most likely comes from the new manager.
    pub fn if_current(&self, context: &Context, inputs: Digest) -> Option<&Json> {
        let (live, applied) = (self.live.as_ref()?, context.memory.applied?);
        let is_current = applied.inputs == inputs && (self.is_handed_over || applied.result == content_of(live));
        is_current.then_some(live)
    }

    /// Returns the target as it then is.
    pub async fn apply(
        self,
        context: &mut Context<'_>,
        account: &Account,
        mut manifest: Node,
        inputs: Digest,
        has_workloads: bool,
    ) -> Step<Json> {
        manifest.make_map().remove("status");
        if identity_of(&manifest).is_secret() {
            store_string_data(&mut manifest);
        }
        owned::mark(&mut manifest, &owned::owner_name(context.key));
        // An Overlay or a selector may have added the protection.
        if self.is_to_be_owned() && !forbids_deletion(&manifest) {
            owned::add_owner(&mut manifest, context);
        }
        let cause = self.cause(context, inputs);
        if has_workloads {
            let is_changed = match (cause, &self.live) {
                // A repair brings back the data that the workloads already have.
                (Cause::Creation | Cause::Drift, _) => false,
                (_, Some(live)) => restart::changes_data(account, &self.address, &manifest, live).await?,
                (_, None) => true,
            };
            restart::stamp(&mut manifest, self.live.as_ref(), is_changed);
        }
        let written = owned::apply(account, &self.address, manifest, self.live.as_ref(), Run::Real).await?;
        context.observe_written(&self.address, Some(&written));
        let result = content_of(&written);
        context.memory.applied = Some(Applied { inputs, result, generation: generation_of(context) });
        if self.live.as_ref().map(version_of) != Some(version_of(&written)) {
            context.controller.metrics.count_write(context.source_changed.map(|changed| changed.elapsed()));
        }
        if self.live.as_ref().map(content_of) != Some(result) {
            self.record_change(context, cause).await;
        }
        Ok(written)
    }

    fn cause(&self, context: &Context, inputs: Digest) -> Cause {
        match context.memory.applied {
            Some(applied) if applied.inputs == inputs => Cause::Drift,
            Some(applied) if applied.generation == generation_of(context) => Cause::NewValue,
            None if self.live.is_none() && context.object["status"]["externalId"].is_null() => Cause::Creation,
            _ => Cause::Other,
        }
    }

    /// Names no field, since a template can make a key of a value.
    async fn record_change(&self, context: &mut Context<'_>, cause: Cause) {
        let (reason, what) = match (cause, &self.live) {
            (Cause::Creation, _) => return,
            (Cause::Drift | Cause::NewValue, None) => ("Repaired", "was deleted, and has been created again"),
            (Cause::Drift, Some(_)) => ("Repaired", "was changed by something else, and has been put back"),
            (Cause::NewValue, Some(_)) => ("Rotated", "has been updated, since a value or its Overlay has changed"),
            (Cause::Other, None) => ("Updated", "did not exist, and has been created"),
            (Cause::Other, Some(_)) => ("Updated", "differed from its spec and values, and has been updated"),
        };
        context.record(reason, &format!("{} {what}", self.address)).await;
    }
}

fn generation_of(context: &Context) -> Option<u64> {
    context.object["metadata"]["generation"].as_u64()
}

async fn address_of(context: &Context<'_>, authored: &Resource) -> Step<Address> {
    let (identity, api_version) = (&authored.identity, &authored.api_version);
    if [api_version, &identity.kind, &identity.name].iter().any(|text| text.is_empty()) {
        return Err(Outcome::invalid("spec.resource needs `apiVersion`, `kind` and `metadata.name`"));
    }
    if identity.namespace.as_ref().is_some_and(|namespace| *namespace != context.key.namespace) {
        return Err(Outcome::invalid(format!("{identity} is not in the namespace of its RuntimeResource")));
    }
    let kind = context.controller.discovery.exactly(api_version, &identity.kind).await;
    match kind.map_err(|error| own_failure(&error, "discover the cluster's kinds"))? {
        None => Err(Outcome::new(State::Settling, format!("Waiting for the kind {} of {api_version}", identity.kind))),
        Some(kind) if !kind.namespaced || kind.group() == RBAC_GROUP => {
            Err(Outcome::invalid(format!("{identity} is of a cluster-scoped or RBAC kind, which cannot be deferred")))
        }
        Some(kind) => Ok(Address::new(kind, &context.key.namespace, &identity.name)),
    }
}

/// Leaves out what changes without anybody editing the object.
fn content_of(object: &Json) -> Digest {
    let kept = ["uid", "labels", "annotations", "ownerReferences"].map(|field| &object["metadata"][field]);
    let body = object.as_object().into_iter().flatten().filter(|(key, _)| !matches!(&***key, "metadata" | "status"));
    digest(&json!([kept, body.collect::<Vec<_>>()]))
}

/// Server-side apply does not track `stringData`, so a key that left it would stay in the Secret for ever.
fn store_string_data(manifest: &mut Node) {
    let Some(entries) = manifest.get("stringData").and_then(Node::as_map).cloned() else { return };
    manifest.make_map().remove("stringData");
    for (key, value) in entries.iter() {
        match value.scalar_text() {
            Some(text) => manifest.set_at(&["data", key], secret::encode(&text).into()),
            None if value.is_null() => manifest.set_at(&["data", key], "".into()),
            // Leave an invalid value as it is: the server refuses it and names the field.
            None => manifest.set_at(&["stringData", key], value.clone()),
        }
    }
}
