//! A release's layers and its policies, seen through `output: values`, which needs no helm.

use crate::support::*;

const DEFAULTS: &str = "ttl: 1h\nreplicas: 1\napi: {image: {repo: ours, tag: v1}, limits: {cpu: 1}, env: [{name: A, value: a}]}\n\
                        docs: {enabled: false}\n";

pub fn policy(spec: &str) -> String {
    object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &format!("spec: {{charts: ['si*'], {spec}}}"))
}

pub fn set_up(rules: &str, spec: &str) -> Repo {
    let repo = Repo::new();
    repo.chart("site", DEFAULTS, "");
    repo.bundle("platform", &[policy(rules)]);
    change(&repo, spec);
    repo
}

pub fn change(repo: &Repo, spec: &str) {
    repo.shop(&[release(&format!("output: values, {spec}"))]);
}

#[track_caller]
pub fn values(repo: &Repo, flags: &str) -> Value {
    let run = Run::of(repo.command(&format!("render --stdout --bundle shop {flags}")).env("PATH", ""), 0);
    documents(
        Manifests(documents(&run.stdout)).get("ConfigMap", "demo-values")["data"]["values.yaml"].as_str().unwrap(),
    )
    .remove(0)
}

#[test]
fn the_values_object_keeps_labels_that_only_look_like_ours() {
    let repo = set_up("", "");
    repo.shop(&[release("output: values").replace("namespace: edge", "labels: {mesh.example/overlay: blue}")]);
    assert_eq!(
        repo.render("").get("ConfigMap", "demo-values")["metadata"]["labels"],
        json!({"mesh.example/overlay": "blue"})
    );
}

#[test]
fn a_no_break_space_cannot_move_a_value_unseen() {
    let repo = set_up("", "valuesFiles: [pasted.yaml]");
    repo.write("pasted.yaml", "docs:\n\u{A0}\u{A0}enabled: true\n");
    repo.fails(&["pasted.yaml:2", "no-break"]);
}

#[test]
fn each_layer_wins_over_those_before() {
    let keys =
        |count: usize, layer: &str| (0..count).map(|key| format!("k{key}: {layer}")).collect::<Vec<_>>().join(", ");
    let repo = set_up(
        &format!("values: {{{}}}, computed: {{k0: \"'computed'\"}}", keys(6, "policy")),
        &format!(
            "valuesFiles: ['bundles/shop/{{env}}.yaml', '{{env}}-absent.yaml'], values: {{{}}}, overrides: {{{}}}, runtime: {{{}}}",
            keys(4, "values"),
            keys(3, "overrides"),
            keys(2, "runtime")
        ),
    );
    repo.write("bundles/shop/live.yaml", format!("{{kind: not-a-manifest, {}}}", keys(5, "file")));
    let found = values(&repo, "");
    assert_eq!(
        (0..6).map(|key| found[format!("k{key}")].as_str().unwrap()).collect::<Vec<_>>(),
        ["computed", "runtime", "overrides", "values", "file", "policy"]
    );
}

#[test]
fn paths_merge_as_helm_does() {
    let repo = set_up(
        "",
        r"values: {ttl: null, db: {user: null}}, overrides: {'api.env[0].value': b, 'api.env[1].name': B, 'notes.a\.b': 1, api.image: {tag: v2}}",
    );
    repo.chart("site/charts/db", "user: root\nport: 5432\n", "");
    let found = values(&repo, "");
    assert_eq!(found["api"]["env"], json!([{"name": "A", "value": "b"}, {"name": "B"}]));
    assert_eq!((&found["notes"], &found["api"]["image"]), (&json!({"a.b": 1}), &json!({"repo": "ours", "tag": "v2"})));
    // Flux hands these to helm, which would bring back a default that is merely absent.
    assert_eq!((found.get("ttl"), &found["db"]), (Some(&Value::Null), &json!({"user": null, "port": 5432})));
    change(&repo, "overrides: {ttl.unit: h, 'api.env[5]': x}");
    repo.fails(&["`ttl` is a string", "`api.env` has 1 items"]);
}

