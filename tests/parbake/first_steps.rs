//! What a new user meets: `init`, the tutorial, help, `--watch`, and the usual mistakes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use crate::support::*;

fn manual(page: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap()
}

/// The starter project, rendered, with one piece of text replaced in one file.
fn starter_with(file: &str, right: &str, wrong: &str) -> Repo {
    let repo = Repo::new();
    fs::remove_file(repo.path("parbake.yaml")).unwrap();
    repo.run("init", 0);
    assert!(!repo.run("render", 0).stderr.contains("warning"));
    assert_mentions(&repo.read(file), &[right]);
    repo.write(file, repo.read(file).replace(right, wrong));
    repo
}

#[test]
fn init_overwrites_nothing() {
    let repo = starter_with("bundles/hello/app.yaml", "nginx", "mine");
    repo.write(".pre-commit-config.yaml", "mine");
    repo.run("init", 2);
    assert_eq!(repo.run("init --workflow --pre-commit", 0).stdout, "./.github/workflows/parbake.yaml\n");
    assert_mentions(&repo.read("bundles/hello/app.yaml"), &["mine"]);
    assert_eq!(repo.read(".pre-commit-config.yaml"), "mine");
}

#[test]
fn a_value_that_does_not_resolve_leads_to_its_fix() {
    let overlay = "bundles/hello/overlay.yaml";
    starter_with(overlay, "spec.clusterIP", "spec.clusterIp")
        .waits(&["Waiting for values: [host]", "did you mean `spec.clusterIP`?"]);
    starter_with(overlay, "name: database,", "labels: {app: db},")
        .waits(&["Service default/database, but it has no label `app`"]);
    starter_with("envs/dev/facts/database.yaml", "10.96.0.15", "''")
        .waits(&["`spec.clusterIP` of Service default/database is empty"]);
}

#[test]
fn a_target_that_waits_for_its_overlay_leads_to_its_fix() {
    starter_with("bundles/hello/app.yaml", "database-url", "database_url")
        .waits(&["Waiting for overlay", "did you mean the Overlay labelled `database-url`?"]);
}

#[test]
fn a_template_that_fails_leads_to_its_fix() {
    let overlay = "bundles/hello/overlay.yaml";
    starter_with(overlay, "containers:", "container:").fails(&[
        "Failed to apply overlay",
        "overlay.yaml:19",
        "containers",
    ]);
    starter_with(overlay, "overlay.all", r#"overlay.subset({"values": {"selector": {}}})"#)
        .fails(&["overlays see the resolved spec"]);
}

#[test]
fn a_value_that_did_not_update_leads_to_its_fix() {
    let repo = starter_with("envs/dev/facts/database.yaml", "10.96.0.15", "10.96.0.16");
    assert_mentions(&repo.run("check", 1).stderr, &["run `parbake render`"]);
    assert_mentions(&repo.run("explain Deployment/hello", 0).stdout, &["10.96.0.16", "envs/dev/facts/database.yaml:8"]);
}

/// Runs the page's `sh` blocks in one shell; each line of a `text` block must be among what they printed.
#[test]
fn the_tutorial_works_as_written() {
    let page = manual("docs/tutorial.md");
    let blocks = |language: &str| {
        page.split(&format!("```{language}\n"))
            .skip(1)
            .map(|rest| rest.split("```\n").next().unwrap())
            .collect::<String>()
    };
    let repo = Repo::new();
    repo.write("../.gitconfig", "[user]\nname = Test\nemail = test@shop.example\n");
    let binaries = Path::new(env!("CARGO_BIN_EXE_parbake")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let run = Run::of(repo.program("bash").env("PATH", path).arg("-ec").arg(format!("exec 2>&1\n{}", blocks("sh"))), 0);
    assert_mentions(&run.stdout, &blocks("text").lines().collect::<Vec<_>>());
}

#[test]
fn every_command_has_an_example_a_completion_and_a_place_in_the_reference() {
    let (repo, reference) = (Repo::new(), manual("docs/commands.md"));
    let overview = repo.run("--help", 0).stdout;
    let listed = overview
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    let completions = repo.run("completions bash", 0).stdout;
    assert_mentions(&completions, &["helm,template)", "kustomize,build)"]);
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help") {
        let help = repo.run(&format!("{command} --help"), 0).stdout;
        assert_mentions(&help, &["Example"]);
        assert_mentions(&completions, &[command]);
        let flags = help
            .split("Example")
            .next()
            .unwrap()
            .split_whitespace()
            .filter(|word| word.starts_with("--") && !["ytt", "helm", "kustomize"].contains(&command))
            .map(|flag| flag.trim_end_matches(['.', ',']));
        assert_mentions(&reference, &flags.chain([command]).collect::<Vec<_>>());
    }
}

#[test]
fn watch_renders_on_each_save_and_survives_errors() {
    let repo = Repo::with(&[core("ConfigMap", "name: first", "")]);
    let mut watcher = repo.command("render --watch").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut await_summary =
        |phrase: &str| lines.any(|line| line.contains(phrase)) && lines.any(|line| line.contains("watching"));
    assert!(await_summary("3 files written"));
    repo.shop(&["kind: [".to_owned()]);
    assert!(await_summary("nothing written"));
    repo.shop(&[core("ConfigMap", "name: second", "")]);
    assert!(await_summary("1 deleted"));
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert!(repo.output().contains_key("live/shop/configmap_second.yaml"));
}
