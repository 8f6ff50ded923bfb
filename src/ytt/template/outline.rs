//! Lists a file's documents and items in order, and gives each comment to the one that it belongs to.

use super::{Extent, Role};
use crate::diagnostic::Origin;
use crate::yaml::{Comment, Map, Node, Stream, Value};

/// A document, map item or list item. Its number is one more than its index.
pub(super) struct Slot<'s> {
    pub role: Role,
    pub extent: Extent,
    pub parent: Extent,
    pub key: Option<&'s Node>,
    pub value: &'s Node,
    pub origin: Origin,
    pub comments: &'s [Comment],
    /// Comments at the end of the slot's own line.
    pub trailing: &'s [Comment],
    /// Whether its value must be built item by item: something in it has a comment, or a key is repeated.
    pub has_work_inside: bool,
}

/// What a comment says.
pub(super) enum CommentKind<'s> {
    /// `#!`
    Ignored,
    /// Neither `#!` nor `#@`.
    Unknown,
    Code(&'s str),
    Annotation {
        name: &'s str,
        arguments: &'s str,
    },
}

impl<'s> CommentKind<'s> {
    pub fn of(comment: &'s Comment) -> Self {
        let Some(text) = comment.text.strip_prefix('@') else {
            return if comment.text.starts_with('!') { Self::Ignored } else { Self::Unknown };
        };
        match text.split_once(' ').unwrap_or((text, "")) {
            ("" | "template/code" | "template/value", code) => Self::Code(code),
            ("comment", _) => Self::Ignored,
            (name, arguments) => Self::Annotation { name, arguments },
        }
    }

    pub fn matters(&self) -> bool {
        matches!(self, Self::Code(_) | Self::Annotation { .. })
    }
}

/// `last` is the value of the extra document that takes the comments after the last node.
pub(super) fn outline<'s>(stream: &'s Stream, last: &'s Node) -> Vec<Slot<'s>> {
    let mut slots = Vec::new();
    for document in &stream.documents {
        // A document without `---` has no line to put a comment on.
        let origin = if document.explicit { document.origin } else { Origin { line: 0, ..document.origin } };
        list(&mut slots, Role::Document, Extent::FILE, None, &document.root, origin);
    }
    // To ytt, an item of a flow list starts at the `[` or `,` before it.
    for slot in slots.iter_mut().filter(|slot| slot.role == Role::ListItem) {
        slot.origin.line = stream.separator_lines.get(&slot.origin).copied().unwrap_or(slot.origin.line);
    }
    let rest = assign(&mut slots, &stream.comments);
    if let Some(comment) = rest.last() {
        let index = slots.len();
        list(&mut slots, Role::Document, Extent::FILE, None, last, comment.origin);
        slots[index].comments = rest;
    }
    for index in (0..slots.len()).rev() {
        let slot = &slots[index];
        let has_code = slot.comments.iter().chain(slot.trailing).any(|comment| CommentKind::of(comment).matters());
        if let Some(parent) = slot.parent.first.checked_sub(1).filter(|_| has_code || slot.has_work_inside) {
            slots[parent].has_work_inside = true;
        }
    }
    slots
}

fn list<'s>(
    slots: &mut Vec<Slot<'s>>,
    role: Role,
    parent: Extent,
    key: Option<&'s Node>,
    value: &'s Node,
    origin: Origin,
) {
    let index = slots.len();
    let extent = Extent { first: index + 1, end: 0 };
    let has_work_inside = value.as_map().is_some_and(repeats_a_key);
    slots.push(Slot { role, extent, parent, key, value, origin, comments: &[], trailing: &[], has_work_inside });
    match &value.value {
        Value::Map(map) => {
            for entry in map.entries() {
                list(slots, Role::MapItem, extent, Some(&entry.key), &entry.value, entry.key.origin);
            }
        }
        Value::List(items) => {
            items.iter().for_each(|item| list(slots, Role::ListItem, extent, None, item, item.origin))
        }
        _ => {}
    }
    let end = slots.len() + 1;
    slots[index].extent.end = end;
    let mut child = index + 1;
    while let Some(slot) = slots.get_mut(child) {
        slot.parent.end = end;
        child = slot.extent.end - 1;
    }
}

fn repeats_a_key(map: &Map) -> bool {
    map.entries().iter().enumerate().any(|(index, entry)| map.position_of(&entry.key) != Some(index))
}

/// A comment goes to the last node on its own line, or else the first node on a later line. Returns those left over.
fn assign<'s>(slots: &mut [Slot<'s>], mut comments: &'s [Comment]) -> &'s [Comment] {
    // Aliases repeat earlier lines, so document order is not line order.
    let mut by_line: Vec<(u32, usize)> = slots.iter().map(|slot| slot.origin.line).zip(0..).collect();
    by_line.sort_unstable();
    for on_line in by_line.chunk_by(|left, right| left.0 == right.0) {
        let (&(line, first), &(_, last)) = (&on_line[0], &on_line[on_line.len() - 1]);
        let above = comments.iter().take_while(|comment| comment.origin.line < line).count();
        (slots[first].comments, comments) = comments.split_at(above);
        let beside = comments.iter().take_while(|comment| comment.origin.line == line).count();
        (slots[last].trailing, comments) = comments.split_at(beside);
    }
    comments
}
