//! Turns the products of one unit's objects into its files and statuses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{self, Draft, Findings};
use super::product::{Product, continues_sops_file};
use super::{hook_order, kustomize};
use crate::catalog::{self, Catalog, ObjectId, UnitIndex};
use crate::diagnostic::{Diagnostic, Origin};
use crate::resource::{Identity, copies};
use crate::source::Source;
use crate::units::{File, Health, Previous, ResourceStatus, Status, Unit, UnitId, file_name};

/// What the units of one environment are assembled from, and under which rules.
pub(crate) struct Rules<'a> {
    pub catalog: &'a Catalog,
    pub previous: &'a Previous<'a>,
    pub source: &'a dyn Source,
    pub allow_empty: bool,
    /// Whether what kustomize cannot build is an error.
    pub kustomize_builds: bool,
}

/// A unit, with what is needed to check it against the other units.
pub(crate) struct Assembled {
    pub index: UnitIndex,
    pub unit: Unit,
    pub(super) written: Vec<(Identity, Origin)>,
    pub(super) problems: Vec<Diagnostic>,
}

/// What the index keeps of a generator.
pub(crate) struct ReleaseRecord<'a> {
    pub fingerprint: Option<&'a Vec<String>>,
    pub is_overlaid: bool,
}

/// The key of a Busy resource, and its files in the baseline.
type KeptFiles = (String, Vec<File>);

pub(crate) fn unit<'r>(
    rules: &Rules,
    index: UnitIndex,
    id: UnitId,
    products: Vec<Product>,
    record_of: &dyn Fn(ObjectId) -> Option<ReleaseRecord<'r>>,
) -> Assembled {
    let (catalog, own) = (rules.catalog, &rules.catalog.units()[index]);
    let mut problems = [own.merge_problems.clone(), conflicting_copies(catalog, &products)].concat();
    let (mut statuses, mut drafts) = (Vec::with_capacity(products.len()), Vec::with_capacity(products.len()));
    let mut early_reads = Vec::new();
    for product in products {
        statuses.push(product.status);
        drafts.extend(product.drafts);
        early_reads.extend(product.early_reads);
        problems.extend(product.problems);
    }
    let with_status = |status| statuses.iter().filter(move |own| own.status == status).map(|own| &own.identity);

    let mut drafts = draft::merge(drafts, &mut problems);
    let busy: Vec<_> = with_status(Status::Busy).filter(|identity| identity.kind != "Overlay").collect();
    let kept: Vec<_> = busy.iter().map(|identity| (identity.key(), rules.previous.files_of(&id, identity))).collect();
    let generators = own.objects.iter().filter(|id| catalog.object(**id).is_generator);
    record_releases(
        generators.map(|id| (catalog.resource(*id).identity.key(), record_of(*id))).collect(),
        &mut drafts,
        &kept,
    );

    let written = written(catalog, &own.objects, &drafts);
    let for_kustomize = written.iter().filter(|_| own.about.made_by.is_none());
    let conflicts = kustomize::check_namespaces(for_kustomize.map(|(identity, origin)| (identity, *origin)));
    problems.extend(Findings { problems: Vec::new(), conflicts }.into_problems(rules.kustomize_builds));
    problems.extend(hook_order::check(&early_reads, &with_status(Status::Deferred).collect::<Vec<_>>()));
    // What others depend on comes first, for those who pipe the manifests to kubectl.
    drafts.sort_by_key(|draft| !draft.identity.is("", "Namespace") && !draft.identity.is_crd());
    let mut files = name_files(drafts, &busy);
    add_kept_files(&mut files, kept);

    let has_failed = problems.iter().any(Diagnostic::is_error) || with_status(Status::Unhealthy).next().is_some();
    let health = match (has_failed || own.is_unfinished(), busy.is_empty()) {
        (true, _) => Health::Failed,
        (false, false) => Health::Busy,
        (false, true) => Health::Healthy,
    };
    statuses.extend(unfinished_generator(catalog, own));
    Assembled { index, unit: Unit { id, health, review: own.about.review.clone(), files, statuses }, written, problems }
}

/// A generator is Healthy in its parent's unit, so this is the status that says why its own has no objects.
fn unfinished_generator(catalog: &Catalog, unit: &catalog::Unit) -> Option<ResourceStatus> {
    let worst = unit.about.problems.iter().rev().max_by_key(|problem| problem.severity());
    let (generator, worst) = (unit.about.made_by?, worst.filter(|_| unit.is_unfinished())?);
    let status = if worst.is_error() { Status::Unhealthy } else { Status::Busy };
    Some(ResourceStatus::new(catalog.resource(generator).identity.clone(), status, worst.message()))
}

/// Copies that were not one object as authored, and cannot turn out equal as files either.
fn conflicting_copies(catalog: &Catalog, products: &[Product]) -> Vec<Diagnostic> {
    let mut seen = FxHashMap::default();
    seen.reserve(products.len());
    let conflicts = products.iter().filter_map(|product| {
        let resource = catalog.resource(product.id);
        let first: &Product = seen.entry(copies::in_cluster(&resource.identity)).or_insert(product);
        let conflicts = first.id != product.id && !(first.is_plain && product.is_plain);
        conflicts.then(|| copies::conflict(&resource.identity, resource.origin(), catalog.resource(first.id).origin()))
    });
    conflicts.collect()
}

/// Each object in the drafts, of which a SOPS file may hold several.
fn written(catalog: &Catalog, objects: &[ObjectId], drafts: &[Draft]) -> Vec<(Identity, Origin)> {
    let further = objects.iter().filter(|id| continues_sops_file(catalog, **id)).map(|id| catalog.resource(*id));
    let drafts = drafts.iter().map(|draft| (draft.identity.clone(), draft.origin));
    drafts.chain(further.map(|resource| (resource.identity.clone(), resource.origin()))).collect()
}

/// Notes on each release's first file what a later run must know of it. `releases` are by key.
fn record_releases(mut releases: FxHashMap<String, Option<ReleaseRecord>>, drafts: &mut [Draft], kept: &[KeptFiles]) {
    if releases.is_empty() {
        return;
    }
    let kept: FxHashSet<_> = kept.iter().flat_map(|(_, files)| files).map(|file| &file.name).collect();
    let is_shared = |draft: &&mut Draft| {
        draft.record.owners.iter().filter(|owner| releases.contains_key(*owner)).count() > 1
            || (!kept.is_empty() && kept.contains(&file_name::preferred(&draft.identity)))
    };
    // `values` speaks for every release that owns its file, so it goes on one that is not shared.
    let (shared, own): (Vec<_>, Vec<_>) = drafts.iter_mut().partition(is_shared);
    let mut take = |owner: &String| Some((owner.clone(), releases.remove(owner)??));
    for record in own.into_iter().map(|draft| &mut draft.record) {
        if let Some((key, release)) = record.owners.iter().find_map(&mut take) {
            record.values = release.fingerprint.cloned();
            record.overlaid.extend(release.is_overlaid.then_some(key));
        }
    }
    for record in shared.into_iter().map(|draft| &mut draft.record) {
        for (key, release) in record.owners.iter().filter_map(&mut take) {
            record.values_of.extend(release.fingerprint.map(|values| (key.clone(), values.clone())));
            record.overlaid.extend(release.is_overlaid.then_some(key));
        }
    }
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

/// Busy resources keep their file name reserved, so that a file does not move while they wait.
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
