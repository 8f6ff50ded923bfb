//! Holds the objects and units, and adds to them.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::ids::{ByObject, ByUnit, ObjectId, UnitIndex};
use crate::diagnostic::{Diagnostic, Severity};
use crate::overlay;
use crate::resolve::underlay;
use crate::resource::{Identity, Index, Kinds, Resource, copies, settle_names};
use crate::yaml::Node;

pub(crate) struct Object {
    pub resource: Resource,
    /// `None` for a fact.
    pub unit: Option<UnitIndex>,
    /// What the cluster knows of a unit's object.
    pub observed: Option<Node>,
    /// The generator that brought it into the catalog.
    pub made_by: Option<ObjectId>,
    /// That one, and those that made a copy of it.
    pub makers: SmallVec<[ObjectId; 1]>,
    pub is_generator: bool,
    /// For a fact, the first object of a unit that has its identity. Where that is in view, the fact is not.
    shadowed_by: Option<ObjectId>,
}

/// A unit before it has objects.
#[derive(Default)]
pub(crate) struct NewUnit {
    pub name: String,
    /// The bundle's directory. That of a generated unit is its parent's.
    pub directory: String,
    /// Its place among the project's bundles, whatever the order of loading.
    pub rank: usize,
    /// Whether this render writes it.
    pub is_chosen: bool,
    pub made_by: Option<ObjectId>,
    /// The cluster that it is sent to. Empty for the environment's own.
    pub cluster: SmolStr,
    /// Why it is for review only, and must not be applied.
    pub review: Option<String>,
    /// From loading it, or from its generator. After an error, some of its objects may be missing.
    pub problems: Vec<Diagnostic>,
}

pub(crate) struct Unit {
    pub about: NewUnit,
    pub objects: Vec<ObjectId>,
    /// What came up as its objects were named and their copies merged.
    pub merge_problems: Vec<Diagnostic>,
    /// The first object of each identity.
    identities: FxHashMap<Identity, ObjectId>,
    pub(super) index: SearchIndex,
}

impl Unit {
    pub fn is_broken(&self) -> bool {
        self.about.problems.iter().any(Diagnostic::is_error)
    }

    /// Whether it is broken, or its generator waits for a value.
    pub fn is_unfinished(&self) -> bool {
        self.about.problems.iter().any(|problem| problem.severity() > Severity::Warning)
    }
}

/// Which objects a search sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    /// Those of the bundles, and the facts.
    Authored,
    Generated,
    All,
}

/// The indexes of one unit, of the facts, or of everything.
#[derive(Default)]
pub(super) struct SearchIndex {
    pub objects: Index<ObjectId>,
    pub overlays_by_label: FxHashMap<SmolStr, Vec<ObjectId>>,
}

pub(crate) struct Catalog {
    objects: ByObject<Object>,
    units: ByUnit<Unit>,
    facts: FxHashMap<Identity, ObjectId>,
    fact_problems: Vec<Diagnostic>,
    facts_index: SearchIndex,
    // These are built on first use, and dropped whenever the catalog grows.
    whole_index: OnceLock<SearchIndex>,
    pub(super) overlay_labels: OnceLock<Vec<SmolStr>>,
    kinds: OnceLock<Kinds>,
}

/// Resources for a unit, and the generator that made them.
pub(crate) type Addition = (UnitIndex, Option<ObjectId>, Vec<Resource>);

impl Catalog {
    /// `problems` are those of loading the facts.
    pub fn new(facts: Vec<Resource>, problems: Vec<Diagnostic>) -> Self {
        let objects: ByObject<_> = facts.into_iter().map(Object::fact).collect();
        Self {
            facts: objects.iter_enumerated().map(|(id, fact)| (fact.resource.identity.clone(), id)).collect(),
            facts_index: SearchIndex::new(&objects, objects.indices()),
            fact_problems: problems,
            objects,
            units: ByUnit::new(),
            whole_index: OnceLock::new(),
            overlay_labels: OnceLock::new(),
            kinds: OnceLock::new(),
        }
    }

    pub fn add_unit(&mut self, about: NewUnit) -> UnitIndex {
        let (objects, merge_problems, identities, index) = Default::default();
        self.units.push(Unit { about, objects, merge_problems, identities, index })
    }

