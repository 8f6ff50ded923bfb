//! A Helm source: its values in the order of Argo CD's flags to `helm template`.

use super::application::{Build, sources_of};
use super::files::{Files, Stars, is_glob, matcher, split_glob};
use super::{items, source, text};
use crate::diagnostic::{Code, Diagnostic, Origin, closest, suggest};
use crate::generate::adopted::{self, ChartRelease, Expandable, Made, Mount, Stop, flag};
use crate::generate::crds::{ANY_API, kinds_defined_by};
use crate::helm::{self, Chart};
use crate::resource::{BuiltIn, FieldPath, Identity, group_of, merge, secret};
use crate::source::{Memory, Source, path};
use crate::yaml::{Exposure, Map, Node};

/// A chart's directory in its repository. A published chart has only its own files.
type Home<'h> = Option<(&'h Files<'h>, &'h str)>;

/// A file that an option names, or a pattern.
struct Named<'h> {
    /// Those of another source, for a path that starts with `$name`.
    other: Option<Files<'h>>,
    /// What origins call it, or its URL.
    place: String,
    origin: Origin,
}

#[derive(Default)]
struct Values {
    /// Lowest first.
    layers: Vec<(&'static str, Node)>,
    merged: Node,
    integers: Vec<FieldPath>,
}

impl Values {
    fn add(&mut self, field: &'static str, mut layer: Node) -> Result<(), Diagnostic> {
        if layer.is_null() {
            return Ok(());
        }
        if layer.as_map().is_none() {
            let problem = Diagnostic::error(Code::InvalidValues, layer.origin, "values must be a map");
            return Err(problem.with_hint("write `key: value`, with a space after the colon").without_excerpt());
        }
        secret::mark_credentials(&mut layer);
        merge(&mut self.merged, &layer);
        self.layers.push((field, layer));
        Ok(())
    }

    /// `assignment` is what follows `--set`. The value has the origin and exposure of `source`.
    fn set(&mut self, field: &'static str, assignment: &str, is_text: bool, source: &Node) -> Result<(), Diagnostic> {
        let set = adopted::assignment(assignment, is_text, source).ok_or_else(|| {
            Diagnostic::error(Code::InvalidValues, source.origin, "helm cannot read this parameter")
                .with_hint("its name is a path as for `--set`, such as `a.b[0].c`")
                .without_excerpt()
        })?;
        adopted::note_integers(&set, &mut self.integers);
        let has_index = assignment.split('=').next().is_some_and(|name| name.contains('['));
        self.add(field, if has_index { adopted::with_other_items(&set, &self.merged) } else { set })
    }
}

impl<'b> Build<'b, '_> {
    pub fn helm(&self, chart: &Chart, home: Home, source: &Node, made: &mut Made) -> Expandable<()> {
        let none = Node::default();
        let options = source.get("helm").unwrap_or(&none);
        let values = self.values(chart, home, options, made)?;
        let namespace = text(options, &["namespace"]).map(Into::into).or_else(|| made.namespace.clone());
        let name = text(options, &["releaseName"]).map_or_else(|| self.application.name.clone(), Into::into);
        let (first, known) = (made.objects.len(), std::mem::take(&mut made.record.missed_apis));
        let release = ChartRelease {
            generator: self.request.resource(),
            published: chart,
            chart,
            defaults: &[],
            layers: &values.layers,
            integers: &values.integers,
            identity: &Identity { name, namespace, ..self.application.clone() },
            capabilities: &self.capabilities(options),
            includes_crds: !flag(options, &["skipCrds"]),
            checks_schemas: !flag(options, &["skipSchemaValidation"]),
            adoption: self.request.resource().adoption,
        };
        let result = release.render(self.argo.charts, self.request.policies, &|_| Ok(()), made);
        if !items(options, "apiVersions").is_empty() {
            made.record.missed_apis.clear();
        }
        self.note_doubts(first, made);
        made.record.missed_apis.extend(known);
        result
    }

    /// Argo CD tells a chart which APIs the cluster really serves. The objects from `first` on are this chart's.
    fn note_doubts(&self, first: usize, made: &mut Made) {
        let shipped = kinds_defined_by(&made.objects[first..]);
        let is_recorded = self.argo.charts.has_snapshot(self.request.evaluation.context.catalog);
        let is_built_in = |api: &str| BuiltIn::all().iter().any(|known| known.kind.group() == group_of(api));
        let doubt = |api: &String| match () {
            () if shipped.iter().any(|kind| kind.api_names().contains(api)) => {
                Some(format!("its chart asks for `{api}`, which the cluster serves once the chart is installed"))
            }
            () if is_recorded || (api != ANY_API && is_built_in(api)) => None,
            () => Some("its chart asks which APIs the cluster serves; `parbake snapshot` records that".to_owned()),
        };
        let doubt = made.record.missed_apis.iter().find_map(doubt);
        made.doubt_if(doubt.is_some(), || doubt.unwrap_or_default());
        let has_lost_hook = made.warnings.iter().any(|warning| warning.is(Code::DroppedHook));
        made.doubt_if(has_lost_hook, || "its chart has an object both as a hook and as a lasting one".to_owned());
    }

