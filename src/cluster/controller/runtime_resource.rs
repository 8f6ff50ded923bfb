//! Reconciles a RuntimeResource: resolves its manifest, applies its Overlay, and writes the target.
//!
//! A step that cannot finish ends the reconciliation before the target is written, so the last good target stays.

use serde_json::{Value as Json, json};

use super::api::{Address, metadata};
use super::context::{Account, Context};
use super::generated::Generated;
use super::key::Key;
use super::linked::{self, OverlayState};
use super::memory::digest;
use super::outcome::{Outcome, State, Step};
use super::owned;
use super::sandbox::{Resolved, Transform};
use super::select::Selection;
use super::status::Written;
use super::target::Target;
use super::{restart, tokens};
use crate::diagnostic::Diagnostic;
use crate::overlay::{Link, Mode};
use crate::resolve;
use crate::resource::runtime_resource::RuntimeResourceSpec;
use crate::resource::{Identity, Resource, find_references, secret};
use crate::yaml::{self, Exposure, Node};

pub(super) async fn reconcile(context: &mut Context<'_>) -> Step<(&'static str, Written)> {
    let spec: RuntimeResourceSpec = yaml::from_node(&yaml::from_json(&context.object["spec"]))
        .map_err(|problems| Outcome::of_problems(&problems))?;
    let authored = Resource::new(spec.resource.clone());
    let link = Link::of(&authored, &mut Vec::new())?;
    if link.is_none() && spec.overlay_name.is_some() {
        return Err(Outcome::invalid("spec.overlayName needs an `overlay` label on spec.resource"));
    }
    restart::check_target(&spec.restart, &authored.identity)?;
    let account = context.assume_account().await?;
    let target = Target::find(context, &account, &authored).await?;
    let generated = Generated::new(context, &account, target.is_ours);
    let manifest = runtime_manifest(context, &account, &generated, &spec, &authored.identity).await?;
    let overlay_state = match &link {
        Some(link) => Some((link, linked::overlay_state(context, &account, link, spec.overlay_name.as_deref()).await?)),
        None => None,
    };
    let is_whole =
        matches!(&overlay_state, Some((_, OverlayState::Usable(_, resolved))) if resolved.scope == "resource");
    keep_runtime_spec(context, &account, manifest.get("spec").filter(|_| !is_whole).unwrap_or(&manifest)).await?;

    let overlay = overlay_state.map(|(link, overlay_state)| usable(link, overlay_state, &target)).transpose()?;
    let message = match overlay {
        None => "Applied successfully",
        Some(None) => "Deployed with base configuration",
        Some(Some(_)) => "Overlay applied successfully",
    };
    let overlay = overlay.flatten();
    let has_overlay = overlay.is_some();
    let target = write(context, &account, target, manifest, overlay, !spec.restart.is_empty()).await?;
    let restarted_for = restart::roll(context, &account, &spec.restart, &target).await?;
    let uid = metadata(&target, "uid").to_owned();
    Ok((message, Written { uid, has_overlay, generated_secrets: Some(generated.named), restarted_for }))
}

/// The manifest with all of its selectors and tokens replaced.
async fn runtime_manifest(
    context: &mut Context<'_>,
    account: &Account,
    generated: &Generated<'_>,
    spec: &RuntimeResourceSpec,
    identity: &Identity,
) -> Step<Node> {
    let (mut manifest, mut problems) = (spec.resource.clone(), Vec::new());
    let references = find_references(&manifest, identity, &mut problems);
    problems.retain(Diagnostic::is_error);
    if !problems.is_empty() {
        return Err(Outcome::of_problems(&problems));
    }
    let (mut selection, mut values) = (Selection::new(account), Vec::new());
    for reference in &references {
        values.push(selection.read(context, &reference.field.to_string(), &reference.selector, reference.slot).await?);
    }
    let replacements = tokens::values(context, generated, &mut selection, &spec.tokens).await?;
    selection.finish()?;
    // Tokens first, so that a selected value is never searched for one.
    tokens::replace(&mut manifest, identity, &replacements)?;
    references.iter().zip(values).for_each(|(reference, value)| resolve::fill(&mut manifest, reference, value));
    secret::mark_values(&mut manifest, identity, |_| Exposure::Secret);
    Ok(manifest)
}

/// Keeps what the template is given, so that a failure can be reproduced with ytt.
async fn keep_runtime_spec(context: &Context<'_>, account: &Account, base: &Node) -> Step<()> {
    let address = Address::secret(&context.key.namespace, &format!("{}-runtime-spec", context.key.name));
    let manifest = owned::secret_manifest(&address, [("runtimeSpec", yaml::to_json(base).to_string().as_str())]);
    owned::keep_secret(context, account, &address, manifest).await.map(drop)
}

/// `None` if the target goes ahead with its base spec.
fn usable(link: &Link, overlay_state: OverlayState, target: &Target) -> Step<Option<(Key, Resolved)>> {
    let waiting = |state, reason: &str| Err(Outcome::new(state, format!("Waiting for overlay: {reason}")));
    match overlay_state {
        OverlayState::Usable(key, resolved) => Ok(Some((key, resolved))),
        OverlayState::Broken(outcome) => Err(outcome),
        // Even a lazy target waits for an Overlay that is about to be ready, or it would roll out twice.
        OverlayState::Outdated(key) => waiting(State::Settling, &format!("{key} is being reconciled")),
        OverlayState::Unready(_) if link.mode == Mode::Lazy && !target.had_overlay => Ok(None),
        OverlayState::Unready(reason) => waiting(State::Waiting, &reason),
    }
}

/// Returns the target as it then is. The template runs only if something has changed since the last write.
async fn write(
    context: &mut Context<'_>,
    account: &Account,
    target: Target,
    manifest: Node,
    overlay: Option<(Key, Resolved)>,
    has_workloads: bool,
) -> Step<Json> {
    // The annotations count as inputs, so that changing `force-reconcile` causes a write.
    let inputs = digest(&json!([
        metadata(context.object, "uid"),
        context.object["metadata"]["annotations"],
        yaml::to_json(&manifest),
        overlay.as_ref().map(|(_, resolved)| resolved),
    ]));
    if let Some(live) = target.if_current(context, inputs) {
        return Ok(live.clone());
    }
    let manifest = match overlay {
        Some((key, resolved)) => yaml::from_json(&context.in_sandbox(&key, Transform::new(&manifest, resolved)).await?),
        None => manifest,
    };
    target.apply(context, account, manifest, inputs, has_workloads).await
}
