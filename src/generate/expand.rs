//! Takes one evaluated generator to its final outcome and its objects.

use std::time::Duration;

use super::crds::Crds;
use super::generator::{Destination, Expansion, Generators, Record, Request};
use super::policies::{Obstacle, Policies};
use crate::activity;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Evaluation, Outcome, Pending, State};
use crate::resource::Resource;

/// How many generators may stand above an object.
const DEEPEST: usize = 20;

pub(crate) struct Expanded {
    pub id: ObjectId,
    /// It counts only if the objects take the generator's place. Otherwise that stays as it was evaluated.
    pub outcome: Outcome,
    pub objects: Vec<Resource>,
    pub destination: Destination,
    /// Those of a new unit, or else more of the generator's own unit.
    pub problems: Vec<Diagnostic>,
    pub record: Option<Record>,
}

impl Expanded {
    pub fn without_objects(id: ObjectId, outcome: Outcome) -> Self {
        Self { id, outcome, objects: Vec::new(), destination: Destination::InPlace, problems: Vec::new(), record: None }
    }

    /// Where its objects go.
    pub(crate) fn cluster<'a>(&'a self, catalog: &'a Catalog) -> &'a str {
        match &self.destination {
            Destination::Unit { cluster, .. } => cluster,
            _ => catalog.cluster_of(self.id),
        }
    }

    /// For those of its objects that have none.
    pub(super) fn namespace<'a>(&'a self, catalog: &'a Catalog) -> Option<&'a str> {
        match &self.destination {
            Destination::Unit { namespace, .. } => namespace.as_deref(),
            _ => catalog.namespace_of(self.id),
        }
    }
}

/// Lets each kind of generator start the downloads for those of `ids` that are its own and ready.
pub(crate) fn prefetch(generators: Generators, evaluation: &Evaluation, ids: &[ObjectId]) {
    for generator in generators.0 {
        let own = ids.iter().filter(|id| generator.expands(evaluation.context.catalog.resource(**id)));
        let manifests = own.filter_map(|id| match &evaluation.outcome(*id)?.state {
            State::Ready(manifest) => Some(manifest),
            State::Deferred(pending) if pending.overlay.is_none() => Some(&pending.view),
            _ => None,
        });
        generator.prefetch(evaluation.context.catalog, &manifests.collect::<Vec<_>>());
    }
}

pub(crate) fn expand(
    generators: Generators,
    evaluation: &Evaluation,
    policies: &Policies,
    crds: Option<&Crds>,
    id: ObjectId,
) -> Expanded {
    let origin = evaluation.context.catalog.resource(id).origin();
    // A generator has limits of its own, such as helm's.
    let work =
        || activity::in_step(origin, Duration::MAX, || expand_evaluated(generators, evaluation, policies, crds, id));
    let expanded = evaluation.context.budget.attempt(work, |expanded| match expanded.destination {
        Destination::InPlace => &expanded.outcome.diagnostics,
        _ => &expanded.problems,
    });
    expanded.unwrap_or_else(|exhaustion| Expanded::without_objects(id, Outcome::failed(exhaustion.into(), "")))
}

fn expand_evaluated(
    generators: Generators,
    evaluation: &Evaluation,
    policies: &Policies,
    crds: Option<&Crds>,
    id: ObjectId,
) -> Expanded {
    let catalog = evaluation.context.catalog;
    let (Some(evaluated), Some(generator)) = (evaluation.outcome(id), generators.of(catalog.resource(id))) else {
        return Expanded::without_objects(id, Outcome::failed(Vec::new(), "It was not evaluated"));
    };
    let (mut diagnostics, mut message) = (evaluated.diagnostics.clone(), evaluated.message.as_str());
    let stopped =
        |state, message: &str, diagnostics| Expanded::without_objects(id, Outcome::new(state, message, diagnostics));
    let (manifest, pending) = match (&evaluated.state, &policies.obstacle) {
        (State::Busy, _) => return stopped(State::Busy, message, diagnostics),
        (State::Failed | State::Values(_) | State::Consumed(_), _) => {
            diagnostics.extend(errors_of_inputs(evaluation, id));
            return stopped(State::Failed, message, diagnostics);
        }
        (_, Some(Obstacle::Failed(reason))) => return stopped(State::Failed, reason, diagnostics),
        (_, Some(Obstacle::Waiting(reason))) => return stopped(State::Busy, reason, diagnostics),
        (State::Ready(manifest), None) => (manifest, None::<&Pending>),
        (State::Deferred(pending), None) => (&pending.view, Some(&**pending)),
    };
    let request = Request { evaluation, id, manifest, pending, policies: &policies.in_order(), crds };
    let Expansion { objects, destination, mut warnings, record } = generator.expand(&request);
    let is_in_place = matches!(destination, Destination::InPlace);
    let checked = objects.and_then(|objects| {
        let nested = objects.iter().filter(|object| generators.of(object).is_some());
        let problems: Vec<_> = nested.filter_map(|nested| check_nesting(catalog, id, nested, is_in_place)).collect();
        if problems.is_empty() { Ok(objects) } else { Err(problems) }
    });
    let has_failed = checked.is_err();
    let objects = checked.map_err(|problems| warnings.extend(problems)).unwrap_or_default();
    if pending.is_some() {
        message = if record.is_overlaid { "Overlay applied successfully" } else { "" };
    }
    if is_in_place {
        diagnostics.append(&mut warnings);
    }
    let outcome = match has_failed {
        true => Outcome::failed(diagnostics, ""),
        false => Outcome::new(State::Consumed(manifest.clone()), message, diagnostics),
    };
    Expanded { id, outcome, objects, destination, problems: warnings, record: Some(record) }
}

/// What a generator reads is evaluated again for the output, where it sees more and may no longer fail.
fn errors_of_inputs(evaluation: &Evaluation, id: ObjectId) -> Vec<Diagnostic> {
    let inputs = evaluation.plan.inputs_of(id, &evaluation.context).into_iter().skip(1);
    let diagnostics = inputs.filter_map(|input| evaluation.outcome(input)).flat_map(|outcome| &outcome.diagnostics);
    diagnostics.filter(|problem| problem.is_error()).cloned().collect()
}

/// An error if `nested`, which `parent` yields, lies too deep, or would take the place of a generator above it.
fn check_nesting(catalog: &Catalog, parent: ObjectId, nested: &Resource, is_in_place: bool) -> Option<Diagnostic> {
    let mut chain: Vec<_> = catalog.chain(parent).map(|id| catalog.resource(id)).collect();
    chain.reverse();
    let is_itself = |above: &&Resource| {
        // It has no namespace yet if it is to get its parent's.
        let namespace = nested.identity.namespace.as_deref().or(catalog.namespace_of(parent));
        above.identity.is(&nested.identity.group, &nested.identity.kind)
            && above.identity.name == nested.identity.name
            && above.identity.namespace.as_deref() == namespace
    };
    let cause = match () {
        () if is_in_place && chain.iter().any(is_itself) => "a generator yields itself".to_owned(),
        () if chain.len() >= DEEPEST => format!("generators nest more than {DEEPEST} deep"),
        () => return None,
    };
    let names: Vec<_> = chain.iter().chain([&nested]).map(|resource| resource.identity.to_string()).collect();
    let problem = Diagnostic::error(Code::GeneratorLoop, chain[0].origin(), format!("{cause}: {}", names.join(" -> ")));
    Some(problem.with_note(nested.origin(), "the last is made here").with_hint("stop one of them from making the next"))
}
