//! References between resources.

use crate::support::*;

fn settings(data: &str) -> String {
    core("ConfigMap", "name: settings", &format!("data: {data}"))
}

fn from_settings(fields: &str) -> String {
    format!("{{selector: {{kind: ConfigMap, name: settings, {fields}}}}}")
}

fn from_app(name: &str, path: &str) -> String {
    format!("{{selector: {{kind: App, name: {name}, path: '{path}'}}}}")
}

fn reader(value: &str) -> String {
    app("name: reader", &format!("{{value: {value}}}"))
}

#[test]
fn values_keep_their_type_unless_asked() {
    let source = settings(r#"{zip: "0420", pair: "x: 1", doc: '{"pool": {"size": 8, "open": false}}', a.pem: cert}"#);
    for (fields, expected) in [
        ("path: data.zip", json!("0420")),
        ("path: data.pair", json!("x: 1")),
        ("path: data.pair, as: yaml", json!({"x": 1})),
        ("path: data.zip, as: base64", json!(base64("0420"))),
        ("path: data.doc.pool.size", json!(8)),
        ("path: data.doc.pool.size, as: text", json!("8")),
        ("path: data.doc.pool, as: text", json!("size: 8\nopen: false\n")),
        ("path: .data.doc.pool.open", json!(false)),
        (r"path: '{.data.a\.pem}'", json!("cert")),
        (r#"path: "data['a.pem']""#, json!("cert")),
    ] {
        assert_eq!(
            Repo::with(&[source.clone(), reader(&from_settings(fields))]).render("").spec("reader")["value"],
            expected,
            "{fields}"
        );
    }
}

#[test]
fn a_field_named_values_takes_yaml_except_where_only_text_fits() {
    let selector = from_settings("path: data.doc");
    let copy = core("ConfigMap", "name: copy", &format!("data: {{values: {selector}}}"));
    let rendered =
        Repo::with(&[settings("{doc: 'x: 1'}"), app("name: a", &format!("{{values: {selector}}}")), copy]).render("");
    assert_eq!(rendered.spec("a")["values"], json!({"x": 1}));
    assert_eq!(rendered.get("ConfigMap", "copy")["data"]["values"], "x: 1");
}

#[test]
fn secret_data_is_decoded_and_encoded_again() {
    let repo = Repo::with(&[
        core("Secret", "name: s", &format!("data: {{a: {}, raw: /wD+}}\nstringData: {{b: two}}", base64("one"))),
        settings("{c: three}"),
        reader(
            "[{selector: {kind: Secret, name: s, path: data.a}}, {selector: {kind: Secret, name: s, path: data.b}}]",
        ),
        core(
            "Secret",
            "name: one",
            &format!(
                "data: {{c: {}, raw: {{selector: {{kind: Secret, name: s, path: data.raw}}}}}}",
                from_settings("path: data.c")
            ),
        ),
        core("Secret", "name: all", "data: {selector: {kind: ConfigMap, name: settings}}"),
    ]);
    let rendered = repo.render("");
    assert_eq!(rendered.spec("reader")["value"], json!(["one", "two"]));
    assert_eq!(rendered.get("Secret", "one")["data"], json!({"c": base64("three"), "raw": "/wD+"}));
    assert_eq!(rendered.get("Secret", "all")["data"], json!({"c": base64("three")}));
    assert_eq!(repo.run("render", 0).stderr.matches("[inline-secret]").count(), 1);
}

#[test]
fn empty_values_are_unresolved() {
    for empty in ["null", "''", "{}", "[]"] {
        Repo::with(&[app("name: source", &format!("{{v: {empty}}}")), reader(&from_app("source", "spec.v"))])
            .waits(&["Waiting for values: [spec.value]", "is empty"]);
    }
}

#[test]
fn a_miss_shows_the_nearest_resource_and_what_differs() {
    let repo =
        Repo::with(&[reader("{selector: {kind: Service, labels: {tier: cache, zone: 2}, path: spec.clusterIP}}")]);
    repo.facts(&[
        core("Service", "name: far", ""),
        core("Service", "name: near, labels: {tier: caches, zone: '2'}", "spec: {clusterIP: 10.0.0.1}"),
    ]);
    repo.waits(&["bundles/shop/all.yaml:5", "nearest: Service near, but its label `tier` is `caches`, not `cache`"]);
    repo.facts(&[core("Service", "name: near, labels: {tier: cache, zone: '2'}", "spec: {clusterIP: 10.0.0.1}")]);
    assert_eq!(repo.render("").spec("reader")["value"], "10.0.0.1");
}

#[test]
fn a_miss_shows_no_label_that_a_chart_made_from_a_secret() {
    for (labels, wanted, difference) in [
        ("tier: {{ .Values.word | upper }}", "tier: web", "its label `tier` is not `web`"),
        ("{{ .Values.word }}: a", "hunter-7f3a-CANARX: a", "it has no label `hunter-7f3a-CANARX`"),
    ] {
        let repo = Repo::with(&[
            core("Secret", "name: s, namespace: edge", &format!("stringData: {{word: {CANARY}}}")),
            release("values: {word: {selector: {kind: Secret, name: s, path: data.word}}}"),
            reader(&format!("{{selector: {{kind: Thing, labels: {{{wanted}}}, path: spec}}}}")),
        ]);
        let thing =
            format!("apiVersion: shop.example/v1\nkind: Thing\nmetadata:\n  name: t\n  labels:\n    {labels}\n");
        repo.chart("site", "", &thing);
        assert_no_leak(&repo.waits(&[difference]));
    }
}

#[test]
fn a_missing_path_lists_keys_and_suggests_an_escape() {
    Repo::with(&[settings("{tls.key: k, other: o}"), reader(&from_settings("path: data.tls.key"))])
        .waits(&["has the keys tls.key, other", r"did you mean `data.tls\.key`?"]);
}

#[test]
fn a_misspelt_selector_field_is_an_error_with_a_suggestion() {
    Repo::with(&[reader(&from_settings("paht: data.a"))]).fails(&["paht", "did you mean `path`?"]);
    Repo::with(&[reader("{selector: {kind: ConfigMap, nmae: settings, path: data.a}}")])
        .fails(&["nmae", "did you mean `name`?"]);
    Repo::with(&[reader(&from_settings("path: 'data[*]'"))]).fails(&["not a valid path"]);
}

#[test]
fn near_misses_of_our_syntax_get_a_warning() {
    for (resource, hint) in [
        (reader("{selector: {kind: ConfigMap, name: settings}, path: data.a}"), "indent `path` under `selector`"),
        (reader("{selectr: {kind: ConfigMap, name: settings, path: data.a}}"), "did you mean `selector`?"),
        (app("name: a, labels: {parbake.dev/overlays: x}", "{}"), "did you mean `parbake.dev/overlay`?"),
        (app("name: a, annotations: {parbake.dev/overlay: x}", "{}"), "it is a label"),
    ] {
        assert_mentions(&Repo::with(&[resource]).run("render", 0).stderr, &[hint]);
    }
}

#[test]
fn other_selectors_are_left_alone() {
    let lookalike = "{selector: {kind: Pod, name: p}}";
    let rendered = Repo::with(&[
        app("name: own", lookalike),
        app("name: opted-out, annotations: {parbake.dev/selectors: 'off'}", &format!("{{v: {lookalike}}}")),
        app("name: siblings", "{v: {selector: {kind: Pod, name: p}, weight: 1}, w: {selector: {matchLabels: {a: b}}}}"),
    ])
    .render("");
    assert_eq!(rendered.spec("own")["selector"]["name"], "p");
    assert_eq!(rendered.spec("opted-out")["v"]["selector"]["name"], "p");
    assert_eq!(rendered.spec("siblings")["v"]["selector"]["name"], "p");
}

#[test]
fn a_referrer_sees_its_own_namespace() {
    let value = from_settings("path: data.v");
    let repo = Repo::with(&[app("name: reader, namespace: b", &format!("{{value: {value}}}"))]);
    repo.facts(&["a", "b"].map(|space| {
        core("ConfigMap", &format!("name: settings, namespace: {space}"), &format!("data: {{v: {space}}}"))
    }));
    assert_eq!(repo.render("").spec("reader")["value"], "b");
    repo.shop(&[reader(&value)]);
    repo.fails(&["ConfigMap a/settings", "ConfigMap b/settings"]);
    repo.shop(&[app("name: reader, namespace: c", &format!("{{value: {value}}}"))]);
    repo.waits(&["it is in namespace `a`, not `c`"]);
}

#[test]
fn the_own_bundle_comes_first() {
    let repo = Repo::new();
    for name in ["left", "right"] {
        let source =
            core("ConfigMap", &format!("name: {name}, labels: {{role: source}}"), &format!("data: {{v: {name}}}"));
        repo.bundle(
            name,
            &[
                source,
                app(
                    &format!("name: {name}"),
                    "{v: {selector: {kind: ConfigMap, labels: {role: source}, path: data.v}}}",
                ),
            ],
        );
    }
    let rendered = repo.render("");
    assert_eq!((&rendered.spec("left")["v"], &rendered.spec("right")["v"]), (&json!("left"), &json!("right")));
}

#[test]
fn facts_supply_what_the_bundle_lacks_and_are_not_rendered() {
    let paths = ["spec.ports[0].port", "spec.ports[0].assigned", "status.phase", "spec.region"]
        .map(|path| from_app("source", path));
    let repo = Repo::with(&[
        app("name: source", "{ports: [{name: web, port: 80}]}\nstatus: {phase: stale}"),
        reader(&format!("[{}]", paths.join(", "))),
    ]);
    repo.facts(&[app(
        "name: source",
        "{ports: [{name: old, assigned: 1}, {name: web, port: 81, assigned: 30080}]}\nstatus: {phase: Ready}",
    )]);
    repo.write("snapshots/live/all.yaml", app("name: source", "{region: north}\nstatus: {phase: older}"));
    let rendered = repo.render("");
    assert_eq!(rendered.spec("reader")["value"], json!([80, 30080, "Ready", "north"]));
    assert_eq!(*rendered.spec("source"), json!({"ports": [{"name": "web", "port": 80}]}));
    assert!(rendered.get("App", "source").get("status").is_none());
}

#[test]
fn a_long_chain_resolves_and_a_cycle_shows_its_loop() {
    let link = |number: usize, value: &str| app(&format!("name: n{number}"), &format!("{{v: {value}}}"));
    let mut chain: Vec<_> =
        (0..2000).map(|number| link(number, &from_app(&format!("n{}", number + 1), "spec.v"))).collect();
    chain.push(link(2000, "end"));
    assert!(Repo::with(&chain).run("render --stdout", 0).stdout.matches("v: end").count() == 2001);
    chain[2000] = link(2000, &from_app("n1999", "spec.v"));
    Repo::with(&chain).fails(&["cycle: App n1999 -> App n2000 -> App n1999", "1 error"]);
}

#[test]
fn a_resource_may_read_its_own_settled_fields() {
    let spec =
        format!("{{port: 80, again: {}, name: {}}}", from_app("me", "spec.port"), from_app("me", "metadata.name"));
    assert_eq!(
        *Repo::with(&[app("name: me", &spec)]).render("").spec("me"),
        json!({"port": 80, "again": 80, "name": "me"})
    );
    Repo::with(&[app("name: me", &format!("{{v: {}}}", from_app("me", "spec")))]).fails(&["cycle"]);
}

#[test]
fn a_partial_render_still_sees_other_bundles() {
    let repo = Repo::with(&[reader(&from_app("middle", "spec.v"))]);
    repo.bundle(
        "other",
        &[app("name: middle", &format!("{{v: {}}}", from_settings("path: data.v"))), settings("{v: deep}")],
    );
    let rendered = repo.render("--bundle shop");
    assert_eq!((rendered.names(), &rendered.spec("reader")["value"]), (vec!["App/reader".to_owned()], &json!("deep")));
}

#[test]
fn a_partial_render_runs_another_bundle_only_if_a_selector_leaves_its_own() {
    let repo = Repo::with(&[reader(&from_settings("path: data.v")), settings("{v: own}")]);
    // Else the other bundle is searched for the CRD of App.
    repo.configure("defaults: {validate: off}");
    repo.bundle("other", &["#@ print('it ran')\n".to_owned(), app("name: far", "{v: far}")]);
    assert!(!repo.run("render -v --bundle shop", 0).stderr.contains("it ran"));
    repo.shop(&[reader(&from_app("far", "spec.v"))]);
    assert_mentions(&repo.run("render -v --bundle shop", 0).stderr, &["it ran"]);
}

#[test]
fn equal_long_texts_keep_their_own_secrecy() {
    let text = format!("'{{word: {CANARY}, padding: {}}}'", "x".repeat(2000));
    let from = |kind: &str| format!("{{v: {{selector: {{kind: {kind}, name: texts, path: data.all.word}}}}}}");
    let repo = Repo::with(&[
        core("ConfigMap", "name: texts", &format!("data: {{all: {text}}}")),
        core("Secret", "name: texts", &format!("stringData: {{other: a, all: {text}}}")),
        app("name: open", &from("ConfigMap")),
        app("name: again", &from("ConfigMap")),
        app("name: closed", &from("Secret")),
    ]);
    let rendered = repo.render("--jobs 1");
    assert!(["open", "again", "closed"].iter().all(|name| rendered.spec(name)["v"] == CANARY));
    assert_no_leak(&repo.run("explain --jobs 1 App/closed spec.v", 0).stdout);
}

#[test]
fn vcf_fields_have_their_own_rules() {
    let vcf = |kind, name: &str, spec: &str| {
        let labels = format!(
            "labels: {{services.vcfa.broadcom.com/name: {name}, services.vcfa.broadcom.com/link-region: north}}"
        );
        object("services.vcfa.broadcom.com/v2", kind, &labels, &format!("spec: {spec}"))
    };
    let untouched = "{selector: {kind: Secret, name: written-by-vcf}}";
    let rendered = Repo::with(&[
        settings(r#"{readme: "not: [yaml", both: "kind: PackageMetadata\nid: 1\n---\nkind: Package\nid: 2\n"}"#),
        core("Secret", "name: login", "stringData: {password: open-sesame}"),
        vcf(
            "SupervisorService",
            "svc",
            "{region: r, supervisor: s, package: {selector: {kind: ConfigMap, name: settings}}}",
        ),
        vcf(
            "VcServiceAccount",
            "account",
            "{username: u, roleName: r, groups: [g], password: {kind: Secret, name: login, path: data.password}}",
        ),
        vcf(
            "ApiExtension",
            "extension",
            &format!("{{name: x, vendor: v, version: '1', urlMatchers: [], tokenConfig: {untouched}}}"),
        ),
    ])
    .render("");
    let service = &rendered.get("SupervisorService", "svc-north")["spec"];
    assert_eq!((&service["package"]["id"], &service["packageMetadata"]["id"]), (&json!(2), &json!(1)));
    assert_eq!(rendered.get("VcServiceAccount", "account-north")["spec"]["password"], "open-sesame");
    assert_eq!(
        rendered.get("ApiExtension", "extension-north")["spec"]["tokenConfig"]["selector"]["name"],
        "written-by-vcf"
    );
}
