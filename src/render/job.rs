//! All that one render is handed.

use std::sync::Arc;

use super::selection::Selection;
use crate::fetch::{Fetcher, Update};
use crate::helm::KeptCharts;
use crate::host::Host;
use crate::limits::Limits;
use crate::load::BundleCache;
use crate::overlay::Templates;
use crate::overrun::OverrunBudget;
use crate::progress::Progress;
use crate::project::Project;
use crate::source::Source;
use crate::units::Baseline;
use crate::validate::Schemas;
use crate::ytt;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub selection: Selection,
    /// Write the values of Secrets that are not in a bundle, where they can be read.
    pub inline_secrets: bool,
    pub allow_empty: bool,
    /// Every warning that is not accepted fails the run, whatever the environments say.
    pub denies_warnings: bool,
    /// Healthy units will be written even if others fail.
    pub keep_going: bool,
    /// The Helm releases that may change in any way.
    pub recreate: Vec<String>,
    /// The output will be committed beside its sources.
    pub output_is_in_work_tree: bool,
    /// These sources were accepted before, so no rule about changes from the baseline applies to them.
    pub is_as_deployed: bool,
    /// The params that the command itself uses, so that no template has to.
    pub used_params: &'static [&'static str],
    /// More API versions for charts to find.
    pub api_versions: Vec<String>,
    /// The namespace of a release that names none.
    pub release_namespace: Option<String>,
    /// Keep how each resource came to be, for `explain`, `graph` and `snapshot`.
    pub keeps_traces: bool,
    /// The process ends after this render, so freeing its memory would only take time.
    pub is_last: bool,
    /// For a command that renders more than once.
    pub kept_charts: Option<Arc<KeptCharts>>,
    pub update: Update,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub project: &'a Project,
    pub source: &'a dyn Source,
    pub baseline: Option<&'a Baseline<'a>>,
    pub options: &'a Options,
    pub host: &'a Host,
    pub fetcher: &'a Fetcher,
    pub progress: &'a Progress,
}

/// What the environments of one render share.
pub(super) struct Shared<'a> {
    pub job: Job<'a>,
    pub bundles: BundleCache<'a>,
    pub templates: Templates,
    pub template_limits: &'a ytt::Limits,
    pub schemas: Schemas,
    pub budget: &'a OverrunBudget,
    /// Whether an environment may skip freeing its memory.
    pub may_leak: bool,
}
