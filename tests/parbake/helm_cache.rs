//! The cache of a chart's output changes nothing but the time that a render takes.

use crate::flux::{adopted, config, helm_release, kustomization, set_root};
use crate::helm::{crd_of_app, map, secret, set_up};
use crate::support::*;

const SHOW_ALL: &str = "v: {{ list .Values .Release.Name .Release.Namespace .Capabilities.KubeVersion.Version \
    .Capabilities.HelmVersion.Version (.Capabilities.APIVersions.Has \"shop.example/v1\") (.Files.Get \"note.txt\") \
    (kindOf .Values.count) .Chart.Version | toJson | quote }}";

/// For each release that may be reused, whether it was.
fn reused(repo: &Repo, arguments: &str, code: i32) -> Vec<bool> {
    let log = repo.run(&format!("{arguments} -vv"), code).stderr;
    log.lines().filter_map(|line| Some(line.split_once("is_reused=")?.1.starts_with("true"))).collect()
}

/// All that a render prints, which must be the same without the cache, as it is filled, and once it is.
#[track_caller]
fn printed(repo: &Repo, code: i32) -> String {
    let [without, first, second] = ["--no-cache", "", ""].map(|flags| {
        let run = repo.run(&format!("render --stdout --review {flags}"), code);
        run.stdout + &run.stderr
    });
    assert_eq!((&first, &second), (&without, &without));
    without
}

fn entries(repo: &Repo) -> usize {
    tree(&repo.outside("cache/parbake/v1/chart-output")).len()
}

#[test]
fn every_input_of_a_release_is_in_its_key() {
    let hook = core("ConfigMap", "name: hook, annotations: {helm.sh/hook: test}", "");
    let repo = set_up(&(map("shown", SHOW_ALL) + &hook), "");
    let other = release("").replace("charts/site", "charts/kinds").replace("demo", "kinds");
    let changes: [&dyn Fn(); 16] = [
        &|| repo.write("charts/site/note.txt", "a"),
        &|| repo.write("charts/site/note.txt", "b"),
        &|| repo.write("charts/site/.helmignore", "note.txt"),
        &|| repo.write("charts/site/values.yaml", "word: other"),
        &|| repo.chart("site/charts/part", "a: 1", ""),
        &|| repo.write("charts/site/charts/part/values.yaml", "a: 2"),
        &|| repo.shop(&[release("values: {count: 1}")]),
        &|| repo.shop(&[release("overrides: {count: 1}")]),
        &|| repo.shop(&[release("hooks: all")]),
        &|| repo.shop(&[release("").replace("edge", "core")]),
        &|| repo.shop(&[release("").replace("demo", "trial")]),
        &|| repo.configure("defaults: {helm: 4, kubeVersion: 1.31}"),
        &|| repo.configure("defaults: {helm: 3, kubeVersion: 1.31}"),
        &|| repo.bundle("kinds", &[crd_of_app("CustomResourceDefinition")]),
        &|| {
            repo.chart("kinds", "", &crd_of_app("CustomResourceDefinition").replace("shop.example", "zoo.example"));
            repo.bundle("kinds", std::slice::from_ref(&other));
        },
        &|| repo.chart("kinds", "", &crd_of_app("CustomResourceDefinition")),
    ];
    let shown = || {
        let text = printed(&repo, 0);
        text.lines().filter(|line| line.contains("v: '[") || line.contains("name: hook")).collect::<String>()
    };
    let mut before = shown();
    for (number, change) in changes.iter().enumerate() {
        change();
        assert_ne!(std::mem::replace(&mut before, shown()), before, "change {number}");
    }
    // The release that asks for an API is run with and without the other's CRD.
    assert_eq!(reused(&repo, "render", 0), [true; 3]);
}

