//! Finds the chart that a release names, in the project or elsewhere, and completes it with its dependencies.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::dependencies::{self, Dependency};
use super::{Chart, KeptCharts};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::fetch::{Address, ChartReference, FoundChart, Revision, Sources, Tree, version_is_accepted};
use crate::helm::package::{Package, Place};
use crate::helm::spec::ChartSource;
use crate::memo::Memo;
use crate::project::inside_project;
use crate::source::{EntryKind, path};
use crate::yaml::{self, Dialect, Located, Node};

/// How long a chain of dependencies that are not vendored may be.
const MOST_LINKS: usize = 16;

/// What a HelmRender's `chart` says.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Wanted {
    InProject(String),
    Published(ChartReference),
    /// In a Git repository or an OCI artifact.
    InTree {
        address: Address,
        revision: Revision,
        path: String,
    },
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// What origins call it.
    Place(String),
    /// The same, without the dependencies that it lacks.
    Incomplete(String),
    Published(ChartReference),
    /// The address of another chart here, with a version and the text of values.
    Changed(usize, Option<String>, Option<String>),
}

/// The charts of one render, each read once.
#[derive(Default)]
pub(crate) struct Charts {
    loaded: Memo<Key, Checked<Arc<Chart>>>,
    announced: Mutex<FxHashSet<Wanted>>,
    kept: Option<Arc<KeptCharts>>,
}

impl Wanted {
    fn new(authored: &Located<ChartSource>) -> Result<Self, Diagnostic> {
        let ChartSource { path, repository, name, version } = &authored.value;
        Ok(match (path, repository.clone(), name.clone(), version.clone().map(|version| version.0)) {
            (Some(path), None, None, None) => Self::InProject(inside_project(path)?),
            (None, Some(repository), Some(name), Some(version)) => {
                Self::Published(ChartReference { repository, name, version })
            }
            (Some(path), Some(address), None, version) => Self::InTree {
                address: Sources::address(&address, authored.origin)?,
                revision: Revision::named(&version.unwrap_or_default()),
                path: path.value.clone(),
            },
            _ => {
                let message = "`chart` needs either `path`, or all of `repository`, `name` and `version`";
                return Err(Diagnostic::error(Code::InvalidChart, authored.origin, message)
                    .with_hint("`version` may be a range, such as 1.x; a chart in Git has `repository` and `path`"));
            }
        })
    }

    /// Downloads what it needs. Whatever goes wrong is reported when the chart is loaded.
    fn prefetch(&self, sources: &Sources) {
        match self {
            Self::Published(reference) => drop(sources.chart(reference, Origin::NONE)),
            Self::InTree { address, revision, .. } => drop(sources.tree(address, revision, Origin::NONE)),
            Self::InProject(_) => {}
        }
    }
}

impl Charts {
    pub fn new(kept: Option<Arc<KeptCharts>>) -> Self {
        Self { kept, ..Self::default() }
    }

    /// A chart of the project gets the dependencies that it lacks only if it `will_run`.
    pub fn get(&self, authored: &Located<ChartSource>, will_run: bool, sources: &Sources) -> Checked<Arc<Chart>> {
        let origin = authored.origin;
        match Wanted::new(authored)? {
            Wanted::InProject(path) if !will_run => self.load(Key::Incomplete(path.clone()), origin, || {
                Loader { completes: false, ..Loader::new(sources) }.in_tree(&Tree::of_project(sources.files), &path)
            }),
            Wanted::InProject(path) => self.in_tree(&Tree::of_project(sources.files), &path, sources, origin),
            Wanted::Published(reference) => self.published(&reference, sources, origin),
            Wanted::InTree { address, revision, path } => {
                let tree = sources.tree(&address, &revision, origin)?;
                self.in_tree(&tree, &tree.path(&path, origin)?, sources, origin)
            }
        }
    }

    /// A chart of an HTTP repository or a registry. `origin` is where the reference is written.
    pub fn published(&self, reference: &ChartReference, sources: &Sources, origin: Origin) -> Checked<Arc<Chart>> {
        self.load(Key::Published(reference.clone()), origin, || Loader::new(sources).published(reference))
    }

