//! Takes one evaluated object through deferral and validation to the drafts of its files.

use super::adopted;
use super::before::before;
use super::deferral::Deferrer;
use super::restarts;
use crate::assemble::{self, Findings, Product};
use crate::catalog::ObjectId;
use crate::diagnostic::Diagnostic;
use crate::evaluate::{Outcome, State};
use crate::resource::AuditEntry;
use crate::units::{ResourceStatus, Status};
use crate::validate::{Checker, Subject};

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
    let text = drafts.first().filter(|_| plain.is_some()).map(|draft| draft.text.as_str());
    let before = || before(deferrer.evaluation.context.previous, &resource.identity, text);
    let (is_deferred, is_as_deployed) = (matches!(outcome.state, State::Deferred(_)), deferrer.is_as_deployed);
    let subject =
        known.as_deref().map(|manifest| Subject { resource, manifest, is_deferred, is_as_deployed, before: &before });
    let summary = subject.map(|subject| checker.check(&subject, &mut faults));
    let validated = summary.as_ref().map(|summary| summary.has_schema);
    let forbidden_changes = summary.unwrap_or_default().forbidden_changes;
    findings.problems.extend(faults.into_iter().map(|fault| adopted::weigh(resource, fault)));
    findings.problems.extend(plain.and_then(|manifest| restarts::changed_by_overlay(resource, manifest)));
    let problems = findings.into_problems(kustomize_builds);
    let (status, message) = match problems.iter().find(|problem| problem.is_error()).map(Diagnostic::message) {
        Some(error) => (Status::Unhealthy, error.to_owned()),
        None => (outcome.status(), outcome.message.clone()),
    };
    let status =
        ResourceStatus { identity: resource.identity.clone(), status, message, validated, forbidden_changes, audit };
    Product::new(catalog, id, status, plain, drafts, problems)
}
