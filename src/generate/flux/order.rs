//! Which generators go first when all of them wait, and the checks of `dependsOn`.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Flux;
use super::references::{Reference, is_kustomization, may_be_incomplete};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic};
use crate::generate::loops::cycles_among;
use crate::resource::Identity;
use crate::yaml::Node;

impl Flux<'_, '_> {
    /// Of those that can do without what they lack, the ones that could bring the most to others.
    pub(super) fn first_of(&self, catalog: &Catalog, waiting: &[ObjectId]) -> Vec<ObjectId> {
        let is_build = |id: ObjectId| is_kustomization(&catalog.resource(id).identity);
        let build = |id: &ObjectId| Some((*id, self.built(catalog, *id, &catalog.resource(*id).node).ok()?));
        let builds: FxHashMap<_, _> = waiting.par_iter().filter(|id| is_build(**id)).filter_map(build).collect();
        let mut makers = FxHashMap::<&Identity, Vec<ObjectId>>::default();
        for (id, built) in &builds {
            built.objects.iter().for_each(|object| makers.entry(&object.identity).or_default().push(*id));
        }
        let rank = |id: &ObjectId| {
            let mut lacking = Reference::all(catalog.resource(*id), catalog);
            lacking.retain(|it| {
                it.is_outstanding(catalog) && makers.get(&it.identity).is_none_or(|all| !all.contains(id))
            });
            let is_awaited = lacking.iter().any(|reference| makers.contains_key(&reference.identity));
            let has_children =
                builds.get(id).is_some_and(|it| it.objects.iter().any(|child| is_kustomization(&child.identity)));
            let rank = (is_awaited, !is_build(*id), !has_children);
            lacking.iter().all(|reference| reference.is_dispensable(catalog)).then_some((rank, *id))
        };
        let ranked: Vec<_> = waiting.iter().filter_map(rank).collect();
        let best = ranked.iter().map(|(rank, _)| *rank).min();
        ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, id)| id).collect()
    }
}

/// An error for each loop, and a warning for each name that is not there.
pub(super) fn check_dependencies(catalog: &Catalog, generators: &[ObjectId]) -> Vec<Diagnostic> {
    let (mut edges, mut problems) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for id in generators {
        for reference in dependencies(catalog, *id) {
            match reference.find(catalog) {
                Some(other) => edges.entry(*id).or_default().push(other),
                None if may_be_incomplete(catalog) || reference.identity.key().contains("${") => {}
                None => {
                    let message =
                        format!("`dependsOn` names {}, which is not there, so Flux would wait", reference.identity);
                    let hint =
                        reference.hint(catalog, "correct it; if only the cluster has it, record it under `resources`");
                    problems
                        .push(Diagnostic::warning(Code::MissingDependsOn, reference.origin, message).with_hint(hint));
                }
            }
        }
    }
    for cycle in cycles_among(&edges) {
        let names: Vec<_> =
            cycle.iter().chain(cycle.first()).map(|id| catalog.resource(*id).identity.to_string()).collect();
        let next = cycle.get(1).or(cycle.first()).copied();
        let entry = dependencies(catalog, cycle[0]).find(|reference| reference.find(catalog) == next);
        let message = format!("`dependsOn` goes in a loop, so none of these is ever applied: {}", names.join(" -> "));
        let origin = entry.map_or(catalog.resource(cycle[0]).origin(), |entry| entry.origin);
        problems.push(Diagnostic::error(Code::DependsOnLoop, origin, message).with_hint("remove one of the entries"));
    }
    problems
}

pub(super) fn dependencies(catalog: &Catalog, id: ObjectId) -> impl Iterator<Item = Reference> {
    let resource = catalog.resource(id);
    let entries = resource.node.at(&["spec", "dependsOn"]).into_iter().flat_map(Node::children);
    entries.map(|entry| Reference::new(entry, &resource.identity))
}
