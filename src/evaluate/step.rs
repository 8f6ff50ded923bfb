//! What one object needs in order to be evaluated.

use crate::catalog::{Found, ObjectId};
use crate::diagnostic::Diagnostic;
use crate::overlay::{InputSource, Link, Overlay};
use crate::resource::{Reference, Selector, Slot};

#[derive(Default)]
pub(crate) struct Step {
    pub work: Work,
    /// One for each reference of a manifest, or each input of an Overlay.
    pub lookups: Vec<Lookup>,
    pub problems: Vec<Diagnostic>,
}

#[derive(Default)]
pub(crate) enum Work {
    /// Written as it is.
    #[default]
    Verbatim,
    Manifest {
        references: Vec<Reference>,
        link: Option<(Link, Found)>,
    },
    Overlay(Overlay),
}

#[derive(Default)]
pub(crate) struct Lookup {
    pub found: Found,
    /// Whether it reads the match as rendered, and so must wait for it.
    pub is_ordered: bool,
    pub source: Source,
}

/// Where a lookup for a generator ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Source {
    /// Among the authored objects and facts, or it was not for a generator.
    #[default]
    Usual,
    /// In the output of another generator.
    Generated,
    /// Nowhere, though a generator that has not run yet may make it.
    NotYet,
}

impl Step {
    pub fn link(&self) -> Option<&(Link, Found)> {
        match &self.work {
            Work::Manifest { link, .. } => link.as_ref(),
            _ => None,
        }
    }

    pub fn overlay(&self) -> Option<&Overlay> {
        match &self.work {
            Work::Overlay(overlay) => Some(overlay),
            _ => None,
        }
    }

    /// Each selector, with the form that its value takes and what it found.
    pub fn selectors(&self) -> Vec<(&Selector, Slot, &Lookup)> {
        match &self.work {
            Work::Verbatim => Vec::new(),
            Work::Manifest { references, .. } => {
                let pairs = references.iter().zip(&self.lookups);
                pairs.map(|(reference, lookup)| (&reference.selector, reference.slot, lookup)).collect()
            }
            Work::Overlay(overlay) => {
                let selectors = overlay.inputs().iter().zip(&self.lookups).filter_map(|(input, lookup)| {
                    let InputSource::Selector(selector, slot) = &input.source else { return None };
                    Some((selector, *slot, lookup))
                });
                selectors.collect()
            }
        }
    }

    /// The objects that must be evaluated before this one.
    pub fn prerequisites(&self) -> impl Iterator<Item = ObjectId> {
        let read = self.lookups.iter().filter(|lookup| lookup.is_ordered).filter_map(|lookup| lookup.found.only());
        read.chain(self.link().and_then(|(_, found)| found.only()))
    }

    /// Every search that it makes, ordered or not.
    pub fn searches(&self) -> impl Iterator<Item = &Found> {
        self.lookups.iter().map(|lookup| &lookup.found).chain(self.link().map(|(_, found)| found))
    }

    /// In a plan for generators: whether it lacks something that another generator may yet make.
    pub fn lacks_an_object(&self) -> bool {
        self.lookups.iter().any(|lookup| lookup.source == Source::NotYet)
            || self.link().is_some_and(|(_, found)| found.matches.is_empty())
    }
}
