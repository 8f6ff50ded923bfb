//! What the engine offers besides `kustomize build`, which tests/kustomize/ holds to the real tool.

use std::io;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::diagnostic::{Code, Diagnostic, FileName};
use crate::source::{Entry, EntryKind, Memory};
use crate::yaml::{self, Exposure};

const WEB: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 1\n  \
                   template: {spec: {containers: [{name: main, image: web}]}}\n";
const COMPONENT: &str = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n";

fn files(files: &[(&str, &str)]) -> Memory {
    Memory(files.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect())
}

fn node(text: &str) -> Node {
    yaml::parse_file("given.yaml", text.as_bytes()).unwrap().remove(0)
}

fn with_engine<T>(source: &dyn Source, options: Options, work: impl FnOnce(&Engine) -> T) -> T {
    work(&Engine { source, host: &LocalOnly, cache: &Cache::default(), options })
}

fn build(source: &Memory, directory: &str) -> Checked<Output> {
    with_engine(source, Options::default(), |engine| engine.build(directory))
}

fn code(outcome: Checked<Output>) -> Code {
    outcome.err().expect("it should fail")[0].0.code
}

fn names(output: &Output) -> Vec<&str> {
    output.objects.iter().filter_map(|object| object.manifest.str_at(&["metadata", "name"])).collect()
}

#[test]
fn a_field_has_the_origin_and_revisions_of_the_layers_that_set_it() {
    let patch = "resources: [../base]\npatches:\n- patch: |\n    apiVersion: apps/v1\n    kind: Deployment\n    \
                 metadata: {name: web}\n    spec:\n      replicas: 3\n";
    let base = "resources: [web.yaml]\nreplicas:\n- {name: web, count: 2}\nnameSuffix: -a\n";
    let source =
        files(&[("base/web.yaml", WEB), ("base/kustomization.yaml", base), ("live/kustomization.yaml", patch)]);
    let output =
        with_engine(&source, Options { traces: true, ..Options::default() }, |engine| engine.build("live")).unwrap();
    let [web] = &output.objects[..] else { panic!("one object") };
    assert_eq!(web.manifest.at(&["spec", "replicas"]).unwrap().origin.to_string(), "live/kustomization.yaml:8");
    let steps: Vec<_> = web.revisions.iter().map(|revision| format!("{} {}", revision.step, revision.origin)).collect();
    let expected = [
        "resources base/web.yaml:1",
        "nameSuffix base/kustomization.yaml:4",
        "replicas base/kustomization.yaml:3",
        "patches live/kustomization.yaml:3",
    ];
    assert_eq!(steps, expected);
    assert_eq!(
        Vec::from_iter(output.files.iter().map(|file| file.as_str())),
        ["live/kustomization.yaml", "base/kustomization.yaml", "base/web.yaml"]
    );
}

#[test]
fn a_secret_stays_secret_wherever_it_is_copied() {
    let kustomization = "resources: [all.yaml]\nsecretGenerator: [{name: made, literals: [a=b]}]\n\
        vars: [{name: KEY, objref: {apiVersion: v1, kind: Secret, name: login}, fieldref: {fieldPath: stringData.key}}]\n\
        replacements:\n- source: {name: login, fieldPath: stringData.key}\n  targets:\n  \
        - {select: {kind: ConfigMap}, fieldPaths: [data.whole, data.json.key]}\n  \
        - {select: {kind: ConfigMap}, fieldPaths: [data.part], options: {delimiter: /, index: 1}}\n";
    let all = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {key: hidden}}\n---\n\
        {apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {a: x-$(KEY)}}, data: {whole: a, part: a/b, json: '{\"key\": \"\"}', open: a}}";
    let output = build(&files(&[("kustomization.yaml", kustomization), ("all.yaml", all)]), "").unwrap();
    let exposure = |object: usize, path: &[&str]| output.objects[object].manifest.at(path).unwrap().exposure;
    for path in [&["data", "whole"][..], &["data", "part"], &["data", "json"], &["metadata", "labels", "a"]] {
        assert_eq!(exposure(0, path), Exposure::Secret, "{path:?}");
    }
    assert_eq!((exposure(0, &["data", "open"]), exposure(2, &["data", "a"])), (Exposure::Open, Exposure::Secret));
}

struct Counting(Memory, AtomicUsize);

