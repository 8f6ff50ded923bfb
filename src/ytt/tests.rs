//! What the engine promises to its host. The language itself is tested through the command line, in `tests/ytt`.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::diagnostic::{Checked, Diagnostic};
use crate::yaml::{self, Dialect, Exposure, Node, Value};

const MATCH_ALL: &str = "#@ load(\"@ytt:overlay\", \"overlay\")\n#@overlay/match by=overlay.all\n---\n";

fn node(name: &str, text: &str) -> Node {
    yaml::parse_file(name, text.as_bytes()).unwrap().remove(0)
}

fn snippet(text: &str) -> Snippet {
    Snippet::compile("snippet".into(), text, |map| map.get("placeholder").is_some()).unwrap()
}

fn overlay(body: &str, target: &Node, values: &Node, fills: &[Node]) -> Checked<Node> {
    let output = snippet(&format!("{MATCH_ALL}{body}")).overlay(target.clone(), values, fills, &Limits::default())?;
    Ok(output.documents[0].clone())
}

fn program(files: &[(&str, &str)], options: Options) -> Program {
    let input =
        |(path, text): &(&str, &str)| InputFile::new((*path).to_owned(), (*path).into(), text.as_bytes().into());
    Program::new(files.iter().map(input).collect(), options)
}

fn place(node: &Node, keys: &[&str]) -> String {
    node.at(keys).unwrap().origin.to_string()
}

fn stopped(code: &'static str, limits: Limits) -> Diagnostic {
    let run = move || snippet(code).evaluate(&Node::default(), &limits).unwrap_err().remove(0);
    std::thread::Builder::new().stack_size(256 << 20).spawn(run).unwrap().join().unwrap()
}

#[test]
fn an_overlay_leaves_its_own_lines_and_shares_the_rest() {
    let mut target = node("base", "kept:\n  deep: [1]\nport: 1\nname: a\n");
    target.get_mut("kept").unwrap().exposure = Exposure::Secret;
    let body = "port: #@ data.values.port\n#@overlay/match missing_ok=True\nextra: #@ {\"list\": data.values.list}\n";
    let result = overlay(body, &target, &node("values", "port: 80\nlist: [{a: 1}]"), &[]).unwrap();

    assert_eq!(result, node("wanted", "{kept: {deep: [1]}, port: 80, name: a, extra: {list: [{a: 1}]}}"));
    assert_eq!([place(&result, &["port"]), place(&result, &["name"])], ["snippet:4", "base:4"]);
    assert_eq!(place(&result.at(&["extra", "list"]).unwrap().as_list().unwrap()[0], &["a"]), "snippet:6");
    let (before, after) = (target.get("kept").unwrap(), result.get("kept").unwrap());
    assert!(
        matches!((&before.value, &after.value), (Value::Map(before), Value::Map(after)) if Arc::ptr_eq(before, after))
    );
    assert_eq!(after.exposure, Exposure::Secret);
}

#[test]
fn a_missing_key_lists_the_nearest_first() {
    let error =
        overlay("replcas: 2\n", &node("base", "image: a\nreplicas: 1\n"), &Node::default(), &[]).unwrap_err().remove(0);
    assert_eq!((error.code(), error.line()), ("overlay-mismatch", Some(4)));
    assert!(error.hint().unwrap().contains("replicas, image"), "{error}");
}

#[test]
fn a_placeholder_sets_its_field_outright() {
    let body = "old:\n  #@overlay/remove\n  placeholder: 1\nnew:\n  placeholder: #@ 2\n";
    let template = snippet(&format!("{MATCH_ALL}{body}"));
    assert_eq!(
        template.placeholders().iter().map(|placeholder| placeholder.computed.len()).collect::<Vec<_>>(),
        [0, 1]
    );
    let result = overlay(body, &node("base", "old: {x: 1}"), &Node::default(), &[node("fill", "y: 2"), "text".into()]);
    assert_eq!(result.unwrap(), node("wanted", "{old: {y: 2}, new: text}"));
}

#[test]
fn a_snippet_must_leave_one_document() {
    let target = node("base", "a: 1");
    let code = |text: &str| {
        snippet(text).overlay(target.clone(), &Node::default(), &[], &Limits::default()).unwrap_err()[0]
            .code()
            .to_owned()
    };
    assert_eq!(code("a: 2"), "not-an-overlay");
    assert_eq!(code(&MATCH_ALL.replace("---", "#@overlay/remove\n---")), "overlay-result");
}

#[test]
fn a_secret_reaches_no_message() {
    let mut values = node("values", "password: hunter2");
    values.get_mut("password").unwrap().exposure = Exposure::Secret;
    let errors = overlay("a: #@ int(data.values.password.upper())\n", &node("base", "a: 1"), &values, &[]).unwrap_err();
    assert_eq!(errors[0].line(), Some(4));
    assert!(!format!("{errors:?}").to_lowercase().contains("hunter2"));
    let output = snippet("#@ print(data.values.password)\na: 1").evaluate(&values, &Limits::default()).unwrap();
    assert!(output.printed.is_empty());
}

