//! Values that change or are lost, and the workloads that read them.

use std::process::Command;

use crate::controller_support::{Cluster, Controller, Namespace, SOURCE, copy, decoded, installed};
use crate::support::{CANARY, Repo, Value, assert_mentions, core, documents, json, object};

/// A Secret for each name in `secrets`, with all of the values under `auth`.
const TEMPLATE: &str = "{{ range .Values.secrets }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ . }}}
stringData: {{ toJson $.Values.auth }}
{{ end }}";

/// The release `shop`. `more` are further objects of its bundle.
fn rendered(here: &Namespace, secrets: &str, runtime: &str, more: &[String]) -> String {
    let repo = Repo::new();
    repo.chart("site", "secrets: []\nauth: {}", TEMPLATE);
    let spec =
        format!("spec: {{chart: {{path: charts/site}}, values: {{secrets: [{secrets}]}}, runtime: {{{runtime}}}}}");
    here.render_in(&repo, &[&[object("parbake.dev/v1alpha1", "HelmRender", "name: shop", &spec)], more].concat())
}

const PASSWORDS: &str = "auth.root: {generate: {}}, auth.user: {generate: {}}";

fn until_all(here: &Namespace, secrets: &[&str], status: &str, words: &str) {
    for name in secrets {
        here.until_status(&format!("runtimeresources/secret-{name}"), status, words);
    }
}

#[test]
fn a_lost_secret_of_generated_values_changes_nothing_until_somebody_decides() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("lost");
    here.apply(&rendered(&here, "db, api", PASSWORDS, &[]));
    until_all(&here, &["db", "api"], "Healthy", "");
    let targets = || ["secrets/db", "secrets/api"].map(|name| here.get(name));
    let (before, mut backup, root) = (targets(), here.get("secrets/shop-generated"), here.secret("db", "root"));

    here.kubectl("delete secret shop-generated");
    until_all(&here, &["db", "api"], "Unhealthy", "Secret lost/shop-generated is lost");
    // A new object of the release has lost nothing itself, but the others would take what it made.
    here.apply(&rendered(&here, "db, api, jobs", PASSWORDS, &[]));
    until_all(&here, &["jobs"], "Unhealthy", "is lost");
    assert_eq!((targets(), here.get("secrets/shop-generated")), (before.clone(), Value::Null));
    let advice = here.until_event("secret-db", "SecretLost", "restore it from a backup");

    backup["metadata"].as_object_mut().unwrap().retain(|key, _| ["name", "labels", "annotations"].contains(&&**key));
    here.apply(&backup.to_string());
    until_all(&here, &["db", "api", "jobs"], "Healthy", "");
    assert_eq!((targets(), here.secret("jobs", "root")), (before, root.clone()));

    let user = here.secret("db", "user");
    here.kubectl(r#"patch secret shop-generated --type merge --patch {"data":{"auth.user":null}}"#);
    let rotated = here.until("secrets/db", |found| decoded(&found["data"]["user"]) != user);
    here.until_field("secrets/api", "/data", rotated["data"].clone());
    assert_eq!(here.secret("db", "root"), root);
    here.until_event("secret-db", "Rotated", "Secret lost/db");
    assert_mentions(&here.kubectl("get events"), &["Secret lost/shop-generated has a new value under `auth.user`"]);

    here.kubectl("delete secret shop-generated");
    until_all(&here, &["db"], "Unhealthy", "is lost");
    for command in advice.split("kubectl ").skip(1) {
        cluster.server.kubectl(command.trim_end_matches([' ', '&']), "");
    }
    let afresh = here.until("secrets/db", |found| decoded(&found["data"]["root"]) != root);
    here.until_field("secrets/jobs", "/data", afresh["data"].clone());
    until_all(&here, &["db", "api", "jobs"], "Healthy", "");
    [root, user, here.secret("db", "root")].iter().for_each(|password| cluster.assert_silent_on(password));
}

