//! `init`, `diff`, `explain`, `graph` and partial renders on a Flux repository.

use std::collections::BTreeMap;

use super::*;

fn three_apps() -> Repo {
    let repo = adopted(&["a", "b", "c"].map(|name| kustomization(name, "apps", &format!("targetNamespace: {name}"))));
    repo.write("apps/all.yaml", helm_release(""));
    repo
}

#[test]
fn the_commands_of_the_manual_lead_to_a_diff() {
    let repo = without_project(&[
        ("clusters/production/flux-system/gotk-sync.yaml", kustomization("flux-system", "./clusters/production", "")),
        ("clusters/production/apps.yaml", kustomization("apps", "./apps", "")),
        ("apps/web.yaml", helm_release("values: {size: 2}")),
    ]);
    repo.chart("site", "", &core("ConfigMap", "name: c", "data: {doubled: '{{ mul 2 .Values.size }}'}"));
    repo.commit();
    repo.git("update-ref refs/remotes/origin/main HEAD");
    repo.write("apps/web.yaml", helm_release("values: {size: 21}"));
    let page = include_str!("../../../docs/flux.md");
    let commands = page.split("```sh\n").nth(1).unwrap().lines().map_while(|line| line.strip_prefix("parbake "));
    let runs: Vec<_> = commands.zip([0, 0, 1]).map(|(command, code)| repo.run(command, code)).collect();
    assert_mentions(&runs[2].stdout, &["ConfigMap shop/c", "doubled", "42"]);
    assert!(!runs[2].stdout.contains("flux-system/apps"), "only what changed is shown:\n{}", runs[2].stdout);
    assert!(!repo.path("rendered").exists());
    let workflow = repo.read(".github/workflows/parbake.yaml");
    assert!(workflow.contains("mode: diff") && !workflow.contains("mode: check"));
    repo.write("apps/web.yaml", "kind: [");
    repo.run("check --staged --validate-only", 0);
    repo.git("add --all");
    assert_mentions(&repo.run("check --staged --validate-only", 2).stderr, &["apps/web.yaml"]);
}

#[test]
fn init_finds_the_clusters_of_each_layout() {
    let apps = || kustomization("apps", "./apps", "");
    let instance = "spec: {sync: {path: k8s/main, ref: refs/heads/trunk}}";
    let layouts = [
        (
            vec![("a/prod/x.yaml", apps()), ("b/prod/x.yaml", apps()), ("b/prod/more/x.yaml", apps())],
            "a-prod a/prod b-prod b/prod",
        ),
        (
            vec![
                ("k8s/main/x.yaml", apps()),
                ("other/x.yaml", apps()),
                ("apps/i.yaml", object("fluxcd.controlplane.io/v1", "FluxInstance", "name: flux", instance)),
            ],
            "main k8s/main trunk",
        ),
        (
            vec![("live/flux-system/gotk-sync.yaml", "# filled by bootstrap".to_owned()), ("base/x.yaml", apps())],
            "live live",
        ),
    ];
    for (files, expected) in layouts {
        let repo = without_project(&files);
        repo.write("apps/child.yaml", kustomization("child", "./child", ""));
        repo.write("broken.yaml", "fluxcd.io: [");
        assert_eq!(repo.run("init", 0).stdout, "./parbake.yaml\n");
        let project = &documents(&repo.read("parbake.yaml"))[0];
        let fields = project["environments"].as_array().unwrap().iter().flat_map(|it| [&it["name"], &it["flux"]]);
        assert_eq!(
            fields.chain([&project["sourceBranch"]]).filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
            expected
        );
    }
}

