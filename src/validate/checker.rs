//! Checks the manifests of one environment.

use std::cell::LazyCell;
use std::cmp::min_by_key;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::decode::Decoder;
use super::finder::{Finder, Schema, schema_in};
use super::kinds::{KindRules, Server};
use super::metadata::{self, NameRule};
use super::place::Place;
use super::policies::Admission;
use super::sources::SchemaSources;
use super::stored::{Style, View};
use super::subject::{Before, Subject};
use super::{crd_rules, immutable};
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::project::Strictness;
use crate::resource::forms::Form;
use crate::resource::steering::SYNC_OPTIONS;
use crate::resource::{ClusterFacts, Resource, annotation, hooks};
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
    admission: Admission,
    /// The first resource of each kind that has no schema.
    unchecked: Mutex<BTreeMap<Type, Origin>>,
    /// Warnings about rules that were not run. Each is given once, however many resources it concerns.
    unchecked_rules: Mutex<FxHashSet<Diagnostic>>,
}

#[derive(Default)]
pub(crate) struct Summary {
    /// Whether there was a schema to check against.
    pub has_schema: bool,
    /// The changes from the baseline that the server forbids, each as it reads after the resource's name.
    pub forbidden_changes: Vec<String>,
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
        let finder = Finder::new(sources, facts);
        let mut admission = if strictness == Strictness::Off { Admission::default() } else { Admission::new(&finder) };
        let unchecked_rules = Mutex::new(admission.warnings.drain(..).collect());
        Self { finder, strictness, faults, admission, unchecked: Mutex::default(), unchecked_rules }
    }

    pub fn check(&self, subject: &Subject, problems: &mut Vec<Diagnostic>) -> Summary {
        let Subject { resource, manifest, .. } = *subject;
        problems.extend_from_slice(&self.faults);
        let before = LazyCell::new(subject.before);
        if self.strictness == Strictness::Off || manifest.str_at(&["metadata", "annotations", OPT_OUT]) == Some("off") {
            // A diff still calls these out.
            let changes = self.immutable_changes(subject, &|| &*before);
            let forbidden_changes = changes.iter().map(|change| change.message().to_owned()).collect();
            return Summary { has_schema: false, forbidden_changes };
        }
        let found = self.finder.find(&resource.api_version, &resource.identity.kind);
        let schema = schema_in(&found);
        let mut own = Vec::new();
        match &*found {
            Ok(Some(_)) => {}
            Ok(None) => own.extend(self.note_unchecked(resource)),
            Err(problem) => own.push(problem.clone()),
        }
        if manifest.exposure != Exposure::RuntimeOnly {
            let decrypted = resource.sops_file.as_ref().map(|_| {
                let mut manifest = manifest.clone();
                manifest.make_map().remove("sops");
                manifest
            });
            let subject = &Subject { manifest: decrypted.as_ref().unwrap_or(manifest), ..*subject };
            let findings = |schema| self.findings(subject, schema, &|| &*before);
            let first = findings(schema);
            let rivals = schema.filter(|_| !first.is_empty()).into_iter().flat_map(|schema| &schema.rivals);
            let weight = |all: &Vec<Diagnostic>| (all.iter().any(Diagnostic::is_error), all.len());
            own.extend(
                rivals.map(|rival| findings(Some(rival))).fold(first, |best, next| min_by_key(best, next, weight)),
            );
        }
        let mut summary = Summary { has_schema: schema.is_some(), ..Summary::default() };
        for problem in own {
            if problem.is(Code::UncheckedRule) {
                self.unchecked_rules.lock().unwrap_or_else(PoisonError::into_inner).insert(problem);
                continue;
            }
            summary.forbidden_changes.extend(problem.is(Code::ForbiddenChange).then(|| problem.message().to_owned()));
            problems.push(attribute(problem, resource, schema));
        }
        summary
    }

    fn findings<'b>(
        &self,
        subject: &Subject,
        schema: Option<&Schema>,
        before: &dyn Fn() -> &'b Before,
    ) -> Vec<Diagnostic> {
        let Subject { resource, manifest, .. } = *subject;
        let mut found = check_shape(resource, manifest, schema);
        // The rules about meaning would only say the same in other words.
        if found.iter().any(|problem| problem.is(Code::WrongType)) {
            return found;
        }
        let is_complete = !found.iter().any(|problem| problem.is_error() && problem.is(Code::MissingField));
        let custom = schema.filter(|_| is_complete).map(|schema| (schema.library(), schema.root.as_str()));
        if !subject.is_as_deployed {
            let is_asked_for =
                || annotation(manifest, SYNC_OPTIONS).is_some_and(|all| all.contains("ServerSideApply=true"));
            let server =
                Server { release: self.finder.release, applies_server_side: subject.is_deferred || is_asked_for() };
            let in_code = KindRules::of(&resource.api_version, &resource.identity.kind).check(manifest, server);
            add_new(&mut found, in_code);
            found
                .extend(custom.into_iter().flat_map(|(library, root)| crd_rules::check(library, root, manifest, None)));
        }
        if is_complete && !subject.is_as_deployed && !self.admission.is_empty() {
            let old = || match before() {
                _ if is_recreated(manifest) => None,
                Before::Nothing => None,
                Before::Same => Some(manifest.clone()),
                Before::Other(old) => Some(old.clone()),
            };
            found.extend(self.admission.check(&self.finder, resource, manifest, &old));
        }
        found.extend(self.immutable_changes(subject, before));
        if let Some((library, root)) =
            custom.filter(|(library, root)| crd_rules::exist(library, root) && !is_recreated(manifest))
            && let Before::Other(old) = before()
        {
            found.extend(crd_rules::check(library, root, manifest, Some(old)));
        }
        found
    }

    fn immutable_changes<'b>(&self, subject: &Subject, before: &dyn Fn() -> &'b Before) -> Vec<Diagnostic> {
        let Subject { resource, manifest, .. } = *subject;
        let Some(Before::Other(old)) = immutable::fields_of(&resource.identity).map(|_| before()) else {
            return Vec::new();
        };
        if is_recreated(manifest) {
            return Vec::new();
        }
        let found = self.finder.find(&resource.api_version, &resource.identity.kind);
        let schema = schema_in(&found);
        let schema = schema.map(|schema| (schema.library(), schema.root.as_str()));
        let view = View { schema, style: Style::Plain, hides: Exposure::RuntimeOnly, has_limit_range: false };
        immutable::check(&resource.identity, view, manifest, old)
    }

    /// One warning for each kind that had no schema, and for each rule that was not run.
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
        let mut rules =
            Vec::from_iter(self.unchecked_rules.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned());
        rules.sort_by_cached_key(|warning| (warning.to_string(), warning.origin().column));
        unchecked.iter().map(warning).chain(rules).chain(self.faults.iter().cloned()).collect()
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

