//! Checkouts, `check --staged`, `diff --base` and `commit`, against the real git.

mod base;
mod checkout;
mod order;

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

/// Commits another value for the ConfigMap `a`, and returns the commit.
fn change(repo: &Repo, value: &str) -> String {
    repo.shop(&[map("a", value)]);
    repo.commit()
}

/// Clones `from`, a directory beside the project, to `to` beside it.
fn clone(repo: &Repo, flags: &str, from: &str, to: &str) {
    let identity = "-c user.name=Test -c user.email=test@shop.example";
    repo.git(&format!("clone --quiet {identity} {flags} file://{} ../{to}", repo.outside(from).display()));
}

/// Mounts a new repository, `../module`, that holds one file.
fn add_submodule(repo: &Repo, place: &str, file: &str, content: &str) {
    repo.write(&format!("../module/{file}"), content);
    for step in ["init --quiet", "add --all", "commit --quiet --message=start"] {
        repo.git(&format!("-C ../module {step}"));
    }
    repo.git(&format!(
        "-c protocol.file.allow=always submodule --quiet add {} {place}",
        repo.outside("module").display()
    ));
    repo.commit();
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
    repo.git("config user.useConfigOnly true");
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

#[test]
fn commit_compares_what_was_read_with_the_commit() {
    let repo = committed();
    repo.configure("defaults: {values: ['{env}/.local.yaml']}");
    repo.write(".gitignore", ".local.yaml\n");
    repo.write("README", "one");
    repo.write("bundles/shop/more.yaml", map("b", "one"));
    add_submodule(&repo, "bundles/vendor", "v.yaml", &map("v", "one"));
    let refused = |file: &str| assert_mentions(&repo.run("commit", 2).stderr, &["dirty-source", file]);

    repo.write("live/.local.yaml", "password: mine");
    refused("live/.local.yaml");
    fs::remove_file(repo.path("live/.local.yaml")).unwrap();
    for flag in ["skip-worktree", "assume-unchanged"] {
        repo.git(&format!("update-index --{flag} bundles/shop/all.yaml"));
        repo.shop(&[map("a", "mine")]);
        refused("bundles/shop/all.yaml");
        repo.git(&format!("update-index --no-{flag} bundles/shop/all.yaml"));
        repo.shop(&[map("a", "one")]);
    }
    repo.write("bundles/vendor/v.yaml", map("v", "mine"));
    refused("bundles/vendor/v.yaml");
    repo.write("bundles/vendor/v.yaml", map("v", "one"));

    // Neither of these changes what the commit renders to.
    repo.write("README", "two");
    repo.git("rm --quiet --cached bundles/shop/more.yaml");
    repo.write(".gitignore", "more.yaml\n");
    repo.run("commit", 0);
    let files = repo.git("ls-tree -r --name-only rendered/live");
    assert_mentions(&files, &["shop/configmap_b.yaml", "vendor/configmap_v.yaml"]);
}

#[test]
fn identity_and_signature_are_those_of_git_commit() {
    let Some(keygen) = tool("ssh-keygen") else { return };
    let repo = committed();
    Run::of(repo.program(keygen).args(["-q", "-t", "ed25519", "-N", "", "-f", "../key"]), 0);
    let key = repo.outside("key");
    let settings = "[author]\nemail = author@shop.example\n[gpg]\nformat = ssh\n[commit]\ngpgSign = yes";
    repo.write("../settings", format!("{settings}\n[user]\nsigningKey = {}\n", key.display()));
    let commit = |code| Run::of(repo.command("commit").env("GIT_CONFIG_GLOBAL", repo.outside("settings")), code);
    commit(0);
    assert_mentions(&repo.git("cat-file commit rendered/live"), &["<author@shop.example>", "BEGIN SSH SIGNATURE"]);
    fs::remove_file(key).unwrap();
    change(&repo, "two");
    assert_mentions(&commit(2).stderr, &["cannot sign"]);
}

#[test]
fn every_repository_format_works() {
    for format in ["--object-format=sha256", "--ref-format=reftable", "--template="] {
        let repo = Repo::with(&[map("a", "one")]);
        // Reftable needs Git 2.45.
        if !repo.program("git").args(["init", "--quiet", format]).output().unwrap().status.success() {
            continue;
        }
        for setting in ["user.name Test", "user.email test@shop.example", "core.splitIndex true"] {
            repo.git(&format!("config {setting}"));
        }
        repo.commit();
        repo.write(".gitignore", "all.yaml");
        repo.run("render", 0);
        assert!(repo.output().contains_key("live/shop/configmap_a.yaml"));
        change(&repo, "two");
        repo.run("check --staged", 1);
        repo.run("diff --base HEAD~1", 1);
        repo.run("commit", 0);
        assert_mentions(&repo.git("show rendered/live:shop/configmap_a.yaml"), &["two"]);
    }
}

#[test]
fn commit_says_when_it_removes_a_namespace() {
    let repo = committed();
    repo.shop(&[map("a", "one"), core("Namespace", "name: payments", "")]);
    repo.commit();
    repo.run("commit", 0);
    change(&repo, "one");
    assert_mentions(&repo.run("commit", 0).stderr, &["warning", "payments"]);
}

#[test]
fn only_pinned_chart_dependencies_may_be_uncommitted() {
    let repo = committed();
    repo.chart("site", "", "");
    repo.shop(&[release("output: values")]);
    repo.write("charts/site/Chart.lock", "dependencies:\n- name: cache\n  repository: \"\"\n  version: 1.0.0\n");
    repo.write(".gitignore", "*.tgz\n");
    repo.commit();
    fs::create_dir(repo.path("charts/site/charts")).unwrap();
    let pack = |name: &str| {
        repo.write(&format!("../{name}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"));
        let archive = format!("charts/site/charts/{name}-1.0.0.tgz");
        Run::of(repo.program("tar").args(["-czf", &archive, "-C", "..", name]), 0);
    };
    pack("cache");
    repo.run("commit", 0);
    pack("local");
    assert_mentions(&repo.run("commit", 2).stderr, &["dirty-source", "local-1.0.0.tgz"]);
}
