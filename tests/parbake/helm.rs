//! Releases of charts, in a render.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::support::*;

pub fn map(name: &str, data: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), &format!("data:\n  {data}"))
}

pub fn secret(value: &str) -> String {
    core("Secret", "name: login", &format!("data:\n  word: {{{{ {value} | b64enc }}}}"))
}

pub fn set_up(template: &str, spec: &str) -> Repo {
    let repo = Repo::with(&[release(spec)]);
    repo.chart("site", "word: hello\n", template);
    repo
}

#[test]
fn chart_output_is_placed_filtered_and_told_about_the_cluster() {
    let hook = |name: &str| core("ConfigMap", &format!("name: {name}, annotations: {{helm.sh/hook: {name}}}"), "");
    let facts = "v: '{{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has \"apps/v1/Deployment\" }} {{ .Release.Namespace }}'";
    let list = "---\n---\napiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Namespace, metadata: {name: first, name: last}}\n";
    let repo = set_up(
        &[map("facts", facts), hook("test"), hook("pre-delete"), hook("pre-install"), list.to_owned()].concat(),
        "",
    );
    repo.configure("defaults: {kubeVersion: 1.30}");
    let rendered = repo.render("");
    assert_eq!(rendered.names(), ["Namespace/last", "ConfigMap/facts", "ConfigMap/pre-install"]);
    assert_eq!(rendered.get("ConfigMap", "facts")["data"]["v"], "v1.30.0 true edge");
    assert_eq!(
        (&rendered.0[0]["metadata"]["namespace"], &rendered.0[1]["metadata"]["namespace"]),
        (&Value::Null, &json!("edge"))
    );
    assert_mentions(&repo.run("render", 0).stderr, &["`pre-delete` hook"]);
    for (hooks, count) in [("all", 5), ("none", 2)] {
        repo.shop(&[release(&format!("hooks: {hooks}"))]);
        assert_eq!(repo.render("").0.len(), count);
    }
}

#[test]
fn chart_output_takes_part_in_selectors_and_overlays_across_bundles() {
    let template =
        core("ConfigMap", "name: made, labels: {parbake.dev/overlay: shout}", "data:\n  word: {{ .Values.word }}");
    let repo = set_up(&template, "runtime: {word: {selector: {kind: ConfigMap, name: source, path: data.v}}}");
    repo.bundle(
        "before",
        &[
            map("source", "v: hi"),
            overlay("shout", "{}", "data:\n  #@overlay/replace via=lambda old, _: old.upper()\n  word:"),
        ],
    );
    repo.bundle("after", &[map("reader", "v: {selector: {kind: ConfigMap, name: made, path: data.word}}")]);
    assert_eq!(repo.render("--bundle after").get("ConfigMap", "reader")["data"]["v"], "HI");
}

#[test]
fn an_overlay_can_transform_the_output_if_the_policy_allows() {
    let repo = set_up(&(map("a", "v: old") + &map("b", "v: old")), "");
    let transform = overlay("edit", "{}", "data: {v: new}")
        .replace("overlay.all", r#"overlay.subset({"metadata": {"name": "b"}})"#);
    let linked = release("").replace("namespace: edge", "labels: {parbake.dev/overlay: edit}");
    let policy = |spec: &str| {
        object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &format!("spec: {{charts: [site], {spec}}}"))
    };
    let mut resources = vec![linked, transform.replace("spec:\n", "spec:\n  scope: resource\n"), policy("")];
    repo.shop(&resources);
    repo.fails(&["allowOutputOverlays"]);
    resources[2] = policy("allowOutputOverlays: true");
    repo.shop(&resources);
    assert_eq!(repo.render("").0.iter().map(|object| &object["data"]["v"]).collect::<Vec<_>>(), ["old", "new"]);
}

#[test]
fn objects_with_a_token_are_deferred_and_share_one_generated_secret() {
    let checksum = core("ConfigMap", "name: plain, annotations: {checksum/secret: '{{ sha256sum .Values.word }}'}", "");
    let template = secret(".Values.word") + &map("url", "v: db://u:{{ .Values.word }}@host") + &checksum;
    let repo = set_up(&template, "runtime: {word: {generate: {length: 24}}}");
    let rendered = repo.render("");
    rendered.get("ConfigMap", "plain");
    let [login, url] = ["secret-login", "configmap-url"].map(|name| &rendered.get("RuntimeResource", name)["spec"]);
    let (token, source) = login["tokens"].as_object().unwrap().iter().next().unwrap();
    assert_eq!(*source, json!({"generate": {"length": 24, "secretName": "demo-generated", "key": "word"}}));
    assert_eq!((&login["resource"]["data"]["word"], &url["tokens"]), (&json!(base64(token)), &login["tokens"]));
    assert_eq!(url["resource"]["data"]["v"], format!("db://u:{token}@host"));
    assert_eq!(repo.render("--no-cache").0, rendered.0);
}

