//! This machine's disk cache, clock and network. Only the command line and the library's entry point hand them to a render.

mod cache;
mod helm_repositories;
mod network;
pub(crate) mod proxy;
mod registry_logins;
mod tls;
mod user_files;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::fetch::{Login, Network};
use crate::host::{Clock, Host};
use crate::limits::Limits;

/// With no directory, nothing is cached.
pub(crate) fn host(cache_directory: Option<PathBuf>) -> Host {
    let cache_in = |directory| Arc::new(cache::DiskCache::new(directory)) as _;
    let chart_output = cache_directory.as_ref().map(|directory| cache_in(directory.join("chart-output")));
    Host { cache: cache_directory.map(cache_in), chart_output, clock: Arc::new(SystemClock) }
}

/// `logins` are by address, and come before those that the user has stored.
pub(crate) fn network(limits: Limits, logins: Vec<(String, Login)>) -> Arc<dyn Network> {
    Arc::new(network::SystemNetwork::new(limits, logins))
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
