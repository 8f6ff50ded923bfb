//! The objects gathered so far, in order, with an index that keeps a build's time linear.

use std::hash::BuildHasher;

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

/// A deleted object keeps its position, so that the index stays true.
#[derive(Clone, Default)]
pub(super) struct Objects {
    items: Vec<Object>,
    /// From the hash of a name, or of a name and a namespace, to the objects that may have had it. Built on first use.
    index: Option<FxHashMap<u64, SmallVec<[u32; 2]>>>,
    pub schemas: Schemas,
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
        let id = self.id_of(&self.items[position].manifest);
        let object = &mut self.items[position];
        if id != object.id {
            object.id = id;
            self.index.iter_mut().for_each(|index| enter(index, position, object.id.alias()));
        }
        object.hide_values();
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

    pub fn edit_all(&mut self, mut change: impl FnMut(&mut Object) -> Outcome<()>) -> Outcome<()> {
        self.positions().into_iter().try_for_each(|position| self.edit(position, |object, _| change(object)))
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
