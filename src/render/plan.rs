//! Works out, without reading any value, what each object needs and which others must come first.

use rayon::prelude::*;

use super::catalog::{Catalog, Found};
use crate::diagnostic::{Diagnostic, suggest};
use crate::overlay::{InputSource, Link, Overlay, Templates};
use crate::resource::names::OWN_GROUP;
use crate::resource::{FieldPath, Reference, Resource, Selector, find_references};

/// The kinds of our own API group that may stand in a bundle.
const OWN_KINDS: [&str; 2] = ["Overlay", "RuntimeResource"];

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

/// A step for each `wanted` object and for all that those must wait for, by object number.
pub(super) fn plan(catalog: &Catalog, templates: &Templates, mut wanted: Vec<usize>) -> Vec<Option<Step>> {
    let mut steps: Vec<Option<Step>> = catalog.objects.iter().map(|_| None).collect();
    while !wanted.is_empty() {
        let planned: Vec<_> = wanted.par_iter().map(|number| plan_one(catalog, templates, *number)).collect();
        let mut next: Vec<_> = planned.iter().flat_map(Step::prerequisites).collect();
        wanted.iter().zip(planned).for_each(|(number, step)| steps[*number] = Some(step));
        next.retain(|number| steps[*number].is_none());
        next.sort_unstable();
        next.dedup();
        wanted = next;
    }
    steps
}

fn plan_one(catalog: &Catalog, templates: &Templates, number: usize) -> Step {
    let resource = catalog.resource(number);
    let mut step = Step::default();
    step.problems.extend(unknown_own_kind(resource));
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
    if resource.sealed.is_some() {
        step.problems.extend(link.map(|link| {
            Diagnostic::error(
                "invalid-sops",
                link.origin,
                "an Overlay cannot transform a SOPS file: any change breaks its MAC",
            )
            .with_hint("remove the label, and select its values into another resource")
        }));
        return step;
    }
    let references = find_references(&resource.node, &resource.identity, &mut step.problems);
    for reference in &references {
        let mut lookup = look_up(catalog, number, &reference.selector);
        // A resource may read those of its own fields that nothing will change.
        let is_settled =
            |path: &FieldPath| link.is_none() && !references.iter().any(|other| other.field.may_overlap(path));
        if lookup.found.only() == Some(number)
            && reference.selector.path.as_ref().is_some_and(is_settled)
            && !resource.identity.is_secret()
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

fn unknown_own_kind(resource: &Resource) -> Option<Diagnostic> {
    let (kind, own_version) = (resource.identity.kind.as_str(), crate::resource::names::OWN_API_VERSION);
    let problem = |field: &str, hint: String| {
        let origin = resource.node.get(field).map_or(resource.origin(), |node| node.origin);
        let message = format!("parbake has no kind `{kind}` in `{}`", resource.api_version);
        Some(Diagnostic::error("unknown-kind", origin, message).with_hint(hint))
    };
    match resource.identity.group == OWN_GROUP {
        true if resource.api_version != own_version => {
            problem("apiVersion", format!("write `{own_version}`, or upgrade parbake"))
        }
        true if !OWN_KINDS.contains(&kind) => problem("kind", suggest(kind, OWN_KINDS)),
        _ => None,
    }
}
