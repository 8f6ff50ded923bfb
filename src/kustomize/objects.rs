//! The objects gathered so far, in order, with an index that keeps a build's time linear.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::id::{Alias, Id};
use super::object::Object;
use super::problem::{Outcome, limit};
use super::schema::Schemas;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::Revision;
use crate::yaml::Node;

const MOST_OBJECTS: usize = 500_000;
/// Fewer objects or files are not worth handing to other threads.
pub(super) const MANY: usize = 100;

/// A deleted object keeps its position, so that the index stays true.
#[derive(Clone, Default)]
pub(super) struct Objects {
    items: Vec<Object>,
    /// From the hash of a name, or of a name and a namespace, to the objects that may have had it. Built on first use.
    index: Option<FxHashMap<u64, SmallVec<[u32; 2]>>>,
    pub schemas: Schemas,
    /// As [`Options::is_parallel`](super::Options::is_parallel).
    pub is_parallel: bool,
}

fn key(name: &str, namespace: Option<&str>) -> u64 {
    FxBuildHasher.hash_one((name, namespace))
}

fn enter(index: &mut FxHashMap<u64, SmallVec<[u32; 2]>>, position: usize, alias: Alias) {
    for key in [key(alias.name, None), key(alias.name, Some(alias.namespace))] {
        let positions = index.entry(key).or_default();
        if positions.last() != Some(&(position as u32)) {
            positions.push(position as u32);
        }
    }
}

impl std::ops::Index<usize> for Objects {
    type Output = Object;

    fn index(&self, position: usize) -> &Object {
        &self.items[position]
    }
}

