//! How each resource came to be what it is, for the commands that look into a render.

use smol_str::SmolStr;

use super::answers::Question;
use super::{Evaluation, State};
use crate::diagnostic::{Diagnostic, Origin};
use crate::helm::AuditEntry;
use crate::overlay::{Input, InputSource, Scope};
use crate::render::plan::{Lookup, Step, Work};
use crate::resolve;
use crate::resource::{FieldPath, Reference, Resource, Selector};
use crate::yaml::Node;

/// Every object of one environment, facts included. They refer to each other by position.
pub(crate) struct Traces {
    pub environment: String,
    pub objects: Vec<Trace>,
}

pub(crate) struct Trace {
    /// As authored.
    pub resource: Resource,
    /// A fact has none.
    pub bundle: Option<String>,
    /// What the cluster knows of a bundle's object.
    pub observed: Option<Node>,
    /// Its references, or an Overlay's inputs. Empty for what this run did not need to evaluate.
    pub reads: Vec<Read>,
    /// With the known selectors filled in, before any Overlay.
    pub resolved: Node,
    /// After its Overlay. A Deferred one has its open fields marked runtime-only.
    pub rendered: Option<Node>,
    pub overlay: Option<usize>,
    /// For an Overlay: whether it transforms whole objects, and how many of its inputs are data values.
    pub shape: Option<(bool, usize)>,
    /// For a HelmRender: its final values, and what became of each key.
    pub release: Option<(Node, Vec<AuditEntry>)>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) struct Read {
    /// The field's path, or the input's name.
    pub name: SmolStr,
    pub field: Option<FieldPath>,
    /// A literal has none.
    pub selector: Option<Selector>,
    pub origin: Origin,
    pub matches: Vec<usize>,
    /// `None` while it is missing or runtime-only.
    pub value: Option<Node>,
}

impl Evaluation<'_> {
    /// `bundles` are the names of the catalog's.
    pub fn traces(&self, bundles: &[&str]) -> Traces {
        let objects = (0..self.catalog.objects.len()).map(|number| self.trace(number, bundles)).collect();
        Traces { environment: self.environment.name.clone(), objects }
    }

    fn trace(&self, number: usize, bundles: &[&str]) -> Trace {
        let (object, step, outcome) =
            (&self.catalog.objects[number], self.steps[number].as_ref(), self.outcome(number));
        let mut resolved = object.resource.node.clone();
        let reads = step.map(|step| self.reads(number, step, &mut resolved)).unwrap_or_default();
        let rendered = outcome.and_then(|outcome| match &outcome.state {
            State::Ready(manifest) | State::Consumed(manifest) => Some(manifest.clone()),
            State::Deferred(pending) => Some(pending.view.clone()),
            State::Values(_) | State::Busy | State::Failed => None,
        });
        Trace {
            resource: object.resource.clone(),
            bundle: object.bundle.map(|bundle| bundles[bundle].to_owned()),
            observed: object.observed.clone(),
            reads,
            resolved,
            rendered,
            overlay: step.and_then(Step::link).and_then(|(_, found)| found.only()),
            shape: self.overlay(number).map(|overlay| (overlay.scope == Scope::Resource, overlay.data_count())),
            release: outcome
                .and_then(|outcome| outcome.release.as_ref())
                .map(|notes| (notes.values.clone(), notes.audit.clone())),
            diagnostics: outcome.map(|outcome| outcome.diagnostics.clone()).unwrap_or_default(),
        }
    }

    /// Asks each selector again: an object that waits or fails keeps none of its answers.
    fn reads(&self, number: usize, step: &Step, resolved: &mut Node) -> Vec<Read> {
        let ask = |name: SmolStr, selector: &Selector, slot, lookup: &Lookup| {
            let mut answers = self.answers(step);
            answers.ask(Question { asker: number, name: &name, selector, slot, lookup });
            let (matches, value) = (lookup.found.matches.clone(), answers.values.pop().flatten());
            Read { name, field: None, selector: Some(selector.clone()), origin: selector.origin, matches, value }
        };
        match &step.work {
            Work::Verbatim => Vec::new(),
            Work::Manifest { references, .. } => {
                let read = |(reference, lookup): (&Reference, _)| {
                    let read = ask(reference.field.to_string().into(), &reference.selector, reference.slot, lookup);
                    read.value.clone().into_iter().for_each(|value| resolve::fill(resolved, reference, value));
                    Read { field: Some(reference.field.clone()), ..read }
                };
                references.iter().zip(&step.lookups).map(read).collect()
            }
            Work::Overlay(overlay) => {
                let read = |(input, lookup): (&Input, _)| match &input.source {
                    InputSource::Selector(selector, slot) => ask(input.name.clone(), selector, *slot, lookup),
                    InputSource::Literal(value) => Read {
                        name: input.name.clone(),
                        field: None,
                        selector: None,
                        origin: value.origin,
                        matches: Vec::new(),
                        value: Some(value.clone()),
                    },
                };
                overlay.inputs().iter().zip(&step.lookups).map(read).collect()
            }
        }
    }
}
