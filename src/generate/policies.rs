//! The OverridePolicies of one environment, which bind generators of every kind.

use std::collections::BTreeSet;

use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Checked, Code, Diagnostic, listed};
use crate::evaluate::{Evaluation, Lookup, Outcome, Pending, State, Work};
use crate::helm::Policy;
use crate::resource::{Reference, Selector, TokenSource};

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
    let parts = match &evaluated.state {
        State::Ready(manifest) => Ok((manifest, Vec::new())),
        State::Deferred(pending) => runtime_only(evaluation, id, pending).map(|found| (&pending.manifest, found)),
        State::Busy => return Outcome::new(State::Busy, message, diagnostics),
        State::Consumed(_) | State::Values(_) | State::Failed => Err(Vec::new()),
    };
    match parts.and_then(|(manifest, runtime_only)| Policy::parse(manifest, &runtime_only)) {
        Ok(policy) => {
            parsed.push(policy);
            let seen = evaluated.view().cloned().unwrap_or_default();
            Outcome::new(
                State::Consumed(seen),
                if matches!(evaluated.state, State::Ready(_)) { message } else { "" },
                diagnostics,
            )
        }
        Err(problems) => {
            diagnostics.extend(problems);
            Outcome::failed(diagnostics, message)
        }
    }
}

/// The selectors that are left, by their keys under `runtime`. No other part of a policy can wait for the cluster.
fn runtime_only<'e>(
    evaluation: &'e Evaluation,
    id: ObjectId,
    pending: &Pending,
) -> Checked<Vec<(&'e str, TokenSource)>> {
    let catalog = evaluation.context.catalog;
    let entry = |position: &usize| {
        let step = evaluation.step(id)?;
        let Work::Manifest { references, .. } = &step.work else { return None };
        let Reference { field, selector, .. } = &references[*position];
        let key = field.last_key().filter(|_| field.0.len() == 3 && field.starts_with(&["spec", "runtime"]))?;
        Some((key, selected(catalog, id, selector, &step.lookups[*position])))
    };
    let entries = pending.references.iter().map(entry).collect::<Option<Vec<_>>>();
    entries.filter(|_| pending.overlay.is_none()).ok_or_else(|| {
        let message = "a policy can hold a runtime-only value only as a whole entry of `runtime`";
        Diagnostic::error(Code::InvalidPolicy, catalog.resource(id).origin(), message)
            .with_hint("write it as `runtime: {a.b: {selector: ...}}`")
            .into()
    })
}

/// Where the cluster finds the value of a selector of `asker`.
pub(super) fn selected(catalog: &Catalog, asker: ObjectId, selector: &Selector, lookup: &Lookup) -> TokenSource {
    TokenSource::Selected {
        selector: selector.clone(),
        home: catalog.namespace_of(asker).map(str::to_owned),
        found: lookup.found.only().map(|id| Box::new(catalog.resource(id).clone())),
    }
}
