//! A serde deserializer for a tree, keeping track of the path to each node.

use std::cell::RefCell;
use std::fmt::Write;
use std::{iter, slice};

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::fields::{WANTS_NODE, hand_over};
use super::problem::{Findings, Problem, Site};
use crate::diagnostic::{Origin, listed};
use crate::yaml::node::{Entry, Exposure, Node, Value};

type Names = &'static [&'static str];

/// A node and its path from the root.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    node: &'a Node,
    parent: Option<&'a Cursor<'a>>,
    step: Step<'a>,
    findings: &'a RefCell<Findings>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Root,
    Item(usize),
    ValueOf(&'a Node),
    Key,
}

impl<'a> Cursor<'a> {
    pub fn root(node: &'a Node, findings: &'a RefCell<Findings>) -> Self {
        Self { node, parent: None, step: Step::Root, findings }
    }

    fn child(&'a self, node: &'a Node, step: Step<'a>) -> Self {
        Self { node, parent: Some(self), step, findings: self.findings }
    }

    pub fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Problem> {
        self.recording(seed.deserialize(self))
    }

    /// Records a problem against this node, unless a deeper node has it already.
    fn recording<T>(self, result: Result<T, Problem>) -> Result<T, Problem> {
        result.map_err(|problem| {
            if !matches!(problem, Problem::Recorded) {
                self.findings.borrow_mut().record(&self.site(), problem);
            }
            Problem::Recorded
        })
    }

    fn lineage(&self) -> impl Iterator<Item = &Cursor<'a>> {
        iter::successors(Some(self), |cursor| cursor.parent)
    }

    fn exposure(&self) -> Exposure {
        self.lineage().map(|cursor| cursor.node.exposure).max().unwrap_or_default()
    }

    fn site(&self) -> Site<'a> {
        let mut path = String::new();
        for cursor in self.lineage().collect::<Vec<_>>().into_iter().rev() {
            let dot = if path.is_empty() { "" } else { "." };
            let _ = match cursor.step {
                Step::Root => Ok(()),
                Step::Item(position) => write!(path, "[{position}]"),
                Step::ValueOf(key) => write!(path, "{dot}{}", key.scalar_text().unwrap_or_default()),
                Step::Key => write!(path, "{dot}{}", cursor.node.scalar_text().unwrap_or_default()),
            };
        }
        // A collection starts below its key, so the error points at the key, which the user will recognize.
        let own = match (self.step, &self.node.value) {
            (Step::ValueOf(key), Value::List(_) | Value::Map(_)) if key.origin.file == self.node.origin.file => {
                key.origin
            }
            _ => Origin::NONE,
        };
        let origin = self.lineage().fold(own, |origin, cursor| origin.or(cursor.node.origin));
        Site { node: self.node, path, origin, exposure: self.exposure() }
    }

    fn is_left_out(&self, node: &Node) -> bool {
        self.findings.borrow().is_faulty(node)
    }

    fn entries(&self) -> Result<&'a [Entry], Problem> {
        match &self.node.value {
            Value::Map(map) => Ok(map.entries()),
            Value::Null => Ok(&[]),
            _ => expected("a map"),
        }
    }

    /// Records each key that is none of the `known` ones, which leaves it out from then on.
    fn check_keys(&self, entries: &[Entry], known: Names) {
        for Entry { key, .. } in entries {
            if !key.scalar_text().is_some_and(|name| known.contains(&name.as_str())) {
                self.findings.borrow_mut().unknown_field(&self.site(), key, known);
            }
        }
    }

    fn integer<T: TryFrom<i128>>(self, least: i128, most: i128) -> Result<T, Problem> {
        let number = match self.node.value {
            Value::Int(number) => i128::from(number),
            Value::UInt(number) => i128::from(number),
            _ => return expected("an integer"),
        };
        T::try_from(number).map_err(|_| Problem::WrongValue(format!("an integer from {least} to {most}")))
    }
}

fn expected<T>(what: &str) -> Result<T, Problem> {
    Err(Problem::WrongType(what.to_owned()))
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            visitor.$visit(self.integer(<$type>::MIN.into(), <$type>::MAX.into())?)
        }
    )*};
}

