//! `parbake.yaml`, and which files belong to a bundle.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

fn map(name: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), "")
}

#[test]
fn a_bare_directory_is_one_bundle() {
    let repo = Repo::new();
    repo.write("plain/a.yaml", map("a"));
    for arguments in ["render --out plain/elsewhere plain", "render plain", "render plain", "check plain"] {
        repo.run(arguments, 0);
    }
    assert!(repo.path("plain/rendered/default/main/configmap_a.yaml").is_file());
}

#[test]
fn mistakes_in_the_project_file_are_located() {
    let repo = Repo::with(&[map("a")]);
    for (body, phrases) in [
        ("bundels: [bundles/*]", &["parbake.yaml:3", "did you mean `bundles`?"][..]),
        ("unresolved: deferr", &["did you mean `defer`?"]),
        ("bundles: [bundles/*, bundle/*]", &["`bundle/*` matches no bundle"]),
        ("environments: [{name: a}, {name: A}]", &["two environments named `A`"]),
        ("environments: [{name: ../up}]", &["not a valid directory name"]),
        ("environments: [{name: a, resources: [fact]}]", &["`fact` does not exist"]),
        ("environments: [{name: a, values: ['{evn}.yaml']}]", &["did you mean `env`?"]),
        ("environments: [{name: a, resources: [/etc]}]", &["outside the project"]),
        ("bundles: [bundles/*]\nenvironments: [{name: a, bundles: [bundles/shpo]}]", &["did you mean `bundles/shop`?"]),
    ] {
        repo.project(body);
        repo.fails(phrases);
    }
    repo.write("parbake.yaml", "apiVersion: parbake.dev/v2\nkind: Project\nnew: field\n");
    repo.fails(&["upgrade parbake"]);
}

#[test]
fn an_environments_name_is_no_part_of_a_glob() {
    let repo = Repo::new();
    repo.write("apps/shop/eu[1]/a.yaml", map("a"));
    repo.write("apps/shop/eu1/a.yaml", map("other"));
    repo.project("bundles: ['apps/*/{env}']\nenvironments: [{name: 'eu[1]', bundles: ['apps/*/{env}']}]");
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
    repo.write("apps/shop/eu/west/1/a.yaml", map("a"));
    repo.project("bundles: ['apps/*/{env}']\nenvironments: [{name: eu/west/1}]");
    repo.fails(&["not a valid directory name"]);
}

#[test]
fn environments_choose_bundles_and_inherit_defaults() {
    let repo = Repo::new();
    repo.project("bundles: [bundles/*]\ndefaults: {params: {tier: basic, size: 1}}\nenvironments:\n- {name: small, bundles: [shop]}\n- {name: large, params: {size: 9}}");
    repo.write(
        "bundles/shop/t.yaml",
        "#@ load('@parbake:context', 'environment', 'params')\n".to_owned()
            + &app("name: a", "#@ [environment, params.tier, params.size]"),
    );
    repo.bundle("extra", &[map("extra")]);
    assert_eq!(repo.render("--env small").names(), ["App/a"]);
    assert_eq!(*repo.render("--env large").spec("a"), json!(["large", "basic", 9]));
    assert_eq!(*repo.render("--env small --param tier=7 --param size=4").spec("a"), json!(["small", "7", 4]));
    assert_mentions(&repo.run("render --env smal", 2).stderr, &["did you mean `small`?"]);
}

#[test]
fn the_walk_skips_what_is_not_a_manifest_of_the_bundle() {
    let repo = Repo::new();
    repo.project("environments: [{name: live, resources: [facts], values: [values.yaml]}]");
    repo.write(".gitignore", "*.local.yaml\nbuild/\n");
    repo.write("sub/.gitignore", "!wanted.local.yaml\n");
    repo.write("values.yaml", "kind: of values\n");
    repo.write("chart/Chart.yaml", "name: c\n");
    let skipped = [
        ".hidden.yaml",
        ".dir/a.yaml",
        "a.local.yaml",
        "build/a.yaml",
        "chart/templates/a.yaml",
        "facts/a.yaml",
        "snapshots/x/a.yaml",
        "a.md",
    ];
    skipped.iter().for_each(|file| repo.write(file, map("skipped")));
    repo.write("sub/wanted.local.yaml", map("wanted"));
    assert_eq!(repo.render("").names(), ["ConfigMap/wanted"]);

    fs::create_dir(repo.outside(".git")).unwrap();
    fs::write(repo.outside(".gitignore"), "/project/outer.yaml\n").unwrap();
    repo.write("outer.yaml", map("skipped"));
    assert_eq!(repo.render("").names(), ["ConfigMap/wanted"]);
}

