//! A host that fetches remote bases, files and charts.

use super::address::Address;
use super::{Host, LocalOnly, Release, RemoteChart, SharedSource};
use crate::diagnostic::{Checked, Origin};
use crate::fetch::{ChartReference, Revision, Sources};
use crate::yaml::Node;

/// It renders no chart. A host that does can leave all else to this one.
#[derive(Clone, Copy)]
pub(crate) struct Fetching<'a>(pub &'a Sources<'a>);

impl Host for Fetching<'_> {
    fn repository(&self, address: &Address, origin: Origin) -> Checked<SharedSource<'_>> {
        let repository = Sources::address(&address.repository, origin)?;
        Ok(self.0.tree(&repository, &Revision::named(&address.revision), origin)?.into_source())
    }

    fn download(&self, url: &str, origin: Origin) -> Checked<Vec<u8>> {
        self.0.file(url, origin)
    }

    fn pull(&self, chart: &RemoteChart, origin: Origin) -> Checked<SharedSource<'_>> {
        // As with `helm pull --devel`, which a given version overrides.
        let version = if chart.version.is_empty() && chart.allows_prereleases { ">0.0.0-0" } else { chart.version };
        let [repository, name, version] = [chart.repository, chart.name, version].map(str::to_owned);
        Ok(self.0.chart_tree(&ChartReference { repository, name, version }, origin)?.into_source())
    }

    fn render(&self, release: &Release, origin: Origin) -> Checked<Vec<Node>> {
        LocalOnly.render(release, origin)
    }
}
