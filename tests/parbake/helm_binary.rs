//! `helm: binary`, and what the `helm` on PATH means for the built-in engine.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::helm::{self, crd_of_app, map, secret};
use crate::support::*;

/// `None` when there is no helm to test with.
fn set_up(template: &str, spec: &str) -> Option<Repo> {
    tool("helm")?;
    let repo = helm::set_up(template, spec);
    repo.configure("defaults: {helm: binary}");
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
fn a_fault_of_helm_itself_is_explained() {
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

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_stopped_takes_its_helm_with_it() {
    let repo = Repo::with(&[release("")]);
    repo.chart("site", "", "");
    repo.configure("defaults: {helm: binary}");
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
fn the_time_is_refused_and_never_cached() {
    let Some(repo) = set_up(&map("a", "at: '{{ now | date \"15:04\" }}'"), "") else { return };
    repo.fails(&["`data.at` of ConfigMap a"]);
    repo.write("charts/site/templates/all.yaml", map("a", "at: '{{ if .Values.stamp }}{{ now }}{{ end }}'"));
    assert_eq!([helm_runs(&repo, "render"), helm_runs(&repo, "check")], [2, 0]);
}

#[test]
fn what_only_the_built_in_engine_can_do_is_refused() {
    for field in ["lookup: true", "unstable: generate"] {
        let Some(repo) = set_up(&map("a", "v: b"), field) else { return };
        repo.fails(&[field, "`helm: binary`"]);
    }
}

#[test]
fn an_unset_engine_follows_a_helm_3_on_the_path() {
    let repo = helm::set_up(&map("a", "v: {{ .Capabilities.HelmVersion.Version }}"), "");
    let render = |script| Run::of(&mut with_helm_script(&repo, script, "render --stdout --no-cache"), 0);
    let run = render("echo v3.14.0+g3fc9f4b");
    assert_mentions(&(run.stdout + &run.stderr), &["v: v3.19.0", "helm-version"]);
    let run = Run::of(repo.command("render --stdout").env("PATH", ""), 0);
    assert!(run.stdout.contains("v: v4.2.0") && !run.stderr.contains("warning"));
    repo.configure("defaults: {helm: 4}");
    let run = render("echo v3.14.0");
    assert!(run.stdout.contains("v: v4.2.0") && !run.stderr.contains("warning"));
}
