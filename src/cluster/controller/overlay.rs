//! Reconciles an Overlay: resolves its values, and keeps them with its template in a Secret of the same name.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::api::{Address, metadata, version_of};
use super::context::Context;
use super::memory::digest;
use super::outcome::{Outcome, Step};
use super::owned;
use super::sandbox::{Input, Inspect};
use super::select::Selection;
use super::status::Written;
use super::watches::Change;
use crate::resource::names::OVERLAY_LABEL;
use crate::resource::{Selector, Slot};
use crate::yaml::{self, Node};

/// The keys of the Secret. The first two are the specification's.
pub(super) const VALUES: &str = "values";
pub(super) const TEMPLATE: &str = "overlay";
/// A JSON list, with the value of each selector-and-patch selector.
pub(super) const SELECTED: &str = "selected";
pub(super) const SCOPE: &str = "scope";

pub(super) async fn reconcile(context: &mut Context<'_>) -> Step<(&'static str, Written)> {
    let account = context.assume_account().await?;
    let (mut values, mut selected) = (serde_json::Map::new(), Vec::new());
    let mut selection = Selection::new(&account);
    for input in inputs(context).await?.iter() {
        let value = match &input.selector {
            Some(selector) => {
                let selector = Selector::parse(&yaml::from_json(selector)).map_err(|all| Outcome::of_problems(&all))?;
                let slot = if input.is_parsed { Slot::Values } else { Slot::Plain };
                yaml::to_json(&selection.read(context, &input.name, &selector, slot).await?)
            }
            None => input.literal.clone(),
        };
        match input.is_data {
            true => drop(values.insert(input.name.clone(), value)),
            false => selected.push(value),
        }
    }
    selection.finish()?;

    let address = Address::secret(&context.key.namespace, &context.key.name);
    let manifest = secret_manifest(context.object, &address, &values.into(), &selected.into());
    let (secret, is_new) = owned::keep_secret(context, &account, &address, manifest).await?;
    context.observe_written(&address, Some(&secret));
    context.secret_change =
        is_new.then(|| Change { version: Some(version_of(&secret)), began: context.source_changed });
    Ok(("All values resolved", Written { uid: metadata(&secret, "uid").to_owned(), ..Written::default() }))
}

/// Asks the sandbox which values the template needs, since even compiling a template can exhaust memory.
async fn inputs(context: &mut Context<'_>) -> Step<Arc<[Input]>> {
    let spec = &context.object["spec"];
    let overlay = json!({
        "apiVersion": context.object["apiVersion"],
        "kind": context.object["kind"],
        "metadata": {"name": context.key.name.as_str(), "labels": context.object["metadata"]["labels"]},
        "spec": {"data": spec["data"], "overlay": spec["overlay"], "scope": spec["scope"]},
    });
    let asked = digest(&overlay);
    if let Some((_, inputs)) = context.memory.inputs.as_ref().filter(|(known, _)| *known == asked) {
        return Ok(inputs.clone());
    }
    let inputs: Arc<[Input]> = context.in_sandbox(context.key, Inspect { overlay }).await?.into();
    context.memory.inputs = Some((asked, inputs.clone()));
    Ok(inputs)
}

fn secret_manifest(overlay: &Json, address: &Address, values: &Json, selected: &Json) -> Node {
    let (values, selected) = (values.to_string(), selected.to_string());
    let entries = [
        (VALUES, values.as_str()),
        (TEMPLATE, overlay["spec"]["overlay"].as_str().unwrap_or_default()),
        (SELECTED, selected.as_str()),
        (SCOPE, overlay["spec"]["scope"].as_str().unwrap_or("spec")),
    ];
    let mut manifest = owned::secret_manifest(address, entries);
    for label in OVERLAY_LABEL {
        if let Some(value) = overlay["metadata"]["labels"][label].as_str() {
            manifest.set_at(&["metadata", "labels", label], value.into());
        }
    }
    manifest
}
