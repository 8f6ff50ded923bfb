//! Requests that follow redirects and try again, and keep credentials to their own server.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::network::{Failure, FailureKind, Network, Request, Response};
use super::url::Url;
use super::{Fetched, problem};
use crate::diagnostic::{Code, Diagnostic};
use crate::progress::Progress;

const MOST_REDIRECTS: usize = 10;
const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for more is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Client {
    /// `None` when offline.
    network: Option<Arc<dyn Network>>,
    /// By origin, so that a dead server costs its timeout once, and not once for each chart.
    unreachable: Mutex<FxHashMap<String, Diagnostic>>,
    pub progress: Progress,
}

/// The last response, and the URL that gave it.
pub(super) struct Reply {
    pub url: Url,
    pub response: Response,
}

impl Client {
    pub fn new(network: Option<Arc<dyn Network>>) -> Self {
        Self { network, unreachable: Mutex::default(), progress: Progress::default() }
    }

    /// Whatever opens a connection, `git` included, asks here first.
    pub fn network(&self) -> Fetched<&dyn Network> {
        self.network.as_deref().ok_or_else(|| {
            let hint = "run once without `--offline` and keep the cache, or give it a `path` under `sources`";
            problem(Code::Offline, "it needs its server, which `--offline` forbids", hint)
        })
    }

    /// Counts `transfer` for the progress bar.
    pub fn counted<T>(&self, transfer: impl FnOnce() -> T) -> T {
        self.progress.total.fetch_add(1, Relaxed);
        let result = transfer();
        self.progress.advance();
        result
    }

    /// The request's authorization goes to its own origin only. `elsewhere` gives that of any other.
    pub fn send(&self, first: &Request, elsewhere: &dyn Fn(&Url) -> Fetched<Option<String>>) -> Fetched<Reply> {
        let mut request = first.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.counted(|| self.send_until_answered(&request))?;
            // A form holds a token, so it is not sent on.
            let is_redirect = matches!(response.status, 301 | 302 | 303 | 307 | 308) && request.form.is_none();
            let Some(location) = response.header("location").filter(|_| is_redirect) else {
                return Ok(Reply { url: request.url, response });
            };
            let next = request.url.join(location).filter(|next| next.is_secure || !request.url.is_secure);
            request.url = next.ok_or_else(|| bad_redirect(&request.url, "redirects to a URL that is not HTTPS"))?;
            let is_own = request.url.origin() == first.url.origin();
            request.authorization = if is_own { first.authorization.clone() } else { elsewhere(&request.url)? };
        }
        Err(bad_redirect(&first.url, &format!("redirects more than {MOST_REDIRECTS} times")))
    }

    fn send_until_answered(&self, request: &Request) -> Fetched<Response> {
        let (network, origin) = (self.network()?, request.url.origin());
        let unreachable = || self.unreachable.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(problem) = unreachable().get(&origin) {
            return Err(problem.clone());
        }
        let mut tries = 1;
        loop {
            tracing::info!("requesting {}", request.url);
            let (result, back_off) = (network.send(request), FIRST_PAUSE * (1 << (tries - 1)));
            let pause = match &result {
                Ok(response) if is_temporary(response.status) => {
                    let asked = response.header("retry-after").and_then(|seconds| seconds.trim().parse().ok());
                    Some(asked.map_or(back_off, Duration::from_secs))
                }
                Err(Failure { kind: FailureKind::Interrupted, .. }) => Some(back_off),
                Err(Failure { kind: FailureKind::Unreachable, problem }) => {
                    unreachable().insert(origin.clone(), problem.clone());
                    None
                }
                _ => None,
            };
            match pause.filter(|pause| tries < TRIES && *pause <= LONGEST_PAUSE) {
                Some(pause) => network.wait(pause),
                None => return result.map_err(|failure| failure.problem),
            }
            tries += 1;
        }
    }
}

fn is_temporary(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=599)
}

fn bad_redirect(url: &Url, cause: &str) -> Diagnostic {
    problem(Code::FetchFailed, format!("{url} {cause}"), "check the address; it may lead to a login page")
}

impl Reply {
    /// This reply if it is a success. The hints are for a refusal, and for something that is not there.
    pub fn success(self, if_denied: impl FnOnce(&Url) -> String, if_missing: &str) -> Fetched<Self> {
        let status = self.response.status;
        let (code, hint) = match status {
            200 => return Ok(self),
            401 | 403 => (Code::FetchDenied, if_denied(&self.url)),
            404 | 410 => (Code::NotPublished, if_missing.to_owned()),
            429 => (Code::FetchFailed, "it limits requests: try later, log in, or use a mirror under `sources`".into()),
            _ if is_temporary(status) => (Code::FetchFailed, "the server is in trouble; try again later".into()),
            _ => (Code::FetchFailed, "check the address, with its scheme and port".into()),
        };
        let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        let message = format!("{} answers {status} {}", self.url, reason.unwrap_or_default());
        Err(problem(code, message.trim_end(), hint))
    }
}
