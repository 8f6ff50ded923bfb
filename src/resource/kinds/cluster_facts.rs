//! The ClusterFacts kind, in which a snapshot records a cluster's version, kinds and schemas.

use serde::Deserialize;

use crate::diagnostic::Checked;
use crate::resource::Resource;
use crate::resource::names::OWN_GROUP;
use crate::yaml::{self, Node, Text};

/// The `spec` of the object.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClusterFacts {
    pub kube_version: Option<Text>,
    #[serde(default)]
    pub kinds: Vec<ServedKind>,
    /// OpenAPI v3 components by name: those of the rendered kinds, and what they refer to.
    #[serde(default)]
    pub schemas: Node,
    /// The admission policies and bindings, and the params and Namespaces that they read. Selectors do not see them.
    #[serde(default)]
    pub admission: Node,
}

/// One kind in one API version. Of several versions, the preferred comes first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServedKind {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl ClusterFacts {
    /// The first among `resources`, or empty ones.
    pub fn find<'r>(mut resources: impl Iterator<Item = &'r Resource>) -> Checked<Self> {
        let found = resources.find(|resource| resource.identity.is(OWN_GROUP, "ClusterFacts"));
        found.and_then(|resource| resource.node.get("spec")).map_or_else(|| Ok(Self::default()), yaml::from_node)
    }
}
