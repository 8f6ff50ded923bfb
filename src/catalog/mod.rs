//! The objects and units of one environment, and the indexes that answer selectors.
//!
//! It is append-only: an id stays valid, and each object remembers the generators that made it. The one change to an
//! object is that an equal copy, or the lasting twin of a hook, is merged into it.

mod ids;
mod query;
mod same_object;
mod search;
mod store;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use ids::{ByObject, ByUnit, ObjectId, UnitIndex};
pub(crate) use search::Found;
pub(crate) use store::{Catalog, NewUnit, Unit, View};
