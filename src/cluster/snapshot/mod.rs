//! Reads from a cluster just what a render needs, as the text of a snapshot.
//!
//! A chart's selectors show only once its own inputs are known, so rendering and fetching alternate
//! until a render asks for nothing new. The stored snapshot is never an input.

mod admission;
mod api;
mod cut;
mod failure;
mod layer;
mod needs;
mod record;
mod recorder;
mod schemas;
mod stored;

use std::collections::BTreeMap;

use futures::future::join_all;

use self::api::gather;
use self::layer::Layer;
use self::needs::Needs;
use self::record::SecretValues;
use self::recorder::Recorder;
use super::client::block_on;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::host::Host;
use crate::project::Environment;
use crate::render::{Job, Options, Rendering};

pub(crate) use stored::Stored;

/// A further round is needed only for selectors that the last one made appear, so real projects need a handful.
const MAX_ROUNDS: usize = 16;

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
    let chart_output = job.host.chart_output.clone().filter(|_| secrets != SecretValues::Selected);
    let host = Host { chart_output, ..job.host.clone() };
    let options = Options { keeps_traces: true, ..job.options.clone() };
    let mut recorders: Vec<_> =
        job.project.environments.iter().map(|environment| Recorder::new(job.project, environment, secrets)).collect();
    // Knowing the cluster's version from the start saves each chart a run.
    for recorder in recorders.iter_mut().filter(|recorder| is_surely_rendered(job, recorder.environment)) {
        recorder.want([]);
    }
    for _ in 0..MAX_ROUNDS {
        gather(join_all(recorders.iter_mut().map(Recorder::fetch)).await)?;
        let texts = recorders
            .iter()
            .filter_map(|recorder| Some((recorder.environment.name.clone(), recorder.text()?)))
            .collect();
        let layer = Layer::new(job.source, job.project, &texts);
        let rendering = Job { source: &layer, options: &options, host: &host, ..job }.run();
        for recorder in &mut recorders {
            let traces = rendering.traces.iter().find(|traces| traces.environment == recorder.environment.name);
            if let Some(traces) = traces {
                recorder.want(Needs::in_stages(traces));
                recorder.want_admission(traces);
            }
        }
        if recorders.iter().all(Recorder::is_settled) {
            return Ok(Snapshots {
                texts,
                rendering,
                warnings: recorders.iter().flat_map(Recorder::warnings).collect(),
            });
        }
    }
    let message = format!("new selectors still appear after {MAX_ROUNDS} renders");
    Err(Diagnostic::error(Code::UnsettledSelectors, Origin::NONE, message)
        .with_hint("a chart writes a different selector each time; make its output stable")
        .into())
}

fn is_surely_rendered(job: Job, environment: &Environment) -> bool {
    let selection = &job.options.selection;
    selection.has_environment(&environment.name) && selection.bundles.is_empty() && selection.shard.is_none()
}
