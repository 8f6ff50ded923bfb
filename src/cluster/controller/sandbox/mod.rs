//! Runs templates in child processes, under memory and time limits.
//!
//! Starlark's own limits are checked only between steps, and one step can exhaust a machine.

mod jobs;
mod process;
mod worker;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};

pub(super) use jobs::{Input, Inspect, Job, Resolved, Transform};
pub(crate) use worker::{TemplateLimits, serve_templates};

use self::process::Process;
use self::worker::Request;
use super::key::Key;
use super::lock::locked;
use super::outcome::{Outcome, State, Step};

const PROCESSES: usize = 4;
/// One is left for the other Overlays.
const PROCESSES_PER_OVERLAY: usize = PROCESSES - 1;
/// Starting a process takes longer than most templates, so one waits this long for another target of its Overlay.
const IDLE_TIME: Duration = Duration::from_secs(1);

pub(super) struct Sandbox {
    limits: TemplateLimits,
    processes: Semaphore,
    /// The Overlays whose templates run or wait.
    per_overlay: Mutex<HashMap<Key, Weak<Share>>>,
    /// The oldest first. With those at work, they are no more than [`PROCESSES`].
    idle: Arc<Mutex<Vec<Idle>>>,
}

/// A process never serves two Overlays, so what one template leaves in it cannot reach another's values.
struct Idle {
    overlay: Key,
    process: Process,
    since: Instant,
}

/// The processes that one Overlay may have. It gets one until a run has succeeded, so that a template which only ever
/// reaches its time limit holds up no others, however many targets it has.
struct Share {
    processes: Semaphore,
    widened: Once,
}

impl Sandbox {
    pub fn new(limits: TemplateLimits) -> Self {
        Self { limits, processes: Semaphore::new(PROCESSES), per_overlay: Mutex::default(), idle: Arc::default() }
    }

    pub async fn run<J: Job>(&self, overlay: &Key, job: J) -> Step<J::Output> {
        let share = self.share_of(overlay);
        let _permits = (share.processes.acquire().await, self.processes.acquire().await);
        let TemplateLimits { mebibytes, seconds } = self.limits;
        let failed = |cause: &str| Outcome::invalid(format!("Failed to apply overlay: the template {cause}"));
        let request = Request { limits: self.limits, work: job.into_work() };
        let (limit, start) = (Duration::from_secs(seconds.into()), Instant::now());
        let (process, answer) = timeout(limit, self.ask(overlay, request))
            .await
            .map_err(|_| failed(&format!("ran for more than {seconds} s")))?
            .map_err(|error| Outcome::new(State::Interrupted, format!("Cannot run a template's process: {error}")))?;
        match serde_json::from_slice::<Result<J::Output, String>>(&answer) {
            Ok(Ok(output)) => {
                share.widened.call_once(|| share.processes.add_permits(PROCESSES_PER_OVERLAY - 1));
                // A slow template would have no time for a second attempt if its process ended.
                if start.elapsed() < limit / 10 {
                    self.keep_idle(overlay, process);
                }
                Ok(output)
            }
            Ok(Err(message)) => Err(Outcome::invalid(message)),
            Err(_) if answer.is_empty() => Err(failed(&format!("was stopped; it may use {mebibytes} MiB of memory"))),
            Err(_) => Err(failed("gives a result that is too large or too deeply nested")),
        }
    }

    async fn ask(&self, overlay: &Key, request: Request) -> io::Result<(Process, Vec<u8>)> {
        let request = serde_json::to_vec(&request)?;
        // Its earlier runs count towards a process's limits, so one that ends says nothing about this run.
        if let Some(mut process) = self.take_idle(overlay)
            && let Ok(answer) = process.ask(&request).await
            && !answer.is_empty()
        {
            return Ok((process, answer));
        }
        let mut process = Process::start()?;
        let answer = process.ask(&request).await?;
        Ok((process, answer))
    }

    /// Also ends the idle processes for which there is no room beside the caller's.
    fn take_idle(&self, overlay: &Key) -> Option<Process> {
        let mut idle = locked(&self.idle);
        let own = idle.iter().rposition(|idle| idle.overlay == *overlay).map(|position| idle.remove(position).process);
        let excess = idle.len().saturating_sub(self.processes.available_permits());
        idle.drain(..excess);
        own
    }

    fn keep_idle(&self, overlay: &Key, process: Process) {
        locked(&self.idle).push(Idle { overlay: overlay.clone(), process, since: Instant::now() });
        let idle = self.idle.clone();
        tokio::spawn(async move {
            sleep(IDLE_TIME).await;
            locked(&idle).retain(|idle| idle.since.elapsed() < IDLE_TIME);
        });
    }

    fn share_of(&self, overlay: &Key) -> Arc<Share> {
        let mut per_overlay = locked(&self.per_overlay);
        per_overlay.retain(|_, share| share.strong_count() > 0);
        let share = per_overlay.get(overlay).and_then(Weak::upgrade);
        let share = share.unwrap_or_else(|| Arc::new(Share { processes: Semaphore::new(1), widened: Once::new() }));
        per_overlay.insert(overlay.clone(), Arc::downgrade(&share));
        share
    }
}
