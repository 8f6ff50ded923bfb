//! Plain data that threads share, and from which each run makes values of its own.

use super::{List, Map, Str, Value, types};

#[derive(Clone, Debug)]
pub(crate) enum Frozen {
    Nil,
    Bool(bool),
    Float(f64),
    Str(Str),
    List(Vec<Frozen>),
    /// Sorted by key.
    Map(Vec<(Str, Frozen)>),
}

impl Frozen {
    /// `value` holds only what JSON can.
    pub fn new(value: &Value) -> Self {
        match value {
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Float(number) => Self::Float(*number),
            Value::Str(text) => Self::Str(text.clone()),
            Value::List(items) => Self::List(items.iter().map(Self::new).collect()),
            Value::Map(map) => {
                Self::Map(map.entries().iter().map(|(key, value)| (key.clone(), Self::new(value))).collect())
            }
            _ => Self::Nil,
        }
    }

    pub fn thaw(&self) -> Value {
        match self {
            Self::Nil => Value::Nil,
            Self::Bool(truth) => Value::Bool(*truth),
            Self::Float(number) => Value::Float(*number),
            Self::Str(text) => Value::Str(text.clone()),
            Self::List(items) => List::new(&types::SLICE, items.iter().map(Self::thaw).collect()).into(),
            Self::Map(entries) => {
                Map::from_sorted(&types::MAP, entries.iter().map(|(key, value)| (key.clone(), value.thaw())).collect())
                    .into()
            }
        }
    }
}
