//! `parbake preview`, against the real git.

mod example;
mod extend;
mod remote;

use crate::support::*;

const BRANCH: &str = "preview-environments";

fn template(note: &str) -> String {
    format!(
        "#@ load(\"@parbake:context\", \"params\")\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: #@ params.preview\n\
         data:\n  tag: #@ params.tag\n  ttl: #@ params.ttl\n  note: {note}\n"
    )
}

fn committed() -> Repo {
    let repo = Repo::with(&[template("one")]);
    repo.configure("defaults: {params: {tag: latest}}");
    repo.commit();
    repo.write("../.gitconfig", "[user]\nname = Test\nemail = test@shop.example\n");
    repo
}

/// The data of a preview's ConfigMap on the local branch.
#[track_caller]
fn data(repo: &Repo, name: &str) -> Value {
    documents(&repo.git(&format!("show {BRANCH}:{name}/shop/configmap_{name}.yaml")))[0]["data"].clone()
}

#[track_caller]
fn list(repo: &Repo, flags: &str) -> Vec<Value> {
    serde_json::from_str(&repo.run(&format!("preview list --format json {flags}"), 0).stdout).unwrap()
}

#[track_caller]
fn names(repo: &Repo, flags: &str) -> Vec<String> {
    list(repo, flags).iter().map(|preview| preview["name"].as_str().unwrap().to_owned()).collect()
}

/// The command fails, says each phrase, and leaves the branch as it was. Returns stderr.
#[track_caller]
fn refuses(repo: &Repo, arguments: &str, phrases: &[&str]) -> String {
    let before = repo.git("for-each-ref");
    let run = repo.run(&format!("preview {arguments}"), 2);
    assert_mentions(&run.stderr, phrases);
    assert_eq!((repo.git("for-each-ref"), run.stdout), (before, String::new()));
    run.stderr
}

/// Commits one file to the branch by hand.
fn edit_branch(repo: &Repo, file: &str, content: &str) {
    repo.git(&format!("worktree add --quiet ../edit {BRANCH}"));
    repo.write(&format!("../edit/{file}"), content);
    for step in ["-C ../edit add --all", "-C ../edit commit --quiet --message=edit", "worktree remove ../edit"] {
        repo.git(step);
    }
}

#[test]
fn a_later_up_names_only_what_changes() {
    let repo = committed();
    assert_eq!(list(&repo, ""), [] as [Value; 0]);
    let run = repo.run("preview up Fix/Cart_2 --param tag=a=b --param size=1 --ttl 3d", 0);
    assert_eq!(run.stdout, format!("fix-cart-2 {}\n", repo.git(&format!("rev-parse {BRANCH}"))));
    assert_eq!(repo.git("status --porcelain"), "");
    let first = list(&repo, "").remove(0);
    assert_eq!(repo.run("preview up Fix/Cart_2", 0).stdout, "");

    repo.shop(&[template("two")]);
    repo.commit();
    repo.run("preview up fix-cart-2 --unset size", 0);
    assert_eq!(data(&repo, "fix-cart-2"), json!({"tag": "a=b", "ttl": "3d", "note": "two"}));
    let second = list(&repo, "").remove(0);
    assert_eq!((&second["expires"], &second["params"]), (&first["expires"], &json!({"tag": "a=b"})));
    assert_mentions(&repo.run("preview list", 0).stdout, &["NAME        ENVIRONMENT", "fix-cart-2  live", "tag=a=b"]);
    refuses(&repo, "up fix-cart-2 --unset tga", &["no parameter `tga`"]);
}