#[test]
fn a_token_must_come_through_whole() {
    for transformed in ["lower .Values.word", "b64enc .Values.word", "trunc 30 .Values.word", "len .Values.word"] {
        let template = secret(".Values.word") + &map("bad", &format!("v: '{{{{ {transformed} }}}}'"));
        let repo = set_up(&template, "runtime: {word: {generate: {length: 24}}}");
        repo.fails(&["`data.v` of ConfigMap bad"]);
    }
    let repo = set_up(&map("a", "v: b"), "runtime: {word: {generate: {}}}");
    repo.fails(&["appears nowhere"]);
}

#[test]
fn what_a_chart_makes_of_a_secret_is_secret() {
    let spec = "runtime: {word: {selector: {kind: Secret, name: s, path: data.p}}}";
    let repo = set_up(&map("a", "open: a\n  loud: {{ upper .Values.word }}"), spec);
    repo.facts(&[core("Secret", "name: s", &format!("stringData: {{p: {CANARY}}}"))]);
    repo.run("render --secrets inline", 0);
    assert_mentions(&repo.read("rendered/live/shop/.parbake-index"), &[r#""secret":["data.loud"]"#]);
    repo.write("charts/site/templates/all.yaml", "{{ fail (printf \"bad word %s\" (upper .Values.word)) }}");
    let stderr = repo.run("render --secrets inline", 2).stderr;
    assert_mentions(&stderr, &["bad word", "bundles/shop/all.yaml:2"]);
    assert_no_leak(&stderr);
}

#[test]
fn a_busy_release_keeps_its_files() {
    let repo = set_up(&map("a", "v: b"), "");
    repo.run("render", 0);
    let before = repo.output();
    repo.shop(&[release("runtime: {word: {selector: {kind: Service, name: later, path: spec.clusterIP}}}")]);
    repo.run("render --keep-going", 3);
    assert_eq!(repo.output(), before);
}

/// Serves the files of a directory on loopback until the tests end.
pub fn serve(directory: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let [method, path, ..] = head.first().map_or("", String::as_str).split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let body = fs::read(directory.join(path.trim_start_matches('/')));
            let (status, body) = body.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            let described = format!(
                "Content-Type: application/vnd.oci.image.manifest.v1+json\r\nDocker-Content-Digest: {}",
                digest(&body)
            );
            let head = format!(
                "HTTP/1.1 {status}\r\n{described}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.as_bytes(), if method == "HEAD" { &[] } else { &body }].concat());
        }
    });
    address
}

fn digest(content: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(content)))
}

/// Packages the chart into `../served`, as an HTTP repository and as the OCI repository `charts/site`.
fn publish(repo: &Repo, helm: &Path) {
    Run::of(repo.program(helm).args("package charts/site --destination ../served".split(' ')), 0);
    Run::of(repo.program(helm).args("repo index ../served".split(' ')), 0);
    let blob = |media_type: &str, content: &[u8]| {
        repo.write(&format!("../served/v2/charts/site/blobs/{}", digest(content)), content);
        json!({"mediaType": format!("application/vnd.cncf.helm.{media_type}"), "digest": digest(content), "size": content.len()})
    };
    let config = blob("config.v1+json", br#"{"apiVersion": "v2", "name": "site", "version": "1.2.3"}"#);
    let layer = blob("chart.content.v1.tar+gzip", &fs::read(repo.outside("served/site-1.2.3.tgz")).unwrap());
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]}).to_string();
    for name in ["1.2.3".to_owned(), digest(manifest.as_bytes())] {
        repo.write(&format!("../served/v2/charts/site/manifests/{name}"), &manifest);
    }
}

