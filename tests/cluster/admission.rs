//! Admission policies, and changes to objects that exist, beside the API server.

use std::collections::BTreeMap;

use crate::apiserver::ApiServer;
use crate::judge::{self, Case, disagreements, findings, is_error};
use crate::mutations::Donors;
use crate::support::{Repo, Value, documents, json};

const POLICIES: &str = include_str!("manifests/policies.yaml");
/// How server-side apply words a repeated key, and a map that it has emptied.
const APPLY_ONLY: [&str; 2] = ["failed to create typed patch", "must be of type object"];

#[track_caller]
fn assert_agreement(cases: &[Case], ours: &BTreeMap<usize, String>) {
    let (refused, missed) = disagreements(cases, ours);
    assert!(refused.is_empty() && missed.is_empty(), "{}", [refused, missed].concat().join("\n"));
}

#[test]
fn policies_refuse_what_they_refuse_in_the_api_server() {
    let Some(server) = ApiServer::start() else { return };
    server.kubectl("create -f -", POLICIES);
    let manifests = documents(include_str!("manifests/governed.yaml"));
    let ask = |description: String, manifest: Value| {
        judge::ask(&server, &judge::collection(&server, &manifest), description, manifest)
    };
    // The server takes a moment to load each policy and its params.
    for (number, pointer, value) in
        [(0, "/spec/replicas", json!(3)), (0, "/metadata/labels", json!({})), (3, "/spec/ports/0/port", json!(1))]
    {
        let mut probe = manifests[number].clone();
        *probe.pointer_mut(pointer).unwrap() = value;
        server.wait_until(pointer, || ask(String::new(), probe.clone()).refusal.is_some());
    }
    server.wait_until("the params", || manifests.iter().all(|one| ask(String::new(), one.clone()).refusal.is_none()));

    let donors = Donors::new(&manifests);
    let has_home =
        |(_, manifest): &(String, Value)| matches!(manifest["metadata"]["namespace"].as_str(), Some("live" | "lab"));
    let variants = manifests.iter().flat_map(|manifest| donors.mutations(manifest)).filter(has_home);
    let mut cases: Vec<_> = variants.map(|(description, manifest)| ask(description, manifest)).collect();
    cases.retain(|case| case.refusal.as_ref().is_none_or(|refusal| refusal.contains("ValidatingAdmissionPolicy")));
    let refusals = cases.iter().filter(|case| case.refusal.is_some()).count();
    println!("of {} cases, policies refuse {refusals}", cases.len());
    assert!(refusals > 20 && cases.len() - refusals > 20);

    let repo = Repo::new();
    judge::write_all(&repo, cases.iter().map(|case| &case.manifest));
    repo.facts(&[POLICIES.to_owned()]);
    assert_agreement(&cases, &findings(&repo, is_error));

    if cfg!(feature = "cluster") {
        repo.facts(&[]);
        let recorded = repo.command("snapshot").env("KUBECONFIG", server.kubeconfig()).output().unwrap();
        let snapshot = repo.read("snapshots/live/snapshot.yaml");
        assert!(snapshot.contains("stricter") && !snapshot.contains("resourceVersion: \""), "{recorded:?}");
        assert_agreement(&cases, &findings(&repo, is_error));
    }
}

