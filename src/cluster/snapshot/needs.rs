//! Works out, from a render's traces, what to ask the cluster for.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use super::layer;
use crate::catalog::{ByObject, ObjectId};
use crate::diagnostic::Origin;
use crate::evaluate::{Read, Trace, Traces};
use crate::resolve::{self, Answer, Subject};
use crate::resource::names::OWN_GROUP;
use crate::resource::{FieldPath, Identity, Resource, Segment, Selector, Slot, group_of};
use crate::yaml::Node;

/// An API version and a kind.
pub(super) type Type = (SmolStr, SmolStr);

#[derive(Default)]
pub(super) struct Needs {
    pub objects: BTreeMap<Query, Fields>,
    /// The types of the rendered objects, whose schemas are recorded.
    pub types: BTreeSet<Type>,
}

/// Which objects to fetch.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Query {
    pub kind: SmolStr,
    pub api_version: Option<SmolStr>,
    pub namespace: Option<SmolStr>,
    pub name: Option<SmolStr>,
    pub labels: Vec<(SmolStr, SmolStr)>,
    /// Whether this is the identity of an object that the project has too.
    pub is_project_object: bool,
}

/// Which fields of the fetched objects to keep, beside their identity.
#[derive(Clone, Default)]
pub(super) struct Fields {
    /// The first selector that asked.
    pub origin: Origin,
    pub selected: Vec<FieldPath>,
    /// Paths to the fields, such as `name`, by which a list item is matched with the project's copy of it.
    pub anchors: Vec<FieldPath>,
}

impl Fields {
    /// Adds `other`, and returns whether any of it was new.
    pub fn merge(&mut self, other: &Self) -> bool {
        let before = self.selected.len() + self.anchors.len();
        for (own, more) in [(&mut self.selected, &other.selected), (&mut self.anchors, &other.anchors)] {
            for path in more {
                if !own.contains(path) {
                    own.push(path.clone());
                }
            }
        }
        self.selected.len() + self.anchors.len() > before
    }
}

impl Needs {
    /// In the order to fetch them. An answer may let a chart or an Overlay give what a later stage would ask for,
    /// and the cluster's older copy of that must not be recorded.
    pub fn in_stages(traces: &Traces) -> [Self; 4] {
        let (mut stages, live_file) = (<[Self; 4]>::default(), layer::file_of(&traces.environment));
        for (asker, feeds_charts) in
            traces.objects.iter().zip(chart_inputs(traces)).filter(|(asker, _)| asker.bundle.is_some())
        {
            let (resource, first) = (&asker.resource, if feeds_charts { 0 } else { 2 });
            if resource.identity.group != OWN_GROUP {
                stages[2].types.insert((resource.api_version.clone(), resource.identity.kind.clone()));
            }
            for lookup in &asker.generation.lookups {
                let query = Query { namespace: lookup.namespace.clone(), ..search(lookup, resource).0 };
                let whole = Fields { origin: lookup.origin, selected: vec![FieldPath::default()], anchors: Vec::new() };
                stages[0].add(query, &whole);
            }
            for read in &asker.reads {
                if let Some((query, fields)) = need(traces, resource, read, &live_file) {
                    stages[first + usize::from(awaits_overlay(traces, read))].add(query, &fields);
                }
            }
        }
        stages
    }

    /// Adds `other`, and returns whether any of it was new.
    pub fn merge(&mut self, other: Self) -> bool {
        let has_new_types = !other.types.is_subset(&self.types);
        self.types.extend(other.types);
        other.objects.into_iter().fold(has_new_types, |is_new, (query, fields)| self.add(query, &fields) | is_new)
    }

    fn add(&mut self, query: Query, fields: &Fields) -> bool {
        let is_new = !self.objects.contains_key(&query);
        let own = self.objects.entry(query).or_insert_with(|| Fields { origin: fields.origin, ..Fields::default() });
        own.merge(fields) | is_new
    }
}

/// For each object, whether it is a release or a policy, or one of those depends on it.
fn chart_inputs(traces: &Traces) -> ByObject<bool> {
    let is_start = |number: &ObjectId| {
        traces.objects[*number].resource.is_release() || traces.objects[*number].resource.is_policy()
    };
    let mut open: Vec<_> = traces.objects.indices().filter(is_start).collect();
    let mut is_input: ByObject<_> = vec![false; traces.objects.len()].into();
    while let Some(number) = open.pop() {
        if !std::mem::replace(&mut is_input[number], true) {
            let object = &traces.objects[number];
            open.extend(object.reads.iter().flat_map(|read| &read.matches).chain(&object.overlay));
        }
    }
    is_input
}

