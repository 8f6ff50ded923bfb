//! Finds what a selector or an `overlay` label means: in the asker's own unit first, else anywhere in its cluster.

use smol_str::SmolStr;

use super::ids::ObjectId;
use super::query::Query;
use super::same_object::one_of_each;
use super::store::{Catalog, View};
use crate::diagnostic::MOST_CANDIDATES;
use crate::resource::{Resource, Selector};

#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    pub matches: Vec<ObjectId>,
    /// Whether the asker's own unit had none, so that all others were searched.
    pub outward: bool,
}

impl Found {
    pub fn only(&self) -> Option<ObjectId> {
        match self.matches[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

impl Catalog {
    pub fn find(&self, selector: &Selector, asker: ObjectId, view: View) -> Found {
        self.own_first(Query::Selector(selector, self.namespace_of(asker)), asker, view)
    }

    pub fn find_overlay(&self, label: &str, asker: ObjectId, view: View) -> Found {
        self.own_first(Query::OverlayLabel(label), asker, view)
    }

    fn own_first(&self, query: Query, asker: ObjectId, view: View) -> Found {
        match self.unit_of(asker).map(|unit| query.run(self, &unit.index, view)) {
            Some(matches) if !matches.is_empty() => Found { matches, outward: false },
            _ => {
                let counts = |id| self.is_in_view(id, view) && self.is_in_cluster(id, self.cluster_of(asker));
                let matches = query.run_among(self, self.whole_index(), counts);
                Found { matches: one_of_each(self, matches, view), outward: true }
            }
        }
    }

    /// Those of all units.
    pub fn overlays_labelled(&self, label: &str) -> Vec<ObjectId> {
        Query::OverlayLabel(label).run(self, self.whole_index(), View::All)
    }

    /// The objects of one kind and name, in any unit or among the facts, that a resource in `home` can see.
    pub fn named(&self, kind: &str, name: &str, home: Option<&str>) -> Vec<ObjectId> {
        Query::Selector(&Selector::named(kind, name), home).run(self, self.whole_index(), View::All)
    }

    /// Some objects of the selector's kind, to suggest when it has no match.
    pub fn similar(&self, selector: &Selector) -> Vec<&Resource> {
        let ids = self.whole_index().objects.similar(selector).into_iter();
        ids.filter(|id| self.is_in_view(*id, View::All)).map(|id| self.resource(id)).collect()
    }

    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.whole_index().objects.kind_names()
    }

    /// Those that sort nearest to `label`, or all of them if they are few.
    pub fn overlay_labels_near(&self, label: &str) -> impl Iterator<Item = &str> {
        let labels = self.overlay_labels.get_or_init(|| {
            let mut labels: Vec<_> = self.whole_index().overlays_by_label.keys().cloned().collect();
            labels.sort_unstable();
            labels
        });
        let centred = labels.partition_point(|other| other.as_str() < label).saturating_sub(MOST_CANDIDATES / 2);
        labels[centred.min(labels.len().saturating_sub(MOST_CANDIDATES))..].iter().map(SmolStr::as_str)
    }
}
