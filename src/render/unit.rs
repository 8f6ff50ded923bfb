//! Turns the outcomes of one bundle into the files and statuses of a unit.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{self, Draft, Findings};
use super::evaluate::{Evaluation, Outcome, State};
use super::validation::Validation;
use super::{File, FileRecord, Health, ResourceStatus, Status, Unit, UnitId, file_name};
use crate::assemble::hook_order::{self, EarlyRead};
use crate::assemble::{kustomize, metadata};
use crate::diagnostic::{Diagnostic, Origin, Severity};
use crate::helm::Pin;
use crate::resource::names::CRD_GROUP;
use crate::resource::{Identity, Resource, copies, identity_of};
use crate::yaml::Node;

/// How the [key](Identity::key) of a HelmRender starts.
const RELEASE_KEY: &str = "parbake.dev/HelmRender/";

/// The key of a Busy resource, and its files in the baseline.
type KeptFiles = (String, Vec<File>);

/// A unit, with what its environment needs to judge it among the others.
pub(super) struct Assembled {
    pub unit: Unit,
    pub written: Vec<(Identity, Origin)>,
    pub problems: Vec<Diagnostic>,
}

/// What one authored resource comes to.
struct Product {
    number: usize,
    status: ResourceStatus,
    drafts: Vec<Draft>,
    /// Whether its one draft is the resource itself, and so can be compared with another copy's.
    is_plain: bool,
    early_reads: Vec<EarlyRead>,
    problems: Vec<Diagnostic>,
}

