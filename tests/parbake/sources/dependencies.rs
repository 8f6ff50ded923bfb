//! The dependencies of a chart in the project.

use super::*;

fn depend_on(repo: &Repo, entries: &str) {
    write_chart(repo, "charts/web", "1.0.0", "own", &format!("dependencies: [{entries}]\n"));
    repo.shop(&[release_of("demo", "path: charts/web")]);
}

#[test]
fn they_render_as_after_helm_dependency_build() {
    let Some(repo) = new_repo() else { return };
    ["1.2.0", "1.3.0", "2.0.0"].iter().for_each(|version| publish(&repo, "queue", version, "first"));
    write_chart(&repo, "charts/near", "0.1.0", "near", "");
    let queue = format!("name: queue, repository: '{}'", site(&repo).url);
    let near = "{name: near, version: 0.x, repository: 'file://../near'}";
    depend_on(&repo, &format!("{{{queue}, version: ~1.2}}, {{{queue}, version: 2.x, alias: next}}, {near}"));
    assert_eq!(
        [render(&repo, ""), written(&repo, "next"), written(&repo, "near")],
        ["1.2.0 first", "2.0.0 first", "0.1.0 near"]
    );
    assert!(!repo.path("charts/web/charts").exists());
    let fetched = repo.output();
    call(&repo, "helm", "dependency update charts/web");
    assert!(!run(&repo, "render --offline --no-cache", 0).stderr.contains("warning"));
    assert_eq!(repo.output(), fetched);
    fs::remove_file(repo.path("charts/web/charts/queue-2.0.0.tgz")).unwrap();
    render(&repo, "");
    assert_eq!(repo.output(), fetched);
}

#[test]
fn values_alone_need_none_of_them() {
    let repo = Repo::new();
    depend_on(&repo, "{name: queue, version: 1.x, repository: 'https://charts.example'}");
    repo.shop(&[release("output: values").replace("charts/site", "charts/web")]);
    assert_mentions(&run(&repo, "render --offline", 0).stderr, &["warning", "lacks its dependencies"]);
}

#[test]
fn chart_lock_decides_the_version_and_must_fit() {
    let Some(repo) = new_repo() else { return };
    publish(&repo, "queue", "1.2.0", "first");
    let url = site(&repo).url;
    call(&repo, "helm", &format!("repo add own {url}"));
    depend_on(&repo, "{name: queue, version: 1.x, repository: '@own'}");
    fails(&repo, "render", &["Chart.yaml:4", "`@own`"]);
    call(&repo, "helm", "dependency update charts/web");
    publish(&repo, "queue", "1.3.0", "first");
    publish(&repo, "queue", "2.0.0", "first");
    fs::remove_dir_all(repo.path("charts/web/charts")).unwrap();
    run(&repo, "update", 0);
    assert_eq!(render(&repo, ""), "1.2.0 first");
    depend_on(&repo, &format!("{{name: queue, version: 2.x, repository: '{url}'}}"));
    fails(&repo, "render", &["Chart.lock", "helm dependency update charts/web"]);
    fs::remove_file(repo.path("charts/web/Chart.lock")).unwrap();
    assert_eq!(render(&repo, ""), "2.0.0 first");
}

#[test]
fn one_that_is_wrong_or_out_of_reach_is_reported() {
    let repo = Repo::new();
    let near = |version: &str, place: &str| format!("{{name: near, version: '{version}', repository: '{place}'}}");
    write_chart(&repo, "charts/near", "0.1.0", "near", "");
    for (entry, expected) in [
        (near("1.x", "file://../near"), "is version 0.1.0"),
        (near("*", "file://../absent"), "there is no chart at `charts/absent`"),
        (near("*", "file://../../../near"), "outside the project"),
        (near("*", "file:///etc"), "outside the project"),
        (near("*", "file://."), "depends on itself"),
        (near("*", ""), "lacks its dependencies near"),
    ] {
        depend_on(&repo, &entry);
        fails(&repo, "render --offline", &[expected, "charts/web/Chart.yaml"]);
    }
    write_chart(&repo, "charts/web/charts/near", "0.1.0", "vendored", "");
    depend_on(&repo, &near("~1.2", "https://charts.invalid"));
    assert_mentions(&run(&repo, "render --offline", 0).stderr, &["[stale-dependency]", "is version 0.1.0, not ~1.2"]);
}
