//! A rendered branch never goes back, and with `--push` the remote's branch is the truth.

use super::*;

fn deployed(repo: &Repo) -> String {
    let text = repo.git("-C ../remote.git show rendered/live:shop/configmap_a.yaml");
    documents(&text)[0]["data"]["v"].as_str().unwrap().to_owned()
}

fn publish(repo: &Repo, value: &str) {
    change(repo, value);
    repo.git("push --quiet --force origin main");
}

#[test]
fn no_kind_of_older_clone_takes_the_branch_back() {
    let repo = with_remote();
    repo.git("-C ../remote.git config uploadpack.allowFilter true");
    publish(&repo, "old");
    let kinds = ["", "--depth=1", "--single-branch", "--filter=blob:none", "--filter=tree:0"];
    for (number, flags) in kinds.iter().enumerate() {
        clone(&repo, &format!("--branch=main {flags}"), "remote.git", &format!("late{number}"));
    }
    repo.git("worktree add --quiet --detach ../late5");
    // The newer commit claims to be the older one.
    repo.shop(&[map("a", "new")]);
    let mut backdated = repo.program("git");
    Run::of(backdated.args(["commit", "-qam", "new"]).env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z"), 0);
    repo.git("push --quiet origin main");
    repo.run("commit --push", 0);
    for number in 0..=kinds.len() {
        for flag in ["", "--accept-rewrite"] {
            let run = repo.run(&format!("commit --push {flag} ../late{number}"), 2);
            assert_mentions(&run.stderr, &["newer than this checkout"]);
        }
    }
    assert_eq!(deployed(&repo), "new");
}

#[test]
fn a_shallow_clone_of_a_newer_commit_goes_forward() {
    let repo = with_remote();
    repo.run("commit --push", 0);
    for (name, commits) in [("next", 1), ("later", 4), ("distant", 70)] {
        (1..commits).for_each(|_| _ = repo.git("commit --quiet --allow-empty --message=other"));
        publish(&repo, name);
        clone(&repo, "--branch=main --depth=1", "remote.git", name);
        repo.run(&format!("commit --push ../{name}"), 0);
        assert_eq!(deployed(&repo), name);
    }
}

#[test]
fn a_render_that_changed_nothing_still_keeps_older_ones_out() {
    let repo = with_remote();
    repo.run("commit --push", 0);
    publish(&repo, "mistake");
    clone(&repo, "--branch=main", "remote.git", "late");
    publish(&repo, "one");
    assert_eq!(repo.run("commit --push", 0).stdout, "");
    assert_mentions(&repo.run("commit --push ../late", 2).stderr, &["stale-source"]);
    assert_eq!(deployed(&repo), "one");
    repo.git("checkout --quiet HEAD~1");
    assert_mentions(&repo.run("commit", 2).stderr, &["stale-source"]);
}

#[test]
fn a_rewritten_history_needs_the_flag() {
    let repo = with_remote();
    publish(&repo, "two");
    repo.run("commit --push", 0);
    repo.git("reset --quiet --hard HEAD~1");
    publish(&repo, "three");
    assert_mentions(&repo.run("commit --push", 2).stderr, &["stale-source", "--accept-rewrite"]);
    repo.run("commit --push --accept-rewrite", 0);
    assert_eq!(deployed(&repo), "three");
    repo.git("reset --quiet --hard HEAD~1");
    repo.git("push --quiet --force origin main");
    repo.run("commit --push --accept-rewrite", 0);
    assert_eq!(deployed(&repo), "one");
}

#[test]
fn each_test_merge_of_a_pull_request_follows_the_last() {
    let repo = with_remote();
    repo.git("branch topic");
    let merges = ["two", "three"].map(|value| {
        repo.git("checkout --quiet topic");
        change(&repo, value);
        repo.git("checkout --quiet --detach main");
        repo.git("merge --quiet --no-ff --no-edit topic");
        repo.run("commit --push", 0);
        repo.git("rev-parse HEAD")
    });
    repo.git(&format!("checkout --quiet {}", merges[0]));
    repo.run("commit --push", 2);
    assert_eq!(deployed(&repo), "three");
}

#[test]
fn the_remote_branch_is_the_truth() {
    let repo = with_remote();
    let length = || repo.git("-C ../remote.git rev-list --count rendered/live");
    repo.run("commit", 0);
    change(&repo, "two");
    let printed = repo.run("commit --push", 0).stdout;
    assert_eq!(printed, format!("rendered/live {}\n", repo.git("rev-parse rendered/live")));
    assert_eq!(length(), "1");

    change(&repo, "three");
    repo.run("commit --push", 0);
    repo.git("push --quiet --force origin rendered/live~1:rendered/live");
    change(&repo, "four");
    repo.run("commit --push", 0);
    assert_eq!(length(), "2");

    repo.git("worktree add --quiet ../out rendered/live");
    repo.git("-C ../out commit --quiet --allow-empty --message=mine");
    repo.git("worktree remove ../out");
    repo.git("push --quiet --delete origin rendered/live");
    assert_mentions(&repo.run("commit --push", 0).stderr, &["diverged-branch"]);
    assert_eq!((length(), repo.git("log -1 --format=%s rendered/live")), ("1".to_owned(), "mine".to_owned()));
}

#[test]
fn a_server_that_takes_only_branches_still_gets_them() {
    let repo = with_remote();
    repo.git("-C ../remote.git config receive.hideRefs refs/parbake");
    assert_mentions(&repo.run("commit --push", 0).stderr, &["unrecorded-source"]);
    assert_eq!(deployed(&repo), "one");
}
