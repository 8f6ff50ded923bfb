//! An OverridePolicy, checked and ready to enforce.

use std::sync::Arc;

use globset::{Glob, GlobMatcher};
use smol_str::SmolStr;

use super::Chart;
use super::chart::Placement;
use super::spec::{OnBlocked, OverridePolicySpec};
use super::values::{Imposed, Pattern, RuntimeSource, dotted_entries, dotted_path, map_or_null};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::{FieldPath, TokenSource, identity_of, read_spec};
use crate::yaml::{Located, Node};

/// Its paths start at the values of the chart that it names, until [`Policy::bind_all`] moves them to the release's.
#[derive(Clone)]
pub(crate) struct Policy {
    pub name: SmolStr,
    pub origin: Origin,
    pub allows_output_overlays: bool,
    charts: Arc<[GlobMatcher]>,
    pub(super) placement: Placement,
    /// Whether there are charts above its own, and it binds none of them.
    pub(super) checks_wrappers: bool,
    pub(super) imposed: Vec<Imposed>,
    /// The keys of `imposed`. Unlike other locks, they hold for a required key too.
    pub(super) imposed_locks: Vec<Located<Pattern>>,
    pub(super) values: Option<Node>,
    pub(super) required: Vec<Located<FieldPath>>,
    /// Each with its expression.
    pub(super) computed: Vec<(Located<FieldPath>, Node)>,
    pub(super) locks: Vec<Located<Pattern>>,
    pub(super) extendable: Option<Vec<Located<Pattern>>>,
    pub(super) on_blocked: OnBlocked,
}

impl Policy {
    /// `runtime_only` are the selectors under `runtime` that the cluster resolves, by their keys as authored.
    pub fn parse(manifest: &Node, runtime_only: &[(&str, TokenSource)]) -> Checked<Self> {
        let spec: OverridePolicySpec = read_spec(manifest)?;
        let mut problems = Vec::new();
        if spec.charts.is_empty() {
            problems.push(
                invalid(spec.charts.origin, "this policy names no chart")
                    .with_hint("list chart names, or \"*\" for all"),
            );
        }
        let computed = dotted_entries(spec.computed.as_ref(), "computed", &mut problems);
        problems.extend(computed.iter().filter_map(|(path, expression)| check_computed(path, expression).err()));
        let imposed = imposed_entries(spec.runtime.as_ref(), runtime_only, &mut problems);
        let policy = Self {
            name: identity_of(manifest).name,
            origin: manifest.origin,
            allows_output_overlays: spec.allow_output_overlays.unwrap_or(false),
            charts: each(&spec.charts, chart_glob, &mut problems).into(),
            placement: Placement::default(),
            checks_wrappers: false,
            imposed_locks: imposed.iter().map(|entry| Pattern::exactly(&entry.path)).collect(),
            imposed,
            values: map_or_null(spec.values.as_ref(), "values", &mut problems).cloned(),
            required: each(
                &spec.required,
                |text| dotted_path(text, text.origin).and_then(without_wildcard),
                &mut problems,
            ),
            computed,
            locks: each(&spec.non_overridable, Pattern::parse, &mut problems),
            extendable: spec.extendable.map(|patterns| each(&patterns, Pattern::parse, &mut problems)),
            on_blocked: spec.on_blocked.unwrap_or_default(),
        };
        if problems.is_empty() { Ok(policy) } else { Err(problems) }
    }

    pub fn binds(&self, chart: &str) -> bool {
        self.charts.iter().any(|glob| glob.is_match(chart))
    }

