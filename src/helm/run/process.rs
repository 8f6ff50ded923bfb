//! The user's helm binary.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use super::Engine;
use crate::activity;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::helm::engine::Dialect;
use crate::host::{Host, cache_key};
use crate::project::HelmEngine;

/// Far above any chart's output.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

pub(crate) struct Helm {
    pub host: Host,
    deadline: Duration,
    found: OnceLock<Result<Binary, Diagnostic>>,
}

pub(super) struct Binary {
    path: PathBuf,
    pub version: String,
}

impl Binary {
    /// Whether it has `--skip-schema-validation`.
    pub fn can_skip_schemas(&self) -> bool {
        let mut numbers =
            self.version.trim_start_matches('v').split('.').map(|number| number.parse::<u32>().unwrap_or(0));
        (numbers.next(), numbers.next()) >= (Some(3), Some(16))
    }
}

impl Helm {
    /// Looks for helm only when it is first needed.
    pub fn new(host: Host, deadline: Duration) -> Self {
        Self { host, deadline, found: OnceLock::new() }
    }

    /// The engine for an environment's `helm`. Left unset, it follows the helm that rendered the project so far.
    /// `project` is where a warning about that points.
    pub fn engine(&self, setting: Option<HelmEngine>, project: Origin) -> (Engine, Option<Diagnostic>) {
        let built_in = |dialect| Engine { dialect, is_binary: false };
        let on_path = || self.binary().map(|binary| binary.version.starts_with("v3."));
        let warn = |message: &str| {
            let hint = "set `helm: 3` or `helm: 4` under `defaults`, so that every machine gives the same output";
            Some(Diagnostic::warning(Code::HelmVersion, project, message).with_hint(hint))
        };
        match setting {
            Some(HelmEngine::Three) => (built_in(Dialect::Helm3), None),
            Some(HelmEngine::Four) => (built_in(Dialect::Helm4), None),
            Some(HelmEngine::Binary) => {
                let dialect = if on_path() == Ok(true) { Dialect::Helm3 } else { Dialect::Helm4 };
                (Engine { dialect, is_binary: true }, None)
            }
            None => match on_path() {
                Ok(true) => {
                    (built_in(Dialect::Helm3), warn("charts render as in Helm 3, since that is the `helm` on PATH"))
                }
                Err(problem) if !problem.is(Code::HelmMissing) => (
                    built_in(Dialect::Helm4),
                    warn("charts render as in Helm 4, since the `helm` on PATH gives no version"),
                ),
                _ => (built_in(Dialect::Helm4), None),
            },
        }
    }

    pub(super) fn binary(&self) -> Result<&Binary, Diagnostic> {
        self.found.get_or_init(|| self.find()).as_ref().map_err(Clone::clone)
    }

    /// The version is remembered by the file's size and time, so that a warm run starts no process.
    fn find(&self) -> Result<Binary, Diagnostic> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        // A relative entry would let the repository being rendered supply the program.
        let mut candidates = std::env::split_paths(&path)
            .filter(|directory| directory.is_absolute())
            .map(|directory| directory.join("helm"));
        let Some((path, file)) =
            candidates.find_map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| (path, file)))
        else {
            return Err(Diagnostic::error(Code::HelmMissing, Origin::NONE, "this needs `helm`, which is not on PATH")
                .with_hint("install Helm 3 or 4 (https://helm.sh/docs/intro/install/), or use the built-in engine with `helm: 4`"));
        };
        let stamp = format!("helm {:?} {} {:?}", path.canonicalize().ok(), file.len(), file.modified().ok());
        let key = cache_key([stamp.as_bytes()]);
        let printed = match self.host.cached(&key) {
            Some(remembered) => remembered,
            None => run(isolated_command(&path).args(["version", "--short"]), Vec::new(), self.deadline)
                .inspect(|printed| self.host.keep(&key, printed))?,
        };
        Ok(Binary { path, version: String::from_utf8_lossy(&printed).trim().to_owned() })
    }

    pub(super) fn template(&self, arguments: &[String], chart: &Path, values: &str) -> Result<Vec<u8>, Diagnostic> {
        let mut command = isolated_command(&self.binary()?.path);
        command.arg("template").args(arguments).arg(chart);
        command
            .envs(["HELM_PLUGINS", "HELM_REGISTRY_CONFIG"].map(|variable| (variable, chart.with_file_name("nothing"))));
        run(&mut command, values.into(), self.deadline)
    }
}

