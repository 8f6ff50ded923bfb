//! Changes to one directory that can be taken back.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::output::leftovers::temporary;

#[derive(Default)]
pub(super) struct Journal {
    /// The renames that reverse what was done, as `(from, to)`, oldest first.
    reversals: Vec<(PathBuf, PathBuf)>,
    backups: Vec<PathBuf>,
}

impl Journal {
    /// Renames to a place that is free.
    pub fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to)?;
        self.reversals.push((to, from));
        Ok(())
    }

    /// Renames `staged` to `target`, which is at no time absent if it existed.
    pub fn put(&mut self, staged: PathBuf, target: PathBuf) -> io::Result<()> {
        let backup = self.next_backup(&target);
        match fs::hard_link(&target, &backup) {
            Ok(()) => {}
            Err(error) => match fs::symlink_metadata(&target) {
                Err(absent) if absent.kind() == io::ErrorKind::NotFound => return self.rename(staged, target),
                // Some file systems have no hard links, and Linux allows none to another user's file.
                Ok(metadata) if metadata.is_file() => _ = fs::copy(&target, &backup)?,
                _ => return Err(error),
            },
        }
        fs::rename(staged, &target)?;
        self.reversals.push((backup, target));
        Ok(())
    }

    pub fn delete(&mut self, file: PathBuf) -> io::Result<()> {
        let backup = self.next_backup(&file);
        self.rename(file, backup)
    }

    /// Goes back through the same states, so a kill or a failure on the way leaves one that a render can repair.
    pub fn undo(&mut self) -> io::Result<()> {
        self.reversals.drain(..).rev().try_for_each(|(from, to)| fs::rename(from, to))
    }

    pub fn drop_backups(&self) {
        self.backups.iter().for_each(|backup| _ = fs::remove_file(backup));
    }

    fn next_backup(&mut self, file: &Path) -> PathBuf {
        let backup = file.with_file_name(temporary(format_args!("old-{}", self.backups.len())));
        self.backups.push(backup.clone());
        backup
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoing_restores_what_was_replaced_deleted_or_created() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name: &str| scratch.path().join(name);
        let names = ["replaced", "deleted", "one", "two", "three"];
        names.iter().for_each(|name| fs::write(at(name), name).unwrap());
        let mut journal = Journal::default();
        journal.put(at("one"), at("replaced")).unwrap();
        journal.put(at("two"), at("replaced")).unwrap();
        journal.put(at("three"), at("created")).unwrap();
        journal.delete(at("deleted")).unwrap();
        assert!(journal.put(at("absent"), at("replaced")).is_err());
        assert_eq!(fs::read_to_string(at("replaced")).unwrap(), "two");

        journal.undo().unwrap();
        journal.drop_backups();
        for name in ["replaced", "deleted", "three"] {
            assert_eq!(fs::read_to_string(at(name)).unwrap(), name);
        }
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 3);
    }
}
