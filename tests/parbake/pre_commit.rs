//! The hooks, installed by the real pre-commit and run by real commits.

use std::path::Path;
use std::process::Command;

use crate::support::*;

const HOOKS: &str = include_str!("../../.pre-commit-hooks.yaml");

fn config_map(name: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), "")
}

/// `program`, with the parbake under test as the installed one.
fn with_parbake(repo: &Repo, program: &str) -> Command {
    let directory = Path::new(env!("CARGO_BIN_EXE_parbake")).parent().unwrap().display();
    let mut command = repo.program(program);
    command.env("PATH", format!("{directory}:{}", std::env::var("PATH").unwrap()));
    command
}

/// A rendered and committed project in a subdirectory of its repository, with one hook installed.
fn hooked(id: &str) -> Option<Repo> {
    tool("pre-commit")?;
    let hooks = Repo::new();
    hooks.write(".pre-commit-hooks.yaml", HOOKS);
    let source = json!({"repo": hooks.path(""), "rev": hooks.commit(), "hooks": [{"id": id, "args": ["project"]}]});

    let repo = Repo::with(&[config_map("first")]);
    Run::of(repo.program("git").args(["init", "--quiet", ".."]), 0);
    repo.write("../.gitignore", "/cache\n");
    repo.write("../.pre-commit-config.yaml", json!({"repos": [source]}).to_string());
    repo.write("bundles/shop/second.yaml", config_map("second"));
    repo.run("render", 0);
    repo.commit();
    Run::of(repo.program("pre-commit").args(["install", "--install-hooks"]), 0);
    Some(repo)
}

/// Returns what the hook printed.
#[track_caller]
fn commit(repo: &Repo, flags: &[&str], code: i32) -> String {
    let mut git = with_parbake(repo, "git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@shop.example", "commit", "--message=change"]);
    Run::of(git.args(flags), code).stderr
}

#[test]
fn check_refuses_output_that_is_not_staged() {
    let Some(repo) = hooked("parbake-check") else { return };
    repo.write("bundles/shop/third.yaml", config_map("third"));
    repo.run("render", 0);
    repo.git("add bundles");
    assert_mentions(
        &commit(&repo, &["--all"], 1),
        &["missing", "configmap_third.yaml", "git add --all project/rendered"],
    );
    repo.git("add rendered");
    assert_mentions(&commit(&repo, &[], 0), &["Passed"]);
}

#[test]
fn render_fails_until_a_new_file_is_staged() {
    let Some(repo) = hooked("parbake-render") else { return };
    repo.write("bundles/shop/third.yaml", config_map("third"));
    repo.git("add bundles");
    commit(&repo, &[], 1);
    assert!(repo.output().contains_key("live/shop/configmap_third.yaml"));
    // This time the hook changes no tracked file, so pre-commit alone would let it pass.
    assert_mentions(&commit(&repo, &["--all"], 1), &["missing", "configmap_third.yaml"]);
    repo.git("add rendered");
    assert_mentions(&commit(&repo, &[], 0), &["Passed"]);
}

#[test]
fn a_commit_that_only_deletes_is_noticed() {
    for id in ["parbake-check", "parbake-render"] {
        let Some(repo) = hooked(id) else { return };
        repo.git("rm --quiet bundles/shop/second.yaml");
        assert_mentions(&commit(&repo, &[], 1), &["obsolete", "configmap_second.yaml"]);
        repo.run("render", 0);
        assert_mentions(&commit(&repo, &["--all"], 0), &["Passed"]);
    }
}

#[test]
fn each_hook_has_a_twin_that_builds_from_source() {
    let hooks = documents(HOOKS).remove(0);
    let hook = |id: &str| hooks.as_array().unwrap().iter().find(|hook| hook["id"] == id).unwrap().clone();
    for id in ["parbake-check", "parbake-render"] {
        let (installed, built) = (hook(id), hook(&format!("{id}-rust")));
        assert_eq!(built["language"], "rust");
        for key in ["entry", "always_run", "pass_filenames", "stages"] {
            assert_eq!(installed[key], built[key], "{key} of {id}");
        }
    }
}
