//! Reads configuration as Go's JSON decoder does: a field's case does not matter, and null is a zero value.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::scalars::text_or_empty;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity, suggest};
use crate::yaml::Node;

/// A string and where it was written.
#[derive(Clone, Debug, Default)]
pub(super) struct Text {
    pub value: SmolStr,
    pub origin: Origin,
    /// Where its first line is, if it is a `|` block.
    pub block: Option<Origin>,
}

impl Text {
    pub fn new(value: impl Into<SmolStr>, origin: Origin) -> Self {
        Self { value: value.into(), origin, block: None }
    }

    pub fn node(&self) -> Node {
        Node::new(self.value.clone(), self.origin)
    }

    pub fn or(self, other: &Self) -> Self {
        if self.is_empty() { other.clone() } else { self }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// Keys and their values, sorted by key.
pub(super) type Pairs = Vec<(Text, Text)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// For a kustomization: an unknown field is an error, and so is a number for a string.
    Strict,
    /// For other files: an unknown field is a warning, and a number is taken as its text.
    Lenient,
}

/// The fields of one map. A field that has not been asked for by the end is unknown.
pub(super) struct Fields<'a> {
    pub node: &'a Node,
    strictness: Strictness,
    problems: &'a RefCell<Vec<Diagnostic>>,
    known: SmallVec<[&'static str; 12]>,
}

/// Reads a map through `read`, and reports all that is wrong with it.
pub(super) fn read<T>(
    node: &Node,
    strictness: Strictness,
    warnings: &mut Vec<Diagnostic>,
    read: impl FnOnce(&mut Fields) -> T,
) -> Checked<T> {
    let problems = RefCell::default();
    let value = Fields { node, strictness, problems: &problems, known: SmallVec::new() }.nested("this", node, read);
    let (errors, others): (Vec<_>, Vec<_>) = problems.into_inner().into_iter().partition(Diagnostic::is_error);
    warnings.extend(others);
    if errors.is_empty() { Ok(value) } else { Err(errors) }
}

impl<'a> Fields<'a> {
    pub fn report(&self, problem: Diagnostic) {
        self.problems.borrow_mut().push(problem);
    }

    fn expected(&self, name: &str, what: &str, found: &Node) {
        let name = if name == "this" { name.to_owned() } else { format!("`{name}`") };
        let message = format!("{name} must be {what}, but is of type {}", found.type_name());
        let hint = if what == "a string" && !found.is_collection() {
            "put it in quotes"
        } else {
            "check the indentation and dashes"
        };
        self.report(Diagnostic::error(Code::WrongType, found.origin, message).with_hint(hint));
    }

    fn nested<T>(&self, name: &str, node: &'a Node, read: impl FnOnce(&mut Fields<'a>) -> T) -> T {
        let mut fields = Fields { node, known: SmallVec::new(), ..*self };
        if !node.is_null() && node.as_map().is_none() {
            self.expected(name, "a map", node);
        }
        let value = read(&mut fields);
        for entry in node.as_map().map_or(&[][..], |map| map.entries()) {
            let key = text_or_empty(Some(&entry.key));
            if !fields.known.iter().any(|known| known.eq_ignore_ascii_case(&key)) {
                // A slip in a literal can turn a password into a key.
                let shown =
                    if key.chars().all(|c| c.is_ascii_alphanumeric()) { format!(" `{key}`") } else { String::new() };
                let severity = if self.strictness == Strictness::Strict { Severity::Error } else { Severity::Warning };
                let problem =
                    Diagnostic::new(severity, Code::UnknownField, entry.key.origin, format!("unknown field{shown}"));
                self.report(problem.with_hint(suggest(&key, fields.known.iter().copied())));
            }
        }
        value
    }

    /// `None` if it is absent or null.
    pub fn get(&mut self, name: &'static str) -> Option<&'a Node> {
        self.known.push(name);
        let mut entries = self.node.as_map()?.iter();
        entries.find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null()).map(|(_, value)| value)
    }

    fn as_text(&self, name: &str, node: &Node) -> Text {
        let is_converted = self.strictness == Strictness::Lenient && !node.is_collection();
        if node.as_str().is_none() && !node.is_null() && !is_converted {
            self.expected(name, "a string", node);
        }
        let value = Node::from(node.value.clone()).scalar_text().unwrap_or_default();
        Text { value, origin: node.origin, block: node.literal_origin() }
    }

    /// If it is absent, an empty text at the map.
    pub fn text(&mut self, name: &'static str) -> Text {
        self.optional_text(name).unwrap_or_else(|| Text::new("", self.node.origin))
    }

    pub fn optional_text(&mut self, name: &'static str) -> Option<Text> {
        self.get(name).map(|node| self.as_text(name, node))
    }

    pub fn flag(&mut self, name: &'static str) -> bool {
        let Some(node) = self.get(name) else { return false };
        node.as_bool().unwrap_or_else(|| {
            self.expected(name, "true or false", node);
            false
        })
    }

    pub fn integer(&mut self, name: &'static str) -> i64 {
        match self.get(name).map(|node| (node, &node.value)) {
            None => 0,
            Some((_, crate::yaml::Value::Int(number))) => *number,
            Some((_, crate::yaml::Value::Float(number))) if number.fract() == 0.0 => *number as i64,
            Some((node, _)) => {
                self.expected(name, "an integer", node);
                0
            }
        }
    }

    fn items(&mut self, name: &'static str) -> &'a [Node] {
        let Some(node) = self.get(name) else { return &[] };
        node.as_list().unwrap_or_else(|| {
            self.expected(name, "a list", node);
            &[]
        })
    }

    pub fn texts(&mut self, name: &'static str) -> Vec<Text> {
        self.items(name).iter().map(|item| self.as_text(name, item)).collect()
    }

    /// A map with any keys and values.
    pub fn map(&mut self, name: &'static str) -> Option<&'a Node> {
        let node = self.get(name)?;
        if node.as_map().is_none() {
            self.expected(name, "a map", node);
        }
        node.as_map().and(Some(node))
    }

    pub fn pairs(&mut self, name: &'static str) -> Pairs {
        let entries = self.map(name).and_then(Node::as_map).map_or(&[][..], |map| map.entries());
        let key = |key: &Node| Text::new(text_or_empty(Some(&key.value.clone().into())), key.origin);
        let mut pairs: Pairs =
            entries.iter().map(|entry| (key(&entry.key), self.as_text(name, &entry.value))).collect();
        pairs.sort_by(|(a, _), (b, _)| a.value.cmp(&b.value));
        pairs
    }

    pub fn object<T>(&mut self, name: &'static str, read: impl FnOnce(&mut Fields<'a>) -> T) -> Option<T> {
        self.get(name).map(|node| self.nested(name, node, read))
    }

    pub fn objects<T>(&mut self, name: &'static str, mut read: impl FnMut(&mut Fields<'a>) -> T) -> Vec<T> {
        self.items(name).iter().map(|item| self.nested(name, item, &mut read)).collect()
    }
}
