//! Charts and remote files for `parbake kustomize build`.

use super::flags::Build;
use crate::cli::helm::machine::Machine;
use crate::cli::helm::{name_from, usage};
use crate::diagnostic::{Checked, Diagnostic, Origin};
use crate::gotemplate::Limits;
use crate::gotemplate::value::Map;
use crate::helm::engine::{self, Capabilities, Chart, Dialect, Document, Event, Request};
use crate::helm::{Package, Place};
use crate::kustomize::{Address, Fetching, Host, Release, RemoteChart, SharedSource};
use crate::yaml::{self, Node};

pub(super) struct CommandHost<'a>(pub &'a Build, pub Fetching<'a>);

impl CommandHost<'_> {
    fn check_enabled(&self, origin: Origin) -> Result<(), Diagnostic> {
        let mut problem = usage("charts are not enabled", "give --enable-helm");
        problem.0.origin = origin;
        if self.0.enable_helm || self.0.enable_alpha_plugins { Ok(()) } else { Err(problem) }
    }
}

impl Host for CommandHost<'_> {
    fn repository(&self, address: &Address, origin: Origin) -> Checked<SharedSource<'_>> {
        self.1.repository(address, origin)
    }

    fn download(&self, url: &str, origin: Origin) -> Checked<Vec<u8>> {
        self.1.download(url, origin)
    }

    fn pull(&self, chart: &RemoteChart, origin: Origin) -> Checked<SharedSource<'_>> {
        self.check_enabled(origin)?;
        self.1.pull(chart, origin)
    }

    fn render(&self, release: &Release, origin: Origin) -> Checked<Vec<Node>> {
        self.check_enabled(origin)?;
        let (flags, mut machine) = (self.0, Machine::new()?);
        let dialect = if flags.helm == "3" { Dialect::Helm3 } else { Dialect::Helm4 };
        let limits = Limits::from(flags.limits.limits());
        let chart =
            Chart::new(&Package::directory(release.source, release.chart_directory, Place::Anywhere)?, dialect)?;
        let name = match (release.name, release.name_template) {
            ("", "") => "release-name".to_owned(),
            ("", template) => name_from(template, &mut machine, limits)?,
            (name, _) => name.to_owned(),
        };
        let mut capabilities = Capabilities::assumed(dialect);
        match release.api_versions.is_empty() {
            true => capabilities.api_versions.extend(flags.helm_api_versions.iter().cloned()),
            false => capabilities.api_versions.extend(release.api_versions.iter().map(|api| (*api).to_owned())),
        }
        if let Some(version) =
            [release.kube_version, &flags.helm_kube_version].into_iter().find(|given| !given.is_empty())
        {
            version.clone_into(&mut capabilities.kube_version);
        }
        let values = Map::new();
        for layer in release.values {
            engine::merge_values(&values, &engine::to_values(layer, &|_| false)?);
        }
        let namespace = if release.namespace.is_empty() { "default" } else { release.namespace };
        let request = Request {
            release: engine::Release { name: &name, namespace, is_upgrade: false },
            values: &values,
            capabilities: &capabilities,
            checks_schemas: true,
            traces: false,
            limits,
        };
        let rendered = engine::render(&chart, &request, &mut machine)?;
        let is_wanted = |document: &&Document| match &document.events[..] {
            [] => true,
            events => !(release.skips_hooks || (release.skips_tests && events.contains(&Event::Test))),
        };
        let crds = rendered.crds.iter().filter(|_| release.includes_crds).map(|file| (&file.source, &file.text));
        let mut documents = Vec::new();
        for (source, text) in
            crds.chain(rendered.documents.iter().filter(is_wanted).map(|document| (&document.source, &document.text)))
        {
            documents.extend(yaml::parse_file(format!("{source} (rendered)"), &[text, &b"\n"[..]].concat())?);
        }
        Ok(documents)
    }
}
