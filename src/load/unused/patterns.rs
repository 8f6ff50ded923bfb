//! Paths with `{env}` or `{bundle}`, which may be absent: so a misnamed file would pass for one that is not needed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Usage;
use crate::diagnostic::{Code, Diagnostic, MOST_CANDIDATES, Origin, closest, distance};
use crate::project::{Environment, Project};
use crate::source::{Entry, EntryKind, Source, Walk, path};

struct Pattern {
    origin: Origin,
    /// Whether it names files of values, and not facts or schemas, which may be directories.
    is_values: bool,
    /// What it stands for, in all environments and bundles.
    paths: BTreeSet<String>,
}

pub(super) struct Patterns<'a> {
    project: &'a Project,
    root: Walk<'a>,
    /// By their authored text.
    patterns: BTreeMap<&'a str, Pattern>,
    /// Every path that the project or a release asks for, with or without a placeholder.
    named: FxHashSet<String>,
}

impl<'a> Patterns<'a> {
    pub fn new(project: &'a Project, source: &'a dyn Source, usage: &'a Usage) -> Self {
        let mut all = Self { project, root: Walk::new(source), patterns: BTreeMap::new(), named: FxHashSet::default() };
        for environment in &project.environments {
            for template in &environment.values {
                let bundles = environment.bundles.iter().map(|position| &project.bundles[*position].name);
                all.add(&template.pattern, template.origin, true, bundles.map(|bundle| template.for_bundle(bundle)));
            }
            for template in environment.fact_paths() {
                all.add(&template.pattern, template.origin, false, [template.path.clone()].into_iter());
            }
        }
        for ((bundle, pattern), origin) in &usage.chart_values {
            let names = project.environments.iter().map(|environment| &environment.name);
            all.add(
                pattern,
                *origin,
                true,
                names.map(|name| pattern.replace("{env}", name).replace("{bundle}", bundle)),
            );
        }
        all
    }

    fn add(&mut self, pattern: &'a str, origin: Origin, is_values: bool, paths: impl Iterator<Item = String>) {
        if !has_placeholder(pattern) {
            self.named.insert(pattern.to_owned());
            return;
        }
        let entry = self.patterns.entry(pattern).or_insert(Pattern { origin, is_values, paths: BTreeSet::new() });
        entry.paths.extend(paths.inspect(|path| _ = self.named.insert(path.clone())));
    }

    /// `others` are the environments that this render leaves out. Unless it `is_complete`, some releases are unknown,
    /// and only a name that is wrong in its case or extension is sure to be a mistake.
    pub fn warnings(&self, others: &[&Environment], is_complete: bool) -> Vec<Diagnostic> {
        let (mut warnings, mut reported) = (Vec::new(), FxHashSet::default());
        for (text, pattern) in &self.patterns {
            let found = self.entries_beside(text, pattern.is_values);
            let present: FxHashSet<&str> = found.iter().map(String::as_str).collect();
            let absent: Vec<&str> =
                pattern.paths.iter().map(String::as_str).filter(|path| !present.contains(path)).collect();
            let mut unused: Vec<_> = found.iter().filter(|path| self.is_unused(path)).collect();
            unused.retain(|path| !others.iter().any(|environment| path.contains(&environment.name)));

            let mut has_near_miss = false;
            for file in unused {
                let meant = nearest(file, &absent).filter(|meant| !self.exists(meant));
                let has_same_stem = meant.is_some_and(|meant| without_extension(meant) == without_extension(file));
                let is_likely_meant =
                    meant.is_some() || (has_own_directory(text) && self.looks_like(file, text, pattern));
                if has_same_stem || (is_complete && is_likely_meant) {
                    has_near_miss |= meant.is_some();
                    warnings.extend(reported.insert(file.clone()).then(|| unused_file(file, text, pattern, meant)));
                }
            }
            if !has_near_miss && !pattern.paths.is_empty() && !pattern.paths.iter().any(|path| self.exists(path)) {
                warnings.push(self.matches_nothing(text, pattern));
            }
        }
        warnings
    }

    /// What cannot be looked at is reported by whoever reads it.
    fn exists(&self, path: &str) -> bool {
        !matches!(self.root.source().kind(path), Ok(None))
    }

