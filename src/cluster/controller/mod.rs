//! The controller, which finishes in the cluster what a render deferred.
//!
//! `arrivals` and `watches` wake objects in the `queue`. Each turn goes through `reconcile` to `overlay` or
//! `runtime_resource`, which read and write as the object's ServiceAccount and leave templates to the `sandbox`.

mod api;
mod arrivals;
mod endpoints;
mod key;
mod leader;
mod linked;
mod manifests;
mod metrics;
mod outcome;
mod overlay;
mod owned;
mod pass;
mod queue;
mod reconcile;
mod runtime_resource;
mod sandbox;
mod select;
mod status;
mod target;
mod tokens;
mod watches;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

pub(crate) use manifests::manifests;
pub(crate) use sandbox::{TemplateLimits, serve_template};

use self::api::Api;
use self::key::{Key, OwnKind};
use self::leader::Election;
use self::metrics::Metrics;
use self::outcome::State;
use self::pass::Memory;
use self::queue::Queue;
use self::sandbox::Sandbox;
use self::watches::Watches;
use super::client;
use super::discovery::Discovery;
use crate::diagnostic::{Diagnostic, Origin};

const TURNS_AT_ONCE: usize = 16;
/// How long the turns that are under way may take after a signal. It is less than a Lease lasts.
const GRACE: Duration = Duration::from_secs(8);

pub(crate) struct Options {
    pub context: Option<String>,
    /// Where the health and metrics endpoints listen, if anywhere.
    pub listen: Option<SocketAddr>,
    pub leader_elect: bool,
    /// The default is the namespace of the pod or of the kubeconfig's context.
    pub lease_namespace: Option<String>,
    pub template_limits: TemplateLimits,
}

/// What all turns share.
struct Controller {
    /// As the controller itself.
    api: Api,
    discovery: Discovery,
    queue: Arc<Queue>,
    watches: Arc<Watches>,
    slots: Arc<Semaphore>,
    sandbox: Sandbox,
    memories: Mutex<HashMap<Key, Memory>>,
    metrics: Metrics,
}

/// Runs until SIGTERM or SIGINT.
pub(crate) fn run(options: &Options) -> Result<(), Diagnostic> {
    // Each watch is a connection. If this fails, the watches that cannot be opened are retried.
    let _ = rlimit::increase_nofile_limit(1 << 20);
    client::block_on(serve(options))?
}

async fn serve(options: &Options) -> Result<(), Diagnostic> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let client = connect(options.context.as_deref()).await?;
    let controller = Arc::new(Controller::new(&client, options.template_limits));
    if let Some(address) = options.listen {
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Diagnostic::error("cannot-listen", Origin::NONE, format!("cannot listen on {address}: {error}"))
                .with_hint("give `--listen` another address")
        })?;
        tokio::spawn(endpoints::serve(listener, controller.clone()));
    }
    if !options.leader_elect {
        work(&controller, &client, stop).await;
        return Ok(());
    }
    let namespace = options.lease_namespace.as_deref().unwrap_or(client.default_namespace());
    let mut election = Election::new(controller.api.clone(), namespace);
    tokio::select! {
        () = election.win(|| controller.metrics.set_standby(true)) => controller.metrics.set_standby(false),
        () = &mut stop => return Ok(()),
    }
    tracing::info!("this replica leads");
    tokio::select! {
        () = work(&controller, &client, stop) => {}
        () = election.hold() => {
            let problem = Diagnostic::error("lease-lost", Origin::NONE, "this replica has lost its Lease");
            return Err(problem.with_hint("start it again, and it will stand by; a Deployment does that"));
        }
    }
    election.resign().await;
    Ok(())
}

async fn connect(context: Option<&str>) -> Result<kube::Client, Diagnostic> {
    let mut config = client::configuration(context).await?;
    // That user would replace each object's ServiceAccount in every request.
    if config.auth_info.impersonate.is_some() {
        let problem = Diagnostic::error("no-cluster", Origin::NONE, "the kubeconfig impersonates a user with `as`");
        return Err(problem.with_hint("the controller impersonates ServiceAccounts itself; give it a token instead"));
    }
    // The queue retries, and a request that waits inside the client would hold a turn's place.
    config.default_retry = false;
    client::connect(config)
}

/// Reconciles until `stop`. If this future is dropped, all turns end at once.
async fn work(controller: &Arc<Controller>, client: &kube::Client, stop: impl Future<Output = ()>) {
    let mut turns = JoinSet::new();
    let arrivals = OwnKind::ALL.map(|kind| arrivals::follow(controller, client.clone(), kind));
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        _ = futures::future::join_all(arrivals) => {}
        () = start_turns(controller, &mut turns) => {}
    }
    let _ = tokio::time::timeout(GRACE, async { while turns.join_next().await.is_some() {} }).await;
}

async fn start_turns(controller: &Arc<Controller>, turns: &mut JoinSet<()>) {
    while let Ok(slot) = controller.slots.clone().acquire_owned().await {
        let (turn, controller) = (controller.queue.next().await, controller.clone());
        while turns.try_join_next().is_some() {}
        turns.spawn(async move {
            // A fault in one turn must not leave its object marked as running for ever.
            let ended = AssertUnwindSafe(reconcile::reconcile(&controller, &turn, slot)).catch_unwind().await;
            controller.queue.finish(&turn.key, ended.unwrap_or(Some(State::Blocked.pause(0))));
        });
    }
}

impl Controller {
    fn new(client: &kube::Client, limits: TemplateLimits) -> Self {
        let queue = Arc::new(Queue::default());
        Self {
            api: Api::new(client.clone()),
            discovery: Discovery::new(client.clone()),
            watches: Watches::new(queue.clone()),
            queue,
            slots: Arc::new(Semaphore::new(TURNS_AT_ONCE)),
            sandbox: Sandbox::new(limits),
            memories: Mutex::default(),
            metrics: Metrics::default(),
        }
    }
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>, Diagnostic> {
    use tokio::signal::unix::{SignalKind, signal};

    let listen = |kind| {
        signal(kind).map_err(|error| {
            Diagnostic::error("no-signals", Origin::NONE, format!("cannot handle signals: {error}"))
                .with_hint("raise the limit on open files")
        })
    };
    let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>, Diagnostic> {
    Ok(tokio::signal::ctrl_c().map(drop))
}

/// The state behind these locks is whole between any two statements, so a panic elsewhere does not spoil it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
