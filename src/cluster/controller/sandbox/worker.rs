//! The child's side: limits itself, and answers each job that it is sent.

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::super::outcome::describe;
use super::jobs::{Job, Work};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::ytt::Limits;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TemplateLimits {
    pub mebibytes: u32,
    pub seconds: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub limits: TemplateLimits,
    pub work: Work,
}

/// Gives `reply` a line for each line of `input`.
pub(crate) fn serve_templates(
    input: impl io::BufRead,
    reply: impl Fn(&str) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    for (position, line) in input.lines().enumerate() {
        let answer = line.and_then(|line| answer(line, position == 0)).map_err(|error| {
            Diagnostic::error(Code::InvalidRequest, Origin::NONE, format!("cannot run a template: {}", error.kind()))
                .with_hint("only `parbake controller run` uses this command")
        })?;
        reply(&(answer + "\n"))?;
    }
    Ok(())
}

fn answer(line: String, is_first: bool) -> io::Result<String> {
    let Request { limits, work } = serde_json::from_str(&line)?;
    drop(line);
    let bytes = u64::from(limits.mebibytes) << 20;
    if is_first {
        confine(bytes, limits.seconds.into())?;
    }
    // The interpreter's own limit comes first where it can, since it names the line.
    let heap_bytes = usize::try_from(bytes / 2).unwrap_or(usize::MAX);
    let limits = Limits { heap_bytes, time: Duration::from_secs(limits.seconds.into()), ..Limits::default() };
    match work {
        Work::Inspect(job) => perform(job, &limits),
        Work::Transform(job) => perform(job, &limits),
    }
}

fn perform(job: impl Job, limits: &Limits) -> io::Result<String> {
    Ok(serde_json::to_string(&job.perform(limits).map_err(|problems| describe(&problems)))?)
}

#[cfg(target_os = "linux")]
fn confine(bytes: u64, seconds: u64) -> io::Result<()> {
    use rlimit::Resource;

    let lower = |resource: Resource, most: u64| {
        let most = most.min(resource.get_hard()?);
        resource.set(most, most)
    };
    // Thread stacks count as data although they are hardly touched, so the limit goes on top of what is mapped now.
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmData:")?.split_whitespace().next());
    let mapped = kibibytes.and_then(|number| number.parse::<u64>().ok()).ok_or(io::ErrorKind::InvalidData)? << 10;
    lower(Resource::DATA, mapped + bytes)?;
    // For when the controller is killed, and cannot stop its child.
    lower(Resource::CPU, seconds + 1)?;
    // A core file would hold secrets.
    lower(Resource::CORE, 0)
}

/// Elsewhere there are the interpreter's limits and the controller's deadline.
#[cfg(not(target_os = "linux"))]
fn confine(_bytes: u64, _seconds: u64) -> io::Result<()> {
    Ok(())
}
