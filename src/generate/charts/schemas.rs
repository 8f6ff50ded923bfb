//! Checks a release's values against the schemas of its charts. The engine decides; this places and words the errors.

use crate::diagnostic::{Diagnostic, Origin};
use crate::helm::engine::Refusal;
use crate::helm::{Composed, Invocation};
use crate::validate::ValuesSchema;
use crate::yaml::{self, Exposure, Node};

/// Errors and warnings. `mark` makes runtime-only what is not known yet, which is text unless `may_be_any_type`.
pub(in crate::generate) fn check_schemas(
    invocation: Invocation,
    values: &Composed,
    mark: &dyn Fn(&mut Node),
    may_be_any_type: bool,
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    if invocation.chart.has_schema() {
        let errors = |refusal| errors(&values.merged, refusal, mark, may_be_any_type);
        match invocation.check_values(&values.supplied, &mut problems) {
            Ok(refusals) => problems.extend(refusals.into_iter().flat_map(errors)),
            Err(problem) => problems.push(problem),
        }
    }
    problems
}

fn errors(merged: &Node, refusal: Refusal, mark: &dyn Fn(&mut Node), may_be_any_type: bool) -> Vec<Diagnostic> {
    let mut values = yaml::from_json(&refusal.values);
    copy_marks(&mut values, at(merged, &refusal.prefix));
    mark(&mut values);
    let mut errors = Vec::new();
    for mut fault in refusal.faults {
        let place = at(&values, &fault.path);
        // The real value is not known yet, so only its type can be judged.
        if (fault.is_of_shape && !may_be_any_type)
            || place.is_none_or(|place| place.deepest_exposure() != Exposure::RuntimeOnly)
        {
            fault.problem.0.origin = place.map_or(Origin::NONE, |place| place.origin).or(fault.problem.origin());
            errors.push(fault.problem);
        }
    }
    if errors.is_empty() {
        return errors;
    }
    // Our own checker words them better, with near misses, but follows no `$ref` to another file.
    let schema = yaml::parse_file(&refusal.schema_file, &refusal.schema).ok().and_then(|mut all| all.pop());
    let checker = schema.and_then(|schema| ValuesSchema::compile(&schema).ok());
    let worded = checker.map(|checker| checker.check(&values)).filter(|worded| worded.len() >= errors.len());
    worded.unwrap_or(errors).into_iter().map(Diagnostic::without_excerpt).collect()
}

fn at<'n>(root: &'n Node, path: &[String]) -> Option<&'n Node> {
    path.iter().try_fold(root, |node, key| node.get(key).or_else(|| node.as_list()?.get(key.parse::<usize>().ok()?)))
}

/// Gives `values` the origins and exposure of `authored`. A value that came from elsewhere, as a global does, may be secret.
fn copy_marks(values: &mut Node, authored: Option<&Node>) {
    match authored {
        Some(authored) => (values.origin, values.exposure) = (authored.origin, authored.exposure),
        None if values.scalar_text().is_some() => values.exposure = Exposure::Secret,
        None => {}
    }
    let authored_entries = authored.and_then(Node::as_map);
    if let Some(map) = values.as_map_mut() {
        for entry in map.entries_mut() {
            let found = authored_entries.and_then(|map| Some(&map.entries()[map.position_of(&entry.key)?]));
            entry.key.origin = found.map_or(Origin::NONE, |found| found.key.origin);
            copy_marks(&mut entry.value, found.map(|found| &found.value));
        }
        return;
    }
    let mut items = authored.into_iter().flat_map(Node::children);
    values.for_each_child(|item| copy_marks(item, items.next()));
}