#[test]
fn ordinary_variation_is_accepted_with_or_without_templates() {
    let repo = Repo::new();
    repo.write("bundles/shop/1 crème.YML", format!("\u{feff}{}---\n---\n# end\n", map("a")).replace('\n', "\r\n"));
    repo.write(
        "bundles/shop/2.JSON",
        "{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"b\"}}",
    );
    let dumped = "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- apiVersion: v1\n  kind: Namespace\n  status: {phase: Active}\n  \
                  metadata: {name: c, uid: u, resourceVersion: '7', creationTimestamp: '2024-01-01T00:00:00Z'}\n";
    repo.write("bundles/shop/3.yaml", dumped);
    for template in ["", "#@ unused = 1\n"] {
        repo.write("bundles/shop/4.yaml", template);
        let rendered = repo.render("");
        assert_eq!(rendered.names(), ["Namespace/c", "ConfigMap/a", "ConfigMap/b"]);
        assert_eq!(
            *rendered.get("Namespace", "c"),
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "c"}})
        );
    }
}

#[test]
fn one_run_reports_every_bad_file() {
    let repo = Repo::with(&[app("name: a", "{v: {selector: {kind: A, name: b, bogus: 1}}}")]);
    repo.write("bundles/shop/twice.yaml", map("b") + "data: {}\ndata: {}\n");
    repo.write("bundles/shop/half.yaml", "apiVersion: v1\nKind: Pod\n");
    repo.write("bundles/shop/inner/kustomization.yaml", "resources: []\n");
    repo.write("bundles/shop/loose.yaml", "replicas: 2\n");
    repo.write("bundles/stray.yaml", map("stray"));
    repo.fails(&[
        "bogus",
        "twice.yaml:7",
        "is `Kind` meant to be `kind`?",
        "not at the top of a bundle",
        "loose.yaml:1",
        "stray-file",
        "4 errors",
    ]);
}

#[test]
fn symlinks_are_followed_inside_the_project_only() {
    let repo = Repo::with(&[map("a")]);
    repo.write("common/shared.yaml", map("shared"));
    symlink("../../common", repo.path("bundles/shop/common")).unwrap();
    assert_eq!(repo.render("").names(), ["ConfigMap/a", "ConfigMap/shared"]);
    fs::write(repo.outside("private.yaml"), map(CANARY)).unwrap();
    repo.write(".git/config", map(CANARY));
    for (target, cause) in [
        ("../../../private.yaml", "out of the project"),
        ("../../.git/config", "out of the project"),
        ("..", "contains it"),
        ("none", "nowhere"),
    ] {
        symlink(target, repo.path("bundles/shop/link.yaml")).unwrap();
        assert_no_leak(&repo.fails(&["link.yaml", cause]));
        fs::remove_file(repo.path("bundles/shop/link.yaml")).unwrap();
    }
}

#[test]
fn a_misnamed_kustomization_is_told_its_name() {
    for name in ["Kustomization.yaml", "kustomization.YAML", "kustomization", "kustomize.yaml"] {
        let repo = Repo::with(&[map("a")]);
        repo.write(
            &format!("bundles/shop/{name}"),
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
        );
        repo.fails(&[&format!("does not take a file named `{name}`"), "name it `kustomization.yaml`"]);
    }
}

#[test]
fn a_directory_inside_a_project_gets_a_warning_unless_it_is_named() {
    let repo = Repo::with(&[map("a")]);
    let warns = |arguments: &str| {
        let stderr = Run::of(repo.command(arguments).current_dir(repo.path("bundles/shop")), 0).stderr;
        stderr.contains("warning[inside-project]") && stderr.contains("the project at `../..`")
    };
    assert!(!warns("render --stdout"), "there is no work tree");
    repo.commit();
    for arguments in ["render --stdout --warnings deny", "diff --base HEAD", "graph", "explain ConfigMap/a"] {
        assert!(warns(arguments), "{arguments}");
    }
    for arguments in ["render --stdout .", "render --stdout ../..", "explain ConfigMap/a ../..", "argocd generate"] {
        assert!(!warns(arguments), "{arguments}");
    }
    repo.write("bundles/.git/HEAD", "");
    assert!(!warns("graph"), "the project is in another work tree");
    std::fs::remove_dir_all(repo.path("bundles/.git")).unwrap();
    assert!(warns("init") && !warns("init --workflow"));
}
