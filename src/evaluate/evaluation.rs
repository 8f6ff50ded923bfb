//! A plan with the outcomes that are known so far.

use std::sync::{Arc, OnceLock};

use super::context::Context;
use super::outcome::{Outcome, State};
use super::plan::Plan;
use super::step::{Lookup, Step};
use crate::activity;
use crate::catalog::{ByObject, ObjectId};
use crate::overlay::Overlay;
use crate::yaml::Node;

pub(crate) struct Evaluation<'a> {
    pub context: Context<'a>,
    pub plan: Plan,
    outcomes: ByObject<OnceLock<Arc<Outcome>>>,
}

/// An Overlay with the lookup and the value of each of its inputs.
pub(crate) type AnsweredOverlay<'a> = (&'a Overlay, &'a [Lookup], &'a [Option<Node>]);

impl<'a> Evaluation<'a> {
    pub(super) fn new(context: Context<'a>, plan: Plan) -> Self {
        Self { context, plan, outcomes: context.catalog.objects().iter().map(|_| OnceLock::new()).collect() }
    }

    pub(super) fn record(&self, id: ObjectId, outcome: Arc<Outcome>) {
        self.outcomes[id].get_or_init(|| outcome);
    }

    pub fn step(&self, id: ObjectId) -> Option<&Step> {
        self.plan.step(id).map(Arc::as_ref)
    }

    pub fn outcome(&self, id: ObjectId) -> Option<&Arc<Outcome>> {
        self.outcomes[id].get()
    }

    /// Each object of the plan.
    pub fn evaluated(&self) -> impl Iterator<Item = (ObjectId, &Step, &Outcome)> {
        self.plan.steps().filter_map(|(id, step)| Some((id, step, self.outcome(id)?.as_ref())))
    }

    pub fn overlay(&self, id: ObjectId) -> Option<&Overlay> {
        self.step(id)?.overlay()
    }

    /// `None` if it is Busy or Unhealthy.
    pub fn overlay_with_values(&self, id: ObjectId) -> Option<AnsweredOverlay<'_>> {
        let (step, State::Values(values)) = (self.step(id)?, &self.outcome(id)?.state) else { return None };
        Some((step.overlay()?, &step.lookups, values))
    }

    /// Puts `work` on one object under the time limit. It must not use rayon: a thread that waits takes up other jobs.
    pub fn within_limit<T>(&self, id: ObjectId, work: impl FnOnce() -> T) -> T {
        activity::in_step(self.context.catalog.resource(id).origin(), self.context.limits.time, work)
    }
}
