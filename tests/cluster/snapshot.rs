//! `parbake snapshot` and `--live`.

use std::fs;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::apiserver::ApiServer;
use crate::support::*;

const FILE: &str = "snapshots/live/snapshot.yaml";

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gauges.meter.example}
spec:
  group: meter.example
  scope: Namespaced
  names: {kind: Gauge, plural: gauges}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              description: Prose for people.
              properties: {ratio: {type: number, maximum: 0.75}, description: {type: string}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
";

/// A project, and a namespace of its own on a server that the tests running at one time share.
struct Site {
    repo: Repo,
    server: Arc<ApiServer>,
    namespace: &'static str,
}

impl Deref for Site {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

fn shared_server() -> Option<Arc<ApiServer>> {
    static RUNNING: Mutex<Weak<ApiServer>> = Mutex::new(Weak::new());
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    running.upgrade().or_else(|| {
        let server = Arc::new(ApiServer::start()?);
        server.kubectl("create -f -", CRD);
        for path in ["/apis/meter.example/v1", "/openapi/v3/apis/meter.example/v1"] {
            server.wait_until(path, || server.request("GET", path, &Value::Null).0 == 200);
        }
        *running = Arc::downgrade(&server);
        Some(server)
    })
}

impl Site {
    fn new(namespace: &'static str) -> Option<Self> {
        let site = Self { repo: Repo::new(), server: shared_server()?, namespace };
        site.kubectl(&format!("create namespace {namespace}"));
        site.use_kubeconfig(|_| {});
        Some(site)
    }

    /// The administrator's, with changes.
    fn use_kubeconfig(&self, change: impl FnOnce(&mut Value)) {
        let mut config = serde_json::from_slice(&fs::read(self.server.kubeconfig()).unwrap()).unwrap();
        change(&mut config);
        self.write("../kubeconfig", config.to_string());
    }

    fn kubectl(&self, arguments: &str) -> String {
        self.server.kubectl(&format!("--namespace={} {arguments}", self.namespace), "")
    }

    fn apply(&self, objects: &[String]) {
        self.server.kubectl(&format!("--namespace={} apply -f -", self.namespace), &objects.concat());
    }

    #[track_caller]
    fn parbake(&self, arguments: &str, code: i32) -> Run {
        let run = Run::of(self.command(arguments).env("KUBECONFIG", self.outside("kubeconfig")), code);
        assert_no_leak(&run.stderr);
        run
    }

    #[track_caller]
    fn snapshot(&self) -> Manifests {
        self.parbake("snapshot", 0);
        assert_no_leak(&self.read(FILE));
        Manifests(documents(&self.read(FILE)))
    }

    /// Takes a snapshot, and checks that it renders just as the cluster itself does.
    #[track_caller]
    fn render_both_ways(&self) -> Manifests {
        let live = self.parbake("render --stdout --live", 0).stdout;
        self.snapshot();
        assert_eq!(self.run("render --stdout", 0).stdout, live);
        assert_no_leak(&live);
        Manifests(documents(&live))
    }

    /// The App `web`, with a selector in each field of its spec.
    fn reader(&self, fields: &[(&str, &str)]) -> String {
        let fields: Vec<_> =
            fields.iter().map(|(name, inside)| format!("{name}: {{selector: {{{inside}}}}}")).collect();
        app(&format!("name: web, namespace: {}", self.namespace), &format!("{{{}}}", fields.join(", ")))
    }
}

fn gauge(metadata: &str, body: &str) -> String {
    object("meter.example/v1", "Gauge", metadata, body)
}

fn password(metadata: &str) -> String {
    core("Secret", metadata, &format!("stringData: {{password: {CANARY}, spare: other-{CANARY}}}"))
}

#[test]
fn only_selected_fields_are_kept_and_they_read_as_in_the_cluster() {
    let Some(site) = Site::new("fields") else { return };
    let status =
        "status: {ratio: 0.5, peers: [a, b, c], conditions: [{type: Synced, at: 1}, {type: Ready, why: Up, at: 2}]}";
    site.apply(&[
        gauge("name: main, labels: {role: main, revision: r1}", status),
        core("ConfigMap", "name: settings", &format!("data: {{all: '{{db: {{host: pg, pw: {CANARY}}}}}', x: unread}}")),
        core("ConfigMap", "name: bystander", ""),
    ]);
    site.shop(&[site.reader(&[
        ("ratio", "kind: Gauge, labels: {role: main}, path: status.ratio"),
        ("peer", "kind: Gauge, name: main, path: 'status.peers[-2]'"),
        (
            "why",
            "kind: Gauge, apiVersion: meter.example/v9, name: main, path: 'status.conditions[?(@.type==Ready)].why'",
        ),
        ("host", "kind: ConfigMap, name: settings, path: data.all.db.host"),
        ("id", "kind: Namespace, name: fields, path: metadata.uid"),
    ])]);
    let id = site.kubectl("get namespace fields -o jsonpath={.metadata.uid}");
    let expected = json!({"ratio": 0.5, "peer": "b", "why": "Up", "host": "pg", "id": id});
    assert_eq!(site.render_both_ways().spec("web"), &expected);

    let recorded = site.snapshot();
    assert_eq!(recorded.names(), ["ConfigMap/settings", "Namespace/fields", "Gauge/main", "ClusterFacts/cluster"]);
    let status = json!({"conditions": [{"type": "Ready", "why": "Up"}], "peers": [null, "b", null], "ratio": 0.5});
    assert_eq!(recorded.get("Gauge", "main")["status"], status);
    let metadata = json!({"name": "main", "namespace": "fields", "labels": {"role": "main"}});
    assert_eq!(recorded.get("Gauge", "main")["metadata"], metadata);
    assert_eq!(recorded.get("ConfigMap", "settings")["data"], json!({"all": "db:\n  host: pg\n"}));
}

#[test]
fn live_reads_a_tracked_file_that_an_ignore_rule_matches() {
    let Some(site) = Site::new("tracked") else { return };
    site.apply(&[core("ConfigMap", "name: settings", "data: {host: one}")]);
    site.shop(&[site.reader(&[("all", "kind: ConfigMap, name: settings")])]);
    site.write("bundles/shop/sealed.yaml", core("ConfigMap", "name: sealed", ""));
    site.commit();
    site.write(".gitignore", "sealed*\n");
    assert!(site.render_both_ways().names().contains(&"ConfigMap/sealed".to_owned()));
}

#[test]
fn check_tells_a_stale_snapshot_and_live_ignores_it() {
    let Some(site) = Site::new("check") else { return };
    let settings = |host: &str| [core("ConfigMap", "name: settings", &format!("data: {{host: {host}}}"))];
    site.apply(&settings("one"));
    site.shop(&[site.reader(&[("all", "kind: ConfigMap, name: settings")])]);
    assert_eq!(site.parbake("snapshot --check", 1).stdout, format!("missing   {FILE}\n"));
    assert!(!site.path("snapshots").exists());
    site.snapshot();
    let first = site.read(FILE);

    site.kubectl("label configmap settings revision=2");
    site.kubectl("annotate configmap settings touched=yes");
    site.parbake("snapshot --check --env live", 0);
    site.run("render", 0);
    site.parbake("check --live", 0);

    site.apply(&settings("two"));
    assert_eq!(site.parbake("snapshot --check", 1).stdout, format!("stale     {FILE}\n"));
    assert_mentions(&site.parbake("diff --live", 1).stdout, &["one", "two"]);
    assert_eq!(site.read(FILE), first);

    site.kubectl("delete configmap settings");
    site.write(".gitignore", "snapshots/**\n");
    site.parbake("render --live", 3);
    site.apply(&settings("three"));
    assert_mentions(&site.parbake("render --live --stdout", 0).stdout, &["host: three"]);
    assert_mentions(&site.parbake("snapshot", 0).stderr, &["ignored-snapshot"]);
}

#[test]
fn a_bundles_object_gets_only_what_it_lacks() {
    let Some(site) = Site::new("twins") else { return };
    let service = |ports: &str| {
        core("Service", "name: db, namespace: twins", &format!("spec: {{type: NodePort, ports: [{ports}]}}"))
    };
    let settings = |data: &str| core("ConfigMap", "name: settings, namespace: twins", &format!("data: {data}"));
    site.apply(&[
        service("{name: a, port: 1, nodePort: 30001}, {name: b, port: 2, nodePort: 30002}"),
        settings("{old: x}"),
    ]);
    let reader = site.reader(&[
        ("port", "kind: Service, name: db, path: 'spec.ports[0].nodePort'"),
        ("settings", "kind: ConfigMap, name: settings"),
    ]);
    site.shop(&[service("{name: b, port: 2}, {name: a, port: 1}"), settings("{new: z}"), reader]);
    assert_eq!(site.render_both_ways().spec("web"), &json!({"port": 30002, "settings": {"new": "z"}}));
    assert_eq!(site.snapshot().names(), ["Service/db", "ClusterFacts/cluster"]);

    let unplaced = core("Service", "name: db", "spec: {ports: [{port: 1}]}");
    site.shop(&[unplaced, site.reader(&[("ip", "kind: Service, name: db, path: spec.clusterIP")])]);
    assert_mentions(&site.parbake("snapshot", 0).stderr, &["no-namespace", "Waiting for values"]);
}

#[test]
fn secret_values_are_read_only_live_and_inline() {
    let Some(site) = Site::new("secrets") else { return };
    site.apply(&[
        password(&format!("name: db, annotations: {{note: {CANARY}}}")),
        core("ConfigMap", "name: late, labels: {role: late}", &format!("data: {{x: {CANARY}}}")),
    ]);
    let secret = ("password", "kind: Secret, name: db, path: stringData.password");
    site.shop(&[site.reader(&[
        secret,
        ("note", "kind: Secret, name: db, path: metadata.annotations.note"),
        ("late", "kind: ConfigMap, labels: {role: late}, runtime: true"),
    ])]);
    site.render_both_ways().get("RuntimeResource", "app-web");
    let recorded = site.snapshot();
    assert_eq!(recorded.get("Secret", "db")["data"], json!({"password": "", "spare": ""}));
    assert_eq!(recorded.get("ConfigMap", "late")["data"], Value::Null);

    site.shop(&[site.reader(&[secret])]);
    let inline = site.parbake("render --stdout --live --secrets inline -vv --report ../report.json", 0).stdout;
    assert_eq!(Manifests(documents(&inline)).spec("web"), &json!({"password": CANARY}));
    assert_no_leak(&site.read("../report.json"));
    site.render("--secrets inline").get("RuntimeResource", "app-web");
}

#[test]
fn what_the_controller_wrote_is_runtime_only_but_for_status() {
    let Some(site) = Site::new("managed") else { return };
    let metadata = "name: made, namespace: managed, labels: {parbake.dev/managed: 'true', role: made}";
    let objects =
        [gauge(metadata, &format!("spec: {{description: {CANARY}}}\nstatus: {{phase: Up}}")), password(metadata)];
    site.apply(&objects);
    let readers = [
        "kind: Gauge, labels: {role: made}, path: spec.description",
        "kind: Gauge, name: made",
        "kind: Secret, name: made, path: data.password",
    ];
    for reader in readers {
        site.shop(&[site.reader(&[("phase", "kind: Gauge, name: made, path: status.phase"), ("value", reader)])]);
        site.facts(&[]);
        let rendered = site.render_both_ways();
        assert_eq!(rendered.get("RuntimeResource", "app-web")["spec"]["resource"]["spec"]["phase"], "Up");
        assert_no_leak(&site.parbake("render --stdout --live --secrets inline", 0).stdout);
        site.facts(&objects);
        assert_eq!(site.render("--secrets inline").0, rendered.0);
    }
}

#[test]
fn lists_are_filtered_by_the_server_and_read_to_their_last_page() {
    let Some(site) = Site::new("pages") else { return };
    for number in 0..260 {
        let object = json!({"metadata": {"name": format!("part-{number:03}"), "labels": {"role": "part"}}});
        assert_eq!(site.server.request("POST", "/api/v1/namespaces/pages/configmaps", &object).0, 201);
    }
    site.shop(&[site.reader(&[("part", "kind: ConfigMap, labels: {role: part}")])]);
    let run = site.parbake("snapshot -vv", 2);
    assert_mentions(&run.stderr, &["labelSelector=role%3Dpart&continue=", "and 240 more"]);
    assert!(!site.path(FILE).exists());

    site.shop(&[app("name: web", "{role: {selector: {kind: ConfigMap, name: part-259, path: metadata.labels.role}}}")]);
    assert_mentions(&site.parbake("snapshot -vv", 0).stderr, &["fieldSelector=metadata.name%3Dpart-259"]);
    assert_eq!(site.render("").spec("web"), &json!({"role": "part"}));
}

#[test]
fn a_failure_leaves_the_old_snapshot_whole() {
    let Some(site) = Site::new("denied") else { return };
    site.apply(&[core("ConfigMap", "name: settings, labels: {role: main}", "data: {host: pg}")]);
    site.kubectl("create serviceaccount reader");
    site.kubectl("create role reader --verb=get --resource=configmaps --resource-name=settings");
    site.kubectl("create rolebinding reader --role=reader --serviceaccount=denied:reader");
    let token = site.kubectl("create token reader");
    site.use_kubeconfig(|config| config["users"][0]["user"]["token"] = token.trim().into());
    let reader = site.reader(&[("host", "kind: ConfigMap, name: settings, path: data.host")]);
    site.shop(std::slice::from_ref(&reader));
    site.snapshot();
    let before = tree(&site.path("snapshots"));
    let fails = |phrases: &[&str]| {
        for command in ["snapshot", "snapshot --check", "render --live --stdout"] {
            let run = site.parbake(command, 2);
            assert_mentions(&run.stderr, phrases);
            assert_eq!((run.stdout.as_str(), &tree(&site.path("snapshots"))), ("", &before));
        }
    };

    site.shop(&[site.reader(&[("a", "kind: ConfigMap, labels: {role: main}"), ("b", "kind: Secret, name: db")])]);
    fails(&["cannot list configmaps in namespace `denied`: Forbidden", "cannot get secrets `db`", "all.yaml:5"]);
    site.shop(&[reader.clone(), "---\n{broken".to_owned()]);
    fails(&["all.yaml"]);
    site.shop(&[reader]);
    site.use_kubeconfig(|config| config["users"][0]["user"]["token"] = CANARY.into());
    fails(&["cluster-denied", "Unauthorized"]);

    // A server that hangs up on everyone.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    site.use_kubeconfig(|config| config["clusters"][0]["cluster"]["server"] = address.into());
    fails(&["cluster-unreachable"]);
}

#[test]
fn validation_uses_the_recorded_schemas() {
    let Some(site) = Site::new("schemas") else { return };
    let pending = site.reader(&[("x", "kind: NotInstalled, name: x")]);
    site.shop(&[gauge("name: g", "spec: {ratio: 0.8, description: 7, ratoi: 1}"), pending]);
    let recorded = site.snapshot();
    let facts = &recorded.get("ClusterFacts", "cluster")["spec"];
    assert_eq!(facts["kubeVersion"], site.server.request("GET", "/version", &Value::Null).1["gitVersion"]);
    let kind = json!({"apiVersion": "meter.example/v1", "kind": "Gauge", "plural": "gauges", "namespaced": true});
    assert!(facts["kinds"].as_array().unwrap().contains(&kind));
    assert!(!site.read(FILE).contains("Prose") && !site.read(FILE).contains("PodSpec"));
    site.fails(&["spec.ratio", "spec.description", "ratoi"]);

    let workloads = include_str!("manifests/workloads.yaml");
    site.shop(&[workloads.to_owned()]);
    site.render_both_ways();
    assert_mentions(&site.read(FILE), &["io.k8s.api.core.v1.PodSpec:"]);

    site.write(FILE, site.read(FILE).replace("parbake.dev/v1alpha1", "parbake.dev/v2"));
    site.fails(&["unknown-snapshot-version"]);
}

#[test]
fn selectors_in_a_charts_output_are_found() {
    let Some(site) = Site::new("edge") else { return };
    site.apply(&[
        core("ConfigMap", "name: first", "data: {next: second}"),
        core("ConfigMap", "name: second", "data: {host: pg}"),
        password("name: db"),
    ]);
    let spec = "
  host: {selector: {kind: ConfigMap, name: {{ .Values.source }}, path: data.host }}
  hasGauges: {{ .Capabilities.APIVersions.Has \"meter.example/v1/Gauge\" }}
  password: {{ .Values.password | default \"none\" }}";
    site.chart("site", "", &app("name: web", spec));
    // Only its output is cached.
    site.configure(if tool("helm").is_some() { "defaults: {helm: binary}" } else { "" });
    site.shop(&[release("runtime: {source: {selector: {kind: ConfigMap, name: first, path: data.next}}}")]);
    assert_eq!(site.render_both_ways().spec("web"), &json!({"host": "pg", "hasGauges": true, "password": "none"}));

    let cached = tree(&site.outside("cache"));
    site.shop(&[release(
        "runtime: {source: second, password: {selector: {kind: Secret, name: db, path: data.password}}}",
    )]);
    assert_mentions(&site.parbake("render --stdout --live --secrets inline", 0).stdout, &[CANARY]);
    assert_eq!(tree(&site.outside("cache")), cached);
}

#[test]
fn what_a_chart_looks_up_is_recorded_but_for_secret_values() {
    let Some(site) = Site::new("looked-up") else { return };
    let maps = [("first", "next: second"), ("second", "host: pg"), ("spare", "a: b")];
    site.apply(&maps.map(|(name, data)| core("ConfigMap", &format!("name: {name}"), &format!("data: {{{data}}}"))));
    site.apply(&[password("name: db")]);
    let template = "{{ $next := dig `data` `next` `none` (lookup `v1` `ConfigMap` `looked-up` `first`) }}\n".to_owned()
        + &app("name: web", "{host: {{ dig `data` `host` `none` (lookup `v1` `ConfigMap` `looked-up` $next) }} }")
        + &core(
            "Secret",
            "name: copy",
            "data: {p: '{{ dig `data` `password` `` (lookup `v1` `Secret` `looked-up` `db`) }}'}",
        );
    site.chart("site", "", &template);
    site.shop(&[release("lookup: true")]);
    let rendered = site.render_both_ways();
    assert_eq!(rendered.spec("web")["host"], "pg");
    rendered.get("RuntimeResource", "secret-copy");
    assert_eq!(site.snapshot().names(), ["ConfigMap/first", "ConfigMap/second", "Secret/db", "ClusterFacts/cluster"]);
    site.parbake("snapshot --check", 0);
}

#[test]
fn what_a_chart_or_overlay_will_give_is_not_taken_from_the_cluster() {
    let Some(site) = tool("helm").and_then(|_| Site::new("stages")) else { return };
    let settings = |name: &str, data: &str| core("ConfigMap", &format!("name: {name}, namespace: stages"), data);
    site.apply(&["input", "later", "charted", "overlaid"].map(|name| settings(name, "data: {old: x}")));
    let input =
        |path| format!("{{v: {{selector: {{kind: ConfigMap, namespace: stages, name: input, path: {path}}}}}}}");
    site.chart("site", "", &settings("charted", "data: {new: {{ .Values.v }} }"));
    let labels = "labels: {parbake.dev/overlay: fill, parbake.dev/overlay-apply: lazy}";
    site.shop(&[
        release(&format!("runtime: {}", input("data.old"))),
        overlay(
            "fill",
            &input("kind").replace("name: input", "name: later"),
            "#@overlay/match missing_ok=True\ndata:\n  new: #@ data.values.v",
        ),
        settings(&format!("overlaid, {labels}"), ""),
        site.reader(&[("a", "kind: ConfigMap, name: charted"), ("b", "kind: ConfigMap, name: overlaid")]),
    ]);
    assert_eq!(site.render_both_ways().spec("web"), &json!({"a": {"new": "x"}, "b": {"new": "ConfigMap"}}));
    assert_eq!(site.snapshot().names(), ["ConfigMap/input", "ConfigMap/later", "ClusterFacts/cluster"]);
}

#[test]
fn one_of_several_environments_must_name_its_context() {
    let Some(site) = Site::new("contexts") else { return };
    site.shop(&[app("name: web", "{}")]);
    site.project(
        "bundles: [bundles/*]\nenvironments: [{name: live, context: test}, {name: bare}, {name: far, context: gone}]",
    );
    assert_mentions(&site.parbake("snapshot", 2).stderr, &["no-context", "environment bare", "no context `gone`"]);
    assert!(!site.path("snapshots").exists());
    site.parbake("render --live --env bare", 2);
    site.parbake("render --live --shard 1/3", 0);
    assert_mentions(&site.parbake("snapshot --env lvie", 2).stderr, &["did you mean `live`"]);
    site.parbake("snapshot --env live", 0);
    assert_eq!(tree(&site.path("snapshots")).keys().collect::<Vec<_>>(), ["live/snapshot.yaml"]);
}

#[test]
fn only_parbakes_own_file_is_replaced() {
    let Some(site) = Site::new("files") else { return };
    site.shop(&[app("name: web", "{}")]);
    site.write(FILE, "# mine\n");
    assert_mentions(&site.parbake("snapshot", 2).stderr, &["parbake did not write it"]);
    fs::rename(site.path(FILE), site.path("snapshots/live/mine.yaml")).unwrap();
    assert_mentions(&site.parbake("snapshot", 0).stderr, &["stray-snapshot-file"]);
    assert_eq!(site.read("snapshots/live/mine.yaml"), "# mine\n");

    let whole = site.read(FILE);
    site.write(FILE, format!("{whole}<<<<<<< ours\n"));
    site.snapshot();
    assert_eq!(site.read(FILE), whole);

    #[cfg(unix)]
    {
        fs::remove_dir_all(site.path("snapshots/live")).unwrap();
        std::os::unix::fs::symlink("../facts", site.path("snapshots/live")).unwrap();
        assert_mentions(&site.parbake("snapshot", 2).stderr, &["symlink"]);
        assert!(!site.path("facts/snapshot.yaml").exists());
    }
}

#[test]
fn of_a_cluster_secret_only_what_names_the_cluster_is_kept() {
    let Some(site) = Site::new("hub") else { return };
    let metadata = "name: east, labels: {argocd.argoproj.io/secret-type: cluster, tier: live}, annotations: {zone: b}";
    let data = format!("stringData: {{name: east, server: 'https://east.example', config: {CANARY}}}");
    site.apply(&[core("Secret", metadata, &data), password("name: other")]);
    let url = "https://git.shop.example/fleet";
    site.project(&format!("sources: [{{url: '{url}', path: .}}]\nenvironments: [{{name: live, argocd: set.yaml}}]"));
    let name = "{{name}}-{{metadata.labels.tier}}-{{metadata.annotations.zone}}";
    let spec = format!("destination: {{server: '{{{{server}}}}'}}, source: {{repoURL: '{url}', path: plain}}");
    let spec = format!(
        "spec: {{generators: [{{clusters: {{selector: {{matchLabels: {{tier: live}}}}}}}}], \
         template: {{metadata: {{name: '{name}'}}, spec: {{{spec}}}}}}}"
    );
    site.write("set.yaml", object("argoproj.io/v1alpha1", "ApplicationSet", "name: all, namespace: hub", &spec));
    site.write("plain/all.yaml", core("ConfigMap", "name: c, namespace: shop", ""));
    let made = site.render_both_ways();
    assert_eq!(made.get("Application", "east-live-b")["spec"]["destination"]["server"], "https://east.example");
    assert!(!site.read(FILE).contains("last-applied") && !site.read(FILE).contains("other"));
}
