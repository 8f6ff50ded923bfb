//! A scratch project, the program under test, and builders for common resources.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use base64::Engine;
use serde::Deserialize;
pub use serde_json::{Value, json};
use tempfile::TempDir;

/// A password that no output, log or message may show.
pub const CANARY: &str = "hunter-7f3a-CANARY";

pub fn base64(text: &str) -> String {
    base64::engine::general_purpose::STANDARD.encode(text)
}

/// With a byte order mark, as Windows PowerShell writes it.
pub fn utf16(text: &str) -> Vec<u8> {
    "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
pub fn assert_no_leak(text: &str) {
    assert!(
        !text.to_lowercase().contains(&CANARY.to_lowercase()) && !text.contains(&base64(CANARY)),
        "a secret leaked:\n{text}"
    );
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "expected `{phrase}` in:\n{text}");
    }
}

/// The path of a real tool. Without it the test is skipped by name, or fails in CI.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).map(|directory| directory.join(name)).find(|file| file.is_file());
    if found.is_none() {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        assert!(std::env::var_os("CI").is_none(), "{test} needs `{name}` on PATH; scripts/test installs it");
        // Straight to stderr, which the test harness does not capture.
        std::io::stderr().write_all(format!("SKIPPED {test}: `{name}` is not on PATH\n").as_bytes()).unwrap();
    }
    found
}

/// `metadata` is the inside of a flow map; `body` follows as it is.
pub fn object(api_version: &str, kind: &str, metadata: &str, body: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{body}\n")
}

pub fn core(kind: &str, metadata: &str, body: &str) -> String {
    object("v1", kind, metadata, body)
}

/// A custom resource, which may have any spec.
pub fn app(metadata: &str, spec: &str) -> String {
    object("shop.example/v1", "App", metadata, &format!("spec: {spec}"))
}

/// The release `demo` of the chart `charts/site`, in the namespace `edge`. `spec` is the inside of a flow map.
pub fn release(spec: &str) -> String {
    object(
        "parbake.dev/v1alpha1",
        "HelmRender",
        "name: demo, namespace: edge",
        &format!("spec: {{chart: {{path: charts/site}}, {spec}}}"),
    )
}

/// An Overlay named and labelled `label`, whose template matches everything and continues with `body`.
pub fn overlay(label: &str, data: &str, body: &str) -> String {
    let template = format!("#@ load(\"@ytt:overlay\", \"overlay\")\n#@overlay/match by=overlay.all\n---\n{body}");
    let template: String = template.lines().map(|line| format!("\n    {line}")).collect();
    let metadata = format!("name: {label}, labels: {{parbake.dev/overlay: {label}}}");
    object("parbake.dev/v1alpha1", "Overlay", &metadata, &format!("spec:\n  data: {data}\n  overlay: |{template}"))
}

/// Read by another parser than the one under test.
pub fn documents(text: &str) -> Vec<Value> {
    let parsed = serde_yaml_ng::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap());
    parsed.filter(|document| !document.is_null()).collect()
}

/// Random numbers from a seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

pub struct Manifests(pub Vec<Value>);

impl Manifests {
    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> &Value {
        let found: Vec<_> =
            self.0.iter().filter(|object| object["kind"] == kind && object["metadata"]["name"] == name).collect();
        assert_eq!(found.len(), 1, "{kind}/{name} among {:?}", self.names());
        found[0]
    }

    #[track_caller]
    pub fn spec(&self, app: &str) -> &Value {
        &self.get("App", app)["spec"]
    }

    pub fn names(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        self.0.iter().map(|object| format!("{}/{}", text(&object["kind"]), text(&object["metadata"]["name"]))).collect()
    }
}

pub struct Run {
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command, code: i32) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let run = Self { stdout: String::from_utf8(stdout).unwrap(), stderr: String::from_utf8(stderr).unwrap() };
        assert_eq!(status.code(), Some(code), "{command:?}\n{}{}", run.stdout, run.stderr);
        run
    }
}

/// A project of `bundles/*` with one environment, `live`, which looks up `facts/`.
pub struct Repo {
    scratch: TempDir,
}

impl Repo {
    pub fn new() -> Self {
        let repo = Self { scratch: TempDir::new().unwrap() };
        repo.write("facts/.keep", "");
        repo.configure("");
        repo
    }

