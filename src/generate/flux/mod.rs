//! Flux's Kustomization and HelmRelease, in an environment that adopts a Flux repository.
//!
//! | Module | Job |
//! |---|---|
//! | `references`, `sources`, `artifact` | the objects that a generator names, and the files and charts behind them |
//! | `kustomization`, `build`, `substitution`, `envsubst` | a Kustomization: kustomize, then variables |
//! | `release` | a HelmRelease: its values, its chart, then post-renderers |
//! | `deploy` | the objects that point Flux at the output |
//! | `order`, `fields` | which go first, and `dependsOn`; misspelt fields |

mod artifact;
mod build;
mod deploy;
mod envsubst;
mod fields;
mod kustomization;
mod order;
mod references;
mod release;
mod sources;
mod substitution;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) use deploy::{kustomization_for, source_for_bundles, source_for_root};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use sources::FluxSources;

use self::kustomization::Built;
use self::references::{Inputs, Reference, is_kustomization, is_release};
use super::adopted::{self, Attempts, Made, ROOT, spec_of};
use super::charts::ChartContext;
use super::crds::Crds;
use super::generator::{Expansion, Generator, Record, Request};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::Diagnostic;
use crate::project::Deploy;
use crate::resource::names::FLUX_SYSTEM;
use crate::resource::{Adoption, Resource, identity_of};
use crate::yaml::{Located, Node};

/// The generator for one environment.
pub(crate) struct Flux<'a, 's> {
    shared: &'a FluxSources<'s>,
    charts: &'a ChartContext<'a>,
    /// The directory that `flux bootstrap` was given.
    root: &'a Located<String>,
    builds: Mutex<FxHashMap<ObjectId, (Node, Arc<Built>)>>,
    attempts: Attempts,
    rendered_source: OnceLock<deploy::RenderedSource>,
}

impl<'a, 's> Flux<'a, 's> {
    pub fn new(shared: &'a FluxSources<'s>, charts: &'a ChartContext<'a>, root: &'a Located<String>) -> Self {
        let (builds, attempts, rendered_source) = Default::default();
        Self { shared, charts, root, builds, attempts, rendered_source }
    }

    fn builds(&self) -> MutexGuard<'_, FxHashMap<ObjectId, (Node, Arc<Built>)>> {
        self.builds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Generator for Flux<'_, '_> {
    fn root(&self) -> Option<Resource> {
        Some(adopted::root("kustomize.toolkit.fluxcd.io/v1", "Kustomization", FLUX_SYSTEM, self.root.origin))
    }

    fn expands(&self, resource: &Resource) -> bool {
        resource.adoption != Adoption::No && (is_kustomization(&resource.identity) || is_release(&resource.identity))
    }

    fn awaits(&self, catalog: &Catalog, id: ObjectId) -> bool {
        Reference::all(catalog.resource(id), catalog).iter().any(|reference| reference.is_outstanding(catalog))
    }

    fn go_first(&self, catalog: &Catalog, waiting: &[ObjectId]) -> Vec<ObjectId> {
        self.first_of(catalog, waiting)
    }

    fn prefetch(&self, catalog: &Catalog, manifests: &[&Node]) {
        let mut seen = FxHashSet::default();
        let is_new_download = |manifest: &&&Node| {
            let spec = spec_of(manifest);
            let chart = spec.at(&["chart", "spec"]).unwrap_or(spec);
            let Some(entry) = chart.get("sourceRef").or(spec.get("chartRef")) else { return false };
            let source = Reference::source(entry, &identity_of(manifest));
            let names = ["chart", "version"].map(|key| chart.get(key).and_then(Node::scalar_text));
            !source.is_flux_system() && seen.insert((source.identity, names))
        };
        let downloads: Vec<_> = manifests.iter().filter(is_new_download).collect();
        // Whatever goes wrong is reported when the generator is expanded.
        let download = |manifest: &&&Node| {
            let (holder, spec) = (&identity_of(manifest), spec_of(manifest));
            let inputs = &mut Inputs { catalog, holder, own: &[], record: &mut Record::default(), has_open: false };
            match spec.get("sourceRef") {
                Some(entry) => drop(self.shared.artifact(&Reference::source(entry, holder), inputs)),
                None => drop(self.shared.chart(spec, inputs)),
            }
        };
        if downloads.len() > 1 {
            self.shared.sources.at_once(&downloads, download);
        }
    }

    fn expand(&self, request: &Request) -> Expansion {
        let (catalog, resource) = (request.evaluation.context.catalog, request.resource());
        if is_release(&resource.identity) {
            let expand =
                |capabilities: &_| adopted::expand(request, |made| self.expand_release(request, capabilities, made));
            let preview = || expand(self.charts.fixed_capabilities(catalog)).objects.unwrap_or_default();
            self.charts.with_capabilities(request, preview, expand)
        } else {
            adopted::expand(request, |made: &mut Made| {
                self.expand_kustomization(catalog, request.id, request.manifest, made)?;
                self.builds().remove(&request.id).inspect(|(_, built)| self.attempts.note(&built.attempts));
                Ok(())
            })
        }
    }

    fn follows(&self, catalog: &Catalog, id: ObjectId) -> Vec<ObjectId> {
        order::dependencies(catalog, id).filter_map(|reference| reference.find(catalog)).collect()
    }

    /// What it waits for is never another generator's selector.
    fn preview(&self, _: &Request) -> Vec<Resource> {
        Vec::new()
    }

    fn finds_in(&self, crds: &Crds, catalog: &Catalog, id: ObjectId, missed: &BTreeSet<String>) -> bool {
        self.charts.finds_in(crds, catalog, id, missed)
    }

    fn check(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        let is_own = |id: &ObjectId| catalog.object(*id).is_generator && self.expands(catalog.resource(*id));
        let ids = catalog.objects().indices().filter(is_own).filter(|id| catalog.resource(*id).identity.name != ROOT);
        let ids: Vec<_> = ids.collect();
        let mut problems = order::check_dependencies(catalog, &ids);
        let lacks_schema = |it: &&Resource| catalog.kinds().get(&it.identity.group, &it.identity.kind).is_none();
        for generator in ids.iter().map(|id| catalog.resource(*id)).filter(lacks_schema) {
            let known = if is_release(&generator.identity) { fields::RELEASE } else { fields::KUSTOMIZATION };
            problems
                .extend(generator.node.get("spec").iter().flat_map(|spec| adopted::misspelt(generator, spec, known)));
        }
        problems.extend(self.attempts.warnings(catalog));
        problems
    }

    fn repoint(&self, catalog: &Catalog, manifest: &Node, unit: &str, to: &Deploy) -> Option<Result<Node, String>> {
        let source = || self.rendered_source.get_or_init(|| deploy::RenderedSource::new(catalog, to));
        is_kustomization(&identity_of(manifest)).then(|| source().repoint(manifest, unit, to))
    }

    fn adds_units(&self) -> bool {
        true
    }
}
