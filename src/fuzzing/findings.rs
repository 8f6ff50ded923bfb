//! Inputs with which a fuzz target once failed.

#[test]
fn field_paths_print_as_what_they_mean() {
    for input in [
        "$.\u{B}.S$",
        ".=/end\\ .a['b ']",
        "a[?(@.name==b\")].port",
        "$.$.a",
        ".{a}",
        "[?(@.a= ==b)]",
        r"a[?(@.b\=\=c?\(=='\\')]",
    ] {
        assert!(crate::resource::FieldPath::parse(input).is_ok(), "{input}");
        super::field_path(input.as_bytes());
    }
}