#[test]
fn a_preview_keeps_the_others_and_loses_what_its_source_lost() {
    let repo = committed();
    repo.bundle("2024", &[template("old").replace("params.preview", "params.preview + '-old'")]);
    repo.commit();
    repo.run("preview up a", 0);
    repo.run("preview up a-b", 0);
    let other = repo.git(&format!("rev-parse {BRANCH}:a-b"));
    assert_eq!(
        documents(&repo.git(&format!("show {BRANCH}:a/kustomization.yaml")))[0]["resources"],
        json!(["2024", "shop"])
    );
    repo.git("rm -r --quiet bundles/2024");
    repo.commit();
    repo.run("preview up a", 0);
    assert_eq!(repo.git(&format!("ls-tree --name-only {BRANCH}:a")), ".parbake-preview\nkustomization.yaml\nshop");
    repo.run("preview down a", 0);
    assert_eq!(repo.git(&format!("ls-tree {BRANCH}")), format!("040000 tree {other}\ta-b"));
}

#[test]
fn a_preview_that_fails_to_render_leaves_the_branch_as_it_was() {
    let repo = committed();
    repo.run("preview up a", 0);
    repo.shop(&[template("two")]);
    refuses(&repo, "up a", &["uncommitted changes to bundles/shop/all.yaml"]);
    repo.bundle("other", &["kind: [".to_owned()]);
    repo.commit();
    refuses(&repo, "up a --param tag=new --ttl 99h", &["bundles/other/all.yaml", "nothing committed"]);
    refuses(&repo, "up b", &["bundles/other/all.yaml"]);
    repo.bundle("other", &[app("name: w", "{ip: {selector: {kind: Service, name: absent, path: spec.clusterIP}}}")]);
    repo.commit();
    repo.run("preview up a", 3);
    assert_eq!((data(&repo, "a")["note"].clone(), names(&repo, "")), (json!("one"), vec!["a".to_owned()]));
    // None of the others needs the project.
    repo.project("bundles: [");
    repo.run("preview down a", 0);
}

#[test]
fn names_with_one_label_do_not_take_each_others_preview() {
    let repo = committed();
    repo.run("preview up Fix/Cart", 0);
    for command in ["up fix_cart", "extend fix.cart --ttl 99h", "down FIX-CART"] {
        refuses(&repo, command, &["the preview `Fix/Cart` are both `fix-cart`"]);
    }
    refuses(&repo, "up ../..", &["needs a letter"]);
    let long = "x".repeat(70);
    for name in [format!("{long}1"), format!("{long}2"), "../../up".to_owned()] {
        repo.run(&format!("preview up {name}"), 0);
    }
    assert_eq!(names(&repo, "").iter().map(String::len).collect::<Vec<_>>(), [8, 2, 63, 63]);
    refuses(&repo, "down fix-carts", &["no preview `fix-carts`", "did you mean `fix-cart`?"]);
    assert_eq!(repo.run("preview down fix-carts --if-exists", 0).stdout, "");
    repo.run("preview down Fix/Cart", 0);
    repo.run("preview up fix_cart", 0);
}

#[test]
fn a_secret_is_never_remembered() {
    let repo = committed();
    for param in ["dbPassword=X", "API_TOKEN=X", "db.secret=X", "url=pg://shop:X@db/shop", "db={\"password\":\"X\"}"] {
        let arguments = format!("up a -vv --report ../report.json --param {}", param.replace('X', CANARY));
        assert_no_leak(&(refuses(&repo, &arguments, &["kept in Git"]) + &repo.read("../report.json")));
    }
    repo.configure(&format!("defaults: {{params: {{tag: latest, dbPassword: {CANARY}}}}}"));
    repo.commit();
    repo.run("preview up a --param existingSecret=db", 0);
    assert_no_leak(&(repo.git(&format!("log --patch {BRANCH} --")) + &json!(list(&repo, "")).to_string()));
}

