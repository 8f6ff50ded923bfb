//! Turns the outcomes of one bundle into the files and statuses of a unit.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::{Evaluation, Outcome, State};
use super::validation::Validation;
use super::{File, FileRecord, Health, ResourceStatus, Status, Unit, UnitId, file_name};
use crate::diagnostic::{Diagnostic, Origin};
use crate::helm::Pin;
use crate::resource::names::CRD_GROUP;
use crate::resource::{Identity, Resource, identity_of, secret};
use crate::yaml::{self, Dialect, Exposure, Node};

/// Room for most manifests, so that their text is not moved as it grows.
const USUAL_BYTES: usize = 4 << 10;

/// A unit, with what its environment needs to judge it among the others.
pub(super) struct Assembled {
    pub unit: Unit,
    pub written: Vec<(Identity, Origin)>,
    pub problems: Vec<Diagnostic>,
}

/// What one authored resource comes to.
struct Product {
    status: ResourceStatus,
    drafts: Vec<Draft>,
    problems: Vec<Diagnostic>,
}

/// A file that has no name yet.
struct Draft {
    identity: Identity,
    origin: Origin,
    text: String,
    record: FileRecord,
    /// The Overlay that it is a copy of, which several targets may share.
    copy_of: Option<usize>,
}

impl Draft {
    fn new(manifest: &Node, identity: Identity) -> Result<Self, Diagnostic> {
        let mut record = FileRecord::default();
        match manifest.deepest_exposure() {
            // Evaluation defers all such values; this is the last guard before Git.
            Exposure::RuntimeOnly => {
                let message = format!("{identity} holds a value that only the cluster may know");
                return Err(Diagnostic::error("runtime-only-value", manifest.origin, message)
                    .with_hint("this is a fault in parbake; please report it"));
            }
            Exposure::Credential | Exposure::Secret if !identity.is_secret() => {
                record.secret = secret::restricted_fields(manifest).iter().map(ToString::to_string).collect();
            }
            _ => {}
        }
        let mut text = String::with_capacity(USUAL_BYTES);
        yaml::emit(&mut text, manifest, Dialect::Manifest);
        text.shrink_to_fit();
        Ok(Self { identity, origin: manifest.origin, text, record, copy_of: None })
    }
}

impl Evaluation<'_> {
    /// `position` is the bundle's in the catalog.
    pub fn assemble(&self, position: usize, id: UnitId, validation: &Validation) -> Assembled {
        let numbers = &self.catalog.bundles[position];
        let product =
            |number: &usize| self.finish(*number, |outcome| self.product(*number, outcome, &id.bundle, validation));
        let products: Vec<_> = numbers.par_iter().filter_map(product).collect();
        let authored = numbers.iter().map(|number| self.catalog.resource(*number));
        let mut problems = duplicates(authored.map(|resource| (&resource.identity, resource.origin())));

        let (mut statuses, mut drafts) = (Vec::with_capacity(products.len()), Vec::with_capacity(products.len()));
        for product in products {
            statuses.push(product.status);
            drafts.extend(product.drafts);
            problems.extend(product.problems);
        }
        merge_shared_overlays(&mut drafts);
        let pins = self.record_releases(numbers, &mut drafts);
        problems.extend(duplicates(drafts.iter().map(|draft| (&draft.identity, draft.origin))));
        // What others depend on comes first, for those who pipe the manifests to kubectl.
        drafts.sort_by_key(|draft| {
            !draft.identity.is("", "Namespace") && !draft.identity.is(CRD_GROUP, "CustomResourceDefinition")
        });

        let busy =
            statuses.iter().filter(|resource| resource.status == Status::Busy && resource.identity.kind != "Overlay");
        let busy: Vec<_> = busy.map(|resource| &resource.identity).collect();
        let written = drafts.iter().map(|draft| (draft.identity.clone(), draft.origin)).collect();
        let mut files = name_files(drafts, &busy);
        let mut names: FxHashSet<String> =
            if busy.is_empty() { FxHashSet::default() } else { files.iter().map(|file| file.name.clone()).collect() };
        let kept = busy.iter().flat_map(|identity| self.previous.files_of(&id, identity));
        files.extend(kept.filter(|file| names.insert(file.name.clone())));

        let health = match () {
            () if problems.iter().any(Diagnostic::is_error) => Health::Failed,
            () if statuses.iter().any(|resource| resource.status == Status::Unhealthy) => Health::Failed,
            () if !busy.is_empty() => Health::Busy,
            () => Health::Healthy,
        };
        Assembled { unit: Unit { id, health, files, statuses, pins }, written, problems }
    }

    fn product(&self, number: usize, outcome: &Outcome, bundle: &str, validation: &Validation) -> Product {
        let resource = self.catalog.resource(number);
        let mut problems = Vec::new();
        let (status, drafts) = match &outcome.state {
            State::Ready(_) if resource.sealed.is_some() => {
                (Status::Healthy, Ok(self.sealed_draft(number).into_iter().collect()))
            }
            State::Ready(manifest) => {
                let draft =
                    self.check_handover(resource, false).and_then(|()| Draft::new(manifest, resource.identity.clone()));
                (Status::Healthy, draft.map(|draft| vec![draft]).map_err(Vec::from))
            }
            State::Deferred(pending) => {
                let objects = self.deferred_objects(number, pending, bundle, &mut problems);
                (
                    Status::Deferred,
                    objects.and_then(|objects| Ok(deferred_drafts(&objects, resource, pending.overlay)?)),
                )
            }
            State::Values(values) if values.iter().all(Option::is_some) => (Status::Healthy, Ok(Vec::new())),
            State::Consumed(_) => (Status::Healthy, Ok(Vec::new())),
            State::Values(_) => (Status::Deferred, Ok(Vec::new())),
            State::Busy => (Status::Busy, Ok(Vec::new())),
            State::Failed => (Status::Unhealthy, Ok(Vec::new())),
        };
        let mut drafts = drafts.map_err(|errors| problems.extend(errors)).unwrap_or_default();
        drafts
            .iter_mut()
            .for_each(|draft| draft.record.owners.extend(resource.made_by.iter().map(|made_by| made_by.release.key())));
        let audit = outcome.release.as_ref().map(|notes| notes.audit.clone()).unwrap_or_default();
        let validated = match &outcome.state {
            State::Ready(manifest) => Some(validation.check(resource, manifest, &mut problems)),
            State::Deferred(pending) => Some(validation.check(resource, &pending.view, &mut problems)),
            _ => None,
        };
        let (status, message) = match problems.iter().find(|problem| problem.is_error()) {
            Some(error) => (Status::Unhealthy, error.message()),
            None => (status, outcome.message.as_str()),
        };
        let status = ResourceStatus {
            identity: resource.identity.clone(),
            status,
            message: message.to_owned(),
            validated,
            audit,
        };
        Product { status, drafts, problems }
    }

    /// Notes on each release's first file what a later run must know of it, and returns the pins of remote charts.
    fn record_releases(&self, numbers: &[usize], drafts: &mut [Draft]) -> Vec<Pin> {
        let notes_of = |number: &usize| {
            Some((self.catalog.resource(*number).identity.key(), self.outcome(*number)?.release.as_ref()?))
        };
        let is_release = |number: &&usize| self.catalog.resource(**number).is_release();
        let mut releases: FxHashMap<_, _> = numbers.iter().filter(is_release).filter_map(notes_of).collect();
        let pins = releases.values().filter_map(|notes| notes.pin.clone()).collect();
        for record in drafts.iter_mut().map(|draft| &mut draft.record) {
            if let Some((key, notes)) = record.owners.iter().find_map(|owner| releases.remove_entry(owner)) {
                record.values.clone_from(&notes.fingerprint);
                record.overlaid.extend(notes.overlay.as_ref().map(|_| key));
            }
        }
        pins
    }

    /// A SOPS file is written once, whole, under the name of its first resource.
    fn sealed_draft(&self, number: usize) -> Option<Draft> {
        let resource = self.catalog.resource(number);
        let text = resource.sealed.as_ref()?;
        let before = number.checked_sub(1).and_then(|before| self.catalog.resource(before).sealed.as_ref());
        before.is_none_or(|before| !Arc::ptr_eq(before, text)).then(|| Draft {
            identity: resource.identity.clone(),
            origin: resource.origin(),
            text: text.to_string(),
            record: FileRecord::default(),
            copy_of: None,
        })
    }
}

