//! Finds the files that the options of a Helm source name.

use super::application::{Build, sources_of};
use super::files::Files;
use super::glob::{Stars, is_glob, matcher, split_glob};
use super::{items, source, text};
use crate::diagnostic::{Code, Diagnostic, Origin, closest, suggest};
use crate::generate::adopted::{Expandable, Mount, Stop, flag};
use crate::helm::Chart;
use crate::source::{Memory, Source, path};
use crate::yaml::Node;

/// A chart's directory in its repository. A published chart has only its own files.
pub(super) type Home<'h> = Option<(&'h Files<'h>, &'h str)>;

/// A file that an option names, or a pattern.
pub(super) struct Named<'h> {
    /// Those of another source, for a path that starts with `$name`.
    other: Option<Files<'h>>,
    /// What origins call it, or its URL.
    pub place: String,
    origin: Origin,
}

/// A published chart's files, if its options may name any.
pub(super) fn files_of(chart: &Chart, options: &Node) -> Memory {
    let is_asked = ["valueFiles", "fileParameters"].iter().any(|key| !items(options, key).is_empty());
    let files = chart.package.files.iter().filter(|_| is_asked);
    Memory(files.map(|(name, text)| (path::join(&chart.package.place, name), text.lossy().into_owned())).collect())
}

pub(super) struct Reader<'r, 'b, 'a> {
    pub build: &'r Build<'b, 'a>,
    pub home: Home<'r>,
    pub own: Option<&'r Memory>,
    pub chart: &'r Chart,
}

impl<'r, 'a> Reader<'r, '_, 'a> {
    pub fn named(&self, entry: &Node) -> Expandable<Named<'a>> {
        let (written, origin, variables) = (entry.as_str().unwrap_or_default(), entry.origin, &self.build.variables);
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let (sources, name) = (sources_of(self.build.spec), first.strip_prefix('$'));
        if let Some(source) = sources.iter().find(|source| name.is_some() && text(source, &["ref"]) == name) {
            let tree = source::repository(self.build.argo.charts.settings.sources, source, "targetRevision")?;
            let other = Files::new(Mount::new(tree), self.build.argo.output);
            let place = other.mount.path(&variables.expand_text(rest, entry), origin)?;
            return Ok(Named { other: Some(other), place, origin });
        }
        if let Some(name) = name.filter(|_| !items(self.build.spec, "sources").is_empty()) {
            let problem = Diagnostic::error(Code::InvalidApplication, origin, format!("no source has `ref: {name}`"));
            return Err(problem.with_hint(suggest(name, sources.iter().filter_map(|it| text(it, &["ref"])))).into());
        }
        let written = variables.expand(entry);
        let place = match (written.split_once("://"), self.home) {
            (Some(("http" | "https", _)), _) => written,
            (Some((scheme, _)), _) => {
                return Err(Stop::Unsupported(format!("its `{scheme}://` values file needs a helm plugin")));
            }
            (None, Some((files, _))) if written.starts_with('/') => files.mount.path(&written, origin)?,
            (None, Some((files, directory))) => {
                let inside = files.mount.inside(directory).ok().and_then(|it| files.mount.tree.path_from_top(it));
                files.mount.path(&path::join(&inside.unwrap_or_default(), &written), origin)?
            }
            (None, None) => {
                let inside = path::normalize(written.trim_start_matches('/')).ok_or_else(|| {
                    Diagnostic::error(Code::OutsideProject, origin, format!("`{written}` is outside the chart"))
                        .with_hint(
                            "for a file in Git, add a source with a `ref`, and start the path with `$` and that name",
                        )
                })?;
                path::join(&self.chart.package.place, &inside)
            }
        };
        Ok(Named { other: None, place, origin })
    }

    fn files<'n>(&'n self, named: &'n Named) -> Option<&'n Files<'n>> {
        named.other.as_ref().or(self.home.map(|(files, _)| files))
    }

    fn source<'n>(&'n self, named: &'n Named) -> Option<&'n dyn Source> {
        self.files(named).map(Files::source).or(self.own.map(|own| own as &dyn Source))
    }

    /// `None` if it is not there.
    pub fn read(&self, named: &Named, file: &str) -> Expandable<Option<Vec<u8>>> {
        if is_url(file) {
            return Ok(Some(self.build.argo.charts.settings.sources.file(file, named.origin)?));
        }
        let Some(source) = self.source(named) else { return Ok(None) };
        Ok(source.load_if_present(file)?)
    }

    fn matches(&self, named: &Named) -> Expandable<Vec<String>> {
        let (directory, rest) = split_glob(&named.place);
        let depth = if rest.contains("**") { usize::MAX } else { rest.matches('/').count() };
        let all = match self.files(named) {
            Some(files) => files.below(directory, depth)?,
            None => self
                .own
                .iter()
                .flat_map(|own| own.0.keys())
                .filter_map(|it| path::below(directory, it))
                .map(str::to_owned)
                .collect(),
        };
        let is_match = matcher(rest, Stars::Double);
        let mut found: Vec<_> =
            all.iter().filter(|name| is_match(name)).map(|name| path::join(directory, name)).collect();
        // `**` gives a directory's own files before those of its subdirectories.
        found.sort_by_cached_key(|file| {
            (path::split(file).0.split('/').map(str::to_owned).collect::<Vec<_>>(), file.clone())
        });
        Ok(found)
    }

    pub fn missing(&self, named: &Named) -> Diagnostic {
        let (directory, name) = path::split(&named.place);
        let entries = self.source(named).and_then(|source| source.entries(directory).ok()).unwrap_or_default();
        let hint = match closest(name, entries.iter().map(|entry| entry.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "its path starts at the chart's directory; `ignoreMissingValueFiles` lets it be absent".to_owned(),
        };
        Diagnostic::error(Code::MissingFile, named.origin, format!("there is no file `{}`", named.place))
            .with_hint(hint)
    }

    /// Each file once, with its content. One that is named keeps that position, though a pattern matches it too.
    pub fn value_files(&self, options: &Node) -> Expandable<Vec<(String, Vec<u8>)>> {
        let all: Vec<_> =
            items(options, "valueFiles").iter().map(|entry| self.named(entry)).collect::<Result<_, _>>()?;
        let (mut found, mut problems) = (Vec::<(String, _)>::new(), Vec::new());
        for named in &all {
            let is_pattern = is_glob(&named.place) && !is_url(&named.place);
            let files = if is_pattern { self.matches(named)? } else { vec![named.place.clone()] };
            let mut is_missing = files.is_empty();
            for file in files {
                let is_named_elsewhere = is_pattern && all.iter().any(|other| other.place == file);
                // The query of a URL may hold a token.
                let name = file.split('?').next().unwrap_or(&file).to_owned();
                if !is_named_elsewhere && found.iter().all(|(known, _)| *known != name) {
                    let content = self.read(named, &file)?;
                    is_missing |= content.is_none();
                    found.extend(content.map(|content| (name, content)));
                }
            }
            problems.extend((is_missing && !flag(options, &["ignoreMissingValueFiles"])).then(|| self.missing(named)));
        }
        if problems.is_empty() { Ok(found) } else { Err(problems.into()) }
    }
}

fn is_url(place: &str) -> bool {
    place.starts_with("http://") || place.starts_with("https://")
}