    /// A copy of each of `policies` for each place where `chart` is or holds a chart that it binds.
    pub fn bind_all(policies: &[&Self], chart: &Chart) -> Checked<Vec<Self>> {
        let mut bound = Vec::new();
        for policy in policies {
            let mut copies: Vec<Self> = Vec::new();
            for placement in chart.placements().iter().filter(|placement| policy.binds(&placement.name)) {
                let mut copy = policy.placed_at(placement);
                let outer = copies.iter_mut().rfind(|outer| placement.scope.starts_with(&outer.placement.scope));
                match outer {
                    // Under `*`, a release's required and computed keys are not meant for each of its libraries.
                    Some(outer) if !policy.charts.iter().any(|glob| glob.glob().glob() == placement.name) => {
                        outer.locks.append(&mut copy.locks);
                    }
                    _ => {
                        if let Some(problem) = &placement.ignored_alias {
                            return Err(problem.clone().with_note(policy.origin, "the policy").into());
                        }
                        copy.checks_wrappers = outer.is_none() && !placement.scope.is_empty();
                        copies.push(copy);
                    }
                }
            }
            bound.append(&mut copies);
        }
        Ok(bound)
    }

    fn placed_at(&self, placement: &Placement) -> Self {
        let (mut copy, scope) = (Self { placement: placement.clone(), ..self.clone() }, &placement.scope);
        let paths = copy.required.iter_mut().chain(copy.computed.iter_mut().map(|(path, _)| path));
        let paths = paths.chain(copy.imposed.iter_mut().map(|entry| &mut entry.path)).map(|path| &mut path.value);
        let patterns = copy.locks.iter_mut().chain(&mut copy.imposed_locks).chain(copy.extendable.iter_mut().flatten());
        for path in paths.chain(patterns.map(|pattern| pattern.value.as_mut())) {
            path.0.splice(..0, scope.iter().cloned());
        }
        for key in scope.iter().rev().filter_map(|segment| segment.key()) {
            copy.values = copy.values.map(|values| Node::map([(key, values)]));
        }
        copy
    }
}

fn imposed_entries(
    runtime: Option<&Node>,
    runtime_only: &[(&str, TokenSource)],
    problems: &mut Vec<Diagnostic>,
) -> Vec<Imposed> {
    let read = |(path, authored): (Located<FieldPath>, Node)| -> Checked<Imposed> {
        let selected = runtime_only.iter().find(|(key, _)| FieldPath::parse(key).as_ref() == Ok(&path.value));
        let source = match selected {
            Some((_, source)) => Some(Located { value: RuntimeSource::Selected(source.clone()), origin: path.origin }),
            None => RuntimeSource::of(&authored)?,
        };
        Ok(Imposed { path: without_wildcard(path)?, authored, source })
    };
    let entries = dotted_entries(runtime, "runtime", problems).into_iter();
    entries.filter_map(|entry| read(entry).map_err(|found| problems.extend(found)).ok()).collect()
}

fn each<T>(
    texts: &[Located<String>],
    parse: impl Fn(&Located<String>) -> Result<T, Diagnostic>,
    problems: &mut Vec<Diagnostic>,
) -> Vec<T> {
    texts.iter().filter_map(|text| parse(text).map_err(|problem| problems.push(problem)).ok()).collect()
}

fn chart_glob(text: &Located<String>) -> Result<GlobMatcher, Diagnostic> {
    Glob::new(text).map(|glob| glob.compile_matcher()).map_err(|error| {
        invalid(text.origin, format!("`{}` is not a valid glob: {}", text.value, error.kind()))
            .with_hint("a glob looks like `web-*`")
    })
}

fn without_wildcard(path: Located<FieldPath>) -> Result<Located<FieldPath>, Diagnostic> {
    if path.0.iter().any(|segment| segment.key().is_some_and(|key| key.contains('*'))) {
        let problem = invalid(path.origin, format!("`{}` must name one key", path.value));
        return Err(problem.with_hint("`*` works only under `nonOverridable` and `extendable`; list each key"));
    }
    Ok(path)
}

fn check_computed(path: &Located<FieldPath>, expression: &Node) -> Result<(), Diagnostic> {
    without_wildcard(path.clone())?;
    match expression.scalar_text() {
        Some(_) => Ok(()),
        None => Err(invalid(path.origin, format!("the expression for `{}` must be text", path.value))
            .with_hint("put it in single quotes")),
    }
}

fn invalid(origin: Origin, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidPolicy, origin, message)
}