#[test]
fn a_release_is_reused_wherever_it_is_written() {
    let repo = set_up(&map("a", "v: {{ .Values.word }}"), "values: {word: hi}");
    assert_eq!([reused(&repo, "render", 0), reused(&repo, "check", 0)], [[false], [true]]);
    repo.shop(&[map("above", "v: a"), release("values: {word: hi}")]);
    assert_eq!(reused(&repo, "render", 0), [true]);
    assert_eq!(reused(&repo, "check --max-nesting 100", 0), [false]);
    assert!(reused(&repo, "check --no-cache", 0).is_empty());
    for entry in tree(&repo.outside("cache")).keys() {
        repo.write(&format!("../cache/{entry}"), "damaged in some way");
    }
    assert_eq!([reused(&repo, "check", 0), reused(&repo, "check", 0)], [[false], [true]]);
}

#[test]
fn warnings_and_faults_are_the_same_from_the_cache() {
    let looks_up = map("a", "v: '{{ (lookup \"v1\" \"Service\" \"edge\" \"db\").spec }}'");
    let hook = core("ConfigMap", "name: last, annotations: {helm.sh/hook: pre-delete}", "");
    let unnamed = core("ConfigMap", "", "data: {010: a}\nstatus: {phase: Up}");
    let repo = set_up(&[looks_up, hook, unnamed].concat(), "");
    assert_mentions(&printed(&repo, 0), &["[chart-lookup]", "[dropped-hook]", "[made-up-name]", "[changed-key]"]);
    assert_eq!(reused(&repo, "render", 0), [true]);

    repo.write("charts/site/templates/all.yaml", core("Service", "name: a", "spec:\n  prots: []"));
    assert_mentions(&printed(&repo, 2), &["`spec.prots` is not a known field", "templates/all.yaml:6"]);
    repo.write("charts/site/templates/all.yaml", map("a", "v: {{ randAlpha 8 }}"));
    assert_mentions(&printed(&repo, 2), &["[unstable-chart]"]);
}

#[test]
fn a_crd_that_repeats_itself_is_written_whole_and_judged_in_each_place() {
    let part = format!("{{type: object, description: {}, properties: {{size: {{type: integer}}}}}}", "x".repeat(900));
    let fields: Vec<_> = (0..40).map(|number| format!("f{number}: {part}")).collect();
    let fields = format!("{}, deep: {{type: array, items: {part}}}", fields.join(", "));
    let crd = crd_of_app("CustomResourceDefinition")
        .replace("spec: {type: object}", &format!("spec: {{type: object, properties: {{{fields}}}}}"));
    let repo = set_up(&app("name: a", "{f39: {size: 1}}"), "");
    repo.write("charts/site/crds/app.yaml", &crd);
    printed(&repo, 0);
    assert_eq!(repo.render("").0[0], documents(&crd)[0]);

    repo.write("charts/site/templates/all.yaml", app("name: a", "{f39: {size: big}}"));
    assert_mentions(&printed(&repo, 2), &["spec.f39.size"]);
    repo.write("charts/site/templates/all.yaml", map("a", "v: b"));
    repo.write("charts/site/crds/app.yaml", crd.replace("integer", "whole"));
    assert_mentions(&printed(&repo, 2), &["f0.properties.size", "f39.properties.size", "crds/app.yaml:5"]);
}

#[test]
fn each_rule_of_a_crd_keeps_its_line() {
    let field = "{type: string, x-kubernetes-validations: [{rule: 'self.size(('}]}";
    let fields = format!("spec: {{type: object, properties: {{\n  a: {field},\n  b: {field}}}}}");
    let repo = set_up(&app("name: a", "{a: x, b: x}"), "");
    repo.write(
        "charts/site/crds/app.yaml",
        crd_of_app("CustomResourceDefinition").replace("spec: {type: object}", &fields),
    );
    assert_mentions(&printed(&repo, 0), &["[unchecked-rule]", "crds/app.yaml:6", "crds/app.yaml:7"]);
}

