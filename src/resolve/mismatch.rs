//! Says why a selector has no value, and what is nearly right.

use super::Subject;
use crate::diagnostic::{Code, Diagnostic, closest, distance, listed};
use crate::resource::{FieldPath, Resource, Segment, Selector, secret};
use crate::yaml::{Exposure, Node};

/// A search may stop at this many: two are an error already.
pub(crate) const MOST_MATCHES: usize = 1000;

const SUPPLY_IT: &str =
    "if only the cluster has it, record it under `resources` or in a snapshot, or add `runtime: true`";

/// `similar` are resources of the selector's kind; `kinds` all kinds that the selector could see.
pub(crate) fn no_match<'k>(
    selector: &Selector,
    home: Option<&str>,
    similar: &[&Resource],
    kinds: impl Iterator<Item = &'k str>,
) -> Diagnostic {
    let mut problem = Diagnostic::waiting(Code::NoMatch, selector.origin, format!("there is no {selector}"));
    let mut nearest: Vec<_> =
        similar.iter().map(|resource| (differences(selector, home, resource), *resource)).collect();
    nearest.sort_by_cached_key(|(differences, _)| {
        (differences.len(), differences.iter().map(|found| found.distance).sum::<usize>())
    });
    for (differences, resource) in nearest.iter().take(3) {
        let differences: Vec<_> = differences.iter().map(|found| found.text.as_str()).collect();
        problem = problem.with_note(
            resource.origin(),
            format!("nearest: {}, but {}", resource.identity, differences.join(", and ")),
        );
    }
    match closest(&selector.kind, kinds).filter(|_| similar.is_empty()) {
        Some(kind) => problem.with_hint(format!("did you mean the kind `{kind}`?")),
        None => problem.with_hint(format!("correct the selector; or, {SUPPLY_IT}")),
    }
}

struct Difference {
    text: String,
    distance: usize,
}

fn differences(selector: &Selector, home: Option<&str>, resource: &Resource) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut add = |text, typos| found.push(Difference { text, distance: typos });
    if !selector.matches_type(resource) {
        add(format!("its apiVersion is `{}`", resource.api_version), 0);
    }
    if !selector.matches_namespace(resource, home) {
        let wanted = selector.namespace.as_deref().or(home).unwrap_or_default();
        match &resource.identity.namespace {
            Some(namespace) => add(format!("it is in namespace `{namespace}`, not `{wanted}`"), 0),
            None => add("it has no namespace".to_owned(), 0),
        }
    }
    if let Some(name) = selector.name.as_ref().filter(|name| **name != resource.identity.name) {
        add(format!("its name is not `{name}`"), distance(name, &resource.identity.name));
    }
    found.extend(selector.labels.iter().filter_map(|(key, wanted)| label_difference(resource, key, wanted)));
    found
}

/// A chart or a template may have made a label's value, or its key, from a secret.
fn label_difference(resource: &Resource, key: &str, wanted: &str) -> Option<Difference> {
    let path = ["metadata", "labels", key];
    let is_open = |steps: &[&str]| {
        let mut nodes = (0..=steps.len()).filter_map(|depth| resource.node.at(&steps[..depth]));
        nodes.all(|node| secret::exposure_with_keys(node) == Exposure::Open)
    };
    let (text, distance) = match resource.label(key) {
        Some(value) if value == wanted => return None,
        Some(value) if is_open(&path) => {
            (format!("its label `{key}` is `{value}`, not `{wanted}`"), distance(wanted, &value))
        }
        Some(_) => (format!("its label `{key}` is not `{wanted}`"), wanted.len()),
        None => match closest(key, resource.labels().map(|(key, _)| key)).filter(|_| is_open(&path[..2])) {
            Some(near) => (format!("it has the label `{near}`, not `{key}`"), 1),
            None => (format!("it has no label `{key}`"), key.len() + wanted.len()),
        },
    };
    Some(Difference { text, distance })
}

