//! Lists a repository's files as a clone of it would have them.

use crate::diagnostic::Diagnostic;
use crate::generate::adopted::Mount;
use crate::project::INDEX_FILE;
use crate::source::{EntryKind, Source, Walk, path};

pub(super) struct Files<'a> {
    pub mount: Mount<'a>,
    /// The project's output directory, if these are the files being rendered.
    output: Option<&'a str>,
}

impl<'a> Files<'a> {
    pub fn new(mount: Mount<'a>, output: &'a str) -> Self {
        Self { output: mount.tree.pin.is_none().then_some(output), mount }
    }

    pub fn source(&self) -> &dyn Source {
        &self.mount
    }

    /// The files in `directory` and at most `depth` directories below it, relative to it, in the order of a walk.
    ///
    /// The output is left out, or a render would depend on the one before.
    pub fn below(&self, directory: &str, depth: usize) -> Result<Vec<String>, Diagnostic> {
        let mut found = Vec::new();
        if self.source().probe(directory)? == Some(EntryKind::Directory) {
            // Files that Git ignores never reach Argo CD, and are often decrypted secrets.
            let walk = self.output.map(|_| Walk::new(self.mount.tree.source()).enter(directory));
            self.visit(directory, "", depth, walk, &mut found)?;
        }
        Ok(found)
    }

    fn visit(
        &self,
        top: &str,
        relative: &str,
        depth: usize,
        walk: Option<Walk>,
        found: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let directory = path::join(top, relative);
        for entry in self.source().entries(&directory)?.into_iter().filter(|entry| entry.name != ".git") {
            if (entry.kind == EntryKind::Directory && depth == 0)
                || walk.as_ref().map(|walk| walk.is_ignored(&entry)).transpose()? == Some(true)
            {
                continue;
            }
            let inside = path::join(relative, &entry.name);
            if entry.kind == EntryKind::File {
                found.push(inside);
            } else if !self.is_link(&directory, &entry.name) && !self.is_output(&path::join(top, &inside)) {
                self.visit(top, &inside, depth - 1, walk.as_ref().map(|walk| walk.enter_listed(&entry.name)), found)?;
            }
        }
        Ok(())
    }

    fn is_link(&self, directory: &str, name: &str) -> bool {
        let real = |place: &str| self.source().real_path(place).ok();
        real(directory).map(|parent| path::join(&parent, name)) != real(&path::join(directory, name))
    }

    fn is_output(&self, directory: &str) -> bool {
        let is_unit = || matches!(self.source().kind(&path::join(directory, INDEX_FILE)), Ok(Some(_)));
        self.output.is_some_and(|output| output == directory || is_unit())
    }

    /// Whether the output lies in `directory`.
    pub fn holds_output(&self, directory: &str) -> bool {
        self.output.is_some_and(|output| output != directory && path::below(directory, output).is_some())
    }
}
