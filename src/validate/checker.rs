//! Checks the manifests of one environment.

use std::cmp::min_by_key;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::decode::Decoder;
use super::finder::{Finder, Found, Schema};
use super::metadata::{self, NameRule};
use super::place::Place;
use super::sources::SchemaSources;
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::project::Strictness;
use crate::resource::{ClusterFacts, Resource};
use crate::source::EntryKind;
use crate::yaml::{Exposure, Node};

/// With the value `off`, this annotation exempts a resource.
const OPT_OUT: &str = "parbake.dev/validate";

/// An API version and a kind.
type Type = (SmolStr, SmolStr);

pub(crate) struct Checker<'a> {
    finder: Finder<'a>,
    strictness: Strictness,
    /// What is wrong with the setting. It fails every resource.
    faults: Vec<Diagnostic>,
    found: RwLock<FxHashMap<Type, Arc<Found>>>,
    /// The first resource of each kind that has no schema.
    unchecked: Mutex<BTreeMap<Type, Origin>>,
}

impl<'a> Checker<'a> {
    pub fn new(sources: SchemaSources<'a>) -> Self {
        let mut faults = Vec::new();
        for directory in &sources.environment.schemas {
            match sources.source.probe(&directory.path) {
                Ok(Some(EntryKind::Directory)) => {}
                Ok(Some(EntryKind::File)) => faults.push(
                    Diagnostic::error(
                        Code::InvalidProject,
                        directory.origin,
                        format!("`{}` is not a directory", directory.path),
                    )
                    .with_hint("name the directory that holds `<group>/<kind>_<version>.json`"),
                ),
                Ok(None) => faults.extend(directory.absent(&directory.path)),
                Err(problem) => faults.push(problem),
            }
        }
        let facts = ClusterFacts::find(sources.facts.iter().copied())
            .map_err(|problems| faults.extend(problems))
            .unwrap_or_default();
        let strictness = sources.environment.validate;
        Self {
            finder: Finder::new(sources, facts),
            strictness,
            faults,
            found: RwLock::default(),
            unchecked: Mutex::default(),
        }
    }

    /// Whether there was a schema to check against. Runtime-only parts of `manifest` are not known yet.
    pub fn check(&self, resource: &Resource, manifest: &Node, problems: &mut Vec<Diagnostic>) -> bool {
        problems.extend_from_slice(&self.faults);
        if self.strictness == Strictness::Off || manifest.str_at(&["metadata", "annotations", OPT_OUT]) == Some("off") {
            return false;
        }
        let found = self.find(resource);
        let schema = found.as_ref().as_ref().ok().and_then(Option::as_ref);
        let mut own = Vec::new();
        match &*found {
            Ok(Some(_)) => {}
            Ok(None) => own.extend(self.note_unchecked(resource)),
            Err(problem) => own.push(problem.clone()),
        }
        if manifest.exposure != Exposure::RuntimeOnly {
            let findings = |schema| check_manifest(resource, manifest, schema);
            let first = findings(schema);
            let rivals = schema.filter(|_| !first.is_empty()).into_iter().flat_map(|schema| &schema.rivals);
            own.extend(
                rivals.map(|rival| findings(Some(rival))).fold(first, |best, next| min_by_key(best, next, Vec::len)),
            );
        }
        problems.extend(own.into_iter().map(|problem| attribute(problem, resource, schema)));
        schema.is_some()
    }

    /// One warning for each kind that had no schema.
    pub fn finish(&self) -> Vec<Diagnostic> {
        let unchecked = self.unchecked.lock().unwrap_or_else(PoisonError::into_inner);
        let warning = |((api_version, kind), origin): (&Type, &Origin)| {
            Diagnostic::warning(
                Code::NoSchema,
                *origin,
                format!("there is no schema for `{api_version}` {kind}, so only its metadata is checked"),
            )
            .with_hint(SUPPLY_ONE)
        };
        unchecked.iter().map(warning).chain(self.faults.iter().cloned()).collect()
    }

