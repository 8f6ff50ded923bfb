//! What must change in an output tree for it to equal a render.

use std::borrow::Cow;
use std::io::ErrorKind;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Tree;
use super::index::{self, KUSTOMIZATION};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::project::INDEX_FILE;
use crate::render::Rendering;
use crate::source::EntryKind;
use crate::units::{Baseline, REVIEW_ONLY, Records, Unit, UnitId};
use crate::yaml::{self, Dialect, Node};

pub(crate) struct Changes<'r> {
    pub units: Vec<UnitChanges<'r>>,
}

pub(crate) struct UnitChanges<'r> {
    pub id: UnitId,
    /// Whether its directory does not exist yet.
    pub is_new: bool,
    /// An index of both the old and the new files, to stand while they are written.
    pub interim_index: Option<String>,
    /// Manifests come before the kustomization that lists them, and the index last.
    pub files: Vec<Change<'r>>,
}

#[derive(Clone)]
pub(crate) struct Change<'r> {
    pub name: Cow<'r, str>,
    pub action: Action,
    /// Empty for a deletion.
    pub text: Cow<'r, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Create,
    Update,
    Delete,
}

impl<'r> Changes<'r> {
    /// Covers the usable units of `rendering`, and its stale ones. `baseline` is that of `tree`.
    pub fn between(tree: Tree, baseline: &Baseline, rendering: &'r Rendering) -> Checked<Self> {
        let usable: Vec<_> = rendering.usable_units().collect();
        let compared: Vec<_> = usable.par_iter().map(|unit| compare(tree, baseline, unit)).collect();
        let (mut units, mut problems) = (Vec::new(), Vec::new());
        for result in compared {
            match result {
                Ok(unit) => units.push(unit),
                Err(failures) => problems.extend(failures),
            }
        }
        units.extend(rendering.stale.iter().filter_map(|id| Some(removal(tree, id, baseline.units().get(id)?))));
        problems.extend(case_only_renames(tree, rendering));
        let changes = Self { units };
        let deleted = changes.iter().filter(|(_, change)| change.action == Action::Delete);
        problems.extend(deleted.filter_map(|(path, _)| tree.read_failure(&path)));
        if problems.is_empty() { Ok(changes) } else { Err(problems) }
    }

    /// Each change, with the file's path in the tree.
    pub fn iter(&self) -> impl Iterator<Item = (String, &Change<'r>)> {
        self.units
            .iter()
            .flat_map(|unit| unit.files.iter().map(|change| (format!("{}/{}", unit.id, change.name), change)))
    }

    /// Takes out the update of each index that changes only in which values are secret, and returns their paths.
    pub fn take_secrecy_updates(&mut self, tree: Tree) -> Vec<String> {
        let mut paths = Vec::new();
        for unit in &mut self.units {
            let [change] = &unit.files[..] else { continue };
            let path = format!("{}/{}", unit.id, change.name);
            let is_equivalent =
                |stored: Vec<u8>| index::differ_only_in_secrecy(&String::from_utf8_lossy(&stored), &change.text);
            if change.name == INDEX_FILE
                && change.action == Action::Update
                && tree.source.read(&path).is_ok_and(is_equivalent)
            {
                unit.files.clear();
                paths.push(path);
            }
        }
        paths
    }

    pub fn count(&self, action: Action) -> usize {
        self.units.iter().flat_map(|unit| &unit.files).filter(|change| change.action == action).count()
    }
}