#[test]
fn a_remote_chart_is_pulled_once_and_pinned() {
    for scheme in ["http://ADDRESS", "oci://ADDRESS/charts"] {
        let (Some(helm), repo) = (tool("helm"), set_up(&map("a", "v: first"), "")) else { return };
        publish(&repo, &helm);
        let source = format!(
            "repository: '{}', name: site, version: 1.2.3",
            scheme.replace("ADDRESS", &serve(repo.outside("served")))
        );
        repo.shop(&[release("").replace("path: charts/site", &source)]);
        assert_mentions(&repo.run("render --stdout", 0).stderr, &["not pinned"]);
        repo.run("render", 0);
        assert_mentions(
            &repo.read("parbake.lock"),
            &["apiVersion: parbake.dev/v1alpha1", &digest(&fs::read(repo.outside("served/site-1.2.3.tgz")).unwrap())],
        );

        repo.write("charts/site/templates/all.yaml", map("a", "v: tampered"));
        publish(&repo, &helm);
        repo.run("check", 0);
        assert_mentions(&repo.run("check --no-cache", 2).stderr, &["has changed", "parbake.lock:7"]);
    }
}

#[test]
fn an_archive_in_the_project_is_a_chart() {
    let (Some(helm), repo) = (tool("helm"), set_up(&map("a", "v: {{ .Values.word }}"), "")) else { return };
    Run::of(repo.program(helm).args(["package", "charts/site"]), 0);
    repo.shop(&[release("").replace("charts/site", "site-1.2.3.tgz")]);
    assert_eq!(repo.render("").get("ConfigMap", "a")["data"]["v"], "hello");
    repo.write("site-1.2.3.tgz", "no archive");
    repo.fails(&["not a usable chart"]);
}

/// A cluster-scoped App, whose spec must be a map.
pub fn crd_of_app(kind: &str) -> String {
    let names = "group: shop.example, scope: Cluster, names: {kind: App, plural: apps}";
    let schema = "{type: object, properties: {spec: {type: object}}}";
    let version = format!("{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}");
    object(
        "apiextensions.k8s.io/v1",
        kind,
        "name: apps.shop.example",
        &format!("spec: {{{names}, versions: [{version}]}}"),
    )
}

fn release_of_kinds(spec: &str) -> String {
    release(spec).replace("charts/site", "charts/kinds").replace("demo", "kinds")
}

#[test]
fn one_bundle_renders_as_in_the_whole_when_another_chart_brings_its_crd() {
    let repo = set_up(&app("name: a", "{}"), "");
    repo.chart("kinds", "", &crd_of_app("CustomResource{{ \"Definition\" }}"));
    repo.bundle("kinds", &[release_of_kinds("")]);
    for flags in ["", "--bundle shop"] {
        assert_eq!(repo.render(flags).get("App", "a")["metadata"], json!({"name": "a"}), "{flags}");
    }
    fs::remove_dir_all(repo.path("charts/kinds")).unwrap();
    assert_mentions(&repo.run("render --bundle shop", 2).stderr, &["no chart at `charts/kinds`"]);
}

#[test]
fn one_bundle_is_validated_against_a_crd_however_it_reaches_another() {
    const KIND: &str = "CustomResourceDefinition";
    let repo = set_up("", "");
    repo.configure("defaults: {values: ['values/{bundle}.yaml']}");
    repo.shop(&[app("name: a", "text")]);
    repo.chart("kinds", "", &crd_of_app("{{ .Values.kind }}"));
    repo.facts(&[core("ConfigMap", "name: words", &format!("data: {{kind: {KIND}}}"))]);
    let policy = format!("spec: {{charts: [kinds], values: {{kind: {KIND}}}}}");
    let is_refused = || assert_mentions(&repo.run("render --bundle shop", 2).stderr, &["`spec` must be"]);
    for kinds in [
        release_of_kinds(&format!("values: {{kind: {KIND}}}")),
        release_of_kinds("values: {kind: {selector: {kind: ConfigMap, name: words, path: data.kind}}}"),
        release_of_kinds("") + &object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &policy),
    ] {
        repo.bundle("kinds", &[kinds]);
        is_refused();
    }
    repo.bundle("kinds", &["#@ load('@ytt:data', 'data')\n".to_owned(), crd_of_app("#@ data.values.kind")]);
    repo.write("values/kinds.yaml", format!("kind: {KIND}"));
    is_refused();
}

#[test]
fn a_generated_or_selected_value_under_a_disabled_map_need_not_appear() {
    let selected = "{selector: {kind: Secret, name: s, path: data.p, runtime: true}}";
    let spec =
        format!("overrides: {{db.enabled: false}}, runtime: {{db.password: {{generate: {{}}}}, db.user: {selected}}}");
    let repo = set_up(&map("a", "v: b"), &spec);
    repo.write("charts/site/values.yaml", "db: {enabled: true, password: '', user: ''}");
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
}

