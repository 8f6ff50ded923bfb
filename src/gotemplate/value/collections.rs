//! Slices and maps. Copies of a map share its entries, so a change shows in all of them.

use std::cell::{Ref, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use super::{Str, Type, Value, types};

pub(crate) type Entry = (Str, Value);

#[derive(Clone)]
pub(crate) struct List {
    items: Rc<Items>,
    of: &'static Type,
}

#[derive(Clone)]
pub(crate) struct Map {
    entries: Rc<Entries>,
    of: &'static Type,
}

struct Items(Vec<Value>);

/// Sorted by key, which is the order that Go prints and ranges in.
struct Entries(RefCell<Vec<Entry>>);

impl List {
    pub fn new(of: &'static Type, items: Vec<Value>) -> Self {
        Self { items: Rc::new(Items(items)), of }
    }

    pub fn of(&self) -> &'static Type {
        self.of
    }

    pub(super) fn unshared_size(&self) -> usize {
        if Rc::strong_count(&self.items) == 1 { size_of::<Items>() + size_of_val(&**self) } else { 0 }
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items.0
    }
}

impl Map {
    pub fn new() -> Self {
        Self::of_type(&types::MAP)
    }

    pub fn of_type(of: &'static Type) -> Self {
        Self::from_sorted(of, Vec::new())
    }

    /// The keys must be in order, and distinct.
    pub fn from_sorted(of: &'static Type, entries: Vec<Entry>) -> Self {
        Self { entries: Rc::new(Entries(RefCell::new(entries))), of }
    }

    /// Of two entries with one key, the later holds.
    pub fn from_entries(of: &'static Type, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, earlier| {
            let is_repeated = later.0 == earlier.0;
            if is_repeated {
                std::mem::swap(later, earlier);
            }
            is_repeated
        });
        Self::from_sorted(of, entries)
    }

    pub fn from_fields<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::from_entries(&types::MAP, fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn of(&self) -> &'static Type {
        self.of
    }

    /// The same entries under another type.
    pub fn typed(self, of: &'static Type) -> Self {
        Self { of, ..self }
    }

    /// The same entries as a `map[string]interface {}`.
    pub fn plain(self) -> Self {
        if self.of.is_nil { self } else { self.typed(&types::MAP) }
    }

    /// No map may be changed while this is held; see [`Map::snapshot`].
    pub fn entries(&self) -> Ref<'_, [Entry]> {
        Ref::map(self.entries.0.borrow(), Vec::as_slice)
    }

    pub fn snapshot(&self) -> Vec<Entry> {
        self.entries().to_vec()
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, key: &Str) -> Option<Value> {
        let entries = self.entries();
        position(&entries, key).ok().map(|at| entries[at].1.clone())
    }

    pub fn set(&self, key: Str, value: Value) {
        let mut entries = self.entries.0.borrow_mut();
        match position(&entries, &key) {
            Ok(at) => entries[at].1 = value,
            Err(at) => entries.insert(at, (key, value)),
        }
    }

    pub fn remove(&self, key: &Str) {
        let mut entries = self.entries.0.borrow_mut();
        if let Ok(at) = position(&entries, key) {
            entries.remove(at);
        }
    }

    pub fn retain(&self, keep: impl FnMut(&Entry) -> bool) {
        self.entries.0.borrow_mut().retain(keep);
    }

    /// Equal for the copies of one map.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.entries).addr()
    }

    pub(super) fn unshared_size(&self) -> usize {
        if Rc::strong_count(&self.entries) == 1 { size_of::<Entries>() + size_of_val(&*self.entries()) } else { 0 }
    }
}

#[inline]
fn position(entries: &[Entry], key: &Str) -> Result<usize, usize> {
    entries.binary_search_by(|(other, _)| other.cmp(key))
}

/// A loop can nest lists a million deep, so they are freed without recursion.
fn free(values: impl Iterator<Item = Value>) {
    let is_collection = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
    let mut pending: smallvec::SmallVec<[Value; 8]> = values.filter(is_collection).collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::List(list) => {
                if let Some(mut items) = Rc::into_inner(list.items) {
                    pending.extend(items.0.drain(..).filter(is_collection));
                }
            }
            Value::Map(map) => {
                if let Some(mut entries) = Rc::into_inner(map.entries) {
                    pending.extend(entries.0.get_mut().drain(..).map(|entry| entry.1).filter(is_collection));
                }
            }
            _ => {}
        }
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            free(self.0.drain(..));
        }
    }
}

impl Drop for Entries {
    fn drop(&mut self) {
        if !self.0.get_mut().is_empty() {
            free(self.0.get_mut().drain(..).map(|entry| entry.1));
        }
    }
}
