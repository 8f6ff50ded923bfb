//! What a build notes besides its objects, and the limits that those notes enforce.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::interface::Attempt;
use super::problem::{Outcome, limit};
use crate::diagnostic::{Diagnostic, FileName, Origin};
use crate::limits::{EXPANSION, NESTING};
use crate::yaml::Node;

/// Bases and components in one build, each counted as often as it is used.
const MOST_LAYERS: usize = 100_000;
/// A long string counts as one more value for each run of this many bytes, as it does for aliases.
const BYTES_PER_VALUE: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Report {
    pub warnings: Vec<Diagnostic>,
    pub attempts: Vec<Attempt>,
    pub files: Vec<FileName>,
    /// The directories that were entered, as [`super::directory::Directory::key`] gives them.
    pub directories: FxHashSet<String>,
    /// Whether a chart was rendered, which may take its namespace from a kustomization further up.
    pub has_charts: bool,
    layers: usize,
    copied: usize,
}

impl Report {
    pub fn attempt(&mut self, origin: Origin, subject: String, has_matched: bool) {
        self.attempts.push(Attempt { origin, subject, has_matched });
    }

    pub fn absorb(&mut self, base: &Self, origin: Origin) -> Outcome<()> {
        self.warnings.extend_from_slice(&base.warnings);
        self.attempts.extend_from_slice(&base.attempts);
        self.files.extend_from_slice(&base.files);
        self.directories.extend(base.directories.iter().cloned());
        self.has_charts |= base.has_charts;
        self.copied += base.copied;
        self.count_layers(base.layers, origin)
    }

    pub fn count_layers(&mut self, more: usize, origin: Origin) -> Outcome<()> {
        self.layers += more;
        if self.layers > MOST_LAYERS {
            let message = format!("this build uses bases and components more than {MOST_LAYERS} times");
            return Err(limit(origin, message, "look for bases that each include the next one several times"));
        }
        Ok(())
    }

    /// Accounts for a value that is copied to `depth` levels down. Copies of copies could double without end.
    pub fn count_copy(&mut self, value: &Node, depth: usize, origin: Origin) -> Outcome<()> {
        self.copied += 1 + value.as_str().map_or(0, |text| text.len() / BYTES_PER_VALUE);
        if self.copied > EXPANSION.get() {
            let message = format!("this build copies more than {} values", EXPANSION.get());
            return Err(limit(origin, message, EXPANSION.hint("look for a value that is copied into itself")));
        }
        if depth > NESTING.get() {
            let message = format!("this puts a value more than {} levels deep", NESTING.get());
            return Err(limit(origin, message, NESTING.hint("look for a value that is copied into itself")));
        }
        value.children().try_for_each(|child| self.count_copy(child, depth + 1, origin))
    }

    /// Leaves each warning and attempt once. An attempt has matched if it did so anywhere.
    pub fn remove_repeats(&mut self) {
        let mut seen = FxHashSet::default();
        self.warnings.retain(|warning| seen.insert(warning.clone()));
        let mut positions: FxHashMap<_, usize> = FxHashMap::default();
        for attempt in std::mem::take(&mut self.attempts) {
            match positions.entry((attempt.origin, attempt.subject.clone())) {
                Entry::Occupied(first) => self.attempts[*first.get()].has_matched |= attempt.has_matched,
                Entry::Vacant(free) => {
                    free.insert(self.attempts.len());
                    self.attempts.push(attempt);
                }
            }
        }
    }
}
