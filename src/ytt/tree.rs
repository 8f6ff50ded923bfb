//! A value together with the annotations on it and inside it.
//!
//! Annotations live in a sparse tree beside the [`Node`], so the node is always ready for output and a subtree
//! without annotations costs nothing.

use std::sync::Arc;

use super::annotation::{Kind, Mark};
use crate::diagnostic::Origin;
use crate::yaml::{Entry, Map, Node, Value};

/// The value of a document, map item or list item. A set of documents is a list.
#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    pub node: Node,
    marks: Option<Arc<Marks>>,
}

#[derive(Clone, Debug, Default)]
struct Marks {
    own: Vec<Mark>,
    /// Whether this collection was a Starlark dict or list, and so reads as one again.
    computed: bool,
    /// By position. It ends after the last child that has any.
    children: Vec<Option<Arc<Marks>>>,
}

impl From<Node> for Tree {
    fn from(node: Node) -> Self {
        Self { node, marks: None }
    }
}

impl Tree {
    pub fn map(capacity: usize, origin: Origin) -> Self {
        Node::new(Map::from(Vec::with_capacity(capacity)), origin).into()
    }

    pub fn list(capacity: usize, origin: Origin) -> Self {
        Node::new(Vec::with_capacity(capacity), origin).into()
    }

    pub fn marks(&self) -> &[Mark] {
        self.marks.as_ref().map_or(&[], |marks| &marks.own)
    }

    pub fn mark(&self, kind: Kind) -> Option<Mark> {
        self.marks().iter().rev().find(|mark| mark.kind == kind).copied()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.mark(kind).is_some()
    }

    pub fn add_mark(&mut self, mark: Mark) {
        self.marks_mut().own.push(mark);
    }

    /// The same value with other annotations on top; those inside it stay.
    #[must_use]
    pub fn with_marks(mut self, own: &[Mark]) -> Self {
        if !own.is_empty() || !self.marks().is_empty() {
            self.marks_mut().own = own.to_vec();
        }
        self
    }

    /// Takes another value and keeps its own annotations.
    pub fn set_value(&mut self, value: Self) {
        *self = value.with_marks(self.marks());
    }

    /// The first annotation inside this value that `wanted` accepts.
    pub fn find_inside(&self, wanted: fn(Kind) -> bool) -> Option<Mark> {
        fn search(marks: &Marks, wanted: fn(Kind) -> bool) -> Option<Mark> {
            let own = |child: &Marks| child.own.iter().copied().find(|mark| wanted(mark.kind));
            marks.children.iter().flatten().find_map(|child| own(child).or_else(|| search(child, wanted)))
        }
        search(self.marks.as_ref()?, wanted)
    }

    pub fn is_computed(&self) -> bool {
        self.marks.as_ref().is_some_and(|marks| marks.computed)
    }

    pub fn set_computed(&mut self) {
        self.marks_mut().computed = true;
    }

    /// Whether ytt leaves this document out.
    pub fn is_blank(&self) -> bool {
        self.node.is_null() || (self.is_collection() && self.len() == 0 && !self.is_computed())
    }

    pub fn is_collection(&self) -> bool {
        self.node.is_collection()
    }

    /// Makes every dict and list in it plain YAML, and keeps only the annotations that `keep` accepts.
    pub fn settle(&mut self, keep: fn(Kind) -> bool) {
        fn visit(slot: &mut Option<Arc<Marks>>, keep: fn(Kind) -> bool) {
            let Some(shared) = slot else { return };
            let marks = Arc::make_mut(shared);
            marks.computed = false;
            marks.own.retain(|mark| keep(mark.kind));
            marks.children.iter_mut().for_each(|child| visit(child, keep));
            if marks.own.is_empty() && marks.children.iter().all(Option::is_none) {
                *slot = None;
            }
        }
        visit(&mut self.marks, keep);
    }

