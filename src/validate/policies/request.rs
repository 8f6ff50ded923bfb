//! One object on its way into the API server, and what an expression sees of it.

use smol_str::SmolStr;

use crate::cel::{Map, Value};
use crate::resource::names::LAST_APPLIED;
use crate::resource::{Identity, Kind};
use crate::yaml::{Exposure, Node};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// What Flux, Argo CD and kubectl may add to an object that they apply.
const MARKS: [(&str, &[&str]); 2] = [
    (
        "labels",
        &["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace", "app.kubernetes.io/instance"],
    ),
    ("annotations", &["argocd.argoproj.io/tracking-id", LAST_APPLIED]),
];

pub(super) struct Request<'a> {
    pub identity: &'a Identity,
    pub version: &'a str,
    pub plural: SmolStr,
    pub is_namespaced: bool,
    /// `None` also for a namespaced object that names none.
    pub namespace: Option<&'a str>,
    pub labels: Node,
    /// `None` for a kind that namespace selectors pass over.
    pub namespace_labels: Option<Node>,
    /// If not, `namespace_labels` has only the name.
    pub is_namespace_known: bool,
}

impl<'a> Request<'a> {
    /// `home` is the object's Namespace, if that is in sight.
    pub fn new(identity: &'a Identity, manifest: &'a Node, kind: Option<&Kind>, home: Option<&Node>) -> Self {
        let api_version = manifest.str_at(&["apiVersion"]).unwrap_or_default();
        let is_namespaced = kind.is_none_or(|kind| kind.namespaced);
        let namespace = identity.namespace.as_deref().filter(|_| is_namespaced);
        let is_namespace = identity.is("", "Namespace");
        let (name, home) =
            if is_namespace { (Some(identity.name.as_str()), Some(manifest)) } else { (namespace, home) };
        let mut namespace_labels = home.map(labels_of).unwrap_or_default();
        if let Some(name) = name {
            namespace_labels.set_at(&[NAME_LABEL], name.into());
        }
        Self {
            identity,
            version: api_version.rsplit('/').next().unwrap_or_default(),
            plural: kind.map_or_else(|| Kind::assumed(api_version, &identity.kind).plural, |kind| kind.plural.clone()),
            is_namespaced,
            namespace,
            labels: if is_namespace { namespace_labels.clone() } else { labels_of(manifest) },
            namespace_labels: (is_namespaced || is_namespace).then_some(namespace_labels),
            is_namespace_known: home.is_some(),
        }
    }

    /// The variable `request`. Who asks, and with what options, is unknown.
    pub fn value(&self, operation: &str) -> Value {
        let (group, version) = (self.identity.group.as_str(), self.version);
        let named =
            |key, name: &str| Value::map([("group", group.into()), ("version", version.into()), (key, name.into())]);
        let (kind, resource) = (named("kind", &self.identity.kind), named("resource", &self.plural));
        let fields = [
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("name", self.identity.name.as_str().into()),
            ("operation", operation.into()),
        ];
        let namespace = self.namespace.map(|namespace| ("namespace", namespace.into()));
        Map::default()
            .edited(&["namespace", "uid", "userInfo", "dryRun", "options"], fields.into_iter().chain(namespace))
            .into()
    }

    /// The variable `namespaceObject`, for a Namespace that is not in sight.
    pub fn unseen_namespace(&self) -> Value {
        let Some(name) = self.namespace else { return if self.is_namespaced { Value::Unknown } else { Value::Null } };
        let labels = Value::map([(NAME_LABEL, name.into())]).partial();
        Value::map([("metadata", Value::map([("name", name.into()), ("labels", labels)]).partial())]).partial()
    }
}

pub(super) fn labels_of(manifest: &Node) -> Node {
    let mut labels = manifest.at(&["metadata", "labels"]).cloned().unwrap_or_default();
    labels.exposure =
        labels.exposure.max(manifest.exposure).max(manifest.get("metadata").map_or(Exposure::Open, |own| own.exposure));
    labels
}

/// `object` with every mark that a GitOps tool may add.
pub(super) fn with_marks(object: &Value) -> Value {
    let (Value::Map(whole), Some(Value::Map(metadata))) = (object, object.field("metadata")) else {
        return object.clone();
    };
    let marked = |(section, keys): (&'static str, &[&'static str])| {
        let own = match metadata.field(section) {
            Some(Value::Map(own)) => own,
            Some(other) => return (section, other.clone()),
            None => &Map::default(),
        };
        let absent = keys.iter().filter(|key| own.field(key).is_none());
        (section, own.edited(&[], absent.map(|key| (*key, Value::Unknown))).into())
    };
    whole.edited(&[], [("metadata", metadata.edited(&[], MARKS.map(marked)).into())]).into()
}
