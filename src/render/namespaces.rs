//! Gives a bundle's objects the `namespace` of its entry.

use super::job::Shared;
use crate::catalog::Catalog;
use crate::kustomize::Engine;
use crate::load::Contents;
use crate::project::Environment;
use crate::resource::{Kinds, Resource};

/// `all` are the contents of the bundles at `positions`. A custom kind counts as namespaced unless a CRD in some
/// bundle, or among the facts, says otherwise.
pub(super) fn set(
    shared: &Shared,
    environment: &Environment,
    engine: &Engine,
    catalog: &Catalog,
    positions: &[usize],
    all: &mut [Contents],
) {
    let namespace_of = |position: &usize| shared.job.project.bundles[*position].namespace.as_ref();
    if positions.iter().all(|position| namespace_of(position).is_none()) {
        return;
    }
    let kinds_with = |bundles: &[Contents]| {
        Kinds::new(bundles.iter().flat_map(|contents| &contents.resources).chain(catalog.facts()))
    };
    let is_unplaced = |resource: &Resource| resource.identity.namespace.is_none() && resource.sops_file.is_none();
    let built_in = Kinds::new(std::iter::empty());
    let is_custom = |resource: &Resource| {
        is_unplaced(resource) && built_in.get(&resource.identity.group, &resource.identity.kind).is_none()
    };
    let placed = || all.iter().zip(positions).filter(|(_, position)| namespace_of(position).is_some());
    // A render of some bundles must give the same bytes as one of all.
    let kinds = match positions.len() < environment.bundles.len()
        && placed().any(|(contents, _)| contents.resources.iter().any(is_custom))
    {
        true => kinds_with(&shared.bundles.contents(environment, &environment.bundles, engine)),
        false => kinds_with(all),
    };
    for (contents, namespace) in
        all.iter_mut().zip(positions).filter_map(|(contents, at)| Some((contents, namespace_of(at)?)))
    {
        for resource in contents.resources.iter_mut().filter(|resource| is_unplaced(resource)) {
            if kinds.get(&resource.identity.group, &resource.identity.kind).is_none_or(|kind| kind.namespaced) {
                resource.place_in(namespace.clone());
            }
        }
    }
}
