//! Temporary files, and finding those that a killed render left.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Tree;
use crate::diagnostic::Diagnostic;
use crate::render::Rendering;
use crate::source::{EntryKind, path};
use crate::units::{Baseline, UnitId};

/// Flux and Argo CD load hidden files too, so a temporary file's name never ends in `.yaml`.
const TEMPORARY: &str = ".parbake-tmp-";
/// In the project's directory, the new text of a file such as parbake.lock.
pub(crate) const STAGED_FILE: &str = ".parbake-tmp-file";

pub(super) fn temporary(tag: impl std::fmt::Display) -> String {
    format!("{TEMPORARY}{tag}")
}

impl Tree<'_> {
    /// The paths of temporary files and directories, except in units that `rendering` does not cover.
    ///
    /// The caller holds the [`Lock`](super::Lock), so each is a dead run's.
    pub fn leftovers(self, baseline: &Baseline, rendering: &Rendering) -> Vec<String> {
        let covered: FxHashSet<_> = rendering.units.iter().map(|unit| &unit.id).chain(&rendering.stale).collect();
        let entries = |directory: &str| self.source.list(directory).unwrap_or_default().into_iter();
        let (mut found, mut units) = (Vec::new(), Vec::new());
        for environment in self.directories("").unwrap_or_default() {
            for entry in entries(&environment) {
                if entry.name.starts_with(TEMPORARY) {
                    found.push(path::join(&environment, &entry.name));
                } else if entry.kind == EntryKind::Directory {
                    units.push(UnitId { environment: environment.clone(), bundle: entry.name });
                }
            }
        }
        // A unit that was being removed may have lost its index already.
        units.retain(|unit| covered.contains(unit) || !baseline.units().contains_key(unit));
        found.par_extend(units.par_iter().flat_map_iter(|unit| {
            let temporaries = entries(&unit.to_string()).filter(|entry| entry.name.starts_with(TEMPORARY));
            temporaries.map(move |entry| format!("{unit}/{}", entry.name))
        }));
        found
    }
}

/// Deletes `leftovers` from the `tree` at `root`, and the directories that held nothing else.
pub(crate) fn remove_leftovers(root: &Path, tree: Tree, leftovers: &[String]) -> Result<(), Diagnostic> {
    for leftover in leftovers {
        let full = root.join(leftover);
        let removed = if full.is_dir() { fs::remove_dir_all(&full) } else { fs::remove_file(&full) };
        removed.map_err(|error| tree.unusable(leftover, &error))?;
        full.ancestors().skip(1).take_while(|parent| *parent != root).for_each(|parent| _ = fs::remove_dir(parent));
    }
    Ok(())
}
