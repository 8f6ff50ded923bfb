//! Matches the workloads annotated `parbake.dev/restart-on` with the Deferred Secrets and ConfigMaps that they name.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::catalog::{Catalog, ObjectId};
use crate::defer::wrapper_identity;
use crate::diagnostic::{Code, Diagnostic, Origin, closest};
use crate::evaluate::{Context, Evaluation, State};
use crate::resource::names::RESTART_ON;
use crate::resource::runtime_resource::{Workload, WorkloadKind};
use crate::resource::{Identity, Resource};
use crate::yaml::{self, Exposure, Node};

const SOURCE_KINDS: [&str; 2] = ["Secret", "ConfigMap"];
/// The pod template counts too, since many charts can annotate only that.
const PLACES: [&[&str]; 2] =
    [&["metadata", "annotations", RESTART_ON], &["spec", "template", "metadata", "annotations", RESTART_ON]];

/// One entry of an annotation.
struct Request {
    asker: ObjectId,
    workload: Workload,
    /// `None` stands for both kinds.
    kind: Option<&'static str>,
    name: SmolStr,
    origin: Origin,
}

/// The annotations of one environment.
#[derive(Default)]
pub(super) struct Restarts {
    requests: Vec<Request>,
    /// Positions in `requests`.
    by_name: FxHashMap<SmolStr, Vec<usize>>,
    /// Whether a workload may be in something that failed or waits.
    may_miss_a_workload: bool,
    problems: Vec<Diagnostic>,
}

impl Restarts {
    pub fn new(context: &Context) -> Self {
        let catalog = context.catalog;
        let mut restarts = Self { may_miss_a_workload: context.has_gaps, ..Self::default() };
        let matters = |id: &ObjectId| {
            let object = catalog.object(*id);
            object.unit.is_some() && (object.is_generator || annotations(&object.resource.node).next().is_some())
        };
        let ids: Vec<_> = (0..catalog.objects().len()).into_par_iter().map(ObjectId::new).filter(matters).collect();
        for (id, object) in ids.into_iter().map(|id| (id, catalog.object(id))) {
            restarts.may_miss_a_workload |= object.is_generator && !context.settled.contains_key(&id);
            for annotation in annotations(&object.resource.node) {
                let problem = restarts.add(id, &object.resource, annotation).err();
                restarts.problems.extend(problem.filter(|_| catalog.is_chosen(id)));
            }
        }
        restarts.may_miss_a_workload |= catalog.units().iter().any(|unit| unit.is_unfinished());
        restarts
    }

    fn add(&mut self, asker: ObjectId, resource: &Resource, annotation: &Node) -> Result<(), Diagnostic> {
        let (identity, origin) = (&resource.identity, annotation.origin.or(resource.origin()));
        let Some(kind) = WorkloadKind::of(identity) else {
            let hint = "put it on a Deployment, StatefulSet or DaemonSet, or on the pod template of one";
            return Err(unused(origin, format!("`{RESTART_ON}` cannot roll {identity}"), hint));
        };
        let text = annotation.scalar_text().filter(|_| annotation.exposure == Exposure::Open);
        let Some(sources) = text.as_deref().and_then(parse) else {
            let hint = "write `NAME`, `Secret/NAME` or `ConfigMap/NAME`, with commas between several";
            return Err(unused(origin, format!("`{RESTART_ON}` of {identity} is not a list of names"), hint));
        };
        let workload = Workload { kind, name: identity.name.to_string() };
        for (kind, name) in sources {
            self.by_name.entry(name.clone()).or_default().push(self.requests.len());
            self.requests.push(Request { asker, workload: workload.clone(), kind, name, origin });
        }
        Ok(())
    }

    /// The workloads to roll when a Deferred object changes.
    pub fn workloads_of(&self, context: &Context, target: ObjectId) -> BTreeSet<Workload> {
        let (catalog, identity) = (context.catalog, &context.catalog.resource(target).identity);
        let named = self.by_name.get(&identity.name).into_iter().flatten().map(|position| &self.requests[*position]);
        let named = named.filter(|request| request.can_mean(catalog, target));
        let mut workloads: BTreeSet<_> = named.map(|request| request.workload.clone()).collect();
        if self.may_miss_a_workload {
            // A workload that is out of sight has not been removed.
            let is_unseen = |workload: &Workload| {
                let found = catalog.named(workload.kind.name(), &workload.name, identity.namespace.as_deref());
                found.into_iter().all(|id| catalog.unit_of(id).is_none())
            };
            workloads.extend(deployed_workloads(context, identity).into_iter().filter(is_unseen));
        }
        workloads
    }

