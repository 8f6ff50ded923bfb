//! Times the program on generated projects: one for each stage, one end to end, and several of extreme shape.
//!
//! Each runs at two sizes, so that the last columns show how time and memory grow. A name on the
//! command line picks workloads: `cargo bench --bench render -- chain`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SMALL: usize = 1_000;
const GROWTH: usize = 10;
const RUNS: usize = 5;

/// Writes a project of about this many things.
type Generator = fn(&Path, usize);

/// What is timed.
#[derive(Clone, Copy, PartialEq)]
enum Run {
    Print,
    /// Into an output directory that does not exist.
    Write,
    Check,
}

const WORKLOADS: [(&str, Generator, Run); 13] = [
    ("read: Deployments as facts", facts, Run::Print),
    ("template: Deployments from one loop", program, Run::Print),
    ("charts: values under a policy", releases, Run::Print),
    ("defer: a runtime-only value each", deferred, Run::Print),
    ("validate and emit: plain Deployments", plain, Run::Print),
    ("write: plain Deployments", plain, Run::Write),
    ("check: plain Deployments", plain, Run::Check),
    ("fleet: selectors and an Overlay each", |root, count| fleet(root, count, 20), Run::Print),
    ("one huge bundle", |root, count| fleet(root, count, count), Run::Print),
    ("environments: size / 100", environments, Run::Print),
    ("one overlay, many targets", shared_overlay, Run::Print),
    ("one map: 10 x size keys", large_map, Run::Print),
    ("chain of selectors", chain, Run::Print),
];

fn write(root: &Path, file: &str, text: &str) {
    let path = root.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn project(root: &Path, environments: usize) {
    let list: String = (0..environments).map(|number| format!("- name: e{number}\n")).collect();
    write(
        root,
        "parbake.yaml",
        &format!("apiVersion: parbake.dev/v1alpha1\nkind: Project\nbundles: [bundles/*]\nenvironments:\n{list}"),
    );
}

fn map(name: &str, labels: &str, data: &str) -> String {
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

fn deployment(name: &str) -> String {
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

fn plain(root: &Path, count: usize) {
    one_bundle(root, &(0..count).map(|number| deployment(&format!("d{number}"))).collect::<String>());
}

fn facts(root: &Path, count: usize) {
    one_bundle(root, &deployment("only"));
    write(
        root,
        "snapshots/e0/all.yaml",
        &(0..count).map(|number| deployment(&format!("d{number}"))).collect::<String>(),
    );
}

/// With `output: values`, so that no time goes to helm.
fn releases(root: &Path, count: usize) {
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

fn deferred(root: &Path, count: usize) {
    let data = "  word: {selector: {kind: Secret, name: login, path: data.word, runtime: true}}";
    one_bundle(
        root,
        &(0..count).map(|number| map(&format!("m{number}\n  namespace: shop"), "", data)).collect::<String>(),
    );
}

fn program(root: &Path, count: usize) {
    one_bundle(root, &format!("#@ for/end number in range({count}):\n{}", deployment("#@ 'd' + str(2 * number)")));
}

fn fleet(root: &Path, count: usize, per_bundle: usize) {
    project(root, 1);
    for number in 0..count {
        let (source, name) = (format!("source{number}"), format!("app{number}"));
        let target =
            map(&name, &format!("parbake.dev/overlay: {name}"), &format!("  url: unset\n{}", selected(&source)));
        let text = map(&source, "", &format!("  host: h{number}")) + &overlay(&name, &source) + &target;
        write(root, &format!("bundles/b{}/{name}.yaml", number / per_bundle), &text);
    }
}

fn environments(root: &Path, count: usize) {
    fleet(root, 100, 20);
    project(root, count / 100);
}

fn shared_overlay(root: &Path, count: usize) {
    let targets: String =
        (0..count).map(|number| map(&format!("t{number}"), "parbake.dev/overlay: all", "  url: unset")).collect();
    one_bundle(root, &(map("source", "", "  host: h") + &overlay("all", "source") + &targets));
}

fn large_map(root: &Path, count: usize) {
    let keys: String = (0..10 * count).map(|number| format!("  k{number}: v\n")).collect();
    let target = map("large", "parbake.dev/overlay: all", &format!("{keys}  url: unset"));
    one_bundle(root, &(map("source", "", "  host: h") + &overlay("all", "source") + &target));
}

fn chain(root: &Path, count: usize) {
    let links: String =
        (0..count).map(|number| map(&format!("c{number}"), "", &selected(&format!("c{}", number + 1)))).collect();
    one_bundle(root, &(links + &map(&format!("c{count}"), "", "  host: end")));
}

fn parbake(run: Run, root: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_parbake"));
    command.args(match run {
        Run::Print => &["render", "--stdout"][..],
        Run::Write => &["render"],
        Run::Check => &["check"],
    });
    command.arg(root).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The median time, and the peak resident MiB that Linux reported while it ran.
fn measure(run: Run, root: &Path) -> (f64, f64) {
    if run == Run::Check {
        parbake(Run::Write, root).status().unwrap();
    }
    let (mut seconds, mut peak_kib) = (Vec::new(), 0.0_f64);
    for _ in 0..RUNS {
        if run == Run::Write {
            let _ = fs::remove_dir_all(root.join("rendered"));
        }
        let started = Instant::now();
        let mut child = parbake(run, root).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let reported =
                status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
            peak_kib = peak_kib.max(reported.unwrap_or(0.0));
            std::thread::sleep(Duration::from_micros(500));
        }
        seconds.push(started.elapsed().as_secs_f64());
        assert!(child.wait().unwrap().success(), "the render failed");
    }
    seconds.sort_by(f64::total_cmp);
    (seconds[RUNS / 2], peak_kib / 1024.0)
}

fn main() {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("| Workload | {SMALL} | {} | Time grows | Memory grows |\n|---|--:|--:|--:|--:|", SMALL * GROWTH);
    for (name, generate, run) in WORKLOADS.into_iter().filter(|(name, ..)| name.contains(&wanted)) {
        let [small, large] = [SMALL, SMALL * GROWTH].map(|count| {
            let root = tempfile::tempdir().unwrap();
            generate(root.path(), count);
            measure(run, root.path())
        });
        let cell = |(seconds, mib): (f64, f64)| format!("{:.0} ms, {mib:.0} MiB", seconds * 1000.0);
        println!(
            "| {name} | {} | {} | {:.1} x | {:.1} x |",
            cell(small),
            cell(large),
            large.0 / small.0,
            large.1 / small.1
        );
    }
}
