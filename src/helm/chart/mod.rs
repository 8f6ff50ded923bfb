//! Charts, read once per run from the project or fetched.

mod contents;
mod dependencies;
mod kept;
mod loader;
mod placement;
mod values_file;

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use kept::KeptCharts;
pub(crate) use loader::Charts;
use memchr::memmem;
pub(super) use placement::Placement;
use rustc_hash::FxHashMap;
pub(crate) use values_file::{parse as parse_values, with_text_keys};

use self::contents::Contents;
use super::engine::{self, Dialect};
use super::package::Package;
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::host::{CacheKey, cache_key};
use crate::memo::Memo;
use crate::resource::Segment;
use crate::source::path;
use crate::yaml::{self, Node};

pub(crate) struct Chart {
    pub name: String,
    pub version: String,
    pub package: Package,
    defaults: Node,
    placements: Vec<Placement>,
    missing: Vec<String>,
    stale: Vec<Diagnostic>,
    /// The output of its releases that the cache did not take. Only for one of the [`KeptCharts`].
    pub(super) outputs: Option<Mutex<FxHashMap<CacheKey, Arc<[u8]>>>>,
    // The rest is made on first use.
    parsed: [OnceLock<Result<engine::Chart, Diagnostic>>; 2],
    /// The documents of each file in `crds/`, with or without lines. They are large, and the same for every release.
    pub(super) crds: Memo<(String, bool), Result<Vec<Node>, Diagnostic>>,
    may_list_apis: OnceLock<bool>,
    digest: OnceLock<CacheKey>,
    archive: OnceLock<io::Result<(tempfile::TempDir, CacheKey)>>,
}

impl Chart {
    /// Only a chart that `is_own` is in the project, where the user can correct a stale subchart.
    fn new(package: Package, is_own: bool) -> Result<Self, Diagnostic> {
        let mut stale = Vec::new();
        let contents = Contents::read(&package, &mut stale)?;
        Ok(Self::of(package, contents, if is_own { stale } else { Vec::new() }))
    }

    fn of(package: Package, contents: Contents, stale: Vec<Diagnostic>) -> Self {
        let (defaults, placements) = (contents.defaults(), contents.placements());
        let Contents { name, version, missing, .. } = contents;
        let version = version.unwrap_or_default().into();
        let (outputs, parsed, crds, may_list_apis, digest, archive) = Default::default();
        Self {
            name,
            version,
            package,
            defaults,
            placements,
            missing,
            stale,
            outputs,
            parsed,
            crds,
            may_list_apis,
            digest,
            archive,
        }
    }

    /// A copy with another version, or with other values in place of its values.yaml.
    fn changed(&self, version: Option<&str>, values: Option<&Node>) -> Result<Self, Diagnostic> {
        let mut package = self.package.clone();
        let mut replace = |name: &str, document: &Node| {
            package.files.retain(|(file, _)| file != name);
            package.files.push((name.to_owned(), yaml::to_string(document, yaml::Dialect::Manifest).as_str().into()));
        };
        if let Some((version, (file, content))) = version.zip(self.file("Chart.yaml")) {
            let mut metadata = parse_values(&file, &content, false)?;
            metadata.set_at(&["version"], version.into());
            replace("Chart.yaml", &metadata);
        }
        values.into_iter().for_each(|values| replace("values.yaml", values));
        let mut contents = Contents::read(&package, &mut Vec::new())?;
        // These have the origins that the text has lost.
        values.into_iter().for_each(|values| contents.values = values.clone());
        Ok(Self::of(package, contents, self.stale.clone()))
    }

    /// What origins call one of its own files, and its content.
    pub fn file(&self, name: &str) -> Option<(String, Vec<u8>)> {
        self.package.file(name).map(|(file, content)| (file, content.to_vec()))
    }

    /// As the built-in engine reads it.
    pub fn parsed(&self, dialect: Dialect) -> Result<&engine::Chart, Diagnostic> {
        let parsed = self.parsed[dialect as usize].get_or_init(|| engine::Chart::new(&self.package, dialect));
        parsed.as_ref().map_err(Clone::clone)
    }

    pub(super) fn digest(&self) -> &CacheKey {
        self.digest.get_or_init(|| self.package.digest())
    }

    /// The values of the chart and its subcharts.
    pub(super) fn defaults(&self) -> &Node {
        &self.defaults
    }

