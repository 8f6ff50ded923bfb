//! Reads the YAML of files and of inline patches.

use std::collections::VecDeque;

use super::config::Text;
use super::directory::File;
use super::problem::Outcome;
use super::report::Report;
use super::scalars::{self, is_blank, text_or_empty};
use crate::activity;
use crate::diagnostic::{Code, Diagnostic, FileName, Origin, Severity};
use crate::yaml::{self, Duplicates, Node, ParseOptions};

/// YAML text, and where it stands.
pub(super) struct Snippet<'a> {
    pub text: std::borrow::Cow<'a, str>,
    position: Position,
    is_utf16: bool,
}

#[derive(Clone, Copy)]
enum Position {
    File(FileName),
    /// A `|` block that starts here.
    Block(Origin),
    /// Any other string, whose lines are not those of its file.
    String(Origin),
}

impl<'a> Snippet<'a> {
    pub fn of_file(file: &'a File) -> Outcome<Self> {
        let text = yaml::decode_text(file.name, &file.bytes)?;
        Ok(Self { text, position: Position::File(file.name), is_utf16: yaml::is_utf16(&file.bytes) })
    }

    pub fn inline(text: &'a Text) -> Self {
        let position = text.block.map_or(Position::String(text.origin), Position::Block);
        Self { text: (**text).into(), position, is_utf16: false }
    }

    /// Without white space at its ends.
    pub fn trimmed(text: &'a Text) -> Self {
        let mut snippet = Self { text: text.trim().into(), ..Self::inline(text) };
        if let Position::Block(start) = &mut snippet.position {
            start.line += text[..text.len() - text.trim_start().len()].matches('\n').count() as u32;
        }
        snippet
    }

    pub fn origin(&self) -> Origin {
        self.placed(Origin::NONE)
    }

    fn placed(&self, inner: Origin) -> Origin {
        match self.position {
            Position::File(name) => Origin { file: Some(name), ..inner },
            Position::String(origin) => origin,
            Position::Block(start) => Origin {
                line: start.line + inner.line.saturating_sub(1),
                column: start.column + inner.column.saturating_sub(1),
                ..start
            },
        }
    }

    /// Kustomize lets a repeated key pass in some places, so it is a warning here.
    fn parse(&self, repeated: Duplicates, report: &mut Report) -> Outcome<Vec<Node>> {
        let name = self.origin().file.unwrap_or_else(|| "(inline)".into());
        let read = |duplicates| {
            let options = ParseOptions { duplicates, ..ParseOptions::default() };
            activity::in_file(name, || yaml::parse(name, &self.text, options)).map_err(|mut problem| {
                problem.0.origin = self.placed(problem.0.origin);
                problem.0.notes.iter_mut().for_each(|note| note.origin = self.placed(note.origin));
                problem
            })
        };
        let stream = read(Duplicates::Reject).or_else(|problem| match problem.0.code {
            Code::DuplicateKey => {
                report.warnings.push(problem.with_severity(Severity::Warning));
                read(repeated)
            }
            _ => Err(problem),
        })?;
        let mut roots: Vec<Node> = stream.documents.into_iter().map(|document| document.root).collect();
        if !matches!(self.position, Position::File(_)) {
            for root in &mut roots {
                scalars::for_each_node(root, &mut |node| node.origin = self.placed(node.origin));
            }
        }
        Ok(roots)
    }

    /// The first document, as YAML 1.1. That is how kustomize reads all but resources and strategic-merge patches.
    pub fn configuration(&self, report: &mut Report) -> Outcome<Node> {
        let mut roots = self.parse(Duplicates::LastWins, report)?.into_iter();
        let first = roots.next().unwrap_or_else(|| Node::plain("", self.origin()));
        if let Some(further) = roots.find(|root| !root.is_null()) {
            let message = "only the first document is read here";
            report.warnings.push(super::problem::ignored(further.origin, message, "remove the `---` before this one"));
        }
        Ok(first)
    }

