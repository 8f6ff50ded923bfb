//! `deploy` in an Argo CD repository. Argo CD builds a unit with kustomize, so that is the judge.

use crate::argocd::*;
use crate::support::*;

fn deployed(root: &[String]) -> Repo {
    let repo = adopted(root);
    configure(&repo, &format!("deploy: {{with: argocd, repository: '{URL}'}}"));
    repo
}

fn rendered(path: &str) -> Value {
    json!({"repoURL": URL, "targetRevision": "rendered/live", "path": path})
}

#[test]
fn each_repointed_application_gives_the_same_objects() {
    let Some(kustomize) = tool("kustomize") else { return };
    let several = format!(
        "{LOCAL}, syncPolicy: {{automated: {{}}}}, sources: [{}, {}]",
        source("plain", ""),
        source("charts/site", "")
    );
    let listed = "{list: {elements: [{name: a}]}}, {list: {elements: [{name: b}], template: {metadata: {name: 'own-{{name}}'}, spec: {source: {helm: {releaseName: r}}}}}}";
    let root = [
        application("top", "cluster", ""),
        application("apps", "apps", ""),
        set(listed, "{{name}}", &source("charts/site", ""), ""),
    ];
    let repo = adopted(&root);
    let paths = "name: both, annotations: {argocd.argoproj.io/manifest-generate-paths: /plain}";
    repo.write("apps/all.yaml", application_with("both", &several).replace("name: both", paths));
    repo.run("render", 0);
    let authored = repo.output();
    let before: Vec<_> = ["both", "a", "own-b"].iter().map(|name| objects_of(&repo, name).0).collect();
    configure(&repo, &format!("deploy: {{with: argocd, repository: '{URL}'}}"));
    assert!(!repo.run("render", 0).stderr.contains("warning"));

    let (top, made) = (unit(&repo, "root"), unit(&repo, "applicationset_argocd_all"));
    assert_eq!(top.get("Application", "top")["spec"]["source"], rendered("root"));
    assert_eq!(
        top.get("ApplicationSet", "all")["spec"]["template"]["spec"]["source"],
        rendered("application_argocd_{{name}}")
    );
    let both = objects_of(&repo, "apps").0.remove(0);
    assert_eq!([&both["spec"]["syncPolicy"], &both["spec"]["sources"]], [&json!({"automated": {}}), &Value::Null]);
    assert_eq!(both["metadata"]["annotations"]["argocd.argoproj.io/manifest-generate-paths"], ".");
    for (application, objects) in
        [&both, made.get("Application", "a"), made.get("Application", "own-b")].into_iter().zip(before)
    {
        let path = format!("rendered/live/{}", application["spec"]["source"]["path"].as_str().unwrap());
        assert_eq!(documents(&Run::of(repo.program(&kustomize).args(["build", &path]), 0).stdout), objects);
    }
    configure(&repo, "");
    repo.run("render", 0);
    assert_eq!(repo.output(), authored);
}

#[test]
fn an_application_that_would_differ_stays_as_authored() {
    let project = object(
        "argoproj.io/v1alpha1",
        "AppProject",
        "name: default, namespace: argocd",
        "spec: {sourceRepos: ['https://other.example/*']}",
    );
    let asking = "{{ if .Capabilities.APIVersions.Has \"watch.example/v1\" }}{{ end }}\n".to_owned()
        + &config("shop", "c", "{}");
    let updated = "name: web, annotations: {argocd-image-updater.argoproj.io/image-list: web}";
    let web = application("web", "charts/site", "");
    for (root, template, reason) in [
        (web.clone(), core("ConfigMap", "generateName: hook-", ""), "no name of its own"),
        (
            web.clone(),
            core("ConfigMap", "name: c, annotations: {config.kubernetes.io/local-config: 'true'}", ""),
            "local config",
        ),
        (web.clone(), asking, "which APIs"),
        (web.clone() + &project, config("shop", "c", "{}"), "sourceRepos"),
        (web.replace("name: web", updated), config("shop", "c", "{}"), "Image Updater"),
    ] {
        let repo = deployed(std::slice::from_ref(&root));
        repo.chart("site", "", &template);
        assert_mentions(&repo.run("render", 0).stderr, &["not-repointed", reason]);
        assert_eq!(*unit(&repo, "root").get("Application", "web"), documents(&root)[0]);
        assert_eq!(objects_of(&repo, "web").0.len(), 1);
    }
}

#[test]
fn a_set_is_repointed_whole_or_not_at_all() {
    let (listed, charts) = ("{list: {elements: [{name: site}, {name: dice}]}}", source("charts/{{name}}", ""));
    let patch = "templatePatch: 'spec: {source: {helm: {releaseName: r}}}'";
    for (root, template, reason) in [
        (set(listed, "{{name}}", &charts, ""), "{{ randAlpha 4 }}", "`dice` cannot be baked"),
        (set(listed, "{{name}}", &charts, patch), "a", "templatePatch"),
        (set(&format!("{listed}, {{pullRequest: {{}}}}"), "{{name}}", &charts, ""), "a", "pullRequest"),
        (set("{clusters: {}}", "{{name}}", &source("plain", ""), ""), "a", "no cluster Secret"),
    ] {
        let repo = deployed(std::slice::from_ref(&root));
        repo.chart("dice", "", &config("far", "c", &format!("{{v: '{template}'}}")));
        assert_mentions(&repo.run("render", 0).stderr, &["ApplicationSet argocd/all stays as it is authored", reason]);
        assert_eq!(unit(&repo, "root").0, documents(&root));
        assert!(!unit(&repo, "applicationset_argocd_all").0.iter().any(|it| it.to_string().contains("rendered/live")));
    }
}
