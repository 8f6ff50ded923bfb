//! Arranges the added and changed resources for people, with what many of them share first and only once.
//! Labels that only state a version come last.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::lines::{LongLines, visible};
use super::{Diff, FieldChange, Kind, Move, ResourceDiff};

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

/// A changed field: whether it is a version label, and its lines.
type Part = (bool, Vec<String>);

fn is_version_label(field: &FieldChange) -> bool {
    let label = field.path.rsplit_once("metadata.labels.").map(|(_, label)| label.replace('\\', ""));
    matches!(label.as_deref(), Some("app.kubernetes.io/version" | "helm.sh/chart" | "chart"))
}

impl Diff {
    pub(super) fn blocks(&self, long_lines: LongLines) -> Vec<Block> {
        let describe = |resource: &ResourceDiff| {
            let fields = resource.shown().into_iter().flat_map(|(_, fields)| fields);
            let mut parts: Vec<Part> = fields.map(|field| (is_version_label(field), field.lines(long_lines))).collect();
            parts.sort_by_key(|(is_label, _)| *is_label);
            parts
        };
        let described: Vec<Vec<Part>> = self.resources.par_iter().map(describe).collect();
        let resources = || self.resources.iter().zip(&described);
        let mut sharers = BTreeMap::<&Part, Vec<&ResourceDiff>>::new();
        for (resource, parts) in resources().filter(|(it, _)| matches!(it.shown(), Some((Kind::Changed, _)))) {
            parts.iter().for_each(|part| sharers.entry(part).or_default().push(resource));
        }
        sharers.retain(|_, resources| resources.len() >= REPEATED);
        let own = resources().filter_map(|(resource, parts)| {
            let parts: Vec<&Part> = parts.iter().filter(|part| !sharers.contains_key(part)).collect();
            let title = match (&resource.moved, resource.kind) {
                (Some(Move::From(unit, _)), _) => {
                    format!("! {} (moved from {})", resource.title(), visible(&unit.bundle))
                }
                _ if parts.is_empty() => return None,
                (_, Kind::Added) => format!("+ {}", resource.title()),
                _ => format!("! {}", resource.title()),
            };
            let has_only_labels = parts.first().is_some_and(|(is_label, _)| *is_label);
            Some((has_only_labels, Block { title, parts: parts.into_iter().map(|(_, lines)| lines.clone()).collect() }))
        });
        let common = sharers.iter().map(|((is_label, lines), resources)| (*is_label, shared(lines, resources)));
        let mut blocks: Vec<_> = common.chain(own).collect();
        blocks.sort_by_key(|(has_only_labels, _)| *has_only_labels);
        blocks.into_iter().map(|(_, block)| block).collect()
    }
}

fn shared(lines: &[String], resources: &[&ResourceDiff]) -> Block {
    let titles: Vec<_> = resources.iter().map(|resource| resource.title()).collect();
    let mut rows = titles.chunks(NAMES_PER_LINE).map(|titles| titles.join(", "));
    let title = format!("! {} resources: {}", titles.len(), rows.next().unwrap_or_default());
    let others: Vec<_> = rows.map(|row| format!("! and {row}")).collect();
    Block { title, parts: [others, lines.to_vec()].into_iter().filter(|part| !part.is_empty()).collect() }
}
