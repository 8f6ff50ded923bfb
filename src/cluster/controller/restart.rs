//! Rolls the workloads of a Secret or ConfigMap when its data changes.
//!
//! The write that changes the data also stamps the target with the time. The stamp is then copied to each pod template,
//! and last to the status. A controller that stops in between finishes later, and a second copy rolls nothing.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::api::{Address, Run};
use super::context::{Account, Context};
use super::outcome::{Outcome, Step};
use super::owned;
use crate::resource::runtime_resource::Workload;
use crate::resource::{Identity, short_digest};
use crate::yaml::Node;

const CHANGED_AT: &str = "parbake.dev/changed-at";
/// The most that an annotation's key may have after its prefix.
const LONGEST_KEY: usize = 63;

pub(super) fn check_target(workloads: &[Workload], target: &Identity) -> Step<()> {
    if workloads.is_empty() || target.is_secret() || target.is("", "ConfigMap") {
        return Ok(());
    }
    Err(Outcome::invalid("spec.restart needs a Secret or ConfigMap as spec.resource"))
}

/// Whether applying `manifest` would change the data. The server knows which keys are ours to remove, so it is asked.
pub(super) async fn changes_data(account: &Account, address: &Address, manifest: &Node, live: &Json) -> Step<bool> {
    let result = owned::apply(account, address, manifest.clone(), Some(live), Run::Dry).await?;
    Ok(["data", "binaryData"].iter().any(|section| result[section] != live[section]))
}

/// Gives the manifest a new stamp, or else the one that the target has.
pub(super) fn stamp(manifest: &mut Node, live: Option<&Json>, is_changed: bool) {
    let stamp = if is_changed { Some(format!("{:.6}", Timestamp::now())) } else { live.and_then(stamp_of) };
    if let Some(stamp) = stamp {
        manifest.set_at(&["metadata", "annotations", CHANGED_AT], stamp.into());
    }
}

fn stamp_of(target: &Json) -> Option<String> {
    target["metadata"]["annotations"][CHANGED_AT].as_str().map(str::to_owned)
}

/// Returns the stamp that all workloads have been rolled for.
pub(super) async fn roll(
    context: &mut Context<'_>,
    account: &Account,
    workloads: &[Workload],
    target: &Json,
) -> Step<Option<String>> {
    let Some(stamp) = stamp_of(target).filter(|_| !workloads.is_empty()) else { return Ok(None) };
    if context.object["status"]["restartedFor"] == stamp {
        return Ok(Some(stamp));
    }
    let annotations = json!({annotation_key(&context.key.name): stamp});
    let patch = json!({"spec": {"template": {"metadata": {"annotations": annotations}}}});
    let (mut rolled, mut failure) = (Vec::new(), None);
    for workload in workloads {
        let address = Address::new(workload.kind.served(), &context.key.namespace, &workload.name);
        match account.api.patch(&address, &patch).await {
            // One that is not there yet will start with the new data.
            Ok(found) => rolled.extend(found.map(|_| address.to_string())),
            Err(error) => failure = failure.or(Some(account.failure(&error, "restart", &address))),
        }
    }
    if let Some(failure) = failure {
        return Err(failure);
    }
    if !rolled.is_empty() {
        context.record("Restarted", &format!("Rolling {}", rolled.join(", "))).await;
    }
    Ok(Some(stamp))
}

/// Each RuntimeResource has its own, so that two which retry cannot roll a workload in turns.
fn annotation_key(name: &str) -> String {
    let digest = short_digest(name);
    match name.get(..LONGEST_KEY - digest.len() - 1).filter(|_| name.len() > LONGEST_KEY) {
        Some(start) => format!("restart.parbake.dev/{start}-{digest}"),
        None => format!("restart.parbake.dev/{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_give_valid_and_distinct_keys() {
        let [one, other] = ["a", "b"].map(|end| annotation_key(&("x".repeat(100) + end)));
        assert!(one != other && one.split_once('/').unwrap().1.len() == LONGEST_KEY);
        assert_eq!(annotation_key("secret-db"), "restart.parbake.dev/secret-db");
    }
}
