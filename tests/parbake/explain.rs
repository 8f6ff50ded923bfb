//! `explain` and `graph`.

use crate::support::*;

fn wired() -> Repo {
    let data = "{ip: {selector: {kind: App, name: relay, path: spec.ip}}, port: {value: 80}, word: {selector: {kind: Secret, name: s, path: data.w}}}";
    let repo = Repo::with(&[
        overlay("wiring", data, "url: #@ 'http://' + data.values.ip\nword: #@ data.values.word.lower()"),
        app("name: web, labels: {parbake.dev/overlay: wiring}", "{url: unset, word: unset, size: 1}"),
        app("name: relay", "{ip: {selector: {kind: Service, name: cache, path: spec.clusterIP}}}"),
        core("Secret", "name: s", &format!("stringData: {{w: {CANARY}}}")),
    ]);
    repo.facts(&[core("Service", "name: cache", "spec: {clusterIP: 10.4.0.9}")]);
    repo
}

fn explained(repo: &Repo, words: &str) -> Value {
    serde_json::from_str::<Value>(&repo.run(&format!("explain --format json {words}"), 0).stdout).unwrap()["resources"]
        [0]
    .take()
}

fn steps(explanation: &Value) -> Vec<String> {
    let line =
        |step: &Value| format!("{} {} {}:{}", step["depth"], step["step"], step["file"], step["line"]).replace('"', "");
    explanation["steps"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_field_is_traced_through_an_overlay_and_a_chain_of_selectors() {
    let explanation = explained(&wired(), "app/web spec.url");
    assert_eq!(explanation["value"], "http://10.4.0.9");
    let file = "bundles/shop/all.yaml";
    let expected = [
        format!("0 authored {file}:17"),
        format!("0 overlay {file}:11"),
        format!("1 selector {file}:6"),
        format!("2 selector {file}:22"),
        "3 fact facts/all.yaml:5".to_owned(),
    ];
    assert_eq!(steps(&explanation), expected);
    assert_mentions(&wired().run("explain App/web spec.siez", 2).stderr, &["did you mean `size`?"]);
    assert_mentions(&wired().run("explain App/wbe", 2).stderr, &["did you mean `App/web`?"]);
}

#[test]
fn a_resource_shows_both_specs_with_secrets_hidden() {
    let repo = wired();
    let explanation = explained(&repo, "App/web .");
    assert_eq!(
        (&explanation["runtimeSpec"]["url"], &explanation["afterOverlay"]["word"]),
        (&json!("unset"), &json!("(hidden)"))
    );
    for words in ["App/web", "App/web spec.word", "Secret/s", "Secret/s stringData.w", "Overlay/wiring"] {
        assert_no_leak(&repo.run(&format!("explain {words}"), 0).stdout);
    }
    assert_eq!(explained(&repo, "App/web spec.word --reveal")["value"], CANARY.to_lowercase());
}

#[test]
fn a_waiting_resource_says_what_for() {
    let repo = wired();
    repo.facts(&[]);
    assert_mentions(
        &repo.run("explain App/web", 0).stdout,
        &["Busy: Waiting for overlay", "Waiting for values: [ip]", "there is no Service named `cache`"],
    );
}

#[test]
fn a_dump_reproduces_the_overlay_with_ytt() {
    let repo = wired();
    assert_mentions(&repo.run("explain App/web --dump ../dump", 0).stderr, &["--reveal"]);
    assert_no_leak(&format!("{:?}", tree(&repo.outside("dump"))));
    repo.run("explain App/web --reveal --dump ../dump", 0);
    assert_eq!(documents(&repo.run("ytt -f ../dump", 0).stdout), [repo.render("").spec("web").clone()]);
}

#[test]
fn a_helm_value_is_traced_through_its_layers() {
    let policy = "spec: {charts: [site], nonOverridable: [size], computed: {host: 'get(\"zone\") + \".dev\"'}}";
    let repo = Repo::with(&[
        release("output: values, values: {size: 9, zone: a}, overrides: {zone: b}"),
        object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", policy),
    ]);
    repo.chart("site", "size: 1\n", "");
    assert_mentions(
        &repo.run("explain HelmRender/demo size", 0).stdout,
        &["size blocked in values, by the policy rules", "default: size = 1  (charts/site/values.yaml:1)"],
    );
    assert_mentions(
        &repo.run("explain HelmRender/demo zone", 0).stdout,
        &["zone applied in values", "zone replaced in overrides"],
    );
    assert_mentions(&repo.run("explain HelmRender/demo host", 0).stdout, &["b.dev", "host computed"]);
}

#[test]
fn the_graph_comes_as_a_tree_mermaid_or_dot() {
    let repo = wired();
    repo.facts(&[]);
    let tree = "live\n  App web [Busy]\n  └─ overlay: Overlay wiring [Busy]\n     ├─ ip: App relay [Busy]\n     │  └─ spec.ip: Service named cache [missing]\n     └─ word: Secret s [Healthy]\n";
    assert_eq!(repo.run("graph", 0).stdout, tree);
    assert_mentions(
        &repo.run("graph --format mermaid", 0).stdout,
        &["n0[\"Overlay wiring\"]:::Busy", "n1 -->|\"ip\"| n0"],
    );
    assert_mentions(&repo.run("graph --format dot", 0).stdout, &["n1 -> n0 [label=\"ip\"]"]);
}

#[test]
fn an_item_that_an_overlay_moved_is_followed_by_its_name() {
    let insert = "env:\n#@overlay/match by=overlay.index(0)\n#@overlay/insert before=True\n- {name: new}";
    let repo = Repo::with(&[
        overlay("o", "{}", insert),
        app("name: a, labels: {parbake.dev/overlay: o}", "{env: [{name: old, v: 1}]}"),
    ]);
    for field in ["spec.env[1].v", "spec.env[name=old].v"] {
        assert_eq!(steps(&explained(&repo, &format!("App/a {field}"))), ["0 authored bundles/shop/all.yaml:19"]);
    }
}

#[test]
fn a_literal_that_ends_up_in_a_secret_is_hidden() {
    let target = core("Secret", "name: s, labels: {parbake.dev/overlay: o}", "stringData: {url: unset}");
    let repo = Repo::with(&[
        overlay("o", &format!("{{url: {{value: {CANARY}}}}}"), "stringData:\n  url: #@ data.values.url"),
        target,
    ]);
    for words in ["Secret/s stringData.url --dump ../dump", "Overlay/o"] {
        assert_no_leak(&repo.run(&format!("explain {words}"), 0).stdout);
    }
    assert_no_leak(&repo.read("../dump/values.yml"));
}

#[test]
fn a_part_of_what_is_named_like_a_password_is_hidden() {
    let repo = Repo::with(&[app("name: a", &format!("{{password: {{value: {CANARY}}}, tokens: [{CANARY}]}}"))]);
    for field in ["spec.password.value", "spec.tokens[0]"] {
        assert_no_leak(&repo.run(&format!("explain App/a {field}"), 0).stdout);
        assert_eq!(explained(&repo, &format!("App/a {field} --reveal"))["value"], CANARY);
    }
}

#[test]
fn text_from_a_file_is_printed_as_text() {
    let repo = Repo::new();
    repo.write("bundles/shop/\u{1b}[2J.yaml", app("name: a", r###"{note: "##[error]\u202e"}"###));
    for format in ["text", "json"] {
        let printed = repo.run(&format!("explain App/a spec.note --format {format}"), 0).stdout;
        assert_mentions(&printed, &["2J.yaml", "error]"]);
        assert!(!printed.contains(['\u{1b}', '\u{202e}']) && !printed.contains("##["), "{printed}");
    }
}
