//! Opens connections to an API server, directly or through a proxy.
//!
//! The `kube` crate's own connectors send no credentials to a SOCKS proxy, and ask an HTTP proxy for a tunnel even to a
//! plain HTTP server, which most proxies refuse.

use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use http::{HeaderValue, Uri};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use kube::Config;
use kube::client::ConfigExt;
use tower::{BoxError, Service, service_fn};

use super::proxy::{Protocol, Proxy, is_https};

type Opening = BoxFuture<'static, Result<Stream, BoxError>>;

#[derive(Clone)]
pub(super) struct Connector {
    /// Opens the first hop: to the proxy if there is one, else to the server.
    open: Arc<dyn Fn(Uri) -> Opening + Send + Sync>,
    proxy: Option<Proxy>,
}

/// A failure between us and the proxy, or one that the proxy reports.
#[derive(Debug)]
pub(super) struct ProxyError(String);

impl Connector {
    pub fn new(config: &Config, proxy: Option<Proxy>) -> Result<Self, kube::Error> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_connect_timeout(config.connect_timeout);
        if proxy.as_ref().is_some_and(|proxy| proxy.protocol == Protocol::Https) {
            // As in kubectl, the cluster's TLS settings hold for the proxy too.
            let tls = config.rustls_https_connector_with_connector(tcp)?;
            return Ok(Self { open: Arc::new(move |uri| tls.clone().call(uri).map_ok(Stream::new).boxed()), proxy });
        }
        Ok(Self { open: Arc::new(move |uri| tcp.clone().call(uri).map_ok(Stream::new).err_into().boxed()), proxy })
    }
}

impl Service<Uri> for Connector {
    type Response = Stream;
    type Error = BoxError;
    type Future = Opening;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Opening {
        match &self.proxy {
            Some(proxy) => through(proxy.clone(), (self.open)(proxy.address.clone()), server).err_into().boxed(),
            None => (self.open)(server),
        }
    }
}

async fn through(proxy: Proxy, opening: Opening, server: Uri) -> Result<Stream, ProxyError> {
    let stream = opening.await.map_err(|error| ProxyError(format!("cannot reach {proxy}: {}", root_cause(&*error))))?;
    if is_forwarding(&proxy, &server) {
        return Ok(Stream { is_forwarding: true, ..stream });
    }
    // The handshakes want to open the connection themselves, but would hide why that failed.
    let mut stream = Some(stream);
    let opened = service_fn(move |_: Uri| ready(stream.take().ok_or(io::Error::from(io::ErrorKind::NotConnected))));
    let refused = |cause: String| ProxyError(format!("{proxy} does not connect us to the server: {cause}"));
    if proxy.protocol == Protocol::Socks5 {
        let mut socks = SocksV5::new(proxy.address.clone(), opened);
        if let Some((name, password)) = proxy.credentials.clone() {
            socks = socks.with_auth(name, password);
        }
        return socks.call(server).await.map_err(|error| refused(error.to_string()));
    }
    let mut tunnel = Tunnel::new(proxy.address.clone(), opened);
    if let Some(authorization) = authorization(&proxy) {
        tunnel = tunnel.with_auth(authorization);
    }
    tunnel.call(server).await.map_err(|error| refused(error.to_string()))
}

/// Whether the proxy is sent each request to pass on, in place of being asked for a tunnel.
pub(super) fn is_forwarding(proxy: &Proxy, server: &Uri) -> bool {
    proxy.protocol != Protocol::Socks5 && !is_https(server)
}

/// The value of `Proxy-Authorization`.
pub(super) fn authorization(proxy: &Proxy) -> Option<HeaderValue> {
    let (name, password) = proxy.credentials.as_ref()?;
    let mut value =
        HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}")))).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// An error, then the one that caused it, and so on.
pub(super) fn causes<'e>(
    error: &'e (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'e (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| match (*error).downcast_ref::<io::Error>() {
        // Its `source` skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => (*error).source(),
    })
}

pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

impl fmt::Display for ProxyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ProxyError {}

trait Io: Read + Write + Send + Unpin {}

impl<T: Read + Write + Send + Unpin> Io for T {}

pub(super) struct Stream {
    io: Box<dyn Io>,
    /// Makes hyper write the server's whole URL in each request.
    is_forwarding: bool,
}

impl Stream {
    fn new(io: impl Io + 'static) -> Self {
        Self { io: Box::new(io), is_forwarding: false }
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarding)
    }
}

impl Read for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: ReadBufCursor<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buffer)
    }
}

impl Write for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
