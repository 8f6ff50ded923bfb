//! Compares validation with the API server's, on valid manifests and on every small change to them.

use std::collections::{BTreeMap, BTreeSet};

use crate::apiserver::ApiServer;
use crate::support::{Repo, Value, documents, json};

/// One change to one manifest.
struct Case {
    description: String,
    manifest: Value,
    /// The server's reason, if it refuses the manifest.
    refusal: Option<String>,
}

/// How the server words an unknown field and a wrong type, for built-in and for custom kinds.
const MUST_BE_CAUGHT: [&str; 7] = [
    "unknown field",
    "cannot unmarshal",
    "must be of type",
    "illegal base64",
    "quantities must match",
    "metadata.labels: Invalid value: \"Not",
    "metadata.name: Invalid value: \"Not",
];

/// Refusals in the same words that are about a value's meaning: a default inside a CRD, and empty base64.
const NOT_CHECKED: [&str; 2] = [".default: Invalid value", "must be of type byte: \"\""];

fn must_be_caught(refusal: &str) -> bool {
    let says = |words: &&str| refusal.contains(words);
    MUST_BE_CAUGHT.iter().any(says) && !NOT_CHECKED.iter().any(says)
}

/// The JSON pointer of each value below `value`.
fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.replace('/', "~1"), field)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    for (step, child) in children {
        found.push(format!("{at}/{step}"));
        pointers(child, &format!("{at}/{step}"), found);
    }
}

fn replacements(value: &Value) -> Vec<Value> {
    let mut others = match value {
        Value::String(_) => vec![json!(7), json!(""), json!("Not valid!")],
        Value::Number(_) => vec![json!("7"), json!(1.5), json!(3_000_000_000_u64)],
        Value::Array(_) => vec![json!({"a": "b"})],
        Value::Object(_) => vec![json!(["a"]), with_stray_field(value)],
        _ => vec![json!("true")],
    };
    others.push(Value::Null);
    others
}

fn with_stray_field(map: &Value) -> Value {
    let mut map = map.clone();
    map["stray"] = json!("1");
    map
}

fn variants(manifest: &Value) -> Vec<(String, Value)> {
    let mut found =
        vec![("as it is".to_owned(), manifest.clone()), ("stray field".to_owned(), with_stray_field(manifest))];
    let mut all = Vec::new();
    pointers(manifest, "", &mut all);
    for pointer in all.iter().filter(|pointer| !matches!(pointer.as_str(), "/apiVersion" | "/kind")) {
        for replacement in replacements(manifest.pointer(pointer).unwrap()) {
            let mut changed = manifest.clone();
            let description = format!("{pointer} = {:.60}", replacement.to_string());
            *changed.pointer_mut(pointer).unwrap() = replacement;
            found.push((description, changed));
        }
        let ((parent, key), mut changed) = (pointer.rsplit_once('/').unwrap(), manifest.clone());
        if let Some(fields) = changed.pointer_mut(parent).unwrap().as_object_mut() {
            fields.shift_remove(&key.replace("~1", "/"));
            found.push((format!("{pointer} removed"), changed));
        }
    }
    found
}

fn api_path(manifest: &Value) -> String {
    match manifest["apiVersion"].as_str().unwrap() {
        "v1" => "api/v1".to_owned(),
        version => format!("apis/{version}"),
    }
}

/// Sends what `kubectl create --dry-run=server --validate=strict` sends, for each variant.
fn ask_server(server: &ApiServer, original: &Value) -> Vec<Case> {
    let (_, discovery) = server.request("GET", &format!("/{}", api_path(original)), &Value::Null);
    let is_wanted =
        |entry: &&Value| entry["kind"] == original["kind"] && !entry["name"].as_str().unwrap().contains('/');
    let entry = discovery["resources"].as_array().unwrap().iter().find(is_wanted).unwrap();
    let scope = if entry["namespaced"] == true { "namespaces/default/" } else { "" };
    let plural = entry["name"].as_str().unwrap();
    let path = format!("/{}/{scope}{plural}?dryRun=All&fieldValidation=Strict", api_path(original));
    let case = |(change, manifest): (String, Value)| {
        let (code, answer) = server.request("POST", &path, &manifest);
        let refusal = (code != 201).then(|| answer["message"].to_string().replace("\\\"", "\""));
        assert!(manifest != *original || refusal.is_none(), "{original} should be valid: {refusal:?}");
        Case { description: format!("{plural}: {change}"), manifest, refusal }
    };
    variants(original).into_iter().map(case).collect()
}

