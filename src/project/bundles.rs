//! Finds the bundle directories that a project's paths and globs name.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobMatcher};

use super::file::BundleEntry;
use super::path_template::PathTemplate;
use super::{Project, check_directory_name, inside_project, invalid};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::resource::forms::Form;
use crate::source::{EntryKind, Walk, path};
use crate::yaml::{self, Located, Node};

#[derive(Clone, Debug)]
pub(crate) struct BundleDirectory {
    pub name: String,
    pub path: String,
    /// A glob found it in an ignored directory, so only its tracked files count.
    pub is_ignored: bool,
    pub namespace: Option<Node>,
    /// With `{env}` still in them.
    pub components: Vec<Located<String>>,
    /// The entry that names it.
    origin: Origin,
    /// If only a pattern with `{env}` names it, the environments for which that leads here.
    environments: Option<BTreeSet<String>>,
    /// Whether a map names it.
    is_described: bool,
}

impl BundleDirectory {
    pub(super) fn is_for(&self, environment: &str) -> bool {
        self.environments.as_ref().is_none_or(|names| names.contains(environment))
    }
}

/// The bundles, in name order, and the directories that would be bundles if they had no other job.
pub(super) fn find(
    project: &Project,
    root: &Walk,
    entries: &[Node],
    allow_empty: bool,
    problems: &mut Vec<Diagnostic>,
) -> (Vec<BundleDirectory>, BTreeSet<String>) {
    let (mut passed_over, mut all) = (BTreeSet::new(), BTreeMap::<_, BundleDirectory>::new());
    for authored in entries {
        let Some(entry) = read_entry(authored).map_err(|faults| problems.extend(faults)).ok() else { continue };
        let (pattern, mut has_found) = (&entry.path, false);
        let each: Vec<Option<&str>> = match pattern.contains("{env}") {
            true => project.environments.iter().map(|environment| Some(&*environment.name)).collect(),
            false => vec![None],
        };
        for environment in each {
            let mut search =
                Search { project, origin: pattern.origin, found: Vec::new(), passed_over: &mut passed_over, problems };
            let searched = inside_project(pattern).and_then(|inside| {
                search.descend(root, &components(&with_environment(&inside, environment.unwrap_or_default())))?;
                Ok(inside)
            });
            let found = search.found;
            has_found |= !found.is_empty() || searched.is_err();
            let Some(inside) = searched.map_err(|problem| problems.push(problem)).ok() else { break };
            for (path, is_ignored) in found {
                let name = entry.name.as_ref().map_or_else(|| default_name(&inside, &path), |name| name.0.clone());
                problems.extend(check_directory_name("bundle", &name, pattern.origin).err());
                let bundle = BundleDirectory {
                    name,
                    path,
                    is_ignored,
                    namespace: entry.namespace.as_ref().map(|namespace| Node::new(&*namespace.0, namespace.origin)),
                    components: entry.components.clone().unwrap_or_default(),
                    origin: pattern.origin,
                    environments: environment.map(|name| [name.to_owned()].into()),
                    is_described: authored.as_map().is_some(),
                };
                problems.extend(add(&mut all, bundle).err());
            }
        }
        if !(has_found || allow_empty && is_glob(pattern)) {
            problems.push(no_bundle(pattern));
        }
    }
    // A map describes its directory in place of a plain glob that matches it too.
    let described: BTreeSet<_> = all.values().filter(|it| it.is_described).map(|it| it.path.clone()).collect();
    all.retain(|_, bundle| bundle.is_described || !described.contains(&bundle.path));
    (all.into_values().collect(), passed_over)
}

fn read_entry(authored: &Node) -> Checked<BundleEntry> {
    let entry: BundleEntry = match authored.as_map() {
        Some(_) => yaml::from_node(authored)?,
        None => BundleEntry { path: yaml::from_node(authored)?, ..BundleEntry::default() },
    };

    if let Some(namespace) = entry.namespace.as_ref().filter(|namespace| !Form::DnsLabel.admits(&namespace.0)) {
        let problem = invalid(namespace.origin, format!("`{}` cannot be a namespace", namespace.0));
        return Err(problem.with_hint("use at most 63 lower-case letters, digits and `-`").into());
    }
    entry.components.iter().flatten().try_for_each(|path| PathTemplate::new(path, "", &["env"]).map(drop))?;
    Ok(entry)
}

