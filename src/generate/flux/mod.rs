//! Flux's Kustomization and HelmRelease, in an environment that adopts a Flux repository.
//!
//! | Module | Job |
//! |---|---|
//! | `references`, `sources`, `artifact` | the objects that a generator names, and the files and charts behind them |
//! | `kustomization`, `build`, `substitution`, `envsubst` | a Kustomization: kustomize, then variables |
//! | `release` | a HelmRelease: its values, its chart, then post-renderers |
//! | `order`, `fields` | which go first, and `dependsOn`; misspelt fields |

mod artifact;
mod build;
mod envsubst;
mod fields;
mod kustomization;
mod order;
mod references;
mod release;
mod sources;
mod substitution;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use sources::FluxSources;

use self::kustomization::Built;
use self::references::{FLUX_SYSTEM, Inputs, Reference, is_kustomization, is_release};
use super::adopted::{self, Made, ROOT};
use super::charts::ChartContext;
use super::crds::Crds;
use super::generator::{Expansion, Generator, Record, Request};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::{Diagnostic, Origin};
use crate::kustomize::Attempt;
use crate::resource::{Adoption, Resource, identity_of};
use crate::yaml::{Located, Node};

/// The generator for one environment.
pub(crate) struct Flux<'a, 's> {
    shared: &'a FluxSources<'s>,
    charts: &'a ChartContext<'a>,
    /// The directory that `flux bootstrap` was given.
    root: &'a Located<String>,
    builds: Mutex<FxHashMap<ObjectId, (Node, Arc<Built>)>>,
    /// Whether each patch and image matched anywhere. A parent often hands one to all of its children.
    attempts: Mutex<FxHashMap<(Origin, String), bool>>,
}

impl<'a, 's> Flux<'a, 's> {
    pub fn new(shared: &'a FluxSources<'s>, charts: &'a ChartContext<'a>, root: &'a Located<String>) -> Self {
        Self { shared, charts, root, builds: Mutex::default(), attempts: Mutex::default() }
    }

    fn builds(&self) -> MutexGuard<'_, FxHashMap<ObjectId, (Node, Arc<Built>)>> {
        self.builds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_attempts(&self, attempts: &[Attempt]) {
        let mut known = self.attempts.lock().unwrap_or_else(PoisonError::into_inner);
        for attempt in attempts {
            *known.entry((attempt.origin, attempt.subject.clone())).or_default() |= attempt.has_matched;
        }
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
            let spec = manifest.get("spec").unwrap_or(manifest);
            let chart = spec.at(&["chart", "spec"]).unwrap_or(spec);
            let Some(entry) = chart.get("sourceRef").or(spec.get("chartRef")) else { return false };
            let source = Reference::source(entry, &identity_of(manifest));
            let names = ["chart", "version"].map(|key| chart.get(key).and_then(Node::scalar_text));
            !source.is_flux_system() && seen.insert((source.identity, names))
        };
        let downloads: Vec<_> = manifests.iter().filter(is_new_download).collect();
        // Whatever goes wrong is reported when the generator is expanded.
        let download = |manifest: &&&Node| {
            let (holder, spec) = (&identity_of(manifest), manifest.get("spec").unwrap_or(manifest));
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
                self.builds().remove(&request.id).inspect(|(_, built)| self.note_attempts(&built.attempts));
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
        problems.extend(ids.iter().map(|id| catalog.resource(*id)).filter(lacks_schema).flat_map(fields::misspelt));
        // A unit that failed may be the one in which a patch matches.
        if !catalog.units().iter().any(|unit| unit.is_unfinished()) {
            let attempts = self.attempts.lock().unwrap_or_else(PoisonError::into_inner);
            let mut unmatched: Vec<_> =
                attempts.iter().filter(|(_, has_matched)| !**has_matched).map(|(key, _)| key).collect();
            unmatched.sort_by_key(|(origin, subject)| (origin.file_name(), origin.line, origin.column, subject));
            let warn = |(origin, subject): &(Origin, String)| {
                Attempt { origin: *origin, subject: subject.clone(), has_matched: false }.warning()
            };
            problems.extend(unmatched.into_iter().map(warn));
        }
        problems
    }

    fn adds_units(&self) -> bool {
        true
    }
}
