//! Finds rendered files that `git add` will pass over. It reads Git's files itself, so it needs no `git`.

mod config;
mod repository;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder, Glob};
use rayon::prelude::*;

use self::config::Config;
use self::repository::Repository;
use super::index::KUSTOMIZATION;
use crate::diagnostic::{Code, Diagnostic, Origin, listed};
use crate::project::INDEX_FILE;
use crate::render::Rendering;
use crate::source::path;
use crate::units::Unit;

/// Stands for any name: a pattern that ignores it at every level is meant for the whole output.
const ANY_NAME: &str = "any-name";

/// A warning for each pattern that keeps untracked files of `rendering` out of Git.
///
/// `root` is the output directory, which messages call `name`. Both it and `project` are absolute.
pub(crate) fn ignored_warnings(project: &Path, root: &Path, name: &str, rendering: &Rendering) -> Vec<Diagnostic> {
    let Some(repository) = Repository::around(root) else { return Vec::new() };
    let Ok(output) = root.strip_prefix(&repository.top) else { return Vec::new() };
    let rules = output.iter().fold(Rules::at_top(&repository), |rules, step| rules.enter(step));
    let mut environments = BTreeMap::new();
    for unit in rendering.usable_units() {
        environments.entry(&unit.id.environment).or_insert_with(|| rules.enter(&unit.id.environment));
    }
    // An environment may be a work tree of its own, which the rules around it do not reach.
    environments.retain(|_, rules| !rules.directory.join(".git").exists());
    let units: Vec<_> =
        rendering.usable_units().filter_map(|unit| Some((unit, environments.get(&unit.id.environment)?))).collect();
    let ignored: Vec<_> = units.par_iter().map(|(unit, rules)| (*unit, ignored_in(unit, rules))).collect();
    if ignored.iter().all(|(_, files)| files.is_empty()) {
        return Vec::new();
    }

    let tracked = repository.tracked_below(output);
    let is_on_purpose = rules.enter(ANY_NAME).enter(ANY_NAME).ignoring(ANY_NAME, false).is_some()
        && !tracked.iter().any(|file| file.ends_with(INDEX_FILE));
    let mut by_pattern = BTreeMap::<Pattern, Vec<String>>::new();
    for (unit, files) in ignored {
        if is_on_purpose && files.len() == file_names(unit).count() {
            continue;
        }
        for (file, pattern) in files.into_iter().filter(|(file, _)| !tracked.contains(Path::new(file))) {
            by_pattern.entry(pattern).or_default().push(path::join(name, &file));
        }
    }
    by_pattern.into_iter().map(|(pattern, files)| pattern.warning(project, &files)).collect()
}

fn file_names(unit: &Unit) -> impl Iterator<Item = &str> {
    unit.files.iter().map(|file| file.name.as_str()).chain([KUSTOMIZATION, INDEX_FILE])
}

/// The files of a unit that a pattern matches, by their paths in the output.
fn ignored_in(unit: &Unit, environment: &Rules) -> Vec<(String, Pattern)> {
    let rules = environment.enter(&unit.id.bundle);
    let matched = file_names(unit).filter_map(|name| Some((name, rules.ignoring(name, false)?)));
    matched.map(|(name, pattern)| (format!("{}/{name}", unit.id), pattern)).collect()
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    file: PathBuf,
    text: String,
}

impl Pattern {
    fn of(glob: &Glob) -> Self {
        Self { file: glob.from().map(Path::to_owned).unwrap_or_default(), text: glob.original().to_owned() }
    }

    fn warning(&self, project: &Path, files: &[String]) -> Diagnostic {
        let content = fs::read(&self.file).unwrap_or_default();
        let line = String::from_utf8_lossy(&content)
            .lines()
            .zip(1..)
            .find_map(|(line, number)| (line.trim_end() == self.text).then_some(number));
        let shown = self.file.strip_prefix(project).unwrap_or(&self.file).to_string_lossy();
        let origin = Origin { line: line.unwrap_or(0), ..Origin::of_file(&shown) };
        let message = format!("the pattern `{}` makes Git ignore rendered files: {}", self.text, listed(files));
        Diagnostic::warning(Code::IgnoredOutput, origin, message)
            .with_hint("a commit would lack them; narrow the pattern, or add them with `git add --force`")
    }
}

/// The ignore rules in force in one directory.
#[derive(Clone)]
struct Rules {
    directory: PathBuf,
    /// The last that matches decides.
    files: Vec<Arc<Gitignore>>,
    /// What ignores the directory itself. Nothing below it can then be taken back.
    ignored_by: Option<Pattern>,
    ignores_case: bool,
}

impl Rules {
    fn at_top(repository: &Repository) -> Self {
        let (config, top) = (Config::of(repository), &repository.top);
        let mut rules =
            Self { directory: top.clone(), files: Vec::new(), ignored_by: None, ignores_case: config.ignores_case };
        let global = config.excludes_file.map(|file| top.join(file));
        for file in global.into_iter().chain([repository.common.join("info/exclude"), top.join(".gitignore")]) {
            rules.load(&file);
        }
        rules
    }

    fn enter(&self, name: impl AsRef<Path>) -> Self {
        let ignored_by = self.ignoring(&name, true);
        let mut inner = Self { directory: self.directory.join(name), ignored_by, ..self.clone() };
        inner.load(&inner.directory.join(".gitignore"));
        inner
    }

    /// A line that is no valid pattern is passed over, as Git does.
    fn load(&mut self, file: &Path) {
        if file.is_file() {
            let mut builder = GitignoreBuilder::new(&self.directory);
            let _ = builder.case_insensitive(self.ignores_case);
            builder.add(file);
            self.files.extend(builder.build().ok().filter(|patterns| !patterns.is_empty()).map(Into::into));
        }
    }

    fn ignoring(&self, name: impl AsRef<Path>, is_directory: bool) -> Option<Pattern> {
        if self.ignored_by.is_some() || self.files.is_empty() {
            return self.ignored_by.clone();
        }
        let path = self.directory.join(name);
        match self.files.iter().rev().map(|file| file.matched(&path, is_directory)).find(|found| !found.is_none())? {
            Match::Ignore(glob) => Some(Pattern::of(glob)),
            Match::Whitelist(_) | Match::None => None,
        }
    }
}
