//! Sets of schemas that refer to each other, and the cache that shares them between environments.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::rules::{MAX_REFERENCE_CHAIN, Role, Rules};
use super::shape::{Dialect, Shape, Source, named};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::memo::Memo;
use crate::yaml::{self, Node};

/// The name of a document's own schema.
pub(super) const ROOT: &str = "#";

pub(super) struct Library {
    /// By the name that a reference has for each. A kind of an API server is `<apiVersion>/<kind>`.
    pub components: FxHashMap<SmolStr, Shape>,
    /// The sections of a file that its references point into.
    pub definitions: Node,
}

impl Library {
    pub fn of_schema(schema: &Node, dialect: Dialect) -> Self {
        let shape = |schema: &Node| Shape::new(Source::Node(schema.clone()), dialect, SmolStr::default());
        let sections =
            || ["definitions", "$defs"].into_iter().filter_map(|name| Some((name, schema.get(name)?.clone())));
        let mut components = FxHashMap::from_iter([(ROOT.into(), shape(schema))]);
        for (section, shared) in sections() {
            components
                .extend(named(Some(&shared)).map(|(name, one)| (format!("#/{section}/{name}").into(), shape(one))));
        }
        Self { components, definitions: Node::map(sections()) }
    }

    /// `schemas` are the components of a cluster's OpenAPI documents.
    pub fn of_cluster(schemas: &Node) -> Self {
        let mut components = FxHashMap::default();
        for (name, schema) in named(Some(schemas)) {
            let types = schema.get("x-kubernetes-group-version-kind").into_iter().flat_map(Node::children);
            let types: Vec<_> = types
                .map(|one| ["group", "version", "kind"].map(|part| one.str_at(&[part]).unwrap_or_default()))
                .collect();
            // A CRD's schema is published under its reversed group; any other under its Go package.
            let is_custom =
                |[group, version, kind]: &[&str; 3]| name.split('.').eq(group.rsplit('.').chain([*version, *kind]));
            let dialect = if types.iter().any(is_custom) { Dialect::Custom } else { Dialect::BuiltIn };
            let aliases = types.iter().map(|parts| parts.join("/").trim_start_matches('/').into());
            for key in aliases.chain([name.clone()]) {
                components.insert(key, Shape::new(Source::Node(schema.clone()), dialect, name.clone()));
            }
        }
        Self { components, definitions: Node::default() }
    }

    /// Follows references to the schema that describes a value. `None` if that is broken or elsewhere.
    pub fn resolve<'a>(&'a self, mut shape: &'a Shape) -> Option<(&'a Shape, &'a Rules<Shape>)> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            let rules = shape.rules(&self.definitions).ok()?;
            match &rules.reference {
                Some(name) if rules.role != Role::LooselyRead => shape = self.components.get(name)?,
                _ => return Some((shape, rules)),
            }
        }
        None
    }

    pub fn of_file(file: &str, content: &[u8]) -> Result<Self, Diagnostic> {
        let broken = |origin, cause: &str| {
            Diagnostic::error(Code::InvalidSchema, origin, format!("the schema `{file}` is broken: {cause}"))
                .with_hint("the file must hold one JSON Schema; download it again, or correct it")
        };
        match &yaml::parse_file(file, content).map_err(|error| broken(error.origin(), error.message()))?[..] {
            [schema] if schema.as_map().is_some() => Ok(Self::of_schema(schema, Dialect::File)),
            _ => Err(broken(Origin::of_file(file), "it is not one JSON object")),
        }
    }
}

type Loaded = Result<Arc<Library>, Diagnostic>;
type Variants = Vec<(Node, Arc<Library>)>;

/// Compiled schemas, shared by all environments of a run.
#[derive(Default)]
pub(crate) struct Schemas {
    files: Memo<String, Loaded>,
    /// By where each was authored. A template can make different schemas at one place.
    crds: Mutex<FxHashMap<Origin, Variants>>,
}

impl Schemas {
    pub(super) fn of_file(&self, file: &str, read: impl FnOnce() -> Result<Vec<u8>, Diagnostic>) -> Loaded {
        self.files.get(file.to_owned(), || Library::of_file(file, &read()?).map(Arc::new))
    }

    pub(super) fn of_crd(&self, schema: &Node) -> Arc<Library> {
        let mut crds = self.crds.lock().unwrap_or_else(PoisonError::into_inner);
        let variants = crds.entry(schema.origin).or_default();
        if let Some((_, library)) = variants.iter().find(|(known, _)| known.is_or_equals(schema)) {
            return library.clone();
        }
        let library = Arc::new(Library::of_schema(schema, Dialect::Custom));
        variants.push((schema.clone(), library.clone()));
        library
    }
}
