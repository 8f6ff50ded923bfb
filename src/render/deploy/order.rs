//! Which bundles must be applied before which: CRDs, Namespaces and the controller come before their users.
//!
//! It goes by the files that are written, so that a bundle of the baseline counts like one that was just rendered.
//! A file's name tells its kind and namespace, and only the few that matter are parsed.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::resource::names::OWN_GROUP;
use crate::resource::{Identity, identity_of};
use crate::units::{File, Previous, Records, UnitId, parse_stored};
use crate::yaml::Node;

const CONTROLLER: &str = "parbake-controller";

pub(super) enum Files<'a> {
    Fresh(&'a [File]),
    Stored(&'a Previous<'a>, UnitId, &'a Records),
}

impl Files<'_> {
    fn names(&self) -> Vec<&str> {
        match self {
            Self::Fresh(files) => files.iter().map(|file| file.name.as_str()).collect(),
            Self::Stored(_, _, records) => records.keys().map(String::as_str).collect(),
        }
    }

    /// The objects of the file at this position among [`Files::names`].
    fn objects(&self, position: usize, name: &str) -> Vec<Node> {
        match self {
            Self::Fresh(files) => parse_stored(&files[position].text),
            Self::Stored(previous, unit, _) => previous.objects_in(unit, name),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Need {
    Namespace(String),
    /// A group, and a kind in lower case.
    Kind(String, String),
    Controller,
}

#[derive(Clone, Default)]
pub(super) struct Place {
    /// The positions of the bundles that come first.
    pub needs: BTreeSet<usize>,
    /// One more than the highest of theirs.
    pub wave: usize,
}

pub(super) fn of(bundles: &[(&str, Files)], origin: Origin, warnings: &mut Vec<Diagnostic>) -> Vec<Place> {
    let mut providers = FxHashMap::<Need, Vec<usize>>::default();
    for (position, (_, files)) in bundles.iter().enumerate() {
        provided(files).into_iter().for_each(|need| providers.entry(need).or_default().push(position));
    }
    let kinds = providers.keys().filter_map(|need| if let Need::Kind(_, kind) = need { Some(&**kind) } else { None });
    let kinds: BTreeSet<_> = kinds.chain(["runtimeresource", "overlay"]).collect();
    let place = |(position, (_, files)): (usize, &(&str, Files))| {
        let all = needed(files, &kinds).into_iter().filter_map(|need| providers.get(&need));
        Place { needs: all.filter(|all| !all.contains(&position)).flatten().copied().collect(), wave: 0 }
    };
    let mut places: Vec<_> = bundles.iter().enumerate().map(place).collect();

    let in_loops = remove_loops(&mut places);
    if !in_loops.is_empty() {
        let message = format!(
            "these bundles need each other, so they get no order: {}",
            listed(in_loops.iter().map(|at| bundles[*at].0))
        );
        let hint = "the first sync fails until it is retried; move their CRDs and Namespaces to a bundle of their own";
        warnings.push(Diagnostic::warning(Code::DeployOrder, origin, message).with_hint(hint));
    }
    while let Some((position, wave)) = places.iter().enumerate().find_map(|(position, place)| {
        let wave = place.needs.iter().map(|need| places[*need].wave + 1).max()?;
        (wave > place.wave).then_some((position, wave))
    }) {
        places[position].wave = wave;
    }
    places
}

fn provided(files: &Files) -> Vec<Need> {
    let is_provider = |name: &str| {
        name.starts_with("namespace_") || name.starts_with("customresourcedefinition_") || name.contains(CONTROLLER)
    };
    let candidates = files.names().into_iter().enumerate().filter(|(_, name)| is_provider(name));
    let provides = |object: Node| match identity_of(&object) {
        Identity { kind, name, .. } if kind == "Namespace" => Some(Need::Namespace(name.into())),
        Identity { kind, name, .. } if kind == "Deployment" && name == CONTROLLER => Some(Need::Controller),
        _ => Some(Need::Kind(
            object.str_at(&["spec", "group"])?.into(),
            object.str_at(&["spec", "names", "kind"])?.to_lowercase(),
        )),
    };
    candidates.flat_map(|(position, name)| files.objects(position, name)).filter_map(provides).collect()
}

/// `kinds` are the custom ones that may matter.
fn needed(files: &Files, kinds: &BTreeSet<&str>) -> rustc_hash::FxHashSet<Need> {
    let mut needs = rustc_hash::FxHashSet::default();
    for (position, name) in files.names().into_iter().enumerate() {
        let mut parts = name.splitn(3, '_');
        let (kind, namespace) = (parts.next().unwrap_or_default(), parts.next().filter(|_| parts.next().is_some()));
        needs.extend(namespace.map(|namespace| Need::Namespace(namespace.to_owned())));
        for object in kinds.contains(kind).then(|| files.objects(position, name)).into_iter().flatten() {
            let is_own = identity_of(&object).group == OWN_GROUP;
            let wrapped = object.at(&["spec", "resource"]).filter(|_| is_own);
            let identities = [&object].into_iter().chain(wrapped).map(identity_of);
            needs.extend(identities.map(|identity| Need::Kind(identity.group.into(), identity.kind.to_lowercase())));
            needs.extend(is_own.then_some(Need::Controller));
        }
    }
    needs
}

/// Flux would wait for ever in a loop, while without an order both tools get there by trying again.
fn remove_loops(places: &mut [Place]) -> BTreeSet<usize> {
    let reached_from = |start: usize| {
        let (mut reached, mut open) = (BTreeSet::new(), vec![start]);
        while let Some(next) = open.pop() {
            open.extend(places[next].needs.iter().filter(|need| reached.insert(**need)));
        }
        reached
    };
    let reached: Vec<_> = (0..places.len()).map(reached_from).collect();
    for (position, place) in places.iter_mut().enumerate() {
        place.needs.retain(|need| !reached[*need].contains(&position));
    }
    (0..places.len()).filter(|position| reached[*position].contains(position)).collect()
}
