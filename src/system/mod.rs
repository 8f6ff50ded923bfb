//! This machine's disk cache and clock. Only the command line and the library's entry point hand them to a render.

mod cache;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::host::{Clock, Host};

/// With no directory, nothing is cached.
pub(crate) fn host(cache_directory: Option<PathBuf>) -> Host {
    let cache = cache_directory.map(|directory| Arc::new(cache::DiskCache::new(directory)) as _);
    Host { cache, clock: Arc::new(SystemClock) }
}

/// Where the command line keeps this user's cache.
#[cfg(feature = "cli")]
pub(crate) fn user_cache_directory() -> Option<PathBuf> {
    let absolute = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let below_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(below_home)))?.join("parbake/v1"))
}

struct SystemClock;

impl Clock for SystemClock {
    fn since_epoch(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }
}