    pub fn len(&self) -> usize {
        match &self.node.value {
            Value::Map(map) => map.len(),
            Value::List(items) => items.len(),
            _ => 0,
        }
    }

    pub fn key(&self, index: usize) -> Option<&Node> {
        Some(&self.node.as_map()?.entries().get(index)?.key)
    }

    pub fn position(&self, key: &Node) -> Option<usize> {
        self.node.as_map()?.position_of(key)
    }

    pub fn child_node(&self, index: usize) -> Option<&Node> {
        match &self.node.value {
            Value::Map(map) => map.entries().get(index).map(|entry| &entry.value),
            _ => self.node.as_list()?.get(index),
        }
    }

    /// Null if there is no such child.
    pub fn child(&self, index: usize) -> Self {
        let marks = self.marks.as_ref().and_then(|marks| marks.children.get(index)?.clone());
        Self { node: self.child_node(index).cloned().unwrap_or_default(), marks }
    }

    /// Each child, with its key if this is a map.
    pub fn children(&self) -> impl Iterator<Item = (Option<&Node>, Self)> {
        (0..self.len()).map(|index| (self.key(index), self.child(index)))
    }

    /// Changes a child in place, so that what it shares with no other tree is not copied.
    pub fn edit<T>(&mut self, index: usize, change: impl FnOnce(&mut Self) -> T) -> T {
        let node = self.child_node_mut(index).map(std::mem::take).unwrap_or_default();
        let marks = self.marks.as_mut().and_then(|marks| Arc::make_mut(marks).children.get_mut(index)?.take());
        let mut child = Self { node, marks };
        let outcome = change(&mut child);
        if let Some(slot) = self.child_node_mut(index) {
            *slot = child.node;
            self.set_child_marks(index, child.marks);
        }
        outcome
    }

    /// Appends to a map if there is a key, else to a list.
    pub fn push(&mut self, key: Option<Node>, child: Self) {
        self.set_child_marks(self.len(), child.marks);
        if let Some(key) = key {
            self.node.make_map().push(key, child.node);
        } else if let Some(items) = self.node.as_list_mut() {
            items.push(child.node);
        }
    }

    /// Makes it an empty list.
    pub fn clear(&mut self) {
        self.set_value(self.node.with_value(Vec::new()).into());
    }

    /// Removes a child that exists.
    pub fn remove(&mut self, index: usize) {
        match &mut self.node.value {
            Value::Map(map) => drop(Arc::make_mut(map).entries_mut().remove(index)),
            Value::List(items) => drop(Arc::make_mut(items).remove(index)),
            _ => {}
        }
        if self.marks.as_ref().is_some_and(|marks| index < marks.children.len()) {
            self.marks_mut().children.remove(index);
        }
    }

    pub fn set_key(&mut self, index: usize, key: &Node) {
        if let Some(Entry { key: slot, .. }) = self.node.as_map_mut().and_then(|map| map.entries_mut().get_mut(index)) {
            slot.clone_from(key);
        }
    }

    fn child_node_mut(&mut self, index: usize) -> Option<&mut Node> {
        match &mut self.node.value {
            Value::Map(map) if index < map.len() => Some(Arc::make_mut(map).value_mut(index)),
            Value::List(items) => Arc::make_mut(items).get_mut(index),
            _ => None,
        }
    }

    /// The child must have none yet.
    fn set_child_marks(&mut self, index: usize, marks: Option<Arc<Marks>>) {
        if marks.is_some() {
            let children = &mut self.marks_mut().children;
            children.resize(children.len().max(index + 1), None);
            children[index] = marks;
        }
    }

    fn marks_mut(&mut self) -> &mut Marks {
        Arc::make_mut(self.marks.get_or_insert_default())
    }
}

/// A key as a message shows it.
pub(super) fn key_text(key: &Node) -> String {
    key.scalar_text().map_or_else(|| key.type_name().to_owned(), Into::into)
}
