//! Changes that reach many bundles: components, bundle entries, libraries and warnings.

use crate::support::*;

fn component(repo: &Repo, name: &str, body: &str) {
    let head = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component";
    repo.write(&format!("parts/{name}/kustomization.yaml"), format!("{head}\n{body}\n"));
}

#[test]
fn a_bundles_components_come_before_the_environments_and_reach_its_charts() {
    let repo = Repo::with(&[app("name: plain", "{}"), release("values: {}")]);
    repo.chart("site", "{}", &app("name: charted", "{}"));
    repo.bundle("other", &[app("name: other", "{}")]);
    component(&repo, "own", "commonAnnotations: {team: shop, tier: test}\nresources: [extra.yaml]");
    repo.write("parts/own/extra.yaml", app("name: extra", "{}"));
    component(&repo, "live", "commonAnnotations: {tier: live}");
    repo.project(
        "bundles: [bundles/*, {path: bundles/shop, components: [parts/own]}]\n\
         environments: [{name: live, components: ['parts/{env}']}]",
    );
    let found = repo.render("");
    assert_eq!(found.0.len(), 4);
    for (name, team) in [("plain", Some("shop")), ("charted", Some("shop")), ("extra", Some("shop")), ("other", None)] {
        let annotations = &found.get("App", name)["metadata"]["annotations"];
        assert_eq!((annotations["team"].as_str(), annotations["tier"].as_str()), (team, Some("live")), "{name}");
    }
}

#[test]
fn a_components_patch_must_match_in_one_bundle() {
    let repo = Repo::with(&[app("name: a", "{size: 1}")]);
    repo.bundle("other", &[app("name: b", "{size: 1}")]);
    repo.project("bundles: [bundles/*]\ndefaults: {components: [parts/size]}");
    let patch = |name| {
        format!("patches:\n- target: {{name: {name}}}\n  patch: '[{{\"op\": \"remove\", \"path\": \"/spec/size\"}}]'")
    };
    component(&repo, "size", &patch("b"));
    assert!(!repo.run("render", 0).stderr.contains("unmatched-patch"));
    component(&repo, "size", &patch("c"));
    assert_mentions(&repo.run("render", 0).stderr, &["unmatched-patch", "parts/size/kustomization.yaml:4"]);
}

#[test]
fn a_bundles_namespace_goes_only_where_one_is_missing() {
    let repo = Repo::new();
    let maps = [core("ConfigMap", "name: a", ""), core("ConfigMap", "name: b, namespace: own", "")];
    repo.write("apps/live/all.yaml", maps.concat() + &core("Namespace", "name: store", ""));
    repo.project("bundles: [{path: 'apps/{env}', name: apps, namespace: store}]\nenvironments: [{name: live}]");
    repo.run("render", 0);
    for file in ["configmap_store_a", "configmap_own_b", "namespace_store"] {
        assert!(repo.path(&format!("rendered/live/apps/{file}.yaml")).is_file(), "{file}");
    }
}

#[test]
fn templates_load_a_library_by_its_directorys_name() {
    let repo =
        Repo::with(&["#@ load(\"@common:sizes.star\", \"large\")\n".to_owned(), app("name: a", "\n  size: #@ large")]);
    repo.write("lib/common/sizes.star", "large = 8\n");
    repo.project("bundles: [bundles/*]\ndefaults: {libraries: [lib/common]}");
    assert_eq!(repo.render("").spec("a")["size"], 8);
}

#[test]
fn warnings_are_allowed_by_code_and_bundle() {
    let repo = Repo::with(&[core("ConfigMap", "name: a", ""), "---\nnote: text\n".to_owned()]);
    assert_mentions(&repo.run("render --warnings deny", 2).stderr, &["not-a-resource", "warnings.allow"]);
    repo.bundle("other", &[core("Namespace", "name: old", "")]);
    let allow = |entries| {
        repo.project(&format!("bundles: [bundles/*]\ndefaults: {{warnings: {{deny: true, allow: [{entries}]}}}}"))
    };
    allow("{code: not-a-resource, bundle: other}");
    repo.fails(&["not-a-resource"]);
    allow("not-a-resorce");
    repo.fails(&["did you mean `not-a-resource`?"]);
    allow("{code: not-a-resource, bundle: shop}, risky-removal");
    repo.run("render", 0);
    repo.bundle("other", &[core("Namespace", "name: new", "")]);
    assert!(!repo.run("render", 0).stderr.contains("warning"));
}

#[test]
fn diff_shows_a_move_with_version_labels_last() {
    let web = |version, size| {
        app(&format!("name: web, labels: {{helm.sh/chart: web-{version}}}"), &format!("{{size: {size}, word: same}}"))
    };
    let repo = Repo::with(&[web(1, 4), app("name: stays", "{}")]);
    repo.run("render", 0);
    repo.shop(&[app("name: stays", "{}")]);
    repo.bundle("front", &[web(2, 1)]);
    let run = repo.run("diff", 1);
    assert_mentions(&run.stderr, &["0 added, 0 changed, 0 removed, 1 moved"]);
    assert_mentions(&run.stdout, &["(moved from shop)", "spec.size"]);
    assert!(run.stdout.find("spec.size") < run.stdout.find("web-2") && !run.stdout.contains("same"), "{}", run.stdout);
    let json: Value = serde_json::from_str(&repo.run("diff --format json", 1).stdout).unwrap();
    assert_eq!(
        (&json["summary"]["removed"], &json["resources"][0]["movedFrom"]["bundle"]),
        (&1.into(), &"shop".into())
    );
}

#[test]
fn explain_follows_a_data_value_to_its_file_and_hides_a_secrets() {
    let line = "\n  word: #@ data.values.login.word.upper()";
    let secret = core("Secret", "name: s", "stringData:\n  word: #@ data.values.other");
    let repo = Repo::with(&["#@ load(\"@ytt:data\", \"data\")\n".to_owned(), app("name: a", line), secret]);
    repo.write("bundles/shop/values.yaml", "#@data/values\n---\nlogin: {word: first}\nother: none\n");
    repo.write("live.yaml", format!("login:\n  word: second\nother: {CANARY}\n"));
    repo.project("bundles: [bundles/*]\ndefaults: {values: [live.yaml]}");
    assert_mentions(&repo.run("explain App/a spec.word", 0).stdout, &["values: login.word = \"second\"  (live.yaml:2"]);
    assert_no_leak(&repo.run("explain Secret/s stringData.word", 0).stdout);
}