#[test]
fn explain_goes_from_a_field_of_a_chart_to_what_set_it() {
    let patch = "patches: [{target: {kind: HelmRelease}, patch: '- {op: add, path: /spec/values/b, value: patched}'}]";
    let repo = adopted(&[kustomization(
        "apps",
        "apps",
        &format!("{patch}, postBuild: {{substituteFrom: [{{kind: ConfigMap, name: site}}]}}"),
    )]);
    repo.write("cluster/site.yaml", config("flux-system", "site", "{ZONE: north}"));
    repo.write("apps/settings.yaml", config("shop", "settings", "\n  values.yaml: |\n    other: 1\n    a: listed\n"));
    repo.write(
        "apps/web.yaml",
        helm_release("valuesFrom: [{kind: ConfigMap, name: settings}], values: {c: '${ZONE}'}"),
    );
    repo.chart(
        "site",
        "",
        &core("ConfigMap", "name: made", "data:\n  a: {{ .Values.a }}\n  b: {{ .Values.b }}\n  c: {{ .Values.c }}"),
    );
    let explain = |key: &str| repo.run(&format!("explain ConfigMap/made data.{key}"), 0).stdout;
    assert_mentions(&explain("a"), &["charts/site/templates/all.yaml:6", "valuesFrom", "apps/settings.yaml:8"]);
    assert_mentions(&explain("b"), &["b applied in values", "cluster/all.yaml:5"]);
    assert_mentions(&explain("c"), &["apps/web.yaml:5", "variable: ZONE", "cluster/site.yaml:5"]);
    let graph = repo.run("graph", 0).stdout;
    assert_mentions(
        &graph,
        &[
            "parent: Kustomization flux-system/apps",
            "input: ConfigMap shop/settings",
            "input: ConfigMap flux-system/site",
        ],
    );
}

#[test]
fn shards_add_up_to_the_whole_and_delete_only_what_is_gone() {
    let repo = three_apps();
    repo.run("render", 0);
    let (whole, mut parts) = (repo.output(), BTreeMap::new());
    for number in 1..=3 {
        repo.run(&format!("render --shard {number}/3 --out ../part-{number}"), 0);
        for (file, text) in tree(&repo.outside(&format!("part-{number}"))) {
            assert!(parts.insert(file, text).is_none());
        }
        repo.run(&format!("render --shard {number}/3"), 0);
        assert_eq!(repo.output(), whole);
    }
    assert_eq!(parts, whole);
    set_root(&repo, &[kustomization("a", "apps", "targetNamespace: a")]);
    repo.run("render --bundle root", 0);
    assert_eq!(units(&repo).len(), 7);
    repo.run("render --shard 1/3", 0);
    assert_eq!(units(&repo), ["helmrelease_a_web", "kustomization_flux-system_a", "root"]);
}

#[test]
fn one_unit_is_chosen_by_its_name() {
    let repo = three_apps();
    repo.commit();
    repo.run("render --bundle helmrelease_b_web", 0);
    assert_eq!(units(&repo), ["helmrelease_b_web"]);
    assert_mentions(&repo.run("render --bundle helmrelease_b_wbe", 2).stderr, &["did you mean `helmrelease_b_web`?"]);
    repo.write("cluster/new.yaml", kustomization("new", "apps", "targetNamespace: new"));
    assert_mentions(&repo.run("diff --base HEAD --bundle helmrelease_new_web", 1).stdout, &["ConfigMap new/web"]);
}

#[test]
fn init_warns_if_flux_would_apply_its_file() {
    for (path, file, text, warns) in [
        ("./", "README.md", "", true),
        ("./", ".sourceignore", "docs/\n", true),
        ("./", ".sourceignore", "/*\n!/flux-system/\n", false),
        ("./", "kustomization.yaml", "resources: [flux-system]", false),
        ("./flux-system", "README.md", "", false),
    ] {
        let sync = kustomization("flux-system", path, "");
        let stderr = without_project(&[("flux-system/sync.yaml", sync), (file, text.to_owned())]).run("init", 0).stderr;
        let said = ["stray-file", "flux-system/sync.yaml:5", "to .sourceignore"].map(|phrase| stderr.contains(phrase));
        assert_eq!(said, [warns; 3], "{file}: {stderr}");
    }
}
