//! Reconciles an Overlay: resolves its values, and keeps them with its template in a Secret of the same name.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::api::{Address, metadata, version_of};
use super::outcome::Outcome;
use super::outcome::Step;
use super::owned;
use super::pass::{Pass, digest};
use super::sandbox::{Input, Inspect};
use super::select::Selection;
use super::status::Product;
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

pub(super) async fn reconcile(pass: &mut Pass<'_>) -> Step<(&'static str, Product)> {
    let account = pass.assume_account().await?;
    let (mut values, mut selected) = (serde_json::Map::new(), Vec::new());
    let mut selection = Selection::new(&account);
    for input in inputs(pass).await?.iter() {
        let value = match &input.selector {
            Some(selector) => {
                let selector = Selector::parse(&yaml::from_json(selector)).map_err(|all| Outcome::of_problems(&all))?;
                let slot = if input.is_parsed { Slot::Values } else { Slot::Plain };
                yaml::to_json(&selection.read(pass, &input.name, &selector, slot).await?)
            }
            None => input.literal.clone(),
        };
        match input.is_data {
            true => drop(values.insert(input.name.clone(), value)),
            false => selected.push(value),
        }
    }
    selection.finish()?;

    let address = Address::secret(&pass.key.namespace, &pass.key.name);
    let manifest = secret_manifest(pass.object, &address, &values.into(), &selected.into());
    let (secret, is_new) = owned::keep_secret(pass, &account, &address, manifest).await?;
    pass.saw_own(&address, Some(&secret));
    pass.news = is_new.then(|| Change { version: Some(version_of(&secret)), began: pass.source_changed });
    Ok(("All values resolved", Product { uid: metadata(&secret, "uid").to_owned(), has_overlay: false }))
}

/// Even compiling a template is left to the sandbox.
async fn inputs(pass: &mut Pass<'_>) -> Step<Arc<[Input]>> {
    let spec = &pass.object["spec"];
    let overlay = json!({
        "apiVersion": pass.object["apiVersion"],
        "kind": pass.object["kind"],
        "metadata": {"name": pass.key.name.as_str(), "labels": pass.object["metadata"]["labels"]},
        "spec": {"data": spec["data"], "overlay": spec["overlay"], "scope": spec["scope"]},
    });
    let asked = digest(&overlay);
    if let Some((_, inputs)) = pass.memory.inputs.as_ref().filter(|(known, _)| *known == asked) {
        return Ok(inputs.clone());
    }
    let inputs: Arc<[Input]> = pass.in_sandbox(pass.key, Inspect { overlay }).await?.into();
    pass.memory.inputs = Some((asked, inputs.clone()));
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
