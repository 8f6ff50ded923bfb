//! The output that a run would replace.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::file_name;
use super::record::{FileRecord, Records};
use super::unit::{File, KUSTOMIZATION, REVIEW_ONLY, UnitId};
use crate::diagnostic::Diagnostic;
use crate::resource::{Identity, identity_of};
use crate::source::{EntryKind, Source, unreadable};
use crate::yaml::{self, Node};

/// A larger file is read again sooner than fresh memory is found to keep it in.
const MOST_KEPT_BYTES: usize = 4 << 10;

pub(crate) struct Baseline<'a> {
    tree: &'a dyn Source,
    units: BTreeMap<UnitId, Records>,
    /// By file.
    failures: Mutex<BTreeMap<String, Diagnostic>>,
    /// The files that a render found equal to its own text, which comparing the output need not read again.
    unchanged: RwLock<FxHashMap<String, String>>,
}

impl<'a> Baseline<'a> {
    /// The root of `tree` is the output directory.
    pub fn new(tree: &'a dyn Source, units: BTreeMap<UnitId, Records>) -> Self {
        Self { tree, units, failures: Mutex::default(), unchanged: RwLock::default() }
    }

    pub fn units(&self) -> &BTreeMap<UnitId, Records> {
        &self.units
    }

    /// `None` for what a render may replace unseen: a symlink, or a file that is gone, too large or not text.
    /// A file that cannot be read gives `None` too, and is noted for [`Baseline::first_failure`].
    pub fn read(&self, unit: &UnitId, name: &str) -> Option<String> {
        let file = format!("{unit}/{name}");
        let error = match self.tree.read(&file) {
            Ok(content) => return String::from_utf8(content).ok(),
            Err(error) => error,
        };
        if matches!(self.tree.kind(&file), Ok(Some(EntryKind::File))) && error.kind() != io::ErrorKind::FileTooLarge {
            let problem = unreadable(&file, &error).prefixed("in the earlier output");
            self.failures.lock().unwrap_or_else(PoisonError::into_inner).insert(file, problem);
        }
        None
    }

    /// As [`Source::surely_holds`].
    pub fn surely_holds(&self, file: &str, text: &str) -> bool {
        let is_known = |known: &String| known == text;
        self.unchanged.read().unwrap_or_else(PoisonError::into_inner).get(file).is_some_and(is_known)
            || self.tree.surely_holds(file, text)
    }

    /// A rule about changes must not take such a file for absent: a lazy overlay would revert production.
    pub fn first_failure(&self) -> Option<Diagnostic> {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner).values().next().cloned()
    }
}

/// One environment's part of the baseline, arranged for finding objects in whichever unit they were.
#[derive(Default)]
pub(crate) struct Previous<'a> {
    baseline: Option<&'a Baseline<'a>>,
    by_name: FxHashMap<&'a str, Vec<Stored<'a>>>,
    by_owner: FxHashMap<&'a str, Vec<Stored<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub unit: &'a UnitId,
    pub name: &'a str,
    pub record: &'a FileRecord,
}

impl<'a> Previous<'a> {
    pub fn new(baseline: Option<&'a Baseline<'a>>, environment: &str) -> Self {
        let mut previous = Self { baseline, ..Self::default() };
        let units = baseline.into_iter().flat_map(Baseline::units).filter(|(unit, _)| unit.environment == environment);
        previous.by_name.reserve(units.clone().map(|(_, records)| records.len()).sum());
        for (unit, records) in units {
            for (name, record) in records {
                let stored = Stored { unit, name, record };
                previous.by_name.entry(name).or_insert_with(|| Vec::with_capacity(1)).push(stored);
                record.owners.iter().for_each(|owner| previous.by_owner.entry(owner).or_default().push(stored));
            }
        }
        previous
    }

    pub fn has_baseline(&self) -> bool {
        self.baseline.is_some()
    }

