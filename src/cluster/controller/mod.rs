//! The controller, which finishes in the cluster what a render deferred.
//!
//! `informer` and `watches` wake objects in the `queue`. Each reconciliation goes through `reconcile` to `overlay` or
//! `runtime_resource`, which read and write as the object's ServiceAccount and leave templates to the `sandbox`.

mod api;
mod context;
mod endpoints;
mod events;
mod generated;
mod informer;
mod key;
mod leader;
mod linked;
mod lock;
mod manifests;
mod memory;
mod metrics;
mod outcome;
mod overlay;
mod owned;
mod protection;
mod queue;
mod readiness;
mod reconcile;
mod restart;
mod runtime_resource;
mod sandbox;
mod select;
mod shared;
mod size;
mod status;
mod target;
mod tokens;
mod usage;
mod watches;

use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

pub(crate) use manifests::manifests;
pub(crate) use sandbox::{TemplateLimits, serve_templates};

use self::key::OwnKind;
use self::leader::Election;
use self::outcome::State;
use self::shared::Controller;
use super::client;
use super::connection::Settings;
use crate::diagnostic::{Code, Diagnostic, Origin};

/// How long the reconciliations that are under way may take after a signal. It is less than a Lease lasts.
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

/// Runs until SIGTERM or SIGINT.
pub(crate) fn run(options: &Options) -> Result<(), Diagnostic> {
    // Without HTTP/2 each watch is a connection. If this fails, the watches that cannot be opened are retried.
    let _ = rlimit::increase_nofile_limit(1 << 20);
    client::block_on(serve(options))?
}

async fn serve(options: &Options) -> Result<(), Diagnostic> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let settings = settings(options.context.as_deref())?;
    let client = settings.client()?;
    let controller = Arc::new(Controller::new(&client, settings.watch_client()?, options.template_limits));
    if let Some(address) = options.listen {
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Diagnostic::error(Code::CannotListen, Origin::NONE, format!("cannot listen on {address}: {error}"))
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
            let problem = Diagnostic::error(Code::LeaseLost, Origin::NONE, "this replica has lost its Lease");
            return Err(problem.with_hint("start it again, and it will stand by; a Deployment does that"));
        }
    }
    election.resign().await;
    Ok(())
}

fn settings(context: Option<&str>) -> Result<Settings, Diagnostic> {
    let settings = Settings::load(context)?;
    // That user would replace each object's ServiceAccount in every request.
    if settings.impersonates() {
        let problem = Diagnostic::error(Code::NoCluster, Origin::NONE, "the kubeconfig impersonates a user with `as`");
        return Err(problem.with_hint("the controller impersonates ServiceAccounts itself; give it a token instead"));
    }
    Ok(settings)
}

/// Reconciles until `stop`. If this future is dropped, all reconciliations end at once.
async fn work(controller: &Arc<Controller>, client: &kube::Client, stop: impl Future<Output = ()>) {
    let mut tasks = JoinSet::new();
    let informers = OwnKind::ALL.map(|kind| informer::follow(controller, client.clone(), kind));
    tokio::select! {
        () = stop => tracing::info!("stopping"),
        _ = futures::future::join_all(informers) => {}
        () = start_reconciliations(controller, &mut tasks) => {}
    }
    let _ = tokio::time::timeout(GRACE, async { while tasks.join_next().await.is_some() {} }).await;
}

async fn start_reconciliations(controller: &Arc<Controller>, tasks: &mut JoinSet<()>) {
    while let Ok(slot) = controller.slots.clone().acquire_owned().await {
        let (item, controller) = (controller.queue.next().await, controller.clone());
        while tasks.try_join_next().is_some() {}
        tasks.spawn(async move {
            // A fault in one reconciliation must not leave its object marked as running for ever.
            let ended = AssertUnwindSafe(reconcile::reconcile(&controller, &item, slot)).catch_unwind().await;
            controller.queue.finish(&item.key, ended.unwrap_or(Some(State::Blocked.pause(0))));
        });
    }
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>, Diagnostic> {
    use tokio::signal::unix::{SignalKind, signal};

    let listen = |kind| {
        signal(kind).map_err(|error| {
            Diagnostic::error(Code::NoSignals, Origin::NONE, format!("cannot handle signals: {error}"))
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
