//! One release, and what it shares with the others.

use crate::diagnostic::{Diagnostic, Origin};
use crate::fetch::Sources;
use crate::generate::generator::Request;
use crate::helm::{Charts, Engine, Expressions, Helm};
use crate::memo::Memo;
use crate::project::Environment;
use crate::resource::Resource;
use crate::source::Source;
use crate::units::Previous;
use crate::ytt::Limits;

/// What the releases of all environments share.
pub(crate) struct HelmTools {
    pub helm: Helm,
    pub charts: Charts,
    pub(super) expressions: Expressions,
    /// The last commit that touched each path.
    pub(super) commits: Memo<String, Result<String, String>>,
}

impl HelmTools {
    pub fn new(helm: Helm) -> Self {
        let (charts, expressions, commits) = Default::default();
        Self { helm, charts, expressions, commits }
    }
}

/// The options of a render that bear on releases.
pub(crate) struct HelmSettings<'a> {
    pub source: &'a dyn Source,
    pub sources: &'a Sources<'a>,
    /// Where the project is declared.
    pub project: Origin,
    pub limits: &'a crate::limits::Limits,
    /// The releases that may change in any way.
    pub recreate: &'a [String],
    /// More API versions for charts to find.
    pub api_versions: &'a [String],
    /// No rule about changes from the baseline applies.
    pub is_as_deployed: bool,
    pub inline_secrets: bool,
    pub output_is_in_work_tree: bool,
    /// Whether the final values are recorded, for `explain`.
    pub keeps_values: bool,
    /// Whether each field gets its template line, and the values behind it.
    pub traces: bool,
}

pub(super) struct Release<'a> {
    pub request: &'a Request<'a>,
    pub resource: &'a Resource,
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

    /// With a warning if the environment leaves the choice to the machine.
    pub fn engine(&self) -> (Engine, Option<Diagnostic>) {
        self.tools.helm.engine(self.environment.helm, self.settings.project)
    }
}