fn compare<'r>(tree: Tree, baseline: &Baseline, unit: &'r Unit) -> Checked<UnitChanges<'r>> {
    let (directory, owned) = (unit.id.to_string(), baseline.units().get(&unit.id));
    let is_new = !exists_as_directory(tree, &unit.id.environment)? || !exists_as_directory(tree, &directory)?;
    let records: Records = unit.files.iter().map(|file| (file.name.clone(), file.record.clone())).collect();
    let mut wanted: Vec<(&str, Cow<str>)> =
        unit.files.iter().map(|file| (file.name.as_str(), file.text.as_str().into())).collect();
    wanted.push((KUSTOMIZATION, kustomization(&records, unit.review.is_some()).into()));
    wanted.push((INDEX_FILE, index::format(&records).into()));

    let is_owned =
        |name: &str| owned.is_some_and(|owned| owned.contains_key(name) || [KUSTOMIZATION, INDEX_FILE].contains(&name));
    let change = |(name, text): (&'r str, Cow<'r, str>)| {
        let action = if is_new {
            Ok(Some(Action::Create))
        } else {
            action_for(tree, baseline, &[&directory, "/", name].concat(), &text, is_owned(name))
        };
        action.transpose().map(|action| action.map(|action| Change { name: name.into(), action, text }))
    };
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for result in wanted.into_par_iter().filter_map(change).collect::<Vec<_>>() {
        match result {
            Ok(change) => files.push(change),
            Err(problem) => problems.push(problem),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let index_change = files.pop_if(|change| change.name == INDEX_FILE);
    let dropped = owned.into_iter().flat_map(Records::keys).filter(|name| !records.contains_key(*name));
    files.extend(deletions(tree, &unit.id, dropped.map(String::as_str)));
    let interim_index = (index_change.is_some() && !is_new).then(|| {
        let mut both = owned.cloned().unwrap_or_default();
        records.iter().for_each(|(name, record)| both.entry(name.clone()).or_default().absorb(record));
        index::format(&both)
    });
    files.extend(index_change);
    Ok(UnitChanges { id: unit.id.clone(), is_new, interim_index, files })
}

fn exists_as_directory(tree: Tree, path: &str) -> Result<bool, Diagnostic> {
    match tree.source.kind(path).map_err(|error| tree.unusable(path, &error))? {
        Some(EntryKind::File) => Err(tree.unusable(path, &"it is a file")),
        found => Ok(found.is_some()),
    }
}

fn action_for(
    tree: Tree,
    baseline: &Baseline,
    path: &str,
    text: &str,
    is_owned: bool,
) -> Result<Option<Action>, Diagnostic> {
    if baseline.surely_holds(path, text) {
        return Ok(None);
    }
    match tree.source.read(path) {
        Ok(stored) if is_same_text(&stored, text) => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Some(Action::Create)),
        Err(_) if matches!(tree.source.kind(path), Ok(Some(EntryKind::Directory))) => {
            Err(tree.unusable(path, &"it is a directory"))
        }
        Err(_) if is_owned && let Some(problem) = tree.read_failure(path) => Err(problem),
        _ if is_owned => Ok(Some(Action::Update)),
        _ => {
            let shown = tree.shown(path);
            let message =
                format!("`{shown}` is in the way, and parbake does not own it: {INDEX_FILE} does not list it");
            Err(Diagnostic::error(Code::ForeignFile, Origin::of_file(&shown), message)
                .with_hint("move or delete it, then render again"))
        }
    }
}

/// A checkout may have turned line feeds into CRLF, which Git undoes on commit.
pub(super) fn is_same_text(stored: &[u8], text: &str) -> bool {
    stored == text.as_bytes()
        || (stored.len() > text.len() && String::from_utf8_lossy(stored).replace("\r\n", "\n") == text)
}

fn deletions<'n, 'r>(tree: Tree, unit: &UnitId, names: impl Iterator<Item = &'n str>) -> Vec<Change<'r>> {
    let present = names
        .filter(|name| !matches!(tree.source.kind(&format!("{unit}/{name}")), Ok(None | Some(EntryKind::Directory))));
    present.map(|name| Change { name: name.to_owned().into(), action: Action::Delete, text: "".into() }).collect()
}

fn removal<'r>(tree: Tree, id: &UnitId, owned: &Records) -> UnitChanges<'r> {
    let names = [KUSTOMIZATION].into_iter().chain(owned.keys().map(String::as_str)).chain([INDEX_FILE]);
    UnitChanges { id: id.clone(), is_new: false, interim_index: None, files: deletions(tree, id, names) }
}

/// Where a file system ignores case, pruning the old name would delete what was written under the new one.
fn case_only_renames(tree: Tree, rendering: &Rendering) -> Vec<Diagnostic> {
    if rendering.stale.is_empty() {
        return Vec::new();
    }
    let folded = |id: &UnitId| id.to_string().to_lowercase();
    let current: FxHashMap<_, _> = rendering.units.iter().map(|unit| (folded(&unit.id), unit)).collect();
    let renamed = rendering.stale.iter().filter_map(|old| {
        let new = current.get(&folded(old))?;
        let (old, new) = (tree.shown(&old.to_string()), tree.shown(&new.id.to_string()));
        let problem = Diagnostic::error(
            Code::UnusableOutput,
            Origin::of_file(&old),
            format!("`{old}` and `{new}` differ only in case"),
        );
        Some(problem.with_hint("rename the output directory too, with `git mv`"))
    });
    renamed.collect()
}

/// That of a unit for review only cannot be built, so that the unit is neither applied nor taken for empty.
pub(super) fn kustomization(records: &Records, is_for_review: bool) -> String {
    let mut text = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:".to_owned();
    if is_for_review {
        return format!("{text}\n- {REVIEW_ONLY}\n");
    }
    text.push_str(if records.is_empty() { " []\n" } else { "\n" });
    records.keys().for_each(|name| text.extend(["- ", name, "\n"]));
    text
}

/// One that lists directories, whose names may need quotes.
pub(super) fn kustomization_of<'n>(directories: impl IntoIterator<Item = &'n str>) -> String {
    let fields = [
        ("apiVersion", "kustomize.config.k8s.io/v1beta1".into()),
        ("kind", "Kustomization".into()),
        ("resources", Node::list(directories)),
    ];
    yaml::to_string(&Node::map(fields), Dialect::Manifest)
}
