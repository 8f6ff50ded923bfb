//! A release's final values: its layers in order, under the rules of its policies.

mod computed;
mod dotted;
mod extendable;
mod f_strings;
mod imposed;
mod locks;
mod pattern;
mod runtime;
mod stack;
mod unknown;
mod wrappers;

pub(crate) use computed::Expressions;
pub(super) use dotted::{dotted_entries, dotted_path, map_or_null};
pub(crate) use extendable::{approval, is_approved};
pub(super) use pattern::Pattern;
pub(super) use runtime::Imposed;
pub(crate) use runtime::RuntimeSource;

use self::stack::{Stack, Writer};
use super::spec::HelmRenderSpec;
use super::{Chart, Policy};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed};
use crate::project::Environment;
use crate::resource::{AuditAction as Action, AuditEntry, FieldPath};
use crate::yaml::{Located, Node};
use crate::ytt::Limits;

/// Gives the value of a `runtime` entry that is no literal.
type RuntimeValues<'a> = dyn FnMut(&FieldPath, Located<RuntimeSource>) -> Result<Node, Diagnostic> + 'a;

/// A release's own layers.
pub(crate) struct Layers<'a> {
    pub spec: &'a HelmRenderSpec,
    /// The documents of its `valuesFiles`.
    pub files: &'a [ValuesFile],
    pub runtime: &'a mut RuntimeValues<'a>,
    pub environment: &'a Environment,
    pub origin: Origin,
}

pub(crate) struct ValuesFile {
    pub values: Node,
    /// Whether it is named after the release or its bundle, and so is no base that many share.
    pub is_own: bool,
}

pub(crate) struct Composed {
    /// All but the chart's defaults.
    pub supplied: Node,
    /// With the defaults. A null stays, since helm would otherwise bring back the default that it deletes.
    pub merged: Node,
    own: Node,
    /// The places of the whole numbers that were set by path. They reach the chart as integers, and not as floats.
    pub integers: Vec<FieldPath>,
    pub warnings: Vec<Diagnostic>,
}

impl Composed {
    /// What is supplied, without the maps that are switched off.
    pub fn enabled(&self) -> Node {
        fn drop_disabled(supplied: &mut Node, merged: &Node) {
            let Some(map) = supplied.as_map_mut() else { return };
            map.entries_mut().retain_mut(|entry| {
                let Some(merged) = entry.key.as_str().and_then(|key| merged.get(key)) else { return true };
                drop_disabled(&mut entry.value, merged);
                merged.get("enabled").and_then(Node::as_bool) != Some(false)
            });
        }
        let mut enabled = self.supplied.clone();
        drop_disabled(&mut enabled, &self.merged);
        enabled
    }
}

/// `policies` come from [`Policy::bind_all`]. `audit` is filled even on failure.
pub(crate) fn compose(
    chart: &Chart,
    policies: &[Policy],
    layers: Layers,
    expressions: &Expressions,
    limits: &Limits,
    audit: &mut Vec<AuditEntry>,
) -> Checked<Composed> {
    let mut stack = Stack::new(chart, policies);
    let own = |layer| Writer { layer, policy: None };
    let environment = layers.environment;
    add_policy_values(&mut stack, chart, policies, environment);
    for file in layers.files {
        stack.add_layer(&file.values, own("valuesFiles"));
        if file.is_own {
            stack.expect_to_keep(&file.values);
        }
    }
    if let Some(values) = map_or_null(layers.spec.values.as_ref(), "values", &mut stack.problems) {
        stack.add_layer(values, own("values"));
    }
    for (path, value) in dotted_entries(layers.spec.overrides.as_ref(), "overrides", &mut stack.problems) {
        stack.assign(&path, &value, own("overrides"));
    }
    add_runtime(&mut stack, policies, layers);
    // Computed values would only add errors about the same missing keys.
    if !stack.problems.iter().any(Diagnostic::is_error) {
        policies.iter().for_each(|policy| add_computed(&mut stack, policy, expressions, environment, limits));
    }
    let typos = policies.iter().flat_map(|policy| unknown::misspelt_patterns(chart, policy));
    stack.problems.extend(typos);
    *audit = std::mem::take(&mut stack.audit);
    if stack.problems.iter().any(Diagnostic::is_error) {
        return Err(stack.problems);
    }
    Ok(stack.into())
}

impl From<Stack<'_>> for Composed {
    fn from(stack: Stack) -> Self {
        let Stack { supplied, merged, own, integers, problems, .. } = stack;
        Self { supplied, merged, own, integers, warnings: problems }
    }
}

