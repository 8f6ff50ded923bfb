//! Answers questions about a render from its traces: where a value came from, and who reads from whom.

mod dump;
mod graph;
mod shown;
mod steps;

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

pub(crate) use graph::Graph;

use self::shown::Shown;
use self::steps::{Step, Tracer};
use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic, Origin, Severity, suggest};
use crate::evaluate::{Trace, Traces};
use crate::render::Rendering;
use crate::resource::FieldPath;
use crate::units::{ResourceStatus, Status};
use crate::yaml::{self, Dialect, Node};

/// One resource of one environment.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'r> {
    traces: &'r Traces,
    number: ObjectId,
    status: &'r ResourceStatus,
}

/// The format of `explain --format json`, of which there is a list.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Explanation<'r> {
    environment: &'r str,
    bundle: &'r str,
    kind: &'r str,
    namespace: Option<&'r str>,
    name: &'r str,
    status: Status,
    message: &'r str,
    /// What it waits for, or why it failed.
    problems: Vec<String>,
    steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// `value` for a field; else `runtimeSpec` and `afterOverlay`, or a release's `values`.
    #[serde(flatten)]
    values: serde_json::Map<String, Value>,
    #[serde(skip)]
    heading: String,
}

/// Each resource of the rendered units, with its place among its environment's traces.
fn subjects(rendering: &Rendering) -> impl Iterator<Item = Subject<'_>> {
    rendering.traces.iter().flat_map(|traces| {
        let units = rendering.units.iter().filter(|unit| unit.id.environment == traces.environment);
        let statuses = units
            .flat_map(|unit| unit.statuses.iter().map(|status| ((unit.id.bundle.as_str(), &status.identity), status)));
        let statuses: rustc_hash::FxHashMap<_, _> = statuses.collect();
        traces.objects.iter_enumerated().filter_map(move |(number, trace)| {
            Some(Subject {
                traces,
                number,
                status: statuses.get(&(trace.bundle.as_deref()?, &trace.resource.identity))?,
            })
        })
    })
}

/// The resources that `KIND/NAME` or `KIND/NAMESPACE/NAME` means.
pub(crate) fn find<'r>(rendering: &'r Rendering, wanted: &str) -> Result<Vec<Subject<'r>>, Diagnostic> {
    let (kind, name) = wanted.split_once('/').unwrap_or((wanted, ""));
    let is_wanted = |subject: &Subject| {
        let identity = &subject.status.identity;
        let full = identity.namespace.as_ref().map(|namespace| format!("{namespace}/{}", identity.name));
        identity.kind.eq_ignore_ascii_case(kind) && (identity.name == name || full.as_deref() == Some(name))
    };
    let found: Vec<_> = subjects(rendering).filter(is_wanted).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let known: std::collections::BTreeSet<_> = subjects(rendering)
        .map(|subject| format!("{}/{}", subject.status.identity.kind, subject.status.identity.name))
        .collect();
    let problem = Diagnostic::error(Code::UnknownName, Origin::NONE, format!("no bundle has a resource `{wanted}`"));
    Err(problem.with_hint(suggest(wanted, known.iter().map(String::as_str))))
}

impl<'r> Subject<'r> {
    fn trace(self) -> &'r Trace {
        &self.traces.objects[self.number]
    }

    fn overlay(self) -> Option<&'r Trace> {
        self.trace().overlay.map(|number| &self.traces.objects[number])
    }

    /// What its Overlay, if any, is applied to.
    fn runtime_spec(self, manifest: &'r Node) -> &'r Node {
        let is_whole = self.overlay().is_some_and(|overlay| overlay.is_for_whole_resource);
        manifest.get("spec").filter(|_| !is_whole).unwrap_or(manifest)
    }

    pub fn explain(self, field: Option<&FieldPath>, reveals: bool) -> Result<Explanation<'r>, Diagnostic> {
        let known = shown::secrets_in(self.traces);
        let (trace, shown, identity) = (self.trace(), Shown { reveals, known: &known }, &self.status.identity);
        let mut tracer = Tracer::new(self.traces, shown);
        let (mut values, top) = (Vec::new(), FieldPath::default());
        match (field, &trace.generation.release) {
            (Some(field), _) => {
                values.extend(tracer.field(self.number, field)?.map(|value| ("value", shown.node(&value, field))))
            }
            (None, Some((merged, _))) => values.push(("values", shown.node(merged, &top))),
            (None, None) => {
                values.push(("runtimeSpec", shown.node(self.runtime_spec(&trace.resolved), &top)));
                let overlaid = trace.rendered.as_ref().filter(|rendered| {
                    self.status.status == Status::Healthy && trace.overlay.is_some() && **rendered != trace.resolved
                });
                values.extend(overlaid.map(|rendered| ("afterOverlay", shown.node(self.runtime_spec(rendered), &top))));
            }
        }
        if field.is_none() {
            tracer.resource(self.number);
        }
        let diagnostics = [Some(trace), self.overlay()].into_iter().flatten().flat_map(|trace| &trace.diagnostics);
        let diagnostics = diagnostics.chain(&trace.generation.problems);
        let bundle = trace.bundle.as_deref().unwrap_or_default();
        Ok(Explanation {
            heading: format!("{identity} in {}/{bundle} ({})", self.traces.environment, trace.resource.origin()),
            environment: &self.traces.environment,
            bundle,
            kind: &identity.kind,
            namespace: identity.namespace.as_deref(),
            name: &identity.name,
            status: self.status.status,
            message: &self.status.message,
            problems: diagnostics
                .filter(|problem| problem.severity() > Severity::Warning)
                .map(ToString::to_string)
                .collect(),
            steps: tracer.steps,
            field: field.map(ToString::to_string),
            values: values.into_iter().map(|(name, value)| (name.to_owned(), yaml::to_json(&value))).collect(),
        })
    }
}

impl Explanation<'_> {
    pub fn to_text(&self) -> String {
        let indented = |text: &str| text.lines().map(|line| format!("  {line}\n")).collect::<String>();
        let mut text = format!(
            "{}\n{:?}{}{}\n",
            self.heading,
            self.status,
            if self.message.is_empty() { "" } else { ": " },
            self.message
        );
        self.problems.iter().for_each(|problem| text += &format!("\n{}", indented(problem)));
        for (name, value) in &self.values {
            let title = match name.as_str() {
                "runtimeSpec" => "Runtime spec",
                "afterOverlay" => "After the Overlay",
                "values" => "Final values",
                _ => self.field.as_deref().unwrap_or_default(),
            };
            let _ =
                write!(text, "\n{title}:\n{}", indented(&yaml::to_string(&yaml::from_json(value), Dialect::Manifest)));
        }
        let steps: String = self.steps.iter().map(Step::to_line).collect();
        if steps.is_empty() { text } else { format!("{text}\nSteps:\n{steps}") }
    }
}
