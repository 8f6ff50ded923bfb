//! Carries out a plan: resolves each object's selectors, then applies its Overlay.

mod answers;
mod target;
pub(super) mod trace;

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use rayon::prelude::*;

use self::answers::Question;
use super::Job;
use super::baseline::Previous;
use super::catalog::Catalog;
use super::charts::ReleaseNotes;
use super::patience::Patience;
use super::plan::{Lookup, Step, Work};
use super::schedule::schedule;
use crate::activity;
use crate::diagnostic::{Diagnostic, listed};
use crate::overlay::{InputSource, Overlay};
use crate::project::Environment;
use crate::yaml::Node;

pub(super) struct Evaluation<'a> {
    pub job: Job<'a>,
    pub environment: &'a Environment,
    pub catalog: &'a Catalog,
    pub steps: &'a [Option<Step>],
    pub previous: &'a Previous<'a>,
    /// Whether a bundle or fact failed to load, so that what is not found may exist all the same.
    pub has_gaps: bool,
    pub outcomes: &'a [OnceLock<Outcome>],
    pub patience: &'a Patience,
}

/// How much of a plan to carry out at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    All,
    /// Only what other objects wait for. [`Evaluation::finish`] does the rest, so few manifests exist at a time.
    Awaited,
}

pub(super) struct Outcome {
    pub state: State,
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
    pub release: Option<Box<ReleaseNotes>>,
}

pub(super) enum State {
    Ready(Node),
    Deferred(Box<Pending>),
    /// A HelmRender or policy that has done its work, and is not written.
    Consumed(Node),
    /// An Overlay's inputs; `None` is one that is runtime-only.
    Values(Vec<Option<Node>>),
    Busy,
    Failed,
}

/// An Overlay with the lookup and the value of each of its inputs.
pub(super) type AnsweredOverlay<'a> = (&'a Overlay, &'a [Lookup], &'a [Option<Node>]);

/// A manifest that the cluster must finish.
pub(super) struct Pending {
    /// With all known values filled in.
    pub manifest: Node,
    /// What selectors see of it: all that may still change is runtime-only.
    pub view: Node,
    /// The positions of the references that remain.
    pub references: Vec<usize>,
    pub overlay: Option<usize>,
}

impl Outcome {
    pub fn new(state: State, message: impl Into<String>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { state, message: message.into(), diagnostics, release: None }
    }

    /// `otherwise` is the message when the error is another object's.
    pub fn failed(diagnostics: Vec<Diagnostic>, otherwise: &str) -> Self {
        let message =
            diagnostics.iter().find(|problem| problem.is_error()).map_or(otherwise, Diagnostic::message).to_owned();
        Self::new(State::Failed, message, diagnostics)
    }
}

impl Evaluation<'_> {
    pub fn run(&self, extent: Extent) {
        let schedule = schedule(self.steps);
        self.job.progress.total.fetch_add(self.steps.iter().flatten().count(), Ordering::Relaxed);
        let step_of = |number: &usize| Some((*number, self.steps[*number].as_ref()?));
        let is_due = |number: &&usize| extent == Extent::All || schedule.is_awaited[**number];
        for wave in &schedule.waves {
            wave.par_iter().filter(is_due).filter_map(step_of).for_each(|(number, step)| {
                self.outcomes[number].get_or_init(|| self.evaluate(number, step));
            });
        }
        for cycle in &schedule.cycles {
            self.outcomes[cycle[0]].get_or_init(|| Outcome::failed(self.cycle_error(cycle).into(), ""));
        }
        for (number, step) in schedule.stuck.iter().filter_map(step_of) {
            self.outcomes[number]
                .get_or_init(|| Outcome::failed(step.problems.clone(), "It depends on a cycle of selectors"));
        }
    }

    /// Hands over an object's outcome. One that [`Self::run`] left out is evaluated now, and not kept whole.
    pub fn finish<T>(&self, number: usize, receive: impl FnOnce(&Outcome) -> T) -> Option<T> {
        let receive = |outcome: &Outcome| self.as_step(number, || receive(outcome));
        if let Some(outcome) = self.outcome(number) {
            return Some(receive(outcome));
        }
        let mut outcome = self.evaluate(number, self.steps[number].as_ref()?);
        let received = receive(&outcome);
        if let State::Ready(manifest) = &mut outcome.state {
            *manifest = Node::default();
        }
        self.outcomes[number].get_or_init(|| outcome);
        Some(received)
    }

    /// Puts `work` on one object under the time limit. It must not use rayon: a thread that waits takes up other jobs.
    pub fn as_step<T>(&self, number: usize, work: impl FnOnce() -> T) -> T {
        activity::in_step(self.catalog.resource(number).origin(), self.job.options.limits.time, work)
    }

    pub fn outcome(&self, number: usize) -> Option<&Outcome> {
        self.outcomes[number].get()
    }

    pub fn overlay(&self, number: usize) -> Option<&Overlay> {
        self.steps[number].as_ref()?.overlay()
    }

    /// `None` if it is Busy or Unhealthy.
    pub fn overlay_with_values(&self, number: usize) -> Option<AnsweredOverlay<'_>> {
        let (step, State::Values(values)) = (self.steps[number].as_ref()?, &self.outcome(number)?.state) else {
            return None;
        };
        Some((step.overlay()?, &step.lookups, values))
    }

    fn evaluate(&self, number: usize, step: &Step) -> Outcome {
        self.job.progress.done.fetch_add(1, Ordering::Relaxed);
        let outcome =
            self.patience.attempt(|| self.as_step(number, || self.work(number, step)), |outcome| &outcome.diagnostics);
        outcome.unwrap_or_else(|loss| Outcome::failed(loss.into(), ""))
    }

    fn work(&self, number: usize, step: &Step) -> Outcome {
        let problems = step.problems.clone();
        match &step.work {
            Work::Manifest { references, link } => self.manifest(number, step, references, link.as_ref()),
            Work::Overlay(overlay) => self.overlay_values(number, step, overlay),
            Work::Verbatim if problems.iter().any(Diagnostic::is_error) => Outcome::failed(problems, ""),
            Work::Verbatim => Outcome::new(State::Ready(self.catalog.resource(number).node.clone()), "", problems),
        }
    }

    fn overlay_values(&self, number: usize, step: &Step, overlay: &Overlay) -> Outcome {
        let mut answers = self.answers(step);
        for (input, lookup) in overlay.inputs().iter().zip(&step.lookups) {
            match &input.source {
                InputSource::Literal(value) => answers.values.push(Some(value.clone())),
                InputSource::Selector(selector, slot) => {
                    answers.ask(Question { asker: number, name: &input.name, selector, slot: *slot, lookup });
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

    fn cycle_error(&self, cycle: &[usize]) -> Diagnostic {
        let resources = || cycle.iter().map(|number| self.catalog.resource(*number));
        let first = self.catalog.resource(cycle[0]);
        let loop_text = listed(resources().chain([first]).map(|resource| &resource.identity)).replace(", ", " -> ");
        let problem =
            Diagnostic::error("selector-cycle", first.origin(), format!("selectors form a cycle: {loop_text}"))
                .with_hint("each needs the next one's rendered value; keep the shared value in a resource of its own");
        resources()
            .skip(1)
            .take(5)
            .fold(problem, |problem, resource| problem.with_note(resource.origin(), resource.identity.to_string()))
    }
}