fn deferred_drafts(objects: &[Node], target: &Resource, overlay: Option<usize>) -> Result<Vec<Draft>, Diagnostic> {
    let draft = |object: &Node| {
        let mut draft = Draft::new(object, identity_of(object))?;
        if draft.identity != target.identity {
            draft.record.owners.push(target.identity.key());
            draft.copy_of = overlay.filter(|_| draft.identity.kind == "Overlay");
            draft.record.overlaid.extend(draft.copy_of.map(|_| target.identity.key()));
        }
        Ok(draft)
    };
    objects.iter().map(draft).collect()
}

/// Keeps the first copy of an Overlay that several Deferred targets in one namespace take.
fn merge_shared_overlays(drafts: &mut Vec<Draft>) {
    let mut firsts = FxHashMap::<(usize, Identity), usize>::default();
    for draft in std::mem::take(drafts) {
        match draft.copy_of.map(|overlay| firsts.entry((overlay, draft.identity.clone()))) {
            Some(Entry::Occupied(first)) => drafts[*first.get()].record.absorb(&draft.record),
            Some(Entry::Vacant(slot)) => {
                slot.insert(drafts.len());
                drafts.push(draft);
            }
            None => drafts.push(draft),
        }
    }
}

fn duplicates<'a>(objects: impl Iterator<Item = (&'a Identity, Origin)>) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    let repeated = objects.filter_map(|(identity, origin)| {
        let first = seen.insert(identity, origin)?;
        let problem = Diagnostic::error("duplicate-resource", origin, format!("{identity} is in this bundle twice"));
        Some(
            problem
                .with_note(first, "the other one")
                .with_hint("remove one, or give each a `metadata.name` of its own"),
        )
    });
    repeated.collect()
}

/// Busy resources keep their claim on a name, so that a file does not move while they wait.
fn name_files(drafts: Vec<Draft>, busy: &[&Identity]) -> Vec<File> {
    let preferred: Vec<_> =
        drafts.iter().map(|draft| &draft.identity).chain(busy.iter().copied()).map(file_name::preferred).collect();
    let mut claims = FxHashMap::<&str, usize>::default();
    preferred.iter().for_each(|name| *claims.entry(name).or_default() += 1);
    let named = drafts.into_iter().zip(&preferred).map(|(draft, name)| File {
        name: if claims.get(name.as_str()) == Some(&1) { name.clone() } else { file_name::distinct(&draft.identity) },
        text: draft.text,
        record: draft.record,
    });
    named.collect()
}
