//! Sends requests to an API server, and builds their paths.

use std::time::Duration;

use http::header::RETRY_AFTER;
use kube::Client;
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::error::ApiError;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::Kind;
use crate::yaml::{self, Node};

/// How long one request may take, a watch aside.
pub(super) const REQUEST_TIME: Duration = Duration::from_secs(30);

/// Runs `work` to its end on a runtime of its own. A [`Client`] must be made and used inside one call.
pub(super) fn block_on<T>(work: impl Future<Output = T>) -> Result<T, Diagnostic> {
    // The work is mostly waiting for a server, so two threads do. Their stacks are large since they parse nested YAML.
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(2).thread_stack_size(64 << 20).enable_all().build().map_err(|error| {
        Diagnostic::error(Code::NoThreads, Origin::NONE, format!("cannot start threads: {error}"))
            .with_hint("raise the limit on processes or open files")
    })?;
    Ok(runtime.block_on(work))
}

/// Sends a request, and reads its answer as JSON within [`REQUEST_TIME`].
pub(super) async fn send(client: &Client, request: http::request::Builder, body: Vec<u8>) -> Result<Json, ApiError> {
    let request = request.body(Body::from(body)).map_err(kube::Error::HttpError)?;
    let exchange = async {
        let (head, body) = client.send(request).await?.into_parts();
        Ok::<_, kube::Error>((head, body.collect_bytes().await?))
    };
    let (head, body) = tokio::time::timeout(REQUEST_TIME, exchange).await.map_err(|_| ApiError::timeout())??;
    if head.status.is_client_error() || head.status.is_server_error() {
        let mut error = ApiError::refused(head.status.as_u16(), &serde_json::from_slice(&body).unwrap_or_default());
        let seconds = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        error.retry_after = seconds.map(Duration::from_secs);
        return Err(error);
    }
    serde_json::from_slice(&body).ok().filter(|_| head.status.is_success()).ok_or_else(ApiError::foreign_answer)
}

/// `None` for what the server does not have.
pub(super) fn if_found(answer: Result<Json, ApiError>) -> Result<Option<Json>, ApiError> {
    match answer {
        Err(error) if error.code == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

/// An object that the server sent. The items of a list come without their type.
pub(super) fn with_type(object: &Json, kind: &Kind) -> Node {
    let mut node = yaml::from_json(object);
    node.set_at(&["apiVersion"], kind.api_version.clone().into());
    node.set_at(&["kind"], kind.kind.clone().into());
    node
}

/// A text as one segment of a URL's path, or one value of its query.
pub(super) fn escaped(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The query parameter that asks for the objects with this name.
pub(super) fn name_filter(name: &str) -> String {
    let name = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
    format!("fieldSelector={}", escaped(&format!("metadata.name={name}")))
}

/// The query parameter that asks for the objects with these labels.
pub(super) fn label_filter(labels: &[(SmolStr, SmolStr)]) -> String {
    let terms: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    format!("labelSelector={}", escaped(&terms.join(",")))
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
    use super::*;

    #[test]
    fn names_cannot_leave_their_place_in_a_path() {
        let path = collection_path(&Kind::assumed("v1", "Secret"), Some("a/../b?x"));
        assert_eq!(path, "/api/v1/namespaces/a%2F..%2Fb%3Fx/secrets");
    }

    #[test]
    fn a_name_stays_one_term_of_a_field_selector() {
        assert_eq!(name_filter("a,b=c"), "fieldSelector=metadata.name%3Da%5C%2Cb%5C%3Dc");
    }
}
