//! The bytes of each dialect, and that a manifest reads back as the value that was written.

use super::random::Random;
use super::root;
use crate::yaml::{Dialect, Node, parse_file, to_string};

/// The ytt and manifest forms, without their final line break.
fn both(node: impl Into<Node>) -> [String; 2] {
    let node = node.into();
    [Dialect::Ytt, Dialect::Manifest].map(|dialect| to_string(&node, dialect).strip_suffix('\n').unwrap().to_owned())
}

#[test]
fn the_layout_is_shared() {
    let text = "a:\n  b: null\n  c: []\nd:\n- e: 1\n  f:\n  - - {}\n    - true\n- |-\n  x\n\n  y\n? |-\n  k\n  l\n: - m\n80: |2+\n   z\n";
    assert_eq!(both(root(&format!("{text}\n"))), [text, text]);
    let (long_key, long_line) = ("k".repeat(129), "word ".repeat(50) + "end");
    assert_eq!(both(Node::map([(&*long_key, (&*long_line).into())]))[0], format!("? {long_key}\n: {long_line}"));
}

#[test]
fn strings_get_the_lightest_quoting_that_keeps_them() {
    for text in ["a:b", "a#b", "-a", "it's", "é", "10.0.0.1", "500m", "1.2.3"] {
        assert_eq!(both(text), [text, text]);
    }
    for text in ["a: b", "a #b", "a:", "- a", "*", "@a", " a", "---", "{a}"] {
        assert_eq!(both(text), [(); 2].map(|()| format!("'{text}'")));
    }
    for text in ["", "y", "~", "1e3", "0o14", "1_000", "1:30", "2031-04-05", "a\tb", "a \nb", "a\r\n", "\ta\n"] {
        assert_eq!(both(text), [(); 2].map(|()| format!("{text:?}")));
    }
}

#[test]
fn manifests_also_quote_what_other_readers_would_resolve() {
    for text in ["=", "<<", "yEs", "1e999", "0x_", "80:80", "2031-13-45", "2031-04-05 10:00:00 -5", "-.nan"] {
        assert_eq!(both(text), [text.to_owned(), format!("\"{text}\"")]);
    }
}

#[test]
fn manifests_keep_tabs_and_emoji_readable() {
    assert_eq!(both("all:\n\tmake\n"), [r#""all:\n\tmake\n""#, "|\n  all:\n  \tmake"]);
    assert_eq!(both("ok 😀"), [r#""ok \U0001F600""#, "ok 😀"]);
    assert_eq!(both("a\u{2028}b"), ["'a\u{2028}  b'", r#""a\Lb""#]);
}

#[test]
fn floats_stay_floats_in_a_manifest() {
    assert_eq!(both(2.0), ["2", "2.0"]);
    assert_eq!(both(0.0001), ["0.0001", "0.0001"]);
    assert_eq!(both(1_500_000.0), ["1.5e+06", "1500000.0"]);
    assert_eq!(both(1e21), ["1e+21", "1.0e+21"]);
    assert_eq!(both(-1e-5), ["-1e-05", "-1.0e-05"]);
    assert_eq!(both(f64::NAN), [".nan", ".nan"]);
}

#[test]
fn any_manifest_reads_back_unchanged() {
    let mut random = Random(0x5EED);
    for _ in 0..3000 {
        let nodes = [random.node(3), random.node(1)];
        let text = nodes.each_ref().map(|node| to_string(node, Dialect::Manifest)).join("---\n");
        assert_eq!(parse_file("a.yaml", text.as_bytes()).as_deref(), Ok(&nodes[..]), "{text:?}");
    }
}