    fn find(&self, resource: &Resource) -> Arc<Found> {
        let key = type_of(resource);
        if let Some(found) = self.found.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return found.clone();
        }
        let mut all = self.found.write().unwrap_or_else(PoisonError::into_inner);
        all.entry(key).or_insert_with_key(|(api_version, kind)| Arc::new(self.finder.find(api_version, kind))).clone()
    }

    fn note_unchecked(&self, resource: &Resource) -> Option<Diagnostic> {
        if self.strictness == Strictness::Strict {
            let message = format!("there is no schema for `{}` {}", resource.api_version, resource.identity.kind);
            let hint = format!("{SUPPLY_ONE}\nor exempt the resource with the annotation `{OPT_OUT}: \"off\"`");
            return Some(Diagnostic::error(Code::NoSchema, Origin::NONE, message).with_hint(hint));
        }
        let (origin, position) =
            (type_origin(resource), |origin: &Origin| (origin.file_name(), origin.line, origin.column));
        let mut unchecked = self.unchecked.lock().unwrap_or_else(PoisonError::into_inner);
        let first = unchecked.entry(type_of(resource)).or_insert(origin);
        *first = min_by_key(*first, origin, position);
        None
    }
}

const SUPPLY_ONE: &str =
    "put its CRD in a bundle or under `resources`, list a directory under `schemas`, or run `parbake snapshot`";

fn type_of(resource: &Resource) -> Type {
    (resource.api_version.clone(), resource.identity.kind.clone())
}

fn type_origin(resource: &Resource) -> Origin {
    resource.node.get("apiVersion").map_or(Origin::NONE, |version| version.origin).or(resource.origin())
}

fn check_manifest(resource: &Resource, manifest: &Node, schema: Option<&Schema>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let problems = &mut found;
    let decrypted = resource.sops_file.as_ref().map(|_| {
        let mut manifest = manifest.clone();
        manifest.make_map().remove("sops");
        manifest
    });
    let root = Place::root(decrypted.as_ref().unwrap_or(manifest));
    if let Some(own) = root.field("metadata") {
        Decoder::object_meta(schema.map(Schema::library), &own, problems);
        let (names, namespaced) =
            schema.map_or((NameRule::PathSegment, false), |schema| (schema.names, schema.namespaced));
        metadata::check_names(&own, names, namespaced, problems);
        metadata::check_tags(&own, problems);
        if let Some(annotations) = own.field("annotations") {
            let mistyped = annotations.field(OPT_OUT).filter(|switch| switch.node.as_str().is_some());
            problems.extend(
                mistyped.map(|switch| switch.invalid("\"off\"").with_hint("remove the annotation to validate")),
            );
        }
    }
    metadata::check_data_keys(&resource.identity, &root, problems);
    if let Some(schema) = schema {
        Decoder { library: schema.library(), problems }.resource(&schema.root, &root);
    }
    found
}

/// Names the resource in a problem. A broken schema names only the kind, so that it is reported once.
fn attribute(mut problem: Diagnostic, resource: &Resource, schema: Option<&Schema>) -> Diagnostic {
    if problem.is(Code::InvalidSchema) {
        return problem.prefixed(&format!("`{}` {}", resource.api_version, resource.identity.kind));
    }
    problem.0.origin = problem.origin().or(type_origin(resource));
    let caveat = schema.and_then(|schema| schema.caveat.as_ref());
    if let Some(caveat) = caveat.filter(|_| [Code::UnknownField, Code::UnknownValue].contains(&problem.0.code)) {
        problem = problem.with_severity(Severity::Warning).with_note(Origin::NONE, caveat);
    }
    // A value that an overlay or a selector put there was authored somewhere else.
    if problem.origin().file != resource.origin().file {
        problem = problem.with_note(resource.origin(), "the resource");
    }
    problem.prefixed(&resource.identity.to_string())
}
