//! The files of a repository, under the paths by which messages name them.

use std::io;

use crate::diagnostic::{Code, Diagnostic, Origin, closest};
use crate::fetch::Tree;
use crate::go;
use crate::project::Tool;
use crate::source::{Entry, EntryKind, Source, path};

pub(in crate::generate) struct Mount<'a> {
    pub tree: Tree<'a>,
    /// What origins call the top of the tree's source.
    top: String,
}

impl<'a> Mount<'a> {
    pub fn new(tree: Tree<'a>) -> Self {
        Self { top: tree.place(""), tree }
    }

    /// For a path that is written from the top of the repository.
    pub fn path(&self, written: &str, origin: Origin) -> Result<String, Diagnostic> {
        Ok(self.tree.place(&self.tree.path(written, origin)?))
    }

    /// The path in the tree's source.
    pub fn inside<'p>(&self, place: &'p str) -> io::Result<&'p str> {
        path::below(&self.top, place).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Source for Mount<'_> {
    fn kind(&self, place: &str) -> io::Result<Option<EntryKind>> {
        self.inside(place).map_or(Ok(None), |inside| self.tree.source().kind(inside))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Entry>> {
        self.tree.source().list(self.inside(directory)?)
    }

    fn real_path(&self, place: &str) -> io::Result<String> {
        Ok(self.tree.place(&self.tree.source().real_path(self.inside(place)?)?))
    }

    fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        self.tree.source().read(self.inside(file)?)
    }
}

pub(in crate::generate) fn no_directory(source: &dyn Source, directory: &str, origin: Origin) -> Diagnostic {
    let (mut parent, mut name) = path::split(directory);
    while !parent.is_empty() && !matches!(source.kind(parent), Ok(Some(_))) {
        (parent, name) = path::split(parent);
    }
    let entries = source.entries(parent).unwrap_or_default();
    let directories =
        entries.iter().filter(|entry| entry.kind == EntryKind::Directory).map(|entry| entry.name.as_str());
    let hint = match closest(name, directories) {
        Some(near) => format!("did you mean `{}`?", path::join(parent, near)),
        None => "the path starts at the top of the repository, and must be a directory".to_owned(),
    };
    Diagnostic::error(Code::MissingFile, origin, format!("the directory `{directory}` does not exist")).with_hint(hint)
}

/// For a file that the tool passes over, if it would read it with its extension in lower case.
pub(in crate::generate) fn wrong_case_warning(tool: Tool, file: &str, extensions: &[&str]) -> Option<Diagnostic> {
    let written = go::path::extension(file);
    let wanted = extensions.iter().find(|wanted| written.eq_ignore_ascii_case(wanted) && written != **wanted)?;
    let message = format!("{} does not read a file that ends in `{written}`, so this is not rendered", tool.name());
    Some(
        Diagnostic::warning(Code::UnusedFile, Origin::of_file(file), message)
            .with_hint(format!("end its name in `{wanted}`")),
    )
}
