//! Connects to an API server, and words failures without their values.

use std::fmt;
use std::time::Duration;

use kube::config::KubeConfigOptions;
use kube::{Client, Config};
use serde_json::Value as Json;

use crate::diagnostic::{Diagnostic, Origin, listed};
use crate::resource::Kind;

/// How long one request may take, a watch aside.
pub(super) const REQUEST_TIME: Duration = Duration::from_secs(30);

/// Runs `work` to its end on a runtime of its own. A [`Client`] must be made and used inside one call.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Diagnostic> {
    // The work is waiting on a server, so more threads would only cost memory. Selected values are parsed on them.
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).thread_stack_size(64 << 20).enable_all().build().map_err(|error| {
        Diagnostic::error("no-threads", Origin::NONE, format!("cannot start threads: {error}"))
            .with_hint("raise the limit on processes or open files")
    })?;
    Ok(runtime.block_on(work))
}

/// The kubeconfig's `context`; without one its current context, or else the pod's own account.
pub(super) async fn configuration(context: Option<&str>) -> Result<Config, Diagnostic> {
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    let error = match Config::from_kubeconfig(&options).await {
        Ok(config) => return Ok(config),
        Err(error) => error,
    };
    if let (None, Ok(config)) = (context, Config::incluster()) {
        return Ok(config);
    }
    Err(unusable_configuration(&match error {
        // The parser quotes the file, which holds credentials.
        kube::config::KubeconfigError::Parse(_) => "the kubeconfig is not valid".to_owned(),
        kube::config::KubeconfigError::LoadContext(name) => format!("the kubeconfig has no context `{name}`"),
        other => other.to_string(),
    }))
}

pub(super) fn connect(config: Config) -> Result<Client, Diagnostic> {
    Client::try_from(config).map_err(|error| unusable_configuration(&ApiError::from(error).to_string()))
}

fn unusable_configuration(cause: &str) -> Diagnostic {
    Diagnostic::error("no-cluster", Origin::NONE, format!("cannot connect to a cluster: {cause}"))
        .with_hint("point KUBECONFIG at a kubeconfig; `kubectl config get-contexts` lists its contexts")
}

/// A failed request. A server's messages echo values, so only its reason and the names of fields are kept.
#[derive(Clone, Debug)]
pub(super) struct ApiError {
    /// The HTTP status, if the server answered.
    pub code: Option<u16>,
    reason: String,
    fields: Vec<String>,
}

impl ApiError {
    pub fn unanswered(reason: impl Into<String>) -> Self {
        Self { code: None, reason: reason.into(), fields: Vec::new() }
    }

    fn refused(status: &kube::core::Status) -> Self {
        // Server-side apply reports a field of the wrong type or name as an internal error, in prose.
        if status.message.starts_with("failed to create typed patch object") {
            let paths = status.message.split_whitespace().skip_while(|word| !word.starts_with('.')).take(1);
            let fields = paths.filter_map(|path| path[1..].split([':', '[']).next()).map(str::to_owned).collect();
            return Self { code: Some(422), reason: "Invalid".to_owned(), fields };
        }
        // A webhook chooses its own reason.
        let is_word = (1..=40).contains(&status.reason.len()) && status.reason.chars().all(|c| c.is_ascii_alphabetic());
        let reason = if is_word { status.reason.clone() } else { format!("status {}", status.code) };
        let causes = status.details.iter().flat_map(|details| &details.causes);
        let mut fields: Vec<_> = causes.map(|cause| cause.field.clone()).filter(|field| !field.is_empty()).collect();
        fields.dedup();
        Self { code: Some(status.code), reason, fields }
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) => Self::refused(status),
            kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => Self::unanswered("the answer cannot be read"),
            // A credential plugin's output is in this error.
            kube::Error::Auth(_) => Self::unanswered("the kubeconfig's credentials cannot be obtained"),
            other => {
                let chain = std::iter::successors(Some(other as &dyn std::error::Error), |error| (*error).source());
                Self::unanswered(chain.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        if self.fields.is_empty() { Ok(()) } else { write!(f, " ({})", listed(&self.fields)) }
    }
}

/// Sends a request, and reads its answer as JSON within [`REQUEST_TIME`].
pub(super) async fn send(client: &Client, request: http::request::Builder, body: Vec<u8>) -> Result<Json, ApiError> {
    let request = request.body(body).map_err(kube::Error::HttpError)?;
    let answer = tokio::time::timeout(REQUEST_TIME, client.request_text(request)).await;
    let text = answer.map_err(|_| ApiError::unanswered("the API server did not answer in time"))??;
    Ok(serde_json::from_str(&text).map_err(kube::Error::SerdeError)?)
}

/// `None` for what the server does not have.
pub(super) fn if_found(answer: Result<Json, ApiError>) -> Result<Option<Json>, ApiError> {
    match answer {
        Err(error) if error.code == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

/// A text as one segment of a URL's path, or one value of its query.
pub(super) fn escaped(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    text.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

pub(super) fn version_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escaped(group), escaped(version)),
        None => format!("/api/{}", escaped(api_version)),
    }
}

/// The URL path of a kind's objects: in `namespace` if the kind is namespaced and one is given, else all of them.
pub(super) fn collection_path(kind: &Kind, namespace: Option<&str>) -> String {
    let scope = namespace.filter(|_| kind.namespaced).map(|namespace| format!("/namespaces/{}", escaped(namespace)));
    format!("{}{}/{}", version_path(&kind.api_version), scope.unwrap_or_default(), escaped(&kind.plural))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn worded(status: Json) -> String {
        ApiError::refused(&serde_json::from_value(status).unwrap()).to_string()
    }

    #[test]
    fn a_refusal_keeps_only_its_reason_and_fields() {
        let causes = json!({"causes": [{"field": "spec.clusterIP", "message": "Invalid value: \"hunter2\""}]});
        let invalid = json!({"code": 422, "reason": "Invalid", "message": "hunter2", "details": causes});
        assert_eq!(worded(invalid), "Invalid (spec.clusterIP)");
        assert_eq!(worded(json!({"code": 400, "reason": "hunter2 is too short"})), "status 400");
        let prose =
            "failed to create typed patch object (a/b; v1, Kind=Pod): .spec.env[name=\"hunter2\"].x: got hunter2";
        assert_eq!(worded(json!({"code": 500, "message": prose})), "Invalid (spec.env)");
    }

    #[test]
    fn names_cannot_leave_their_place_in_a_path() {
        let path = collection_path(&Kind::assumed("v1", "Secret"), Some("a/../b?x"));
        assert_eq!(path, "/api/v1/namespaces/a%2F..%2Fb%3Fx/secrets");
    }
}