    fn values(&self, chart: &Chart, home: Home, options: &Node, made: &mut Made) -> Expandable<Values> {
        let mut values = Values { merged: Map::default().into(), ..Values::default() };
        let own = home.is_none().then(|| files_of(chart, options));
        let reader = Reader { build: self, home, own: own.as_ref(), chart };
        for (file, content) in reader.value_files(options)? {
            let layer = helm::parse_values(&file, &content, false)?;
            made.review_if(adopted::holds_ciphertext(&layer), || format!("its values file `{file}` is encrypted"));
            values.add("valueFiles", layer)?;
        }
        let given = |key| options.get(key).filter(|value| !value.is_null());
        match (given("valuesObject"), given("values")) {
            (Some(object), text) => {
                values.add("valuesObject", helm::with_text_keys(object))?;
                made.warnings.extend(text.filter(|text| !source::is_empty(text)).map(|text| {
                    Diagnostic::warning(
                        Code::UnusedValues,
                        text.origin,
                        "Argo CD ignores `values` beside `valuesObject`",
                    )
                    .with_hint("move them there")
                    .without_excerpt()
                }));
            }
            (None, Some(text)) if text.as_str().is_none() => {
                let problem = Diagnostic::error(Code::InvalidValues, text.origin, "`values` must be text");
                return Err(problem.with_hint("write `values: |`, or use `valuesObject`").without_excerpt().into());
            }
            (None, Some(text)) => {
                // A credential in the text is found again by its key, so the rest need not be hidden.
                let mut text = text.clone();
                text.exposure = if text.exposure == Exposure::Credential { Exposure::Open } else { text.exposure };
                values.add("values", adopted::values_in(&text)?)?;
            }
            (None, None) => {}
        }
        for is_text in [false, true] {
            for parameter in items(options, "parameters").iter().filter(|it| flag(it, &["forceString"]) == is_text) {
                let value = parameter.get("value").cloned().unwrap_or_else(|| parameter.with_value(""));
                let name = text(parameter, &["name"]).unwrap_or_default();
                let assignment = format!("{name}={}", with_escaped_commas(&self.variables.expand(&value)));
                values.set("parameters", &assignment, is_text, &value)?;
            }
        }
        for parameter in items(options, "fileParameters") {
            let named = reader.named(parameter.get("path").unwrap_or(parameter))?;
            let content = reader.read(&named, &named.place)?.ok_or_else(|| reader.missing(&named))?;
            let escaped: String = String::from_utf8_lossy(&content).chars().flat_map(|c| ['\\', c]).collect();
            let (name, whole) = (text(parameter, &["name"]).unwrap_or_default(), Origin::of_file(&named.place));
            values.set("fileParameters", &format!("{name}={escaped}"), true, &Node::new("", whole))?;
        }
        Ok(values)
    }
}

/// A comma would start another assignment, unless the value is a list in braces.
fn with_escaped_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.split("\\,").map(|part| part.replace(',', "\\,")).collect::<Vec<_>>().join("\\,")
}

/// A published chart's files, if its options may name any.
fn files_of(chart: &Chart, options: &Node) -> Memory {
    let is_asked = ["valueFiles", "fileParameters"].iter().any(|key| !items(options, key).is_empty());
    let files = chart.package.files.iter().filter(|_| is_asked);
    Memory(files.map(|(name, text)| (path::join(&chart.package.place, name), text.lossy().into_owned())).collect())
}

/// Finds the files that the options of one source name.
struct Reader<'r, 'b, 'a> {
    build: &'r Build<'b, 'a>,
    home: Home<'r>,
    own: Option<&'r Memory>,
    chart: &'r Chart,
}

impl<'r, 'a> Reader<'r, '_, 'a> {
    fn named(&self, entry: &Node) -> Expandable<Named<'a>> {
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
    fn read(&self, named: &Named, file: &str) -> Expandable<Option<Vec<u8>>> {
        if is_url(file) {
            return Ok(Some(self.build.argo.charts.settings.sources.file(file, named.origin)?));
        }
        let Some(source) = self.source(named) else { return Ok(None) };
        Ok(source.probe(file)?.map(|_| source.load(file)).transpose()?)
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

    fn missing(&self, named: &Named) -> Diagnostic {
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
    fn value_files(&self, options: &Node) -> Expandable<Vec<(String, Vec<u8>)>> {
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