    /// The entries of each directory that the pattern could lead to, whatever its placeholders stand for.
    fn entries_beside(&self, pattern: &str, is_values: bool) -> Vec<String> {
        let mut directories = vec![self.root.clone()];
        for step in path::split(pattern).0.split('/').filter(|step| !step.is_empty()) {
            let below = |walk: &Walk<'a>| match has_placeholder(step) {
                false => vec![walk.enter(step)],
                true => {
                    let mut entries = walk.entries().unwrap_or_default();
                    entries.retain(|entry| entry.kind == EntryKind::Directory && fits(step, &entry.name));
                    entries.iter().map(|entry| walk.enter(&entry.name)).collect()
                }
            };
            directories = directories.iter().flat_map(below).collect();
        }
        let is_wanted = |entry: &Entry| match entry.kind {
            EntryKind::File => path::is_yaml_or_json(&entry.name),
            EntryKind::Directory => !is_values,
        };
        let listed = directories.iter().flat_map(|walk| {
            let entries = walk.entries().unwrap_or_default().into_iter().filter(is_wanted);
            entries.map(|entry| path::join(walk.directory(), &entry.name))
        });
        listed.collect()
    }

    /// Whether neither it nor a directory above it has a job. A bundle reports the stray files inside it by itself.
    fn is_unused(&self, entry: &str) -> bool {
        if self.named.contains(entry) || self.project.bundles.first().is_some_and(|bundle| bundle.path.is_empty()) {
            return false;
        }
        let mut ends = entry.match_indices('/').map(|(end, _)| end).chain([entry.len()]);
        !ends.any(|end| self.project.has_job(self.root.source(), &entry[..end], EntryKind::Directory))
    }

    /// Whether an entry that is no near miss is of the sort that the pattern asks for.
    fn looks_like(&self, entry: &str, text: &str, pattern: &Pattern) -> bool {
        if !pattern.is_values {
            let holds_named = || self.named.iter().any(|path| path::below(entry, path).is_some());
            return fits(path::split(text).1, path::split(entry).1) && !holds_named();
        }
        // Manifests for other tools often share a directory with values.
        let content = self.root.source().read(entry).unwrap_or_default();
        !String::from_utf8_lossy(&content).lines().any(|line| line.starts_with("apiVersion:"))
    }

    fn matches_nothing(&self, text: &str, pattern: &Pattern) -> Diagnostic {
        let example = pattern.paths.first().map_or(text, String::as_str);
        let (mut directory, mut near) = (self.root.clone(), None);
        for step in example.split('/') {
            if !self.exists(&path::join(directory.directory(), step)) {
                let entries = directory.entries().unwrap_or_default();
                let name = closest(step, entries.iter().map(|entry| entry.name.as_str()));
                near = name.map(|name| path::join(directory.directory(), name));
                break;
            }
            directory = directory.enter(step);
        }
        let hint = match near {
            Some(near) => format!("it stands for paths such as `{example}`; did you mean `{near}`?"),
            None => format!("it stands for paths such as `{example}`, from the project root; correct or remove it"),
        };
        Diagnostic::warning(Code::UnusedPattern, pattern.origin, format!("`{text}` matches nothing")).with_hint(hint)
    }
}

fn unused_file(file: &str, text: &str, pattern: &Pattern, meant: Option<&str>) -> Diagnostic {
    let (code, what) = match pattern.is_values {
        true => (Code::UnusedValues, "these values are not used"),
        false => (Code::UnusedFile, "this is not read"),
    };
    let hint = match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "if its bundle or environment was renamed, rename it too; else remove it".to_owned(),
    };
    Diagnostic::warning(code, Origin::of_file(file), format!("{what}: no unit asks for `{file}`"))
        .with_note(pattern.origin, format!("it lies beside `{text}`"))
        .with_hint(hint)
}

/// The one of the sorted `paths` that `file` is a typo of. Each step is judged apart, or a long common start would
/// make all names near.
fn nearest<'p>(file: &str, paths: &[&'p str]) -> Option<&'p str> {
    let plain = without_extension(file);
    let is_near = |other: &str| {
        let mut steps = plain.split('/').zip(other.split('/'));
        steps.all(|(one, other)| one == other || (one.len() > 2 && closest(one, [other]).is_some()))
    };
    let start = paths.partition_point(|path| *path < file).saturating_sub(MOST_CANDIDATES / 2);
    let candidates = paths[start..].iter().take(MOST_CANDIDATES).map(|path| (without_extension(path), *path));
    candidates
        .filter(|(other, _)| is_near(other))
        .min_by_key(|(other, _)| distance(&plain, other))
        .map(|(_, path)| path)
}

/// In lower case.
fn without_extension(file: &str) -> String {
    let stem = file.rsplit_once('.').filter(|_| path::is_yaml_or_json(file));
    stem.map_or(file, |(stem, _)| stem).to_lowercase()
}

fn has_placeholder(text: &str) -> bool {
    text.contains("{env}") || text.contains("{bundle}")
}

/// A pattern that starts at the top with a placeholder lies beside everything in the repository.
fn has_own_directory(pattern: &str) -> bool {
    pattern.split_once('/').is_some_and(|(first, _)| !has_placeholder(first))
}

/// Whether `name` has what one step of a pattern has before its first placeholder and after its last.
fn fits(step: &str, name: &str) -> bool {
    match (step.split_once('{'), step.rsplit_once('}')) {
        (Some((prefix, _)), Some((_, suffix))) => name.starts_with(prefix) && name.ends_with(suffix),
        _ => step == name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_judged_step_by_step() {
        let absent = ["values/production/cart.yaml", "values/production/shop.yaml"];
        assert_eq!(nearest("values/production/Shop.yml", &absent), Some(absent[1]));
        assert_eq!(nearest("values/prodution/cart.yaml", &absent), Some(absent[0]));
        assert_eq!(nearest("values/production/mail.yaml", &absent), None);
    }
}
