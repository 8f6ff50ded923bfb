//! Trees as bytes that give back all of each node: its value, origin, exposure and notation.
//!
//! The format is this build's own, and has no version. Only a cache whose keys name the build may hold it.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::node::{Entry, Exposure, Map, Node, Value};
use super::notation::{Notation, Packed, SourceText};
use crate::diagnostic::{FileName, Origin};

/// One node. The records of its items, or of its keys and values, follow it.
#[derive(Serialize, Deserialize)]
struct Record {
    value: FlatValue,
    /// A position among the files, a line and a column.
    origin: (Option<u32>, u32, u32),
    exposure: Exposure,
    notation: FlatNotation,
}

#[derive(Serialize, Deserialize)]
enum FlatValue {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
    /// A position among the texts.
    Str(u32),
    List(usize),
    Map(usize),
}

#[derive(Serialize, Deserialize)]
enum FlatNotation {
    Usual,
    Packed(Packed),
    /// A position among the texts, since a source text's own number holds only in this process.
    Source(u32),
}

/// Each text is there once, since large manifests repeat most of theirs.
#[derive(Serialize, Deserialize)]
struct Tables<'a> {
    #[serde(borrow)]
    texts: Vec<&'a str>,
    #[serde(borrow)]
    files: Vec<&'a str>,
}

/// The bytes of some trees. Without `keeps_origins`, they do not depend on where the trees were written.
pub(crate) fn flatten<'n>(trees: impl IntoIterator<Item = &'n Node>, keeps_origins: bool) -> Option<Vec<u8>> {
    let mut writer = Writer { keeps_origins, texts: Table::default(), files: Table::default(), records: Vec::new() };
    trees.into_iter().try_for_each(|tree| writer.node(tree))?;
    let files = writer.files.items.iter().map(FileName::as_str).collect();
    let mut bytes = postcard::to_allocvec(&Tables { texts: writer.texts.items, files }).ok()?;
    bytes.append(&mut writer.records);
    Some(bytes)
}

/// `bytes` must be what [`flatten`] gave: their nesting is not checked.
pub(crate) fn unflatten(bytes: &[u8]) -> Option<Vec<Node>> {
    let (Tables { texts, files }, rest) = postcard::take_from_bytes(bytes).ok()?;
    let mut reader = Reader {
        texts: texts.into_iter().map(SmolStr::new).collect(),
        files: files.into_iter().map(FileName::new).collect(),
        rest,
    };
    let mut trees = Vec::new();
    while !reader.rest.is_empty() {
        trees.push(reader.node()?);
    }
    Some(trees)
}

/// Numbers distinct items in the order in which they come.
struct Table<T> {
    items: Vec<T>,
    positions: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), positions: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    fn position(&mut self, item: T) -> u32 {
        *self.positions.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }
}

struct Writer<'n> {
    keeps_origins: bool,
    texts: Table<&'n str>,
    files: Table<FileName>,
    records: Vec<u8>,
}

impl<'n> Writer<'n> {
    fn node(&mut self, node: &'n Node) -> Option<()> {
        let value = match &node.value {
            Value::Null => FlatValue::Null,
            Value::Bool(flag) => FlatValue::Bool(*flag),
            Value::Int(number) => FlatValue::Int(*number),
            Value::UInt(number) => FlatValue::UInt(*number),
            Value::Float(number) => FlatValue::Float(*number),
            Value::Str(text) => FlatValue::Str(self.texts.position(text)),
            Value::List(items) => FlatValue::List(items.len()),
            Value::Map(map) => FlatValue::Map(map.len()),
        };
        let notation = match node.notation.get() {
            _ if node.notation == Packed::default() => FlatNotation::Usual,
            Notation::Source(source) => FlatNotation::Source(self.texts.position(source.text()?)),
            _ => FlatNotation::Packed(node.notation),
        };
        let Origin { file, line, column } = if self.keeps_origins { node.origin } else { Origin::NONE };
        let origin = (file.map(|file| self.files.position(file)), line, column);
        let record = Record { value, origin, exposure: node.exposure, notation };
        self.records = postcard::to_extend(&record, std::mem::take(&mut self.records)).ok()?;
        match &node.value {
            Value::List(items) => items.iter().try_for_each(|item| self.node(item)),
            Value::Map(map) => {
                map.entries().iter().flat_map(|entry| [&entry.key, &entry.value]).try_for_each(|part| self.node(part))
            }
            _ => Some(()),
        }
    }
}

struct Reader<'b> {
    texts: Vec<SmolStr>,
    files: Vec<FileName>,
    rest: &'b [u8],
}

impl Reader<'_> {
    fn node(&mut self) -> Option<Node> {
        let (Record { value, origin: (file, line, column), exposure, notation }, rest) =
            postcard::take_from_bytes(self.rest).ok()?;
        self.rest = rest;
        let value = match value {
            FlatValue::Null => Value::Null,
            FlatValue::Bool(flag) => Value::Bool(flag),
            FlatValue::Int(number) => Value::Int(number),
            FlatValue::UInt(number) => Value::UInt(number),
            FlatValue::Float(number) => Value::Float(number),
            FlatValue::Str(position) => Value::Str(self.texts.get(position as usize)?.clone()),
            FlatValue::List(length) => self.repeat(length, Self::node)?.into(),
            FlatValue::Map(length) => {
                let entry = |reader: &mut Self| Some(Entry { key: reader.node()?, value: reader.node()? });
                Map::from(self.repeat(length, entry)?).into()
            }
        };
        let notation = match notation {
            FlatNotation::Usual => Packed::default(),
            FlatNotation::Packed(packed) => packed,
            FlatNotation::Source(position) => {
                Notation::Source(SourceText::intern(self.texts.get(position as usize)?)?).into()
            }
        };
        let file = match file {
            Some(position) => Some(*self.files.get(position as usize)?),
            None => None,
        };
        Some(Node { value, origin: Origin { file, line, column }, exposure, notation })
    }

    fn repeat<T>(&mut self, count: usize, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut all = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            all.push(read(self)?);
        }
        Some(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse_file;

    const TEXT: &str =
        "a: [1.10, 0x1f, ~, yes, 'a', 18446744073709551615, -7, .nan]\n2: |\n  a\n  b\nc: {}\nd:\n---\n- >\n  e\n";

    #[test]
    fn nothing_of_a_node_is_lost() {
        let mut trees = parse_file("a.yaml", TEXT.as_bytes()).unwrap();
        trees[0].set_at(&["e"], Node { exposure: Exposure::Secret, ..Node::new("a", Origin::of_file("b.yaml")) });
        let again = unflatten(&flatten(&trees, true).unwrap()).unwrap();
        assert_eq!(format!("{again:?}"), format!("{trees:?}"));
        assert_eq!(again[0].get("a").unwrap().children().next().unwrap().scalar_text().unwrap(), "1.10");
    }

    #[test]
    fn without_origins_only_the_place_may_differ() {
        let bytes = |file: &str, text: &str| flatten(&parse_file(file, text.as_bytes()).unwrap(), false).unwrap();
        assert_eq!(bytes("a.yaml", TEXT), bytes("b.yaml", &format!("# Moved down.\n{TEXT}")));
        assert_ne!(bytes("a.yaml", "1.10: a"), bytes("a.yaml", "1.1: a"));
        assert_ne!(bytes("a.yaml", "[[a], b]"), bytes("a.yaml", "[[a, b]]"));
    }
}