impl Source for Counting {
    fn kind(&self, path: &str) -> io::Result<Option<EntryKind>> {
        self.0.kind(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        self.0.list(directory)
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        self.1.fetch_add(usize::from(file.starts_with("base/")), Relaxed);
        self.0.read(file)
    }
}

#[test]
fn a_base_is_read_once_and_no_overlay_changes_it() {
    let overlays = [
        ("a/kustomization.yaml", "{resources: [../base], namePrefix: a-, namespace: a}"),
        ("b/kustomization.yaml", "resources: [../base]"),
    ];
    let source = Counting(
        files(&[
            ("base/web.yaml", WEB),
            ("base/kustomization.yaml", "resources: [web.yaml]"),
            overlays[0],
            overlays[1],
        ]),
        AtomicUsize::new(0),
    );
    let [a, b] =
        with_engine(&source, Options::default(), |engine| ["a", "b"].map(|overlay| engine.build(overlay).unwrap()));
    assert_eq!((names(&a), &b.objects[0].manifest, source.1.load(Relaxed)), (vec!["a-web"], &node(WEB), 2));
}

#[test]
fn a_caller_can_edit_the_kustomization_and_keep_the_order() {
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}";
    let source = files(&[
        ("web.yaml", WEB),
        ("app/account.yaml", account),
        ("app/kustomization.yaml", "resources: [../web.yaml, account.yaml]"),
    ]);
    assert_eq!(code(build(&source, "app")), Code::OutsideProject);
    let options = Options { restriction: Restriction::None, order: Order::Input, ..Options::default() };
    let output = with_engine(&source, options, |engine| {
        assert!(engine.read("").unwrap().is_none());
        let mut kustomization = engine.read("app").unwrap().unwrap();
        kustomization.set_at(&["namePrefix"], "x-".into());
        engine.build_from("app", &kustomization, Vec::new()).unwrap()
    });
    assert_eq!(names(&output), ["x-web", "x-runner"]);
}

#[test]
fn patches_and_images_apply_to_objects_that_are_handed_in() {
    let sops =
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {z: 'ENC[1]', a: 'ENC[2]'}, sops: {mac: 'ENC[3]'}}";
    let post_renderer = node("images: [{name: web, newTag: '2'}, {name: db, newTag: '2'}]");
    let output = with_engine(&files(&[]), Options::default(), |engine| {
        engine.build_from("", &post_renderer, vec![node(WEB), node(sops)])
    })
    .unwrap();
    assert_eq!(Vec::from_iter(output.attempts.iter().map(|attempt| attempt.has_matched)), [true, false]);
    assert_eq!(Vec::from_iter(output.objects.iter().map(|object| object.input)), [Some(1), Some(0)]);
    let text = |node: &Node| yaml::to_string(node, yaml::Dialect::Manifest);
    assert_eq!(text(&output.objects[0].manifest), text(&node(sops)));
    assert_eq!(output.objects[1].manifest, node(&WEB.replace("image: web", "image: 'web:2'")));
}

#[test]
fn a_component_for_several_sets_may_miss_and_changes_nothing_else() {
    let component = format!(
        "{COMPONENT}replicas: [{{name: web, count: 4}}, {{name: db, count: 4}}]\n\
        patches: [{{patch: '{{apiVersion: v1, kind: Service, metadata: {{name: db}}, spec: {{}}}}'}}]"
    );
    let odd = node(
        "kind: Job\nmetadata:\n  generateName: once-\n  annotations: {config.kubernetes.io/local-config: 'true'}\ntext: >\n  a\n    b\n",
    );
    let (source, options) =
        (files(&[("part/kustomization.yaml", &component)]), Options { order: Order::Input, ..Options::default() });
    let output = with_engine(&source, options, |engine| {
        engine.apply_components(vec!["part".into()], vec![odd.clone(), node(WEB), odd.clone()])
    })
    .unwrap();
    assert_eq!(Vec::from_iter(output.attempts.iter().map(|attempt| attempt.has_matched)), [false, true, false]);
    let manifests: Vec<_> = output.objects.into_iter().map(|object| object.manifest).collect();
    assert_eq!(manifests, [odd.clone(), node(&WEB.replace("replicas: 1", "replicas: 4")), odd]);
}

struct Remote(Memory);

impl Repository for &Remote {
    fn source(&self) -> &dyn Source {
        &self.0
    }

    fn path(&self, written: &str, _: Origin) -> Result<String, Diagnostic> {
        Ok(written.to_owned())
    }