    /// The directory or .tgz at a path of the tree's source.
    pub fn in_tree(&self, tree: &Tree, path: &str, sources: &Sources, origin: Origin) -> Checked<Arc<Chart>> {
        self.load(Key::Place(tree.place(path)), origin, || Loader::new(sources).in_tree(tree, path))
    }

    /// A .tgz that is at hand. `place` is what origins call it, and names no other.
    pub fn archive(&self, place: &str, content: &[u8], origin: Origin) -> Checked<Arc<Chart>> {
        self.load(Key::Place(place.to_owned()), origin, || {
            Ok(Loaded { package: Package::archive(place, content)?, is_own: false })
        })
    }

    /// One of these charts with another version, or with other values in place of its values.yaml.
    pub fn changed(&self, chart: &Arc<Chart>, version: Option<&str>, values: Option<&Node>) -> Checked<Arc<Chart>> {
        let text = values.map(|values| yaml::to_string(values, Dialect::Manifest));
        let key = Key::Changed(Arc::as_ptr(chart).addr(), version.map(str::to_owned), text);
        self.loaded.get(key, || Ok(Arc::new(chart.changed(version, values)?)))
    }

    fn load(&self, key: Key, origin: Origin, read: impl FnOnce() -> Checked<Loaded>) -> Checked<Arc<Chart>> {
        let chart = || {
            let Loaded { package, is_own } = read()?;
            Ok(match &self.kept {
                Some(kept) => kept.get(package, is_own)?,
                None => Arc::new(Chart::new(package, is_own)?),
            })
        };
        self.loaded.get(key, chart).map_err(|problems| located(problems, origin))
    }

    /// Downloads what these charts need side by side, which the render's own threads are too few for.
    pub fn prefetch(&self, authored: impl Iterator<Item = Located<ChartSource>>, sources: &Sources) {
        let is_new =
            |wanted: &Wanted| self.announced.lock().unwrap_or_else(PoisonError::into_inner).insert(wanted.clone());
        let mut downloads = Vec::new();
        for wanted in authored.filter_map(|authored| Wanted::new(&authored).ok()).filter(is_new) {
            match wanted {
                Wanted::InProject(directory) => {
                    let published = unvendored(&directory, sources).into_iter().flatten();
                    let published = published.filter(|dependency| dependency.directory().is_none());
                    downloads
                        .extend(published.map(|dependency| Wanted::Published(dependency.reference)).filter(is_new));
                }
                elsewhere => downloads.push(elsewhere),
            }
        }
        if downloads.len() > 1 {
            sources.at_once(&downloads, |wanted| wanted.prefetch(sources));
        }
    }
}

/// The dependencies of a chart of the project that has no `charts/`, without reading the rest of it.
fn unvendored(directory: &str, sources: &Sources) -> Option<Vec<Dependency>> {
    let read = |name: &str| {
        let file = path::join(directory, name);
        Ok(sources.files.load_if_present(&file)?.map(|content| (file, content)))
    };
    let is_directory = |path: &str| matches!(sources.files.kind(path), Ok(Some(EntryKind::Directory)));
    let has_none_vendored = is_directory(directory) && !is_directory(&path::join(directory, "charts"));
    has_none_vendored.then(|| dependencies::missing(&read, &[]).ok()).flatten()
}

fn located(mut problems: Vec<Diagnostic>, origin: Origin) -> Vec<Diagnostic> {
    problems.iter_mut().for_each(|problem| problem.default_to(origin));
    problems
}

struct Loaded {
    package: Package,
    /// Whether it is in the project, where the user can correct it.
    is_own: bool,
}

#[derive(Clone)]
struct Loader<'a> {
    sources: &'a Sources<'a>,
    /// The places of the charts that depend on the one being read.
    chain: Vec<String>,
    completes: bool,
}

fn files_of(package: &Package) -> impl Fn(&str) -> Result<Option<(String, Vec<u8>)>, Diagnostic> {
    |name| Ok(package.file(name).map(|(file, content)| (file, content.to_vec())))
}

