//! Gives the fields that name a renamed object its new name.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::kustomize::fields::{FieldSpec, Tables};
use crate::kustomize::id::{Gvk, KindOrder, NO_NAMESPACE, or};
use crate::kustomize::object::Object;
use crate::kustomize::objects::{Objects, about};
use crate::kustomize::place::{Place, at, at_mut, below};
use crate::kustomize::problem::{Outcome, failed, wrong_type};
use crate::kustomize::scalars::{is_selector, text, text_or_empty, untyped};
use crate::yaml::Node;

/// The objects by their former names. It stays true while references are changed, since those are no identities.
struct Renamed {
    /// By former name, and by that with the present effective namespace.
    positions: FxHashMap<(SmolStr, Option<SmolStr>), Vec<usize>>,
    /// For each first namespace, the present ones as written.
    moves: FxHashMap<SmolStr, FxHashSet<SmolStr>>,
}

/// The object that holds references.
struct Referrer<'a> {
    object: &'a Object,
    /// A RoleBinding also sees the namespaces of its ServiceAccounts.
    further_namespaces: &'a [SmolStr],
    target: &'a Gvk,
    role: Option<Gvk>,
}

pub(super) fn update(objects: &mut Objects, tables: &Tables) -> Outcome<()> {
    let renamed = Renamed::new(objects);
    let (order, mut references) = (KindOrder::default(), Vec::from_iter(&tables.references));
    references.sort_by_cached_key(|(target, _)| order.key(target));
    let mut by_kind: FxHashMap<Gvk, Vec<(&Gvk, &FieldSpec)>> = FxHashMap::default();
    for position in objects.positions() {
        let object = &objects[position];
        let specs = by_kind
            .entry(Gvk { kind: object.original().kind.into(), ..object.id.gvk.clone() })
            .or_insert_with_key(|gvk| {
                let all = references.iter().flat_map(|(target, specs)| specs.iter().map(move |spec| (target, spec)));
                all.filter(|(_, spec)| spec.gvk.selects(gvk)).collect()
            });
        let further_namespaces = subject_namespaces(object)?;
        for (target, spec) in specs.iter() {
            let places = spec.places(objects.fields_mut(position), None);
            let object = &objects[position];
            let role =
                object.manifest.get("roleRef").filter(|_| spec.path.ends_with("roleRef/name")).and_then(|role| {
                    Some(Gvk { group: text(role.get("apiGroup")?), kind: text(role.get("kind")?), ..Gvk::default() })
                });
            let referrer = Referrer { object, further_namespaces: &further_namespaces, target, role };
            let changes = places.and_then(|places| renamed.changes(&referrer, spec, places, objects));
            for (place, found) in changes.map_err(|problem| about(problem, &object.id, object.manifest.origin))? {
                let (name, namespace) = (objects[found].id.name.clone(), objects[found].id.namespace.clone());
                objects.edit(position, |object, _| {
                    rename(object, &place, name, namespace);
                    Ok(())
                })?;
            }
        }
    }
    Ok(())
}

fn subject_namespaces(object: &Object) -> Outcome<Vec<SmolStr>> {
    let subjects = object
        .manifest
        .get("subjects")
        .filter(|_| object.id.gvk.kind == "RoleBinding")
        .into_iter()
        .flat_map(Node::children);
    let accounts = subjects.filter(|subject| subject.str_at(&["kind"]) == Some("ServiceAccount"));
    let checked = |namespace: &Node| match namespace.is_null() {
        true => Err(failed(namespace.origin, "this subject's namespace is blank", "give one, or remove the key")),
        false => Ok(text(namespace)),
    };
    accounts.filter_map(|account| account.get("namespace")).map(checked).collect()
}

/// A reference is a name, or a map with a `name` and perhaps a `namespace`.
fn rename(object: &mut Object, place: &Place, name: SmolStr, namespace: SmolStr) {
    let reference = at(&object.manifest, place);
    let Some(map) = reference.as_map() else { return object.set(place, untyped(name, reference.origin)) };
    let (origin, positions) = (reference.origin, ["name", "namespace"].map(|key| (key, map.position(key))));
    for ((key, position), value) in positions.into_iter().zip([name, namespace]).filter(|(_, value)| !value.is_empty())
    {
        match position.map(|position| below(place, position)) {
            Some(field) => object.set(&field, untyped(value, at(&object.manifest, &field).origin)),
            None => at_mut(&mut object.manifest, place).make_map().push(Node::new(key, origin), untyped(value, origin)),
        }
    }
}