/// Whether a change deletes the object and makes a new one.
fn is_recreated(manifest: &Node) -> bool {
    let is_forced = annotation(manifest, SYNC_OPTIONS)
        .is_some_and(|all| all.contains("Force=true") && all.contains("Replace=true"));
    is_forced || hooks::is_hook(manifest)
}

/// Leaves out what follows from a problem that is known: a misspelt field is also a missing one.
fn add_new(known: &mut Vec<Diagnostic>, more: Vec<Diagnostic>) {
    let has_misspelling = known.iter().any(|problem| problem.is(Code::UnknownField) && problem.is_error());
    let earlier = known.len();
    for problem in more.into_iter().filter(|problem| !(has_misspelling && problem.is(Code::MissingField))) {
        let is_said =
            |other: &Diagnostic| other.origin() == problem.origin() && other.origin().line > 0 && other.is_error();
        if !known[..earlier].iter().any(is_said) && !known[earlier..].contains(&problem) {
            known.push(problem);
        }
    }
}

fn check_shape(resource: &Resource, manifest: &Node, schema: Option<&Schema>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let problems = &mut found;
    let root = Place::root(manifest);
    if let Some(own) = root.field("metadata") {
        Decoder::object_meta(schema.map(Schema::library), &own, problems);
        let (names, namespaced) =
            schema.map_or((NameRule::Other(Form::PathSegment), false), |schema| (schema.names, schema.namespaced));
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
        Decoder::new(schema.library(), problems, resource.identity.is_crd()).resource(&schema.root, &root);
    }
    found
}

/// Names the resource in a problem. A broken schema names only the kind, so that it is reported once.
fn attribute(mut problem: Diagnostic, resource: &Resource, schema: Option<&Schema>) -> Diagnostic {
    if problem.is(Code::InvalidSchema) {
        return problem.prefixed(&format!("`{}` {}", resource.api_version, resource.identity.kind));
    }
    problem.default_to(type_origin(resource));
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
