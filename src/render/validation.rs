//! Gives [`crate::validate`] an environment's schemas, and each finished manifest.

use super::Job;
use super::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::project::Environment;
use crate::resource::Resource;
use crate::validate::Schemas;
use crate::yaml::Node;

pub(super) struct Validation<'a> {
    _catalog: &'a Catalog,
}

impl<'a> Validation<'a> {
    pub fn new(_job: Job<'a>, _schemas: &'a Schemas, _environment: &'a Environment, catalog: &'a Catalog) -> Self {
        Self { _catalog: catalog }
    }

    /// Whether there was a schema to check against. Runtime-only parts of `manifest` are not known yet.
    pub fn check(&self, _resource: &Resource, _manifest: &Node, _problems: &mut Vec<Diagnostic>) -> bool {
        false
    }

    /// What concerns the environment as a whole, such as each kind that had no schema.
    pub fn finish(&self) -> Vec<Diagnostic> {
        Vec::new()
    }
}
