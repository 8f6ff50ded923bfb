//! How each resource came to be what it is, for the commands that look into a render.

use smol_str::SmolStr;

use super::answers::{Answers, Question};
use super::evaluation::Evaluation;
use super::step::{Lookup, Step, Work};
use crate::catalog::{ByObject, ObjectId};
use crate::diagnostic::{Diagnostic, Origin};
use crate::overlay::{Input, InputSource, Scope};
use crate::resolve;
use crate::resource::{AuditEntry, FieldPath, Reference, Resource, Selector};
use crate::yaml::Node;

/// Every object of one environment, facts included.
pub(crate) struct Traces {
    pub environment: String,
    pub objects: ByObject<Trace>,
}

pub(crate) struct Trace {
    /// As authored.
    pub resource: Resource,
    /// `None` for a fact.
    pub bundle: Option<String>,
    /// What the cluster knows of a bundle's object.
    pub observed: Option<Node>,
    /// Its references, or an Overlay's inputs. Empty for what this run did not need to evaluate.
    pub reads: Vec<Read>,
    /// With the known selectors filled in, before any Overlay.
    pub resolved: Node,
    /// After its Overlay. A Deferred one has its open fields marked runtime-only.
    pub rendered: Option<Node>,
    pub overlay: Option<ObjectId>,
    /// For an Overlay, whether it transforms the whole resource.
    pub is_for_whole_resource: bool,
    /// For an Overlay, how many of its `reads` are data values. The rest are for its patches.
    pub data_count: usize,
    /// The generator that made it.
    pub made_by: Option<ObjectId>,
    pub generation: Generation,
    pub diagnostics: Vec<Diagnostic>,
}

/// What a generator did. It is empty for any other object.
#[derive(Default)]
pub(crate) struct Generation {
    /// For a release: its final values, and what became of each key.
    pub release: Option<(Node, Vec<AuditEntry>)>,
    /// The objects that it looked for among the facts, other than by selectors.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub lookups: Vec<Selector>,
    /// The objects that it names other than by selectors, each with what it is to it.
    pub links: Vec<(&'static str, ObjectId)>,
    pub variables: Vec<VariableUse>,
    /// Those of the unit that it adds.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct VariableUse {
    /// The string that holds it.
    pub at: Origin,
    pub name: SmolStr,
    pub set_at: Origin,
}

pub(crate) struct Read {
    /// The field's path, or the input's name.
    pub name: SmolStr,
    pub field: Option<FieldPath>,
    /// `None` for a literal.
    pub selector: Option<Selector>,
    pub origin: Origin,
    pub matches: Vec<ObjectId>,
    /// `None` while it is missing or runtime-only.
    pub value: Option<Node>,
}

pub(crate) fn traces(
    evaluation: &Evaluation,
    environment: &str,
    generation_of: impl Fn(ObjectId) -> Generation,
) -> Traces {
    let catalog = evaluation.context.catalog;
    let trace = |id: ObjectId| {
        let (object, step, outcome) = (catalog.object(id), evaluation.step(id), evaluation.outcome(id));
        let mut resolved = object.resource.node.clone();
        let reads = step.map(|step| reads(evaluation, id, step, &mut resolved)).unwrap_or_default();
        Trace {
            resource: object.resource.clone(),
            bundle: catalog.unit_of(id).map(|unit| unit.about.name.clone()),
            observed: object.observed.clone(),
            reads,
            resolved,
            rendered: outcome.and_then(|outcome| outcome.view()).cloned(),
            overlay: step.and_then(Step::link).and_then(|(_, found)| found.only()),
            is_for_whole_resource: evaluation.overlay(id).is_some_and(|overlay| overlay.scope == Scope::Resource),
            data_count: evaluation.overlay(id).map_or(0, |overlay| overlay.data_count()),
            made_by: object.made_by,
            generation: generation_of(id),
            diagnostics: outcome.map(|outcome| outcome.diagnostics.clone()).unwrap_or_default(),
        }
    };
    Traces { environment: environment.to_owned(), objects: catalog.objects().indices().map(trace).collect() }
}

/// Asks each selector again: an object that waits or fails keeps none of its answers.
fn reads(evaluation: &Evaluation, id: ObjectId, step: &Step, resolved: &mut Node) -> Vec<Read> {
    let ask = |name: SmolStr, selector: &Selector, slot, lookup: &Lookup| {
        let mut answers = Answers::new(evaluation, step);
        answers.ask(Question { asker: id, name: &name, selector, slot, lookup });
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
