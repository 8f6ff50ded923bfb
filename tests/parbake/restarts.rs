//! `parbake.dev/restart-on`: which workloads a render lets the controller roll.

use crate::support::*;

fn login(metadata: &str) -> String {
    let value = "{selector: {kind: Secret, name: source, path: data.value, runtime: true}}";
    core("Secret", &format!("name: login, {metadata}"), &format!("stringData: {{value: {value}}}"))
}

fn annotated(value: &str) -> String {
    format!("annotations: {{parbake.dev/restart-on: '{value}'}}")
}

fn deployment(metadata: &str, pod_metadata: &str) -> String {
    let pod =
        format!("{{metadata: {{labels: {{app: a}}, {pod_metadata}}}, spec: {{containers: [{{name: a, image: a}}]}}}}");
    object(
        "apps/v1",
        "Deployment",
        metadata,
        &format!("spec: {{selector: {{matchLabels: {{app: a}}}}, template: {pod}}}"),
    )
}

fn web(value: &str) -> String {
    deployment(&format!("name: web, namespace: store, {}", annotated(value)), "")
}

#[test]
fn the_role_covers_just_the_annotated_workloads_of_any_bundle() {
    let repo = Repo::with(&[login("namespace: store")]);
    repo.bundle(
        "apps",
        &[
            web("login"),
            deployment("name: api, namespace: store", &annotated("Secret/login")),
            deployment("name: bystander, namespace: store", ""),
            deployment(&format!("name: far, namespace: other, {}", annotated("login")), ""),
            deployment(&format!("name: mistaken, namespace: store, {}", annotated("ConfigMap/login")), ""),
        ],
    );
    for flags in ["", "--bundle shop"] {
        let rendered = repo.render(flags);
        let workloads = json!([{"kind": "Deployment", "name": "api"}, {"kind": "Deployment", "name": "web"}]);
        assert_eq!(rendered.get("RuntimeResource", "secret-login")["spec"]["restart"], workloads);
        let rule = json!({"apiGroups": ["apps"], "resources": ["deployments"], "resourceNames": ["api", "web"], "verbs": ["patch"]});
        assert_eq!(rendered.get("Role", "parbake-secret-login")["rules"].as_array().unwrap().last(), Some(&rule));
    }
}

#[test]
fn a_workload_in_a_broken_bundle_stays_on_the_list() {
    let repo = Repo::with(&[login("namespace: store")]);
    repo.bundle("apps", &[web("login")]);
    assert!(!repo.run("render", 0).stderr.contains("no-restart"));
    let before = repo.output();
    repo.write("bundles/apps/all.yaml", "a: [");
    repo.run("render --keep-going", 2);
    assert_eq!(repo.output(), before);
    repo.bundle("apps", &[deployment("name: web, namespace: store", "")]);
    repo.run("render", 0);
    assert!(!repo.output().values().any(|text| text.contains("restart") || text.contains("deployments")));
}

#[test]
fn an_annotation_that_would_roll_nothing_gets_a_warning() {
    let plain = core("ConfigMap", "name: plain, namespace: store", "");
    let overlaid = deployment("name: web, namespace: store, labels: {parbake.dev/overlay: late}", "");
    let late =
        "template:\n  metadata:\n    #@overlay/match missing_ok=True\n    annotations: {parbake.dev/restart-on: login}";
    for (resources, words) in [
        (web("logn"), "did you mean `login`?"),
        (web("source"), "no Secret or ConfigMap `source` is rendered beside Deployment store/web"),
        (web("plain"), "ConfigMap store/plain is not Deferred"),
        (web("login plain"), "is not a list of names"),
        (web("Service/login"), "is not a list of names"),
        (web(""), "is not a list of names"),
        (core("ServiceAccount", &format!("name: web, {}", annotated("login")), ""), "cannot roll ServiceAccount"),
        (overlaid + &overlay("late", "{}", late), "an Overlay's change to `parbake.dev/restart-on`"),
        (web("login").replace("restart-on", "restart_on"), "did you mean `parbake.dev/restart-on`?"),
    ] {
        let run = Repo::with(&[login("namespace: store"), plain.clone(), resources]).run("render --stdout", 0);
        assert_mentions(&run.stderr, &[words, "bundles/shop/all.yaml:"]);
        assert!(!run.stdout.contains("restart:"), "{words}");
    }
}
