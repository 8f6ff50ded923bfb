//! Each kind of invalid text gets a line, a cause and a hint, and never shows a value.

use super::{root, stream};
use crate::Diagnostic;
use crate::limits::NESTING;
use crate::yaml::{Dialect, ParseOptions, parse, to_string};

fn fault(text: &str) -> Diagnostic {
    parse("a.yaml".into(), text, ParseOptions { authored: true, ..ParseOptions::default() }).expect_err(text)
}

#[test]
fn each_fault_is_located_and_explained() {
    for (text, code, line, words) in [
        ("a:\n\tb: hunter2", "yaml-syntax", 2, "spaces, not tabs"),
        ("a: 1\nb: hunter2: x", "yaml-syntax", 2, "quote a value that holds `: `"),
        ("a: 1\nb: @hunter2", "yaml-syntax", 2, "in quotes"),
        ("a: 1\nb: %hunter2", "yaml-syntax", 2, "in quotes"),
        ("a: 1\nb:hunter2\nc: 3", "yaml-syntax", 2, "space after the colon"),
        ("a: 1\nb: \"hunter2\nc: 3", "yaml-syntax", 2, "closing quote"),
        ("a: 1\nb: 'hunter'2", "yaml-syntax", 2, "quote the whole value"),
        ("a: 1\nb: \"\\hunter2\"", "yaml-syntax", 2, "double the backslash"),
        ("a: 1\nb: [hunter2,\n", "yaml-syntax", 2, "brackets"),
        ("a: 1\nb: ['hunter2'\n  'x']", "yaml-syntax", 3, "comma"),
        ("a: 1\nb: [hunter2,,]", "yaml-syntax", 2, "remove the comma"),
        ("a: 1\nb: |hunter2", "yaml-syntax", 2, "next line"),
        ("a: 1\nb: hunter2\0\nc: 1", "yaml-syntax", 2, "control character"),
        ("a: 1\nb: !hunter2!x", "yaml-syntax", 2, "in quotes"),
        ("a: 1\n: hunter2", "yaml-syntax", 2, "no key"),
        ("a:\n    b: 'hunter2'\n  c: 1", "yaml-syntax", 3, "same column"),
        ("  a: 'hunter2'\nb: 1", "yaml-syntax", 2, "indentation"),
        ("a: 1\n<<<<<<< HEAD\nb: hunter2\n=======\nb: 3\n>>>>>>> x", "yaml-syntax", 2, "merge conflict"),
        ("a: 1\n{{- if .Values.hunter2 }}\nb: 1\n{{- end }}", "yaml-syntax", 2, "Helm"),
        ("a: 1\nb: {{ .Values.hunter2 }}-web", "invalid-key", 2, "Helm"),
        ("a: 1\nb: {{ .Values.hunter2 }}", "invalid-key", 2, "Helm"),
        ("```yaml\na: hunter2\n```", "yaml-syntax", 1, "code fence"),
        ("a: 1\nb\u{FF1A}hunter2\nc: 1", "yaml-syntax", 2, "full-width colon"),
        ("a:\u{A0}hunter2\nb: 1", "yaml-syntax", 1, "no-break"),
        ("a: 1\nb:\u{A0}hunter2\nc: 1", "yaml-syntax", 2, "no-break"),
        ("a:\u{A0}hunter2\nb:\u{A0}1", "yaml-syntax", 1, "no-break"),
        ("a:\n  b:\u{A0}hunter2", "yaml-syntax", 2, "no-break"),
        ("a:\n\u{A0}\u{A0}b: hunter2", "yaml-syntax", 2, "no-break"),
        ("a:\n  -\u{2003}hunter2", "yaml-syntax", 2, "no-break"),
        ("a:\n- b:\u{A0}hunter2", "yaml-syntax", 2, "no-break"),
        ("a:\n \u{A0}- hunter2", "yaml-syntax", 2, "no-break"),
        ("a: |\n  ```\nb: 'hunter'2", "yaml-syntax", 3, "quote the whole value"),
        ("a: 1\nb\u{200B}: hunter2", "yaml-syntax", 2, "invisible"),
        ("a: hunter2\nb: 1\n'a': 2", "duplicate-key", 3, "`a`\n  note: it is first set here (a.yaml:1)"),
        ("<<: {a: 1}\na: hunter2\na: 2", "duplicate-key", 3, "(a.yaml:2)"),
        ("a: 1\nb: *hunter2", "yaml-alias", 2, "quote a value that starts with `*`"),
        ("a: &base 1\nb: *bsae", "yaml-alias", 2, "did you mean `*base`"),
        ("a: &x 1\n---\nb: *x", "yaml-alias", 3, "in this document"),
        ("a: &x\n  b: *x", "yaml-alias", 2, "contains itself"),
        ("a: 1\n<<: hunter2", "yaml-merge", 2, "of type string"),
        ("a: 1\nb: !!int hunter2", "yaml-tag", 2, "`!!int`"),
        ("a: 1\nb: !!binary hunter2", "yaml-tag", 2, "base64"),
    ] {
        let fault = fault(text);
        let shown = fault.to_string();
        assert_eq!((fault.code(), fault.line()), (code, Some(line)), "{text:?}: {shown}");
        assert!(fault.hint().is_some() && shown.contains(words) && !shown.contains("hunter"), "{text:?}: {shown}");
    }
}

