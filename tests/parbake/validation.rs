//! Rendered resources against schemas. tests/cluster compares the rules with a real API server's.

use crate::support::*;

fn deployment(metadata: &str, spec: &str) -> String {
    let pod = "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}";
    object(
        "apps/v1",
        "Deployment",
        metadata,
        &format!("spec:\n  selector: {{matchLabels: {{a: b}}}}\n  {pod}\n  {spec}"),
    )
}

/// The CRD of [`app`].
fn crd(spec_schema: &str) -> String {
    let schema = format!("{{openAPIV3Schema: {{type: object, properties: {{spec: {spec_schema}}}}}}}");
    let versions = format!(
        "[{{name: v1, served: true, storage: true, schema: {schema}}}, {{name: v0, served: false, schema: {schema}}}]"
    );
    let spec = format!(
        "spec: {{group: shop.example, scope: Namespaced, names: {{kind: App, plural: apps}}, versions: {versions}}}"
    );
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: apps.shop.example", &spec)
}

const SIZED: &str = "{type: object, required: [size], properties: {size: {type: integer, maximum: 5}}}";

fn on_kubernetes(repo: &Repo, version: &str) {
    repo.configure(&format!("defaults: {{kubeVersion: '{version}'}}"));
}

fn stderr(repo: &Repo) -> String {
    repo.run("render --stdout", 0).stderr
}

#[test]
fn an_error_names_resource_field_line_and_both_sides() {
    let repo = Repo::with(&[deployment(
        "name: d, namespace: shop",
        "replcas: 2\n  paused: 'no'\n  strategy: {type: Recreat}",
    )]);
    repo.fails(&[
        "Deployment shop/d: `spec.replcas` is not a known field",
        "all.yaml:8",
        "did you mean `replicas`?",
        "`spec.paused` must be a boolean, but is the string \"no\"",
        "did you mean `Recreate`?",
    ]);
}

#[test]
fn a_value_from_an_overlay_is_located_in_the_overlay() {
    let repo = Repo::with(&[deployment("name: d, labels: {parbake.dev/overlay: o}", "replicas: 1")]);
    repo.write("bundles/shop/overlay.yaml", overlay("o", "{count: {value: 3}}", "replicas: #@ data.values.count"));
    repo.fails(&["`spec.replicas` must be an integer", "overlay.yaml:11", "the resource (bundles/shop/all.yaml"]);
}

#[test]
fn secrets_are_checked_but_not_shown() {
    let selector = "{selector: {kind: Secret, name: s, path: data.word}}";
    let secret =
        core("Secret", "name: s", &format!("stringData: {{word: {CANARY}, pin: 86420}}\ndata: {{raw: {CANARY}}}"));
    let repo = Repo::with(&[secret, deployment("name: d", &format!("strategy: {{type: {selector}}}"))]);
    let said = repo.fails(&["`data.raw` must be base64", "`stringData.pin` must be a string", "is a secret string"]);
    assert_no_leak(&said);
    assert!(!said.contains("86420"));
    assert_no_leak(&repo.report(2).to_string());
}

#[test]
fn a_deferred_resource_is_checked_where_it_is_known() {
    let later = "{selector: {kind: ConfigMap, name: c, path: data.size, runtime: true}}";
    let repo = Repo::with(&[crd(SIZED), app("name: a, namespace: shop", &format!("{{size: {later}}}"))]);
    assert_mentions(&stderr(&repo), &["2 validated, 0 skipped"]);
    repo.shop(&[crd(SIZED), app("name: a, namespace: shop", &format!("{{size: {later}, colour: red}}"))]);
    repo.fails(&["`spec.colour` is not a known field"]);
}

#[test]
fn a_sops_file_is_checked_around_its_ciphertexts() {
    let sealed = |field: &str| {
        core("Secret", "name: s", &format!("{field}: {{a: 'ENC[AES256_GCM,data:eA==]'}}\nsops: {{mac: m}}"))
    };
    let repo = Repo::with(&[sealed("data")]);
    assert_mentions(&stderr(&repo), &["1 validated"]);
    repo.shop(&[sealed("date")]);
    repo.fails(&["`date` is not a known field"]);
}

