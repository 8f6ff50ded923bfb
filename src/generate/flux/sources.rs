//! From Flux's source objects to files and charts.

use std::sync::Arc;

use super::artifact::Artifact;
use super::references::{Inputs, Reference, may_be_incomplete};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::fetch::{self, ChartReference, Revision, Sources};
use crate::generate::adopted::{Expandable, Stop, flag, known_text, missing_field, origin_of, spec_of};
use crate::generate::charts::HelmTools;
use crate::go::semver::Version;
use crate::helm::{self, Chart, Charts};
use crate::memo::Memo;
use crate::resource::names::FLUX_SYSTEM;
use crate::resource::{Identity, Resource, merge};
use crate::source::Source;
use crate::yaml::{Map, Node};

/// What the environments of one render share.
pub(crate) struct FluxSources<'a> {
    pub(super) sources: &'a Sources<'a>,
    charts: &'a Charts,
    /// By what origins call its top, and its `spec.ignore`.
    artifacts: Memo<(String, String), Arc<Artifact<'a>>>,
}

/// A release's chart, as it is published and as Flux changes it.
pub(super) struct ReleaseChart {
    pub published: Arc<Chart>,
    pub changed: Arc<Chart>,
    /// The `valuesFiles` that take the place of its defaults.
    pub defaults: Vec<Node>,
}

fn text(spec: &Node, path: &[&str]) -> Expandable<Option<String>> {
    spec.at(path).map_or(Ok(None), known_text)
}

fn required(spec: &Node, key: &str) -> Expandable<(String, Origin)> {
    Ok((text(spec, &[key])?.ok_or_else(|| missing_field(spec, key))?, origin_of(spec, key)))
}

fn missing(reference: &Reference, inputs: &Inputs) -> Stop {
    if reference.identity.name.is_empty() {
        let problem = Diagnostic::error(Code::MissingField, reference.origin, "this names no source");
        return problem.with_hint("its spec needs a `sourceRef` with `kind` and `name`").into();
    }
    let hint = reference
        .hint(inputs.catalog, "add it to the repository; if only the cluster has it, record it under `resources`");
    let message = format!("there is no {}", reference.identity);
    Stop::from(match may_be_incomplete(inputs.catalog) {
        true => Diagnostic::waiting(Code::MissingSource, reference.origin, message)
            .with_hint("it may be in a unit that could not be rendered; see to that one first"),
        false => Diagnostic::error(Code::MissingSource, reference.origin, message).with_hint(hint),
    })
}

fn unsupported(source: &Resource) -> Stop {
    Stop::Unsupported(format!("parbake cannot fetch {}", source.identity))
}

/// The first of these fields of `spec.ref` that is set decides.
fn revision(source: &Resource) -> Expandable<Revision> {
    let (spec, is_git) = (spec_of(&source.node), source.identity.kind == "GitRepository");
    let field = |key| text(spec, &["ref", key]);
    let range = |range| Ok::<_, Stop>(Revision::Range { range, filter: field("semverFilter")? });
    Ok(
        match (field("commit")?.or(field("digest")?), field("name")?, field("semver")?, field("tag")?, field("branch")?)
        {
            (Some(id), ..) => Revision::named(&id),
            (_, Some(name), ..) => Revision::Name(name),
            (_, _, Some(semver), ..) => range(semver)?,
            (.., Some(tag), _) => Revision::Tag(tag),
            (.., Some(branch)) if is_git => Revision::Branch(branch),
            _ if is_git => Revision::Branch("master".into()),
            _ => Revision::Tag("latest".into()),
        },
    )
}

impl<'a> FluxSources<'a> {
    pub fn new(sources: &'a Sources<'a>, tools: &'a HelmTools) -> Self {
        Self { sources, charts: &tools.charts, artifacts: Memo::default() }
    }

