//! Renders the chart of a release that a tool installs. Chance, the clock and `lookup` get fixed stand-ins.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::objects::adopt;
use super::{Expandable, Made, Stop};
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::generate::charts::{self, ChartContext};
use crate::generate::crds::ANY_API;
use crate::generate::trial::{TRIALS, Trial};
use crate::gotemplate::{Call, EffectKind, Host};
use crate::helm::engine::Capabilities;
use crate::helm::spec::Hooks;
use crate::helm::{self, Chart, Composed, Invocation, Output, Policy, Rendered};
use crate::resource::{Adoption, FieldPath, Identity, Provenance, Resource, mark_open_variables, merge, secret};
use crate::yaml::Node;

pub(in crate::generate) struct ChartRelease<'a> {
    pub generator: &'a Resource,
    /// What policies compare with.
    pub published: &'a Chart,
    /// What is rendered: `published` with `defaults` in place of its own.
    pub chart: &'a Chart,
    pub defaults: &'a [Node],
    /// Lowest first, each with the name of the field that it comes from.
    pub layers: &'a [(&'static str, Node)],
    pub integers: &'a [FieldPath],
    /// The name and namespace of the Helm release.
    pub identity: &'a Identity,
    pub capabilities: &'a Capabilities,
    pub includes_crds: bool,
    pub checks_schemas: bool,
    /// How well the values are known.
    pub adoption: Adoption,
}

/// Each answer depends only on how often that function was called before, so that a diff shows few of them.
#[derive(Default)]
struct StandIns {
    calls: FxHashMap<&'static str, (usize, u64)>,
    missed_apis: BTreeSet<String>,
}

impl Host for StandIns {
    fn below(&mut self, call: Call, bound: u64) -> u64 {
        let (last, count) = self.calls.entry(call.function).or_insert((call.index, 0));
        *count += u64::from(std::mem::replace(last, call.index) != call.index);
        *count % bound
    }

    fn is_real(&self) -> bool {
        false
    }

    fn now(&mut self, _: Call) -> Timestamp {
        Timestamp::constant(946_684_800, 0)
    }

    fn note_absent(&mut self, name: &str) {
        self.missed_apis.insert(name.to_owned());
    }
}