    /// The chart itself, then its subcharts at any depth, each after its parent.
    pub(super) fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// The names in the Chart.yaml of its subcharts, at any depth.
    pub fn subchart_names(&self) -> Vec<String> {
        self.placements.iter().skip(1).map(|placement| placement.name.clone()).collect()
    }

    /// The other places where a write at `path` shows: helm merges a chart's `global` into its subcharts'.
    pub(super) fn global_copies(&self, path: &[Segment]) -> Vec<Vec<Segment>> {
        let mut global_copies = Vec::new();
        let scopes = || self.placements.iter().map(|placement| &placement.scope);
        for scope in scopes() {
            let inside = path.strip_prefix(&scope[..]).unwrap_or_default();
            if inside.first().and_then(Segment::key) == Some("global") {
                let related =
                    |other: &&Vec<Segment>| *other != scope && (other.starts_with(scope) || scope.starts_with(other));
                global_copies.extend(scopes().filter(related).map(|other| [other, inside].concat()));
            }
        }
        global_copies
    }

    fn templates_and_schemas(&self) -> impl Iterator<Item = &[u8]> {
        let files = self.package.all_files();
        files
            .filter(|(name, _)| name.starts_with("templates/") || name == "values.schema.json")
            .map(|(_, text)| &**text)
    }

    /// Whether a template or schema names this key.
    pub(super) fn mentions(&self, key: &str) -> bool {
        self.templates_and_schemas().any(|text| {
            let is_word = |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(u8::is_ascii_alphanumeric);
            memmem::find_iter(text, key)
                .any(|start| !is_word(start.checked_sub(1)) && !is_word(Some(start + key.len())))
        })
    }

    /// Whether a template passes on `.Values` as a whole, and so may use any key.
    pub(super) fn may_use_all_values(&self) -> bool {
        let passes_on = |text: &[u8]| memmem::find_iter(text, ".Values").any(|at| !text[at..].starts_with(b".Values."));
        self.templates_and_schemas().all(<[u8]>::is_empty) || self.templates_and_schemas().any(passes_on)
    }

    /// Whether it may read the cluster's APIs other than by `Has`, which the engine reports. `tpl` may run any text.
    pub fn may_list_apis(&self, supplied: &Node) -> bool {
        fn in_text(text: &[u8]) -> bool {
            let harmless = [".KubeVersion", ".HelmVersion", ".APIVersions.Has"];
            let mut rests = memmem::find_iter(text, ".Capabilities").map(|at| &text[at + ".Capabilities".len()..]);
            rests.any(|rest| !harmless.iter().any(|field| rest.starts_with(field.as_bytes())))
        }
        fn in_values(node: &Node) -> bool {
            node.as_str().is_some_and(|text| in_text(text.as_bytes())) || node.children().any(in_values)
        }
        let in_files = || self.package.all_files().any(|(name, text)| !name.ends_with(".md") && in_text(text));
        *self.may_list_apis.get_or_init(in_files) || in_values(supplied)
    }

    pub fn has_schema(&self) -> bool {
        self.package.all_files().any(|(name, _)| name == "values.schema.json")
    }

    /// Warnings for the subcharts in `charts/` that are not of the version that is asked for.
    pub fn stale_dependencies(&self) -> impl Iterator<Item = &Diagnostic> {
        self.stale.iter()
    }

    pub fn missing_dependencies(&self) -> Option<Diagnostic> {
        (!self.missing.is_empty()).then(|| {
            let place = &self.package.place;
            let message = format!("the chart `{}` lacks its dependencies {}", self.name, listed(&self.missing));
            Diagnostic::error(Code::InvalidChart, Origin::of_file(&path::join(place, "Chart.yaml")), message).with_hint(
                "put each in its charts/ directory, or give it a `repository`; an archive must hold them all",
            )
        })
    }

    /// A private archive for the helm binary, and its digest. Helm then sees just the files that were read.
    pub(super) fn archive_for_helm(&self) -> Result<(std::path::PathBuf, &CacheKey), &io::Error> {
        const NAME: &str = "chart.tgz";
        let write = || {
            let (directory, archive) =
                (tempfile::Builder::new().prefix("parbake-").tempdir()?, self.package.to_archive()?);
            std::fs::write(directory.path().join(NAME), &archive)?;
            Ok((directory, cache_key([&archive[..]])))
        };
        self.archive.get_or_init(write).as_ref().map(|(directory, digest)| (directory.path().join(NAME), digest))
    }
}
