//! Elects one replica to do the work, through a Lease.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value as Json, json};
use smol_str::SmolStr;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::api::{Address, Api, version_of};
use crate::cluster::error::ApiError;
use crate::resource::Kind;

const NAME: &str = "parbake-controller";
/// How long a Lease must stay unchanged before another replica takes it.
const DURATION: Duration = Duration::from_secs(15);
/// The leader stops if it cannot renew for this long, which is before anybody else starts.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct Election {
    api: Api,
    address: Address,
    candidate: String,
    /// The Lease's version, and since when we have seen it. Clocks differ, so the times in it are not compared.
    observed: Option<(SmolStr, Instant)>,
}

impl Election {
    pub fn new(api: Api, namespace: &str) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "parbake".to_owned());
        let candidate = format!("{host}_{:x}", getrandom::u64().unwrap_or_else(|_| std::process::id().into()));
        let address = Address::new(Kind::assumed("coordination.k8s.io/v1", "Lease"), namespace, NAME);
        Self { api, address, candidate, observed: None }
    }

    /// Returns once this replica leads. `on_standby` is called each time that another is seen to.
    pub async fn win(&mut self, on_standby: impl Fn()) {
        loop {
            match self.claim().await {
                Ok(true) => return,
                Ok(false) => on_standby(),
                Err(error) if error.code == Some(409) => {}
                Err(error) => tracing::warn!("cannot claim the {}: {error}", self.address),
            }
            sleep(INTERVAL).await;
        }
    }

    /// Returns once this replica can no longer be sure that it leads.
    pub async fn hold(&mut self) {
        let mut deadline = Instant::now() + RENEW_DEADLINE;
        loop {
            sleep(INTERVAL).await;
            let asked = Instant::now();
            match timeout_at(deadline, self.claim()).await {
                Ok(Ok(true)) => deadline = asked + RENEW_DEADLINE,
                Ok(Err(_)) if Instant::now() < deadline => {}
                _ => return,
            }
        }
    }

    /// Releases the Lease, so that the next leader need not wait for it to expire. A failure only means that wait.
    pub async fn resign(&self) {
        let release = async {
            let lease = self.api.get(&self.address).await.ok()?.filter(|lease| self.is_held(lease))?;
            self.api.amend(&self.address, &lease, json!({"spec": {"holderIdentity": null}})).await.ok()
        };
        let _ = timeout(INTERVAL, release).await;
    }

    fn is_held(&self, lease: &Json) -> bool {
        lease["spec"]["holderIdentity"] == self.candidate.as_str()
    }

    async fn claim(&mut self) -> Result<bool, ApiError> {
        let now = format!("{:.6}", Timestamp::now());
        let spec =
            json!({"holderIdentity": self.candidate, "leaseDurationSeconds": DURATION.as_secs(), "renewTime": now});
        let Some(lease) = self.api.get(&self.address).await? else {
            return self
                .api
                .create(&self.address, &json!({"metadata": {"name": NAME}, "spec": spec}))
                .await
                .map(|_| true);
        };
        let version = version_of(&lease);
        let since = self.observed.take().filter(|(seen, _)| *seen == version).map_or_else(Instant::now, |(_, at)| at);
        self.observed = Some((version, since));
        let is_free = lease["spec"]["holderIdentity"].as_str().is_none_or(str::is_empty) || since.elapsed() > DURATION;
        if !is_free && !self.is_held(&lease) {
            return Ok(false);
        }
        self.api.amend(&self.address, &lease, json!({"spec": spec})).await.map(|_| true)
    }
}
