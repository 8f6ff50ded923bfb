//! Orders the steps of a render and runs them in parallel.
//!
//! Is handed the project's files and the baseline, and returns text: it writes nothing. Results
//! are gathered in input order, so the number of threads never changes a byte.

mod attempts;
mod baseline;
mod bundle;
mod catalog;
mod charts;
mod deferral;
mod draft;
mod environment;
mod evaluate;
mod facts;
mod file_name;
mod moves;
mod patience;
mod plan;
mod program;
mod reach;
mod rendering;
mod report;
mod schedule;
mod selection;
mod shelf;
mod spelling;
mod unit;
mod unused;
mod validation;
mod values;
mod vcf_layout;
mod verdict;
mod vocabulary;

use std::sync::atomic::AtomicUsize;
use std::time::Duration;

pub(crate) use baseline::{Baseline, FileRecord, Records, UnitId, parse_stored};
pub(crate) use evaluate::trace::{Read, Trace, Traces};
pub(crate) use rendering::{File, Health, Rendering, ResourceStatus, Status, Unit};
pub(crate) use report::Report;
pub(crate) use selection::{Selection, Shard};

use self::patience::Patience;
use self::shelf::Shelf;
use crate::diagnostic::{Diagnostic, Origin};
use crate::overlay::Templates;
use crate::project::Project;
use crate::source::Source;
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
    /// The process ends after this render, so freeing its memory would only take time.
    pub is_last: bool,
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
    bundles: Shelf,
    templates: Templates,
    schemas: Schemas,
    tools: charts::Tools,
    patience: Patience,
    /// Whether an environment may leave its memory behind.
    leaks: bool,
}

impl Job<'_> {
    pub fn run(self) -> Rendering {
        let chosen = match self.options.selection.choose(self.project) {
            Ok(chosen) => chosen,
            Err(problems) => return Rendering::failed(problems),
        };
        let mut shared = Shared {
            job: self,
            bundles: Shelf::new(self),
            templates: Templates::default(),
            schemas: Schemas::default(),
            tools: charts::Tools::new(self.options),
            patience: Patience::default(),
            leaks: self.options.is_last && chosen.len() <= rayon::current_num_threads(),
        };
        let results = attempts::render_all(&mut shared, &chosen);
        if self.options.is_last {
            std::mem::forget((shared.bundles, shared.templates));
        }
        let mut rendering = rendering::gather(self, results);
        if let Some(loss) = shared.patience.loss() {
            // Which units were done by then is a matter of chance.
            rendering.units.iter_mut().for_each(|unit| unit.health = Health::Failed);
            rendering.diagnostics.retain(|problem| problem.message() != loss.message());
            rendering.diagnostics.push(loss);
        }
        rendering
    }
}

/// Starts the threads that a render runs on. Their stacks allow for deeply nested input.
pub(crate) fn thread_pool(threads: Option<usize>) -> Result<rayon::ThreadPool, Diagnostic> {
    const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 96 << 20 };
    // The stacks of many cores could take all that `ulimit -v` allows, so they get a third of it.
    let affordable = rlimit::Resource::AS.get_soft().map_or(u64::MAX, |bytes| bytes / 3 / STACK_BYTES as u64).max(1);
    let cores = || std::thread::available_parallelism().map_or(1, |cores| affordable.min(cores.get() as u64) as usize);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or_else(cores)).stack_size(STACK_BYTES);
    pool.build().map_err(|error| {
        Diagnostic::error("no-threads", Origin::NONE, format!("cannot start threads: {error}"))
            .with_hint("try a lower `--jobs`; each thread takes address space, which `ulimit -v` limits")
    })
}
