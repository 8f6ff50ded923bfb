//! Runs a chart with the user's helm, and caches the output where that is safe.

use super::{Invocation, Rendered, differences, objects};
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::gotemplate::EffectKind;
use crate::host::cache_key;
use crate::resource::{FieldPath, Resource, Segment, set_origin};
use crate::source::path;
use crate::yaml::{self, Dialect, Exposure, Node, Value};

const SOURCE_MARK: &str = "\n---\n# Source: ";

/// `built_in` is what the built-in engine made of the same values, if it could.
pub(super) fn run(invocation: &Invocation, values: &Node, built_in: Option<Rendered>) -> Checked<Rendered> {
    let Invocation { helm, chart, release, .. } = *invocation;
    let (arguments, text) = (arguments(invocation, values)?, yaml::to_string(values, Dialect::Manifest));
    let (archive, digest) = chart.archive_for_helm().map_err(|error| {
        Diagnostic::error(Code::HelmFailed, Origin::NONE, format!("cannot hand the chart to helm: {error}"))
            .with_hint("check that the temporary directory is writable")
    })?;
    let inputs = [helm.binary()?.version.as_bytes(), digest, text.as_bytes()];
    let key = cache_key(inputs.into_iter().chain(arguments.iter().map(String::as_bytes)));
    let is_pure = |run: &Rendered| run.effects.iter().all(|effect| effect.kind == EffectKind::Lookup);
    let cache = invocation.cache_for(values).filter(|_| built_in.as_ref().is_some_and(is_pure));

    let cached = cache.and_then(|cache| cache.get(&key));
    tracing::debug!(release = release.name.as_str(), is_cached = cached.is_some(), "helm's output");
    let was_cached = cached.is_some();
    let output = match cached {
        Some(output) => output,
        None => helm.template(&arguments, &archive, &text).map_err(|mut problem| {
            problem.0.message = problem.0.message.replace(&*archive.to_string_lossy(), &chart.package.place);
            problem
        })?,
    };
    let mut warnings = Vec::new();
    let objects = objects::finish(invocation, read(invocation, &output, &mut warnings)?, &mut warnings)?;
    let is_unexplained = built_in.as_ref().is_none_or(|run| !differences(&run.objects, &objects).is_empty());
    if let Some(cache) = cache.filter(|_| !was_cached && !is_unexplained) {
        cache.put(&key, &output);
    }
    let (crds, effects) = built_in.map(|run| (run.crds, run.effects)).unwrap_or_default();
    Ok(Rendered { objects, crds, effects, is_unexplained, warnings, ..Rendered::default() })
}

/// All but the chart's path, which comes last. Nothing that a user wrote can be taken for a flag.
fn arguments(invocation: &Invocation, values: &Node) -> Result<Vec<String>, Diagnostic> {
    let mut arguments = vec![
        format!("--namespace={}", invocation.namespace()),
        format!("--kube-version={}", invocation.capabilities.kube_version),
        format!("--include-crds={}", invocation.includes_crds),
        "--values=-".to_owned(),
    ];
    // A cluster with many CRDs would exceed the system's limit on one argument.
    let api_versions = invocation.capabilities.api_versions.chunks(256);
    arguments.extend(api_versions.map(|some| format!("--api-versions={}", some.join(","))));
    for path in invocation.integers {
        // Other processes can read arguments, so a secret stays a float.
        if let Some(Node { value: Value::Int(number), exposure: Exposure::Open, .. }) = path.get(values) {
            arguments.push(format!("--set={}={number}", key_for_set(path)));
        }
    }
    // The caller has checked the values, offline and knowing which of them are tokens.
    if invocation.helm.binary()?.can_skip_schemas() {
        arguments.push("--skip-schema-validation".to_owned());
    }
    arguments.extend(["--".to_owned(), invocation.release.name.to_string()]);
    Ok(arguments)
}

fn key_for_set(path: &FieldPath) -> String {
    let escape = |c: char| if c.is_alphanumeric() { c.to_string() } else { format!("\\{c}") };
    let step = |segment: &Segment| match segment {
        Segment::Index(index) => format!("[{index}]"),
        other => format!(".{}", other.key().unwrap_or_default().chars().map(escape).collect::<String>()),
    };
    path.0.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}

/// Each object has the template that made it as its origin.
fn read(invocation: &Invocation, output: &[u8], problems: &mut Vec<Diagnostic>) -> Result<Vec<Resource>, Diagnostic> {
    let (chart, output) = (invocation.chart, format!("\n{}", String::from_utf8_lossy(output)));
    let mut sections: Vec<_> = output.split(SOURCE_MARK).collect();
    let preamble = ("", sections.remove(0));
    let last = sections.len();
    let sections = sections.into_iter().map(|section| section.split_once('\n').unwrap_or((section, "")));
    let mut found = Vec::new();
    for (position, (source, text)) in [preamble].into_iter().chain(sections).enumerate() {
        let inside = source.strip_prefix(&chart.name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(source);
        let origin = Origin::of_file(&path::join(&chart.package.place, inside));
        // The separator included the line break, which a block scalar at the end needs.
        let text = if position < last { format!("{text}\n") } else { text.to_owned() };
        let mut documents = yaml::parse_last_wins(FileName::new(source), &text).map_err(|mut problem| {
            problem.0.origin = origin;
            problem.prefixed("in this template's output")
        })?;
        documents.iter_mut().for_each(|document| set_origin(document, origin));
        found.extend(objects::read(invocation, documents, problems));
    }
    Ok(found)
}
