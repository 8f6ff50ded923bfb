//! Writes the project file for a Flux or Argo CD repository that has none yet.

mod argocd;
mod flux;

use std::collections::BTreeSet;

use crate::diagnostic::Diagnostic;
use crate::source::{Source, Walk, path};
use crate::yaml::{self, Dialect, Node};

/// What one tool's objects say of the repository.
#[derive(Default)]
struct Layout {
    /// The paths that the tool starts at. Each is an environment.
    roots: BTreeSet<String>,
    /// The branches of this repository that it follows.
    branches: BTreeSet<String>,
    /// The address by which its objects name this repository.
    address: Option<String>,
}

/// The text of its parbake.yaml, if it is one. A file that does not parse is left for the render to report.
pub(crate) fn project_for(source: &dyn Source) -> Result<Option<String>, Diagnostic> {
    let source = source.unchecked().unwrap_or(source);
    let mut files = Walk::new(source).files(&|_, _| false)?;
    files.retain(|file| path::has_extension(file, &["yaml", "yml"]));
    let flux = flux::layout(source, &files);
    // Flux may be what installs Argo CD, so it comes first.
    let (tool, layout) =
        if flux.roots.is_empty() { ("argocd", argocd::layout(source, &files)) } else { ("flux", flux) };
    Ok((!layout.roots.is_empty()).then(|| layout.to_project(tool)))
}

/// The documents of a file that holds any of `words`.
fn documents_with(source: &dyn Source, file: &str, words: &[&str]) -> Vec<Node> {
    let content = source.read(file).unwrap_or_default();
    let is_wanted = words.iter().any(|word| memchr::memmem::find(&content, word.as_bytes()).is_some());
    is_wanted.then(|| yaml::parse_file(file, &content).ok()).flatten().unwrap_or_default()
}

impl Layout {
    fn to_project(&self, tool: &str) -> String {
        let stem = |root: &'_ str| root.trim_end_matches(".yaml").trim_end_matches(".yml").to_owned();
        let last = |root: &str| path::split(&stem(root)).1.to_lowercase();
        let environment = |root: &String| {
            let is_shared = self.roots.iter().any(|other| other != root && last(other) == last(root));
            let (name, root) = match () {
                () if root.is_empty() => ("default".to_owned(), "."),
                () if is_shared => (stem(root).replace('/', "-"), root.as_str()),
                () => (path::split(&stem(root)).1.to_owned(), root.as_str()),
            };
            Node::map([("name", name.into()), (tool, root.into())])
        };
        let mut project = Node::map([("apiVersion", super::API_VERSION.into()), ("kind", "Project".into())]);
        if let (1, Some(branch)) = (self.branches.len(), self.branches.first())
            && !matches!(&**branch, "main" | "master")
        {
            project.set_at(&["sourceBranch"], branch.as_str().into());
        }
        if let Some(address) = &self.address {
            project.set_at(
                &["sources"],
                Node::list([Node::map([("url", address.as_str().into()), ("path", ".".into())])]),
            );
        }
        project.set_at(&["defaults", "helm"], 4.into());
        project.set_at(&["environments"], Node::list(self.roots.iter().map(environment)));
        yaml::to_string(&project, Dialect::Manifest)
    }
}
