//! Joins the results of the environments, and applies the rules that concern the whole project.

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Job;
use super::output::EnvironmentResult;
use super::rendering::Rendering;
use super::{deploy, warnings};
use crate::diagnostic::{Code, Diagnostic, Origin, listed, suggest};
use crate::fetch::{Pins, Sources};
use crate::generate::ROOT_UNIT;
use crate::load::unused::{self, Usage};
use crate::project::{DEPLOY_UNIT, Project};
use crate::source::path;
use crate::units::{Health, UnitId};

/// `exhaustion` is the error of a render that was given up.
pub(super) fn gather(
    job: Job,
    sources: &Sources,
    mut results: Vec<EnvironmentResult>,
    exhaustion: Option<Diagnostic>,
) -> Rendering {
    results.iter_mut().for_each(|result| result.diagnostics.retain(|problem| Some(problem) != exhaustion.as_ref()));
    let generated: FxHashMap<_, _> =
        results.iter_mut().map(|result| (result.name.clone(), result.generated_units.take())).collect();
    let mut rendering = Rendering::failed(merge_diagnostics(job.project, &results));
    rendering.pins = sources.pins();
    let mut usage = Usage::default();
    usage.params.extend(job.options.used_params.iter().copied().map(Into::into));
    for result in results {
        usage.merge(result.usage);
        rendering.units.extend(result.units);
        rendering.traces.extend(result.traces);
    }
    let chosen =
        job.project.environments.iter().filter(|environment| job.options.selection.has_environment(&environment.name));
    let chosen: Vec<_> = chosen.collect();
    rendering.allowed_warnings =
        chosen.iter().flat_map(|environment| environment.warnings.allowed_codes()).map(str::to_owned).collect();
    let mut late = job.project.warnings.clone();
    late.extend(unused::report(job.project, job.source, &chosen, &usage));
    if job.options.selection.is_whole_project() && rendering.worst_severity().is_none() {
        late.extend(sources.unused_entries());
        late.extend(usage.unmatched_in_components());
    }
    late.extend(unknown_releases(job, &rendering));
    let generated_names = generated.values().map(Option::as_ref).collect::<Option<Vec<_>>>().map(|all| {
        let mut names: Vec<_> = all.into_iter().flatten().map(String::as_str).collect();
        names.sort_unstable();
        names
    });
    if let Some(names) = generated_names.as_ref().filter(|_| chosen.len() == job.project.environments.len()) {
        let all = job.project.bundles.iter().map(|bundle| bundle.name.as_str()).chain(names.iter().copied());
        let adopting = chosen.iter().filter(|environment| environment.adopts());
        for warning in adopting.flat_map(|environment| environment.warnings.unknown_bundles(all.clone())) {
            // Environments share the list in `defaults`.
            if !late.contains(&warning) {
                late.push(warning);
            }
        }
    }
    if warnings::settle_in_project(job, &chosen, &mut late) {
        rendering.units.iter_mut().for_each(|unit| unit.health = Health::Failed);
    }
    rendering.diagnostics.splice(..0, late);
    rendering.diagnostics.sort_by_key(|diagnostic| (diagnostic.origin().file_name(), diagnostic.origin().line));
    if let Some(names) = &generated_names {
        rendering.diagnostics.extend(job.options.selection.unknown_bundles(job.project, names));
    }
    withhold_values_files(job.project, &usage, &mut rendering.diagnostics);
    if let Some(problem) = exhaustion {
        // Which units were done by then differs from run to run.
        fail_all(&mut rendering, problem);
    }
    if let Some(problem) = job.baseline.and_then(|baseline| baseline.first_failure()) {
        fail_all(&mut rendering, problem);
    }
    // Delete no unit after a failure: the failed bundle may be a renamed one.
    if rendering.worst_severity().is_some() {
        return rendering;
    }
    rendering.stale = stale_units(job, &rendering);
    let is_gone = |unit: &UnitId| match generated.get(&unit.environment) {
        Some(names) => names.as_ref().is_some_and(|names| !names.contains(&unit.bundle)),
        None => true,
    };
    rendering.stale.retain(is_gone);
    if !rendering.stale.is_empty() {
        rendering.warn(deploy::dangling_in_files(job.project, job.source));
    }
    if let Some(problem) = emptied_project(job, &rendering).or_else(|| vanished_bundle(job, &rendering)) {
        fail_all(&mut rendering, problem);
    }
    rendering
}

fn fail_all(rendering: &mut Rendering, problem: Diagnostic) {
    rendering.diagnostics.push(problem);
    rendering.stale.clear();
    rendering.pins = Pins::default();
    rendering.units.iter_mut().for_each(|unit| unit.health = Health::Failed);
}