    pub fn records_of(&self, unit: &UnitId) -> Option<&'a Records> {
        self.baseline?.units().get(unit)
    }

    /// Whether it has this unit, and that is not for review only.
    pub fn is_applicable(&self, unit: &UnitId) -> bool {
        let listing =
            self.baseline.filter(|_| self.records_of(unit).is_some()).and_then(|it| it.read(unit, KUSTOMIZATION));
        listing.is_some_and(|listing| !listing.contains(REVIEW_ONLY))
    }

    /// The files that were made for a resource, other than its own.
    pub fn made_for(&self, identity: &Identity) -> &[Stored<'a>] {
        if self.by_owner.is_empty() {
            return &[];
        }
        self.by_owner.get(identity.key().as_str()).map_or(&[], Vec::as_slice)
    }

    /// Whether the usual file of an object has just this text, which is found without parsing it.
    /// One that cannot be read counts too: whatever replaces or compares it reports that.
    pub fn has_text(&self, identity: &Identity, text: &str) -> bool {
        let Some(baseline) = self.baseline.filter(|_| !self.by_name.is_empty()) else { return false };
        let mut files = self.by_name.get(file_name::preferred(identity).as_str()).into_iter().flatten();
        files.any(|stored| {
            let file = [&stored.unit.environment, "/", &stored.unit.bundle, "/", stored.name].concat();
            if !baseline.tree.surely_holds(&file, text) {
                return baseline.tree.read(&file).ok().is_none_or(|content| content == text.as_bytes());
            }
            if text.len() <= MOST_KEPT_BYTES {
                baseline.unchanged.write().unwrap_or_else(PoisonError::into_inner).insert(file, text.to_owned());
            }
            true
        })
    }

    /// The names of the environment's files.
    pub fn file_names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().copied()
    }

    /// Each stored copy of an object; a file with a merge conflict gives one for each side.
    pub fn copies(&self, identity: &Identity) -> Vec<(Stored<'a>, Node)> {
        if self.by_name.is_empty() {
            return Vec::new();
        }
        let names = [file_name::preferred(identity), file_name::distinct(identity)];
        let files = names.iter().filter_map(|name| self.by_name.get(name.as_str())).flatten();
        let objects = files
            .flat_map(|stored| self.objects_in(stored.unit, stored.name).into_iter().map(|object| (*stored, object)));
        objects.filter(|(_, object)| identity_of(object) == *identity).collect()
    }

    pub fn objects_in(&self, unit: &UnitId, name: &str) -> Vec<Node> {
        self.baseline.and_then(|baseline| baseline.read(unit, name)).map_or(Vec::new(), |text| parse_stored(&text))
    }

    /// The files of a unit that stand for a resource, for as long as it cannot be rendered afresh.
    pub fn files_of(&self, unit: &UnitId, identity: &Identity) -> Vec<File> {
        let own = self.by_name.get(file_name::preferred(identity).as_str()).into_iter().flatten().copied();
        let own = own.chain(self.copies(identity).into_iter().map(|(stored, _)| stored));
        let stored = own.chain(self.made_for(identity).iter().copied()).filter(|stored| stored.unit == unit);
        let carried = stored.filter_map(|stored| {
            let text = conflict_sides(&self.baseline?.read(unit, stored.name)?).swap_remove(0);
            Some(File { name: stored.name.to_owned(), text, record: stored.record.clone() })
        });
        carried.collect()
    }
}

/// The objects in a rendered file, as far as it can still be read.
pub(crate) fn parse_stored(text: &str) -> Vec<Node> {
    conflict_sides(text).iter().filter_map(|side| yaml::parse_file("", side.as_bytes()).ok()).flatten().collect()
}

/// The text itself, or our side and their side of a file with merge conflicts.
fn conflict_sides(text: &str) -> Vec<String> {
    if !text.lines().any(|line| line.starts_with("<<<<<<<")) {
        return vec![text.to_owned()];
    }
    let mut sides = vec![String::new(), String::new()];
    let mut receivers = 0..2;
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => receivers = 0..1,
            Some("|||||||") => receivers = 0..0,
            Some("=======") => receivers = 1..2,
            Some(">>>>>>>") => receivers = 0..2,
            _ => sides[receivers.clone()].iter_mut().for_each(|side| side.push_str(line)),
        }
    }
    sides
}
