//! What `diff --base` and `check --staged` can read.

use super::*;

#[test]
fn a_rendered_branch_is_compared_as_it_is() {
    let repo = committed();
    repo.project("bundles: [bundles/*]\nenvironments: [{name: live}, {name: lab}]");
    repo.commit();
    repo.run("commit --branch out-{env}", 0);
    repo.run("commit --branch everything", 0);
    repo.run("diff --base out-lab", 0);
    repo.run("diff --base everything", 0);
    repo.shop(&[map("a", "two")]);
    for (branch, changed) in [("out-lab", 1), ("everything", 2)] {
        let diff: Value =
            serde_json::from_str(&repo.run(&format!("diff --format json --base {branch}"), 1).stdout).unwrap();
        assert_eq!(diff["summary"], json!({"added": 0, "changed": changed, "removed": 0}));
    }
    assert_mentions(&repo.run("diff --base out-lab --env live", 2).stderr, &["holds the environment `lab`"]);
}

#[test]
fn an_accepted_change_is_shown() {
    for command in ["render", "commit"] {
        let repo = committed();
        repo.chart("site", "tag: a", "");
        let policy =
            object("parbake.dev/v1alpha1", "OverridePolicy", "name: p", "spec: {charts: [site], extendable: [ttl]}");
        let set_tag = |tag: &str| {
            repo.shop(&[policy.clone(), release(&format!("output: values, runtime: {{tag: {tag}}}"))]);
            repo.commit()
        };
        let base = set_tag("first");
        repo.run(command, 0);
        set_tag("second");
        assert_mentions(&repo.run(&format!("diff --base {base}"), 2).stderr, &["not-extendable"]);
        repo.run(&format!("{command} --recreate demo"), 0);
        assert_mentions(&repo.run(&format!("diff --base {base}"), 1).stdout, &["first", "second"]);
    }
}

#[test]
fn a_partial_clone_fetches_the_base_or_says_that_it_cannot() {
    let repo = committed();
    repo.git("config uploadpack.allowFilter true");
    change(&repo, "two");
    for (filter, name) in [("blob:none", "blobless"), ("tree:0", "treeless"), ("blob:none", "offline")] {
        clone(&repo, &format!("--filter={filter}"), "project", name);
    }
    for name in ["blobless", "treeless"] {
        assert_mentions(&repo.run(&format!("diff --base HEAD~1 ../{name}"), 1).stdout, &["one", "two"]);
    }
    repo.git("-C ../offline remote set-url origin ../gone");
    assert_mentions(&repo.run("diff --base HEAD~1 ../offline", 2).stderr, &["partial clone"]);
}

#[test]
fn a_submodule_is_read_at_the_recorded_commit() {
    let repo = committed();
    add_submodule(&repo, "bundles/vendor", "v.yaml", &map("v", "before"));
    repo.run("render", 0);
    repo.commit();
    repo.write("bundles/vendor/v.yaml", map("v", "after"));
    repo.git("-C bundles/vendor commit --quiet --all --message=after");
    repo.run("check --staged", 0);
    assert_mentions(&repo.run("diff --base HEAD", 1).stdout, &["before", "after"]);
    repo.git("add bundles/vendor");
    // As in a hook.
    let mut check = repo.command("check --staged");
    let run = Run::of(check.env("GIT_DIR", repo.path(".git")).env("GIT_INDEX_FILE", ".git/index"), 1);
    assert_mentions(&run.stdout, &["configmap_v.yaml"]);
}

#[test]
fn a_filtered_file_is_read_as_a_checkout_has_it() {
    let repo = committed();
    for step in ["clean", "smudge"] {
        repo.git(&format!("config filter.reversed.{step} rev"));
    }
    repo.write(".gitattributes", "all.yaml filter=reversed\n");
    change(&repo, "two");
    repo.run("render", 0);
    repo.commit();
    assert_mentions(&repo.git("show HEAD:bundles/shop/all.yaml"), &["paMgifnoC"]);
    for command in ["check --staged", "diff --base HEAD", "commit"] {
        repo.run(command, 0);
    }
}