#[test]
fn what_helmignore_excludes_need_not_be_readable() {
    let repo = set_up(&map("a", "v: b"), "");
    repo.write("charts/site/.helmignore", "# tools\n.venv/\n*.sock\n");
    repo.write("charts/site/.venv/keep", "");
    for link in [".venv/python", "templates/agent.sock"] {
        std::os::unix::fs::symlink("/bin/sh", repo.path(&format!("charts/site/{link}"))).unwrap();
    }
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
}

#[test]
fn explain_credits_the_overlay_for_what_it_set_in_a_charts_output() {
    let repo = set_up(&map("a", "v: old\n  w: kept"), "");
    let linked = release("").replace("namespace: edge", "labels: {parbake.dev/overlay: edit}");
    let transform = overlay("edit", "{word: {value: new}}", "data:\n  v: #@ data.values.word");
    repo.shop(&[linked, transform.replace("spec:\n", "spec:\n  scope: resource\n")]);
    let steps = |field: &str| repo.run(&format!("explain ConfigMap/a {field}"), 0).stdout;
    assert_mentions(&steps("data.v"), &["  overlay: Overlay edit makes it \"new\"", "literal: word"]);
    assert!(!steps("data.v").contains("chart:") && !steps("data.w").contains("overlay:"));
}

#[test]
fn explain_goes_from_a_field_to_its_template_line_and_values() {
    let repo = set_up(&map("a", "v: x\n  w: {{ include \"greeting\" . }}"), "overrides: {who: you}");
    repo.write(
        "charts/site/templates/_h.tpl",
        "{{ define \"greeting\" }}{{ .Values.word }} {{ .Values.who }}{{ end }}",
    );
    let steps = repo.run("explain ConfigMap/a data.w", 0).stdout;
    assert_mentions(
        &steps,
        &["templates/all.yaml:7)", "who applied in overrides", "word = \"hello\"  (charts/site/values.yaml:1)"],
    );
    assert!(!repo.run("explain ConfigMap/a data.v", 0).stdout.contains("who"));
}

#[test]
fn an_error_in_the_output_points_at_its_template_line() {
    let repo = set_up(&core("Service", "name: a", "{{/* one */}}\nspec:\n  port: {{ .Values.word }}"), "");
    repo.fails(&["unknown-field", "charts/site/templates/all.yaml:7"]);
    repo.write("charts/site/templates/all.yaml", map("a", "v: b\n  w: {{ \"c: d\" }}"));
    repo.fails(&["chart-output", "charts/site/templates/all.yaml:7"]);
    // Helm reads no further than the first document, and kubectl would then fail.
    repo.write("charts/site/templates/all.yaml", map("a", "v: b") + "...\n[");
    repo.fails(&["chart-output"]);
}

#[test]
fn a_whole_number_is_an_integer_only_where_it_is_set_by_path() {
    let template =
        map("a", "v: '{{ .Values.plain }} {{ .Values.tag }} {{ .Values.deep.id }} {{ index .Values.list 0 }}'");
    let spec = "values: {plain: 20261225, list: [a]}, overrides: {tag: 20261225, 'list[0]': 1000000}, runtime: {deep: {id: 3000000}}";
    let repo = set_up(&template, spec);
    for engine in ["3", "4"].into_iter().chain(tool("helm").map(|_| "binary")) {
        repo.configure(&format!("defaults: {{helm: {engine}}}"));
        assert_eq!(repo.render("").get("ConfigMap", "a")["data"]["v"], "2.0261225e+07 20261225 3000000 1000000");
    }
}

#[test]
fn a_schema_may_refer_to_another_file_of_its_chart() {
    let repo = set_up(&map("a", "v: '{{ .Values.word }}'"), "values: {word: 80}");
    repo.write("charts/site/values.schema.json", r#"{"properties": {"word": {"$ref": "word.json"}}}"#);
    repo.write("charts/site/word.json", r#"{"type": "string", "pattern": "^h"}"#);
    repo.fails(&["values-schema", "`word`", "bundles/shop/all.yaml:5"]);
    repo.shop(&[release("runtime: {word: {generate: {}}}")]);
    repo.render("").get("RuntimeResource", "configmap-a");
}
