//! `helmCharts`: finds a chart and its values, and has the host render it.

use crate::diagnostic::{Checked, FileName, Origin};
use crate::kustomize::config::{Fields, Text};
use crate::kustomize::directory::{Directory, File};
use crate::kustomize::documents::{Snippet, resources_in};
use crate::kustomize::id::or;
use crate::kustomize::interface::{ChartPlace, PublishedChart, Release};
use crate::kustomize::object::Object;
use crate::kustomize::patch;
use crate::kustomize::problem::{Outcome, ignored, invalid};
use crate::kustomize::report::Report;
use crate::kustomize::scalars::{self, is_blank};
use crate::source::EntryKind;
use crate::yaml::{Map, Node, Style};

#[derive(Clone, Default)]
pub(in crate::kustomize) struct Chart {
    pub origin: Origin,
    /// The directory of local charts.
    pub home: Text,
    pub namespace: Text,
    name: Text,
    version: Text,
    repository: Text,
    release: Text,
    name_template: Text,
    values_file: Text,
    inline_values: Node,
    values_merge: Text,
    further_files: Vec<Text>,
    kube_version: Text,
    api_versions: Vec<Text>,
    includes_crds: bool,
    skips_hooks: bool,
    skips_tests: bool,
    allows_prereleases: bool,
}

impl Chart {
    pub fn read(fields: &mut Fields) -> Self {
        fields.flag("debug");
        Self {
            origin: fields.node.origin,
            home: Text::default(),
            namespace: fields.text("namespace"),
            name: fields.text("name"),
            version: fields.text("version"),
            repository: fields.text("repo"),
            release: fields.text("releaseName"),
            name_template: fields.text("nameTemplate"),
            values_file: fields.text("valuesFile"),
            inline_values: fields.map("valuesInline").cloned().unwrap_or_default(),
            values_merge: fields.text("valuesMerge"),
            further_files: fields.texts("additionalValuesFiles"),
            kube_version: fields.text("kubeVersion"),
            api_versions: fields.texts("apiVersions"),
            includes_crds: fields.flag("includeCRDs"),
            skips_hooks: fields.flag("skipHooks"),
            skips_tests: fields.flag("skipTests"),
            allows_prereleases: fields.flag("devel"),
        }
    }

    /// The fields of `helmGlobals`, of which only the charts' directory matters without helm.
    pub fn read_home(fields: &mut Fields) -> Text {
        fields.text("configHome");
        fields.text("chartHome")
    }

    /// An entry of `helmChartInflationGenerator`.
    pub fn read_deprecated(fields: &mut Fields) -> Self {
        for name in ["chartRepoName", "helmBin", "helmHome", "releaseNamespace", "extraArgs"] {
            if let Some(found) = fields.get(name) {
                fields.report(ignored(
                    found.origin,
                    format!("kustomize no longer acts on `{name}`"),
                    "move this chart to `helmCharts`",
                ));
            }
        }
        Self {
            origin: fields.node.origin,
            home: fields.text("chartHome"),
            name: fields.text("chartName"),
            version: fields.text("chartVersion"),
            repository: fields.text("chartRepoUrl"),
            release: fields.text("releaseName"),
            values_file: fields.text("values"),
            inline_values: fields.map("valuesLocal").cloned().unwrap_or_default(),
            values_merge: fields.text("valuesMerge"),
            ..Self::default()
        }
    }

    pub fn generate(&self, directory: &Directory, report: &mut Report) -> Checked<Vec<Object>> {
        if self.name.is_empty() {
            return Err(invalid(self.origin, "this chart has no `name`", "give it one").into());
        }
        report.has_charts = true;
        let is_pinned = !self.version.is_empty() && !self.repository.is_empty();
        let versioned = if is_pinned { format!("{}-{}/", self.name, self.version) } else { String::new() };
        let local = Text::new(format!("{}/{versioned}{}", or(&self.home, "charts"), self.name), self.origin);
        let place = directory.locate(&local)?;
        let chart = match directory.probe(&place, self.origin)? {
            Some(EntryKind::Directory) => {
                report.files.extend(directory.remote.is_none().then(|| FileName::new(directory.name_of(&place))));
                ChartPlace::Directory(directory.remote.as_ref().map(|(address, _)| address), &place)
            }
            _ if self.repository.is_empty() => {
                let message = format!("there is no chart at `{}`", directory.name_of(&place));
                let hint = "give its `repo`, or its parent directory as `helmGlobals.chartHome`";
                return Err(invalid(self.origin, message, hint).into());
            }
            _ => {
                let (repository, name, version) = (&*self.repository, &*self.name, &*self.version);
                ChartPlace::Published(PublishedChart {
                    repository,
                    name,
                    version,
                    allows_prereleases: self.allows_prereleases,
                })
            }
        };
        let file = match &chart {
            _ if !self.values_file.is_empty() => directory.load(&self.values_file, report)?,
            ChartPlace::Published(chart) => {
                directory.host.published_values(chart, self.origin).map(|(name, bytes)| File { name, bytes })?
            }
            ChartPlace::Directory(..) => {
                directory.load(&Text::new(format!("{local}/values.yaml"), self.origin), report)?
            }
        };
        let mut values = vec![self.merged_values(&file, report)?];
        for path in &self.further_files {
            values.push(Snippet::of_file(&directory.load(path, report)?)?.configuration(report)?);
        }
        if let Some(other) = values.iter().find(|layer| !layer.is_null() && layer.as_map().is_none()) {
            return Err(invalid(
                other.origin,
                "a chart's values are a map",
                "write `key: value`, with a space after the colon",
            )
            .into());
        }
        values.retain(|layer| !layer.is_null());
        let release = Release {
            chart,
            name: &self.release,
            name_template: &self.name_template,
            namespace: &self.namespace,
            values: &values,
            kube_version: &self.kube_version,
            api_versions: self.api_versions.iter().map(|version| &**version).collect(),
            includes_crds: self.includes_crds,
            skips_hooks: self.skips_hooks,
            skips_tests: self.skips_tests,
        };
        let mut documents = directory.host.render(&release, self.origin)?;
        documents.iter_mut().for_each(scalars::reinterpret);
        let mut objects: Vec<Object> = resources_in(documents)?.into_iter().map(Object::new).collect();
        objects.iter_mut().for_each(|object| object.history.is_from_chart = true);
        Ok(objects)
    }

    /// Kustomize joins the file and `valuesInline` by strategic merge, so an inline null deletes nothing of the chart's.
    fn merged_values(&self, file: &File, report: &mut Report) -> Outcome<Node> {
        let mut from_file = Snippet::of_file(file)?.configuration(report)?;
        let mut inline = self.inline_values.clone();
        scalars::for_each_node(&mut inline, &mut |node| *node = node.clone().styled(Style::Usual));
        scalars::through_json(&mut inline)?;
        let file_wins = match &*self.values_merge {
            "" | "override" | "merge" | "replace" if is_blank(&inline) => return Ok(from_file),
            "replace" => return Ok(inline),
            "" | "override" => false,
            "merge" => true,
            other => {
                return Err(invalid(
                    self.values_merge.origin,
                    format!("`{other}` is unknown"),
                    "write override, merge or replace",
                ));
            }
        };
        if from_file.is_null() {
            from_file = from_file.with_value(Map::default());
        }
        scalars::reinterpret(&mut from_file);
        let (lower, upper) = if file_wins { (inline, from_file) } else { (from_file, inline) };
        patch::merge_values(lower, &upper, &mut report.warnings)
    }
}
