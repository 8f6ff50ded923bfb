//! What differs for an object of an adopted repository as it is checked.

use std::borrow::Cow;

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::evaluate::{Outcome, State};
use crate::resource::{Adoption, Resource, mark_open_variables};
use crate::yaml::{Exposure, Node};

/// With all that the cluster may have otherwise marked runtime-only, so that it is not judged.
pub(super) fn as_known<'n>(resource: &Resource, manifest: &'n Node) -> Cow<'n, Node> {
    let mut known = Cow::Borrowed(manifest);
    match resource.adoption {
        Adoption::No | Adoption::Exact => {}
        Adoption::Open => mark_open_variables(known.to_mut()),
        Adoption::Incomplete => known.to_mut().exposure = Exposure::RuntimeOnly,
    }
    known
}

/// A chart can turn an open variable into anything, such as the port 0, so what is found in its output is no proof.
pub(super) fn weigh(resource: &Resource, problem: Diagnostic) -> Diagnostic {
    let is_in_doubt = resource.adoption > Adoption::Exact && resource.made_by.is_some();
    if is_in_doubt { problem.with_severity(Severity::Warning) } else { problem }
}

/// The tool builds from the sources, and so never sees what parbake adds to them.
pub(super) fn not_deployed(resource: &Resource, outcome: &Outcome) -> Option<Diagnostic> {
    let is_changed = match &outcome.state {
        _ if resource.adoption == Adoption::No => false,
        State::Ready(manifest) => resource.is_changed_by_component || *manifest != resource.node,
        State::Deferred(_) | State::Consumed(_) => true,
        State::Values(_) | State::Busy | State::Failed => false,
    };
    is_changed.then(|| {
        let message = format!("parbake changes {}, but Flux applies it as it is written", resource.identity);
        Diagnostic::warning(Code::NotDeployed, resource.origin(), message)
            .with_hint("move it to a bundle, whose output is deployed; or write the value out")
    })
}
