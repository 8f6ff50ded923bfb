//! A chart in memory. It is immutable, and each template is parsed once, when a release first needs it.

mod archive;
mod directory;
mod metadata;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub(super) use metadata::{Dependency, Import, Metadata};

use super::values::{self, Schema};
use super::{Dialect, functions};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go;
use crate::gotemplate::value::{Frozen, Map, Str};
use crate::gotemplate::{Error, Template};
use crate::source::{Source, path};

const MAX_SUBCHART_DEPTH: usize = 16;

/// Paths inside a chart with their contents, in the order in which helm meets them.
type Files = Vec<(String, Str)>;

pub(crate) struct Chart {
    pub(super) dialect: Dialect,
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
    pub place: String,
    text: Str,
    parsed: OnceLock<Result<Template, Error>>,
}

impl TemplateFile {
    pub fn parsed(&self, dialect: Dialect) -> Result<&Template, &Error> {
        self.parsed
            .get_or_init(|| Template::parse(Some(&self.place), self.text.clone(), functions::functions(dialect)))
            .as_ref()
    }

    /// Whether it only defines templates for others.
    pub fn is_partial(&self) -> bool {
        path::split(&self.path).1.starts_with('_')
    }
}

/// Loads one chart with its subcharts.
pub(crate) struct Loader {
    pub dialect: Dialect,
    /// What the chart's archives may unpack to, all together.
    pub bytes: u64,
}

fn invalid(place: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidChart, Origin::of_file(place), format!("`{place}` is not a usable chart: {cause}"))
        .with_hint("a chart is a directory with Chart.yaml, or a .tgz that `helm package` made")
}

fn without_byte_order_mark(content: &[u8]) -> Str {
    content.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(content).into()
}

impl Loader {
    pub fn directory(mut self, source: &dyn Source, directory: &str) -> Result<Chart, Diagnostic> {
        // Without this, a mistaken path would have all that is below it read.
        if source.probe(&path::join(directory, "Chart.yaml"))?.is_none() {
            return Err(invalid(directory, "it has no Chart.yaml"));
        }
        self.files(directory, directory::read(source, directory)?, 0)
    }

    /// `place` is what diagnostics call it.
    pub fn archive(mut self, place: &str, archive: &[u8]) -> Result<Chart, Diagnostic> {
        self.unpacked(place, archive, 0)
    }

    fn unpacked(&mut self, place: &str, archive: &[u8], depth: usize) -> Result<Chart, Diagnostic> {
        let files = archive::unpack(archive, &mut self.bytes).map_err(|error| invalid(place, &error.to_string()))?;
        self.files(place, files, depth)
    }

    fn files(&mut self, place: &str, all: Files, depth: usize) -> Result<Chart, Diagnostic> {
        if depth > MAX_SUBCHART_DEPTH {
            return Err(invalid(place, &format!("subcharts nest deeper than {MAX_SUBCHART_DEPTH}")));
        }
        let find = |wanted: &str| {
            all.iter()
                .rfind(|(name, _)| name == wanted)
                .map(|(name, content)| (path::join(place, name), content.clone()))
        };
        let manifest = find("Chart.yaml").ok_or_else(|| invalid(place, "it has no Chart.yaml"))?;
        let metadata = Metadata::read(manifest, find("requirements.yaml"))?;
        if self.dialect == Dialect::Helm4 && depth == 0 && !matches!(&*metadata.api_version, "v1" | "v2") {
            return Err(invalid(place, "its apiVersion is neither v1 nor v2"));
        }
        let values = find("values.yaml")
            .map(|(file, content)| values::parse_values(&file, &content, self.dialect))
            .transpose()?;
        let schema = find("values.schema.json").map(|(file, content)| Schema::new(file, content));
        let (mut templates, mut files, mut vendored) = (Vec::new(), Files::new(), BTreeMap::<String, Files>::new());
        for (name, content) in all {
            match name.split_once('/') {
                None if matches!(&*name, "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json") => {}
                None if matches!(&*name, "requirements.yaml" | "requirements.lock") && metadata.api_version != "v1" => {
                }
                Some(("templates", _)) => {
                    templates.push(TemplateFile {
                        place: path::join(place, &name),
                        path: name,
                        text: content,
                        parsed: OnceLock::new(),
                    });
                }
                Some(("charts", inside)) if go::path::extension(inside) != ".prov" => {
                    let (subchart, file) = inside.split_once('/').unwrap_or((inside, ""));
                    vendored.entry(subchart.to_owned()).or_default().push((file.to_owned(), content));
                }
                _ => files.push((name, content)),
            }
        }
        let subcharts = vendored.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])).map(|(name, files)| {
            let place = path::join(place, &format!("charts/{name}"));
            match files.as_slice() {
                [(file, archive)] if file.is_empty() && name.ends_with(".tgz") => {
                    self.unpacked(&place, archive, depth + 1)
                }
                _ => self.files(&place, files, depth + 1),
            }
        });
        let (subcharts, values) =
            (subcharts.collect::<Result<_, _>>()?, Frozen::new(&values.unwrap_or_else(Map::new).into()));
        Ok(Chart { dialect: self.dialect, metadata, values, schema, templates, files, subcharts })
    }
}
