//! Every object that an environment's selectors can see, and the indexes that find them.

mod same_object;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::reach::Span;
use crate::diagnostic::{Diagnostic, MOST_CANDIDATES};
use crate::overlay;
use crate::resolve::{MOST_MATCHES, underlay};
use crate::resource::{Identity, Index, Kinds, Resource, Selector, copies, settle_names};
use crate::yaml::Node;

pub(super) struct Object {
    pub resource: Resource,
    /// Its position in [`Catalog::bundles`]; a fact has none.
    pub bundle: Option<usize>,
    /// What the cluster knows of a bundle's object.
    pub observed: Option<Node>,
    /// The releases that made it, or a copy that it stands for.
    pub releases: Vec<Identity>,
    /// A fact whose object a bundle has too. It is seen only through that one.
    is_shadowed: bool,
}

/// Objects are known by their position in `objects`: the facts, each bundle's in turn, then chart output.
pub(super) struct Catalog {
    pub objects: Vec<Object>,
    pub bundles: Vec<Vec<usize>>,
    /// For each bundle, what came up as its objects were named and their copies merged.
    pub problems: Vec<Vec<Diagnostic>>,
    facts: FxHashMap<Identity, usize>,
    /// One for each bundle, then one for the facts.
    own: Vec<Directory>,
    wide: OnceLock<Directory>,
    overlay_labels: OnceLock<Vec<SmolStr>>,
    kinds: OnceLock<Kinds>,
    looked_for_schemas: AtomicBool,
}

/// The ways into one bundle, or into all of the environment.
struct Directory {
    index: Index,
    overlays_by_label: FxHashMap<SmolStr, Vec<usize>>,
}

/// The answer to a selector or an `overlay` label.
#[derive(Clone, Default)]
pub(super) struct Found {
    pub matches: Vec<usize>,
    /// Whether the asker's own bundle had none, so that all others were searched.
    pub outward: bool,
}

