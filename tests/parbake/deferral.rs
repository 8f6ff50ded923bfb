//! Values that only the cluster may know.

use crate::support::*;

const PASSWORD: &str = "{selector: {kind: Secret, name: login, path: data.password}}";
const HANDOVER: &str = "annotations: {parbake.dev/handover: 'true'}";

fn login() -> String {
    core(
        "Secret",
        "name: login, namespace: store, labels: {use: db}",
        &format!("data: {{password: {}}}", base64(CANARY)),
    )
}

fn web(metadata: &str, value: &str) -> String {
    app(&format!("name: web, namespace: store, {metadata}"), &format!("{{password: {value}, size: 2}}"))
}

fn with_login(resources: &[String]) -> Repo {
    let repo = Repo::with(resources);
    repo.facts(&[login()]);
    repo
}

fn rules(rendered: &Manifests, role: &str) -> Vec<String> {
    let words = |list: &Value| {
        list.as_array().into_iter().flatten().map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(",")
    };
    let rules = rendered.get("Role", role)["rules"].as_array().unwrap().iter();
    rules
        .map(|rule| {
            format!("{} {} {}", words(&rule["verbs"]), words(&rule["resources"]), words(&rule["resourceNames"]))
        })
        .collect()
}

#[test]
fn an_outside_secret_defers_its_reader_with_the_least_access() {
    let repo = with_login(&[web("annotations: {argocd.argoproj.io/sync-wave: '-2'}", PASSWORD)]);
    let run = repo.run("render -vv --report ../report.json", 0);
    assert_no_leak(&format!("{:?}{}{}", repo.output(), run.stderr, repo.read("../report.json")));
    let rendered = repo.render("");
    assert_eq!(
        rendered.names(),
        [
            "RuntimeResource/app-web",
            "ServiceAccount/parbake-app-web",
            "Role/parbake-app-web",
            "RoleBinding/parbake-app-web"
        ]
    );
    assert!(rendered.0.iter().all(|object| object["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] == "-2"));
    let selector = json!({"apiVersion": "v1", "kind": "Secret", "name": "login", "path": "data.password"});
    assert_eq!(
        rendered.get("RuntimeResource", "app-web")["spec"]["resource"]["spec"],
        json!({"password": {"selector": selector}, "size": 2})
    );
    let expected = [
        "get,watch secrets login",
        "get,watch,create,patch secrets app-web-runtime-spec",
        "get,watch,create,patch apps web",
    ];
    assert_eq!(rules(&rendered, "parbake-app-web"), expected);
    assert_eq!(repo.render("--secrets inline").spec("web")["password"], CANARY);
}

#[test]
fn no_path_into_a_secret_gets_its_values_out() {
    let dump = format!(
        "name: login, namespace: store, annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{{\"p\": \"{CANARY}\"}}'}}"
    );
    let paths = [
        "",
        ", path: metadata",
        r", path: metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration.p",
        ", path: stringData.doc.p",
    ];
    for path in paths {
        let repo = Repo::with(&[web("", &format!("{{selector: {{kind: Secret, name: login{path}}}}}"))]);
        repo.facts(&[core("Secret", &dump, &format!("stringData: {{doc: 'p: {CANARY}'}}"))]);
        let run = repo.run("render --stdout", 0);
        assert_mentions(&run.stdout, &["kind: RuntimeResource"]);
        assert_no_leak(&run.stdout);
    }
}

#[test]
fn a_snapshots_secret_has_keys_only() {
    let repo = Repo::with(&[web("", PASSWORD)]);
    repo.write("snapshots/live/s.yaml", core("Secret", "name: login, namespace: store", "data: {password: ''}"));
    repo.render("--secrets inline").get("RuntimeResource", "app-web");
    repo.shop(&[web("", &PASSWORD.replace("data.password", "data.pasword"))]);
    repo.waits(&["did you mean `data.password`?"]);
}

#[test]
fn being_runtime_only_carries_through_a_chain_field_by_field() {
    let reader = |name: &str, path: &str| {
        app(
            &format!("name: {name}, namespace: store"),
            &format!("{{v: {{selector: {{kind: App, name: web, path: {path}}}}}}}"),
        )
    };
    let rendered = with_login(&[
        web("", PASSWORD),
        reader("known", "spec.size"),
        reader("field", "spec.password"),
        reader("parent", "spec"),
    ])
    .render("");
    assert_eq!(rendered.spec("known")["v"], 2);
    rendered.get("RuntimeResource", "app-field");
    rendered.get("RuntimeResource", "app-parent");
}

#[test]
fn a_deferred_overlay_is_written_once_with_known_values_as_literals() {
    let data = format!(
        "{{p: {PASSWORD}, size: {{selector: {{kind: App, name: sizes, path: spec.size}}}}, tag: {{value: 7}}}}"
    );
    let linked = |name: &str| {
        app(&format!("name: {name}, namespace: store, labels: {{parbake.dev/overlay: wiring}}"), "{password: unset}")
    };
    let reader = app("name: reader, namespace: store", "{v: {selector: {kind: App, name: one, path: spec.password}}}");
    let resources = [
        overlay("wiring", &data, "password: #@ data.values.p"),
        linked("one"),
        linked("two"),
        app("name: sizes", "{size: 3}"),
        reader,
    ];
    let rendered = with_login(&resources).render("");
    let copy = rendered.get("Overlay", "wiring");
    assert_eq!(copy["metadata"]["namespace"], "store");
    assert_eq!(copy["spec"]["data"]["size"], json!({"value": "3\n", "as": "yaml"}));
    assert_eq!(copy["spec"]["data"]["tag"], json!({"value": "7"}));
    assert_eq!(copy["spec"]["data"]["p"]["selector"]["name"], "login");
    assert_eq!(rendered.get("RuntimeResource", "app-two")["spec"]["overlayName"], "wiring");
    rendered.get("RuntimeResource", "app-reader");
}

#[test]
fn an_overlays_copy_avoids_the_name_of_a_secret() {
    let linked = app("name: web, namespace: store, labels: {parbake.dev/overlay: login}", "{password: unset}");
    let rendered =
        with_login(&[overlay("login", &format!("{{p: {PASSWORD}}}"), "password: #@ data.values.p"), linked]).render("");
    rendered.get("Overlay", "login-overlay");
}

#[test]
fn a_secret_found_by_labels_is_pinned_or_warned_about() {
    let by_labels =
        "{selector: {kind: Secret, labels: {use: db}, namespace: store, path: data.password, runtime: true}}";
    let repo = with_login(&[app("name: web, namespace: edge", &format!("{{password: {by_labels}}}"))]);
    let rendered = repo.render("");
    assert_eq!(rules(&rendered, "parbake-app-web.edge"), ["get,watch secrets login"]);
    let binding = rendered.get("RoleBinding", "parbake-app-web.edge");
    assert_eq!(
        (&binding["metadata"]["namespace"], &binding["subjects"][0]["namespace"]),
        (&json!("store"), &json!("edge"))
    );
    repo.facts(&[]);
    assert_eq!(rules(&repo.render(""), "parbake-app-web.edge"), ["list,watch secrets "]);
    assert_mentions(&repo.run("render", 0).stderr, &["needs `list` on all Secrets"]);
}

#[test]
fn unresolved_values_can_be_deferred() {
    let repo = Repo::with(&[web("", "{selector: {kind: Service, name: db, path: spec.clusterIP}}")]);
    repo.waits(&["Waiting for values"]);
    repo.configure("unresolved: defer");
    assert_eq!(repo.report(0)["resources"][0]["status"], "Deferred");
}

#[test]
fn some_kinds_cannot_be_deferred() {
    let annotated = format!("annotations: {{note: {PASSWORD}}}");
    with_login(&[core("Namespace", &format!("name: a, {annotated}"), "")]).fails(&["cluster-scoped"]);
    with_login(&[object(
        "rbac.authorization.k8s.io/v1",
        "Role",
        &format!("name: a, namespace: store, {annotated}"),
        "",
    )])
    .fails(&["RBAC"]);
    with_login(&[web("annotations: {helm.sh/hook: pre-install}", PASSWORD)]).fails(&["a hook cannot be deferred"]);
    let pod = core(
        "Pod",
        "name: p, namespace: store",
        &format!("spec: {{containers: [{{name: c, image: i, env: [{{name: P, value: {PASSWORD}}}]}}]}}"),
    );
    assert_mentions(&with_login(&[pod]).run("render", 0).stderr, &["secretKeyRef"]);
}

#[test]
fn selected_data_cannot_smuggle_a_selector_to_the_controller() {
    let source = core("ConfigMap", "name: c", "data: {doc: '{selector: {kind: Secret, name: other}}'}");
    let spec = format!("{{password: {PASSWORD}, values: {{selector: {{kind: ConfigMap, name: c, path: data.doc}}}}}}");
    with_login(&[source, app("name: web, namespace: store", &spec)]).fails(&["looks like a selector"]);
}

#[test]
fn switching_either_way_needs_a_handover() {
    let repo = with_login(&[web("", "plain")]);
    repo.run("render", 0);
    repo.shop(&[web(HANDOVER, PASSWORD)]);
    repo.fails(&["parbake.dev/handover", "is plain in the output"]);
    repo.shop(&[web(HANDOVER, "plain")]);
    repo.run("render", 0);
    assert_mentions(
        &repo.read("rendered/live/shop/app_store_web.yaml"),
        &["sync-options: Prune=false", "fluxcd.io/prune: disabled"],
    );
    repo.shop(&[web("", PASSWORD)]);
    repo.run("render", 0);

    repo.shop(&[app("name: filler", "{}")]);
    repo.bundle("moved", &[web("", "plain")]);
    repo.fails(&["is Deferred in the output"]);
    repo.bundle("moved", &[web(HANDOVER, PASSWORD)]);
    repo.run("render", 0);
    repo.bundle("moved", &[web("", "plain")]);
    repo.run("render", 0);
    assert!(!repo.output().keys().any(|file| file.contains("runtimeresource")));
}

#[test]
fn vcf_kinds_can_be_left_to_vcf() {
    let link = "labels: {services.vcfa.broadcom.com/overlay: wiring}";
    let as_vcf = |text: String| {
        text.replace("parbake.dev/v1alpha1", "services.vcfa.broadcom.com/v2")
            .replace("parbake.dev/", "services.vcfa.broadcom.com/")
    };
    let registry = object(
        "services.vcfa.broadcom.com/v2",
        "SupervisorRegistry",
        &format!("name: r, {link}"),
        "spec: {region: r, supervisor: s, endpoint: e, password: x}",
    );
    let authored = [registry, as_vcf(overlay("wiring", &format!("{{p: {PASSWORD}}}"), "password: #@ data.values.p"))];
    let repo = with_login(&authored);
    repo.configure("deferTo: vcf");
    assert_eq!(repo.render("").0, documents(&authored.concat()));
}

#[test]
fn a_sops_file_passes_through_and_stays_sealed() {
    let sealed = |name| {
        format!(
            "apiVersion: v1\r\nkind: Secret\r\nmetadata:\r\n    name: {name}\r\n    namespace: store\r\n#ENC[AES256_GCM,data:c,type:comment]\r\ndata:\r\n    password: ENC[AES256_GCM,data:x,type:str]\r\nsops:\r\n    mac: ENC[AES256_GCM,data:m,type:str]\r\n"
        )
    };
    let file = format!("{}---\r\n{}", sealed("first"), sealed("login"));
    let repo = Repo::with(&["#@ size = 2\n".to_owned(), web("", PASSWORD)]);
    repo.write("bundles/shop/sealed.yaml", &file);
    repo.run("render --secrets inline", 0);
    assert_eq!(repo.read("rendered/live/shop/secret_store_first.yaml"), file);
    let output = repo.output();
    assert!(
        output.contains_key("live/shop/runtimeresource_store_app-web.yaml")
            && !output.contains_key("live/shop/secret_store_login.yaml")
    );
}

#[test]
fn errors_in_a_secret_show_no_excerpt() {
    let repo = Repo::with(&[core("Secret", "name: s", &format!("stringData:\n  a: {CANARY}\n  a: {CANARY}"))]);
    assert_no_leak(&repo.fails(&["bundles/shop/all.yaml:7"]));
    repo.shop(&[
        core("Secret", "name: login, namespace: store", &format!("stringData: {{password: '{CANARY}: x'}}")),
        web("", &PASSWORD.replace("data.password", "data.password.y")),
    ]);
    assert_no_leak(&repo.waits(&["its keys are not shown"]));
}

#[test]
fn url_escape_gives_a_selected_value_a_token_of_its_own_and_leaves_a_generated_one() {
    let render = |source: &str, expression: &str| {
        let rules = format!("spec: {{charts: [site], computed: {{url: '\"u:\" + {expression}(get(\"word\"))'}}}}");
        let policy = object("parbake.dev/v1alpha1", "OverridePolicy", "name: rules", &rules);
        let repo = Repo::with(&[policy, release(&format!("runtime: {{word: {source}}}"))]);
        repo.chart("site", "word: ''\nurl: ''", &core("ConfigMap", "name: site", "data: {url: '{{ .Values.url }}'}"));
        repo.render("").get("RuntimeResource", "configmap-site")["spec"].clone()
    };
    assert_eq!(render("{generate: {}}", "url_escape"), render("{generate: {}}", "str"));
    let selected = PASSWORD.replace("path:", "runtime: true, path:");
    let (plain, escaped) = (render(&selected, "str"), render(&selected, "url_escape"));
    let token = |spec: &Value| spec["resource"]["data"]["url"].as_str().unwrap()[2..].to_owned();
    assert_eq!(escaped["tokens"], json!({token(&escaped): {"urlEscape": plain["tokens"][token(&plain)]}}));
}
