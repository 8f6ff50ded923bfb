//! Orders steps into waves that can each run in parallel, and finds the cycles that keep some out.
//!
//! Nothing here recurses, so a chain may be of any length.

use super::plan::Step;

pub(super) struct Schedule {
    pub waves: Vec<Vec<usize>>,
    /// In each, every object waits for the next and the last for the first.
    pub cycles: Vec<Vec<usize>>,
    /// The steps that are in a cycle or wait for one, and so in no wave.
    pub stuck: Vec<usize>,
    /// By number: whether any step waits for it.
    pub is_awaited: Vec<bool>,
}

pub(super) fn schedule(steps: &[Option<Step>]) -> Schedule {
    let mut waiting_for = vec![0_usize; steps.len()];
    let mut dependants = vec![Vec::new(); steps.len()];
    for (number, step) in steps.iter().enumerate() {
        for prerequisite in step.iter().flat_map(Step::prerequisites) {
            waiting_for[number] += 1;
            dependants[prerequisite].push(number);
        }
    }
    let mut waves = Vec::new();
    let mut wave: Vec<_> =
        (0..steps.len()).filter(|number| steps[*number].is_some() && waiting_for[*number] == 0).collect();
    while !wave.is_empty() {
        let mut next = Vec::new();
        for &dependant in wave.iter().flat_map(|number| &dependants[*number]) {
            waiting_for[dependant] -= 1;
            if waiting_for[dependant] == 0 {
                next.push(dependant);
            }
        }
        waves.push(std::mem::replace(&mut wave, next));
    }
    Schedule {
        waves,
        cycles: cycles(steps, &waiting_for),
        stuck: (0..steps.len()).filter(|number| waiting_for[*number] > 0).collect(),
        is_awaited: dependants.iter().map(|dependants| !dependants.is_empty()).collect(),
    }
}

/// Every step that still waits leads into a cycle, if one follows what it waits for.
fn cycles(steps: &[Option<Step>], waiting_for: &[usize]) -> Vec<Vec<usize>> {
    let mut visited = vec![false; steps.len()];
    let mut cycles = Vec::new();
    for start in (0..steps.len()).filter(|number| waiting_for[*number] > 0) {
        let mut trail = Vec::new();
        let mut here = Some(start);
        while let Some(number) = here.filter(|number| !visited[*number]) {
            visited[number] = true;
            trail.push(number);
            here = steps[number].iter().flat_map(Step::prerequisites).find(|next| waiting_for[*next] > 0);
        }
        if let Some(entry) = trail.iter().position(|number| Some(*number) == here) {
            cycles.push(trail.split_off(entry));
        }
    }
    cycles
}