#[test]
fn a_no_break_space_in_text_is_kept() {
    let text = "a: Note:\u{A0}10\u{A0}km\nb: [10\u{A0}km, '\u{A0}x']\nc: |\n  \u{A0}d:\u{A0}e\n";
    let read = stream(text, ParseOptions { authored: true, ..ParseOptions::default() }).documents.remove(0).root;
    let wanted =
        serde_json::json!({"a": "Note:\u{A0}10\u{A0}km", "b": ["10\u{A0}km", "\u{A0}x"], "c": "\u{A0}d:\u{A0}e\n"});
    assert_eq!(crate::yaml::to_json(&read), wanted);
    for text in ["- a\u{A0}", "- \u{3000}段落", "{a: \u{3000}段落}"] {
        let authored = stream(text, ParseOptions { authored: true, ..ParseOptions::default() });
        assert_eq!(authored.documents[0].root, root(text));
    }
}

#[test]
fn a_duplicate_is_found_in_a_large_map() {
    let keys: String = (0..100).map(|number| format!("{number}: x\n")).collect();
    assert_eq!(fault(&format!("{keys}0x10: x")).line(), Some(101));
}

#[test]
fn nesting_is_bounded_through_aliases_too() {
    let nested = |depth: usize, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    let deepest = root(&nested(NESTING.get(), "x"));
    assert_eq!(root(&to_string(&deepest, Dialect::Manifest)), deepest);
    let stacked = format!("a: &a {}\nb: {}", nested(NESTING.get() / 2, "x"), nested(NESTING.get() / 2, "*a"));
    for text in [nested(NESTING.get() + 1, "x"), "- ".repeat(10_000), stacked] {
        assert!(fault(&text).message().contains("limit of 200 levels"));
    }
}

#[test]
fn alias_expansion_is_bounded() {
    let doubling = |level: usize| format!("- &n{} [*n{level}, *n{level}]\n", level + 1);
    let fault = fault(&format!("- &n0 x\n{}", (0..64).map(doubling).collect::<String>()));
    assert_eq!((fault.code(), fault.line()), ("yaml-limit", Some(20)));
}

#[test]
fn strict_mode_wants_doubtful_scalars_quoted() {
    let strict = ParseOptions { strict: true, ..ParseOptions::default() };
    let accepted = "{a: [true, -12, 1.5e3, word, 'two words', !!int 0x1], b: }";
    assert_eq!(stream(accepted, strict).documents[0].root, root(accepted));
    for text in ["yes", "null", "0644", "1_000", ".5", "two words", "a:b", "a---b", "2031-04-05"] {
        assert_eq!(parse("a.yaml".into(), text, strict).unwrap_err().code(), "yaml-strict", "{text}");
    }
}
