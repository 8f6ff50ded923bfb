//! Go's types, as far as a template can tell them apart.

use super::{List, Str, Value};
use crate::gotemplate::Function;

pub(crate) struct Type {
    /// As `%T` prints it.
    pub name: &'static str,
    pub kind: Kind,
    /// What a map or slice holds.
    pub element: Element,
    /// A nil map or slice is empty, but is `null` in JSON.
    pub is_nil: bool,
    pub methods: &'static [Function],
    /// The `String` method of an integer type.
    pub text: Option<fn(i64) -> String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Invalid,
    Bool,
    Int,
    Int64,
    Uint8,
    Uint32,
    Uint64,
    Float64,
    Complex128,
    String,
    Slice,
    Map,
    Struct,
    Ptr,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Int64 => "int64",
            Self::Uint8 => "uint8",
            Self::Uint32 => "uint32",
            Self::Uint64 => "uint64",
            Self::Float64 => "float64",
            Self::Complex128 => "complex128",
            Self::String => "string",
            Self::Slice => "slice",
            Self::Map => "map",
            Self::Struct => "struct",
            Self::Ptr => "ptr",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Any,
    String,
    Bytes,
    Other,
}

impl Element {
    /// What a missing key reads as.
    pub(in crate::gotemplate) fn zero(self) -> Value {
        match self {
            Self::String => Value::Str(Str::EMPTY),
            Self::Bytes => Value::Bytes(Str::EMPTY),
            Self::Any | Self::Other => Value::Nil,
        }
    }
}

impl Type {
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, element: Element::Other, is_nil: false, methods: &[], text: None }
    }

    pub const fn holding(self, element: Element) -> Self {
        Self { element, ..self }
    }

    pub const fn nil(self) -> Self {
        Self { is_nil: true, ..self }
    }

    pub const fn with_methods(self, methods: &'static [Function]) -> Self {
        Self { methods, ..self }
    }

    pub const fn with_text(self, text: fn(i64) -> String) -> Self {
        Self { text: Some(text), ..self }
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.kind, Kind::Uint8 | Kind::Uint32 | Kind::Uint64)
    }

    /// A slice of this type.
    pub fn list(&'static self, items: impl IntoIterator<Item = impl Into<Value>>) -> Value {
        List::new(self, items.into_iter().map(Into::into).collect()).into()
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.name == other.name
    }
}

pub(crate) static INTERFACE: Type = Type::new("interface {}", Kind::Invalid);
pub(crate) static BOOL: Type = Type::new("bool", Kind::Bool);
pub(crate) static INT: Type = Type::new("int", Kind::Int);
pub(crate) static INT64: Type = Type::new("int64", Kind::Int64);
pub(crate) static UINT8: Type = Type::new("uint8", Kind::Uint8);
pub(crate) static UINT32: Type = Type::new("uint32", Kind::Uint32);
pub(crate) static UINT64: Type = Type::new("uint64", Kind::Uint64);
pub(crate) static FLOAT64: Type = Type::new("float64", Kind::Float64);
pub(crate) static COMPLEX128: Type = Type::new("complex128", Kind::Complex128);
pub(crate) static STRING: Type = Type::new("string", Kind::String);
pub(crate) static BYTES: Type = Type::new("[]uint8", Kind::Slice);
pub(crate) static SLICE: Type = Type::new("[]interface {}", Kind::Slice).holding(Element::Any);
pub(crate) static NIL_SLICE: Type = Type::new("[]interface {}", Kind::Slice).holding(Element::Any).nil();
pub(crate) static STRINGS: Type = Type::new("[]string", Kind::Slice).holding(Element::String);
pub(crate) static NIL_STRINGS: Type = Type::new("[]string", Kind::Slice).holding(Element::String).nil();
pub(crate) static MAP: Type = Type::new("map[string]interface {}", Kind::Map).holding(Element::Any);
pub(crate) static NIL_MAP: Type = Type::new("map[string]interface {}", Kind::Map).holding(Element::Any).nil();
pub(crate) static STRING_MAP: Type = Type::new("map[string]string", Kind::Map).holding(Element::String);
pub(crate) static NIL_STRING_MAP: Type = Type::new("map[string]string", Kind::Map).holding(Element::String).nil();
