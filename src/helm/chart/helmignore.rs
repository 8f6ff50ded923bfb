//! The files of a chart directory that `.helmignore` leaves out, and that therefore need not be readable.

use globset::{GlobBuilder, GlobMatcher};

use crate::source::{EntryKind, path};

pub(super) struct HelmIgnore(Vec<Rule>);

struct Rule {
    glob: GlobMatcher,
    only_directories: bool,
    /// Else it is tested on the last name alone.
    is_whole_path: bool,
}

impl HelmIgnore {
    /// Helm reads the file again, so patterns whose meaning differs from a glob's are left to it.
    pub fn parse(text: &str) -> Self {
        let patterns = text.lines().map(str::trim);
        let plain =
            patterns.filter(|line| !line.starts_with(['#', '!']) && !line.contains("**") && !line.contains(['{', '[']));
        let rules = plain.filter(|line| !line.is_empty()).filter_map(|line| {
            let pattern = line.strip_suffix('/').unwrap_or(line);
            let glob =
                GlobBuilder::new(pattern.strip_prefix('/').unwrap_or(pattern)).literal_separator(true).build().ok()?;
            Some(Rule {
                glob: glob.compile_matcher(),
                only_directories: line.ends_with('/'),
                is_whole_path: pattern.contains('/'),
            })
        });
        Self(rules.collect())
    }

    /// `entry` is a path inside the chart.
    pub fn excludes(&self, entry: &str, kind: EntryKind) -> bool {
        let matches = |rule: &Rule| {
            (kind == EntryKind::Directory || !rule.only_directories)
                && rule.glob.is_match(if rule.is_whole_path { entry } else { path::split(entry).1 })
        };
        entry != ".helmignore" && self.0.iter().any(matches)
    }
}
