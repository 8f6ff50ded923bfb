//! Finds the resource that serves a kind.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::client::{if_found, send, version_path};
use super::error::ApiError;
use crate::resource::{BuiltIn, Kind, group_of};

/// What the server serves. Answers are kept, and asked for again when they lack what is wanted.
pub(super) struct Discovery {
    client: Client,
    documents: Mutex<HashMap<String, (Instant, Arc<Document>)>>,
}

/// One discovery answer: the kinds of an API version, or all API versions with each group's preferred one first.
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
        for api_version in &all.api_versions {
            let its_group = group_of(api_version);
            if group.is_some_and(|group| group != its_group) || found.iter().any(|known| known.group() == its_group) {
                continue;
            }
            match self.served(api_version, kind, age).await {
                Ok(served) => found.extend(served),
                Err(error) => failure = Some(error),
            }
        }
        // An aggregated API that is down is an error only if no other API has the kind.
        match failure {
            Some(error) if found.is_empty() => Err(error),
            _ => Ok(found),
        }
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
        let document = Arc::new(Document::read(&answer.unwrap_or_default()));
        let mut documents = self.documents.lock().await;
        documents.retain(|_, (at, _)| at.elapsed() < AGES[0]);
        documents.insert(path.to_owned(), (Instant::now(), document.clone()));
        Ok(document)
    }
}

impl Document {
    fn read(answer: &Json) -> Self {
        let api_version = answer["groupVersion"].as_str().unwrap_or_default();
        Self {
            kinds: kinds_among(items(&answer["resources"]), api_version),
            api_versions: versions_of(items(&answer["groups"])),
        }
    }
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The core version, then those of the `groups` that `/apis` lists, with each group's preferred one first.
pub(super) fn versions_of(groups: &[Json]) -> Vec<String> {
    let mut api_versions = vec!["v1".to_owned()];
    let versions =
        groups.iter().flat_map(|group| [&group["preferredVersion"]].into_iter().chain(items(&group["versions"])));
    for api_version in versions.filter_map(|version| version["groupVersion"].as_str()) {
        if !api_versions.iter().any(|known| known == api_version) {
            api_versions.push(api_version.to_owned());
        }
    }
    api_versions
}

/// Subresources are left out.
pub(super) fn kinds_among(resources: &[Json], api_version: &str) -> Vec<Kind> {
    let kind_of = |resource: &Json| {
        Some(Kind {
            api_version: api_version.into(),
            kind: resource["kind"].as_str()?.into(),
            plural: resource["name"].as_str().filter(|name| !name.contains('/'))?.into(),
            namespaced: resource["namespaced"].as_bool()?,
        })
    };
    resources.iter().filter_map(kind_of).collect()
}
