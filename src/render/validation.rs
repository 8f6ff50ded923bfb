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
        let facts = catalog.objects.iter().filter(|object| object.bundle.is_none());
        let facts = facts.map(|object| &object.resource).collect();
        let rendered = || catalog.all().zip(&catalog.objects).filter(|(_, object)| object.bundle.is_some());
        let rendered =
            Box::new(move || Box::new(rendered().map(|(resource, _)| resource)) as Box<dyn Iterator<Item = _>>);
        Self(Checker::new(Setting { environment, source: job.source, schemas, facts, rendered }))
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
