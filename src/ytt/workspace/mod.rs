//! The files of a program as a tree of directories, some of which are private libraries.

mod compile;
mod layer;
mod library;
mod scope;

use std::sync::OnceLock;

pub(super) use layer::{Layer, Reference};
pub(super) use library::Library;
pub(super) use scope::Scope;

use super::InputFile;
use super::fault::{Fault, Outcome};
use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use compile::Compiled;

/// The directory that holds a directory's libraries.
const PRIVATE: &str = "_ytt_lib";

/// Files and directories are known by their positions. That of a file is its place in the order of the input.
#[derive(Debug)]
pub(super) struct Workspace {
    files: Vec<File>,
    directories: Vec<Directory>,
    reject_duplicate_keys: bool,
}

#[derive(Debug)]
struct File {
    input: InputFile,
    directory: usize,
    /// Read leniently, and read strictly.
    compiled: [OnceLock<Compiled>; 2],
}

#[derive(Debug, Default)]
struct Directory {
    path: String,
    files: Vec<usize>,
    children: Vec<(String, usize)>,
}

/// The options that `library.get` can change for one library.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Settings {
    pub ignore_unknown_comments: bool,
    pub implicit_overrides: bool,
    pub strict: bool,
    pub skip_validation: bool,
}

impl Workspace {
    pub const ROOT: usize = 0;

    pub fn new(inputs: Vec<InputFile>, reject_duplicate_keys: bool) -> Self {
        let mut workspace = Self { files: Vec::new(), directories: vec![Directory::default()], reject_duplicate_keys };
        for input in inputs {
            let names = input.path.rsplit_once('/').into_iter().flat_map(|(directories, _)| directories.split('/'));
            let directory = names.fold(Self::ROOT, |parent, name| workspace.make_directory(parent, name));
            workspace.directories[directory].files.push(workspace.files.len());
            workspace.files.push(File { input, directory, compiled: Default::default() });
        }
        workspace
    }

    fn make_directory(&mut self, parent: usize, name: &str) -> usize {
        self.child(parent, name).unwrap_or_else(|| {
            let (directory, path) = (self.directories.len(), format!("{}{name}/", self.directories[parent].path));
            self.directories[parent].children.push((name.to_owned(), directory));
            self.directories.push(Directory { path, ..Directory::default() });
            directory
        })
    }

    fn child(&self, parent: usize, name: &str) -> Option<usize> {
        self.directories[parent].children.iter().find(|(child, _)| child == name).map(|(_, directory)| *directory)
    }

    pub fn input(&self, file: usize) -> &InputFile {
        &self.files[file].input
    }

    /// The path of a file from a directory above it.
    fn path_from(&self, directory: usize, file: usize) -> &str {
        &self.input(file).path[self.directories[directory].path.len()..]
    }

    /// The files of a directory, and then those below it, private libraries aside.
    pub fn visible_files(&self, directory: usize) -> Vec<usize> {
        let Directory { files, children, .. } = &self.directories[directory];
        let below =
            children.iter().filter(|(name, _)| name != PRIVATE).flat_map(|(_, child)| self.visible_files(*child));
        files.iter().copied().chain(below).collect()
    }

    fn descend(&self, from: usize, path: &str) -> Option<usize> {
        path.split('/').try_fold(from, |parent, name| self.child(parent, name).filter(|_| name != PRIVATE))
    }

    fn find_file(&self, from: usize, path: &str) -> Outcome<usize> {
        let (directory, name) =
            path.rsplit_once('/').map_or((Some(from), path), |(above, name)| (self.descend(from, above), name));
        let mut files = directory.into_iter().flat_map(|directory| &self.directories[directory].files).copied();
        files.find(|file| self.input(*file).name() == name).ok_or_else(|| {
            let hint = if path.starts_with("./") || path.contains("../") {
                "a path goes down from this file's directory, or from the root if it starts with `/`".to_owned()
            } else {
                suggest(path, self.visible_files(from).into_iter().map(|file| self.path_from(from, file)))
            };
            not_found(format!("there is no file `{path}` among the inputs"), hint)
        })
    }

    fn find_library(&self, from: usize, path: &str) -> Outcome<usize> {
        let libraries = self.child(from, PRIVATE);
        libraries.and_then(|libraries| self.descend(libraries, path)).ok_or_else(|| {
            let hint = match libraries {
                Some(libraries) => {
                    suggest(path, self.directories[libraries].children.iter().map(|(name, _)| name.as_str()))
                }
                None => format!("libraries go in a `{PRIVATE}` directory beside the file that uses them"),
            };
            not_found(format!("there is no library `{path}`"), hint)
        })
    }
}

fn not_found(message: String, hint: String) -> Fault {
    Diagnostic::error(Code::MissingModule, Origin::NONE, message).with_hint(hint).into()
}