    pub(super) fn of_tree(&self, tree: fetch::Tree<'a>, ignore: &str) -> Arc<Artifact<'a>> {
        self.artifacts.get((tree.key(), ignore.to_owned()), || Arc::new(Artifact::new(tree, ignore)))
    }

    pub(super) fn artifact(&self, reference: &Reference, inputs: &mut Inputs) -> Expandable<Arc<Artifact<'a>>> {
        let source = match inputs.object(reference) {
            Some((source, _)) => source,
            None if reference.is_flux_system() => {
                return Ok(self.of_tree(self.sources.own_files(reference.origin)?, ""));
            }
            None => return Err(missing(reference, inputs)),
        };
        let spec = spec_of(&source.node);
        if !matches!(&*source.identity.kind, "GitRepository" | "OCIRepository") {
            return Err(unsupported(source));
        }
        if spec.get("include").is_some_and(|include| include.children().next().is_some()) {
            return Err(Stop::Unsupported(format!("parbake does not follow the `include` of {}", source.identity)));
        }
        let ((url, origin), revision) = (required(spec, "url")?, revision(source)?);
        let (address, layer) = (Sources::address(&url, origin)?, spec.str_at(&["layerSelector", "mediaType"]));
        let tree = match &*source.identity.kind {
            "GitRepository" if reference.is_flux_system() => self.sources.own_tree(&address, &revision, origin)?,
            "GitRepository" => self.sources.tree(&address, &revision, origin)?,
            _ => self.sources.artifact_tree(&address, &revision, layer, origin)?,
        };
        Ok(self.of_tree(tree, spec.str_at(&["ignore"]).unwrap_or_default()))
    }

    /// `spec` is the HelmRelease's.
    pub(super) fn chart(&self, spec: &Node, inputs: &mut Inputs) -> Expandable<ReleaseChart> {
        let reference = match (spec.at(&["chart", "spec"]), spec.get("chartRef")) {
            (Some(template), None) => return self.chart_of_template(template, inputs.holder, inputs),
            (None, Some(entry)) => Reference::source(entry, inputs.holder),
            _ => {
                let problem = Diagnostic::error(
                    Code::InvalidChart,
                    spec.origin,
                    "a HelmRelease needs either `chart.spec` or `chartRef`",
                );
                return Err(problem.with_hint("give it one of the two").into());
            }
        };
        let (source, _) = inputs.object(&reference).ok_or_else(|| missing(&reference, inputs))?;
        match &*source.identity.kind {
            "HelmChart" => self.chart_of_template(spec_of(&source.node), &source.identity, inputs),
            "OCIRepository" => self.chart_of_artifact(source),
            _ => Err(unsupported(source)),
        }
    }

    /// Flux adds the artifact's digest to the chart's version, which shows in labels.
    fn chart_of_artifact(&self, source: &Resource) -> Expandable<ReleaseChart> {
        let (spec, revision) = (spec_of(&source.node), revision(source)?);
        let ((url, origin), layer) = (required(spec, "url")?, spec.str_at(&["layerSelector", "mediaType"]));
        let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        let (content, pin) = match self.sources.artifact(&Sources::address(&url, origin)?, &revision, layer, origin)? {
            fetch::Artifact::Layer { content, pin } => (content, pin),
            fetch::Artifact::InProject(_) => {
                let (repository, name, version) = (repository.into(), name.into(), revision.text().into());
                let published =
                    self.charts.published(&ChartReference { repository, name, version }, self.sources, origin)?;
                return Ok(ReleaseChart { changed: published.clone(), published, defaults: Vec::new() });
            }
        };
        let digest = pin.id.trim_start_matches("sha256:");
        let published = self.charts.archive(&format!("{name}@{digest:.12}"), &content, origin)?;
        let tag = pin.version.as_deref().unwrap_or(revision.text()).replace('_', "+");
        let plain = |version: &str| version.trim_start_matches('v').split('+').next().unwrap_or_default().to_owned();
        if Version::parse(&tag).is_some()
            && plain(&tag).matches('.').count() >= 2
            && plain(&tag) != plain(&published.version)
        {
            let message = format!("the tag is {tag}, but the chart's version is {}", published.version);
            return Err(Diagnostic::error(Code::InvalidChart, origin, message)
                .with_hint("Flux refuses that; choose another tag")
                .into());
        }
        let version = format!("{}+{digest:.12}", plain(&published.version));
        Ok(ReleaseChart {
            changed: self.charts.changed(&published, Some(&version), None)?,
            published,
            defaults: Vec::new(),
        })
    }

