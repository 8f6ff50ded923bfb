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

/// With each of its numbers at its longest.
const LONGEST_RECORD: usize = 48;

/// How one tree is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Whole,
    /// Parts that are equal, origins included, come back as one that is shared, as those of a YAML alias are.
    Shared,
    /// The bytes do not depend on where the tree was written.
    WithoutOrigins,
}

/// The collections follow it, each after those that it holds. The last is the list of the trees.
#[derive(Serialize, Deserialize)]
struct Tables<'a> {
    #[serde(borrow)]
    texts: Vec<&'a str>,
    #[serde(borrow)]
    files: Vec<&'a str>,
}

/// A [`Record`] follows for each item, or for each key and value.
#[derive(Serialize, Deserialize)]
enum Collection {
    List(usize),
    Map(usize),
}

#[derive(Serialize, Deserialize)]
struct Record {
    value: FlatValue,
    /// A position among the files, a line and a column.
    origin: (Option<usize>, u32, u32),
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
    Str(usize),
    /// A position among the collections.
    Collection(usize),
}

#[derive(Serialize, Deserialize)]
enum FlatNotation {
    Usual,
    Packed(Packed),
    /// A position among the texts, since a source text's own number holds only in this process.
    Source(usize),
}

pub(crate) fn flatten<'n>(trees: impl IntoIterator<Item = (&'n Node, Form)>) -> Option<Vec<u8>> {
    let (mut writer, trees) = (Writer::default(), Vec::from_iter(trees));
    writer.collection(Collection::List(trees.len()), trees.into_iter(), Form::Whole)?;
    let files = writer.files.items.iter().map(FileName::as_str).collect();
    let mut bytes = postcard::to_allocvec(&Tables { texts: writer.texts.items, files }).ok()?;
    bytes.append(&mut writer.closed);
    Some(bytes)
}

pub(crate) fn unflatten(bytes: &[u8]) -> Option<Vec<Node>> {
    let (Tables { texts, files }, rest) = postcard::take_from_bytes(bytes).ok()?;
    let mut reader = Reader {
        texts: texts.into_iter().map(SmolStr::new).collect(),
        files: files.into_iter().map(FileName::new).collect(),
        collections: Vec::new(),
        rest,
    };
    while !reader.rest.is_empty() {
        let collection = reader.collection()?;
        reader.collections.push(collection);
    }
    Some(Node::from(reader.collections.pop()?).as_list()?.to_vec())
}

/// Numbers distinct items in the order in which they come.
struct Table<T> {
    items: Vec<T>,
    positions: FxHashMap<T, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), positions: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Table<T> {
    fn position(&mut self, item: T) -> usize {
        // Most nodes are in the file that came last.
        if self.items.last() == Some(&item) {
            return self.items.len() - 1;
        }
        *self.positions.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}

#[derive(Default)]
struct Writer<'n> {
    texts: Table<&'n str>,
    files: Table<FileName>,
    /// The bytes of the collections that are being written, the innermost last.
    open: Vec<u8>,
    closed: Vec<u8>,
    closed_count: usize,
    /// The position of each that may be shared, by its bytes.
    shared: FxHashMap<Vec<u8>, usize>,
}

impl<'n> Writer<'n> {
    fn write(&mut self, part: &impl Serialize) -> Option<()> {
        self.open.extend_from_slice(postcard::to_slice(part, &mut [0; LONGEST_RECORD]).ok()?);
        Some(())
    }

    fn collection(
        &mut self,
        header: Collection,
        mut parts: impl Iterator<Item = (&'n Node, Form)>,
        form: Form,
    ) -> Option<FlatValue> {
        let start = self.open.len();
        self.write(&header)?;
        parts.try_for_each(|(part, form)| self.node(part, form))?;
        let (bytes, is_shared) = (&self.open[start..], form == Form::Shared);
        let earlier = is_shared.then(|| self.shared.get(bytes).copied()).flatten();
        let position = earlier.unwrap_or(self.closed_count);
        if earlier.is_none() {
            self.shared.extend(is_shared.then(|| (bytes.to_vec(), position)));
            self.closed.extend_from_slice(bytes);
            self.closed_count += 1;
        }
        self.open.truncate(start);
        Some(FlatValue::Collection(position))
    }

    fn node(&mut self, node: &'n Node, form: Form) -> Option<()> {
        let value = match &node.value {
            Value::Null => FlatValue::Null,
            Value::Bool(flag) => FlatValue::Bool(*flag),
            Value::Int(number) => FlatValue::Int(*number),
            Value::UInt(number) => FlatValue::UInt(*number),
            Value::Float(number) => FlatValue::Float(*number),
            Value::Str(text) => FlatValue::Str(self.texts.position(text)),
            Value::List(items) => {
                self.collection(Collection::List(items.len()), items.iter().map(|item| (item, form)), form)?
            }
            Value::Map(map) => {
                let parts = map.entries().iter().flat_map(|entry| [(&entry.key, form), (&entry.value, form)]);
                self.collection(Collection::Map(map.len()), parts, form)?
            }
        };
        let notation = match node.notation.get() {
            _ if node.notation == Packed::default() => FlatNotation::Usual,
            Notation::Source(source) => FlatNotation::Source(self.texts.position(source.text()?)),
            _ => FlatNotation::Packed(node.notation),
        };
        let Origin { file, line, column } = if form == Form::WithoutOrigins { Origin::NONE } else { node.origin };
        let origin = (file.map(|file| self.files.position(file)), line, column);
        self.write(&Record { value, origin, exposure: node.exposure, notation })
    }
}

struct Reader<'b> {
    texts: Vec<SmolStr>,
    files: Vec<FileName>,
    collections: Vec<Value>,
    rest: &'b [u8],
}

