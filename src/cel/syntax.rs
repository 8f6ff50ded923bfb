//! The tree of an expression.

use smol_str::SmolStr;

use super::library::Function;
use super::operators::Operator;
use super::value::Value;
use crate::go::regexp::Pattern;

pub(super) struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    /// The levels of the tree from here down.
    pub height: usize,
}

pub(super) enum Op {
    Literal(Value),
    /// The position among the declared variables, which those of the enclosing macros follow.
    Variable(usize),
    Select {
        field: Field,
        is_optional: bool,
    },
    Has(Field),
    /// `has` of a variable whose name has a dot, which is true unless the variable failed.
    HasVariable,
    Index {
        is_optional: bool,
    },
    /// For each item, whether it is written with `?`.
    List(Vec<bool>),
    /// The same for each entry. Keys and values alternate.
    Map(Vec<bool>),
    And,
    Or,
    Conditional,
    Not,
    Negate,
    Binary(Operator),
    Call(Function),
    /// `matches`, with a pattern that is a literal.
    Matches(Pattern),
    /// Its arguments are what it ranges over, perhaps a filter, and its body.
    Loop {
        kind: Macro,
        has_two_variables: bool,
    },
    /// `or`, and `orValue` if it unwraps.
    OptionalOr {
        unwraps: bool,
    },
    /// `optMap` if it wraps, else `optFlatMap`.
    OptionalMap {
        wraps: bool,
    },
}

pub(super) struct Field {
    pub name: SmolStr,
    /// The name in a CRD's schema, in which `a__dash__b` is `a-b` and `__if__` is `if`.
    pub unescaped: SmolStr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Macro {
    All,
    Exists,
    ExistsOne,
    Filter,
    List,
    Map,
    MapEntry,
    SortBy,
}

impl Field {
    pub fn new(name: &str) -> Self {
        let (mut unescaped, mut rest) = (String::new(), name);
        while let Some((before, after)) = rest.split_once("__") {
            let Some((word, after)) = after.split_once("__") else { break };
            unescaped.push_str(before);
            unescaped.push_str(match word {
                "underscores" => "__",
                "dot" => ".",
                "dash" => "-",
                "slash" => "/",
                keyword => keyword,
            });
            rest = after;
        }
        Self { name: name.into(), unescaped: (unescaped + rest).into() }
    }
}
