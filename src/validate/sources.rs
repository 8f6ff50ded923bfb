//! What a checker is given.

use super::library::Schemas;
use crate::project::Environment;
use crate::resource::Resource;
use crate::source::Source;

/// Where an environment's schemas come from.
pub(crate) struct SchemaSources<'a> {
    pub environment: &'a Environment,
    pub source: &'a dyn Source,
    pub schemas: &'a Schemas,
    /// The objects of `resources` and of the snapshot.
    pub facts: Vec<&'a Resource>,
    /// The objects of all bundles and charts, and the facts. It is called only for a kind that is not built in.
    pub everything: Box<dyn Fn() -> Vec<&'a Resource> + Sync + 'a>,
}
