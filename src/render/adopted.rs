//! What differs for an object of an adopted repository as it is checked.

use std::borrow::Cow;

use crate::diagnostic::{Code, Diagnostic, Severity, listed};
use crate::evaluate::{Outcome, State};
use crate::project::Tool;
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

/// Whether parbake changes what the tool would build from the sources.
pub(super) fn is_changed(resource: &Resource, outcome: &Outcome) -> bool {
    match &outcome.state {
        _ if resource.adoption == Adoption::No => false,
        State::Ready(manifest) => resource.is_changed_by_component || !manifest.is_or_equals(&resource.node),
        State::Deferred(_) | State::Consumed(_) => true,
        State::Values(_) | State::Busy | State::Failed => false,
    }
}

/// The warning for the `changed` objects of a unit that is not deployed from the output.
pub(super) fn not_deployed(changed: &[&Resource], tool: Tool) -> Option<Diagnostic> {
    let names = listed(changed.iter().map(|resource| &resource.identity));
    let message = format!("parbake changes {names}, but {} applies what the sources say", tool.name());
    let warning = Diagnostic::warning(Code::NotDeployed, changed.first()?.origin(), message);
    Some(
        warning.with_hint("write the change into the sources, or have the unit deployed from the output with `deploy`"),
    )
}
