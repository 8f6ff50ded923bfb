//! Works out, without reading any value, what each object needs and which others must come first.

use std::time::Duration;

use rayon::prelude::*;

use super::catalog::{Catalog, Found};
use super::spelling;
use crate::activity;
use crate::diagnostic::Diagnostic;
use crate::overlay::{InputSource, Link, Overlay, Templates};
use crate::resource::{FieldPath, Reference, Selector, find_references};

#[derive(Default)]
pub(super) struct Step {
    pub work: Work,
    /// One for each reference of a manifest, or each input of an Overlay.
    pub lookups: Vec<Lookup>,
    pub problems: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) enum Work {
    /// Written as it is.
    #[default]
    Verbatim,
    Manifest {
        references: Vec<Reference>,
        link: Option<(Link, Found)>,
    },
    Overlay(Overlay),
}

#[derive(Default)]
pub(super) struct Lookup {
    pub found: Found,
    /// Whether it reads the match as rendered, and so must wait for it.
    pub is_ordered: bool,
}

impl Step {
    pub fn link(&self) -> Option<&(Link, Found)> {
        match &self.work {
            Work::Manifest { link, .. } => link.as_ref(),
            _ => None,
        }
    }

    pub fn overlay(&self) -> Option<&Overlay> {
        match &self.work {
            Work::Overlay(overlay) => Some(overlay),
            _ => None,
        }
    }

    /// The objects that must be evaluated before this one.
    pub fn prerequisites(&self) -> impl Iterator<Item = usize> {
        let read = self.lookups.iter().filter(|lookup| lookup.is_ordered).filter_map(|lookup| lookup.found.only());
        read.chain(self.link().and_then(|(_, found)| found.only()))
    }

    /// Every search that it makes, ordered or not.
    pub fn searches(&self) -> impl Iterator<Item = &Found> {
        self.lookups.iter().map(|lookup| &lookup.found).chain(self.link().map(|(_, found)| found))
    }
}

/// Fills in `steps`, by object number, for each `wanted` object and for all that any step must wait for.
/// Each may take as long as is `allowed`.
pub(super) fn plan(
    catalog: &Catalog,
    templates: &Templates,
    allowed: Duration,
    steps: &mut [Option<Step>],
    mut wanted: Vec<usize>,
) {
    wanted.extend(steps.iter().flatten().flat_map(Step::prerequisites));
    while !wanted.is_empty() {
        wanted.retain(|number| steps[*number].is_none());
        wanted.sort_unstable();
        wanted.dedup();
        let in_time = |&number: &usize| {
            activity::in_step(catalog.resource(number).origin(), allowed, || plan_one(catalog, templates, number))
        };
        let planned: Vec<_> = wanted.par_iter().map(in_time).collect();
        let next = planned.iter().flat_map(Step::prerequisites).collect();
        wanted.iter().zip(planned).for_each(|(number, step)| steps[*number] = Some(step));
        wanted = next;
    }
}

fn plan_one(catalog: &Catalog, templates: &Templates, number: usize) -> Step {
    let resource = catalog.resource(number);
    let mut step = Step::default();
    spelling::check(resource, &mut step.problems);
    if resource.is_for_controller() {
        return step;
    }
    if resource.is_overlay() {
        match Overlay::parse(resource, templates, &mut step.problems) {
            Ok(overlay) => plan_overlay(catalog, number, overlay, &mut step),
            Err(problems) => step.problems.extend(problems),
        }
        return step;
    }
    let link = Link::of(resource, &mut step.problems).map_err(|problem| step.problems.push(problem)).ok().flatten();
    let references = find_references(&resource.node, &resource.identity, &mut step.problems);
    if resource.sealed.is_some() {
        let changes =
            link.iter().map(|link| link.origin).chain(references.iter().map(|reference| reference.selector.origin));
        step.problems.extend(changes.map(|origin| {
            Diagnostic::error(
                "invalid-sops",
                origin,
                "no selector or Overlay can change a SOPS file: that would break its MAC",
            )
            .with_hint("move what must change to a file of its own; it can select values from this one")
        }));
        return step;
    }
    for reference in &references {
        let mut lookup = look_up(catalog, number, &reference.selector);
        // A resource may read those of its own fields that nothing will change.
        let is_settled =
            |path: &FieldPath| link.is_none() && !references.iter().any(|other| other.field.may_overlap(path));
        if lookup.found.only() == Some(number)
            && reference.selector.path.as_ref().is_some_and(is_settled)
            && !resource.identity.is_secret()
            && resource.tokens().is_empty()
        {
            lookup.is_ordered = false;
        }
        step.lookups.push(lookup);
    }
    let link = link.map(|link| {
        let found = catalog.find_overlay(&link.label, number);
        (link, found)
    });
    step.work = Work::Manifest { references, link };
    step
}

fn plan_overlay(catalog: &Catalog, number: usize, overlay: Overlay, step: &mut Step) {
    let lookups = overlay.inputs().iter().map(|input| match &input.source {
        InputSource::Selector(selector, _) => look_up(catalog, number, selector),
        InputSource::Literal(_) => Lookup::default(),
    });
    step.lookups = lookups.collect();
    step.work = Work::Overlay(overlay);
}

fn look_up(catalog: &Catalog, asker: usize, selector: &Selector) -> Lookup {
    let found = catalog.find(selector, asker);
    let is_rendered =
        |number: usize| catalog.objects[number].bundle.is_some() && !catalog.resource(number).is_overlay();
    let is_ordered = !selector.runtime
        && found.only().is_some_and(is_rendered)
        && !selector.path.as_ref().is_some_and(is_beyond_rendering);
    Lookup { found, is_ordered }
}

/// Rendering changes neither an object's status nor its identity.
fn is_beyond_rendering(path: &FieldPath) -> bool {
    let fields = [&["status"][..], &["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    fields.iter().any(|field| path.starts_with(field))
}
