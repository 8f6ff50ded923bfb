//! Validation for each cluster of an environment: a CRD or an admission policy holds only where it is applied.

use std::collections::BTreeMap;

use super::job::Shared;
use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::project::Environment;
use crate::validate::{Checker, SchemaSources};

pub(super) struct Checkers<'a> {
    own: Checker<'a>,
    others: BTreeMap<&'a str, Checker<'a>>,
}

impl<'a> Checkers<'a> {
    pub fn new(shared: &'a Shared, environment: &'a Environment, catalog: &'a Catalog) -> Self {
        let checker = |cluster: &'a str| {
            Checker::new(SchemaSources {
                environment,
                source: shared.job.source,
                schemas: &shared.schemas,
                facts: catalog.facts().collect(),
                everything: Box::new(move || catalog.resources_in(cluster).collect()),
                kinds: Box::new(|| catalog.kinds()),
            })
        };
        let mut others = BTreeMap::new();
        for unit in catalog.units().iter().filter(|unit| unit.about.is_chosen && !unit.about.cluster.is_empty()) {
            others.entry(&*unit.about.cluster).or_insert_with_key(|cluster| checker(cluster));
        }
        Self { own: checker(""), others }
    }

    pub fn of(&self, cluster: &str) -> &Checker<'a> {
        self.others.get(cluster).unwrap_or(&self.own)
    }

    /// A kind without a schema is reported for the first cluster only.
    pub fn finish(&self) -> Vec<Diagnostic> {
        let mut warnings = self.own.finish();
        for warning in self.others.values().flat_map(Checker::finish) {
            if !warnings.iter().any(|known| known.message() == warning.message()) {
                warnings.push(warning);
            }
        }
        warnings
    }
}