    fn place(&self, path: &str) -> String {
        format!("fleet@v1/{path}")
    }
}

impl Host for Remote {
    fn repository(&self, address: &Address, _: Origin) -> Checked<Rc<dyn Repository + '_>> {
        assert_eq!((&*address.repository, &*address.revision), ("https://git.example/shop/fleet", "v1"));
        Ok(Rc::new(self))
    }

    fn download(&self, _: &str, _: Origin) -> Checked<Vec<u8>> {
        Ok(WEB.replace("name: web", "name: file").into())
    }

    fn published_values(&self, chart: &PublishedChart, _: Origin) -> Checked<(FileName, Vec<u8>)> {
        assert_eq!([chart.repository, chart.name, chart.version], ["oci://registry.example", "site", "1.0.0"]);
        Ok(("values.yaml".into(), "name: chart".into()))
    }

    fn render(&self, release: &Release, _: Origin) -> Checked<Vec<Node>> {
        let name = format!("name: {}-{}", release.values[0].str_at(&["name"]).unwrap(), release.namespace);
        Ok(vec![node(&WEB.replace("name: web", &name))])
    }
}

#[test]
fn what_is_remote_comes_from_the_host_and_stays_in_its_repository() {
    let host = Remote(files(&[
        ("web/web.yaml", WEB),
        ("web/kustomization.yaml", "resources: [web.yaml]"),
        ("out/kustomization.yaml", "resources: [../../base]"),
    ]));
    let source = files(&[
        ("base/kustomization.yaml", "helmCharts: [{name: site, repo: 'oci://registry.example', version: 1.0.0}]"),
        (
            "a/kustomization.yaml",
            "{namespace: a, resources: [../base, 'https://git.example/shop/fleet//web?ref=v1', 'https://files.example/a/b/web.yaml']}",
        ),
        ("b/kustomization.yaml", "{namespace: b, resources: [../base]}"),
        ("c/kustomization.yaml", "resources: ['https://git.example/shop/fleet//out?ref=v1']"),
    ]);
    let engine = Engine { source: &source, host: &host, cache: &Cache::default(), options: Options::default() };
    let output = engine.build("a").unwrap();
    assert_eq!(names(&output), ["file", "web", "chart-a"]);
    assert_eq!(output.objects[1].manifest.origin.to_string(), "fleet@v1/web/web.yaml:1");
    assert_eq!(names(&engine.build("b").unwrap()), ["chart-b"]);
    assert_eq!(code(engine.build("c")), Code::OutsideProject);
}

#[test]
fn nothing_outside_the_source_is_read() {
    for entry in [
        "resources: [../x.yaml]",
        "resources: [/etc]",
        "components: [../x]",
        "configMapGenerator: [{name: a, files: [.git/config]}]",
    ] {
        let (source, options) = (
            files(&[("kustomization.yaml", entry), (".git/config", "")]),
            Options { restriction: Restriction::None, ..Options::default() },
        );
        assert_eq!(code(with_engine(&source, options, |engine| engine.build(""))), Code::OutsideProject, "{entry}");
    }
}

#[test]
fn growth_without_end_meets_a_limit() {
    let chain = |length: usize, text: &dyn Fn(usize) -> String, last: &str| {
        let all = (0..=length)
            .map(|at| (format!("{at}/kustomization.yaml"), if at < length { text(at + 1) } else { last.to_owned() }));
        Memory(all.collect())
    };
    assert_eq!(code(build(&chain(120, &|next| format!("resources: [../{next}]"), "resources: []"), "0")), Code::Limit);
    assert_eq!(
        code(build(&chain(40, &|next| format!("resources: [../{next}, ../{next}]"), "resources: []"), "0")),
        Code::Limit
    );
    assert_eq!(
        code(build(&chain(40, &|next| format!("resources: [../{next}, ../{next}]"), "resources: [absent]"), "0")),
        Code::MissingFile
    );
    let copies: String = (0..40).map(|at| format!("- {{op: copy, from: /spec, path: /spec/k{at}}}\n")).collect();
    let kustomization = "{resources: [web.yaml], patches: [{path: copies.yaml, target: {name: web}}]}";
    assert_eq!(
        code(build(&files(&[("web.yaml", WEB), ("copies.yaml", &copies), ("kustomization.yaml", kustomization)]), "")),
        Code::Limit
    );
}
