//! Charts that call for chance, the clock or `lookup`.

use crate::helm::{map, secret, set_up};
use crate::support::*;

#[test]
fn random_output_is_refused_or_kept() {
    let repo = set_up(&map("dice", "roll: {{ randAlpha 24 }}\n  word: {{ .Values.word }}"), "");
    repo.fails(&["`data.roll` of ConfigMap dice", "generate", "unstable: keep"]);
    let roll = || documents(&repo.read("rendered/live/shop/configmap_edge_dice.yaml"))[0]["data"].clone();
    repo.shop(&[release("unstable: keep")]);
    assert_mentions(&repo.run("render --stdout", 2).stderr, &["needs an earlier output"]);
    repo.run("render", 0);
    let first = roll();
    repo.shop(&[release("unstable: keep, values: {word: changed}")]);
    repo.run("render", 0);
    assert_eq!(roll(), json!({"roll": first["roll"], "word": "changed"}));
    repo.run("render --recreate demo", 0);
    assert_ne!(roll()["roll"], first["roll"]);
    repo.write("charts/site/templates/all.yaml", secret("randAlpha 24"));
    repo.fails(&["--secrets inline"]);
    repo.run("render --secrets inline", 0);
    repo.run("check --secrets inline", 0);
}

#[test]
fn a_kept_value_follows_its_list_item() {
    let template = app(
        "name: a",
        "\n  env:\n  {{- range .Values.names }}\n  - {name: {{ . }}, value: {{ randAlpha 24 }} }\n  {{- end }}",
    );
    let repo = set_up(&template, "unstable: keep, values: {names: [old]}");
    let env = || {
        repo.run("render", 0);
        documents(&repo.read("rendered/live/shop/app_edge_a.yaml"))[0]["spec"]["env"].clone()
    };
    let before = env();
    repo.shop(&[release("unstable: keep, values: {names: [new, old]}")]);
    let after = env();
    assert_eq!(after[1], before[0]);
    assert_ne!(after[0]["value"], before[0]["value"]);
}

#[test]
fn any_call_that_reaches_the_output_is_refused_with_its_line() {
    for call in [
        "randInt 0 2",
        "eq (randInt 0 50) 17",
        "lt (randInt 0 1000000) 5",
        "eq (randInt 0 2) (randInt 0 2)",
        "shuffle `ab`",
        "now | date `15:04`",
        "now | date `Jan`",
        "date `2006` .Values.word",
        "gt (now | unixEpoch | int64) 2000000000",
        "genPrivateKey `rsa` | trunc 20",
        "bcrypt `a` | trunc 7",
        "(genCA `a` 1).Cert | sha1sum",
    ] {
        let repo = set_up(&map("a", &format!("same: x\n  v: '{{{{ {call} }}}}'")), "");
        let stderr =
            repo.fails(&["unstable-chart", "in `data.v` of ConfigMap a\n", "is called here", "templates/all.yaml:7"]);
        assert!(!stderr.contains("data.same"), "{call}");
    }
}

