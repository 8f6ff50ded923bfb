//! The built-in kustomize as each environment of a render has it.

use std::sync::Arc;

use super::job::Job;
use crate::fetch::Sources;
use crate::generate::{HelmTools, KustomizeHost, reproducibly};
use crate::kustomize::{Cache, Engine, Options, Order, Restriction};
use crate::memo::Memo;
use crate::project::{Environment, HelmEngine};

pub(super) struct Kustomizations<'a> {
    job: Job<'a>,
    sources: &'a Sources<'a>,
    helm: &'a HelmTools,
    /// Environments share their bases if they render charts alike.
    caches: Memo<(Option<HelmEngine>, Option<String>), Arc<Cache>>,
}

impl<'a> Kustomizations<'a> {
    pub fn new(job: Job<'a>, sources: &'a Sources<'a>, helm: &'a HelmTools) -> Self {
        Self { job, sources, helm, caches: Memo::default() }
    }

    pub fn with_engine<T>(&self, environment: &Environment, work: impl FnOnce(&Engine) -> T) -> T {
        let Self { job, sources, helm, .. } = *self;
        let host = KustomizeHost {
            files: job.source,
            sources,
            charts: &helm.charts,
            dialect: &|origin| Ok(helm.helm.engine(environment.helm, origin).0.dialect),
            kube_version: environment.kube_version.as_deref().unwrap_or_default(),
            api_versions: &job.options.api_versions,
            limits: &job.options.limits,
            run: &reproducibly,
        };
        let cache = self.caches.get((environment.helm, environment.kube_version.clone()), Arc::default);
        let traces = job.options.keeps_traces;
        let options = Options {
            restriction: Restriction::None,
            order: Order::Input,
            traces,
            is_parallel: true,
            ..Options::default()
        };
        work(&Engine { source: job.source, host: &host, cache: &cache, options })
    }
}