    /// A warning for each annotation that will roll nothing. Only a render of all bundles knows what a name means.
    pub fn into_problems(mut self, evaluation: &Evaluation, is_whole: bool) -> Vec<Diagnostic> {
        if is_whole && !self.may_miss_a_workload {
            self.problems.extend(self.requests.iter().filter_map(|request| request.unanswered(evaluation)));
        }
        self.problems
    }
}

impl Request {
    /// Whether an object has the right kind and place. Where one of the two has no namespace, they must share a unit.
    fn can_mean(&self, catalog: &Catalog, id: ObjectId) -> bool {
        let (identity, unit) = (&catalog.resource(id).identity, catalog.object(id).unit);
        let is_kind = |kind: &&str| identity.is("", kind) && self.kind.is_none_or(|wanted| wanted == *kind);
        let is_beside = match (catalog.namespace_of(self.asker), catalog.namespace_of(id)) {
            (Some(own), Some(other)) => own == other && unit.is_some(),
            _ => catalog.object(self.asker).unit == unit,
        };
        is_beside && SOURCE_KINDS.iter().any(is_kind)
    }

    fn unanswered(&self, evaluation: &Evaluation) -> Option<Diagnostic> {
        let catalog = evaluation.context.catalog;
        let (home, name) = (catalog.namespace_of(self.asker), &self.name);
        let mut found = SOURCE_KINDS.map(|kind| catalog.named(kind, name, home)).concat();
        found.retain(|id| self.can_mean(catalog, *id));
        let may_be_deferred = |id: &ObjectId| {
            let state = evaluation.outcome(*id).map(|outcome| &outcome.state);
            matches!(state, Some(State::Deferred(_) | State::Busy | State::Failed))
        };
        if found.iter().any(may_be_deferred) {
            return None;
        }
        let workload = &catalog.resource(self.asker).identity;
        if let Some(plain) = found.first().map(|id| &catalog.resource(*id).identity) {
            let message = format!("{plain} is not Deferred, so the controller never rolls {workload} for it");
            return Some(unused(self.origin, message, "put a hash of its data in an annotation of the pod template"));
        }
        let beside = catalog.objects().indices().filter(|id| self.can_mean(catalog, *id));
        let hint = match closest(name, beside.map(|id| catalog.resource(id).identity.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "name the Deferred object that the workload reads, and not the source of its value".to_owned(),
        };
        let kind = self.kind.unwrap_or("Secret or ConfigMap");
        Some(unused(
            self.origin,
            format!("no {kind} `{name}` is rendered beside {workload}, so it is never rolled"),
            &hint,
        ))
    }
}

/// Annotations are read before Overlays are applied, since the Deferred object may be written first.
pub(super) fn changed_by_overlay(resource: &Resource, finished: &Node) -> Option<Diagnostic> {
    let is_changed = |place: &&&[&str]| {
        let authored = resource.node.at(place);
        authored.is_none_or(|authored| authored.as_map().is_none()) && authored != finished.at(place)
    };
    let origin = finished.at(PLACES.iter().find(is_changed)?).map_or(Origin::NONE, |annotation| annotation.origin);
    let message = format!("an Overlay's change to `{RESTART_ON}` of {} has no effect", resource.identity);
    Some(unused(origin.or(resource.origin()), message, "set it in the manifest, the chart's values or a component"))
}

fn annotations(manifest: &Node) -> impl Iterator<Item = &Node> {
    PLACES.iter().filter_map(|place| manifest.at(place))
}

/// Each entry's kind, if it states one, and name.
fn parse(text: &str) -> Option<Vec<(Option<&'static str>, SmolStr)>> {
    let entry = |entry: &str| {
        let (kind, name) = match entry.split_once('/') {
            Some((kind, name)) => (Some(SOURCE_KINDS.into_iter().find(|it| it.eq_ignore_ascii_case(kind))?), name),
            None => (None, entry),
        };
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        is_name.then(|| (kind, name.into()))
    };
    let entries = text.split(',').map(str::trim).filter(|entry| !entry.is_empty());
    entries.map(entry).collect::<Option<Vec<_>>>().filter(|entries| !entries.is_empty())
}

fn deployed_workloads(context: &Context, target: &Identity) -> Vec<Workload> {
    let copies = context.previous.copies(&wrapper_identity(target));
    let lists = copies.iter().filter_map(|(_, copy)| yaml::from_node::<Vec<_>>(copy.at(&["spec", "restart"])?).ok());
    lists.flatten().collect()
}

fn unused(origin: Origin, message: String, hint: &str) -> Diagnostic {
    Diagnostic::warning(Code::NoRestart, origin, message).with_hint(hint)
}
