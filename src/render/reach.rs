//! How much of an environment a render of some of its bundles must look at.
//!
//! It starts with the chosen bundles. When an answer could depend on more, the environment is rendered again.

use rustc_hash::FxHashSet;

use super::bundle::MANIFEST_EXTENSIONS;
use super::unused::Usage;
use super::{Job, charts};
use crate::project::BundleDirectory;
use crate::resource::names::{OWN_GROUP, is_link, mentions_crd};
use crate::resource::{BuiltIn, Resource, find_references};
use crate::source::{Walk, path};
use crate::yaml::{self, Dialect};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Span {
    #[default]
    Chosen,
    /// Also what may hold a CRD, going by its text. That will do for a schema, but never decides output.
    Definitions,
    All,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach {
    /// Which bundles are loaded.
    pub bundles: Span,
    /// Which of their releases are rendered.
    pub charts: Span,
}

impl Reach {
    /// `None` if this covers `needed` already.
    pub fn widened_to(self, needed: Self) -> Option<Self> {
        (self.bundles < needed.bundles || self.charts < needed.charts)
            .then(|| Self { bundles: self.bundles.max(needed.bundles), charts: self.charts.max(needed.charts) })
    }
}

pub(super) fn has_custom_kind<'r>(resources: impl Iterator<Item = &'r Resource>) -> bool {
    let foreign = resources.filter(|resource| resource.identity.group != OWN_GROUP);
    let types: FxHashSet<_> = foreign.map(|resource| (&resource.api_version, &resource.identity.kind)).collect();
    types.into_iter().any(|(version, kind)| !BuiltIn::all().iter().any(|known| known.kind.is(version, kind)))
}

/// Goes by the text of its files and values, without parsing or running any.
pub(super) fn bundle_may_define_kinds(job: Job, root: &Walk, directory: &BundleDirectory) -> bool {
    let could_define = |text: &[u8]| mentions_crd(text) || memchr::memmem::find(text, b"HelmRender").is_some();
    let files = root.enter(&directory.path).files(&|entry, kind| job.project.keeps_out(job.source, entry, kind));
    let values = job.project.environments.iter().flat_map(|environment| &environment.values);
    let values: FxHashSet<_> = values.map(|template| template.for_bundle(&directory.name)).collect();
    files.unwrap_or_default().iter().chain(&values).any(|file| {
        let content = job.source.read(file).unwrap_or_default();
        let text =
            path::has_extension(file, &MANIFEST_EXTENSIONS).then(|| yaml::decode_text(file.into(), &content).ok());
        could_define(text.flatten().as_deref().map_or(&content, str::as_bytes))
    })
}

/// Goes by the text of its chart and values, without running helm on them.
pub(super) fn release_may_define_kinds(job: Job, tools: &charts::Tools, release: &Resource, bundle: &str) -> bool {
    let mut usage = Usage::default();
    usage.add_releases(std::slice::from_ref(release), bundle);
    let mut files =
        usage.chart_values_files(job.project.environments.iter().map(|environment| environment.name.as_str()));
    tools.chart_may_define_kinds(job, release)
        || may_pass_a_crd(release)
        || files.any(|file| job.source.read(&file).is_ok_and(|content| mentions_crd(&content)))
}

/// Whether a release or policy names a CRD, or takes values from elsewhere.
pub(super) fn may_pass_a_crd(resource: &Resource) -> bool {
    mentions_crd(yaml::to_string(&resource.node, Dialect::Manifest).as_bytes())
        || resource.labels().any(|(key, _)| is_link(key))
        || !find_references(&resource.node, &resource.identity, &mut Vec::new()).is_empty()
}
