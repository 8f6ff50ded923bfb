//! `parbake helm template`. Each file of tests/helm/ is a chart, its arguments, and what helm prints for them.
//!
//! A case has sections that start with `-- name --`: `arguments`, one to a line; files; and `helm 4` and `helm 3`,
//! or `helm` for both. In place of those, `error` holds phrases of parbake's message, where helm fails too.

use std::path::Path;

use crate::support::{Repo, Run, assert_mentions, sections, tool, tree};

const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0}";

/// `run` gets the case's directory, the major version, the arguments and the exit code to expect.
fn check_cases(run: impl Fn(&Repo, &str, &[&str], i32) -> Option<Run>, checks_messages: bool) {
    let cases = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/helm"));
    assert!(!cases.is_empty());
    for (name, case) in cases {
        let (repo, sections) = (Repo::new(), sections(&case));
        repo.write("web/Chart.yaml", CHART);
        sections.iter().filter(|(name, _)| name.contains('.')).for_each(|(name, text)| repo.write(name, text));
        let given = sections.get("arguments").into_iter().flat_map(|text| text.lines());
        let arguments: Vec<_> = ["template", "shop", "./web"].into_iter().chain(given).collect();
        for major in ["4", "3"] {
            let expected = sections.get(format!("helm {major}").as_str()).or(sections.get("helm"));
            let Some(done) = run(&repo, major, &arguments, expected.is_none().into()) else { continue };
            assert_eq!(done.stdout, expected.cloned().unwrap_or_default(), "{name}, helm {major}");
            if expected.is_none() && checks_messages {
                assert_mentions(&done.stderr, &sections["error"].lines().collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn each_case_gives_what_is_written_in_it() {
    check_cases(
        |repo, major, arguments, code| {
            Some(Run::of(repo.command("helm").args(arguments).args(["--helm", major]).env("TZ", "UTC"), code))
        },
        true,
    );
}

#[test]
fn helm_agrees_with_each_case() {
    let (four, three) = (tool("helm"), tool("helm3"));
    let run = |repo: &Repo, major: &str, arguments: &[&str], code| {
        let program = if major == "4" { &four } else { &three }.as_ref()?;
        Some(Run::of(repo.program(program).args(arguments).env("TZ", "UTC"), code))
    };
    check_cases(run, false);
}

fn chart(template: &str) -> Repo {
    let repo = Repo::new();
    repo.write("web/Chart.yaml", CHART);
    repo.write("web/templates/a.yaml", template);
    repo
}

#[test]
fn archives_render_as_their_directories_do() {
    let repo = chart("a: {{ .Values.db.port }}");
    repo.write("db/Chart.yaml", "{apiVersion: v2, name: db, version: 2.0.0}");
    repo.write("db/values.yaml", "\u{FEFF}port: 5432\r\n");
    repo.write("web/charts/.keep", "");
    for (archive, directory) in [("web/charts/db-2.0.0.tgz", "db"), ("web.tgz", "web")] {
        Run::of(repo.program("tar").args(["czf", archive, directory]), 0);
    }
    for place in ["web", "web.tgz"] {
        assert_eq!(
            repo.run(&format!("helm template {place}"), 0).stdout,
            "---\n# Source: web/templates/a.yaml\na: 5432\n"
        );
    }
    repo.run("helm template web --output-dir out", 0);
    assert_eq!(repo.read("out/web/templates/a.yaml"), "---\n# Source: web/templates/a.yaml\na: 5432\n");
    assert_mentions(&repo.run("helm template web.tgz --max-file-size 1 --set db=1", 1).stderr, &["`db` must be a map"]);
}

#[test]
fn a_schema_reaches_only_the_files_of_its_chart() {
    let repo = chart("a: 1");
    repo.write("web/port.json", r#"{"type": "integer"}"#);
    repo.write("outside.json", "{}");
    let with_reference = |target: &str, value: &str, code| {
        repo.write("web/values.schema.json", format!(r#"{{"properties": {{"port": {{"$ref": "{target}"}}}}}}"#));
        repo.run(&format!("helm template web --set port={value}"), code).stderr
    };
    with_reference("port.json", "80", 0);
    let refusal = with_reference("port.json", "eighty", 1);
    assert!(refusal.contains("`port`") && !refusal.contains("eighty"), "{refusal}");
    assert_mentions(&with_reference("../outside.json", "80", 1), &["invalid-schema"]);
    assert_mentions(&with_reference("https://schemas.example/port.json", "80", 1), &["schema-reference"]);
}

#[test]
fn a_schema_follows_the_references_in_every_fragment_of_a_file() {
    let repo = chart("a: 1");
    repo.write(
        "web/values.schema.json",
        r#"{"$id": "values.schema.json", "size": {"$ref": "size.json"}, "properties": {
            "port": {"$ref": "parts.json#/port"}, "host": {"$ref": "parts.json#/host"}, "size": {"$ref": "parts.json#/size"}
        }}"#,
    );
    repo.write(
        "web/parts.json",
        r#"{"port": {"$ref": "port.json"}, "host": {"$ref": "host.json"}, "size": {"$ref": "values.schema.json#/size"},
            "unused": {"$ref": "https://schemas.example/unused.json"}}"#,
    );
    for (file, kind) in [("port", "integer"), ("host", "string"), ("size", "integer")] {
        repo.write(&format!("web/{file}.json"), format!(r#"{{"type": "{kind}"}}"#));
    }
    let warnings = repo.run("helm template web --set port=80,host=a,size=1", 0).stderr;
    assert!(!warnings.contains("unused.json"), "{warnings}");
    let refusal = repo.run("helm template web --set port=a,host=1,size=a", 1).stderr;
    assert_mentions(&refusal, &["`port`", "`host`", "`size`"]);
}

#[test]
fn chance_is_real_and_can_be_traced() {
    let repo = chart("a: {{ .Values.password | default (randAlphaNum 20) }}");
    let (first, second) = (repo.run("helm template web", 0), repo.run("helm template web --trace", 0));
    assert_ne!(first.stdout, second.stdout);
    assert_mentions(
        &second.stderr,
        &["chance: randAlphaNum at web/templates/a.yaml:1, since .Values.password is empty"],
    );
}

#[test]
fn openssl_accepts_the_certificates() {
    let Some(openssl) = tool("openssl") else { return };
    for authority in
        ["genCA `ca` 9", "genCAWithKey `ca` 9 (genPrivateKey `ecdsa`)", "genCAWithKey `ca` 9 (genPrivateKey `ed25519`)"]
    {
        let rebuilt = format!(
            "{{{{ $made := {authority} }}}}{{{{ $ca := buildCustomCert (b64enc $made.Cert) (b64enc $made.Key) }}}}"
        );
        let leaf = "genSignedCertWithKey `web` (list `192.0.2.7`) (list `web.example`) 2 $ca (genPrivateKey `ecdsa`)";
        let repo = chart(&format!("{rebuilt}{{{{ dict `ca` $ca.Cert `leaf` ({leaf}).Cert | toYaml }}}}"));
        let made = crate::support::documents(&repo.run("helm template web", 0).stdout).remove(0);
        ["ca", "leaf"].iter().for_each(|name| repo.write(name, made[name].as_str().unwrap()));
        let checks = "verify -CAfile ca -purpose sslserver -verify_hostname web.example -verify_ip 192.0.2.7 leaf";
        Run::of(repo.program(&openssl).args(checks.split(' ')), 0);
    }
}
