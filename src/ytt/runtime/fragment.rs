//! A piece of YAML as a Starlark value.

use std::cell::{Ref, RefCell};
use std::fmt;

use allocative::Allocative;
use starlark::values::{Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Trace, Value, ValueLike, starlark_value};

use super::convert::{to_scalar, to_value};
use super::repr;
use crate::diagnostic::suggest;
use crate::ytt::fault::Fault;
use crate::ytt::tree::Tree;

#[derive(Debug, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(in crate::ytt) struct Fragment {
    #[trace(static)]
    tree: RefCell<Tree>,
    pub is_documents: bool,
}

impl Fragment {
    pub fn alloc(heap: Heap<'_>, tree: Tree, is_documents: bool) -> Value<'_> {
        heap.alloc_complex_no_freeze(Self { tree: RefCell::new(tree.with_marks(&[])), is_documents })
    }

    pub fn of(value: Value<'_>) -> Option<&Self> {
        value.downcast_ref()
    }

    pub fn tree(&self) -> Ref<'_, Tree> {
        self.tree.borrow()
    }

    /// `overlay.apply` changes its first argument.
    pub fn set(&self, tree: Tree) {
        self.tree.replace(tree);
    }

    /// A list is looked up by index, even by `in`.
    fn position(&self, key: Value<'_>) -> Option<usize> {
        let tree = self.tree();
        match tree.node.as_map() {
            Some(map) => map.position_of(&to_scalar(key)?.into()),
            None => usize::try_from(key.unpack_i32()?).ok().filter(|index| *index < tree.len()),
        }
    }
}

impl fmt::Display for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Templates tell the kinds of fragment apart by this text.
        f.write_str(match self.tree().node.type_name() {
            _ if self.is_documents => "yamlfragment(*yamlmeta.DocumentSet)",
            "map" => "yamlfragment(*yamlmeta.Map)",
            "list" => "yamlfragment(*yamlmeta.Array)",
            _ => "yamlfragment(<nil>)",
        })
    }
}

#[starlark_value(type = "yamlfragment")]
impl<'v> StarlarkValue<'v> for Fragment {
    fn to_bool(&self) -> bool {
        self.tree().len() > 0
    }

    fn length(&self) -> starlark::Result<i32> {
        Ok(i32::try_from(self.tree().len()).unwrap_or(i32::MAX))
    }

    fn at(&self, key: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        let tree = self.tree();
        if let Some(index) = self.position(key) {
            return Ok(to_value(&tree.child(index), heap)?);
        }
        let hint = match tree.node.as_map() {
            Some(map) => suggest(&key.to_str(), map.keys()),
            None => format!("it has {} item(s), counted from 0", tree.len()),
        };
        Err(Fault::hinted(format!("this YAML fragment has no item {}", repr(key)), hint).into())
    }

    fn is_in(&self, key: Value<'v>) -> starlark::Result<bool> {
        Ok(self.position(key).is_some())
    }

    fn iterate_collect(&self, heap: Heap<'v>) -> starlark::Result<Vec<Value<'v>>> {
        let tree = self.tree();
        let items = tree.children().map(|(key, child)| to_value(&key.cloned().map_or(child, Tree::from), heap));
        Ok(items.collect::<Result<_, _>>()?)
    }

    fn equals(&self, other: Value<'v>) -> starlark::Result<bool> {
        match Self::of(other) {
            Some(_) => {
                Err(Fault::hinted("YAML fragments cannot be compared", "compare their yaml.encode() texts").into())
            }
            None => Ok(false),
        }
    }
}