impl Evaluation<'_> {
    /// `position` is the bundle's in the catalog.
    pub fn assemble(&self, position: usize, id: UnitId, validation: &Validation) -> Assembled {
        let numbers = &self.catalog.bundles[position];
        let product =
            |number: &usize| self.finish(*number, |outcome| self.product(*number, outcome, &id.bundle, validation));
        let products: Vec<_> = numbers.par_iter().filter_map(product).collect();
        let mut problems = [self.catalog.problems[position].clone(), self.conflicting_copies(&products)].concat();

        let (mut statuses, mut drafts) = (Vec::with_capacity(products.len()), Vec::with_capacity(products.len()));
        let mut early_reads = Vec::new();
        for product in products {
            statuses.push(product.status);
            drafts.extend(product.drafts);
            early_reads.extend(product.early_reads);
            problems.extend(product.problems);
        }
        let mut drafts = draft::merge(drafts, &mut problems);
        let busy =
            statuses.iter().filter(|resource| resource.status == Status::Busy && resource.identity.kind != "Overlay");
        let busy: Vec<_> = busy.map(|resource| &resource.identity).collect();
        let kept: Vec<_> =
            busy.iter().map(|identity| (identity.key(), self.previous.files_of(&id, identity))).collect();
        let pins = self.record_releases(numbers, &mut drafts, &kept);
        let written = self.written(numbers, &drafts);
        let clashes = kustomize::check_namespaces(written.iter().map(|(identity, origin)| (identity, *origin)));
        problems.extend(clashes.into_iter().map(|clash| self.weigh(clash)));
        let deferred = statuses.iter().filter(|resource| resource.status == Status::Deferred);
        problems
            .extend(hook_order::check(&early_reads, &deferred.map(|resource| &resource.identity).collect::<Vec<_>>()));
        // What others depend on comes first, for those who pipe the manifests to kubectl.
        drafts.sort_by_key(|draft| {
            !draft.identity.is("", "Namespace") && !draft.identity.is(CRD_GROUP, "CustomResourceDefinition")
        });
        let mut files = name_files(drafts, &busy);
        add_kept_files(&mut files, kept);

        let health = match () {
            () if problems.iter().any(Diagnostic::is_error) => Health::Failed,
            () if statuses.iter().any(|resource| resource.status == Status::Unhealthy) => Health::Failed,
            () if !busy.is_empty() => Health::Busy,
            () => Health::Healthy,
        };
        Assembled { unit: Unit { id, health, files, statuses, pins }, written, problems }
    }

    /// Copies that were not one object as authored, and cannot turn out equal as files either.
    fn conflicting_copies(&self, products: &[Product]) -> Vec<Diagnostic> {
        let mut seen = FxHashMap::default();
        let conflicts = products.iter().filter_map(|product| {
            let resource = self.catalog.resource(product.number);
            let first: &Product = seen.entry(copies::in_cluster(&resource.identity)).or_insert(product);
            let conflicts = first.number != product.number && !(first.is_plain && product.is_plain);
            conflicts.then(|| {
                copies::conflict(&resource.identity, resource.origin(), self.catalog.resource(first.number).origin())
            })
        });
        conflicts.collect()
    }

    /// Each object in the drafts, of which a SOPS file may hold several.
    fn written(&self, numbers: &[usize], drafts: &[Draft]) -> Vec<(Identity, Origin)> {
        let further = numbers.iter().filter(|number| self.continues_sealed_file(**number));
        let further = further.map(|number| self.catalog.resource(*number));
        let drafts = drafts.iter().map(|draft| (draft.identity.clone(), draft.origin));
        drafts.chain(further.map(|resource| (resource.identity.clone(), resource.origin()))).collect()
    }

    /// Without a baseline the output is a stream, which kustomize does not build. What is deployed already
    /// must render, so that its repair can be compared with it.
    fn weigh(&self, conflict: Diagnostic) -> Diagnostic {
        if self.job.baseline.is_some() && !self.job.options.is_as_deployed {
            conflict
        } else {
            conflict.with_severity(Severity::Warning)
        }
    }

    fn drafts(&self, number: usize, state: &State, bundle: &str, findings: &mut Findings) -> Vec<Draft> {
        let resource = self.catalog.resource(number);
        let manifest = match state {
            State::Ready(manifest) => manifest,
            State::Deferred(pending) => &pending.manifest,
            _ => return Vec::new(),
        };
        if metadata::is_local_config(manifest) {
            findings.problems.push(left_out(resource));
            return Vec::new();
        }
        if resource.sealed.is_some() {
            draft::check_sealed(resource, findings);
            return self.sealed_draft(number).into_iter().collect();
        }
        if let State::Deferred(pending) = state {
            let objects = self.deferred_objects(number, pending, bundle, &mut findings.problems);
            let objects = objects.map_err(|errors| findings.problems.extend(errors)).unwrap_or_default();
            return deferred_drafts(&objects, resource, pending.overlay, findings);
        }
        findings.problems.extend(self.check_handover(resource, false).err());
        Draft::new(manifest, resource.identity.clone(), findings).into_iter().collect()
    }

    fn product(&self, number: usize, outcome: &Outcome, bundle: &str, validation: &Validation) -> Product {
        let resource = self.catalog.resource(number);
        let status = match &outcome.state {
            State::Values(values) if values.iter().all(Option::is_some) => Status::Healthy,
            State::Ready(_) | State::Consumed(_) => Status::Healthy,
            State::Deferred(_) | State::Values(_) => Status::Deferred,
            State::Busy => Status::Busy,
            State::Failed => Status::Unhealthy,
        };
        let mut findings = Findings::default();
        let mut drafts = self.drafts(number, &outcome.state, bundle, &mut findings);
        let Findings { mut problems, mut conflicts } = findings;
        for draft in &mut drafts {
            draft.record.owners.extend(self.catalog.objects[number].releases.iter().map(Identity::key));
        }
        let audit = outcome.release.as_ref().map(|notes| notes.audit.clone()).unwrap_or_default();
        let validated = match &outcome.state {
            State::Ready(manifest) => Some(validation.check(resource, manifest, &mut problems)),
            State::Deferred(pending) => Some(validation.check(resource, &pending.view, &mut problems)),
            _ => None,
        };
        // Validation has the better words for a value that the API server refuses too.
        conflicts.retain(|conflict| {
            !problems.iter().any(|problem| problem.is_error() && problem.origin() == conflict.origin())
        });
        problems.extend(conflicts.into_iter().map(|conflict| self.weigh(conflict)));
        let (is_plain, early_reads) = match &outcome.state {
            State::Ready(manifest) => {
                (resource.sealed.is_none(), hook_order::early_reads(manifest, &resource.identity))
            }
            _ => (false, Vec::new()),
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
        Product { number, status, drafts, is_plain, early_reads, problems }
    }

    /// Notes on each release's first file what a later run must know of it, and returns the pins of remote charts.
    fn record_releases(&self, numbers: &[usize], drafts: &mut [Draft], kept: &[KeptFiles]) -> Vec<Pin> {
        let notes_of = |number: &usize| {
            Some((self.catalog.resource(*number).identity.key(), self.outcome(*number)?.release.as_ref()?))
        };
        let is_release = |number: &&usize| self.catalog.resource(**number).is_release();
        let mut releases: FxHashMap<_, _> = numbers.iter().filter(is_release).filter_map(notes_of).collect();
        let pins = releases.values().filter_map(|notes| notes.pin.clone()).collect();
        let is_release = |owner: &&String| owner.starts_with(RELEASE_KEY);
        let kept: FxHashSet<_> = kept.iter().flat_map(|(_, files)| files).map(|file| &file.name).collect();
        let is_shared = |draft: &&mut Draft| {
            draft.record.owners.iter().filter(is_release).count() > 1
                || (!kept.is_empty() && kept.contains(&file_name::preferred(&draft.identity)))
        };
        // `values` speaks for every release that owns its file, so it goes on one that is not shared.
        let (shared, own): (Vec<_>, Vec<_>) = drafts.iter_mut().partition(is_shared);
        for record in own.into_iter().map(|draft| &mut draft.record) {
            if let Some((key, notes)) = record.owners.iter().find_map(|owner| releases.remove_entry(owner)) {
                record.values.clone_from(&notes.fingerprint);
                record.overlaid.extend(notes.overlay.as_ref().map(|_| key));
            }
        }
        for record in shared.into_iter().map(|draft| &mut draft.record) {
            for (key, notes) in record.owners.iter().filter_map(|owner| releases.remove_entry(owner)) {
                record.values_of.extend(notes.fingerprint.clone().map(|values| (key.clone(), values)));
                record.overlaid.extend(notes.overlay.as_ref().map(|_| key));
            }
        }
        pins
    }

    fn continues_sealed_file(&self, number: usize) -> bool {
        let file_of = |number: usize| self.catalog.resource(number).sealed.as_ref();
        file_of(number)
            .zip(number.checked_sub(1).and_then(file_of))
            .is_some_and(|(own, before)| Arc::ptr_eq(own, before))
    }

    /// A SOPS file is written once, whole, under the name of its first resource.
    fn sealed_draft(&self, number: usize) -> Option<Draft> {
        let resource = self.catalog.resource(number);
        let text = resource.sealed.as_ref()?;
        (!self.continues_sealed_file(number)).then(|| Draft {
            identity: resource.identity.clone(),
            origin: resource.origin(),
            text: text.to_string(),
            record: FileRecord::default(),
            copy_of: None,
        })
    }
}

