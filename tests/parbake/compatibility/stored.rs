//! Opens the files in `tests/released/0.1.0`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::helm::serve;
use crate::support::{Repo, Value, assert_mentions, documents, tool, tree};

/// Where the chart repository was when the files were written.
const OLD_ADDRESS: &str = "127.0.0.1:18731";

fn stored(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0").join(path)
}

fn copy(directory: &str, repo: &Repo) {
    for (path, text) in tree(&stored(directory)) {
        repo.write(&path, text);
    }
}

#[track_caller]
fn edit(repo: &Repo, path: &str, from: &str, to: &str) {
    let text = repo.read(path);
    assert_mentions(&text, &[from]);
    repo.write(path, text.replace(from, to));
}

fn exact_copy() -> Option<Repo> {
    tool("helm")?;
    let repo = Repo::new();
    fs::remove_file(repo.path("facts/.keep")).unwrap();
    copy("project", &repo);
    Some(repo)
}

/// A test cannot count on a port, so the address changes to that of a server of its own.
fn serve_chart(repo: &Repo) {
    let address = serve(stored("chart-repository"));
    for path in ["parbake.lock", "bundles/kiosk/releases.yaml"] {
        edit(repo, path, OLD_ADDRESS, &address);
    }
}

fn project() -> Option<Repo> {
    exact_copy().inspect(serve_chart)
}

#[test]
fn the_output_and_the_lock_are_up_to_date() {
    let Some(repo) = project() else { return };
    let before = tree(&repo.path(""));
    for command in ["check", "diff", "render"] {
        repo.run(command, 0);
    }
    assert_eq!(tree(&repo.path("")), before);
    fs::remove_dir_all(repo.path("rendered")).unwrap();
    repo.run("render", 0);
    assert_eq!(tree(&repo.path("")), before);
}

#[test]
fn the_lock_still_pins_its_chart() {
    let Some(repo) = project() else { return };
    edit(&repo, "parbake.lock", "sha256:d8", "sha256:00");
    repo.fails(&["has changed", "parbake.lock:7"]);
}

#[test]
fn the_snapshot_gives_its_facts_version_kinds_and_schemas() {
    let Some(repo) = project() else { return };
    let manifests = repo.render("--env live");
    assert_eq!(manifests.get("ConfigMap", "settings")["data"]["currency"], "NOK");
    assert_eq!(manifests.get("ConfigMap", "quay")["data"]["routes"], "true");
    // The recorded version is also the default one, so only another shows that it is read.
    edit(&repo, "snapshots/live/snapshot.yaml", "kubeVersion: v1.34.3", "kubeVersion: v1.32.3");
    assert_eq!(repo.render("--env live").get("ConfigMap", "quay")["data"]["kubernetes"], "32");

    fs::remove_file(repo.path("schemas/ferries.example/route_v1.json")).unwrap();
    repo.write("values/live/timetable.yaml", "{}");
    edit(&repo, "bundles/timetable/schema.yaml", "crossings: 2", "crossings: many");
    assert_mentions(&repo.run("check --env live", 2).stderr, &["island-live", "spec.crossings"]);
}

#[test]
fn the_index_says_which_files_may_be_deleted() {
    let Some(repo) = project() else { return };
    repo.write("rendered/live/tickets/mine.yaml", "kept: true");
    fs::remove_dir_all(repo.path("bundles/tickets")).unwrap();
    repo.run("render", 0);
    assert_eq!(tree(&repo.path("rendered/live/tickets")).into_keys().collect::<Vec<_>>(), ["mine.yaml"]);
}

#[test]
fn the_index_remembers_the_values_of_a_release() {
    let Some(repo) = project() else { return };
    repo.run("check --param build=b18", 1);
    edit(&repo, "values/live/quay.yaml", "600", "700");
    repo.fails(&["screen.height", "--recreate"]);
}

#[test]
fn the_index_remembers_what_was_deferred() {
    let Some(repo) = project() else { return };
    let plain = "apiVersion: v1\nkind: Secret\nmetadata: {name: payments, namespace: ferries}\n";
    repo.write("bundles/tickets/payments.yaml", plain);
    repo.fails(&["handover-needed", "ferries/payments"]);
}

#[test]
fn the_index_remembers_what_took_an_overlay() {
    let Some(repo) = project() else { return };
    let mut secret = documents(&repo.read("bundles/tickets/payments.yaml")).remove(0);
    secret["metadata"]["labels"]["parbake.dev/overlay-apply"] = "lazy".into();
    repo.write("bundles/tickets/payments.yaml", secret.to_string());
    repo.waits(&["waiting-for-overlay", "ferries/payments"]);
}

#[test]
fn the_index_remembers_which_fields_are_secret() {
    let Some(repo) = project() else { return };
    copy("edited", &repo);
    let shown = repo.run("diff", 1).stdout;
    assert!(shown.contains("data.printer") && !shown.contains("made-up-printer-code"), "{shown}");
}

