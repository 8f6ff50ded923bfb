//! What valid text means, and where its parts are.

use super::{root, stream};
use crate::diagnostic::Origin;
use crate::yaml::{Duplicates, Node, ParseOptions, Value, parse_file, to_json};

fn json(text: &str) -> String {
    to_json(&root(text)).to_string()
}

fn place(origin: Origin) -> (u32, u32) {
    (origin.line, origin.column)
}

#[test]
fn scalars_resolve_as_in_kubernetes() {
    assert_eq!(json("[yes, Off, y, yEs, ~, Null, 'no']"), r#"[true,false,true,"yEs",null,null,"no"]"#);
    assert_eq!(json("[0644, 0o17, -0x1F, 0b11, 1_000, +7, 089]"), "[420,15,-31,3,1000,7,89.0]");
    assert_eq!(json("[1e3, .5, 2., 18446744073709551615]"), "[1000.0,0.5,2.0,18446744073709551615]");
    for text in ["1:30", "2031-04-05", "1.2.3", "1e999", "-inf", "0x", "0x+1", "._5", "=", "<<"] {
        assert_eq!(root(text).as_str(), Some(text));
    }
    assert_eq!(root("-.inf").value, Value::Float(f64::NEG_INFINITY));
}

#[test]
fn tags_set_the_type() {
    assert_eq!(json("[!!str 1, !!int '2', !!float 3, !own 4, !!binary aGk=, !!str ]"), r#"["1",2,3.0,"4","hi",""]"#);
    assert_eq!(json("%TAG !core! tag:yaml.org,2002:\n--- !core!int '5'"), "5");
}

#[test]
fn a_scalar_keeps_its_spelling_while_it_keeps_its_value() {
    for text in ["1.10", "0123", "yes", "1e3", "+5", "5000", "1.0"] {
        assert_eq!(root(text).scalar_text().unwrap(), text);
    }
    let mut node = root("1.10");
    node.value = Value::Float(1.2);
    assert_eq!(node.scalar_text().unwrap(), "1.2");
    node.value = Value::Null;
    assert_eq!(node.scalar_text(), None);
}

#[test]
fn own_keys_and_earlier_maps_win_a_merge() {
    let node = root("p: &p {a: 1, b: 1}\nq: &q {b: 2, c: 2, d: 2}\nr:\n  d: 3\n  <<: [*p, *q]\n  a: 3\n  '<<': 3");
    assert_eq!(to_json(node.get("r").unwrap()).to_string(), r#"{"d":3,"a":3,"b":1,"c":2,"<<":3}"#);
}

#[test]
fn repeated_keys_follow_the_policy() {
    let values = |duplicates| {
        let stream = stream("a: 1\nb: 2\n<<: {a: 3}\nb: 4", ParseOptions { duplicates, ..ParseOptions::default() });
        Node::list(stream.documents[0].root.children().cloned())
    };
    assert_eq!(values(Duplicates::LastWins), root("[3, 4]"));
    assert_eq!(values(Duplicates::Keep), root("[1, 2, 3, 4]"));
}

#[test]
fn keys_values_and_dashes_have_origins() {
    let node = root("top:\n  key:   value\nlist:\n- # why\n  a: 1\n-\n  -   b\nnone:");
    let entry = node.get("top").unwrap().as_map().unwrap().entry("key").unwrap();
    assert_eq!([place(entry.key.origin), place(entry.value.origin)], [(2, 3), (2, 10)]);
    let items = node.get("list").unwrap().as_list().unwrap();
    let inner = &items[1].as_list().unwrap()[0];
    assert_eq!([&items[0], &items[1], inner].map(|item| place(item.origin)), [(4, 1), (6, 1), (7, 3)]);
    assert_eq!(node.get("none").unwrap().origin.line, 8);
}

#[test]
fn a_literal_block_knows_where_its_text_starts() {
    let node = root("a: |\n\n   x\nb: >\n  y\nc:\n- |\n  z\nd: \"w\\n\"");
    let starts = |node: &Node| (node.origin.line, node.literal_origin().map(place));
    assert_eq!(starts(node.get("a").unwrap()), (2, Some((2, 4))));
    assert_eq!(starts(node.get("b").unwrap()), (5, None));
    assert_eq!(starts(&node.get("c").unwrap().as_list().unwrap()[0]), (7, Some((8, 3))));
    assert_eq!(starts(node.get("d").unwrap()), (9, None));
}

#[test]
fn empty_documents_are_kept_in_a_stream_but_not_in_a_file() {
    let text = "# head\na: 1\n---\n--- b\n...\n";
    let documents = stream(text, ParseOptions::default()).documents;
    let outline: Vec<_> = documents.iter().map(|each| (each.origin.line, each.explicit, each.root.is_null())).collect();
    assert_eq!(outline, [(2, false, false), (3, true, true), (4, true, false)]);
    assert_eq!(parse_file("a.yaml", text.as_bytes()).unwrap().len(), 2);
    assert!(stream("# only\n", ParseOptions::default()).documents.is_empty());
}

#[test]
fn comments_are_collected_on_request() {
    let text = "#one\r\na: 'x # no' #two\r\nb: | #unseen\r\n  # text\r\n #three\r\n";
    let comments = stream(text, ParseOptions { comments: true, ..ParseOptions::default() }).comments;
    let found: Vec<_> = comments.iter().map(|each| (place(each.origin), each.text.as_str(), each.trailing)).collect();
    assert_eq!(found, [((1, 1), "one", false), ((2, 13), "two", true), ((5, 2), "three", false)]);
    assert!(stream(text, ParseOptions::default()).comments.is_empty());
}

#[test]
fn ordinary_variation_is_accepted() {
    for (text, expected) in [
        ("\u{FEFF}a: |\r\n  x\r\n  y\r\n", r#"{"a":"x\ny\n"}"#),
        ("a: |\n  x", r#"{"a":"x"}"#),
        ("{\n\t\"a\":\"\\/\\ud83d\\ude00\"\n}", r#"{"a":"/😀"}"#),
        ("a:\n  b: [\n1,\n]\n  c: \"x\ny\"", r#"{"a":{"b":[1],"c":"x y"}}"#),
    ] {
        assert_eq!(json(text), expected, "{text:?}");
    }
}

#[test]
fn what_only_yaml_1_2_forbids_is_accepted() {
    for (text, expected) in [
        ("a: \"x\"#c\nb: [1]#c", r#"{"a":"x","b":[1]}"#),
        ("[apply, -f, -, cat -]", r#"["apply","-f","-","cat -"]"#),
        ("[C:, it's:]", r#"["C:","it's:"]"#),
        (r#""\\'s \'q\'""#, r#""\\'s 'q'""#),
        ("{a: C:, b: -}", r#"{"a":"C:","b":"-"}"#),
        ("a: |#c\n  x\n", r#"{"a":"x\n"}"#),
        ("a: &k b\n*k: c", r#"{"a":"b","b":"c"}"#),
        ("a: [b\n\tc]", r#"{"a":["b c"]}"#),
        ("---\n\u{FEFF}a: 1", r#"{"a":1}"#),
        ("a: {\n\tb: 1,\n\tc: 2,\n\t}", r#"{"a":{"b":1,"c":2}}"#),
    ] {
        assert_eq!(json(text), expected, "{text:?}");
    }
}

#[test]
fn a_construct_is_accepted_however_often_it_occurs() {
    let item = "- [-, C:, \"it\\'s\"#c\n\t, x]\n";
    let read = root(&item.repeat(5000));
    assert_eq!(read, Node::list(std::iter::repeat_n(root(r#"['-', 'C:', "it's", x]"#), 5000)));
    let last = read.children().last().unwrap().children().map(|item| place(item.origin));
    assert_eq!(last.collect::<Vec<_>>(), [(9999, 4), (9999, 7), (9999, 11), (10_000, 4)]);
}

#[test]
fn scalars_span_lines() {
    for (text, expected) in [
        ("a\n b\n\n c # d", "a b\nc"),
        ("'a  \n\n  it''s '", "a\nit's "),
        ("\"a \\\n  b\\x41\\u00e9\\t\n c\"", "a bAé\t c"),
        (">\n a\n b\n\n c\n  d\n e\n\n", "a b\nc\n d\ne\n"),
        ("|+\n\n a\n\n", "\na\n\n"),
        ("|2-\n   a\n  b\n", " a\nb"),
    ] {
        assert_eq!(root(text).as_str(), Some(expected), "{text:?}");
    }
}

#[test]
fn a_pair_in_a_list_is_a_map() {
    assert_eq!(json(r#"[a: 1, ? b, "c":2, <<: {d: 3}]"#), r#"[{"a":1},{"b":null},{"c":2},{"d":3}]"#);
}
