//! One search of one index.

use super::ids::ObjectId;
use super::store::{Catalog, SearchIndex, View};
use crate::resolve::MOST_MATCHES;
use crate::resource::Selector;

#[derive(Clone, Copy)]
pub(super) enum Query<'a> {
    /// With the namespace of the resource that holds it.
    Selector(&'a Selector, Option<&'a str>),
    OverlayLabel(&'a str),
}

impl Query<'_> {
    pub fn run(self, catalog: &Catalog, index: &SearchIndex, view: View) -> Vec<ObjectId> {
        self.run_among(catalog, index, |id| catalog.is_in_view(id, view))
    }

    pub fn run_among(self, catalog: &Catalog, index: &SearchIndex, counts: impl Fn(ObjectId) -> bool) -> Vec<ObjectId> {
        let is_in_view = |id: &ObjectId| counts(*id);
        match self {
            Self::Selector(selector, home) => {
                let candidates = index.objects.candidates(selector, home).filter(is_in_view);
                candidates.filter(|id| selector.matches(catalog.resource(*id), home)).take(MOST_MATCHES).collect()
            }
            Self::OverlayLabel(label) => {
                index.overlays_by_label.get(label).into_iter().flatten().copied().filter(is_in_view).collect()
            }
        }
    }
}
