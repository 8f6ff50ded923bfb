//! HelmRelease.

use super::*;

#[test]
fn values_are_layered_in_flux_order() {
    let data = "{values.yaml: '{b: first, c: first, list: [1, 2]}', more: '{b: second}', one: '7', text: '\"7\"', pair: 'a,b'}";
    let entry = |rest: &str| format!("{{kind: ConfigMap, name: settings, {rest}}}");
    let entries = [
        "",
        "valuesKey: more",
        "valuesKey: absent, optional: true",
        "valuesKey: one, targetPath: d.number",
        "valuesKey: text, targetPath: d.text",
        "valuesKey: pair, targetPath: d.pair, literal: true",
        "valuesKey: one, targetPath: 'list[1]'",
    ];
    let spec = format!("valuesFrom: [{}], values: {{c: inline, size: null}}", entries.map(entry).join(", "));
    let repo = adopted(&[config("shop", "settings", data), helm_release(&spec)]);
    let expected =
        json!({"b": "second", "c": "inline", "d": {"number": 7, "text": "7", "pair": "a,b"}, "list": [1, 7]});
    assert_eq!(values_shown(&repo), expected);
}

#[test]
fn values_files_take_the_place_of_the_defaults() {
    let files = "valuesFiles: [charts/site/small.yaml, charts/site/absent.yaml], sourceRef";
    let repo = adopted(&[helm_release("").replace("sourceRef", files)]);
    repo.write("charts/site/small.yaml", "tiny: true");
    repo.fails(&["there is no values file `charts/site/absent.yaml`", "cluster/all.yaml:5"]);
    set_root(&repo, &[helm_release("").replace("sourceRef", &format!("ignoreMissingValuesFiles: true, {files}"))]);
    assert_eq!(values_shown(&repo), json!({"tiny": true}));
}

#[test]
fn a_password_in_a_values_file_is_written_but_not_shown() {
    let repo = adopted(&[helm_release("").replace("sourceRef", "valuesFiles: [charts/live.yaml], sourceRef")]);
    repo.chart("site", "", &config("shop", "made", "{login: '{{ .Values.password }}', zone: '{{ .Values.zone }}'}"));
    repo.write("charts/live.yaml", format!("password: {CANARY}\nzone: west"));
    let difference = repo.run("diff", 1).stdout;
    assert_mentions(&difference, &["login: (hidden)", "zone: west"]);
    assert_no_leak(&difference);
    repo.run("render", 0);
    assert_eq!(unit(&repo, "helmrelease_shop_web").0[0]["data"]["login"], CANARY);
}

#[test]
fn a_release_is_named_and_placed_as_by_flux() {
    let long = "a".repeat(60);
    let cases = [
        (String::new(), "shop/web"),
        ("targetNamespace: edge".into(), "edge/edge-web"),
        ("targetNamespace: edge, releaseName: own".into(), "edge/own"),
        (format!("releaseName: {long}"), &format!("shop/{}-11ee391211c6", &long[..40])),
    ];
    for (spec, expected) in cases {
        let repo = adopted(&[helm_release(&spec).replace("/v2", "/v2beta1")]);
        repo.run("render", 0);
        let metadata = &unit(&repo, "helmrelease_shop_web").0[0]["metadata"];
        assert_eq!(
            format!("{}/{}", metadata["namespace"].as_str().unwrap(), metadata["name"].as_str().unwrap()),
            expected
        );
    }
}

#[test]
fn post_renderers_reach_hooks_but_not_crds_and_tests_are_dropped() {
    let hook = |name: &str| core("ConfigMap", &format!("name: {name}, annotations: {{helm.sh/hook: {name}}}"), "");
    let patch = "{target: {name: '.*'}, patch: '- {op: add, path: /metadata/labels, value: {post: done}}'}";
    let spec =
        format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}], commonMetadata: {{labels: {{team: a}}}}");
    let repo = adopted(&[helm_release(&spec)]);
    repo.chart("site", "", &(hook("pre-delete") + &hook("test")));
    let names = "names: {kind: Ox, plural: oxen}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";
    let definition = format!("spec: {{group: zoo.example, scope: Cluster, {names}}}");
    repo.write(
        "charts/site/crds/ox.yaml",
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: oxen.zoo.example", &definition),
    );
    repo.run("render", 0);
    let objects = unit(&repo, "helmrelease_shop_web");
    assert_eq!(objects.names(), ["ConfigMap/pre-delete", "CustomResourceDefinition/oxen.zoo.example"]);
    assert_eq!(objects.0[0]["metadata"]["labels"], json!({"post": "done", "team": "a"}));
    assert_eq!(objects.0[1]["metadata"], json!({"name": "oxen.zoo.example"}));
    set_root(&repo, &[helm_release("install: {crds: Skip}")]);
    repo.run("render", 0);
    assert_eq!(unit(&repo, "helmrelease_shop_web").names(), ["ConfigMap/pre-delete"]);
}

#[test]
fn a_chart_sees_the_crds_of_a_kustomization() {
    let repo = adopted(&[helm_release(""), kustomization("crds", "crds", "")]);
    repo.chart(
        "site",
        "",
        &core("ConfigMap", "name: c", "data: {values: '{{ .Capabilities.APIVersions.Has \"zoo.example/v1\" }}'}"),
    );
    let versions = "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";
    let definition =
        format!("spec: {{group: zoo.example, scope: Cluster, names: {{kind: Ox, plural: oxen}}, {versions}}}");
    repo.write(
        "crds/ox.yaml",
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: oxen.zoo.example", &definition),
    );
    assert_eq!(values_shown(&repo), json!(true));
}

#[test]
fn chance_and_the_clock_give_the_same_each_time_in_a_unit_that_cannot_be_applied() {
    let repo = adopted(&[helm_release("")]);
    repo.chart(
        "site",
        "",
        &core("ConfigMap", "name: c", "data: {a: 'x{{ randAlpha 8 }} {{ now | unixEpoch }} {{ uuidv4 }}'}"),
    );
    repo.run("render", 0);
    repo.run("check", 0);
    assert!(is_for_review(&repo, "helmrelease_shop_web") && !is_for_review(&repo, "root"));
    repo.run("kustomize build rendered/live/helmrelease_shop_web", 1);
    let streamed = repo.run("render --stdout", 0);
    assert_mentions(&streamed.stderr, &["review-only", "live/helmrelease_shop_web", "--review"]);
    assert_eq!(Manifests(documents(&streamed.stdout)).names(), ["HelmRelease/web"]);
    assert_eq!(repo.render("--review").names(), ["HelmRelease/web", "ConfigMap/c"]);
    let refused = repo.run("argocd generate", 2);
    assert_mentions(&refused.stderr, &["review-only"]);
    assert_eq!(refused.stdout, "");
}

#[test]
fn a_locked_value_is_an_error_even_where_the_policy_only_warns() {
    let repo = adopted(&[helm_release("values: {size: 1}")]);
    repo.project("bundles: [bundles/*]\nenvironments: [{name: live, flux: cluster, helm: 4}]");
    repo.shop(&[object(
        "parbake.dev/v1alpha1",
        "OverridePolicy",
        "name: sizes",
        "spec: {charts: [site], nonOverridable: [size]}",
    )]);
    repo.run("render", 0);
    set_root(&repo, &[helm_release("values: {size: 2}")]);
    repo.fails(&["`size` is refused", "cluster/all.yaml:5"]);
}
