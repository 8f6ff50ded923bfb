//! The requests that a snapshot makes. All of them only read.

use std::time::Duration;

use futures::{StreamExt, stream};
use kube::Client;
use serde_json::Value as Json;

use super::failure::{self, Asked};
use super::needs::Query;
use crate::cluster::client::{
    self, collection_path, escaped, if_found, label_filter, name_filter, version_path, with_type,
};
use crate::cluster::connection::Settings;
use crate::cluster::discovery::{kinds_among, versions_of};
use crate::cluster::error::ApiError;
use crate::cluster::proxy::Proxy;
use crate::diagnostic::{Checked, Diagnostic, Origin};
use crate::resource::{BuiltIn, Kind, group_of};
use crate::yaml::Node;

const PAGE_SIZE: usize = 250;
const REQUESTS_AT_ONCE: usize = 8;

/// The results of `requests` in their order, or all their problems.
pub(super) async fn all<T, E: Into<Vec<Diagnostic>>>(
    requests: impl Iterator<Item = impl Future<Output = Result<T, E>>>,
) -> Checked<Vec<T>> {
    gather(stream::iter(requests).buffered(REQUESTS_AT_ONCE).collect::<Vec<_>>().await)
}

/// All values, or else all problems, each once.
pub(super) fn gather<T, E: Into<Vec<Diagnostic>>>(results: impl IntoIterator<Item = Result<T, E>>) -> Checked<Vec<T>> {
    let (mut values, mut problems) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(more) => problems.extend(more.into()),
        }
    }
    problems.dedup();
    if problems.is_empty() { Ok(values) } else { Err(problems) }
}

pub(super) struct Api {
    client: Client,
    proxy: Option<Proxy>,
    pub version: String,
    /// By group and kind, the preferred version first.
    pub kinds: Vec<Kind>,
}

impl Api {
    pub async fn open(context: Option<&str>) -> Checked<Self> {
        let settings = Settings::load(context)?;
        let mut api =
            Self { client: settings.client()?, proxy: settings.proxy, version: String::new(), kinds: Vec::new() };
        let version =
            api.get("/version").await.and_then(|answer| expected(answer["gitVersion"].as_str().map(str::to_owned)));
        api.version = version.map_err(|error| api.failure("read the Kubernetes version", Asked::Server, &error))?;
        api.kinds = api.discover().await?;
        Ok(api)
    }

    async fn get(&self, path: &str) -> Result<Json, ApiError> {
        let mut retries = 0;
        loop {
            tracing::debug!(path, "GET");
            let request = http::Request::get(path).header("Accept", "application/json");
            let answer = client::send(&self.client, request, Vec::new()).await;
            let Some(delay) = answer.as_ref().err().and_then(|error| retry_delay(error, retries)) else {
                return answer;
            };
            tokio::time::sleep(delay).await;
            retries += 1;
        }
    }

    fn failure(&self, action: &str, asked: Asked, error: &ApiError) -> Diagnostic {
        failure::diagnostic(action, asked, error, self.proxy.as_ref())
    }

    /// Charts branch on this list, so an API that does not answer is an error and not a gap.
    async fn discover(&self) -> Checked<Vec<Kind>> {
        let groups = self.get("/apis").await.and_then(|mut answer| take_list(&mut answer, "groups"));
        let groups = groups.map_err(|error| self.failure("list the API groups", Asked::Server, &error))?;
        let mut kinds = all(versions_of(&groups).iter().map(|api_version| self.kinds_of(api_version))).await?.concat();
        kinds.sort_by(|a, b| (a.group(), &a.kind).cmp(&(b.group(), &b.kind)));
        Ok(kinds)
    }

    async fn kinds_of(&self, api_version: &str) -> Result<Vec<Kind>, Diagnostic> {
        let resources =
            self.get(&version_path(api_version)).await.and_then(|mut answer| take_list(&mut answer, "resources"));
        let resources = resources
            .map_err(|error| self.failure(&format!("list the kinds of `{api_version}`"), Asked::ApiVersion, &error))?;
        Ok(kinds_among(&resources, api_version))
    }

    /// `None` if the server publishes none for this API version.
    pub async fn openapi(&self, api_version: &str) -> Result<Option<Json>, Diagnostic> {
        if_found(self.get(&format!("/openapi/v3{}", version_path(api_version))).await)
            .map_err(|error| self.failure(&format!("read the schemas of `{api_version}`"), Asked::ApiVersion, &error))
    }

