//! The CRDs that generators ship, which the charts of others may ask for.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::{Kind, Resource, read_resources};
use crate::units::Previous;

/// Among a generator's missed APIs: it may have read the whole list.
pub(crate) const ANY_API: &str = "*";

/// By generator, from runs that saw none of them.
#[derive(Default)]
pub(crate) struct Crds(FxHashMap<ObjectId, Vec<Kind>>);

pub(super) fn kinds_defined_by<'r>(objects: impl IntoIterator<Item = &'r Resource>) -> Vec<Kind> {
    objects.into_iter().filter_map(Kind::defined_by).flatten().collect()
}

impl Crds {
    /// Those in the catalog, and in `pending`, the output that is not there yet.
    /// A generator with no output keeps its baseline, so that says what it has deployed.
    pub fn gather<'r>(
        catalog: &Catalog,
        pending: impl Iterator<Item = (ObjectId, &'r [Resource])>,
        previous: &Previous,
    ) -> Self {
        let mut shipped = Self::in_catalog(catalog).0;
        for (id, objects) in pending.filter(|(_, objects)| !objects.is_empty()) {
            shipped.insert(id, kinds_defined_by(objects));
        }
        for (id, object) in catalog.objects().iter_enumerated().filter(|(_, object)| object.is_generator) {
            shipped.entry(id).or_insert_with(|| {
                let files = previous.made_for(&object.resource.identity).iter();
                let crds = files.filter(|file| file.name.starts_with("customresourcedefinition_"));
                let documents = crds.flat_map(|file| previous.objects_in(file.unit, file.name)).collect();
                kinds_defined_by(&read_resources(documents, None, &mut Vec::new()))
            });
        }
        Self(shipped)
    }

    fn in_catalog(catalog: &Catalog) -> Self {
        let mut shipped = FxHashMap::<_, Vec<_>>::default();
        for object in catalog.objects() {
            for maker in &object.makers {
                shipped.entry(*maker).or_default().extend(kinds_defined_by([&object.resource]));
            }
        }
        Self(shipped)
    }

    /// `None` for a generator that was made after they were gathered.
    pub fn shipped_by(&self, id: ObjectId) -> Option<&[Kind]> {
        self.0.get(&id).map(Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &Kind> {
        self.0.values().flatten()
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
    let by_name: FxHashMap<_, _> = crds.all().flat_map(|kind| kind.api_names().map(|name| (name, kind))).collect();
    let mut warnings = Vec::new();
    for (id, apis) in askers {
        let is_own = |kind: &Kind| crds.shipped_by(id).into_iter().flatten().any(|own| own.group() == kind.group());
        for api in apis.iter().filter(|api| by_name.get(*api).is_some_and(|kind| !is_own(kind))) {
            let message = format!("its chart asks for `{api}` and does not find it, though another release ships it");
            let hint = "that release ships it only once it sees the CRDs of a third; put the CRD in a bundle";
            warnings.push(Diagnostic::warning(Code::UnseenCrd, catalog.resource(id).origin(), message).with_hint(hint));
        }
    }
    warnings
}
