//! Every unit that is written builds with the real kustomize and flux, and comes out as it went in.

use super::sorted;
use crate::support::*;

const UNITS: usize = 150;

/// The metadata and the rest of an object. These have one meaning, so they must be written.
const HARMLESS: [(&str, &str); 17] = [
    ("", "spec: {9000: a, ports: [{53: {true: b, 1.5: c, 0x10: d}}]}"),
    ("", "spec: {base: &base {a: 1}, more: {<<: *base, b: 2}}"),
    ("", r#"spec: {a: "<<", b: "=", c: "2001-01-01", d: "1:20", "": "0o7", "y": "on", $patch: delete}"#),
    ("", r#"spec: [" a\nb", "\n", "\ta\nb", "a\n---\nb\n", "a\rb\0\e", "\uFEFF\u00e9\U0001F600"]"#),
    ("", "spec: {a: null, b: {}, c: [], d: 9007199254740993, e: 0.5, items: [1]}"),
    ("", "items: {a: b}"),
    ("annotations: {a: null, b: 'yes', c: '', 1st.example/d: '1.10'}", ""),
    ("labels: {a: null, b: '1e3', 'y': 'on'}", ""),
    ("annotations: {parbake.dev/validate: 'off', a: 1.10, b: true}, labels: {c: 7}", ""),
    ("annotations: {config.kubernetes.io/local-config: 'false', config.kubernetes.io/depends-on: a}", ""),
    ("annotations: {config.kubernetes.io/origin: a, config.kubernetes.io/index: '1', config.k8s.io/id: '2', a: b}", ""),
    ("annotations: {config.kubernetes.io/path: a, alpha.config.kubernetes.io/transformations: b, a: b}", ""),
    ("annotations: {internal.config.kubernetes.io/needsHashSuffix: enabled, a: b}", ""),
    ("annotations: {kustomize.config.k8s.io/behavior: merge, kustomize.config.k8s.io/needs-hash: 'true'}", ""),
    ("annotations: {helm.sh/resource-policy: keep}", ""),
    ("annotations: {helm.sh/hook: pre-install}", "spec: {}"),
    ("", "spec: {443: {selector: {kind: Secret, name: OWN, path: data.a, runtime: true}}}"),
];

/// No spelling gets these through kustomize and flux.
const HARMFUL: [(&str, &str); 12] = [
    ("", "spec: {1: a, '1': b}"),
    ("", "spec: {~: a}"),
    ("", "spec: {'<<': {a: b}}"),
    ("", "spec: [.inf]"),
    ("", r#"spec: "a\x7Fb""#),
    ("", r#"spec: {"a\x85b": c}"#),
    ("", "spec: !!binary /w=="),
    ("", "items: [{cidr: 10.0.0.0/8}]"),
    ("annotations: {'1': a}", ""),
    ("annotations: {'true': a}", ""),
    ("annotations: {'2001-01-01': a}", ""),
    ("annotations: {parbake.dev/validate: 'off', a: {b: c}}", ""),
];

fn random_object(dice: &mut Dice, name: &str, (metadata, body): (&str, &str)) -> String {
    let kinds: &[&str] = if body.starts_with("items") { &["App"] } else { &["App", "Kustomization", "AllowList"] };
    let name = format!("{name}{}", ["", ".x", ":Y", ",z"][dice.below(4)]);
    let namespace = ["", "namespace: default,", "namespace: store,"][dice.below(3)];
    object("shop.example/v1", kinds[dice.below(kinds.len())], &format!("name: '{name}', {namespace} {metadata}"), body)
}

/// Returns the kustomization of all units that were written.
fn render_random_units(repo: &Repo) -> String {
    let (mut dice, mut harmless) = (Dice(1), Vec::new());
    for unit in 0..UNITS {
        let harm = HARMFUL.get(dice.below(HARMFUL.len() * 3));
        let mut shapes: Vec<_> = (0..3).map(|_| HARMLESS[dice.below(HARMLESS.len())]).collect();
        shapes.extend(harm);
        let mut objects: Vec<_> = (0..)
            .zip(shapes)
            .map(|(number, shape)| random_object(&mut dice, &format!("u{unit}-{number}"), shape))
            .collect();
        objects.extend(objects.get(dice.below(6)).cloned());
        // A unit that had to look for its Secret elsewhere would be held back with the refused ones.
        objects.push(core("Secret", &format!("name: u{unit}"), ""));
        objects.iter_mut().for_each(|object| *object = object.replace("OWN", &format!("u{unit}")));
        repo.bundle(&format!("u{unit:03}"), &objects);
        harmless.extend(harm.is_none().then(|| format!("live/u{unit:03}")));
    }
    repo.run("render --keep-going", 2);
    let output = repo.output();
    let written: Vec<_> = output.keys().filter_map(|path| path.strip_suffix("/kustomization.yaml")).collect();
    assert_eq!(written, harmless);
    format!("resources: [{}]\n", written.join(", "))
}

#[test]
fn a_random_unit_is_refused_or_builds_to_what_was_written() {
    let (Some(kustomize), Some(flux), repo) = (tool("kustomize"), tool("flux"), Repo::new()) else { return };
    let kustomization = render_random_units(&repo);
    let files = repo.output().into_iter().filter(|(path, _)| path.contains('_'));
    let written = sorted(&files.map(|(_, text)| format!("---\n{text}")).collect::<String>());
    repo.write("rendered/kustomization.yaml", kustomization);
    let assert_same = |built: Vec<Value>| {
        assert_eq!(built.len(), written.len());
        built.iter().zip(&written).for_each(|(built, written)| assert_eq!(built, written));
    };
    assert_same(sorted(&Run::of(repo.program(kustomize).args(["build", "rendered"]), 0).stdout));

    let spec = "spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: a}}";
    repo.write("flux.yaml", object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: all", spec));
    let arguments = "build kustomization all --dry-run --kustomization-file flux.yaml --path rendered";
    let mut built = sorted(&Run::of(repo.program(flux).args(arguments.split(' ')), 0).stdout);
    for metadata in built.iter_mut().map(|object| object["metadata"].as_object_mut().unwrap()) {
        metadata["labels"].as_object_mut().unwrap().retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/"));
        metadata.retain(|_, value| *value != json!({}));
    }
    assert_same(built);
}

#[test]
fn what_has_one_meaning_is_repaired() {
    let subjects = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}\n\
                    subjects: [{kind: ServiceAccount, name: s, namespace: null}]";
    let repo = Repo::with(&[
        core("ConfigMap", "name: ports, labels: {version: null}", "data: {9000: a, on: b}"),
        object("rbac.authorization.k8s.io/v1", "RoleBinding", "name: b, namespace: store", subjects),
    ]);
    assert_mentions(&repo.run("render", 0).stderr, &["changed-key", "all.yaml:5", "1 warning"]);
    let rendered = repo.render("");
    assert_mentions(
        &repo.read("rendered/live/shop/configmap_ports.yaml"),
        &["\"9000\": a", "\"true\": b", "version: \"\""],
    );
    assert_eq!(rendered.get("RoleBinding", "b")["subjects"], json!([{"kind": "ServiceAccount", "name": "s"}]));
}

#[test]
fn identities_that_kustomize_takes_for_one_are_refused_unless_printed() {
    let repo = Repo::with(&[app("name: a", "{}"), app("name: a, namespace: default", "{}")]);
    repo.fails(&["kustomize-conflict", "App default/a", "all.yaml:7", "all.yaml:2"]);
    assert_eq!(repo.render("").names(), ["App/a", "App/a"]);
}

#[test]
fn local_configuration_is_read_and_left_out() {
    let repo = Repo::with(&[
        core("ConfigMap", "name: c, annotations: {config.kubernetes.io/local-config: 'true'}", "data: {a: b}"),
        app("name: a", "{v: {selector: {kind: ConfigMap, name: c, path: data.a}}}"),
    ]);
    assert_mentions(&repo.run("render", 0).stderr, &["local-config", "ConfigMap c"]);
    assert_eq!(repo.render("").0, documents(&app("name: a", "{v: b}")));
}

#[test]
fn a_refusal_does_not_show_a_secret() {
    let repo = Repo::with(&[core("Secret", "name: s", &format!("stringData: {{a: \"{CANARY}\\x7F\"}}"))]);
    assert_no_leak(&repo.fails(&["kustomize-conflict", "all.yaml:5"]));
}

#[test]
fn a_sops_file_is_checked_and_never_repaired() {
    let sealed = |data: &str| core("Secret", "name: s", &format!("stringData: {data}\nsops: {{mac: 'ENC[a]'}}"));
    let repo = Repo::with(&[sealed("{9000: 'ENC[b]'}")]);
    repo.fails(&["kustomize-conflict", "sops edit"]);
    repo.shop(&[sealed("{a: 'ENC[b]'}")]);
    repo.write("bundles/shop/copy.yaml", sealed("{a: 'ENC[b]'}"));
    repo.run("render", 0);
    assert_eq!(repo.read("rendered/live/shop/secret_s.yaml"), sealed("{a: 'ENC[b]'}"));
}

#[test]
fn a_bundle_of_overlays_has_a_directory_only_if_it_had_one() {
    let repo = Repo::with(&[app("name: a, labels: {parbake.dev/overlay: o}", "{v: 1}")]);
    repo.bundle("common", &[overlay("o", "{}", "v: 2")]);
    assert!(repo.report(0)["resources"].as_array().unwrap().iter().any(|resource| resource["bundle"] == "common"));
    assert!(!repo.path("rendered/live/common").exists());
    repo.run("check", 0);

    repo.bundle("common", &[overlay("o", "{}", "v: 2"), app("name: b", "{}")]);
    repo.run("render", 0);
    repo.bundle("common", &[overlay("o", "{}", "v: 2")]);
    repo.fails(&["empty-output"]);
    repo.run("render --allow-empty", 0);
    assert_mentions(&repo.read("rendered/live/common/kustomization.yaml"), &["resources: []"]);
}
