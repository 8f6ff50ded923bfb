//! A password stays out of messages, reports and diffs, wherever it entered and whatever was made of it.

use crate::support::*;

const LOADS: &str =
    "#@ load('@ytt:data', 'data')\n#@ load('@ytt:base64', 'base64')\n#@ load('@parbake:context', 'params')\n";

/// Each way for a password to reach a template: the project, the flags, and the expression that reads it.
fn entries() -> Vec<(Repo, String, &'static str)> {
    let with = |file: &str, text: String, settings: &str| {
        let repo = Repo::new();
        repo.write(file, text);
        repo.configure(settings);
        repo
    };
    let named = "defaults: {values: [values.yaml]}";
    vec![
        (Repo::new(), format!("--param dbPassword={CANARY}"), "params.dbPassword"),
        (
            with("x", String::new(), &format!("defaults: {{params: {{api: {{token: {CANARY}}}}}}}")),
            String::new(),
            "params.api.token",
        ),
        (with("values.yaml", format!("db: {{pass: {CANARY}}}"), named), String::new(), "data.values.db['pass']"),
        (with("values.yaml", format!("url: 'pg://u:{CANARY}@db'"), named), String::new(), "data.values.url"),
        (
            with("bundles/shop/v.yaml", format!("#@data/values\n---\nlicenseKey: {CANARY}\n"), ""),
            String::new(),
            "data.values.licenseKey",
        ),
    ]
}

/// Everything that a command says, with its report.
#[track_caller]
fn said(repo: &Repo, command: &str, code: i32) -> String {
    let run = repo.run(&format!("{command} -vv --report ../report.json"), code);
    run.stdout + &run.stderr + &repo.read("../report.json")
}

#[test]
fn a_templates_message_hides_a_password_in_any_form() {
    for (repo, flags, password) in entries() {
        for form in ["X", "X.upper()", "base64.encode(X)", "X[2:]"] {
            let text = form.replace('X', password);
            repo.shop(&[format!("{LOADS}#@ fail('too weak: ' + {text})\n")]);
            let message = said(&repo, &format!("render {flags}"), 2);
            assert_mentions(&message, &["too weak", "all.yaml:4"]);
            assert!(!message.to_lowercase().contains("7f3a"), "{message}");
            assert_no_leak(&message);
        }
        repo.shop(&[format!("{LOADS}#@ print('seen', {password})\n"), app("name: a", "{}")]);
        let logged = said(&repo, &format!("render {flags}"), 0);
        assert_mentions(&logged, &["print: seen (hidden)"]);
        assert_no_leak(&logged);
    }
}

#[test]
fn what_a_template_makes_of_a_password_is_hidden_and_the_rest_is_shown() {
    for (repo, flags, password) in entries() {
        let body = format!("data:\n  made: #@ 'x' + {password}.upper()\n  host: db.shop.example");
        repo.shop(&[LOADS.to_owned(), core("ConfigMap", "name: a", &body)]);
        for (command, code) in [("diff", 1), ("explain ConfigMap/a", 0)] {
            let shown = said(&repo, &format!("{command} {flags}"), code);
            assert_mentions(&shown, &["db.shop.example", "(hidden)"]);
            assert_no_leak(&shown);
        }
        repo.run(&format!("render {flags}"), 0);
        repo.shop(&[LOADS.to_owned(), core("ConfigMap", "name: a", &format!("immutable: #@ {password}"))]);
        assert_no_leak(&said(&repo, &format!("render {flags}"), 2));
        repo.shop(&[core("ConfigMap", "name: a", "")]);
        assert_no_leak(&said(&repo, "diff", 1));
    }
}

#[test]
fn a_slip_beside_a_checked_password_is_still_explained() {
    let repo = Repo::new();
    let schema = "#@data/values-schema\n---\n#@schema/validation min_len=16\npassword: ''\nsize: 1\n";
    repo.write("bundles/shop/schema.yaml", schema);
    repo.write("values.yaml", format!("password: {CANARY}"));
    repo.configure("defaults: {values: [values.yaml]}");
    repo.shop(&[LOADS.to_owned(), app("name: a", "#@ data.values.siez")]);
    assert_no_leak(&repo.fails(&["siez"]));
}

#[test]
fn a_charts_schema_quotes_no_password() {
    let specs = [
        "runtime: {auth.password: {param: word}}".to_owned(),
        format!("overrides: {{auth.password: {CANARY}}}"),
        format!("values: {{auth: {{password: {CANARY}}}}}"),
        "valuesFiles: [values.yaml]".to_owned(),
    ];
    for spec in specs {
        let repo = Repo::with(&[release(&format!("output: values, {spec}"))]);
        repo.chart("site", "auth: {password: ''}", "");
        repo.write("values.yaml", format!("auth: {{password: {CANARY}}}"));
        let schema = json!({"properties": {"auth": {"properties": {"password": {"pattern": "^[a-z]*$"}}}}});
        repo.write("charts/site/values.schema.json", schema.to_string());
        let message = said(&repo, &format!("render --param word={CANARY}"), 2);
        assert_mentions(&message, &["`auth.password` must be text that matches"]);
        assert_no_leak(&message);
    }
}

