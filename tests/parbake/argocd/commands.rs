//! `init`, and the commands that a user runs next.

use super::*;
use crate::flux::without_project;

#[test]
fn the_commands_of_the_manual_lead_to_a_diff() {
    let web = |size| application("web", "charts/site", &format!("helm: {{valuesObject: {{size: {size}}}}}"));
    let repo = without_project(&[("bootstrap/top.yaml", application("top", "apps", "")), ("apps/web.yaml", web(2))]);
    repo.chart("site", "", &core("ConfigMap", "name: c", "data: {doubled: '{{ mul 2 .Values.size }}'}"));
    repo.commit();
    repo.git("update-ref refs/remotes/origin/main HEAD");
    repo.write("apps/web.yaml", web(21));
    let page = include_str!("../../../docs/argocd.md");
    let commands = page.split("```sh\n").nth(1).unwrap().lines().map_while(|line| line.strip_prefix("parbake "));
    let runs: Vec<_> = commands.zip([0, 0, 1]).map(|(command, code)| repo.run(command, code)).collect();
    assert_mentions(&runs[2].stdout, &["ConfigMap shop/c", "doubled", "42"]);
    assert_mentions(&repo.read(".github/workflows/parbake.yaml"), &["mode: diff"]);
    assert_mentions(&repo.run("explain ConfigMap/c data.doubled", 0).stdout, &["apps/web.yaml:5", "size"]);
    assert_mentions(&repo.run("graph", 0).stdout, &["top", "web"]);
    assert_eq!(repo.render("--bundle application_argocd_web").names(), ["ConfigMap/c"]);
}

#[test]
fn init_finds_the_roots_of_each_layout() {
    let (leaf, text) = (|name| application(name, "plain", ""), |text: &str| text.to_owned());
    let template = text("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: '{{ .Values.a }}'}\n");
    let patch = object("argoproj.io/v1alpha1", "Application", "name: a, labels: {tier: web}", "");
    let layouts = [
        (vec![("apps/a.yaml", leaf("a")), ("apps/b.yaml", leaf("b"))], "apps apps"),
        (vec![("apps/a.yaml", leaf("a")), ("patches/a.yaml", patch)], "apps apps"),
        (vec![("top.yaml", application("top", "apps", "")), ("apps/a.yaml", leaf("a"))], "top top.yaml"),
        (vec![("apps/top.yaml", application("top", "apps", "")), ("apps/a.yaml", leaf("a"))], "apps apps"),
        (
            vec![("apps/a/app.yaml", leaf("a")), ("apps/b/app.yaml", leaf("b")), ("apps/c/app.yaml", leaf("c"))],
            "apps apps",
        ),
        (
            vec![
                ("boot/dev.yaml", application("dev", "env/dev", "")),
                ("boot/prod.yaml", application("prod", "env/prod", "")),
                ("env/dev/kustomization.yaml", text("resources: [../../base]")),
                ("env/prod/kustomization.yaml", text("resources: [../../base]")),
                ("base/kustomization.yaml", text("resources: [a.yaml]")),
                ("base/a.yaml", leaf("a")),
            ],
            "dev boot/dev.yaml prod boot/prod.yaml",
        ),
        (vec![("env/dev/kustomization.yaml", text("resources: [../../a.yaml]")), ("a.yaml", leaf("a"))], "dev env/dev"),
        (
            vec![
                ("apps/Chart.yaml", text("name: apps")),
                ("apps/values.yaml", format!("repoURL: {URL}")),
                ("apps/templates/a.yaml", template),
            ],
            "apps apps",
        ),
    ];
    for (files, wanted) in layouts {
        let repo = without_project(&files);
        repo.write("plain/all.yaml", config("shop", "plain", "{}"));
        repo.run("init", 0);
        let project = documents(&repo.read("parbake.yaml")).remove(0);
        let found = project["environments"].as_array().unwrap().iter().flat_map(|it| [&it["name"], &it["argocd"]]);
        assert_eq!(found.map(|text| text.as_str().unwrap()).collect::<Vec<_>>().join(" "), wanted);
        assert_eq!(project["sources"], json!([{"url": URL, "path": "."}]), "{wanted}");
        if !files[0].0.ends_with("Chart.yaml") {
            repo.run("check --validate-only", 0);
        }
    }
}

#[test]
fn init_warns_if_argo_cd_would_apply_its_file() {
    for (options, file, warns) in [
        ("", "README.md", true),
        ("directory: {include: '*.yaml', exclude: 'docs/*'}", "README.md", true),
        ("directory: {exclude: '{parbake.yaml,rendered/*}'}", "README.md", false),
        ("directory: {include: 'app*'}", "README.md", false),
        ("", "kustomization.yaml", false),
    ] {
        let repo = without_project(&[("app.yaml", application("top", ".", options)), (file, String::new())]);
        let stderr = repo.run("init", 0).stderr;
        let said = ["stray-file", "app.yaml:5", "`directory.exclude`"].map(|phrase| stderr.contains(phrase));
        assert_eq!(said, [warns; 3], "{options}: {stderr}");
    }
}

#[test]
fn a_root_chart_that_lacks_values_is_told_the_remedy() {
    let remedy = "write the Application that deploys it into a file";
    for template in
        ["{{ required `no stage` .Values.stage }}".to_owned(), application("web", "apps-{{ .Values.stage }}", "")]
    {
        let repo = adopted(&[]);
        repo.write("cluster/Chart.yaml", "{apiVersion: v2, name: top, version: 1.0.0}");
        repo.write("cluster/templates/all.yaml", template);
        repo.fails(&[remedy]);
    }
    assert!(!adopted(&[application("web", "apps-", "")]).fails(&["missing-file"]).contains(remedy));
}
