//! The config management plugin, called as Argo CD's documentation says it is.

use std::process::Command;

use crate::support::*;

fn plugin(repo: &Repo, command: &str, parameters: Value) -> Command {
    let mut command = repo.command(&format!("argocd {command}"));
    command.current_dir(repo.path("bundles/shop")).env("ARGOCD_APP_PARAMETERS", parameters.to_string());
    // No home that could be written to.
    command.env("HOME", "/dev/null").env_remove("XDG_CACHE_HOME");
    command
}

fn generated(command: &mut Command) -> Manifests {
    Manifests(documents(&Run::of(command, 0).stdout))
}

#[test]
fn generate_renders_the_working_directorys_bundle_with_its_parameters() {
    let repo = Repo::with(&[
        "#@ load('@parbake:context', 'environment', 'params')\n".to_owned(),
        app("name: a", "#@ [environment, params.tier]"),
    ]);
    repo.bundle("other", &[app("name: other", "{}")]);
    repo.configure("defaults: {params: {tier: basic}}");
    assert_eq!(generated(&mut plugin(&repo, "generate", Value::Null)).names(), ["App/a"]);

    repo.project("bundles: [bundles/*]\nenvironments: [{name: lab}, {name: live}]");
    let refusal = Run::of(&mut plugin(&repo, "generate", Value::Null), 2);
    assert_eq!(refusal.stdout, "");
    assert_mentions(&refusal.stderr, &["lab, live"]);
    let parameters = json!([{"name": "environment", "string": "lab"}, {"name": "params", "map": {"tier": "gold"}}]);
    assert_eq!(*generated(&mut plugin(&repo, "generate", parameters)).spec("a"), json!(["lab", "gold"]));
    let announced: Value =
        serde_json::from_str(&Run::of(&mut plugin(&repo, "parameters", Value::Null), 0).stdout).unwrap();
    assert_eq!(
        [&announced[0]["name"], &announced[0]["required"], &announced[1]["collectionType"]],
        [&json!("environment"), &json!(true), &json!("map")]
    );
}

#[test]
fn a_kustomization_and_a_chart_need_no_other_tool() {
    let repo = Repo::with(&[release("")]);
    repo.chart("site", "", &core("ConfigMap", "name: from-chart", ""));
    repo.write("base/kustomization.yaml", "resources: [note.yaml]");
    repo.write("base/note.yaml", core("ConfigMap", "name: note, namespace: edge", ""));
    repo.write("bundles/built/kustomization.yaml", "resources: [../../base]\nnamePrefix: live-");
    let names = |bundle: &str| {
        let mut command = plugin(&repo, "generate", Value::Null);
        generated(command.current_dir(repo.path(bundle)).env("PATH", "")).names()
    };
    assert_eq!(names("bundles/built"), ["ConfigMap/live-note"]);
    assert_eq!(names("bundles/shop"), ["ConfigMap/from-chart"]);
}

#[test]
fn only_the_sidecar_can_inline_secrets() {
    let repo =
        Repo::with(&[app("name: a, namespace: store", "{p: {selector: {kind: Secret, name: s, path: data.p}}}")]);
    repo.facts(&[core("Secret", "name: s, namespace: store", &format!("stringData: {{p: {CANARY}}}"))]);
    let parameters = json!([{"name": "secrets", "string": "inline"}, {"name": "params", "map": {"secrets": "inline"}}]);
    assert_no_leak(&Run::of(plugin(&repo, "generate", parameters).env("ARGOCD_ENV_SECRETS", "inline"), 0).stdout);
    assert_eq!(generated(&mut plugin(&repo, "generate --secrets inline", Value::Null)).spec("a")["p"], CANARY);
}

#[test]
fn a_chart_sees_the_destination_cluster() {
    let (Some(_), repo) = (tool("helm"), Repo::with(&[release("").replace(", namespace: edge", "")])) else { return };
    let seen = "data: {v: '{{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has \"a.example/v1/B\" }}'}";
    repo.chart("site", "", &core("ConfigMap", "name: seen", seen));
    let mut command = plugin(&repo, "generate", Value::Null);
    command.envs([
        ("KUBE_VERSION", "1.32.4"),
        ("KUBE_API_VERSIONS", "a.example/v1,a.example/v1/B"),
        ("ARGOCD_APP_NAMESPACE", "target"),
    ]);
    assert_eq!(generated(&mut command).get("ConfigMap", "seen")["data"]["v"], "target 32 true");
}

#[test]
fn ciphertext_is_handed_over_only_where_an_operator_may_decrypt_it() {
    let sealed = "stringData: {a: 'ENC[a]'}\nsops: {mac: 'ENC[b]'}";
    let repo = Repo::with(&[core("Secret", "name: s", sealed)]);
    let refusal = Run::of(&mut plugin(&repo, "generate", Value::Null), 2);
    assert_eq!(refusal.stdout, "");
    assert_mentions(&refusal.stderr, &["undecrypted-sops", "all.yaml:2"]);
    repo.shop(&[object("isindir.github.com/v1alpha3", "SopsSecret", "name: s", sealed)]);
    assert_eq!(generated(&mut plugin(&repo, "generate", Value::Null)).names(), ["SopsSecret/s"]);
}

#[test]
fn a_credential_is_not_announced() {
    let repo = Repo::with(&[app("name: a", "{}")]);
    repo.configure(&format!("defaults: {{params: {{tier: basic, dbPassword: {CANARY}, db: 'pg://u:{CANARY}@db'}}}}"));
    let run = Run::of(&mut plugin(&repo, "parameters", Value::Null), 0);
    assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap()[1]["map"], json!({"tier": "basic"}));
}
