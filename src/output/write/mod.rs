//! Applies changes to a directory on disk: all of them, or none.
//!
//! All new text is first written under temporary names, which finds a full disk or a read-only directory before
//! anything has changed. Renames then put it in place, in an order that a kill at any point leaves for the next
//! render to finish. What they replace is kept until the end, so that a later failure can be undone.

mod journal;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustix::fs::{Mode, OFlags};

use self::journal::Journal;
use super::changes::UnitChanges;
use super::leftovers::{STAGED_FILE, temporary};
use super::{Action, Changes, Tree};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::project::INDEX_FILE;

/// A file of the project that changes together with the output, such as parbake.lock.
#[derive(Clone, Copy)]
pub(crate) struct ProjectFile<'a> {
    pub directory: &'a Path,
    pub name: &'a str,
    pub text: &'a str,
}

/// The caller holds the [`Lock`](super::Lock) on `root`, and on the directory of `project_file`.
pub(crate) fn write(
    root: &Path,
    tree: Tree,
    changes: &Changes,
    project_file: Option<ProjectFile>,
) -> Result<(), Diagnostic> {
    let changed = changes.units.iter().filter(|unit| !unit.files.is_empty()).enumerate();
    let mut writers: Vec<_> = changed.map(|(number, unit)| UnitWriter::new(root, number, unit)).collect();
    let mut result = apply(&mut writers, tree, project_file);
    if result.is_err() {
        project_file.iter().for_each(ProjectFile::discard);
        let failures: Vec<_> = writers.par_iter_mut().filter_map(|writer| writer.undo().err()).collect();
        if let Some(error) = failures.first() {
            let note = format!("the output could not be put back as it was ({error}); render again before you commit");
            result = result.map_err(|problem| problem.with_note(Origin::NONE, note));
        }
    }
    writers.par_iter().for_each(UnitWriter::clean_up);
    let mut environments: Vec<_> = writers.iter().map(|writer| &writer.unit.id.environment).collect();
    environments.dedup();
    for environment in environments {
        // This fails, harmlessly, unless the directory is empty.
        let _ = fs::remove_dir(root.join(environment));
    }
    result
}

fn apply<'a>(writers: &mut [UnitWriter<'a>], tree: Tree, project_file: Option<ProjectFile>) -> Result<(), Diagnostic> {
    project_file.iter().try_for_each(ProjectFile::stage)?;
    // All files are written before any is deleted, so an object that moves between two is never absent.
    let steps: [fn(&mut UnitWriter<'a>) -> io::Result<()>; 3] =
        [UnitWriter::stage, UnitWriter::install, UnitWriter::finish];
    for step in steps {
        let failures: Vec<_> = writers
            .par_iter_mut()
            .with_max_len(1)
            .filter_map(|writer| Some((writer.unit, step(writer).err()?)))
            .collect();
        if let Some((unit, error)) = failures.first() {
            return Err(tree.unusable(&unit.id.to_string(), error));
        }
    }
    // It comes last, so it never has to be undone.
    project_file.iter().try_for_each(ProjectFile::install)
}

/// Replaces one file of `directory` atomically. The caller holds the lock on it.
pub(crate) fn replace_file(directory: &Path, name: &str, text: &str) -> Result<(), Diagnostic> {
    let file = ProjectFile { directory, name, text };
    file.stage().and_then(|()| file.install()).inspect_err(|_| file.discard())
}

impl ProjectFile<'_> {
    fn stage(&self) -> Result<(), Diagnostic> {
        self.discard();
        create(&self.directory.join(STAGED_FILE), self.text).map_err(|error| self.failure(&error))
    }

    fn install(&self) -> Result<(), Diagnostic> {
        fs::rename(self.directory.join(STAGED_FILE), self.directory.join(self.name))
            .map_err(|error| self.failure(&error))
    }

    fn discard(&self) {
        let _ = fs::remove_file(self.directory.join(STAGED_FILE));
    }

    fn failure(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::error(
            Code::UnusableOutput,
            Origin::of_file(self.name),
            format!("cannot write `{}`: {error}", self.name),
        )
        .with_hint("this user must be able to write to the project's directory")
    }
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    create_in(rustix::fs::CWD, path, text)
}

/// Never follows a symlink, and never replaces anything.
fn create_in(directory: impl AsFd, path: &Path, text: &str) -> io::Result<()> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    File::from(rustix::fs::openat(directory, path, flags, Mode::from_raw_mode(0o666))?).write_all(text.as_bytes())
}

