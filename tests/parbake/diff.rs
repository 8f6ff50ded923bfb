//! `diff`, in its three formats.

use crate::support::*;

fn rendered(resources: &[String]) -> Repo {
    let repo = Repo::with(resources);
    repo.run("render", 0);
    repo.commit();
    repo
}

fn changes(repo: &Repo, flags: &str) -> Vec<Value> {
    let mut diff: Value = serde_json::from_str(&repo.run(&format!("diff --format json {flags}"), 1).stdout).unwrap();
    std::mem::take(diff["resources"].as_array_mut().unwrap())
}

fn map(name: &str, data: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), &format!("data: {data}"))
}

#[test]
fn resources_are_compared_by_field_and_list_items_by_name() {
    let repo =
        rendered(&[app("name: a", "{pods: [{name: x, size: 1}, {name: z, size: 1}], gone: 1}"), map("old", "{}")]);
    assert_eq!(repo.run("diff", 0).stdout, "");
    repo.shop(&[app("name: a", "{pods: [{name: new}, {name: z, size: 2}, {name: x, size: 1}]}"), map("fresh", "{}")]);
    for base in ["", "--base HEAD"] {
        let found = changes(&repo, base);
        let summary: Vec<_> = found
            .iter()
            .map(|resource| format!("{} {}", resource["change"], resource["name"]).replace('"', ""))
            .collect();
        assert_eq!(summary, ["added fresh", "removed old", "changed a"]);
        let expected = json!([
            {"path": "spec.pods[name=z].size", "before": 1, "after": 2},
            {"path": "spec.pods[name=new]", "after": {"name": "new"}},
            {"path": "spec.pods (order)", "before": ["x", "z"], "after": ["z", "x"]},
            {"path": "spec.gone", "before": 1},
        ]);
        assert_eq!(found[2]["fields"], expected);
    }
    assert_mentions(
        &repo.run("diff", 1).stdout,
        &["! live/shop: App a\n  spec.pods[name=z].size\n-   1\n+   2\n", "- live/shop: ConfigMap old"],
    );
    assert_mentions(
        &Run::of(repo.command("diff").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"), 1).stdout,
        &["\u{1b}[32m+   2"],
    );
}

#[test]
fn secrets_are_hidden_on_both_sides_and_after_removal() {
    let selected = "{selector: {kind: Secret, name: s, path: data.p}}";
    let secret = |text: &str| core("Secret", "name: s", &format!("stringData: {{p: {text}}}"));
    let user = |list: &str| app("name: a", &format!("{{env: [{list}]}}"));
    let repo = rendered(&[
        secret(CANARY),
        user(&format!("{{name: P, value: {selected}}}")),
        app("name: b", &format!("{{list: [{selected}]}}")),
    ]);
    let edits = [
        vec![
            secret(&format!("{CANARY}2")),
            user(&format!("{{name: A}}, {{name: P, value: {selected}}}")),
            app("name: c", &format!("{{p: {selected}}}")),
        ],
        vec![user(&format!("{{name: P, value: {CANARY}3}}")), app("name: b", "{list: [1, 2]}")],
        vec![user("")],
    ];
    for resources in edits {
        repo.shop(&resources);
        for flags in ["--format text", "--format markdown --base HEAD", "--format json"] {
            let shown = repo.run(&format!("diff {flags}"), 1).stdout;
            assert_mentions(&shown, &["(hidden)"]);
            assert_no_leak(&shown);
        }
    }
}

#[test]
fn markdown_warns_and_shows_a_repeated_change_once() {
    let labelled = |version: &str| {
        (0..5)
            .map(|number| core("ServiceAccount", &format!("name: s{number}, labels: {{chart: {version}}}"), ""))
            .collect::<String>()
    };
    let service =
        |address: &str| core("Service", "name: s", &format!("spec: {{clusterIP: {address}, ports: [{{port: 1}}]}}"));
    let repo = rendered(&[labelled("site-1"), service("10.0.0.1"), core("Namespace", "name: store", "")]);
    repo.shop(&[labelled("site-2"), service("10.0.0.2")]);
    let page = repo.run("diff --format markdown", 1).stdout;
    assert_mentions(
        &page,
        &["| `live` | 0 | 6 | 1 |", "Namespace store is deleted", "immutable field spec.clusterIP", "! 5 resources: "],
    );
    assert_eq!(page.matches("site-2").count(), 1);
}

#[test]
fn manifest_text_stays_inside_its_code_block() {
    let repo = rendered(&[map("a", "{v: old}")]);
    repo.shop(&[map("a", r#"{v: "`````\n</details> @everyone\r```\n\u001b[2J"}"#)]);
    let page = repo.run("diff --format markdown", 1).stdout;
    let parts: Vec<_> = page.split("``````").collect();
    assert_eq!(parts.iter().map(|part| part.contains("@everyone")).collect::<Vec<_>>(), [false, true, false]);
    assert!(!page.contains(['\r', '\u{1b}']));
}

#[test]
fn a_huge_diff_fits_a_comment_and_keeps_every_deletion() {
    let many = |prefix: &str, count: usize, value: &str| {
        (0..count)
            .map(|number| map(&format!("{prefix}-{number}"), &format!("{{v: {value}{number}}}")))
            .collect::<String>()
    };
    let repo = Repo::with(&[many("kept", 300, &"old".repeat(90)), many("dropped", 1500, "x")]);
    repo.run("render", 0);
    repo.shop(&[many("kept", 300, &"new".repeat(90))]);
    let page = repo.run("diff --format markdown", 1).stdout;
    let words: std::collections::HashSet<_> = page.split_whitespace().collect();
    assert!(page.len() <= 60_000 && page.ends_with("</details>\n"));
    assert!((0..1500).all(|number| words.contains(format!("dropped-{number}").as_str())) && words.contains("kept-299"));
}

#[test]
fn the_base_is_read_from_git_and_may_lack_the_project_or_an_environment() {
    let repo = Repo::new();
    std::fs::rename(repo.path("parbake.yaml"), repo.outside("later.yaml")).unwrap();
    repo.write("notes.yaml", "kind: Broken");
    let empty = repo.commit();
    repo.configure("");
    repo.write("common/a.yaml", map("a", "{v: one}"));
    repo.shop(&[]);
    std::os::unix::fs::symlink("../../common", repo.path("bundles/shop/common")).unwrap();
    assert_eq!(changes(&repo, &format!("--base {empty}"))[0]["change"], "added");
    repo.commit();
    repo.run("diff --base HEAD", 0);
    repo.project("bundles: [bundles/*]\nenvironments: [{name: lab}]");
    assert_eq!(changes(&repo, "--base HEAD --env lab").len(), 1);
    assert_eq!(
        changes(&repo, "--base HEAD").iter().map(|resource| &resource["change"]).collect::<Vec<_>>(),
        ["added", "removed"]
    );

    assert_mentions(&repo.run("diff --base nope", 2).stderr, &["no revision `nope`", "git fetch"]);
    repo.git(&format!("clone --quiet --depth=1 file://{} ../shallow", repo.path("").display()));
    assert_mentions(&repo.run(&format!("diff --base {empty} ../shallow"), 2).stderr, &["shallow clone"]);
}

#[test]
fn an_edited_output_file_neither_shows_a_secret_nor_hides_a_deletion() {
    let secret = core("Secret", "name: s", &format!("stringData: {{p: {CANARY}}}"));
    let repo = rendered(&[
        secret.clone(),
        app("name: a", "{list: [first, {selector: {kind: Secret, name: s, path: data.p}}]}"),
        map("gone", "{}"),
    ]);
    let file = "rendered/live/shop/app_a.yaml";
    repo.write(file, repo.read(file).replace("  - first\n", ""));
    repo.write("rendered/live/shop/configmap_gone.yaml", ": [");
    repo.shop(&[secret, app("name: a", "{list: []}")]);
    let shown = repo.run("diff", 1).stdout;
    assert_mentions(&shown, &["- live/shop: file configmap_gone.yaml"]);
    assert_no_leak(&shown);
}

/// The diff, in `format`, of a change to one value.
fn value_diff(old: &str, new: &str, format: &str) -> String {
    let repo = Repo::with(&[app("name: a", &format!("{{v: {old}}}"))]);
    repo.run("render", 0);
    repo.shop(&[app("name: a", &format!("{{v: {new}}}"))]);
    repo.run(&format!("diff --format {format}"), 1).stdout
}

#[test]
fn values_that_differ_never_look_the_same() {
    let cases = [
        (r#""a\nb\n""#, r#""a\nb""#, "-   b\n+   b\n\\   no line break at the end"),
        ("b", r#""b\n""#, "-   b\n\\   no line break at the end\n+   b"),
        (r#""a\nb\n""#, r#""a \nb\n""#, r"+   a\u{20}"),
        (r#""a\nb\n""#, r#""a\r\nb\n""#, r"+   a\r"),
        (r#""a\\r\n""#, r#""a\r\n""#, "adds U+000D"),
        (r#""a\n    b\n""#, r#""a\n\tb\n""#, r"+   \tb"),
        ("a b", r#""a\u00a0b""#, r"+   a\u{a0}b"),
        ("admin", r#""ad\u202emin\u200b""#, r"+   ad\u{202e}min\u{200b}"),
        ("nginx", r#""ng\u0456nx""#, r"+   ng\u{456}nx"),
        ("cop", r#""\u0441\u043e\u0440""#, "adds U+043E"),
        (r#""caf\u00e9""#, r#""cafe\u0301""#, "removes U+00E9"),
        ("{key: 1}", r#"{"k\u0435y": 1}"#, r"spec.v.k\u{435}y"),
        ("1", "'1'", "spec.v (from number to string)\n-   1\n+   \"1\""),
        (r#""a\n""#, r#""::error::a\n""#, r"+   \::error::a"),
    ];
    for (old, new, expected) in cases {
        for format in ["text", "markdown"] {
            assert_mentions(&value_diff(old, new, format), &[expected]);
        }
    }
    assert_mentions(&value_diff("a", r#""\u0430\u202e""#, "json"), &[r#""after": "\u0430\u202e""#]);
}

#[test]
fn markdown_shows_each_change_in_a_long_line() {
    let filler = "größe=1,".repeat(20_000);
    let line =
        |one: &str, other: &str| format!("'{filler}{one},{filler}{}{other}{}'", "A".repeat(900), "B".repeat(900));
    let page = value_diff(&line("early", "Xlate"), &line("first", "Ylast"), "markdown");
    assert_mentions(&page, &["early", "first", "Xlate", "Ylast", "[...]"]);
    assert!(page.len() < 2_000, "{page}");
}

#[test]
fn markdown_cuts_only_what_does_not_fit_and_the_largest_change_first() {
    let spec = |word: &str, count: usize| {
        let script: String = (0..count).map(|number| format!("{word} {number}\\n")).collect();
        format!("{{script: \"{script}\", zone: {word}-zone}}")
    };
    assert_mentions(&value_diff(&spec("old", 400), &spec("new", 400), "markdown"), &["old 399", "new 399"]);
    let page = value_diff(&spec("old", 9_000), &spec("new", 9_000), "markdown");
    assert_mentions(&page, &["-   old 0", "+   new 0", "lines not shown", "+   new-zone"]);
    assert!(page.len() <= 60_000);
}

#[test]
fn a_shared_change_names_every_resource() {
    let all = |value: &str| [(10..60).map(|number| map(&format!("m{number}"), value)).collect::<String>()];
    let repo = rendered(&all("{v: old}"));
    repo.shop(&all("{v: new}"));
    let shown = repo.run("diff", 1).stdout;
    assert!((10..60).all(|number| shown.contains(&format!("ConfigMap m{number}"))), "{shown}");
}

#[test]
fn a_file_that_check_calls_stale_is_named_even_if_no_resource_changes() {
    let repo = rendered(&[map("a", "{v: one}")]);
    for name in ["configmap_a.yaml", "kustomization.yaml", ".parbake-index"] {
        let file = format!("rendered/live/shop/{name}");
        let clean = repo.read(&file);
        repo.write(&file, clean.replace('\n', "\r\n"));
        repo.run("diff", 0);
        repo.write(&file, format!("{clean}# {CANARY}\n"));
        for format in ["text", "markdown", "json"] {
            let shown = repo.run(&format!("diff --format {format}"), 1).stdout;
            assert_mentions(&shown, &[name]);
            assert_no_leak(&shown);
        }
        repo.write(&file, clean);
    }
    repo.shop(&[map("a", "{v: two}"), map("b", "{}")]);
    assert!(!repo.run("diff", 1).stdout.contains(".yaml"));
}

#[test]
fn a_release_that_both_revisions_have_still_shows_each_change_of_its_input() {
    let release = |name: &str, spec: &str| {
        let spec = format!("spec: {{chart: {{path: charts/web}}, {spec}}}");
        object("parbake.dev/v1alpha1", "HelmRender", &format!("name: {name}, namespace: shop"), &spec)
    };
    let template = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {
  size: "{{ .Values.size }} {{ kindOf .Values.size }}", file: "{{ .Files.Get "note" }}",
  api: "{{ .Capabilities.APIVersions.Has "example.com/v1" }}"}}"#;
    let repo = Repo::with(&[release("one", "values: {size: 1}"), release("two", "values: {size: 1}")]);
    repo.chart("web", "size: 0", template);
    repo.write("charts/web/note", "first");
    repo.commit();
    assert_eq!(repo.run("diff --base HEAD", 0).stdout, "");

    let changed = |expected: &[&str]| {
        let describe = |it: &Value| format!("{} {}", it["name"], it["fields"][0]["after"]).replace('"', "");
        let maps = changes(&repo, "--base HEAD").into_iter().filter(|it| it["kind"] == "ConfigMap");
        assert_eq!(maps.map(|it| describe(&it)).collect::<Vec<_>>(), expected);
        repo.commit();
    };
    repo.shop(&[release("one", "values: {size: 1}"), release("two", "values: {size: '1'}")]);
    changed(&["two 1 string"]);
    repo.write("charts/web/note", "other");
    changed(&["one other", "two other"]);
    let definition = "spec: {group: example.com, scope: Namespaced, names: {kind: App, plural: apps}, versions: \
                      [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}";
    let definition =
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: apps.example.com", definition);
    repo.chart("types", "", &definition);
    repo.bundle("types", &[release("types", "values: {}").replace("charts/web", "charts/types")]);
    changed(&["one true", "two true"]);
}

#[test]
fn a_base_whose_chart_cannot_be_fetched_is_not_blamed() {
    let spec = "spec: {chart: {repository: 'https://charts.example', name: web, version: 1.0.0}}";
    let repo = Repo::with(&[object("parbake.dev/v1alpha1", "HelmRender", "name: web, namespace: shop", spec)]);
    repo.commit();
    let errors = repo.run("diff --base HEAD --offline", 2).stderr;
    assert_mentions(&errors, &["[offline]", "[base-failed]", "could not be fetched"]);
    assert!(!errors.contains("earlier `--base`"), "{errors}");
}
