//! YAML inside a string: reading it, writing it, and tracing its lines back to the file.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::{Encoding, secret};
use crate::diagnostic::{Code, Diagnostic, FileName, Origin};
use crate::yaml::{self, Dialect, Node};

/// Where the text of a string stands in its file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    start: Origin,
    /// Only in a `|` block are the text's lines also lines of the file.
    line_for_line: bool,
}

impl Placement {
    pub fn of(string: &Node) -> Self {
        let literal = string.literal_origin();
        Self { start: literal.unwrap_or(string.origin), line_for_line: literal.is_some() }
    }

    /// The file name under which embedded text is parsed, until it is placed.
    pub fn unplaced() -> FileName {
        symbol_table::static_symbol!("(embedded text)")
    }

    /// Origins in other files stay as they are.
    pub fn place(self, origin: Origin) -> Origin {
        match origin {
            _ if origin.file != Some(Self::unplaced()) => origin,
            Origin { line: 1.., .. } if self.line_for_line => Origin {
                line: self.start.line + origin.line - 1,
                column: self.start.column + origin.column.saturating_sub(1),
                ..self.start
            },
            _ => self.start,
        }
    }

    pub fn place_tree(self, node: &mut Node) {
        fn has_unplaced(node: &Node, unplaced: Option<FileName>) -> bool {
            let keys = node.as_map().into_iter().flat_map(|map| map.entries()).map(|entry| &entry.key);
            node.origin.file == unplaced || keys.chain(node.children()).any(|child| has_unplaced(child, unplaced))
        }
        // Check before editing: an edit copies the subtree, which is otherwise shared.
        if !has_unplaced(node, Some(Self::unplaced())) {
            return;
        }
        node.origin = self.place(node.origin);
        for entry in node.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
            entry.key.origin = self.place(entry.key.origin);
        }
        node.for_each_child(|child| self.place_tree(child));
    }

    /// [`Self::place_tree`] for a tree that was just parsed, and so shares nothing.
    fn place_all(self, node: &mut Node) {
        node.origin = self.place(node.origin);
        for entry in node.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
            entry.key.origin = self.place(entry.key.origin);
            self.place_all(&mut entry.value);
        }
        node.as_list_mut().into_iter().flatten().for_each(|item| self.place_all(item));
    }

    pub fn place_problem(self, mut problem: Diagnostic) -> Diagnostic {
        let inner = problem.origin();
        problem.0.origin = self.place(inner.or(self.start));
        problem.0.notes.iter_mut().for_each(|note| note.origin = self.place(note.origin));
        if self.line_for_line || inner.file != Some(Self::unplaced()) || inner.line == 0 {
            return problem;
        }
        problem.with_note(Origin::NONE, format!("at line {} of that string", inner.line))
    }
}

/// The documents in a string, as restricted as the string is.
pub(crate) fn parse_embedded(string: &Node) -> Result<Vec<Node>, Diagnostic> {
    let placement = Placement::of(string);
    let text = string.as_str().unwrap_or_default();
    let mut documents = yaml::parse_file(Placement::unplaced(), text.as_bytes()).map_err(|problem| {
        if string.exposure == yaml::Exposure::Open {
            return placement.place_problem(problem);
        }
        // The parser may name a key, and in a password anything can look like one.
        Diagnostic::error(Code::InvalidYaml, placement.place(problem.origin()), "this secret text is not valid YAML")
            .with_hint("check its indentation and quoting, and that no key appears twice")
    })?;
    for document in &mut documents {
        placement.place_all(document);
        secret::restrict(document, string.exposure);
    }
    Ok(documents)
}

/// Each name that a template's text reads as `data.values.<name>`.
pub(crate) fn data_values_named(template: &str) -> impl Iterator<Item = &str> {
    let names = template.split("data.values.").skip(1);
    names.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
}

impl Encoding {
    pub fn apply(self, value: Node) -> Result<Node, Diagnostic> {
        let text = || value.scalar_text().unwrap_or_else(|| yaml::to_string(&value, Dialect::Manifest).into());
        let mut encoded = match self {
            Self::Yaml if value.as_str().is_some() => return parse_remembered(&value),
            Self::Text if value.as_str().is_none() => Node::new(text(), value.origin),
            Self::Base64 => Node::new(secret::encode(&text()), value.origin),
            Self::Yaml | Self::Text => return Ok(value),
        };
        encoded.exposure = value.deepest_exposure();
        Ok(encoded)
    }
}

/// Many selectors may read one long text, such as the values in a ConfigMap, so each thread remembers its last few.
fn parse_remembered(string: &Node) -> Result<Node, Diagnostic> {
    const LONG_BYTES: usize = 1024;
    const REMEMBERED: usize = 8;
    thread_local! {
        static RECENT: RefCell<VecDeque<(Node, Node)>> = const { RefCell::new(VecDeque::new()) };
    }
    if string.as_str().is_none_or(|text| text.len() < LONG_BYTES) {
        return parse_one(string);
    }
    let traits = |text: &Node| (text.origin, text.literal_origin(), text.exposure);
    RECENT.with_borrow_mut(|recent| {
        if let Some((_, parsed)) = recent.iter().find(|(text, _)| traits(text) == traits(string) && text == string) {
            return Ok(parsed.clone());
        }
        let parsed = parse_one(string)?;
        recent.push_front((string.clone(), parsed.clone()));
        recent.truncate(REMEMBERED);
        Ok(parsed)
    })
}

fn parse_one(string: &Node) -> Result<Node, Diagnostic> {
    let mut documents = parse_embedded(string)?.into_iter();
    match (documents.next(), documents.next()) {
        (only, None) => Ok(only.unwrap_or_else(|| string.with_value(yaml::Value::Null))),
        (_, Some(second)) => {
            Err(Diagnostic::error(Code::InvalidYaml, second.origin, "this text holds more than one YAML document")
                .with_hint("keep one document per entry, or select the text with `as: text`"))
        }
    }
}