impl Objects {
    pub fn with_schemas(schemas: Schemas) -> Self {
        Self { schemas, ..Self::default() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Object)> {
        self.items.iter().enumerate().filter(|(_, object)| !object.is_deleted())
    }

    pub fn positions(&self) -> Vec<usize> {
        self.iter().map(|(position, _)| position).collect()
    }

    pub fn into_vec(mut self) -> Vec<Object> {
        self.items.retain(|object| !object.is_deleted());
        self.items
    }

    pub fn id_of(&self, manifest: &Node) -> Id {
        Id::of(manifest, |gvk| self.schemas.is_cluster_scoped(gvk))
    }

    /// In order, the objects that have or had this name, and with it this effective namespace.
    pub fn named(&mut self, name: &str, namespace: Option<&str>) -> Vec<usize> {
        let index = self.index.get_or_insert_with(|| {
            let mut index = FxHashMap::with_capacity_and_hasher(self.items.len() * 2, FxBuildHasher);
            for (position, object) in self.items.iter().enumerate() {
                object.aliases().for_each(|alias| enter(&mut index, position, alias));
            }
            index
        });
        let fits = |alias: Alias| alias.name == name && namespace.is_none_or(|wanted| alias.namespace == wanted);
        let found = index.get(&key(name, namespace)).into_iter().flatten().map(|position| *position as usize);
        let mut found: Vec<usize> =
            found.filter(|at| !self.items[*at].is_deleted() && self.items[*at].aliases().any(fits)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The objects that have or had this identity.
    pub fn known_as(&mut self, id: &Id) -> Vec<usize> {
        let mut found = self.named(&id.name, Some(id.alias().namespace));
        found.retain(|position| {
            let object = &self.items[*position];
            (&object.id.gvk.group, &object.id.gvk.version) == (&id.gvk.group, &id.gvk.version)
                && object.aliases().any(|alias| alias == id.alias())
        });
        found
    }

    /// Adds an object that the entry at `origin` brought in, unless one has its identity.
    pub fn add(&mut self, object: Object, origin: Origin) -> Outcome<()> {
        if self.items.len() >= MOST_OBJECTS {
            return Err(limit(origin, format!("this build has more than {MOST_OBJECTS} objects"), "split it"));
        }
        self.push(object);
        let position = self.items.len() - 1;
        let id = self.items[position].id.clone();
        match self.known_as(&id).into_iter().find(|at| *at != position && self.items[*at].id.alias() == id.alias()) {
            Some(first) => Err(duplicate(&self.items[first], &self.items[position], origin)),
            None => Ok(()),
        }
    }

    pub fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
        self.index.iter_mut().for_each(|index| index.reserve(more * 2));
    }

    pub fn push(&mut self, mut object: Object) {
        let position = self.items.len();
        if let Some(index) = &mut self.index {
            object.former().for_each(|alias| enter(index, position, alias));
        }
        object.id = Id::default();
        self.items.push(object);
        self.refresh(position);
    }

    pub fn check_distinct(&self, origin: Origin) -> Outcome<()> {
        let mut seen = FxHashMap::with_capacity_and_hasher(self.items.len(), FxBuildHasher);
        for (_, object) in self.iter() {
            if let Some(first) = seen.insert((&object.id.gvk, &object.id.name, object.id.alias().namespace), object) {
                return Err(duplicate(first, object, origin));
            }
        }
        Ok(())
    }

    fn refresh(&mut self, position: usize) {
        let object = &mut self.items[position];
        if refresh(object, &self.schemas) {
            self.index.iter_mut().for_each(|index| enter(index, position, object.id.alias()));
        }
    }

    /// For a change that touches neither an identity nor a Secret's values.
    pub fn fields_mut(&mut self, position: usize) -> &mut Node {
        &mut self.items[position].manifest
    }

    /// Makes any change, and keeps the object's identity and the index true.
    pub fn edit<T>(&mut self, position: usize, change: impl FnOnce(&mut Object, &Schemas) -> Outcome<T>) -> Outcome<T> {
        let object = &mut self.items[position];
        let origin = object.manifest.origin;
        let value = change(object, &self.schemas).map_err(|problem| about(problem, &object.id, origin))?;
        self.refresh(position);
        Ok(value)
    }

    pub fn edit_all(&mut self, change: impl Fn(&mut Object) -> Outcome<()> + Sync) -> Outcome<()> {
        self.edit_each(&self.positions(), |object, _| change(object)).map(drop)
    }

    /// [`Self::edit`] at each of `positions`, which are in order. An error is that of the first object which has one.
    pub fn edit_each<T: Send>(
        &mut self,
        positions: &[usize],
        change: impl Fn(&mut Object, &Schemas) -> Outcome<T> + Sync,
    ) -> Outcome<Vec<T>> {
        if !self.is_parallel || positions.len() < MANY.max(self.items.len() / 10) {
            return positions.iter().map(|position| self.edit(*position, &change)).collect();
        }
        let (schemas, has_new_id) = (&self.schemas, AtomicBool::new(false));
        let edit = |(_, object): (usize, &mut Object)| {
            let origin = object.manifest.origin;
            let value = change(object, schemas).map_err(|problem| about(problem, &object.id, origin))?;
            if refresh(object, schemas) && !has_new_id.load(Relaxed) {
                has_new_id.store(true, Relaxed);
            }
            Ok(value)
        };
        let all = self.items.par_iter_mut().enumerate().with_min_len(MANY / 4);
        let results: Vec<_> = all.filter(|(position, _)| positions.binary_search(position).is_ok()).map(edit).collect();
        if has_new_id.into_inner() {
            self.drop_index();
        }
        results.into_iter().collect()
    }

    /// Spares a step that renames everything from keeping the index true.
    pub fn drop_index(&mut self) {
        self.index = None;
    }

    /// Notes the objects that are new, or have changed since the last call.
    pub fn record(&mut self, step: &'static str, origin: Origin) {
        for object in &mut self.items {
            let last = object.revisions.last();
            if last.is_none_or(|last| last.manifest != object.manifest) {
                let origin = if last.is_none() { object.manifest.origin } else { origin };
                object.revisions.push(Revision { step, origin, manifest: object.manifest.clone() });
            }
        }
    }
}

/// Brings what follows from an object's manifest up to date, and says whether its identity has changed.
fn refresh(object: &mut Object, schemas: &Schemas) -> bool {
    let id = Id::of(&object.manifest, |gvk| schemas.is_cluster_scoped(gvk));
    let is_new = id != object.id;
    object.id = id;
    object.hide_values();
    is_new
}

/// Says which object a problem arose in.
pub(super) fn about(problem: Diagnostic, id: &Id, origin: Origin) -> Diagnostic {
    let problem = problem.with_note(origin, format!("in {id}"));
    if id.gvk.kind == "Secret" { problem.without_excerpt() } else { problem }
}

fn duplicate(first: &Object, again: &Object, origin: Origin) -> Diagnostic {
    Diagnostic::error(
        Code::DuplicateResource,
        origin.or(again.manifest.origin),
        format!("there are two of {}", again.id),
    )
    .with_note(first.manifest.origin, "one is defined here")
    .with_note(again.manifest.origin, "and one here")
    .with_hint("include it once; to change an object of a base, list a patch under `patches`")
}
