//! The result of a render, gathered from its environments.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::environment::EnvironmentResult;
use super::unused::{self, Usage};
use super::{FileRecord, Job, Records, Selection, Traces, UnitId};
use crate::diagnostic::{Checked, Diagnostic, Origin, Severity, listed, suggest};
use crate::helm::{AuditEntry, Pin, Pins};
use crate::project::Project;
use crate::resource::Identity;
use crate::source::{Memory, Source, path};

#[derive(Default)]
pub(crate) struct Rendering {
    pub units: Vec<Unit>,
    /// Units of the baseline that the project no longer has.
    pub stale: Vec<UnitId>,
    /// In file and line order, each once.
    pub diagnostics: Vec<Diagnostic>,
    pub traces: Vec<Traces>,
}

pub(crate) struct Unit {
    pub id: UnitId,
    pub health: Health,
    /// In the order to apply them in.
    pub files: Vec<File>,
    pub statuses: Vec<ResourceStatus>,
    pub pins: Vec<Pin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    Healthy,
    /// Its only trouble is Busy resources, which have their baseline's files or none.
    Busy,
    /// Its files are incomplete and must not be used.
    Failed,
}

pub(crate) struct File {
    pub name: String,
    pub text: String,
    pub record: FileRecord,
}

pub(crate) struct ResourceStatus {
    pub identity: Identity,
    pub status: Status,
    pub message: String,
    /// Whether a schema was there to check it against; `None` if it came to no manifest.
    pub validated: Option<bool>,
    /// For a HelmRender, what became of each key.
    pub audit: Vec<AuditEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub(crate) enum Status {
    Healthy,
    Busy,
    Unhealthy,
    Deferred,
}

impl Rendering {
    pub fn failed(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, ..Self::default() }
    }

    /// The worst problem that keeps the render from being complete.
    pub fn trouble(&self) -> Option<Severity> {
        self.diagnostics.iter().map(Diagnostic::severity).max().filter(|worst| *worst > Severity::Warning)
    }

    /// The text that parbake.lock needs, if it is not the one it has in `source`.
    pub fn lock_update(&self, source: &dyn Source, selection: &Selection) -> Checked<Option<String>> {
        self.pins().update(source, selection.is_whole_project() && self.trouble().is_none())
    }

    pub fn pins(&self) -> Pins {
        let mut pins = Pins::default();
        self.usable_units().flat_map(|unit| &unit.pins).for_each(|pin| pins.insert(pin.clone()));
        pins
    }

    /// The files and records that a [`Baseline`](super::Baseline) of this render would have.
    pub fn into_stored(self) -> (Memory, BTreeMap<UnitId, Records>) {
        let (mut files, mut units) = (Memory::default(), BTreeMap::new());
        for unit in self.units {
            let records: &mut Records = units.entry(unit.id.clone()).or_default();
            for file in unit.files {
                files.0.insert(format!("{}/{}", unit.id, file.name), file.text);
                records.insert(file.name, file.record);
            }
        }
        (files, units)
    }

    /// The units whose files are fit to write.
    pub fn usable_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.health != Health::Failed)
    }
}

pub(super) fn gather(job: Job, results: Vec<EnvironmentResult>) -> Rendering {
    let mut rendering = Rendering::failed(merge_diagnostics(job.project, &results));
    let mut usage = Usage::default();
    for result in results {
        usage.merge(result.usage);
        rendering.units.extend(result.units);
        rendering.traces.extend(result.traces);
    }
    let chosen =
        job.project.environments.iter().filter(|environment| job.options.selection.has_environment(&environment.name));
    rendering.diagnostics.extend(unused::report(job.project, job.source, &chosen.collect::<Vec<_>>(), &usage));
    rendering.diagnostics.sort_by_key(|diagnostic| (diagnostic.origin().file_name(), diagnostic.origin().line));
    rendering.diagnostics.extend(unknown_releases(job, &rendering));
    withhold_values_files(job.project, &usage, &mut rendering.diagnostics);
    // A bundle that failed may be the new name of one that is gone.
    if rendering.trouble().is_some() {
        return rendering;
    }
    rendering.stale = stale_units(job);
    if let Some(problem) = emptied_project(job, &rendering).or_else(|| vanished_bundle(job, &rendering)) {
        rendering.diagnostics.push(problem);
        rendering.stale.clear();
        rendering.units.iter_mut().for_each(|unit| unit.health = Health::Failed);
    }
    rendering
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
    project.warnings.iter().cloned().chain(with_environments).collect()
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
    let releases =
        statuses.filter(|status| status.identity.kind == "HelmRender").map(|status| status.identity.name.as_str());
    let unknown = job
        .options
        .recreate
        .iter()
        .filter(|name| job.options.selection.shard.is_none() && !releases.clone().any(|known| known == *name));
    let warn = |name: &String| {
        Diagnostic::warning("unknown-name", Origin::NONE, format!("there is no release `{name}` to recreate"))
            .with_hint(suggest(name, releases.clone()))
    };
    unknown.map(warn).collect()
}

fn stale_units(job: Job) -> Vec<UnitId> {
    let project = job.project;
    let current: FxHashSet<(&str, &str)> = project
        .environments
        .iter()
        .flat_map(|environment| {
            environment.bundles.iter().map(|position| (&*environment.name, &*project.bundles[*position].name))
        })
        .collect();
    let stored = job.baseline.into_iter().flat_map(|baseline| baseline.units().keys());
    let gone = stored.filter(|unit| !current.contains(&(&*unit.environment, &*unit.bundle)));
    gone.filter(|unit| job.options.selection.prunes(unit, project)).cloned().collect()
}

fn emptied_project(job: Job, rendering: &Rendering) -> Option<Diagnostic> {
    let stored = job.baseline.map(|baseline| baseline.units());
    let was_emptied_before =
        stored.is_some_and(|units| !units.is_empty() && units.values().all(|records| records.is_empty()));
    let has_no_units = job.project.environments.iter().all(|environment| environment.bundles.is_empty());
    let renders_nothing =
        job.options.selection.is_whole_project() && rendering.units.iter().all(|unit| unit.files.is_empty());
    ((has_no_units || renders_nothing) && !was_emptied_before && !job.options.allow_empty).then(|| {
        Diagnostic::error("empty-output", job.project.origin, "the project renders no resources at all")
            .with_hint("check the directory and `bundles`; if everything is meant to be deleted, pass `--allow-empty`")
    })
}

/// A directory that is still there, but stopped being a bundle by a change to something else.
fn vanished_bundle(job: Job, rendering: &Rendering) -> Option<Diagnostic> {
    let was_a_bundle = |directory: &&String| rendering.stale.iter().any(|unit| unit.bundle == path::split(directory).1);
    job.project.passed_over.iter().find(was_a_bundle).filter(|_| !job.options.allow_empty).map(|directory| {
        Diagnostic::error("empty-output", Origin::of_file(directory), format!("`{directory}` is no longer a bundle, so its output would be deleted"))
            .with_hint("a directory with Chart.yaml, or one named under `resources` or `--out`, is not rendered; if that is meant, pass `--allow-empty`")
    })
}
