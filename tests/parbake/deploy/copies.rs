//! Identical copies and hook twins are one object, in the output and for selectors.

use crate::support::*;

const READER: &str = "{v: {selector: {kind: ConfigMap, name: c, path: data.a}}}";

fn map(annotations: &str, value: &str) -> String {
    core(
        "ConfigMap",
        &format!("name: c, namespace: edge, annotations: {{{annotations}}}"),
        &format!("data: {{a: {value}}}"),
    )
}

fn named_release(name: &str, spec: &str) -> String {
    release(spec).replace("name: demo", &format!("name: {name}"))
}

#[test]
fn copies_in_one_bundle_are_written_and_selected_once() {
    let reordered = "---\ndata: {a: b}\nkind: ConfigMap\napiVersion: v1\nmetadata: {namespace: edge, name: c}\n";
    let repo = Repo::with(&[map("", "b"), reordered.to_owned(), app("name: r", READER)]);
    assert_eq!(repo.render("").names(), ["ConfigMap/c", "App/r"]);
    assert_eq!(repo.render("").spec("r")["v"], "b");

    let linked = app("name: a, labels: {parbake.dev/overlay: o}", "{v: 1}");
    repo.shop(&[linked.clone(), linked, overlay("o", "{}", "v: 2"), overlay("o", "{}", "v: 2")]);
    assert_eq!(repo.render("").spec("a")["v"], 2);
}

#[test]
fn copies_may_become_equal_only_when_rendered() {
    let repo = Repo::with(&[map("", "b"), app("name: r", READER), app("name: r", "{v: b}")]);
    assert_eq!(repo.render("").names(), ["ConfigMap/c", "App/r"]);
    repo.shop(&[map("", "b"), app("name: r", READER), app("name: r", "{v: c}")]);
    repo.fails(&["App r is in this bundle twice"]);
}

#[test]
fn the_namespace_of_a_cluster_scoped_kind_does_not_make_another_object() {
    let role = |namespace: &str, rules: &str| {
        object("rbac.authorization.k8s.io/v1", "ClusterRole", &format!("name: a, namespace: {namespace}"), rules)
    };
    let repo = Repo::with(&[role("one", "rules: []"), role("two", "rules: []")]);
    assert_eq!(repo.render("").names(), ["ClusterRole/a"]);
    repo.shop(&[role("one", "rules: []"), role("two", "rules: [{verbs: [get]}]")]);
    repo.fails(&["duplicate-resource"]);
}

#[test]
fn copies_in_other_bundles_are_one_match_if_they_render_alike() {
    let repo = Repo::with(&[app("name: r", READER)]);
    let source = |value: &str| app("name: source", &format!("{{v: {value}}}"));
    let indirect = map("", "{selector: {kind: App, name: source, path: spec.v}}");
    repo.bundle("one", &[indirect.clone(), source("b")]);
    repo.bundle("two", &[indirect.clone(), source("b")]);
    repo.bundle("early", &[map("argocd.argoproj.io/hook: PreSync", "other")]);
    assert_eq!(repo.render("--bundle shop").spec("r")["v"], "b");
    repo.bundle("two", &[indirect, source("c")]);
    repo.fails(&["ambiguous"]);
}

#[test]
fn an_overlay_that_two_bundles_hold_is_one_candidate() {
    let repo = Repo::with(&[app("name: a, labels: {parbake.dev/overlay: o}", "{v: 1}")]);
    ["one", "two"].iter().for_each(|bundle| repo.bundle(bundle, &[overlay("o", "{}", "v: 2")]));
    assert!(!repo.run("render", 0).stderr.contains("unused-overlay"));
    assert_eq!(repo.render("").spec("a")["v"], 2);
}

#[test]
fn the_index_names_every_release_that_made_an_object() {
    let Some(_) = tool("helm") else { return };
    let spec = "spec: {charts: [site], extendable: [tag]}";
    let policy = object("parbake.dev/v1alpha1", "OverridePolicy", "name: p", spec);
    let east = named_release("east", "values: {size: 1}");
    let repo = Repo::with(&[policy.clone(), east.clone(), named_release("west", "values: {size: 2}"), map("", "b")]);
    repo.chart("site", "", &(map("", "b") + &core("ConfigMap", "name: '{{ .Release.Name }}'", "")));
    let owners =
        r#"configmap_edge_c.yaml	{"for":["parbake.dev/HelmRender/edge/east","parbake.dev/HelmRender/edge/west"]}"#;
    for _ in 0..2 {
        repo.run("render", 0);
        assert_mentions(&repo.read("rendered/live/shop/.parbake-index"), &[owners]);
    }
    repo.shop(&[policy, east, named_release("west", "values: {size: {selector: {kind: App, name: absent}}}")]);
    repo.run("render --keep-going", 3);
    assert_mentions(&repo.read("rendered/live/shop/.parbake-index"), &[owners]);
}

#[test]
fn a_lasting_object_wins_over_its_hook_twins() {
    let twins = [map("helm.sh/hook: pre-install", "x"), map("argocd.argoproj.io/hook: PostSync", "z"), map("", "b")];
    let repo = Repo::with(&[twins.concat(), app("name: r", READER)]);
    let assert_lasting_wins = || {
        assert_mentions(&repo.run("render", 0).stderr, &["dropped-hook"]);
        let rendered = repo.render("");
        assert_eq!([&rendered.get("ConfigMap", "c")["data"]["a"], &rendered.spec("r")["v"]], ["b", "b"]);
    };
    assert_lasting_wins();
    let Some(_) = tool("helm") else { return };
    for (authored, charted) in [(String::new(), twins.concat()), (twins[0].clone(), twins[2].clone())] {
        repo.chart("site", "", &charted);
        repo.shop(&[authored, release(""), app("name: r", READER)]);
        assert_lasting_wins();
    }
}

#[test]
fn hooks_that_differ_only_in_their_events_run_on_all_of_them() {
    let repo = Repo::with(&[map("helm.sh/hook: pre-upgrade", "b"), map("helm.sh/hook: post-install", "b")]);
    let rendered = repo.render("");
    assert_eq!(rendered.get("ConfigMap", "c")["metadata"]["annotations"]["helm.sh/hook"], "post-install,pre-upgrade");
    repo.shop(&[map("helm.sh/hook: pre-upgrade", "b"), map("helm.sh/hook: post-install", "c")]);
    repo.fails(&["duplicate-resource"]);
}

#[test]
fn names_that_would_clash_come_from_generate_name() {
    let hook = |stem: &str| {
        app(&format!("generateName: {stem}-, labels: {{name: till}}, annotations: {{helm.sh/hook: pre-install}}"), "{}")
    };
    let repo = Repo::with(&[hook("seed"), hook("seed")]);
    assert_eq!(repo.render("").names(), ["App/till"]);
    repo.write("bundles/shop/more.yaml", hook("warm"));
    assert_eq!(repo.render("").names(), ["App/seed", "App/warm"]);
    repo.write("bundles/shop/more.yaml", app("name: till", "{}"));
    assert_eq!(repo.render("").names(), ["App/seed", "App/till"]);
    repo.write("bundles/shop/other.yaml", app("name: seed", "{}"));
    repo.fails(&["App seed is in this bundle twice"]);
}
