//! What the index of a unit records of its files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a later run must know about a rendered file, and cannot tell from its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    /// The [keys](crate::resource::Identity::key) of the authored resources that it was made for, unless it is one itself.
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
    /// Whether it is a generator that `deploy` has pointed at its unit.
    #[serde(default, rename = "repointed", skip_serializing_if = "std::ops::Not::not")]
    pub is_repointed: bool,
}

impl FileRecord {
    /// The digests of the values of the release with this key, which is one of its owners.
    pub fn values_for(&self, owner: &str) -> Option<&Vec<String>> {
        self.values_of.get(owner).or(self.values.as_ref())
    }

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
        self.is_repointed |= other.is_repointed;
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
