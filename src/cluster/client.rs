//! Connects to an API server, finds the resource that serves a kind, and words failures without their values.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::config::KubeConfigOptions;
use kube::{Client, Config};
use serde_json::Value as Json;
use tokio::sync::Mutex;

use crate::diagnostic::{Diagnostic, Origin, listed};
use crate::resource::{BuiltIn, Kind, group_of};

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

/// What the server serves. Answers are kept, and asked for again when they lack what is wanted.
pub(super) struct Discovery {
    client: Client,
    documents: Mutex<HashMap<String, (Instant, Arc<Document>)>>,
}

/// One discovery answer: the kinds of an API version, or all API versions with each group's preferred one first.
#[derive(Default)]
struct Document {
    kinds: Vec<Kind>,
    api_versions: Vec<String>,
}

/// The ages at which a kept answer is still trusted: first when it has what is wanted, then when it has not.
const AGES: [Duration; 2] = [Duration::from_secs(600), Duration::from_secs(2)];

impl Discovery {
    pub fn new(client: Client) -> Self {
        Self { client, documents: Mutex::default() }
    }

    /// The kind in exactly this version.
    pub async fn exactly(&self, api_version: &str, kind: &str) -> Result<Option<Kind>, ApiError> {
        for age in AGES {
            if let Some(found) = self.served(api_version, kind, age).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// What a selector's `apiVersion` and `kind` may mean, with one entry for each group.
    ///
    /// A version that is not served gives way to another of its group. A bare name means the built-in kind, if any.
    pub async fn candidates(&self, api_version: Option<&str>, kind: &str) -> Result<Vec<Kind>, ApiError> {
        let built_in = || BuiltIn::all().iter().find(|known| known.kind.kind == kind);
        let api_version = api_version.or_else(|| built_in().map(|known| known.kind.api_version.as_str()));
        if let Some(api_version) = api_version
            && let Some(found) = self.exactly(api_version, kind).await?
        {
            return Ok(vec![found]);
        }
        for age in AGES {
            let found = self.search(api_version.map(group_of), kind, age).await?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    async fn search(&self, group: Option<&str>, kind: &str, age: Duration) -> Result<Vec<Kind>, ApiError> {
        let all = self.document("/apis", age).await?;
        let (mut found, mut failure) = (Vec::<Kind>::new(), None);
        for api_version in ["v1"].into_iter().chain(all.api_versions.iter().map(String::as_str)) {
            let its_group = group_of(api_version);
            if group.is_some_and(|group| group != its_group) || found.iter().any(|known| known.group() == its_group) {
                continue;
            }
            match self.served(api_version, kind, age).await {
                Ok(served) => found.extend(served),
                Err(error) => failure = Some(error),
            }
        }
        // An aggregated API that is down matters only if it might have been the one.
        failure.filter(|_| found.is_empty()).map_or(Ok(found), Err)
    }

    async fn served(&self, api_version: &str, kind: &str, age: Duration) -> Result<Option<Kind>, ApiError> {
        let document = self.document(&version_path(api_version), age).await?;
        Ok(document.kinds.iter().find(|served| served.kind == kind).cloned())
    }

    async fn document(&self, path: &str, age: Duration) -> Result<Arc<Document>, ApiError> {
        if let Some((_, kept)) = self.documents.lock().await.get(path).filter(|(at, _)| at.elapsed() < age) {
            return Ok(kept.clone());
        }
        let answer = if_found(send(&self.client, http::Request::get(path), Vec::new()).await)?;
        let document = Arc::new(answer.as_ref().map(Document::read).unwrap_or_default());
        let mut documents = self.documents.lock().await;
        documents.retain(|_, (at, _)| at.elapsed() < AGES[0]);
        documents.insert(path.to_owned(), (Instant::now(), document.clone()));
        Ok(document)
    }
}

impl Document {
    fn read(answer: &Json) -> Self {
        fn items(list: &Json) -> impl Iterator<Item = &Json> {
            list.as_array().into_iter().flatten()
        }
        let kind_of = |resource: &Json| {
            Some(Kind {
                api_version: answer["groupVersion"].as_str()?.into(),
                kind: resource["kind"].as_str()?.into(),
                plural: resource["name"].as_str().filter(|name| !name.contains('/'))?.into(),
                namespaced: resource["namespaced"].as_bool()?,
            })
        };
        let versions = items(&answer["groups"])
            .flat_map(|group| [&group["preferredVersion"]].into_iter().chain(items(&group["versions"])));
        let mut api_versions: Vec<_> =
            versions.filter_map(|version| version["groupVersion"].as_str()).map(str::to_owned).collect();
        api_versions.dedup();
        Self { kinds: items(&answer["resources"]).filter_map(kind_of).collect(), api_versions }
    }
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
