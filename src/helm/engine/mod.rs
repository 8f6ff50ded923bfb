//! The built-in Helm engine: one call from a chart and values to documents, with the bytes that helm gives.
//!
//! It reads no clock, environment, disk or network. Chance, the clock and `lookup` come from the caller's [`Host`].
//!
//! | Module | Job |
//! |---|---|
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
#[cfg(test)]
mod tests;
mod values;

pub(crate) use capabilities::Capabilities;
pub(crate) use chart::Chart;
pub(crate) use documents::{CrdFile, Document, Event, split};
pub(crate) use formats::manifest::to_go_yaml;
pub(crate) use functions::STRICT_YAML;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use functions::functions;
pub(crate) use values::{Refusal, merge_values, parse_values, to_values};

use self::context::Page;
use self::documents::Text;
use self::values::Instance;
use crate::activity;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::go::semver;
use crate::gotemplate::value::Map;
use crate::gotemplate::{Budget, Effect, Host, Limits, Run, Set};

/// Whose behaviour the engine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    check_release(chart, request)?;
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

/// What helm refuses before it looks at any value.
fn check_release(chart: &Chart, request: &Request) -> Result<(), Diagnostic> {
    let (metadata, name) = (&chart.metadata, request.release.name);
    let refuse = |code, message: String, hint: &str| {
        Err(Diagnostic::error(code, Origin::of_file(&metadata.file), message).with_hint(hint))
    };
    let is_label = |label: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        !label.is_empty() && label.bytes().all(is_allowed) && label.trim_matches('-') == label
    };
    if name.len() > 53 || !name.split('.').all(is_label) {
        let problem = Diagnostic::error(
            Code::InvalidReleaseName,
            Origin::NONE,
            format!("`{name}` is not a valid name for a release"),
        );
        return Err(problem
            .with_hint("use at most 53 lower-case letters, digits, `-` and `.`, with a letter or digit at each end"));
    }
    if metadata.is_library() {
        return refuse(
            Code::InvalidChart,
            format!("`{}` is a library chart", metadata.name),
            "render a chart that depends on it",
        );
    }
    let is_present = |name: &str| chart.subcharts.iter().any(|subchart| subchart.metadata.name == name);
    let missing: Vec<&str> =
        metadata.dependencies.iter().flatten().map(|wanted| &*wanted.name).filter(|name| !is_present(name)).collect();
    if !missing.is_empty() {
        let message = format!(
            "the chart `{}` depends on {}, which its charts/ directory lacks",
            metadata.name,
            missing.join(", ")
        );
        return refuse(Code::MissingDependency, message, "run `helm dependency build` in the chart");
    }
    let cluster = request.capabilities.kube_version(chart.dialect)?;
    if !metadata.kube_version.is_empty() && !is_in_range(&metadata.kube_version, &cluster.numbers) {
        let message = format!(
            "the chart `{}` needs Kubernetes {}, and this is {}",
            metadata.name, metadata.kube_version, cluster.full
        );
        return refuse(
            Code::ChartKubeVersion,
            message,
            "give the cluster's real version, or use another version of the chart",
        );
    }
    Ok(())
}

/// False if either is malformed.
pub(super) fn is_in_range(range: &str, version: &str) -> bool {
    semver::Range::parse(range)
        .zip(semver::Version::parse(version))
        .is_some_and(|(range, version)| range.contains(&version))
}
