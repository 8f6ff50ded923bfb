//! Argo CD's Application and ApplicationSet, in an environment that adopts an Argo CD repository.
//!
//! | Module | Job |
//! |---|---|
//! | `root`, `application` | the environment's root; an Application, from its sources to one list of objects |
//! | `source`, `files`, `variables` | one source: its repository, its tool, and the build environment |
//! | `helm`, `helm_files`, `kustomize`, `directory` | the three tools |
//! | `glob`, `merge` | Argo CD's patterns, and its merge patch |
//! | `set` | an ApplicationSet's Applications |
//! | `clusters` | the clusters that Argo CD knows, and which of them a destination means |
//! | `deploy` | the objects that point Argo CD at the output |
//! | `fields` | the fields that are read |

mod application;
mod clusters;
mod deploy;
mod directory;
mod fields;
mod files;
mod glob;
mod helm;
mod helm_files;
mod kustomize;
mod merge;
mod root;
mod set;
mod source;
mod variables;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub(crate) use deploy::application_for;
use rustc_hash::FxHashSet;

use self::clusters::Clusters;
use self::source::Source;
use super::adopted::{self, Attempts, ROOT, Stop, spec_of};
use super::charts::ChartContext;
use super::crds::Crds;
use super::generator::{Expansion, Generator, Request};
use crate::catalog::{Catalog, ObjectId};
use crate::diagnostic::Diagnostic;
use crate::memo::Memo;
use crate::project::Deploy;
use crate::resource::names::ARGO_GROUP;
use crate::resource::{Adoption, Identity, Resource, identity_of};
use crate::yaml::{Located, Node};

const API_VERSION: &str = "argoproj.io/v1alpha1";
/// Where Argo CD is usually installed.
const NAMESPACE: &str = "argocd";

/// The generator for one environment.
pub(crate) struct ArgoCd<'a> {
    charts: &'a ChartContext<'a>,
    root: &'a Located<String>,
    /// The project's output directory.
    output: &'a str,
    /// The Application whose objects are the root's.
    root_application: OnceLock<Identity>,
    clusters: Clusters,
    /// By repository, and by what its `helmCharts` are told of the cluster.
    bases: Memo<String, Arc<crate::kustomize::Cache>>,
    attempts: Attempts,
}

fn is_application(identity: &Identity) -> bool {
    identity.is(ARGO_GROUP, "Application")
}

fn is_set(identity: &Identity) -> bool {
    identity.is(ARGO_GROUP, "ApplicationSet")
}

/// To Argo CD an empty text is one that is not given.
fn text<'n>(node: &'n Node, path: &[&str]) -> Option<&'n str> {
    node.str_at(path).filter(|text| !text.is_empty())
}

fn items<'n>(node: &'n Node, key: &str) -> &'n [Node] {
    node.get(key).and_then(Node::as_list).unwrap_or_default()
}

impl<'a> ArgoCd<'a> {
    pub fn new(charts: &'a ChartContext<'a>, root: &'a Located<String>, output: &'a str) -> Self {
        let (root_application, clusters, bases, attempts) = Default::default();
        Self { charts, root, output, root_application, clusters, bases, attempts }
    }
}

impl Generator for ArgoCd<'_> {
    fn root(&self) -> Option<Resource> {
        Some(adopted::root(API_VERSION, "Application", NAMESPACE, self.root.origin))
    }

    fn expands(&self, resource: &Resource) -> bool {
        resource.adoption != Adoption::No && (is_application(&resource.identity) || is_set(&resource.identity))
    }

    fn awaits(&self, catalog: &Catalog, id: ObjectId) -> bool {
        let resource = catalog.resource(id);
        is_set(&resource.identity) && set::reads_objects(spec_of(&resource.node))
    }

    fn go_first(&self, _: &Catalog, waiting: &[ObjectId]) -> Vec<ObjectId> {
        waiting.to_vec()
    }

    fn prefetch(&self, _: &Catalog, manifests: &[&Node]) {
        let mut seen = FxHashSet::default();
        let mut all: Vec<_> =
            manifests.iter().flat_map(|manifest| application::sources_of(spec_of(manifest))).collect();
        all.retain(|source| seen.insert(["repoURL", "chart", "targetRevision"].map(|key| text(source, &[key]))));
        if all.len() > 1 {
            // Whatever goes wrong is reported when the Application is expanded.
            self.charts.settings.sources.at_once(&all, |source| drop(Source::open(self.charts, source)));
        }
    }

    fn expand(&self, request: &Request) -> Expansion {
        let (catalog, identity) = (request.evaluation.context.catalog, &request.resource().identity);
        let expand = |capabilities: &_| {
            adopted::expand(request, |made| match identity {
                _ if identity.name == ROOT => self.expand_root(request, capabilities, made),
                _ if self.root_application.get() == Some(identity) && catalog.cluster_of(request.id).is_empty() => {
                    Err(Stop::IsRoot)
                }
                _ if is_set(identity) => self.expand_set(catalog, request.id, request.manifest, made),
                _ => self.expand_application(request, request.manifest, capabilities, made),
            })
        };
        let preview = || expand(self.charts.fixed_capabilities(catalog)).objects.unwrap_or_default();
        let mut expansion = self.charts.with_capabilities(request, preview, expand);
        if let Err(problems) = &mut expansion.objects {
            self.note_root_values(problems);
        }
        expansion
    }

    /// What it waits for is never another generator's selector.
    fn preview(&self, _: &Request) -> Vec<Resource> {
        Vec::new()
    }

    fn finds_in(&self, crds: &Crds, catalog: &Catalog, id: ObjectId, missed: &BTreeSet<String>) -> bool {
        self.charts.finds_in(crds, catalog, id, missed)
    }

    fn check(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        let own = catalog.objects().iter().filter(|object| object.is_generator && self.expands(&object.resource));
        // A set's mistake is reported once, in its template.
        let is_from_set = |maker| is_set(&catalog.resource(maker).identity);
        let authored = own.filter(|object| !object.made_by.is_some_and(is_from_set)).map(|object| &object.resource);
        let unchecked = authored.filter(|it| catalog.kinds().get(ARGO_GROUP, &it.identity.kind).is_none());
        let mut problems: Vec<_> = unchecked.flat_map(fields::misspelt).collect();
        problems.extend(self.attempts.warnings(catalog));
        problems.extend(self.clusters.late_ones(catalog));
        problems.extend(self.unreached_files(catalog));
        problems
    }

    fn repoint(&self, catalog: &Catalog, manifest: &Node, unit: &str, to: &Deploy) -> Option<Result<Node, String>> {
        Some(match is_set(&identity_of(manifest)) {
            true => self.repoint_set(catalog, manifest, to),
            false => deploy::repoint(catalog, manifest, unit, to),
        })
    }

    fn is_template(&self, resource: &Resource) -> bool {
        is_set(&resource.identity)
    }

    fn adds_units(&self) -> bool {
        true
    }
}
