//! What planning and evaluation are handed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::outcome::Outcome;
use super::step::Step;
use crate::catalog::{Catalog, ObjectId};
use crate::overlay::Templates;
use crate::overrun::OverrunBudget;
use crate::progress::Progress;
use crate::project::Unresolved;
use crate::units::Previous;
use crate::ytt::Limits;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub catalog: &'a Catalog,
    pub settled: &'a Settled,
    pub previous: &'a Previous<'a>,
    pub unresolved: Unresolved,
    /// Whether something failed to load or to generate, so that what is not found may exist all the same.
    pub has_gaps: bool,
    pub templates: &'a Templates,
    pub limits: &'a Limits,
    pub budget: &'a OverrunBudget,
    pub progress: &'a Progress,
}

/// The objects whose outcome is final: generators that were expanded, their Overlays, and policies.
pub(crate) type Settled = FxHashMap<ObjectId, (Arc<Step>, Arc<Outcome>)>;
