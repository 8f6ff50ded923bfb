//! The bundles of a project, each loaded once for all environments, and only when one of them reaches it.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::Job;
use super::bundle::Bundle;
use super::reach::{Span, bundle_may_define_kinds};
use super::selection::Choice;
use crate::source::Walk;

/// By position in the project.
pub(super) struct Shelf(Vec<Slot>);

#[derive(Default)]
struct Slot {
    bundle: Option<Bundle>,
    may_define_kinds: Option<bool>,
}

impl Slot {
    fn is_within(&self, span: Span, is_chosen: bool) -> bool {
        is_chosen || span == Span::All || (span == Span::Definitions && self.may_define_kinds == Some(true))
    }
}

impl Shelf {
    pub fn new(job: Job) -> Self {
        Self(job.project.bundles.iter().map(|_| Slot::default()).collect())
    }

    /// Loads what each choice can see within its span.
    pub fn load<'c>(&mut self, job: Job, wanted: impl Iterator<Item = (&'c Choice<'c>, Span)>) {
        let mut demands = vec![(false, false); self.0.len()];
        for (choice, span) in wanted {
            for position in &choice.environment.bundles {
                let (is_needed, is_skimmed) = &mut demands[*position];
                *is_needed |= span == Span::All || choice.has(*position);
                *is_skimmed |= span == Span::Definitions && !choice.has(*position);
            }
        }
        let root = Walk::new(job.source);
        job.progress.total.fetch_add(self.0.len(), Ordering::Relaxed);
        let slots = self.0.par_iter_mut().zip(&job.project.bundles).zip(demands);
        slots.for_each(|((slot, directory), (is_needed, is_skimmed))| {
            let defines_kinds = is_skimmed
                && *slot.may_define_kinds.get_or_insert_with(|| bundle_may_define_kinds(job, &root, directory));
            if is_needed || defines_kinds {
                slot.bundle.get_or_insert_with(|| Bundle::load(job, &root, directory));
            }
            job.progress.done.fetch_add(1, Ordering::Relaxed);
        });
    }

    /// What [`Self::load`] loaded for this choice and span, with each bundle's position.
    pub fn within(&self, span: Span, choice: &Choice) -> Vec<(usize, &Bundle)> {
        let positions = choice.environment.bundles.iter().copied();
        let visible = positions.filter(|position| self.0[*position].is_within(span, choice.has(*position)));
        visible.filter_map(|position| Some((position, self.0[position].bundle.as_ref()?))).collect()
    }
}
