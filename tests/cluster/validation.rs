//! Compares validation with the API server's, on valid manifests and on many small changes to them.

use std::collections::BTreeSet;

use crate::apiserver::ApiServer;
use crate::judge::{self, Case, api_path, disagreements, findings, is_error};
use crate::mutations::{self, Donors};
use crate::support::{Repo, Value, documents, json};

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

fn must_be_caught(miss: &str) -> bool {
    let says = |words: &&str| miss.contains(words);
    MUST_BE_CAUGHT.iter().any(says) && !NOT_CHECKED.iter().any(says)
}

const CRD: &str = include_str!("manifests/crd.yaml");

/// One of each common kind, with the common fields.
fn typical() -> Vec<Value> {
    let texts = [
        include_str!("manifests/workloads.yaml"),
        include_str!("manifests/others.yaml"),
        include_str!("manifests/custom.yaml"),
    ];
    texts.into_iter().flat_map(documents).collect()
}

/// Those, and others with the fields that exclude or need each other.
pub fn varied() -> Vec<Value> {
    [typical(), documents(include_str!("manifests/variations.yaml"))].concat()
}

fn start() -> Option<ApiServer> {
    let server = ApiServer::start()?;
    judge::install_crd(&server, CRD);
    // A Pod needs it.
    server.kubectl("create serviceaccount default", "");
    Some(server)
}

