//! What can be wrong with typed configuration, and the words for it. They never show a value.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::de::{Expected, Unexpected};

use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use crate::yaml::node::{Exposure, Node, Value};

#[derive(Debug)]
pub(super) enum Problem {
    /// Holds what was expected, such as "a list".
    WrongType(String),
    WrongValue(String),
    Missing(&'static str),
    UnknownChoice(&'static [&'static str]),
    Other(String),
    /// Follows from a problem below the node that is among the findings.
    Consequence,
    /// Already among the findings.
    Recorded,
}

impl serde::de::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Other(message.to_string())
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::WrongType(expected.to_string())
    }

    fn invalid_value(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::WrongValue(expected.to_string())
    }

    fn unknown_variant(_: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownChoice(known)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Problem {}

/// The node that a problem is about.
pub(super) struct Site<'a> {
    pub node: &'a Node,
    /// Empty for the root.
    pub path: String,
    pub origin: Origin,
    pub exposure: Exposure,
}

impl Site<'_> {
    fn subject(&self) -> String {
        if self.path.is_empty() { "the value".to_owned() } else { format!("`{}`", self.path) }
    }

    fn within(&self) -> String {
        if self.path.is_empty() { String::new() } else { format!(" in `{}`", self.path) }
    }
}

/// What all passes have found. Later passes leave out the nodes at fault, to get past them.
#[derive(Default)]
pub(super) struct Findings {
    unknown_fields: Vec<Diagnostic>,
    others: Vec<Diagnostic>,
    faulty: FxHashSet<*const Node>,
}

impl Findings {
    pub fn is_faulty(&self, node: &Node) -> bool {
        self.faulty.contains(&std::ptr::from_ref(node))
    }

    fn has_fault_below(&self, node: &Node) -> bool {
        node.children().any(|child| self.is_faulty(child) || self.has_fault_below(child))
    }

    pub fn unknown_field(&mut self, map: &Site, key: &Node, known: &[&str]) {
        if self.faulty.insert(key) {
            let name = key.scalar_text().unwrap_or_else(|| key.type_name().into());
            let message = format!("unknown field `{name}`{}", map.within());
            let diagnostic = Diagnostic::error(Code::UnknownField, key.origin.or(map.origin), message);
            self.unknown_fields.push(diagnostic.with_hint(suggest(&name, known.iter().copied())));
        }
    }

    pub fn record(&mut self, site: &Site, problem: Problem) {
        self.faulty.insert(site.node);
        let (subject, found) = (site.subject(), site.node.type_with_article());
        let (code, message, hint) = match problem {
            // These only result from skipping a node that has been reported already.
            Problem::Recorded | Problem::Consequence => return,
            Problem::Missing(field) if site.node.get(field).is_some_and(|value| self.is_faulty(value)) => return,
            Problem::Other(_) | Problem::WrongValue(_) if self.has_fault_below(site.node) => return,
            Problem::Missing(field) => {
                (Code::MissingField, format!("missing field `{field}`{}", site.within()), format!("add `{field}:`"))
            }
            Problem::WrongType(expected) => {
                let message = format!("{subject} must be {expected}, but is {found}");
                (Code::WrongType, message, type_hint(&expected, site.node))
            }
            Problem::WrongValue(expected) => {
                (Code::InvalidValue, format!("{subject} must be {expected}"), format!("change it to {expected}"))
            }
            Problem::UnknownChoice(known) => {
                let word = site.node.scalar_text().filter(|_| site.exposure == Exposure::Open);
                let shown = word.as_ref().map_or_else(|| "this value".to_owned(), |word| format!("`{word}`"));
                let hint = suggest(&word.unwrap_or_default(), known.iter().copied());
                (Code::InvalidValue, format!("{subject} cannot be {shown}"), hint)
            }
            Problem::Other(cause) => {
                (Code::InvalidValue, format!("{subject} is invalid: {cause}"), format!("correct {subject}"))
            }
        };
        self.others.push(Diagnostic::error(code, site.origin, message).with_hint(hint));
    }

    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        self.unknown_fields.sort_by_key(|diagnostic| diagnostic.origin().line);
        self.unknown_fields.append(&mut self.others);
        self.unknown_fields
    }
}

fn type_hint(expected: &str, found: &Node) -> String {
    match (expected, &found.value) {
        (_, Value::Null) => "give it a value, or remove it".to_owned(),
        ("a string", Value::Bool(_) | Value::Int(_) | Value::UInt(_) | Value::Float(_)) => {
            "put it in quotes".to_owned()
        }
        ("a list", _) => "start each item with `- `, or put the items in `[ ]`".to_owned(),
        ("a map", _) => "write `key: value` pairs, with a space after each colon".to_owned(),
        ("a boolean", _) => "write `true` or `false`, without quotes".to_owned(),
        ("an integer" | "a number", Value::Str(_)) => "write it in digits, without quotes".to_owned(),
        _ => format!("change it to {expected}"),
    }
}