#[test]
fn names_labels_and_keys_follow_the_servers_rules() {
    let metadata = format!(
        "name: Bad_Name, namespace: a.b, labels: {{a/b/c: x, ok: 'a b'}}, annotations: {{big: {}}}",
        "x".repeat(300_000)
    );
    Repo::with(&[core("ConfigMap", &metadata, "data: {a/b: c}")]).fails(&[
        "`metadata.name` must be a valid name",
        "`metadata.namespace` must be a valid name",
        "`metadata.labels.a/b/c` is not a valid key",
        "`metadata.labels.ok` must be a valid label value",
        "256 KiB",
        "`data.a/b` is not a valid key",
    ]);
}

#[test]
fn api_versions_follow_the_kube_version() {
    let repo = Repo::with(&[object("batch/v1beta1", "CronJob", "name: c", "")]);
    repo.fails(&["`batch/v1beta1` CronJob was removed in Kubernetes 1.25", "use `batch/v1`"]);
    on_kubernetes(&repo, "1.20");
    assert_mentions(&stderr(&repo), &["0 validated, 1 skipped"]);
    repo.shop(&[object("batch/v1", "CronJob", "name: c", "")]);
    repo.fails(&["needs Kubernetes 1.21", "use `batch/v1beta1`"]);
}

#[test]
fn a_misspelt_built_in_kind_is_an_error() {
    let repo = Repo::with(&[
        core("Deployment", "name: d", ""),
        core("Configmap", "name: c", ""),
        object("app/v1", "Job", "name: j", ""),
    ]);
    repo.fails(&["did you mean `apiVersion: apps/v1`?", "did you mean `ConfigMap`?", "`apiVersion: batch/v1`"]);
}

#[test]
fn a_newer_cluster_may_have_more_fields_until_a_snapshot_says() {
    let repo = Repo::with(&[core("ConfigMap", "name: c", "novel: true")]);
    on_kubernetes(&repo, "1.99");
    assert_mentions(&stderr(&repo), &["warning[unknown-field]", "1.99 may have added this"]);

    let types = "[{group: '', version: v1, kind: ConfigMap}]";
    let schema = format!("{{x-kubernetes-group-version-kind: {types}, properties: {{novel: {{type: boolean}}}}}}");
    let spec = format!("spec: {{kubeVersion: 1.99.0, schemas: {{io.k8s.api.core.v1.ConfigMap: {schema}}}}}");
    repo.write("snapshots/live/cluster.yaml", object("parbake.dev/v1alpha1", "ClusterFacts", "name: c", &spec));
    assert!(!stderr(&repo).contains("warning"));
    repo.shop(&[core("ConfigMap", "name: c", "other: true")]);
    repo.fails(&["`other` is not a known field"]);
}

#[test]
fn a_crd_counts_from_any_bundle_even_when_one_is_chosen() {
    let repo = Repo::with(&[app("name: a", "{size: 6}")]);
    repo.facts(&[crd("{type: object, x-kubernetes-preserve-unknown-fields: true}")]);
    assert_mentions(&stderr(&repo), &["1 validated"]);
    repo.bundle("crds", &[crd(SIZED)]);
    assert_mentions(&repo.run("render --bundle shop", 2).stderr, &["`spec.size` must be at most 5"]);
    repo.shop(&[object("shop.example/v0", "App", "name: a", "")]);
    repo.fails(&["does not serve `shop.example/v0`", "it serves: v1"]);
}

#[test]
fn of_two_rendered_crds_for_a_kind_either_will_do() {
    let repo = Repo::with(&[crd(SIZED), app("name: a", "{size: 1}")]);
    repo.bundle("older", &[crd("{type: object}")]);
    assert_mentions(&stderr(&repo), &["3 validated"]);
}

#[test]
fn patterns_are_read_as_go_reads_them() {
    for (pattern, good, bad) in [
        (r"^[[:alpha:]]+$", "abc", "a1"),
        (r"(?i)^abc\z", "ABC", "abcd"),
        (r"^[\w-.]+$", "a-b.c", "a b"),
        (r"^\pL+$", "é", "1"),
    ] {
        let schema = crd(&format!("{{type: string, pattern: '{pattern}'}}"));
        let repo =
            Repo::with(&[schema, app("name: good", &format!("'{good}'")), app("name: bad", &format!("'{bad}'"))]);
        assert!(!repo.fails(&["App bad: `spec` must be text that matches"]).contains("App good"), "{pattern}");
    }
}