#[test]
fn a_first_generated_value_is_not_taken_for_a_lost_one() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("first-value");
    here.set_source("selected");
    here.apply(&rendered(&here, "db", &format!("auth.root: {SOURCE}"), &[]));
    until_all(&here, &["db"], "Healthy", "");
    here.apply(&rendered(&here, "db", PASSWORDS, &[]));
    until_all(&here, &["db"], "Healthy", "");
    assert_eq!(here.secret("db", "root"), here.secret("shop-generated", "auth.root"));

    // Once nothing uses the values any more, a release of that name starts anew.
    let root = here.secret("db", "root");
    here.kubectl("delete runtimeresource/secret-db secret/shop-generated");
    here.until("secrets/db", Value::is_null);
    here.apply(&rendered(&here, "db", PASSWORDS, &[]));
    until_all(&here, &["db"], "Healthy", "");
    assert_ne!(here.secret("db", "root"), root);
}

#[test]
fn url_escape_of_a_runtime_only_value_is_done_in_the_cluster() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("escaping");
    let computed = r#"
    auth.url: '"db://{}:{}@host".format(url_escape("é " + get("auth.user")), url_escape(get("auth.root")))'
    auth.nested: '"https://proxy/?to=" + url_escape(get("auth.url"))'"#;
    let spec = format!("spec:\n  charts: [site]\n  computed:{computed}");
    let policy = object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &spec);
    let runtime = format!("auth.root: {SOURCE}, auth.user: {{generate: {{}}}}");
    here.apply(&rendered(&here, "db", &runtime, &[policy]));
    for (password, once, twice) in
        [("a/b@c", "a%2Fb%40c", "a%252Fb%2540c"), ("\"+ ~", "%22%2B%20~", "%2522%252B%2520~")]
    {
        here.set_source(password);
        here.until("secrets/db", |found| decoded(&found["data"]["root"]) == password);
        let user = here.secret("db", "user");
        assert_eq!(here.secret("db", "url"), format!("db://%C3%A9%20{user}:{once}@host"));
        let nested = format!("https://proxy/?to=db%3A%2F%2F%25C3%25A9%2520{user}%3A{twice}%40host");
        assert_eq!(here.secret("db", "nested"), nested);
    }
    cluster.assert_silent_on("a%2Fb%40c");
}

fn workload(kind: &str, name: &str, restart_on: &str) -> String {
    let annotations = if restart_on.is_empty() { json!({}) } else { json!({"parbake.dev/restart-on": restart_on}) };
    let pod = "{metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}";
    let spec = format!("spec: {{selector: {{matchLabels: {{app: web}}}}, template: {pod}}}");
    object("apps/v1", kind, &format!("name: {name}, annotations: {annotations}"), &spec)
}

fn login(metadata: &str, more: &str) -> String {
    core("Secret", &format!("name: login, {metadata}"), &format!("stringData: {{value: {SOURCE}, {more}}}"))
}

/// Each change of a pod template is a roll, and raises the generation.
fn rolls(here: &Namespace, workload: &str) -> i64 {
    here.get(workload)["metadata"]["generation"].as_i64().unwrap() - 1
}

fn may(here: &Namespace, request: &str) -> bool {
    let account = format!("system:serviceaccount:{}:parbake-secret-login", here.name);
    let mut command = Command::new("kubectl");
    command.env("KUBECONFIG", here.server.kubeconfig()).env("HOME", here.server.kubeconfig().parent().unwrap());
    command.args(["auth", "can-i", "--namespace", here.name, "--as", &account]).args(request.split(' '));
    command.output().unwrap().status.success()
}

