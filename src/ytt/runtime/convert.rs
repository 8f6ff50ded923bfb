//! Converts between YAML trees and Starlark values.

use starlark::collections::SmallMap;
use starlark::values::dict::{Dict, DictRef};
use starlark::values::float::StarlarkFloat;
use starlark::values::list::{AllocList, ListRef};
use starlark::values::tuple::TupleRef;
use starlark::values::{Heap, UnpackValue, Value, ValueLike};

use super::{Evaluator, Fragment, Session, Struct, type_name};
use crate::diagnostic::Origin;
use crate::yaml::{self, Node};
use crate::ytt::fault::{Fault, Outcome};
use crate::ytt::tree::Tree;

/// Deeper than any real document, and shallow enough for every recursive walk over one.
const DEEPEST: usize = 1000;

/// Starlark's `None` for a collection.
fn scalar<'v>(node: &Node, heap: Heap<'v>) -> Value<'v> {
    match &node.value {
        yaml::Value::Bool(flag) => Value::new_bool(*flag),
        yaml::Value::Int(number) => heap.alloc(*number),
        yaml::Value::UInt(number) => heap.alloc(*number),
        yaml::Value::Float(number) => heap.alloc(*number),
        yaml::Value::Str(text) => heap.alloc(text.as_str()),
        _ => Value::new_none(),
    }
}

fn collection<'v>(tree: &Tree, heap: Heap<'v>, convert: impl Fn(&Tree) -> Outcome<Value<'v>>) -> Outcome<Value<'v>> {
    if tree.node.as_list().is_some() {
        let items = tree.children().map(|(_, item)| convert(&item)).collect::<Outcome<Vec<_>>>()?;
        return Ok(heap.alloc(AllocList(items)));
    }
    let mut entries = SmallMap::with_capacity(tree.len());
    for (key, item) in tree.children() {
        let key = key.map_or_else(Value::new_none, |key| scalar(key, heap));
        entries.insert_hashed(key.get_hashed()?, convert(&item)?);
    }
    Ok(heap.alloc(Dict::new(entries)))
}

/// A collection becomes a fragment, unless it was a dict or list to begin with.
pub(in crate::ytt) fn to_value<'v>(tree: &Tree, heap: Heap<'v>) -> Outcome<Value<'v>> {
    match (tree.is_collection(), tree.is_computed()) {
        (false, _) => Ok(scalar(&tree.node, heap)),
        (true, false) => Ok(Fragment::alloc(heap, tree.clone(), false)),
        (true, true) => collection(tree, heap, |item| to_value(item, heap)),
    }
}

/// Maps become dicts, at any depth.
pub(in crate::ytt) fn to_dicts<'v>(node: &Node, heap: Heap<'v>) -> Outcome<Value<'v>> {
    let tree = Tree::from(node.clone());
    if tree.is_collection() {
        collection(&tree, heap, |item| to_dicts(&item.node, heap))
    } else {
        Ok(scalar(node, heap))
    }
}

/// Maps become structs, at any depth.
pub(in crate::ytt) fn to_structs<'v>(node: &Node, heap: Heap<'v>) -> Value<'v> {
    match &node.value {
        yaml::Value::Map(map) => Struct::from_map(heap, map.clone()),
        yaml::Value::List(items) => {
            let items: Vec<_> = items.iter().map(|item| to_structs(item, heap)).collect();
            heap.alloc(AllocList(items))
        }
        _ => scalar(node, heap),
    }
}

pub(super) fn to_scalar(value: Value<'_>) -> Option<yaml::Value> {
    if let Some(text) = value.unpack_str() {
        return Some(text.into());
    }
    match value.get_type() {
        "NoneType" => Some(yaml::Value::Null),
        "bool" => value.unpack_bool().map(Into::into),
        "float" => value.downcast_ref::<StarlarkFloat>().map(|number| number.0.into()),
        "int" => {
            let signed = i64::unpack_value(value).ok().flatten().map(yaml::Value::Int);
            signed.or_else(|| u64::unpack_value(value).ok().flatten().map(yaml::Value::UInt))
        }
        _ => None,
    }
}

/// The YAML for a value computed at `origin`. What a fragment holds keeps its own origins and annotations.
pub(in crate::ytt) fn to_tree<'v>(value: Value<'v>, origin: Origin, eval: &Evaluator<'v, '_, '_>) -> Outcome<Tree> {
    Converter { session: Session::of(eval)?, heap: eval.heap(), origin, track: true }.convert(value, 0)
}

/// Like [`to_tree`], for a value that may also be a set of documents. Says which it is.
pub(in crate::ytt) fn to_documents<'v>(
    value: Value<'v>,
    origin: Origin,
    eval: &Evaluator<'v, '_, '_>,
) -> Outcome<(Tree, bool)> {
    match Fragment::of(value).filter(|fragment| fragment.is_documents) {
        Some(documents) => {
            weigh(&documents.tree().node, Session::of(eval)?, 0)?;
            Ok((documents.tree().clone(), true))
        }
        None => Ok((to_tree(value, origin, eval)?, false)),
    }
}

