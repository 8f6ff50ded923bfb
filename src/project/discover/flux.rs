//! Finds the clusters of a Flux repository.

use std::collections::BTreeSet;

use ignore::gitignore::GitignoreBuilder;

use super::{Layout, documents_with};
use crate::diagnostic::Origin;
use crate::project::{FILE_NAMES, Tool, has_kustomization, own_files_warning};
use crate::resource::identity_of;
use crate::resource::names::{FLUX_KUSTOMIZE_GROUP, FLUX_SOURCE_GROUP, FLUX_SYSTEM};
use crate::source::{EntryKind, Source, path};
use crate::yaml::Node;

#[derive(Default)]
struct Findings {
    /// The paths that Flux is told to start at.
    roots: BTreeSet<String>,
    branches: BTreeSet<String>,
    /// The directories that hold a Kustomization, and those that one builds.
    holders: BTreeSet<String>,
    built: BTreeSet<String>,
    /// Where the top of the repository is first named as a path.
    top: Option<Origin>,
}

pub(super) fn layout(source: &dyn Source, files: &[String]) -> Layout {
    let mut found = Findings::default();
    for file in files {
        let (directory, name) = path::split(file);
        if name == "gotk-sync.yaml" && path::split(directory).1 == FLUX_SYSTEM {
            found.roots.insert(path::split(directory).0.to_owned());
        }
        documents_with(source, file, &["fluxcd.", "sync:"]).iter().for_each(|document| found.add(directory, document));
    }
    found.roots.retain(|root| matches!(source.kind(root), Ok(Some(EntryKind::Directory))));
    if found.roots.is_empty() {
        let is_below =
            |directory: &String, all: &BTreeSet<String>| all.iter().any(|top| path::below(top, directory).is_some());
        for directory in found.holders.iter().filter(|directory| !is_below(directory, &found.built)) {
            if !is_below(directory, &found.roots) {
                found.roots.insert(directory.clone());
            }
        }
    }
    // With a kustomization, Flux applies only the files that it lists.
    let applies_project = found.roots.contains("") && !has_kustomization(source, "") && !ignores_project(source);
    let warning =
        applies_project.then(|| own_files_warning(Tool::Flux, found.top.unwrap_or(Origin::of_file(FILE_NAMES[0]))));
    Layout { roots: found.roots, branches: found.branches, address: None, warnings: Vec::from_iter(warning) }
}

/// Flux does not decode .sourceignore, so neither does this.
fn ignores_project(source: &dyn Source) -> bool {
    let (content, mut patterns) = (source.read(".sourceignore").unwrap_or_default(), GitignoreBuilder::new("."));
    String::from_utf8_lossy(&content).lines().for_each(|line| _ = patterns.add_line(None, line));
    patterns.build().is_ok_and(|patterns| patterns.matched(FILE_NAMES[0], false).is_ignore())
}

impl Findings {
    fn add(&mut self, directory: &str, document: &Node) {
        let identity = identity_of(document);
        let path_at =
            |node: Option<&Node>| path::normalize(node?.str_at(&["path"]).unwrap_or_default().trim_start_matches('/'));
        if identity.is(FLUX_KUSTOMIZE_GROUP, "Kustomization") {
            let built = path_at(document.get("spec"));
            if built.as_deref() == Some("") {
                self.top.get_or_insert(document.at(&["spec", "path"]).unwrap_or(document).origin);
            }
            match built
                .as_ref()
                .is_some_and(|built| identity.name == FLUX_SYSTEM || path::below(built, directory).is_some())
            {
                true => self.roots.extend(built),
                false => self.built.extend(built),
            }
            self.holders.insert(directory.to_owned());
        } else if identity.is(FLUX_SOURCE_GROUP, "GitRepository") && identity.name == FLUX_SYSTEM {
            self.branches.extend(document.str_at(&["spec", "ref", "branch"]).map(str::to_owned));
        }
        // The Flux Operator takes it from a FluxInstance, or from the values of the chart that makes one.
        let of_instance = document.at(&["spec", "sync"]).filter(|_| identity.kind == "FluxInstance");
        let sync =
            of_instance.or(document.at(&["spec", "values", "instance", "sync"])).or(document.at(&["instance", "sync"]));
        self.roots.extend(path_at(sync));
        let branch = sync.and_then(|sync| sync.str_at(&["ref"])?.strip_prefix("refs/heads/"));
        self.branches.extend(branch.map(str::to_owned));
    }
}
