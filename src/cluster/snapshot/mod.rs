//! Reads from a cluster just what a render needs, as the text of a snapshot.
//!
//! A chart's selectors show only once its own inputs are known, so rendering and fetching take turns
//! until a render asks for nothing new. The stored snapshot is never an input.

mod api;
mod cut;
mod layer;
mod needs;
mod record;
mod recorder;
mod schemas;
mod stored;

use std::collections::BTreeMap;

use futures::future::join_all;

use self::layer::Layer;
use self::needs::Needs;
use self::recorder::Recorder;
use super::client::block_on;
use crate::diagnostic::{Checked, Diagnostic, Origin};
use crate::project::Environment;
use crate::render::{Job, Options, Rendering};

pub(crate) use stored::Stored;

/// Charts cannot read each other's output, so real projects settle in a handful.
const MOST_ROUNDS: usize = 16;

/// What becomes of the values of the cluster's Secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SecretValues {
    Blank,
    Selected,
}

pub(crate) struct Snapshots {
    /// By the name of the environment.
    pub texts: BTreeMap<String, String>,
    /// The render that these facts give.
    pub rendering: Rendering,
    pub warnings: Vec<Diagnostic>,
}

/// The snapshot of each environment that `job` selects. No option puts a Secret's value into one.
pub(crate) fn take(job: Job) -> Checked<Snapshots> {
    block_on(settle(job, SecretValues::Blank))?
}

/// Renders with each cluster's present facts in place of its snapshot.
pub(crate) fn render_live(job: Job) -> Checked<Rendering> {
    let secrets = if job.options.inline_secrets { SecretValues::Selected } else { SecretValues::Blank };
    let Snapshots { mut rendering, warnings, .. } = block_on(settle(job, secrets))??;
    rendering.diagnostics.extend(warnings);
    Ok(rendering)
}

async fn settle(job: Job<'_>, secrets: SecretValues) -> Checked<Snapshots> {
    // What a chart makes of a cluster's secret is not to be kept on this disk, even encrypted.
    let no_cache = job.options.no_cache || secrets == SecretValues::Selected;
    let options = Options { keeps_traces: true, no_cache, ..job.options.clone() };
    let mut recorders: Vec<_> =
        job.project.environments.iter().map(|environment| Recorder::new(job.project, environment, secrets)).collect();
    // Knowing the cluster's version from the start saves each chart a run.
    for recorder in recorders.iter_mut().filter(|recorder| is_surely_rendered(job, recorder.environment)) {
        recorder.want([]);
    }
    for _ in 0..MOST_ROUNDS {
        gather(join_all(recorders.iter_mut().map(Recorder::fetch)).await)?;
        let texts = recorders
            .iter()
            .filter_map(|recorder| Some((recorder.environment.name.clone(), recorder.text()?)))
            .collect();
        let layer = Layer::new(job.source, job.project, &texts);
        let rendering = Job { source: &layer, options: &options, ..job }.run();
        for recorder in &mut recorders {
            let traces = rendering.traces.iter().find(|traces| traces.environment == recorder.environment.name);
            traces.map(Needs::in_stages).into_iter().for_each(|stages| recorder.want(stages));
        }
        if recorders.iter().all(Recorder::is_settled) {
            return Ok(Snapshots {
                texts,
                rendering,
                warnings: recorders.iter().flat_map(Recorder::warnings).collect(),
            });
        }
    }
    let message = format!("new selectors still appear after {MOST_ROUNDS} renders");
    Err(Diagnostic::error("unsettled-selectors", Origin::NONE, message)
        .with_hint("a chart writes a different selector each time; make its output stable")
        .into())
}

fn is_surely_rendered(job: Job, environment: &Environment) -> bool {
    let selection = &job.options.selection;
    selection.has_environment(&environment.name) && selection.bundles.is_empty() && selection.shard.is_none()
}

/// All values, or else all problems, each once.
fn gather<T, E: Into<Vec<Diagnostic>>>(results: impl IntoIterator<Item = Result<T, E>>) -> Checked<Vec<T>> {
    let (mut values, mut problems) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(more) => problems.extend(more.into()),
        }
    }
    problems.dedup();
    if problems.is_empty() { Ok(values) } else { Err(problems) }
}