    /// `template` is the spec of a HelmChart, or a HelmRelease's `chart.spec`.
    fn chart_of_template(&self, template: &Node, holder: &Identity, inputs: &mut Inputs) -> Expandable<ReleaseChart> {
        let (name, origin) = required(template, "chart")?;
        let reference = Reference::source(template.get("sourceRef").unwrap_or(template), holder);
        let (published, artifact) = if reference.identity.kind == "HelmRepository" {
            let (repository, _) = inputs.object(&reference).ok_or_else(|| missing(&reference, inputs))?;
            let (repository, version) =
                (required(spec_of(&repository.node), "url")?.0, text(template, &["version"])?.unwrap_or_default());
            (self.charts.published(&ChartReference { repository, name, version }, self.sources, origin)?, None)
        } else {
            let artifact = self.artifact(&reference, inputs)?;
            let path = artifact.tree().path(&name, origin)?;
            if artifact.hides(&artifact.tree().place(&path)) {
                let problem =
                    Diagnostic::error(Code::MissingFile, origin, format!("Flux leaves `{name}` out of its source"));
                return Err(problem.with_hint("see .sourceignore, and the source's `spec.ignore`").into());
            }
            (self.charts.in_tree(artifact.tree(), &path, self.sources, origin)?, Some(artifact))
        };
        let mut defaults = Vec::new();
        let files = template
            .get("valuesFile")
            .into_iter()
            .chain(template.get("valuesFiles").into_iter().flat_map(Node::children));
        for (file, entry) in files.filter_map(|entry| Some((entry.as_str().filter(|file| !file.is_empty())?, entry))) {
            let found = match &artifact {
                Some(artifact) => read_if_there(&**artifact, &artifact.path(file, entry.origin)?)?,
                None => published.file(file.trim_start_matches("./")),
            };
            match found {
                Some((name, content)) => defaults.push(helm::parse_values(&name, &content, false)?),
                None if flag(template, &["ignoreMissingValuesFiles"]) => {}
                None => {
                    let start = if artifact.is_some() { "the top of the source" } else { "the chart's directory" };
                    let problem =
                        Diagnostic::error(Code::MissingFile, entry.origin, format!("there is no values file `{file}`"));
                    return Err(problem.with_hint(format!("its path starts at {start}")).into());
                }
            }
        }
        let mut merged = Node::from(Map::default());
        defaults.iter().filter(|layer| !layer.is_null()).for_each(|layer| merge(&mut merged, layer));
        let changed = if defaults.is_empty() {
            published.clone()
        } else {
            self.charts.changed(&published, None, Some(&merged))?
        };
        Ok(ReleaseChart { published, changed, defaults })
    }

    /// The files being rendered, without what the GitRepository among `objects` that `flux bootstrap` made ignores.
    pub(super) fn root(&self, objects: &[Resource], origin: Origin) -> Expandable<Arc<Artifact<'a>>> {
        let is_own =
            |object: &&Resource| object.identity.kind == "GitRepository" && object.identity.name == FLUX_SYSTEM;
        let ignore = objects.iter().find(is_own).and_then(|source| spec_of(&source.node).str_at(&["ignore"]));
        Ok(self.of_tree(self.sources.own_files(origin)?, ignore.unwrap_or_default()))
    }
}

fn read_if_there(source: &dyn Source, file: &str) -> Result<Option<(String, Vec<u8>)>, Diagnostic> {
    Ok(source.load_if_present(file)?.map(|content| (file.to_owned(), content)))
}
