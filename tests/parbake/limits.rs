//! The limits on charts, kustomize builds, substitution and CEL, each passed by a small input.

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::flux::{adopted, config, kustomization};
use crate::support::*;

#[track_caller]
fn stops(repo: &Repo, flags: &str, phrases: &[&str]) {
    assert_mentions(&repo.run(&format!("render {flags}"), 2).stderr, phrases);
    assert!(repo.output().is_empty());
}

#[test]
fn a_function_that_hides_faults_in_text_does_not_hide_a_limit() {
    let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
    let aliases = "[&a [1, 2, 3, 4], &b [*a, *a, *a, *a], *b, *b, *b, *b]";
    for (function, text, limit) in [
        ("fromYaml", format!("a: {}", nested(30)), "limit of 20 levels"),
        ("fromYaml", format!("a: {aliases}"), "limit of 50 values"),
        ("fromYamlArray", nested(30), "limit of 20 levels"),
        ("fromYamlArray", aliases.to_owned(), "limit of 50 values"),
        ("fromJson", format!("{{\"a\": {}}}", nested(30)), "limit of 20"),
        ("fromJsonArray", nested(30), "limit of 20"),
        ("fromToml", format!("a = {}", nested(81)), "limit of 80 levels"),
        ("fromToml", format!("{}a = 1", "a.".repeat(81)), "limit of 80 levels"),
    ] {
        let repo = Repo::with(&[release("")]);
        repo.chart("site", "", &format!("# {{{{ {function} `{text}` | len }}}}\n{}", core("ConfigMap", "name: a", "")));
        stops(&repo, "--max-nesting 20 --max-expansion 50", &["template-limit", "templates/all.yaml:1", limit]);
    }
}

#[test]
fn subcharts_nest_16_deep() {
    let repo = Repo::with(&[release("")]);
    let add = |depth: usize| repo.chart(&format!("site{}", "/charts/s".repeat(depth)), "", "");
    (1..=16).for_each(add);
    repo.chart("site", "", &core("ConfigMap", "name: a", ""));
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
    add(17);
    stops(&repo, "", &["subcharts nest deeper than 16"]);
}

#[test]
fn the_archives_of_a_chart_share_one_unpacked_size() {
    let archive = |name: &str, more: &[(&str, &[u8])]| {
        let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        let manifest = format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}");
        for (file, content) in [("Chart.yaml", manifest.as_bytes())].iter().chain(more) {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            builder.append_data(&mut header, format!("{name}/{file}"), *content).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap()
    };
    let (half, template) = (vec![0; 600 << 10], core("ConfigMap", "name: a", ""));
    let inner = archive("inner", &[("zeros", &half)]);
    for second in [("more", &half[..]), ("charts/inner.tgz", &inner[..])] {
        let repo = Repo::with(&[release("").replace("charts/site", "site.tgz")]);
        repo.write("site.tgz", archive("site", &[("templates/a.yaml", template.as_bytes()), ("zeros", &half), second]));
        stops(&repo, "--max-file-size 1", &["site.tgz", "unpacks to more than the limit of 1 MiB", "--max-file-size"]);
        assert_eq!(repo.render("--max-file-size 2").names(), ["ConfigMap/a"]);
    }
}

#[test]
fn replacements_and_vars_copy_a_bounded_amount() {
    let replacement = |from: &str, to: &str| {
        let target = format!("{{select: {{kind: App}}, fieldPaths: ['{to}'], options: {{create: true}}}}");
        format!("- {{source: {{kind: App, fieldPath: {from}}}, targets: [{target}]}}\n")
    };
    let doubling: String = (0..40).map(|number| replacement("spec", &format!("spec.k{number}"))).collect();
    let var = "{name: V, objref: {apiVersion: shop.example/v1, kind: App, name: a}, fieldref: {fieldPath: spec.long}}";
    // Were they made before they are counted, the copies of `long` would pass the memory limit.
    let metadata = format!("name: a, annotations: {{all: '{}'}}", "$(V)".repeat(5000));
    let spec = format!("{{long: {}, text: 'items: [{}]'}}", "x".repeat(50_000), "a, ".repeat(5000));
    for instructions in [
        format!("replacements:\n{doubling}"),
        format!("replacements:\n{}", replacement("spec.long", "spec.text.items.*").replace("true", "false")),
        format!("vars: [{var}]"),
    ] {
        let repo = Repo::with(&[app(&metadata, &spec)]);
        repo.write("bundles/shop/kustomization.yaml", format!("resources: [all.yaml]\n{instructions}"));
        stops(&repo, "--max-expansion 10000 --max-memory 128", &["copies more than 10000 values", "--max-expansion"]);
    }
}

#[test]
fn a_kustomize_build_that_takes_all_memory_is_named() {
    let repo = Repo::new();
    repo.write("k12/kustomization.yaml", "resources: [all.yaml]");
    repo.write("k12/all.yaml", (0..20).map(|number| app(&format!("name: a{number}"), "{}")).collect::<String>());
    for level in 0..12 {
        repo.write(&format!("k{level}/kustomization.yaml"), format!("resources: [../a{level}, ../b{level}]"));
        for side in ["a", "b"] {
            let text = format!("namePrefix: {side}\nresources: [../k{}]", level + 1);
            repo.write(&format!("{side}{level}/kustomization.yaml"), text);
        }
    }
    repo.project("bundles: [k0]");
    stops(&repo, "--max-memory 16", &["memory limit of 16 MiB", "/kustomization.yaml"]);
}

#[test]
fn substitution_is_bounded_in_size_work_and_depth() {
    let variables = format!("postBuild: {{substitute: {{X: {}}}}}", "x".repeat(10_000));
    let repo = adopted(&[kustomization("apps", "apps", &variables)]);
    for (text, limit) in [
        ("${X}".repeat(110), "limit of 1 MiB"),
        ("${X//x/${X//x/${X}}}".to_owned(), "limit of 1 MiB"),
        (format!("${{X#*{}y}}", "x".repeat(500)), "limit of 1 MiB"),
        (format!("{}x{}", "${U:=".repeat(51), "}".repeat(51)), "nested deeper than the limit of 50"),
        (format!("${{U:={}{}}}", "[".repeat(201), "]".repeat(201)), "limit of 200 levels"),
    ] {
        repo.write("apps/all.yaml", config("shop", "c", &format!("{{a: '{text}'}}")));
        stops(&repo, "--max-file-size 1", &["apps/all.yaml:5", limit]);
    }
}

#[test]
fn a_cel_expression_past_a_limit_is_not_checked() {
    let of_length = |length: usize| format!("'{}'==''", "x".repeat(length - "''==''".len()));
    let demanding = |expression: &str| Repo::with(&[crate::admission::demands(expression), config("shop", "c", "{}")]);
    demanding(&of_length(100_000)).fails(&["admission-policy"]);
    for (expression, cause) in [
        (of_length(100_001), "longer than 100000 characters"),
        (format!("{}false{}", "(".repeat(65), ")".repeat(65)), "nested too deeply"),
    ] {
        assert_mentions(&demanding(&expression).run("render", 0).stderr, &["warning[unchecked-rule]", cause]);
    }
}
