//! The OverridePolicies of one environment, which bind generators of every kind.

use std::collections::BTreeSet;

use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::evaluate::{Evaluation, Outcome, State};
use crate::helm::Policy;

#[derive(Default)]
pub(crate) struct Policies {
    /// In name order.
    parsed: Vec<Policy>,
    pub(super) obstacle: Option<Obstacle>,
}

/// Why no generator may be expanded: one that went ahead without a policy could break its rules.
pub(super) enum Obstacle {
    Waiting(String),
    Failed(String),
}

impl Policies {
    /// Also gives the final outcome of each. `ids` must be all of the environment's.
    pub fn read(evaluation: &Evaluation, ids: &[ObjectId]) -> (Self, Vec<(ObjectId, Outcome)>) {
        let (catalog, mut parsed) = (evaluation.context.catalog, Vec::new());
        let evaluated = ids.iter().filter_map(|id| Some((*id, evaluation.outcome(*id)?)));
        let outcomes: Vec<_> =
            evaluated.map(|(id, evaluated)| (id, read_one(evaluation, id, evaluated, &mut parsed))).collect();
        parsed.sort_by(|a: &Policy, b| a.name.cmp(&b.name));
        let first = |is_wanted: fn(&State) -> bool| {
            outcomes
                .iter()
                .find(|(_, outcome)| is_wanted(&outcome.state))
                .map(|(id, _)| &catalog.resource(*id).identity)
        };
        let obstacle =
            match (first(|state| matches!(state, State::Failed)), first(|state| matches!(state, State::Busy))) {
                (Some(policy), _) => Some(Obstacle::Failed(format!("It may be bound by {policy}, which failed"))),
                _ if catalog.has_gaps() => Some(Obstacle::Failed("Its policy may be in a file that failed".to_owned())),
                (None, policy) => {
                    policy.map(|policy| Obstacle::Waiting(format!("Waiting for values: {policy} is Busy")))
                }
            };
        (Self { parsed, obstacle }, outcomes)
    }

    pub(super) fn in_order(&self) -> Vec<&Policy> {
        self.parsed.iter().collect()
    }

    /// A warning for each policy that binds none of the `charts`, which must be all of the environment's.
    pub fn unused(&self, charts: &BTreeSet<&str>) -> Vec<Diagnostic> {
        let warn = |policy: &Policy| {
            Diagnostic::warning(
                Code::UnusedPolicy,
                policy.origin,
                format!("the policy `{}` binds no release", policy.name),
            )
            .with_hint(format!("`charts` matches the `name` in Chart.yaml; the charts here are {}", listed(charts)))
        };
        self.parsed.iter().filter(|policy| !charts.iter().any(|chart| policy.binds(chart))).map(warn).collect()
    }
}

fn read_one(evaluation: &Evaluation, id: ObjectId, evaluated: &Outcome, parsed: &mut Vec<Policy>) -> Outcome {
    let (mut diagnostics, message) = (evaluated.diagnostics.clone(), evaluated.message.as_str());
    match &evaluated.state {
        State::Ready(manifest) => match Policy::parse(manifest) {
            Ok(policy) => {
                parsed.push(policy);
                return Outcome::new(State::Consumed(manifest.clone()), message, diagnostics);
            }
            Err(problems) => diagnostics.extend(problems),
        },
        State::Busy => return Outcome::new(State::Busy, message, diagnostics),
        State::Deferred(_) => {
            let origin = evaluation.context.catalog.resource(id).origin();
            diagnostics.push(
                Diagnostic::error(Code::InvalidPolicy, origin, "a policy cannot hold a runtime-only value")
                    .with_hint("list the key under `required`, and select the value under each release's `runtime`"),
            );
        }
        State::Consumed(_) | State::Values(_) | State::Failed => {}
    }
    Outcome::failed(diagnostics, message)
}
