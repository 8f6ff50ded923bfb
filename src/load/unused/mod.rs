//! Warns of what the user wrote and nothing used.
//!
//! Each unit notes what it used in a [`Usage`]. Once all are known, the project's inputs are held against their sum.

mod files;
mod keys;
mod params;
mod patterns;
mod usage;

pub(super) use files::unrendered_file;
pub(super) use keys::unused_keys;
pub(crate) use usage::Usage;

use crate::diagnostic::Diagnostic;
use crate::project::{Environment, Project};
use crate::source::Source;

/// `chosen` are the environments of this render.
pub(crate) fn report(
    project: &Project,
    source: &dyn Source,
    chosen: &[&Environment],
    usage: &Usage,
) -> Vec<Diagnostic> {
    let source = source.unchecked().unwrap_or(source);
    let is_chosen = |environment: &&Environment| chosen.iter().any(|other| other.name == environment.name);
    let others: Vec<_> = project.environments.iter().filter(|environment| !is_chosen(environment)).collect();
    // What a bundle uses is unknown if it was not loaded, or failed.
    let in_use = project.environments.iter().flat_map(|environment| &environment.bundles);
    let mut in_use = in_use.map(|position| &project.bundles[*position]);
    let is_complete = in_use.all(|bundle| usage.bundles.contains(&(bundle.name.clone(), bundle.path.clone())));

    let mut warnings = params::unused(chosen, usage, is_complete);
    warnings.extend(patterns::Patterns::new(project, source, usage).warnings(&others, is_complete));
    if is_complete {
        warnings.extend(keys::unused_by_all(usage));
        warnings.extend(files::unused_directories(project, source, usage));
        warnings.extend(files::unlisted_manifests(project, source, usage));
    }
    warnings
}
