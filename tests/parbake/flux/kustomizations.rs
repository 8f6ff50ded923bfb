//! What a Kustomization builds, beside `flux build`, and in which order the units are found.

use super::*;

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {a: b}}\n  \
                          template:\n    metadata: {labels: {a: b}}\n    spec: {containers: [{name: c, image: 'web:1', envFrom: [{configMapRef: {name: c}}]}]}\n";

fn sorted(mut objects: Vec<Value>) -> Vec<Value> {
    for metadata in objects.iter_mut().map(|object| object["metadata"].as_object_mut().unwrap()) {
        let labels = metadata.entry("labels").or_insert(json!({})).as_object_mut().unwrap();
        labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/name"));
    }
    objects.sort_by_key(|object| format!("{} {}", object["kind"], object["metadata"]["name"]));
    objects
}

#[test]
fn each_option_gives_what_flux_builds() {
    let Some(flux) = tool("flux") else { return };
    let own_file = "namespace: own\nnamePrefix: own-\nresources: [web.yaml, deep]\nimages: [{name: web, newName: ours, newTag: '2'}]\n";
    let options = [
        "",
        "namePrefix: a-, nameSuffix: -z",
        "images: [{name: web, newName: theirs, newTag: '9'}]",
        "images: [{name: idle, newTag: x}]",
        "components: [../extra]",
        "components: [../absent, ../extra], ignoreMissingComponents: true",
        "commonMetadata: {labels: {team: a}, annotations: {note: b}}",
        "patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/replicas, value: 4}'}]",
        "patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, $patch: delete}'}]",
    ];
    for (spec, has_file) in options.iter().flat_map(|spec| [(spec, false), (spec, true)]) {
        let owner = kustomization("apps", "./apps", &format!("targetNamespace: shop, {spec}"));
        let repo = adopted(std::slice::from_ref(&owner));
        repo.write("apps/web.yaml", DEPLOYMENT);
        repo.write("apps/notes.txt", "not: [yaml");
        repo.write("apps/deep/kustomization.yaml", "configMapGenerator: [{name: c, literals: [a=b]}]\n");
        repo.write("apps/deep/unlisted.yaml", config("shop", "unlisted", "{}"));
        repo.write(
            "extra/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {by: extra}\n",
        );
        if has_file {
            repo.write("apps/kustomization.yaml", own_file);
        }
        repo.run("render", 0);
        repo.write("../owner.yaml", owner);
        let arguments = "build kustomization apps --path apps --kustomization-file ../owner.yaml --dry-run";
        let theirs = Run::of(repo.program(&flux).args(arguments.split(' ')), 0).stdout;
        assert_eq!(sorted(built(&repo, "apps").0), sorted(documents(&theirs)), "{spec} {has_file}");
    }
}

/// Flux 2.8 still replaces the whole entry.
#[test]
fn an_image_merges_with_that_of_the_kustomization_file() {
    let repo = adopted(&[kustomization("apps", "apps", "targetNamespace: shop, images: [{name: web, newTag: '9'}]")]);
    repo.write("apps/web.yaml", DEPLOYMENT);
    repo.write(
        "apps/kustomization.yaml",
        "resources: [web.yaml]\nimages: [{name: web, newName: ours, digest: 'sha256:00'}]\n",
    );
    repo.run("render", 0);
    assert_eq!(built(&repo, "apps").0[0]["spec"]["template"]["spec"]["containers"][0]["image"], "ours:9");
}

#[test]
fn the_kustomization_of_the_root_configures_it_and_makes_no_unit() {
    let own = kustomization("flux-system", "./cluster", "postBuild: {substitute: {ZONE: north}}");
    let repo = adopted(&[own, config("shop", "site", "{zone: '${ZONE}'}")]);
    repo.run("render", 0);
    assert_eq!(units(&repo), ["root"]);
    assert_eq!(unit(&repo, "root").get("ConfigMap", "site")["data"]["zone"], "north");
}