fn merge_diagnostics(project: &Project, results: &[EnvironmentResult]) -> Vec<Diagnostic> {
    let mut positions = FxHashMap::default();
    let mut distinct: Vec<(&Diagnostic, Vec<&str>)> = Vec::new();
    for result in results {
        for diagnostic in &result.diagnostics {
            let position = *positions.entry(diagnostic).or_insert(distinct.len());
            if position == distinct.len() {
                distinct.push((diagnostic, Vec::new()));
            }
            let environments = &mut distinct[position].1;
            if environments.last() != Some(&result.name.as_str()) {
                environments.push(&result.name);
            }
        }
    }
    let with_environments = distinct.into_iter().map(|(diagnostic, environments)| match environments.len() {
        _ if project.environments.len() == 1 => diagnostic.clone(),
        1 => diagnostic.clone().with_note(Origin::NONE, format!("in environment {}", environments[0])),
        _ => diagnostic.clone().with_note(Origin::NONE, format!("in environments {}", listed(environments))),
    });
    with_environments.collect()
}

/// Any line of a values file may hold a secret, whatever its key is called, so none is quoted.
fn withhold_values_files(project: &Project, usage: &Usage, diagnostics: &mut [Diagnostic]) {
    let environments = project.environments.iter().map(|environment| environment.name.as_str());
    let mut files: FxHashSet<_> = usage.chart_values_files(environments).collect();
    files.extend(
        project.environments.iter().filter_map(|environment| Some(environment.inventory.as_ref()?.path.clone())),
    );
    for diagnostic in diagnostics {
        if diagnostic.file().is_some_and(|file| project.is_values_file(file) || files.contains(file)) {
            diagnostic.0.may_quote = false;
        }
    }
}

fn unknown_releases(job: Job, rendering: &Rendering) -> Vec<Diagnostic> {
    let statuses = rendering.units.iter().flat_map(|unit| &unit.statuses);
    let is_generator = |kind: &str| matches!(kind, "HelmRender" | "Kustomization" | "Application" | "ApplicationSet");
    let releases =
        statuses.filter(|status| is_generator(&status.identity.kind)).map(|status| status.identity.name.as_str());
    let releases = releases.chain(job.project.environments.iter().any(|it| it.adopts()).then_some(ROOT_UNIT));
    let unknown = job
        .options
        .recreate
        .iter()
        .filter(|name| job.options.selection.shard.is_none() && !releases.clone().any(|known| known == *name));
    let warn = |name: &String| {
        Diagnostic::warning(Code::UnknownName, Origin::NONE, format!("there is no release `{name}` to recreate"))
            .with_hint(suggest(name, releases.clone()))
    };
    unknown.map(warn).collect()
}

fn stale_units(job: Job, rendering: &Rendering) -> Vec<UnitId> {
    let project = job.project;
    let with_deploy_unit = project.environments.iter().filter(|it| it.deploy.is_some() && !it.bundles.is_empty());
    let current: FxHashSet<(&str, &str)> = project
        .environments
        .iter()
        .flat_map(|environment| {
            environment.bundles.iter().map(|position| (&*environment.name, &*project.bundles[*position].name))
        })
        .chain(with_deploy_unit.map(|environment| (&*environment.name, DEPLOY_UNIT)))
        .chain(rendering.units.iter().map(|unit| (&*unit.id.environment, &*unit.id.bundle)))
        .collect();
    let stored = job.baseline.into_iter().flat_map(|baseline| baseline.units().keys());
    let gone = stored.filter(|unit| !current.contains(&(&*unit.environment, &*unit.bundle)));
    gone.filter(|unit| job.options.selection.prunes(unit, project)).cloned().collect()
}

fn emptied_project(job: Job, rendering: &Rendering) -> Option<Diagnostic> {
    let stored = job.baseline.map(|baseline| baseline.units());
    let was_emptied_before =
        stored.is_some_and(|units| !units.is_empty() && units.values().all(|records| records.is_empty()));
    let has_no_units =
        job.project.environments.iter().all(|environment| environment.bundles.is_empty() && !environment.adopts());
    let renders_nothing =
        job.options.selection.is_whole_project() && rendering.units.iter().all(|unit| unit.files.is_empty());
    ((has_no_units || renders_nothing) && !was_emptied_before && !job.options.allow_empty).then(|| {
        Diagnostic::error(Code::EmptyOutput, job.project.origin, "the project renders no resources at all")
            .with_hint("check the directory and `bundles`; if everything is meant to be deleted, pass `--allow-empty`")
    })
}

/// An error for a directory that still exists, but is now a chart, facts or output instead of a bundle.
fn vanished_bundle(job: Job, rendering: &Rendering) -> Option<Diagnostic> {
    let stale: FxHashSet<_> = rendering.stale.iter().map(|unit| unit.bundle.as_str()).collect();
    let was_a_bundle = |directory: &&String| stale.contains(path::split(directory).1);
    job.project.passed_over.iter().find(was_a_bundle).filter(|_| !job.options.allow_empty).map(|directory| {
        Diagnostic::error(Code::EmptyOutput, Origin::of_file(directory), format!("`{directory}` is no longer a bundle, so its output would be deleted"))
            .with_hint("a directory with Chart.yaml, or one named under `resources` or `--out`, is not rendered; if that is meant, pass `--allow-empty`")
    })
}
