//! Flux's source objects, from servers on loopback.

use super::registry::{password, push_chart, start_registry, store_for_docker};
use super::server::Program;
use super::*;
use crate::flux::{adopted, kustomization, set_root, unit};

fn source(kind: &str, spec: &str) -> String {
    object("source.toolkit.fluxcd.io/v1", kind, "name: upstream, namespace: flux-system", &format!("spec: {{{spec}}}"))
}

fn taking(spec: &str) -> String {
    object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        "name: demo, namespace: flux-system",
        &format!("spec: {{{spec}}}"),
    )
}

#[track_caller]
fn version_and_word(repo: &Repo, flags: &str) -> String {
    run(repo, &format!("render {flags}"), 0);
    let data = &unit(repo, "helmrelease_flux-system_demo").0[0]["data"];
    format!("{} {}", data["version"].as_str().unwrap(), data["word"].as_str().unwrap())
}

#[test]
fn a_range_in_a_helm_repository_is_pinned() {
    let Some(repo) = tool("helm").map(|_| adopted(&[])) else { return };
    publish(&repo, "queue", "1.0.0", "first");
    let server = site(&repo);
    let repository = source("HelmRepository", &format!("url: '{}'", server.url));
    let template = "chart: queue, version: 1.x, sourceRef: {kind: HelmRepository, name: upstream}";
    set_root(&repo, &[repository.clone(), taking(&format!("chart: {{spec: {{{template}}}}}"))]);
    assert_eq!(version_and_word(&repo, ""), "1.0.0 first");
    publish(&repo, "queue", "1.1.0", "second");
    set_root(
        &repo,
        &[repository, source("HelmChart", template), taking("chartRef: {kind: HelmChart, name: upstream}")],
    );
    assert_eq!(version_and_word(&repo, "--offline"), "1.0.0 first");
    run(&repo, "update", 0);
    assert_eq!(version_and_word(&repo, ""), "1.1.0 second");
}

#[test]
fn an_oci_repository_gives_a_chart_or_files() {
    let Some(repo) = tool("helm").and(tool("flux")).map(|_| adopted(&[])) else { return };
    let Some(Program { host, .. }) = &start_registry(&repo, "") else { return };
    store_for_docker(&repo, host, password(CANARY));
    let digest = push_chart(&repo, host, "1.2.0", "--plain-http");
    let chart = source("OCIRepository", &format!("url: 'oci://{host}/charts/queue', ref: {{semver: 1.x}}"));
    set_root(&repo, &[chart, taking("chartRef: {kind: OCIRepository, name: upstream}")]);
    assert_eq!(version_and_word(&repo, ""), format!("1.2.0+{} first", &digest["sha256:".len()..][..12]));

    repo.write("../artifact/apps/all.yaml", core("ConfigMap", "name: pushed, namespace: edge", ""));
    call(
        &repo,
        "flux",
        &format!("push artifact oci://{host}/fleet:latest --path ../artifact --source shop --revision one"),
    );
    let apps =
        kustomization("apps", "apps", "").replace("GitRepository, name: flux-system", "OCIRepository, name: upstream");
    set_root(&repo, &[source("OCIRepository", &format!("url: 'oci://{host}/fleet'")), apps]);
    run(&repo, "render", 0);
    assert_eq!(unit(&repo, "kustomization_flux-system_apps").names(), ["ConfigMap/pushed"]);
}

#[test]
fn a_tag_of_this_repository_is_read_from_git() {
    let repo = adopted(&[]);
    repo.write("apps/all.yaml", core("ConfigMap", "name: tagged, namespace: edge", ""));
    repo.commit();
    repo.git("tag v1");
    repo.git("remote add origin git@git.example:shop/fleet.git");
    repo.write("apps/all.yaml", core("ConfigMap", "name: current, namespace: edge", ""));
    let apps = kustomization("apps", "apps", "").replace("name: flux-system", "name: upstream");
    for (reference, expected) in [("tag: v1", "ConfigMap/tagged"), ("branch: main", "ConfigMap/current")] {
        set_root(
            &repo,
            &[
                source("GitRepository", &format!("url: 'https://git.example/shop/fleet', ref: {{{reference}}}")),
                apps.clone(),
            ],
        );
        run(&repo, "render --offline", 0);
        assert_eq!(unit(&repo, "kustomization_flux-system_apps").names(), [expected]);
    }
}