#[test]
fn a_workload_is_rolled_once_for_each_change_of_data() {
    let Some(cluster) = Cluster::shared() else { return };
    let here = cluster.namespace("restarts");
    let workloads = [
        workload("Deployment", "web", "login"),
        workload("StatefulSet", "store", "ConfigMap/other, secret/login"),
        workload("Deployment", "bystander", ""),
    ];
    let deploy = |login: String| {
        here.deploy(&[&workloads[..], &[login]].concat());
        until_all(&here, &["login"], "Healthy", "");
    };
    let counts = || ["deployments/web", "statefulsets/store", "deployments/bystander"].map(|name| rolls(&here, name));
    here.set_source("one");
    deploy(login("", "extra: x"));
    deploy(login("labels: {team: shop}", "extra: x"));
    here.kubectl(r#"patch secret login --patch {"stringData":{"value":"edited"}}"#);
    here.until_event("secret-login", "Repaired", "put back");
    assert_eq!(counts(), [0, 0, 0], "neither a creation, a label nor a repair is a rotation");

    here.set_source(CANARY);
    here.until_event("secret-login", "Restarted", "Deployment restarts/web, StatefulSet restarts/store");
    assert_eq!((counts(), here.secret("login", "value")), ([1, 1, 0], CANARY.to_owned()));
    deploy(login("", "extra: x"));
    assert_eq!(counts(), [1, 1, 0], "a sync does not undo or repeat the roll");
    deploy(login("", ""));
    assert_eq!(counts(), [2, 2, 0], "a key was removed");

    let requests =
        ["patch deployment/web", "patch deployment/bystander", "get deployment/web", "delete deployment/web"];
    assert_eq!(requests.map(|request| may(&here, request)), [true, false, false, false]);
    cluster.assert_silent_on(CANARY);
}

/// One test, since it needs a controller to itself.
#[test]
fn a_new_process_finishes_a_roll_starts_none_and_knows_a_lost_secret() {
    let Some(server) = installed() else { return };
    let here = Namespace::create(&server, "interrupted");
    let workloads = ["web", "absent"].map(|name| workload("Deployment", name, "login, copy"));
    let manifests = rendered(&here, "db", PASSWORDS, &[&workloads[..], &[login("", ""), copy("name: copy")]].concat());
    here.set_source("one");
    here.apply(&manifests);
    here.kubectl("delete deployment absent");
    let controller = Controller::start(&server, "");
    until_all(&here, &["login", "db"], "Healthy", "");
    here.until_status("runtimeresources/configmap-copy", "Healthy", "");

    let mut role = documents(&manifests)
        .into_iter()
        .find(|object| object["kind"] == "Role" && object["metadata"]["name"] == "parbake-secret-login")
        .unwrap();
    role["rules"].as_array_mut().unwrap().retain(|rule| rule["resources"][0] != "deployments");
    here.apply(&role.to_string());
    server.wait_until("the rule is gone", || !may(&here, "patch deployment/web"));
    here.set_source("two");
    until_all(&here, &["login"], "Unhealthy", "cannot restart Deployment interrupted/");
    here.until_event("configmap-copy", "Restarted", "Rolling Deployment interrupted/web");
    assert_eq!((here.secret("login", "value"), rolls(&here, "deployments/web")), ("two".to_owned(), 1));
    assert!(controller.terminate().success());

    // As after a restore from a backup that lacks the Secret: the target is there, and no status is.
    let before = here.get("secrets/db");
    here.kubectl("delete secret shop-generated");
    here.kubectl(r#"patch runtimeresource secret-db --subresource status --type merge --patch {"status":null}"#);
    here.apply(&manifests);
    let controller = Controller::start(&server, "");
    until_all(&here, &["login"], "Healthy", "");
    until_all(&here, &["db"], "Unhealthy", "is lost");
    let turns = r#"parbake_objects{kind="RuntimeResource",status="Healthy"}"#;
    server.wait_until("all have had their turn", || controller.metric(turns) == Some(2.0));
    assert_eq!([rolls(&here, "deployments/web"), rolls(&here, "deployments/absent")], [2, 1]);
    assert_eq!(here.get("secrets/db"), before);
}
