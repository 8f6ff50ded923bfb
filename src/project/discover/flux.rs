//! Finds the clusters of a Flux repository that has no project file yet.

use std::collections::BTreeSet;

use memchr::memmem;

use crate::diagnostic::Diagnostic;
use crate::resource::identity_of;
use crate::source::{EntryKind, Source, Walk, path};
use crate::yaml::{self, Dialect, Node};

const FLUX_SYSTEM: &str = "flux-system";

#[derive(Default)]
struct Findings {
    /// The paths that Flux is told to start at.
    roots: BTreeSet<String>,
    branches: BTreeSet<String>,
    /// The directories that hold a Kustomization, and those that one builds.
    holders: BTreeSet<String>,
    built: BTreeSet<String>,
}

/// The text of its parbake.yaml, if it is one. A file that does not parse is left for the render to report.
pub(crate) fn project_for_flux(source: &dyn Source) -> Result<Option<String>, Diagnostic> {
    let (source, mut found) = (source.unchecked().unwrap_or(source), Findings::default());
    for file in
        Walk::new(source).files(&|_, _| false)?.iter().filter(|file| path::has_extension(file, &["yaml", "yml"]))
    {
        let (directory, name) = path::split(file);
        if name == "gotk-sync.yaml" && path::split(directory).1 == FLUX_SYSTEM {
            found.roots.insert(path::split(directory).0.to_owned());
        }
        let content = source.read(file).unwrap_or_default();
        if ["fluxcd.", "sync:"].iter().any(|word| memmem::find(&content, word.as_bytes()).is_some()) {
            yaml::parse_file(file.as_str(), &content)
                .iter()
                .flatten()
                .for_each(|document| found.add(directory, document));
        }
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
    Ok((!found.roots.is_empty()).then(|| found.to_project()))
}

impl Findings {
    fn add(&mut self, directory: &str, document: &Node) {
        let identity = identity_of(document);
        let path_at =
            |node: Option<&Node>| path::normalize(node?.str_at(&["path"]).unwrap_or_default().trim_start_matches('/'));
        if identity.is("kustomize.toolkit.fluxcd.io", "Kustomization") {
            let built = path_at(document.get("spec"));
            match built
                .as_ref()
                .is_some_and(|built| identity.name == FLUX_SYSTEM || path::below(built, directory).is_some())
            {
                true => self.roots.extend(built),
                false => self.built.extend(built),
            }
            self.holders.insert(directory.to_owned());
        } else if identity.is("source.toolkit.fluxcd.io", "GitRepository") && identity.name == FLUX_SYSTEM {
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

    fn to_project(&self) -> String {
        let environment = |root: &String| {
            let last = path::split(root).1;
            let is_shared =
                self.roots.iter().any(|other| other != root && path::split(other).1.eq_ignore_ascii_case(last));
            let (name, root) = match () {
                () if root.is_empty() => ("default".to_owned(), "."),
                () if is_shared => (root.replace('/', "-"), root.as_str()),
                () => (last.to_owned(), root.as_str()),
            };
            Node::map([("name", name.into()), ("flux", root.into())])
        };
        let mut project = Node::map([("apiVersion", super::API_VERSION.into()), ("kind", "Project".into())]);
        if let (1, Some(branch)) = (self.branches.len(), self.branches.first())
            && !matches!(&**branch, "main" | "master")
        {
            project.set_at(&["sourceBranch"], branch.as_str().into());
        }
        project.set_at(&["defaults", "helm"], 4.into());
        project.set_at(&["environments"], Node::list(self.roots.iter().map(environment)));
        yaml::to_string(&project, Dialect::Manifest)
    }
}