impl<'a> Loader<'a> {
    fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, chain: Vec::new(), completes: true }
    }

    fn published(&self, reference: &ChartReference) -> Checked<Loaded> {
        match self.sources.chart(reference, Origin::NONE)? {
            FoundChart::InProject(path) => self.in_tree(&Tree::of_project(self.sources.files), &path),
            FoundChart::Archive { content, pin } => {
                let place = format!("{}-{}.tgz", reference.name, pin.version.unwrap_or_default());
                Ok(Loaded { package: Package::archive(&place, &content)?, is_own: false })
            }
        }
    }

    fn in_tree(&self, tree: &Tree, path: &str) -> Checked<Loaded> {
        let (source, place) = (tree.source(), tree.place(path));
        let renamed = |problem| tree.renamed(problem);
        let package = match source.probe(path).map_err(renamed)? {
            Some(EntryKind::File) => Package::archive(&place, &source.load(path).map_err(renamed)?)?,
            Some(EntryKind::Directory) => {
                let mut package = Package::directory(source, path, Place::InProject).map_err(renamed)?;
                rename(&mut package, tree);
                if self.completes {
                    self.complete(&mut package, tree, path)?;
                }
                package
            }
            None => {
                let hint = match self.chain.is_empty() {
                    true => "`chart.path` starts at the root of the project or repository, not at the bundle",
                    false => "a path after `file://` starts at the directory of the chart that has it",
                };
                let message = format!("there is no chart at `{place}`");
                return Err(Diagnostic::error(Code::MissingFile, Origin::NONE, message).with_hint(hint).into());
            }
        };
        Ok(Loaded { package, is_own: tree.pin.is_none() })
    }

    /// Does what `helm dependency build` does, but only in memory.
    fn complete(&self, package: &mut Package, tree: &Tree, directory: &str) -> Checked<()> {
        if self.chain.contains(&package.place) || self.chain.len() > MOST_LINKS {
            let chain = [&self.chain[..], std::slice::from_ref(&package.place)].concat().join(" -> ");
            let message = format!("a chart depends on itself, or on more than {MOST_LINKS} in a row: {chain}");
            return Err(Diagnostic::error(Code::InvalidChart, Origin::NONE, message)
                .with_hint("remove one link")
                .into());
        }
        let vendored = package.subcharts.iter().map(|subchart| dependencies::name_and_version(&files_of(subchart)));
        let missing = dependencies::missing(&files_of(package), &vendored.collect::<Result<Vec<_>, _>>()?)?;
        let below = Self { chain: [&self.chain[..], std::slice::from_ref(&package.place)].concat(), ..*self };
        let load = |dependency: &Dependency| {
            below.dependency(dependency, tree, directory).map_err(|problems| located(problems, dependency.origin))
        };
        let mut problems = Vec::new();
        // Only at the top, or each level would multiply the threads.
        let all = if self.chain.is_empty() {
            self.sources.at_once(&missing, load)
        } else {
            missing.iter().map(load).collect()
        };
        for loaded in all {
            match loaded {
                Ok(subchart) => package.subcharts.push(subchart),
                Err(mut more) => problems.append(&mut more),
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn dependency(&self, dependency: &Dependency, tree: &Tree, parent: &str) -> Checked<Package> {
        let Some(relative) = dependency.directory() else { return Ok(self.published(&dependency.reference)?.package) };
        let directory = path::normalize(&path::join(parent, relative)).filter(|_| !relative.starts_with('/'));
        let directory = directory.ok_or_else(|| {
            Diagnostic::error(Code::OutsideProject, Origin::NONE, format!("`{relative}` is outside the project"))
                .with_hint("give a path from the chart's directory that stays inside the project")
        })?;
        let package = self.in_tree(tree, &directory)?.package;
        let (_, version) = dependencies::name_and_version(&files_of(&package))?;
        let wanted = &dependency.reference.version;
        if version_is_accepted(wanted, &version) {
            return Ok(package);
        }
        let message = format!("the chart at `{}` is version {version}, not {wanted}", package.place);
        let hint = "correct the version here, and in Chart.lock if there is one";
        Err(Diagnostic::error(Code::StaleDependency, Origin::NONE, message).with_hint(hint).into())
    }
}

fn rename(package: &mut Package, tree: &Tree) {
    package.place = tree.place(&package.place);
    package.subcharts.iter_mut().for_each(|subchart| rename(subchart, tree));
}