/// The directory's own name. With `{env}`, that is the same for many, so it is what the globs matched.
fn default_name(pattern: &str, path: &str) -> String {
    let (parts, names) = (components(pattern), components(path));
    let is_wild = |part: &str| is_glob(&part.replace("{env}", ""));
    let chosen: Vec<&str> =
        match (parts.iter().position(|part| is_wild(part)), parts.iter().rposition(|part| is_wild(part))) {
            _ if !pattern.contains("{env}") => Vec::from_iter(names.last().copied()),
            (Some(first), Some(last)) => {
                // An invalid environment name, which is reported elsewhere, may fill any number of steps.
                let matched = names.get(first..names.len().saturating_sub(parts.len() - 1 - last)).unwrap_or_default();
                let is_kept =
                    |at: usize| parts.contains(&"**") || parts.get(first + at).is_some_and(|part| is_wild(part));
                matched.iter().enumerate().filter(|(at, _)| is_kept(*at)).map(|(_, name)| *name).collect()
            }
            _ => Vec::from_iter(parts.iter().rfind(|part| !part.contains("{env}") && **part != "overlays").copied()),
        };
    if chosen.is_empty() { "main".to_owned() } else { chosen.join("-") }
}

fn add(all: &mut BTreeMap<(String, String), BundleDirectory>, mut new: BundleDirectory) -> Result<(), Diagnostic> {
    let key = (new.name.to_lowercase(), new.path.clone());
    if let Some(old) = all.remove(&key) {
        if old.is_described && new.is_described && old.origin != new.origin {
            let problem = invalid(new.origin, format!("the bundle `{}` is described twice", new.name));
            return Err(problem.with_note(old.origin, "first here").with_hint("keep one entry, or give each a `name`"));
        }
        let environments = old.environments.clone().zip(new.environments.take()).map(|(old, new)| &old | &new);
        new = BundleDirectory { environments, ..if new.is_described { new } else { old } };
    }
    all.insert(key, new);
    Ok(())
}

/// An error for each two of an environment's bundles, which are in name order, that have the same name.
pub(super) fn clashes<'b>(bundles: impl Iterator<Item = &'b BundleDirectory> + Clone) -> Vec<Diagnostic> {
    let clash = |(first, second): (&BundleDirectory, &BundleDirectory)| {
        let message = format!("the bundles `{}` and `{}` would share one output directory", first.path, second.path);
        invalid(second.origin, message).with_hint("rename one, or write its entry as `{path: ..., name: ...}`")
    };
    let neighbours = bundles.clone().zip(bundles.skip(1));
    neighbours.filter(|(first, second)| first.name.to_lowercase() == second.name.to_lowercase()).map(clash).collect()
}

/// Fills in `{env}` so that the name matches only itself.
pub(super) fn with_environment(pattern: &str, environment: &str) -> String {
    pattern.replace("{env}", &globset::escape(environment))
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
    passed_over: &'a mut BTreeSet<String>,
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
            if here.source().probe(&next)? != Some(EntryKind::Directory) {
                return Ok(());
            }
            if self.project.keeps_out(here.source(), &next, EntryKind::Directory) {
                self.pass_over(here, next, rest);
                return Ok(());
            }
            return self.descend(&here.enter(first), rest);
        }
        let any_depth = first == "**";
        if any_depth {
            self.descend(here, rest)?;
        }
        let matcher = glob(first, self.origin)?;
        for entry in here.entries()?.into_iter().filter(|entry| matcher.is_match(&entry.name)) {
            let next = path::join(here.directory(), &entry.name);
            match entry.kind {
                kind if self.project.keeps_out(here.source(), &next, kind) => self.pass_over(here, next, rest),
                EntryKind::Directory => {
                    self.descend(&here.enter_listed(&entry.name), if any_depth { pattern } else { rest })?
                }
                EntryKind::File if rest.is_empty() && !any_depth && path::is_yaml_or_json(&next) => {
                    let message = "this file is beside the bundles, not in one, so it is not rendered";
                    let stray = Diagnostic::warning(Code::StrayFile, Origin::of_file(&next), message);
                    self.problems.push(stray.with_hint("move it into a bundle's directory"));
                }
                EntryKind::File => {}
            }
        }
        Ok(())
    }

    /// Notes an entry that has another job, if the `rest` of the pattern is empty or names a directory in it.
    fn pass_over(&mut self, here: &Walk, entry: String, rest: &[&str]) {
        let inner = path::join(&entry, &rest.join("/"));
        let hides_a_bundle = rest.is_empty() || matches!(here.source().kind(&inner), Ok(Some(EntryKind::Directory)));
        if hides_a_bundle {
            self.passed_over.insert(entry);
        }
    }
}
