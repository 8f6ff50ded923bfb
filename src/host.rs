//! The cache and the clock, as a render sees them. `system` has the real ones.

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

pub(crate) type CacheKey = [u8; 32];

/// The digest of some inputs, each kept apart from the next.
pub(crate) fn cache_key<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> CacheKey {
    let absorb =
        |digest: Sha256, part: &[u8]| digest.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    parts.into_iter().fold(Sha256::new(), absorb).finalize().into()
}

/// It may forget any entry, which only costs time.
pub(crate) trait Cache: Send + Sync {
    fn get(&self, key: &CacheKey) -> Option<Vec<u8>>;
    /// Says whether it took the entry.
    fn put(&self, key: &CacheKey, content: &[u8]) -> bool;
}

/// No output depends on it, but for the first render of a chart with `unstable: keep`.
pub(crate) trait Clock: Send + Sync {
    fn since_epoch(&self) -> Duration;
}

#[derive(Clone)]
pub(crate) struct Host {
    pub cache: Option<Arc<dyn Cache>>,
    /// Apart from the other, since much of it would push out the downloads that `--offline` needs.
    pub chart_output: Option<Arc<dyn Cache>>,
    pub clock: Arc<dyn Clock>,
}

impl Host {
    pub fn cached(&self, key: &CacheKey) -> Option<Vec<u8>> {
        self.cache.as_ref()?.get(key)
    }

    pub fn keep(&self, key: &CacheKey, content: &[u8]) {
        self.cache.iter().for_each(|cache| _ = cache.put(key, content));
    }
}
