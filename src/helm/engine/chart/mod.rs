//! A chart in memory. It is immutable, and each template is parsed once, when a release first needs it.

mod metadata;

use std::sync::OnceLock;

pub(super) use metadata::{Dependency, Import, Metadata};

use super::values::{self, Schema};
use super::{Dialect, functions};
use crate::diagnostic::{Diagnostic, FileName};
use crate::gotemplate::value::{Frozen, Map, Str};
use crate::gotemplate::{Error, Template};
use crate::helm::package::{Files, Package, invalid};
use crate::source::path;
use crate::yaml;

pub(crate) struct Chart {
    pub(super) dialect: Dialect,
    pub(super) place: String,
    pub(super) metadata: Metadata,
    pub(super) values: Frozen,
    pub(super) schema: Option<Schema>,
    pub(super) templates: Vec<TemplateFile>,
    /// What `.Files` holds.
    pub(super) files: Files,
    pub(super) subcharts: Vec<Chart>,
}

pub(super) struct TemplateFile {
    /// Inside the chart.
    pub path: String,
    /// What diagnostics call it.
    pub place: FileName,
    text: Str,
    parsed: OnceLock<Result<Template, Error>>,
}

impl TemplateFile {
    pub fn parsed(&self, dialect: Dialect) -> Result<&Template, &Error> {
        self.parsed
            .get_or_init(|| {
                Template::parse(Some(self.place.as_str()), self.text.clone(), functions::functions(dialect))
            })
            .as_ref()
    }

    pub fn is_utf16(&self) -> bool {
        yaml::is_utf16(&self.text)
    }

    /// Whether it only defines templates for others.
    pub fn is_partial(&self) -> bool {
        path::split(&self.path).1.starts_with('_')
    }
}

impl Chart {
    pub fn new(package: &Package, dialect: Dialect) -> Result<Self, Diagnostic> {
        let chart = Self::with_subcharts(package, dialect)?;
        if dialect == Dialect::Helm4 && !matches!(&*chart.metadata.api_version, "v1" | "v2") {
            return Err(invalid(&package.place, "its apiVersion is neither v1 nor v2"));
        }
        Ok(chart)
    }

    fn with_subcharts(package: &Package, dialect: Dialect) -> Result<Self, Diagnostic> {
        let manifest = package.file("Chart.yaml").ok_or_else(|| invalid(&package.place, "it has no Chart.yaml"))?;
        let metadata = Metadata::read(manifest, package.file("requirements.yaml"))?;
        let values = package.file("values.yaml").map(|(file, content)| values::parse_values(&file, &content, dialect));
        let values = Frozen::new(&values.transpose()?.unwrap_or_else(Map::new).into());
        let schema = package.file("values.schema.json").map(|(file, content)| Schema::new(file, content));
        let (mut templates, mut files) = (Vec::new(), Files::new());
        for (name, content) in package.files.iter().cloned() {
            match &*name {
                "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json" => {}
                "requirements.yaml" | "requirements.lock" if metadata.api_version != "v1" => {}
                _ if name.starts_with("templates/") => templates.push(TemplateFile {
                    place: FileName::new(path::join(&package.place, &name)),
                    path: name,
                    text: content,
                    parsed: OnceLock::new(),
                }),
                _ => files.push((name, content)),
            }
        }
        let subcharts = package.subcharts.iter().map(|subchart| Self::with_subcharts(subchart, dialect));
        let (subcharts, place) = (subcharts.collect::<Result<_, _>>()?, package.place.clone());
        Ok(Self { dialect, place, metadata, values, schema, templates, files, subcharts })
    }
}
