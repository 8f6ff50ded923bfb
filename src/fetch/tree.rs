//! The files of a repository, an artifact or a chart, wherever they were found.

use std::sync::Arc;

use super::pin::Pin;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::source::{Source, path};

/// The files of a repository or an artifact. [`Tree::path`] leads from its top into [`Tree::source`].
#[derive(Clone)]
pub(crate) struct Tree<'a> {
    pub(super) files: Files<'a>,
    /// Where its top is in the source.
    pub(super) root: String,
    /// Where the source is in it, if the project is only a directory of its repository.
    pub(super) prefix: String,
    /// Its commit or digest. The files being rendered have none.
    pub pin: Option<Pin>,
}

#[derive(Clone)]
pub(super) enum Files<'a> {
    Rendered(&'a dyn Source),
    /// With what diagnostics call its top.
    Fetched(Arc<dyn Source + Send>, String),
}

impl<'a> Tree<'a> {
    /// The files being rendered, from the project's root.
    pub fn of_project(files: &'a dyn Source) -> Self {
        Self { files: Files::Rendered(files), root: String::new(), prefix: String::new(), pin: None }
    }

    pub(super) fn fetched(files: Arc<dyn Source + Send>, address: &str, pin: Pin) -> Self {
        let name = format!("{address}@{:.12}", pin.id.trim_start_matches("sha256:"));
        Self { files: Files::Fetched(files, name), root: String::new(), prefix: String::new(), pin: Some(pin) }
    }

    pub fn source(&self) -> &dyn Source {
        match &self.files {
            Files::Rendered(files) => *files,
            Files::Fetched(files, _) => &**files,
        }
    }

    /// The path in [`Tree::source`] of one that is written from the top of the repository.
    pub fn path(&self, written: &str, origin: Origin) -> Result<String, Diagnostic> {
        let outside = |what: &str, hint: &str| {
            Diagnostic::error(Code::OutsideProject, origin, format!("`{written}` is outside the {what}"))
                .with_hint(hint)
        };
        let whole = path::normalize(written.trim_start_matches('/'))
            .ok_or_else(|| outside("repository", "give a path from its top that stays inside it"))?;
        let inside = path::below(&self.prefix, &whole)
            .ok_or_else(|| outside("project", "move parbake.yaml up to a directory that holds it"))?;
        Ok(path::join(&self.root, inside))
    }

    /// The reverse of [`Tree::path`]. `None` for a path above its top.
    pub fn path_from_top(&self, inside: &str) -> Option<String> {
        path::below(&self.root, inside).map(|below| path::join(&self.prefix, below))
    }

    /// Equal for trees that have the same files at the same paths.
    pub fn key(&self) -> String {
        format!("{}\n{}", self.place(&self.root), self.prefix)
    }

    /// What diagnostics and origins call a path of [`Tree::source`]. It is distinct for each commit or digest.
    pub fn place(&self, path: &str) -> String {
        match &self.files {
            Files::Rendered(_) => path.to_owned(),
            Files::Fetched(_, name) => path::join(name, path),
        }
    }

    /// For a problem from reading [`Tree::source`], whose place would pass for a file of the project.
    pub fn renamed(&self, mut problem: Diagnostic) -> Diagnostic {
        problem.0.origin.file = problem.origin().file_name().map(|file| self.place(file).as_str().into());
        problem
    }
}
