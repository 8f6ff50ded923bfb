//! Finds out why generators still wait when no round can help them: for a fact, or for each other.
//!
//! Their output does not exist, so each is asked for a preview of it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expand::Expanded;
use super::generator::{Generators, Request};
use super::namespaces::set_namespaces;
use super::policies::Policies;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::evaluate::{self, Context, Evaluation, Outcome, Plan, Purpose, Source, State};
use crate::project::Unresolved;
use crate::resolve::{self, Answer, Subject};
use crate::resource::{Identity, Index, Resource};

/// For each generator, the values that it lacks and that another which waits would give.
#[derive(Default)]
pub(crate) struct Waits(FxHashMap<ObjectId, Vec<Wait>>);

struct Wait {
    producer: ObjectId,
    object: Identity,
    selector: Origin,
}

impl Waits {
    pub fn among(waiting: &[ObjectId], generators: Generators, context: Context, policies: &Policies) -> Self {
        // Under `defer` the cluster resolves what is left, and with gaps the cause is reported already.
        if context.unresolved == Unresolved::Defer || context.has_gaps || policies.obstacle.is_some() {
            return Self::default();
        }
        let (evaluation, mut previews) = previews(waiting, generators, context, policies);
        set_namespaces(context.catalog, &mut previews, &[]);
        let objects: Vec<_> =
            previews.iter().flat_map(|preview| preview.objects.iter().map(|object| (preview.id, object))).collect();
        let index = Index::new(objects.iter().map(|(_, object)| *object).enumerate());
        Self(waiting.iter().map(|id| (*id, waits_of(&evaluation, *id, &objects, &index))).collect())
    }

    /// Fails each generator that is in a loop, and tells the others whom they wait for.
    pub fn explain(&self, catalog: &Catalog, round: &mut [Expanded]) {
        let edges = self.0.iter().map(|(id, waits)| (*id, waits.iter().map(|wait| wait.producer).collect())).collect();
        let errors: FxHashMap<_, _> =
            cycles_among(&edges).iter().flat_map(|chain| self.errors(catalog, chain)).collect();
        for expanded in round.iter_mut().filter(|expanded| matches!(expanded.outcome.state, State::Busy)) {
            if let Some(error) = errors.get(&expanded.id) {
                expanded.outcome = Outcome::failed(error.clone().into(), "");
                continue;
            }
            let Some(wait) = self.0.get(&expanded.id).and_then(|waits| waits.first()) else { continue };
            let producer = catalog.resource(wait.producer);
            let note = format!("{} would come from {}, which is Busy too", wait.object, producer.identity);
            for waiting in
                expanded.outcome.diagnostics.iter_mut().filter(|problem| problem.severity() == Severity::Waiting)
            {
                *waiting = waiting.clone().with_note(producer.origin(), &note);
            }
        }
    }

    /// The same error for each member, so that it is shown once.
    fn errors(&self, catalog: &Catalog, chain: &[ObjectId]) -> Vec<(ObjectId, Diagnostic)> {
        let name = |id: &ObjectId| catalog.resource(*id).identity.to_string();
        let names: Vec<_> = chain.iter().chain(chain.first()).map(name).collect();
        let message = format!("generators wait for each other's output in a cycle: {}", names.join(" -> "));
        let mut error = Diagnostic::error(Code::GeneratorLoop, catalog.resource(chain[0]).origin(), message)
            .with_hint("write the shared value in a resource of its own, and have each select it from there");
        for (reader, producer) in chain.iter().zip(chain.iter().cycle().skip(1)) {
            for wait in self.0[reader].iter().filter(|wait| wait.producer == *producer).take(1) {
                error = error.with_note(
                    wait.selector,
                    format!("{} reads {}, from {}", name(reader), wait.object, name(producer)),
                );
            }
        }
        chain.iter().map(|id| (*id, error.clone())).collect()
    }
}

/// The loops of a graph in which each object leads to those that it waits for.
pub(super) fn cycles_among(edges: &FxHashMap<ObjectId, Vec<ObjectId>>) -> Vec<Vec<ObjectId>> {
    // After dropping, again and again, those that wait for none of the rest, every wait leads into a loop.
    let mut left: FxHashSet<ObjectId> = edges.keys().copied().collect();
    let next = |id: ObjectId, left: &FxHashSet<ObjectId>| edges.get(&id)?.iter().copied().find(|to| left.contains(to));
    loop {
        let free: Vec<_> = left.iter().copied().filter(|id| next(*id, &left).is_none()).collect();
        if free.is_empty() {
            break;
        }
        free.iter().for_each(|id| _ = left.remove(id));
    }
    let mut starts: Vec<_> = left.iter().copied().collect();
    starts.sort_unstable();
    evaluate::cycles(starts.into_iter(), |id| next(id, &left))
}

/// What generators would yield if the values that they wait for came, and the evaluation that stood in for those.
pub(crate) fn previews<'c>(
    waiting: &[ObjectId],
    generators: Generators,
    context: Context<'c>,
    policies: &Policies,
) -> (Evaluation<'c>, Vec<Expanded>) {
    let context = Context { unresolved: Unresolved::Defer, ..context };
    let evaluation = evaluate::run(context, Plan::new(&context, Purpose::Generators, waiting.to_vec()));
    let previews = waiting.par_iter().filter_map(|id| preview(generators, &evaluation, policies, *id)).collect();
    (evaluation, previews)
}

fn preview(generators: Generators, evaluation: &Evaluation, policies: &Policies, id: ObjectId) -> Option<Expanded> {
    let outcome = evaluation.outcome(id)?;
    let pending = if let State::Deferred(pending) = &outcome.state { Some(&**pending) } else { None };
    let request =
        Request { evaluation, id, manifest: outcome.view()?, pending, policies: &policies.in_order(), crds: None };
    let objects = generators.of(request.resource())?.preview(&request);
    Some(Expanded { objects, ..Expanded::without_objects(id, Outcome::new(State::Busy, "", Vec::new())) })
}

/// A value that the object would not have either, such as its status, is awaited from the cluster and not from it.
fn waits_of(
    evaluation: &Evaluation,
    id: ObjectId,
    objects: &[(ObjectId, &Resource)],
    index: &Index<usize>,
) -> Vec<Wait> {
    let mut waits = Vec::new();
    for asker in evaluation.plan.inputs_of(id, &evaluation.context) {
        let home = evaluation.context.catalog.namespace_of(asker);
        let selectors = evaluation.step(asker).map(|step| step.selectors()).unwrap_or_default();
        for (selector, slot, _) in selectors.into_iter().filter(|(_, _, lookup)| lookup.source == Source::NotYet) {
            let would_answer = |(_, object): &(ObjectId, &Resource)| {
                let subject = Subject { identity: &object.identity, manifest: &object.node, observed: None };
                selector.matches(object, home)
                    && !matches!(resolve::read(selector, slot, &subject), Ok(Answer::Missing(_)))
            };
            let found = index.candidates(selector, home).map(|position| objects[position]).filter(would_answer);
            waits.extend(found.map(|(producer, object)| Wait {
                producer,
                object: object.identity.clone(),
                selector: selector.origin,
            }));
        }
    }
    waits
}