impl<'b> Reader<'b> {
    fn read<T: Deserialize<'b>>(&mut self) -> Option<T> {
        let (part, rest) = postcard::take_from_bytes(self.rest).ok()?;
        self.rest = rest;
        Some(part)
    }

    fn collection(&mut self) -> Option<Value> {
        let entry = |reader: &mut Self| Some(Entry { key: reader.node()?, value: reader.node()? });
        Some(match self.read()? {
            Collection::List(length) => self.repeat(length, Self::node)?.into(),
            Collection::Map(length) => Map::from(self.repeat(length, entry)?).into(),
        })
    }

    fn repeat<T>(&mut self, count: usize, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut all = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            all.push(read(self)?);
        }
        Some(all)
    }

    fn node(&mut self) -> Option<Node> {
        let Record { value, origin: (file, line, column), exposure, notation } = self.read()?;
        let value = match value {
            FlatValue::Null => Value::Null,
            FlatValue::Bool(flag) => Value::Bool(flag),
            FlatValue::Int(number) => Value::Int(number),
            FlatValue::UInt(number) => Value::UInt(number),
            FlatValue::Float(number) => Value::Float(number),
            FlatValue::Str(position) => Value::Str(self.texts.get(position)?.clone()),
            FlatValue::Collection(position) => self.collections.get(position)?.clone(),
        };
        let notation = match notation {
            FlatNotation::Usual => Packed::default(),
            FlatNotation::Packed(packed) => packed,
            FlatNotation::Source(position) => Notation::Source(SourceText::intern(self.texts.get(position)?)?).into(),
        };
        let file = match file {
            Some(position) => Some(*self.files.get(position)?),
            None => None,
        };
        Some(Node { value, origin: Origin { file, line, column }, exposure, notation })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse_file;

    const TEXT: &str =
        "a: [1.10, 0x1f, ~, yes, 'a', 18446744073709551615, -7, .nan]\n2: |\n  a\n  b\nc: {}\nd:\n---\n- >\n  e\n";

    fn bytes(trees: &[Node], form: Form) -> Vec<u8> {
        flatten(trees.iter().map(|tree| (tree, form))).unwrap()
    }

    #[test]
    fn nothing_of_a_node_is_lost() {
        let mut trees = parse_file("a.yaml", TEXT.as_bytes()).unwrap();
        trees[0].set_at(&["e"], Node { exposure: Exposure::Secret, ..Node::new("a", Origin::of_file("b.yaml")) });
        for form in [Form::Whole, Form::Shared] {
            let again = unflatten(&bytes(&trees, form)).unwrap();
            assert_eq!(format!("{again:?}"), format!("{trees:?}"));
            assert_eq!(again[0].get("a").unwrap().children().next().unwrap().scalar_text().unwrap(), "1.10");
        }
    }

    #[test]
    fn equal_parts_are_shared_only_if_asked() {
        let part = |text: &str| Node::map([("a", Node::list([text]))]);
        let trees = [Node::list([part("x"), part("y"), part("x")])];
        let is_first = |form| {
            let again = unflatten(&bytes(&trees, form)).unwrap();
            assert_eq!(again, trees);
            let maps: Vec<_> = again[0].children().filter_map(Node::as_map).collect();
            maps.iter().map(|map| std::ptr::eq(*map, maps[0])).collect::<Vec<_>>()
        };
        assert_eq!([is_first(Form::Whole), is_first(Form::Shared)], [[true, false, false], [true, false, true]]);
    }

    #[test]
    fn without_origins_only_the_place_may_differ() {
        let of = |file: &str, text: &str| bytes(&parse_file(file, text.as_bytes()).unwrap(), Form::WithoutOrigins);
        assert_eq!(of("a.yaml", TEXT), of("b.yaml", &format!("# Moved down.\n{TEXT}")));
        assert_ne!(of("a.yaml", "1.10: a"), of("a.yaml", "1.1: a"));
        assert_ne!(of("a.yaml", "[[a], b]"), of("a.yaml", "[[a, b]]"));
    }
}
