//! ApplicationSets. The expected values follow Argo CD's source.

use super::*;

const GO: &str = "goTemplate: true";

fn repository(generators: &str, name: &str, info: &str, spec: &str) -> Repo {
    let set = set(generators, name, &source("plain", ""), spec);
    let repo =
        adopted(&[set.replace("project: default", &format!("project: default, info: [{{name: i, value: '{info}'}}]"))]);
    repo.write("teams/Cart_A/config.json", r#"{"team": {"size": 1000000, "tags": ["x", true]}}"#);
    repo.write("teams/till/config.json", "[{team: {size: 1}}, {team: {size: 2}}]");
    repo.write("teams/till/deep/config.json", "team: {size: 3}");
    repo.write("teams/.hidden/readme.md", "");
    std::fs::create_dir(repo.path("teams/empty")).unwrap();
    repo.facts(&[cluster("east", "tier: live"), cluster("lab", "tier: test, zone: b")]);
    repo
}

/// Each Application's name, and what `info` came to.
#[track_caller]
fn generated(generators: &str, name: &str, info: &str, spec: &str) -> String {
    let repo = repository(generators, name, info, spec);
    let run = repo.run("render", 0);
    assert_no_leak(&(run.stderr + &repo.output().into_values().collect::<String>()));
    let all = unit(&repo, "applicationset_argocd_all").0;
    let shown = all.iter().map(|it| {
        format!("{}={}", it["metadata"]["name"].as_str().unwrap(), it["spec"]["info"][0]["value"].as_str().unwrap())
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn git(rest: &str) -> String {
    format!("{{git: {{repoURL: '{URL}', revision: HEAD, {rest}}}}}")
}

#[test]
fn directories_give_their_paths() {
    let all = git("directories: [{path: 'teams/*'}], values: {both: '{{path[0]}}+{{path.basename}}'}");
    assert_eq!(
        generated(&all, "{{path.basenameNormalized}}", "{{ values.both }},{{other}}", ""),
        "cart-a=teams+Cart_A,{{other}} till=teams+till,{{other}}"
    );
    let some = git(
        "pathParamPrefix: p, directories: [{path: 'teams/t*', exclude: true}, {path: '*/*/deep'}, {path: 'teams/*'}]",
    );
    assert_eq!(
        generated(&some, "{{ .p.path.basename | normalize }}", "{{ index .p.path.segments 1 }}", GO),
        "cart-a=Cart_A deep=till"
    );
}

#[test]
fn files_give_their_content() {
    let files = git("files: [{path: 'teams/*/config.json'}, {path: 'teams/till/config.json', exclude: true}]");
    let info = "{{team.size}},{{team.tags.1}},{{path.filename}}";
    assert_eq!(
        generated(&files, "{{path.basenameNormalized}}", info, ""),
        "cart-a=1e+06,true,config.json deep=3,{{team.tags.1}},config.json"
    );
    let listed = git("files: [{path: teams/till/config.json}]");
    assert_eq!(generated(&listed, "t{{ .team.size }}", "{{ .path.path }}", GO), "t1=teams/till t2=teams/till");
}

#[test]
fn clusters_give_what_is_public() {
    let info = r#"{{ .server }},{{ index (default dict .metadata).labels "zone" }},{{ .values.short }}"#;
    let chosen = "{clusters: {selector: {matchExpressions: [{key: tier, operator: Exists}]}, values: {short: '{{ trunc 1 .name }}'}}}";
    assert_eq!(generated(chosen, "{{ .name }}", info, GO), "east=https://east.example,,e lab=https://lab.example,b,l");
    assert_eq!(
        generated("{clusters: {}}", "{{name}}", "{{metadata.labels.tier}}", ""),
        "east=live in-cluster={{metadata.labels.tier}} lab=test"
    );
    assert_eq!(
        generated("{clusters: {flatList: true}}", "all", "{{ range .clusters }}{{ .name }};{{ end }}", GO),
        "all=east;lab;in-cluster;"
    );
}

#[test]
fn a_cluster_may_come_from_any_unit_and_none_is_said() {
    let repo = adopted(&[
        application("access", "access", ""),
        set("{clusters: {selector: {matchLabels: {a: b}}}}", "{{name}}", &source("plain", ""), ""),
    ]);
    repo.write("access/all.yaml", config("argocd", "none", "{}"));
    assert_mentions(&repo.run("render", 0).stderr, &["unknown-clusters"]);
    repo.write("access/all.yaml", cluster("east", "a: b"));
    assert!(!repo.run("render", 0).stderr.contains("unknown-clusters"));
    assert_eq!(objects_of(&repo, "east").names(), ["ConfigMap/plain"]);
}

#[test]
fn a_matrix_fills_its_second_generator_from_the_first() {
    let first = "{list: {elements: [{tier: live, name: first, more: [{n: 1}, {n: 2}]}]}}".replace("{n:", "{'n':");
    let matrix = |second: &str| format!("{{matrix: {{generators: [{first}, {second}]}}}}");
    let by_tier = matrix(
        "{clusters: {selector: {matchLabels: {tier: '{{ .tier }}'}}, values: {a: '{{ .tier }}', b: '{{ .server }}'}}}",
    );
    assert_eq!(
        generated(&by_tier, "{{ .name }}", "{{ .values.a }},{{ .values.b }}", GO),
        "first=live,https://east.example"
    );
    let dynamic = matrix("{list: {elementsYaml: '{{ toJson .more }}'}, selector: {matchLabels: {'n': '2'}}}");
    assert_eq!(generated(&dynamic, "a{{ .n }}", "{{ .tier }}", GO), "a2=live");
    let clash = "{matrix: {generators: [{list: {elements: [{name: a}]}}, {clusters: {}}]}}";
    repository(clash, "{{name}}", "", "").fails(&["set `name`, differently"]);
}

#[test]
fn a_merge_overrides_by_its_keys() {
    let base =
        "{clusters: {selector: {matchExpressions: [{key: tier, operator: Exists}]}, values: {size: small, kept: k}}}";
    let merge = |elements| {
        format!("{{merge: {{mergeKeys: [name], generators: [{base}, {{list: {{elements: {elements}}}}}]}}}}")
    };
    let elements = merge("[{name: lab, values: {size: large}}, {name: absent}]");
    assert_eq!(generated(&elements, "{{name}}", "{{values.size}}{{values.kept}}", ""), "east=smallk lab=largek");
    assert_eq!(generated(&elements, "{{.name}}", "{{.values.size}}{{.values.kept}}", GO), "east=smallk lab=largek");
    repository(&merge("[{name: lab}, {name: lab}]"), "{{name}}", "", "").fails(&["same merge keys"]);
}

#[test]
fn a_generators_template_and_the_patch_come_on_top() {
    let own = "template: {metadata: {labels: {own: '{{ .a }}'}}, spec: {project: '', destination: {namespace: far}}}";
    let patch = r#"templatePatch: "spec:\n  project: stolen\n  info: null\n{{ if .auto }}  syncPolicy: {automated: {prune: true}}\n{{ end }}""#;
    let repo = repository(
        &format!("{{list: {{elements: [{{a: x, auto: true}}, {{a: z}}], {own}}}}}"),
        "{{ .a }}",
        "",
        &format!("{GO}, {patch}"),
    );
    repo.run("render", 0);
    let all = unit(&repo, "applicationset_argocd_all");
    let finalizers = ["resources-finalizer.argocd.argoproj.io"];
    assert_eq!(
        all.get("Application", "x")["metadata"],
        json!({"name": "x", "namespace": "argocd", "labels": {"own": "x"}, "finalizers": finalizers})
    );
    let spec = |name| all.get("Application", name)["spec"].clone();
    assert_eq!(
        [&spec("x")["project"], &spec("x")["destination"], &spec("x")["info"]],
        [&json!("default"), &json!({"name": "in-cluster", "namespace": "far"}), &Value::Null]
    );
    assert_eq!(
        [&spec("x")["syncPolicy"]["automated"]["prune"], &spec("z")["syncPolicy"]],
        [&json!(true), &Value::Null]
    );
}

#[test]
fn a_missing_parameter_is_treated_as_the_option_says() {
    let (one, option) =
        ("{list: {elements: [{name: a}]}}", |value| format!("{GO}, goTemplateOptions: ['missingkey={value}']"));
    assert_eq!(generated(one, "a", "{{ .absent.below }}", GO), "a=<no value>");
    repository(one, "a", "{{ .absent.below }}", &option("zero")).fails(&["nil pointer"]);
    repository(one, "a", "{{ .nmae }}", &option("error")).fails(&[
        "no entry for key \"nmae\"",
        ".name",
        "cluster/all.yaml:5",
    ]);
    for (info, spec, hint) in
        [("{{nmae}}", "", "did you mean `name`?"), ("{{.name}}", "", "goTemplate"), ("{{ .nmae }}", GO, "<no value>")]
    {
        assert_mentions(&repository(one, "a", info, spec).run("render", 0).stderr, &["unset-variable", hint]);
    }
}

#[test]
fn what_argo_cd_would_refuse_is_an_error() {
    for (generator, phrase) in [
        ("{list: {elements: [{a: b}, {a: c}]}}", "two Applications the name `same`"),
        ("{list: {elements: [{a: 1}]}}", "only text"),
        ("{lsit: {}}", "did you mean `list`?"),
        ("{matrix: {generators: [{clusters: {}}]}}", "exactly two"),
    ] {
        repository(generator, "same", "", "").fails(&[phrase]);
    }
    let many = format!("{{list: {{elements: [{}]}}}}", "{}, ".repeat(150));
    repository(&format!("{{matrix: {{generators: [{many}, {many}]}}}}"), "a", "", "").fails(&["more than 20000"]);
}

#[test]
fn an_empty_generator_is_a_warning() {
    let repo = repository("{}", "{{name}}", "", "");
    assert_mentions(&repo.run("render", 0).stderr, &["not-expanded", "one of its generators is empty"]);
}

#[test]
fn a_live_generator_is_left_out_and_the_rest_rendered() {
    let repo = repository("{pullRequest: {}}, {list: {elements: [{name: a}]}}", "{{name}}", "", "");
    assert_mentions(&repo.run("render", 0).stderr, &["not-expanded", "pullRequest"]);
    assert_eq!(objects_of(&repo, "a").names(), ["ConfigMap/plain"]);
}
