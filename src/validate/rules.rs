//! What one level of a schema requires of a value.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::crd_rule::CrdRule;
use super::formats::Format;
use super::keywords::Keywords;
use crate::diagnostic::Diagnostic;
use crate::yaml::{Node, Value};

/// A default that holds itself, through a reference, is cut off here.
pub(super) const DEEPEST_DEFAULT: usize = 16;
/// A chain of `$ref`s that is this long is taken for a loop.
pub(super) const MAX_REFERENCE_CHAIN: usize = 32;

/// `S` is the schema of a field or an item.
pub(super) struct Rules<S> {
    /// The component that describes the value.
    pub reference: Option<SmolStr>,
    /// Whether `reference` is all that it says.
    pub is_alias: bool,
    /// Empty for any type.
    pub types: Vec<&'static str>,
    pub format: Option<Format>,
    pub nullable: bool,
    pub default: Option<Node>,
    /// The strings that it may be. Empty for any.
    pub options: Vec<Json>,
    pub fields: FxHashMap<SmolStr, S>,
    pub other_fields: OtherFields<S>,
    pub required: Vec<SmolStr>,
    /// Whether a required field must also differ from the zero value of its Go type.
    pub refuses_zero: bool,
    pub items: Option<S>,
    /// The fields that tell the items of a list apart; none if the whole item does.
    pub list_keys: Option<Vec<SmolStr>>,
    pub role: Role,
    pub limits: Option<Result<Keywords, Diagnostic>>,
    /// The error is a warning, for a rule that we cannot compile.
    pub crd_rules: Vec<Result<CrdRule, Diagnostic>>,
}

/// What holds for the fields that a schema does not name.
pub(super) enum OtherFields<S> {
    Free,
    Unknown,
    Like(S),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// It has `apiVersion`, `kind` and `metadata`, whatever the schema says.
    EmbeddedResource,
    /// Its labels and annotations are checked like a resource's.
    PodTemplate,
    /// If it is a map, `reference` describes it, but the server drops unknown fields without a word.
    LooselyRead,
}

impl<S> Default for Rules<S> {
    fn default() -> Self {
        Self {
            reference: None,
            is_alias: false,
            types: Vec::new(),
            format: None,
            nullable: false,
            default: None,
            options: Vec::new(),
            fields: FxHashMap::default(),
            other_fields: OtherFields::Free,
            required: Vec::new(),
            refuses_zero: false,
            items: None,
            list_keys: None,
            role: Role::Plain,
            limits: None,
            crd_rules: Vec::new(),
        }
    }
}

impl<S> Rules<S> {
    pub fn admits_type_of(&self, node: &Node) -> bool {
        let admits = |name: &&str| match (&node.value, *name) {
            (Value::Str(_), "string") | (Value::Map(_), "object") | (Value::List(_), "array") => true,
            (Value::Bool(_), "boolean") | (Value::Int(_) | Value::UInt(_), "integer" | "number") => true,
            (Value::Float(number), "number") => number.is_finite(),
            // On the way to JSON, 2.0 becomes 2.
            (Value::Float(number), "integer") => number.fract() == 0.0,
            _ => false,
        };
        self.types.is_empty() || self.types.iter().any(admits)
    }

    pub fn shape_of(&self, field: &str) -> Option<&S> {
        match &self.other_fields {
            OtherFields::Like(shape) => self.fields.get(field).or(Some(shape)),
            OtherFields::Free | OtherFields::Unknown => self.fields.get(field),
        }
    }
}