    /// An error that is found in a unit after it was loaded.
    pub fn add_problem(&mut self, unit: UnitIndex, problem: Diagnostic) {
        self.units[unit].about.problems.push(problem);
    }

    pub fn add_objects(&mut self, additions: Vec<Addition>, is_generator: impl Fn(&Resource) -> bool) {
        let mut has_grown: ByUnit<_> = vec![false; self.units.len()].into();
        self.objects.reserve(additions.iter().map(|(_, _, resources)| resources.len()).sum());
        let prepare = |(unit, made_by, mut resources): Addition| {
            let mut problems = Vec::new();
            settle_names(&mut resources, &mut problems);
            copies::drop_duplicate_hooks(&mut resources, &mut problems);
            (unit, made_by, resources, problems)
        };
        for (unit, made_by, resources, problems) in additions.into_par_iter().map(prepare).collect::<Vec<_>>() {
            self.units[unit].merge_problems.extend(problems);
            self.units[unit].identities.reserve(resources.len());
            has_grown[unit] = true;
            for resource in resources {
                self.add_object(unit, made_by, is_generator(&resource), resource);
            }
        }
        let grown = self.units.raw.par_iter_mut().zip(has_grown.raw).filter(|(_, has_grown)| *has_grown);
        grown.for_each(|(unit, _)| unit.index = SearchIndex::new(&self.objects, unit.objects.iter().copied()));
        (self.whole_index, self.overlay_labels, self.kinds) = Default::default();
    }

    fn add_object(&mut self, index: UnitIndex, made_by: Option<ObjectId>, is_generator: bool, mut resource: Resource) {
        let unit = &mut self.units[index];
        let first = *unit.identities.entry(copies::in_cluster(&resource.identity)).or_insert(self.objects.next_idx());
        let fact = self.facts.get(&resource.identity).map(|id| &mut self.objects[*id]).map(|fact| {
            fact.shadowed_by.get_or_insert(first);
            &fact.resource.node
        });
        let observed = observed(&resource, fact);
        if let Some(held) = self.objects.get_mut(first) {
            let Some(conflicting) = copies::absorb(&mut held.resource, resource, &mut unit.merge_problems) else {
                held.makers.extend(made_by.filter(|maker| !held.makers.contains(maker)));
                held.observed = held.observed.take().or(observed);
                return;
            };
            resource = conflicting;
        }
        let makers = made_by.into_iter().collect();
        let object = Object { resource, unit: Some(index), observed, made_by, makers, is_generator, shadowed_by: None };
        unit.objects.push(self.objects.push(object));
    }

    pub fn objects(&self) -> &ByObject<Object> {
        &self.objects
    }

