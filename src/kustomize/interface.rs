//! What a caller gives the engine, and what it gets back.

use std::rc::Rc;

use super::address::Address;
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::resource::Revision;
use crate::source::Source;
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub restriction: Restriction,
    /// Holds unless the kustomization has `sortOptions`.
    pub order: Order,
    /// Whether to fill in [`Built::revisions`].
    pub traces: bool,
    /// Whether a large build may use rayon. A caller that holds a lock, or is under a time limit, must not allow it.
    pub is_parallel: bool,
    /// As `buildMetadata: [managedByLabel]`.
    pub adds_managed_by_label: bool,
    /// For a source that is a whole file system. Files are named from this directory, and absolute paths are read.
    pub working_directory: Option<String>,
}

/// Which files a kustomization may name. Bases and components may be anywhere in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Restriction {
    /// Those in or below its own directory.
    #[default]
    RootOnly,
    /// Any in the source.
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Order {
    /// By kind, as the `kustomize` command sorts.
    #[default]
    Legacy,
    Input,
}

/// Supplies all that is not in the source. `origin` is the entry that asks.
pub(crate) trait Host: Sync {
    fn repository(&self, address: &Address, origin: Origin) -> Checked<Rc<dyn Repository + '_>>;

    /// One file over HTTP.
    fn download(&self, url: &str, origin: Origin) -> Checked<Vec<u8>>;

    /// The name and content of a published chart's `values.yaml`.
    fn published_values(&self, chart: &PublishedChart, origin: Origin) -> Checked<(FileName, Vec<u8>)>;

    /// The documents that `helm template` prints.
    fn render(&self, release: &Release, origin: Origin) -> Checked<Vec<Node>>;
}

/// The files of a Git repository at one revision.
pub(crate) trait Repository {
    fn source(&self) -> &dyn Source;

    /// The path in the source of one that is written from the top of the repository.
    fn path(&self, written: &str, origin: Origin) -> Result<String, Diagnostic>;

    /// What messages call a path of the source. No other repository or revision has the same name.
    fn place(&self, path: &str) -> String;
}

pub(crate) struct PublishedChart<'a> {
    /// An HTTP or `oci://` address.
    pub repository: &'a str,
    pub name: &'a str,
    /// Empty for the newest.
    pub version: &'a str,
    pub allows_prereleases: bool,
}

pub(crate) enum ChartPlace<'a> {
    /// A path of the build's own source, or of that of a repository.
    Directory(Option<&'a Address>, &'a str),
    Published(PublishedChart<'a>),
}

/// One entry of `helmCharts`. An empty text is one that is not given.
pub(crate) struct Release<'a> {
    pub chart: ChartPlace<'a>,
    pub name: &'a str,
    pub name_template: &'a str,
    pub namespace: &'a str,
    /// Maps, as with `-f`, lowest first.
    pub values: &'a [Node],
    pub kube_version: &'a str,
    pub api_versions: Vec<&'a str>,
    pub includes_crds: bool,
    pub skips_hooks: bool,
    pub skips_tests: bool,
}

pub(crate) struct Output {
    pub objects: Vec<Built>,
    /// Without those of [`Output::attempts`], which the caller may first gather from several builds.
    pub warnings: Vec<Diagnostic>,
    /// Each patch, image and target once, in the order in which they ran.
    pub attempts: Vec<Attempt>,
    /// Every file of the source that was read, some of them more than once. A chart is named by its directory.
    pub files: Vec<FileName>,
    /// Whether any `helmCharts` were rendered.
    pub has_charts: bool,
}

impl Output {
    /// The warnings, with one for each attempt that matched nothing.
    pub fn all_warnings(&self) -> Vec<Diagnostic> {
        let unmatched = self.attempts.iter().filter(|attempt| !attempt.has_matched);
        self.warnings.iter().cloned().chain(unmatched.map(Attempt::warning)).collect()
    }
}

pub(crate) struct Built {
    pub manifest: Node,
    /// The one that it would land in, `default` if it names none. `None` if kustomize knows its kind to have none.
    pub namespace: Option<smol_str::SmolStr>,
    /// Its position among the objects that were handed in, if it is one of them.
    pub input: Option<usize>,
    /// With [`Options::traces`], the object as it was read and after each step that changed it.
    pub revisions: Vec<Revision>,
}

/// An instruction that applies to whatever it matches.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub origin: Origin,
    /// Such as "the image `web`".
    pub subject: String,
    pub has_matched: bool,
}

impl Attempt {
    pub fn warning(&self) -> Diagnostic {
        Diagnostic::warning(Code::UnmatchedPatch, self.origin, format!("{} matches nothing", self.subject))
            .with_hint("correct it, or remove it")
    }
}
