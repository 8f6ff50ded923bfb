//! Takes one evaluated object through deferral and validation to the drafts of its files.

use super::adopted;
use super::deferral::Deferrer;
use crate::assemble::{self, Findings, Product};
use crate::catalog::ObjectId;
use crate::diagnostic::Diagnostic;
use crate::evaluate::{Outcome, State};
use crate::resource::AuditEntry;
use crate::units::{ResourceStatus, Status};
use crate::validate::Checker;

/// `kustomize_builds` says whether what kustomize cannot build is an error.
pub(super) fn product(
    deferrer: &Deferrer,
    checker: &Checker,
    kustomize_builds: bool,
    id: ObjectId,
    outcome: &Outcome,
    audit: Vec<AuditEntry>,
) -> Product {
    let catalog = deferrer.evaluation.context.catalog;
    let resource = catalog.resource(id);
    let mut findings = Findings::default();
    let drafts = match &outcome.state {
        State::Ready(manifest) if assemble::is_written(resource, manifest, &mut findings) => {
            findings
                .problems
                .extend(deferrer.check_handover(resource, false).err().filter(|_| resource.sops_file.is_none()));
            assemble::plain_drafts(catalog, id, manifest, &mut findings)
        }
        State::Deferred(pending) if assemble::is_written(resource, &pending.manifest, &mut findings) => {
            let objects = deferrer.objects(id, pending, &mut findings.problems);
            let objects = objects.map_err(|errors| findings.problems.extend(errors)).unwrap_or_default();
            assemble::deferred_drafts(&objects, resource, pending.overlay, &mut findings)
        }
        _ => Vec::new(),
    };
    let plain = if let State::Ready(manifest) = &outcome.state { Some(manifest) } else { None };
    let written = outcome.view().filter(|_| !matches!(outcome.state, State::Consumed(_)));
    let (known, mut faults) = (written.map(|manifest| adopted::as_known(resource, manifest)), Vec::new());
    let validated = known.map(|manifest| checker.check(resource, &manifest, &mut faults));
    findings.problems.extend(faults.into_iter().map(|fault| adopted::weigh(resource, fault)));
    findings.problems.extend(adopted::not_deployed(resource, outcome));
    let problems = findings.into_problems(kustomize_builds);
    let (status, message) = match problems.iter().find(|problem| problem.is_error()).map(Diagnostic::message) {
        Some(error) => (Status::Unhealthy, error.to_owned()),
        None => (outcome.status(), outcome.message.clone()),
    };
    let status = ResourceStatus { identity: resource.identity.clone(), status, message, validated, audit };
    Product::new(catalog, id, status, plain, drafts, problems)
}