fn awaits_overlay(traces: &Traces, read: &Read) -> bool {
    let overlays = read.matches.iter().filter_map(|number| traces.objects[*number].overlay);
    overlays.flat_map(|overlay| &traces.objects[overlay].reads).any(|input| input.value.is_none())
}

fn need(traces: &Traces, asker: &Resource, read: &Read, live_file: &str) -> Option<(Query, Fields)> {
    let selector = read.selector.as_ref()?;
    let matches = read.matches.iter().map(|number| &traces.objects[*number]);
    let own: Vec<_> = matches.filter(|found| found.resource.origin().file_name() != Some(live_file)).collect();
    match own[..] {
        [] => Some(search(selector, asker)),
        [found] if !selector.runtime && lacks_value(found, selector, live_file) => {
            Some(query_for_project_object(found, selector))
        }
        _ => None,
    }
}

fn search(selector: &Selector, asker: &Resource) -> (Query, Fields) {
    let query = Query {
        kind: selector.kind.clone(),
        api_version: selector.api_version.clone(),
        namespace: selector.namespace.clone().or_else(|| asker.identity.namespace.clone()),
        name: selector.name.clone(),
        labels: selector.labels.clone(),
        is_project_object: false,
    };
    let selected = (!selector.runtime).then(|| path_of(selector)).into_iter().collect();
    (query, Fields { origin: selector.origin, selected, anchors: Vec::new() })
}

fn query_for_project_object(found: &Trace, selector: &Selector) -> (Query, Fields) {
    let Identity { kind, namespace, name, .. } = found.resource.identity.clone();
    let api_version = Some(found.resource.api_version.clone());
    let query = Query { kind, api_version, namespace, name: Some(name), labels: Vec::new(), is_project_object: true };
    (query, Fields { origin: selector.origin, ..paired(manifest_of(found), path_of(selector)) })
}

fn manifest_of(found: &Trace) -> &Node {
    found.rendered.as_ref().unwrap_or(&found.resolved)
}

fn path_of(selector: &Selector) -> FieldPath {
    resolve::stored_path(selector, selector.api_version.as_deref().map_or("", group_of), &selector.kind)
}

/// Whether the project's own copy of an object leaves the selected value to the cluster.
fn lacks_value(found: &Trace, selector: &Selector, live_file: &str) -> bool {
    fn is_from(node: &Node, file: &str) -> bool {
        node.origin.file_name() == Some(file) || node.children().any(|child| is_from(child, file))
    }
    let path = path_of(selector);
    let is_awaited = |read: &Read| read.value.is_none() && read.field.as_ref().is_some_and(|at| at.may_overlap(&path));
    if found.reads.iter().any(is_awaited) {
        return false;
    }
    let subject = Subject { identity: &found.resource.identity, manifest: manifest_of(found), observed: None };
    match resolve::read(selector, Slot::Plain, &subject) {
        Ok(Answer::Missing(_)) => true,
        // An object of `resources` already holds what earlier rounds fetched, which may be only a part.
        Ok(Answer::Known(value)) => found.bundle.is_none() && is_from(&value, live_file),
        Ok(Answer::RuntimeOnly) | Err(_) => false,
    }
}

/// Restates `path` for the cluster's copy of `manifest`, whose lists may be in another order.
fn paired(manifest: &Node, mut path: FieldPath) -> Fields {
    let (mut node, mut anchors) = (manifest, Vec::new());
    for depth in 0..path.0.len() {
        let [child] = path.0[depth].select(node)[..] else { break };
        if let Some(position) = node.as_list().and_then(|items| items.iter().position(|item| std::ptr::eq(item, child)))
        {
            if let Some(text) = child.get("name").and_then(Node::scalar_text) {
                path.0[depth] = Segment::Filter { field: vec!["name".into()], text };
            } else {
                path.0[depth] = Segment::Index(position as i64);
                let scalars = Segment::children(child).filter(|(_, value)| value.scalar_text().is_some());
                anchors.extend(scalars.map(|(key, _)| FieldPath([&path.0[..=depth], &[key]].concat())));
            }
        }
        node = child;
    }
    Fields { origin: Origin::NONE, selected: vec![path], anchors }
}
