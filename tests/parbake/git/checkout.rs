//! What Git tracks is input, and what the checkout does not really hold is an error.

use std::os::unix::fs::symlink;

use super::*;

fn rendered() -> Repo {
    let repo = committed();
    repo.bundle("till", &[map("b", "one")]);
    repo.run("render", 0);
    repo.commit();
    repo
}

#[test]
fn a_tracked_file_is_never_ignored() {
    let repo = committed();
    repo.write("bundles/shop/sealed.yaml", map("sealed", "one"));
    repo.write("bundles/shop/private/kept.yaml", map("kept", "one"));
    repo.commit();
    repo.write(".gitignore", "sealed*\nprivate/\n");
    repo.write("bundles/shop/sealed-draft.yaml", map("draft", "one"));
    repo.write("bundles/shop/private/local.yaml", map("local", "one"));
    let mut names = repo.render("").names();
    names.sort();
    assert_eq!(names, ["ConfigMap/a", "ConfigMap/kept", "ConfigMap/sealed"]);
    Run::of(repo.command("render").env("PATH", ""), 0);
    repo.commit();
    for command in ["check", "check --staged", "diff --base HEAD"] {
        repo.run(command, 0);
    }
    fs::remove_file(repo.path("bundles/shop/sealed.yaml")).unwrap();
    assert_eq!(repo.render("").0.len(), 2);
}

#[test]
fn a_placeholder_is_not_the_file() {
    let repo = rendered();
    let lfs = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 71\n", "a".repeat(64));
    let placeholders =
        [(&*lfs, "git lfs pull"), ("/annex/objects/SHA256E-s1--a\n", "annex"), ("\0GITCRYPT\0x", "git-crypt")];
    for (content, advice) in placeholders {
        repo.write("bundles/shop/large.yaml", content);
        repo.fails(&["bundles/shop/large.yaml", advice]);
        repo.git("add --all");
        assert_mentions(&repo.run("check --staged", 2).stderr, &[advice]);
    }
}

#[test]
fn a_tracked_bundle_in_an_ignored_directory_is_the_only_one_there() {
    let repo = committed();
    repo.write("teams/local/till/all.yaml", map("kept", "one"));
    repo.project("bundles: ['teams/*/*']\nenvironments: [{name: live}]");
    repo.commit();
    repo.write(".gitignore", "local/\n");
    repo.write("teams/local/draft/all.yaml", map("draft", "one"));
    assert_eq!(repo.render("").names(), ["ConfigMap/kept"]);
}

#[test]
fn a_placeholder_in_the_output_is_not_an_absent_file() {
    let repo = rendered();
    for file in ["rendered/live/till/.parbake-index", "rendered/live/till/configmap_b.yaml"] {
        let content = repo.read(file);
        repo.write(file, "\0GITCRYPT\0x");
        repo.fails(&[file, "git-crypt unlock"]);
        for command in ["check", "diff"] {
            assert_mentions(&repo.run(command, 2).stderr, &[file]);
        }
        repo.write(file, content);
    }
    repo.write("rendered/live/till/configmap_b.yaml", "\0GITCRYPT\0x");
    fs::remove_dir_all(repo.path("bundles/till")).unwrap();
    repo.fails(&["configmap_b.yaml", "git-crypt unlock"]);
}

#[test]
fn a_submodule_that_is_not_checked_out_is_not_empty() {
    let repo = committed();
    repo.configure("defaults: {values: ['envs/{env}/{bundle}.yaml']}");
    add_submodule(&repo, "envs", "live/other.txt", "");
    repo.run("render", 0);
    let refused = |directory: &str| {
        assert_mentions(&repo.run(&format!("render {directory}"), 2).stderr, &["git submodule update"]);
    };
    clone(&repo, "", "project", "clone");
    refused("../clone");
    assert_mentions(&repo.run("check --staged ../clone", 2).stderr, &["git submodule update"]);
    repo.write("../clone/envs/.DS_Store", "");
    refused("../clone");
    fs::remove_dir_all(repo.outside("clone/envs")).unwrap();
    refused("../clone");
    clone(&repo, "--no-checkout", "module", "clone/envs");
    refused("../clone");
    clone(&repo, "", "project", "archive");
    fs::remove_dir_all(repo.outside("archive/.git")).unwrap();
    refused("../archive");
}

#[test]
fn a_submodule_that_is_behind_removes_nothing() {
    let repo = committed();
    add_submodule(&repo, "bundles/vendor", "v.yaml", &map("v", "one"));
    repo.write("bundles/vendor/w.yaml", map("w", "one"));
    repo.git("-C bundles/vendor add --all");
    repo.git("-C bundles/vendor commit --quiet --message=more");
    repo.run("render", 0);
    repo.commit();
    repo.git("-C bundles/vendor checkout --quiet HEAD~1");
    repo.fails(&["behind the recorded commit"]);
    repo.git("add bundles/vendor");
    assert_eq!(repo.render("").0.len(), 2);
}