impl Found {
    pub fn only(&self) -> Option<usize> {
        match self.matches[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

impl Directory {
    fn new(objects: &[Object], numbers: impl Iterator<Item = usize> + Clone) -> Self {
        let resources = || numbers.clone().map(|number| (number, &objects[number].resource));
        let mut overlays_by_label = FxHashMap::<_, Vec<_>>::default();
        for (number, resource) in
            resources().filter(|(_, resource)| resource.is_overlay() && !resource.is_for_controller())
        {
            if let Ok(Some(label)) = overlay::label_of(resource) {
                overlays_by_label.entry(label).or_default().push(number);
            }
        }
        Self { index: Index::new(resources()), overlays_by_label }
    }

    fn merged(parts: &[Self]) -> Self {
        let mut overlays_by_label = FxHashMap::<_, Vec<_>>::default();
        for (label, numbers) in parts.iter().flat_map(|part| &part.overlays_by_label) {
            overlays_by_label.entry(label.clone()).or_default().extend(numbers);
        }
        Self { index: Index::merged(parts.iter().map(|part| &part.index)), overlays_by_label }
    }
}

impl Catalog {
    pub fn new(bundles: Vec<Vec<Resource>>, facts: Vec<Resource>) -> Self {
        let mut objects = Vec::with_capacity(bundles.iter().map(Vec::len).sum::<usize>() + facts.len());
        objects.extend(facts.into_iter().map(|resource| Object {
            resource,
            bundle: None,
            observed: None,
            releases: Vec::new(),
            is_shadowed: false,
        }));
        let mut catalog = Self {
            facts: objects.iter().map(|fact| fact.resource.identity.clone()).zip(0..).collect(),
            objects,
            bundles: vec![Vec::new(); bundles.len()],
            problems: vec![Vec::new(); bundles.len()],
            own: Vec::new(),
            wide: OnceLock::new(),
            overlay_labels: OnceLock::new(),
            kinds: OnceLock::new(),
            looked_for_schemas: AtomicBool::new(false),
        };
        catalog.add(bundles.into_iter().enumerate());
        catalog
    }

    /// Each release's objects join its bundle.
    pub fn add_chart_output(&mut self, outputs: Vec<(usize, Vec<Resource>)>) {
        let placed: Vec<_> = outputs
            .into_iter()
            .filter_map(|(release, objects)| Some((self.objects[release].bundle?, objects)))
            .collect();
        self.add(placed.into_iter());
    }

    fn add(&mut self, additions: impl Iterator<Item = (usize, Vec<Resource>)>) {
        let mut known = FxHashMap::<usize, FxHashMap<Identity, usize>>::default();
        for (bundle, mut resources) in additions {
            settle_names(&mut resources, &mut self.problems[bundle]);
            copies::drop_twins(&mut resources, &mut self.problems[bundle]);
            let numbers = known.entry(bundle).or_insert_with(|| {
                let entry = |number: &usize| (copies::in_cluster(&self.resource(*number).identity), *number);
                self.bundles[bundle].iter().map(entry).collect()
            });
            numbers.reserve(resources.len());
            for resource in resources {
                let first = *numbers.entry(copies::in_cluster(&resource.identity)).or_insert(self.objects.len());
                self.add_one(bundle, resource, first);
            }
        }
        let facts: Vec<_> = self.visible_facts().collect();
        let parts = self.bundles.par_iter().chain([&facts]);
        self.own = parts.map(|numbers| Directory::new(&self.objects, numbers.iter().copied())).collect();
        self.overlay_labels.take();
        (self.wide, self.kinds, self.looked_for_schemas) = (OnceLock::new(), OnceLock::new(), AtomicBool::new(false));
    }

    /// `first` is the number of the bundle's first object of this identity, which may be the one being added.
    fn add_one(&mut self, bundle: usize, mut resource: Resource, first: usize) {
        let fact = self.facts.get(&resource.identity).map(|number| &mut self.objects[*number]);
        let fact = fact.map(|fact| {
            fact.is_shadowed = true;
            &fact.resource.node
        });
        let observed = observed(&resource, fact);
        let releases: Vec<_> = resource.made_by.iter().map(|made_by| made_by.release.clone()).collect();
        if let Some(held) = self.objects.get_mut(first) {
            let Some(conflicting) = copies::absorb(&mut held.resource, resource, &mut self.problems[bundle]) else {
                held.releases.extend(releases);
                held.releases.dedup();
                held.observed = held.observed.take().or(observed);
                return;
            };
            resource = conflicting;
        }
        self.bundles[bundle].push(self.objects.len());
        self.objects.push(Object { resource, bundle: Some(bundle), observed, releases, is_shadowed: false });
    }

    pub fn resource(&self, number: usize) -> &Resource {
        &self.objects[number].resource
    }

    pub fn namespace_of(&self, number: usize) -> Option<&str> {
        self.resource(number).identity.namespace.as_deref()
    }

    /// What the answers so far could depend on.
    pub fn span_searched(&self) -> Span {
        match (self.wide.get().is_some() || self.kinds.get().is_some(), self.looked_for_schemas.load(Ordering::Relaxed))
        {
            (true, _) => Span::All,
            (false, true) => Span::Definitions,
            (false, false) => Span::Chosen,
        }
    }

    /// All resources, to find CRDs among. What decides output must come from [`Self::wide`] or [`Self::kinds`].
    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.looked_for_schemas.store(true, Ordering::Relaxed);
        (self.facts.len()..self.objects.len()).chain(self.visible_facts()).map(|number| self.resource(number))
    }

    fn visible_facts(&self) -> impl Iterator<Item = usize> {
        (0..self.facts.len()).filter(|number| !self.objects[*number].is_shadowed)
    }

    fn wide(&self) -> &Directory {
        self.wide.get_or_init(|| Directory::merged(&self.own))
    }

    pub fn kinds(&self) -> &Kinds {
        self.kinds.get_or_init(|| Kinds::new(self.all()))
    }

    fn own_first(&self, asker: usize, search: impl Fn(&Directory) -> Vec<usize>) -> Found {
        match self.objects[asker].bundle.map(|bundle| search(&self.own[bundle])) {
            Some(matches) if !matches.is_empty() => Found { matches, outward: false },
            _ => Found { matches: self.one_of_each(search(self.wide())), outward: true },
        }
    }

    fn matches_in(&self, directory: &Directory, selector: &Selector, home: Option<&str>) -> Vec<usize> {
        directory
            .index
            .candidates(selector, home)
            .filter(|number| selector.matches(self.resource(*number), home))
            .take(MOST_MATCHES)
            .collect()
    }

    pub fn find(&self, selector: &Selector, asker: usize) -> Found {
        self.own_first(asker, |directory| self.matches_in(directory, selector, self.namespace_of(asker)))
    }

    pub fn find_overlay(&self, label: &str, asker: usize) -> Found {
        self.own_first(asker, |directory| directory.overlays_by_label.get(label).cloned().unwrap_or_default())
    }

    /// Those of all bundles, once any search has gone beyond its own.
    pub fn overlays_labelled(&self, label: &str) -> &[usize] {
        self.wide.get().and_then(|wide| wide.overlays_by_label.get(label)).map_or(&[], Vec::as_slice)
    }

    /// The objects of one kind and name, in any bundle or among the facts, that a resource in `home` can see.
    pub fn named(&self, kind: &str, name: &str, home: Option<&str>) -> Vec<usize> {
        self.matches_in(self.wide(), &Selector::named(kind, name), home)
    }

    pub fn similar(&self, selector: &Selector) -> Vec<&Resource> {
        self.wide().index.similar(selector).into_iter().map(|number| self.resource(number)).collect()
    }

    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.wide().index.kind_names()
    }

    /// Those that sort nearest to `label`, or all of them if they are few.
    pub fn overlay_labels_near(&self, label: &str) -> impl Iterator<Item = &str> {
        let labels = self.overlay_labels.get_or_init(|| {
            let mut labels: Vec<_> = self.wide().overlays_by_label.keys().cloned().collect();
            labels.sort_unstable();
            labels
        });
        let centred = labels.partition_point(|other| other.as_str() < label).saturating_sub(MOST_CANDIDATES / 2);
        labels[centred.min(labels.len().saturating_sub(MOST_CANDIDATES))..].iter().map(SmolStr::as_str)
    }
}

/// An authored `status` is never deployed, so what the cluster says comes before it.
fn observed(resource: &Resource, fact: Option<&Node>) -> Option<Node> {
    let authored = resource.status.clone().map(|status| Node::map([("status", status)]));
    match (fact.cloned(), authored) {
        (Some(mut fact), Some(authored)) => {
            underlay(&mut fact, &authored);
            Some(fact)
        }
        (fact, authored) => fact.or(authored),
    }
}
