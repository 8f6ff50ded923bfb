//! This machine's network, with the user's proxies, certificates and logins.

use std::io::{self, Read};
use std::sync::OnceLock;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::Certificate;
use ureq::{Agent, Error, Proxy};

use super::helm_repositories::Repositories;
use super::{proxy, registry_logins, tls};
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::fetch::{self, Failure, FailureKind, Login, Network, Request, Response, Url};
use crate::limits::Limits;
use crate::memo::Memo;

/// The client adds a timeout to the present, which `Duration::MAX` would overflow.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24);

/// It reads no file until it is first asked, so a render with nothing to fetch pays nothing.
pub(super) struct SystemNetwork {
    limits: Limits,
    /// They come before the user's stored ones.
    logins: Vec<(String, Login)>,
    repositories: OnceLock<Result<Repositories, Diagnostic>>,
    authorities: OnceLock<Vec<Certificate<'static>>>,
    /// By origin.
    agents: Memo<String, Result<Agent, Diagnostic>>,
}

fn failed(message: String, hint: &str) -> Diagnostic {
    Diagnostic::error(Code::FetchFailed, Origin::NONE, message).with_hint(hint)
}

impl SystemNetwork {
    pub fn new(limits: Limits, logins: Vec<(String, Login)>) -> Self {
        Self { limits, logins, repositories: OnceLock::new(), authorities: OnceLock::new(), agents: Memo::default() }
    }

    fn repositories(&self) -> Result<&Repositories, Diagnostic> {
        self.repositories.get_or_init(Repositories::read).as_ref().map_err(Clone::clone)
    }

    fn agent(&self, url: &Url) -> Result<Agent, Diagnostic> {
        self.agents.get(url.origin(), || {
            let (proxy, silence) = (proxy_for(url)?, Some(self.limits.fetch_silence.min(LONGEST_TIMEOUT)));
            let uses_tls = url.is_secure || proxy.is_some();
            let authorities = if uses_tls { &self.authorities.get_or_init(tls::system_authorities)[..] } else { &[] };
            let config = Agent::config_builder()
                .tls_config(tls::config(authorities, self.repositories()?.at_server(url))?)
                .proxy(proxy)
                .user_agent(concat!("parbake/", env!("CARGO_PKG_VERSION")))
                .http_status_as_error(false)
                .max_redirects(0)
                .timeout_resolve(silence)
                .timeout_connect(silence)
                .timeout_per_read(silence)
                .timeout_per_write(silence)
                .timeout_global(Some(self.limits.run_time.min(LONGEST_TIMEOUT)));
            Ok(config.build().new_agent())
        })
    }

    fn exchange(&self, agent: &Agent, request: &Request) -> Result<Response, Error> {
        let mut builder = ureq::http::Request::builder().uri(request.url.whole());
        let authorization = request.authorization.as_deref().map(|value| ("authorization", value));
        for (name, value) in request.headers.iter().copied().chain(authorization) {
            builder = builder.header(name, value);
        }
        let response = match request.form {
            Some(form) => agent
                .run(builder.method("POST").header("content-type", "application/x-www-form-urlencoded").body(form)?),
            None => agent.run(builder.body(())?),
        };
        let (head, content) = response?.into_parts();
        let (limit, mut body) = (self.limits.download_bytes(), Vec::new());
        if head.status.is_success() {
            let announced = content.content_length().unwrap_or_default();
            if announced > limit || content.into_reader().take(limit + 1).read_to_end(&mut body)? as u64 > limit {
                return Err(Error::BodyExceedsLimit(limit));
            }
        }
        let headers =
            head.headers.iter().filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
        Ok(Response { status: head.status.as_u16(), headers: headers.collect(), body })
    }

    fn failure(&self, agent: &Agent, url: &Url, error: &Error) -> Failure {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let server = match agent.config().proxy() {
            Some(proxy) => format!("{} through the proxy {}:{}", url.origin(), proxy.host(), proxy.port()),
            None => url.origin(),
        };
        let unreachable = |cause: &dyn std::fmt::Display, hint| {
            (FailureKind::Unreachable, failed(format!("cannot reach {server}: {cause}"), hint))
        };
        let tls_error = match error {
            Error::Rustls(error) => Some(error),
            Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        let (kind, problem) = match error {
            _ if let Some(error) = tls_error => unreachable(error, tls::advice(error)),
            Error::Timeout(_) => (FailureKind::Unreachable, fetch::stalled(&server, &self.limits)),
            Error::BodyExceedsLimit(_) => (FailureKind::Lasting, fetch::too_large(url, &self.limits)),
            Error::Io(cause)
                if matches!(cause.kind(), UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe) =>
            {
                (FailureKind::Interrupted, failed(format!("the download of {url} was cut off"), "try again"))
            }
            // Their own messages hold the whole URL, or the header.
            Error::BadUri(_) | Error::Http(_) => {
                let message = format!("no valid request can be made for {url}");
                (FailureKind::Lasting, failed(message, "check the address and the stored login for stray characters"))
            }
            Error::Protocol(_) | Error::LargeResponseHeader(..) => (
                FailureKind::Lasting,
                failed(format!("{server} does not answer in HTTP"), "check the scheme and the port"),
            ),
            Error::ConnectProxyFailed(cause) => unreachable(cause, "check HTTPS_PROXY with its login, and NO_PROXY"),
            Error::Io(cause) => unreachable(cause, "check the address and the network; a proxy goes in HTTPS_PROXY"),
            other => unreachable(other, "check the address and the network; a proxy goes in HTTPS_PROXY"),
        };
        Failure { kind, problem }
    }

    fn given_login(&self, url: &Url) -> Option<Login> {
        let covering = self.logins.iter().filter_map(|(prefix, login)| Some((Url::parse(prefix)?.covers(url)?, login)));
        covering.max_by_key(|(length, _)| *length).map(|(_, login)| login.clone())
    }
}

fn proxy_for(url: &Url) -> Result<Option<Proxy>, Diagnostic> {
    let server = url.origin().parse::<Uri>().unwrap_or_default();
    let Some((variable, address)) = proxy::from_environment(&server, |name| std::env::var(name).ok()) else {
        return Ok(None);
    };
    // Go lets a SOCKS proxy look up the name.
    let proxy = Proxy::new(&address.replacen("socks5://", "socks5h://", 1)).ok();
    // A password with an unescaped `/` would be taken for the address, and be shown as that.
    let proxy = proxy.filter(|_| !address.splitn(4, '/').nth(3).is_some_and(|path| path.contains('@')));
    proxy.map(Some).ok_or_else(|| failed(format!("{variable} is not the URL of a proxy"), proxy::HINT))
}

impl Network for SystemNetwork {
    fn send(&self, request: &Request) -> Result<Response, Failure> {
        let agent = self.agent(&request.url).map_err(|problem| Failure { kind: FailureKind::Lasting, problem })?;
        self.exchange(&agent, request).map_err(|error| self.failure(&agent, &request.url, &error))
    }

    fn wait(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn repository_login(&self, url: &Url) -> Result<Option<Login>, Diagnostic> {
        self.given_login(url).map_or_else(|| Ok(self.repositories()?.login(url)), |login| Ok(Some(login)))
    }

    fn registry_login(&self, host: &str) -> Result<Option<Login>, Diagnostic> {
        let is_for_host =
            |address: &str| address.strip_prefix("oci://").is_some_and(|rest| rest.split('/').next() == Some(host));
        match self.logins.iter().rfind(|(address, _)| is_for_host(address)) {
            Some((_, login)) => Ok(Some(login.clone())),
            None => registry_logins::find(host, self.limits.fetch_silence),
        }
    }
}
