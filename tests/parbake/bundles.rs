//! Bundles that are ytt programs, and VCF's layout.

use crate::support::*;

fn template() -> String {
    "#@ load('@ytt:data', 'data')\n".to_owned() + &app("name: a", "#@ data.values")
}

#[test]
fn each_environment_layers_its_values_over_the_schema() {
    let repo = Repo::with(&[template()]);
    repo.project("bundles: [bundles/*]\ndefaults: {values: [all.yaml, '{env}/{bundle}.yaml']}\nenvironments: [{name: lab}, {name: live}]");
    repo.write("bundles/shop/schema.yaml", "#@data/values-schema\n---\nsize: 1\ntier: basic\nzone: none\n");
    repo.write("all.yaml", "size: 2\ntier: shared\n");
    repo.write("live/shop.yaml", "size: 3\n");
    assert_eq!(*repo.render("--env lab").spec("a"), json!({"size": 2, "tier": "shared", "zone": "none"}));
    assert_eq!(*repo.render("--env live").spec("a"), json!({"size": 3, "tier": "shared", "zone": "none"}));
    repo.write("live/shop.yaml", "size: 3\nteir: gold\n");
    repo.fails(&["live/shop.yaml:2", "teir", "in environment live"]);
    repo.write("live/shop.yaml", "size: #@ 1 + 2\n");
    repo.fails(&["a values file is plain data"]);
}

#[test]
fn a_values_file_may_have_only_the_annotations_that_change_nothing() {
    let repo = Repo::with(&[template()]);
    repo.configure("defaults: {values: [values.yaml]}");
    let harmless =
        "#@data/values\n#@overlay/match-child-defaults missing_ok=True\n---\n#@overlay/match missing_ok=True #! new\n";
    repo.write("values.yaml", format!("{harmless}zones: [{{name: a}}]\n"));
    assert_eq!(*repo.render("").spec("a"), json!({"zones": [{"name": "a"}]}));
    // ytt would merge this item into the list, where plain data replaces the list.
    repo.write("values.yaml", "zones:\n#@overlay/match by='name', missing_ok=True\n- name: a\n");
    repo.fails(&["values.yaml:2", "a values file is plain data"]);
}

#[test]
fn templates_load_libraries_and_read_data_files() {
    let repo = Repo::new();
    repo.write("bundles/shop/sizes.star", "def double(n):\n  return 2 * n\nend\n");
    repo.write("bundles/shop/board.json", r#"{"kind": "chart"}"#);
    let loads = "#@ load('@ytt:data', 'data')\n#@ load('sizes.star', 'double')\n# an ordinary comment\n";
    repo.shop(&[loads.to_owned(), app("name: a", "#@ [double(4), data.read('board.json')]")]);
    assert_eq!(*repo.render("").spec("a"), json!([8, r#"{"kind": "chart"}"#]));
}

#[test]
fn a_programs_errors_hide_passwords_and_secret_data() {
    let repo = Repo::with(&[template().replace("#@ data.values", "#@ int(data.values.db.password)")]);
    repo.configure("defaults: {values: [values.yaml]}");
    repo.write("values.yaml", format!("db: {{password: {CANARY}}}"));
    assert_no_leak(&repo.fails(&["(hidden)", "bundles/shop/all.yaml:6"]));
    let overlay = "#@ load('@ytt:overlay', 'overlay')\n#@overlay/match by=overlay.all\n---\nstringData:\n  #@overlay/replace via=lambda old, _: int(old)\n  a:\n";
    repo.write("values.yaml", "");
    repo.shop(&[core("Secret", "name: s", &format!("stringData: {{a: {CANARY}}}"))]);
    repo.write("bundles/shop/overlay.yaml", overlay);
    assert_no_leak(&repo.fails(&["overlay.yaml:5"]));
}

#[test]
fn values_that_nothing_reads_get_a_warning() {
    let repo = Repo::with(&[app("name: a", "{}")]);
    repo.configure("defaults: {values: ['{bundle}.yaml']}");
    repo.write("shop.yml", "size: 1");
    assert_mentions(&repo.run("render", 0).stderr, &["did you mean `shop.yaml`?"]);
    repo.write("shop.yaml", "size: 1");
    assert_mentions(&repo.run("render", 0).stderr, &["has no ytt template"]);
}

#[test]
fn json_manifests_of_any_shape_survive_beside_a_template() {
    let repo = Repo::with(&["#@ unused = 1\n".to_owned()]);
    let manifest = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}).to_string();
    repo.write("bundles/shop/list.json", format!("[{}]", manifest("listed")));
    repo.write(
        "bundles/shop/wide.json",
        format!("\u{feff}{}", manifest("wide")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(repo.render("").names(), ["ConfigMap/listed", "ConfigMap/wide"]);
}

#[test]
fn an_endless_template_is_stopped() {
    Repo::with(&["#@ def again():\n#@   return again()\n#@ end\n".to_owned(), app("name: a", "#@ again()")])
        .fails(&["bundles/shop/all.yaml", "limit"]);
}

#[test]
fn a_vcf_bundle_takes_example_transpiled_and_named_values() {
    let repo = Repo::new();
    let schema = "spec: {valuesSchema: {openAPIv3: {properties: {size: {type: integer, maximum: 5}}}}}";
    repo.write("bundles/shop/package.yml", object("data.packaging.carvel.dev/v1alpha1", "Package", "name: p", schema));
    repo.write("bundles/shop/config/app.yml", template());
    repo.write("bundles/shop/config/.vcf/values.yml", "#@data/values\n---\nsize: 0\nzones: []\n");
    repo.write("bundles/shop/.values/render.yml", "size: 1\n");
    repo.write(
        "bundles/shop/.values/transpiler.yml",
        "#@ load('@ytt:data', 'data')\n---\nsize: #@ len(data.values.zones)\nzones: #@ data.values.inventory.zones\n",
    );
    assert_eq!(
        repo.render("").0.iter().map(|object| &object["spec"]).collect::<Vec<_>>(),
        [&json!({"size": 1, "zones": []})]
    );

    repo.project(
        "bundles: [bundles/*]\nenvironments: [{name: live, inventory: inventory.yaml, values: ['{env}.yaml']}]",
    );
    repo.write("inventory.yaml", "zones: [a, b]\n");
    assert_eq!(*repo.render("").spec("a"), json!({"size": 2, "zones": ["a", "b"]}));
    repo.write("live.yaml", "size: 4\n");
    assert_eq!(repo.render("").spec("a")["size"], 4);
    repo.write("live.yaml", "size: 6\n");
    repo.fails(&["live.yaml:1", "size"]);

    repo.write("live.yaml", "size: 4\n");
    repo.write("bundles/shop/.values/transpiler.yml", "---\n#@overlay/mach x=1\nsize: 2\n");
    assert_mentions(&repo.run("render", 0).stderr, &["[unknown-annotation]", "transpiler.yml:2"]);
}