/// The YAML for a value that will only be read, so that origins do not matter.
pub(in crate::ytt) fn to_node<'v>(value: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Node> {
    let session = Session::of(eval)?;
    let converter = Converter { session, heap: eval.heap(), origin: Origin::NONE, track: false };
    session.temporarily(|| Ok(converter.convert(value, 0)?.node))
}

/// A copy made of dicts, lists and scalars alone.
pub(in crate::ytt) fn to_data<'v>(value: Value<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<Value<'v>> {
    to_dicts(&to_node(value, eval)?, eval.heap())
}

struct Converter<'v> {
    session: &'v Session<'v>,
    heap: Heap<'v>,
    origin: Origin,
    /// Whether to record origins, and which collections were computed.
    track: bool,
}

impl<'v> Converter<'v> {
    fn convert(&self, value: Value<'v>, depth: usize) -> Outcome<Tree> {
        if let Some(scalar) = to_scalar(value) {
            let node = Node::new(scalar, self.origin);
            weigh(&node, self.session, depth)?;
            return Ok(node.into());
        }
        if let Some(fragment) = Fragment::of(value).filter(|fragment| !fragment.is_documents) {
            let mut tree = fragment.tree().clone();
            weigh(&tree.node, self.session, depth)?;
            tree.node.origin = self.origin.or(tree.node.origin);
            return Ok(tree);
        }
        weigh(&Node::default(), self.session, depth)?;
        let mut tree = self.collection(value, depth + 1)?;
        if self.track {
            tree.set_computed();
        }
        Ok(tree)
    }

    fn collection(&self, value: Value<'v>, depth: usize) -> Outcome<Tree> {
        let mut tree;
        if let Some(dict) = DictRef::from_value(value) {
            tree = Tree::map(dict.len(), self.origin);
            for (key, item) in dict.iter() {
                tree.push(Some(self.convert(key, depth)?.node), self.convert(item, depth)?);
            }
        } else if let Some(fields) = Struct::of(value).filter(|fields| !fields.is_module()) {
            tree = Tree::map(0, self.origin);
            for (key, given, current) in fields.entries() {
                let item = match current {
                    Some(item) => self.convert(item, depth)?,
                    None => weigh(given, self.session, depth).map(|()| self.restamp(given))?,
                };
                tree.push(Some(Node::new(key.value.clone(), self.origin)), item);
            }
        } else if ListRef::from_value(value).is_some()
            || TupleRef::from_value(value).is_some()
            || value.get_type() == "set"
        {
            tree = Tree::list(usize::try_from(value.length()?).unwrap_or(0), self.origin);
            for item in value.iterate(self.heap)? {
                tree.push(None, self.convert(item, depth)?);
            }
        } else {
            return Err(not_yaml(value));
        }
        Ok(tree)
    }

    fn restamp(&self, node: &Node) -> Tree {
        let source = Tree::from(node.clone());
        let mut tree = match node.value {
            _ if !self.track => return source,
            yaml::Value::Map(_) => Tree::map(source.len(), self.origin),
            yaml::Value::List(_) => Tree::list(source.len(), self.origin),
            _ => Node::new(node.value.clone(), self.origin).into(),
        };
        for (key, item) in source.children() {
            tree.push(key.map(|key| self.restamp(key).node), self.restamp(&item.node));
        }
        tree.node.exposure = node.exposure;
        if tree.is_collection() {
            tree.set_computed();
        }
        tree
    }
}

/// Counts a value against the memory limit as if nothing in it were shared, since output shares nothing.
fn weigh(node: &Node, session: &Session, depth: usize) -> Outcome<()> {
    if depth > DEEPEST {
        return Err(Fault::hinted(format!("this value is nested more than {DEEPEST} deep"), "does it contain itself?"));
    }
    session.spend(size_of::<Node>() + node.as_str().map_or(0, str::len))?;
    node.children().try_for_each(|child| weigh(child, session, depth + 1))
}

fn not_yaml(value: Value<'_>) -> Fault {
    let (what, hint) = match type_name(value) {
        "yamlfragment" => ("a set of documents", "use template.replace() to put documents in the place of one"),
        "int" => ("an integer of more than 64 bits", "turn it into a string with str()"),
        "range" => ("a range", "turn it into a list with list()"),
        "replacement" => ("the result of template.replace()", "it must be the whole value of a node"),
        name @ ("function" | "builtin_function_or_method") => (name, "call it"),
        name => (name, "use one of its fields or methods, such as string()"),
    };
    Fault::hinted(format!("{what} cannot be a YAML value"), hint)
}