/// Every valid manifest of the other tests is created, and then each mutation of it is tried as an update.
#[test]
fn forbidden_changes_are_those_that_the_api_server_forbids() {
    let Some(server) = ApiServer::start() else { return };
    let crd = include_str!("manifests/crd.yaml");
    judge::install_crd(&server, crd);
    // These would change what becomes of the others, or are seldom updated.
    let skipped = ["APIService", "CustomResourceDefinition", "LimitRange", "Pod", "ResourceQuota"];
    let mut manifests = crate::validation::varied();
    manifests.retain(|one| {
        !skipped.contains(&one["kind"].as_str().unwrap())
            && !one["apiVersion"].as_str().unwrap().starts_with("admission")
    });
    // Server-side apply keeps a null that `create` drops.
    manifests
        .iter_mut()
        .filter(|one| one["kind"] == "Oven")
        .for_each(|oven| oven["spec"]["supply"] = json!({"mains": "street"}));
    let donors = Donors::new(&manifests);
    let (mut cases, mut originals) = (Vec::new(), Vec::new());
    for original in &manifests {
        let (collection, name) = (judge::collection(&server, original), original["metadata"]["name"].as_str().unwrap());
        let is_update = |(change, _): &(String, Value)| {
            !change.starts_with("/metadata") && (original["kind"] == "Job" || !change.contains("emplate/spec"))
        };
        let variants = donors.mutations(original).into_iter().filter(is_update);
        let variants = variants.map(|(change, manifest)| {
            judge::ask(&server, &collection, format!("{collection}/{name}: {change}"), manifest)
        });
        let valid: Vec<_> = variants.filter(|case| case.refusal.is_none()).collect();
        let apply = |manifest: &Value, flags: &str| {
            server.apply(&format!("{collection}/{name}?fieldManager=test{flags}"), manifest)
        };
        assert_eq!(apply(original, "").0, 201, "{original}");
        for case in valid {
            let (code, answer) = apply(&case.manifest, "&dryRun=All");
            cases.push(Case { refusal: (code != 200).then(|| answer["message"].to_string()), ..case });
            originals.push(original);
        }
    }
    // What only server-side apply refuses is no matter of change.
    let is_change = |case: &Case| {
        case.refusal.as_ref().is_none_or(|refusal| !APPLY_ONLY.iter().any(|words| refusal.contains(words)))
    };
    let (cases, originals): (Vec<_>, Vec<_>) =
        cases.into_iter().zip(originals).filter(|(case, _)| is_change(case)).unzip();

    let repo = Repo::new();
    repo.facts(&[crd.to_owned()]);
    // The baseline must have each object once, so each case has a name of its own.
    let renamed = |(number, manifest): (usize, &Value)| {
        let mut manifest = manifest.clone();
        manifest["metadata"]["name"] = json!(format!("case-{number}"));
        manifest
    };
    judge::write_all(&repo, originals.into_iter().enumerate().map(renamed).collect::<Vec<_>>().iter());
    repo.run("render", 0);
    judge::write_all(
        &repo,
        cases.iter().map(|case| &case.manifest).enumerate().map(renamed).collect::<Vec<_>>().iter(),
    );
    let (refused, missed) = disagreements(&cases, &findings(&repo, |problem| problem["code"] == "forbidden-change"));
    let refusals = cases.iter().filter(|case| case.refusal.is_some()).count();
    println!(
        "{}\nof {} changes the server refuses {refusals}, and {} are missed",
        missed.join("\n"),
        cases.len(),
        missed.len()
    );
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    assert!(refusals > 100 && missed.len() * 10 <= refusals);
}

#[cfg(feature = "cluster")]
#[test]
fn a_snapshot_records_no_secret_as_params_under_any_version() {
    use crate::support::{CANARY, Run, assert_no_leak, core, object};

    let Some(server) = ApiServer::start() else { return };
    server.kubectl("create -f -", &core("Secret", "name: db", &format!("stringData: {{password: {CANARY}}}")));
    let admission = |kind, spec: &str| object("admissionregistration.k8s.io/v1", kind, "name: p", spec);
    let rule = "{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}";
    let rules = format!("matchConstraints: {{resourceRules: [{rule}]}}, validations: [{{expression: 'true'}}]");
    let params = "{namespace: default, name: db, parameterNotFoundAction: Allow}";
    let binding = format!("spec: {{policyName: p, validationActions: [Deny], paramRef: {params}}}");
    for version in ["v1", "v2", "/v1"] {
        let policy = format!("spec: {{paramKind: {{apiVersion: '{version}', kind: Secret}}, {rules}}}");
        let repo = Repo::with(&[
            admission("ValidatingAdmissionPolicy", &policy),
            admission("ValidatingAdmissionPolicyBinding", &binding),
        ]);
        Run::of(repo.command("snapshot").env("KUBECONFIG", server.kubeconfig()), 0);
        assert_no_leak(&repo.read("snapshots/live/snapshot.yaml"));
    }
}
