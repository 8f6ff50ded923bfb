//! Exit codes, `check`, the report and the logs.

use crate::support::*;

fn map(value: &str) -> String {
    core("ConfigMap", "name: a", &format!("data: {{v: {value}}}"))
}

#[test]
fn check_names_each_difference_and_writes_nothing() {
    let repo = Repo::with(&[map("one"), core("ServiceAccount", "name: old", "")]);
    repo.run("check", 1);
    assert!(!repo.path("rendered").exists());
    repo.run("render", 0);
    assert_eq!(repo.run("check", 0).stdout, "");
    let before = repo.output();
    repo.shop(&[map("two"), core("ServiceAccount", "name: new", "")]);
    let run = repo.run("check", 1);
    let unit = "rendered/live/shop";
    let expected = [
        format!("stale     {unit}/configmap_a.yaml"),
        format!("missing   {unit}/serviceaccount_new.yaml"),
        format!("obsolete  {unit}/serviceaccount_old.yaml"),
    ];
    assert_mentions(&run.stdout, &expected.each_ref().map(String::as_str));
    assert_mentions(&run.stderr, &["run `parbake render`"]);
    assert_eq!(repo.output(), before);
}

#[test]
fn a_checkout_with_crlf_is_up_to_date() {
    let repo = Repo::with(&[map("one")]);
    repo.run("render", 0);
    repo.output().iter().for_each(|(file, text)| repo.write(&format!("rendered/{file}"), text.replace('\n', "\r\n")));
    repo.run("check", 0);
}

#[test]
fn the_report_is_written_even_when_the_project_is_invalid() {
    let repo = Repo::with(&[map("one")]);
    let entry = json!({"environment": "live", "bundle": "shop", "kind": "ConfigMap", "namespace": null, "name": "a", "status": "Healthy", "message": ""});
    assert_eq!(repo.report(0)["resources"], json!([entry]));
    repo.project("outptu: x");
    let problem = &repo.report(2)["diagnostics"][0];
    assert_eq!(
        [&problem["severity"], &problem["code"], &problem["file"], &problem["line"]],
        [&json!("error"), &json!("unknown-field"), &json!("parbake.yaml"), &json!(3)]
    );
}

#[test]
fn json_logs_are_one_object_per_line() {
    let repo = Repo::with(&[map("one"), "---\nloose: 1\n".to_owned()]);
    let stderr = repo.run("render -v --log-format json", 0).stderr;
    let events: Vec<Value> = stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["code"] == "not-a-resource" && event["line"] == 7));
    assert!(events.iter().any(|event| event["unit"] == "live/shop"));
}

#[test]
fn the_thread_count_changes_no_byte() {
    let repo = Repo::new();
    for bundle in 0..6 {
        let reader = |number| {
            app(
                &format!(
                    "name: r{bundle}-{number}, labels: {{parbake.dev/overlay: o{bundle}, parbake.dev/overlay-apply: lazy}}"
                ),
                "{v: 1}",
            )
        };
        repo.bundle(&format!("b{bundle}"), &(0..20).map(reader).collect::<Vec<_>>());
    }
    let [one, many] = ["1", "8"].map(|jobs| repo.run(&format!("render --stdout --jobs {jobs}"), 0));
    assert_eq!((one.stdout, one.stderr), (many.stdout, many.stderr));
}

#[test]
fn usage_errors_exit_with_2() {
    let repo = Repo::with(&[map("one")]);
    for arguments in
        ["render --shard 3/2", "render --param x", "render --jobs 0", "render nowhere", "render --bundle none"]
    {
        assert_eq!(repo.run(arguments, 2).stdout, "");
    }
}

#[test]
fn a_mistyped_param_is_not_echoed() {
    let repo = Repo::with(&[app("name: a", "{}")]);
    for slip in ["dbPassword:", "=", "tier=gold dbPassword="] {
        let run = repo.run(&format!("render --param {slip}{CANARY}"), 2);
        assert_mentions(&run.stderr, &["--param", "NAME=VALUE"]);
        assert_no_leak(&run.stderr);
    }
}
