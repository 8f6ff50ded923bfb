//! Objects that come, go and change hands, and a controller or an API server that stops.

use std::collections::BTreeSet;

use crate::controller_support::{Cluster, Controller, Namespace, SOURCE, copy, installed, watches, write_requests};
use crate::support::{Value, core, object};

const WRITTEN: [&str; 4] = ["secrets", "configmaps", "runtimeresources", "overlays"];

#[test]
fn deletion_needs_no_rights_and_spares_a_claim() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("deletion");
    let claim = format!(
        "spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}, storageClassName: {SOURCE}}}"
    );
    here.set_source("fast");
    here.deploy(&[copy("name: copy"), core("PersistentVolumeClaim", "name: data", &claim)]);
    here.until_status("runtimeresources/configmap-copy", "Healthy", "");
    here.until_status("runtimeresources/persistentvolumeclaim-data", "Healthy", "");
    let before = here.get("persistentvolumeclaims/data");

    here.kubectl("delete rolebindings,roles,serviceaccounts --all");
    here.kubectl("delete runtimeresources --all");
    for made in
        ["configmaps/copy", "secrets/configmap-copy-runtime-spec", "secrets/persistentvolumeclaim-data-runtime-spec"]
    {
        here.until(made, Value::is_null);
    }
    assert_eq!(
        (here.get("persistentvolumeclaims/data"), &before["metadata"]["ownerReferences"]),
        (before.clone(), &Value::Null)
    );
}

#[test]
fn a_protected_target_outlives_its_runtime_resource() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("protection");
    let kept = copy("name: kept, annotations: {helm.sh/resource-policy: keep}");
    let is_owned = |found: &Value| found["metadata"]["ownerReferences"].is_array();
    here.set_source("one");
    here.deploy(&[kept.clone(), copy("name: later"), copy("name: plain")]);
    here.until_status("runtimeresources/configmap-kept", "Healthy", "");
    here.until("configmaps/later", is_owned);
    here.until("configmaps/plain", is_owned);

    let later = copy("name: later, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}");
    here.deploy(&[kept, later, copy("name: plain")]);
    here.until("configmaps/later", |found| !is_owned(found));
    here.kubectl("delete runtimeresources --all");
    here.until("configmaps/plain", Value::is_null);
    for name in ["configmaps/kept", "configmaps/later"] {
        let found = here.get(name);
        assert!(found.is_object() && !is_owned(&found), "{name}: {found}");
    }
}

#[test]
fn a_hand_over_keeps_the_uid_in_both_directions() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("handover");
    let workload = |offered: bool, image: &str| {
        let annotations = if offered { "{parbake.dev/handover: 'true'}" } else { "{}" };
        let pod =
            format!("{{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: {image}}}]}}}}");
        let spec = format!("spec: {{selector: {{matchLabels: {{app: web}}}}, template: {pod}}}");
        [object("apps/v1", "Deployment", &format!("name: web, annotations: {annotations}"), &spec)]
    };
    let image = "/spec/template/spec/containers/0/image";
    let is_owned = |found: &Value| found["metadata"]["ownerReferences"].is_array();
    here.set_source("deferred");
    here.deploy(&workload(true, "plain"));
    let uid = here.get("deployments/web")["metadata"]["uid"].take();

    here.deploy(&workload(true, SOURCE));
    assert_eq!(here.until_field("deployments/web", image, "deferred")["metadata"]["uid"], uid);
    here.deploy(&workload(false, SOURCE));
    assert_eq!(here.until("deployments/web", is_owned)["metadata"]["uid"], uid);

    // The way back must not depend on a source that may be the very reason for it.
    here.kubectl("delete secret source");
    here.deploy(&workload(true, SOURCE));
    here.until("deployments/web", |found| !is_owned(found));
    here.deploy(&workload(true, "plain"));
    here.kubectl("delete runtimeresource deployment-web");
    here.until("secrets/deployment-web-runtime-spec", Value::is_null);
    assert_eq!(here.until_field("deployments/web", image, "plain")["metadata"]["uid"], uid);
}

