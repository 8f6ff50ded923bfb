//! A bundle's ytt program, together with an environment's `libraries`.

use std::sync::OnceLock;

use super::inputs::Inputs;
use super::program::BundleProgram;
use super::vocabulary::Vocabulary;
use crate::diagnostic::{Checked, Code, Diagnostic, FileName};
use crate::project::PathTemplate;
use crate::source::{EntryKind, Walk, path};
use crate::ytt::InputFile;

pub(super) struct Templates {
    pub program: BundleProgram,
    files: Vec<InputFile>,
    /// The names in the files' code. Only values and params need those.
    vocabulary: OnceLock<Vocabulary>,
}

impl Templates {
    pub fn new(inputs: Inputs, own: &[InputFile], libraries: &[PathTemplate]) -> Checked<Self> {
        let mut files = own.to_vec();
        for library in libraries {
            if inputs.source.probe(&library.path)? != Some(EntryKind::Directory) {
                if let Some(problem) = library.absent(&library.path) {
                    return Err(problem.into());
                }
                continue;
            }
            let name = path::split(&library.path).1;
            let place = format!("_ytt_lib/{name}");
            if let Some(other) = files.iter().find(|file| path::below(&place, &file.path).is_some()) {
                let message = format!("there are two libraries named `{name}`; `{}` is in the other", other.shown_as);
                return Err(Diagnostic::error(Code::InvalidProject, library.origin, message)
                    .with_hint("rename one of the directories")
                    .into());
            }
            for file in Walk::new(inputs.source).resume(&library.path, false).files(&|_, _| false)? {
                let inside = path::join(&place, path::below(&library.path, &file).unwrap_or(&file));
                files.push(InputFile::new(inside, FileName::new(&file), inputs.source.load(&file)?.into()));
            }
        }
        Ok(Self { program: BundleProgram::new(files.clone(), inputs.limits), files, vocabulary: OnceLock::new() })
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| Vocabulary::of(&self.files))
    }
}
