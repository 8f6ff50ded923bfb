//! A Flux repository, rendered unchanged.

mod commands;
mod kustomizations;
mod mistakes;
mod releases;
mod secrets;
mod variables;

use crate::support::*;

const HERE: &str = "{kind: GitRepository, name: flux-system, namespace: flux-system}";
/// A template that prints its values.
pub const SHOW_VALUES: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}'}\n\
                           data: {values: {{ toJson .Values | quote }}}\n";

/// `spec` goes on in a flow map.
pub fn kustomization(name: &str, path: &str, spec: &str) -> String {
    let spec = format!("spec: {{interval: 1h, prune: true, sourceRef: {HERE}, path: {path}, {spec}}}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &format!("name: {name}, namespace: flux-system"), &spec)
}

/// The release `shop/web` of the chart `charts/site`.
pub fn helm_release(spec: &str) -> String {
    let spec = format!("spec: {{interval: 1h, chart: {{spec: {{chart: ./charts/site, sourceRef: {HERE}}}}}, {spec}}}");
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: web, namespace: shop", &spec)
}

pub fn config(namespace: &str, name: &str, data: &str) -> String {
    core("ConfigMap", &format!("name: {name}, namespace: {namespace}"), &format!("data: {data}"))
}

/// The environment `live`, whose root is `cluster/`.
pub fn adopted(root: &[String]) -> Repo {
    let repo = Repo::new();
    repo.project("environments: [{name: live, flux: cluster, helm: 4, resources: [facts]}]");
    repo.chart("site", "size: 1\n", SHOW_VALUES);
    set_root(&repo, root);
    repo
}

pub fn without_project(files: &[(&str, String)]) -> Repo {
    let repo = Repo::new();
    std::fs::remove_file(repo.path("parbake.yaml")).unwrap();
    files.iter().for_each(|(name, text)| repo.write(name, text));
    repo
}

pub fn set_root(repo: &Repo, root: &[String]) {
    repo.write("cluster/all.yaml", root.concat());
}

pub fn units(repo: &Repo) -> Vec<String> {
    let mut names: Vec<_> = repo.output().keys().map(|file| file.split('/').nth(1).unwrap().to_owned()).collect();
    names.dedup();
    names
}

pub fn unit(repo: &Repo, name: &str) -> Manifests {
    let files = tree(&repo.path(&format!("rendered/live/{name}")));
    Manifests(files.iter().filter(|(file, _)| file.contains('_')).flat_map(|(_, text)| documents(text)).collect())
}

fn built(repo: &Repo, name: &str) -> Manifests {
    unit(repo, &format!("kustomization_flux-system_{name}"))
}

fn is_for_review(repo: &Repo, unit: &str) -> bool {
    repo.read(&format!("rendered/live/{unit}/kustomization.yaml")).contains("review-only")
}

/// Renders, and returns what the chart of `shop/web` was given.
#[track_caller]
fn values_shown(repo: &Repo) -> Value {
    repo.run("render", 0);
    serde_json::from_str(unit(repo, "helmrelease_shop_web").0[0]["data"]["values"].as_str().unwrap()).unwrap()
}
