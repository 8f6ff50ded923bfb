//! One release.

use crate::generate::charts::{ChartContext, HelmSettings, HelmTools};
use crate::generate::generator::Request;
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

    pub fn is_recreated(&self) -> bool {
        self.settings.recreate.iter().any(|name| *name == self.resource.identity.name)
    }
}
