//! Flattens a YAML template.

use super::outline::{CommentKind, Slot, outline};
use super::text::{flatten_text, has_code};
use super::{Content, Opening, Plan, Role, Step};
use crate::diagnostic::{Code, Diagnostic, Origin, closest};
use crate::yaml::{Comment, Node, Stream, Value};
use crate::ytt::Placeholder;
use crate::ytt::annotation::{Kind, NAMES};
use crate::ytt::fault::MOST_PROBLEMS;

/// Keywords that take `/end` to cover just the next node.
const SELF_CLOSING: [&str; 5] = ["if", "elif", "else", "for", "def"];

#[derive(Default)]
pub(in crate::ytt) struct Flattened {
    pub plan: Plan,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Errors unless the user asks to ignore them.
    pub unknown_comments: Vec<Origin>,
    pub has_values: bool,
    pub has_schema: bool,
    pub placeholders: Vec<Placeholder>,
}

pub(in crate::ytt) fn is_templated(stream: &Stream) -> bool {
    stream.comments.iter().any(|comment| CommentKind::of(comment).matters())
}

/// Adds the stream to `plan`.
pub(in crate::ytt) fn flatten_yaml(
    plan: Plan,
    stream: &Stream,
    is_placeholder: Option<fn(&Node) -> bool>,
) -> Flattened {
    let last = Node::default();
    let slots = outline(stream, &last);
    let mut flattener = Flattener { slots: &slots, is_placeholder, out: Flattened { plan, ..Flattened::default() } };
    let unknown = stream.comments.iter().filter(|comment| matches!(CommentKind::of(comment), CommentKind::Unknown));
    flattener.out.unknown_comments = unknown.map(|comment| comment.origin).collect();
    flattener.siblings(&slots, false);
    flattener.out
}

struct Flattener<'s> {
    slots: &'s [Slot<'s>],
    is_placeholder: Option<fn(&Node) -> bool>,
    out: Flattened,
}