    /// The documents, with the meaning that scalars have in a resource.
    pub fn documents(&self, report: &mut Report) -> Outcome<Vec<Node>> {
        for at in memchr::memmem::find_iter(self.text.as_bytes(), b"\n---") {
            let rest = self.text[at + 4..].split_once('\n').map_or("", |(rest, _)| rest.trim());
            if !rest.is_empty() && !rest.starts_with('#') {
                let line = self.text[..=at].matches('\n').count() as u32 + 1;
                let origin = self.placed(Origin { file: None, line, column: 1 });
                let problem =
                    Diagnostic::error(Code::YamlSyntax, origin, "kustomize allows only a comment after `---`");
                return Err(problem.with_hint("start the document on the next line").without_excerpt());
            }
        }
        let mut roots = self.parse(Duplicates::Keep, report)?;
        roots.iter_mut().for_each(scalars::reinterpret);
        if self.is_utf16 {
            refuse_further(&roots)?;
        }
        Ok(roots)
    }

    pub fn resources(&self, report: &mut Report) -> Outcome<Vec<Node>> {
        resources_in(self.documents(report)?)
    }
}

/// Kustomize looks for `---` before it decodes a file, so in UTF-16 it finds none and reads one document.
fn refuse_further(documents: &[Node]) -> Outcome<()> {
    let mut dropped = documents.iter().skip(1).filter(|document| !is_blank(document));
    let Some(first) = dropped.next() else { return Ok(()) };
    let more = match dropped.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let message = format!("kustomize reads only the first document of a UTF-16 file, and would drop this one{more}");
    Err(Diagnostic::error(Code::InvalidEncoding, first.origin, message).with_hint("save the file as UTF-8"))
}

/// The objects among documents. The items of a `List` follow all that are in none.
pub(super) fn resources_in(documents: Vec<Node>) -> Outcome<Vec<Node>> {
    let is_alone = documents.len() == 1;
    let (mut waiting, mut found) = (VecDeque::from(documents), Vec::new());
    while let Some(document) = waiting.pop_front() {
        if is_blank(&document) {
            continue;
        }
        check_identity(&document)?;
        let kind = text_or_empty(document.get("kind"));
        match document.get("items").filter(|_| kind.ends_with("List")) {
            None => found.push(document),
            Some(items) if items.is_null() || items.as_list().is_some() => {
                let mut items = items.clone();
                if !(is_alone && matches!(&*kind, "List" | "ResourceList")) {
                    scalars::through_json(&mut items)?;
                }
                waiting.extend(items.children().cloned());
            }
            Some(items) => return Err(not_a_resource(items.origin, "`items` is not a list", "put a `- ` before each")),
        }
    }
    Ok(found)
}

pub(super) fn check_identity(object: &Node) -> Outcome<()> {
    let kind = text_or_empty(object.get("kind"));
    if kind.is_empty() {
        let hint = "kustomize reads only Kubernetes objects here; give it `apiVersion`, `kind` and `metadata.name`";
        return Err(not_a_resource(object.origin, "this has no `kind`", hint));
    }
    if !kind.ends_with("List") && text_or_empty(object.at(&["metadata", "name"])).is_empty() {
        let hint = match &*kind {
            "Kustomization" | "Component" => "name the directory of a kustomization, and not its file",
            _ => "kustomize needs one, even in a patch with a `target`",
        };
        return Err(not_a_resource(object.origin, &format!("this {kind} has no `metadata.name`"), hint));
    }
    Ok(())
}

fn not_a_resource(origin: Origin, message: &str, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidResource, origin, message).with_hint(hint)
}

/// Whether an entry that may be a path or YAML is the latter.
pub(super) fn is_inline(entry: &str) -> bool {
    entry.trim().contains('\n') || entry.trim().is_empty() || entry.trim_start().starts_with(['{', '#'])
}