/// Thirty ConfigMaps of one release. Each has the source's value, a shared password and a password of its own.
fn release(here: &Namespace) -> String {
    let rendered = here.render(&(0..30).map(|number| copy(&format!("name: copy-{number}"))).collect::<Vec<_>>());
    let mut objects = crate::support::documents(&rendered);
    for object in &mut objects {
        let name = object["metadata"]["name"].clone();
        if object["kind"] == "RuntimeResource" {
            for (field, token, key) in [("shared", "PbkSharedZ", "shared".into()), ("own", "PbkOwnZ", name)] {
                object["spec"]["resource"]["data"][field] = token.into();
                object["spec"]["tokens"][token]["generate"] =
                    serde_json::json!({"length": 24, "secretName": "generated", "key": key});
            }
        } else if object["kind"] == "Role" {
            let rule = serde_json::json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["generated"],
                "verbs": ["get", "watch", "create", "patch"]});
            object["rules"].as_array_mut().unwrap().push(rule);
        }
    }
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// Waits until all of the release has this value, and returns its passwords.
#[track_caller]
fn converged(here: &Namespace, value: &str) -> BTreeSet<String> {
    let passwords = (0..30).flat_map(|number| {
        let found = here.until_field(&format!("configmaps/copy-{number}"), "/data/value", value);
        here.until_status(&format!("runtimeresources/configmap-copy-{number}"), "Healthy", "");
        assert_eq!(found["data"]["own"], here.secret("generated", &format!("configmap-copy-{number}")));
        ["shared", "own"].map(|field| found["data"][field].as_str().unwrap().to_owned())
    });
    passwords.collect()
}

fn leads(controller: &Controller) -> bool {
    controller.metric("parbake_leader") == Some(1.0)
}

/// One test, since it needs a server to itself.
#[test]
fn it_survives_a_kill_a_race_a_server_restart_and_a_change_of_leader() {
    let Some(mut server) = installed() else { return };
    let name = "outages";
    let (here, others) = (Namespace::create(&server, name), watches(&server));
    here.set_source("one");
    here.apply(&release(&here));

    let killed = [(); 2].map(|()| Controller::start(&server, ""));
    here.until("secrets/generated", |found| found["data"]["shared"].is_string());
    drop(killed);
    let shared = here.secret("generated", "shared");
    let [first, second] = [(); 2].map(|()| Controller::start(&server, ""));
    let passwords = converged(&here, "one");
    assert!(passwords.len() == 31 && passwords.contains(&shared), "{passwords:?}");
    assert!(second.terminate().success());

    // One watch for each target, one for the source and one for the generated values.
    server.wait_until("the watches are open", || watches(&server) == others + 32);
    assert_eq!(first.metric("parbake_watches"), Some(32.0));

    server.restart(|| {
        let is_out = |_| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            first.endpoint("/readyz").starts_with("HTTP/1.1 503")
        };
        assert!((0..600).any(is_out), "it is ready without an API server");
        assert!(first.endpoint("/healthz").starts_with("HTTP/1.1 200"));
    });
    server.wait_until("the controller is ready again", || first.endpoint("/readyz").starts_with("HTTP/1.1 200"));
    let here = Namespace { server: &server, name };
    here.set_source("two");
    assert_eq!(converged(&here, "two"), passwords);
    here.kubectl("delete configmap copy-0");
    assert_eq!(converged(&here, "two"), passwords);
    assert!(first.terminate().success());

    let leader = Controller::start(&server, "--leader-elect");
    let standby = Controller::start(&server, "--leader-elect");
    assert!(leads(&leader) && !leads(&standby));
    assert!(leader.terminate().success());
    let turns = || standby.metric(r#"parbake_reconciliations_total{kind="RuntimeResource",reason="Reconciled"}"#);
    server.wait_until("the standby has taken over", || turns() >= Some(30.0));

    // A change that alters no selected value is looked at by all thirty, and written by none.
    let (writes, before) = (write_requests(&server, &WRITTEN), turns().unwrap());
    here.kubectl("annotate secret source touched=1");
    server.wait_until("all have looked", || turns() >= Some(before + 30.0));
    assert_eq!(write_requests(&server, &WRITTEN), writes + 1);
    here.set_source("three");
    assert_eq!(converged(&here, "three"), passwords);
}
