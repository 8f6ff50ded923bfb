//! Every object that an environment's selectors can see, and the indexes that find them.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::overlay;
use crate::resolve::underlay;
use crate::resource::{Identity, Index, Kinds, Resource, Selector};
use crate::yaml::Node;

pub(super) struct Object {
    pub resource: Resource,
    /// Its position in [`Catalog::bundles`]; a fact has none.
    pub bundle: Option<usize>,
    /// What the cluster knows of a bundle's object.
    pub observed: Option<Node>,
}

/// Objects are known by their position in `objects`: each bundle's in turn, then the facts.
pub(super) struct Catalog {
    pub objects: Vec<Object>,
    pub bundles: Vec<Range<usize>>,
    own: Vec<Directory>,
    wide: OnceLock<Directory>,
    kinds: OnceLock<Kinds>,
    looked_wide: AtomicBool,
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
    fn new(objects: &[Object], range: Range<usize>) -> Self {
        let resources = || range.clone().map(|number| (number, &objects[number].resource));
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
}

impl Catalog {
    pub fn new(bundles: Vec<Vec<Resource>>, facts: Vec<Resource>) -> Self {
        let fact_positions: FxHashMap<&Identity, usize> = facts.iter().map(|fact| &fact.identity).zip(0..).collect();
        let mut is_in_a_bundle = vec![false; facts.len()];
        let (mut objects, mut ranges) =
            (Vec::with_capacity(bundles.iter().map(Vec::len).sum::<usize>() + facts.len()), Vec::new());
        for (bundle, resources) in bundles.into_iter().enumerate() {
            ranges.push(objects.len()..objects.len() + resources.len());
            for resource in resources {
                let fact = fact_positions.get(&resource.identity).inspect(|position| is_in_a_bundle[**position] = true);
                let observed = observed(&resource, fact.map(|position| &facts[*position].node));
                objects.push(Object { resource, bundle: Some(bundle), observed });
            }
        }
        let unclaimed = facts.into_iter().zip(is_in_a_bundle).filter(|(_, claimed)| !claimed);
        objects.extend(unclaimed.map(|(resource, _)| Object { resource, bundle: None, observed: None }));
        let own = ranges.par_iter().map(|range| Directory::new(&objects, range.clone())).collect();
        Self {
            objects,
            bundles: ranges,
            own,
            wide: OnceLock::new(),
            kinds: OnceLock::new(),
            looked_wide: AtomicBool::new(false),
        }
    }

    pub fn resource(&self, number: usize) -> &Resource {
        &self.objects[number].resource
    }

    pub fn namespace_of(&self, number: usize) -> Option<&str> {
        self.resource(number).identity.namespace.as_deref()
    }

    /// Whether any answer so far could change with more bundles in the catalog.
    pub fn looked_wide(&self) -> bool {
        self.looked_wide.load(Ordering::Relaxed)
    }

    /// All resources. Whatever depends on other bundles must come through here or through [`Self::wide`].
    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.looked_wide.store(true, Ordering::Relaxed);
        self.objects.iter().map(|object| &object.resource)
    }

    fn wide(&self) -> &Directory {
        self.wide.get_or_init(|| Directory::new(&self.objects, 0..self.all().count()))
    }

    pub fn kinds(&self) -> &Kinds {
        self.kinds.get_or_init(|| Kinds::new(self.all()))
    }

    fn own_first(&self, asker: usize, search: impl Fn(&Directory) -> Vec<usize>) -> Found {
        match self.objects[asker].bundle.map(|bundle| search(&self.own[bundle])) {
            Some(matches) if !matches.is_empty() => Found { matches, outward: false },
            _ => Found { matches: search(self.wide()), outward: true },
        }
    }

    fn matches_in(&self, directory: &Directory, selector: &Selector, home: Option<&str>) -> Vec<usize> {
        directory
            .index
            .candidates(selector, home)
            .filter(|number| selector.matches(self.resource(*number), home))
            .collect()
    }

    pub fn find(&self, selector: &Selector, asker: usize) -> Found {
        self.own_first(asker, |directory| self.matches_in(directory, selector, self.namespace_of(asker)))
    }

    pub fn find_overlay(&self, label: &str, asker: usize) -> Found {
        self.own_first(asker, |directory| directory.overlays_by_label.get(label).cloned().unwrap_or_default())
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

    pub fn overlay_labels(&self) -> Vec<&str> {
        let mut labels: Vec<_> = self.wide().overlays_by_label.keys().map(SmolStr::as_str).collect();
        labels.sort_unstable();
        labels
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
