//! The rendered tree: reads it as a baseline, compares it with a render, and brings it up to date.

mod branch;
mod changes;
mod diff;
mod ignored;
pub(crate) mod index;
mod leftovers;
mod lock;
mod removals;
mod stream;
mod write;

use std::collections::BTreeMap;
use std::io;

use rayon::prelude::*;

pub(crate) use branch::{
    BranchOptions, Branches, Edit, Preview, PreviewBranch, Record, SourceCommit, StoredPreviews, Ttl,
};
pub(crate) use changes::{Action, Changes};
pub(crate) use diff::Diff;
pub(crate) use ignored::ignored_warnings;
pub(crate) use leftovers::{STAGED_FILE, remove_leftovers};
pub(crate) use lock::Lock;
pub(crate) use removals::removal_warnings;
pub(crate) use stream::as_stream;
pub(crate) use write::{ProjectFile, replace_file, write};

use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::project::INDEX_FILE;
use crate::render::Rendering;
use crate::source::{EntryKind, Source, path, unreadable};
use crate::units::{Baseline, UnitId};

/// An output directory, wherever it is stored.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub source: &'a dyn Source,
    /// What messages call its root.
    pub name: &'a str,
}

impl<'a> Tree<'a> {
    /// What parbake owns there, by the index of each unit.
    pub fn baseline(self) -> Checked<Baseline<'a>> {
        let mut candidates = Vec::new();
        for environment in self.directories("")? {
            let bundles = self.directories(&environment)?.into_iter();
            candidates.extend(bundles.map(|bundle| UnitId { environment: environment.clone(), bundle }));
        }
        let read_index = |unit: UnitId| {
            let file = format!("{unit}/{INDEX_FILE}");
            let content = match self.source.read(&file) {
                Ok(content) => content,
                Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
                Err(error) => return Some(Err(unreadable(&self.shown(&file), &error))),
            };
            let records = index::parse(&String::from_utf8_lossy(&content), Origin::of_file(&self.shown(&file)));
            Some(records.map(|records| (unit, records)))
        };
        let units: Vec<_> = candidates.into_par_iter().filter_map(read_index).collect();
        Ok(Baseline::new(self.source, units.into_iter().collect::<Result<BTreeMap<_, _>, _>>()?))
    }

    /// Refuses a baseline in which a manifest of the rendered or stale units is there but cannot be read.
    pub fn check_readable(self, baseline: &Baseline, rendering: &Rendering) -> Result<(), Diagnostic> {
        let units = rendering.units.iter().map(|unit| &unit.id).chain(&rendering.stale);
        let stored = units.filter_map(|unit| baseline.units().get_key_value(unit));
        let files = stored.flat_map(|(unit, records)| records.keys().map(move |name| format!("{unit}/{name}")));
        match files.collect::<Vec<_>>().par_iter().find_map_first(|file| self.read_failure(file)) {
            Some(problem) => Err(problem),
            None => Ok(()),
        }
    }

    /// The error for a file that a render took for absent, such as an LFS pointer. A symlink is only replaced.
    fn read_failure(self, file: &str) -> Option<Diagnostic> {
        let error = self.source.read(file).err()?;
        let is_file = matches!(self.source.kind(file), Ok(Some(EntryKind::File)));
        (is_file && error.kind() != io::ErrorKind::FileTooLarge).then(|| unreadable(&self.shown(file), &error))
    }

    /// Symlinks are passed over here; one that stands in a unit's way is refused when that is written.
    fn directories(self, parent: &str) -> Result<Vec<String>, Diagnostic> {
        let is_directory = |entry: &str| matches!(self.source.kind(entry), Ok(Some(EntryKind::Directory)));
        if !is_directory(parent) {
            return Ok(Vec::new());
        }
        let entries = self.source.list(parent).map_err(|error| self.unusable(parent, &error))?;
        let names = entries.into_iter().map(|entry| entry.name);
        Ok(names.filter(|name| !name.starts_with('.') && is_directory(&path::join(parent, name))).collect())
    }

    pub fn shown(self, inside: &str) -> String {
        path::join(self.name, inside)
    }

    fn unusable(self, inside: &str, cause: &dyn std::fmt::Display) -> Diagnostic {
        let shown = self.shown(inside);
        Diagnostic::error(
            Code::UnusableOutput,
            Origin::of_file(&shown),
            format!("cannot write the output at `{shown}`: {cause}"),
        )
        .with_hint("the output must be real directories and files that this user can write, on a disk with room")
    }
}
