//! One ordered value tree with origins, and the code that reads and writes it.
//!
//! # Origins
//!
//! A key has its own origin, a value that of its first character, and an item of a block list that
//! of its `-`. An alias stands where it was written; what is below it keeps the anchor's origins.
//!
//! A block scalar (`|`, `>`) stands at its first line of content, unless it is a list item. Only in
//! a `|` block are the lines of the text lines of the file: [`Node::literal_origin`] tells such a
//! block from any other string, and says where its text starts, in a list too.

pub(crate) mod binary;
mod dialect;
mod emit;
mod encoding;
mod faults;
mod flat;
mod json;
mod keys;
mod map;
mod node;
mod notation;
mod parse;
mod pasted;
mod quick;
mod quoting;
mod reader;
mod scalar;
mod scanner;
mod stream;
#[cfg(test)]
mod tests;
mod typed;

pub(crate) use dialect::Dialect;
pub(crate) use emit::{emit, to_string};
pub(crate) use encoding::{decode_text, is_utf16};
pub(crate) use flat::{Form, flatten, unflatten};
pub(crate) use json::{from_json, to_json};
pub(crate) use keys::Duplicates;
pub(crate) use node::{Entry, Exposure, Map, Node, Value};
pub(crate) use notation::Style;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use parse::assert_readers_agree;
pub(crate) use parse::{parse, parse_file, parse_last_wins};
pub(crate) use pasted::without_look_alikes;
pub(crate) use scalar::reads_as_string;
pub(crate) use stream::{Comment, ParseOptions, Stream};
pub(crate) use typed::{Located, Text, from_node};
