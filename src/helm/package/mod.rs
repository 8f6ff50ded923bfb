//! A chart's files in memory, with those of its subcharts. Nothing in them is parsed here.

mod archive;
mod directory;

use std::collections::BTreeMap;

pub(crate) use directory::Place;

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go;
use crate::gotemplate::value::Str;
use crate::host::CacheKey;
use crate::source::{Source, path};

const MAX_SUBCHART_DEPTH: usize = 16;

/// Paths inside a chart with their contents, in the order in which helm meets them.
pub(super) type Files = Vec<(String, Str)>;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Package {
    /// What origins call its directory.
    pub place: String,
    /// Without those of its subcharts.
    pub files: Files,
    pub subcharts: Vec<Package>,
}

pub(super) fn invalid(place: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidChart, Origin::of_file(place), format!("`{place}` is not a usable chart: {cause}"))
        .with_hint("a chart is a directory with Chart.yaml, or a .tgz that `helm package` made")
}

fn without_byte_order_mark(content: Vec<u8>) -> Str {
    match content.strip_prefix("\u{FEFF}".as_bytes()) {
        Some(rest) => rest.into(),
        None => content.into(),
    }
}

impl Package {
    pub fn directory(source: &dyn Source, directory: &str, place: Place) -> Result<Self, Diagnostic> {
        // Without this, a mistaken path would have all that is below it read.
        if source.probe(&path::join(directory, "Chart.yaml"))?.is_none() {
            return Err(invalid(directory, "it has no Chart.yaml"));
        }
        Self::of_files(directory, directory::read(source, directory, place)?, &mut crate::limits::file_bytes(), 0)
    }

    /// `place` is what diagnostics call it.
    pub fn archive(place: &str, archive: &[u8]) -> Result<Self, Diagnostic> {
        Self::unpacked(place, archive, &mut crate::limits::file_bytes(), 0)
    }

    /// `budget` is what the chart's archives may still unpack to, all together.
    fn unpacked(place: &str, archive: &[u8], budget: &mut u64, depth: usize) -> Result<Self, Diagnostic> {
        let files = archive::unpack(archive, budget).map_err(|error| invalid(place, &error.to_string()))?;
        Self::of_files(place, files, budget, depth)
    }

    fn of_files(place: &str, all: Files, budget: &mut u64, depth: usize) -> Result<Self, Diagnostic> {
        if depth > MAX_SUBCHART_DEPTH {
            return Err(invalid(place, &format!("subcharts nest deeper than {MAX_SUBCHART_DEPTH}")));
        }
        let (mut files, mut vendored) = (Files::new(), BTreeMap::<String, Files>::new());
        for (name, content) in all {
            match name.strip_prefix("charts/").filter(|inside| go::path::extension(inside) != ".prov") {
                Some(inside) => {
                    let (subchart, file) = inside.split_once('/').unwrap_or((inside, ""));
                    vendored.entry(subchart.to_owned()).or_default().push((file.to_owned(), content));
                }
                None => files.push((name, content)),
            }
        }
        let subcharts = vendored.into_iter().filter(|(name, _)| !name.starts_with(['_', '.'])).map(|(name, files)| {
            let place = path::join(place, &format!("charts/{name}"));
            match files.as_slice() {
                [(file, archive)] if file.is_empty() && name.ends_with(".tgz") => {
                    Self::unpacked(&place, archive, budget, depth + 1)
                }
                _ => Self::of_files(&place, files, budget, depth + 1),
            }
        });
        Ok(Self { subcharts: subcharts.collect::<Result<_, _>>()?, place: place.to_owned(), files })
    }

    /// The file's name in origins, and its content.
    pub fn file(&self, wanted: &str) -> Option<(String, Str)> {
        let (name, content) = self.files.iter().rfind(|(name, _)| name == wanted)?;
        Some((path::join(&self.place, name), content.clone()))
    }

    /// Its own files and those of all charts below it, each named from its own chart.
    pub fn all_files(&self) -> Box<dyn Iterator<Item = &(String, Str)> + '_> {
        Box::new(self.files.iter().chain(self.subcharts.iter().flat_map(Self::all_files)))
    }

    /// Of all that it holds, places included. BLAKE3 is several times as fast as SHA-256, and charts are large.
    pub fn digest(&self) -> CacheKey {
        let mut hasher = blake3::Hasher::new();
        let names: Vec<_> = self.files.iter().map(|(name, _)| name).collect();
        hasher.update(format!("{:?}", (&self.place, names, self.subcharts.len())).as_bytes());
        for (_, content) in &self.files {
            hasher.update(blake3::hash(content).as_bytes());
        }
        for subchart in &self.subcharts {
            hasher.update(&subchart.digest());
        }
        hasher.finalize().into()
    }

    /// A .tgz of just these files. The same files give the same bytes.
    pub fn to_archive(&self) -> std::io::Result<Vec<u8>> {
        fn named(package: &Package, directory: &str, files: &mut Files) {
            files.extend(package.files.iter().map(|(name, content)| (format!("{directory}/{name}"), content.clone())));
            for (position, subchart) in package.subcharts.iter().enumerate() {
                named(subchart, &format!("{directory}/charts/{position:04}"), files);
            }
        }
        let mut files = Files::new();
        named(self, "chart", &mut files);
        archive::pack(&files)
    }
}
