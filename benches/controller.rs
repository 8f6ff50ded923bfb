//! Measures the controller with 1,000 RuntimeResources, against a real API server on loopback.
//!
//! Each has a ServiceAccount of its own. Half are Secrets with a source each; half are ConfigMaps, of which every
//! ten share an Overlay. `PARBAKE_PROGRAM` names another build to measure. Memory is read from /proc.
#![allow(dead_code, reason = "it uses a part of the tests' helpers")]

#[path = "../tests/cluster/apiserver.rs"]
mod apiserver;
#[path = "../tests/cluster/controller_support.rs"]
mod controller_support;
#[path = "../tests/parbake/support.rs"]
mod support;

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use apiserver::ApiServer;
use controller_support::{Controller, PROGRAM, decoded, installed, write_requests};
use support::{Repo, Value, core, json, overlay};

const NAMESPACES: usize = 50;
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

fn populate(server: &ApiServer) {
    let (repo, mut objects) = (Repo::new(), Vec::new());
    repo.configure("unresolved: defer");
    for namespace in (0..NAMESPACES).map(|number| format!("team-{number}")) {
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

/// The median and the longest time from a change of `name` until all of `targets` have it, over many namespaces.
fn propagation(
    server: &ApiServer,
    name: &str,
    targets: &[String],
    value_of: impl Fn(&Value) -> String,
) -> [Duration; 2] {
    let measure = |number| {
        let (changed, start) = (source(&format!("team-{number}"), name, "second"), Instant::now());
        server.request("PUT", &format!("{}/{name}", collection(&changed)), &changed);
        for path in targets.iter().map(|target| format!("/api/v1/namespaces/team-{number}/{target}")) {
            while value_of(&server.request("GET", &path, &Value::Null).1["data"]["value"]) != "second" {
                assert!(start.elapsed() < Duration::from_secs(60), "{path} did not change");
                sleep(Duration::from_millis(10));
            }
        }
        start.elapsed()
    };
    let mut times: Vec<_> = (0..SAMPLES).map(measure).collect();
    times.sort();
    [times[SAMPLES / 2], times[SAMPLES - 1]]
}

fn peak_megabytes(controller: &Controller) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", controller.id())).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next())?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() {
    let Some(server) = installed() else { return };
    populate(&server);
    let program = std::env::var_os("PARBAKE_PROGRAM").map_or(PathBuf::from(PROGRAM), PathBuf::from);
    let (total, start) = (NAMESPACES * PAIRS * 2, Instant::now());
    let controller = Controller::start_program(&program, &server, "");
    while controller.metric(r#"parbake_objects{kind="RuntimeResource",status="Healthy"}"#) != Some(total as f64) {
        assert!(start.elapsed() < Duration::from_secs(600), "it did not converge:\n{}", controller.log());
        sleep(Duration::from_millis(250));
    }
    println!("{total} RuntimeResources Healthy after {:.1?}", start.elapsed());

    let writes = write_requests(&server, &WRITTEN);
    sleep(IDLE);
    println!("write requests in {IDLE:?} of idleness: {}", write_requests(&server, &WRITTEN) - writes);
    let [median, longest] = propagation(&server, "source-0", &["secrets/direct-0".to_owned()], decoded);
    println!("source to target: median {median:.0?}, longest {longest:.0?}");
    let overlaid: Vec<_> = (0..PAIRS).map(|number| format!("configmaps/overlaid-{number}")).collect();
    let [median, longest] =
        propagation(&server, "shared", &overlaid, |value| value.as_str().unwrap_or_default().into());
    println!("source to Overlay to all {PAIRS} targets: median {median:.0?}, longest {longest:.0?}");
    println!("watches: {}", controller.metric("parbake_watches").unwrap_or_default());
    println!("peak resident memory: {:.0} MB", peak_megabytes(&controller).unwrap_or(f64::NAN));
    print!("{}", controller.log());
}
