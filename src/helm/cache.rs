//! Files under the user's cache directory. Whatever goes wrong here only costs time.
//!
//! An entry is encrypted with the digest of what it was made from. Only someone who has those inputs, and so
//! could make it anyway, can read it; and a damaged entry fails to open.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use sha2::{Digest, Sha256};

const MAX_BYTES: u64 = 512 << 20;
const NONCE_BYTES: usize = 12;
/// An entry's time is when it was last used, to within this much.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

pub(super) type Key = [u8; 32];

/// The digest of some inputs, each kept apart from the next.
pub(super) fn key<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Key {
    let absorb =
        |digest: Sha256, part: &[u8]| digest.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    parts.into_iter().fold(Sha256::new(), absorb).finalize().into()
}

pub(crate) struct Cache {
    directory: Option<PathBuf>,
    has_grown: AtomicBool,
}

impl Cache {
    /// With no directory, nothing is kept.
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self { directory, has_grown: AtomicBool::new(false) }
    }

    /// The directory that this user's entries belong in.
    pub fn user_directory() -> Option<PathBuf> {
        let absolute = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let below_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(below_home)))?.join("parbake/v1"))
    }

    fn path(&self, key: &Key) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(hex::encode(Sha256::digest(key))))
    }

    pub(super) fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.path(key)?;
        let stored = fs::read(&path).ok()?;
        let (nonce, sealed) = stored.split_first_chunk::<NONCE_BYTES>()?;
        let content = ChaCha20Poly1305::new(key.into()).decrypt(&Nonce::from(*nonce), sealed).ok()?;
        if fs::metadata(&path)
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > USE_RESOLUTION))
        {
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(content)
    }

    pub(super) fn put(&self, key: &Key, content: &[u8]) {
        if self.try_put(key, content).is_none() {
            tracing::debug!("not cached");
        }
    }

    fn try_put(&self, key: &Key, content: &[u8]) -> Option<()> {
        let (directory, path) = (self.directory.as_ref()?, self.path(key)?);
        let nonce = *self::key([&key[..], content]).first_chunk::<NONCE_BYTES>()?;
        let sealed = ChaCha20Poly1305::new(key.into()).encrypt(&Nonce::from(nonce), content).ok()?;
        fs::create_dir_all(directory).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(directory).ok()?;
        file.write_all(&[&nonce[..], &sealed].concat()).ok()?;
        file.persist(path).ok()?;
        self.has_grown.store(true, Ordering::Relaxed);
        Some(())
    }

    /// Deletes the entries that were used longest ago, until the rest fit.
    fn trim(&self, max_bytes: u64) {
        let entries = self.directory.iter().flat_map(fs::read_dir).flatten().flatten();
        let describe =
            |entry: fs::DirEntry| entry.metadata().ok().map(|file| (file.modified().ok(), file.len(), entry.path()));
        let mut entries: Vec<_> = entries.filter_map(describe).collect();
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (_, size, path) in entries {
            total += size;
            if total > max_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if *self.has_grown.get_mut() {
            self.trim(MAX_BYTES);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_what_was_used_last() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(directory.path().to_owned()));
        let (used, idle) = ([1; 32], [2; 32]);
        for (key, hours) in [(used, 9), (idle, 3)] {
            cache.put(&key, &[0; 1000]);
            File::open(cache.path(&key).unwrap())
                .unwrap()
                .set_modified(SystemTime::now() - hours * USE_RESOLUTION)
                .unwrap();
        }
        cache.get(&used).unwrap();
        cache.trim(1500);
        assert_eq!((cache.get(&used).is_some(), cache.get(&idle).is_some()), (true, false));
    }
}
