//! Renders the chosen environments, each again with a wider reach until its result stands.

use rayon::prelude::*;

use super::bundle::Contents;
use super::environment::{self, EnvironmentResult};
use super::reach::{Reach, Span};
use super::selection::Choice;
use super::{Job, Shared, facts};

struct Attempt<'a> {
    choice: &'a Choice<'a>,
    /// The result, or the reach to try next.
    state: Result<EnvironmentResult, Reach>,
    facts: Option<Contents>,
}

impl<'a> Attempt<'a> {
    fn wants(&self) -> Option<(&'a Choice<'a>, Span)> {
        Some((self.choice, self.state.as_ref().err()?.bundles))
    }

    fn load_facts(&mut self, job: Job) {
        self.facts.get_or_insert_with(|| facts::load(job, self.choice.environment));
    }

    fn advance(&mut self, shared: &Shared) {
        if let Err(reach) = self.state {
            self.state = environment::render(shared, self.choice, reach, self.facts.clone());
        }
    }
}

pub(super) fn render_all(shared: &mut Shared, chosen: &[Choice]) -> Vec<EnvironmentResult> {
    let job = shared.job;
    let mut attempts: Vec<_> =
        chosen.iter().map(|choice| Attempt { choice, state: Err(Reach::default()), facts: None }).collect();
    while attempts.iter().any(|attempt| attempt.state.is_err()) {
        let wanted: Vec<_> = attempts.iter().filter_map(Attempt::wants).collect();
        // Facts often come as one large file, which keeps one thread busy while the others load bundles.
        // Those of all environments would take much memory.
        let first = attempts.par_iter_mut().take(rayon::current_num_threads());
        rayon::join(
            || first.for_each(|attempt| attempt.load_facts(job)),
            || shared.bundles.load(job, wanted.into_iter()),
        );
        attempts.par_iter_mut().for_each(|attempt| attempt.advance(shared));
    }
    attempts.into_iter().filter_map(|attempt| attempt.state.ok()).collect()
}
