//! An upgrade of a cluster that the controller of release 0.1.0 left as `tests/released/0.1.0/cluster` records.

use std::path::Path;
use std::process::Command;

use crate::apiserver::ApiServer;
use crate::controller_support::{Controller, Namespace, PROGRAM};
use crate::support::{Run, Value, base64, documents, json, tree};

const OWN: &str = "parbake.dev/v1alpha1";

/// The items of a `kubectl get` listing, less what only the server may set.
fn items(listing: &str) -> Vec<Value> {
    let mut items = documents(listing)[0]["items"].as_array().unwrap().clone();
    for item in &mut items {
        let metadata = item["metadata"].as_object_mut().unwrap();
        metadata.retain(|key, _| ["name", "namespace", "labels", "annotations", "ownerReferences"].contains(&&**key));
    }
    items
}

fn address(object: &Value, name: &Value) -> String {
    format!("{}s/{}", object["kind"].as_str().unwrap().to_lowercase(), name.as_str().unwrap())
}

#[test]
fn the_controller_carries_on_with_the_objects_of_the_old_one() {
    let Some(server) = ApiServer::start() else { return };
    let stored = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0"));
    let apply = |flags: &str, text: &str| server.kubectl(&format!("apply --server-side {flags} --filename -"), text);
    apply("", &stored["cluster/install.yaml"]);
    server.kubectl("wait --for=condition=Established crd --all", "");
    apply("", &stored["cluster/sources.yaml"]);
    let deployed = stored.iter().filter(|(path, _)| {
        ["kiosk", "tickets"].iter().any(|unit| path.starts_with(&format!("project/rendered/live/{unit}/")))
            && path.contains("_ferries_")
    });
    apply("", &deployed.map(|(_, text)| format!("---\n{text}")).collect::<String>());

    let here = Namespace { server: &server, name: "ferries" };
    let (mut secrets, owners) = (items(&stored["cluster/written.yaml"]), items(&stored["cluster/reconciled.yaml"]));
    for secret in &mut secrets {
        if let Some(owner) = secret.pointer_mut("/metadata/ownerReferences/0") {
            owner["uid"] = here.get(&address(owner, &owner["name"]))["metadata"]["uid"].take();
        }
        apply("--field-manager=parbake", &secret.to_string());
    }
    for owner in &owners {
        apply("--field-manager=parbake --subresource=status", &owner.to_string());
    }
    let current = |object: &Value| here.get(&address(object, &object["metadata"]["name"]));
    let before: Vec<Value> = secrets.iter().map(current).collect();

    // The old CRD keeps nothing of an escaped token, and the old controller refuses one that has no source.
    let tokens = json!({"PbkZ": {"urlEscape": {"selector": {"kind": "Secret", "name": "bank"}}}});
    let spec = json!({"serviceAccountName": "none", "resource": {}, "tokens": tokens});
    let escaped = json!({"apiVersion": OWN, "kind": "RuntimeResource", "metadata": {"name": "new"}, "spec": spec});
    let path = format!("/apis/{OWN}/namespaces/ferries/runtimeresources?dryRun=All");
    assert_eq!(server.request("POST", &path, &escaped).1["spec"]["tokens"], json!({"PbkZ": {}}));

    apply("", &Run::of(Command::new(PROGRAM).args(["controller", "manifests"]), 0).stdout);
    let controller = Controller::start(&server, "");
    // The stored status names a uid of the old cluster, so a new one shows that the object has had its turn.
    for owner in &owners {
        let object = address(owner, &owner["metadata"]["name"]);
        let status = here.until(&object, |found| found["status"]["externalId"] != owner["status"]["externalId"]);
        for field in ["status", "message", "overlayApplied", "observedGeneration"] {
            assert_eq!(status["status"][field], owner["status"][field], "{field} of {object}");
        }
    }
    for old in &before {
        let new = current(old);
        for field in ["/data", "/metadata/uid", "/metadata/ownerReferences"] {
            assert_eq!(new.pointer(field), old.pointer(field), "{field} of {}", old["metadata"]["name"]);
        }
    }

    here.kubectl(&format!("patch secret bank --patch {}", json!({"stringData": {"key": "next", "account": "bar"}})));
    here.until_field(
        "secrets/payments",
        "/data",
        json!({"key": base64("next"), "address": base64("bar@bank.example")}),
    );
    let generated = before.iter().find(|secret| secret["metadata"]["name"] == "quay-generated").unwrap();
    here.kubectl("delete secret quay");
    here.until_field("secrets/quay", "/data", generated["data"].clone());

    // The old controller kept no record of the Secrets that it had used, and one may be lost during the upgrade.
    assert!(controller.terminate().success());
    let unrecorded = json!({"status": {"generatedSecrets": null}});
    here.kubectl(&format!("patch runtimeresource secret-quay --subresource status --type merge --patch {unrecorded}"));
    here.kubectl("delete secret quay-generated quay");
    let _controller = Controller::start(&server, "");
    here.until_status("runtimeresources/secret-quay", "Unhealthy", "Secret ferries/quay-generated is lost");
    assert_eq!(here.get("secrets/quay-generated"), Value::Null);
}
