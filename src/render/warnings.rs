//! Drops the warnings that an environment allows, and with `deny` makes errors of the rest.

use super::job::Job;
use crate::catalog::{Catalog, Unit};
use crate::diagnostic::{Diagnostic, Origin, Severity};
use crate::project::Environment;
use crate::source::path;
use crate::units::{self, Health};

fn lies_in(problem: &Diagnostic, directory: &str) -> bool {
    problem.file().is_some_and(|file| path::below(directory, file).is_some())
}

/// Says whether there was any to deny.
fn deny(diagnostics: &mut [Diagnostic]) -> bool {
    let mut has_denied = false;
    for problem in diagnostics.iter_mut().filter(|problem| problem.severity() == Severity::Warning) {
        let note = format!("warnings are denied; to accept this one, list `{}` under `warnings.allow`", problem.code());
        (*problem, has_denied) = (problem.clone().with_severity(Severity::Error).with_note(Origin::NONE, note), true);
    }
    has_denied
}

pub(super) fn settle_in_environment(
    job: Job,
    environment: &Environment,
    catalog: &Catalog,
    diagnostics: &mut Vec<Diagnostic>,
    units: &mut [units::Unit],
) {
    let concerns = |problem: &Diagnostic, unit: &Unit| {
        let is_its_file = |id| problem.file().is_some() && catalog.resource(id).origin().file == problem.origin().file;
        (unit.about.rank != usize::MAX && lies_in(problem, &unit.about.directory))
            || unit.about.problems.contains(problem)
            || unit.objects.iter().copied().any(is_its_file)
    };
    diagnostics.retain(|problem| {
        !environment.warnings.allows(problem, |name| {
            catalog.units().iter().any(|unit| unit.about.name == name && concerns(problem, unit))
        })
    });
    if (job.options.denies_warnings || environment.warnings.denies) && !job.options.is_as_deployed && deny(diagnostics)
    {
        units.iter_mut().for_each(|unit| unit.health = Health::Failed);
    }
}

/// For those of no one environment, which any of the `chosen` may allow. Says whether one was denied.
pub(super) fn settle_in_project(job: Job, chosen: &[&Environment], diagnostics: &mut Vec<Diagnostic>) -> bool {
    diagnostics.retain(|problem| {
        let is_about =
            |name: &str| job.project.bundles.iter().any(|bundle| bundle.name == name && lies_in(problem, &bundle.path));
        !chosen.iter().any(|environment| environment.warnings.allows(problem, is_about))
    });
    let denies = job.options.denies_warnings || chosen.iter().any(|environment| environment.warnings.denies);
    denies && !job.options.is_as_deployed && deny(diagnostics)
}
