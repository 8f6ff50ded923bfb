//! Describes a failed request without any value or credential.

use std::time::Duration;
use std::{fmt, io};

use http::StatusCode;
use kube::client::AuthError;
use kube::core::Status;

use super::transport::{ProxyError, causes, root_cause};
use crate::diagnostic::listed;

pub(super) const CHECK_CREDENTIALS: &str = "log in again; `kubectl auth whoami` shows what a credential plugin says";

/// A server's messages echo values, so only its reason and the names of fields are kept.
#[derive(Clone, Debug)]
pub(super) struct ApiError {
    /// The HTTP status, if the server answered.
    pub code: Option<u16>,
    pub cause: Cause,
    /// How long the server asks us to wait before the next attempt.
    pub retry_after: Option<Duration>,
    reason: String,
    fields: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The server answered with an error status.
    Refused,
    /// The answer is not one that an API server gives, such as a login page or a redirect.
    ForeignAnswer,
    /// The request was not sent, since no object can have that name.
    InvalidName,
    Timeout,
    Network,
    Tls,
    Proxy,
    /// The kubeconfig's token file or plugin gave no credentials.
    Credentials,
}

impl ApiError {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { code: None, cause, retry_after: None, reason: reason.into(), fields: Vec::new() }
    }

    pub fn timeout() -> Self {
        Self::new(Cause::Timeout, "the API server did not answer in time")
    }

    pub fn foreign_answer() -> Self {
        Self::new(Cause::ForeignAnswer, "the answer is not that of a Kubernetes API server")
    }

    /// `code` is that of the HTTP response, since a gateway's body may have none.
    pub fn refused(code: u16, status: &Status) -> Self {
        // Server-side apply reports a field of the wrong type or name as an internal error, with no reason or
        // cause. Only its message tells it from a failure of the server, which is worth another attempt.
        if status.message.starts_with("failed to create typed patch object") {
            let paths = status.message.split_whitespace().skip_while(|word| !word.starts_with('.')).take(1);
            let fields = paths.filter_map(|path| path[1..].split([':', '[']).next()).map(str::to_owned).collect();
            return Self { code: Some(422), fields, ..Self::new(Cause::Refused, "Invalid") };
        }
        // A webhook chooses its own reason, which may hold a value.
        let is_word = (1..=40).contains(&status.reason.len()) && status.reason.chars().all(|c| c.is_ascii_alphabetic());
        let reason = match StatusCode::from_u16(code) {
            _ if is_word => status.reason.clone(),
            Ok(known) if known.canonical_reason().is_some() => format!("status {known}"),
            _ => format!("status {code}"),
        };
        let causes = status.details.iter().flat_map(|details| &details.causes);
        let mut fields: Vec<_> = causes.map(|cause| cause.field.clone()).filter(|field| !field.is_empty()).collect();
        fields.dedup();
        Self { code: Some(code), fields, ..Self::new(Cause::Refused, reason) }
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) => return Self::refused(status.code, status),
            kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => return Self::foreign_answer(),
            kube::Error::Auth(error) => return Self::new(Cause::Credentials, credentials_failure(error)),
            _ => {}
        }
        // Credentials that are renewed during a request fail inside another error.
        if let Some(error) = causes(&error).find_map(|cause| cause.downcast_ref::<AuthError>()) {
            return Self::new(Cause::Credentials, credentials_failure(error));
        }
        // This is how rustls reports a failed handshake.
        let mut io_errors = causes(&error).filter_map(|cause| cause.downcast_ref::<io::Error>());
        let cause = if io_errors.any(|error| error.kind() == io::ErrorKind::InvalidData) {
            Cause::Tls
        } else if causes(&error).any(|cause| cause.is::<ProxyError>()) {
            Cause::Proxy
        } else {
            Cause::Network
        };
        Self::new(cause, root_cause(&error))
    }
}

/// The error's own text may hold a plugin's arguments and output.
fn credentials_failure(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecStart(cause) => format!("the kubeconfig's credential plugin cannot be started: {cause}"),
        AuthError::AuthExecRun { out, .. } => format!("the kubeconfig's credential plugin failed ({})", out.status),
        AuthError::AuthExecParse(_) | AuthError::ExecPluginFailed => {
            "the kubeconfig's credential plugin printed no ExecCredential".to_owned()
        }
        AuthError::ReadTokenFile(cause, path) => format!("cannot read the token file `{}`: {cause}", path.display()),
        AuthError::InvalidBearerToken(_) => "the kubeconfig's token holds a line break or control character".to_owned(),
        _ => "the kubeconfig's credentials cannot be obtained".to_owned(),
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        if self.fields.is_empty() { Ok(()) } else { write!(f, " ({})", listed(&self.fields)) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn worded(code: u16, status: Json) -> String {
        ApiError::refused(code, &serde_json::from_value(status).unwrap()).to_string()
    }

    #[test]
    fn a_refusal_keeps_only_its_reason_and_fields() {
        let causes = json!({"causes": [{"field": "spec.clusterIP", "message": "Invalid value: \"hunter2\""}]});
        let invalid = json!({"reason": "Invalid", "message": "hunter2", "details": causes});
        assert_eq!(worded(422, invalid), "Invalid (spec.clusterIP)");
        assert_eq!(worded(400, json!({"reason": "hunter2 is too short"})), "status 400 Bad Request");
        let prose =
            "failed to create typed patch object (a/b; v1, Kind=Pod): .spec.env[name=\"hunter2\"].x: got hunter2";
        assert_eq!(worded(500, json!({"message": prose})), "Invalid (spec.env)");
    }
}
