//! A policy binds its chart also as a subchart. The values are those that the subchart's template sees.

use crate::support::*;

const DEFAULTS: &str = "size: 1\nhost: ''\nlimits: {cpu: 1}\nglobal: {registry: ours}\n";
const PLAIN: &str = "{name: db, version: 1.2.3}";

fn policy(charts: &str, rules: &str) -> String {
    object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &format!("spec: {{charts: [{charts}], {rules}}}"))
}

/// The chart `site`, with these defaults and `db` as its dependency.
fn wrapped(rules: &str, dependencies: &str, defaults: &str, spec: &str) -> Repo {
    let repo = Repo::with(&[release(spec)]);
    repo.chart("site", defaults, &core("ConfigMap", "name: top", ""));
    let template = core("ConfigMap", "name: '{{ .Chart.Name }}'", "data: {seen: {{ toJson .Values | quote }}}");
    repo.chart("site/charts/db", DEFAULTS, &template);
    repo.write(
        "charts/site/Chart.yaml",
        repo.read("charts/site/Chart.yaml") + &format!("dependencies: [{dependencies}]"),
    );
    repo.bundle("platform", &[policy("db", rules)]);
    repo.configure("defaults: {helm: 4}");
    repo
}

#[track_caller]
fn seen(repo: &Repo, name: &str) -> Value {
    serde_json::from_str(repo.render("").get("ConfigMap", name)["data"]["seen"].as_str().unwrap()).unwrap()
}

#[test]
fn every_rule_holds_under_each_alias() {
    let rules = "values: {size: 2}, runtime: {owner: us}, required: [host], nonOverridable: [limits], \
                 computed: {url: 'get(\"host\") + \"@\" + get(\"global.zone\")'}";
    let aliases = "{name: db, version: 1.2.3, alias: a}, {name: db, version: 1.x, alias: b}";
    wrapped(rules, aliases, "", "runtime: {a.host: one, host: top}").fails(&["missing from `runtime`: b.host\n"]);
    let spec = "values: {global: {zone: z}, b: {limits: {cpu: 9}, owner: them}}, runtime: {a.host: one, b.host: two}";
    let repo = wrapped(rules, aliases, "", spec);
    for (alias, host) in [("a", "one"), ("b", "two")] {
        let expected = json!({"size": 2, "owner": "us", "host": host, "url": format!("{host}@z"), "limits": {"cpu": 1},
                              "global": {"registry": "ours", "zone": "z"}});
        assert_eq!(seen(&repo, alias), expected);
    }
    let stderr = repo.run("render", 0).stderr;
    assert_mentions(&stderr, &["locks `b.limits`", "locks `b.owner`", "2 warnings"]);
}

#[test]
fn a_wrappers_own_defaults_do_not_get_past_a_lock() {
    let rules = "nonOverridable: [limits, global], runtime: {host: ours}";
    let untouched = seen(&wrapped(rules, PLAIN, "", ""), "db");
    for defaults in [
        "db: {limits: {cpu: X}}",
        "db: {limits: {memory: X}}",
        "db: {limits: null}",
        "db: {host: X}",
        "global: {registry: X}",
        "db: {global: {registry: X}}",
        "global: {added: X}",
    ] {
        let repo = wrapped(rules, PLAIN, &defaults.replace('X', CANARY), "");
        let mut found = seen(&repo, "db");
        // Helm may leave the null that deletes a parent's default.
        for locked in ["limits", "global"] {
            found[locked].as_object_mut().unwrap().retain(|_, value| !value.is_null());
        }
        assert_eq!(found, untouched, "{defaults}");
        let stderr = repo.run("render", 0).stderr;
        assert_mentions(&stderr, &["is ignored: the policy `rules` locks", "charts/site/values.yaml:1"]);
        assert_no_leak(&stderr);
        repo.bundle("platform", &[policy("db", &format!("{rules}, onBlocked: fail"))]);
        repo.fails(&["is refused"]);
    }
    wrapped(rules, PLAIN, "db: {size: 5, host: ours, limits: {cpu: 1}}", "").run("render --warnings deny", 0);
}