impl ChartRelease<'_> {
    /// `finish` is what the tool does to the chart's output.
    pub fn render(
        &self,
        context: &ChartContext,
        policies: &[&Policy],
        finish: &dyn Fn(&mut Output) -> Checked<()>,
        made: &mut Made,
    ) -> Expandable<()> {
        (made.record.chart, made.record.subcharts) = (Some(self.chart.name.clone()), self.chart.subchart_names());
        let files = self.defaults.iter().map(|values| ("valuesFiles", values.clone()));
        let written: Vec<_> = files.chain(self.layers.iter().cloned()).collect();
        helm::check_locks(self.published, policies, context.environment, &written)?;
        let is_templated = self.generator.made_by.is_some();
        let values = helm::compose_unchanged(self.chart, self.layers, is_templated, &mut made.record.audit);
        made.warnings.extend(values.warnings.iter().chain(self.chart.stale_dependencies()).cloned());
        if context.settings.keeps_values {
            made.record.values = values.merged.clone();
        }
        let (engine, warning) = context.engine();
        made.warnings.extend(warning);
        let invocation = Invocation {
            helm: &context.tools.helm,
            engine,
            chart: self.chart,
            release: self.identity,
            capabilities: self.capabilities,
            hooks: Hooks::AllButTests,
            includes_crds: self.includes_crds,
            integers: self.integers,
            is_private: !secret::is_all_open(&self.generator.node)
                || self.defaults.iter().chain([&values.supplied]).any(secret::has_credential),
            traces: context.settings.traces,
            limits: context.settings.limits,
        };
        // A unit that is for review anyway is spared the trials.
        let needs_trials = self.adoption == Adoption::Exact && made.review.is_none();
        let settings = format!("adopted {:?}", (self.checks_schemas, self.adoption, needs_trials));
        let mut output = Output::default();
        let make = |output: &mut Output| self.run_and_check(invocation, &values, needs_trials, output);
        let result = invocation.reusing(&values.supplied, Some(&settings), &mut output, make);
        made.record.missed_apis.append(&mut output.missed_apis);
        made.warnings.append(&mut output.warnings);
        result?;
        finish(&mut output)?;
        made.warnings.append(&mut output.warnings);
        made.review_if(self.adoption > Adoption::Exact || output.has_stand_ins, || {
            "its chart needs chance, the clock, `lookup` or a value that only the cluster has".to_owned()
        });
        for object in &mut output.objects {
            adopt(object);
            object.adoption = self.adoption;
            let (release, sources) = (self.generator.identity.clone(), output.sources.remove(&object.identity));
            object.made_by = Some(Arc::new(Provenance { release, tokens: Vec::new(), sources }));
        }
        made.objects.append(&mut output.objects);
        Ok(())
    }

    fn run_and_check(
        &self,
        invocation: Invocation,
        values: &Composed,
        needs_trials: bool,
        output: &mut Output,
    ) -> Expandable<()> {
        if self.checks_schemas && self.adoption != Adoption::Incomplete {
            let is_open = self.adoption == Adoption::Open;
            let mark = |values: &mut Node| _ = is_open.then(|| mark_open_variables(values));
            let problems = charts::check_schemas(invocation, values, &mark, is_open);
            if problems.iter().any(Diagnostic::is_error) {
                return Err(problems.into());
            }
            output.warnings = problems;
        }
        let mut host = StandIns::default();
        let result = invocation.run(&values.supplied, &mut host);
        let again = |invocation: Invocation, values: &Node| invocation.run(values, &mut StandIns::default());
        output.missed_apis = host.missed_apis;
        if self.chart.may_list_apis(&values.supplied) {
            output.missed_apis.insert(ANY_API.to_owned());
        }
        let marked = self.with_secret_defaults(&values.supplied);
        let rendered = invocation.hide_secrets(&marked, result, &again).map_err(|problems| self.failure(problems))?;
        output.has_stand_ins = needs_trials && varies(invocation, &values.supplied, &rendered);
        output.take(rendered);
        Ok(())
    }

    /// Only supplied values can be masked, so `defaults` that hold a credential go below them, which changes no value.
    fn with_secret_defaults(&self, supplied: &Node) -> Node {
        if !self.defaults.iter().any(secret::has_credential) {
            return supplied.clone();
        }
        let mut all = Node::default();
        self.defaults.iter().filter(|file| !file.is_null()).for_each(|file| merge(&mut all, file));
        secret::mark_credentials(&mut all);
        merge(&mut all, supplied);
        all
    }

    /// With values that are not the real ones, a failure of the templates says nothing about the real release.
    fn failure(&self, problems: Vec<Diagnostic>) -> Stop {
        let may_be_ours = |problem: &&Diagnostic| {
            [Code::ChartRefused, Code::ChartTemplate, Code::ChartOutput, Code::InvalidReleaseName]
                .iter()
                .any(|code| problem.is(*code))
        };
        match problems.first().filter(may_be_ours).filter(|_| self.adoption > Adoption::Exact) {
            Some(first) => Stop::Unsupported(format!(
                "its chart fails without the values that only the cluster has ({}: {})",
                first.origin(),
                first.message()
            )),
            None => Stop::Failed(problems),
        }
    }
}

/// Whether the chart called `lookup`, or chance or the clock reached its output.
fn varies(invocation: Invocation, values: &Node, first: &Rendered) -> bool {
    let nodes = |rendered: &Rendered| rendered.objects.iter().map(|object| object.node.clone()).collect::<Vec<_>>();
    let differs = |trial| {
        let other = Invocation { traces: false, ..invocation }.run(values, &mut Trial::new(trial));
        !other.is_ok_and(|other| nodes(&other) == nodes(first))
    };
    first.is_unexplained
        || first.effects.iter().any(|effect| effect.kind == EffectKind::Lookup)
        || (!first.effects.is_empty() && (0..TRIALS).any(differs))
}
