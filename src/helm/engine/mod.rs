//! The built-in Helm engine: one call from a chart and values to documents, with the bytes that helm gives.
//!
//! It reads no clock, environment, disk or network. Chance, the clock and `lookup` come from the caller's [`Host`].
//!
//! | Module | Job |
//! |---|---|
//! | `release` | a release's name, and what helm refuses at the start |
//! | `chart` | parses a chart, which releases and threads then share |
//! | `values` | picks the subcharts, coalesces their values and checks them against schemas |
//! | `assignment` | the syntax of `--set` |
//! | `context`, `capabilities`, `files` | what a template sees |
//! | `functions`, `formats` | what Helm adds to Sprig |
//! | `documents` | splits and orders the output |
//! | `problem`, `encodings` | a template's error as a diagnostic, and the files in UTF-16 that may have caused it |

pub(crate) mod assignment;
mod capabilities;
mod chart;
mod context;
mod documents;
mod encodings;
mod files;
mod formats;
mod functions;
mod problem;
mod release;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use capabilities::Capabilities;
pub(crate) use chart::Chart;
pub(crate) use documents::{CrdFile, Document, Event, split, template_origin};
pub(crate) use formats::manifest::to_go_yaml;
pub(crate) use functions::STRICT_YAML;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use functions::functions;
pub(crate) use release::name_from_template;
pub(crate) use values::{Refusal, merge_values, parse_values, to_values};

use self::context::Page;
use self::documents::Text;
use self::values::Instance;
use crate::activity;
use crate::diagnostic::{Checked, Diagnostic};
use crate::gotemplate::value::Map;
use crate::gotemplate::{Budget, Effect, Host, Limits, Run, Set};

/// Whose behaviour the engine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    /// 3.19.0
    Helm3,
    /// 4.2.0
    Helm4,
}

impl Dialect {
    pub fn version(self) -> &'static str {
        match self {
            Self::Helm3 => "v3.19.0",
            Self::Helm4 => "v4.2.0",
        }
    }
}

pub(crate) struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub is_upgrade: bool,
}

pub(crate) struct Request<'a> {
    pub release: Release<'a>,
    /// Those of the user, without the chart's defaults. They are not changed.
    pub values: &'a Map,
    pub capabilities: &'a Capabilities,
    pub checks_schemas: bool,
    /// Whether to fill in [`Document::origins`] and [`Effect::avoided_by`], which takes several times as long.
    pub traces: bool,
    pub limits: Limits,
}

pub(crate) struct Output {
    /// Those of each enabled chart.
    pub crds: Vec<CrdFile>,
    /// In helm's order, with the hooks last.
    pub documents: Vec<Document>,
    /// Each call that asked the host, in the order in which they ran.
    pub effects: Vec<Effect>,
    pub warnings: Vec<Diagnostic>,
    /// A warning for each schema on the network that the chart's refer to. None is fetched.
    pub unchecked: Vec<Diagnostic>,
}

pub(crate) fn render(chart: &Chart, request: &Request, host: &mut dyn Host) -> Checked<Output> {
    release::check(chart, request)?;
    let (budget, mut warnings, mut unchecked) = (Budget::new(request.limits), Vec::new(), Vec::new());
    let (instance, values) = values::resolve(chart, request.values, &budget, &mut warnings)?;
    if request.checks_schemas {
        let refusals = values::check(&instance, &values, &mut unchecked)?;
        if !refusals.is_empty() {
            return Err(refusals.into_iter().flat_map(|refusal| refusal.faults).map(|fault| fault.problem).collect());
        }
    }
    let explain = |problems| encodings::note_encodings(&instance, problems);
    let (texts, effects) = execute(&instance, values, request, host).map_err(explain)?;
    let documents = documents::split_and_sort(texts, chart.dialect, &mut warnings).map_err(explain)?;
    Ok(Output { crds: instance.crds(instance.name), documents, effects, warnings, unchecked })
}

/// What the schemas of the enabled charts refuse. Each reference to the network adds a warning to `unchecked`.
pub(crate) fn check_values(
    chart: &Chart,
    values: &Map,
    limits: Limits,
    unchecked: &mut Vec<Diagnostic>,
) -> Result<Vec<Refusal>, Diagnostic> {
    let (instance, values) = values::resolve(chart, values, &Budget::new(limits), &mut Vec::new())?;
    values::check(&instance, &values, unchecked)
}

fn execute(
    instance: &Instance,
    values: Map,
    request: &Request,
    host: &mut dyn Host,
) -> Checked<(Vec<Text>, Vec<Effect>)> {
    let dialect = instance.chart.dialect;
    let mut pages = context::pages(instance, values.clone(), request)?;
    // The last definition of a name holds, so a parent's beats its subcharts'.
    pages.sort_by_cached_key(|page| std::cmp::Reverse((page.name.matches('/').count(), page.name.clone())));
    let mut set = Set::default();
    for page in &pages {
        set.add(
            page.name.as_str().into(),
            page.file.parsed(dialect).map_err(|error| problem::diagnose(error, page.file.place.as_str()))?,
        );
    }
    let mut run = Run::new(&set, functions::functions(dialect), host, request.limits);
    if request.traces {
        run.trace(&values);
    }
    let mut texts = Vec::with_capacity(pages.len());
    for page @ Page { name, file, .. } in pages.iter().filter(|page| !page.file.is_partial()) {
        let output = activity::in_file(file.place, || run.execute(&name.as_str().into(), &page.data(dialect)))
            .map_err(|error| problem::diagnose(&error, file.place.as_str()))?;
        let origins = run.take_line_origins();
        if !name.ends_with("NOTES.txt") {
            texts.push(Text {
                source: name.clone(),
                place: file.place,
                bytes: functions::without_nil(output),
                origins,
            });
        }
    }
    Ok((texts, run.take_effects()))
}
