//! What an operator sees of the controller: labels, messages, Events, connections and processes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::controller_support::{Cluster, Controller, Namespace, SOURCE, copy, installed, watches};
use crate::support::{CANARY, app, core, documents, overlay};

#[test]
fn an_overlay_and_its_secret_are_found_by_the_authored_label() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("diagnosis");
    let label = "services.vcfa.broadcom.com/overlay";
    let authored = [
        overlay("wiring", &format!("{{it: {SOURCE}}}"), "data:\n  value: #@ data.values.it"),
        core("ConfigMap", "name: wired, labels: {parbake.dev/overlay: wiring}", "data: {value: base}"),
    ];
    here.set_source("selected");
    here.deploy(&authored.map(|text| {
        text.replace("parbake.dev/overlay", label).replace("parbake.dev/v1alpha1", "services.vcfa.broadcom.com/v2")
    }));
    here.until_field("configmaps/wired", "/data/value", "selected");
    for key in [label, "parbake.dev/overlay"] {
        let found = |kind| here.kubectl(&format!("get {kind} -l {key}=wiring --output name"));
        assert_eq!(["overlay", "secret"].map(found), ["overlay.parbake.dev/wiring\n", "secret/wiring\n"]);
    }
    assert_eq!(here.kubectl("get overlay wiring -o jsonpath={.status.status}"), "Healthy");
}

#[test]
fn a_missing_field_is_named_and_not_called_secret() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("missing");
    let data = "data: {value: {selector: {kind: App, name: api, path: status.address}}}";
    here.deploy(&[core("ConfigMap", "name: copy", data)]);
    for (status, lacking) in [(String::new(), "status"), (format!("status: {{{CANARY}: x}}"), "status.address")] {
        here.apply(&app("name: api", &format!("{{}}\n{status}")));
        let message = format!("Waiting for values: [data.value]. data.value: App missing/api has no `{lacking}`");
        here.until_field("runtimeresources/configmap-copy", "/status/conditions/0/message", message);
    }
    cluster.assert_silent_on(CANARY);
}

#[test]
fn a_rotation_and_a_repair_each_leave_an_event_without_the_value() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("events");
    here.set_source("one");
    here.deploy(&[copy("name: copy")]);
    here.until_status("runtimeresources/configmap-copy", "Healthy", "");
    here.set_source(CANARY);
    here.until_event("configmap-copy", "Rotated", "ConfigMap events/copy");
    here.kubectl("annotate configmap copy harmless=1");
    here.kubectl(r#"patch configmap copy --patch {"data":{"value":"edited"}}"#);
    here.until_event("configmap-copy", "Repaired", "was changed by something else");
    here.kubectl("delete configmap copy");
    here.until_event("configmap-copy", "Repaired", "was deleted");
    let events = here.get("events")["items"].take();
    let mut reasons: Vec<_> = events.as_array().unwrap().iter().filter_map(|event| event["reason"].as_str()).collect();
    reasons.retain(|reason| ["Repaired", "Rotated", "Updated"].contains(reason));
    reasons.sort_unstable();
    assert_eq!(reasons, ["Repaired", "Repaired", "Rotated"]);
    cluster.assert_silent_on(CANARY);
}

/// How many child processes it has with a thread in this state, such as `R` for running.
fn children(controller: &Controller, state: &str) -> usize {
    let parent = format!("\nPPid:\t{}\n", controller.id());
    let has =
        |path: &Path, text: &str| fs::read_to_string(path.join("status")).is_ok_and(|status| status.contains(text));
    let entries = |path: PathBuf| fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let children = entries("/proc".into()).filter(|process| has(process, &parent));
    children
        .filter(|child| entries(child.join("task")).any(|thread| has(&thread, &format!("\nState:\t{state}"))))
        .count()
}

/// One test, since it needs a controller to itself.
#[test]
#[cfg(target_os = "linux")]
fn targets_run_side_by_side_and_more_watches_work_than_one_connection_carries() {
    let Some(server) = installed() else { return };
    let (controller, here) = (Controller::start(&server, "--template-timeout=120"), Namespace::create(&server, "many"));
    let others = watches(&server);
    // The loop keeps each run going for long enough to be seen.
    let template = "data:\n  value: #@ [data.values.it for _ in range(200000)][0]";
    let linked = |number| format!("name: wired-{number}, labels: {{parbake.dev/overlay: wiring}}");
    let targets = (0..8).map(|number| core("ConfigMap", &linked(number), "data: {value: base}"));
    here.deploy(&targets.chain([overlay("wiring", &format!("{{it: {SOURCE}}}"), template)]).collect::<Vec<_>>());
    here.until_status("overlays/wiring", "Busy", "Waiting for values");
    here.set_source("one");
    let mut most = 0;
    server.wait_until("all targets are written", || {
        most = most.max(children(&controller, "R"));
        controller.metric("parbake_target_writes_total") == Some(8.0)
    });
    assert!(most > 1, "the targets ran one after another");
    server.wait_until("the idle processes have ended", || children(&controller, "") == 0);

    let names = || (0..120).map(|number| format!("part-{number}"));
    let select = |name| format!("{name}: {{selector: {{kind: ConfigMap, name: {name}, path: data.value}}}}");
    let data = format!("data: {{{}}}", names().map(select).collect::<Vec<_>>().join(", "));
    here.deploy(&[core("ConfigMap", "name: whole", &data)]);
    here.until_status("runtimeresources/configmap-whole", "Busy", "Waiting for values");
    let set = |name: &str, value: &str| {
        let part = documents(&core("ConfigMap", &format!("name: {name}"), &format!("data: {{value: {value}}}")));
        server.apply(&format!("/api/v1/namespaces/many/configmaps/{name}?fieldManager=test"), &part[0]);
    };
    names().for_each(|name| set(&name, "one"));
    here.until_status("runtimeresources/configmap-whole", "Healthy", "");
    // The targets, the sources and the Overlay's Secret.
    server.wait_until("all watches are open", || watches(&server) == others + (8 + 1) + (120 + 1) + 1);
    assert!(controller.connections().unwrap() < 40, "{:?}", controller.connections());
    set("part-119", "two");
    here.until_field("configmaps/whole", "/data/part-119", "two");
}
