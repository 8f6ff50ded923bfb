//! The CRDs that generators ship, which the charts of others may ask for.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::{Kind, Resource, read_resources};
use crate::units::Previous;

/// Among a generator's missed APIs: it may have read the whole list.
pub(crate) const ANY_API: &str = "*";

/// By generator, from runs that saw none of them.
#[derive(Default)]
pub(crate) struct Crds {
    shipped: FxHashMap<ObjectId, Vec<Kind>>,
    /// Where the objects of each go, if not to the environment's own cluster.
    clusters: FxHashMap<ObjectId, SmolStr>,
}

pub(super) fn kinds_defined_by<'r>(objects: impl IntoIterator<Item = &'r Resource>) -> Vec<Kind> {
    objects.into_iter().filter_map(Kind::defined_by).flatten().collect()
}

impl Crds {
    /// Those in the catalog, and in `pending`: each generator's cluster and output that is not there yet.
    /// A generator with no output keeps its baseline, so that says what it has deployed.
    pub fn gather<'r>(
        catalog: &Catalog,
        pending: impl Iterator<Item = (ObjectId, &'r str, &'r [Resource])>,
        previous: &Previous,
    ) -> Self {
        let Self { mut shipped, mut clusters } = Self::in_catalog(catalog);
        for (id, cluster, objects) in pending {
            clusters.insert(id, cluster.into());
            if !objects.is_empty() {
                shipped.insert(id, kinds_defined_by(objects));
            }
        }
        for (id, object) in catalog.objects().iter_enumerated().filter(|(_, object)| object.is_generator) {
            shipped.entry(id).or_insert_with(|| {
                let files = previous.made_for(&object.resource.identity).iter();
                let crds = files.filter(|file| file.name.starts_with("customresourcedefinition_"));
                let documents = crds.flat_map(|file| previous.objects_in(file.unit, file.name)).collect();
                kinds_defined_by(&read_resources(documents, None, &mut Vec::new()))
            });
        }
        Self { shipped, clusters }
    }

    fn in_catalog(catalog: &Catalog) -> Self {
        let mut shipped = FxHashMap::<_, Vec<_>>::default();
        for object in catalog.objects() {
            for maker in &object.makers {
                shipped.entry(*maker).or_default().extend(kinds_defined_by([&object.resource]));
            }
        }
        let clusters =
            catalog.units().iter().filter_map(|unit| Some((unit.about.made_by?, unit.about.cluster.clone())));
        Self { shipped, clusters: clusters.collect() }
    }

    /// `None` for a generator that was made after they were gathered.
    pub fn shipped_by(&self, id: ObjectId) -> Option<&[Kind]> {
        self.shipped.get(&id).map(Vec::as_slice)
    }

    pub fn cluster_of(&self, id: ObjectId) -> &str {
        self.clusters.get(&id).map_or("", SmolStr::as_str)
    }

    pub fn in_cluster(&self, cluster: &str) -> impl Iterator<Item = &Kind> {
        self.shipped.iter().filter(move |(id, _)| self.cluster_of(**id) == cluster).flat_map(|(_, kinds)| kinds)
    }
}

/// A warning for each API that a chart was denied, though another generator turned out to ship it.
pub(crate) fn unseen_crds<'r>(
    catalog: &Catalog,
    missed: impl Iterator<Item = (ObjectId, &'r BTreeSet<String>)>,
) -> Vec<Diagnostic> {
    let mut askers: Vec<_> = missed.filter(|(id, apis)| catalog.is_chosen(*id) && !apis.is_empty()).collect();
    if askers.is_empty() {
        return Vec::new();
    }
    askers.sort_by_key(|(id, _)| *id);
    let crds = Crds::in_catalog(catalog);
    let (mut by_cluster, mut warnings) = (FxHashMap::<_, FxHashMap<_, _>>::default(), Vec::new());
    for (id, apis) in askers {
        let by_name = by_cluster.entry(crds.cluster_of(id)).or_insert_with_key(|cluster| {
            crds.in_cluster(cluster).flat_map(|kind| kind.api_names().map(|name| (name, kind))).collect()
        });
        let is_own = |kind: &Kind| crds.shipped_by(id).into_iter().flatten().any(|own| own.group() == kind.group());
        for api in apis.iter().filter(|api| by_name.get(*api).is_some_and(|kind| !is_own(kind))) {
            let message = format!("its chart asks for `{api}` and does not find it, though another release ships it");
            let hint = "that release ships it only once it sees the CRDs of a third; put the CRD in a bundle";
            warnings.push(Diagnostic::warning(Code::UnseenCrd, catalog.resource(id).origin(), message).with_hint(hint));
        }
    }
    warnings
}