#[test]
fn no_write_gets_past_a_lock() {
    let rules = "nonOverridable: [api.limits, '*.image.repo', 'api.env[0].name']";
    let attempts = [
        "overrides: {api.limits.cpu: X}",
        "overrides: {api.limits.memory: X}",
        "overrides: {api: {limits: X}}",
        "runtime: {api.image.repo: X}",
        "values: {api: null}",
        "values: {api: X}",
        "values: {api: {image: [X]}}",
        "values: {api: {env: []}}",
        "values: {api: {env: {'0': X}}}",
        "overrides: {'api.env[0].name': X}",
        "values: {other: {image: {repo: X}}}",
    ];
    let untouched = values(&set_up(rules, ""), "");
    for attempt in attempts.map(|attempt| attempt.replace('X', CANARY)) {
        let repo = set_up(rules, &attempt);
        assert_eq!(values(&repo, ""), untouched, "{attempt}");
        let stderr = repo.run("render -v --report ../report.json", 0).stderr;
        assert_mentions(&stderr, &["the policy `rules` locks"]);
        assert_no_leak(&(stderr + &repo.read("../report.json")));
    }
    let repo = set_up(
        &format!("{rules}, onBlocked: fail"),
        "values: {api: {limits: {cpu: 1}, image: {tag: v2}}}, overrides: {'api.env[0].value': b}",
    );
    assert_eq!(values(&repo, "")["api"]["image"]["tag"], "v2");
    change(&repo, "values: {api: {limits: {cpu: 2}}}");
    repo.fails(&["`api.limits` is refused"]);
}

#[test]
fn the_policy_is_enforced_after_an_overlay() {
    let repo = set_up("nonOverridable: [replicas]", "");
    let linked =
        release("output: values, values: {}").replace("namespace: edge", "labels: {parbake.dev/overlay: more}");
    repo.shop(&[
        linked,
        overlay("more", "{}", "#@overlay/match-child-defaults missing_ok=True\nvalues: {replicas: 9, ttl: 2h}"),
    ]);
    let found = values(&repo, "");
    assert_eq!((&found["replicas"], &found["ttl"]), (&json!(1), &json!("2h")));
}

#[test]
fn a_release_never_renders_without_a_policy_that_failed() {
    let repo = set_up("nonOverridable: [replicas], onBlockd: fail", "values: {replicas: 9}");
    assert_mentions(&repo.run("render --keep-going --bundle shop", 2).stderr, &["did you mean `onBlocked`?"]);
    repo.bundle("platform", &["kind: [".to_owned()]);
    assert_mentions(&repo.run("render --keep-going --bundle shop", 2).stderr, &["bundles/platform/all.yaml"]);
    assert!(repo.output().is_empty());
}

#[test]
fn required_keys_come_from_runtime_unless_disabled() {
    let repo = set_up(
        "required: [ttl, api.image.tag, owner, docs.tag], computed: {docs.site.host: '1 // 0'}",
        "values: {ttl: 2h}, runtime: {owner: ''}",
    );
    repo.fails(&["missing from `runtime`: ttl, api.image.tag, owner\n"]);
    change(&repo, "runtime: {ttl: 2h, api.image: {tag: v2}, owner: {param: who}, docs.tag: v3}");
    repo.fails(&["no parameter `who`"]);
    let found = values(&repo, "--param who=ops");
    assert_eq!((&found["owner"], &found["docs"]), (&json!("ops"), &json!({"enabled": false})));
}

