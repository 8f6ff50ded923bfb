//! The controller at its work: Overlays, RuntimeResources, tokens and templates that misbehave.

use std::path::Path;
use std::process::Command;

use crate::controller_support::{Cluster, PROGRAM, SOURCE, copy, decoded};
use crate::support::{CANARY, Run, Value, app, assert_mentions, core, documents, json, object, overlay, tree};

fn linked(name: &str, label: &str, mode: &str) -> String {
    format!("name: {name}, labels: {{parbake.dev/overlay: {label}, parbake.dev/overlay-apply: {mode}}}")
}

fn producer(name: &str, status: &str) -> String {
    app(&format!("name: {name}, labels: {{role: {name}}}"), &format!("{{}}\nstatus: {status}"))
}

#[test]
fn the_printed_manifests_are_those_of_the_deploy_directory() {
    let directory = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy/controller"));
    let listed = documents(&directory["kustomization.yaml"])[0]["resources"].take();
    let files = listed.as_array().unwrap().iter().flat_map(|file| documents(&directory[file.as_str().unwrap()]));
    let printed = documents(&Run::of(Command::new(PROGRAM).args(["controller", "manifests"]), 0).stdout);
    assert_eq!(printed, files.collect::<Vec<_>>());
    let container = &printed.last().unwrap()["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["image"], concat!("ghcr.io/OWNER/parbake:", env!("CARGO_PKG_VERSION")));
}

#[test]
fn an_overlay_waits_for_its_values_and_then_follows_them() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("flow");
    let data = "{address: {selector: {kind: App, labels: {role: api}, path: status.address}}, port: {value: '8443'}, \
                certificate: {selector: {kind: App, labels: {role: issuer}, path: status.certificate}}}";
    let template = "values:\n  selector: {kind: Secret, name: settings, path: data.values}\n  patch: |\n    \
                    api:\n      host: #@ data.values.address\n      port: #@ int(data.values.port)\n    \
                    ca: #@ data.values.certificate";
    here.apply(&[producer("api", "{}"), producer("issuer", "{}")].concat());
    here.apply(&core("Secret", "name: settings", "stringData: {values: 'api: {ratio: 0.5}'}"));
    let targets = ["eager", "lazy"].map(|mode| app(&linked(mode, "wiring", mode), "{values: {}}"));
    here.deploy(&[&targets[..], &[overlay("wiring", data, template)]].concat());

    here.until_status("overlays/wiring", "Busy", "Waiting for values: [address, certificate]");
    let waiting = here.until_status("runtimeresources/app-eager", "Busy", "Waiting for overlay: ");
    assert_eq!([&waiting["conditions"][1]["type"], &waiting["conditions"][1]["status"]], ["Reconciling", "True"]);
    here.until_status("runtimeresources/app-lazy", "Healthy", "Deployed with base configuration");
    assert_eq!((here.get("apps/eager"), &here.get("apps/lazy")["spec"]), (Value::Null, &json!({"values": {}})));
    let busy = r#"parbake_busy_seconds{kind="Overlay",object_namespace="flow",name="wiring"}"#;
    cluster.server.wait_until(busy, || cluster.controller.metric(busy).is_some());

    here.apply(&producer("api", "{address: 192.0.2.1}"));
    here.until_status("overlays/wiring", "Busy", "Waiting for values: [certificate]");
    here.apply(&producer("issuer", &format!("{{certificate: {CANARY}}}")));
    for address in ["192.0.2.1", "192.0.2.2"] {
        here.apply(&producer("api", &format!("{{address: {address}}}")));
        let values = json!({"api": {"ratio": 0.5, "host": address, "port": 8443}, "ca": CANARY});
        ["apps/eager", "apps/lazy"]
            .iter()
            .for_each(|name| drop(here.until_field(name, "/spec/values", values.clone())));
    }
    let status = here.until_status("runtimeresources/app-lazy", "Healthy", "Overlay applied successfully");
    let lazy = here.get("apps/lazy");
    assert_eq!(status["externalId"], lazy["metadata"]["uid"]);
    assert_eq!(lazy["metadata"]["labels"], json!({"parbake.dev/managed": "true"}));
    let values: Value = serde_json::from_str(&here.secret("wiring", "values")).unwrap();
    assert_eq!(values, json!({"address": "192.0.2.2", "port": "8443", "certificate": CANARY}));
    assert_eq!(here.get("secrets/wiring")["metadata"]["labels"]["parbake.dev/overlay"], "wiring");
    assert_eq!(here.secret("app-eager-runtime-spec", "runtimeSpec"), r#"{"values":{}}"#);
    assert!(cluster.controller.metric("parbake_propagation_seconds_count") > Some(0.0));
    assert_mentions(&here.kubectl("get events"), &["overlay/wiring", "Waiting for values", "Overlay applied"]);
    assert_mentions(&here.kubectl("get runtimeresources"), &["STATUS", "TARGET", "Healthy"]);

    here.kubectl("delete apps.shop.example api");
    for mode in ["eager", "lazy"] {
        here.until_status(&format!("runtimeresources/app-{mode}"), "Busy", "Waiting for overlay: ");
    }
    assert_eq!(here.get("apps/lazy"), lazy, "the last good target stays");
    here.kubectl("delete overlays.parbake.dev wiring");
    here.until("secrets/wiring", Value::is_null);
    here.until_status("runtimeresources/app-lazy", "Busy", "there is no Overlay");
    assert_eq!(here.get("apps/lazy"), lazy, "a lazy target does not go back to its base");
    cluster.assert_silent_on("192.0.2.2");
}

#[test]
fn a_target_is_repaired_unless_it_is_suspended() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("drift");
    let secret = |more: &str| core("Secret", "name: chained", &format!("stringData: {{value: {}{more}}}", chained()));
    here.set_source("one");
    here.deploy(&[copy("name: copy"), secret(", extra: x")]);
    here.until("secrets/chained", |found| decoded(&found["data"]["extra"]) == "x");
    here.deploy(&[copy("name: copy"), secret("")]);
    here.until_field("secrets/chained", "/data", json!({"value": "b25l"}));

    here.kubectl(r#"patch configmap copy --patch {"data":{"value":"edited"},"metadata":{"annotations":null}}"#);
    let before = here.until_field("configmaps/copy", "/data/value", "one");
    here.kubectl("delete configmap copy");
    let after = here.until_field("configmaps/copy", "/data/value", "one");
    assert_ne!(before["metadata"]["uid"], after["metadata"]["uid"]);
    here.until_field("runtimeresources/configmap-copy", "/status/externalId", after["metadata"]["uid"].clone());

    // Nothing watches this Secret, so only the annotation can bring it back so soon.
    here.kubectl("delete secret configmap-copy-runtime-spec");
    here.kubectl("annotate runtimeresource configmap-copy force-reconcile=1");
    here.until("secrets/configmap-copy-runtime-spec", Value::is_object);

    here.kubectl(r#"patch runtimeresource secret-chained --type merge --patch {"spec":{"suspend":true}}"#);
    here.until_status("runtimeresources/secret-chained", "Maintenance", "Suspended");
    here.set_source("two");
    here.until_field("configmaps/copy", "/data/value", "two");
    assert_eq!(here.secret("chained", "value"), "one");
    here.kubectl(r#"patch runtimeresource secret-chained --type merge --patch {"spec":{"suspend":false}}"#);
    here.until("secrets/chained", |found| decoded(&found["data"]["value"]) == "two");
}

fn chained() -> &'static str {
    "{selector: {kind: ConfigMap, name: copy, path: data.value}}"
}

#[test]
fn the_preview_example_gets_one_password_and_keeps_it() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("preview-trunk");
    let mut files =
        tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/previews/rendered/on-demand/pull-request"));
    files.retain(|name, _| name.contains('_'));
    let manifests = files.into_values().collect::<Vec<_>>().join("---\n");
    here.apply(&manifests);
    here.until_status("runtimeresources/secret-database", "Healthy", "");
    let password = here.secret("database", "POSTGRES_PASSWORD");
    assert!(
        password.len() == 32 && password.chars().all(|c| c.is_ascii_alphanumeric()) && !manifests.contains(&password)
    );
    assert_eq!(here.secret("database", "DATABASE_URL"), format!("postgres://shop:{password}@database/shop"));

    here.kubectl("delete runtimeresource secret-database");
    here.until("secrets/database", Value::is_null);
    here.apply(&manifests);
    here.until("secrets/database", |found| decoded(&found["data"]["POSTGRES_PASSWORD"]) == password);
    cluster.assert_silent_on(&password);
}

#[test]
fn a_selected_token_must_be_safe_inside_a_string() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("tokens");
    here.set_source("db.internal:5432");
    here.deploy(&[copy("name: copy")]);
    let resource = "{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {url: 'tcp://PbkHostZ/'}}";
    let spec = format!(
        "spec: {{serviceAccountName: parbake-configmap-copy, tokens: {{PbkHostZ: {SOURCE}}}, resource: {resource}}}"
    );
    here.apply(&object("parbake.dev/v1alpha1", "RuntimeResource", "name: configmap-copy", &spec));
    let good = here.until_field("configmaps/copy", "/data", json!({"url": "tcp://db.internal:5432/"}));
    here.set_source(&format!("{CANARY}\"\nadmin: true"));
    here.until_status("runtimeresources/configmap-copy", "Unhealthy", "only part of a string");
    assert_eq!(here.get("configmaps/copy"), good);
    cluster.assert_silent_on(CANARY);
}