/// For a release that another tool deploys, and that no policy can change. Each layer has the name of its field.
pub(crate) fn compose_unchanged(
    chart: &Chart,
    layers: &[(&'static str, Node)],
    is_templated: bool,
    audit: &mut Vec<AuditEntry>,
) -> Composed {
    let mut stack = Stack::new(chart, &[]);
    stack.is_templated = is_templated;
    layers.iter().for_each(|(layer, values)| stack.add_layer(values, Writer { layer, policy: None }));
    // Such layers are made to replace each other.
    stack.problems.retain(|problem| !problem.is(Code::UnusedKey));
    *audit = std::mem::take(&mut stack.audit);
    stack.into()
}

/// An error for each write of such a release to a locked key, since the tool would deploy it.
pub(crate) fn check_locks(
    chart: &Chart,
    policies: &[&Policy],
    environment: &Environment,
    layers: &[(&'static str, Node)],
) -> Checked<()> {
    let policies = &Policy::bind_all(policies, chart)?;
    if policies.is_empty() {
        return Ok(());
    }
    let mut stack = Stack::new(chart, policies);
    stack.refuses_blocked = true;
    add_policy_values(&mut stack, chart, policies, environment);
    layers.iter().for_each(|(layer, values)| stack.add_layer(values, Writer { layer, policy: None }));
    stack.problems.retain(|problem| problem.is(Code::BlockedOverride));
    if stack.problems.is_empty() { Ok(()) } else { Err(stack.problems) }
}

fn add_policy_values(stack: &mut Stack, chart: &Chart, policies: &[Policy], environment: &Environment) {
    stack.imposed = imposed::known_values(policies, &environment.params);
    policies.iter().for_each(|policy| wrappers::undo_locked_defaults(stack, chart, policy));
    for policy in policies {
        policy
            .values
            .iter()
            .for_each(|values| stack.add_layer(values, Writer { layer: "policy", policy: Some(policy) }));
    }
}

fn add_runtime(stack: &mut Stack, policies: &[Policy], layers: Layers) {
    let writer = Writer { layer: "runtime", policy: None };
    let required = || policies.iter().flat_map(|policy| policy.required.iter().map(move |key| (policy, key)));
    let mut entries = dotted_entries(layers.spec.runtime.as_ref(), "runtime", &mut stack.problems);
    // Whether a required key is skipped may depend on an `enabled` further down.
    entries.sort_by_key(|(path, _)| path.0.last().and_then(|last| last.key()) != Some("enabled"));
    let mut given = imposed::add(stack, policies, true, layers.runtime);
    for (path, authored) in entries {
        if let Some(entry) = imposed::covering(policies, &path.0) {
            // The lock judges it as authored: a source that is ignored must not fail, or make a token.
            if (&entry.path.value, &entry.authored) != (&path.value, &authored) {
                stack.assign(&path, &authored, writer);
            }
            continue;
        }
        if required().any(|(policy, key)| key.value == path.value && stack.is_disabled(Some(policy), &path, false)) {
            continue;
        }
        let source = RuntimeSource::of(&authored);
        if matches!(&source, Ok(Some(Located { value: RuntimeSource::Generate { .. }, .. })))
            && stack.is_disabled(None, &path, false)
        {
            stack.record(&path.0, Action::Skipped, writer, path.origin);
            continue;
        }
        let value = source.and_then(|source| match source {
            Some(source) => Ok((layers.runtime)(&path, source)?),
            None => Ok(authored.clone()),
        });
        match value {
            Ok(value) => {
                stack.assign(&path, &value, writer);
                given.push((path, value));
            }
            Err(problems) => {
                stack.problems.extend(problems);
                given.push((path, authored));
            }
        }
    }
    given.extend(imposed::add(stack, policies, false, layers.runtime));
    let mut missing = Vec::new();
    for (policy, key) in required() {
        if stack.is_disabled(Some(policy), key, false) {
            stack.record(&key.0, Action::Skipped, Writer { layer: "required", policy: Some(policy) }, key.origin);
        } else if !supplies(&given, key) {
            missing.push((policy, key));
        }
    }
    if let Some((policy, key)) = missing.first() {
        let names: Vec<_> = missing.iter().map(|(_, key)| key.to_string()).collect();
        let problem = Diagnostic::error(
            Code::MissingRequired,
            layers.origin,
            format!("required keys are missing from `runtime`: {}", names.join(", ")),
        );
        let problem = problem.with_note(key.origin, format!("required by the policy `{}`", policy.name));
        stack
            .problems
            .push(problem.with_hint("set each under `spec.runtime`; a value in any other layer does not count"));
    }
}

/// Whether the last `runtime` entry that bears on `key` leaves a value there.
fn supplies(given: &[(Located<FieldPath>, Node)], key: &FieldPath) -> bool {
    let found = given.iter().rev().find_map(|(path, value)| match key.0.strip_prefix(&path.0[..]) {
        Some(_) if value.as_map().is_none() && value.as_list().is_none() && path.value != *key => Some(None),
        Some(below) => FieldPath(below.to_vec()).get(value).map(Some),
        None => path.0.starts_with(&key.0).then_some(Some(value)),
    });
    found.flatten().is_some_and(|value| !value.is_null() && value.as_str() != Some(""))
}

fn add_computed(
    stack: &mut Stack,
    policy: &Policy,
    expressions: &Expressions,
    environment: &Environment,
    limits: &Limits,
) {
    let writer = Writer { layer: "computed", policy: Some(policy) };
    for (path, expression) in &policy.computed {
        if stack.is_disabled(Some(policy), path, true) {
            stack.record(&path.0, Action::Skipped, writer, path.origin);
            continue;
        }
        let evaluate =
            |values: &Node| expressions.evaluate(expression, &policy.placement.view(values), environment, limits);
        match evaluate(&stack.merged) {
            Ok(value) => {
                // An expression may build on what the release set there.
                let is_read = stack.without_own(path).is_some_and(|values| evaluate(&values).as_ref() != Ok(&value));
                if !is_read {
                    stack.report_discarded(&path.0, &value, writer, path.origin);
                }
                stack.assign_over_globals(path, &value, writer);
            }
            Err(problem) => stack.problems.push(problem.prefixed(&format!("cannot compute `{}`", path.value))),
        }
    }
}

/// Names keys in a message.
fn quoted<'k>(keys: impl IntoIterator<Item = &'k str>) -> String {
    listed(keys.into_iter().map(|key| format!("`{key}`")))
}
