//! Tests of reading and writing, from text to text.

mod faults;
mod quick;
mod random;
mod reading;
mod writing;

use super::{Node, ParseOptions, Stream, parse};

fn stream(text: &str, options: ParseOptions) -> Stream {
    parse("a.yaml".into(), text, options).unwrap_or_else(|fault| panic!("{text:?}: {fault}"))
}

fn root(text: &str) -> Node {
    stream(text, ParseOptions::default()).documents.remove(0).root
}
