//! Reads a chart's directory, leaving out what its `.helmignore` names.

use super::{Files, without_byte_order_mark};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::path::Pattern;
use crate::project::INDEX_FILE;
use crate::source::{EntryKind, Source, path};

/// Where a chart's directory lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// A chart at the root has `.git` and the output inside it, which are no part of it.
    InProject,
    Anywhere,
}

struct Rule {
    pattern: Pattern,
    is_negated: bool,
    only_directories: bool,
    /// Whether it tests the whole path, and not only the last name.
    is_anchored: bool,
}

impl Rule {
    fn new(line: &str) -> Option<Self> {
        let plain = line.strip_prefix('!').unwrap_or(line);
        let name = plain.strip_suffix('/').unwrap_or(plain);
        let pattern = Pattern::new(name.strip_prefix('/').unwrap_or(name)).filter(|_| !line.contains("**"))?;
        Some(Self {
            pattern,
            is_negated: plain != line,
            only_directories: name != plain,
            is_anchored: name.contains('/'),
        })
    }

    /// Unlike in Git, a rule with `!` ignores all that it does not match.
    fn ignores(&self, inside: &str, kind: EntryKind) -> bool {
        let tested = if self.is_anchored { inside } else { path::split(inside).1 };
        ((kind == EntryKind::Directory || !self.only_directories) && self.pattern.matches(tested)) != self.is_negated
    }
}

fn rules(source: &dyn Source, directory: &str) -> Result<Vec<Rule>, Diagnostic> {
    let file = path::join(directory, ".helmignore");
    let content = source.load_if_present(&file)?.unwrap_or_default();
    let text = without_byte_order_mark(content).to_string();
    let lines = text.lines().chain(["templates/.?*"]).map(str::trim).zip(1..);
    let rule = |(line, number)| {
        Rule::new(line).ok_or_else(|| {
            Diagnostic::error(
                Code::InvalidChart,
                Origin::new(file.as_str().into(), number, 1),
                format!("`{line}` is not a pattern that helm reads"),
            )
            .with_hint("use `*`, `?` and closed `[...]`; there is no `**`")
        })
    };
    lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).map(rule).collect()
}

/// Git-ignored files count: that is where `helm dependency build` puts its archives.
pub(super) fn read(source: &dyn Source, directory: &str, place: Place) -> Result<Files, Diagnostic> {
    let (rules, mut files) = (rules(source, directory)?, Files::new());
    let mut pending = vec![(String::new(), EntryKind::Directory)];
    while let Some((inside, kind)) = pending.pop() {
        let whole = if inside.is_empty() { directory.to_owned() } else { path::join(directory, &inside) };
        if kind == EntryKind::File {
            files.push((inside, without_byte_order_mark(source.load(&whole)?)));
            continue;
        }
        let mut entries = source.entries(&whole)?;
        if place == Place::InProject {
            let is_output = entries.iter().any(|entry| entry.name == INDEX_FILE);
            entries.retain(|entry| !is_output && entry.name != ".git");
        }
        let entries = entries.into_iter().rev().map(|entry| (path::join(&inside, &entry.name), entry.kind));
        pending.extend(entries.filter(|(inside, kind)| !rules.iter().any(|rule| rule.ignores(inside, *kind))));
    }
    Ok(files)
}
