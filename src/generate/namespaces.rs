//! Gives generated objects the namespace of their generator, as `helm install` and kubectl would.
//!
//! It is done for a whole round at once, since one generator may bring the CRD that says another's kind has none.

use super::expand::Expanded;
use crate::catalog::{Catalog, View};
use crate::diagnostic::Origin;
use crate::resource::{Kinds, Resource};
use crate::yaml::Node;

fn kinds<'r>(catalog: &'r Catalog, round: impl IntoIterator<Item = &'r Expanded>) -> Kinds {
    Kinds::new(catalog.resources(View::All).chain(round.into_iter().flat_map(|expanded| &expanded.objects)))
}

fn lacks_namespace(object: &Resource) -> bool {
    object.identity.namespace.is_none()
}

/// Whether an object would get a namespace only because no CRD in view says that its kind has none.
pub(crate) fn has_unknown_scope(catalog: &Catalog, round: &[Expanded]) -> bool {
    let kinds = kinds(catalog, round);
    let placed = round.iter().filter(|expanded| expanded.namespace(catalog).is_some());
    let mut unplaced = placed.flat_map(|expanded| &expanded.objects).filter(|object| lacks_namespace(object));
    unplaced.any(|object| kinds.get(&object.identity.group, &object.identity.kind).is_none())
}

/// `later` is output that is not final yet, and counts only for its CRDs.
pub(crate) fn set_namespaces(catalog: &Catalog, round: &mut [Expanded], later: &[Expanded]) {
    let kinds = kinds(catalog, round.iter().chain(later));
    for expanded in round {
        let Some(namespace) = expanded.namespace(catalog).map(str::to_owned) else { continue };
        for object in expanded.objects.iter_mut().filter(|object| lacks_namespace(object)) {
            if kinds.get(&object.identity.group, &object.identity.kind).is_none_or(|kind| kind.namespaced) {
                object.place_in(Node::new(&*namespace, Origin::NONE));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::tests::{catalog, id_of, resources};
    use crate::evaluate::Outcome;

    #[test]
    fn a_crd_from_the_same_round_keeps_its_kind_out_of_the_namespace() {
        let catalog = catalog("", &["{apiVersion: a/v1, kind: Maker, metadata: {name: maker, namespace: shop}}"]);
        let yielding = |text: &str| Expanded {
            objects: resources(text),
            ..Expanded::without_objects(id_of(&catalog, "maker"), Outcome::failed(Vec::new(), ""))
        };
        let objects = "{apiVersion: zoo.example/v1, kind: Ox, metadata: {name: a}}\n---\n\
                       {apiVersion: v1, kind: Service, metadata: {name: a}}";
        let mut round = vec![yielding(objects)];
        assert!(has_unknown_scope(&catalog, &round));
        round.push(yielding(
            "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: oxen.zoo.example},
              spec: {group: zoo.example, scope: Cluster, names: {kind: Ox, plural: oxen}, versions: [{name: v1, served: true}]}}",
        ));
        assert!(!has_unknown_scope(&catalog, &round));
        set_namespaces(&catalog, &mut round, &[]);
        let namespaces: Vec<_> = round[0].objects.iter().map(|object| object.identity.namespace.as_deref()).collect();
        assert_eq!(namespaces, [None, Some("shop")]);
    }
}
