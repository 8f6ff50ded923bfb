//! The Git generator: one set of parameters for each directory, or for each object in some files.

use std::collections::BTreeSet;

use super::functions::normalize;
use super::generators::{Context, invalid};
use super::params::Params;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::generate::adopted::{Expandable, Mount, flag, origin_of};
use crate::generate::argocd::files::Files;
use crate::generate::argocd::glob::{Stars, matcher, split_glob};
use crate::generate::argocd::{items, source, text};
use crate::go;
use crate::helm;
use crate::source::path;
use crate::yaml::Node;

const NEW_GLOBBING: &str = "applicationsetcontroller.enable.new.git.file.globbing";

impl Context<'_, '_> {
    pub fn git(&self, spec: &Node) -> Expandable<Vec<Params>> {
        let tree = source::repository(self.argo.charts.settings.sources, spec, "revision")?;
        let (files, mut all) = (Files::new(Mount::new(tree), self.argo.output), Vec::new());
        match (items(spec, "directories"), items(spec, "files")) {
            ([], []) => {
                return Err(invalid(spec.origin, "this generator has neither `directories` nor `files`", "add one"));
            }
            ([], entries) => {
                for file in self.chosen(entries, |pattern, origin| self.files_matching(&files, pattern, origin))? {
                    let place = files.mount.path(&file, spec.origin)?;
                    let content = helm::parse_values(&place, &files.source().load(&place)?, false)?;
                    for object in content.as_list().unwrap_or(std::slice::from_ref(&content)) {
                        if object.as_map().is_none() && !object.is_null() {
                            let problem =
                                Diagnostic::error(Code::InvalidValues, object.origin, "parameters must be a map");
                            return Err(problem
                                .with_hint("the file holds one map, or a list of them")
                                .without_excerpt()
                                .into());
                        }
                        let own = self.in_syntax(if object.is_null() {
                            Params::default()
                        } else {
                            Params::new(object.clone())
                        });
                        all.push(self.with_path(spec, own, &go::path::dir(&file), Some(go::path::base(&file)))?);
                    }
                }
            }
            (entries, _) => {
                for directory in
                    self.chosen(entries, |pattern, origin| directories_matching(&files, pattern, origin))?
                {
                    all.push(self.with_path(spec, Params::default(), &directory, None)?);
                }
            }
        }
        Ok(all)
    }

    /// The paths that an entry matches and none excludes, sorted.
    fn chosen(
        &self,
        entries: &[Node],
        find: impl Fn(&str, Origin) -> Expandable<Vec<String>>,
    ) -> Expandable<Vec<String>> {
        let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
        for entry in entries {
            let (pattern, origin) = (text(entry, &["path"]).unwrap_or("."), origin_of(entry, "path"));
            let found = find(pattern, origin)?;
            if found.is_empty() && !flag(entry, &["exclude"]) {
                let warning = Diagnostic::warning(Code::UnusedPattern, origin, format!("`{pattern}` matches nothing"));
                self.made
                    .borrow_mut()
                    .warnings
                    .push(warning.with_hint("it starts at the top of the repository, without `./`"));
            }
            if flag(entry, &["exclude"]) { &mut excluded } else { &mut included }.extend(found);
        }
        Ok(included.difference(&excluded).cloned().collect())
    }

    /// By default Argo CD asks `git ls-files`, whose `*` crosses slashes, and for which a directory means its files.
    fn files_matching(&self, files: &Files, pattern: &str, origin: Origin) -> Expandable<Vec<String>> {
        let settings = self.catalog.named("ConfigMap", "argocd-cmd-params-cm", None);
        let is_new =
            settings.iter().any(|id| self.catalog.resource(*id).node.str_at(&["data", NEW_GLOBBING]) == Some("true"));
        let pattern = path::normalize(pattern).unwrap_or_else(|| pattern.to_owned());
        let is_match = match is_new {
            true => matcher(&pattern, Stars::Double),
            false => matcher(&pattern.replace('{', "\\{").replace('}', "\\}"), Stars::Greedy),
        };
        let mut found = files_from(files, split_glob(&pattern).0, origin)?;
        found.retain(|file| is_match(file) || (!is_new && path::below(&pattern, file).is_some()));
        Ok(found)
    }

    /// Adds the parameters of a path, and then the generator's `values`.
    fn with_path(&self, spec: &Node, mut params: Params, directory: &str, file: Option<&str>) -> Expandable<Params> {
        let (name, node) = (go::path::base(directory), |text: &str| Node::new(text, spec.origin));
        let mut parts = vec![("basename", node(name)), ("basenameNormalized", node(&normalize(name)))];
        parts.extend(
            file.into_iter()
                .flat_map(|file| [("filename", node(file)), ("filenameNormalized", node(&normalize(file)))]),
        );
        let prefix = text(spec, &["pathParamPrefix"]);
        if self.templates.is_go {
            parts.extend([("path", node(directory)), ("segments", Node::list(directory.split('/').map(node)))]);
            match prefix {
                Some(prefix) => params.set(prefix, Node::map([("path", Node::map(parts))])),
                None => params.set("path", Node::map(parts)),
            }
        } else {
            let key = prefix.map_or("path".to_owned(), |prefix| format!("{prefix}.path"));
            params.set(&key, node(directory));
            parts.into_iter().for_each(|(part, value)| params.set(&format!("{key}.{part}"), value));
            directory
                .split('/')
                .enumerate()
                .for_each(|(at, segment)| params.set(&format!("{key}[{at}]"), node(segment)));
        }
        self.with_values(spec, params)
    }
}

/// All files below a directory, from the top of the repository.
fn files_from(files: &Files, directory: &str, origin: Origin) -> Expandable<Vec<String>> {
    let found = files.below(&files.mount.path(directory, origin)?, usize::MAX)?;
    Ok(found.iter().map(|file| path::join(directory, file)).collect())
}

/// Git has a directory only for the files in it. Argo CD passes over hidden ones.
fn directories_matching(files: &Files, pattern: &str, origin: Origin) -> Expandable<Vec<String>> {
    let (Some(compiled), start) = (go::path::Pattern::new(pattern), split_glob(pattern).0) else {
        return Ok(Vec::new());
    };
    if path::normalize(start).as_deref() != Some(start) {
        return Ok(Vec::new());
    }
    let (all, depth) = (files_from(files, start, origin)?, pattern.matches('/').count());
    let directories = all.iter().filter_map(|file| Some(&file[..file.match_indices('/').nth(depth)?.0]));
    let is_match =
        |directory: &&str| compiled.matches(directory) && !directory.split('/').any(|name| name.starts_with('.'));
    Ok(directories.collect::<BTreeSet<_>>().into_iter().filter(is_match).map(str::to_owned).collect())
}