    /// One bundle, `shop`, with these resources in `all.yaml`.
    pub fn with(resources: &[String]) -> Self {
        let repo = Self::new();
        repo.shop(resources);
        repo
    }

    pub fn configure(&self, extra: &str) {
        self.project(&format!("bundles: [bundles/*]\nenvironments: [{{name: live, resources: [facts]}}]\n{extra}"));
    }

    pub fn project(&self, body: &str) {
        self.write("parbake.yaml", format!("apiVersion: parbake.dev/v1alpha1\nkind: Project\n{body}\n"));
    }

    pub fn shop(&self, resources: &[String]) {
        self.bundle("shop", resources);
    }

    pub fn bundle(&self, name: &str, resources: &[String]) {
        self.write(&format!("bundles/{name}/all.yaml"), resources.concat());
    }

    pub fn facts(&self, resources: &[String]) {
        self.write("facts/all.yaml", resources.concat());
    }

    /// A path inside the project.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.outside("project").join(relative)
    }

    /// A path beside the project.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// `program`, run in the project with a home and cache of its own.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env("HOME", self.scratch.path())
            .env("XDG_CACHE_HOME", self.outside("cache"))
            .env("NO_COLOR", "1");
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_parbake"));
        command.args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> Run {
        Run::of(&mut self.command(arguments), code)
    }

    #[track_caller]
    pub fn render(&self, flags: &str) -> Manifests {
        Manifests(documents(&self.run(&format!("render --stdout {flags}"), 0).stdout))
    }

    /// The render ends with `code`, says each phrase, and leaves the output as it was. Returns stderr.
    #[track_caller]
    pub fn stops(&self, code: i32, phrases: &[&str]) -> String {
        let before = self.output();
        let run = self.run("render", code);
        assert_mentions(&run.stderr, phrases);
        assert_eq!(self.output(), before, "a failed render changed the output");
        run.stderr
    }

    #[track_caller]
    pub fn fails(&self, phrases: &[&str]) -> String {
        self.stops(2, phrases)
    }

    #[track_caller]
    pub fn waits(&self, phrases: &[&str]) -> String {
        self.stops(3, phrases)
    }

    #[track_caller]
    pub fn report(&self, code: i32) -> Value {
        self.run("render --report ../report.json", code);
        serde_json::from_str(&self.read("../report.json")).unwrap()
    }

    /// Runs git in the project, making it a repository first if need be, and returns what it printed.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        if !self.path(".git").exists() && !self.outside(".git").exists() {
            Run::of(self.program("git").args(["init", "--quiet", "--initial-branch=main"]), 0);
        }
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@shop.example"];
        Run::of(self.program("git").args(identity).args(arguments.split_whitespace()), 0).stdout.trim_end().to_owned()
    }

    /// Commits everything, and returns the commit.
    pub fn commit(&self) -> String {
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message=change");
        self.git("rev-parse HEAD")
    }

    /// A chart at `charts/<path>`, named after its directory.
    pub fn chart(&self, path: &str, values: &str, template: &str) {
        let name = path.rsplit('/').next().unwrap();
        self.write(&format!("charts/{path}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.2.3\n"));
        self.write(&format!("charts/{path}/values.yaml"), values);
        self.write(&format!("charts/{path}/templates/all.yaml"), template);
    }

    /// The files under `rendered/`.
    pub fn output(&self) -> BTreeMap<String, String> {
        tree(&self.path("rendered"))
    }
}

pub fn tree(root: &Path) -> BTreeMap<String, String> {
    let files =
        ignore::WalkBuilder::new(root).standard_filters(false).build().flatten().filter(|entry| entry.path().is_file());
    let read = |path: &Path| {
        (
            path.strip_prefix(root).unwrap().display().to_string(),
            String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
        )
    };
    files.map(|entry| read(entry.path())).collect()
}

/// The parts of a case file, each of which starts with a line `-- name --`.
pub fn sections(case: &str) -> BTreeMap<&str, String> {
    let (mut sections, mut name) = (BTreeMap::<_, String>::new(), "");
    for line in case.split_inclusive('\n') {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
            Some(next) => name = next,
            None => sections.entry(name).or_default().push_str(line),
        }
    }
    sections
}