#[test]
fn a_call_whose_result_is_dropped_is_nothing() {
    let unused = "{{ $a := randAlpha 9 }}{{ $b := now }}{{ $c := genCA `a` 1 }}{{ $d := lookup `v1` `Pod` `a` `b` }}";
    let overridden =
        "{{ .Values.word | default (randAlpha 9) | default (dig `data` `k` `` (lookup `v1` `Secret` `a` `b`)) }}";
    let run = set_up(&map("a", &format!("v: {unused}{overridden} {{{{ `now` }}}}")), "").run("render --stdout", 0);
    assert!(run.stdout.contains("v: hello now") && !run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn the_hint_names_the_key_that_avoids_the_call() {
    let repo = set_up(&map("a", "v: b"), "");
    let word = secret("coalesce .Values.global.password .Values.auth.password (randAlphaNum 16)");
    let template = format!("{{{{ $skip := .Values.auth.existing }}}}{{{{ if not $skip }}}}\n{word}{{{{ end }}}}");
    repo.chart("site/charts/db", "auth: {password: '', existing: ''}", &template);
    repo.fails(&["`db.auth.password: {generate: {length: 32}}`", "unstable: generate"]);
    repo.shop(&[release("runtime: {db.auth.password: {generate: {length: 32}}}")]);
    repo.render("").get("RuntimeResource", "secret-login");
}

#[test]
fn a_kept_value_is_really_random_and_the_time_is_real() {
    let first = || {
        let repo = set_up(&map("a", "v: {{ randAlpha 24 }}\n  at: '{{ now | unixEpoch }}'"), "unstable: keep");
        assert_mentions(&repo.run("render", 0).stderr, &["chart-clock", "templates/all.yaml:7"]);
        repo.run("check", 0);
        documents(&repo.read("rendered/live/shop/configmap_edge_a.yaml"))[0]["data"].clone()
    };
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (before, one, other) = (now(), first(), first());
    assert_ne!(one["v"], other["v"]);
    assert!((before..=now()).contains(&one["at"].as_str().unwrap().parse().unwrap()));
}

#[test]
fn a_hash_of_a_token_is_never_kept() {
    let template = secret(".Values.word") + &map("a", "v: '{{ htpasswd `u` .Values.word }}'");
    let repo = set_up(&template, "unstable: keep, runtime: {word: {generate: {}}}");
    assert_mentions(&repo.run("render", 2).stderr, &["token-transformed", "`data.v` of ConfigMap a"]);
}

fn generated_values(repo: &Repo, wrapper: &str) -> Vec<Value> {
    let tokens = repo.render("").get("RuntimeResource", wrapper)["spec"]["tokens"].clone();
    tokens.as_object().unwrap().values().map(|token| token["generate"].clone()).collect()
}

#[test]
fn random_text_is_generated_under_the_name_of_its_first_field() {
    let uses = |before: &str| {
        let settings = map("a", "url: db://{{ $word }}\n  pin: {{ randNumeric 6 }}");
        format!("{before}{{{{ $word := randAlphaNum 24 }}}}\n{settings}{}", secret("$word"))
    };
    let repo = set_up(&uses(""), "unstable: generate");
    let word = json!({"length": 24, "secretName": "demo-generated", "key": "Secret.login.word"});
    let pin = json!({"length": 6, "secretName": "demo-generated", "key": "ConfigMap.a.data.pin", "format": "digits"});
    assert_eq!(generated_values(&repo, "configmap-a"), [word.clone(), pin]);
    assert_eq!(generated_values(&repo, "secret-login"), [word]);
    let before = repo.render("").0;
    repo.write("charts/site/templates/all.yaml", uses("{{ $unused := uuidv4 }}"));
    assert_eq!(repo.render("").0, before);
}

#[test]
fn what_the_cluster_cannot_generate_is_still_refused() {
    let in_name = core("ConfigMap", "name: 'a-{{ randAlpha 5 }}'", "");
    for template in [secret("lower (randAlpha 24)"), secret("randInt 0 9 | toString"), in_name] {
        set_up(&template, "unstable: generate").fails(&["unstable-chart", "takes only random text"]);
    }
    let also_hashed =
        format!("{{{{ $word := randAlpha 24 }}}}\n{}{}", secret("$word"), map("a", "v: {{ sha1sum $word }}"));
    set_up(&also_hashed, "unstable: generate").fails(&["token-transformed"]);
}

#[test]
fn a_lookup_that_would_change_the_output_gets_one_warning() {
    for action in [
        "dig `data` `zone` `none` (lookup `v1` `ConfigMap` `edge` `site`)",
        "empty (lookup `v1` `ConfigMap` `edge` `site`)",
        "(lookup `v1` `Node` `` ``).items | default list | len",
    ] {
        let repo = set_up(&map("a", &format!("v: '{{{{ {action} }}}}'")), "");
        repo.bundle("other", &[release("").replace("edge", "other")]);
        let stderr = repo.run("render", 0).stderr;
        assert!(stderr.matches("[chart-lookup]").count() == 1 && stderr.contains("all.yaml:6"), "{action}: {stderr}");
    }
    set_up("{{ required `no site` (lookup `v1` `ConfigMap` `edge` `site`).data }}", "")
        .fails(&["no site", "`lookup: true`"]);
}

#[test]
fn lookup_reads_the_facts() {
    let one = "{{ dig `data` `zone` `none` (lookup `v1` `ConfigMap` `edge` `site`) }}";
    let others = "{{ lookup `v1` `ConfigMap` `far` `site` | len }} {{ range (lookup `v1` `ConfigMap` `` ``).items }}{{ .metadata.name }}{{ end }}";
    let repo = set_up(&map("a", &format!("v: {one} {others}")), "lookup: true");
    repo.facts(&[
        core("ConfigMap", "name: site, namespace: edge", "data: {zone: north}"),
        core("ConfigMap", "name: b, namespace: a", ""),
    ]);
    assert_eq!(repo.render("").get("ConfigMap", "a")["data"]["v"], "north 0 bsite");
}

#[test]
fn a_secret_that_is_looked_up_stays_in_the_cluster() {
    let old = "(lookup `v1` `Secret` `edge` `old`).data.p";
    let repo = set_up(&secret(&format!("{old} | b64dec")), "lookup: true");
    repo.facts(&[core("Secret", "name: old, namespace: edge", &format!("stringData: {{p: {CANARY}, unused: x}}"))]);
    let run = repo.run("render --stdout", 0);
    assert_no_leak(&(run.stdout + &run.stderr));
    let tokens = repo.render("").get("RuntimeResource", "secret-login")["spec"]["tokens"].clone();
    let paths: Vec<_> = tokens.as_object().unwrap().values().map(|token| &token["selector"]["path"]).collect();
    assert_eq!(paths, ["data.p"]);
    assert_eq!(repo.render("--secrets inline").get("Secret", "login")["data"]["word"], base64(CANARY));
    repo.write("charts/site/templates/all.yaml", format!("{{{{ fail ({old} | b64dec) }}}}"));
    assert_no_leak(&repo.run("render --secrets inline", 2).stderr);
}
