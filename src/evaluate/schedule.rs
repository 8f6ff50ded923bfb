//! Orders steps into waves that can each run in parallel, and finds the cycles that keep some out.
//!
//! Nothing here recurses, so a chain may be of any length.

use std::sync::Arc;

use super::step::Step;
use crate::catalog::{ByObject, ObjectId};

type Steps = ByObject<Option<Arc<Step>>>;

pub(super) struct Schedule {
    pub waves: Vec<Vec<ObjectId>>,
    /// In each, every object waits for the next and the last for the first.
    pub cycles: Vec<Vec<ObjectId>>,
    /// The steps that are in a cycle or wait for one, and so in no wave.
    pub stuck: Vec<ObjectId>,
    /// Whether any step reads its result.
    pub is_awaited: ByObject<bool>,
}

impl Schedule {
    /// A step that `is_done` waits for nothing.
    pub fn new(steps: &Steps, is_done: impl Fn(ObjectId) -> bool) -> Self {
        let mut waiting_for: ByObject<_> = vec![0_usize; steps.len()].into();
        let mut dependants: ByObject<_> = vec![Vec::new(); steps.len()].into();
        for (id, step) in steps.iter_enumerated().filter(|(id, _)| !is_done(*id)) {
            for prerequisite in step.iter().flat_map(|step| step.prerequisites()) {
                waiting_for[id] += 1;
                dependants[prerequisite].push(id);
            }
        }
        let mut waves = Vec::new();
        let mut wave: Vec<_> = steps.indices().filter(|id| steps[*id].is_some() && waiting_for[*id] == 0).collect();
        while !wave.is_empty() {
            let mut next = Vec::new();
            for &dependant in wave.iter().flat_map(|id| &dependants[*id]) {
                waiting_for[dependant] -= 1;
                if waiting_for[dependant] == 0 {
                    next.push(dependant);
                }
            }
            waves.push(std::mem::replace(&mut wave, next));
        }
        let stuck: Vec<_> = steps.indices().filter(|id| waiting_for[*id] > 0).collect();
        let next = |id: ObjectId| steps[id].as_ref()?.prerequisites().find(|next| waiting_for[*next] > 0);
        Self {
            waves,
            cycles: cycles(stuck.iter().copied(), next),
            stuck,
            is_awaited: dependants.iter().map(|dependants| !dependants.is_empty()).collect(),
        }
    }
}

/// The cycles that are reached by following `next` from each of the `starts`, each once.
pub(crate) fn cycles(
    starts: impl Iterator<Item = ObjectId>,
    next: impl Fn(ObjectId) -> Option<ObjectId>,
) -> Vec<Vec<ObjectId>> {
    let (mut visited, mut cycles) = (rustc_hash::FxHashSet::default(), Vec::new());
    for start in starts {
        let (mut trail, mut here) = (Vec::new(), Some(start));
        while let Some(id) = here.filter(|id| visited.insert(*id)) {
            trail.push(id);
            here = next(id);
        }
        if let Some(entry) = trail.iter().position(|id| Some(*id) == here) {
            cycles.push(trail.split_off(entry));
        }
    }
    cycles
}
