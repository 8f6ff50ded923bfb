//! Arranges the added and changed resources for people, with what many of them share first and only once.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::lines::LongLines;
use super::{Diff, Kind, ResourceDiff};

/// A change that this many resources share is shown once.
const REPEATED: usize = 3;
const NAMES_PER_LINE: usize = 20;

pub(super) struct Block {
    pub title: String,
    /// The lines of each changed field.
    pub parts: Vec<Vec<String>>,
}

impl Block {
    pub fn into_lines(self) -> Vec<String> {
        std::iter::once(self.title).chain(self.parts.into_iter().flatten()).collect()
    }
}

impl Diff {
    pub(super) fn blocks(&self, long_lines: LongLines) -> Vec<Block> {
        let describe = |resource: &ResourceDiff| resource.fields.iter().map(|field| field.lines(long_lines)).collect();
        let described: Vec<Vec<Vec<String>>> = self.resources.par_iter().map(describe).collect();
        let resources = || self.resources.iter().zip(&described);
        let mut sharers = BTreeMap::<&[String], Vec<&ResourceDiff>>::new();
        for (resource, changes) in resources().filter(|(resource, _)| resource.kind == Kind::Changed) {
            changes.iter().for_each(|lines| sharers.entry(lines).or_default().push(resource));
        }
        sharers.retain(|_, resources| resources.len() >= REPEATED);
        let own = resources().filter_map(|(resource, changes)| {
            let parts: Vec<_> =
                changes.iter().filter(|lines| !sharers.contains_key(lines.as_slice())).cloned().collect();
            let mark = if resource.kind == Kind::Added { '+' } else { '!' };
            (!parts.is_empty()).then(|| Block { title: format!("{mark} {}", resource.title()), parts })
        });
        sharers.iter().map(|(lines, resources)| shared(lines, resources)).chain(own).collect()
    }
}

fn shared(lines: &[String], resources: &[&ResourceDiff]) -> Block {
    let titles: Vec<_> = resources.iter().map(|resource| resource.title()).collect();
    let mut rows = titles.chunks(NAMES_PER_LINE).map(|titles| titles.join(", "));
    let title = format!("! {} resources: {}", titles.len(), rows.next().unwrap_or_default());
    let others: Vec<_> = rows.map(|row| format!("! and {row}")).collect();
    Block { title, parts: [others, lines.to_vec()].into_iter().filter(|part| !part.is_empty()).collect() }
}
