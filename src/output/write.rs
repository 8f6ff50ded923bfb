//! Applies changes to a directory on disk.
//!
//! All new text is first written under temporary names, so a full disk changes nothing. Renames
//! then put it in place, in an order that a kill at any point leaves for the next render to finish.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::changes::UnitChanges;
use super::{Action, Changes, Tree};
use crate::diagnostic::{Diagnostic, Origin};
use crate::project::INDEX_FILE;

/// Flux and Argo CD load hidden files too, so a temporary file's name never ends in `.yaml`.
const TEMPORARY: &str = ".parbake-tmp-";

/// The caller holds the [`Lock`](super::Lock) on `root`, so any temporary file there is a dead run's.
pub(crate) fn write(root: &Path, tree: Tree, changes: &Changes) -> Result<(), Diagnostic> {
    let for_each_unit = |step: fn(&Path, usize, &UnitChanges) -> io::Result<()>| {
        let results: Vec<_> = changes
            .units
            .par_iter()
            .enumerate()
            .map(|(number, unit)| step(&root.join(&unit.id.environment), number, unit))
            .collect();
        let failure = changes.units.iter().zip(results).find_map(|(unit, result)| Some((unit, result.err()?)));
        failure.map_or(Ok(()), |(unit, error)| Err(tree.unusable(&unit.id.to_string(), &error)))
    };
    sweep(root, changes);
    // Every unit gains before any loses, so an object that moves between two is never absent.
    let result = for_each_unit(stage).and_then(|()| for_each_unit(install)).and_then(|()| for_each_unit(finish));
    if result.is_err() {
        sweep(root, changes);
    }
    for unit in &changes.units {
        // Fails, as it should, unless nothing is left there.
        let _ = fs::remove_dir(root.join(&unit.id.environment));
    }
    result
}

/// Replaces one file of `directory` atomically. The caller holds the lock on it.
pub(crate) fn replace_file(directory: &Path, name: &str, text: &str) -> Result<(), Diagnostic> {
    let staged = directory.join(temporary("file"));
    let _ = fs::remove_file(&staged);
    create(&staged, text).and_then(|()| fs::rename(&staged, directory.join(name))).map_err(|error| {
        let _ = fs::remove_file(&staged);
        Diagnostic::error("unusable-output", Origin::of_file(name), format!("cannot write `{name}`: {error}"))
            .with_hint("this user must be able to write to the project's directory")
    })
}

fn sweep(root: &Path, changes: &Changes) {
    let mut directories: Vec<_> = changes.units.iter().map(|unit| root.join(&unit.id.environment)).collect();
    directories.dedup();
    directories.extend(changes.units.iter().filter(|unit| !unit.is_new).map(|unit| root.join(unit.id.to_string())));
    directories.par_iter().for_each(|directory| {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY)) {
            // What cannot be removed makes the next `create` fail, with the cause.
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    });
}

/// Never follows a symlink, and never replaces anything.
fn create(path: &Path, text: &str) -> io::Result<()> {
    OpenOptions::new().write(true).create_new(true).open(path)?.write_all(text.as_bytes())
}

fn temporary(tag: impl std::fmt::Display) -> String {
    format!("{TEMPORARY}{tag}")
}

/// A new unit is written whole beside its place, which saves a rename for each file.
fn stage(environment: &Path, number: usize, unit: &UnitChanges) -> io::Result<()> {
    let directory = environment.join(if unit.is_new { temporary(number) } else { unit.id.bundle.clone() });
    if unit.is_new {
        fs::create_dir_all(&directory)?;
    }
    if let Some(interim) = &unit.interim_index {
        create(&directory.join(temporary("index")), interim)?;
    }
    let mut written = unit.files.iter().enumerate().filter(|(_, change)| change.action != Action::Delete);
    written.try_for_each(|(position, change)| match unit.is_new {
        true => create(&directory.join(&*change.name), &change.text),
        false => create(&directory.join(temporary(position)), &change.text),
    })
}

fn install(environment: &Path, number: usize, unit: &UnitChanges) -> io::Result<()> {
    let directory = environment.join(&unit.id.bundle);
    if unit.is_new {
        return fs::rename(environment.join(temporary(number)), directory);
    }
    if unit.interim_index.is_some() {
        fs::rename(directory.join(temporary("index")), directory.join(INDEX_FILE))?;
    }
    let mut written = unit
        .files
        .iter()
        .enumerate()
        .filter(|(_, change)| change.action != Action::Delete && change.name != INDEX_FILE);
    written.try_for_each(|(position, change)| {
        fs::rename(directory.join(temporary(position)), directory.join(&*change.name))
    })
}

/// Deletes, and only then lets the index forget.
fn finish(environment: &Path, _number: usize, unit: &UnitChanges) -> io::Result<()> {
    let directory = environment.join(&unit.id.bundle);
    for (position, change) in unit.files.iter().enumerate().filter(|_| !unit.is_new) {
        match (change.action, change.name == INDEX_FILE) {
            (Action::Delete, is_index) => {
                fs::remove_file(directory.join(&*change.name))?;
                if is_index {
                    // Stays if it holds someone else's files.
                    let _ = fs::remove_dir(&directory);
                }
            }
            (_, true) => fs::rename(directory.join(temporary(position)), directory.join(INDEX_FILE))?,
            (_, false) => {}
        }
    }
    Ok(())
}
