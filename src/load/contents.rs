//! What a bundle, or the facts, hold in one environment.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::unused::Usage;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::project::Project;
use crate::resource::{Resource, read_resources, secret};
use crate::yaml::{Exposure, Node};

#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub resources: Vec<Resource>,
    pub problems: Vec<Diagnostic>,
    pub usage: Usage,
}

impl Contents {
    /// Whether some of its resources may be missing.
    pub fn is_broken(&self) -> bool {
        self.problems.iter().any(Diagnostic::is_error)
    }

    pub(super) fn add(&mut self, documents: Vec<Node>, bundle: &str) {
        for mut resource in read_resources(documents, Some(bundle), &mut self.problems) {
            resource.mark_secrets();
            self.resources.push(resource);
        }
    }

    /// Adds the documents of a SOPS file, whose `text` is what will be written.
    pub(super) fn add_encrypted(&mut self, documents: Vec<Node>, text: &str, bundle: &str) {
        let is_plaintext =
            |document: &Node, field: &[&str]| document.str_at(field).is_some_and(|text| !text.starts_with("ENC["));
        let fields = [&["apiVersion"][..], &["kind"], &["metadata", "name"]];
        if let Some(opaque) =
            documents.iter().find(|document| !fields.iter().all(|field| is_plaintext(document, field)))
        {
            let message = "a SOPS file must state `apiVersion`, `kind` and `metadata.name` in plain text";
            let problem = Diagnostic::error(Code::InvalidSops, opaque.origin, message);
            return self.problems.push(problem.with_hint("encrypt it with `--encrypted-regex '^(data|stringData)$'`"));
        }
        let text: Arc<str> = text.into();
        for mut resource in read_resources(documents, Some(bundle), &mut self.problems) {
            secret::mark_values(&mut resource.node, &resource.identity, |_| Exposure::RuntimeOnly);
            secret::mark_ciphertexts(&mut resource.node);
            self.resources.push(Resource { sops_file: Some(text.clone()), ..resource });
        }
    }

    /// Notes the `valuesFiles` of its releases as used, and returns them, except any that holds a release.
    pub(super) fn claim_chart_values(&mut self, project: &Project) -> FxHashSet<String> {
        let environments = project.environments.iter().map(|environment| environment.name.as_str());
        let mut files: FxHashSet<String> = self.usage.chart_values_files(environments).collect();
        if files.is_empty() {
            return files;
        }
        for release in self.resources.iter().filter(|resource| resource.is_release()) {
            files.remove(release.origin().file_name().unwrap_or_default());
        }
        files.iter().for_each(|file| self.usage.add_shared_values(file.clone(), Vec::new()));
        files
    }

    /// Takes back the resources and problems that came from `files`.
    pub(super) fn forget(&mut self, files: &FxHashSet<String>) {
        let is_kept = |origin: Origin| origin.file_name().is_none_or(|file| !files.contains(file));
        self.resources.retain(|resource| is_kept(resource.origin()));
        self.problems.retain(|problem| is_kept(problem.origin()));
    }

    pub(super) fn keep<T>(&mut self, result: Result<T, impl Into<Vec<Diagnostic>>>) -> Option<T> {
        result.map_err(|problems| self.problems.extend(problems.into())).ok()
    }
}
