//! Serves `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use http::header::{CONTENT_TYPE, HeaderValue};
use http::{Method, Request, Response, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::shared::Controller;

const MAX_REQUEST_BYTES: usize = 16 << 10;
const MAX_CONNECTIONS: usize = 256;
/// A connection serves one request within this time, so idle clients cannot keep the probes out for long.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
const PLAIN_TEXT: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) async fn serve(listener: TcpListener, controller: Arc<Controller>) {
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = connections.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let controller = controller.clone();
        let service = service_fn(move |request| respond(request, controller.clone()).map(Ok::<_, Infallible>));
        let connection = http1::Builder::new()
            .keep_alive(false)
            .half_close(true)
            .max_buf_size(MAX_REQUEST_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let _ = tokio::time::timeout(CONNECTION_TIMEOUT, connection).await;
            drop(permit);
        });
    }
}

async fn respond(request: Request<Incoming>, controller: Arc<Controller>) -> Response<String> {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let (status, content_type, body) = match is_read.then(|| request.uri().path()) {
        Some("/readyz") if !controller.reachability.check(&controller.api).await => {
            (StatusCode::SERVICE_UNAVAILABLE, PLAIN_TEXT, "the API server is out of reach\n".to_owned())
        }
        Some("/readyz") if !controller.metrics.is_ready() => {
            (StatusCode::SERVICE_UNAVAILABLE, PLAIN_TEXT, "starting\n".to_owned())
        }
        Some("/healthz" | "/readyz") => (StatusCode::OK, PLAIN_TEXT, "ok\n".to_owned()),
        Some("/metrics") => match controller.metrics.encode(controller.watches.count()) {
            Ok(text) => (StatusCode::OK, OPEN_METRICS, text),
            Err(_) => (StatusCode::INTERNAL_SERVER_ERROR, PLAIN_TEXT, "cannot encode the metrics\n".to_owned()),
        },
        _ => (StatusCode::NOT_FOUND, PLAIN_TEXT, "not found\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
