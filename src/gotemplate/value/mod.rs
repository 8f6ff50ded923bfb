//! Go's values. They belong to one run on one thread, since a template can change a map.

mod collections;
mod frozen;
mod object;
mod string;
pub(crate) mod types;

use std::borrow::Cow;
use std::rc::Rc;

pub(crate) use collections::{Entry, List, Map};
pub(crate) use frozen::Frozen;
pub(crate) use object::{Field, Object, Record};
pub(crate) use string::Str;
pub(crate) use types::{Element, Kind, Type};

use super::{Budget, Result};

#[derive(Clone)]
pub(crate) enum Value {
    /// What a pipeline makes of nil. A field of it is missing too, while a field of nil is an error.
    Missing,
    Nil,
    Bool(bool),
    /// The bits of any integer type.
    Int(i64, &'static Type),
    Float(f64),
    Complex(f64, f64),
    Str(Str),
    Bytes(Str),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

impl Value {
    pub fn int(number: i64) -> Self {
        Self::Int(number, &types::INT)
    }

    pub fn int64(number: i64) -> Self {
        Self::Int(number, &types::INT64)
    }

    pub fn byte(byte: u8) -> Self {
        Self::Int(byte.into(), &types::UINT8)
    }

    pub fn of(&self) -> &'static Type {
        match self {
            Self::Missing | Self::Nil => &types::INTERFACE,
            Self::Bool(_) => &types::BOOL,
            Self::Int(_, of) => of,
            Self::Float(_) => &types::FLOAT64,
            Self::Complex(..) => &types::COMPLEX128,
            Self::Str(_) => &types::STRING,
            Self::Bytes(_) => &types::BYTES,
            Self::List(list) => list.of(),
            Self::Map(map) => map.of(),
            Self::Object(object) => object.of(),
        }
    }

    /// As `%T` prints it.
    pub fn type_name(&self) -> &'static str {
        if self.is_nil() { "<nil>" } else { self.of().name }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    /// Whether `if` takes it for true, and Sprig for not empty.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Int(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
            Self::Str(text) | Self::Bytes(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.is_empty(),
            Self::Object(_) => true,
        }
    }

    /// An argument that was declared a string.
    pub fn str(&self) -> &Str {
        static EMPTY: Str = Str::EMPTY;
        if let Self::Str(text) = self { text } else { &EMPTY }
    }

    /// An argument that was declared an integer.
    pub fn integer(&self) -> i64 {
        if let Self::Int(number, _) = self { *number } else { 0 }
    }

    /// An argument that was declared a map.
    pub fn map(&self) -> Map {
        if let Self::Map(map) = self { map.clone() } else { Map::new() }
    }

    /// The number in an integer of any type.
    pub fn wide(&self) -> Option<i128> {
        match self {
            Self::Int(bits, of) if of.is_unsigned() => Some((*bits as u64).into()),
            Self::Int(number, _) => Some((*number).into()),
            _ => None,
        }
    }

    /// The items of a slice of any type.
    pub fn items(&self) -> Option<Cow<'_, [Self]>> {
        match self {
            Self::List(list) => Some(Cow::Borrowed(list)),
            Self::Bytes(bytes) => Some(bytes.iter().copied().map(Self::byte).collect()),
            _ => None,
        }
    }

    /// The bytes that a function has allocated for this result, leaving out what it holds.
    #[inline]
    pub(super) fn unshared_size(&self) -> usize {
        match self {
            Self::Str(text) | Self::Bytes(text) => text.unshared_size(),
            Self::List(list) => list.unshared_size(),
            Self::Map(map) => map.unshared_size(),
            _ => 0,
        }
    }

    /// About the bytes that a function goes over when it reads this argument once.
    #[inline]
    pub(super) fn extent(&self) -> usize {
        match self {
            Self::Str(text) => text.len(),
            Self::Bytes(bytes) => bytes.len() * 4,
            Self::List(list) => list.len() * 4,
            Self::Map(map) => map.len(),
            _ => 0,
        }
    }

    /// Go's `reflect.DeepEqual`.
    pub fn deep_equals(&self, other: &Self, budget: &Budget, depth: usize) -> Result<bool> {
        budget.visit(depth, 0)?;
        if self.of() != other.of() || self.of().is_nil != other.of().is_nil {
            return Ok(false);
        }
        let all = |pairs: &mut dyn Iterator<Item = (&Self, &Self)>| {
            pairs
                .map(|(a, b)| a.deep_equals(b, budget, depth + 1))
                .find(|equal| !matches!(equal, Ok(true)))
                .unwrap_or(Ok(true))
        };
        Ok(match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a, _), Self::Int(b, _)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Complex(a, b), Self::Complex(c, d)) => a == c && b == d,
            (Self::Str(a), Self::Str(b)) | (Self::Bytes(a), Self::Bytes(b)) => budget.scan(a.len()).map(|()| a == b)?,
            (Self::List(a), Self::List(b)) => a.len() == b.len() && all(&mut a.iter().zip(b.iter()))?,
            (Self::Map(a), Self::Map(b)) if a.identity() == b.identity() => true,
            (Self::Map(a), Self::Map(b)) => {
                let (a, b) = (a.entries(), b.entries());
                a.iter().map(|entry| &entry.0).eq(b.iter().map(|entry| &entry.0))
                    && all(&mut a.iter().zip(b.iter()).map(|(a, b)| (&a.1, &b.1)))?
            }
            (Self::Object(a), Self::Object(b)) => {
                a.text() == b.text()
                    && all(&mut a.fields()?.iter().zip(b.fields()?).map(|(a, b)| (&a.value, &b.value)))?
            }
            _ => true,
        })
    }

    /// A copy that shares no map with this value.
    pub fn deep_copy(&self, budget: &Budget, depth: usize) -> Result<Self> {
        budget.visit(depth, 0)?;
        let copy = match self {
            Self::List(list) => {
                let mut items = list.to_vec();
                for item in &mut items {
                    *item = item.deep_copy(budget, depth + 1)?;
                }
                List::new(list.of(), items).into()
            }
            Self::Map(map) => {
                let mut entries = map.snapshot();
                for (_, value) in entries.iter_mut().filter(|entry| matches!(entry.1, Self::List(_) | Self::Map(_))) {
                    *value = value.deep_copy(budget, depth + 1)?;
                }
                Map::from_sorted(map.of(), entries).into()
            }
            _ => self.clone(),
        };
        budget.allocate(copy.unshared_size())?;
        Ok(copy)
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Bool, f64 => Float, Str => Str, &str => Str, String => Str, &[u8] => Str, Vec<u8> => Str);
conversions!(List => List, Map => Map);

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Self::List(List::new(&types::SLICE, items))
    }
}
