//! Functions that templates call, with Go's rules for what an argument may be.

use rustc_hash::FxHashMap;

use super::value::{Element, Kind, List, Map, Type, Value, types};
use super::{Result, Run, builtins};

/// It gets arguments that fit its parameters; a method gets its receiver before them.
pub(crate) type Body = fn(&mut Run, &[Value]) -> Result<Value>;

pub(crate) struct Function {
    /// All of its names, with spaces between.
    pub names: &'static str,
    pub(super) params: &'static [Param],
    /// The type of any further arguments.
    pub(super) rest: Option<Param>,
    pub(super) body: Body,
    pub(super) special: Special,
}

/// What the evaluator must know about a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    No,
    /// It stops at the first argument with this truth.
    StopsAt(bool),
    /// It chooses among its arguments by which are empty.
    Fallback,
}

pub(crate) const fn function(names: &'static str, params: &'static [Param], body: Body) -> Function {
    Function { names, params, rest: None, body, special: Special::No }
}

impl Function {
    pub const fn variadic(mut self, rest: Param) -> Self {
        self.rest = Some(rest);
        self
    }

    pub(super) const fn special(mut self, special: Special) -> Self {
        self.special = special;
        self
    }

    pub(super) fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Param {
    Any,
    Str,
    Int,
    Float,
    Bool,
    /// `map[string]interface {}`
    Dict,
    /// `[]interface {}`
    Slice,
    Of(&'static Type),
}

impl Param {
    pub(super) fn of(self) -> &'static Type {
        match self {
            Self::Any => &types::INTERFACE,
            Self::Str => &types::STRING,
            Self::Int => &types::INT,
            Self::Float => &types::FLOAT64,
            Self::Bool => &types::BOOL,
            Self::Dict => &types::MAP,
            Self::Slice => &types::SLICE,
            Self::Of(of) => of,
        }
    }

    /// The argument as the function gets it. Go converts nothing, not even an `int64` to an `int`.
    #[inline]
    pub(super) fn accept(self, value: Value) -> Result<Value> {
        match (self, value) {
            (Self::Any, Value::Missing) => Ok(Value::Nil),
            (Self::Any, value)
            | (Self::Str, value @ Value::Str(_))
            | (Self::Bool, value @ Value::Bool(_))
            | (Self::Float, value @ Value::Float(_)) => Ok(value),
            (Self::Dict, Value::Map(map)) if map.of().element == Element::Any => Ok(map.plain().into()),
            (Self::Slice, Value::List(list)) if list.of().element == Element::Any => Ok(list.into()),
            (Self::Dict, Value::Missing) => Ok(Map::of_type(&types::NIL_MAP).into()),
            (Self::Slice, Value::Missing) => Ok(List::new(&types::NIL_SLICE, Vec::new()).into()),
            (_, Value::Missing) => Err(format!("invalid value; expected {}", self.of().name).into()),
            (_, value) if value.of() == self.of() => Ok(value),
            (_, value) => {
                Err(format!("wrong type for value; expected {}; got {}", self.of().name, value.of().name).into())
            }
        }
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.of().kind, Kind::Int | Kind::Int64 | Kind::Uint32 | Kind::Uint64)
    }
}

/// The functions that a template may name.
pub(crate) struct Functions(FxHashMap<&'static [u8], &'static Function>);

impl Functions {
    /// Go's own and those of `tables`, of which a later one replaces an earlier one.
    pub fn new(tables: impl IntoIterator<Item = &'static [Function]>) -> Self {
        let all = [builtins::FUNCTIONS].into_iter().chain(tables).flatten();
        Self(all.flat_map(|function| function.names.split(' ').map(move |name| (name.as_bytes(), function))).collect())
    }

    pub(super) fn get(&self, name: &[u8]) -> Option<&'static Function> {
        self.0.get(name).copied()
    }

    /// Each name with its parameters and the type of any further ones, sorted.
    #[cfg(any(test, feature = "fuzzing"))]
    pub fn signatures(&self) -> Vec<(String, &'static [Param], Option<Param>)> {
        let all = self
            .0
            .iter()
            .map(|(name, function)| (String::from_utf8_lossy(name).into(), function.params, function.rest));
        let mut signatures: Vec<(String, _, _)> = all.collect();
        signatures.sort_by(|a, b| a.0.cmp(&b.0));
        signatures
    }
}