#[test]
fn a_broken_schema_is_reported_once_and_as_such() {
    let repo = Repo::with(&[app("name: a", "x"), app("name: b", "z")]);
    for flawed in ["{type: text}", "{type: string, pattern: '(a'}", "{type: string, maxLength: many}"] {
        repo.facts(&[crd(flawed)]);
        repo.fails(&["`shop.example/v1` App: the schema is broken", "facts/all.yaml:5", "1 error"]);
    }
    repo.facts(&[]);
    repo.configure("schemas: [catalogue]");
    repo.fails(&["`catalogue` does not exist"]);
    repo.write("catalogue/shop.example/app_v1.json", "{\"type\": ");
    repo.fails(&["`catalogue/shop.example/app_v1.json` is broken", "1 error"]);
}

#[test]
fn a_schema_directory_has_the_catalogues_layout() {
    let repo = Repo::with(&[app("name: a", "{size: 1, port: http, note: null}")]);
    repo.configure("schemas: [catalogue]\nvalidate: strict");
    let port = json!({"oneOf": [{"type": "string"}, {"type": "integer"}]});
    let fields = json!({"size": {"$ref": "#/definitions/size"}, "port": port, "note": {"type": "string"}});
    let spec = json!({"type": "object", "properties": fields, "additionalProperties": false});
    let schema = json!({"properties": {"spec": spec}, "definitions": {"size": {"type": "integer", "minimum": 1}}});
    repo.write("catalogue/shop.example/app_v1.json", schema.to_string());
    assert_mentions(&stderr(&repo), &["1 validated"]);
    repo.shop(&[app("name: a", "{size: 0, port: [], nite: x}")]);
    repo.fails(&[
        "`spec.size` must be at least 1",
        "`spec.port` must be a string or an integer",
        "did you mean `note`?",
    ]);
}

#[test]
fn a_kind_without_a_schema_is_one_warning_or_an_error() {
    let repo = Repo::with(&[app("name: a", "{}"), app("name: b", "{}")]);
    assert_mentions(&stderr(&repo), &["no schema for `shop.example/v1` App", "all.yaml:2", "2 skipped", "1 warning"]);
    repo.configure("validate: strict");
    repo.fails(&["App a: there is no schema", "App b: there is no schema"]);
    repo.configure("validate: sometimes");
    repo.fails(&["`on`, `strict` or `off`"]);
}

#[test]
fn a_resource_or_a_project_can_opt_out() {
    let repo = Repo::with(&[deployment("name: d, annotations: {parbake.dev/validate: 'off'}", "replcas: 1")]);
    assert_mentions(&stderr(&repo), &["0 validated, 1 skipped"]);
    repo.shop(&[deployment("name: d, annotations: {parbake.dev/validate: never}", "replicas: 1")]);
    repo.fails(&["must be \"off\""]);
    repo.configure("validate: off");
    assert_mentions(&stderr(&repo), &["0 validated, 1 skipped"]);
}

#[test]
fn vcf_kinds_only_warn_of_unknown_fields() {
    let role = |spec: &str| object("services.vcfa.broadcom.com/v2", "Role", "name: r", &format!("spec: {spec}"));
    let repo = Repo::with(&[role("{name: admin, right: []}")]);
    assert_mentions(&stderr(&repo), &["warning[unknown-field]", "did you mean `rights`?", "1 validated"]);
    repo.shop(&[role("{rights: all}")]);
    repo.fails(&["lacks the required field `name`", "`spec.rights` must be a list"]);
}

#[test]
fn objects_for_the_controller_are_checked() {
    let written = |entry: &str| {
        let spec = format!("spec: {{serviceAccountName: reader, overlay: '', data: {{a: {entry}}}}}");
        object("parbake.dev/v1alpha1", "Overlay", "name: o, namespace: shop", &spec)
    };
    let repo = Repo::with(&[written("{selector: {kind: Secret, name: s, as: text}}")]);
    assert_mentions(&stderr(&repo), &["1 validated"]);
    repo.shop(&[written("{selector: {kind: Secret, nmae: s}}")]);
    repo.fails(&["did you mean `name`?"]);

    let spec = "spec: {serviceAccountName: reader, resource: {data: {selector: {kind: Secret, name: s}}}, suspend: 1}";
    repo.shop(&[object("parbake.dev/v1alpha1", "RuntimeResource", "name: r, namespace: shop", spec)]);
    repo.fails(&["`spec.suspend` must be a boolean", "1 error"]);
}
