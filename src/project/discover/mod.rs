//! Writes the project file for a Flux or Argo CD repository that has none yet.

mod argocd;
mod flux;

use std::collections::BTreeSet;

use crate::diagnostic::Diagnostic;
use crate::resource::names::OWN_API_VERSION;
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
    /// One for each path from which the tool would apply a parbake.yaml at the top.
    warnings: Vec<Diagnostic>,
}

pub(crate) struct Proposal {
    /// Of parbake.yaml.
    pub text: String,
    /// What that file would do to the repository's deployments.
    pub warnings: Vec<Diagnostic>,
}

/// Its parbake.yaml, if it is one. A file that does not parse is left for the render to report.
pub(crate) fn project_for(source: &dyn Source) -> Result<Option<Proposal>, Diagnostic> {
    let source = source.unchecked().unwrap_or(source);
    let mut files = Walk::new(source).files(&|_, _| false)?;
    files.retain(|file| path::has_extension(file, &["yaml", "yml"]));
    let flux = flux::layout(source, &files);
    // Flux may be what installs Argo CD, so it comes first.
    let (tool, layout) =
        if flux.roots.is_empty() { ("argocd", argocd::layout(source, &files)) } else { ("flux", flux) };
    Ok((!layout.roots.is_empty()).then(|| Proposal { text: layout.to_project(tool), warnings: layout.warnings }))
}

/// Empty if it cannot be read.
fn text_of(source: &dyn Source, file: &str) -> String {
    yaml::decode_text(file.into(), &source.read(file).unwrap_or_default()).unwrap_or_default().into_owned()
}

/// The documents of a file that holds any of `words`.
fn documents_with(source: &dyn Source, file: &str, words: &[&str]) -> Vec<Node> {
    let text = text_of(source, file);
    let is_wanted = words.iter().any(|word| text.contains(word));
    is_wanted.then(|| yaml::parse_file(file, text.as_bytes()).ok()).flatten().unwrap_or_default()
}

impl Layout {
    fn to_project(&self, tool: &str) -> String {
        let stem = |root: &'_ str| root.trim_end_matches(".yaml").trim_end_matches(".yml").to_owned();
        let last = |root: &str| path::split(&stem(root)).1.to_lowercase();
        let environment = |root: &String| {
            let is_shared = self.roots.iter().any(|other| other != root && last(other) == last(root));
            let (name, root) = if root.is_empty() {
                ("default".to_owned(), ".")
            } else if is_shared {
                (stem(root).replace('/', "-"), root.as_str())
            } else {
                (path::split(&stem(root)).1.to_owned(), root.as_str())
            };
            Node::map([("name", name.into()), (tool, root.into())])
        };
        let mut project = Node::map([("apiVersion", OWN_API_VERSION.into()), ("kind", "Project".into())]);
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
