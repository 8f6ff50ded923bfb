//! The value tree that every stage reads and returns.
//!
//! Collections sit behind `Arc`, so a clone is cheap and an edit copies only the path to the change.

use std::sync::Arc;

use smol_str::{SmolStr, ToSmolStr};

use super::notation::{Notation, Packed, Spelling};
use super::{Map, scalar};
use crate::diagnostic::Origin;

/// A value and the place where it was authored.
///
/// Equality compares values only, not origins or exposure.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub value: Value,
    pub origin: Origin,
    /// Covers everything below this node too.
    pub exposure: Exposure,
    pub(super) notation: Packed,
}

const _: () = assert!(size_of::<Node>() <= 40);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Only for integers above `i64::MAX`.
    UInt(u64),
    Float(f64),
    Str(SmolStr),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
}

/// Where a value may go, from least to most restricted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Exposure {
    #[default]
    Open,
    /// Named like a password, in params or values. It is hidden like a secret, but never changes what is written.
    Credential,
    /// May be written to a manifest, but never shown in a message, log or diff.
    Secret,
    /// May be neither written nor shown: only the cluster may know it.
    RuntimeOnly,
}

impl Node {
    pub fn new(value: impl Into<Value>, origin: Origin) -> Self {
        Self { value: value.into(), origin, exposure: Exposure::Open, notation: Packed::default() }
    }

    /// A scalar that remembers the text that it was resolved from.
    pub(super) fn spelled(value: Value, text: &str, origin: Origin) -> Self {
        let mut node = Self::new(value, origin);
        if node.as_str().is_none() && node.scalar_text().is_some_and(|usual| usual != text) {
            node.notation = Spelling::intern(text).map_or(Notation::Usual, Notation::Spelled).into();
        }
        node
    }

    /// A generated map.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        let mut map = Map::default();
        for (key, value) in entries {
            map.set(key, value);
        }
        map.into()
    }

    /// A generated list.
    pub fn list(items: impl IntoIterator<Item = impl Into<Node>>) -> Self {
        items.into_iter().map(Into::into).collect::<Vec<Node>>().into()
    }

    /// Another value with this node's origin and exposure.
    pub fn with_value(&self, value: impl Into<Value>) -> Self {
        Self { exposure: self.exposure, ..Self::new(value, self.origin) }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Node>> {
        match &mut self.value {
            Value::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(Arc::make_mut(map)),
            _ => None,
        }
    }

    /// This node as a map, which replaces any other value that it held.
    pub fn make_map(&mut self) -> &mut Map {
        match self.value {
            Value::Map(ref mut map) => Arc::make_mut(map),
            _ => {
                self.value = Map::default().into();
                self.make_map()
            }
        }
    }

    /// The value under `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.get(key)?;
        self.as_map_mut()?.get_mut(key)
    }

    /// The value under a chain of keys.
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, keys: &[&str]) -> Option<&str> {
        self.at(keys)?.as_str()
    }

    /// Sets the value under a chain of keys, making maps on the way.
    pub fn set_at(&mut self, keys: &[&str], value: Node) {
        *keys.iter().fold(self, |node, key| node.make_map().slot(key)) = value;
    }

    /// The items of a list or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        let entries = self.as_map().map(Map::entries).unwrap_or_default();
        self.as_list().unwrap_or_default().iter().chain(entries.iter().map(|entry| &entry.value))
    }

    /// The text of a string, number or boolean, as it was typed: `1.10` stays `1.10`.
    pub fn scalar_text(&self) -> Option<SmolStr> {
        if let Some(spelling) = self.spelling() {
            return Some(SmolStr::new_static(spelling));
        }
        match &self.value {
            Value::Str(text) => Some(text.clone()),
            Value::Bool(flag) => Some(flag.to_smolstr()),
            Value::Int(number) => Some(number.to_smolstr()),
            Value::UInt(number) => Some(number.to_smolstr()),
            Value::Float(number) => Some(number.to_smolstr()),
            Value::Null | Value::List(_) | Value::Map(_) => None,
        }
    }

    /// The authored text, unless `value` has since been given another meaning.
    fn spelling(&self) -> Option<&'static str> {
        let Notation::Spelled(spelling) = self.notation.get() else { return None };
        spelling.text().filter(|text| match (scalar::resolve(text), &self.value) {
            (Some(Value::Float(typed)), Value::Float(held)) => typed.to_bits() == held.to_bits(),
            (typed, held) => typed.as_ref() == Some(held),
        })
    }

    /// Where the text starts, for a string written as a `|` block: its line N is N-1 lines further down.
    pub fn literal_origin(&self) -> Option<Origin> {
        let (Notation::Literal { lines_below, column }, Value::Str(_)) = (self.notation.get(), &self.value) else {
            return None;
        };
        Some(Origin { line: self.origin.line + u32::from(lines_below), column: column.into(), ..self.origin })
    }

    /// Notes that this string is a `|` block whose text starts at its origin.
    pub(super) fn mark_literal(&mut self) {
        let column = u8::try_from(self.origin.column).unwrap_or(0);
        self.notation = Notation::Literal { lines_below: 0, column }.into();
    }

    /// Moves the origin to an indicator that comes before the value.
    pub(super) fn start_at(&mut self, indicator: Origin) {
        if let Notation::Literal { column, .. } = self.notation.get() {
            let lines_below = u8::try_from(self.origin.line.saturating_sub(indicator.line)).unwrap_or(0);
            self.notation = Notation::Literal { lines_below, column }.into();
        }
        self.origin = indicator;
    }

    /// The tightest restriction on this node or anything below it.
    pub fn deepest_exposure(&self) -> Exposure {
        self.children().map(Node::deepest_exposure).fold(self.exposure, Exposure::max)
    }

    /// What kind of value this is, for messages.
    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Int(_) | Value::UInt(_) => "integer",
            Value::Float(_) => "float",
            Value::Str(_) => "string",
            Value::List(_) => "list",
            Value::Map(_) => "map",
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Into<Value>> From<T> for Node {
    fn from(value: T) -> Self {
        Self::new(value, Origin::NONE)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl From<SmolStr> for Value {
    fn from(text: SmolStr) -> Self {
        Self::Str(text)
    }
}

impl From<Vec<Node>> for Value {
    fn from(items: Vec<Node>) -> Self {
        Self::List(Arc::new(items))
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(Arc::new(map))
    }
}