impl<'s> Flattener<'s> {
    /// Flattens a run of slots with their descendants.
    fn siblings(&mut self, mut slots: &'s [Slot<'s>], templated_strings: bool) {
        while let Some(slot) = slots.first() {
            self.slot(slot, templated_strings);
            slots = &slots[slot.extent.end - slot.extent.first..];
        }
    }

    fn descendants(&self, slot: &Slot) -> &'s [Slot<'s>] {
        &self.slots[slot.extent.first..slot.extent.end - 1]
    }

    fn slot(&mut self, slot: &'s Slot<'s>, mut templated_strings: bool) {
        let self_closing = self.code_above(slot);
        templated_strings |= self.annotations(slot);
        if let Some(key) = slot.key.filter(|key| templated_strings && is_templated_string(key)) {
            self.string(key, slot.origin, Step::EndKey);
        }
        self.value(slot, templated_strings);
        if self_closing {
            self.out.plan.code("end", slot.origin.line);
        }
    }

    /// Returns whether the code opens a block that ends with this node.
    fn code_above(&mut self, slot: &Slot) -> bool {
        let mut self_closing = false;
        for (code, origin) in code_in(slot.comments) {
            if self_closing {
                let hint = "`/end` covers the node right below it; to nest blocks, close the outer one with `#@ end`";
                self.error(origin, "code follows a block that is closed by `/end`", hint);
            }
            let opened = without_end(code);
            self_closing |= opened.is_some();
            self.out.plan.code(opened.as_deref().unwrap_or(code), origin.line);
        }
        self_closing
    }

    /// Returns whether they turn on templating in strings.
    fn annotations(&mut self, slot: &Slot) -> bool {
        let mut kinds = Vec::new();
        for comment in slot.comments.iter().chain(slot.trailing) {
            let CommentKind::Annotation { name, arguments } = CommentKind::of(comment) else { continue };
            let kind = Kind::named(name);
            match kind {
                None if self.out.warnings.len() >= MOST_PROBLEMS => {}
                None => self.out.warnings.push(unknown_annotation(name, comment.origin)),
                Some(Kind::Values | Kind::Schema) if slot.role != Role::Document => {
                    self.out.has_values = true;
                    self.error(
                        comment.origin,
                        &format!("@{name} is not on a document"),
                        "put `---` on the line below it",
                    );
                }
                Some(Kind::Values | Kind::Schema) if kinds.contains(&kind) => {
                    self.error(comment.origin, &format!("this document has @{name} twice"), "remove one");
                }
                Some(Kind::Values) => self.out.has_values = true,
                Some(Kind::Schema) => self.out.has_schema = true,
                Some(_) => {}
            }
            kinds.push(kind);
            let (step, line) = (Step::Annotate(kind, comment.origin), comment.origin.line);
            if arguments.trim().is_empty() {
                self.out.plan.step(step, line)
            } else {
                self.out.plan.call(step, arguments, line)
            }
        }
        kinds.contains(&Some(Kind::TextTemplated))
    }

    fn value(&mut self, slot: &'s Slot<'s>, templated_strings: bool) {
        let value = slot.value;
        if self.is_placeholder(value) {
            return self.placeholder(slot);
        }
        let needs_work = |inner: &Slot| {
            let is_templated = || is_templated_string(inner.value) || inner.key.is_some_and(is_templated_string);
            self.is_placeholder(inner.value) || (templated_strings && is_templated())
        };
        let may_need_work = templated_strings || self.is_placeholder.is_some();
        let item_by_item = slot.has_work_inside || (may_need_work && self.descendants(slot).iter().any(needs_work));
        let content = match &value.value {
            Value::Map(map) if item_by_item => Content::Map(map.len()),
            Value::List(items) if item_by_item => Content::List(items.len()),
            _ => Content::Complete(value.clone()),
        };
        self.open(slot, content);
        for (code, origin) in code_in(slot.trailing) {
            if !value.is_null() {
                let hint = "remove the written value, or move code that is not a value to a line of its own";
                self.error(origin, "this node has both a written value and a computed one", hint);
            }
            self.out.plan.call(Step::Set(origin), &format!("({code})"), origin.line);
        }
        if item_by_item {
            self.siblings(self.descendants(slot), templated_strings);
        } else if templated_strings && is_templated_string(value) {
            self.string(value, slot.origin, Step::EndValue);
        }
    }

    fn open(&mut self, slot: &Slot, content: Content) {
        let Slot { role, extent, parent, .. } = *slot;
        let opening = Opening { role, extent, parent, key: slot.key.cloned(), content, origin: slot.value.origin };
        self.out.plan.step(Step::Open(Box::new(opening)), slot.origin.line.max(1));
    }

    fn string(&mut self, text: &Node, origin: Origin, end: Step) {
        self.out.plan.step(Step::Begin, origin.line);
        self.out.errors.extend(flatten_text(&mut self.out.plan, text.as_str().unwrap_or_default(), origin).err());
        self.out.plan.step(end, origin.line);
    }

    fn is_placeholder(&self, value: &Node) -> bool {
        value.as_map().is_some() && self.is_placeholder.is_some_and(|is_placeholder| is_placeholder(value))
    }

    fn placeholder(&mut self, slot: &Slot) {
        self.open(slot, Content::Complete(Node::default()));
        self.out.plan.step(Step::Fill(self.out.placeholders.len()), slot.origin.line);
        let mut computed = Vec::new();
        for inner in self.descendants(slot) {
            computed.extend(code_in(inner.comments).chain(code_in(inner.trailing)).map(|(_, origin)| origin));
            // A block may start inside a placeholder and end outside it, so such code stays.
            for (code, origin) in code_in(inner.comments).filter(|(code, _)| without_end(code).is_none()) {
                self.out.plan.code(code, origin.line);
            }
        }
        self.out.placeholders.push(Placeholder { node: slot.value.clone(), computed });
    }

    fn error(&mut self, origin: Origin, message: &str, hint: &str) {
        self.out.errors.push(Diagnostic::error(Code::TemplateSyntax, origin, message).with_hint(hint));
    }
}

fn code_in(comments: &[Comment]) -> impl Iterator<Item = (&str, Origin)> {
    comments.iter().filter_map(|comment| match CommentKind::of(comment) {
        CommentKind::Code(code) => Some((code, comment.origin)),
        _ => None,
    })
}

/// `if x:` for `if/end x:`.
fn without_end(code: &str) -> Option<String> {
    let (keyword, rest) = code.trim_start().split_once("/end")?;
    SELF_CLOSING.contains(&keyword).then(|| format!("{keyword}{rest}"))
}

fn is_templated_string(node: &Node) -> bool {
    node.as_str().is_some_and(has_code)
}

fn unknown_annotation(name: &str, origin: Origin) -> Diagnostic {
    let hint = match closest(name, NAMES.iter().map(|(known, _)| *known)) {
        Some(known) => format!("did you mean `@{known}`?"),
        None => "code needs a space after `#@`, and a comment starts with `#!`".to_owned(),
    };
    Diagnostic::warning(Code::UnknownAnnotation, origin, format!("`@{name}` is not an annotation, so it has no effect"))
        .with_hint(hint)
}
