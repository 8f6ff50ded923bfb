//! The cluster generator: one set of parameters for each cluster that Argo CD knows.

use std::collections::BTreeMap;

use super::functions::normalize;
use super::generators::{Context, matches};
use super::params::Params;
use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic};
use crate::generate::adopted::{Expandable, flag};
use crate::generate::argocd::application::control_plane;
use crate::generate::argocd::clusters::{Cluster, LOCAL_NAME, LOCAL_SERVER};
use crate::generate::argocd::merge::is_empty;
use crate::resource::Selector;
use crate::resource::cluster_secret::TYPE_LABEL;
use crate::yaml::Node;

impl Context<'_, '_> {
    pub fn clusters(&self, spec: &Node) -> Expandable<Vec<Params>> {
        let (catalog, none) = (self.catalog, Node::map([]));
        let (known, namespace) = (self.argo.clusters.for_generator(catalog), control_plane(catalog, self.id));
        let selector = spec.get("selector").filter(|selector| !selector.is_null()).unwrap_or(&none);
        let is_own = |id: ObjectId| {
            catalog
                .namespace_of(id)
                .is_none_or(|own| Some(own) == namespace || Some(own) == catalog.namespace_of(self.id))
        };
        let mut chosen = BTreeMap::new();
        for cluster in known.clusters.iter().filter(|cluster| is_own(cluster.id)) {
            if matches(selector, &cluster.labels)? {
                chosen.insert(cluster.name.as_str(), cluster);
            }
        }
        let unread = known.unread.iter().find(|id| is_own(**id)).map(|id| catalog.resource(*id));
        let doubt = match unread {
            Some(secret) => Some(format!("the name and server in {} cannot be read", secret.identity)),
            None if known.clusters.is_empty() && !self.argo.charts.has_snapshot(catalog) => {
                Some("no cluster Secret is in the repository or among the facts".to_owned())
            }
            None => None,
        };
        let mut made = self.made.borrow_mut();
        if let Some(doubt) = doubt {
            let warning = Diagnostic::warning(
                Code::UnknownClusters,
                spec.origin,
                format!("this may give more Applications: {doubt}"),
            );
            made.warnings.push(
                warning
                    .with_hint("run `parbake snapshot` on Argo CD's cluster, or record the Secrets under `resources`"),
            );
            made.doubt_if(true, || doubt);
        }
        let labels = vec![(TYPE_LABEL.0.into(), TYPE_LABEL.1.into())];
        let (api_version, namespace, origin) = (Some("v1".into()), namespace.map(Into::into), spec.origin);
        made.record.lookups.push(Selector {
            api_version,
            namespace,
            origin,
            labels,
            name: None,
            ..Selector::named("Secret", "")
        });
        made.record.inputs.extend(chosen.values().map(|cluster| cluster.id));
        drop(made);

        let mut all: Vec<_> = chosen.values().map(|cluster| cluster_params(cluster)).collect();
        if is_empty(selector) && chosen.values().all(|cluster| cluster.server.as_str() != Some(LOCAL_SERVER)) {
            let fields =
                [("name", LOCAL_NAME), ("nameNormalized", LOCAL_NAME), ("server", LOCAL_SERVER), ("project", "")];
            all.push(Params::new(Node::map(fields.map(|(key, value)| (key, Node::new(value, spec.origin))))));
        }
        let all: Vec<_> =
            all.into_iter().map(|params| self.with_values(spec, self.in_syntax(params))).collect::<Result<_, _>>()?;
        Ok(match flag(spec, &["flatList"]) {
            true => {
                vec![Params::new(Node::map([("clusters", Node::list(all.into_iter().map(|params| params.values)))]))]
            }
            false => all,
        })
    }
}

fn cluster_params(cluster: &Cluster) -> Params {
    let Cluster { name, server, project, labels, annotations, .. } = cluster;
    let parts = [("labels", labels), ("annotations", annotations)]
        .into_iter()
        .filter(|(_, part)| part.children().next().is_some());
    let values = Node::map([
        ("name", name.clone()),
        ("nameNormalized", name.with_value(normalize(name.as_str().unwrap_or_default()))),
        ("server", server.clone()),
        ("project", project.clone()),
        ("metadata", Node::map(parts.map(|(key, part)| (key, part.clone())))),
    ]);
    Params { text_maps: vec![&["metadata", "labels"], &["metadata", "annotations"]], ..Params::new(values) }
}
