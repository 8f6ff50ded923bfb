//! What a checker is given.

use super::library::Schemas;
use crate::project::Environment;
use crate::resource::{Kinds, Resource};
use crate::source::Source;

/// Where an environment's schemas and policies come from.
pub(crate) struct SchemaSources<'a> {
    pub environment: &'a Environment,
    pub source: &'a dyn Source,
    pub schemas: &'a Schemas,
    /// The objects of `resources` and of the snapshot.
    pub facts: Vec<&'a Resource>,
    /// The objects of all bundles and charts, and then the facts.
    pub everything: Box<dyn Fn() -> Vec<&'a Resource> + Send + Sync + 'a>,
    /// Called only where there are admission policies.
    pub kinds: Box<dyn Fn() -> &'a Kinds + Send + Sync + 'a>,
}