/// An error for part of a SOPS file, which is written whole or not at all.
fn left_out(resource: &Resource) -> Diagnostic {
    let severity = if resource.sealed.is_some() { Severity::Error } else { Severity::Warning };
    let message =
        format!("{} is annotated `{}`, so it is left out, as by kustomize", resource.identity, metadata::LOCAL_CONFIG);
    Diagnostic::new(severity, "local-config", resource.origin(), message)
        .with_hint("to deploy it, remove the annotation; if it is only for selectors, move it under `resources`")
}

fn deferred_drafts(objects: &[Node], target: &Resource, overlay: Option<usize>, findings: &mut Findings) -> Vec<Draft> {
    let draft = |object: &Node| {
        let mut draft = Draft::new(object, identity_of(object), findings)?;
        if draft.identity != target.identity {
            draft.record.owners.push(target.identity.key());
            draft.copy_of = overlay.filter(|_| draft.identity.kind == "Overlay");
            draft.record.overlaid.extend(draft.copy_of.map(|_| target.identity.key()));
        }
        Some(draft)
    };
    objects.iter().filter_map(draft).collect()
}

/// Busy resources keep their files, and their share in those that others have written.
fn add_kept_files(files: &mut Vec<File>, kept: Vec<KeptFiles>) {
    if kept.is_empty() {
        return;
    }
    let mut positions: FxHashMap<_, _> = files.iter().map(|file| file.name.clone()).zip(0..).collect();
    let fresh = files.len();
    for (owner, stored) in kept {
        for file in stored {
            let position = *positions.entry(file.name.clone()).or_insert(files.len());
            if position == files.len() {
                files.push(file);
            } else if position < fresh {
                files[position].record.keep_owner(&owner, &file.record);
            }
        }
    }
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