/// A helm that sees nothing of the user's cluster, plugins, credentials or time zone, and needs no home.
fn isolated_command(helm: &Path) -> Command {
    let mut command = Command::new(helm);
    // With debugging on, helm prints values and half-rendered manifests.
    command.env_remove("HELM_DEBUG").env_remove("HELM_NAMESPACE").env_remove("HELM_KUBECONTEXT");
    command.env("KUBECONFIG", "/dev/null").env("TZ", "UTC");
    // At Go's default setting, garbage collection takes a sixth of a helm call.
    command.env("GOGC", std::env::var_os("GOGC").unwrap_or_else(|| "400".into()));
    command.envs(["HELM_PLUGINS", "HELM_REGISTRY_CONFIG"].map(|variable| (variable, "/nonexistent/parbake")));
    command
}

fn failure(message: String, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::HelmFailed, Origin::NONE, message).with_hint(hint)
}

/// Returns stdout. The threads are never joined: a child of a killed helm could hold their pipes open.
fn run(command: &mut Command, input: Vec<u8>, deadline: Duration) -> Result<Vec<u8>, Diagnostic> {
    let started = Instant::now();
    let cannot_start = |error| failure(format!("cannot start helm: {error}"), "check that `helm version` works");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(cannot_start)?;
    let stdin = child.stdin.take();
    // Helm closes its end early when it fails, and then its message is what matters.
    std::thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(&input))).map_err(cannot_start)?;
    let pipes = [drain(child.stdout.take()).map_err(cannot_start)?, drain(child.stderr.take()).map_err(cannot_start)?];
    let ([stdout, stderr], status) = activity::with_child(child.id(), || {
        let printed = pipes.map(|pipe| pipe.recv_timeout(deadline.saturating_sub(started.elapsed())).ok());
        loop {
            match child.try_wait() {
                Ok(None) if started.elapsed() < deadline => std::thread::sleep(Duration::from_micros(200)),
                finished => break (printed, finished),
            }
        }
    });
    let status = status.map_err(cannot_start)?;
    let (Some(status), Some(stdout), Some(stderr)) = (status, stdout, stderr) else {
        let _ = child.kill().and_then(|()| child.wait());
        let message = format!("helm was ended at the time limit of {} s", deadline.as_secs());
        return Err(Diagnostic::error(Code::HelmTimeout, Origin::NONE, message)
            .with_hint("if the chart needs longer, raise `--helm-timeout`"));
    };
    if stdout.len() as u64 >= MAX_OUTPUT_BYTES {
        return Err(failure(
            format!("helm's output is over the limit of {} MiB", MAX_OUTPUT_BYTES >> 20),
            "look for a loop in the chart",
        ));
    }
    if status.success() {
        return Ok(stdout);
    }
    let stderr = String::from_utf8_lossy(&stderr);
    let from_error = stderr.find("Error: ").map_or(&*stderr, |start| &stderr[start + "Error: ".len()..]);
    let lines: Vec<_> =
        from_error.lines().filter(|line| !line.is_empty() && !line.contains("--debug")).take(30).collect();
    let said = if lines.is_empty() { status.to_string() } else { lines.join("\n") };
    Err(failure(format!("helm failed: {said}"), "correct the release's values or the chart"))
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> std::io::Result<mpsc::Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut content = Vec::new();
        // A pipe that cannot be read to its end sends nothing, so a part is never taken for the whole.
        pipe?.take(MAX_OUTPUT_BYTES).read_to_end(&mut content).ok()?;
        sender.send(content).ok()
    })?;
    Ok(receiver)
}
