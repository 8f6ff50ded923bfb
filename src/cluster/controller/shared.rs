//! The state that all reconciliations share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;

use super::api::Api;
use super::key::Key;
use super::memory::Memory;
use super::metrics::Metrics;
use super::queue::Queue;
use super::readiness::Reachability;
use super::sandbox::{Sandbox, TemplateLimits};
use super::usage::Usage;
use super::watches::Watches;
use crate::cluster::discovery::Discovery;

const CONCURRENT_RECONCILIATIONS: usize = 16;

pub(super) struct Controller {
    /// Makes requests as the controller's own account.
    pub api: Api,
    pub discovery: Discovery,
    pub queue: Arc<Queue>,
    pub watches: Arc<Watches>,
    /// One permit for each reconciliation that may run at once.
    pub slots: Arc<Semaphore>,
    pub sandbox: Sandbox,
    pub memories: Mutex<HashMap<Key, Memory>>,
    pub usage: Usage,
    pub reachability: Reachability,
    pub metrics: Metrics,
}

impl Controller {
    pub fn new(client: &kube::Client, watch_client: kube::Client, limits: TemplateLimits) -> Self {
        let queue = Arc::new(Queue::default());
        Self {
            api: Api::new(client.clone(), watch_client),
            discovery: Discovery::new(client.clone()),
            watches: Watches::new(queue.clone()),
            queue,
            slots: Arc::new(Semaphore::new(CONCURRENT_RECONCILIATIONS)),
            sandbox: Sandbox::new(limits),
            memories: Mutex::default(),
            usage: Usage::default(),
            reachability: Reachability::default(),
            metrics: Metrics::default(),
        }
    }
}
