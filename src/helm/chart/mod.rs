//! Charts, read once per run from the project or pulled from a repository.

mod archive;
mod contents;
mod function_usage;
mod helmignore;
mod pins;
mod remote;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub(crate) use contents::parse as parse_values;
pub(super) use contents::with_text_keys;
pub(super) use function_usage::FunctionUsage;
pub(crate) use pins::{Pin, Pins};
use tempfile::TempDir;

use self::contents::{Contents, Reader};
use self::helmignore::HelmIgnore;
use self::remote::Remote;
use super::Helm;
use super::spec::ChartSource;
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed};
use crate::host::{CacheKey, cache_key};
use crate::memo::Memo;
use crate::project::{INDEX_FILE, inside_project};
use crate::resource::Segment;
use crate::source::{EntryKind, Source, path};
use crate::yaml::{Located, Node};

pub(crate) const LOCK_FILE: &str = "parbake.lock";

/// By path inside the chart.
type Files = BTreeMap<String, Vec<u8>>;

pub(crate) struct Chart {
    pub name: String,
    /// What origins call its directory.
    pub(super) place: String,
    pub(super) digest: CacheKey,
    pub(super) usage: FunctionUsage,
    /// Only a remote chart has one.
    pub pin: Option<Pin>,
    contents: Contents,
    defaults: Node,
    scopes: Vec<Vec<Segment>>,
    templates: Vec<u8>,
    stale: Vec<Diagnostic>,
    stored: Stored,
    on_disk: OnceLock<io::Result<TempDir>>,
}

enum Stored {
    Directory(Files),
    Archive(Vec<u8>),
}

impl Chart {
    fn new(place: String, stored: Stored) -> Result<Self, Diagnostic> {
        let mut reader = Reader {
            usage: FunctionUsage::default(),
            templates: Vec::new(),
            stale: Vec::new(),
            budget: crate::limits::file_bytes(),
        };
        let (contents, digest) = match &stored {
            Stored::Directory(files) => (
                reader.read(&place, files, 0)?,
                cache_key(files.iter().flat_map(|(name, content)| [name.as_bytes(), content])),
            ),
            Stored::Archive(bytes) => {
                let files = archive::unpack(bytes, &mut reader.budget)
                    .map_err(|error| contents::invalid(&place, &error.to_string()))?;
                (reader.read(&place, &files, 0)?, cache_key([&bytes[..]]))
            }
        };
        let (name, defaults, Reader { usage, templates, stale, .. }) =
            (contents.name.clone(), contents.defaults(), reader);
        Ok(Self {
            name,
            place,
            digest,
            usage,
            pin: None,
            scopes: contents.scopes(),
            contents,
            defaults,
            templates,
            stale,
            stored,
            on_disk: OnceLock::new(),
        })
    }

    /// The values of the chart and its subcharts.
    pub(super) fn defaults(&self) -> &Node {
        &self.defaults
    }

    /// The other places where a write at `path` shows: helm merges a chart's `global` into its subcharts'.
    pub(super) fn global_copies(&self, path: &[Segment]) -> Vec<Vec<Segment>> {
        let mut global_copies = Vec::new();
        for scope in &self.scopes {
            let inside = path.strip_prefix(&scope[..]).unwrap_or_default();
            if inside.first().and_then(Segment::key) == Some("global") {
                let related =
                    |other: &&Vec<Segment>| *other != scope && (other.starts_with(scope) || scope.starts_with(other));
                global_copies.extend(self.scopes.iter().filter(related).map(|other| [other, inside].concat()));
            }
        }
        global_copies
    }

    /// Whether a template or schema names this key.
    pub(super) fn mentions(&self, key: &str) -> bool {
        let is_word =
            |at: Option<usize>| at.and_then(|at| self.templates.get(at)).is_some_and(u8::is_ascii_alphanumeric);
        memchr::memmem::find_iter(&self.templates, key)
            .any(|start| !is_word(start.checked_sub(1)) && !is_word(Some(start + key.len())))
    }

    /// Whether a template passes on `.Values` as a whole, and so may use any key.
    pub(super) fn may_use_all_values(&self) -> bool {
        let ends = memchr::memmem::find_iter(&self.templates, ".Values").map(|start| start + ".Values".len());
        self.templates.is_empty() || ends.into_iter().any(|end| self.templates.get(end) != Some(&b'.'))
    }

    /// Warnings for the subcharts in `charts/` that are not of the version that is asked for.
    pub fn stale_dependencies(&self) -> impl Iterator<Item = &Diagnostic> {
        self.stale.iter().filter(|_| self.pin.is_none())
    }

    /// Each values.schema.json in force, with the values that it must accept.
    pub fn schema_checks(&self, supplied: &Node) -> Vec<(&Node, Node)> {
        let mut checks = Vec::new();
        self.contents.coalesce(supplied, &mut checks);
        checks
    }

