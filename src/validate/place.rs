//! Where a value is, and how much a message may say about it.

use smol_str::SmolStr;

use crate::diagnostic::{Code, Diagnostic, Origin, closest, listed};
use crate::resource::forms::Form;
use crate::resource::{FieldPath, Segment};
use crate::yaml::{Entry, Exposure, Node, Value};

/// Longer text is a document or an encoding, and is not quoted.
const LONGEST_QUOTE: usize = 80;

/// A node and its path from the root. It lives on the stack, so a valid document costs no allocation.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub node: &'a Node,
    parent: Option<(&'a Place<'a>, Step<'a>)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a Node),
    Index(usize),
}

impl<'a> Place<'a> {
    pub fn root(node: &'a Node) -> Self {
        Self { node, parent: None }
    }

    pub fn entry(&'a self, entry: &'a Entry) -> Self {
        Self { node: &entry.value, parent: Some((self, Step::Key(&entry.key))) }
    }

    pub fn entries(&'a self) -> impl Iterator<Item = (SmolStr, Self)> {
        let entries = self.node.as_map().map(|map| map.entries()).unwrap_or_default();
        entries.iter().map(|entry| (key_text(&entry.key), self.entry(entry)))
    }

    pub fn items(&'a self) -> impl Iterator<Item = Self> {
        let items = self.node.as_list().unwrap_or_default().iter().enumerate();
        items.map(move |(index, node)| Self { node, parent: Some((self, Step::Index(index))) })
    }

    pub fn field(&'a self, name: &str) -> Option<Self> {
        let map = self.node.as_map()?;
        let spelled =
            || map.entries().iter().find(|entry| entry.key.as_str().is_none() && key_text(&entry.key) == name);
        map.entry(name).or_else(spelled).map(|entry| self.entry(entry))
    }

    /// Calls `visit` with the place that `steps` lead to, or the last one on the way that exists.
    pub fn follow<T>(&self, steps: &[String], visit: impl FnOnce(&Place) -> T) -> T {
        let Some((step, rest)) = steps.split_first() else { return visit(self) };
        match self.field(step).or_else(|| self.items().nth(step.parse().ok()?)) {
            Some(child) => child.follow(rest, visit),
            None => visit(self),
        }
    }

    /// Calls `visit` with the place of `node`, which is this one or below it.
    pub fn find<T>(&self, node: &Node, visit: impl FnOnce(&Place) -> T) -> T {
        fn holds(tree: &Node, node: &Node) -> bool {
            std::ptr::eq(tree, node) || tree.children().any(|child| holds(child, node))
        }
        let mut children = self.entries().map(|(_, field)| field).chain(self.items());
        match children.find(|child| !std::ptr::eq(self.node, node) && holds(child.node, node)) {
            Some(child) => child.find(node, visit),
            None => visit(self),
        }
    }

