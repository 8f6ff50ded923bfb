//! Gives the built-in kustomize its remote bases, files and charts.

use std::rc::Rc;
use std::sync::Arc;

use super::kustomize_chart::ChartCall;
use crate::diagnostic::{Checked, Diagnostic, FileName, Origin};
use crate::fetch::{ChartReference, Revision, Sources, Tree};
use crate::helm::engine::{Capabilities, Dialect};
use crate::helm::{Chart, Charts};
use crate::kustomize::{Address, ChartPlace, Host, PublishedChart, Release, Repository};
use crate::limits::Limits;
use crate::source::Source;
use crate::yaml::Node;

pub(crate) struct KustomizeHost<'a> {
    /// The source that is being built.
    pub files: &'a dyn Source,
    pub sources: &'a Sources<'a>,
    pub charts: &'a Charts,
    /// Is asked only when there is a chart, and may refuse it.
    pub dialect: &'a (dyn Fn(Origin) -> Result<Dialect, Diagnostic> + Sync),
    /// For a chart that has none of its own. Empty for helm's default.
    pub kube_version: &'a str,
    pub api_versions: &'a [String],
    pub limits: &'a Limits,
    /// Decides what chance and the clock give, as [`super::reproducibly`] does.
    pub run: &'a (dyn Fn(&ChartCall) -> Checked<Vec<Node>> + Sync),
}

impl Repository for Tree<'_> {
    fn source(&self) -> &dyn Source {
        self.source()
    }

    fn path(&self, written: &str, origin: Origin) -> Result<String, Diagnostic> {
        self.path(written, origin)
    }

    fn place(&self, path: &str) -> String {
        self.place(path)
    }
}

impl<'a> KustomizeHost<'a> {
    fn tree(&self, address: &Address, origin: Origin) -> Checked<Tree<'a>> {
        self.sources.tree(&Sources::address(&address.repository, origin)?, &Revision::named(&address.revision), origin)
    }

    fn published(&self, chart: &PublishedChart, origin: Origin) -> Checked<Arc<Chart>> {
        (self.dialect)(origin)?;
        let version = if chart.version.is_empty() && chart.allows_prereleases { ">0.0.0-0" } else { chart.version };
        let [repository, name, version] = [chart.repository, chart.name, version].map(str::to_owned);
        self.charts.published(&ChartReference { repository, name, version }, self.sources, origin)
    }
}

impl Host for KustomizeHost<'_> {
    fn repository(&self, address: &Address, origin: Origin) -> Checked<Rc<dyn Repository + '_>> {
        Ok(Rc::new(self.tree(address, origin)?))
    }

    fn download(&self, url: &str, origin: Origin) -> Checked<Vec<u8>> {
        self.sources.file(url, origin)
    }

    fn published_values(&self, chart: &PublishedChart, origin: Origin) -> Checked<(FileName, Vec<u8>)> {
        let chart = self.published(chart, origin)?;
        let values = chart.package.file("values.yaml").map(|(name, content)| (FileName::new(&name), content.to_vec()));
        Ok(values.unwrap_or_else(|| (FileName::new("values.yaml"), Vec::new())))
    }

    fn render(&self, release: &Release, origin: Origin) -> Checked<Vec<Node>> {
        let dialect = (self.dialect)(origin)?;
        let chart = match &release.chart {
            ChartPlace::Published(chart) => self.published(chart, origin)?,
            ChartPlace::Directory(repository, path) => {
                let tree = repository.map_or(Ok(Tree::of_project(self.files)), |address| self.tree(address, origin))?;
                self.charts.in_tree(&tree, path, self.sources, origin)?
            }
        };
        let mut capabilities = Capabilities::assumed(dialect);
        match release.api_versions.is_empty() {
            true => capabilities.api_versions.extend_from_slice(self.api_versions),
            false => capabilities.api_versions.extend(release.api_versions.iter().map(|api| (*api).to_owned())),
        }
        if let Some(version) = [release.kube_version, self.kube_version].into_iter().find(|given| !given.is_empty()) {
            version.clone_into(&mut capabilities.kube_version);
        }
        let (values, chart, limits) = (release.values, chart.parsed(dialect)?, self.limits);
        let in_entry = |problem: Diagnostic| problem.with_note(origin, "the chart is listed here");
        (self.run)(&ChartCall { values, release, chart, capabilities, limits, origin })
            .map_err(|problems| problems.into_iter().map(in_entry).collect())
    }
}