#[test]
fn each_limit_stops_a_template_at_its_line() {
    let endless = "a: 1\n#@ while True:\n#@ end\n";
    let cases = [
        (endless, Limits { steps: 5000, ..Limits::default() }, "5000 steps"),
        (endless, Limits { time: Duration::from_millis(1), ..Limits::default() }, "time limit"),
        ("#@ def f():\n#@   return f()\n#@ end\na: #@ f()\n", Limits::default(), "call depth"),
        ("a: 1\nb: #@ [0] * 2000000000\n", Limits::default(), "memory limit"),
        ("a: 1\nb: #@ max(*range(2000000000))\n", Limits::default(), "memory limit"),
        ("a: 1\nb: #@ max(range(2000000000))\n", Limits::default(), "memory limit"),
        (
            "#@ s = 'x'\n#@ for i in range(99): s += s\n",
            Limits { heap_bytes: 1 << 22, ..Limits::default() },
            "memory limit",
        ),
        (
            "#@ x = [[0] * 999] * 999\nb: #@ [x] * 999\n",
            Limits { heap_bytes: 1 << 22, ..Limits::default() },
            "memory limit",
        ),
    ];
    for (code, limits, which) in cases {
        let error = stopped(code, limits);
        assert_eq!((error.code(), error.line()), ("template-limit", Some(2)), "{code}");
        assert!(error.message().contains(which), "{error}");
    }
}

#[test]
fn a_template_cannot_catch_a_limit() {
    let code = "#@ load('@ytt:assert', 'assert')\n#@ def f():\n#@ return assert.try_to(f)\n#@ end\na: #@ f()";
    assert_eq!(stopped(code, Limits::default()).code(), "template-limit");
}

/// ytt stops with an internal error here.
#[test]
fn a_caught_failure_leaves_no_half_built_fragment() {
    let code = "#@ load('@ytt:assert', 'assert')\n#@ def f():\nz: #@ fail('x')\n#@ end\n\
        ---\na: 1\nb: #@ assert.try_to(f)[1]\nc: 2\n";
    let output = snippet(code).evaluate(&Node::default(), &Limits::default()).unwrap();
    assert_eq!(output.documents, [node("wanted.yaml", "{a: 1, b: 'fail: x', c: 2}")]);
}

#[test]
fn one_program_runs_with_different_inputs() {
    let template =
        "#@ load('@ytt:data', 'data')\n#@ load('@host:context', 'site')\nat: #@ site.name + data.values.suffix\n";
    let program =
        program(&[("schema.yml", "#@data/values-schema\n---\nsuffix: ''\n"), ("t.yml", template)], Options::default());
    let run = |values: &str| {
        let modules = vec![super::HostModule {
            name: "@host:context",
            members: node("context", "site: {name: west}"),
            functions: &[],
        }];
        program.run(&Inputs { values: vec![node("values", values)], modules, ..Inputs::default() })
    };
    for (values, wanted) in [("suffix: '-1'", "at: west-1\n"), ("{}", "at: west\n")] {
        assert_eq!(yaml::to_string(&run(values).unwrap().documents[0], Dialect::Ytt), wanted);
    }
    let errors = run("\nsuffix: 1\nsufix: a").unwrap_err();
    let found: Vec<_> = errors.iter().map(|error| (error.code(), error.origin().to_string())).collect();
    assert_eq!(found, [("wrong-value-type", "values:2".to_owned()), ("unknown-value", "values:3".to_owned())]);
}

#[test]
fn the_errors_of_all_files_come_together() {
    let files =
        [("a.yml", "a: #@ 1 +\n"), ("b.yml", "b: 1\nb: 2\n"), ("c.star", "\nif True:\n"), ("d.yml", "d: #@ nothing\n")];
    let errors = program(&files, Options { reject_duplicate_keys: true, ..Options::default() })
        .run(&Inputs::default())
        .unwrap_err();
    let places: Vec<_> = errors.iter().map(|error| error.origin().to_string()).collect();
    assert_eq!(places, ["a.yml:1", "b.yml:2", "c.star:2", "d.yml:1"]);
}

#[test]
fn the_ends_of_the_integer_range_are_ordinary_operands() {
    let code = "a: #@ 'abc'[2:0:-2147483648]\nb: #@ '' * 2147483647\nc: #@ [] * 2147483647\n";
    let output = snippet(code).evaluate(&Node::default(), &Limits::default()).unwrap();
    assert_eq!(output.documents, [node("wanted.yaml", "{a: c, b: '', c: []}")]);
    assert_eq!(stopped("a: #@ 'ab'[-2147483648]", Limits::default()).code(), "template-failed");
}
