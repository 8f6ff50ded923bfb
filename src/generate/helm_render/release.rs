//! One release.

use crate::generate::charts::{ChartContext, HelmSettings, HelmTools};
use crate::generate::generator::Request;
use crate::helm::is_approved;
use crate::project::Environment;
use crate::resource::Resource;
use crate::units::Previous;
use crate::ytt::Limits;

pub(super) struct Release<'a> {
    pub request: &'a Request<'a>,
    pub resource: &'a Resource,
    pub charts: &'a ChartContext<'a>,
    pub tools: &'a HelmTools,
    pub settings: &'a HelmSettings<'a>,
    pub environment: &'a Environment,
}

impl<'a> Release<'a> {
    pub fn bundle(&self) -> &'a str {
        self.request.evaluation.context.catalog.unit_of(self.request.id).map_or("", |unit| &unit.about.name)
    }

    pub fn previous(&self) -> &'a Previous<'a> {
        self.request.evaluation.context.previous
    }

    pub fn limits(&self) -> &'a Limits {
        self.request.evaluation.context.limits
    }

    /// What the baseline's index records of its values, if anything.
    pub fn stored_fingerprint(&self) -> Option<Vec<&'a str>> {
        let identity = &self.resource.identity;
        let files = self.previous().made_for(identity).iter();
        let stored: Vec<_> = files.filter_map(|file| file.record.values_for(&identity.key())).collect();
        (!stored.is_empty()).then(|| stored.into_iter().flatten().map(String::as_str).collect())
    }

    /// By the flag, or by `text`, which is its `spec.recreate`.
    pub fn is_recreated(&self, text: &str) -> bool {
        self.settings.recreate.iter().any(|name| *name == self.resource.identity.name)
            || (!self.settings.is_as_deployed && is_approved(text, &self.stored_fingerprint().unwrap_or_default()))
    }
}
