//! The files of a unit before they have names: each made fit to deploy, and each object once.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{keys, kustomize, metadata};
use crate::catalog::ObjectId;
use crate::diagnostic::{Code, Diagnostic, Origin, Severity};
use crate::resource::{Adoption, Identity, Resource, copies, secret, steering};
use crate::units::{FileRecord, parse_stored};
use crate::yaml::{self, Dialect, Exposure, Node};

thread_local! {
    /// A manifest's text grows here, so that only its final size is taken from fresh memory.
    static SCRATCH: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(crate) struct Draft {
    pub identity: Identity,
    pub origin: Origin,
    pub text: String,
    pub record: FileRecord,
    /// The Overlay that it is a copy of, which several targets may share.
    pub copy_of: Option<ObjectId>,
}

/// What is wrong with the drafts of one resource.
#[derive(Default)]
pub(crate) struct Findings {
    pub problems: Vec<Diagnostic>,
    /// Those that matter only where kustomize builds the output.
    pub(super) conflicts: Vec<Diagnostic>,
}

impl Findings {
    /// Unless `kustomize_builds` the output, conflicts are only warnings.
    pub fn into_problems(self, kustomize_builds: bool) -> Vec<Diagnostic> {
        let Self { mut problems, mut conflicts } = self;
        // Validation has the better words for a value that the API server refuses too.
        conflicts.retain(|conflict| {
            !problems.iter().any(|problem| problem.is_error() && problem.origin() == conflict.origin())
        });
        let weigh =
            |conflict: Diagnostic| if kustomize_builds { conflict } else { conflict.with_severity(Severity::Warning) };
        problems.extend(conflicts.into_iter().map(weigh));
        problems
    }
}

impl Draft {
    /// An adopted object stays what its tool would apply. Any other is made fit for kustomize.
    pub fn new(manifest: &Node, identity: Identity, adoption: Adoption, findings: &mut Findings) -> Option<Self> {
        let exposure = manifest.deepest_exposure();
        // Evaluation defers all such values; this is the last guard before Git.
        if exposure == Exposure::RuntimeOnly {
            let message = format!("{identity} holds a value that only the cluster may know");
            let problem = Diagnostic::error(Code::RuntimeOnlyValue, manifest.origin, message);
            findings.problems.push(problem.with_hint("this is a fault in parbake; please report it"));
            return None;
        }
        let (mut manifest, mut problems) = (manifest.clone(), Vec::new());
        keys::make_text(&mut manifest, &mut problems);
        let origin = manifest.origin;
        let attribute = |problem| attributed(problem, &identity, origin, exposure);
        findings.problems.extend(problems.into_iter().map(attribute));
        if adoption == Adoption::No {
            metadata::repair(&mut manifest, &identity);
            steering::translate_keep(&mut manifest);
            findings.conflicts.extend(kustomize::check(&manifest, &identity).into_iter().map(attribute));
        }

        let mut record = FileRecord::default();
        if exposure != Exposure::Open && !identity.is_secret() {
            record.secret = secret::restricted_fields(&manifest).iter().map(ToString::to_string).collect();
        } else if exposure != Exposure::Open {
            // A reader knows that a Secret's values are secret, but not that its keys may be.
            let has_secret_key =
                |name: &&str| manifest.get(name).is_some_and(|it| secret::key_exposure(it) != Exposure::Open);
            record.secret = ["data", "stringData"].into_iter().filter(has_secret_key).map(Into::into).collect();
        }
        let text = SCRATCH.with_borrow_mut(|text| {
            text.clear();
            yaml::emit(text, &manifest, Dialect::Manifest);
            text.clone()
        });
        Some(Self { identity, origin: manifest.origin, text, record, copy_of: None })
    }

    /// Takes in another draft of the same object, unless they conflict.
    fn absorb(&mut self, other: &Self) -> bool {
        let (own, theirs) = (parse_stored(&self.text), parse_stored(&other.text));
        let ([own], [theirs]) = (&own[..], &theirs[..]) else { return false };
        if self.copy_of.is_some() && self.copy_of == other.copy_of {
            // Each copy names its own target's ServiceAccount. The earliest is there in time for all.
            let is_later = steering::sync_wave(own) > steering::sync_wave(theirs);
            let (mut kept, dropped) = if is_later { (theirs.clone(), own) } else { (own.clone(), theirs) };
            steering::inherit_protection(dropped, &mut kept);
            self.text = yaml::to_string(&kept, Dialect::Manifest);
        } else if !copies::are_equal(own, theirs) {
            return false;
        }
        self.record.absorb(&other.record);
        true
    }
}

fn attributed(mut problem: Diagnostic, identity: &Identity, origin: Origin, exposure: Exposure) -> Diagnostic {
    problem.default_to(origin);
    let problem = problem.prefixed(&identity.to_string());
    if exposure == Exposure::Open { problem } else { problem.without_excerpt() }
}

/// A resource of a SOPS file cannot be repaired, so what would be is reported.
pub(super) fn check_sops_file(resource: &Resource, findings: &mut Findings) {
    let (manifest, identity) = (&resource.node, &resource.identity);
    let mut conflicts = kustomize::check(manifest, identity);
    let conflict = |origin, message: &str, hint: &str| {
        Diagnostic::error(Code::KustomizeConflict, origin, message).with_hint(format!("{hint}, with `sops edit`"))
    };
    if let Some(key) = manifest.first_key_that_is_not_text() {
        conflicts.push(conflict(key.origin, "kustomize fails on a key that is not text", "put the key in quotes"));
    }
    let mut repaired = manifest.clone();
    metadata::repair(&mut repaired, identity);
    if repaired != *manifest {
        let hint = "write each label and annotation as text, and remove those that a kustomize build left";
        let problem = conflict(resource.origin(), "kustomize would change its metadata", hint);
        conflicts.push(problem.with_severity(Severity::Warning));
    }
    if steering::translate_keep(&mut repaired) {
        let message = format!("`{}` does not stop pruning, and a SOPS file is not changed", steering::RESOURCE_POLICY);
        conflicts.push(Diagnostic::warning(Code::Unprotected, resource.origin(), message).with_hint(
            "annotate it `argocd.argoproj.io/sync-options: Prune=false` and `kustomize.toolkit.fluxcd.io/prune: disabled`",
        ));
    }
    let attribute = |problem| attributed(problem, identity, resource.origin(), Exposure::Secret);
    findings.conflicts.extend(conflicts.into_iter().map(attribute));
}

/// Keeps one draft of each object: of copies that came out equal, and of an Overlay that Deferred targets share.
pub(super) fn merge(drafts: Vec<Draft>, problems: &mut Vec<Diagnostic>) -> Vec<Draft> {
    let (mut merged, mut positions) = (Vec::<Draft>::with_capacity(drafts.len()), FxHashMap::<_, usize>::default());
    positions.reserve(drafts.len());
    for draft in drafts {
        match positions.entry(copies::in_cluster(&draft.identity)) {
            Entry::Occupied(first) => {
                let first = &mut merged[*first.get()];
                if !first.absorb(&draft) {
                    problems.push(copies::conflict(&draft.identity, draft.origin, first.origin));
                }
            }
            Entry::Vacant(slot) => {
                slot.insert(merged.len());
                merged.push(draft);
            }
        }
    }
    merged
}
