//! Projects of plain, templated and selecting bundles.

use std::fs;
use std::path::Path;

pub fn write(root: &Path, file: &str, text: &str) {
    let path = root.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn project(root: &Path, environments: usize) {
    let list: String = (0..environments).map(|number| format!("- name: e{number}\n")).collect();
    write(
        root,
        "parbake.yaml",
        &format!("apiVersion: parbake.dev/v1alpha1\nkind: Project\nbundles: [bundles/*]\nenvironments:\n{list}"),
    );
}

pub fn map(name: &str, labels: &str, data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  labels: {{{labels}}}\ndata:\n{data}\n")
}

fn selected(name: &str) -> String {
    format!("  host: {{selector: {{kind: ConfigMap, name: {name}, path: data.host}}}}")
}

fn overlay(label: &str, source: &str) -> String {
    let template = "#@ load('@ytt:overlay', 'overlay')\n    #@overlay/match by=overlay.all\n    ---\n    data:\n      url: #@ 'https://' + data.values.host";
    let head = format!(
        "---\napiVersion: parbake.dev/v1alpha1\nkind: Overlay\nmetadata: {{labels: {{parbake.dev/overlay: {label}}}}}"
    );
    format!("{head}\nspec:\n  data:\n  {}\n  overlay: |\n    {template}\n", selected(source))
}

pub fn deployment(name: &str) -> String {
    let pod =
        "{metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: shop, ports: [{containerPort: 80}]}]}}";
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\nspec:\n  selector: {{matchLabels: {{app: a}}}}\n  template: {pod}\n"
    )
}

fn one_bundle(root: &Path, text: &str) {
    project(root, 1);
    write(root, "bundles/all/all.yaml", text);
}

pub fn plain(root: &Path, count: usize) {
    one_bundle(root, &(0..count).map(|number| deployment(&format!("d{number}"))).collect::<String>());
}

pub fn facts(root: &Path, count: usize) {
    one_bundle(root, &deployment("only"));
    write(
        root,
        "snapshots/e0/all.yaml",
        &(0..count).map(|number| deployment(&format!("d{number}"))).collect::<String>(),
    );
}

/// With `output: values`, so that no chart runs.
pub fn releases(root: &Path, count: usize) {
    let own = |kind: &str, name: &str, spec: &str| {
        format!("---\napiVersion: parbake.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n")
    };
    let rules =
        "charts: [web], required: [name], nonOverridable: [limits], computed: {host: 'get(\"name\") + \".example\"'}";
    let release = |number| {
        own(
            "HelmRender",
            &format!("r{number}"),
            &format!("chart: {{path: web}}, output: values, runtime: {{name: r{number}}}"),
        )
    };
    one_bundle(root, &(own("OverridePolicy", "rules", rules) + &(0..count).map(release).collect::<String>()));
    write(root, "web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    write(root, "web/values.yaml", "{name: '', host: '', limits: {cpu: 1}}");
}

pub fn deferred(root: &Path, count: usize) {
    let data = "  word: {selector: {kind: Secret, name: login, path: data.word, runtime: true}}";
    one_bundle(
        root,
        &(0..count).map(|number| map(&format!("m{number}\n  namespace: shop"), "", data)).collect::<String>(),
    );
}

pub fn program(root: &Path, count: usize) {
    one_bundle(root, &format!("#@ for/end number in range({count}):\n{}", deployment("#@ 'd' + str(2 * number)")));
}

pub fn fleet(root: &Path, count: usize, per_bundle: usize) {
    project(root, 1);
    for number in 0..count {
        let (source, name) = (format!("source{number}"), format!("app{number}"));
        let target =
            map(&name, &format!("parbake.dev/overlay: {name}"), &format!("  url: unset\n{}", selected(&source)));
        let text = map(&source, "", &format!("  host: h{number}")) + &overlay(&name, &source) + &target;
        write(root, &format!("bundles/b{}/{name}.yaml", number / per_bundle), &text);
    }
}

pub fn environments(root: &Path, count: usize) {
    fleet(root, 100, 20);
    project(root, count / 100);
}

pub fn shared_overlay(root: &Path, count: usize) {
    let targets: String =
        (0..count).map(|number| map(&format!("t{number}"), "parbake.dev/overlay: all", "  url: unset")).collect();
    one_bundle(root, &(map("source", "", "  host: h") + &overlay("all", "source") + &targets));
}

pub fn large_map(root: &Path, count: usize) {
    let keys: String = (0..10 * count).map(|number| format!("  k{number}: v\n")).collect();
    let target = map("large", "parbake.dev/overlay: all", &format!("{keys}  url: unset"));
    one_bundle(root, &(map("source", "", "  host: h") + &overlay("all", "source") + &target));
}

pub fn chain(root: &Path, count: usize) {
    let links: String =
        (0..count).map(|number| map(&format!("c{number}"), "", &selected(&format!("c{}", number + 1)))).collect();
    one_bundle(root, &(links + &map(&format!("c{count}"), "", "  host: end")));
}
