//! Finds the bundle directories that a project's paths and globs name.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobMatcher};

use super::{Project, check_directory_name, inside_project, invalid};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::source::{EntryKind, Walk, path};
use crate::yaml::Located;

#[derive(Clone, Debug)]
pub(crate) struct BundleDirectory {
    pub name: String,
    pub path: String,
    /// A glob found it in an ignored directory, so only its tracked files count.
    pub is_ignored: bool,
}

/// The bundles, in name order, and the directories that would be bundles if they had no other job.
pub(super) fn find(
    project: &Project,
    root: &Walk,
    patterns: &[Located<String>],
    allow_empty: bool,
    problems: &mut Vec<Diagnostic>,
) -> (Vec<BundleDirectory>, Vec<String>) {
    let mut passed_over = Vec::new();
    let mut by_folded_name = BTreeMap::<String, BundleDirectory>::new();
    for pattern in patterns {
        let mut search =
            Search { project, origin: pattern.origin, found: Vec::new(), passed_over: &mut passed_over, problems };
        let searched = inside_project(pattern).and_then(|inside| search.descend(root, &components(&inside)));
        let found = search.found;
        match searched {
            Err(problem) => problems.push(problem),
            Ok(()) if found.is_empty() && !(allow_empty && is_glob(pattern)) => problems.push(no_bundle(pattern)),
            Ok(()) => {}
        }
        for (path, is_ignored) in found {
            let name = if path.is_empty() { "main" } else { path::split(&path).1 }.to_owned();
            problems.extend(check_directory_name("bundle", &name, pattern.origin).err());
            let first = by_folded_name.entry(name.to_lowercase()).or_insert(BundleDirectory {
                name,
                path: path.clone(),
                is_ignored,
            });
            if first.path != path {
                let message = format!("the bundles `{}` and `{path}` would share one output directory", first.path);
                problems.push(
                    invalid(pattern.origin, message).with_hint("a bundle is named after its directory; rename one"),
                );
            }
        }
    }
    (by_folded_name.into_values().collect(), passed_over)
}

fn components(pattern: &str) -> Vec<&str> {
    pattern.split('/').filter(|component| !component.is_empty()).collect()
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[', '{'])
}

pub(super) fn glob(pattern: &str, origin: Origin) -> Result<GlobMatcher, Diagnostic> {
    let built = GlobBuilder::new(pattern).literal_separator(true).build();
    built.map(|glob| glob.compile_matcher()).map_err(|error| {
        invalid(origin, format!("`{pattern}` is not a valid glob: {}", error.kind()))
            .with_hint("a glob looks like `bundles/*`")
    })
}

fn no_bundle(pattern: &Located<String>) -> Diagnostic {
    let hint = if is_glob(pattern) {
        "correct or remove the entry; if its bundles are gone on purpose, `--allow-empty` deletes their output"
    } else {
        "a bundle is a directory inside the project that is not a chart; correct or remove the entry"
    };
    Diagnostic::error(Code::NoBundle, pattern.origin, format!("`{}` matches no bundle", pattern.value)).with_hint(hint)
}

struct Search<'a> {
    project: &'a Project,
    origin: Origin,
    found: Vec<(String, bool)>,
    passed_over: &'a mut Vec<String>,
    problems: &'a mut Vec<Diagnostic>,
}

impl Search<'_> {
    fn descend(&mut self, here: &Walk, pattern: &[&str]) -> Result<(), Diagnostic> {
        let Some((&first, rest)) = pattern.split_first() else {
            self.found.push((here.directory().to_owned(), here.is_inside_ignored()));
            return Ok(());
        };
        if !is_glob(first) {
            let next = path::join(here.directory(), first);
            let is_directory = here.source().probe(&next)? == Some(EntryKind::Directory);
            let usable = is_directory && !self.project.keeps_out(here.source(), &next, EntryKind::Directory);
            return if usable { self.descend(&here.enter(first), rest) } else { Ok(()) };
        }
        let any_depth = first == "**";
        if any_depth {
            self.descend(here, rest)?;
        }
        let matcher = glob(first, self.origin)?;
        for entry in here.entries()?.into_iter().filter(|entry| matcher.is_match(&entry.name)) {
            let next = path::join(here.directory(), &entry.name);
            match entry.kind {
                kind if self.project.keeps_out(here.source(), &next, kind) => {
                    self.passed_over.extend(rest.is_empty().then_some(next))
                }
                EntryKind::Directory => {
                    self.descend(&here.enter_listed(&entry.name), if any_depth { pattern } else { rest })?
                }
                EntryKind::File
                    if rest.is_empty() && !any_depth && path::has_extension(&next, &["yaml", "yml", "json"]) =>
                {
                    let message = "this file is beside the bundles, not in one, so it is not rendered";
                    let stray = Diagnostic::warning(Code::StrayFile, Origin::of_file(&next), message);
                    self.problems.push(stray.with_hint("move it into a bundle's directory"));
                }
                EntryKind::File => {}
            }
        }
        Ok(())
    }
}
