//! Gives [`crate::validate`] an environment's schemas, and each finished manifest.

use super::Job;
use super::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::project::Environment;
use crate::resource::Resource;
use crate::validate::{Checker, Schemas, Setting};
use crate::yaml::Node;

pub(super) struct Validation<'a>(Checker<'a>);

impl<'a> Validation<'a> {
    pub fn new(job: Job<'a>, schemas: &'a Schemas, environment: &'a Environment, catalog: &'a Catalog) -> Self {
        let facts = catalog.objects.iter().filter(|object| object.bundle.is_none()).map(|object| &object.resource);
        let (facts, everything) = (facts.collect(), Box::new(|| catalog.all().collect()));
        Self(Checker::new(Setting { environment, source: job.source, schemas, facts, everything }))
    }

    /// Whether there was a schema to check against. Runtime-only parts of `manifest` are not known yet.
    pub fn check(&self, resource: &Resource, manifest: &Node, problems: &mut Vec<Diagnostic>) -> bool {
        self.0.check(resource, manifest, problems)
    }

    /// What concerns the environment as a whole, such as each kind that had no schema.
    pub fn finish(&self) -> Vec<Diagnostic> {
        self.0.finish()
    }
}
