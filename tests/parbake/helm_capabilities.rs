//! What a chart learns through `.Capabilities`.

use crate::helm::{crd_of_app, map, set_up};
use crate::support::*;

const HAS_APP: &str = "{{ .Capabilities.APIVersions.Has `shop.example/v1/App` }}";

fn operator(repo: &Repo, template: &str) {
    repo.chart("operator", "", template);
    repo.bundle("operator", &[release("").replace("site", "operator").replace("demo", "operator")]);
}

fn shown(repo: &Repo, flags: &str) -> Value {
    repo.render(flags).get("ConfigMap", "a")["data"]["v"].clone()
}

#[test]
fn a_chart_sees_the_version_with_its_suffix_and_only_the_apis_that_it_serves() {
    let facts = "{{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has `policy/v1beta1` }}";
    let repo = set_up(&map("a", &format!("v: {facts}")), "");
    for (version, expected) in [("v1.33.2-gke.100", "v1.33.2-gke.100 false"), ("'1.20'", "v1.20.0 true")] {
        repo.configure(&format!("defaults: {{kubeVersion: {version}, helm: 4}}"));
        assert_eq!(shown(&repo, ""), expected);
    }
}

#[test]
fn a_chart_sees_the_crds_of_other_releases_in_any_part_of_a_render() {
    for question in [HAS_APP, "{{ has `shop.example/v1` .Capabilities.APIVersions }}"] {
        let repo = set_up(&map("a", &format!("v: '{question}'")), "");
        assert_eq!(shown(&repo, ""), "false");
        operator(&repo, &crd_of_app("CustomResourceDefinition"));
        assert_eq!([shown(&repo, ""), shown(&repo, "--bundle shop")], ["true"; 2]);
    }
}

#[test]
fn a_chart_that_needs_the_crd_of_another_may_fail_without_it() {
    let guard = "{{ if not (.Capabilities.APIVersions.Has `shop.example/v1`) }}{{ fail `no operator` }}{{ end }}\n";
    let repo = set_up(&(guard.to_owned() + &app("name: one", "{}")), "");
    repo.fails(&["no operator"]);
    operator(&repo, &crd_of_app("CustomResourceDefinition"));
    assert_eq!(repo.render("").get("App", "one")["metadata"]["namespace"], Value::Null);
}

#[test]
fn a_release_never_sees_its_own_crds() {
    let guarded = format!(
        "{{{{ if not (.Capabilities.APIVersions.Has `shop.example/v1`) }}}}\n{}{{{{ end }}}}",
        crd_of_app("CustomResourceDefinition")
    );
    let repo = set_up(&map("a", &format!("v: '{HAS_APP}'")), "");
    operator(&repo, &guarded);
    let kinds = "kinds: [{apiVersion: shop.example/v1, kind: App, plural: apps, namespaced: false}]";
    repo.facts(&[object("parbake.dev/v1alpha1", "ClusterFacts", "name: cluster", &format!("spec: {{{kinds}}}"))]);
    assert_eq!(repo.render("").names(), ["CustomResourceDefinition/apps.shop.example", "ConfigMap/a"]);
    assert_eq!(shown(&repo, ""), "true");
}

#[test]
fn a_failed_release_still_counts_with_the_crds_that_it_has_deployed() {
    let repo = set_up(&map("a", &format!("v: '{HAS_APP}'")), "");
    operator(&repo, &crd_of_app("CustomResourceDefinition"));
    repo.run("render", 0);
    let before = repo.output();
    operator(&repo, "{{ fail `broken` }}");
    repo.run("render --keep-going", 2);
    repo.run("render --bundle shop", 0);
    assert_eq!(repo.output(), before);
    assert_mentions(&repo.run("render --stdout --bundle shop", 2).stderr, &["broken"]);
}

#[test]
fn a_crd_that_appears_too_late_to_be_seen_gets_a_warning() {
    let repo = set_up(&map("a", &format!("v: '{HAS_APP}'")), "");
    let other = crd_of_app("CustomResourceDefinition").replace("shop.example", "base.example");
    repo.chart("base", "", &other);
    repo.bundle("base", &[release("").replace("site", "base").replace("demo", "base")]);
    let crd = crd_of_app("CustomResourceDefinition");
    operator(&repo, &format!("{{{{ if .Capabilities.APIVersions.Has `base.example/v1` }}}}\n{crd}{{{{ end }}}}"));
    assert_mentions(&repo.run("render", 0).stderr, &["unseen-crd", "shop.example/v1/App"]);
}
