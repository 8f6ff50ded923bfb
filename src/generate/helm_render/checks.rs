//! What must hold of a release before its chart runs.

use super::release::Release;
use super::runner::Runner;
use super::variant::Variant;
use crate::diagnostic::{Code, Diagnostic, Severity, listed};
use crate::generate::charts::check_schemas;
use crate::helm::spec::Unstable;
use crate::resource::mark_tokens;
use crate::resource::names::{OWN_GROUP, VCF_GROUP};
use crate::yaml::Node;

/// Errors and warnings, from the schemas of its charts.
pub(super) fn values(runner: &Runner) -> Vec<Diagnostic> {
    let Runner { release, variant, .. } = *runner;
    let mark = |values: &mut Node| _ = mark_tokens(values, &release.resource.identity, &variant.tokens);
    let check = || check_schemas(runner.invocation(), &variant.values, &mark, false);
    release.request.evaluation.within_limit(release.request.id, check)
}

/// All other errors and warnings.
pub(super) fn before_rendering(release: &Release, variant: &Variant) -> Vec<Diagnostic> {
    let runs_chart = variant.runs_chart();
    let mut problems = extension(release, variant);
    problems.extend(runs_chart.then(|| engine(release, variant)).flatten());
    problems.extend(output_overlay(release, variant));
    problems.extend(unused_metadata(release).filter(|_| runs_chart));
    problems.extend(variant.chart.stale_dependencies().cloned());
    let missing = variant.chart.missing_dependencies();
    problems.extend(missing.map(|problem| if runs_chart { problem } else { problem.with_severity(Severity::Warning) }));
    problems
}

/// Checks a release that is in the baseline against its policies' `extendable` lists.
fn extension(release: &Release, variant: &Variant) -> Vec<Diagnostic> {
    let is_checked = !release.is_recreated(variant.recreate()) && !release.settings.is_as_deployed;
    let Some(stored) = release.stored_fingerprint().filter(|_| is_checked) else { return Vec::new() };
    let resource = release.resource;
    variant.values.check_extension(&stored, &variant.policies, &resource.identity.name, resource.origin())
}

/// The helm binary asks nobody for chance or objects.
fn engine(release: &Release, variant: &Variant) -> Option<Diagnostic> {
    let (engine, warning) = release.charts.engine();
    let field = match &variant.spec {
        _ if !engine.is_binary => return warning,
        spec if spec.lookup => "lookup: true",
        spec if spec.unstable == Some(Unstable::Generate) => "unstable: generate",
        _ => return None,
    };
    let message = format!("`{field}` needs the built-in engine, and this environment has `helm: binary`");
    Some(
        Diagnostic::error(Code::InvalidValue, release.resource.origin(), message)
            .with_hint("use `helm: 4` or `helm: 3`"),
    )
}

fn output_overlay(release: &Release, variant: &Variant) -> Option<Diagnostic> {
    variant.output_overlay.as_ref()?;
    let policy = variant.policies.iter().find(|policy| !policy.allows_output_overlays)?;
    let message = format!("the policy `{}` does not allow an Overlay on the chart's output", policy.name);
    let hint = "change values instead, without `scope: resource`; or have the policy say `allowOutputOverlays: true`";
    let problem = Diagnostic::error(Code::BlockedOverride, release.resource.origin(), message);
    Some(problem.with_note(policy.origin, "the policy").with_hint(hint))
}

/// A HelmRender is not written, and a chart's objects do not inherit its labels and annotations.
fn unused_metadata(release: &Release) -> Option<Diagnostic> {
    let manifest = release.request.manifest;
    let sections = ["labels", "annotations"].into_iter().filter_map(|name| manifest.at(&["metadata", name])?.as_map());
    let is_ours = |key: &str| key == "name" || [OWN_GROUP, VCF_GROUP].iter().any(|group| key.starts_with(group));
    let keys = sections.flat_map(|section| section.entries()).map(|entry| &entry.key);
    let unused: Vec<_> = keys.filter(|key| !key.as_str().is_some_and(is_ours)).collect();
    let origin = unused.first()?.origin.or(manifest.origin);
    let names = listed(unused.iter().map(|key| format!("`{}`", key.scalar_text().unwrap_or_default())));
    let message = format!("the labels and annotations of a HelmRender do not reach its chart's objects: {names}");
    let hint = "set them through the chart's values, or with an Overlay of `scope: resource`";
    Some(Diagnostic::warning(Code::UnusedKey, origin, message).with_hint(hint))
}
