//! That the output deploys as meant. Here: the files in deploy/, against the platform example, kustomize and flux.

mod argocd;
mod bundles;
mod copies;
mod flux;
mod kustomize;
mod steering;

use std::path::{Path, PathBuf};

use crate::support::*;

fn shipped(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn manifest(path: &str) -> Value {
    documents(&std::fs::read_to_string(shipped(path)).unwrap()).remove(0)
}

/// A copy of the example, without `.git`.
fn platform() -> Repo {
    let repo = Repo::new();
    tree(&shipped("examples/platform")).iter().for_each(|(path, text)| repo.write(path, text));
    repo
}

fn sorted(text: &str) -> Vec<Value> {
    let mut objects = documents(text);
    objects.sort_by_key(|object| {
        (
            object["kind"].to_string(),
            object["metadata"]["namespace"].to_string(),
            object["metadata"]["name"].to_string(),
        )
    });
    objects
}

#[test]
fn the_plugin_and_the_rendered_tree_deploy_the_same_objects() {
    let Some(kustomize) = tool("kustomize") else { return };
    let (repo, plugin) = (platform(), manifest("deploy/argocd/plugin/plugin.yaml"));
    let source = &manifest("deploy/argocd/application-plugin.yaml")["spec"]["source"];
    assert_eq!(source["plugin"]["name"], plugin["metadata"]["name"]);
    let run = |step: &Value| {
        let words: Vec<_> = step["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        assert_eq!(words[0], "parbake");
        let mut command = repo.command(&words[1..].join(" "));
        command.current_dir(repo.path(source["path"].as_str().unwrap()));
        Run::of(command.env("ARGOCD_APP_PARAMETERS", source["plugin"]["parameters"].to_string()), 0).stdout
    };
    let rendered = &manifest("deploy/argocd/application.yaml")["spec"]["source"]["path"];
    let built = Run::of(repo.program(kustomize).args(["build", rendered.as_str().unwrap()]), 0).stdout;
    assert_eq!(sorted(&run(&plugin["spec"]["generate"])), sorted(&built));
    let announced: Value = serde_json::from_str(&run(&plugin["spec"]["parameters"]["dynamic"])).unwrap();
    assert_eq!([&announced[0]["name"], &announced[1]["name"]], ["environment", "params"]);
}

#[test]
fn the_component_adds_a_sidecar_that_mounts_its_configuration() {
    let Some(kustomize) = tool("kustomize") else { return };
    let repo = Repo::new();
    tree(&shipped("deploy/argocd/plugin")).iter().for_each(|(path, text)| repo.write(&format!("plugin/{path}"), text));
    let pod = "{containers: [{name: argocd-repo-server}], volumes: [{name: var-files}, {name: plugins}]}";
    let spec = format!("spec: {{template: {{spec: {pod}}}}}");
    repo.write("argocd.yaml", object("apps/v1", "Deployment", "name: argocd-repo-server", &spec));
    repo.write("kustomization.yaml", "namespace: argocd\nresources: [argocd.yaml]\ncomponents: [plugin]\n");
    let built = Manifests(documents(&Run::of(repo.program(kustomize).arg("build"), 0).stdout));

    let pod = &built.get("Deployment", "argocd-repo-server")["spec"]["template"]["spec"];
    let named = |list: &str, name: &Value| pod[list].as_array().unwrap().iter().find(|item| item["name"] == *name);
    assert!(named("containers", &json!("argocd-repo-server")).is_some());
    let sidecar = named("containers", &json!("parbake")).unwrap();
    assert!(sidecar["image"].as_str().unwrap().ends_with(concat!(":", env!("CARGO_PKG_VERSION"))));
    let mounts = sidecar["volumeMounts"].as_array().unwrap();
    assert!(mounts.iter().all(|mount| named("volumes", &mount["name"]).is_some()), "{pod}");
    let config_map = named("volumes", &json!("parbake-plugin")).unwrap()["configMap"]["name"].as_str().unwrap();
    assert_eq!(built.get("ConfigMap", config_map)["data"]["plugin.yaml"], repo.read("plugin/plugin.yaml"));
}

#[test]
fn flux_builds_each_unit_and_forces_only_hook_jobs() {
    let Some(flux) = tool("flux") else { return };
    let repo = platform();
    let spec = "spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: tools}]}}}";
    let job = |metadata: &str| object("batch/v1", "Job", &format!("namespace: catalog, {metadata}"), spec);
    let jobs = [job("name: migrate, annotations: {helm.sh/hook: pre-upgrade}"), job("name: import")];
    repo.write("bundles/catalog/jobs.yaml", jobs.concat());
    repo.run("render", 0);
    let build = |name: &str| {
        let file = format!("deploy/flux/{name}.yaml");
        let mut command = repo.program(&flux);
        command.args(["build", "kustomization", name, "--dry-run", "--kustomization-file"]).arg(shipped(&file));
        command.args(["--path", manifest(&file)["spec"]["path"].as_str().unwrap()]);
        let built = Manifests(sorted(&Run::of(&mut command, 0).stdout));
        let rendered = repo.run(&format!("render --stdout --env eu-north --bundle {name}"), 0).stdout;
        assert_eq!(built.names(), Manifests(sorted(&rendered)).names());
        built
    };
    build("storefront");
    let is_forced =
        |object: &Value| object["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/force"] == "enabled";
    assert_eq!(Manifests(build("catalog").0.into_iter().filter(is_forced).collect()).names(), ["Job/migrate"]);
}