#[test]
fn a_parent_patches_the_patches_of_its_child() {
    let inner =
        json!({"target": {"kind": "HelmRelease"}, "patch": "- {op: add, path: /spec/values, value: {size: 5}}"});
    let patch = json!([{"op": "add", "path": "/spec/patches", "value": [inner]}]).to_string();
    let patches = json!([{"target": {"kind": "Kustomization"}, "patch": patch}]);
    let repo = adopted(&[kustomization("layer", "layer", &format!("patches: {patches}"))]);
    repo.write("layer/all.yaml", kustomization("apps", "apps", "") + &kustomization("idle", "idle", ""));
    repo.write("apps/all.yaml", helm_release(""));
    repo.write("idle/all.yaml", config("shop", "idle", "{}"));
    assert_eq!(values_shown(&repo), json!({"size": 5}));
    assert!(!repo.run("render", 0).stderr.contains("unmatched-patch"), "it matches in one child");
}

#[test]
fn what_flux_or_git_ignores_is_left_out() {
    let repo = adopted(&[kustomization("apps", "apps", "")]);
    for name in ["kept", "draft", "local", ".hidden"] {
        repo.write(&format!("apps/{name}.yaml"), config("shop", name.trim_start_matches('.'), "{}"));
    }
    repo.write("apps/.sops.yaml", "creation_rules: []");
    repo.write(".gitignore", "local.yaml\n");
    repo.commit();
    repo.run("render", 0);
    assert_eq!(built(&repo, "apps").names(), ["ConfigMap/draft", "ConfigMap/hidden", "ConfigMap/kept"]);
    // A pattern of its own turns Flux's defaults off.
    repo.write(".sourceignore", "draft.*\r\n");
    repo.fails(&["apps/.sops.yaml"]);
    repo.write("apps/.sourceignore", ".*\n");
    repo.run("render", 0);
    assert_eq!(built(&repo, "apps").names(), ["ConfigMap/kept"]);
    repo.write(".sourceignore", "/apps/\n");
    repo.fails(&["Flux leaves it out"]);
}

#[test]
fn variables_come_from_a_unit_at_any_depth_or_from_its_own() {
    let from =
        |name: &str, more: &str| format!("postBuild: {{substituteFrom: [{{kind: ConfigMap, name: {name}, {more}}}]}}");
    let repo = adopted(&[
        kustomization("apps", "apps", &from("site", "optional: true")),
        kustomization("layer", "layer", &from("never", "optional: true")),
    ]);
    repo.write("apps/all.yaml", config("shop", "c", "{zone: '${ZONE:=none}'}"));
    repo.write("layer/all.yaml", kustomization("settings", "settings", &from("site", "")));
    repo.write(
        "settings/all.yaml",
        config("flux-system", "site", "{ZONE: north}") + &config("shop", "own", "{zone: '${ZONE}'}"),
    );
    assert!(!repo.run("render", 0).stderr.contains("late-input"));
    assert_eq!(built(&repo, "apps").0[0]["data"]["zone"], "north");
    assert_eq!(built(&repo, "settings").get("ConfigMap", "own")["data"]["zone"], "north");
}

#[test]
fn an_empty_directory_is_accepted_unless_it_had_objects() {
    let repo = adopted(&[kustomization("apps", "apps", "")]);
    repo.write("apps/README.md", "later");
    repo.run("render", 0);
    repo.write("apps/all.yaml", config("shop", "c", "{}"));
    repo.run("render", 0);
    repo.write("apps/all.yaml", "# gone\n");
    repo.fails(&["kustomization_flux-system_apps would have no resources", "--allow-empty"]);
}

#[test]
fn an_object_stays_as_flux_would_apply_it() {
    let kept = core("ConfigMap", "name: c, namespace: shop, annotations: {helm.sh/resource-policy: keep}", "");
    let repo = adopted(std::slice::from_ref(&kept));
    repo.run("render", 0);
    assert_eq!(unit(&repo, "root").0, documents(&kept));
}
