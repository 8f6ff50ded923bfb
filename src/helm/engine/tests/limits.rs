//! Templates that would never end, or would take all memory or stack.

use super::{Counter, chart_of, render_with};
use crate::helm::engine::Dialect;

fn problem(text: &str) -> crate::diagnostic::Diagnostic {
    let rendered = render_with(&chart_of(&[("templates/a.yaml", text)]), "", Dialect::Helm4, &mut Counter(0), false);
    rendered.err().unwrap_or_else(|| panic!("{text} renders")).remove(0)
}

#[test]
fn a_runaway_template_stops_at_a_limit() {
    let (cycle, doubled) =
        ("{{ $d := dict }}{{ $_ := set $d `d` $d }}", "{{ $d := list 1 }}{{ range 60 }}{{ $d = list $d $d }}{{ end }}");
    let walks = ["$d", "toYaml $d", "toJson $d", "toToml (dict `d` $d)", "deepCopy $d", "printf `%d` $d"];
    let walked = [cycle, doubled].into_iter().flat_map(|value| walks.map(|walk| format!("{value}{{{{ {walk} }}}}")));
    let others = [
        "{{ define `a` }}{{ include `a` . }}{{ end }}{{ include `a` . }}",
        "{{ define `a` }}{{ template `a` . }}{{ end }}{{ template `a` . }}",
        "{{ tpl `{{ tpl . . }}` `{{ tpl . . }}` }}",
        "{{ range 99999 }}{{ range 99999 }}{{ end }}{{ end }}",
        "{{ $s := `ab` }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ repeat 2000000000 `abcd` }}",
        "{{ indent 2000000000 `a` }}",
        "{{ until 2000000000 }}",
        "{{ randAlpha 2000000000 }}",
        "{{ $s := repeat 99999 `a` }}{{ replace `a` $s $s }}",
        "{{ $s := repeat 99999 `a` }}{{ regexReplaceAll `a` $s $s }}",
        "{{ fromJson (repeat 99999 `[`) }}",
    ];
    for text in walked.chain(others.map(String::from)) {
        let problem = problem(&text);
        assert_eq!(
            (problem.code(), problem.0.origin.to_string().as_str()),
            ("template-limit", "chart/templates/a.yaml:1"),
            "{text}"
        );
        assert!(problem.0.notes.len() < 20);
    }
}

#[test]
fn depth_does_not_overflow_the_stack() {
    assert!(problem(&format!("{{{{ {}1 }}}}", "(".repeat(100_000))).0.message.contains("nested deeper"));
    assert!(problem(&"{{ if 1 }}".repeat(100_000)).0.message.contains("nested deeper"));
    assert_eq!(
        problem("{{ $l := list }}{{ range 200000 }}{{ $l = list $l }}{{ end }}{{ fail `freed` }}").0.message,
        "freed"
    );
    let deep = format!(
        "{{{{ define `a` }}}}{{{{ {}include `a` .{} }}}}{{{{ end }}}}{{{{ include `a` . }}}}",
        "not (".repeat(140),
        ")".repeat(140)
    );
    assert_eq!(problem(&deep).code(), "template-limit");
}