struct UnitWriter<'a> {
    unit: &'a UnitChanges<'a>,
    directory: PathBuf,
    /// A new unit is written whole into this directory beside its place, which saves a rename for each file.
    staged_directory: PathBuf,
    journal: Journal,
    is_undone: bool,
}

impl<'a> UnitWriter<'a> {
    fn new(root: &Path, number: usize, unit: &'a UnitChanges<'a>) -> Self {
        let environment = root.join(&unit.id.environment);
        let (directory, staged_directory) = (environment.join(&unit.id.bundle), environment.join(temporary(number)));
        Self { unit, directory, staged_directory, journal: Journal::default(), is_undone: false }
    }

    fn staged(&self, tag: impl std::fmt::Display) -> PathBuf {
        self.directory.join(temporary(tag))
    }

    fn stage(&mut self) -> io::Result<()> {
        let unit = self.unit;
        if unit.is_new {
            fs::create_dir_all(&self.staged_directory)?;
            let (directory, files) = (File::open(&self.staged_directory)?, unit.files.par_iter().with_min_len(100));
            return files.try_for_each(|file| create_in(&directory, Path::new(&*file.name), &file.text));
        }
        if unit.files.iter().all(|change| change.action == Action::Delete) {
            // With nothing to write, only a trial shows that the directory may be changed.
            let trial = self.staged("trial");
            return create(&trial, "").and_then(|()| fs::remove_file(&trial));
        }
        if let Some(interim) = &unit.interim_index {
            create(&self.staged("index"), interim)?;
        }
        let mut written = unit.files.iter().enumerate().filter(|(_, change)| change.action != Action::Delete);
        written.try_for_each(|(position, change)| create(&self.staged(position), &change.text))
    }

    fn install(&mut self) -> io::Result<()> {
        let unit = self.unit;
        if unit.is_new {
            return self.journal.rename(self.staged_directory.clone(), self.directory.clone());
        }
        if unit.interim_index.is_some() {
            self.journal.put(self.staged("index"), self.directory.join(INDEX_FILE))?;
        }
        for (position, change) in unit.files.iter().enumerate() {
            if change.action != Action::Delete && change.name != INDEX_FILE {
                self.journal.put(self.staged(position), self.directory.join(&*change.name))?;
            }
        }
        Ok(())
    }

    /// Deletes files first, and only then removes them from the index.
    fn finish(&mut self) -> io::Result<()> {
        let unit = self.unit;
        for (position, change) in unit.files.iter().enumerate().filter(|_| !unit.is_new) {
            if change.action == Action::Delete {
                self.journal.delete(self.directory.join(&*change.name))?;
            } else if change.name == INDEX_FILE {
                self.journal.put(self.staged(position), self.directory.join(INDEX_FILE))?;
            }
        }
        Ok(())
    }

    fn undo(&mut self) -> io::Result<()> {
        self.is_undone = true;
        self.journal.undo()
    }

    /// What cannot be removed here is reported by `check`, and removed by the next render.
    fn clean_up(&self) {
        self.journal.drop_backups();
        match (self.is_undone, self.unit.is_new) {
            (true, true) => _ = fs::remove_dir_all(&self.staged_directory),
            (true, false) => {
                let staged = (0..self.unit.files.len()).map(|position| self.staged(position));
                staged.chain([self.staged("index")]).for_each(|file| _ = fs::remove_file(file));
            }
            // Only the directory of a removed unit is empty, and not if it holds someone else's files.
            (false, false) => _ = fs::remove_dir(&self.directory),
            (false, true) => {}
        }
    }
}
