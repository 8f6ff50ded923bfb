//! Whatever the user wrote and nothing used gets a warning, and a healthy project gets none.

use crate::support::*;

/// A bundle `shop` whose App has this `spec`, with data values `size` and `labels`.
fn templated(spec: &str) -> Repo {
    let repo = Repo::new();
    repo.write("bundles/shop/values.yaml", "#@data/values\n---\nsize: 1\nlabels: {team: a}\n");
    let loads = "#@ load('@ytt:data', 'data')\n#@ load('@parbake:context', 'params')\n";
    repo.shop(&[loads.to_owned(), app("name: a", &format!("#@ {spec}"))]);
    repo.configure("validate: off\ndefaults: {values: ['values/{env}/{bundle}.yaml']}");
    repo.write("values/live/shop.yaml", "size: 2\n");
    repo
}

const READS_BOTH: &str = "[data.values.size, data.values.labels]";

/// A release that writes its values, so that it needs no helm.
fn released(spec: &str) -> Repo {
    let repo = Repo::with(&[release(&format!("output: values, {spec}"))]);
    repo.chart("site", "tag: a\nimage: {repository: r}\n", "{{ .Values.tag }} {{ .Values.image.repository }}");
    repo
}

fn policy(spec: &str) -> String {
    object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &format!("spec: {{charts: [site], {spec}}}"))
}

#[track_caller]
fn warns(repo: &Repo, flags: &str, phrases: &[&str]) {
    assert_mentions(&repo.run(&format!("render --stdout {flags}"), 0).stderr, phrases);
}

#[track_caller]
fn is_quiet(repo: &Repo, flags: &str) {
    let stderr = repo.run(&format!("render --stdout {flags}"), 0).stderr;
    assert!(!stderr.contains("warning"), "{stderr}");
}

#[test]
fn a_values_file_that_no_unit_asks_for_is_named_with_what_was_meant() {
    for (wrong, hint) in [
        ("values/live/Shop.yaml", "did you mean `values/live/shop.yaml`?"),
        ("values/live/shop.yml", "did you mean `values/live/shop.yaml`?"),
        ("values/live/shpo.yaml", "did you mean `values/live/shop.yaml`?"),
        ("values/liev/shop.yaml", "did you mean `values/live/shop.yaml`?"),
        ("values/live/old-name.yaml", "was renamed"),
        ("values/retired/shop.yaml", "was renamed"),
    ] {
        let repo = templated(READS_BOTH);
        is_quiet(&repo, "");
        std::fs::remove_file(repo.path("values/live/shop.yaml")).unwrap();
        repo.write(wrong, "size: 2\n");
        warns(&repo, "", &["[unused-values]", wrong, hint]);
    }
}

#[test]
fn manifests_and_other_releases_values_may_lie_beside_a_pattern() {
    let repo = templated(READS_BOTH);
    repo.write("values/live/other-tool.yaml", core("ConfigMap", "name: c", ""));
    repo.write("values/live/site.yaml", "tag: b\n");
    repo.bundle("web", &[release("output: values, valuesFiles: ['values/{env}/site.yaml']")]);
    repo.chart("site", "tag: a", "");
    for flags in ["", "--bundle shop", "--shard 1/2"] {
        is_quiet(&repo, flags);
    }
}

#[test]
fn a_charts_values_file_is_missed_in_one_environment() {
    let repo = released("valuesFiles: ['values/{env}/site.yaml']");
    repo.project("bundles: [bundles/*]\nenvironments: [{name: live}, {name: test}]");
    repo.write("values/test/site.yaml", "tag: b\n");
    is_quiet(&repo, "");
    repo.write("values/live/stie.yaml", "tag: c\n");
    warns(&repo, "--env live", &["values/live/stie.yaml", "did you mean `values/live/site.yaml`?"]);
    repo.write("values/test/site.yaml", "");
    warns(&repo, "--env test", &["[empty-file]", "values/test/site.yaml"]);
}

