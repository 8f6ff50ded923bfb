//! Releases that read or make other releases.

use crate::support::*;

/// A release whose chart writes `value` into a ConfigMap of the release's name.
fn relay(name: &str, value: &str) -> String {
    let spec = format!("spec: {{chart: {{path: charts/relay}}, runtime: {{value: {value}}}}}");
    object("parbake.dev/v1alpha1", "HelmRender", &format!("name: {name}, namespace: edge"), &spec)
}

fn output_of(name: &str) -> String {
    format!("{{selector: {{kind: ConfigMap, name: {name}, path: data.v}}}}")
}

fn relays(releases: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    let template = core("ConfigMap", "name: '{{ .Release.Name }}'", "data: {v: '{{ .Values.value }}'}");
    repo.chart("relay", "value: ''\n", &template);
    releases.iter().for_each(|(name, value)| repo.bundle(name, &[relay(name, value)]));
    repo
}

#[test]
fn a_release_reads_the_output_of_another_in_any_part_of_a_render() {
    let repo = relays(&[("a", &output_of("b")), ("b", &output_of("c")), ("c", "deep")]);
    for flags in ["", "--bundle a", "--shard 1/3"] {
        assert_eq!(repo.render(flags).get("ConfigMap", "a")["data"]["v"], "deep", "{flags}");
    }
    assert_eq!(repo.render("--bundle a").names(), ["ConfigMap/a"]);
}

#[test]
fn releases_that_read_each_other_are_an_error_with_the_chain() {
    let repo = relays(&[("a", &output_of("b")), ("b", &output_of("a"))]);
    repo.fails(&["generator-loop", "HelmRender edge/a -> HelmRender edge/b -> HelmRender edge/a"]);
}

#[test]
fn a_release_that_waits_for_a_busy_one_says_so() {
    relays(&[("a", &output_of("b")), ("b", &output_of("absent"))]).waits(&["would come from HelmRender edge/b"]);
}

#[test]
fn a_chart_may_make_a_release_but_not_itself() {
    let repo = relays(&[]);
    repo.shop(&[release("")]);
    repo.chart("site", "", &relay("inner", "nested"));
    assert_eq!(repo.render("").get("ConfigMap", "inner")["data"]["v"], "nested");
    repo.chart("site", "", &release(""));
    repo.fails(&["generator-loop", "yields itself"]);
}
