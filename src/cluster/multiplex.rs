//! Carries many long requests on few HTTP/2 connections.
//!
//! hyper keeps one such connection for each server, and holds back requests beyond the server's limit on streams until
//! others end, which a watch does not. So this keeps several pools, and counts the requests in each. With a server that
//! only speaks HTTP/1.1, each request gets a connection.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Bytes;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{Builder, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::Config;
use kube::client::{Body, ConfigExt};
use tower::util::BoxCloneService;
use tower::{BoxError, service_fn};

use super::transport::Connector;

/// The API server allows 100, as HTTP/2 recommends. The rest is room for streams that are just being closed.
const STREAMS: usize = 90;
/// A connection that has been silent this long is pinged, so that a broken one is noticed.
const PING: Duration = Duration::from_secs(30);

type Pool = Client<HttpsConnector<Connector>, Body>;
type Answer = Response<http_body_util::combinators::BoxBody<Bytes, hyper::Error>>;

pub(super) fn service(
    config: &Config,
    connector: Connector,
) -> Result<BoxCloneService<Request<Body>, Answer, BoxError>, kube::Error> {
    let connector = with_tls(config, connector)?;
    // Each request holds its pool until its answer has ended, so the count of references is the count of streams.
    let pools = Arc::new(Mutex::new(Vec::<Arc<Pool>>::new()));
    Ok(BoxCloneService::new(service_fn(move |request| {
        let mut pools = pools.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = pools.iter().find(|pool| Arc::strong_count(pool) <= STREAMS).cloned().unwrap_or_else(|| {
            let pool = Arc::new(new_pool(connector.clone()));
            pools.push(pool.clone());
            pool
        });
        async move {
            let response = pool.request(request).await?;
            let holding_pool = move |frame| {
                let _held = &pool;
                frame
            };
            Ok(response.map(|body| body.map_frame(holding_pool).boxed()))
        }
    })))
}

fn new_pool(connector: HttpsConnector<Connector>) -> Pool {
    Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_keep_alive_interval(PING)
        // hyper takes a connection for idle when no request has started on it lately, and would open another.
        .pool_idle_timeout(None)
        .pool_max_idle_per_host(1)
        .build(connector)
}

/// The `kube` crate's connector offers only HTTP/1.1.
fn with_tls(config: &Config, connector: Connector) -> Result<HttpsConnector<Connector>, kube::Error> {
    let mut builder = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        let name = name.try_into().map_err(|error| kube::Error::Service(Box::new(error)))?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    Ok(builder.enable_all_versions().wrap_connector(connector))
}
