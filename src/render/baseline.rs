//! The output that a run would replace.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{File, file_name};
use crate::resource::{Identity, identity_of};
use crate::source::Source;
use crate::yaml::{self, Node};

/// One bundle in one environment. It displays as its directory in the output.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct UnitId {
    pub environment: String,
    pub bundle: String,
}

impl fmt::Display for UnitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.environment, self.bundle)
    }
}

/// What a later run must know about a rendered file, and cannot tell from its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    /// The [keys](Identity::key) of the authored resources that it was made for, unless it is one itself.
    #[serde(default, rename = "for", skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<String>,
    /// The paths of the fields whose values came from a Secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secret: Vec<String>,
    /// Those of its owners that took an Overlay.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overlaid: Vec<String>,
    /// On one file of a Helm release: a digest of each value that the release set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<String>>,
    /// The same by owner, for releases that share all of their files with others.
    #[serde(default, rename = "valuesOf", skip_serializing_if = "BTreeMap::is_empty")]
    pub values_of: BTreeMap<String, Vec<String>>,
}

impl FileRecord {
    /// Takes over what `stored`, the baseline's record of the same file, says of one owner.
    pub fn keep_owner(&mut self, owner: &String, stored: &Self) {
        let only_its = |owners: &[String]| owners.iter().filter(|other| *other == owner).cloned().collect();
        let values = stored.values_of.get(owner).or(stored.values.as_ref().filter(|_| stored.owners.contains(owner)));
        self.absorb(&Self {
            owners: only_its(&stored.owners),
            overlaid: only_its(&stored.overlaid),
            values_of: values.map(|values| (owner.clone(), values.clone())).into_iter().collect(),
            ..Self::default()
        });
    }

    /// Adds what only `other` says.
    pub fn absorb(&mut self, other: &Self) {
        for (owner, values) in &other.values_of {
            self.values_of.entry(owner.clone()).or_insert_with(|| values.clone());
        }
        let values = other.values.as_ref().map(|theirs| (self.values.get_or_insert_default(), theirs));
        let lists = [
            (&mut self.owners, &other.owners),
            (&mut self.secret, &other.secret),
            (&mut self.overlaid, &other.overlaid),
        ];
        for (mine, theirs) in lists.into_iter().chain(values) {
            let lacking: Vec<_> = theirs.iter().filter(|item| !mine.contains(item)).cloned().collect();
            mine.extend(lacking);
        }
    }
}

/// The manifests that parbake owns in one unit, by file name.
pub(crate) type Records = BTreeMap<String, FileRecord>;

pub(crate) struct Baseline<'a> {
    tree: &'a dyn Source,
    units: BTreeMap<UnitId, Records>,
}

impl<'a> Baseline<'a> {
    /// The root of `tree` is the output directory.
    pub fn new(tree: &'a dyn Source, units: BTreeMap<UnitId, Records>) -> Self {
        Self { tree, units }
    }

    pub fn units(&self) -> &BTreeMap<UnitId, Records> {
        &self.units
    }

    pub fn read(&self, unit: &UnitId, name: &str) -> Option<String> {
        String::from_utf8(self.tree.read(&format!("{unit}/{name}")).ok()?).ok()
    }
}

/// One environment's part of the baseline, arranged for finding objects in whichever unit they were.
#[derive(Default)]
pub(super) struct Previous<'a> {
    baseline: Option<&'a Baseline<'a>>,
    by_name: FxHashMap<&'a str, Vec<Stored<'a>>>,
    by_owner: FxHashMap<&'a str, Vec<Stored<'a>>>,
}

#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub unit: &'a UnitId,
    pub name: &'a str,
    pub record: &'a FileRecord,
}

impl<'a> Previous<'a> {
    pub fn new(baseline: Option<&'a Baseline<'a>>, environment: &str) -> Self {
        let mut previous = Self { baseline, ..Self::default() };
        let units = baseline.into_iter().flat_map(Baseline::units).filter(|(unit, _)| unit.environment == environment);
        for (unit, records) in units {
            for (name, record) in records {
                let stored = Stored { unit, name, record };
                previous.by_name.entry(name).or_default().push(stored);
                record.owners.iter().for_each(|owner| previous.by_owner.entry(owner).or_default().push(stored));
            }
        }
        previous
    }

    /// The files that were made for a resource, other than its own.
    pub fn made_for(&self, identity: &Identity) -> &[Stored<'a>] {
        if self.by_owner.is_empty() {
            return &[];
        }
        self.by_owner.get(identity.key().as_str()).map_or(&[], Vec::as_slice)
    }

    /// Each stored copy of an object; a file with a merge conflict gives one for each side.
    pub fn copies(&self, identity: &Identity) -> Vec<(Stored<'a>, Node)> {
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
