//! The diagnostics of an evaluation as a whole.

use rustc_hash::FxHashSet;

use super::evaluation::Evaluation;
use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::overlay;

/// Those of every object. A Busy Overlay is only a warning while no target waits for it.
pub(crate) fn problems(evaluation: &Evaluation) -> Vec<Diagnostic> {
    let waiters = evaluation
        .evaluated()
        .filter(|(_, _, outcome)| outcome.diagnostics.iter().any(|problem| problem.is(Code::WaitingForOverlay)));
    let awaited: FxHashSet<ObjectId> = waiters.filter_map(|(_, step, _)| step.link()?.1.only()).collect();
    let mut problems = Vec::new();
    for (id, step, outcome) in evaluation.evaluated() {
        let is_optional = step.overlay().is_some() && !awaited.contains(&id);
        problems.extend(outcome.diagnostics.iter().map(|problem| match problem.severity() {
            Severity::Waiting if is_optional => problem.clone().with_severity(Severity::Warning),
            _ => problem.clone(),
        }));
    }
    problems
}

/// Only an evaluation of all of an environment's objects can tell.
pub(crate) fn unused_overlays(evaluation: &Evaluation) -> Vec<Diagnostic> {
    let catalog = evaluation.context.catalog;
    let links = evaluation.plan.steps().filter_map(|(_, step)| step.link());
    let taken: FxHashSet<ObjectId> = links.flat_map(|(_, found)| found.matches.iter().copied()).collect();
    let is_copy_of_taken = |id: ObjectId| {
        let overlay = catalog.resource(id);
        let namesakes = overlay::label_of(overlay).ok().flatten().map(|label| catalog.overlays_labelled(&label));
        namesakes.iter().flatten().any(|other| taken.contains(other) && catalog.resource(*other).node == overlay.node)
    };
    let overlays = evaluation.plan.steps().filter(|(_, step)| step.overlay().is_some()).map(|(id, _)| id);
    let warn = |id| {
        let overlay = catalog.resource(id);
        let message = format!("no resource takes {}, so it has no effect", overlay.identity);
        Diagnostic::warning(Code::UnusedOverlay, overlay.origin(), message)
            .with_hint("give its target the same `overlay` label, or remove it")
    };
    overlays.filter(|id| !taken.contains(id) && !is_copy_of_taken(*id)).map(warn).collect()
}