#[test]
fn a_symlink_into_an_unfetched_submodule_is_not_a_removed_bundle() {
    let repo = committed();
    add_submodule(&repo, "vendor", "till/b.yaml", &map("b", "one"));
    symlink("../vendor/till", repo.path("bundles/till")).unwrap();
    repo.commit();
    assert_eq!(repo.render("").0.len(), 2);
    clone(&repo, "", "project", "clone");
    assert_mentions(&repo.run("render ../clone", 2).stderr, &["git submodule update"]);
}

#[test]
fn a_sparse_checkout_removes_nothing() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let repo = rendered();
        repo.git(&format!("sparse-checkout set --cone {index} bundles/shop facts rendered"));
        repo.fails(&["bundles/till/all.yaml", "sparse"]);
        repo.run("check --staged", 0);
        assert_mentions(&repo.run("commit", 2).stderr, &["sparse"]);
        repo.git("sparse-checkout set bundles facts");
        for command in ["render", "check", "diff"] {
            assert_mentions(&repo.run(command, 2).stderr, &["rendered/live", "sparse"]);
        }
        for command in ["render --stdout", "diff --base HEAD", "commit"] {
            repo.run(command, 0);
        }
    }
}

#[test]
fn a_symlink_checked_out_as_text_is_refused() {
    for (link, target) in [("bundles/till", "../shared"), ("bundles/shop/b.yaml", "../../shared/b.yaml")] {
        let repo = committed();
        repo.write("shared/b.yaml", map("b", "one"));
        symlink(target, repo.path(link)).unwrap();
        repo.commit();
        clone(&repo, "-c core.symlinks=false", "project", "clone");
        assert_mentions(&repo.run("render ../clone", 2).stderr, &[link, "core.symlinks"]);
    }
}

#[test]
fn line_endings_are_those_that_git_stores() {
    for (attributes, autocrlf) in [("", "true"), ("*.txt eol=crlf\n", "false")] {
        let repo = committed();
        let body = "data:\n  unix: #@ data.read(\"unix.txt\")\n  dos: #@ data.read(\"run.bat\")";
        repo.shop(&["#@ load(\"@ytt:data\", \"data\")\n".to_owned(), core("ConfigMap", "name: a", body)]);
        repo.write("bundles/shop/unix.txt", "a\nb\n");
        repo.write("bundles/shop/run.bat", "a\r\nb\r\n");
        repo.write(".gitattributes", attributes);
        repo.run("render", 0);
        repo.commit();
        clone(&repo, &format!("-c core.autocrlf={autocrlf}"), "project", "clone");
        assert_eq!(repo.read("../clone/bundles/shop/unix.txt"), "a\r\nb\r\n");
        for command in ["check", "check --staged", "diff --base HEAD", "commit"] {
            repo.run(&format!("{command} ../clone"), 0);
        }
        Run::of(repo.command("check ../clone").env("PATH", ""), 0);
        for file in ["unix.txt", "run.bat"] {
            repo.write(&format!("../clone/bundles/shop/{file}"), "c\r\n");
        }
        assert_eq!(repo.render("../clone").get("ConfigMap", "a")["data"], json!({"unix": "c\n", "dos": "c\r\n"}));
        repo.run("render ../clone", 0);
        repo.git("-C ../clone add --all");
        repo.run("check --staged ../clone", 0);
    }
}

#[test]
fn a_render_runs_nothing_that_the_repository_names() {
    let repo = rendered();
    repo.git("update-index --split-index");
    repo.write("../monitor", format!("#!/bin/sh\ntouch {}\n", repo.outside("ran").display()));
    fs::set_permissions(repo.outside("monitor"), fs::Permissions::from_mode(0o755)).unwrap();
    for setting in ["filter.own.clean", "filter.own.smudge", "core.fsmonitor"] {
        repo.git(&format!("config {setting} {}", repo.outside("monitor").display()));
    }
    repo.write(".gitattributes", "* filter=own\n");
    repo.shop(&[map("a", "two").replace('\n', "\r\n")]);
    repo.run("render", 0);
    assert!(!repo.outside("ran").exists());
}

#[test]
fn an_untracked_file_that_only_gets_a_warning_does_not_stop_a_commit() {
    let repo = super::committed();
    repo.configure("defaults: {values: ['values/{env}/{bundle}.yaml']}");
    repo.commit();
    repo.write("values/live/notes.yaml", "a: b\n");
    repo.write("bundles/shop/draft.jsonnet", "{}\n");
    assert_mentions(&repo.run("commit", 0).stderr, &["notes.yaml", "draft.jsonnet"]);
}

#[test]
fn an_ignored_bundle_holds_only_its_tracked_files() {
    let repo = super::committed();
    repo.write(".gitignore", "bundles/shop/\n");
    repo.write("bundles/shop/local.yaml", core("ConfigMap", "name: local", ""));
    assert_eq!(repo.render("").names(), ["ConfigMap/a"]);
}

#[test]
fn an_unreadable_manifest_of_the_baseline_is_not_taken_for_absent() {
    let repo = super::committed();
    repo.run("commit --branch out", 0);
    repo.git("checkout --quiet out");
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    repo.write("live/shop/configmap_a.yaml", pointer);
    repo.commit();
    repo.git("checkout --quiet main");
    assert_mentions(&repo.run("diff --base out", 2).stderr, &["unreadable-file", "configmap_a.yaml"]);
}
