//! The Overlay kind and its two labels.

use crate::support::*;

const ADDRESS: &str = "{ip: {selector: {kind: Service, name: cache, path: spec.clusterIP}}}";
const SET_HOST: &str = "host: #@ data.values.ip";

fn target(mode: &str) -> String {
    app(
        &format!("name: web, labels: {{parbake.dev/overlay: wiring, parbake.dev/overlay-apply: {mode}}}"),
        "{host: unset}",
    )
}

fn cache() -> String {
    core("Service", "name: cache", "spec: {clusterIP: 10.4.0.9}")
}

fn status_of<'r>(report: &'r Value, kind: &str) -> (&'r str, &'r str) {
    let entry = report["resources"].as_array().unwrap().iter().find(|entry| entry["kind"] == kind).unwrap();
    (entry["status"].as_str().unwrap(), entry["message"].as_str().unwrap())
}

#[test]
fn an_eager_target_waits_and_then_takes_the_overlay() {
    let repo = Repo::with(&[overlay("wiring", ADDRESS, SET_HOST), target("eager")]);
    let report = repo.report(3);
    assert_eq!(status_of(&report, "Overlay"), ("Busy", "Waiting for values: [ip]"));
    assert!(matches!(status_of(&report, "App"), ("Busy", message) if message.starts_with("Waiting for overlay:")));
    repo.facts(&[cache()]);
    assert_eq!(status_of(&repo.report(0), "App"), ("Healthy", "Overlay applied successfully"));
    let rendered = repo.render("");
    assert_eq!(rendered.names(), ["App/web"]);
    assert_eq!(rendered.spec("web")["host"], "10.4.0.9");
    assert_eq!(
        rendered.get("App", "web")["metadata"],
        json!({"name": "web", "annotations": {"parbake.dev/overlay-applied": "wiring"}})
    );
}

#[test]
fn a_lazy_target_goes_ahead_but_never_back() {
    let repo = Repo::with(&[overlay("wiring", ADDRESS, SET_HOST), target("lazy")]);
    assert_mentions(&repo.run("render", 0).stderr, &["warning[base-configuration]: Deployed with base configuration"]);
    assert_eq!(repo.render("").spec("web")["host"], "unset");
    repo.facts(&[cache()]);
    repo.run("render", 0);
    repo.facts(&[]);
    repo.waits(&["Waiting for overlay", "its output has the Overlay applied"]);

    let file = "rendered/live/shop/app_web.yaml";
    repo.write(
        file,
        repo.read(file).replace("  host: 10.4.0.9\n", "<<<<<<< ours\n  host: a\n=======\n  host: b\n>>>>>>> theirs\n"),
    );
    repo.waits(&["Waiting for overlay"]);
}

#[test]
fn a_missing_overlay_is_named_with_the_nearest_label() {
    Repo::with(&[overlay("wirings", "{}", "host: x"), target("eager")]).waits(&[
        "Waiting for overlay",
        "labelled `wirings`?",
        "unused-overlay",
    ]);
}

#[test]
fn the_own_bundles_overlay_comes_first_and_two_candidates_are_an_error() {
    let repo = Repo::with(&[target("eager")]);
    repo.bundle("first", &[overlay("wiring", "{}", "host: first")]);
    assert_eq!(repo.render("--bundle shop").spec("web")["host"], "first");
    repo.bundle("second", &[overlay("wiring", "{}", "host: second")]);
    repo.fails(&["2 Overlays are labelled `wiring`", "bundles/second/all.yaml"]);
    repo.shop(&[target("eager"), overlay("wiring", "{}", "host: own")]);
    assert_eq!(repo.render("").spec("web")["host"], "own");
}

#[test]
fn literals_are_text_as_typed() {
    let data = "{a: {value: 5000}, b: {value: 1.10}, c: {value: 0123}, d: {value: yes}, e: {value: '[1]', as: yaml}}";
    let repo = Repo::with(&[
        overlay("wiring", data, "#@overlay/replace\nhost: #@ [data.values[key] for key in data.values]"),
        target("eager"),
    ]);
    assert_eq!(repo.render("").spec("web")["host"], json!(["5000", "1.10", "0123", "yes", [1]]));
}

#[test]
fn a_failing_template_points_at_its_authored_line_in_each_overlay() {
    let repo = Repo::with(&[overlay("wiring", "{}", "hots: x"), target("lazy")]);
    repo.bundle("other", &[target("eager"), overlay("wiring", "{}", "hots: x")]);
    repo.fails(&["Failed to apply overlay:", "bundles/shop/all.yaml:11", "bundles/other/all.yaml:16", "hots: x"]);
    assert_eq!(status_of(&repo.report(2), "App").0, "Unhealthy");
}