#[test]
fn flags_that_do_not_fit_a_preview_are_refused() {
    let repo = committed();
    repo.project("bundles: [bundles/*]\ndefaults: {params: {tag: t}}\nenvironments: [{name: live}, {name: lab}]");
    repo.commit();
    for (flags, phrase) in [
        ("", "the project has live, lab"),
        ("--env live --env lab", "one environment"),
        ("--env labs", "did you mean `lab`?"),
        ("--env lab --bundle shop", "whole environment"),
        ("--env lab --param ttl=1h", "from `--ttl`"),
        ("--env lab --param preview=b", "from the preview's name"),
        ("--env lab --ttl 72", "such as 72h"),
        ("--env lab --branch a..b", "not a valid branch name"),
        ("--env lab --branch main", "is checked out"),
    ] {
        refuses(&repo, &format!("up a {flags}"), &[phrase]);
    }
    repo.run("preview up a --env lab", 0);
    repo.run("preview up a", 0);
    assert_eq!(list(&repo, "")[0]["environment"], "lab");
}

#[test]
fn previews_and_other_output_do_not_share_a_branch() {
    let repo = committed();
    repo.run("preview up a", 0);
    let params = "--param preview=p --param ttl=1h";
    for branch in [BRANCH, "preview-{env}ironments"] {
        repo.project("bundles: [bundles/*]\nenvironments: [{name: env, params: {tag: t}}]");
        repo.commit();
        assert_mentions(&repo.run(&format!("commit --branch {branch} {params}"), 2).stderr, &["a branch of previews"]);
    }
    repo.run(&format!("commit {params}"), 0);
    repo.git("branch sources");
    refuses(&repo, "up b --branch rendered/env", &["not a branch of previews"]);
    refuses(&repo, "up b --branch sources", &["it has `parbake.yaml`"]);
}

#[test]
fn previews_that_share_an_object_get_a_warning() {
    let repo = committed();
    repo.shop(&[template("one").replace("  ttl: #@ params.ttl\n", ""), core("Namespace", "name: shared", "")]);
    repo.commit();
    repo.run("preview up a --warnings deny", 0);
    assert_mentions(&repo.run("preview up b", 0).stderr, &["the same objects as a: namespace_shared.yaml\n"]);
}

#[test]
fn prune_removes_what_has_expired_and_is_parbakes() {
    let repo = committed();
    for (name, ttl) in [("short", "1h"), ("long", "2h"), ("damaged", "1h")] {
        repo.run(&format!("preview up {name} --ttl {ttl}"), 0);
    }
    let expires = list(&repo, "")[2]["expires"].as_str().unwrap().to_owned();
    assert_eq!(repo.run("preview prune", 0).stdout, "");
    refuses(&repo, "prune --now tomorrow", &["--now"]);
    edit_branch(&repo, "short/NOTES.md", "mine");
    edit_branch(&repo, "damaged/.parbake-preview", "<<<<<<<");
    let run = repo.run(&format!("preview prune --now {expires}"), 2);
    assert_mentions(&run.stderr, &["damaged/.parbake-preview` is damaged", "does not own them: short/NOTES.md"]);
    assert!(run.stdout.starts_with("short ") && run.stdout.lines().count() == 1, "{}", run.stdout);
    assert_mentions(&repo.run("preview list", 2).stdout, &["long"]);
    repo.run("preview down damaged", 0);
    assert_eq!(repo.git(&format!("ls-tree -r --name-only {BRANCH} damaged short")), "short/NOTES.md");

    edit_branch(&repo, "long/.parbake-preview", r#"{"version": 2}"#);
    for command in ["up long", "down long", "prune --now 2999-01-01T00:00:00Z"] {
        refuses(&repo, command, &["upgrade parbake"]);
    }
}

#[test]
fn a_preview_holds_nothing_that_deploys_its_environment() {
    let repo = committed();
    repo.project("bundles: [bundles/*]\nenvironments: [{name: live, params: {tag: a}, deploy: {with: argocd, repository: 'https://git.shop.example/shop'}}]");
    repo.commit();
    repo.run("preview up one", 0);
    let files = repo.git(&format!("ls-tree -r --name-only {BRANCH}"));
    assert!(files.contains("one/shop/") && !files.contains("_deploy"), "{files}");
}
