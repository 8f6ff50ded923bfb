//! `check --staged` and `commit`, against the real git.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::*;

fn map(name: &str, value: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), &format!("data: {{v: {value}}}"))
}

fn committed() -> Repo {
    let repo = Repo::with(&[map("a", "one")]);
    repo.commit();
    repo.git("config user.name Test");
    repo.git("config user.email test@shop.example");
    repo
}

fn with_remote() -> Repo {
    let repo = committed();
    repo.git("init --quiet --bare ../remote.git");
    repo.git("remote add origin ../remote.git");
    repo
}

#[test]
fn staged_reads_sources_and_output_from_the_index() {
    let repo = Repo::with(&[map("a", "one").replace('\n', "\r\n")]);
    Run::of(repo.program("git").args(["init", "--quiet", ".."]), 0);
    repo.git("config core.autocrlf true");
    repo.git("add --all");
    let run = repo.run("render --check-staged", 1);
    assert_mentions(
        &(run.stdout + &run.stderr),
        &["missing   rendered/live/shop/configmap_a.yaml", "git add --all rendered"],
    );
    repo.git("add --intent-to-add rendered");
    repo.run("check --staged", 1);
    repo.git("add --all");
    repo.shop(&["kind: [".to_owned()]);
    repo.run("check --staged", 0);

    fs::copy(repo.outside(".git/index"), repo.outside(".git/next")).unwrap();
    repo.shop(&[map("a", "two")]);
    repo.git("add --all");
    repo.run("check --staged", 1);
    Run::of(repo.command("check --staged").env("GIT_INDEX_FILE", ".git/next"), 0);
}

#[test]
fn staged_works_in_a_linked_work_tree() {
    let repo = committed();
    repo.git("worktree add --quiet -b topic ../linked");
    repo.run("render ../linked", 0);
    repo.git("-C ../linked add --all");
    repo.run("check --staged ../linked", 0);
    repo.run("check --staged", 1);
    assert_mentions(&repo.run("commit --branch topic", 2).stderr, &["checked out in"]);
}

#[test]
fn commit_writes_only_the_branch_and_keeps_foreign_files() {
    let repo = committed();
    repo.write("notes.txt", "untracked, and no part of the render");
    assert!(repo.run("commit", 0).stdout.starts_with("rendered/live "));
    assert_mentions(&repo.git("log -1 --format=%B rendered/live"), &[&repo.git("rev-parse HEAD")]);
    assert_eq!(
        (repo.run("commit", 0).stdout, repo.git("status --porcelain")),
        (String::new(), "?? notes.txt".to_owned())
    );

    repo.git("worktree add --quiet ../out rendered/live");
    repo.write("../out/shop/OWNERS", "platform");
    repo.git("-C ../out add --all");
    repo.git("-C ../out commit --quiet --message=owners");
    repo.git("worktree remove ../out");
    repo.shop(&[map("b", "two")]);
    repo.commit();
    repo.run("commit", 0);
    assert_eq!(
        repo.git("ls-tree -r --name-only rendered/live"),
        "shop/.parbake-index\nshop/OWNERS\nshop/configmap_b.yaml\nshop/kustomization.yaml"
    );
    repo.run("commit --branch everything", 0);
    assert_mentions(&repo.git("show everything:live/shop/configmap_b.yaml"), &["two"]);
    repo.git("checkout --quiet HEAD~1");
    assert_mentions(&repo.run("commit", 2).stderr, &["newer than this checkout"]);
}

#[test]
fn commit_refuses_what_it_cannot_stand_behind() {
    let repo = committed();
    let refused = |arguments: &str, phrase: &str| {
        assert_mentions(&repo.run(arguments, 2).stderr, &[phrase]);
        assert_eq!(repo.git("branch --list rendered/*"), "");
    };
    refused("commit --branch main", "checked out");
    refused("commit --branch a..b", "not a valid branch name");
    refused("commit --push", "git push origin");
    repo.write("bundles/shop/new.yaml", map("new", "x"));
    refused("commit", "uncommitted changes to bundles/shop/new.yaml");
    repo.write("bundles/shop/new.yaml", "kind: [");
    repo.commit();
    refused("commit", "nothing committed");
    repo.git("rm --quiet bundles/shop/new.yaml");
    refused("commit", "dirty");
    repo.commit();
    repo.write(".gitignore", "local.yaml");
    repo.write("local.yaml", "size: 1");
    repo.configure("defaults: {values: [local.yaml]}");
    repo.commit();
    refused("commit", "uncommitted changes to local.yaml");
    repo.configure("");
    repo.write(".gitmodules", "[submodule \"vendor\"]\n\tpath = bundles/shop/vendor\n");
    repo.commit();
    fs::create_dir(repo.path("bundles/shop/vendor")).unwrap();
    refused("commit", "git submodule update");
    fs::remove_dir(repo.path("bundles/shop/vendor")).unwrap();
    repo.git("config --remove-section user");
    refused("commit", "git config user.name");
}

#[test]
fn a_lost_push_race_is_rebuilt_on_the_new_tip() {
    let repo = with_remote();
    repo.run("commit --push", 0);
    repo.git("clone --quiet --branch rendered/live ../remote.git ../rival");
    repo.write("../rival/README", "theirs");
    repo.git("-C ../rival add --all");
    repo.git("-C ../rival commit --quiet --message=rival");
    // The rival pushes between our fetch and our push.
    repo.write(".git/hooks/pre-push", "#!/bin/sh\nrm \"$0\"\nenv -u GIT_DIR git -C ../rival push --quiet\n");
    fs::set_permissions(repo.path(".git/hooks/pre-push"), fs::Permissions::from_mode(0o755)).unwrap();
    repo.shop(&[map("a", "two")]);
    repo.commit();
    repo.run("commit --push", 0);
    assert_eq!(repo.git("-C ../remote.git rev-parse rendered/live~1"), repo.git("-C ../rival rev-parse HEAD"));
    assert_mentions(
        &repo.git("-C ../remote.git show rendered/live:README rendered/live:shop/configmap_a.yaml"),
        &["theirs", "two"],
    );
}

#[test]
fn shards_commit_to_one_branch_at_once() {
    for push in ["", "--push"] {
        let repo = with_remote();
        ["b", "c", "d"].iter().for_each(|name| repo.bundle(name, &[map(name, "one")]));
        repo.commit();
        let runs = [1, 2, 3, 4].map(|shard| {
            repo.command(&format!("commit {push} --shard {shard}/4"))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap()
        });
        assert!(runs.map(|mut run| run.wait().unwrap()).iter().all(|status| status.success()));
        assert_eq!(repo.run(&format!("commit {push}"), 0).stdout, "");
    }
}

#[test]
fn a_branch_belongs_to_one_project() {
    let repo = committed();
    repo.write("second/a.yaml", map("b", "two"));
    repo.commit();
    repo.run("commit --branch out", 0);
    assert_mentions(&repo.run("commit --branch out second", 2).stderr, &["holds the output of the project"]);
}
