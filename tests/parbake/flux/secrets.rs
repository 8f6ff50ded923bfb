//! Secrets that are read, and those that are not.

use super::*;

const FROM_SECRET: &str = "postBuild: {substitute: {KNOWN: here}, substituteFrom: [{kind: Secret, name: site}]}";

fn encrypted(namespace: &str, key: &str) -> String {
    let text = |data: &str| format!("'ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]'");
    let body = format!("stringData: {{{key}: {}}}\nsops: {{mac: {}, version: 3.9.0}}", text("Y2lwaGVy"), text("bWFj"));
    core("Secret", &format!("name: site, namespace: {namespace}"), &body)
}

/// All that the commands print about a change from HEAD.
fn all_said(repo: &Repo, subject: &str) -> String {
    let diffs = ["text", "markdown", "json"].map(|format| repo.run(&format!("diff --base HEAD --format {format}"), 1));
    let others = [
        repo.run(&format!("explain {subject}"), 0),
        repo.run("graph", 0),
        repo.run("render -vv --report ../report.json", 0),
    ];
    diffs.iter().chain(&others).map(|run| format!("{}{}", run.stdout, run.stderr)).collect::<String>()
        + &repo.read("../report.json")
}

#[test]
fn a_plain_secret_is_read_and_stays_hidden_wherever_it_lands() {
    let secret =
        |word: &str| core("Secret", "name: site, namespace: flux-system", &format!("data: {{WORD: {}}}", base64(word)));
    let repo = adopted(&[kustomization("apps", "apps", FROM_SECRET), secret("old")]);
    repo.write("apps/all.yaml", config("shop", "c", "{a: 'x-${WORD}'}") + &helm_release("values: {plain: '${WORD}'}"));
    repo.chart(
        "site",
        "",
        &core("ConfigMap", "name: made", "data: {a: '{{ upper .Values.plain }}', b: '{{ b64enc .Values.plain }}'}"),
    );
    repo.commit();
    set_root(&repo, &[kustomization("apps", "apps", FROM_SECRET), secret(CANARY)]);
    for subject in ["ConfigMap/c data.a", "ConfigMap/made data.a", "ConfigMap/made", "HelmRelease/web"] {
        assert_no_leak(&all_said(&repo, subject));
    }
    assert_eq!(built(&repo, "apps").get("ConfigMap", "c")["data"]["a"], format!("x-{CANARY}"));
    repo.chart("site", "", "{{ fail .Values.plain }}");
    assert_no_leak(&repo.fails(&["HelmRelease shop/web"]));
}

#[test]
fn values_from_a_plain_secret_stay_hidden() {
    let root = |word: &str| {
        let secret = core(
            "Secret",
            "name: site, namespace: shop",
            &format!("stringData: {{values.yaml: 'a: {word}', one: {word}}}"),
        );
        [
            secret,
            helm_release(
                "valuesFrom: [{kind: Secret, name: site}, {kind: Secret, name: site, valuesKey: one, targetPath: b}]",
            ),
        ]
    };
    let repo = adopted(&root("old"));
    repo.commit();
    set_root(&repo, &root(CANARY));
    assert_no_leak(&(all_said(&repo, "ConfigMap/web data.values") + &all_said(&repo, "HelmRelease/web")));
    assert_eq!(values_shown(&repo), json!({"a": CANARY, "b": CANARY, "size": 1}));
}

#[test]
fn the_variables_of_an_encrypted_secret_stay_open_and_are_not_validated() {
    let repo = adopted(&[kustomization("apps", "apps", FROM_SECRET), encrypted("flux-system", "PORT")]);
    let service = core(
        "Service",
        "name: s, namespace: shop",
        "spec: {ports: [{name: '${KNOWN}', port: '${PORT}', protocol: '${P:=TCP}'}]}",
    );
    repo.write("apps/all.yaml", service);
    repo.run("render", 0);
    assert_eq!(
        built(&repo, "apps").0[0]["spec"]["ports"],
        json!([{"name": "here", "port": "${PORT}", "protocol": "TCP"}])
    );
    assert!(is_for_review(&repo, "kustomization_flux-system_apps"));
    assert_eq!(unit(&repo, "root").get("Secret", "site"), &documents(&encrypted("flux-system", "PORT"))[0]);
    // Without the Secret, its keys are not known either.
    set_root(&repo, &[kustomization("apps", "apps", FROM_SECRET)]);
    repo.run("render", 0);
    assert_eq!(built(&repo, "apps").0[0]["spec"]["ports"][0]["protocol"], "${P:=TCP}");
}

#[test]
fn an_encrypted_secret_takes_its_new_namespace_and_is_hidden_in_a_diff() {
    let repo = adopted(&[kustomization("apps", "apps", "targetNamespace: edge")]);
    repo.write("apps/README.md", "");
    repo.commit();
    repo.write("apps/all.yaml", encrypted("shop", "key"));
    let said = all_said(&repo, "Secret/site");
    assert!(!said.contains("Y2lwaGVy"), "{said}");
    assert_mentions(&said, &["has no `decryption`"]);
    assert_eq!(built(&repo, "apps").0, documents(&encrypted("edge", "key")));
}

#[test]
fn a_secret_of_the_cluster_is_never_written() {
    let repo = adopted(&[helm_release(
        "valuesFrom: [{kind: Secret, name: site}, {kind: Secret, name: site, valuesKey: one, targetPath: b}]",
    )]);
    repo.facts(&[core(
        "Secret",
        "name: site, namespace: shop",
        &format!("stringData: {{values.yaml: 'a: {CANARY}', one: {CANARY}}}"),
    )]);
    assert_eq!(values_shown(&repo), json!({"b": "${site/one}", "size": 1}));
    assert_mentions(&repo.run("render --secrets inline", 0).stderr, &["unread-secret", "`site`"]);
    assert_no_leak(&repo.output().into_values().collect::<String>());
    repo.chart("site", "", "{{ required \"set a\" .Values.a }}");
    assert_mentions(&repo.run("render", 0).stderr, &["not-expanded", "set a"]);
}
