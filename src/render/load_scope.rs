//! Decides what a render of some of an environment's bundles must load and expand, so that it gives the same bytes as
//! a render of all.
//!
//! It starts with the chosen bundles and only ever widens. Each `widen_for_*` says whether it did.

use super::selection::Choice;
use crate::catalog::{Catalog, ObjectId, Unit};
use crate::evaluate::{Context, Plan, Step};
use crate::generate::{Expanded, has_unknown_scope};
use crate::project::{Strictness, Unresolved};
use crate::resource::names::{ADMISSION_GROUP, ADMISSION_POLICY, OWN_GROUP};
use crate::resource::{BuiltIn, Kinds, Resource};
use crate::yaml::Exposure;

pub(super) struct LoadScope<'a> {
    choice: &'a Choice<'a>,
    has_loaded_chosen: bool,
    has_loaded_others: bool,
    /// Any bundle may hold a policy, so all are loaded.
    needs_policies: bool,
    /// Any bundle or generator may bring a CRD or an admission policy to validate with, so all are loaded and expanded.
    needs_schemas: bool,
    /// The output depends on the objects of other units, so all are loaded and expanded, and their failures count.
    needs_objects: bool,
}

/// Sets `need` if `is_needed`, and says whether that changed it.
fn raise(need: &mut bool, is_needed: impl FnOnce() -> bool) -> bool {
    let is_raised = !*need && is_needed();
    *need |= is_raised;
    is_raised
}

impl<'a> LoadScope<'a> {
    pub fn new(choice: &'a Choice<'a>) -> Self {
        // Which units an adopted repository has is only known once all are expanded.
        let all = choice.is_whole() || choice.environment.adopts();
        Self {
            choice,
            has_loaded_chosen: false,
            has_loaded_others: false,
            needs_policies: all,
            needs_schemas: all,
            needs_objects: all,
        }
    }

    /// The positions in the project of the bundles that are in scope and were not given before.
    pub fn take_bundles_to_load(&mut self) -> Vec<usize> {
        let chosen = raise(&mut self.has_loaded_chosen, || true);
        let is_wide = self.needs_policies || self.expands_all();
        let others = raise(&mut self.has_loaded_others, || is_wide);
        let all = self.choice.environment.bundles.iter().copied();
        all.filter(|position| if self.choice.has(*position) { chosen } else { others }).collect()
    }

    pub fn expands_all(&self) -> bool {
        self.needs_schemas || self.needs_objects
    }

    /// Whether the errors of loading a unit may have changed the output, and so are reported.
    pub fn reports_loading_of(&self, unit: &Unit) -> bool {
        unit.about.is_chosen || self.needs_policies || self.needs_objects
    }

    /// The objects of the chosen units, and the policies and generators of others whose failure matters.
    pub fn objects_to_report(&self, catalog: &Catalog) -> Vec<ObjectId> {
        let matters = |id: &ObjectId| {
            let object = catalog.object(*id);
            let is_policy = object.unit.is_some() && object.resource.is_policy();
            catalog.is_chosen(*id)
                || (self.needs_objects && (object.is_generator || is_policy))
                || (self.needs_policies && is_policy)
        };
        catalog.objects().indices().filter(matters).collect()
    }

    pub fn widen_for_generators(&mut self, catalog: &Catalog) -> bool {
        let is_bound = |id: ObjectId| catalog.object(id).is_generator || catalog.resource(id).is_policy();
        raise(&mut self.needs_policies, || catalog.objects().indices().any(|id| catalog.is_chosen(id) && is_bound(id)))
    }

    /// What a generator waits for may come from any other. While only schemas are looked for, none is missed.
    pub fn widen_for_waiting(&mut self, catalog: &Catalog, waiting: &[ObjectId]) -> bool {
        raise(&mut self.needs_objects, || waiting.iter().any(|id| catalog.is_chosen(*id)))
    }

    /// A chart has asked for an API that any generator may ship. For one that fails, a baseline tells what is deployed.
    pub fn widen_for_crds(&mut self, has_baseline: bool) -> bool {
        raise(&mut self.needs_schemas, || true) | raise(&mut self.needs_objects, || !has_baseline)
    }

    /// A CRD elsewhere could say that a generated object has no namespace.
    pub fn widen_for_output(&mut self, catalog: &Catalog, round: &[Expanded]) -> bool {
        let is_chosen = || round.iter().any(|expanded| catalog.is_chosen(expanded.id));
        raise(&mut self.needs_objects, || is_chosen() && has_unknown_scope(catalog, round))
    }

    pub fn widen_for_plan(&mut self, context: &Context, plan: &Plan) -> bool {
        let mut open = plan.steps().filter(|(id, _)| !context.settled.contains_key(id));
        let reads_others =
            |(id, step): (ObjectId, &Step)| step.searches().any(|found| found.outward) || may_defer(context, id, step);
        if raise(&mut self.needs_objects, || open.any(reads_others)) {
            return true;
        }
        let is_validated = self.choice.environment.validate != Strictness::Off && !self.expands_all();
        let chosen = plan.steps().map(|(id, _)| id).filter(|id| context.catalog.is_chosen(*id));
        raise(&mut self.needs_schemas, || {
            is_validated && (lacks_a_crd(context.catalog, chosen) || has_admission_policies(context))
        })
    }
}

/// Whether one is in sight or in the baseline. Its binding, params and Namespaces may be in any bundle.
fn has_admission_policies(context: &Context) -> bool {
    let is_policy = |resource: &Resource| {
        let identity = &resource.identity;
        (identity.group == ADMISSION_GROUP && identity.kind.starts_with(ADMISSION_POLICY))
            || (identity.is(OWN_GROUP, "ClusterFacts") && resource.node.at(&["spec", "admission"]).is_some())
    };
    context.catalog.objects().iter().any(|object| is_policy(&object.resource))
        || context.previous.file_names().any(|name| name.starts_with("validatingadmissionpolicy"))
}

/// A Deferred object's Role takes plurals and scopes from CRDs anywhere, and its names must clash with none.
/// It is not evaluated yet, so this errs towards yes.
fn may_defer(context: &Context, id: ObjectId, step: &Step) -> bool {
    let has_runtime_only_part = |id: &ObjectId| {
        let object = context.catalog.object(*id);
        let observed = object.observed.as_ref();
        object.resource.sops_file.is_some()
            || observed.is_some_and(|fact| fact.deepest_exposure() == Exposure::RuntimeOnly)
    };
    !context.catalog.resource(id).tokens().is_empty()
        || step.selectors().into_iter().any(|(selector, _, lookup)| {
            selector.runtime
                || context.unresolved == Unresolved::Defer
                || lookup.found.matches.iter().any(has_runtime_only_part)
        })
}

/// A CRD in a unit beats any other schema of its kind, so with one in view the others need not be searched.
fn lacks_a_crd(catalog: &Catalog, objects: impl Iterator<Item = ObjectId>) -> bool {
    let in_units = catalog.objects().iter().filter(|object| object.unit.is_some());
    let kinds = Kinds::new(in_units.map(|object| &object.resource));
    let mut custom = objects.map(|id| catalog.resource(id)).filter(|resource| is_custom(resource));
    custom.any(|resource| kinds.get(&resource.identity.group, &resource.identity.kind).is_none())
}

fn is_custom(resource: &Resource) -> bool {
    resource.identity.group != OWN_GROUP
        && !BuiltIn::all().iter().any(|known| known.kind.is(&resource.api_version, &resource.identity.kind))
}
