//! ytt's struct: a read-only map whose keys are also attributes.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use allocative::Allocative;
use starlark::values::{Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Trace, Value, ValueLike, starlark_value};

use super::convert::to_structs;
use super::repr;
use crate::diagnostic::suggest;
use crate::yaml::{self, Map, Node};
use crate::ytt::fault::Fault;

/// A field becomes a Starlark value when it is first read, so large data values cost a template nothing.
#[derive(Debug, Trace, ProvidesStaticType, NoSerialize, Allocative)]
#[allocative(skip)]
pub(in crate::ytt) struct Struct<'v> {
    #[trace(static)]
    source: Arc<Map>,
    fields: Vec<Cell<Option<Value<'v>>>>,
    /// Set for what `module.make` returns.
    module: Option<String>,
}

impl<'v> Struct<'v> {
    pub fn from_map(heap: Heap<'v>, source: Arc<Map>) -> Value<'v> {
        heap.alloc_complex_no_freeze(Self { fields: vec![Cell::new(None); source.len()], source, module: None })
    }

    /// The names must be distinct.
    pub fn from_fields(heap: Heap<'v>, fields: &[(&str, Value<'v>)], module: Option<&str>) -> Value<'v> {
        let mut source = Map::default();
        fields.iter().for_each(|(name, _)| source.push((*name).into(), Node::default()));
        let fields = fields.iter().map(|(_, value)| Cell::new(Some(*value))).collect();
        heap.alloc_complex_no_freeze(Self { source: Arc::new(source), fields, module: module.map(str::to_owned) })
    }

    pub fn of(value: Value<'v>) -> Option<&'v Self> {
        value.downcast_ref()
    }

    pub fn is_module(&self) -> bool {
        self.module.is_some()
    }

    /// For a field that is missing because YAML read its key as a boolean or number.
    pub(super) fn quoting_hint(&self, name: &str) -> Option<String> {
        let mut keys = self.source.entries().iter().map(|entry| &entry.key);
        let read_as = yaml::parse_file("", name.as_bytes()).ok()?.pop().filter(|node| node.as_str().is_none())?;
        let key = keys.find(|key| **key == read_as)?;
        Some(format!(
            "YAML reads the key `{name}` as the {} {}; put it in quotes at {}",
            key.type_name(),
            yaml::to_json(key),
            key.origin
        ))
    }

    /// Each key, its value as given, and its Starlark value if it has one, which may have changed since.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&Node, &Node, Option<Value<'v>>)> {
        self.source.entries().iter().zip(&self.fields).map(|(entry, field)| (&entry.key, &entry.value, field.get()))
    }
}

impl fmt::Display for Struct<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.module {
            Some(name) => write!(f, "<module {name:?}>"),
            None => f.write_str("struct(...)"),
        }
    }
}

#[starlark_value(type = "struct")]
impl<'v> StarlarkValue<'v> for Struct<'v> {
    fn get_attr(&self, name: &str, heap: Heap<'v>) -> Option<Value<'v>> {
        let index = self.source.position(name)?;
        let field = &self.fields[index];
        field.set(field.get().or_else(|| Some(to_structs(&self.source.entries()[index].value, heap))));
        field.get()
    }

    fn has_attr(&self, name: &str, _: Heap<'v>) -> bool {
        self.source.position(name).is_some()
    }

    fn dir_attr(&self) -> Vec<String> {
        self.source.keys().map(str::to_owned).collect()
    }

    fn to_bool(&self) -> bool {
        self.is_module() || !self.fields.is_empty()
    }

    fn length(&self) -> starlark::Result<i32> {
        Ok(i32::try_from(self.fields.len()).unwrap_or(i32::MAX))
    }

    fn at(&self, key: Value<'v>, heap: Heap<'v>) -> starlark::Result<Value<'v>> {
        let missing = || {
            let name = key.to_str();
            let hint = self.quoting_hint(&name).unwrap_or_else(|| suggest(&name, self.source.keys()));
            Fault::hinted(format!("this struct has no field {}", repr(key)), hint)
        };
        Ok(key.unpack_str().and_then(|name| self.get_attr(name, heap)).ok_or_else(missing)?)
    }

    fn is_in(&self, key: Value<'v>) -> starlark::Result<bool> {
        Ok(key.unpack_str().is_some_and(|name| self.source.position(name).is_some()))
    }

    fn iterate_collect(&self, heap: Heap<'v>) -> starlark::Result<Vec<Value<'v>>> {
        Ok(self.source.keys().map(|name| heap.alloc(name)).collect())
    }
}
