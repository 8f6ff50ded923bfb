//! The value tree that every stage reads and returns.
//!
//! Collections sit behind `Arc`, so a clone is cheap and an edit copies only the path to the change.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::notation::{Notation, Packed, Style};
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

/// Keeps its authored order and the origin of each key. Equality ignores order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Map {
    pub(super) entries: Vec<Entry>,
    /// Positions of the string keys of a large map, built on first use. Boxed, since most maps never need it.
    pub(super) positions: OnceLock<Box<FxHashMap<SmolStr, usize>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub key: Node,
    pub value: Node,
}

/// Where a value may go, from least to most restricted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

    pub fn is_collection(&self) -> bool {
        matches!(self.value, Value::List(_) | Value::Map(_))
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

    /// The items of a list or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        let entries = self.as_map().map_or(&[][..], |map| &map.entries);
        self.as_list().unwrap_or_default().iter().chain(entries.iter().map(|entry| &entry.value))
    }

    /// Where the text starts, for a string written as a `|` block: its line N is N-1 lines further down.
    pub fn literal_origin(&self) -> Option<Origin> {
        let (Notation::Literal { lines_below, column }, Value::Str(_)) = (self.notation.get(), &self.value) else {
            return None;
        };
        Some(Origin { line: self.origin.line + u32::from(lines_below), column: column.into(), ..self.origin })
    }

    pub fn style(&self) -> Style {
        match self.notation.get() {
            Notation::Styled(style) => style,
            Notation::Literal { .. } => Style::Quoted,
            Notation::Source(_) => Style::Usual,
        }
    }

    /// This replaces a number's spelling and a block's position.
    #[must_use]
    pub fn styled(self, style: Style) -> Self {
        Self { notation: Notation::Styled(style).into(), ..self }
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

    /// As `==`, without comparing a map that both share.
    pub fn is_or_equals(&self, other: &Self) -> bool {
        self.as_map().zip(other.as_map()).is_some_and(|(own, others)| std::ptr::eq(own, others)) || self == other
    }

    /// The tightest restriction on this node or anything below it.
    pub fn deepest_exposure(&self) -> Exposure {
        let of = |child: &Node| if child.is_collection() { child.deepest_exposure() } else { child.exposure };
        self.children().map(of).fold(self.exposure, Exposure::max)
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

    /// Such as `an integer`.
    pub fn type_with_article(&self) -> String {
        let article = match self.value {
            Value::Null => "",
            Value::Int(_) | Value::UInt(_) => "an ",
            _ => "a ",
        };
        format!("{article}{}", self.type_name())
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
