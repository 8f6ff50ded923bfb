//! The network and the user's logins, as a fetcher sees them. `system` has the real ones.

use std::fmt;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::url::Url;
use crate::diagnostic::Diagnostic;

pub(crate) trait Network: Send + Sync {
    /// One request. It follows no redirect, and tries once.
    fn send(&self, request: &Request) -> Result<Response, Failure>;

    /// Passes the time between two tries.
    fn wait(&self, time: Duration);

    /// The login for the chart repository that `url` is in.
    fn repository_login(&self, url: &Url) -> Result<Option<Login>, Diagnostic>;

    /// `host` has its port.
    fn registry_login(&self, host: &str) -> Result<Option<Login>, Diagnostic>;
}

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub url: Url,
    pub headers: &'a [(&'static str, &'a str)],
    pub authorization: Option<String>,
    /// Makes it a POST of this form.
    pub form: Option<&'a str>,
}

pub(crate) struct Response {
    pub status: u16,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Empty unless the request succeeded: the text of an error may repeat credentials.
    pub body: Vec<u8>,
}

impl Response {
    pub(super) fn header(&self, name: &'static str) -> Option<&str> {
        self.headers_named(name).next()
    }

    pub(super) fn headers_named(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(found, _)| found == name).map(|(_, value)| value.as_str())
    }
}

pub(crate) struct Failure {
    pub kind: FailureKind,
    pub problem: Diagnostic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FailureKind {
    /// The connection broke, and another try may succeed.
    Interrupted,
    /// Any other request to the same server would fail too.
    Unreachable,
    /// This request would fail again.
    Lasting,
}

#[derive(Clone)]
pub(crate) enum Login {
    Password {
        user: String,
        password: String,
    },
    /// A registry's token service exchanges it for access.
    IdentityToken(String),
    /// A registry takes it as it is.
    AccessToken(String),
}

/// It shows nothing, so that no log can.
impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").finish_non_exhaustive()
    }
}

impl Login {
    /// The value of an `Authorization` header.
    pub(super) fn header(&self) -> Option<String> {
        match self {
            Self::Password { user, password } => {
                Some(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
            }
            Self::AccessToken(token) => Some(format!("Bearer {token}")),
            Self::IdentityToken(_) => None,
        }
    }
}