#[test]
fn matching_a_selector_gets_advice() {
    let web =
        app("name: web, labels: {parbake.dev/overlay: wiring}", "{values: {selector: {kind: ConfigMap, name: c}}}");
    let source = core("ConfigMap", "name: c", "data: {a: b}");
    Repo::with(&[overlay("wiring", "{}", "values:\n  selector:\n    name: other"), web, source])
        .fails(&["overlays see the resolved spec"]);
}

#[test]
fn selector_and_patch_merges_into_the_selected_value() {
    let template = "host:\n  selector: {kind: ConfigMap, name: c, path: data.base}\n  #@overlay/replace\n  patch: |\n    cache:\n      ip: #@ data.values.ip\n    tags: [new]";
    let source = core("ConfigMap", "name: c", "data: {base: '{cache: {ip: none, ttl: 5}, tags: [old], keep: 1}'}");
    let repo = Repo::with(&[overlay("wiring", ADDRESS, template), target("eager"), source.clone()]);
    repo.facts(&[cache()]);
    assert_eq!(
        repo.render("").spec("web")["host"],
        json!({"cache": {"ip": "10.4.0.9", "ttl": 5}, "tags": ["new"], "keep": 1})
    );
    repo.shop(&[overlay("wiring", ADDRESS, &template.replace("values.ip", "values.pi")), target("eager"), source]);
    repo.fails(&["Failed to apply overlay", "all.yaml:16"]);
    repo.shop(&[
        overlay("wiring", "{}", "host:\n  selector:\n    kind: ConfigMap\n    name: #@ 'c'\n  patch: 'a: 1'"),
        target("eager"),
    ]);
    repo.fails(&["must be literal"]);
}

#[test]
fn the_whole_resource_can_change_but_not_its_identity() {
    let scoped = |body| overlay("wiring", "{}", body).replace("spec:\n  data", "spec:\n  scope: resource\n  data");
    let repo = Repo::with(&[
        scoped("metadata:\n  labels:\n    #@overlay/match missing_ok=True\n    tier: edge"),
        target("eager"),
    ]);
    assert_eq!(repo.render("").get("App", "web")["metadata"]["labels"], json!({"tier": "edge"}));
    repo.shop(&[scoped("metadata:\n  name: other"), target("eager")]);
    repo.fails(&["changes `metadata.name`", "all.yaml:13"]);
}

#[test]
fn an_overlay_may_read_its_targets_status_but_not_its_spec() {
    let reading =
        |path| overlay("wiring", &format!("{{ip: {{selector: {{kind: App, name: web, path: {path}}}}}}}"), SET_HOST);
    let repo = Repo::with(&[reading("status.ip"), target("eager")]);
    repo.facts(&[app("name: web", "{}\nstatus: {ip: 10.0.0.2}")]);
    assert_eq!(repo.render("").spec("web")["host"], "10.0.0.2");
    repo.shop(&[reading("spec.host"), target("eager")]);
    repo.fails(&["cycle"]);
}

#[test]
fn malformed_overlays_are_explained() {
    let refused = |resources: &[String], phrases| Repo::with(resources).fails(phrases);
    refused(&[overlay("wiring", "{}", "host: x"), target("lasy")], &["eager or lazy", "did you mean `lazy`?"]);
    refused(
        &[overlay("wiring", "{a: {value: x, selector: {kind: Pod, name: p}}, b: {}}", "host: x")],
        &["`a` has both", "`b` has neither"],
    );
    refused(&[overlay("wiring", "{a: {valeu: x}}", "host: x")], &["did you mean `value`?"]);
    refused(&[overlay("wiring", "{}", "host: x").replace("  data:", "  date:")], &["did you mean `data`?"]);
    refused(
        &[overlay("wiring", "{}", "host: x").replace("kind: Overlay", "kind: Overlya")],
        &["did you mean `Overlay`?"],
    );
    refused(
        &[overlay("wiring", "{}", "#@overlay/replace\nhost: {selector: {kind: Pod, name: p}}"), target("eager")],
        &["puts a selector at `spec.host`"],
    );
}

#[test]
fn template_errors_and_logs_never_show_a_secret() {
    let data = "{p: {selector: {kind: Secret, name: s, path: data.p}}}";
    let secret = core("Secret", "name: s", &format!("stringData: {{p: {CANARY}}}"));
    for body in [
        "host: #@ int(data.values.p)",
        "host: #@ fail(data.values.p.upper())",
        "host: #@ fail(data.values.p) if len(data.values.p) > 9 else 1",
    ] {
        assert_no_leak(
            &Repo::with(&[secret.clone(), overlay("wiring", data, body), target("eager")])
                .fails(&["Failed to apply overlay", "all.yaml:16"]),
        );
    }
    let repo = Repo::with(&[
        secret,
        overlay("wiring", data, "#@ print(data.values.p)\nhost: #@ data.values.p[::-1]"),
        target("eager"),
    ]);
    assert_no_leak(&repo.run("render -vv", 0).stderr);
    assert_mentions(&repo.read("rendered/live/shop/.parbake-index"), &[r#"{"secret":["spec.host"]}"#]);
}
