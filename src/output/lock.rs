//! Keeps two runs from using one directory at once.

use std::fs::{File, TryLockError};
use std::path::Path;

/// An advisory lock on the directory itself: there is no lock file to commit, or to outlive a killed run.
pub(crate) struct Lock {
    _held: Option<File>,
}

impl Lock {
    /// Waits for all other holders.
    pub fn for_writing(directory: &Path) -> Self {
        Self::take(directory, File::try_lock, File::lock)
    }

    /// Waits only for a writer.
    pub fn for_reading(directory: &Path) -> Self {
        Self::take(directory, File::try_lock_shared, File::lock_shared)
    }

    fn take(
        directory: &Path,
        attempt: fn(&File) -> Result<(), TryLockError>,
        wait: fn(&File) -> std::io::Result<()>,
    ) -> Self {
        let locked = File::open(directory).and_then(|file| match attempt(&file) {
            Ok(()) => Ok(file),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                tracing::warn!(directory = %directory.display(), "waiting for another parbake to finish");
                wait(&file).map(|()| file)
            }
        });
        // Some network file systems have no locks; parbake runs unlocked there.
        let held = locked.inspect_err(|error| tracing::info!(directory = %directory.display(), %error, "not locked"));
        Self { _held: held.ok() }
    }
}
