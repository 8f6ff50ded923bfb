//! Carries out a plan, wave by wave.

use std::sync::Arc;

use rayon::prelude::*;

use super::answers::{Answers, Question};
use super::context::Context;
use super::evaluation::Evaluation;
use super::manifest;
use super::outcome::{Outcome, State};
use super::plan::Plan;
use super::step::{Step, Work};
use crate::catalog::{ByObject, Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::overlay::{InputSource, Overlay};
use crate::yaml::Node;

pub(crate) fn run(context: Context<'_>, plan: Plan) -> Evaluation<'_> {
    run_and_receive(context, plan, true, |_, _, _| None::<()>).0
}

/// Hands each outcome to `receive` as soon as it is known, and gathers what that returns. Unless it
/// `keeps_manifests`, a manifest that no other object reads is dropped then, so that few exist at a time.
pub(crate) fn run_and_receive<T: Send>(
    context: Context<'_>,
    plan: Plan,
    keeps_manifests: bool,
    receive: impl Fn(&Evaluation, ObjectId, &Outcome) -> Option<T> + Sync,
) -> (Evaluation<'_>, ByObject<Option<T>>) {
    context.progress.expect(plan.steps().count());
    let evaluation = Evaluation::new(context, plan);
    let schedule = &evaluation.plan.schedule;
    let finish = |id: ObjectId, mut outcome: Arc<Outcome>| {
        let received = evaluation.within_limit(id, || receive(&evaluation, id, &outcome));
        if let Some(Outcome { state: State::Ready(manifest), .. }) = Arc::get_mut(&mut outcome)
            && !keeps_manifests
            && !schedule.is_awaited[id]
        {
            *manifest = Node::default();
        }
        evaluation.record(id, outcome);
        context.progress.advance();
        (id, received)
    };
    let mut received: ByObject<_> = context.catalog.objects().iter().map(|_| None).collect();
    for wave in &schedule.waves {
        // A few large objects may be most of a short wave's work, so they must not end up in one job.
        let objects = wave.par_iter().with_max_len((wave.len() / 256).clamp(1, 16));
        let results: Vec<_> = objects.filter_map(|id| Some(finish(*id, evaluate(&evaluation, *id)?))).collect();
        results.into_iter().for_each(|(id, result)| received[id] = result);
    }
    let cycles =
        schedule.cycles.iter().map(|cycle| (cycle[0], Outcome::failed(cycle_error(context.catalog, cycle).into(), "")));
    let stuck = schedule.stuck.iter().filter_map(|id| {
        Some((*id, Outcome::failed(evaluation.step(*id)?.problems.clone(), "It depends on a cycle of selectors")))
    });
    for (id, outcome) in cycles.chain(stuck).filter(|(id, _)| evaluation.outcome(*id).is_none()) {
        received[id] = finish(id, Arc::new(outcome)).1;
    }
    (evaluation, received)
}

fn evaluate(evaluation: &Evaluation, id: ObjectId) -> Option<Arc<Outcome>> {
    let context = &evaluation.context;
    if let Some((_, outcome)) = context.settled.get(&id) {
        return Some(outcome.clone());
    }
    let step = evaluation.step(id)?;
    let work = || match &step.work {
        Work::Manifest { references, link } => manifest::evaluate(evaluation, id, step, references, link.as_ref()),
        Work::Overlay(overlay) => overlay_values(evaluation, id, step, overlay),
        Work::Verbatim if step.problems.iter().any(Diagnostic::is_error) => Outcome::failed(step.problems.clone(), ""),
        Work::Verbatim => {
            Outcome::new(State::Ready(context.catalog.resource(id).node.clone()), "", step.problems.clone())
        }
    };
    let outcome = context.budget.attempt(|| evaluation.within_limit(id, work), |outcome| &outcome.diagnostics);
    Some(Arc::new(outcome.unwrap_or_else(|exhaustion| Outcome::failed(exhaustion.into(), ""))))
}

fn overlay_values(evaluation: &Evaluation, id: ObjectId, step: &Step, overlay: &Overlay) -> Outcome {
    let mut answers = Answers::new(evaluation, step);
    for (input, lookup) in overlay.inputs().iter().zip(&step.lookups) {
        match &input.source {
            InputSource::Literal(value) => answers.values.push(Some(value.clone())),
            InputSource::Selector(selector, slot) => {
                answers.ask(Question { asker: id, name: &input.name, selector, slot: *slot, lookup });
            }
        }
    }
    match answers.finish() {
        Ok((values, warnings)) if values.iter().all(Option::is_some) => {
            Outcome::new(State::Values(values), "All values resolved", warnings)
        }
        Ok((values, warnings)) => {
            Outcome::new(State::Values(values), "Some values are resolved in the cluster", warnings)
        }
        Err(outcome) => outcome,
    }
}

fn cycle_error(catalog: &Catalog, cycle: &[ObjectId]) -> Diagnostic {
    let resources = || cycle.iter().map(|id| catalog.resource(*id));
    let first = catalog.resource(cycle[0]);
    let loop_text = listed(resources().chain([first]).map(|resource| &resource.identity)).replace(", ", " -> ");
    let problem =
        Diagnostic::error(Code::SelectorCycle, first.origin(), format!("selectors form a cycle: {loop_text}"))
            .with_hint("each needs the next one's rendered value; keep the shared value in a resource of its own");
    let others = resources().skip(1).take(5);
    others.fold(problem, |problem, resource| problem.with_note(resource.origin(), resource.identity.to_string()))
}
