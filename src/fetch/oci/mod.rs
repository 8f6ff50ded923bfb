//! OCI registries: tags, manifests and layers.

mod access;
mod challenge;

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(super) use self::access::Access;
use super::address::Address;
use super::http::{Client, Reply};
use super::{Fetched, digest_of, is_digest, problem, verify};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::memo::Memo;

const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.index.v1+json";
/// The second is from before Helm 3.7.
pub(super) const CHART_LAYERS: [&str; 2] =
    ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const MOST_TAG_PAGES: usize = 1000;

/// What one run has learned from registries.
#[derive(Default)]
pub(super) struct Registries {
    access: Access,
    tags: Memo<Address, Fetched<Arc<[String]>>>,
    manifests: Memo<(Address, String), Fetched<Arc<Manifest>>>,
}

#[derive(Deserialize)]
pub(super) struct Manifest {
    #[serde(skip)]
    pub digest: String,
    #[serde(default)]
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

impl Manifest {
    /// The digest of the first layer that has one of these types. With none given, of the first layer.
    pub fn layer(&self, media_types: &[&str]) -> Fetched<&str> {
        let is_wanted = |layer: &&Layer| media_types.is_empty() || media_types.contains(&layer.media_type.as_str());
        let layer = self.layers.iter().find(is_wanted).ok_or_else(|| {
            let message = format!("it has no layer of {}", media_types.first().unwrap_or(&"any type"));
            let found = listed(self.layers.iter().map(|layer| &layer.media_type));
            problem(
                Code::InvalidDownload,
                message,
                format!("it may be an image or another artifact; its layers: {found}"),
            )
        })?;
        if is_digest(&layer.digest) { Ok(&layer.digest) } else { Err(unreadable("a layer's digest is not SHA-256")) }
    }
}

fn unreadable(cause: &str) -> Diagnostic {
    problem(Code::InvalidDownload, cause, "check that the address is that of an OCI registry")
}

fn json<T: DeserializeOwned>(reply: &Reply) -> Fetched<T> {
    // The parser's message would quote the answer, which may hold a token.
    serde_json::from_slice(&reply.response.body)
        .map_err(|_| unreadable(&format!("{} does not answer as a registry does", reply.url)))
}

/// A tag cannot hold `+`, so helm and flux write `_` for it.
pub(super) fn tag_of(version: &str) -> String {
    version.replace('+', "_")
}

pub(super) fn is_tag(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=128).contains(&text.len()) && !text.starts_with(['.', '-']) && text.bytes().all(is_allowed)
}

impl Registries {
    /// The tags as versions, that is with `+` for `_`.
    pub fn versions(&self, client: &Client, repository: &Address) -> Fetched<Arc<[String]>> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        self.tags.get(repository.clone(), || {
            let (mut tags, mut next) = (Vec::new(), "tags/list".to_owned());
            for _ in 0..MOST_TAG_PAGES {
                let reply = self.access.get(client, repository, &next, "application/json")?;
                tags.extend(json::<Page>(&reply)?.tags.into_iter().flatten().map(|tag| tag.replace('_', "+")));
                match reply.response.headers_named("link").find_map(next_page).and_then(|link| reply.url.join(link)) {
                    Some(url) => next = url.whole(),
                    None => return Ok(tags.into()),
                }
            }
            let message = format!("its list of tags is over the limit of {MOST_TAG_PAGES} pages");
            Err(problem(Code::Limit, message, "name an exact version"))
        })
    }

    /// `reference` is a tag or a digest.
    pub fn manifest(&self, client: &Client, repository: &Address, reference: &str) -> Fetched<Arc<Manifest>> {
        if !is_tag(reference) && !is_digest(reference) {
            let message = format!("`{}` is neither a tag nor a digest", reference.escape_debug());
            return Err(problem(Code::InvalidVersion, message, "a digest is `sha256:` and 64 hexadecimal digits"));
        }
        self.manifests.get((repository.clone(), reference.to_owned()), || {
            let reply = self.access.get(client, repository, &format!("manifests/{reference}"), MANIFEST_TYPES)?;
            let announced = [Some(reference), reply.response.header("docker-content-digest")];
            if let Some(expected) = announced.into_iter().flatten().find(|text| is_digest(text)) {
                verify(&reply.url, &reply.response.body, expected)?;
            }
            Ok(Arc::new(Manifest { digest: digest_of(&reply.response.body), ..json(&reply)? }))
        })
    }

    pub fn blob(&self, client: &Client, repository: &Address, digest: &str) -> Fetched<Vec<u8>> {
        let content = self.access.get(client, repository, &format!("blobs/{digest}"), "*/*")?.response.body;
        verify(&"its layer", &content, digest)?;
        Ok(content)
    }
}

/// The target of `<target>; rel="next"` in a `Link` header.
fn next_page(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.replace(['"', ' '], "").contains("rel=next")).map(|(target, _)| target)
}
