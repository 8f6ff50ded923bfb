//! The clusters that Argo CD knows. Of their Secrets only what names them is read, never the credentials.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smol_str::SmolStr;

use super::text;
use crate::catalog::{Catalog, ObjectId, View};
use crate::diagnostic::{Code, Diagnostic};
use crate::memo::Memo;
use crate::resource::Resource;
use crate::resource::cluster_secret::{is_cluster_secret, public_annotations, public_value};
use crate::yaml::Node;

pub(super) const LOCAL_NAME: &str = "in-cluster";
pub(super) const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

pub(super) struct Cluster {
    pub id: ObjectId,
    pub name: Node,
    pub server: Node,
    pub project: Node,
    pub labels: Node,
    pub annotations: Node,
}

impl Cluster {
    /// `None` if its name or server cannot be read.
    fn new(id: ObjectId, secret: &Resource) -> Option<Self> {
        let value = |key| public_value(&secret.node, key);
        let server = value("server")?;
        let absent = |key| secret.node.at(&["data", key]).or(secret.node.at(&["stringData", key])).is_none();
        let optional = |key| value(key).or_else(|| absent(key).then(|| server.with_value("")));
        let labels = Node::map(secret.labels().map(|(key, value)| (key, Node::new(value, secret.origin()))));
        let (name, project) = (optional("name")?, optional("project").unwrap_or_else(|| server.with_value("")));
        Some(Self { id, name, server, project, labels, annotations: public_annotations(&secret.node) })
    }
}

#[derive(Default)]
pub(super) struct Known {
    pub clusters: Vec<Cluster>,
    /// The Secrets that are encrypted or blank.
    pub unread: Vec<ObjectId>,
}

pub(super) struct Clusters {
    /// By the size of the catalog.
    known: Memo<usize, Arc<Known>>,
    /// The size of the catalog when a set first generated from them.
    first_use: AtomicUsize,
}

impl Default for Clusters {
    fn default() -> Self {
        Self { known: Memo::default(), first_use: AtomicUsize::new(usize::MAX) }
    }
}

impl Clusters {
    fn known(&self, catalog: &Catalog) -> Arc<Known> {
        let find = || {
            let mut known = Known::default();
            for (id, object) in catalog.objects().iter_enumerated() {
                if is_cluster_secret(&object.resource.node) && catalog.is_in_view(id, View::All) {
                    match Cluster::new(id, &object.resource) {
                        Some(cluster) => known.clusters.push(cluster),
                        None => known.unread.push(id),
                    }
                }
            }
            Arc::new(known)
        };
        self.known.get(catalog.objects().len(), find)
    }

    pub fn for_generator(&self, catalog: &Catalog) -> Arc<Known> {
        self.first_use.fetch_min(catalog.objects().len(), Relaxed);
        self.known(catalog)
    }

    /// One name for each cluster, however an Application's `spec` names it. `None` for the one that Argo CD runs in.
    pub fn of_destination(&self, catalog: &Catalog, spec: &Node) -> Option<SmolStr> {
        let (name, known) = (text(spec, &["destination", "name"]), self.known(catalog));
        let named = known.clusters.iter().find(|cluster| cluster.name.as_str() == name);
        let server = text(spec, &["destination", "server"]).or(named.and_then(|cluster| cluster.server.as_str()));
        let cluster = server.or(name)?.trim_end_matches('/');
        (![LOCAL_NAME, LOCAL_SERVER].contains(&cluster.trim_end_matches(":443"))).then(|| cluster.into())
    }

    /// A warning for each cluster that only came with the output of a set.
    pub fn late_ones(&self, catalog: &Catalog) -> Vec<Diagnostic> {
        let (known, first_use) = (self.known(catalog), self.first_use.load(Relaxed));
        let warn = |cluster: &Cluster| {
            let message = "this cluster is made too late for the ApplicationSets, which were rendered without it";
            Diagnostic::warning(Code::LateInput, catalog.resource(cluster.id).origin(), message)
                .with_hint("move it to an Application that no ApplicationSet makes, or record it under `resources`")
                .without_excerpt()
        };
        let is_new = |cluster: &&Cluster| {
            let identity = &catalog.resource(cluster.id).identity;
            cluster.id.index() >= first_use && catalog.facts().all(|fact| fact.identity != *identity)
        };
        known.clusters.iter().filter(is_new).map(warn).collect()
    }
}
