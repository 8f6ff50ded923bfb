//! `deploy` for bundles: the unit `_deploy`.

use crate::argocd::{URL, application_with, config, unit};
use crate::support::*;

fn crd(group: &str, kind: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let version = "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}";
    let spec = format!(
        "spec: {{group: {group}, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, versions: [{version}]}}"
    );
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("name: {plural}.{group}"), &spec)
}

fn deploy(repo: &Repo, settings: &str) {
    repo.configure(&format!("defaults: {{deploy: {{repository: '{URL}', {settings}}}}}"));
}

/// `shop` needs a kind of `types`, which needs the Namespace of `spaces`. `apart` needs nothing.
fn platform(settings: &str) -> Repo {
    let repo = Repo::with(&[app("name: a, namespace: shop", "{}")]);
    repo.bundle("types", &[crd("shop.example", "App"), crd("other.example", "ConfigMap"), config("ops", "c", "{}")]);
    repo.bundle("spaces", &[core("Namespace", "name: ops", "")]);
    repo.bundle("apart", &[config("far", "c", "{}")]);
    deploy(&repo, settings);
    repo
}

/// Each object's name, with its wave or what it waits for.
fn order(repo: &Repo) -> String {
    let shown = |it: &Value| {
        let needs = it["spec"]["dependsOn"].as_array().into_iter().flatten().map(|need| need["name"].as_str().unwrap());
        let after: Vec<_> =
            needs.chain(it["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"].as_str()).collect();
        format!("{}:{}", it["metadata"]["name"].as_str().unwrap(), after.join(",")).replace("live-", "")
    };
    unit(repo, "_deploy").0.iter().filter(|it| it["kind"] != "GitRepository").map(shown).collect::<Vec<_>>().join(" ")
}

#[test]
fn crds_and_namespaces_come_before_their_users() {
    for (tool, wanted) in
        [("argocd", "apart:0 shop:2 spaces:0 types:1"), ("flux", "apart: shop:types spaces: types:spaces")]
    {
        let repo = platform(&format!("with: {tool}"));
        assert!(!repo.run("render", 0).stderr.contains("warning"));
        assert_eq!(order(&repo), wanted);
        repo.run("check --bundle shop", 0);
    }
}

#[test]
fn a_deferred_object_waits_for_the_controller_and_its_own_crd() {
    let repo = platform("with: flux");
    repo.write("bundles/controller/all.yaml", repo.run("controller manifests", 0).stdout);
    repo.shop(&[app(
        "name: a, namespace: shop",
        "{v: {selector: {kind: ConfigMap, name: c, path: data.v, runtime: true}}}",
    )]);
    repo.run("render", 0);
    assert_mentions(&order(&repo), &["shop:controller,types"]);
}

#[test]
fn bundles_that_need_each_other_get_no_order() {
    let repo = platform("with: flux");
    repo.write("bundles/spaces/app.yaml", app("name: b, namespace: ops", "{}"));
    assert_mentions(&repo.run("render", 0).stderr, &["deploy-order", "spaces, types"]);
    assert_eq!(order(&repo), "apart: shop:types spaces: types:");
}

#[test]
fn only_bundles_that_were_written_and_are_declared_are_listed() {
    let repo = platform("with: argocd");
    repo.run("render --bundle shop", 0);
    assert_eq!(order(&repo), "shop:0");
    repo.bundle("apart", &["kind: [".to_owned()]);
    repo.run("render --keep-going", 2);
    assert_eq!(order(&repo), "shop:2 spaces:0 types:1");
    repo.bundle("apart", &[config("far", "c", "{}")]);
    repo.run("render", 0);
    for shard in 1..=6 {
        repo.run(&format!("check --shard {shard}/6"), 0);
    }
    repo.bundle("types", &["kind: [".to_owned()]);
    repo.run("render --keep-going", 2);
    assert_eq!(order(&repo), "apart:0 shop:2 spaces:0 types:1");
    std::fs::remove_dir_all(repo.path("bundles/types")).unwrap();
    repo.run("render", 0);
    assert_eq!(order(&repo), "apart:0 shop:0 spaces:0");
    assert_eq!(repo.render("--bundle shop").names(), ["App/a"]);
    repo.configure("");
    repo.run("render", 0);
    assert!(!repo.path("rendered/live/_deploy").exists());
}

