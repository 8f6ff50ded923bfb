//! Says which lists merge by key, from the built-in facts or from the file that `openapi` names.

mod built_in;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::id::Gvk;
use super::scalars::text_or_empty;
use crate::yaml::Node;

const GVK: &str = "x-kubernetes-group-version-kind";
/// Ends a chain of `$ref`s that lead to each other.
const MOST_REFERENCES: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Schemas {
    pub custom: Option<Arc<OpenApi>>,
    /// A custom schema replaces the built-in one, unless kustomize had already needed that.
    pub keeps_built_in: bool,
}

pub(super) struct OpenApi {
    definitions: Node,
    types: FxHashMap<Gvk, Node>,
    is_namespaced: FxHashMap<Gvk, bool>,
}

/// The schema of one value.
#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    Unknown,
    BuiltIn { keys: Option<&'static [&'static str]>, inner: built_in::Type },
    Custom { schema: &'a Node, definitions: &'a Node },
}

pub(super) type Keys<'a> = SmallVec<[&'a str; 2]>;

impl OpenApi {
    pub fn new(document: &Node) -> Self {
        let gvk = |node: &Node| {
            let [group, version, kind] = ["group", "version", "kind"].map(|part| text_or_empty(node.get(part)));
            Gvk { group, version, kind }
        };
        let definitions = document.get("definitions").cloned().unwrap_or_default();
        let mut types = FxHashMap::default();
        for definition in definitions.children() {
            let served = definition.get(GVK).and_then(Node::as_list).unwrap_or_default();
            types.extend(served.iter().map(|served| (gvk(served), definition.clone())));
        }
        let mut is_namespaced = FxHashMap::default();
        for (path, operations) in
            document.get("paths").and_then(Node::as_map).into_iter().flat_map(|paths| paths.iter())
        {
            if let Some(served) = operations.at(&["get", GVK]) {
                *is_namespaced.entry(gvk(served)).or_default() |= path.contains("namespaces/{namespace}");
            }
        }
        Self { definitions, types, is_namespaced }
    }
}

impl Schemas {
    pub fn is_cluster_scoped(&self, gvk: &Gvk) -> bool {
        let says_custom = |custom: &OpenApi| custom.is_namespaced.get(gvk) == Some(&false);
        built_in::is_cluster_scoped(gvk) || self.custom.as_deref().is_some_and(says_custom)
    }

    /// Any map with an `apiVersion` and a `kind` has that kind's schema, even inside another object.
    pub fn of(&self, node: &Node) -> Shape<'_> {
        if node.get("kind").is_none() {
            return Shape::Unknown;
        }
        let gvk = Gvk::of(node);
        if let Some(custom) = &self.custom
            && let Some(schema) = custom.types.get(&gvk)
        {
            return Shape::Custom { schema, definitions: &custom.definitions };
        }
        let found = built_in::type_of(&gvk).filter(|_| self.custom.is_none() || self.keeps_built_in);
        found.map_or(Shape::Unknown, |inner| Shape::BuiltIn { keys: None, inner })
    }
}

impl<'a> Shape<'a> {
    fn resolved(schema: Option<&'a Node>, definitions: &'a Node) -> Self {
        let follow = |schema: &&'a Node| definitions.get(schema.str_at(&["$ref"])?.strip_prefix("#/definitions/")?);
        let mut chain = std::iter::successors(schema, follow).take(MOST_REFERENCES);
        chain
            .find(|schema| schema.get("$ref").is_none())
            .map_or(Self::Unknown, |schema| Self::Custom { schema, definitions })
    }

    pub fn field(self, name: &str) -> Self {
        match self {
            Self::Unknown => Self::Unknown,
            Self::BuiltIn { inner, .. } => (inner.iter().find(|field| field.name == name))
                .map_or(Self::Unknown, |field| Self::BuiltIn { keys: field.keys, inner: field.inner }),
            Self::Custom { schema, definitions } => {
                let any_other = || schema.get("additionalProperties").filter(|other| other.as_map().is_some());
                Self::resolved(schema.at(&["properties", name]).or_else(any_other), definitions)
            }
        }
    }

    pub fn item(self) -> Self {
        match self {
            Self::Unknown => Self::Unknown,
            Self::BuiltIn { inner, .. } => Self::BuiltIn { keys: None, inner },
            Self::Custom { schema, definitions } => {
                Self::resolved(schema.get("items").filter(|_| schema.str_at(&["type"]) == Some("array")), definitions)
            }
        }
    }

    /// For a list that merges, the keys that identify an item.
    pub fn merge_keys(self) -> Option<Keys<'a>> {
        match self {
            Self::Unknown => None,
            Self::BuiltIn { keys, .. } => keys.map(|keys| keys.iter().copied().collect()),
            Self::Custom { schema, .. } => {
                schema.str_at(&["x-kubernetes-patch-strategy"])?.split(',').find(|strategy| *strategy == "merge")?;
                Some(match schema.get("x-kubernetes-list-map-keys") {
                    Some(keys) => keys.children().filter_map(Node::as_str).collect(),
                    None => schema.str_at(&["x-kubernetes-patch-merge-key"]).into_iter().collect(),
                })
            }
        }
    }
}