macro_rules! same_as {
    ($target:ident: $($method:ident($($ignored:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value, Problem> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Cursor<'_> {
    type Error = Problem;

    integers!(deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32);
    integers!(deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32);
    integers!(deserialize_i64 visit_i64 i64, deserialize_u64 visit_u64 u64);
    same_as!(deserialize_f64: deserialize_f32());
    same_as!(deserialize_str: deserialize_string(), deserialize_char(), deserialize_identifier());
    same_as!(deserialize_seq: deserialize_tuple(usize), deserialize_tuple_struct(&'static str, usize));
    same_as!(deserialize_any: deserialize_bytes(), deserialize_byte_buf());
    same_as!(deserialize_any: deserialize_unit(), deserialize_unit_struct(&'static str));

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match &self.node.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Int(number) => visitor.visit_i64(*number),
            Value::UInt(number) => visitor.visit_u64(*number),
            Value::Float(number) => visitor.visit_f64(*number),
            Value::Str(text) => visitor.visit_str(text),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.node.as_bool().map_or_else(|| expected("a boolean"), |flag| visitor.visit_bool(flag))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.node.value {
            Value::Int(_) | Value::UInt(_) | Value::Float(_) => self.deserialize_any(visitor),
            _ => expected("a number"),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        // A key is a name whatever it looks like: `80`, `on`.
        match (self.node.scalar_text(), &self.node.value, self.step) {
            (Some(text), Value::Str(_), _) | (Some(text), _, Step::Key) => visitor.visit_str(&text),
            _ => expected("a string"),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Problem> {
        if name == WANTS_NODE {
            let mut node = self.node.clone();
            node.exposure = self.exposure();
            hand_over(node);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let items = match &self.node.value {
            Value::List(items) => items.as_slice(),
            Value::Null => &[],
            _ => return expected("a list"),
        };
        visitor.visit_seq(Items { list: self, rest: items.iter().enumerate() })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_map(Entries { map: self, rest: self.entries()?.iter(), current: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, fields: Names, visitor: V) -> Result<V::Value, Problem> {
        self.check_keys(self.entries()?, fields);
        self.deserialize_map(visitor)
    }

    /// A choice is its name, or a map with that name as its only key.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: Names, visitor: V) -> Result<V::Value, Problem> {
        let choices = || listed(variants.iter().map(|name| format!("`{name}`")));
        if let Some(name) = self.node.scalar_text() {
            return visitor.visit_enum(StrDeserializer::new(&name));
        }
        let Some(map) = self.node.as_map() else { return expected(&format!("one of {}", choices())) };
        self.check_keys(map.entries(), variants);
        let mut known = map.entries().iter().filter(|entry| !self.is_left_out(&entry.key));
        match (known.next(), known.next()) {
            (Some(entry), None) if !self.is_left_out(&entry.value) => visitor.visit_enum(Choice { map: self, entry }),
            (Some(_), None) => Err(Problem::Consequence),
            (None, _) if !map.is_empty() => Err(Problem::Consequence),
            _ => Err(Problem::WrongValue(format!("a map with exactly one of {}", choices()))),
        }
    }
}

struct Items<'a> {
    list: Cursor<'a>,
    rest: iter::Enumerate<slice::Iter<'a, Node>>,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Problem;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        let next = self.rest.find(|(_, item)| !self.list.is_left_out(item));
        next.map(|(position, item)| self.list.child(item, Step::Item(position)).read(seed)).transpose()
    }
}

struct Entries<'a> {
    map: Cursor<'a>,
    rest: slice::Iter<'a, Entry>,
    current: Option<&'a Entry>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Problem;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        self.current = self.rest.find(|entry| !self.map.is_left_out(&entry.key) && !self.map.is_left_out(&entry.value));
        self.current.map(|entry| self.map.child(&entry.key, Step::Key).read(seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Problem> {
        let entry = self.current.ok_or_else(|| Problem::Other("a value was read before its key".to_owned()))?;
        self.map.child(&entry.value, Step::ValueOf(&entry.key)).read(seed)
    }
}

struct Choice<'a> {
    map: Cursor<'a>,
    entry: &'a Entry,
}

impl Choice<'_> {
    fn content<T>(&self, read: impl FnOnce(Cursor) -> Result<T, Problem>) -> Result<T, Problem> {
        let content = self.map.child(&self.entry.value, Step::ValueOf(&self.entry.key));
        content.recording(read(content))
    }
}

impl<'de> EnumAccess<'de> for Choice<'_> {
    type Error = Problem;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Problem> {
        Ok((self.map.child(&self.entry.key, Step::Key).read(seed)?, self))
    }
}

impl<'de> VariantAccess<'de> for Choice<'_> {
    type Error = Problem;

    fn unit_variant(self) -> Result<(), Problem> {
        self.content(|content| if content.node.is_null() { Ok(()) } else { expected("empty") })
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Problem> {
        self.content(|content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Problem> {
        self.content(|content| content.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value, Problem> {
        self.content(|content| content.deserialize_struct("", fields, visitor))
    }
}