/// What a snapshot records about these manifests' kinds.
fn cluster_facts(server: &ApiServer, manifests: &[Value]) -> Value {
    let mut schemas = serde_json::Map::new();
    for path in manifests.iter().map(api_path).collect::<BTreeSet<_>>() {
        let path = format!("/openapi/v3/{path}");
        server.wait_until(&path, || server.request("GET", &path, &Value::Null).0 == 200);
        schemas
            .extend(server.request("GET", &path, &Value::Null).1["components"]["schemas"].as_object().unwrap().clone());
    }
    let version = server.request("GET", "/version", &Value::Null).1["gitVersion"].take();
    let spec = json!({"kubeVersion": version, "schemas": schemas});
    json!({"apiVersion": "parbake.dev/v1alpha1", "kind": "ClusterFacts", "metadata": {"name": "test"}, "spec": spec})
}

fn file_of(number: usize) -> String {
    format!("bundles/{number}/case.json")
}

/// Renders the project, which has each case in its file.
fn disagreements(repo: &Repo, cases: &[Case]) -> Vec<String> {
    let report = repo.report(2);
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    let by_file: BTreeMap<_, _> = diagnostics
        .filter(|problem| problem["severity"] == "error")
        .map(|problem| (problem["file"].as_str().unwrap(), &problem["message"]))
        .collect();
    assert_eq!(by_file.get("facts/all.yaml"), None);
    let disagreement = |(number, case): (usize, &Case)| match (&case.refusal, by_file.get(&*file_of(number))) {
        (None, Some(ours)) => Some(format!("REFUSED {}: {ours}", case.description)),
        (Some(theirs), None) if must_be_caught(theirs) => Some(format!("MISSED {}: {theirs}", case.description)),
        _ => None,
    };
    cases.iter().enumerate().filter_map(disagreement).collect()
}

#[test]
fn validation_agrees_with_the_api_server() {
    let Some(mut server) = ApiServer::start() else { return };
    let crd = include_str!("manifests/crd.yaml");
    server.kubectl("create -f -", crd);
    server.kubectl("wait --for=condition=Established --timeout=120s -f -", crd);
    // A Pod needs the default ServiceAccount.
    let Some(()) = server.start_controllers() else { return };

    let texts = [
        include_str!("manifests/workloads.yaml"),
        include_str!("manifests/others.yaml"),
        include_str!("manifests/custom.yaml"),
    ];
    let manifests: Vec<_> = texts.into_iter().flat_map(documents).collect();
    let cases: Vec<_> = manifests.iter().flat_map(|manifest| ask_server(&server, manifest)).collect();
    let accepted = cases.iter().filter(|case| case.refusal.is_none()).count();
    println!("{} cases, of which the server accepts {accepted}", cases.len());
    assert!(accepted > 500 && cases.len() - accepted > 500);

    let repo = Repo::new();
    cases.iter().enumerate().for_each(|(number, case)| repo.write(&file_of(number), case.manifest.to_string()));
    let sources = [
        ("the embedded schemas and a CRD", crd.to_owned()),
        ("a snapshot", cluster_facts(&server, &manifests).to_string()),
    ];
    for (source, facts) in sources {
        repo.facts(&[facts]);
        let found = disagreements(&repo, &cases);
        assert!(found.is_empty(), "with {source}:\n{}", found.join("\n"));
    }
}