/// Writes a stored commit object into the repository, and points `branch` at it.
fn restore(repo: &Repo, commit: &str, branch: &str) -> String {
    repo.write("../commit", fs::read(stored("commits").join(commit)).unwrap());
    let id = repo.git("hash-object -t commit -w ../commit");
    repo.git(&format!("update-ref refs/heads/{branch} {id}"));
    id
}

#[test]
fn a_rendered_branch_is_continued_and_never_goes_back() {
    for (commit, branch, flags, route) in [
        ("one-environment", "rendered/live", "--env live", "timetable"),
        ("all-environments", "rendered/all", "--branch rendered/all", "live/timetable"),
    ] {
        let Some(repo) = exact_copy() else { return };
        repo.git("config user.name Test");
        repo.git("config user.email test@shop.example");
        // The branches hold the same trees as `rendered/`, so this writes all that the stored commits name.
        repo.git("add --all");
        repo.git("write-tree");
        let source = restore(&repo, "source", "main");
        let old_tip = restore(&repo, commit, branch);
        repo.git("fsck --connectivity-only");
        assert_mentions(&repo.git(&format!("log {branch} --")), &[&format!("Source-Commit: {source}")]);

        serve_chart(&repo);
        repo.commit();
        repo.run(&format!("diff --env live --base {branch}"), 0);
        repo.run(&format!("commit {flags}"), 0);
        assert_eq!(repo.git(&format!("rev-parse --verify {branch}")), old_tip);

        edit(&repo, "values/live/timetable.yaml", "12", "14");
        repo.commit();
        repo.git("checkout --quiet --orphan unrelated");
        repo.commit();
        repo.run(&format!("commit {flags}"), 2);
        assert_eq!(repo.git(&format!("rev-parse --verify {branch}")), old_tip);

        repo.git("checkout --quiet main");
        repo.run(&format!("commit {flags}"), 0);
        assert_eq!(repo.git(&format!("rev-parse --verify {branch}^")), old_tip);
        let changed = repo.git(&format!("diff --name-only {old_tip} {branch} --"));
        assert_eq!(changed, format!("{route}/route_ferries_island-live.yaml"));
    }
}

/// The places where `new` lacks or changes something of `old`. A map may gain keys, and notes are only prose.
fn losses(path: &str, old: &Value, new: Option<&Value>) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), Some(Value::Object(new))) => {
            old.iter().flat_map(|(key, old)| losses(&format!("{path}.{key}"), old, new.get(key))).collect()
        }
        (Value::Array(_), Some(Value::Array(_))) if path.ends_with(".notes") => Vec::new(),
        (Value::Array(old), Some(Value::Array(new))) if old.len() == new.len() => {
            (0..old.len()).flat_map(|index| losses(&format!("{path}[{index}]"), &old[index], new.get(index))).collect()
        }
        (_, Some(new)) if old == new => Vec::new(),
        (_, Some(new)) => vec![format!("{path} was {old}, and is {new}")],
        (_, None) => vec![format!("{path} is gone")],
    }
}

#[track_caller]
fn assert_keeps(file: &str, new: &str) {
    let old = serde_json::from_slice(&fs::read(stored("json").join(file)).unwrap()).unwrap();
    let losses = losses("", &old, Some(&serde_json::from_str(new).unwrap()));
    assert!(losses.is_empty(), "{file}:\n{}", losses.join("\n"));
}

#[test]
fn the_report_keeps_its_fields() {
    let Some(repo) = project() else { return };
    repo.run("render --report ../report.json", 0);
    assert_keeps("report.json", &repo.read("../report.json"));
    fs::remove_file(repo.path("facts/pier.yaml")).unwrap();
    repo.run("check --env live --report ../report.json", 3);
    assert_keeps("report-waiting.json", &repo.read("../report.json"));
}

#[test]
fn the_diff_keeps_its_fields() {
    let Some(repo) = project() else { return };
    copy("edited", &repo);
    let listing = "rendered/live/kiosk/kustomization.yaml";
    repo.write(listing, repo.read(listing) + "# edited\n");
    assert_keeps("diff.json", &repo.run("diff --format json --param season=autumn", 1).stdout);
}

#[test]
fn an_explanation_keeps_its_fields() {
    let Some(repo) = project() else { return };
    for (file, question) in [
        ("explain-overlay.json", "Route/island-live spec.pier"),
        ("explain-selector.json", "ConfigMap/settings data.currency"),
        ("explain-release.json", "HelmRender/quay screen.width"),
        ("explain-deferred.json", "Secret/payments"),
    ] {
        assert_keeps(file, &repo.run(&format!("explain --env live --format json {question}"), 0).stdout);
    }
}
