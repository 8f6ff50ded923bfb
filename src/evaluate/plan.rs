//! Works out, without rendering any value, what each object needs and which others must come first.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::context::Context;
use super::lint;
use super::schedule::Schedule;
use super::step::{Lookup, Source, Step, Work};
use crate::activity;
use crate::catalog::{ByObject, Catalog, Found, ObjectId, View};
use crate::diagnostic::{Code, Diagnostic};
use crate::overlay::{InputSource, Link, Overlay};
use crate::resolve::{self, Answer, Subject};
use crate::resource::{FieldPath, Selector, Slot, find_references};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Selectors see the authored objects and facts. Only one that these leave unresolved sees generated objects.
    Generators,
    /// Selectors see everything.
    Output,
}

pub(crate) struct Plan {
    steps: ByObject<Option<Arc<Step>>>,
    pub(super) schedule: Schedule,
}

impl Plan {
    /// Covers the `wanted` objects and all that they wait for.
    pub fn new(context: &Context, purpose: Purpose, mut wanted: Vec<ObjectId>) -> Self {
        let catalog = context.catalog;
        let mut steps: ByObject<_> = vec![None; catalog.objects().len()].into();
        let planner = Planner { context, purpose };
        while !wanted.is_empty() {
            wanted.retain(|id| steps[*id].is_none());
            wanted.sort_unstable();
            wanted.dedup();
            let planned: Vec<_> = wanted.par_iter().with_max_len(32).map(|id| planner.step(*id)).collect();
            let mut next = Vec::new();
            for (id, step) in wanted.into_iter().zip(planned) {
                // What a settled object read is only needed for its diagnostics and traces.
                if purpose == Purpose::Output || !context.settled.contains_key(&id) {
                    next.extend(step.prerequisites());
                }
                steps[id] = Some(step);
            }
            wanted = next;
        }
        Self { schedule: Schedule::new(&steps, |id| context.settled.contains_key(&id)), steps }
    }

    pub fn step(&self, id: ObjectId) -> Option<&Arc<Step>> {
        self.steps[id].as_ref()
    }

    pub fn steps(&self) -> impl Iterator<Item = (ObjectId, &Step)> {
        self.steps.iter_enumerated().filter_map(|(id, step)| Some((id, step.as_deref()?)))
    }

    /// The objects that lack something which a generator may yet make, or wait for one that does.
    pub fn waiting(&self, context: &Context) -> FxHashSet<ObjectId> {
        let mut waiting = FxHashSet::default();
        for id in self.schedule.waves.iter().flatten().filter(|id| !context.settled.contains_key(id)) {
            let waits =
                |step: &Arc<Step>| step.lacks_an_object() || step.prerequisites().any(|other| waiting.contains(&other));
            if self.step(*id).is_some_and(waits) {
                waiting.insert(*id);
            }
        }
        waiting
    }

    /// The object, and the unsettled ones that it waits for at any depth.
    pub fn inputs_of(&self, id: ObjectId, context: &Context) -> Vec<ObjectId> {
        let (mut inputs, mut seen, mut next) = (vec![id], FxHashSet::from_iter([id]), 0);
        while let Some(step) = inputs.get(next).and_then(|id| self.step(*id)) {
            inputs.extend(
                step.prerequisites().filter(|other| !context.settled.contains_key(other) && seen.insert(*other)),
            );
            next += 1;
        }
        inputs
    }
}

struct Planner<'a> {
    context: &'a Context<'a>,
    purpose: Purpose,
}