    /// What a query may mean, once for each group. As for the controller, a bare name means the built-in kind, if any.
    pub fn kinds_for(&self, query: &Query) -> Vec<&Kind> {
        let built_in =
            || BuiltIn::all().iter().find(|known| known.kind.kind == query.kind).map(|known| known.kind.group());
        let group = query.api_version.as_deref().map(group_of).or_else(built_in);
        let is_meant = |kind: &&Kind| kind.kind == query.kind && group.is_none_or(|group| group == kind.group());
        let mut kinds: Vec<_> = self.kinds.iter().filter(is_meant).collect();
        kinds.sort_by_key(|kind| query.api_version.as_ref() != Some(&kind.api_version));
        kinds.dedup_by(|later, first| later.group() == first.group());
        kinds
    }

    /// The objects that `query` matches. `origin` is the selector that asks.
    pub async fn objects(&self, query: &Query, origin: Origin) -> Result<Vec<Node>, Diagnostic> {
        let mut found = Vec::new();
        for kind in self.kinds_for(query).into_iter().filter(|kind| can_match(query, kind)) {
            let namespace = query.namespace.as_deref().filter(|_| kind.namespaced);
            let collection = collection_path(kind, namespace);
            let (action, answer) = match query.name.as_deref().filter(|_| namespace.is_some() || !kind.namespaced) {
                Some(name) => {
                    let answer = if_found(self.get(&format!("{collection}/{}", escaped(name))).await);
                    (format!("get {} `{name}`", kind.plural), answer.map(Vec::from_iter))
                }
                None => (format!("list {}", kind.plural), self.list(&collection, query).await),
            };
            let place = match namespace {
                Some(namespace) => format!(" in namespace `{namespace}`"),
                None => if kind.namespaced { " in all namespaces" } else { "" }.to_owned(),
            };
            let objects = answer.map_err(|error| self.failure(&(action + &place), Asked::Objects(origin), &error))?;
            found.extend(objects.iter().filter(|object| matches(query, object)).map(|object| with_type(object, kind)));
        }
        Ok(found)
    }

    async fn list(&self, collection: &str, query: &Query) -> Result<Vec<Json>, ApiError> {
        let mut first = format!("{collection}?limit={PAGE_SIZE}");
        if !query.labels.is_empty() {
            first += &format!("&{}", label_filter(&query.labels));
        }
        if let Some(name) = &query.name {
            first += &format!("&{}", name_filter(name));
        }
        let (mut objects, mut path) = (Vec::new(), first.clone());
        loop {
            let mut page = self.get(&path).await?;
            objects.extend(take_list(&mut page, "items")?);
            match page["metadata"]["continue"].as_str().filter(|token| !token.is_empty()) {
                Some(token) => path = format!("{first}&continue={}", escaped(token)),
                None => return Ok(objects),
            }
        }
    }
}

/// How long to wait before repeating a request that has been repeated `retries` times. `None` to give up.
fn retry_delay(error: &ApiError, retries: u32) -> Option<Duration> {
    let (max_retries, max_delay) = match error.code? {
        // A busy server lets every client through in the end.
        429 => (10, Duration::from_secs(10)),
        // A gateway may be switching servers. An API that is down stays down, so the user hears of it soon.
        502..=504 => (3, Duration::from_secs(1)),
        _ => return None,
    };
    let backoff = Duration::from_millis(100) * (1 << retries.min(4));
    (retries < max_retries).then(|| error.retry_after.unwrap_or(backoff).min(max_delay))
}

/// An answer of another shape, such as a proxy's, must not pass for an empty one.
fn expected<T>(part: Option<T>) -> Result<T, ApiError> {
    part.ok_or_else(ApiError::foreign_answer)
}

fn take_list(answer: &mut Json, key: &str) -> Result<Vec<Json>, ApiError> {
    expected(match answer.get_mut(key).map(Json::take) {
        Some(Json::Array(items)) => Some(items),
        // Go writes an empty list as null.
        Some(Json::Null) => Some(Vec::new()),
        _ => None,
    })
}

/// False for a name that no object can have, such as `..`, and for a project object that lacks the namespace it needs.
fn can_match(query: &Query, kind: &Kind) -> bool {
    let is_segment = |name: &str| !matches!(name, "." | "..") && !name.contains(['/', '%']);
    query.name.iter().chain(&query.namespace).all(|name| is_segment(name)) && !lacks_namespace(query, kind)
}

pub(super) fn lacks_namespace(query: &Query, kind: &Kind) -> bool {
    query.is_project_object && kind.namespaced && query.namespace.is_none()
}

/// Filters again what the server sent: a `get` takes no labels, and an aggregated API may ignore a list's filters.
fn matches(query: &Query, object: &Json) -> bool {
    let metadata = &object["metadata"];
    query.name.as_ref().is_none_or(|name| metadata["name"] == **name)
        && query.labels.iter().all(|(key, value)| metadata["labels"][key.as_str()] == **value)
}