impl Referrer<'_> {
    fn sees(&self, written_namespace: &str) -> bool {
        self.object.id.is_cluster_scoped
            || or(written_namespace, "default") == self.object.id.alias().namespace
            || self.further_namespaces.iter().any(|further| further == written_namespace)
    }

    fn could_mean(&self, other: &Object) -> bool {
        let was = |wanted: &Gvk| other.former().any(|alias| wanted.selects_as(&other.id.gvk, alias.kind));
        let is_beside =
            self.object.id.is_cluster_scoped || other.id.alias().namespace == self.object.id.alias().namespace;
        was(self.target)
            && self.role.as_ref().is_none_or(was)
            && (is_beside
                || other.id.is_cluster_scoped
                || (other.id.gvk.kind == "ServiceAccount" && self.sees(&other.id.namespace)))
    }

    /// Whether the outer prefixes and suffixes agree, which tells apart the copies of one base.
    fn shares_affixes(&self, other: &Object, allows_none: bool) -> bool {
        let (own, other) = (&self.object.history, &other.history);
        [(&own.prefixes, &other.prefixes), (&own.suffixes, &other.suffixes)].iter().all(|(a, b)| {
            match a.is_empty() || b.is_empty() {
                true => allows_none || a.len() == b.len(),
                false => a.ends_with(b) || b.ends_with(a),
            }
        })
    }
}

impl Renamed {
    fn new(objects: &Objects) -> Self {
        let mut renamed = Self { positions: FxHashMap::default(), moves: FxHashMap::default() };
        for (position, object) in objects.iter() {
            for (alias, namespace) in
                object.former().flat_map(|alias| [(alias, None), (alias, Some(object.id.alias().namespace.into()))])
            {
                let positions = renamed.positions.entry((alias.name.into(), namespace)).or_default();
                positions.extend((positions.last() != Some(&position)).then_some(position));
            }
            if object.original().namespace != NO_NAMESPACE {
                renamed
                    .moves
                    .entry(object.original().namespace.into())
                    .or_default()
                    .insert(object.id.namespace.clone());
            }
        }
        renamed
    }

    /// Each reference among `places`, with the object that it means.
    fn changes(
        &self,
        referrer: &Referrer,
        spec: &FieldSpec,
        places: Vec<Place>,
        objects: &Objects,
    ) -> Outcome<Vec<(Place, usize)>> {
        let (manifest, mut changes) = (&referrer.object.manifest, Vec::new());
        for place in places {
            let each: Vec<Place> = match at(manifest, &place).as_list() {
                Some(items) => (0..items.len()).map(|position| below(&place, position)).collect(),
                None => vec![place],
            };
            for place in each.into_iter().filter(|place| !is_selector(at(manifest, place))) {
                let reference = at(manifest, &place);
                let name = if reference.is_collection() { reference.get("name") } else { Some(reference) };
                let name = name
                    .ok_or_else(|| wrong_type(reference, "a name, or a map with a `name`,", &spec.path, spec.origin))?;
                changes.extend(
                    self.meant(referrer, reference, &text_or_empty(Some(name)), objects)?.map(|found| (place, found)),
                );
            }
        }
        Ok(changes)
    }

    fn meant(
        &self,
        referrer: &Referrer,
        reference: &Node,
        name: &SmolStr,
        objects: &Objects,
    ) -> Outcome<Option<usize>> {
        let id = &referrer.object.id;
        let further = referrer.further_namespaces.iter().map(|namespace| or(namespace, "default"));
        let seen =
            [id.alias().namespace, NO_NAMESPACE].into_iter().chain(further).map(|namespace| Some(namespace.into()));
        let keys: Vec<Option<SmolStr>> = if id.is_cluster_scoped { vec![None] } else { seen.collect() };
        let mut found: Vec<usize> =
            keys.into_iter().filter_map(|key| self.positions.get(&(name.clone(), key))).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found.retain(|position| referrer.could_mean(&objects[*position]));
        if let Some(namespace) = reference.get("namespace").map(text).filter(|_| !found.is_empty()) {
            // It is taken for a first namespace if any object in sight started there.
            let is_first =
                self.moves.get(&namespace).is_some_and(|present| present.iter().any(|present| referrer.sees(present)));
            found.retain(|at| {
                namespace == if is_first { objects[*at].original() } else { objects[*at].id.alias() }.namespace
            });
        }
        for allows_none in [true, false] {
            if found.len() > 1 {
                found.retain(|position| referrer.shares_affixes(&objects[*position], allows_none));
            }
        }
        let written = |at: &usize| (&objects[*at].id.name, reference.as_map().map(|_| &objects[*at].id.namespace));
        if found.iter().all(|position| Some(written(position)) == found.first().map(written)) {
            return Ok(found.first().copied());
        }
        let problem = failed(
            reference.origin,
            "this name could mean several objects",
            "give them different names before they are renamed",
        );
        Err(found
            .iter()
            .take(10)
            .fold(problem, |problem, at| problem.with_note(objects[*at].manifest.origin, objects[*at].id.to_string())))
    }
}
