//! Asks real helm about generated charts. `HELM_TEST_SEEDS=1..50` runs more of them.

use std::fmt::Write;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::generator::Generator;
use super::{Counter, chart_of, render_with};
use crate::helm::engine::{Dialect, Output};
use crate::source::Memory;

const CASES: usize = 1000;
/// Each case that fails takes a helm process of its own.
const FAILING_CASES: usize = 12;

fn seeds() -> std::ops::Range<u64> {
    let given = std::env::var("HELM_TEST_SEEDS").unwrap_or_else(|_| "1..2".to_owned());
    let (first, end) = given.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// Those whose helm is on PATH. In CI, both must be.
fn dialects() -> impl Iterator<Item = (Dialect, &'static str)> {
    [(Dialect::Helm4, "helm"), (Dialect::Helm3, "helm3")].into_iter().filter(|(dialect, program)| {
        let version = Command::new(program).args(["version", "--short"]).output();
        let is_there = version.is_ok_and(|version| version.stdout.starts_with(dialect.version().as_bytes()));
        if !is_there {
            let message = format!("`{program}` {} is not on PATH; scripts/test installs it\n", dialect.version());
            assert!(std::env::var_os("CI").is_none(), "{message}");
            std::io::Write::write_all(&mut std::io::stderr(), format!("SKIPPED: {message}").as_bytes()).unwrap();
        }
        is_there
    })
}

/// YAML takes U+2028 for a line break, even in quotes.
fn json_text(values: &Json) -> String {
    values.to_string().replace('\u{2028}', "\\u2028")
}

fn ask(program: &str, files: &Memory, values: &Json) -> Result<String, String> {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files.0.iter().chain([(&"given.json".to_owned(), &json_text(values))]) {
        std::fs::create_dir_all(directory.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let mut helm = Command::new(program);
    let answer = helm
        .args(["template", "shop", "./chart", "-n", "web", "-f", "given.json"])
        .env("TZ", "UTC")
        .current_dir(&directory)
        .output()
        .unwrap();
    if answer.status.success() {
        Ok(String::from_utf8(answer.stdout).unwrap())
    } else {
        Err(String::from_utf8_lossy(&answer.stderr).into())
    }
}

fn ours(files: &Memory, values: &Json, dialect: Dialect) -> Option<Output> {
    render_with(files, &json_text(values), dialect, &mut Counter(0), false).ok()
}

/// The lines that start with `# =`, which are all that the generated charts say.
fn answers(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("# =")).collect()
}

fn texts(output: &Output) -> String {
    output.documents.iter().map(|document| format!("{}\n", document.text)).collect()
}

fn chart_of_cases<'a>(cases: impl IntoIterator<Item = &'a String>) -> Memory {
    let mut text = String::new();
    for (number, case) in cases.into_iter().enumerate() {
        writeln!(text, "{{{{ define `{number}` }}}}{{{{ $x := 1 }}}}{{{{ with `dot` }}}}{case}{{{{ end }}}}{{{{ end }}}}# ={{{{ include `{number}` . | b64enc }}}}").unwrap();
    }
    chart_of(&[("templates/cases.yaml", &text)])
}

fn decoded(answer: &str) -> String {
    BASE64_STANDARD.decode(answer).unwrap().escape_ascii().to_string()
}

/// The words of a syntax error, and U+2028 as a line break in YAML that is read. docs/helm-engine.md lists them.
fn is_known_difference(case: &str, ours: &str, theirs: &str) -> bool {
    let both_say = |word: &str| [ours, theirs].iter().all(|text| text.to_lowercase().contains(word));
    let has_line_separator = case.contains('\u{2028}') || theirs.contains(r"\xe2\x80\xa8");
    let is_yaml_syntax = both_say("error") && (ours.contains("YAML") || theirs.contains("YAML"));
    (case.contains("fromYaml") && (is_yaml_syntax || has_line_separator))
        || (case.contains("fromToml") && both_say("toml:"))
}

#[test]
fn generated_templates_print_what_helm_prints() {
    let mut differences = Vec::new();
    for ((dialect, program), seed) in dialects().flat_map(|helm| seeds().map(move |seed| (helm, seed))) {
        let mut generator = Generator::new(seed * 2 + dialect as u64, dialect);
        let (values, mut passing, mut failing) = (generator.values(), Vec::new(), Vec::new());
        let loaded = crate::helm::engine::parse_values("given.json", json_text(&values).as_bytes(), dialect).unwrap();
        for case in (0..CASES).map(|_| generator.template(2)) {
            match super::render_values(&chart_of_cases([&case]), &loaded, dialect, &mut Counter(0), false) {
                Ok(output) if output.effects.is_empty() => passing.push((case, decoded(answers(&texts(&output))[0]))),
                Ok(_) => {}
                Err(_) => failing.push(case),
            }
        }
        assert!(passing.len() > CASES / 2 && failing.len() > FAILING_CASES);
        let theirs = loop {
            match ask(program, &chart_of_cases(passing.iter().map(|(case, _)| case)), &values) {
                Ok(theirs) => break theirs,
                Err(error) => {
                    let number = error.split("include `").nth(1).and_then(|rest| rest.split('`').next()?.parse().ok());
                    differences.push(format!("{program} refuses {}\n{error}", passing.remove(number.expect(&error)).0));
                }
            }
        };
        assert_eq!(answers(&theirs).len(), passing.len());
        for ((case, ours), theirs) in passing.iter().zip(answers(&theirs).into_iter().map(decoded)) {
            if *ours != theirs && !is_known_difference(case, ours, &theirs) {
                differences.push(format!("{program}, seed {seed}: {case}\n  ours: {ours}\n  helm: {theirs}"));
            }
        }
        let accepted =
            failing.iter().take(FAILING_CASES).filter(|case| ask(program, &chart_of_cases([*case]), &values).is_ok());
        differences.extend(accepted.map(|case| format!("{program} accepts {case}")));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Values with few keys, so that the layers often meet.
fn layer(generator: &mut Generator, levels: usize) -> Json {
    let entry = |_| {
        let value = match generator.below(if levels == 0 { 4 } else { 8 }) {
            0 => Json::Null,
            1 => (generator.below(2) == 0).into(),
            2 | 3 => generator.below(1000).into(),
            _ => layer(generator, levels - 1),
        };
        (generator.pick(&["a", "b", "on", "global", "exports"]), value)
    };
    (0..4).map(entry).collect()
}

/// A layer with values for the subcharts too.
fn nested_layer(generator: &mut Generator, levels: usize) -> Json {
    let mut values = layer(generator, 2);
    for key in ["one", "two", "other"] {
        if levels > 0 && generator.below(2) == 0 {
            values[key] = nested_layer(generator, levels - 1);
        }
    }
    values
}

fn add_chart(generator: &mut Generator, files: &mut Memory, directory: &str, levels: usize) {
    let mut dependencies = Vec::new();
    for name in ["one", "two"].into_iter().filter(|_| levels > 0) {
        add_chart(generator, files, &format!("{directory}/charts/{name}"), levels - 1);
        let alias = if name == "one" { generator.pick(&["", "other"]) } else { "" };
        let imports =
            [json!([]), json!(["a"]), json!([{"child": "b", "parent": "a.b"}, {"child": "a", "parent": "."}])];
        if generator.below(5) > 0 {
            dependencies.push(json!({
                "name": name, "alias": alias, "version": generator.pick(&["1.x", "1.x", "1.x", "2.x"]), "import-values": imports[generator.below(3)],
                "condition": generator.pick(&["", "on", "a.on,two.on", "other.a"]), "tags": [generator.pick(&["up", "down", "unset"])],
            }));
        }
    }
    let name = directory.rsplit('/').next();
    let metadata =
        json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "appVersion": 1.10, "dependencies": dependencies});
    files.0.insert(format!("{directory}/Chart.yaml"), metadata.to_string());
    files.0.insert(format!("{directory}/values.yaml"), nested_layer(generator, levels).to_string());
    files.0.insert(
        format!("{directory}/templates/all.yaml"),
        "# ={{ .Template.Name }} {{ toJson .Values }} {{ toJson .Chart }}".to_owned(),
    );
}

#[test]
fn generated_subcharts_get_the_values_that_helm_gives_them() {
    for ((dialect, program), seed) in dialects().flat_map(|helm| seeds().map(move |seed| (helm, seed))) {
        let (mut generator, mut files, mut dependencies) =
            (Generator::new(seed, dialect), Memory::default(), Vec::new());
        let mut values = json!({"global": layer(&mut generator, 2), "tags": {"up": true, "down": false}});
        for name in (0..25).map(|number| format!("case{number}")) {
            add_chart(&mut generator, &mut files, &format!("chart/charts/{name}"), 2);
            values[&name] = nested_layer(&mut generator, 2);
            dependencies.push(json!({"name": name, "version": "1.0.0"}));
        }
        files.0.insert(
            "chart/Chart.yaml".to_owned(),
            json!({"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": dependencies}).to_string(),
        );
        let (ours, theirs) = (texts(&ours(&files, &values, dialect).unwrap()), ask(program, &files, &values).unwrap());
        assert!(
            answers(&theirs).len() > 50 && answers(&theirs).len() == answers(&ours).len(),
            "{program}, seed {seed}"
        );
        answers(&ours)
            .iter()
            .zip(answers(&theirs))
            .for_each(|(ours, theirs)| assert_eq!(*ours, theirs, "{program}, seed {seed}"));
    }
}