fn ask_about(server: &ApiServer, manifests: &[Value], mutate: impl Fn(&Value) -> Vec<(String, Value)>) -> Vec<Case> {
    let mut cases = Vec::new();
    for original in manifests {
        let collection = judge::collection(server, original);
        let title = format!("{} {}", original["kind"].as_str().unwrap(), original["metadata"]["name"]);
        let unchanged = judge::ask(server, &collection, title.clone(), original.clone());
        assert_eq!(unchanged.refusal, None, "{title} should be valid");
        cases.push(unchanged);
        let ask = |(change, manifest)| judge::ask(server, &collection, format!("{title}: {change}"), manifest);
        // parbake names an object that has no name.
        let is_named = |(_, manifest): &(String, Value)| {
            !manifest["metadata"]["name"].is_null() || manifest["metadata"].is_array()
        };
        cases.extend(mutate(original).into_iter().filter(is_named).map(ask));
    }
    cases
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

/// Holds parbake to the server's answers, with the schemas from each source.
fn compare(server: &ApiServer, manifests: &[Value], cases: &[Case]) {
    let refusals = cases.iter().filter(|case| case.refusal.is_some()).count();
    assert!(refusals > 200 && cases.len() - refusals > 200);
    let repo = Repo::new();
    judge::write_all(&repo, cases.iter().map(|case| &case.manifest));
    let sources = [
        ("the embedded schemas and a CRD", CRD.to_owned()),
        ("a snapshot", cluster_facts(server, manifests).to_string()),
    ];
    for (source, facts) in sources {
        repo.facts(&[facts]);
        let (refused, missed) = disagreements(cases, &findings(&repo, is_error));
        println!("{}", missed.join("\n"));
        println!(
            "with {source}: of {} cases the server refuses {refusals}, and {} are missed",
            cases.len(),
            missed.len()
        );
        let faults: Vec<_> = refused.iter().chain(missed.iter().filter(|miss| must_be_caught(miss))).cloned().collect();
        assert!(faults.is_empty(), "with {source}:\n{}", faults.join("\n"));
        assert!(missed.len() * 20 <= refusals, "with {source}, fewer than 95% of the refusals are caught");
    }
}

#[test]
fn mutations_of_shape_are_judged_as_by_the_api_server() {
    let Some(server) = start() else { return };
    let manifests = typical();
    compare(&server, &manifests, &ask_about(&server, &manifests, mutations::of_shape));
}

#[test]
fn the_rarer_rules_are_the_api_servers_too() {
    let Some(server) = start() else { return };
    let ask =
        |manifest: Value| judge::ask(&server, &judge::collection(&server, &manifest), manifest.to_string(), manifest);
    let cases: Vec<_> = documents(include_str!("manifests/refused.yaml")).into_iter().map(ask).collect();
    let repo = Repo::new();
    judge::write_all(&repo, cases.iter().map(|case| &case.manifest));
    let ours = findings(&repo, is_error);
    assert_eq!(disagreements(&cases, &ours), (Vec::new(), Vec::new()));
    assert_eq!(ours.len(), cases.len());
}

#[test]
fn mutations_of_meaning_are_judged_as_by_the_api_server() {
    let Some(server) = start() else { return };
    let manifests = varied();
    let donors = Donors::new(&manifests);
    let cases = ask_about(&server, &manifests, |manifest| donors.mutations(manifest));
    compare(&server, &manifests, &cases);
    policies_see_what_the_server_stores(&cases);
}

/// A policy demands of each accepted manifest the object that the server made of it, defaults and all.
fn policies_see_what_the_server_stores(cases: &[Case]) {
    let is_plain = |case: &&Case| case.refusal.is_none() && case.manifest["metadata"]["name"].is_string();
    let (accepted, mut answers): (Vec<_>, _) = (cases.iter().filter(is_plain).collect(), serde_json::Map::new());
    let mut manifests = Vec::new();
    for (number, case) in accepted.iter().enumerate() {
        let (mut manifest, mut stored) = (case.manifest.clone(), case.stored.clone());
        let labels = stored["metadata"].get("labels").cloned().unwrap_or(json!({}));
        stored.as_object_mut().unwrap().retain(|key, _| !matches!(key.as_str(), "metadata" | "status"));
        answers.insert(number.to_string(), json!({"fields": stored, "labels": labels}));
        manifest["metadata"]["annotations"]["case"] = json!(number.to_string());
        manifests.push(manifest);
    }
    let group = "admissionregistration.k8s.io/v1";
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["*"]});
    let policy = json!({"apiVersion": group, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "same"}, "spec": {
        "paramKind": {"apiVersion": "test.example/v1", "kind": "Answers"},
        "matchConstraints": {"resourceRules": [rule]},
        "variables": [{"name": "own", "expression": "params.answers[object.metadata.annotations.case]"}],
        "validations": [
            {"expression": "variables.own.fields.all(key, value, object[key] == value)"},
            {"expression": "object.all(key, key == 'metadata' || key in variables.own.fields)"},
            {"expression": "object.metadata.?labels.orValue({}) == variables.own.labels"},
        ],
    }});
    let binding = json!({"apiVersion": group, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "same"},
        "spec": {"policyName": "same", "validationActions": ["Deny"], "paramRef": {"name": "all"}}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "answers"},
        "spec": {"group": "test.example", "scope": "Cluster", "names": {"kind": "Answers", "plural": "answers"},
            "versions": [{"name": "v1", "schema": schema}]}});
    let params =
        json!({"apiVersion": "test.example/v1", "kind": "Answers", "metadata": {"name": "all"}, "answers": answers});

    let repo = Repo::new();
    repo.facts(&[CRD.to_owned(), [policy, binding, crd, params.clone()].map(|fact| format!("---\n{fact}\n")).concat()]);
    judge::write_all(&repo, manifests.iter());
    // The check is in earnest only if a wrong answer is noticed.
    let control = manifests.iter().position(|manifest| manifest["spec"]["replicas"] == 2).unwrap();
    manifests[control]["spec"]["replicas"] = json!(3);
    repo.write(&format!("bundles/{control}/case.json"), manifests[control].to_string());
    // The policy `rules` is among the cases, and its binding selects Namespaces that are not in sight.
    let is_unchecked =
        |problem: &Value| problem["code"] == "unchecked-rule" && !problem["message"].to_string().contains("`rules`");
    let mut found = findings(&repo, |problem| is_error(problem) || is_unchecked(problem));
    assert!(found.remove(&control).is_some());
    let differing = found.iter().map(|(number, message)| {
        format!(
            "{}: {message}\n  the server has {:.2000}",
            accepted[*number].description,
            params["answers"][number.to_string()].to_string()
        )
    });
    assert!(found.is_empty(), "{}", differing.collect::<Vec<_>>().join("\n"));
}