impl Planner<'_> {
    fn step(&self, id: ObjectId) -> Arc<Step> {
        if let Some((step, _)) = self.context.settled.get(&id) {
            return step.clone();
        }
        let origin = self.context.catalog.resource(id).origin();
        Arc::new(activity::in_step(origin, self.context.limits.time, || self.new_step(id)))
    }

    fn new_step(&self, id: ObjectId) -> Step {
        let resource = self.context.catalog.resource(id);
        let mut step = Step::default();
        lint::check(resource, &mut step.problems);
        if resource.is_for_controller() {
            return step;
        }
        if !resource.is_overlay() {
            self.plan_manifest(id, &mut step);
            return step;
        }
        match Overlay::parse(resource, self.context.templates, &mut step.problems) {
            Ok(overlay) => {
                let lookups = overlay.inputs().iter().map(|input| match &input.source {
                    InputSource::Selector(selector, slot) => self.look_up(id, selector, *slot),
                    InputSource::Literal(_) => Lookup::default(),
                });
                step.lookups = lookups.collect();
                step.work = Work::Overlay(overlay);
            }
            Err(problems) => step.problems.extend(problems),
        }
        step
    }

    fn plan_manifest(&self, id: ObjectId, step: &mut Step) {
        let resource = self.context.catalog.resource(id);
        let link = Link::of(resource, &mut step.problems).map_err(|problem| step.problems.push(problem)).ok().flatten();
        let references = find_references(&resource.node, &resource.identity, &mut step.problems);
        if resource.sops_file.is_some() {
            let changes =
                link.iter().map(|link| link.origin).chain(references.iter().map(|reference| reference.selector.origin));
            let message = "no selector or Overlay can change a SOPS file: that would break its MAC";
            let hint = "move what must change to a file of its own; it can select values from this one";
            step.problems
                .extend(changes.map(|origin| Diagnostic::error(Code::InvalidSops, origin, message).with_hint(hint)));
            return;
        }
        for reference in &references {
            let mut lookup = self.look_up(id, &reference.selector, reference.slot);
            // A resource may read those of its own fields that nothing will change.
            let is_fixed =
                |path: &FieldPath| link.is_none() && !references.iter().any(|other| other.field.may_overlap(path));
            if lookup.found.only() == Some(id)
                && reference.selector.path.as_ref().is_some_and(is_fixed)
                && !resource.identity.is_secret()
                && resource.tokens().is_empty()
            {
                lookup.is_ordered = false;
            }
            step.lookups.push(lookup);
        }
        let link = link.map(|link| {
            let find = |view| self.context.catalog.find_overlay(&link.label, id, view);
            let (found, _) = self.search(find, |found| !found.matches.is_empty());
            (link, found)
        });
        step.work = Work::Manifest { references, link };
    }

    fn look_up(&self, asker: ObjectId, selector: &Selector, slot: Slot) -> Lookup {
        let catalog = self.context.catalog;
        let is_resolved = |found: &Found| selector.runtime || has_answer(catalog, found, selector, slot);
        let (found, source) = self.search(|view| catalog.find(selector, asker, view), is_resolved);
        let is_rendered = |id: ObjectId| catalog.object(id).unit.is_some() && !catalog.resource(id).is_overlay();
        let is_ordered = !selector.runtime
            && found.only().is_some_and(is_rendered)
            && !selector.path.as_ref().is_some_and(is_unchanged_by_rendering);
        Lookup { found, is_ordered, source }
    }

    fn search(&self, find: impl Fn(View) -> Found, is_resolved: impl Fn(&Found) -> bool) -> (Found, Source) {
        if self.purpose == Purpose::Output {
            return (find(View::All), Source::Usual);
        }
        let authored = find(View::Authored);
        if is_resolved(&authored) {
            return (authored, Source::Usual);
        }
        match find(View::Generated) {
            generated if generated.matches.is_empty() => (authored, Source::NotYet),
            generated => (generated, Source::Generated),
        }
    }
}

/// A fact may hold only a part of an object that a generator makes, such as its status.
fn has_answer(catalog: &Catalog, found: &Found, selector: &Selector, slot: Slot) -> bool {
    let Some(fact) = found.only().map(|id| catalog.object(id)).filter(|object| object.unit.is_none()) else {
        return !found.matches.is_empty();
    };
    let subject = Subject { identity: &fact.resource.identity, manifest: &fact.resource.node, observed: None };
    !matches!(resolve::read(selector, slot, &subject), Ok(Answer::Missing(_)))
}

fn is_unchanged_by_rendering(path: &FieldPath) -> bool {
    let fields = [&["status"][..], &["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    fields.iter().any(|field| path.starts_with(field))
}