#[test]
fn computed_values_run_in_order_and_user_values_are_only_data() {
    let computed = r#"computed: {host: 'dns_label(get("branch")) + ".dev"', url: '"https://u:{}@{}".format(url_escape(values["word"]), get("host"))',
        first: 'get("api.env[0].name")', fallback: 'get("no.such", 3) + get("replicas")'}"#;
    let found =
        values(&set_up(computed, r#"values: {branch: Fix/Login_2, word: "a b@1+1", code: '#@ fail("x")'}"#), "");
    assert_eq!(
        [&found["url"], &found["first"], &found["fallback"]],
        [&json!("https://u:a%20b%401%2B1@fix-login-2.dev"), &json!("A"), &json!(4)]
    );
    assert_eq!(found["code"], "#@ fail(\"x\")");
    set_up("computed: {host: 'get(\"hots\")'}", "").fails(&[
        "cannot compute `host`",
        "bundles/platform/all.yaml:5",
        "hots",
    ]);
}

#[test]
fn a_secret_value_makes_a_secret_and_stays_out_of_messages() {
    let secret = core("Secret", "name: s", &format!("stringData: {{p: {CANARY}}}"));
    let spec = release("output: values, runtime: {word: {selector: {kind: Secret, name: s, path: data.p}}}");
    let repo = set_up("computed: {loud: 'get(\"word\").upper()'}", "");
    repo.shop(&[secret, spec]);
    assert_no_leak(&repo.run("render -vv", 0).stderr);
    assert!(repo.output().contains_key("live/shop/secret_edge_demo-values.yaml"));
    assert_mentions(&repo.read("rendered/live/shop/.parbake-index"), &["word=secret"]);
    repo.bundle("platform", &[policy("computed: {loud: 'fail(get(\"word\").upper())'}")]);
    assert_no_leak(&repo.fails(&["cannot compute `loud`"]));
}

#[test]
fn only_extendable_keys_change_once_a_release_exists() {
    let repo = set_up("extendable: [ttl, '*.image.tag']", "values: {replicas: 2}");
    repo.run("render", 0);
    change(&repo, "values: {replicas: 2, ttl: 9h}, runtime: {api.image.tag: v2}");
    repo.run("render", 0);
    for refused in ["values: {replicas: 3}", ""] {
        change(&repo, refused);
        repo.fails(&["may not change `replicas`", "--recreate demo"]);
    }
    repo.run("render --recreate demo", 0);
    repo.run("check", 0);
}

#[test]
fn the_audit_trail_names_every_key() {
    let repo = set_up(
        "nonOverridable: [ttl], computed: {host: '1', docs.host: '1'}",
        "values: {replicas: 2, ttl: 2h}, overrides: {replicas: 3, replcas: 1}",
    );
    let report = repo.report(0);
    let line = |entry: &Value| ["action", "layer", "key"].map(|field| entry[field].as_str().unwrap()).join(" ");
    let expected = [
        "applied values replicas",
        "blocked values ttl",
        "replaced overrides replicas",
        "applied overrides replcas",
        "computed computed host",
        "skipped computed docs.host",
    ];
    assert_eq!(report["audit"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(), expected);
    assert_mentions(
        &repo.run("render -v --log-format json", 0).stderr,
        &[r#""key":"ttl","action":"blocked""#, "did you mean `replicas`?"],
    );
}

#[test]
fn values_are_checked_against_the_charts_schema() {
    let repo = set_up("", "overrides: {replicas: many}, runtime: {word: {generate: {}}}");
    repo.write(
        "charts/site/values.schema.json",
        r#"{"properties": {"replicas": {"type": "integer"}, "word": {"pattern": "^x$"}}}"#,
    );
    repo.fails(&["replicas", "bundles/shop/all.yaml:5", "1 error"]);
}

#[test]
fn a_git_source_is_the_last_commit_that_touched_the_path() {
    let repo = set_up("", "runtime: {sha: {git: {path: service}}}");
    repo.fails(&["not in a Git repository"]);
    repo.write("service/main.c", "1");
    repo.commit();
    repo.git("checkout --quiet -b side");
    repo.write("service/main.c", "2");
    let touched = repo.commit();
    repo.git("checkout --quiet main");
    repo.write("other.c", "1");
    repo.commit();
    repo.git("merge --quiet --no-edit side");
    assert_eq!(values(&repo, "")["sha"], touched);
    assert_mentions(&repo.run("render", 0).stderr, &["squash"]);
    repo.git(&format!("clone --quiet --depth=1 file://{} ../shallow", repo.path("").display()));
    assert_mentions(&repo.run("render ../shallow", 2).stderr, &["shallow clone"]);
}

#[test]
fn a_token_is_quoted_in_deferred_values() {
    let rendered =
        set_up("", "runtime: {port: {selector: {kind: Service, name: s, path: 'spec.ports[0].port', runtime: true}}}")
            .render("");
    let wrapper = &rendered.get("RuntimeResource", "configmap-demo-values")["spec"];
    let token = wrapper["tokens"].as_object().unwrap().keys().next().unwrap();
    assert_mentions(wrapper["resource"]["data"]["values.yaml"].as_str().unwrap(), &[&format!("port: \"{token}\"\n")]);
}

#[test]
fn a_lock_holds_against_globals_revived_defaults_and_required_parents() {
    let cases = [
        ("nonOverridable: [db.global.registry]", "values: {global: {registry: X}}"),
        ("nonOverridable: [db.global.tls.mode]", "values: {global: {tls: X}}"),
        ("nonOverridable: [global.registry]", "overrides: {db.global.registry: X}"),
        ("nonOverridable: [api.limits], values: {api: null}", "overrides: {api.other: X}"),
        ("nonOverridable: [api.limits], values: {api: null}", "values: {api: {}}"),
        ("nonOverridable: [api.image.repo], required: [api.image]", "runtime: {api.image: {repo: X, tag: v1}}"),
        ("nonOverridable: [api.on]", "values: {api: {true: X}}"),
    ];
    for (rules, attempt) in cases {
        let repo = set_up(&format!("{rules}, onBlocked: fail"), &attempt.replace('X', CANARY));
        repo.chart("site/charts/db", "global: {tls: {mode: strict}}", "");
        assert_no_leak(&repo.fails(&["is refused: the policy `rules` locks"]));
    }
}

#[test]
fn runtime_sets_a_required_key_under_a_lock() {
    for spelling in ["api.image.tag: v2", "api: {image: {tag: v2, repo: theirs}}"] {
        let repo = set_up("nonOverridable: [api], required: [api.image.tag]", &format!("runtime: {{{spelling}}}"));
        assert_eq!(values(&repo, "")["api"]["image"], json!({"repo": "ours", "tag": "v2"}));
    }
}

#[test]
fn an_invented_switch_does_not_turn_the_policy_off() {
    set_up("required: [ttl]", "values: {enabled: false}").fails(&["missing from `runtime`: ttl"]);
    let repo = set_up("computed: {api.host: '\"ours\"'}", "values: {api: {enabled: false, host: theirs}}");
    assert_eq!(values(&repo, "")["api"]["host"], "ours");
}

#[test]
fn keys_are_text_as_in_helm() {
    let repo = set_up("", "values: {ports: {0x50: web, on: b}}, overrides: {ports.443: tls}");
    repo.write("charts/site/values.yaml", "ports: {80: a, 443: a, 22: a, true: a}");
    assert_eq!(values(&repo, "")["ports"], json!({"80": "web", "443": "tls", "22": "a", "true": "b"}));
    change(&repo, &format!("overrides:\n  {{? {}a : 1}}", "a.".repeat(50_000)));
    repo.fails(&["too many steps"]);
}

#[test]
fn imported_values_satisfy_the_schema() {
    let repo = set_up("", "");
    repo.chart("site/charts/db", "exports: {shared: {port: 1}}\nlogin: {user: root}", "");
    repo.write("charts/site/values.schema.json", r#"{"required": ["port"], "properties": {"a": {"required": ["b"]}}}"#);
    repo.fails(&["port"]);
    let imports = "dependencies: [{name: db, version: 1.2.3, import-values: [shared, {child: login, parent: a.b}]}]";
    repo.write("charts/site/Chart.yaml", repo.read("charts/site/Chart.yaml") + imports);
    repo.run("render", 0);
}

/// Makes values from few keys, so that most of them come near a lock.
impl Dice {
    const KEYS: [&str; 3] = ["a", "b", "c"];

    fn path(&mut self) -> Vec<&'static str> {
        (0..=self.below(3)).map(|_| Self::KEYS[self.below(3)]).collect()
    }

    fn map(&mut self, depth: usize) -> Value {
        (0..self.below(4)).map(|_| (Self::KEYS[self.below(3)], self.value(depth))).collect()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 2 } else { 7 }) {
            0 => Value::Null,
            1 => json!(self.below(3)),
            2 => json!([self.value(depth - 1)]),
            _ => self.map(depth - 1),
        }
    }
}

#[test]
fn no_random_override_changes_a_locked_value() {
    let (mut dice, repo, mut locks, mut resources) = (Dice(7), Repo::new(), Vec::new(), Vec::new());
    for chart in 0..30 {
        let (name, lock) = (format!("c{chart}"), dice.path());
        repo.chart(&name, &json!({"a": dice.map(2), "b": dice.map(2), "c": dice.map(2)}).to_string(), "");
        let own = |kind, name: &str, spec: Value| {
            object("parbake.dev/v1alpha1", kind, &format!("name: {name}"), &format!("spec: {spec}"))
        };
        let rules = json!({"charts": [name], "values": dice.map(2), "nonOverridable": [lock.join(".")]});
        resources.push(own("OverridePolicy", &name, rules));
        for attempt in 0..12 {
            let mut spec = json!({"chart": {"path": format!("charts/{name}")}, "output": "values"});
            if attempt > 0 {
                // Their paths are single keys, since a longer one may meet a scalar, which is an error.
                spec["values"] = dice.map(3);
                spec["overrides"] = dice.map(3);
                spec["runtime"] = dice.map(3);
            }
            resources.push(own("HelmRender", &format!("{name}-{attempt}"), spec));
        }
        locks.push((name, format!("/{}", lock.join("/"))));
    }
    repo.shop(&resources);
    let (rendered, mut changed) = (repo.render(""), 0);
    for (name, lock) in locks {
        let values_of = |attempt: usize| {
            let object = rendered.get("ConfigMap", &format!("{name}-{attempt}-values"));
            documents(object["data"]["values.yaml"].as_str().unwrap()).remove(0)
        };
        let untouched = values_of(0);
        for (attempt, found) in (1..12).map(|attempt| (attempt, values_of(attempt))) {
            assert_eq!(found.pointer(&lock), untouched.pointer(&lock), "{lock} of {name}-{attempt}");
            changed += usize::from(found != untouched);
        }
    }
    assert!(changed > 200, "only {changed} releases changed anything at all");
}
