//! Times the program on generated projects: one for each stage, one end to end, and several of extreme shape.
//!
//! Each runs at two sizes, so that the last columns show how time and memory grow. A name on the
//! command line picks workloads: `cargo bench --bench render -- chain`.

mod bundles;
mod engines;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use self::bundles::{chain, deferred, environments, facts, fleet, large_map, plain, program, releases, shared_overlay};
use self::engines::{argocd, changed_release, charts, flux, kustomized};

const SMALL: usize = 1_000;
const GROWTH: usize = 10;
const RUNS: usize = 5;

/// Writes a project of about this many things.
type Generator = fn(&Path, usize);

/// What is timed. Only `Check` and `Diff` find anything in the cache.
#[derive(Clone, Copy, PartialEq)]
enum Run {
    Print,
    /// Into an output directory that does not exist.
    Write,
    Check,
    /// Against the last commit.
    Diff,
}

const WORKLOADS: [(&str, Generator, Run); 20] = [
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
    ("helm: releases of one chart", charts, Run::Print),
    ("check: those releases, from the cache", charts, Run::Check),
    ("diff --base: one of those releases changed", changed_release, Run::Diff),
    ("kustomize: overlays of a base of 5", |root, count| kustomized(root, count, 5), Run::Print),
    ("kustomize: one large base", |root, count| kustomized(root, 1, count), Run::Print),
    ("flux: Kustomizations with a HelmRelease", flux, Run::Print),
    ("argocd: Applications of one set", argocd, Run::Print),
];

fn parbake(run: Run, root: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_parbake"));
    command.args(match run {
        Run::Print => &["render", "--stdout"][..],
        Run::Write => &["render"],
        Run::Check => &["check"],
        Run::Diff => &["diff", "--base", "HEAD"],
    });
    command.arg(root).env("XDG_CACHE_HOME", root.join(".cache")).stdout(Stdio::null()).stderr(Stdio::null());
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
        if matches!(run, Run::Print | Run::Write) {
            let _ = fs::remove_dir_all(root.join(".cache"));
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
        assert_eq!(child.wait().unwrap().code(), Some((run == Run::Diff).into()), "the render failed");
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
