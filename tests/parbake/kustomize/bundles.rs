//! A bundle that has a kustomization file.

use crate::support::*;

/// A base with the App `web`, under the bundle `shop`, whose kustomization goes on with `rest`.
fn layered(spec: &str, rest: &str) -> Repo {
    let repo = Repo::new();
    repo.write("base/kustomization.yaml", "resources: [web.yaml]\n");
    repo.write("base/web.yaml", app("name: web", spec));
    repo.write("bundles/shop/kustomization.yaml", format!("resources:\n- ../../base\n{rest}"));
    repo
}

const RESIZE: &str = "patches:\n- target: {name: web}\n  patch: |\n    - {op: replace, path: /spec/size, value: 3}\n";

#[test]
fn its_objects_select_and_are_selected() {
    let repo = layered("{size: 1, host: {selector: {kind: App, name: db, path: spec.host}}}", "namePrefix: live-\n");
    let reader = app("name: reader", "{clients: {selector: {kind: App, name: live-web, path: spec.size}}}");
    repo.bundle("data", &[app("name: db", "{host: db.internal}"), reader]);
    let found = repo.render("");
    assert_eq!(found.spec("live-web")["host"], "db.internal");
    assert_eq!(found.spec("reader")["clients"], 1);
}

#[test]
fn a_listed_manifest_stays_though_a_release_takes_it_as_values() {
    let repo = layered("{size: 1}", "- release.yaml\n");
    repo.write("bundles/shop/release.yaml", release("valuesFiles: [base/web.yaml]"));
    repo.chart("site", "", &core("ConfigMap", "name: made", ""));
    assert_eq!(repo.render("").spec("web")["size"], 1);
}

#[test]
fn explain_shows_each_layer() {
    let repo = layered("{size: 1}", RESIZE);
    let shown = repo.run("explain App/web spec.size", 0).stdout;
    assert_mentions(
        &shown,
        &["authored: spec.size = 1  (base/web.yaml:", "patches: spec.size = 3  (bundles/shop/kustomization.yaml:6"],
    );
}

#[test]
fn what_has_no_effect_is_reported() {
    let repo = layered("{size: 1}", &RESIZE.replace("web", "wbe"));
    repo.write("bundles/shop/forgotten.yaml", app("name: forgotten", "{}"));
    assert_mentions(
        &repo.run("render", 0).stderr,
        &["unmatched-patch", "kustomization.yaml:4", "unused-file", "forgotten.yaml"],
    );
}

#[test]
fn nothing_outside_the_project_is_read() {
    let repo = layered("{}", "- ../../../private.yaml\n");
    repo.write("../private.yaml", app("name: private", CANARY));
    assert_no_leak(&repo.fails(&["bundles/shop/kustomization.yaml:3"]));
}

#[test]
fn a_generated_secret_is_never_shown() {
    let repo =
        layered("{}", "secretGenerator: [{name: login, envs: [login.env], options: {disableNameSuffixHash: true}}]\n");
    repo.write("bundles/shop/login.env", format!("word={CANARY}\n"));
    let (difference, explained) = (repo.run("diff", 1), repo.run("explain Secret/login data.word", 0));
    assert_mentions(&difference.stdout, &["(hidden)"]);
    assert_no_leak(&[difference.stdout, difference.stderr, explained.stdout, explained.stderr].concat());
}

#[test]
fn the_end_of_wrapped_base64_in_an_env_file_is_not_shown_as_a_key() {
    let repo =
        layered("{}", "secretGenerator: [{name: login, envs: [login.env], options: {disableNameSuffixHash: true}}]\n");
    for tail in ["dGFpbA==", "dGFpbHM="] {
        repo.write("bundles/shop/login.env", format!("word=aGVhZA\n{tail}\n"));
        let difference = repo.run("diff", 1);
        assert!(!(difference.stdout + &difference.stderr).contains("dGFpb"), "{tail}");
    }
    repo.write("bundles/shop/login.env", "DB_USER=\nDBUSER1=\n");
    assert_mentions(&repo.run("diff", 1).stdout, &["DB_USER", "DBUSER1"]);
}

#[test]
fn a_sops_file_keeps_its_bytes_until_a_layer_changes_it() {
    let sealed = core("Secret", "name: login", "data: {word: 'ENC[AES256_GCM,data:eA==]'}\nsops: {mac: 'ENC[m]'}");
    let repo = layered("{}", "- login.yaml\n");
    repo.write("bundles/shop/login.yaml", &sealed);
    repo.run("render", 0);
    assert_eq!(repo.read("rendered/live/shop/secret_login.yaml"), sealed);
    repo.write("bundles/shop/kustomization.yaml", "namespace: store\nresources: [login.yaml]\n");
    assert_eq!(repo.render("").get("Secret", "login")["data"]["word"], "ENC[AES256_GCM,data:eA==]");
}

#[test]
fn a_chart_must_give_the_same_bytes_each_time() {
    let repo = layered("{}", "helmGlobals: {chartHome: ../../charts}\nhelmCharts: [{name: site, releaseName: blog}]\n");
    repo.chart("site", "{}", &app("name: '{{ .Release.Name }}'", "{word: fixed}"));
    assert_eq!(repo.render("").spec("blog")["word"], "fixed");
    repo.chart("site", "{}", &app("name: blog", "{word: '{{ randAlpha 8 }}'}"));
    repo.fails(&["kustomization.yaml:4", "randAlpha"]);
}
