//! Applies one tree to another, as the `@overlay/...` annotations on it say.
//!
//! The left side is edited in place and copied only along the paths that change.

mod actions;
mod expectation;
mod matcher;

pub(super) use matcher::MATCHERS;

use super::annotation::{Kind, Mark};
use super::fault::{Fault, Outcome};
use super::runtime::{Evaluator, Session};
use super::tree::Tree;
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Node;
use expectation::Expectation;

/// What the items on the left are.
enum Level<'f> {
    Map,
    List,
    /// With the file of each, if that matters; else empty.
    Documents(&'f mut Vec<usize>),
    /// One document, which needs no matcher.
    Only,
}

struct Overlay<'o, 'v, 'a, 'e> {
    eval: &'o mut Evaluator<'v, 'a, 'e>,
    session: &'v Session<'v>,
}

/// Merges the items of one map or list into another. Any other right side changes nothing.
pub(super) fn apply_to_value(left: &mut Tree, right: &Tree, eval: &mut Evaluator) -> Outcome<()> {
    Overlay::new(eval)?.merge_items(left, &settled(right), Expectation::default())
}

/// Applies one overlay document to a list of documents. `files` is kept in step with that list.
pub(super) fn apply_to_documents(
    left: &mut Tree,
    files: &mut Vec<usize>,
    right: &Tree,
    eval: &mut Evaluator,
) -> Outcome<()> {
    left.settle(|_| true);
    Overlay::new(eval)?.item(left, &mut Level::Documents(files), None, &settled(right), Expectation::default())
}

/// Applies one layer of data values or of a schema to those before it.
pub(super) fn apply_layer(left: Tree, right: &Tree, eval: &mut Evaluator) -> Outcome<Tree> {
    let mut documents = Tree::list(1, left.node.origin);
    documents.push(None, left);
    Overlay::new(eval)?.item(&mut documents, &mut Level::Only, None, &settled(right), Expectation::default())?;
    finish(&mut documents);
    Ok(documents.child(0))
}

/// Drops the overlay annotations that came in from the right.
pub(super) fn finish(tree: &mut Tree) {
    tree.settle(|kind| !kind.is_overlay());
}

/// An overlay that merges maps down to `depth` and sets everything else, whether or not it exists.
pub(super) fn plain(node: &Node, depth: usize) -> Tree {
    let Some(map) = node.as_map().filter(|_| depth > 0) else {
        return Tree::from(node.clone()).with_marks(&[Mark::bare(Kind::Outright, node.origin)]);
    };
    let mut tree = Tree::map(map.len(), node.origin);
    tree.node.exposure = node.exposure;
    map.entries().iter().for_each(|entry| tree.push(Some(entry.key.clone()), plain(&entry.value, depth - 1)));
    tree.with_marks(&[Mark::bare(Kind::Optional, node.origin)])
}

fn settled(tree: &Tree) -> Tree {
    let mut tree = tree.clone();
    tree.settle(|_| true);
    tree
}

impl<'o, 'v, 'a, 'e> Overlay<'o, 'v, 'a, 'e> {
    fn new(eval: &'o mut Evaluator<'v, 'a, 'e>) -> Outcome<Self> {
        Ok(Self { session: Session::of(eval)?, eval })
    }

    fn merge_items(&mut self, left: &mut Tree, right: &Tree, defaults: Expectation<'v>) -> Outcome<()> {
        let mut level = match (left.node.type_name(), right.node.type_name()) {
            ("map", "map") => Level::Map,
            ("list", "list") => Level::List,
            _ if right.is_collection() => return Err(unmergeable(&left.node, &right.node)),
            _ => return Ok(()),
        };
        left.node.exposure = left.node.exposure.max(right.node.exposure);
        right.children().try_for_each(|(key, item)| self.item(left, &mut level, key, &item, defaults))
    }
}

fn unmergeable(left: &Node, right: &Node) -> Fault {
    let message = format!("a {} cannot be merged into a value of type {}", right.type_name(), left.type_name());
    Diagnostic::error(Code::OverlayMismatch, right.origin, message)
        .with_note(left.origin, format!("the {} comes from here", left.type_name()))
        .with_hint("put `#@overlay/replace` above it to replace the value")
        .into()
}
