//! What a policy imposes and computes, and changes that are approved in Git.

use crate::policy::{change, policy, set_up, values};
use crate::support::*;

#[test]
fn no_layer_of_a_release_changes_an_imposed_value() {
    let rules = "runtime: {api.host: {param: host}, api.tls: {mode: strict}, ttl: 1h}, required: [api.host]";
    let untouched = values(&set_up(rules, ""), "--param host=ours");
    assert_eq!((&untouched["api"]["host"], &untouched["api"]["tls"]), (&json!("ours"), &json!({"mode": "strict"})));
    for attempt in [
        "runtime: {api.host: X}",
        "runtime: {api.host: {param: absent}}",
        "runtime: {api: {host: X}}",
        "runtime: {api.host: {generate: {}}}",
        "overrides: {api.tls.extra: X}",
        "values: {api: {tls: null}}",
        "values: {ttl: X}",
    ] {
        let repo = set_up(rules, &attempt.replace('X', CANARY));
        assert_eq!(values(&repo, "--param host=ours"), untouched, "{attempt}");
        let stderr = repo.run("render -v --param host=ours", 0).stderr;
        assert_mentions(&stderr, &["is ignored: the policy `rules` locks", "imposed"]);
        assert_no_leak(&stderr);
        repo.bundle("platform", &[policy(&format!("{rules}, onBlocked: fail"))]);
        assert_mentions(&repo.run("render --param host=ours", 2).stderr, &["is refused"]);
    }
}

#[test]
fn a_policy_can_take_over_what_a_release_sets_without_a_change() {
    let sources = "host: {param: host}, word: {generate: {length: 12}}";
    let repo = set_up("extendable: [ttl]", &format!("runtime: {{{sources}}}, values: {{zone: a}}"));
    repo.run("render --param host=ours", 0);
    let objects = || repo.read("rendered/live/shop/runtimeresource_edge_secret-demo-values.yaml");
    let tokens = || documents(&objects())[0]["spec"]["tokens"].clone();
    let before = tokens();
    repo.bundle("platform", &[policy(&format!("extendable: [ttl], onBlocked: fail, runtime: {{{sources}, zone: a}}"))]);
    repo.run("render --param host=ours --warnings deny", 0);
    change(&repo, "");
    repo.run("render --param host=moved --warnings deny", 0);
    assert_eq!(tokens(), before);
    assert_mentions(&objects(), &["secretName: demo-generated", "length: 12", "key: word"]);
}

#[test]
fn only_the_charts_own_switch_skips_an_imposed_value() {
    let repo = set_up("runtime: {docs.owner: {param: absent}, api.owner: us}", "values: {api: {enabled: false}}");
    let found = values(&repo, "");
    assert_eq!((&found["docs"], &found["api"]["owner"]), (&json!({"enabled": false}), &json!("us")));
    change(&repo, "runtime: {docs.enabled: true}");
    repo.fails(&["no parameter `absent`", "bundles/platform/all.yaml:5"]);
}

#[test]
fn a_policy_imposes_a_secret_that_only_the_cluster_reads() {
    let selector = "{selector: {kind: Secret, name: shared, namespace: vault, path: data.key}}";
    let repo = set_up(&format!("runtime: {{api.key: {selector}}}"), "");
    repo.facts(&[core("Secret", "name: shared, namespace: vault", &format!("stringData: {{key: {CANARY}}}"))]);
    for flags in ["", "--bundle shop"] {
        let rendered = repo.render(flags);
        let tokens = rendered.get("RuntimeResource", "secret-demo-values")["spec"]["tokens"].as_object().unwrap();
        assert_eq!(tokens.values().map(|token| &token["selector"]["name"]).collect::<Vec<_>>(), ["shared"]);
        assert_no_leak(&json!(rendered.0).to_string());
    }
    repo.bundle("platform", &[policy(&format!("values: {{key: {selector}}}"))]);
    repo.fails(&["only as a whole entry of `runtime`"]);
}

#[test]
fn mistakes_under_runtime_are_the_policys() {
    set_up("runtime: {'*.host': a, word: {generat: {}}}", "")
        .fails(&["must name one key", "`generat` is not a runtime"]);
}

#[test]
fn expressions_see_params_and_the_environment_and_may_be_lambdas() {
    let computed = json!({
        "zone": "params.region + '/' + environment",
        "image": r#"lambda v: f"{v.get('api', {}).get('image', {})['repo']}:{v['replicas'] + 1} {{x}} {v.get('no')}""#,
        "host": "f'{dns_label(params[\"region\"])}.dev'",
    });
    let repo = set_up(&format!("computed: {computed}"), "");
    let found = values(&repo, "--param region=EU_1 --warnings deny");
    assert_eq!([&found["zone"], &found["image"], &found["host"]], ["EU_1/live", "ours:2 {x} None", "eu-1.dev"]);

    repo.bundle("platform", &[policy("computed: {zone: params.region}")]);
    let stderr = repo.run("render --param region=a --param other=b", 0).stderr;
    assert!(stderr.contains("nothing reads the parameter `other`") && !stderr.contains("`region`"), "{stderr}");
    set_up("computed: {a: \"lambda values: f'{values'\"}", "").fails(&["cannot compute `a`", "never closed"]);
}

#[test]
fn a_credential_among_the_params_stays_out_of_an_expressions_error() {
    let repo = set_up("computed: {a: 'fail(params.dbPassword.upper())'}", "");
    let stderr = repo.run(&format!("render -vv --param dbPassword={CANARY}"), 2).stderr;
    assert_mentions(&stderr, &["cannot compute `a`"]);
    assert_no_leak(&stderr);
}

#[test]
fn templates_have_dns_label() {
    let load = "#@ load(\"@parbake:context\", \"dns_label\")\n".to_owned();
    let repo = Repo::with(&[load, app("name: a", "\n  text: #@ dns_label('Fix/Login_2')\n  number: #@ dns_label(7)")]);
    assert_eq!(repo.render("").spec("a"), &json!({"text": "fix-login-2", "number": "7"}));
}

#[test]
fn a_new_recreate_text_approves_one_change() {
    let repo = set_up("extendable: [ttl]", "values: {replicas: 1}");
    for (replicas, text, code) in
        [(1, "", 0), (2, "", 2), (2, "more", 0), (3, "more", 2), (3, "2026", 0), (4, "", 2), (3, "", 0)]
    {
        change(&repo, &format!("values: {{replicas: {replicas}}}, recreate: {text} "));
        let stderr = repo.run("render", code).stderr;
        match code {
            0 => drop(repo.run("check", 0)),
            _ => assert_mentions(&stderr, &["may not change `replicas`\n", "`spec.recreate`"]),
        }
    }
}

#[test]
fn a_new_recreate_text_renews_kept_values_once() {
    let repo = Repo::new();
    repo.chart("site", "", &core("ConfigMap", "name: a", "data: {id: 'x{{ randAlphaNum 20 }}'}"));
    let ids = ["", "first", "first", "second", ""].map(|text| {
        repo.shop(&[release(&format!("unstable: keep, recreate: '{text}'"))]);
        repo.run("render", 0);
        repo.read("rendered/live/shop/configmap_edge_a.yaml")
    });
    assert_eq!(ids.windows(2).map(|pair| pair[0] != pair[1]).collect::<Vec<_>>(), [true, false, true, false]);
}
