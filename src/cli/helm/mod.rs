//! `parbake helm template`: helm's flags, output and exit codes, on the built-in engine.

mod flags;
mod output;
mod values;

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use self::flags::{Command, Flags, Template};
use super::standalone::{self, Disk, Machine, finish, print};
use super::usage;
use crate::diagnostic::{Checked, Diagnostic, Severity};
use crate::gotemplate::{Budget, Limits};
use crate::helm::engine::{self, Capabilities, Chart, Dialect, Release, Request};
use crate::helm::{Package, Place};
use crate::source::{EntryKind, Source};

pub(super) fn run(args: Vec<OsString>) -> ExitCode {
    let flags: Flags = match standalone::start("helm", args) {
        Ok(flags) => flags,
        Err(exit) => return exit,
    };
    let (dialect, version) = (flags.dialect(), flags.dialect().version());
    match &flags.command {
        Command::Template(template) => {
            standalone::run(&template.limits, || execute(template, &flags.namespace, dialect))
        }
        Command::Version { short } => {
            let text =
                if *short { format!("{version}\n") } else { format!("version.BuildInfo{{Version:\"{version}\"}}\n") };
            finish(print(text.as_bytes()).map(|()| Vec::new()), None)
        }
    }
}

/// Returns the warnings.
fn execute(flags: &Template, namespace: &str, dialect: Dialect) -> Checked<Vec<Diagnostic>> {
    let (limits, mut machine) = (Limits::from(flags.limits.limits()), Machine::new()?);
    let (name, place) = match (flags.words.as_slice(), &flags.name_template) {
        ([chart], None) => ("release-name".to_owned(), chart),
        ([chart], Some(template)) => (name_from(template, &mut machine, limits)?, chart),
        ([name, chart], None) => (name.clone(), chart),
        _ => {
            return Err(usage(
                "expected a chart, after at most one name",
                "give NAME CHART, or CHART with --name-template",
            )
            .into());
        }
    };
    // The process is about to end, so nothing large is freed.
    let chart = ManuallyDrop::new(Chart::new(&load(place)?, dialect)?);
    let mut capabilities = Capabilities::assumed(dialect);
    capabilities.api_versions.extend(flags.api_versions.iter().cloned());
    if let Some(version) = flags.kube_version.clone().filter(|version| !version.is_empty()) {
        capabilities.kube_version = version;
    }
    let request = Request {
        release: Release {
            name: &name,
            namespace: if namespace.is_empty() { "default" } else { namespace },
            is_upgrade: flags.switches.is_upgrade,
        },
        values: &values::collect(flags, dialect, &Budget::new(limits))?,
        capabilities: &capabilities,
        checks_schemas: !flags.switches.skip_schema_validation,
        traces: flags.trace,
        limits,
    };
    let mut rendered = ManuallyDrop::new(engine::render(&chart, &request, &mut machine)?);
    if !rendered.unchecked.is_empty() {
        // Helm would fetch those schemas, and might then refuse the values.
        let refusal = |problem: Diagnostic| {
            problem.with_severity(Severity::Error).with_hint("copy it into the chart, or give --skip-schema-validation")
        };
        return Err(rendered.unchecked.drain(..).map(refusal).collect());
    }
    output::write(&rendered, flags, &name, dialect)?;
    Ok(std::mem::take(&mut rendered.warnings))
}

fn load(place: &str) -> Result<Package, Diagnostic> {
    let disk: &dyn Source = &Disk;
    match disk.probe(place)? {
        Some(EntryKind::Directory) => {
            let directory = place.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(place);
            Package::directory(disk, directory, Place::Anywhere)
        }
        Some(EntryKind::File) => Package::archive(place, &disk.load(place)?),
        None => Err(usage(
            format!("there is no chart at `{place}`"),
            "give a directory or a .tgz; `helm pull` fetches one from a repository",
        )),
    }
}

fn name_from(template: &str, machine: &mut Machine, limits: Limits) -> Result<String, Diagnostic> {
    engine::name_from_template(template, machine, limits)
        .map_err(|error| usage(format!("--name-template fails: {}", error.0.message), "give a plain name"))
}
