//! One release, and what it shares with the others.

use std::sync::{Arc, OnceLock};

use crate::catalog::View;
use crate::diagnostic::Diagnostic;
use crate::generate::generator::Request;
use crate::helm::{Charts, Cluster, Expressions, Helm};
use crate::memo::Memo;
use crate::project::Environment;
use crate::resource::{ClusterFacts, Kinds, Resource};
use crate::source::Source;
use crate::units::Previous;
use crate::validate::ValuesSchema;
use crate::ytt::Limits;

/// For an environment with no `kubeVersion`: helm's own default differs between its versions.
const DEFAULT_KUBE_VERSION: &str = "1.34.0";

/// What the releases of all environments share.
pub(crate) struct HelmTools {
    pub(super) helm: Helm,
    pub(super) charts: Charts,
    pub(super) expressions: Expressions,
    /// By the address of the schema, which lives as long as `charts`.
    pub(super) schemas: Memo<usize, Result<Arc<ValuesSchema>, Diagnostic>>,
    /// The last commit that touched each path.
    pub(super) commits: Memo<String, Result<String, String>>,
}

impl HelmTools {
    pub fn new(helm: Helm) -> Self {
        let (charts, expressions, schemas, commits) = Default::default();
        Self { helm, charts, expressions, schemas, commits }
    }
}

/// The options of a render that bear on releases.
pub(crate) struct HelmSettings<'a> {
    pub source: &'a dyn Source,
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
}

pub(super) struct Release<'a> {
    pub request: &'a Request<'a>,
    pub resource: &'a Resource,
    pub tools: &'a HelmTools,
    pub settings: &'a HelmSettings<'a>,
    pub environment: &'a Environment,
    pub cluster: &'a OnceLock<Cluster>,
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

    /// It leaves out generated CRDs, so that it is the same in every round.
    pub fn cluster(&self) -> &'a Cluster {
        self.cluster.get_or_init(|| {
            let authored = || self.request.evaluation.context.catalog.resources(View::Authored);
            let recorded = ClusterFacts::find(authored()).ok().and_then(|facts| facts.kube_version);
            let recorded = recorded.as_ref().map(|version| version.0.trim_start_matches('v'));
            let version = self.environment.kube_version.as_deref().or(recorded).unwrap_or(DEFAULT_KUBE_VERSION);
            // Helm 3 drops a vendor's suffix and Helm 4 keeps it; a chart must see the same in both.
            let numbers = version.split(['-', '+']).next().unwrap_or_default().split('.').chain(["0"]);
            let kube_version = numbers.take(3).collect::<Vec<_>>().join(".");
            let mut api_versions = Kinds::new(authored()).api_versions(Some(&kube_version));
            api_versions.extend(self.settings.api_versions.iter().cloned());
            api_versions.sort_unstable();
            api_versions.dedup();
            Cluster { kube_version, api_versions }
        })
    }
}
