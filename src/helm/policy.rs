//! An OverridePolicy, checked and ready to enforce.

use globset::{Glob, GlobMatcher};
use smol_str::SmolStr;

use super::spec::{OnBlocked, OverridePolicySpec};
use super::values::{Pattern, dotted_entries, dotted_path, map_or_null};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::{FieldPath, identity_of, read_spec};
use crate::yaml::{Located, Node};

pub(crate) struct Policy {
    pub name: SmolStr,
    pub origin: Origin,
    pub allows_output_overlays: bool,
    charts: Vec<GlobMatcher>,
    pub(super) values: Option<Node>,
    pub(super) required: Vec<Located<FieldPath>>,
    /// Each with its expression.
    pub(super) computed: Vec<(Located<FieldPath>, Node)>,
    pub(super) locks: Vec<Located<Pattern>>,
    pub(super) extendable: Option<Vec<Located<Pattern>>>,
    pub(super) on_blocked: OnBlocked,
}

impl Policy {
    pub fn parse(manifest: &Node) -> Checked<Self> {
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
        let policy = Self {
            name: identity_of(manifest).name,
            origin: manifest.origin,
            allows_output_overlays: spec.allow_output_overlays.unwrap_or(false),
            charts: each(&spec.charts, chart_glob, &mut problems),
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
