//! Each rule fails on a small source that breaks it.

use std::collections::BTreeMap;

const TABLE: &str = "\
| `src/` | Job | May use |
|---|---|---|
| `base` | | |
| `left/`, `right/` | | the above |
| `named` | | `left` |
| `cli/` | | the above but `right` |";

/// The violations of a crate with the table's modules, all empty but for `files`.
fn check(files: &[(&str, &str)]) -> Vec<String> {
    check_with(TABLE, files)
}

fn check_with(document: &str, files: &[(&str, &str)]) -> Vec<String> {
    let empty = ["base.rs", "left/mod.rs", "right/mod.rs", "named.rs", "cli/mod.rs"].map(|file| (file, ""));
    let root = ("lib.rs", "mod base; mod left; mod right; mod named; mod cli; pub use cli::Exit;");
    let all = empty.iter().chain([&root]).chain(files).map(|(file, text)| ((*file).to_owned(), (*text).to_owned()));
    super::rules::violations(document, &all.collect::<BTreeMap<_, _>>())
}

#[test]
fn the_table_lists_exactly_the_modules() {
    assert_eq!(
        check(&[("lib.rs", "mod base; mod left; mod right; mod cli; mod extra;"), ("extra.rs", "")]),
        ["src/extra.rs:1: `extra` is not in the table", "ARCHITECTURE.md:5: there is no module `named`"]
    );
}

#[test]
fn an_upward_path_is_found_however_it_is_written() {
    for text in [
        "use crate::cli::Exit;",
        "use crate::{base, cli::{self as top}};",
        "use super::cli::*;",
        "use crate::Exit;",
        "fn f() -> Vec<crate::cli::Exit> {}",
        "fn f() { println!(\"{}\", (1, &super::cli::NAME)); }",
        "macro_rules! m { () => { $crate::cli::run() } }",
        "mod inner { use super::super::cli::Exit; }",
        "#[cfg(not(test))] use crate::cli::Exit;",
    ] {
        assert_eq!(check(&[("base.rs", &format!("\n{text}"))]), ["src/base.rs:2: `base` may not use `cli`"], "{text}");
    }
}

#[test]
fn the_row_and_its_last_cell_bound_what_a_module_uses() {
    for (file, own) in [("left/mod.rs", "left"), ("named.rs", "named"), ("cli/mod.rs", "cli")] {
        let found = check(&[(file, "use crate::{base::A, left::B, right::C};")]);
        assert_eq!(found, [format!("src/{file}:1: `{own}` may not use `right`")]);
    }
}

#[test]
fn a_circle_is_followed_through_reexports() {
    let parent = ("left/mod.rs", "mod a; mod b; pub use self::{a::A, b::B as Renamed}; pub struct Shared;");
    let a = ("left/a.rs", "use super::{Renamed, Shared};");
    assert_eq!(check(&[parent, a, ("left/b.rs", "")]), [""; 0]);
    assert_eq!(
        check(&[parent, a, ("left/b.rs", "use crate::left;\nfn f(_: left::A) {}")]),
        [
            "src/left/a.rs:1: circle through `super::Renamed` of left/b.rs",
            "src/left/b.rs:2: circle through `left::A` of left/a.rs"
        ]
    );
    let user = format!("{} fn f(_: A) {{}}", parent.1);
    assert_eq!(check(&[("left/mod.rs", &user), a, ("left/b.rs", "")]), [""; 0]);
}

#[test]
fn a_listed_circle_may_neither_grow_nor_stay_listed_once_it_is_gone() {
    let document = format!("{TABLE}\n\n| Files that import each other |\n|---|\n| `left/a.rs`, `left/b.rs` |");
    let with = |b, c| {
        let (parent, a) = (("left/mod.rs", "mod a; mod b; mod c;"), ("left/a.rs", "use super::b::B;"));
        check_with(&document, &[parent, a, ("left/b.rs", b), ("left/c.rs", c)])
    };
    assert_eq!(with("use super::a::A;", ""), [""; 0]);
    assert_eq!(with("use super::c::C;", "use super::a::A;").len(), 2);
    assert_eq!(with("", "")[0], "ARCHITECTURE.md:10: left/a.rs is in no circle");
}

#[test]
fn only_the_outer_modules_read_the_clock() {
    for call in ["SystemTime::now()", "SystemTime::UNIX_EPOCH.elapsed()", "dbg!(jiff::Zoned::now())"] {
        let text = format!("fn f() {{ {call}; Instant::now(); }}");
        assert_eq!(check(&[("base.rs", &text), ("cli/mod.rs", &text)]), ["src/base.rs:1: reads the clock"]);
    }
}

#[test]
fn a_file_has_at_most_500_lines() {
    let (full, over) = ("\n".repeat(500), "\n".repeat(501));
    assert_eq!(check(&[("base.rs", &full), ("named.rs", &over)]), ["src/named.rs:501: over 500 lines"]);
}

#[test]
fn test_code_is_left_out() {
    let text = "#[cfg(test)] mod tests; #[cfg(all(test, unix))] use crate::cli::Exit;
                impl A { #[cfg(test)] fn f() { SystemTime::now(); } }";
    assert_eq!(check(&[("base.rs", text), ("base/tests.rs", "use crate::cli::Exit;")]), [""; 0]);
}