#[test]
fn a_password_among_the_values_changes_no_kind_and_leaves_no_digest() {
    let policy = object("parbake.dev/v1alpha1", "OverridePolicy", "name: p", "spec: {charts: [site], extendable: []}");
    let repo = Repo::with(&[release(&format!("output: values, values: {{password: {CANARY}}}")), policy]);
    repo.chart("site", "password: ''", "");
    let shown = said(&repo, "diff", 1);
    assert_mentions(&shown, &["ConfigMap edge/demo-values"]);
    assert_no_leak(&shown);
    repo.run("render", 0);
    assert_mentions(&repo.read("rendered/live/shop/.parbake-index"), &["password=secret"]);
}

#[test]
fn a_typing_slip_in_a_secret_shows_no_value() {
    let slips = [
        core("Secret", "name: s", &format!("stringData: {{password:{CANARY}}}")),
        core("Secret", "name: s", &format!("stringData: {{password: a,{CANARY}}}")),
        core("Secret", "name: s", &format!("stringdata: {{word: {CANARY}}}")),
        core("Secret", "name: s", &format!("stringData: {CANARY}")),
        core("Secret", &format!("name: s, data: {{word: {CANARY}}}"), ""),
        core("secret", "name: s", &format!("stringData: {{word: {CANARY}}}")),
    ];
    for slip in slips {
        let repo = Repo::with(&[slip]);
        for command in ["render --out ../out", "diff", "explain Secret/s"] {
            let output = repo.command(command).output().unwrap();
            assert_no_leak(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        }
    }
}

#[test]
fn a_tools_copy_of_a_secret_is_as_secret_as_its_data() {
    let encoded = base64(CANARY);
    for (key, copy) in [
        ("kapp.k14s.io/original", format!(r#"{{"data":{{"p":"{encoded}"}}}}"#)),
        ("objectset.rio.cattle.io/applied", "H4sIAAAAAAAA".to_owned()),
        ("shop.example/backup", format!("p={encoded}")),
    ] {
        let reader = app("name: a", "{seen: {selector: {kind: Secret, name: s, path: metadata.annotations}}}");
        let repo = Repo::with(&[reader]);
        repo.facts(&[core(
            "Secret",
            &format!("name: s, annotations: {{{key}: '{copy}'}}"),
            &format!("data: {{p: {encoded}}}"),
        )]);
        assert_mentions(&repo.render("").names().join(" "), &["RuntimeResource/app-a"]);
    }
}

#[test]
fn no_line_of_a_values_file_is_quoted() {
    let broken = format!("apiVersion: v1\nkind: DaemonSet\ncontroller:\n  size: 1\n word: {CANARY}\n");
    let repo = Repo::with(&[release("output: values, valuesFiles: [chart.yaml]")]);
    repo.chart("site", "", "");
    repo.write("chart.yaml", &broken);
    assert_no_leak(&repo.fails(&["chart.yaml:5"]));
    repo.write("values.yaml", &broken);
    repo.configure("defaults: {values: [values.yaml]}");
    assert_no_leak(&repo.fails(&["values.yaml:5"]));
}

#[test]
fn a_host_in_a_secret_does_not_blank_it_elsewhere() {
    let secret = core("Secret", "name: s", &format!("stringData: {{host: orders-db-1, word: {CANARY}}}"));
    let repo = Repo::with(&[secret, app("name: a", &format!("{{peer: orders-db-1.shop, copy: {CANARY}}}"))]);
    let shown = repo.run("diff", 1).stdout;
    assert_mentions(&shown, &["peer: orders-db-1.shop"]);
    assert_no_leak(&shown);
}

#[test]
fn a_dotted_key_hides_a_credential_as_nested_maps_do() {
    let repo = crate::helm::set_up(&crate::helm::map("shown", "v: {{ .Values.credentials | toJson | quote }}"), "");
    for layer in ["overrides", "runtime"] {
        repo.shop(&[release(&format!("{layer}: {{credentials.admin: {CANARY}}}"))]);
        assert_no_leak(&said(&repo, "diff", 1));
        repo.shop(&[release(&format!("{layer}: {{credentials.name: public}}"))]);
        assert_mentions(&said(&repo, "diff", 1), &["public"]);
    }
}
