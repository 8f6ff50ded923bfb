//! Measures the controller with 5,000 RuntimeResources, against a real API server on loopback.
//!
//! Each has a ServiceAccount of its own. Half are Secrets with a source each; half are ConfigMaps, of which every
//! ten share an Overlay. `PARBAKE_OBJECTS` sets another number, and `PARBAKE_PROGRAM` names another build to measure.
//! Memory, connections and load are read from /proc.
#![allow(dead_code, reason = "it uses a part of the tests' helpers")]

#[path = "../tests/cluster/apiserver.rs"]
mod apiserver;
#[path = "../tests/cluster/controller_support.rs"]
mod controller_support;
#[path = "../tests/parbake/support.rs"]
mod support;

use std::collections::HashSet;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use apiserver::ApiServer;
use controller_support::{Controller, PROGRAM, installed, watches, write_requests};
use support::{Repo, Value, base64, core, json, overlay};

const PAIRS: usize = 10;
const SAMPLES: usize = 25;
const IDLE: Duration = Duration::from_secs(30);
const WRITTEN: [&str; 5] = ["secrets", "configmaps", "runtimeresources", "overlays", "events"];

fn source(namespace: &str, name: &str, value: &str) -> Value {
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"value": value}})
}

fn bundle(namespace: &str) -> Vec<String> {
    let select = |name: &str| format!("{{selector: {{kind: Secret, name: {name}, path: data.value}}}}");
    let wiring = overlay("wiring", &format!("{{it: {}}}", select("shared")), "data:\n  value: #@ data.values.it");
    let pairs = (0..PAIRS).flat_map(|number| {
        let data = format!("data: {{value: {}}}", select(&format!("source-{number}")));
        let linked = format!("name: overlaid-{number}, labels: {{parbake.dev/overlay: wiring}}");
        [core("Secret", &format!("name: direct-{number}"), &data), core("ConfigMap", &linked, "data: {value: base}")]
    });
    let placed = |text: String| text.replacen("metadata: {", &format!("metadata: {{namespace: {namespace}, "), 1);
    pairs.chain([wiring]).map(placed).collect()
}

fn collection(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_lowercase();
    let (version, namespace) = (text(&object["apiVersion"]), text(&object["metadata"]["namespace"]));
    format!(
        "/{}/{version}/namespaces/{namespace}/{}s",
        if version == "v1" { "api" } else { "apis" },
        text(&object["kind"])
    )
}

fn populate(server: &ApiServer, namespaces: usize) {
    let (repo, mut objects) = (Repo::new(), Vec::new());
    repo.configure("unresolved: defer");
    for namespace in (0..namespaces).map(|number| format!("team-{number}")) {
        server.request("POST", "/api/v1/namespaces", &json!({"metadata": {"name": namespace}}));
        repo.bundle(&namespace, &bundle(&namespace));
        let names = (0..PAIRS).map(|number| format!("source-{number}")).chain(["shared".to_owned()]);
        objects.extend(names.map(|name| source(&namespace, &name, "first")));
    }
    objects.extend(repo.render("").0);
    std::thread::scope(|scope| {
        for part in objects.chunks(objects.len().div_ceil(8)) {
            let create = |object| assert_eq!(server.request("POST", &collection(object), object).0, 201);
            scope.spawn(move || part.iter().for_each(create));
        }
    });
}

/// Changes the source `name`, and returns the times until the first and the last of `count` targets has the value.
fn propagation(server: &ApiServer, namespace: &str, name: &str, plural: &str, count: usize) -> [Duration; 2] {
    let targets = format!("/api/v1/namespaces/{namespace}/{plural}?labelSelector=parbake.dev/managed");
    let listed = server.request("GET", &targets, &Value::Null).1;
    let version = listed["metadata"]["resourceVersion"].as_str().unwrap();
    let mut events = server.stream(&format!("{targets}&watch=true&resourceVersion={version}"));
    // What the last sample set off is not part of this one.
    sleep(Duration::from_millis(300));
    let (changed, start) = (source(namespace, name, name), Instant::now());
    server.request("PUT", &format!("{}/{name}", collection(&changed)), &changed);
    let (mut done, mut times) = (HashSet::new(), Vec::new());
    while done.len() < count {
        let target = serde_json::from_str::<Value>(&events.next().unwrap()).unwrap()["object"].take();
        let has_value = target["data"]["value"] == name || target["data"]["value"] == base64(name);
        if has_value && done.insert(target["metadata"]["name"].to_string()) {
            times.push(start.elapsed());
        }
    }
    [times[0], times[count - 1]]
}

fn summary(times: impl Iterator<Item = Duration>) -> String {
    let mut times: Vec<_> = times.collect();
    times.sort();
    format!("median {:.0?}, longest of {}: {:.0?}", times[times.len() / 2], times.len(), times[times.len() - 1])
}

/// The figures depend on what else the machine does, so each comes with the load average of the last minute.
fn report(figure: &str) {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    println!("{figure} (load {})", load.split(' ').next().unwrap_or_default());
}

fn peak_megabytes(controller: &Controller) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", controller.id())).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next())?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() {
    let wanted = std::env::var("PARBAKE_OBJECTS").map_or(5000, |number| number.parse::<usize>().unwrap());
    let namespaces = wanted.div_ceil(PAIRS * 2).max(1);
    let Some(server) = installed() else { return };
    populate(&server, namespaces);
    let total = namespaces * PAIRS * 2;
    report(&format!("{total} RuntimeResources in {namespaces} namespaces"));

    let program = std::env::var_os("PARBAKE_PROGRAM").map_or(PathBuf::from(PROGRAM), PathBuf::from);
    let (others, start) = (watches(&server), Instant::now());
    let controller = Controller::start_program(&program, &server, "");
    while controller.metric(r#"parbake_objects{kind="RuntimeResource",status="Healthy"}"#) != Some(total as f64) {
        assert!(start.elapsed() < Duration::from_secs(1800), "it did not converge:\n{}", controller.log());
        sleep(Duration::from_millis(500));
    }
    report(&format!("all Healthy after {:.1?}", start.elapsed()));

    let open = || watches(&server) - others;
    server.wait_until("all watches are open", || Some(open() as f64) >= controller.metric("parbake_watches"));
    let writes = write_requests(&server, &WRITTEN);
    sleep(IDLE);
    report(&format!("write requests in {IDLE:?} of idleness: {}", write_requests(&server, &WRITTEN) - writes));

    let samples = |name, plural, count| -> Vec<_> {
        let sample = |number| propagation(&server, &format!("team-{number}"), name, plural, count);
        (0..SAMPLES.min(namespaces)).map(sample).collect()
    };
    report(&format!("source to target: {}", summary(samples("source-0", "secrets", 1).iter().map(|times| times[0]))));
    let overlaid = samples("shared", "configmaps", PAIRS);
    for (which, position) in [("first", 0), ("last", 1)] {
        let times = summary(overlaid.iter().map(|times| times[position]));
        report(&format!("source to Overlay to the {which} of {PAIRS} targets: {times}"));
    }
    println!("watches: {}, connections: {}", open(), controller.connections().unwrap_or_default());
    println!("peak resident memory: {:.0} MB", peak_megabytes(&controller).unwrap_or(f64::NAN));
    print!("{}", controller.log());
}