#[test]
fn a_template_adds_to_each_object_and_deleting_one_leaves_its_objects() {
    let template = "{metadata: {name: no, labels: {unit: '{env}.{bundle}'}}, spec: {destination: {name: '{env}'}, source: {path: no}}}";
    let repo = platform(&format!("with: argocd, template: {template}"));
    repo.run("render", 0);
    let made = unit(&repo, "_deploy").get("Application", "live-shop").clone();
    assert_eq!(
        [&made["metadata"]["labels"]["unit"], &made["metadata"]["finalizers"]],
        [&json!("live.shop"), &Value::Null]
    );
    assert_eq!(
        [&made["spec"]["destination"], &made["spec"]["source"]["path"]],
        [&json!({"name": "live"}), &json!("shop")]
    );

    deploy(
        &repo,
        "with: flux, template: {metadata: {namespace: ops}}, sourceTemplate: {spec: {secretRef: {name: login}}}",
    );
    repo.run("render", 0);
    let made = unit(&repo, "_deploy");
    let (source, own) = (made.get("GitRepository", "live-rendered"), made.get("Kustomization", "live-shop"));
    assert_eq!(
        [&source["metadata"]["namespace"], &source["spec"]["secretRef"]["name"], &own["spec"]["deletionPolicy"]],
        ["ops", "login", "Orphan"]
    );
    assert_eq!(own["spec"]["sourceRef"], json!({"kind": "GitRepository", "name": "live-rendered"}));
}

#[test]
fn each_path_is_where_the_output_lands_on_its_branch() {
    for (settings, command, branch) in
        [("", "commit", "rendered/live"), ("branch: out", "commit", "out"), ("branch: main", "render", "main")]
    {
        let repo = platform(&format!("with: argocd, {settings}"));
        repo.git("config user.name Test");
        repo.git("config user.email test@shop.example");
        repo.commit();
        assert!(!repo.run(command, 0).stderr.contains("warning"));
        repo.commit();
        let source = repo.render("").get("Application", "live-shop")["spec"]["source"].clone();
        assert_eq!(source["targetRevision"], branch);
        assert_mentions(
            &repo.git(&format!("show {branch}:{}/kustomization.yaml", source["path"].as_str().unwrap())),
            &["app_shop_a"],
        );
        assert_mentions(&repo.run("commit --branch elsewhere", 0).stderr, &["not-deployed", branch]);
    }
}

#[test]
fn a_bad_setting_is_refused() {
    for (settings, phrase) in [
        ("with: argo", "argocd"),
        ("with: flux, branch: 'a/{bundle}'", "not a valid branch"),
        ("with: flux, template: {interval: 1m}", "only the maps"),
        ("with: argocd, sourceTemplate: {}", "only for Flux"),
    ] {
        platform(settings).fails(&[phrase, "parbake.yaml"]);
    }
    let repo = platform("with: argocd");
    repo.write("parbake.yaml", repo.read("parbake.yaml").replace("https://", &format!("https://me:{CANARY}@")));
    assert_no_leak(&repo.fails(&["holds credentials"]));
}

#[test]
fn an_authored_object_that_points_at_no_unit_gets_a_warning() {
    let pointing = |revision, path| {
        application_with(revision, &format!("source: {{repoURL: '{URL}', targetRevision: {revision}, path: {path}}}"))
    };
    let repo = Repo::with(&[config("shop", "c", "{}")]);
    repo.bundle("apps", &[pointing("main", "rendered/live/shop"), pointing("v1", "rendered/elsewhere/x")]);
    repo.write("by-hand/shop.yaml", crate::flux::kustomization("shop", "./rendered/live/shop", ""));
    repo.write("by-hand/branch.yaml", pointing("rendered/live", "shop"));
    assert!(!repo.run("render", 0).stderr.contains("missing-unit"));
    std::fs::rename(repo.path("bundles/shop"), repo.path("bundles/shops")).unwrap();
    assert_mentions(
        &repo.run("render", 0).stderr,
        &["bundles/apps/all.yaml", "by-hand/shop.yaml", "by-hand/branch.yaml", "did you mean `shops`?"],
    );
}
