//! Collects the nodes or text that one file or one function call produces.

use super::{Content, Extent, Opening, Role};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::Node;
use crate::ytt::annotation::{Kind, Mark};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::tree::{Tree, key_text};

#[derive(Debug, Default)]
pub(in crate::ytt) struct Builder {
    /// The first is the collection that is being built; each other is an item of the one before it.
    open: Vec<Frame>,
    /// What the first frame holds.
    role: Option<Role>,
    next_marks: Vec<Mark>,
    next_key: Option<String>,
    pub text: Option<String>,
    /// Whether a repeated key replaces the earlier one without being annotated.
    implicit_overrides: bool,
}

#[derive(Debug)]
struct Frame {
    extent: Extent,
    role: Role,
    key: Option<Node>,
    tree: Tree,
    /// Whether `template.replace` has put other items in its place.
    replaced: bool,
}

impl Builder {
    pub fn new(implicit_overrides: bool) -> Self {
        Self { implicit_overrides, ..Self::default() }
    }

    pub fn annotate_next(&mut self, mark: Mark) {
        self.next_marks.push(mark);
    }

    pub fn name_next(&mut self, key: String) {
        self.next_key = Some(key);
    }

    /// Adds a node under the nearest open node that encloses it in the file.
    pub fn open(&mut self, opening: &Opening) -> Outcome<()> {
        let &Opening { role, extent, origin, .. } = opening;
        if self.role.is_none() {
            self.role = Some(role);
            let tree = if role == Role::MapItem { Tree::map(2, origin) } else { Tree::list(1, origin) };
            self.open.push(Frame { extent: opening.parent, role, key: None, tree, replaced: false });
        }
        while self.open.len() > 1 && self.open.last().is_some_and(|frame| !frame.extent.encloses(extent)) {
            self.close();
        }
        if !self.accepts(opening) {
            let error =
                Diagnostic::error(Code::MisplacedNode, origin, "this node has no parent of its kind to go into");
            return Err(error
                .with_hint("a block covers its parent but not this node; check where each `end` is")
                .into());
        }
        let tree = match &opening.content {
            Content::Complete(node) => Tree::from(node.clone()),
            Content::Map(capacity) => Tree::map(*capacity, origin),
            Content::List(capacity) => Tree::list(*capacity, origin),
        };
        let tree = tree.with_marks(&self.next_marks);
        self.next_marks.clear();
        let mut key = opening.key.clone();
        if let Some(key) = &mut key {
            if let Some(name) = self.next_key.take() {
                key.value = name.into();
            }
            self.make_room(key, tree.has(Kind::KeyOverride))?;
        }
        self.open.push(Frame { extent, role, key, tree, replaced: false });
        Ok(())
    }

    fn accepts(&self, opening: &Opening) -> bool {
        let Some(parent) = self.open.last().filter(|frame| frame.extent.encloses(opening.extent)) else { return false };
        match opening.role {
            _ if self.open.len() == 1 => self.role == Some(opening.role),
            Role::MapItem => parent.tree.node.as_map().is_some(),
            Role::ListItem => parent.tree.node.as_list().is_some(),
            Role::Document => false,
        }
    }

    /// Removes an earlier item with this key from the open map, if that is allowed.
    fn make_room(&mut self, key: &Node, overrides: bool) -> Outcome<()> {
        let Some(Frame { tree, .. }) = self.open.last_mut() else { return Ok(()) };
        let Some(earlier) = tree.position(key) else { return Ok(()) };
        if overrides || self.implicit_overrides {
            tree.remove(earlier);
            return Ok(());
        }
        Err(repeated_key(key, tree.key(earlier).map_or(Origin::NONE, |key| key.origin)))
    }

    fn close(&mut self) {
        if let (Some(frame), Some(parent)) = (self.open.pop(), self.open.last_mut())
            && !frame.replaced
        {
            parent.tree.push(frame.key, frame.tree);
        }
    }

    /// The node that was opened last.
    pub fn current(&mut self) -> Option<&mut Tree> {
        self.open.last_mut().map(|frame| &mut frame.tree)
    }

    /// Puts the children of `items` in the place of the node that was opened last.
    pub fn replace(&mut self, items: &Tree, are_documents: bool) -> Outcome<()> {
        let placeholder = if self.open.len() > 1 { self.open.pop() } else { None };
        let Some(placeholder) = placeholder.filter(|frame| !frame.replaced && !frame.tree.is_collection()) else {
            let hint = "use it as the value of an item or document, as in `_: #@ template.replace(items)`";
            return Err(Fault::hinted("template.replace has no node to replace", hint));
        };
        let (fits, wanted) = match placeholder.role {
            Role::MapItem => (items.node.as_map().is_some(), "a map item can only be replaced by a map"),
            Role::ListItem => {
                (items.node.as_list().is_some() && !are_documents, "a list item can only be replaced by a list")
            }
            Role::Document => (
                are_documents || (items.node.as_list().is_some() && items.is_computed()),
                "a document can only be replaced by documents or a Starlark list",
            ),
        };
        if !fits {
            let found = if are_documents { "documents" } else { items.node.type_name() };
            return Err(Fault::hinted(
                format!("{wanted}, not by {found}"),
                "a function that produces nothing gives null",
            ));
        }
        for (key, item) in items.children() {
            if let Some(key) = key {
                self.make_room(key, items.is_computed() || item.has(Kind::KeyOverride))?;
            }
            self.current().into_iter().for_each(|parent| parent.push(key.cloned(), item.clone()));
        }
        self.open.push(Frame { replaced: true, ..placeholder });
        Ok(())
    }

    /// What was built, which is null if there was nothing, and whether it is a set of documents.
    pub fn finish(mut self) -> (Tree, bool) {
        while self.open.len() > 1 {
            self.close();
        }
        (self.open.pop().map(|frame| frame.tree).unwrap_or_default(), self.role == Some(Role::Document))
    }
}

fn repeated_key(key: &Node, earlier: Origin) -> Fault {
    Diagnostic::error(Code::DuplicateKey, key.origin, format!("the key `{}` is already in this map", key_text(key)))
        .with_note(earlier, "it was first set here")
        .with_hint("remove one, or put `#@yaml/map-key-override` above the later one")
        .into()
}