#[test]
fn a_wrappers_global_does_not_win_over_the_policy() {
    let rules = "runtime: {global.zone: ours}, computed: {global.site: '\"ours\"'}";
    let repo = wrapped(rules, PLAIN, "global: {zone: theirs}", "values: {global: {zone: theirs, site: theirs}}");
    assert_eq!(seen(&repo, "db")["global"], json!({"registry": "ours", "zone": "ours", "site": "ours"}));
}

#[test]
fn a_chart_is_bound_at_any_depth_and_without_a_declaration() {
    let repo = wrapped("", "", "", "values: {mid: {db: {size: 9}}, db: {size: 9}}");
    repo.chart("site/charts/mid", "db: {limits: {cpu: 9}}", "");
    repo.chart("site/charts/mid/charts/db", DEFAULTS, "");
    repo.bundle("platform", &[policy("db", "nonOverridable: [size, limits], onBlocked: fail")]);
    repo.fails(&["`db.size` is refused", "`mid.db.size` is refused", "`mid.db.limits` is refused"]);
}

#[test]
fn only_a_switch_that_helm_obeys_turns_the_policy_off() {
    for (dependency, defaults, spec, is_off) in [
        ("condition: db.enabled", "", "values: {db: {enabled: false}}", true),
        ("condition: 'absent,useDb'", "useDb: false", "", true),
        ("tags: [data]", "", "values: {tags: {data: false}}", true),
        ("tags: [data], condition: useDb", "useDb: true", "values: {tags: {data: false}}", false),
        ("", "", "values: {db: {enabled: false}}", false),
        ("", "{enabled: false, db: {enabled: false}}", "", false),
    ] {
        let repo = wrapped("required: [host]", &format!("{{name: db, version: 1.2.3, {dependency}}}"), defaults, spec);
        match is_off {
            true => assert_eq!(repo.render("").names(), ["ConfigMap/top"]),
            false => drop(repo.fails(&["missing from `runtime`: db.host"])),
        }
    }
}

#[test]
fn an_alias_that_helm_would_ignore_is_refused() {
    let repo = wrapped("nonOverridable: [size]", "{name: db, version: 9.9.9, alias: a}", "", "values: {db: {size: 9}}");
    repo.fails(&["helm ignores the alias `a`"]);
}

#[test]
fn a_glob_asks_nothing_of_the_subcharts_of_a_chart_that_it_binds_but_locks_them() {
    let repo = wrapped("", PLAIN, "db: {size: 5}", "runtime: {host: top, db.size: 9}");
    repo.bundle("platform", &[policy("'*'", "required: [host], nonOverridable: [size], computed: {url: '1'}")]);
    let found = seen(&repo, "db");
    assert_eq!((&found["size"], &found["url"]), (&json!(5), &Value::Null));
}

#[test]
fn extendable_concerns_the_values_that_reach_the_subchart() {
    let repo = wrapped("extendable: [size]", PLAIN, "", "");
    repo.run("render", 0);
    repo.shop(&[release("values: {other: 1, db: {size: 2}}")]);
    repo.run("render", 0);
    repo.shop(&[release("values: {global: {zone: z}, db: {host: h}}")]);
    repo.fails(&["may not change `db.host`, `global.zone`"]);
}

#[test]
fn an_adopted_release_is_checked_in_its_subcharts_too() {
    let rules = "nonOverridable: [limits], runtime: {host: {param: host}}";
    for (defaults, values, refused) in [
        ("", "{a: {size: 2, host: ours}}", None),
        ("", "{a: {limits: {cpu: 2}}}", Some("`a.limits` is refused")),
        ("", "{a: {host: theirs}}", Some("`a.host` is refused")),
        ("a: {limits: {cpu: 2}}", "{}", Some("`a.limits` is refused")),
    ] {
        let repo = wrapped(rules, "{name: db, version: 1.2.3, alias: a}", defaults, "");
        let environment = "{name: live, flux: bundles/shop, bundles: [platform], helm: 4, params: {host: ours}}";
        repo.project(&format!("bundles: [bundles/platform]\nenvironments: [{environment}]"));
        repo.shop(&[crate::flux::helm_release(&format!("values: {values}"))]);
        match refused {
            Some(message) => drop(repo.fails(&[message])),
            None => assert!(!repo.run("render", 0).stderr.contains("binds no release")),
        }
    }
}