pub(crate) fn several_matches(selector: &Selector, matches: &[&Resource]) -> Diagnostic {
    let named = listed(matches.iter().map(|found| &found.identity));
    let message =
        format!("more than one {selector}: {named}{}", if matches.len() < MOST_MATCHES { "" } else { ", at least" });
    let problem = Diagnostic::error(Code::AmbiguousSelector, selector.origin, message)
        .with_hint("add a `name`, `namespace`, `apiVersion` or label that only one of them has");
    matches.iter().take(5).fold(problem, |problem, found| problem.with_note(found.origin(), found.identity.to_string()))
}

pub(super) fn several_items(selector: &Selector, path: &FieldPath, depth: usize, count: usize) -> Diagnostic {
    Diagnostic::error(
        Code::AmbiguousSelector,
        selector.origin,
        format!("`{}` matches {count} items", path.prefix(depth + 1)),
    )
    .with_hint("filter on a field that differs between them, or use an index")
}

pub(super) fn empty(selector: &Selector, path: &FieldPath, subject: &Subject) -> Diagnostic {
    Diagnostic::waiting(Code::NoValue, selector.origin, format!("`{path}` of {} is empty", subject.identity))
        .with_hint(format!("null, \"\", {{}} and [] count as not there yet; {SUPPLY_IT}"))
}

/// `parent` is the node that the first `depth` segments led to.
pub(super) fn no_field(
    selector: &Selector,
    path: &FieldPath,
    depth: usize,
    parent: &Node,
    subject: &Subject,
) -> Diagnostic {
    let place = if depth == 0 { "it".to_owned() } else { format!("`{}`", path.prefix(depth)) };
    let contents = match (parent.as_map(), parent.as_list()) {
        _ if parent.exposure != Exposure::Open => "is secret, so its keys are not shown".to_owned(),
        (Some(map), _) if !map.is_empty() => format!("has the keys {}", listed(map.keys())),
        (_, Some(items)) if !items.is_empty() => describe_items(&path.0[depth], items),
        _ if parent.scalar_text().is_some() => format!("is {}", parent.type_with_article()),
        _ => "is empty".to_owned(),
    };
    let mut message = format!("{} has no `{}`", subject.identity, path.prefix(depth + 1));
    // The controller hides all of each object that it reads, which does not make this part a secret.
    if subject.manifest.exposure == Exposure::Open {
        message = format!("{message}; {place} {contents}");
    }
    let hint = match corrected(path, depth, parent) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("correct the path; or, {SUPPLY_IT}"),
    };
    Diagnostic::waiting(Code::NoValue, selector.origin, message).with_hint(hint)
}

fn describe_items(segment: &Segment, items: &[Node]) -> String {
    let Segment::Filter { field, .. } = segment else { return format!("is a list of {}", items.len()) };
    let keys: Vec<_> = field.iter().map(|key| key.as_str()).collect();
    let open = items.iter().filter(|item| item.deepest_exposure() == Exposure::Open);
    format!("has items whose `{}` is {}", keys.join("."), listed(open.filter_map(|item| item.at(&keys)?.scalar_text())))
}

/// The path with its dots escaped, or with the nearest key, if that leads further.
fn corrected(path: &FieldPath, depth: usize, parent: &Node) -> Option<FieldPath> {
    const MOST_DOTS: usize = 32;
    let map = parent.as_map()?;
    let keys: Vec<_> = path.0[depth..].iter().map_while(Segment::key).take(MOST_DOTS).collect();
    let dotted = (2..=keys.len()).map(|count| (keys[..count].join("."), count)).find(|(key, _)| map.get(key).is_some());
    let nearest =
        || Some((closest(keys.first()?, map.keys())?.to_owned(), 1)).filter(|_| parent.exposure == Exposure::Open);
    let (key, count) = dotted.or_else(nearest)?;
    let mut meant = path.clone();
    meant.0.splice(depth..depth + count, [Segment::Key(key.into())]);
    Some(meant)
}
