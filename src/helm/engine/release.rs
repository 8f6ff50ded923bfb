//! What helm settles about a release before it looks at any value.

use super::{Chart, Request};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::semver::is_in_range;
use crate::gotemplate::value::Value;
use crate::gotemplate::{self, Functions, Host, Limits, Run, Set, sprig};
use crate::resource::forms::Form;

/// The name that `--name-template` gives.
pub(crate) fn name_from_template(template: &str, host: &mut dyn Host, limits: Limits) -> gotemplate::Result<String> {
    let (set, functions) = (Set::default(), Functions::new(sprig::FAMILIES.iter().copied()));
    Ok(Run::new(&set, &functions, host, limits).execute_text(&template.into(), &Value::Nil)?.to_string())
}

pub(super) fn check(chart: &Chart, request: &Request) -> Result<(), Diagnostic> {
    let (metadata, name) = (&chart.metadata, request.release.name);
    let refuse = |code, message: String, hint: &str| {
        Err(Diagnostic::error(code, Origin::of_file(&metadata.file), message).with_hint(hint))
    };
    if name.len() > 53 || !Form::Subdomain.admits(name) {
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