#[test]
fn what_is_secret_or_comes_from_outside_the_chart_is_not_kept() {
    let repo = set_up(&secret(".Values.word"), "");
    repo.bundle("login", &[core("Secret", "name: source", &format!("stringData: {{word: {CANARY}}}"))]);
    for spec in [
        &format!("values: {{password: {CANARY}}}"),
        "values: {word: {selector: {kind: Secret, name: source, path: data.word}}}",
        &format!("overrides: {{credentials.admin: {CANARY}}}"),
        &format!("values: {{env: [{{name: DB_PASSWORD}}]}}, overrides: {{'env[0].value': {CANARY}}}"),
        "runtime: {word: {generate: {length: 20}}}",
        "lookup: true",
        "unstable: keep",
    ] {
        repo.shop(&[release(spec)]);
        repo.run("render --stdout", 0);
        assert_eq!(entries(&repo), 0, "{spec}");
    }
    repo.shop(&[release("")]);
    repo.run("render --stdout", 0);
    assert_eq!(entries(&repo), 1);
}

#[test]
fn a_secret_that_reaches_a_flux_release_in_any_way_is_not_kept() {
    let sources = [
        core("Secret", "name: hidden, namespace: flux-system", "stringData: {WORD: hunter}"),
        config("flux-system", "plain", "{DB_PASSWORD: hunter}"),
    ];
    let from = "postBuild: {substituteFrom: [{kind: Secret, name: hidden}, {kind: ConfigMap, name: plain}]}";
    let repo = adopted(&[sources.concat(), kustomization("apps", "apps", from)]);
    repo.write("charts/login.yaml", "password: hunter");
    for release in [
        helm_release("values: {'${WORD}': a}"),
        helm_release("releaseName: '${WORD}'"),
        helm_release("values: {size: '${DB_PASSWORD}'}"),
        helm_release("").replace("sourceRef", "valuesFiles: [charts/login.yaml], sourceRef"),
    ] {
        repo.write("apps/all.yaml", &release);
        assert_mentions(&repo.run("render --stdout --review", 0).stdout, &["hunter"]);
        assert_eq!(entries(&repo), 0, "{release}");
    }
    repo.write("apps/all.yaml", helm_release(""));
    repo.run("render --stdout", 0);
    assert_eq!(entries(&repo), 1);
}

#[test]
fn both_sides_of_a_diff_share_a_release_without_any_cache() {
    let repo = set_up(&secret(".Values.password"), &format!("values: {{password: {CANARY}}}"));
    repo.commit();
    repo.bundle("more", &[map("a", "v: b")]);
    assert_eq!(reused(&repo, "diff --base HEAD --no-cache", 1), [false, true]);
    repo.write("charts/site/templates/more.yaml", map("more", "v: {{ .Values.password }}"));
    assert_eq!(reused(&repo, "diff --base HEAD", 1), [false, false]);
    assert_no_leak(&repo.run("diff --base HEAD", 1).stdout);
    assert_eq!(entries(&repo), 0);
}

#[test]
fn an_adopted_release_keeps_its_crds_apart_and_its_need_for_review() {
    let labelled = "commonMetadata: {labels: {team: a}}";
    let repo = adopted(&[helm_release(labelled)]);
    repo.chart("site", "", &map("a", "v: {{ randAlpha 8 }}"));
    repo.write("charts/site/crds/app.yaml", crd_of_app("CustomResourceDefinition"));
    assert_eq!(printed(&repo, 0).matches("team: a").count(), 2, "in the HelmRelease and the ConfigMap");
    assert_eq!(reused(&repo, "render", 0), [true]);
    assert_mentions(&repo.read("rendered/live/helmrelease_shop_web/kustomization.yaml"), &["review-only"]);

    repo.write("charts/site/values.schema.json", r#"{"required": ["size"]}"#);
    set_root(&repo, &[helm_release("install: {disableSchemaValidation: true}")]);
    printed(&repo, 0);
    set_root(&repo, &[helm_release("")]);
    assert_mentions(&printed(&repo, 2), &["size"]);
}
