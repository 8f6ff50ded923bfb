//! What all generators that render a chart share: the charts, the engine, and the cluster as a chart sees it.

mod capabilities;
mod schemas;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub(super) use schemas::check_schemas;

use self::capabilities::{Cluster, Further};
use super::crds::{Crds, kinds_defined_by};
use super::generator::Request;
use super::kustomize_chart::reproducibly;
use super::kustomize_host::KustomizeHost;
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Diagnostic, Origin};
use crate::fetch::Sources;
use crate::helm::engine::{Capabilities, Dialect};
use crate::helm::{Charts, Engine, Expressions, Helm};
use crate::memo::Memo;
use crate::project::Environment;
use crate::resource::Resource;
use crate::source::Source;

/// What the releases of all environments share.
pub(crate) struct HelmTools {
    pub helm: Helm,
    pub charts: Charts,
    pub(super) expressions: Expressions,
    /// The last commit that touched each path.
    pub(super) commits: Memo<String, Result<String, String>>,
}

impl HelmTools {
    pub fn new(helm: Helm, charts: Charts) -> Self {
        let (expressions, commits) = Default::default();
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

/// For the releases of one environment.
pub(crate) struct ChartContext<'a> {
    pub(super) tools: &'a HelmTools,
    pub(super) settings: HelmSettings<'a>,
    pub(super) environment: &'a Environment,
    cluster: OnceLock<Cluster>,
    /// By cluster.
    further: Memo<String, Arc<Further>>,
}

impl<'a> ChartContext<'a> {
    pub fn new(tools: &'a HelmTools, settings: HelmSettings<'a>, environment: &'a Environment) -> Self {
        Self { tools, settings, environment, cluster: OnceLock::new(), further: Memo::default() }
    }

    /// With a warning if the environment leaves the choice to the machine.
    pub(super) fn engine(&self) -> (Engine, Option<Diagnostic>) {
        self.tools.helm.engine(self.environment.helm, self.settings.project)
    }

    /// For a kustomize build of `files`. `dialect` may refuse its `helmCharts`.
    pub(super) fn kustomize_host<'h>(
        &'h self,
        files: &'h dyn Source,
        dialect: &'h (dyn Fn(Origin) -> Result<Dialect, Diagnostic> + Sync),
    ) -> KustomizeHost<'h> {
        KustomizeHost {
            files,
            sources: self.settings.sources,
            charts: &self.tools.charts,
            dialect,
            kube_version: self.environment.kube_version.as_deref().unwrap_or_default(),
            api_versions: self.settings.api_versions,
            limits: self.settings.limits,
            run: &reproducibly,
        }
    }

    fn cluster(&self, catalog: &Catalog) -> &Cluster {
        self.cluster.get_or_init(|| Cluster::new(catalog, self.environment, self.settings.api_versions))
    }

    fn further(&self, catalog: &Catalog, crds: &Crds, id: ObjectId) -> Arc<Further> {
        let cluster = crds.cluster_of(id);
        self.further.get(cluster.to_owned(), || Arc::new(self.cluster(catalog).further(crds, cluster)))
    }

    /// Whether what the facts lack is known not to be in the cluster.
    pub(super) fn has_snapshot(&self, catalog: &Catalog) -> bool {
        self.cluster(catalog).is_recorded
    }

    /// Those that no release can change.
    pub(super) fn fixed_capabilities(&self, catalog: &Catalog) -> &Capabilities {
        &self.cluster(catalog).fixed
    }

    /// Calls `expand` with what this release sees. `preview` gives its objects, if its own CRDs are not known yet.
    pub(super) fn with_capabilities<T>(
        &self,
        request: &Request,
        preview: impl FnOnce() -> Vec<Resource>,
        expand: impl FnOnce(&Capabilities) -> T,
    ) -> T {
        let catalog = request.evaluation.context.catalog;
        let fixed = self.fixed_capabilities(catalog);
        let Some(crds) = request.crds else { return expand(fixed) };
        let own = crds.shipped_by(request.id).map_or_else(|| kinds_defined_by(&preview()), <[_]>::to_vec);
        expand(&self.further(catalog, crds, request.id).added_to(fixed, &own))
    }

    /// Whether the release would now find one of the APIs that it `missed`.
    pub(super) fn finds_in(&self, crds: &Crds, catalog: &Catalog, id: ObjectId, missed: &BTreeSet<String>) -> bool {
        self.further(catalog, crds, id).answers(missed, crds.shipped_by(id).unwrap_or_default())
    }
}