#[test]
fn a_pattern_that_matches_nowhere_is_reported() {
    let repo = templated(READS_BOTH);
    repo.configure(
        "defaults: {values: ['value/{env}/{bundle}.yaml'], schemas: ['schemas/{env}'], bundles: [shop, 'x/{env}']}",
    );
    warns(&repo, "", &["`value/{env}/{bundle}.yaml` matches nothing", "did you mean `values`?"]);
    warns(&repo, "", &["`schemas/{env}` matches nothing", "`x/{env}` matches no bundle in any environment"]);
    warns(&released("valuesFiles: ['nowhere/{env}.yaml']"), "", &["[unused-pattern]", "bundles/shop/all.yaml:5"]);
}

#[test]
fn a_key_that_no_template_reads_is_reported() {
    let repo = templated(READS_BOTH);
    repo.write("values/live/shop.yaml", "siez: 2\ncolour: red\nlabels: {tier: web, taem: b}\n");
    let stderr = repo.run("render --stdout", 0).stderr;
    assert_mentions(
        &stderr,
        &["`siez`", "did you mean `size`?", "`colour`", "`labels.taem`", "shop.yaml:3", "3 warnings"],
    );
    let whole = templated("data.values");
    whole.write("values/live/shop.yaml", "colour: red\n");
    is_quiet(&whole, "");
}

#[test]
fn a_shared_key_needs_only_one_reader() {
    let repo = templated(READS_BOTH);
    repo.configure("validate: off\ndefaults: {values: [common.yaml]}");
    repo.write("common.yaml", "size: 2\nzone: north\n");
    warns(&repo, "", &["no template reads the value `zone`", "1 warning"]);
    repo.bundle("web", &["#@ load('@ytt:data', 'data')\n".to_owned(), app("name: b", "#@ [data.values.zone]")]);
    is_quiet(&repo, "");
    is_quiet(&repo, "--bundle shop");
}

#[test]
fn a_param_that_nothing_reads_is_reported() {
    let repo = templated("[params.region]");
    repo.configure("validate: off\ndefaults: {params: {region: north}}");
    is_quiet(&repo, "--param region=south");
    warns(&repo, "--param reigon=south", &["[unused-param]", "`reigon`", "did you mean `region`?"]);
    repo.configure("validate: off\ndefaults: {params: {region: north, tag: a}}");
    warns(&repo, "", &["nothing reads the parameter `tag`", "parbake.yaml:6"]);
    repo.bundle("web", &[release("output: values, runtime: {tag: {param: tag}}")]);
    repo.chart("site", "tag: a", "");
    is_quiet(&repo, "");
    is_quiet(&repo, "--bundle shop");
}

#[test]
fn an_override_that_a_later_layer_discards_is_reported() {
    warns(
        &released("values: {tag: b}, runtime: {tag: c}"),
        "",
        &["value for `tag` is discarded: `runtime` sets it too"],
    );
    let repo = released("valuesFiles: [base.yaml, demo.yaml], overrides: {tag: d}");
    repo.write("base.yaml", "tag: b\n");
    repo.write("demo.yaml", "image: {repository: s}\n");
    is_quiet(&repo, "");
    repo.write("demo.yaml", "tag: c\n");
    warns(&repo, "", &["is discarded: `overrides` sets it too", "demo.yaml:1"]);

    let repo = released("overrides: {tag: mine}");
    repo.bundle("platform", &[policy("computed: {tag: '\"fixed\"'}")]);
    warns(&repo, "", &["is discarded: the policy `rules` computes it"]);
    repo.bundle("platform", &[policy("computed: {tag: 'get(\"tag\") + \"-1\"'}")]);
    is_quiet(&repo, "");
}

#[test]
fn a_key_or_pattern_that_the_chart_lacks_is_reported() {
    warns(&released("overrides: {colour: red}"), "", &["has no value `colour`", "tag, image"]);
    let repo = released("");
    repo.bundle("platform", &[policy("nonOverridable: ['*.repositry']")]);
    warns(&repo, "", &["[unused-pattern]", "did you mean `repository`?"]);
}

