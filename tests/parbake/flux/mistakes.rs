//! What Flux would show only after the merge.

use super::*;

fn with_apps(root: &[String]) -> Repo {
    let repo = adopted(root);
    repo.write("apps/all.yaml", config("shop", "c", "{a: b}"));
    repo
}

#[test]
fn a_missing_path_or_source_is_an_error_with_a_near_miss() {
    with_apps(&[kustomization("apps", "./aps", "")]).fails(&["cluster/all.yaml:5", "did you mean `apps`?"]);
    with_apps(&[kustomization("apps", "../apps", "")]).fails(&["cluster/all.yaml:5", "outside the repository"]);
    let source = object(
        "source.toolkit.fluxcd.io/v1",
        "GitRepository",
        "name: fleet, namespace: flux-system",
        "spec: {url: 'https://git.example/a'}",
    );
    let misnamed = kustomization("apps", "apps", "").replace("name: flux-system", "name: flet");
    with_apps(&[misnamed, source]).fails(&["missing-source", "did you mean GitRepository flux-system/fleet?"]);
    let repo = with_apps(&[]);
    repo.project("environments: [{name: live, flux: clustr}]");
    repo.fails(&["parbake.yaml:3", "did you mean `cluster`?"]);
}

#[test]
fn a_misspelt_field_is_found_without_a_crd() {
    let repo = with_apps(&[
        kustomization("apps", "apps", "wait: true, postBuild: {substitue: {}}"),
        helm_release("valuesfrom: [], test: {}"),
    ]);
    let stderr = repo.run("render", 0).stderr;
    assert_mentions(&stderr, &["did you mean `substitute`?", "did you mean `valuesFrom`?"]);
    assert_eq!(stderr.matches("unknown-field").count(), 2, "{stderr}");
    with_apps(&[kustomization("apps", "apps", "").replace("sourceRef", "source")]).fails(&["needs a `sourceRef`"]);
}

#[test]
fn depends_on_is_checked() {
    let after = |name: &str, other: &str| {
        kustomization(name, "apps", &format!("targetNamespace: {name}, dependsOn: [{{name: {other}}}]"))
    };
    with_apps(&[after("one", "two"), after("two", "one")])
        .fails(&["depends-on-loop", "flux-system/one -> Kustomization flux-system/two"]);
    let repo = with_apps(&[after("apps", "platfrom"), kustomization("platform", "apps", "")]);
    assert_mentions(
        &repo.run("render", 0).stderr,
        &["missing-depends-on", "did you mean Kustomization flux-system/platform?"],
    );
}

#[test]
fn an_object_with_two_owners_gets_a_warning() {
    let repo = with_apps(&[kustomization("one", "apps", ""), kustomization("two", "apps", "")]);
    assert_mentions(&repo.run("render", 0).stderr, &["ConfigMap shop/c is rendered by both", "apps/all.yaml"]);
}

#[test]
fn a_kustomization_that_holds_itself_ends() {
    let repo = with_apps(&[kustomization("apps", "apps", "")]);
    repo.write("apps/own.yaml", kustomization("apps", "apps", ""));
    repo.run("render", 0);
    assert_eq!(units(&repo), ["kustomization_flux-system_apps", "root"]);
}

#[test]
fn a_child_that_fails_or_waits_keeps_its_output_and_not_its_parent() {
    let repo = with_apps(&[kustomization("apps", "apps", "")]);
    repo.run("render", 0);
    let waiting = kustomization("apps", "apps", "postBuild: {substituteFrom: [{kind: ConfigMap, name: absent}]}");
    for (child, code, status) in [(waiting, 3, "Busy"), (kustomization("apps", "gone", ""), 2, "Unhealthy")] {
        set_root(&repo, std::slice::from_ref(&child));
        let report = repo.report(code);
        let statuses = report["resources"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (it["bundle"].as_str().unwrap(), it["status"].as_str().unwrap()));
        assert_eq!(statuses.collect::<Vec<_>>(), [("root", "Healthy"), ("kustomization_flux-system_apps", status)]);
        repo.run("render --keep-going", code);
        assert_eq!(unit(&repo, "root").0, documents(&child));
        assert_eq!(built(&repo, "apps").names(), ["ConfigMap/c"]);
    }
}

#[test]
fn an_optional_input_in_a_failed_unit_is_not_taken_for_absent() {
    let reader = kustomization(
        "apps",
        "apps",
        "postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: site, optional: true}]}",
    );
    let repo = adopted(&[reader, kustomization("settings", "settings", "")]);
    repo.write("apps/all.yaml", config("shop", "c", "{zone: '${ZONE:=none}'}"));
    repo.write("settings/all.yaml", config("flux-system", "site", "{ZONE: north}"));
    repo.run("render", 0);
    repo.write("settings/broken.yaml", "a: [");
    assert_mentions(&repo.run("render --keep-going", 2).stderr, &["held-back", "kustomization_flux-system_apps"]);
    assert_eq!(built(&repo, "apps").0[0]["data"]["zone"], "north");
}

#[test]
fn a_source_that_parbake_cannot_fetch_is_a_warning() {
    let bucket =
        object("source.toolkit.fluxcd.io/v1", "Bucket", "name: flux-system, namespace: flux-system", "spec: {}");
    let repo = with_apps(&[kustomization("apps", "apps", "").replace("GitRepository", "Bucket"), bucket]);
    assert_mentions(&repo.run("render", 0).stderr, &["not-expanded", "cannot fetch Bucket"]);
    assert_eq!(units(&repo), ["root"]);
}

#[test]
fn objects_are_validated_at_their_authored_line() {
    let repo = with_apps(&[kustomization("apps", "apps", "postBuild: {substitute: {N: '3'}}")]);
    repo.write("apps/all.yaml", config("shop", "c", "{count: '${N}'}"));
    repo.fails(&["wrong-type", "apps/all.yaml:5", "data.count"]);
}

#[test]
fn a_selector_that_flux_never_sees_gets_a_warning() {
    let repo = adopted(&[
        config("shop", "a", "{v: one}"),
        config("shop", "b", "{v: {selector: {kind: ConfigMap, name: a, path: data.v}}}"),
    ]);
    assert_mentions(&repo.run("render", 0).stderr, &["not-deployed", "ConfigMap shop/b"]);
}

#[test]
fn an_extension_in_upper_case_gets_a_warning() {
    let repo = adopted(&[kustomization("apps", "apps", "")]);
    repo.write("apps/a.yaml", config("shop", "a", "{}"));
    repo.write("apps/b.YAML", config("shop", "b", "{}"));
    assert_mentions(&repo.run("render", 0).stderr, &["unused-file", "apps/b.YAML", "end its name in `.yaml`"]);
    assert_eq!(built(&repo, "apps").names(), ["ConfigMap/a"]);
}

#[test]
fn an_object_that_a_component_would_add_is_not_dropped_in_silence() {
    let repo = adopted(&[config("shop", "a", "{}"), kustomization("apps", "apps", "")]);
    repo.write("apps/all.yaml", config("shop", "b", "{}"));
    repo.project("environments: [{name: live, flux: cluster, components: [extra]}]");
    repo.write("extra/kustomization.yaml", "kind: Component\nresources: [more.yaml]\n");
    repo.write("extra/more.yaml", config("shop", "more", "{}"));
    let said = repo.run("render", 0).stderr;
    assert_eq!(said.matches("a component adds objects only to bundles").count(), 1, "{said}");
    assert_mentions(&said, &["extra/more.yaml:2"]);
}
