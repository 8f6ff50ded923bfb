//! Tells `/readyz` whether the API server is within reach.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::api::Api;

/// Less than the Deployment's probe waits.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// Anybody may ask `/readyz`, so an answer is kept for this long.
const KEPT_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Reachability(Mutex<Option<(Instant, bool)>>);

impl Reachability {
    /// Whether the server answers, and accepts the controller's credentials.
    pub async fn check(&self, api: &Api) -> bool {
        let mut last = self.0.lock().await;
        if let Some((_, is_reachable)) = last.filter(|(at, _)| at.elapsed() < KEPT_FOR) {
            return is_reachable;
        }
        let is_reachable = match timeout(LONGEST_WAIT, api.ping()).await {
            Ok(Ok(())) => true,
            // Discovery is closed to us, or the server is busy. It is there all the same.
            Ok(Err(error)) => matches!(error.code, Some(403 | 429)),
            Err(_) => false,
        };
        *last = Some((Instant::now(), is_reachable));
        is_reachable
    }
}