#[test]
fn a_subchart_of_another_version_is_reported() {
    let repo = released("");
    repo.chart("site/charts/queue", "", "");
    let declare = |version: &str| {
        let text = format!(
            "apiVersion: v2\nname: site\nversion: 1.0.0\ndependencies: [{{name: queue, version: '{version}'}}]\n"
        );
        repo.write("charts/site/Chart.yaml", text);
    };
    for version in ["1.2.3", "v1.2.3", "1.x", "^1.0.0"] {
        declare(version);
        is_quiet(&repo, "");
    }
    repo.write("charts/site/Chart.lock", "dependencies: [{name: queue, version: 1.4.0}]\n");
    warns(&repo, "", &["[stale-dependency]", "is version 1.2.3, not 1.4.0"]);
    declare("2.0.0");
    warns(&repo, "", &["is version 1.2.3, not 2.0.0", "charts/site/Chart.yaml:4"]);
}

#[test]
fn a_helm_renders_labels_are_reported_unless_they_reach_the_output() {
    let Some(_) = tool("helm") else { return };
    let labelled = |spec: &str| release(spec).replace("namespace: edge", "labels: {team: a, parbake.dev/name: demo}");
    let repo = Repo::with(&[labelled("output: values")]);
    repo.chart("site", "", &core("ConfigMap", "name: c", ""));
    is_quiet(&repo, "");
    repo.shop(&[labelled("")]);
    warns(&repo, "", &["do not reach its chart's objects: `team`\n"]);
}

#[test]
fn what_looks_deployable_and_is_not_rendered_is_reported() {
    let repo = Repo::with(&[core("ConfigMap", "name: a", "")]);
    repo.write("bundles/shop/README.md", "About the shop");
    is_quiet(&repo, "");
    repo.write("bundles/shop/b.jsonnet", "{}");
    repo.write("bundles/shop/c.yaml.tpl", "");
    repo.write("bundles/shop/chart/Chart.yaml", "name: chart");
    repo.write("snapshots/lvie/facts.yaml", "");
    repo.bundle("idle", &[core("ConfigMap", "name: b", "")]);
    repo.configure("defaults: {bundles: [shop]}");
    warns(
        &repo,
        "",
        &["b.jsonnet", "c.yaml.tpl", "no HelmRender names this chart", "did you mean `live`?", "bundle `idle`"],
    );
}

#[test]
fn a_chart_that_stands_in_the_way_of_a_bundle_pattern_is_reported() {
    let repo = Repo::new();
    repo.project("bundles: ['apps/*/overlays/{env}']\nenvironments: [{name: live}]");
    for name in ["mail", "shop"] {
        repo.write(&format!("apps/{name}/overlays/live/a.yaml"), core("ConfigMap", &format!("name: {name}"), ""));
    }
    repo.write("apps/other/Chart.yaml", "name: other");
    is_quiet(&repo, "");
    repo.run("render", 0);
    repo.write("apps/shop/Chart.yaml", "name: shop");
    warns(&repo, "", &["no HelmRender names this chart", "apps/shop"]);
    repo.fails(&["`apps/shop` is no longer a bundle"]);
}

#[test]
fn an_overlays_unread_literal_is_reported() {
    let target = app("name: a, labels: {parbake.dev/overlay: o}", "{size: 1}");
    let repo =
        Repo::with(&[target, overlay("o", "{wanted: {value: '2'}, spare: {value: x}}", "size: #@ data.values.wanted")]);
    warns(&repo, "", &["does not read the data entry `spare`"]);
}

#[test]
fn a_key_that_yaml_reads_as_a_boolean_says_so() {
    for access in ["data.values.on", "data.values['on']"] {
        let repo = templated(access);
        repo.write("values/live/shop.yaml", "on: [push]\n");
        repo.fails(&["reads the key `on` as the boolean true", "values/live/shop.yaml:1"]);
    }
}
