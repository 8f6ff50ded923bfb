//! Orders the steps of a render and runs them in parallel.
//!
//! Is handed the project's files and the baseline, and returns text: it writes nothing. Results
//! are gathered in input order, so the number of threads never changes a byte.

mod baseline;
mod bundle;
mod catalog;
mod charts;
mod deferral;
mod environment;
mod evaluate;
mod facts;
mod file_name;
mod moves;
mod plan;
mod redaction;
mod rendering;
mod report;
mod schedule;
mod selection;
mod spelling;
mod unit;
mod validation;
mod values;
mod vcf_layout;
mod verdict;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rayon::prelude::*;

pub(crate) use baseline::{Baseline, FileRecord, Records, UnitId, parse_stored};
pub(crate) use evaluate::trace::{Read, Trace, Traces};
pub(crate) use rendering::{File, Health, Rendering, ResourceStatus, Status, Unit};
pub(crate) use report::Report;
pub(crate) use selection::{Selection, Shard};

use self::bundle::Bundle;
use self::environment::{EnvironmentResult, Reach};
use crate::diagnostic::{Diagnostic, Origin};
use crate::overlay::Templates;
use crate::project::Project;
use crate::source::{Source, Walk};
use crate::validate::Schemas;
use crate::ytt::Limits;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub selection: Selection,
    /// Write the values of Secrets that are not in a bundle, where they can be read.
    pub inline_secrets: bool,
    pub allow_empty: bool,
    /// Healthy units will be written even if others fail.
    pub keep_going: bool,
    /// The Helm releases that may change in any way.
    pub recreate: Vec<String>,
    pub no_cache: bool,
    pub helm_timeout: Option<Duration>,
    /// The output will be committed beside its sources.
    pub output_is_in_work_tree: bool,
    /// These sources were accepted before, so no rule about changes from the baseline applies to them.
    pub is_as_deployed: bool,
    /// More API versions for charts to find.
    pub api_versions: Vec<String>,
    /// The namespace of a release that names none.
    pub release_namespace: Option<String>,
    /// Fill [`Rendering::traces`].
    pub keeps_traces: bool,
    pub limits: Limits,
}

/// Counts bundles read and resources evaluated, for whoever shows a progress bar.
#[derive(Default)]
pub(crate) struct Progress {
    pub total: AtomicUsize,
    pub done: AtomicUsize,
}

/// All that one render reads.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub project: &'a Project,
    pub source: &'a dyn Source,
    pub baseline: Option<&'a Baseline<'a>>,
    pub options: &'a Options,
    pub progress: &'a Progress,
}

/// What the environments of one render share.
struct Shared<'a> {
    job: Job<'a>,
    /// By position in the project. A bundle that no selector can reach is never loaded.
    bundles: Vec<Option<Bundle>>,
    templates: Templates,
    schemas: Schemas,
    tools: charts::Tools,
}

impl Job<'_> {
    pub fn run(self) -> Rendering {
        let chosen = match self.options.selection.choose(self.project) {
            Ok(chosen) => chosen,
            Err(problems) => return Rendering::failed(problems),
        };
        let bundles = self.project.bundles.iter().map(|_| None).collect();
        let (templates, schemas, tools) = (Templates::default(), Schemas::default(), charts::Tools::new(self.options));
        let mut shared = Shared { job: self, bundles, templates, schemas, tools };
        let mut results: Vec<Option<EnvironmentResult>> = chosen.iter().map(|_| None).collect();
        // An environment gives no result while its chosen bundles turn out to depend on what is out of reach.
        for reach in [Reach::Chosen, Reach::AllBundles, Reach::AllCharts] {
            let unfinished = chosen.iter().zip(&results).filter(|(_, result)| result.is_none());
            shared.load(unfinished.flat_map(|(choice, _)| reach.bundles(choice)));
            results.par_iter_mut().zip(&chosen).filter(|(result, _)| result.is_none()).for_each(|(result, choice)| {
                *result = environment::render(&shared, choice, reach);
            });
        }
        rendering::gather(self, results.into_iter().flatten().collect())
    }
}

impl Shared<'_> {
    fn load<'p>(&mut self, positions: impl Iterator<Item = &'p usize>) {
        let wanted: rustc_hash::FxHashSet<usize> = positions.copied().collect();
        if wanted.is_empty() {
            return;
        }
        let (job, root) = (self.job, Walk::new(self.job.source));
        job.progress
            .total
            .fetch_add(wanted.iter().filter(|position| self.bundles[**position].is_none()).count(), Ordering::Relaxed);
        self.bundles.par_iter_mut().enumerate().for_each(|(position, bundle)| {
            if bundle.is_none() && wanted.contains(&position) {
                *bundle = Some(Bundle::load(job, &root, &job.project.bundles[position]));
                job.progress.done.fetch_add(1, Ordering::Relaxed);
            }
        });
    }
}

/// Starts the threads that a render runs on. Their stacks allow for deeply nested input.
pub(crate) fn thread_pool(threads: Option<usize>) -> Result<rayon::ThreadPool, Diagnostic> {
    const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 96 << 20 };
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_BYTES).build().map_err(|error| {
        Diagnostic::error("no-threads", Origin::NONE, format!("cannot start threads: {error}"))
            .with_hint("try a lower `--jobs`")
    })
}
