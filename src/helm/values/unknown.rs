//! Keys and patterns that mean nothing to a chart.

use super::pattern::fits;
use crate::diagnostic::{Code, Diagnostic, Origin, closest, listed};
use crate::helm::{Chart, Policy};
use crate::resource::{FieldPath, Segment};
use crate::yaml::{self, Dialect, Node};

/// Helm itself reads these.
const HELM_KEYS: [&str; 2] = ["global", "tags"];

/// A warning for a write at `path` that the chart neither declares nor mentions, beside a key that is nearly the same.
///
/// A value inside the HelmRender is for this chart alone, and comes with the `policies` that could read it too. At the
/// top level it needs no near miss.
pub(super) fn unknown_key(
    chart: &Chart,
    policies: Option<&[Policy]>,
    supplied: &Node,
    path: &[Segment],
    origin: Origin,
) -> Option<Diagnostic> {
    let declared = |depth: usize| FieldPath(path[..depth].to_vec()).get(chart.defaults());
    let known_depth = (0..path.len()).rfind(|depth| declared(*depth).is_some())?;
    let (siblings, key) = (declared(known_depth)?, path[known_depth].key()?);
    let hint = match (near_miss(chart, key, siblings), policies) {
        (Some(near), _) => {
            let mut meant = FieldPath(path.to_vec());
            meant.0[known_depth] = Segment::Key(near.into());
            format!("did you mean `{meant}`?")
        }
        (None, Some(policies)) if known_depth == 0 && is_unread(chart, policies, supplied, key) => {
            format!("remove it, or check its path; the chart's values are: {}", listed(siblings.as_map()?.keys()))
        }
        (None, _) => return None,
    };
    let message = format!("the chart `{}` has no value `{}`", chart.name, FieldPath(path.to_vec()));
    Some(Diagnostic::warning(Code::UnknownValue, origin, message).with_hint(hint).without_excerpt())
}

/// The key of the map `siblings` that `key` is a typo of.
fn near_miss<'n>(chart: &Chart, key: &str, siblings: &'n Node) -> Option<&'n str> {
    let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    closest(key, siblings.as_map()?.keys())
        .filter(|near| without_digits(near) != without_digits(key) && !chart.mentions(key))
}

fn is_unread(chart: &Chart, policies: &[Policy], supplied: &Node, key: &str) -> bool {
    let is_for_a_policy = policies.iter().any(|policy| {
        policy.required.iter().any(|required| required.key_at(0) == Some(key))
            || policy
                .extendable
                .iter()
                .flatten()
                .any(|pattern| pattern.steps().first().and_then(Segment::key) == Some(key))
            || policy.computed.iter().any(|(_, expression)| expression.as_str().is_some_and(|text| text.contains(key)))
    });
    // `tpl` runs values as templates.
    let is_for_a_value = || {
        let texts = [supplied, chart.defaults()].map(|values| yaml::to_string(values, Dialect::Manifest));
        texts.iter().any(|text| text.contains(&format!(".Values.{key}")))
    };
    !HELM_KEYS.contains(&key)
        && !is_for_a_policy
        && !chart.mentions(key)
        && !chart.may_use_all_values()
        && !is_for_a_value()
}

/// A warning for each `nonOverridable` or `extendable` pattern that misses the chart's values by a slip.
pub(super) fn misspelt_patterns(chart: &Chart, policy: &Policy) -> Vec<Diagnostic> {
    let misspelt = policy.locks.iter().chain(policy.extendable.iter().flatten()).filter_map(|pattern| {
        let mut maps = vec![chart.defaults()];
        for step in pattern.steps().iter().take_while(|step| step.key() != Some("**")) {
            let children = maps.iter().flat_map(|map| Segment::children(map));
            let matches: Vec<_> = children.filter(|(key, _)| fits(step, key)).map(|(_, child)| child).collect();
            if matches.is_empty() {
                let key = step.key()?;
                let near = maps.iter().find_map(|map| near_miss(chart, key, map))?;
                let message = format!("this pattern matches nothing: the chart `{}` has no `{key}` there", chart.name);
                let warning = Diagnostic::warning(Code::UnusedPattern, pattern.origin, message);
                return Some(warning.with_hint(format!("did you mean `{near}`?")));
            }
            maps = matches;
        }
        None
    });
    misspelt.collect()
}
