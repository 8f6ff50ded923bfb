//! Previews in a bare repository that many clones push to.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::*;

fn with_remote() -> Repo {
    let repo = committed();
    repo.git("init --quiet --bare --initial-branch=main ../remote.git");
    repo.git("remote add origin ../remote.git");
    repo.git("push --quiet origin main");
    repo
}

fn clone(repo: &Repo, flags: &str, to: &str) {
    repo.git(&format!("clone --quiet {flags} file://{} ../{to}", repo.outside("remote.git").display()));
}

fn on_remote(repo: &Repo) -> Vec<String> {
    repo.git(&format!("-C ../remote.git ls-tree --name-only {BRANCH}")).lines().map(str::to_owned).collect()
}

fn hook(repo: &Repo, file: &str, script: &str) {
    repo.write(file, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(repo.path(file), fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn at_once(repo: &Repo, commands: &[String]) {
    let start = |arguments: &String| {
        repo.command(&format!("preview {arguments}")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = commands.iter().map(start).collect();
    let outputs: Vec<_> = children.into_iter().map(|child| child.wait_with_output().unwrap()).collect();
    for (command, output) in commands.iter().zip(outputs) {
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !stderr.contains("warning"), "{command}: {stderr}");
    }
}

#[test]
fn many_shallow_clones_push_at_once_and_lose_nothing() {
    let repo = with_remote();
    (0..16).for_each(|number| clone(&repo, "--depth=1", &number.to_string()));
    let ups: Vec<_> = (0..16).map(|it| format!("up pr-{it:02} --param tag=t{it} --push ../{it}")).collect();
    at_once(&repo, &ups);
    assert_eq!(on_remote(&repo), (0..16).map(|it| format!("pr-{it:02}")).collect::<Vec<_>>());

    let verb = |it: usize| ["down", "extend --ttl 48h", "up --param tag=new", "up"][it % 4];
    let mixed: Vec<_> = (0..16).map(|it| format!("{} pr-{it:02} --push ../{}", verb(it), 15 - it)).collect();
    at_once(&repo, &mixed);
    assert_eq!(repo.git(&format!("-C ../remote.git rev-list --count {BRANCH}")), "28");
    repo.git(&format!("fetch --quiet origin {BRANCH}:{BRANCH}"));
    assert_eq!(names(&repo, "").len(), 12);
    for it in (0..16).filter(|it| it % 4 != 0) {
        let (tag, ttl) =
            (if it % 4 == 2 { "new".to_owned() } else { format!("t{it}") }, if it % 4 == 1 { "48h" } else { "24h" });
        assert_eq!(data(&repo, &format!("pr-{it:02}")), json!({"tag": tag, "ttl": ttl, "note": "one"}));
    }
}

#[test]
fn runs_in_one_clone_do_not_get_in_each_others_way() {
    for flag in ["", "--push"] {
        let repo = with_remote();
        at_once(&repo, &(0..6).map(|it| format!("up p{it} {flag}")).collect::<Vec<_>>());
        assert_eq!(repo.git(&format!("ls-tree --name-only {BRANCH}")), "p0\np1\np2\np3\np4\np5");
    }
}

/// Has another clone run `preview <command>` just before this one's first push.
fn interrupt_with(repo: &Repo, command: &str) {
    clone(repo, "", "other");
    let run = format!("'{}' preview {command} --push ../other", env!("CARGO_BIN_EXE_parbake"));
    hook(repo, ".git/hooks/pre-push", &format!("rm \"$0\"; {run}"));
}

#[test]
fn prune_spares_a_preview_that_was_extended_meanwhile() {
    let repo = with_remote();
    repo.run("preview up a --push", 0);
    repo.run("preview up b --push", 0);
    interrupt_with(&repo, "extend a --ttl 100000d");
    repo.run("preview prune --push --now 2200-01-01T00:00:00Z", 0);
    assert_eq!(on_remote(&repo), ["a"]);
}

#[test]
fn up_keeps_what_another_run_changed_in_the_same_preview_meanwhile() {
    let repo = with_remote();
    repo.run("preview up a --push", 0);
    interrupt_with(&repo, "extend a --ttl 48h");
    repo.run("preview up a --param tag=new --push", 0);
    assert_eq!(data(&repo, "a"), json!({"tag": "new", "ttl": "48h", "note": "one"}));
}

#[test]
fn a_shallow_or_partial_clone_fetches_what_it_needs() {
    for flags in ["--depth=1", "--depth=1 --no-single-branch", "--filter=blob:none", "--filter=tree:0"] {
        let repo = with_remote();
        repo.git("-C ../remote.git config uploadpack.allowFilter true");
        repo.git("checkout --quiet -b feature");
        repo.shop(&[template("feature")]);
        repo.commit();
        repo.git("push --quiet origin HEAD:refs/pull/1/head");
        repo.run("preview up a --param tag=abc --push", 0);
        clone(&repo, flags, "ci");
        assert_eq!(names(&repo, "../ci"), ["a"], "{flags}");
        repo.run("preview extend a --ttl 48h --push --warnings deny ../ci", 0);
        repo.run("preview up a --push", 0);
        assert_eq!(data(&repo, "a"), json!({"tag": "abc", "ttl": "48h", "note": "feature"}), "{flags}");
        repo.run("preview down a --push ../ci", 0);
        assert_eq!(names(&repo, ""), [] as [&str; 0]);
    }
}

#[test]
fn a_preview_whose_source_is_gone_can_still_be_kept_alive() {
    let repo = with_remote();
    repo.shop(&[template("unpushed")]);
    repo.commit();
    repo.run("preview up a --push", 0);
    clone(&repo, "--depth=1", "ci");
    assert_mentions(&repo.run("preview extend a --ttl 48h --push ../ci", 0).stderr, &["cannot be fetched"]);
    let changed = repo.git(&format!("-C ../remote.git diff --name-only {BRANCH}~ {BRANCH}"));
    assert_eq!((&*changed, &list(&repo, "")[0]["ttl"]), ("a/.parbake-preview", &json!("48h")));
    repo.run("preview extend a --ttl 48h --push --warnings deny", 0);
    assert_eq!(data(&repo, "a")["ttl"], "48h");
}

#[test]
fn a_late_run_is_refused_and_a_force_push_is_not() {
    let repo = with_remote();
    clone(&repo, "--depth=1", "late");
    repo.shop(&[template("two")]);
    repo.commit();
    repo.git("push --quiet origin main");
    repo.run("preview up a --push", 0);
    assert_mentions(&repo.run("preview up a --push ../late", 2).stderr, &["newer than this checkout"]);
    repo.shop(&[template("rewritten")]);
    repo.git("commit --quiet --all --amend --no-edit");
    repo.run("preview up a --push", 0);
    assert_eq!(data(&repo, "a")["note"], "rewritten");
}

#[test]
fn a_remote_that_refuses_or_is_out_of_reach_is_never_taken_for_empty() {
    let repo = with_remote();
    repo.run("preview up a --push", 0);
    clone(&repo, "--depth=1", "ci");
    hook(&repo, "../remote.git/hooks/pre-receive", "echo protected >&2; exit 1");
    refuses(&repo, "up b --push", &["protected"]);
    fs::rename(repo.outside("remote.git"), repo.outside("moved.git")).unwrap();
    refuses(&repo, "down a --if-exists --push", &["`git ls-remote` failed"]);
    refuses(&repo, "list ../ci", &["`git ls-remote` failed"]);
    let run = repo.run("preview list", 0);
    assert_mentions(&(run.stdout + &run.stderr), &["\na ", "may be out of date"]);
}

#[test]
fn the_local_branch_only_follows_a_push() {
    let repo = with_remote();
    repo.run("preview up local", 0);
    assert_mentions(&repo.run("preview up a --push", 0).stderr, &["had previews that the remote lacks"]);
    assert_eq!((on_remote(&repo), names(&repo, "--offline")), (vec!["a".to_owned()], vec!["a".to_owned()]));
    edit_branch(&repo, "README.md", "mine");
    assert_mentions(&repo.run("preview up b --push", 0).stderr, &["left as it is"]);
    assert_eq!(repo.git(&format!("show {BRANCH}:README.md")), "mine");
}
