//! `extend` changes the time to live, and nothing else.

use super::*;

#[test]
fn it_keeps_params_and_objects_and_takes_nothing_from_the_checkout() {
    let repo = committed();
    repo.bundle("base", &[core("Namespace", "name: a", "")]);
    repo.commit();
    repo.run("preview up a --param tag=abc", 0);
    let before = list(&repo, "").remove(0);
    repo.git("rm -r --quiet bundles/base");
    repo.shop(&[template("two")]);
    repo.commit();
    repo.project("bundles: [");

    repo.run("preview extend a --ttl 48h --warnings deny", 0);
    assert_eq!(data(&repo, "a"), json!({"tag": "abc", "ttl": "48h", "note": "one"}));
    let changed = repo.git(&format!("diff --name-status {BRANCH}~ {BRANCH}"));
    assert_eq!(changed, "M\ta/.parbake-preview\nM\ta/shop/configmap_a.yaml");
    let after = list(&repo, "").remove(0);
    let time = |preview: &Value| preview["expires"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    assert_eq!((time(&after) - time(&before), &after["source"]), (24 * 3600, &before["source"]));
    assert_eq!(repo.run("preview extend a --ttl 48h", 0).stdout, "");

    refuses(&repo, "extend a --ttl 47h", &["has 48h to live", "from its creation"]);
    refuses(&repo, "extend a --ttl 99h --param tag=new", &["only the time to live"]);
    refuses(&repo, "extend b --ttl 99h", &["no preview `b`"]);
}

#[test]
fn the_policy_says_whether_a_release_may_be_extended() {
    for (extendable, code) in [("ttl", 0), ("replicas", 2)] {
        let repo = crate::policy::set_up(&format!("extendable: [{extendable}]"), "runtime: {ttl: {param: ttl}}");
        repo.commit();
        repo.git("config user.name Test");
        repo.git("config user.email test@shop.example");
        repo.run("preview up a", 0);
        repo.run("preview extend a --ttl 48h", code);
        assert_eq!(list(&repo, "")[0]["ttl"], if code == 0 { "48h" } else { "24h" });
    }
}

#[test]
fn objects_that_a_render_would_change_stay_as_they_are() {
    let repo = committed();
    repo.run("preview up a", 0);
    edit_branch(&repo, "a/shop/configmap_a.yaml", &core("ConfigMap", "name: a", "data: {fixed: by-hand}"));
    refuses(&repo, "extend a --ttl 48h --warnings deny", &["would also change `a/shop/configmap_a.yaml`"]);
    assert_mentions(&repo.run("preview extend a --ttl 48h", 0).stderr, &["keep their old `params.ttl`"]);
    assert_eq!((data(&repo, "a"), &list(&repo, "")[0]["ttl"]), (json!({"fixed": "by-hand"}), &json!("48h")));
    // The record is ahead of the objects now, and the next `up` brings them along.
    repo.run("preview up a", 0);
    assert_eq!(data(&repo, "a")["ttl"], "48h");
}

#[test]
fn secrets_that_were_written_inline_stay() {
    let repo = committed();
    repo.facts(&[core("Secret", "name: s", "stringData: {key: value}")]);
    let copy = "stringData: {key: {selector: {kind: Secret, name: s, path: data.key}}}";
    repo.bundle("copy", &[core("Secret", "name: copy, namespace: a", copy)]);
    repo.commit();
    repo.run("preview up a --secrets inline", 0);
    repo.run("preview extend a --ttl 48h", 0);
    assert_eq!(data(&repo, "a")["ttl"], "48h");
    assert_mentions(&repo.git(&format!("show {BRANCH}:a/copy/secret_a_copy.yaml")), &["key: value"]);
}
