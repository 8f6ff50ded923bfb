//! The requests that the controller makes, as itself or as a ServiceAccount.

use std::fmt;
use std::sync::Arc;

use futures::AsyncBufRead;
use http::Method;
use kube::Client;
use serde_json::Value as Json;
use smol_str::SmolStr;

use crate::cluster::client::{REQUEST_TIME, collection_path, escaped, if_found, label_filter, name_filter, send};
use crate::cluster::error::{ApiError, Cause};
use crate::resource::Kind;

const FIELD_MANAGER: &str = "parbake";

/// One object.
#[derive(Clone, Debug)]
pub(super) struct Address {
    pub kind: Kind,
    /// Ignored for a cluster-scoped kind.
    pub namespace: SmolStr,
    pub name: SmolStr,
}

impl Address {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    pub fn secret(namespace: &str, name: &str) -> Self {
        Self::new(Kind::assumed("v1", "Secret"), namespace, name)
    }

    fn collection(&self) -> String {
        collection_path(&self.kind, Some(&self.namespace))
    }

    fn path(&self) -> Result<String, ApiError> {
        match self.name.as_str() {
            "" | "." | ".." => Err(ApiError::new(Cause::InvalidName, "that is not a valid name")),
            name => Ok(format!("{}/{}", self.collection(), escaped(name))),
        }
    }

    /// A Role that names the object allows a watch only in this form.
    pub fn query(&self) -> Query {
        Query(format!("{}?{}", self.collection(), name_filter(&self.name)).into())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.namespaced {
            true => write!(f, "{} {}/{}", self.kind.kind, self.namespace, self.name),
            false => write!(f, "{} {}", self.kind.kind, self.name),
        }
    }
}

/// Some objects of a kind, which can be listed or watched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Query(Arc<str>);

impl Query {
    pub fn labelled(kind: &Kind, namespace: &str, labels: &[(SmolStr, SmolStr)]) -> Self {
        Self(format!("{}?{}", collection_path(kind, Some(namespace)), label_filter(labels)).into())
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Run {
    Real,
    /// The server answers as it would, and stores nothing.
    Dry,
}

/// All accounts share the same connections.
#[derive(Clone)]
pub(super) struct Api {
    clients: Arc<Clients>,
    impersonated: Option<Arc<str>>,
}

struct Clients {
    requests: Client,
    watches: Client,
}

impl Api {
    pub fn new(requests: Client, watches: Client) -> Self {
        Self { clients: Arc::new(Clients { requests, watches }), impersonated: None }
    }

    pub fn as_account(&self, namespace: &str, name: &str) -> Self {
        let user = format!("system:serviceaccount:{namespace}:{name}");
        Self { clients: self.clients.clone(), impersonated: Some(user.into()) }
    }

    fn request(&self, method: Method, uri: String) -> http::request::Builder {
        let request = http::Request::builder().method(method).uri(uri);
        self.impersonated.iter().fold(request, |request, user| request.header("Impersonate-User", &**user))
    }

    async fn write(&self, method: Method, uri: String, content_type: &str, body: &Json) -> Result<Json, ApiError> {
        let request = self.request(method, uri).header("Content-Type", content_type);
        send(&self.clients.requests, request, body.to_string().into_bytes()).await
    }

    pub async fn get(&self, address: &Address) -> Result<Option<Json>, ApiError> {
        if_found(send(&self.clients.requests, self.request(Method::GET, address.path()?), Vec::new()).await)
    }

    /// The cheapest request that needs valid credentials.
    pub async fn ping(&self) -> Result<(), ApiError> {
        send(&self.clients.requests, self.request(Method::GET, "/api".to_owned()), Vec::new()).await.map(drop)
    }

    /// Enough of the matches to tell none, one and several apart.
    pub async fn list_some(&self, query: &Query) -> Result<Vec<Json>, ApiError> {
        let (mut items, mut next) = (Vec::new(), String::new());
        loop {
            let request = self.request(Method::GET, format!("{query}&limit=5&continue={next}"));
            let mut page = send(&self.clients.requests, request, Vec::new()).await?;
            next = escaped(metadata(&page, "continue"));
            items.extend(page.get_mut("items").and_then(Json::as_array_mut).into_iter().flat_map(std::mem::take));
            if next.is_empty() || items.len() > 1 {
                return Ok(items);
            }
        }
    }

    pub async fn create(&self, address: &Address, object: &Json) -> Result<Json, ApiError> {
        self.write(Method::POST, address.collection(), "application/json", object).await
    }

    /// Server-side apply, which takes over the fields of other managers.
    pub async fn apply(&self, address: &Address, object: &Json, run: Run) -> Result<Json, ApiError> {
        let dry_run = if run == Run::Dry { "&dryRun=All" } else { "" };
        let uri = format!("{}?fieldManager={FIELD_MANAGER}&force=true{dry_run}", address.path()?);
        self.write(Method::PATCH, uri, "application/apply-patch+yaml", object).await
    }

    /// A merge patch with no precondition. `None` if there is no such object.
    pub async fn patch(&self, address: &Address, patch: &Json) -> Result<Option<Json>, ApiError> {
        if_found(self.merge_patch(address.path()?, patch).await)
    }

    /// A merge patch, which fails with a conflict unless the object is still as `live` shows it.
    pub async fn amend(&self, address: &Address, live: &Json, patch: Json) -> Result<Json, ApiError> {
        self.merge(address.path()?, live, patch).await
    }

    pub async fn amend_status(&self, address: &Address, live: &Json, status: Json) -> Result<Json, ApiError> {
        self.merge(format!("{}/status", address.path()?), live, serde_json::json!({"status": status})).await
    }

    async fn merge(&self, path: String, live: &Json, mut patch: Json) -> Result<Json, ApiError> {
        patch["metadata"]["resourceVersion"] = version_of(live).as_str().into();
        self.merge_patch(path, &patch).await
    }

    async fn merge_patch(&self, path: String, patch: &Json) -> Result<Json, ApiError> {
        let uri = format!("{path}?fieldManager={FIELD_MANAGER}");
        self.write(Method::PATCH, uri, "application/merge-patch+json", patch).await
    }

    /// One line of JSON for each object that there is, then one for each change. They hold metadata only.
    pub async fn watch(&self, query: &Query, seconds: u64) -> Result<impl AsyncBufRead + use<>, ApiError> {
        let request = self
            .request(Method::GET, format!("{query}&watch=true&resourceVersion=0&timeoutSeconds={seconds}"))
            .header("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json");
        let request = request.body(Vec::new()).map_err(kube::Error::HttpError)?;
        let opened = tokio::time::timeout(REQUEST_TIME, self.clients.watches.request_stream(request)).await;
        Ok(opened.map_err(|_| ApiError::timeout())??)
    }
}

/// A text field of an object's metadata; empty if there is none.
pub(super) fn metadata<'o>(object: &'o Json, field: &str) -> &'o str {
    object["metadata"][field].as_str().unwrap_or_default()
}

pub(super) fn is_suspended(object: &Json) -> bool {
    object["spec"]["suspend"] == true
}

pub(super) fn version_of(object: &Json) -> SmolStr {
    metadata(object, "resourceVersion").into()
}