#[test]
fn a_value_that_is_selected_too_often_is_refused_before_it_is_written() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("oversized");
    here.set_source(&"a".repeat(100_000));
    let fields: Vec<_> = (0..50).map(|number| format!("key{number}: {SOURCE}")).collect();
    here.deploy(&[core("ConfigMap", "name: copy", &format!("data: {{{}}}", fields.join(", ")))]);
    here.until_status("runtimeresources/configmap-copy", "Unhealthy", "more than 4 MiB");
}

#[test]
fn a_bad_template_fails_alone_and_shows_no_value() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("templates");
    let cases = [
        (
            "endless",
            "[a for a in range(99999) for b in range(99999) if b < 0]",
            "Failed to apply overlay: the template ",
        ),
        // One step of the interpreter, which only the process's limit can stop.
        ("greedy", "str(['x' * 100000] * 100000)", "Failed to apply overlay: the template "),
        ("loud", "fail(data.values.it)", "Failed to apply overlay: "),
        ("mistyped", "[data.values.it]", "cannot apply ConfigMap templates/mistyped: Invalid (data.value)"),
    ];
    let pair = |name: &str, code: &str| {
        let template = format!("data:\n  #@overlay/replace\n  value: #@ {code}");
        let target = core("ConfigMap", &linked(name, name, "lazy"), "data: {value: base}");
        [overlay(name, &format!("{{it: {SOURCE}}}"), &template), target]
    };
    here.set_source(CANARY);
    let bad = cases.iter().flat_map(|(name, code, _)| pair(name, code));
    here.deploy(&bad.chain(pair("good", "data.values.it.upper()")).collect::<Vec<_>>());
    here.until_field("configmaps/good", "/data/value", CANARY.to_uppercase());
    for (name, _, words) in cases {
        let status = here.until_status(&format!("runtimeresources/configmap-{name}"), "Unhealthy", words);
        assert_eq!(status["conditions"][1]["type"], "Stalled");
    }
    cluster.assert_silent_on(CANARY);
}