    pub fn missing_dependencies(&self) -> Option<Diagnostic> {
        (!self.contents.missing.is_empty()).then(|| {
            let message =
                format!("the chart `{}` lacks its dependencies {}", self.name, listed(&self.contents.missing));
            Diagnostic::error(Code::InvalidChart, Origin::of_file(&path::join(&self.place, "Chart.yaml")), message)
                .with_hint(format!("run `helm dependency build {}`, and commit its charts/ directory", self.place))
        })
    }

    /// A private copy for helm, so that it sees just the files that the digest covers, wherever they came from.
    pub(super) fn path_for_helm(&self) -> Result<PathBuf, &io::Error> {
        let name = if matches!(self.stored, Stored::Archive(_)) { "chart.tgz" } else { "chart" };
        let write = || {
            let directory = tempfile::Builder::new().prefix("parbake-").tempdir()?;
            let top = directory.path().join(name);
            match &self.stored {
                Stored::Archive(bytes) => std::fs::write(top, bytes)?,
                Stored::Directory(files) => files.iter().try_for_each(|(file, content)| {
                    std::fs::create_dir_all(top.join(path::split(file).0))?;
                    std::fs::write(top.join(file), content)
                })?,
            }
            Ok(directory)
        };
        self.on_disk.get_or_init(write).as_ref().map(|directory| directory.path().join(name))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Address {
    Path(String),
    Remote(Remote),
}

/// The charts of one run.
#[derive(Default)]
pub(crate) struct Charts {
    loaded: Memo<Address, Result<Arc<Chart>, Diagnostic>>,
    pins: OnceLock<Checked<Pins>>,
}

impl Charts {
    pub fn get(&self, authored: &Located<ChartSource>, source: &dyn Source, helm: &Helm) -> Checked<Arc<Chart>> {
        let address = match &authored.value {
            ChartSource { path: Some(path), repository: None, name: None, version: None } => {
                Address::Path(inside_project(path)?)
            }
            ChartSource { path: None, repository: Some(repository), name: Some(name), version: Some(version) } => {
                Address::Remote(Remote::new(repository, name, &version.0, authored.origin)?)
            }
            _ => {
                let problem = Diagnostic::error(
                    Code::InvalidChart,
                    authored.origin,
                    "`chart` needs either `path`, or all of `repository`, `name` and `version`",
                );
                return Err(problem.with_hint("a remote chart needs an exact version, such as 1.4.2").into());
            }
        };
        let pinned = match &address {
            Address::Remote(remote) => {
                self.pins.get_or_init(|| Pins::read(source)).as_ref().map_err(Clone::clone)?.get(remote)
            }
            Address::Path(_) => None,
        };
        let load = || match &address {
            Address::Path(path) => read_local(source, path),
            Address::Remote(remote) => remote
                .fetch(pinned, helm)
                .map(|(chart, digest)| Chart { pin: Some(Pin { remote: remote.clone(), digest }), ..chart }),
        };
        self.loaded.get(address.clone(), || load().map(Arc::new)).map_err(|mut problem| {
            problem.0.origin = problem.origin().or(authored.origin);
            problem.into()
        })
    }
}

fn read_local(source: &dyn Source, place: &str) -> Result<Chart, Diagnostic> {
    let stored = match source.probe(place)? {
        Some(EntryKind::File) => Stored::Archive(source.load(place)?),
        Some(EntryKind::Directory) => {
            let mut files = Files::new();
            let rules = path::join(place, ".helmignore");
            let rules = source.probe(&rules)?.map(|_| source.load(&rules)).transpose()?.unwrap_or_default();
            read_directory(source, place, "", &HelmIgnore::parse(&String::from_utf8_lossy(&rules)), &mut files)?;
            Stored::Directory(files)
        }
        None => {
            let problem = Diagnostic::error(Code::MissingFile, Origin::NONE, format!("there is no chart at `{place}`"));
            return Err(problem.with_hint("`chart.path` starts at the project root, not at the bundle"));
        }
    };
    Chart::new(place.to_owned(), stored)
}

/// Git-ignored files count: that is where `helm dependency build` puts its archives.
fn read_directory(
    source: &dyn Source,
    chart: &str,
    inside: &str,
    ignore: &HelmIgnore,
    files: &mut Files,
) -> Result<(), Diagnostic> {
    let entries = source.entries(&path::join(chart, inside))?;
    // A chart at the project's root has the output inside it.
    if entries.iter().any(|entry| entry.name == INDEX_FILE) {
        return Ok(());
    }
    for entry in entries.iter().filter(|entry| entry.name != ".git") {
        let name = path::join(inside, &entry.name);
        match entry.kind {
            kind if ignore.excludes(&name, kind) => {}
            EntryKind::Directory => read_directory(source, chart, &name, ignore, files)?,
            EntryKind::File => drop(files.insert(name.clone(), source.load(&path::join(chart, &name))?)),
        }
    }
    Ok(())
}