    pub fn units(&self) -> &ByUnit<Unit> {
        &self.units
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id]
    }

    pub fn resource(&self, id: ObjectId) -> &Resource {
        &self.objects[id].resource
    }

    pub fn unit_of(&self, id: ObjectId) -> Option<&Unit> {
        self.objects[id].unit.map(|unit| &self.units[unit])
    }

    /// Empty for a fact, and for an object of the environment's own cluster.
    pub fn cluster_of(&self, id: ObjectId) -> &str {
        self.unit_of(id).map_or("", |unit| &unit.about.cluster)
    }

    /// The facts count for every cluster, since an environment has only one set of them.
    pub fn is_in_cluster(&self, id: ObjectId, cluster: &str) -> bool {
        // Most are empty, and `memcmp` takes very long over the dangling pointer of an empty string.
        let is_same = |own: &str| if own.is_empty() { cluster.is_empty() } else { own == cluster };
        self.unit_of(id).is_none_or(|unit| is_same(&unit.about.cluster))
    }

    pub fn is_chosen(&self, id: ObjectId) -> bool {
        self.unit_of(id).is_some_and(|unit| unit.about.is_chosen)
    }

    pub fn namespace_of(&self, id: ObjectId) -> Option<&str> {
        self.resource(id).identity.namespace.as_deref()
    }

    /// The object, the generator that made it, the one that made that, and so on.
    pub fn chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(id), |id| self.objects[*id].made_by)
    }

    pub fn facts(&self) -> impl Iterator<Item = &Resource> {
        self.objects.iter().take_while(|object| object.unit.is_none()).map(|object| &object.resource)
    }

    pub fn fact_problems(&self) -> &[Diagnostic] {
        &self.fact_problems
    }

    pub fn has_broken_facts(&self) -> bool {
        self.fact_problems.iter().any(Diagnostic::is_error)
    }

    /// Whether a bundle or fact failed to load, so that what is not found may exist all the same.
    pub fn has_gaps(&self) -> bool {
        self.has_broken_facts() || self.units.iter().any(Unit::is_broken)
    }

    pub fn is_in_view(&self, id: ObjectId, view: View) -> bool {
        let object = &self.objects[id];
        let is_generated = |id: ObjectId| self.objects[id].made_by.is_some();
        match view {
            View::Authored => object.made_by.is_none() && object.shadowed_by.is_none_or(is_generated),
            View::Generated => object.made_by.is_some(),
            View::All => object.shadowed_by.is_none(),
        }
    }

    /// The authored objects, the generated ones, then the facts, in an order that no partial render changes.
    pub fn resources(&self, view: View) -> impl Iterator<Item = &Resource> {
        self.in_order(self.objects.indices().filter(|id| self.is_in_view(*id, view)).collect())
    }

    /// Those of [`View::All`] that one cluster has.
    pub fn resources_in(&self, cluster: &str) -> impl Iterator<Item = &Resource> + use<'_> {
        let is_there = |id: &ObjectId| self.is_in_view(*id, View::All) && self.is_in_cluster(*id, cluster);
        self.in_order(self.objects.indices().filter(is_there).collect())
    }

    fn in_order(&self, mut ids: Vec<ObjectId>) -> impl Iterator<Item = &Resource> {
        ids.sort_by_key(|id| {
            let object = &self.objects[*id];
            (object.unit.is_none(), object.made_by.is_some(), self.unit_of(*id).map(|unit| unit.about.rank))
        });
        ids.into_iter().map(|id| self.resource(id))
    }

    pub fn kinds(&self) -> &Kinds {
        self.kinds.get_or_init(|| Kinds::new(self.resources(View::All)))
    }

    pub(super) fn whole_index(&self) -> &SearchIndex {
        let parts = || self.units.iter().map(|unit| &unit.index).chain([&self.facts_index]);
        self.whole_index.get_or_init(|| {
            let mut overlays_by_label = FxHashMap::<_, Vec<_>>::default();
            for (label, ids) in parts().flat_map(|part| &part.overlays_by_label) {
                overlays_by_label.entry(label.clone()).or_default().extend(ids);
            }
            SearchIndex { objects: Index::merged(parts().map(|part| &part.objects)), overlays_by_label }
        })
    }
}

impl Object {
    fn fact(resource: Resource) -> Self {
        let (unit, observed, made_by, makers, shadowed_by) = Default::default();
        Self { resource, unit, observed, made_by, makers, is_generator: false, shadowed_by }
    }
}

impl SearchIndex {
    fn new(objects: &ByObject<Object>, ids: impl Iterator<Item = ObjectId> + Clone) -> Self {
        let resources = || ids.clone().map(|id| (id, &objects[id].resource));
        let mut overlays_by_label = FxHashMap::<_, Vec<_>>::default();
        for (id, resource) in resources().filter(|(_, resource)| resource.is_overlay() && !resource.is_for_controller())
        {
            if let Ok(Some(label)) = overlay::label_of(resource) {
                overlays_by_label.entry(label).or_default().push(id);
            }
        }
        Self { objects: Index::new(resources()), overlays_by_label }
    }
}

/// An authored `status` is never deployed, so what the cluster says comes before it.
fn observed(resource: &Resource, fact: Option<&Node>) -> Option<Node> {
    let authored = resource.status.clone().map(|status| Node::map([("status", status)]));
    match (fact.cloned(), authored) {
        (Some(mut fact), Some(authored)) => {
            underlay(&mut fact, &authored);
            Some(fact)
        }
        (fact, authored) => fact.or(authored),
    }
}
