//! `parbake kustomize build`. Each file of tests/kustomize/ is a directory, and what kustomize prints for it.
//!
//! A case has sections that start with `-- name --`: files; `arguments`; and `output`, or `error` with phrases of
//! parbake's message where kustomize fails too. `warnings` holds phrases of stderr, which is otherwise empty.

use std::path::Path;

use crate::support::{CANARY, Repo, Run, assert_mentions, assert_no_leak, core, object, sections, tool, tree};

fn check_cases(run: impl Fn(&Repo, &[&str], i32) -> Run, checks_messages: bool) {
    let cases = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kustomize"));
    assert!(!cases.is_empty());
    for (name, case) in cases {
        let (repo, sections) = (Repo::new(), sections(&case));
        sections.iter().filter(|(name, _)| name.contains('.')).for_each(|(name, text)| repo.write(name, text));
        let given = sections.get("arguments").into_iter().flat_map(|text| text.split_whitespace());
        let done =
            run(&repo, &Vec::from_iter(["build"].into_iter().chain(given)), sections.contains_key("error").into());
        assert_eq!(done.stdout, sections.get("output").cloned().unwrap_or_default(), "{name}");
        match sections.get("error").or(sections.get("warnings")) {
            _ if !checks_messages => {}
            Some(phrases) => assert_mentions(&done.stderr, &phrases.lines().collect::<Vec<_>>()),
            None => assert_eq!(done.stderr, "", "{name}"),
        }
    }
}

#[test]
fn each_case_gives_what_is_written_in_it() {
    check_cases(|repo, arguments, code| Run::of(repo.command("kustomize").args(arguments), code), true);
}

#[test]
fn kustomize_agrees_with_each_case() {
    let (Some(kustomize), Some(_)) = (tool("kustomize"), tool("helm")) else { return };
    check_cases(|repo, arguments, code| Run::of(repo.program(&kustomize).args(arguments), code), false);
}

#[test]
fn output_goes_to_the_files_that_kustomize_writes() {
    let Some(kustomize) = tool("kustomize") else { return };
    for other in ["a", "b"] {
        let repo = Repo::new();
        let all = [
            core("Service", "name: Web, namespace: a", ""),
            core("Namespace", "name: a", ""),
            object("apps/v1", "Deployment", &format!("name: web, namespace: {other}"), ""),
        ];
        repo.write("all.yaml", all.concat());
        repo.write("kustomization.yaml", "resources: [all.yaml]");
        ["ours/.keep", "theirs/.keep"].iter().for_each(|file| repo.write(file, ""));
        for suffix in ["", "/all.yaml"] {
            repo.run(&format!("kustomize build -o ours{suffix}"), 0);
            Run::of(repo.program(&kustomize).args(["build", "-o", &format!("theirs{suffix}")]), 0);
        }
        assert_eq!(tree(&repo.path("ours")), tree(&repo.path("theirs")));
    }
}

#[test]
fn a_symlink_is_judged_by_where_it_leads() {
    let repo = Repo::new();
    repo.write("shared/web/kustomization.yaml", "resources: [../base]");
    repo.write("shared/base/kustomization.yaml", "resources: [all.yaml]");
    repo.write("shared/base/all.yaml", core("Service", "name: web", ""));
    repo.write("app/kustomization.yaml", "resources: [linked]");
    std::os::unix::fs::symlink("../shared/web", repo.path("app/linked")).unwrap();
    assert_mentions(&repo.run("kustomize build app", 0).stdout, &["name: web"]);
    std::os::unix::fs::symlink("../shared/base/all.yaml", repo.path("app/linked.yaml")).unwrap();
    repo.write("app/kustomization.yaml", "resources: [linked.yaml]");
    assert_mentions(&repo.run("kustomize build app", 1).stderr, &["outside-project"]);
    repo.run("kustomize build app --load-restrictor LoadRestrictionsNone", 0);
}

#[test]
fn a_slip_near_a_secret_does_not_show_it() {
    for slip in [
        format!("secretGenerator:\n- {{name: a, literal: [KEY={CANARY}]}}"),
        format!("secretGenerator:\n- name: a\n  literals:\n  - {CANARY}"),
        format!("secretGenerator:\n- name: a\n  literals: [A={CANARY}, A={CANARY}]"),
        format!("secretGenerator:\n- name: a\n  literals:\n  - A: {CANARY}"),
        format!("secretGenerator:\n- name: a\n  literals: [A={CANARY}"),
        "secretGenerator: [{name: a, envs: [twice.env]}]".to_owned(),
        "resources: [secret.yaml]\npatches: [{path: test.yaml, target: {name: a}}]".to_owned(),
    ] {
        let repo = Repo::new();
        repo.write("twice.env", format!("{CANARY}=\n{CANARY}=\n"));
        repo.write("secret.yaml", core("Secret", "name: a", "stringData: {a: b}"));
        repo.write("test.yaml", format!("- {{op: test, path: /stringData/a, value: {CANARY}}}"));
        repo.write("kustomization.yaml", format!("kind: Kustomization\n{slip}\n"));
        assert_no_leak(&repo.run("kustomize build", 1).stderr);
    }
}
