//! Asks the API server and parbake about the same manifests.

use std::collections::BTreeMap;

use crate::apiserver::ApiServer;
use crate::support::{Repo, Value};

/// One manifest, and what the server made of it.
pub struct Case {
    pub description: String,
    pub manifest: Value,
    /// The server's reason, if it refuses the manifest.
    pub refusal: Option<String>,
    /// The object with its defaults, if it accepts it.
    pub stored: Value,
}

pub fn api_path(manifest: &Value) -> String {
    match manifest["apiVersion"].as_str().unwrap() {
        "v1" => "api/v1".to_owned(),
        version => format!("apis/{version}"),
    }
}

/// Where objects like this one are created.
pub fn collection(server: &ApiServer, manifest: &Value) -> String {
    let (_, discovery) = server.request("GET", &format!("/{}", api_path(manifest)), &Value::Null);
    let is_wanted =
        |entry: &&Value| entry["kind"] == manifest["kind"] && !entry["name"].as_str().unwrap().contains('/');
    let entry = discovery["resources"].as_array().unwrap().iter().find(is_wanted).unwrap();
    let namespace = manifest["metadata"]["namespace"].as_str().unwrap_or("default");
    let scope = if entry["namespaced"] == true { format!("namespaces/{namespace}/") } else { String::new() };
    format!("/{}/{scope}{}", api_path(manifest), entry["name"].as_str().unwrap())
}

/// Sends what `kubectl create --dry-run=server --validate=strict` sends.
pub fn ask(server: &ApiServer, collection: &str, description: String, manifest: Value) -> Case {
    let (code, answer) = server.request("POST", &format!("{collection}?dryRun=All&fieldValidation=Strict"), &manifest);
    let refusal = (code != 201).then(|| answer["message"].to_string().replace("\\\"", "\""));
    Case { description, manifest, stored: if refusal.is_none() { answer } else { Value::Null }, refusal }
}

pub fn install_crd(server: &ApiServer, crd: &str) {
    server.kubectl("create -f -", crd);
    server.kubectl("wait --for=condition=Established --timeout=120s -f -", crd);
}

/// Gives each manifest a bundle of its own.
pub fn write_all<'m>(repo: &Repo, manifests: impl Iterator<Item = &'m Value>) {
    for (number, manifest) in manifests.enumerate() {
        repo.write(&format!("bundles/{number}/case.json"), manifest.to_string());
    }
}

/// Renders the project, and gives a message of a diagnostic that passes `counts` for each case that has one.
/// No other file may have such a diagnostic.
pub fn findings(repo: &Repo, counts: impl Fn(&Value) -> bool) -> BTreeMap<usize, String> {
    repo.command("render --report ../report.json").output().unwrap();
    let report: Value = serde_json::from_str(&repo.read("../report.json")).unwrap();
    let numbered = |problem: &Value| {
        let number =
            problem["file"].as_str().and_then(|file| file.strip_prefix("bundles/")?.split('/').next()?.parse().ok());
        (number.unwrap_or_else(|| panic!("{problem}")), problem["message"].as_str().unwrap().to_owned())
    };
    report["diagnostics"].as_array().unwrap().iter().filter(|problem| counts(problem)).map(numbered).collect()
}

pub fn is_error(problem: &Value) -> bool {
    problem["severity"] == "error"
}

/// Each case that only one of the two refuses: first those that parbake does, then those that it misses.
pub fn disagreements(cases: &[Case], ours: &BTreeMap<usize, String>) -> (Vec<String>, Vec<String>) {
    let (mut refused, mut missed) = (Vec::new(), Vec::new());
    for (number, case) in cases.iter().enumerate() {
        match (&case.refusal, ours.get(&number)) {
            (None, Some(ours)) => refused.push(format!("REFUSED {}: {ours}", case.description)),
            (Some(theirs), None) => missed.push(format!("MISSED {}: {theirs:.300}", case.description)),
            _ => {}
        }
    }
    (refused, missed)
}
