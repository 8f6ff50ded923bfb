//! Runs templates in a child process each, under memory and time limits.
//!
//! Starlark's own limits are checked only between steps, and one step can exhaust a machine.

mod jobs;
mod worker;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::Semaphore;

pub(super) use jobs::{Input, Inspect, Job, Resolved, Transform};
pub(crate) use worker::{TemplateLimits, serve_template};

use self::worker::Request;
use super::key::Key;
use super::lock::locked;
use super::outcome::{Outcome, State, Step};

const PROCESSES: usize = 4;
/// More than an API server accepts.
const LARGEST_ANSWER: u64 = 4 << 20;

pub(super) struct Sandbox {
    limits: TemplateLimits,
    processes: Semaphore,
    /// Each Overlay gets one process at a time, however many targets it has.
    per_overlay: Mutex<HashMap<Key, Weak<Semaphore>>>,
}

impl Sandbox {
    pub fn new(limits: TemplateLimits) -> Self {
        Self { limits, processes: Semaphore::new(PROCESSES), per_overlay: Mutex::default() }
    }

    pub async fn run<J: Job>(&self, overlay: &Key, job: J) -> Step<J::Output> {
        let semaphore = self.semaphore_of(overlay);
        let _permits = (semaphore.acquire().await, self.processes.acquire().await);
        let TemplateLimits { mebibytes, seconds } = self.limits;
        let failed = |cause: &str| Outcome::invalid(format!("Failed to apply overlay: the template {cause}"));
        let request = Request { limits: self.limits, work: job.into_work() };
        let answer = tokio::time::timeout(Duration::from_secs(seconds.into()), ask_child(request))
            .await
            .map_err(|_| failed(&format!("ran for more than {seconds} s")))?
            .map_err(|error| Outcome::new(State::Interrupted, format!("Cannot run a template's process: {error}")))?;
        match serde_json::from_slice::<Result<J::Output, String>>(&answer) {
            Ok(result) => result.map_err(Outcome::invalid),
            Err(_) if answer.is_empty() => Err(failed(&format!("was stopped; it may use {mebibytes} MiB of memory"))),
            Err(_) => Err(failed("gives a result that is too large or too deeply nested")),
        }
    }

    fn semaphore_of(&self, overlay: &Key) -> Arc<Semaphore> {
        let mut per_overlay = locked(&self.per_overlay);
        per_overlay.retain(|_, semaphore| semaphore.strong_count() > 0);
        let semaphore = per_overlay.get(overlay).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(Semaphore::new(1)));
        per_overlay.insert(overlay.clone(), Arc::downgrade(&semaphore));
        semaphore
    }
}

/// The child has no environment, and its stderr, where a crash could show a value, goes nowhere.
async fn ask_child(request: Request) -> std::io::Result<Vec<u8>> {
    let mut child = Command::new(own_program()?)
        .args(["--jobs=1", "controller", "run-template"])
        .env_clear()
        // The allocator reserves memory in large steps, inside which no limit applies.
        .env("MIMALLOC_ARENA_RESERVE", "32MiB")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let mut answer = Vec::new();
    if let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) {
        input.write_all(&serde_json::to_vec(&request)?).await?;
        drop(input);
        output.take(LARGEST_ANSWER).read_to_end(&mut answer).await?;
    }
    child.kill().await?;
    Ok(answer)
}

fn own_program() -> std::io::Result<PathBuf> {
    // This link still leads to the running version when the file has been replaced.
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { std::env::current_exe() }
}
