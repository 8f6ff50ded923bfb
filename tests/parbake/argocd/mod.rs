//! An Argo CD repository, rendered unchanged; and parbake as a plugin of Argo CD.

mod applications;
mod charts;
mod commands;
mod plugin;
mod sets;

pub use crate::flux::{SHOW_VALUES, config, unit, units};
use crate::support::*;

pub const URL: &str = "https://git.shop.example/fleet.git";
pub const LOCAL: &str = "destination: {name: in-cluster, namespace: shop}";

/// A source in this repository. `options` goes on in a flow map.
pub fn source(path: &str, options: &str) -> String {
    format!("{{repoURL: '{URL}', targetRevision: HEAD, path: '{path}', {options}}}")
}

/// `spec` is the inside of a flow map.
pub fn application_with(name: &str, spec: &str) -> String {
    let metadata = format!("name: {name}, namespace: argocd");
    object("argoproj.io/v1alpha1", "Application", &metadata, &format!("spec: {{project: default, {spec}}}"))
}

pub fn application(name: &str, path: &str, options: &str) -> String {
    application_with(name, &format!("{LOCAL}, source: {}", source(path, options)))
}

/// The set `all`, whose Applications have this name and source. `spec` goes on in a flow map.
pub fn set(generators: &str, name: &str, source: &str, spec: &str) -> String {
    let template = format!("{{metadata: {{name: '{name}'}}, spec: {{project: default, {LOCAL}, source: {source}}}}}");
    let spec = format!("spec: {{generators: [{generators}], template: {template}, {spec}}}");
    object("argoproj.io/v1alpha1", "ApplicationSet", "name: all, namespace: argocd", &spec)
}

/// The environment `live`, whose root is `cluster/`, with the chart `site` and the directory `plain`.
pub fn adopted(root: &[String]) -> Repo {
    let repo = Repo::new();
    configure(&repo, "");
    repo.chart("site", "size: 1\n", SHOW_VALUES);
    repo.write("plain/all.yaml", core("ConfigMap", "name: plain", ""));
    crate::flux::set_root(&repo, root);
    repo
}

/// `environment` goes on in a flow map.
pub fn configure(repo: &Repo, environment: &str) {
    repo.project(&format!(
        "sources: [{{url: '{URL}', path: .}}]\ndefaults: {{helm: 4, resources: [facts], warnings: {{allow: [no-schema]}}}}\n\
         environments: [{{name: live, argocd: cluster, {environment}}}]"
    ));
}

pub fn objects_of(repo: &Repo, application: &str) -> Manifests {
    unit(repo, &format!("application_argocd_{application}"))
}

fn values_of(repo: &Repo, application: &str) -> Value {
    serde_json::from_str(objects_of(repo, application).0[0]["data"]["values"].as_str().unwrap()).unwrap()
}

/// The Secret of the cluster `name`, with a password in its credentials.
pub fn cluster(name: &str, labels: &str) -> String {
    let labels = format!("{{argocd.argoproj.io/secret-type: cluster, {labels}}}");
    let data = format!("stringData: {{name: {name}, server: 'https://{name}.example', config: {CANARY}}}");
    core("Secret", &format!("name: {name}, namespace: argocd, labels: {labels}"), &data)
}