    /// This place, then each one above it.
    fn ancestors(&self) -> impl Iterator<Item = &Place<'a>> {
        std::iter::successors(Some(self), |place| place.parent.map(|(parent, _)| parent))
    }

    fn inherited_exposure(&self) -> Exposure {
        self.ancestors().map(|place| place.node.exposure).max().unwrap_or_default()
    }

    /// Whether only the cluster will know the value.
    pub fn is_pending(&self) -> bool {
        self.inherited_exposure() == Exposure::RuntimeOnly
    }

    /// Whether nothing may be said of the value but its type.
    pub fn is_secret(&self) -> bool {
        self.inherited_exposure() != Exposure::Open
    }

    fn key(&self) -> Option<&'a Node> {
        match self.parent?.1 {
            Step::Key(key) => Some(key),
            Step::Index(_) => None,
        }
    }

    fn has_secret_key(&self) -> bool {
        self.key().is_some_and(|key| key.exposure != Exposure::Open)
            || self.parent.is_some_and(|(parent, _)| parent.is_secret())
    }

    fn origin(&self) -> Origin {
        let own = |place: &Place| place.node.origin.or(place.key().map_or(Origin::NONE, |key| key.origin));
        self.ancestors().map(own).fold(Origin::NONE, Origin::or)
    }

    pub fn key_origin(&self) -> Origin {
        self.key().map_or(Origin::NONE, |key| key.origin).or(self.origin())
    }

    /// Where a scalar was set, which a patch may have done, or else where the key of a list or map is.
    pub fn best_origin(&self) -> Origin {
        if self.node.scalar_text().is_some() { self.origin() } else { self.key_origin() }
    }

    /// The path in backquotes. It ends where the keys become part of a secret.
    pub fn name(&self) -> String {
        let mut places: Vec<_> = self.ancestors().filter(|place| place.parent.is_some()).collect();
        places.reverse();
        let shown = places.iter().take_while(|place| !place.has_secret_key()).filter_map(|place| place.parent);
        let segments = shown.map(|(_, step)| match step {
            Step::Key(key) => Segment::Key(key_text(key)),
            Step::Index(index) => Segment::Index(index as i64),
        });
        let path = FieldPath(segments.collect());
        let name = if path.0.is_empty() { "the top level".to_owned() } else { format!("`{path}`") };
        if path.0.len() < places.len() { format!("a secret part of {name}") } else { name }
    }

    /// The value, as far as it may be shown.
    pub fn found(&self) -> String {
        let kind = self.node.type_name();
        match &self.node.value {
            Value::Null => kind.to_owned(),
            _ if self.is_secret() => format!("a secret {kind}"),
            Value::Str(text) if text.len() > LONGEST_QUOTE => "a long string".to_owned(),
            Value::Str(text) => format!("the string {text:?}"),
            _ => self.node.scalar_text().map_or_else(|| format!("a {kind}"), |text| format!("the {kind} {text}")),
        }
    }

    pub fn problem(&self, code: Code, cause: &str) -> Diagnostic {
        Diagnostic::error(code, self.origin(), format!("{} {cause}", self.name()))
    }

    /// A problem with the key that the value is under.
    pub fn key_problem(&self, code: Code, cause: &str) -> Diagnostic {
        Diagnostic::error(code, self.key_origin(), format!("{} {cause}", self.name()))
    }

    /// A problem with the value as a whole.
    pub fn whole_problem(&self, code: Code, cause: &str) -> Diagnostic {
        Diagnostic::error(code, self.best_origin(), format!("{} {cause}", self.name()))
    }

    /// The error for a fault at this place in a schema.
    pub fn broken_schema(&self, cause: &str) -> Diagnostic {
        Diagnostic::error(
            Code::InvalidSchema,
            self.origin(),
            format!("the schema is broken at {}: {cause}", self.name()),
        )
        .with_hint("correct the schema; the fault is not in what it checks")
    }

    pub fn invalid(&self, expected: &str) -> Diagnostic {
        self.problem(Code::InvalidValue, &format!("must be {expected}, but is {}", self.found()))
            .with_hint("change the value where it is set")
    }

    pub fn not_in_form(&self, form: Form) -> Diagnostic {
        let (expected, hint) = form.description();
        self.invalid(expected).with_hint(hint)
    }

    pub fn invalid_key(&self, form: Form) -> Diagnostic {
        self.key_problem(Code::InvalidKey, "is not a valid key").with_hint(form.description().1)
    }

    pub fn empty_field(&self) -> Diagnostic {
        let cause = if matches!(self.node.value, Value::Int(_)) { "must not be 0" } else { "must not be empty" };
        self.problem(Code::MissingField, cause).with_hint("give it a value")
    }

    /// `expected` has JSON Schema's names of types.
    pub fn wrong_type(&self, expected: &[&str]) -> Diagnostic {
        let names: Vec<_> = expected.iter().map(|name| type_phrase(name)).collect();
        let wants = |name| expected.contains(&name);
        let hint = match &self.node.value {
            Value::Bool(_) | Value::Int(_) | Value::UInt(_) | Value::Float(_) if wants("string") => {
                "put the value in quotes, or use `str(...)` in a template"
            }
            Value::Str(_) if wants("integer") || wants("number") || wants("boolean") => {
                "write it without quotes; convert text with `int(...)` in a template or `as: yaml` in a selector"
            }
            _ if wants("array") => "start each item with `- `",
            _ => "check the value and its indentation",
        };
        self.problem(Code::WrongType, &format!("must be {}, but is {}", names.join(" or "), self.found()))
            .with_hint(hint)
    }

    pub fn unknown_field<'k>(&self, known: impl Iterator<Item = &'k str> + Clone) -> Diagnostic {
        let word = self.key().filter(|_| !self.has_secret_key()).map(key_text);
        let hint = match word.and_then(|word| closest(&word, known.clone())) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.clone().next().is_none() => "remove it".to_owned(),
            None => format!("remove it, or check its indentation; the fields here are: {}", listed(known)),
        };
        self.key_problem(Code::UnknownField, "is not a known field").with_hint(hint)
    }

    pub fn missing_field(&self, name: &str) -> Diagnostic {
        self.key_problem(Code::MissingField, &format!("lacks the required field `{name}`"))
            .with_hint(format!("add `{name}`"))
    }

    pub fn not_among(&self, options: &[serde_json::Value]) -> Diagnostic {
        let word = self.node.as_str().filter(|_| !self.is_secret());
        let near = word.and_then(|word| closest(word, options.iter().filter_map(|option| option.as_str())));
        self.problem(Code::UnknownValue, &format!("must be one of {}, but is {}", listed(options), self.found()))
            .with_hint(near.map_or_else(|| "choose one of these".to_owned(), |near| format!("did you mean `{near}`?")))
    }
}

/// A key as JSON has it.
pub(super) fn key_text(key: &Node) -> SmolStr {
    match &key.value {
        Value::Str(text) => text.clone(),
        _ => crate::yaml::to_json(key).to_string().into(),
    }
}

fn type_phrase(name: &str) -> String {
    match name {
        "object" => "a map".to_owned(),
        "array" => "a list".to_owned(),
        "integer" => "an integer".to_owned(),
        "null" => name.to_owned(),
        _ => format!("a {name}"),
    }
}
