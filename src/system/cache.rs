//! Files under a cache directory. Whatever goes wrong here only costs time.
//!
//! An entry is encrypted with the digest of what it was made from. Only someone who has those inputs, and so
//! could make it anyway, can read it; and a damaged entry fails to open.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use chacha20poly1305::aead::{Aead, AeadInOut, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use sha2::{Digest, Sha256};

use crate::host::{Cache, CacheKey, cache_key};

const MAX_BYTES: u64 = 512 << 20;
/// Trimming lists every entry, so it is done about once for this many bytes written.
const BYTES_PER_TRIM: u64 = MAX_BYTES / 64;
/// What a small entry counts as, here and against `MAX_BYTES`, which bounds their number too.
const LEAST_BYTES: u64 = 16 << 10;
const NONCE_BYTES: usize = 12;
/// An entry's time is when it was last used, to within this much.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

pub(super) struct DiskCache {
    directory: PathBuf,
    is_trim_due: AtomicBool,
}

impl Cache for DiskCache {
    fn get(&self, key: &CacheKey) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        // A larger one is damaged, and reading it could pass the memory limit.
        let last_use = file.metadata().ok().filter(|found| found.len() <= MAX_BYTES)?.modified();
        let (mut nonce, mut content) = ([0; NONCE_BYTES], Vec::new());
        file.read_exact(&mut nonce).and_then(|()| file.read_to_end(&mut content)).ok()?;
        ChaCha20Poly1305::new(key.into()).decrypt_in_place(&Nonce::from(nonce), &[], &mut content).ok()?;
        if last_use.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > USE_RESOLUTION)) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(content)
    }

    fn put(&self, key: &CacheKey, content: &[u8]) -> bool {
        let is_cached = self.try_put(key, content).is_some();
        if !is_cached {
            tracing::debug!("not cached");
        }
        is_cached
    }
}

impl DiskCache {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, is_trim_due: AtomicBool::new(false) }
    }

    fn path(&self, key: &CacheKey) -> PathBuf {
        self.directory.join(hex::encode(Sha256::digest(key)))
    }

    fn try_put(&self, key: &CacheKey, content: &[u8]) -> Option<()> {
        let (directory, path) = (&self.directory, self.path(key));
        let nonce = *cache_key([&key[..], content]).first_chunk::<NONCE_BYTES>()?;
        let ciphertext = ChaCha20Poly1305::new(key.into()).encrypt(&Nonce::from(nonce), content).ok()?;
        fs::create_dir_all(directory).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(directory).ok()?;
        file.write_all(&[&nonce[..], &ciphertext].concat()).ok()?;
        file.persist(path).ok()?;
        // A key is as good as a random number.
        let draw = u64::from_le_bytes(*key.first_chunk()?) % BYTES_PER_TRIM;
        self.is_trim_due.fetch_or(draw < LEAST_BYTES.max(content.len() as u64), Ordering::Relaxed);
        Some(())
    }

    /// Deletes the entries that were used longest ago, until the rest fit.
    fn trim(&self, max_bytes: u64) {
        let entries = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        // The directory may hold files of others.
        let entries = entries
            .filter(|entry| hex::decode(entry.file_name().as_encoded_bytes()).is_ok_and(|name| name.len() == 32));
        let describe =
            |entry: fs::DirEntry| entry.metadata().ok().map(|file| (file.modified().ok(), file.len(), entry.path()));
        let mut entries: Vec<_> = entries.filter_map(describe).collect();
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (_, size, path) in entries {
            total += size.max(LEAST_BYTES);
            if total > max_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for DiskCache {
    fn drop(&mut self) {
        if *self.is_trim_due.get_mut() {
            self.trim(MAX_BYTES);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_of_impossible_size_is_not_read() {
        let directory = tempfile::tempdir().unwrap();
        let (cache, key) = (DiskCache::new(directory.path().to_owned()), [1; 32]);
        assert!(cache.put(&key, b"kept") && cache.get(&key).unwrap() == b"kept");
        File::options().write(true).open(cache.path(&key)).unwrap().set_len(1 << 40).unwrap();
        assert_eq!(cache.get(&key), None);
    }

    #[test]
    fn trimming_keeps_what_was_used_last() {
        let directory = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(directory.path().to_owned());
        let (used, idle) = ([1; 32], [2; 32]);
        for (key, hours) in [(used, 9), (idle, 3)] {
            cache.put(&key, &[0; 1000]);
            File::open(cache.path(&key)).unwrap().set_modified(SystemTime::now() - hours * USE_RESOLUTION).unwrap();
        }
        cache.get(&used).unwrap();
        fs::write(directory.path().join("notes.txt"), [0; 2000]).unwrap();
        cache.trim(LEAST_BYTES + 500);
        assert!(directory.path().join("notes.txt").exists());
        assert_eq!((cache.get(&used).is_some(), cache.get(&idle).is_some()), (true, false));
    }
}
