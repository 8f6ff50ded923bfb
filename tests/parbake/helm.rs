//! Charts rendered by the real helm.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::support::*;

fn map(name: &str, data: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), &format!("data:\n  {data}"))
}

fn secret(value: &str) -> String {
    core("Secret", "name: login", &format!("data:\n  word: {{{{ {value} | b64enc }}}}"))
}

/// `None` when there is no helm to test with.
fn set_up(template: &str, spec: &str) -> Option<Repo> {
    tool("helm")?;
    let repo = Repo::with(&[release(spec)]);
    repo.chart("site", "word: hello\n", template);
    Some(repo)
}

/// Runs parbake with a shell script as the first `helm` on PATH.
fn with_helm_script(repo: &Repo, script: &str, arguments: &str) -> Command {
    let (file, text) = (repo.outside("bin/helm"), format!("#!/bin/sh\n{script}\n"));
    if fs::read_to_string(&file).ok().as_ref() != Some(&text) {
        repo.write("../bin/helm", text);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = repo.command(arguments);
    command.env("PATH", format!("{}:/usr/bin:/bin", repo.outside("bin").display()));
    command
}

/// How often a successful run starts helm.
fn helm_runs(repo: &Repo, arguments: &str) -> usize {
    repo.write("../calls", "");
    let script = format!("echo >>{}\nexec {} \"$@\"", repo.outside("calls").display(), tool("helm").unwrap().display());
    Run::of(&mut with_helm_script(repo, &script, arguments), 0);
    repo.read("../calls").len()
}

#[test]
fn chart_output_is_placed_filtered_and_told_about_the_cluster() {
    let hook = |name: &str| core("ConfigMap", &format!("name: {name}, annotations: {{helm.sh/hook: {name}}}"), "");
    let facts = "v: '{{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has \"apps/v1/Deployment\" }} {{ .Release.Namespace }}'";
    let list = "---\n---\napiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Namespace, metadata: {name: first, name: last}}\n";
    let Some(repo) = set_up(
        &[map("facts", facts), hook("test"), hook("pre-delete"), hook("pre-install"), list.to_owned()].concat(),
        "",
    ) else {
        return;
    };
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
    let Some(repo) = set_up(&template, "runtime: {word: {selector: {kind: ConfigMap, name: source, path: data.v}}}")
    else {
        return;
    };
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
    let Some(repo) = set_up(&(map("a", "v: old") + &map("b", "v: old")), "") else { return };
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
fn a_warm_run_starts_no_helm_and_the_cache_shows_nothing() {
    let Some(repo) = set_up(&secret(".Values.word"), &format!("values: {{word: {CANARY}}}")) else { return };
    assert_eq!(
        [helm_runs(&repo, "render"), helm_runs(&repo, "check"), helm_runs(&repo, "check --no-cache")],
        [2, 0, 2]
    );
    let cache = tree(&repo.outside("cache"));
    assert_no_leak(&format!("{cache:?}"));
    cache.keys().for_each(|entry| repo.write(&format!("../cache/{entry}"), "damaged in some way"));
    assert_eq!([helm_runs(&repo, "check"), helm_runs(&repo, "check")], [2, 0]);
    repo.write("charts/site/templates/more.yaml", map("more", "v: a"));
    assert_eq!(helm_runs(&repo, "render"), 1);
    assert!(repo.output().contains_key("live/shop/configmap_edge_more.yaml"));
}

#[test]
fn objects_with_a_token_are_deferred_and_share_one_generated_secret() {
    let checksum = core("ConfigMap", "name: plain, annotations: {checksum/secret: '{{ sha256sum .Values.word }}'}", "");
    let template = secret(".Values.word") + &map("url", "v: db://u:{{ .Values.word }}@host") + &checksum;
    let Some(repo) = set_up(&template, "runtime: {word: {generate: {length: 24}}}") else { return };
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
        let Some(repo) = set_up(&template, "runtime: {word: {generate: {length: 24}}}") else { return };
        repo.fails(&["`data.v` of ConfigMap bad"]);
    }
    let Some(repo) = set_up(&map("a", "v: b"), "runtime: {word: {generate: {}}}") else { return };
    repo.fails(&["appears nowhere"]);
}

#[test]
fn random_output_is_refused_or_kept() {
    let Some(repo) = set_up(&map("dice", "roll: {{ randAlpha 24 }}\n  word: {{ .Values.word }}"), "") else { return };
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
fn lookup_and_now_get_one_warning_each() {
    let Some(repo) =
        set_up(&map("a", "v: '{{ lookup \"v1\" \"Pod\" \"\" \"\" | len }} {{ now | date \"2006\" }}'"), "")
    else {
        return;
    };
    repo.bundle("other", &[release("").replace("edge", "other")]);
    let stderr = repo.run("render", 0).stderr;
    assert_eq!(["[chart-lookup]", "[chart-clock]"].map(|code| stderr.matches(code).count()), [1, 1]);
}

#[test]
fn what_a_chart_makes_of_a_secret_is_secret() {
    let spec = "runtime: {word: {selector: {kind: Secret, name: s, path: data.p}}}";
    let Some(repo) = set_up(&map("a", "open: a\n  loud: {{ upper .Values.word }}"), spec) else { return };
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
    let Some(repo) = set_up(&map("a", "v: b"), "") else { return };
    repo.run("render", 0);
    let before = repo.output();
    repo.shop(&[release("runtime: {word: {selector: {kind: Service, name: later, path: spec.clusterIP}}}")]);
    repo.run("render --keep-going", 3);
    assert_eq!(repo.output(), before);
}

#[test]
fn trouble_with_helm_itself_is_explained() {
    let Some(repo) = set_up(&map("a", "v: b"), "") else { return };
    assert_mentions(
        &Run::of(repo.command("render").env("PATH", ""), 2).stderr,
        &["not on PATH", "helm.sh", "all.yaml:2"],
    );
    assert_mentions(
        &Run::of(&mut with_helm_script(&repo, "exec sleep 600", "render --helm-timeout 1"), 2).stderr,
        &["time limit"],
    );
    repo.shop(&[release("").replace("name: demo", "name: --help")]);
    repo.fails(&["release name"]);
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
        let (Some(helm), Some(repo)) = (tool("helm"), set_up(&map("a", "v: first"), "")) else { return };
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
        repo.shop(&[release("").replace("path: charts/site", &source.replace("1.2.3", "^1.2"))]);
        repo.fails(&["not an exact version"]);
    }
}

#[test]
fn an_archive_in_the_project_is_a_chart() {
    let (Some(helm), Some(repo)) = (tool("helm"), set_up(&map("a", "v: {{ .Values.word }}"), "")) else { return };
    Run::of(repo.program(helm).args(["package", "charts/site"]), 0);
    repo.shop(&[release("").replace("charts/site", "site-1.2.3.tgz")]);
    assert_eq!(repo.render("").get("ConfigMap", "a")["data"]["v"], "hello");
    repo.write("site-1.2.3.tgz", "no archive");
    repo.fails(&["not a usable chart"]);
}

#[test]
fn a_kept_value_follows_its_list_item() {
    let template = app(
        "name: a",
        "\n  env:\n  {{- range .Values.names }}\n  - {name: {{ . }}, value: {{ randAlpha 24 }} }\n  {{- end }}",
    );
    let Some(repo) = set_up(&template, "unstable: keep, values: {names: [old]}") else { return };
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
fn a_timestamp_is_always_unstable_and_a_date_is_never_cached() {
    let Some(repo) = set_up(&map("a", "at: '{{ now | unixEpoch }}'"), "") else { return };
    repo.fails(&["`data.at` of ConfigMap a"]);
    // Given anything but a time, `date` reads the clock.
    repo.write("charts/site/templates/all.yaml", map("a", "at: '{{ date \"2006\" .Values.word }}'"));
    helm_runs(&repo, "render");
    assert_eq!(helm_runs(&repo, "check"), 2);
    repo.write("charts/site/templates/all.yaml", map("a", "at: '{{ if .Values.stamp }}{{ now }}{{ end }}'"));
    assert_eq!([helm_runs(&repo, "render"), helm_runs(&repo, "check")], [2, 0]);
}

/// A cluster-scoped App, whose spec must be a map.
fn crd_of_app(kind: &str) -> String {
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
    let Some(repo) = set_up(&app("name: a", "{}"), "") else { return };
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
    let Some(repo) = set_up("", "") else { return };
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

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_stopped_takes_its_helm_with_it() {
    let repo = Repo::with(&[release("")]);
    repo.chart("site", "", "");
    let script = format!("echo $$ >{}\nexec sleep 600", repo.outside("pid").display());
    let stderr = Run::of(&mut with_helm_script(&repo, &script, "render --timeout 2"), 2).stderr;
    assert_mentions(&stderr, &["bundles/shop/all.yaml", "`--timeout`"]);
    // A process that has been killed has no command line, even before it is reaped.
    let command_line = format!("/proc/{}/cmdline", repo.read("../pid").trim());
    let is_gone = || fs::read(&command_line).unwrap_or_default().is_empty();
    assert!((0..600).any(|_| is_gone() || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        false
    }));
}

#[test]
fn one_bundle_starts_helm_only_for_what_it_can_reach() {
    let Some(repo) = set_up(&map("charted", "v: a"), "") else { return };
    repo.bundle("custom", &[crd_of_app("CustomResourceDefinition"), app("name: a", "{}")]);
    repo.bundle("lost", &[release("").replace("charts/site", "charts/absent").replace("demo", "lost")]);
    assert_eq!(helm_runs(&repo, "render --no-cache --bundle custom"), 0);
    // One asks for the version.
    assert_eq!(helm_runs(&repo, "render --no-cache --bundle shop"), 2);
    fs::remove_dir_all(repo.path("bundles/lost")).unwrap();
    repo.bundle("custom", &[app("name: a", "{v: {selector: {kind: ConfigMap, name: charted, path: data.v}}}")]);
    assert_eq!(repo.render("--bundle custom").spec("a")["v"], "a");
}

#[test]
fn the_output_is_the_same_in_any_state_of_the_cache() {
    let Some(repo) = set_up(&[map("shown", "v: '{{ .Values.word }}'"), secret(".Values.hidden")].concat(), "") else {
        return;
    };
    let mut dice = Dice(7);
    for _ in 0..8 {
        let (word, extra) = (dice.below(3), dice.below(2));
        repo.shop(&[release(&format!("values: {{word: w{word}, hidden: {CANARY}}}"))]);
        repo.write("charts/site/templates/more.yaml", map("more", &format!("v: e{extra}")));
        let entries: Vec<_> =
            tree(&repo.outside("cache")).into_keys().map(|entry| repo.outside("cache").join(entry)).collect();
        for entry in &entries {
            let (own, other) =
                (fs::read(entry).unwrap(), fs::read(&entries[dice.below(entries.len())]).unwrap_or_default());
            match dice.below(8) {
                0 => fs::remove_file(entry).unwrap(),
                1 => fs::write(entry, &own[..dice.below(own.len() + 1)]).unwrap(),
                2 => fs::write(entry, other).unwrap(),
                _ => {}
            }
        }
        let rendered = repo.render("");
        assert_eq!(rendered.get("ConfigMap", "shown")["data"]["v"], format!("w{word}"));
        assert_eq!(rendered.0, repo.render("--no-cache").0);
        assert_no_leak(&format!("{:?}", tree(&repo.outside("cache"))));
    }
}

#[test]
fn a_generated_or_selected_value_under_a_disabled_map_need_not_appear() {
    let selected = "{selector: {kind: Secret, name: s, path: data.p, runtime: true}}";
    let spec =
        format!("overrides: {{db.enabled: false}}, runtime: {{db.password: {{generate: {{}}}}, db.user: {selected}}}");
    let Some(repo) = set_up(&map("a", "v: b"), &spec) else { return };
    repo.write("charts/site/values.yaml", "db: {enabled: true, password: '', user: ''}");
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
}

#[test]
fn what_helmignore_excludes_need_not_be_readable() {
    let Some(repo) = set_up(&map("a", "v: b"), "") else { return };
    repo.write("charts/site/.helmignore", "# tools\n.venv/\n*.sock\n");
    repo.write("charts/site/.venv/keep", "");
    for link in [".venv/python", "templates/agent.sock"] {
        std::os::unix::fs::symlink("/bin/sh", repo.path(&format!("charts/site/{link}"))).unwrap();
    }
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
}

#[test]
fn explain_credits_the_overlay_for_what_it_set_in_a_charts_output() {
    let Some(repo) = set_up(&map("a", "v: old\n  w: kept"), "") else { return };
    let linked = release("").replace("namespace: edge", "labels: {parbake.dev/overlay: edit}");
    let transform = overlay("edit", "{word: {value: new}}", "data:\n  v: #@ data.values.word");
    repo.shop(&[linked, transform.replace("spec:\n", "spec:\n  scope: resource\n")]);
    let steps = |field: &str| repo.run(&format!("explain ConfigMap/a {field}"), 0).stdout;
    assert_mentions(&steps("data.v"), &["  overlay: Overlay edit makes it \"new\"", "literal: word"]);
    assert!(!steps("data.v").contains("chart:") && !steps("data.w").contains("overlay:"));
}
