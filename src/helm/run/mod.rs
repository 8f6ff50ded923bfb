//! Turns a chart and its values into objects.

mod clock;
mod compare;
mod objects;
mod process;

pub(crate) use compare::{Difference, differences, mark_secrets};
pub(crate) use objects::values_object;
pub(crate) use process::Helm;

use super::Chart;
use super::spec::Hooks;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::host::cache_key;
use crate::resource::secret::{self, STAND_INS};
use crate::resource::{Identity, Resource};
use crate::yaml::{self, Dialect, Exposure, Node};

/// What a chart learns through `.Capabilities`.
pub(crate) struct Cluster {
    pub kube_version: String,
    pub api_versions: Vec<String>,
}

/// One release of one chart, waiting for its values.
pub(crate) struct Invocation<'a> {
    pub helm: &'a Helm,
    pub chart: &'a Chart,
    pub release: &'a Identity,
    pub cluster: &'a Cluster,
    pub hooks: Hooks,
}

#[derive(Default)]
pub(crate) struct Rendered {
    pub objects: Vec<Resource>,
    /// The fields that came out differently in a second run.
    pub unstable: Vec<Difference>,
    pub warnings: Vec<Diagnostic>,
}

impl Invocation<'_> {
    /// An error has no origin of its own unless it lies in the chart.
    pub fn render(&self, values: &Node) -> Result<Rendered, Diagnostic> {
        let (arguments, text) = (self.arguments()?, yaml::to_string(values, Dialect::Manifest));
        let mut usage = self.chart.usage.clone();
        // `tpl` runs values as templates.
        usage.scan("the release's values", text.as_bytes());
        let mut warnings = self.warnings_about(&usage);
        // Large charts often call `now` in a part that is turned off. Their entries last for the day.
        let day = if usage.may_read_clock { clock::day(&*self.helm.host.clock) } else { 0 }.to_le_bytes();
        let version = self.helm.binary()?.version.as_bytes();
        let inputs = [version, &self.chart.digest, text.as_bytes(), &[self.hooks as u8], &day];
        let key = cache_key(inputs.into_iter().chain(arguments.iter().map(String::as_bytes)));
        // With a weak password among the inputs, even an encrypted entry would help to guess it.
        let is_cacheable = values.deepest_exposure() == Exposure::Open;

        if let Some(cached) = is_cacheable.then(|| self.helm.host.cached(&key)).flatten() {
            tracing::debug!(release = self.release.name.as_str(), "chart output from the cache");
            return Ok(Rendered { objects: self.objects(&cached, &mut warnings)?, unstable: Vec::new(), warnings });
        }
        let attempt = |warnings: &mut Vec<Diagnostic>| {
            let read = self.run(&arguments, &text).and_then(|output| Ok((self.objects(&output, warnings)?, output)));
            read.map_err(|problem| self.without_secrets(problem, values))
        };
        let (objects, output) = attempt(&mut warnings)?;
        let mut unstable = Vec::new();
        let may_show_time = usage.may_read_clock && clock::may_show_in(&*self.helm.host.clock, &output);
        if may_show_time {
            clock::await_next_second(&*self.helm.host.clock);
        }
        if usage.may_vary || usage.may_read_clock {
            unstable = differences(&objects, &attempt(&mut Vec::new())?.0);
        }
        if is_cacheable && unstable.is_empty() && !may_show_time {
            self.helm.host.keep(&key, &output);
        }
        Ok(Rendered { objects, unstable, warnings })
    }

    /// The objects of a run in which each secret is a stand-in, if the chart accepts one.
    pub fn render_masked(&self, values: &Node) -> Option<Vec<Resource>> {
        STAND_INS.into_iter().find_map(|stand_in| self.render_with(stand_in, values).ok())
    }

    fn render_with(&self, stand_in: &str, values: &Node) -> Result<Vec<Resource>, Diagnostic> {
        let mut masked = values.clone();
        secret::mask(&mut masked, stand_in);
        let output = self.run(&self.arguments()?, &yaml::to_string(&masked, Dialect::Manifest))?;
        self.objects(&output, &mut Vec::new())
    }

    /// A chart can put a secret into its error in any form, so the words are those of a run that had none.
    fn without_secrets(&self, problem: Diagnostic, values: &Node) -> Diagnostic {
        if values.deepest_exposure() == Exposure::Open || problem.is(Code::HelmTimeout) {
            return problem;
        }
        // If any stand-in gets through, the chart objects to the secret itself, and what it says of others misleads.
        let failures: Option<Vec<_>> = STAND_INS.into_iter().map(|text| self.render_with(text, values).err()).collect();
        failures.and_then(|failures| failures.into_iter().next()).unwrap_or_else(|| {
            Diagnostic::error(Code::HelmFailed, Origin::NONE, "helm failed on a secret value, so its message is hidden")
                .with_hint("check what the chart expects of passwords, and of the values that come from Secrets")
        })
    }

    fn run(&self, arguments: &[String], values: &str) -> Result<Vec<u8>, Diagnostic> {
        let path = self.chart.path_for_helm().map_err(|error| {
            Diagnostic::error(Code::HelmFailed, Origin::NONE, format!("cannot hand the chart to helm: {error}"))
                .with_hint("check that the temporary directory is writable")
        })?;
        tracing::debug!(release = self.release.name.as_str(), "running helm");
        self.helm.template(arguments, &path, values).map_err(|mut problem| {
            problem.0.message = problem.0.message.replace(&*path.to_string_lossy(), &self.chart.place);
            problem
        })
    }

    /// All but the chart's path, which comes last. Nothing that a user wrote can be taken for a flag.
    fn arguments(&self) -> Result<Vec<String>, Diagnostic> {
        let mut arguments = vec![
            format!("--namespace={}", self.release.namespace.as_deref().unwrap_or("default")),
            format!("--kube-version={}", self.cluster.kube_version),
            "--include-crds".to_owned(),
            "--values=-".to_owned(),
        ];
        // A cluster with many CRDs would exceed the system's limit on one argument.
        arguments
            .extend(self.cluster.api_versions.chunks(256).map(|some| format!("--api-versions={}", some.join(","))));
        // We have checked the values, offline and knowing which of them are tokens.
        if self.helm.binary()?.can_skip_schemas() {
            arguments.push("--skip-schema-validation".to_owned());
        }
        arguments.extend(["--".to_owned(), self.release.name.to_string()]);
        Ok(arguments)
    }

    fn warnings_about(&self, usage: &super::chart::FunctionUsage) -> Vec<Diagnostic> {
        let warn = |file: &Option<String>, code, what: &str, hint| {
            let message = format!("the chart `{}` calls {what}", self.chart.name);
            file.as_ref().map(|file| Diagnostic::warning(code, Origin::of_file(file), message).with_hint(hint))
        };
        let lookup = warn(
            &usage.lookup,
            Code::ChartLookup,
            "`lookup`, which finds nothing here",
            "give what it looks for as a value, with a selector",
        );
        let now = warn(
            &usage.now,
            Code::ChartClock,
            "`now`, so its output may change from day to day",
            "turn that part off by a value, or use `unstable: keep`",
        );
        lookup.into_iter().chain(now).collect()
    }
}
