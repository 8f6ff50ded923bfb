//! Makes a client for a kubeconfig context, or for the pod that parbake runs in.

use http::header::PROXY_AUTHORIZATION;
use http::{Request, Response, Uri};
use hyper::body::Bytes;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::config::{AuthInfo, NamedAuthInfo, NamedCluster, NamedContext};
use kube::{Client, Config};
use tower::{BoxError, Service, ServiceBuilder};

use super::error::{ApiError, Cause};
use super::kubeconfig::{Context, Kubeconfig, unusable};
use super::multiplex;
use super::proxy::{self, Proxy};
use super::transport::{self, Connector};
use crate::diagnostic::Diagnostic;

const CHECK_CERTIFICATES: &str = "check the certificates and keys that `kubectl config view --minify` lists";

pub(super) struct Settings {
    config: Config,
    pub proxy: Option<Proxy>,
}

impl Settings {
    /// The kubeconfig's `context`; without one its current context, or else the pod's own account.
    pub fn load(context: Option<&str>) -> Result<Self, Diagnostic> {
        let kubeconfig = Kubeconfig::load()?;
        let (mut config, proxy_url) = match context.map(str::to_owned).or_else(|| kubeconfig.current_context()) {
            Some(name) => {
                let context = kubeconfig.context(&name)?;
                let proxy_url = context.cluster.proxy_url.clone();
                (config_of(context)?, proxy_url)
            }
            None => (Config::incluster().map_err(|_| kubeconfig.no_context())?, None),
        };
        let server = &config.cluster_url;
        let proxy = proxy::choose(server, proxy_url.as_deref(), |name| std::env::var(name).ok())?;
        // Like kubectl, send no credentials over a network unencrypted.
        if !proxy::is_https(server) && (proxy.is_some() || !proxy::is_loopback(server)) {
            let user = &mut config.auth_info;
            (user.token, user.token_file, user.password, user.exec, user.auth_provider) = Default::default();
        }
        Ok(Self { config, proxy })
    }

    /// Whether the kubeconfig's user acts `as` another.
    pub fn impersonates(&self) -> bool {
        self.config.auth_info.impersonate.is_some()
    }

    /// The client never repeats a request; that is up to its caller.
    pub fn client(&self) -> Result<Client, Diagnostic> {
        let build = || {
            let connector = self.config.rustls_https_connector_with_connector(self.connector()?)?;
            let mut builder = hyper_util::client::legacy::Builder::new(TokioExecutor::new());
            self.client_on(builder.pool_timer(TokioTimer::new()).build::<_, Body>(connector))
        };
        build().map_err(cannot_build)
    }

    /// A client for thousands of watches, which share its connections.
    pub fn watch_client(&self) -> Result<Client, Diagnostic> {
        let build = || self.client_on(multiplex::service(&self.config, self.connector()?)?);
        build().map_err(cannot_build)
    }

    fn connector(&self) -> Result<Connector, kube::Error> {
        Connector::new(&self.config, self.proxy.clone())
    }

    /// Adds the server's address and the credentials to each request.
    fn client_on<S, B>(&self, http: S) -> Result<Client, kube::Error>
    where
        S: Service<Request<Body>, Response = Response<B>, Future: Send, Error: Into<BoxError>> + Clone + Send + 'static,
        B: hyper::body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let mut config = self.config.clone();
        if let Some(proxy) = self.proxy.as_ref().filter(|proxy| transport::is_forwarding(proxy, &config.cluster_url)) {
            config.headers.extend(transport::authorization(proxy).map(|value| (PROXY_AUTHORIZATION, value)));
        }
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .map_err(Into::<BoxError>::into)
            .service(http);
        Ok(Client::new(service, config.default_namespace))
    }
}

fn cannot_build(error: kube::Error) -> Diagnostic {
    let error = ApiError::from(error);
    let hint = if error.cause == Cause::Credentials { super::error::CHECK_CREDENTIALS } else { CHECK_CERTIFICATES };
    unusable(&error.to_string(), hint)
}

fn config_of(Context { mut cluster, user, namespace }: Context) -> Result<Config, Diagnostic> {
    let server = cluster.server.take().unwrap_or_default();
    let server = if server.contains("://") { server } else { format!("http://{server}") };
    if !server.parse::<Uri>().is_ok_and(|server| matches!(server.scheme_str(), Some("http" | "https"))) {
        return Err(unusable("the cluster's `server` is missing or not a URL", "write it like https://host:6443"));
    }
    cluster.server = Some(server);
    // Without a proxy here, the crate would read the environment by rules of its own, and might fail on it.
    let proxy_url = cluster.proxy_url.replace("http://unused.invalid".to_owned());
    let mut config = Config::try_from(with_one_context(cluster, user, namespace))
        .map_err(|error| unusable(&error.to_string(), CHECK_CERTIFICATES))?;
    config.proxy_url = None;
    if let Some(told_to_plugin) = config.auth_info.exec.as_mut().and_then(|plugin| plugin.cluster.as_mut()) {
        told_to_plugin.proxy_url = proxy_url;
    }
    Ok(config)
}

/// The context and its entries all have the empty name.
fn with_one_context(
    cluster: kube::config::Cluster,
    user: AuthInfo,
    namespace: Option<String>,
) -> kube::config::Kubeconfig {
    let context = kube::config::Context { user: Some(String::new()), namespace, ..Default::default() };
    kube::config::Kubeconfig {
        clusters: vec![NamedCluster { cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo { auth_info: Some(user), ..Default::default() }],
        contexts: vec![NamedContext { context: Some(context), ..Default::default() }],
        current_context: Some(String::new()),
        ..Default::default()
    }
}
